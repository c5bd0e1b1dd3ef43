#pragma once

#include <stdint.h>

// A feature set as data: steps that read a window, and write series to slots and numbers to
// registers. The first registers are the features. python/harcore/features/ plans the steps.

namespace harcore {

/// The numbers are part of the model format. Operands follow `Step::in`. A centre is two registers,
/// whose sum it is, and a vector is three.
enum class Op : uint8_t {
  // Write registers, from registers.
  kConstant = 0,  ///< A whole number.
  kAdd = 1,       ///< Three registers.
  kGather = 2,    ///< Three registers, as a vector.
  kRoot = 3,      ///< A register.
  // Write a series.
  kChannel = 4,      ///< A channel, and how many samples to leave off its end.
  kMagnitude = 5,    ///< Three series.
  kDifference = 6,   ///< A series.
  kHalve = 7,        ///< A series: the mean of each pair.
  kShrink = 8,       ///< A series, and the power of two to divide it by.
  kStandardise = 9,  ///< A series, a centre and a deviation.
  // Write registers, from a series.
  kCentre = 10,
  kDeviation = 11,     ///< And a centre.
  kMeanDistance = 12,  ///< And a centre.
  kMinimum = 13,
  kMaximum = 14,
  kRoughness = 15,
  kThirdMoment = 16,
  kCorrelation = 17,   ///< And another series; both are standardised.
  kHistogram = 18,     ///< And its minimum and maximum. Writes kBins registers.
  kPeakInterval = 19,  ///< And its maximum.
  // Only in float64.
  kSort = 20,      ///< Writes a series.
  kSpectrum = 21,  ///< Writes a series, from a series and a spare slot.
  kKurtosis = 22,
  kEnergy = 23,  ///< A series, and how many values to leave off its start and its end.
  kQuartileRange = 24,
  kEntropy = 25,  ///< A sorted series and a spare slot.
  kBurg = 26,     ///< A series and two spare slots. Writes kBurgOrder registers.
  kPeakBin = 27,
  kMeanBin = 28,
  kAngle = 29,  ///< Two vectors.
};

inline constexpr uint32_t kOps = 30;
inline constexpr uint32_t kBins = 10;
inline constexpr uint32_t kBurgOrder = 4;

/// A bit for each Op.
using OpSet = uint32_t;

/// Stands for BasicFeatures, which does in one pass what float32 steps would do in four.
inline constexpr OpSet kFusedBasic = 1U << kOps;
inline constexpr OpSet kEveryOp = (2 * kFusedBasic) - 1;
inline constexpr OpSet kOpsInAnyType = (1U << static_cast<uint32_t>(Op::kSort)) - 1;

struct Step {
  Op op;
  uint8_t unused;
  uint16_t out;
  uint16_t in[3];
};

/// The arrays stay in the model image.
struct Program {
  uint32_t features;
  uint32_t registers;
  uint32_t slots;
  uint32_t slot_length;
  uint32_t step_count;  ///< With no steps it stands for BasicFeatures.
  uint32_t fft_size;
  /// A signal that deviates by no more than this varies only by rounding, and counts as flat. For
  /// reals it is in 2^-24 of the signal's level, and for integers in 1/256 of a count.
  uint32_t flat_floor;
  OpSet ops;  ///< Those that the steps use.
  const Step* steps;
  const double* twiddles;  ///< The cosine and sine of -2 pi k / fft_size, for k < fft_size / 2.
  /// A feature is its register times `scale`, plus `offset`. Either may be null. Integer features
  /// are left as they are, and `scale` gives their units.
  const float* scale;
  const float* offset;
};

}  // namespace harcore
