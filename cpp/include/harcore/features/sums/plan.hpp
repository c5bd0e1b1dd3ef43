#pragma once

#include <stdint.h>

// The `standard` and `basic` features as data: which signals and pairs of signals to sum, and the
// register in which each measure of them goes. The first registers are the features, and a measure
// that is not wanted names a later one. python/harcore/pipeline/stages/sums.py writes these.

namespace harcore::sums {

inline constexpr uint32_t kOctaves = 6;

/// The order is part of the model format.
enum SignalMeasure : uint8_t {
  kMean = 0,
  kDeviation = 1,
  kRootDeviation = 2,
  kMinimum = 3,
  kMaximum = 4,
  kSkew = 5,
  kSlopeSkew = 6,
  kFirstOctave = 7,
  kSignalMeasures = kFirstOctave + kOctaves,
};

enum PairMeasure : uint8_t { kCorrelation, kSlopeCorrelation, kLead, kPairMeasures };

// The fraction bits of integer measures. A level counts in its signal's unit, and the root of a
// deviation in that unit's root.
inline constexpr double kLevelBits = 8;
inline constexpr double kRootBits = 12;
inline constexpr double kMomentBits = 22;
inline constexpr double kOctaveBits = 17.5;

/// Past this, every integer sample and mean shifts to zero.
inline constexpr uint32_t kMaxShift = 25;

/// A channel, or the magnitude of three.
struct Signal {
  // The flags. The mean and the deviations are always found.
  static constexpr uint32_t kIsMagnitude = 1;
  static constexpr uint32_t kHasExtremes = 2;
  static constexpr uint32_t kHasShape = 4;  ///< Both skews, the first octave and the slope.

  uint16_t flags;
  uint16_t octaves;  ///< How many to find, from the first.
  /// Where its samples are kept. In floats a slot is used again once its signal's pairs are done.
  /// In integers only magnitudes have slots, which are numbered in order.
  uint16_t slot;
  uint16_t channels[3];
  uint16_t shifts[3];  ///< The bits that bring integer channels to one unit.
  uint16_t out[kSignalMeasures];

  [[nodiscard]] bool has(uint32_t flag) const { return (flags & flag) != 0; }
};

/// Pairs are listed in the order of their later signals.
struct Pair {
  uint16_t a;
  uint16_t b;
  uint16_t has_slopes;  ///< Whether to find more than the correlation.
  uint16_t out[kPairMeasures];
};

/// The sum of three means.
struct Total {
  uint16_t means[3];
  uint16_t shifts[3];
  uint16_t out;
};

/// The arrays stay in the model image.
struct Plan {
  uint32_t features;
  uint32_t registers;
  uint32_t slots;
  uint32_t signal_count;
  uint32_t pair_count;
  uint32_t total_count;
  uint32_t flat_floor;  ///< As in Program.
  const Signal* signals;
  const Pair* pairs;
  const Total* totals;
  const float* units;  ///< What one step of each integer feature is worth; null for floats.
};

}  // namespace harcore::sums
