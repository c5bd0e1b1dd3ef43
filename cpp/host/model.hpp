#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "harcore/pipeline/pipeline.hpp"
#include "host/batch.hpp"
#include "host/checks.hpp"
#include "host/kept_sections.hpp"
#include "host/stage_kernels.hpp"

namespace harcore::host {

/// Samples of the caller's: checked floats or doubles, or else sensor counts.
struct Samples {
  Rows reals;
  const int16_t* counts;

  [[nodiscard]] Samples part(size_t begin, size_t end) const {
    if (counts == nullptr) return {reals.part(begin, end), nullptr};
    return {{nullptr, nullptr, end - begin, reals.width}, counts + (begin * reals.width)};
  }
};

/// The core's Pipeline in memory of its own, which any number of threads may use.
///
/// Bad input throws std::invalid_argument before anything changes. Batch calls lock the model for a
/// slice of time at once, so another thread's call may fall between two of their rows.
class Model {
 public:
  /// Copies the sections. Without a saved state a kNN is empty, and `seed` starts its generator.
  Model(const simd::Kernels& kernels, const Sections& sections, uint32_t classes, uint32_t seed);

  /// The same for the stages of any build, each started by `starter` in place of `start`.
  template <class Build, class Starter>
  Model(const simd::Kernels& kernels, const Sections& sections, uint32_t classes, uint32_t seed,
        Build /*build*/, const Starter& starter)
      : kernels_(&kernels), constants_(sections) {
    // Memory that depends on the classes is made for as many as could ever be taught.
    shape_.classes = kMaxClasses;
    Context context{kernels_, &constants_.view(), &shape_, &mutex_, nullptr, seed};
    const auto on_stage = [&](const auto& stage, uint32_t /*part*/) {
      if (stage.kRole == Role::kClassifier) {
        std::unique_ptr<Stage>& affine = pipeline_.at(Role::kAffine);
        if (!affine) affine = std::make_unique<Transform>(context);
        context.transform = transform_ = static_cast<Transform*>(affine.get());
      }
      starter(stage, context, pipeline_);
      return true;
    };
    require_valid(read_stages<Build>(constants_.view(), shape_, on_stage) == HARCORE_OK);
    restore(sections, classes);
  }

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] uint32_t classes() const { return classes_; }
  [[nodiscard]] const simd::Kernels& kernels() const { return *kernels_; }
  [[nodiscard]] const Transform& transform() const { return *transform_; }
  /// For its batch calls.
  [[nodiscard]] Classifier& classifier() const { return *classifier_; }
  /// Throws std::invalid_argument if the classifier is another.
  [[nodiscard]] KnnClassifier& knn() const;

  /// The same, unless it is a kNN with the guarded scheme.
  [[nodiscard]] GuardedClassifier& guarded() const;

  [[nodiscard]] bool decides() const { return decider_ != nullptr; }
  /// Throws std::invalid_argument if the model has no decision stage.
  [[nodiscard]] Decider& decider() const;

  /// Throws unless the model learns, and has room for these labels.
  void require_labels(const Label* labels, size_t count) const;
  void check_samples(const Rows& samples) const;

  /// Methods marked "locked" need the caller to hold this exclusively. The rest lock it themselves.
  ModelMutex& mutex() { return mutex_; }

  /// Locked. Makes room for labels below `count`.
  void reserve_classes(uint32_t count);
  /// Locked. `row` has a count of one, here and below.
  Label predict_one(const Rows& row);
  /// Locked.
  void learn_one(const Rows& row, Label label);
  /// Locked. Appends a decision for each window that ends: with no decision stage, only a label.
  void push_locked(const Samples& samples, Label label, std::vector<Decision>& predicted);
  /// Locked. Of the last window.
  [[nodiscard]] Decision latest() const {
    return decider_ != nullptr ? decider_->core().latest() : Decision{latest_label_, 0, 0};
  }
  /// Locked.
  void reset() { pipeline_.reset(); }
  /// Locked. Writes one of kStateSections, if the model has it.
  void save(Section section, Writer& out) { pipeline_.save<kStateSections>(section, out); }

  /// Locked. Throws std::invalid_argument if the model has none.
  const Placement& placement();
  /// Locked. For checked samples: see Pipeline.
  void find_placement(const Rows& samples);
  /// Locked. Takes up what a device saved, with this model's numbers for its `classes` classes.
  void restore_learned(const Sections& sections, uint32_t classes);

  /// What the core needs on any machine: the constant sections and each stage's working memory.
  [[nodiscard]] size_t core_bytes() const;
  /// Locked. What this object holds, the host's accelerators included.
  [[nodiscard]] size_t host_bytes() const;

  void push(const Samples& samples, Label label, std::vector<Decision>& predicted,
            const Batch& batch);

 private:
  void restore(const Sections& sections, uint32_t classes);
  void require_learner() const;

  const simd::Kernels* kernels_;
  ModelMutex mutex_;
  KeptSections constants_;
  Shape shape_{};
  Pipeline<OwnedStages> pipeline_;
  Transform* transform_ = nullptr;
  Classifier* classifier_ = nullptr;
  Decider* decider_ = nullptr;
  Label latest_label_ = kNoLabel;
  std::atomic<uint32_t> classes_{0};
};

}  // namespace harcore::host
