#pragma once

#include <stdint.h>

#include "harcore/numeric/log2.hpp"
#include "harcore/pipeline/stage.hpp"

namespace harcore {

/// Tells when a window moves less than its class ever did, as when the sensor lies on a table or
/// has frozen. Novelty alone misses that, since a still window is not far from a gentle one.
struct Stillness {
  uint32_t column_count = 0;
  uint32_t classes = 0;
  const uint16_t* columns = nullptr;  ///< The features that are an accelerometer's deviations.
  const int32_t* floors = nullptr;    ///< The least motion of each class, and then of any other.

  /// With no section, nothing is too still.
  template <class Image>
  [[gnu::cold]] bool read(const Image& sections, const Shape& shape) {
    if (!sections.has(Section::kStillness)) return true;
    auto reader = sections.reader(Section::kStillness);
    column_count = reader.word_in(1, shape.features);
    classes = reader.word_in(1, kMaxClasses);
    columns = reader.template array<uint16_t>(column_count);
    floors = reader.template array<int32_t>(classes + 1);
    for (uint32_t i = 0; !reader.failed() && i < column_count; ++i) {
      reader.require(columns[i] < shape.features);
    }
    return reader.complete();
  }

  /// log2 of the sum of those features, as log2_fixed gives it.
  [[nodiscard]] int32_t motion(const float* features) const { return log_sum<float>(features); }
  [[nodiscard]] int32_t motion(const int32_t* features) const {
    return log_sum<uint64_t>(features);
  }

  [[nodiscard]] bool too_still(int32_t motion, Label label) const {
    return floors != nullptr && motion < floors[smaller<uint32_t>(label, classes)];
  }

 private:
  template <class Sum, class Feature>
  [[nodiscard]] int32_t log_sum(const Feature* features) const {
    Sum sum = 0;
    for (uint32_t i = 0; i < column_count; ++i) {
      sum += static_cast<Sum>(larger<Feature>(features[columns[i]], 0));
    }
    return log2_fixed(sum);
  }
};

}  // namespace harcore
