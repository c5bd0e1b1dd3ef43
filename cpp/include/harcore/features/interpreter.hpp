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

/// Runs a checked program on windows, in the numbers N. Only the code of `Ops` is compiled in.
template <class N, OpSet Ops = kEveryOp>
class Interpreter {
 public:
  using Value = typename N::Value;
  using Wide = typename N::Wide;

  /// The program must outlive this.
  void attach(const Program& program, Arena& arena) {
    program_ = &program;
    registers_ = arena.take<Wide>(program.registers);
    series_ = arena.take<Value>(size_t{program.slots} * program.slot_length);
    lengths_ = arena.take<uint32_t>(program.slots);
  }

  /// Returns the registers, of which the first are the features, before any scale or offset.
  const Wide* run(const Window<Value>& window) {
    for (uint32_t i = 0; i < program_->registers; ++i) registers_[i] = Wide{};
    for (uint32_t i = 0; i < program_->slots; ++i) lengths_[i] = 0;
    const Step* const end = program_->steps + program_->step_count;
    for (const Step* step = program_->steps; step < end; ++step) perform(*step, window);
    return registers_;
  }

  /// The slots, which anything may use between runs.
  [[nodiscard]] void* spare() const { return series_; }
  [[nodiscard]] size_t spare_bytes() const {
    return program_ == nullptr ? 0 : sizeof(Value) * program_->slots * program_->slot_length;
  }

 private:
  static bool is(const Step& step, Op op) {
    return ((Ops >> static_cast<uint32_t>(op)) & 1) != 0 && step.op == op;
  }

  [[nodiscard]] Value* slot(uint32_t index) const {
    return series_ + (size_t{index} * program_->slot_length);
  }
  [[nodiscard]] Series<N> series(uint32_t index) const { return {slot(index), lengths_[index]}; }
  [[nodiscard]] Wide bounded(uint32_t index) const { return N::bounded(registers_[index]); }
  [[nodiscard]] Centre<Wide> centre(uint32_t index) const {
    return {bounded(index), bounded(index + 1)};
  }

  void perform(const Step& step, const Window<Value>& window) {
    if (step.op < Op::kChannel || step.op == Op::kAngle) {
      calculate(step, registers_ + step.out);
    } else if (step.op == Op::kChannel) {
      lengths_[step.out] =
          copy_channel<N>(window, step.in[0], window.size - step.in[1], slot(step.out));
    } else if (step.op < Op::kCentre || step.op == Op::kSort || step.op == Op::kSpectrum) {
      const Series<N> x = series(step.in[0]);
      lengths_[step.out] = x.length == 0 ? 0 : derive(step, x, slot(step.out));
    } else if (lengths_[step.in[0]] > 0) {
      measure(step, series(step.in[0]), registers_ + step.out);
    } else {
      registers_[step.out] = Wide{};
    }
  }

  void calculate(const Step& step, Wide* out) const {
    const uint16_t* in = step.in;
    if (is(step, Op::kConstant)) {
      *out = N::constant(in[0]);
    } else if (is(step, Op::kAdd)) {
      *out = N::add(registers_[in[0]], registers_[in[1]], registers_[in[2]]);
    } else if (is(step, Op::kGather)) {
      for (uint32_t i = 0; i < 3; ++i) out[i] = registers_[in[i]];
    } else if (is(step, Op::kRoot)) {
      *out = N::root(registers_[in[0]]);
    } else if constexpr (N::kPrecise) {
      if (is(step, Op::kAngle)) *out = angle(registers_ + in[0], registers_ + in[1]);
    }
  }

  /// A right angle if either vector is zero.
  static Wide angle(const Wide* a, const Wide* b) {
    const Wide lengths = N::norm(a[0], a[1], a[2]) * N::norm(b[0], b[1], b[2]);
    const Wide dot = (a[0] * b[0]) + (a[1] * b[1]) + (a[2] * b[2]);
    return arc_cosine(N::within_one(lengths > 0 ? dot / lengths : Wide{}), N::root);
  }

  uint32_t derive(const Step& step, Series<N> x, Value* out) const {
    const uint16_t* in = step.in;
    if (is(step, Op::kMagnitude)) return magnitudes(x, series(in[1]), series(in[2]), out);
    if (is(step, Op::kDifference)) return differences(x, out);
    if (is(step, Op::kHalve)) return halve(x, out);
    if (is(step, Op::kShrink)) return shrink(x, in[1], out);
    if (is(step, Op::kStandardise)) return standardise(x, centre(in[1]), registers_[in[2]], out);
    if constexpr (N::kPrecise) {
      const uint32_t size = program_->fft_size;
      if (is(step, Op::kSort)) return sort(x, size, out);
      if (is(step, Op::kSpectrum)) return spectrum(x, size, program_->twiddles, slot(in[1]), out);
    }
    return 0;
  }

  void measure(const Step& step, Series<N> x, Wide* out) const {
    const uint16_t* in = step.in;
    if (is(step, Op::kCentre)) {
      const Centre<Wide> found = centre_of(x);
      out[0] = found.pivot;
      out[1] = found.shift;
    } else if (is(step, Op::kDeviation)) {
      *out = N::unless_flat(deviation(x, centre(in[1])), registers_[in[1]], program_->flat_floor);
    } else if (is(step, Op::kMeanDistance)) {
      *out = mean_distance(x, centre(in[1]));
    } else if (is(step, Op::kMinimum)) {
      *out = extreme<N, false>(x);
    } else if (is(step, Op::kMaximum)) {
      *out = extreme<N, true>(x);
    } else if (is(step, Op::kRoughness)) {
      *out = roughness(x);
    } else if (is(step, Op::kThirdMoment)) {
      *out = third_moment(x);
    } else if (is(step, Op::kCorrelation)) {
      *out = correlation(x, series(in[1]));
    } else if (is(step, Op::kHistogram)) {
      histogram(x, bounded(in[1]), bounded(in[2]), out);
    } else if (is(step, Op::kPeakInterval)) {
      *out = peak_interval(x, bounded(in[1]));
    } else if constexpr (N::kPrecise) {
      measure_precisely(step, x, out);
    }
  }

  void measure_precisely(const Step& step, Series<N> x, Wide* out) const {
    const uint16_t* in = step.in;
    if (is(step, Op::kKurtosis)) *out = kurtosis(x);
    if (is(step, Op::kEnergy)) *out = energy(x, in[1], in[2]);
    if (is(step, Op::kQuartileRange)) *out = quartile_range(x);
    if (is(step, Op::kEntropy)) *out = entropy(x, slot(in[1]));
    if (is(step, Op::kBurg)) burg(x, slot(in[1]), slot(in[2]), out);
    if (is(step, Op::kPeakBin)) *out = peak_bin(x);
    if (is(step, Op::kMeanBin)) *out = mean_bin(x);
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
