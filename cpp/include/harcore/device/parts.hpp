#pragma once

#include <stdint.h>

#include "harcore/features/affine_stages.hpp"
#include "harcore/features/program.hpp"
#include "harcore/format/image.hpp"
#include "harcore/knn/config.hpp"
#include "harcore/model/classifier_sections.hpp"

namespace harcore::device {

/// The pieces of code that a model may need. An export compiles in only those that its own does.
enum Part : uint16_t {
  kFloat32 = 1U << 0,
  kInt16 = 1U << 1,
  kInt8 = 1U << 2,
  kKnn = 1U << 3,
  kHashedKnn = 1U << 4,
  kLinear = 1U << 5,
  kRbf = 1U << 6,
  kForest = 1U << 7,
  kFloatSamples = 1U << 8,
  kFilteredSamples = 1U << 9,
  kIntegerSamples = 1U << 10,
  kAffine = 1U << 11,
  kAdwin = 1U << 12,
  kManhattan = 1U << 13,
  kPaw = 1U << 14,
};

inline constexpr uint32_t kEveryPart = (1U << 15) - 1;

/// What an export is built for. The generated source derives its own from this.
struct AnyModel {
  static constexpr uint32_t kParts = kEveryPart;
  static constexpr OpSet kOps = kEveryOp;
  /// Trees as code: `add_votes(leaves, row, begin, end, tallies)`, in place of the image's.
  /// Then only the image with `kImageChecksum` can be loaded.
  static constexpr bool kHasTrees = false;
};

/// For stages that were read.
[[gnu::cold]] inline uint32_t parts_of(const Sections& sections, const Stages& stages) {
  uint32_t parts = 1U << static_cast<uint32_t>(stages.type);
  if (stages.has_affine) parts |= kAffine;
  if (stages.has_fixed_affine) {
    parts |= kIntegerSamples;
  } else if (stages.has_window) {
    parts |= stages.front.input.filter != nullptr ? kFilteredSamples : kFloatSamples;
  }
  if (stages.classifier == Section::kLinear) return parts | kLinear;
  if (stages.classifier == Section::kRbf) return parts | kRbf;
  if (stages.classifier == Section::kForest) return parts | kForest;
  KnnConfig config{};
  read_classifier(sections[Section::kKnn], config);
  if (config.admission == Admission::kAlwaysWithAdwin) parts |= kAdwin;
  if (config.eviction == Eviction::kByChance) parts |= kPaw;
  if (config.metric == Metric::kManhattan) parts |= kManhattan;
  return parts | (sections.has(Section::kLsh) ? kHashedKnn : kKnn);
}

}  // namespace harcore::device
