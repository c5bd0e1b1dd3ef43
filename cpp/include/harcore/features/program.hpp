#pragma once

#include <stdint.h>

#include "harcore/features/operations.hpp"

// The `wisdm` and `uci` features as data: steps that read a window, and write series to slots and
// numbers to registers. The first registers are the features. python/harcore/features/ plans the
// steps.

namespace harcore {

struct Step {
  Op op;
  uint8_t unused;
  uint16_t out;
  uint16_t in[3];
};

/// The arrays stay in the model image.
struct Program {
  /// The flags of the section's optional parts.
  static constexpr uint32_t kHasScale = 1;
  static constexpr uint32_t kHasOffset = 2;
  static constexpr uint32_t kHasFlatFloor = 4;

  uint32_t features;
  uint32_t registers;
  uint32_t slots;
  uint32_t slot_length;
  uint32_t step_count;  ///< With no steps it stands for BasicFeatures.
  uint32_t fft_size;
  /// A signal that deviates by no more than this varies only by rounding, and counts as flat. For
  /// reals it is in 2^-24 of the signal's level, and for integers in 1/256 of a count.
  uint32_t flat_floor;
  const Step* steps;
  const double* twiddles;  ///< The cosine and sine of -2 pi k / fft_size, for k < fft_size / 2.
  /// A feature is its register times `scale`, plus `offset`. Either may be null. Integer features
  /// are left as they are, and `scale` gives their units.
  const float* scale;
  const float* offset;
};

}  // namespace harcore
