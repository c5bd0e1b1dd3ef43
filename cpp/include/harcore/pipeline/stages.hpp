#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/decision/stage.hpp"
#include "harcore/features/affine_stages.hpp"
#include "harcore/features/stages.hpp"
#include "harcore/features/sums/stage.hpp"
#include "harcore/knn/guarded/stage.hpp"
#include "harcore/knn/stage.hpp"
#include "harcore/pipeline/stage.hpp"
#include "harcore/pipeline/status.h"
#include "harcore/signal/placement.hpp"
#include "harcore/signal/stage.hpp"
#include "harcore/svm/stages.hpp"
#include "harcore/trees/boosted.hpp"
#include "harcore/trees/stage.hpp"

namespace harcore {

template <class... S>
struct List {};

// clang-format off
/// Every stage, in the order of their roles. The host and a device both run this list.
template <class Build>
using StageList = List<
    PlacementStage,
    WindowStage<float>, WindowStage<double>, WindowStage<int16_t>,
    BasicStage, SumsStage<float>, SumsStage<int16_t>,
    FeatureStage<Reals<float>, Build>, FeatureStage<Reals<double>, Build>, FeatureStage<Counts, Build>,
    AffineStage<float>, AffineStage<int16_t>, AffineStage<int8_t>,
    FixedAffineStage<int16_t>, FixedAffineStage<int8_t>,
    KnnStage<float, false, Build>, KnnStage<int16_t, false, Build>, KnnStage<int8_t, false, Build>,
    KnnStage<float, true, Build>, KnnStage<int16_t, true, Build>, KnnStage<int8_t, true, Build>,
    GuardedStage<float, Build>, GuardedStage<int16_t, Build>, GuardedStage<int8_t, Build>,
    LinearStage<float>, LinearStage<int16_t>, LinearStage<int8_t>,
    RbfStage<float>, RbfStage<int16_t>, RbfStage<int8_t>,
    ForestStage<float, Build>, ForestStage<int16_t, Build>, ForestStage<int8_t, Build>,
    BoostedStage<float, Build>, BoostedStage<int16_t, Build>, BoostedStage<int8_t, Build>,
    DecisionStage<Build>>;
// clang-format on

/// A build says what code is compiled in. This one has it all, and the others derive from it.
struct AnyModel {
  template <class Build>
  using Stages = StageList<Build>;

  static constexpr bool has(uint32_t /*part*/) { return true; }

  /// Trees as code: `each_leaf(row, begin, end, use)`, in place of the image's. Then
  /// only the image with `kImageChecksum` can be loaded.
  static constexpr bool kHasTrees = false;
  /// Whether each leaf of those trees is all of one class.
  static constexpr bool kHasPureLeaves = false;

  /// Called at the top of the function that runs a role, for a profile to find it by.
  template <Role R>
  static void mark() {}
};

/// A build with just these parts: see option_part.
template <uint32_t... Parts>
struct Only : AnyModel {
  static constexpr bool has(uint32_t part) { return ((part == Parts) || ...); }
};

/// In a base, or GCC for Arm would print a note about its ABI wherever an Entry is passed.
template <class S>
struct TypeOfEntry {
  using Type = S;
};

/// Stands for a stage's type, and gives its number as a part.
template <class S, uint32_t Part>
struct Entry : TypeOfEntry<S> {
  static constexpr uint32_t kPart = Part;
};

template <class Build, uint32_t Part, class Use, class S, class... Rest>
[[gnu::always_inline]] inline void each_entry(List<S, Rest...> /*list*/, const Use& use) {
  if constexpr (Build::has(Part)) use(Entry<S, Part>{});
  if constexpr (sizeof...(Rest) > 0) each_entry<Build, Part + 1>(List<Rest...>{}, use);
}

/// Calls `use(entry)` for each stage that is compiled in.
template <class Build, class Use>
[[gnu::always_inline]] inline void each_stage(const Use& use) {
  each_entry<Build, 1>(typename Build::template Stages<Build>{}, use);
}

/// Unions over the stages of a build.
struct ListSummary {
  SectionSet stream_state;
  SectionSet learned;
  uint32_t roles;  ///< A bit for each.
};

// No lambda here, since Arduino's cores build as C++14, where none is constexpr.
template <class Build, class... S>
constexpr ListSummary summarise(List<S...> /*list*/) {
  const ListSummary each[] = {
      {S::kStreamState, S::kLearned, 1U << static_cast<uint32_t>(S::kRole)}...};
  ListSummary all{};
  for (uint32_t i = 0; i < sizeof...(S); ++i) {
    if (!Build::has(i + 1)) continue;
    all = {all.stream_state | each[i].stream_state, all.learned | each[i].learned,
           all.roles | each[i].roles};
  }
  return all;
}

template <class Build>
inline constexpr ListSummary kSummaryOf =
    summarise<Build>(typename Build::template Stages<Build>{});

template <class S>
inline constexpr SectionSet kSectionsOf = S::kConstants | S::kStreamState | S::kLearned;

/// Never inlined, so that only one stage at a time is on the stack.
template <class Build, class S, class Image, class Start>
[[gnu::cold, gnu::noinline]] harcore_status read_stage(const Image& sections, Shape& shape,
                                                       uint32_t part, const Start& start) {
  S stage{};
  if (!stage.read(sections, shape)) return HARCORE_CORRUPT;
  shape.learned |= S::kLearned;
  bool supported = true;
  stage.each_option(
      [&](uint32_t option) { supported &= Build::has(option_part(S::kRole, option)); });
  if (!supported) return HARCORE_UNSUPPORTED;
  return start(stage, part) ? HARCORE_OK : HARCORE_CORRUPT;
}

/// Reads a model's stages in order, and calls `start(stage, part)` with each, which returns false
/// to refuse it. `shape` begins as zeros, apart from its `classes`.
template <class Build, class Image, class Start>
[[gnu::cold]] harcore_status read_stages(const Image& sections, Shape& shape, const Start& start) {
  SectionSet known = set_of(Section::kMetadata, Section::kDescription, Section::kIdentity);
  each_stage<Build>([&](auto entry) {
    using S = typename decltype(entry)::Type;
    if (S::is_in(sections)) known |= kSectionsOf<S>;
  });
  bool supported = true;
  each_section(~known, [&](Section section) { supported &= !sections.has(section); });

  harcore_status status = supported ? HARCORE_OK : HARCORE_UNSUPPORTED;
  uint32_t free_role = 0;
  each_stage<Build>([&](auto entry) {
    using S = typename decltype(entry)::Type;
    if (status != HARCORE_OK || !S::is_in(sections)) return;
    status = static_cast<uint32_t>(S::kRole) < free_role
                 ? HARCORE_CORRUPT
                 : read_stage<Build, S>(sections, shape, decltype(entry)::kPart, start);
    free_role = static_cast<uint32_t>(S::kRole) + 1;
  });
  return status == HARCORE_OK && shape.form != Shape::Form::kLabels ? HARCORE_CORRUPT : status;
}

}  // namespace harcore
