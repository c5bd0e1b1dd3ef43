#pragma once

#include <array>
#include <memory>

#include "harcore/pipeline/stages.hpp"
#include "host/classifier.hpp"
#include "host/core_stage.hpp"
#include "host/decision/decider.hpp"
#include "host/features/fixed_transform.hpp"
#include "host/knn/classifier.hpp"
#include "host/knn/guarded.hpp"
#include "host/knn/sam/classifier.hpp"
#include "host/stage.hpp"
#include "host/transform.hpp"
#include "simd/feature_kernels.hpp"

// Which code runs each of the core's stages on the host.

namespace harcore::host {

/// A model's stages, each in its own memory: see Pipeline.
struct OwnedStages {
  std::array<std::unique_ptr<Stage>, kRoles> stages;

  std::unique_ptr<Stage>& at(Role role) { return stages[static_cast<size_t>(role)]; }

  template <Role R>
  static constexpr bool kMayHave = true;

  template <Role R>
  static void mark() {}

  template <Role R, class Use>
  bool with(const Use& use) {
    if (at(R)) use(*at(R));
    return at(R) != nullptr;
  }

  template <class Use>
  void each(const Use& use) const {
    for (const std::unique_ptr<Stage>& stage : stages) {
      if (stage) use(*stage);
    }
  }
};

/// Starts any stage on the core's own code.
template <class S>
void start_in_core(const S& stage, const Context& context, OwnedStages& into) {
  if constexpr (S::kRole == Role::kAffine) {
    into.at(S::kRole) = std::make_unique<CoreTransform<S>>(stage, context);
  } else {
    using Base = typename Pick<S::kRole == Role::kClassifier, Classifier, Stage>::Type;
    into.at(S::kRole) = std::make_unique<CoreStage<S, Base>>(stage, context);
  }
}

// `start` does that unless one of its overloads names a vector kernel for the stage.

template <class S>
void start(const S& stage, const Context& context, OwnedStages& into) {
  start_in_core(stage, context, into);
}

inline void start(const PlacementStage& stage, const Context& context, OwnedStages& into) {
  constexpr uint32_t kValuesAtOnce = 8192;
  PlacementStage own = stage;
  own.set_block(kValuesAtOnce / context.shape->channels);
  start_in_core(own, context, into);
}

/// This one takes the window stage's place, and does the work of both.
std::unique_ptr<Stage> make_kernel(const simd::FrontEnd& front_end, const Context& context);
template <class T>
std::unique_ptr<Stage> make_kernel(const Linear<T>& linear, const Context& context);
template <class T>
std::unique_ptr<Stage> make_kernel(const Rbf<T>& rbf, const Context& context);
template <class T>
std::unique_ptr<Stage> make_kernel(const Forest<T>& forest, const Context& context);
template <class T>
std::unique_ptr<Stage> make_kernel(const Boosted<T>& boosted, const Context& context);

inline void start(const BasicStage& stage, const Context& context, OwnedStages& into) {
  into.at(Role::kWindow) =
      make_kernel(simd::FrontEnd{context.shape->input, stage.program, {}}, context);
}

template <class N, class Build>
void start(const FeatureStage<N, Build>& stage, const Context& context, OwnedStages& into) {
  into.at(Role::kWindow) =
      make_kernel(simd::FrontEnd{context.shape->input, stage.program, {}}, context);
}

template <class Value>
void start(const SumsStage<Value>& stage, const Context& context, OwnedStages& into) {
  into.at(Role::kWindow) =
      make_kernel(simd::FrontEnd{context.shape->input, {}, stage.plan}, context);
}

template <class T>
void start(const FixedAffineStage<T>& stage, const Context& context, OwnedStages& into) {
  into.at(Role::kAffine) = std::make_unique<FixedTransform>(context, stage.affine);
}

template <class T>
void start(const AffineStage<T>& stage, const Context& context, OwnedStages& into) {
  into.at(Role::kAffine) = std::make_unique<Transform>(context, stage.affine);
}

template <class T, bool Hashed, class Build>
void start(const KnnStage<T, Hashed, Build>& stage, const Context& context, OwnedStages& into) {
  into.at(Role::kClassifier) = context.shape->host_only
                                   ? make_sam(stage.config(), context)
                                   : std::make_unique<KnnClassifier>(stage.config(), context);
}

template <class T, class Build>
void start(const GuardedStage<T, Build>& stage, const Context& context, OwnedStages& into) {
  into.at(Role::kClassifier) = make_guarded(stage.config(), stage.teacher(), context);
}

template <class T>
void start(const LinearStage<T>& stage, const Context& context, OwnedStages& into) {
  into.at(Role::kClassifier) = make_kernel(stage.linear, context);
}

template <class T>
void start(const RbfStage<T>& stage, const Context& context, OwnedStages& into) {
  into.at(Role::kClassifier) = make_kernel(stage.rbf, context);
}

template <class T, class Build>
void start(const ForestStage<T, Build>& stage, const Context& context, OwnedStages& into) {
  into.at(Role::kClassifier) = make_kernel(stage.forest, context);
}

template <class T, class Build>
void start(const BoostedStage<T, Build>& stage, const Context& context, OwnedStages& into) {
  into.at(Role::kClassifier) = make_kernel(stage.boosted, context);
}

inline void start(const Decider::Core& stage, const Context& context, OwnedStages& into) {
  into.at(Role::kDecision) = std::make_unique<Decider>(stage, context);
}

}  // namespace harcore::host
