#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/format/bytes.hpp"
#include "harcore/numeric/number_type.hpp"

namespace harcore {

/// The kinds of section in an image. The numbers are part of the format.
enum class Section : uint8_t {
  kMetadata = 0,
  kWindow = 1,
  kWindowState = 2,
  kFeatures = 3,
  kAffine = 4,
  kKnn = 5,
  kKnnState = 6,
  kLinear = 7,
  kRbf = 8,
  kForest = 9,
  kFilter = 10,
  kFixedAffine = 11,
  kLsh = 12,
  kAdwinState = 13,
  kDescription = 14,
  kBoosted = 15,
  kDecision = 16,
  kDecisionState = 17,
  kStillness = 18,
  kIdentity = 19,
  kFactory = 20,
  kWearerState = 21,
  kHistoryState = 22,
  kClassNames = 23,
  kSums = 24,
  kSamState = 25,
  kPlacement = 26,
  kPlacementState = 27,
};

/// Their names in Python, in the same order.
inline constexpr const char* kSectionNames[] = {
    "METADATA",  "WINDOW",      "WINDOW_STATE", "FEATURES",       "AFFINE",        "KNN",
    "KNN_STATE", "LINEAR",      "RBF",          "FOREST",         "FILTER",        "FIXED_AFFINE",
    "LSH",       "ADWIN_STATE", "DESCRIPTION",  "BOOSTED",        "DECISION",      "DECISION_STATE",
    "STILLNESS", "IDENTITY",    "FACTORY",      "WEARER_STATE",   "HISTORY_STATE", "CLASS_NAMES",
    "SUMS",      "SAM_STATE",   "PLACEMENT",    "PLACEMENT_STATE"};

inline constexpr uint32_t kSectionKinds = sizeof kSectionNames / sizeof *kSectionNames;

/// A bit for each kind.
using SectionSet = uint32_t;
static_assert(kSectionKinds < 8 * sizeof(SectionSet));

template <class... Kinds>
constexpr SectionSet set_of(Kinds... kinds) {
  return ((SectionSet{1} << static_cast<uint32_t>(kinds)) | ...);
}

/// Calls `use(section)` for each in the set, in the order of their numbers.
template <class Use>
void each_section(SectionSet set, const Use& use) {
  for (set &= (1U << kSectionKinds) - 1; set != 0; set &= set - 1)
    use(static_cast<Section>(__builtin_ctz(set)));
}

/// Where each section of an image lies. One that is absent has null data.
struct Sections {
  static constexpr bool kIsTrusted = false;

  Bytes bytes[kSectionKinds];

  Bytes& operator[](Section section) { return bytes[static_cast<size_t>(section)]; }
  Bytes operator[](Section section) const { return bytes[static_cast<size_t>(section)]; }
  [[nodiscard]] bool has(Section section) const { return (*this)[section].data != nullptr; }

  [[nodiscard]] Reader reader(Section section) const { return Reader((*this)[section]); }

  /// Whether the section is present and its word `index` is `value`.
  [[nodiscard, gnu::noinline]] bool has_word(Section section, uint32_t index,
                                             uint32_t value) const {
    const auto* words = reader(section).array<uint32_t>(index + 1);
    return words != nullptr && words[index] == value;
  }

  /// Whether the section is present and begins by naming the number type T.
  template <class T>
  [[nodiscard]] bool holds(Section section) const {
    return has_word(section, 0, static_cast<uint32_t>(kNumberTypeOf<T>));
  }
};

/// Those of an image that has already been checked, as an export's own was on the host.
struct TrustedSections : Sections {
  static constexpr bool kIsTrusted = true;

  [[nodiscard]] TrustingReader reader(Section section) const {
    return TrustingReader((*this)[section]);
  }
};

}  // namespace harcore
