#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/features/measures/burg.hpp"
#include "harcore/features/measures/order.hpp"
#include "harcore/features/measures/series.hpp"
#include "harcore/features/measures/shape.hpp"
#include "harcore/features/measures/spectrum.hpp"
#include "harcore/features/measures/statistics.hpp"
#include "harcore/features/numbers.hpp"
#include "harcore/features/program.hpp"
#include "harcore/numeric/functions.hpp"
#include "harcore/signal/window.hpp"

namespace harcore {

struct EveryOp {
  static constexpr bool has(Op /*op*/) { return true; }
};

/// Runs a checked program on windows, in the numbers N. An operation's code is compiled in only if
/// `Ops::has` it.
template <class N, class Ops = EveryOp>
class Interpreter {
 public:
  using Value = typename N::Value;
  using Wide = typename N::Wide;

  /// The program must outlive this.
  void attach(const Program& program, Arena& arena) {
    program_ = &program;
    registers_ = arena.take<Wide>(program.registers);
    series_ = arena.take_scratch<Value>(size_t{program.slots} * program.slot_length);
    lengths_ = arena.take<uint32_t>(program.slots);
  }

  /// Returns the registers, of which the first are the features, before any scale or offset.
  const Wide* run(const WindowOf<Value>& window) {
    for (uint32_t i = 0; i < program_->registers; ++i) registers_[i] = Wide{};
    for (uint32_t i = 0; i < program_->slots; ++i) lengths_[i] = 0;
    const Step* const end = program_->steps + program_->step_count;
    for (const Step* step = program_->steps; step < end; ++step) perform(*step, window);
    return registers_;
  }

 private:
  template <Op O>
  static bool is(const Step& step) {
    static_assert(N::kPrecise || !signature_of(O).float64_only);
    constexpr bool kBuilt = Ops::has(O);
    return kBuilt && step.op == O;
  }

  [[nodiscard]] Value* slot(uint32_t index) const {
    return series_ + (size_t{index} * program_->slot_length);
  }
  [[nodiscard]] Series<N> series(uint32_t index) const { return {slot(index), lengths_[index]}; }
  [[nodiscard]] Wide bounded(uint32_t index) const { return N::bounded(registers_[index]); }
  [[nodiscard]] Centre<Wide> centre(uint32_t index) const {
    return {bounded(index), bounded(index + 1)};
  }

  void perform(const Step& step, const WindowOf<Value>& window) {
    const Operand* kinds = signature_of(step.op).operands;
    if (step.op == Op::kChannel) {
      lengths_[step.out] =
          copy_channel(window, step.in[0], window.size - step.in[1], slot(step.out));
    } else if (kinds[1] != Operand::kSeries) {
      calculate(step, registers_ + step.out);
    } else if (kinds[0] == Operand::kNewSeries) {
      const Series<N> x = series(step.in[0]);
      lengths_[step.out] = x.length == 0 ? 0 : derive(step, x, slot(step.out));
    } else if (lengths_[step.in[0]] > 0) {
      measure(step, series(step.in[0]), registers_ + step.out);
    } else {
      registers_[step.out] = Wide{};
    }
  }

  /// Registers from registers.
  void calculate(const Step& step, Wide* out) const {
    const uint16_t* in = step.in;
    if (is<Op::kConstant>(step)) {
      *out = N::constant(in[0]);
    } else if (is<Op::kAdd>(step)) {
      *out = N::add(registers_[in[0]], registers_[in[1]], registers_[in[2]]);
    } else if constexpr (N::kPrecise) {
      for (uint32_t i = 0; is<Op::kGather>(step) && i < 3; ++i) out[i] = registers_[in[i]];
      if (is<Op::kAngle>(step)) *out = angle(registers_ + in[0], registers_ + in[1]);
    }
  }

  /// A right angle if either vector is zero.
  static Wide angle(const Wide* a, const Wide* b) {
    const Wide lengths = N::norm(a[0], a[1], a[2]) * N::norm(b[0], b[1], b[2]);
    const Wide dot = (a[0] * b[0]) + (a[1] * b[1]) + (a[2] * b[2]);
    return arc_cosine(N::within_one(lengths > 0 ? dot / lengths : Wide{}), N::root);
  }

  /// A series from series. Returns its length.
  uint32_t derive(const Step& step, Series<N> x, Value* out) const {
    const uint16_t* in = step.in;
    if (is<Op::kMagnitude>(step)) return magnitudes(x, series(in[1]), series(in[2]), out);
    if (is<Op::kShrink>(step)) return shrink(x, in[1], out);
    if constexpr (N::kPrecise) {
      const uint32_t size = program_->fft_size;
      if (is<Op::kDifference>(step)) return differences(x, out);
      if (is<Op::kStandardise>(step)) return standardise(x, centre(in[1]), registers_[in[2]], out);
      if (is<Op::kSort>(step)) return sort(x, size, out);
      if (is<Op::kSpectrum>(step)) return spectrum(x, size, program_->twiddles, slot(in[1]), out);
    }
    return 0;
  }

  /// Registers from series.
  void measure(const Step& step, Series<N> x, Wide* out) const {
    const uint16_t* in = step.in;
    if (is<Op::kCentre>(step)) {
      const Centre<Wide> found = centre_of(x);
      out[0] = found.pivot;
      out[1] = found.shift;
    } else if (is<Op::kDeviation>(step)) {
      *out = N::unless_flat(deviation(x, centre(in[1])), registers_[in[1]], program_->flat_floor);
    } else if (is<Op::kMeanDistance>(step)) {
      *out = mean_distance(x, centre(in[1]));
    } else if (is<Op::kMinimum>(step)) {
      *out = extremes(x).lowest * N::kFine;
    } else if (is<Op::kMaximum>(step)) {
      *out = extremes(x).highest * N::kFine;
    } else if (is<Op::kHistogram>(step)) {
      histogram(x, bounded(in[1]), bounded(in[2]), out);
    } else if (is<Op::kPeakInterval>(step)) {
      *out = peak_interval(x, bounded(in[1]));
    } else if constexpr (N::kPrecise) {
      measure_precisely(step, x, out);
    }
  }

  void measure_precisely(const Step& step, Series<N> x, Wide* out) const {
    const uint16_t* in = step.in;
    if (is<Op::kThirdMoment>(step)) *out = third_moment(x);
    if (is<Op::kCorrelation>(step)) *out = correlation(x, series(in[1]));
    if (is<Op::kKurtosis>(step)) *out = kurtosis(x);
    if (is<Op::kEnergy>(step)) *out = energy(x, in[1], in[2]);
    if (is<Op::kQuartileRange>(step)) *out = quartile_range(x);
    if (is<Op::kEntropy>(step)) *out = entropy(x, slot(in[1]));
    if (is<Op::kBurg>(step)) burg(x, slot(in[1]), slot(in[2]), out);
    if (is<Op::kPeakBin>(step)) *out = peak_bin(x);
    if (is<Op::kMeanBin>(step)) *out = mean_bin(x);
  }

  const Program* program_ = nullptr;
  Wide* registers_ = nullptr;
  Value* series_ = nullptr;
  uint32_t* lengths_ = nullptr;
};

/// Feature `index` of a program in reals, from its register: scaled, and finite as a float.
template <class N, class Real = typename N::Real>
typename N::Wide finished_feature(const Program& program, uint32_t index, typename N::Wide value) {
  if (program.scale != nullptr) value *= Real{program.scale[index]};
  if (program.offset != nullptr) value += Real{program.offset[index]};
  return saturate(value, N::constant(kLargestFloat));
}

}  // namespace harcore
