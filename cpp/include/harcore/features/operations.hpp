#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/features/numbers.hpp"

// The one table of what a feature's steps can do. Loading checks steps against it, the interpreter
// sorts them by it, and Python plans them from it.

namespace harcore {

/// The numbers are part of the model format. A new one takes the next, whatever it does. Version 1
/// also had 3, 7 and 15, for what sums/ now does: see python/harcore/pipeline/migration.py.
enum class Op : uint8_t {
  kConstant = 0,  ///< A whole number.
  kAdd = 1,
  kGather = 2,  ///< Three registers side by side.
  kChannel = 4,
  kMagnitude = 5,
  kDifference = 6,   ///< Between neighbours.
  kShrink = 8,       ///< Divides by a power of two.
  kStandardise = 9,  ///< Given a centre and a deviation.
  kCentre = 10,
  kDeviation = 11,
  kMeanDistance = 12,
  kMinimum = 13,
  kMaximum = 14,
  kThirdMoment = 16,   ///< Of a standardised series.
  kCorrelation = 17,   ///< Of two standardised series.
  kHistogram = 18,     ///< Given the minimum and maximum.
  kPeakInterval = 19,  ///< Given the maximum.
  kSort = 20,
  kSpectrum = 21,
  kKurtosis = 22,       ///< Of a standardised series.
  kEnergy = 23,         ///< Less so many values at the start, and at the end.
  kQuartileRange = 24,  ///< Of a sorted series.
  kEntropy = 25,        ///< Of a sorted series.
  kBurg = 26,
  kPeakBin = 27,
  kMeanBin = 28,
  kAngle = 29,
};

inline constexpr uint32_t kHistogramBins = 10;
inline constexpr uint32_t kBurgOrder = 4;
inline constexpr uint32_t kMaxSeriesShift = 15;
inline constexpr uint32_t kShortestFft = 16;

namespace operations {

/// What one of a step's four numbers stands for.
enum Operand : uint8_t {
  kUnused,
  kNumber,        ///< Itself.
  kChannel,       ///< A channel of the window.
  kTrim,          ///< Samples to leave off the window's end.
  kShift,         ///< A power of two, to kMaxSeriesShift. It multiplies the result's unit.
  kSeries,        ///< A slot that is read.
  kNewSeries,     ///< A slot that is overwritten, as the result or as working space.
  kRegister,      ///< The rest are the first of a run of registers: see `registers_in`.
  kCentre,        ///< A mean, as the sum of two.
  kVector,        ///< x, y and z.
  kCoefficients,  ///< Of an autoregression.
  kBins,          ///< Of a histogram.
};

constexpr bool is_slot(Operand kind) { return kind == kSeries || kind == kNewSeries; }

constexpr uint32_t registers_in(Operand kind) {
  constexpr uint8_t kRuns[] = {1, 2, 3, kBurgOrder, kHistogramBins};
  return kind < kRegister ? 0 : kRuns[kind - kRegister];
}

/// In integers, one step of a result is worth factor * (one step of the first input)^power.
struct IntegerUnit {
  double factor;
  double power;
};

/// For an operation that exists only in float64, and so only after the filter.
inline constexpr IntegerUnit kFloat64Only{0, 0};

// The factors of the number formats that Counts describes.
inline constexpr double kFine = 1.0 / Counts::kFine;
inline constexpr double kRatio = 1.0 / (1U << Counts::kRatioBits);

struct Operation {  // NOLINT(*.Padding): in the order that the table reads best
  Op op;
  const char* name;     ///< In Python.
  Operand operands[4];  ///< The output, and then the inputs.
  IntegerUnit unit;
};

inline constexpr Operation kTable[] = {
    {Op::kConstant, "CONSTANT", {kRegister, kNumber}, {1, 0}},
    {Op::kAdd, "ADD", {kRegister, kRegister, kRegister, kRegister}, {1, 1}},
    {Op::kGather, "GATHER", {kVector, kRegister, kRegister, kRegister}, kFloat64Only},
    {Op::kChannel, "CHANNEL", {kNewSeries, kChannel, kTrim}, {1, 1}},
    {Op::kMagnitude, "MAGNITUDE", {kNewSeries, kSeries, kSeries, kSeries}, {2, 1}},
    {Op::kDifference, "DIFFERENCE", {kNewSeries, kSeries}, kFloat64Only},
    {Op::kShrink, "SHRINK", {kNewSeries, kSeries, kShift}, {1, 1}},
    {Op::kStandardise, "STANDARDISE", {kNewSeries, kSeries, kCentre, kRegister}, kFloat64Only},
    {Op::kCentre, "CENTRE", {kCentre, kSeries}, {kFine, 1}},
    {Op::kDeviation, "DEVIATION", {kRegister, kSeries, kCentre}, {kFine, 1}},
    {Op::kMeanDistance, "MEAN_DISTANCE", {kRegister, kSeries, kCentre}, {kFine, 1}},
    {Op::kMinimum, "MINIMUM", {kRegister, kSeries}, {kFine, 1}},
    {Op::kMaximum, "MAXIMUM", {kRegister, kSeries}, {kFine, 1}},
    {Op::kThirdMoment, "THIRD_MOMENT", {kRegister, kSeries}, kFloat64Only},
    {Op::kCorrelation, "CORRELATION", {kRegister, kSeries, kSeries}, kFloat64Only},
    {Op::kHistogram, "HISTOGRAM", {kBins, kSeries, kRegister, kRegister}, {kRatio, 0}},
    {Op::kPeakInterval, "PEAK_INTERVAL", {kRegister, kSeries, kRegister}, {kRatio, 0}},
    {Op::kSort, "SORT", {kNewSeries, kSeries}, kFloat64Only},
    {Op::kSpectrum, "SPECTRUM", {kNewSeries, kSeries, kNewSeries}, kFloat64Only},
    {Op::kKurtosis, "KURTOSIS", {kRegister, kSeries}, kFloat64Only},
    {Op::kEnergy, "ENERGY", {kRegister, kSeries, kNumber, kNumber}, kFloat64Only},
    {Op::kQuartileRange, "QUARTILE_RANGE", {kRegister, kSeries}, kFloat64Only},
    {Op::kEntropy, "ENTROPY", {kRegister, kSeries, kNewSeries}, kFloat64Only},
    {Op::kBurg, "BURG", {kCoefficients, kSeries, kNewSeries, kNewSeries}, kFloat64Only},
    {Op::kPeakBin, "PEAK_BIN", {kRegister, kSeries}, kFloat64Only},
    {Op::kMeanBin, "MEAN_BIN", {kRegister, kSeries}, kFloat64Only},
    {Op::kAngle, "ANGLE", {kRegister, kVector, kVector}, kFloat64Only},
};

}  // namespace operations

using operations::Operand;

/// One more than the highest number. One that is not in the table has an unused output.
inline constexpr uint32_t kOps =
    static_cast<uint32_t>(
        operations::kTable[(sizeof operations::kTable / sizeof(operations::Operation)) - 1].op) +
    1;

/// The part of the table that a device needs, so that names and units take no flash.
struct Signature {
  Operand operands[4];
  bool float64_only;
};

struct Signatures {
  Signature of[kOps];
};

constexpr Signatures signatures() {
  Signatures all{};
  for (const operations::Operation& row : operations::kTable) {
    Signature& own = all.of[static_cast<uint32_t>(row.op)];
    for (uint32_t i = 0; i < 4; ++i) own.operands[i] = row.operands[i];
    own.float64_only = row.unit.factor == 0;
  }
  return all;
}

inline constexpr Signatures kSignatures = signatures();

constexpr const Signature& signature_of(Op op) { return kSignatures.of[static_cast<uint32_t>(op)]; }

}  // namespace harcore
