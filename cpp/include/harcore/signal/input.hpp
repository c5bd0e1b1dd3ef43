#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/numeric/floats.hpp"
#include "harcore/numeric/number_type.hpp"
#include "harcore/numeric/shifts.hpp"
#include "harcore/signal/body_filter.hpp"
#include "harcore/signal/window.hpp"

namespace harcore {

/// The samples that a model takes, and how they become the values in its windows: floats, its own
/// int16 counts, or the filter's doubles. The arrays, one value a channel, stay in the model image.
struct Input {
  NumberType type;
  uint32_t size;
  uint32_t step;
  uint32_t channels;
  const float* counts_per_unit;       ///< Only for int16.
  const float* unit_per_count;        ///< Of the sensor; null if it is not known.
  const Rescale* rescale;             ///< From the sensor's counts to its own; null if the same.
  const BodyFilter::Section* filter;  ///< Null if there is none.

  /// A filtered window has one more sample, for its last difference.
  [[nodiscard]] WindowConfig windows() const {
    if (filter == nullptr) return {size, step, channels, 0};
    return {size + 1, step, BodyFilter::kOutputs, 1};
  }

  /// Converts floats or sensor counts to floats.
  template <class Sample>
  HARCORE_ONE_COPY void convert(const Sample* samples, size_t count, float* out) const {
    const float* const units = unit_per_count;
    for (const uint32_t width = channels; count > 0; --count) {
      for (uint32_t c = 0; c < width; ++c, ++samples)
        *out++ = kIsFloat<Sample> ? *samples : *samples * units[c];
    }
  }
};

}  // namespace harcore
