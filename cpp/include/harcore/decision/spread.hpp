#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/format/bytes.hpp"
#include "harcore/numeric/floats.hpp"
#include "harcore/numeric/log2.hpp"
#include "harcore/numeric/shifts.hpp"

namespace harcore {

/// How far a window's features lie from their means in one class, in that class's deviations.
///
/// Each feature first becomes a 9-bit *level*, with 16 to 32 steps to its deviation over all
/// classes. A class then needs only two bytes for it. The arrays stay in the model image.
struct ClassSpread {
  static constexpr uint32_t kLevelBits = 9;
  /// A gain is this over the class's deviation in steps, or 0 for a feature that is left out.
  static constexpr int32_t kUnitGain = 256;

  uint32_t features;
  const void* centres;  ///< In the features' own type.
  const void* scales;   ///< Floats to multiply by, or for integers a byte of places to shift by.
  const int8_t* means;  ///< A row for each class, in twos of steps.
  const uint8_t* gains;

  template <class AnyReader>
  [[gnu::cold]] void read(AnyReader& reader, uint32_t classes, bool integers) {
    if (integers) {
      centres = reader.template array<int32_t>(features);
      const auto* shifts = reader.template array<uint8_t>(features);
      for (uint32_t i = 0; !reader.failed() && i < features; ++i) reader.require(shifts[i] < 32);
      scales = shifts;
    } else {
      centres = reader.template bounded<float>(features);
      scales = reader.template bounded<float>(features);
    }
    means = reader.template array<int8_t>(uint64_t{classes} * features);
    gains = reader.template array<uint8_t>(uint64_t{classes} * features);
  }

  /// log2 of the sum of the squared distances, each of which is 64 for one deviation.
  template <class Feature>
  [[nodiscard]] HARCORE_ONE_COPY int32_t log_sum(const Feature* values, size_t label) const {
    const ClassSpread own = *this;  // which no store can change
    const int8_t* mean = means + (label * features);
    const uint8_t* gain = gains + (label * features);
    uint64_t sum = 0;
    for (size_t i = 0; i < own.features; ++i) {
      // At most (256 + 256) * 255 / 4 < 2^15.
      const int32_t distance = shifted_down((own.level(values, i) - (2 * mean[i])) * gain[i], 2);
      sum += cpu::kMultipliesTo64Bits ? static_cast<uint64_t>(int64_t{distance} * distance)
                                      : static_cast<uint32_t>(distance * distance);
    }
    return log2_fixed(sum);
  }

 private:
  [[nodiscard]] int32_t level(const float* values, size_t i) const {
    const float steps =
        (values[i] - static_cast<const float*>(centres)[i]) * static_cast<const float*>(scales)[i];
    return static_cast<int32_t>(saturate(steps, float{(1 << (kLevelBits - 1)) - 1}));
  }

  /// The difference wraps only if the image is forged.
  [[nodiscard]] int32_t level(const int32_t* values, size_t i) const {
    const auto offset = static_cast<int32_t>(static_cast<uint32_t>(values[i]) -
                                             static_cast<const uint32_t*>(centres)[i]);
    return saturate_to_bits<kLevelBits>(
        shifted_down(offset, static_cast<const uint8_t*>(scales)[i]));
  }
};

}  // namespace harcore
