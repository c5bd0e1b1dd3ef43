#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/features/measures/series.hpp"
#include "harcore/features/measures/statistics.hpp"
#include "harcore/features/numbers.hpp"
#include "harcore/features/sums/measures.hpp"
#include "harcore/signal/window.hpp"

namespace harcore::sums {

/// A window's sums in floats: see Measures. Floats round, so windows share nothing. Each signal is
/// first moved to a mean of zero and a range of one, so no sum cancels, overflows or underflows.
/// `Numbers` is a Reals of floats.
template <class Numbers>
class CentredSums : public Numbers {
 public:
  using V = typename Numbers::Value;
  using Size = V;

  static constexpr double kCubeBits = 0;

  static V whole(uint32_t number) { return Numbers::constant(number); }
  static V size_of(V sum) { return sum; }
  static V inverse(V size) { return size > kSmallest ? 1 / size : V{}; }
  template <int HalfBits>
  static V scaled(V size) {
    return size;
  }
  template <int HalfBits>
  static V ratio(V sum, V gain) {
    return sum * gain;
  }

  void attach(const Plan& plan, const WindowConfig& window, Arena& arena) {
    signals_ = plan.signals;
    size_ = window.size;
    // The two slots after the plan's take turns to hold an octave's totals.
    slots_ = arena.take_scratch<V>((size_t{plan.slots} * size_) + (size_ / 2) + (size_ / 4));
    totals_ = slots_ != nullptr ? slots_ + (size_t{plan.slots} * size_) : nullptr;
  }

  static void begin(const Window<V>& /*window*/) {}

  void sum(const Window<V>& window, const Signal& signal, SignalSums<CentredSums>& out) const {
    V* const x = slot_of(signal);
    gather(window, signal, x);
    const Series<Numbers> series{x, size_};
    const Centre<V> centre = centre_of(series);
    const Extremes<V> range = extremes(series);
    out.mean = centre.pivot + centre.shift;
    out.minimum = range.lowest;
    out.maximum = range.highest;
    out.unit = range.highest - range.lowest;
    normalise(x, centre, inverse(out.unit));
    if (!signal.has(Signal::kHasShape)) {
      out.squares = products(x, x);
      return;
    }
    sum_powers(x, out);
    const V* finer = x;
    for (uint32_t level = 1; level < signal.octaves; ++level) {
      V* const coarser = totals_ + (level % 2 == 0 ? size_ / 2 : 0);
      out.octaves[level] = next_octave(finer, size_ >> level, coarser);
      finer = coarser;
    }
  }

  void sum(const Window<V>& /*window*/, const Pair& pair, PairSums<CentredSums>& out) const {
    const V* a = slot_of(signals_[pair.a]);
    const V* b = slot_of(signals_[pair.b]);
    if (pair.has_slopes == 0) {
      out = {products(a, b), V{}, V{}};
      return;
    }
    const auto sums = sum_each<V, 3>(size_ - 1, [=](size_t i) {
      const V slope = b[i + 1] - b[i];
      return Several<V, 3>{{a[i] * b[i], (a[i + 1] - a[i]) * slope, a[i] * slope}};
    });
    out = {with_last(sums.of[0], a, b), sums.of[1], sums.of[2] * whole(size_)};
  }

 private:
  /// Below this an inverse might not be finite.
  static constexpr float kSmallest = 1e-30F;

  [[nodiscard]] V* slot_of(const Signal& signal) const {
    return slots_ + (size_t{signal.slot} * size_);
  }

  static void gather(const Window<V>& window, const Signal& signal, V* out) {
    const size_t x = signal.channels[0];
    const size_t y = signal.channels[1];
    const size_t z = signal.channels[2];
    if (signal.has(Signal::kIsMagnitude)) {
      each_sample(window, window.size, out,
                  [=](const V* sample) { return Numbers::norm(sample[x], sample[y], sample[z]); });
    } else {
      copy_channel(window, x, window.size, out);
    }
  }

  void normalise(V* x, Centre<V> centre, V gain) const {
    write_in_fours(x, size_, [=](size_t i) { return (x[i] - centre.pivot - centre.shift) * gain; });
  }

  /// Sums stop a sample short, as those of differences must, so that a feature has the same bits
  /// whatever is found beside it. This adds the last product, and multiplies by the size.
  [[nodiscard]] V with_last(V sum, const V* a, const V* b) const {
    return (sum + (a[size_ - 1] * b[size_ - 1])) * whole(size_);
  }

  [[nodiscard]] HARCORE_ONE_COPY V products(const V* a, const V* b) const {
    return with_last(sum_over<Numbers>(size_ - 1, [=](size_t i) { return a[i] * b[i]; }), a, b);
  }

  void sum_powers(const V* x, SignalSums<CentredSums>& out) const {
    const auto sums = sum_each<V, 4>(size_ - 1, [=](size_t i) {
      const V slope = x[i + 1] - x[i];
      return Several<V, 4>{{x[i] * x[i], x[i] * x[i] * x[i], slope * slope, slope * slope * slope}};
    });
    const V last = x[size_ - 1];
    out.squares = with_last(sums.of[0], x, x);
    out.cubes = sums.of[1] + (last * last * last);
    out.octaves[0] = sums.of[2];
    out.slope_cubes = sums.of[3];
  }

  /// Writes the totals of `count` pairs, and sums the squared differences between them.
  static V next_octave(const V* __restrict finer, uint32_t count, V* __restrict totals) {
    if (count < 2) return V{};
    write_in_fours(totals, count, [=](size_t i) { return finer[2 * i] + finer[(2 * i) + 1]; });
    return sum_over<Numbers>(count - 1, [=](size_t i) {
      return (totals[i + 1] - totals[i]) * (totals[i + 1] - totals[i]);
    });
  }

  const Signal* signals_ = nullptr;
  V* slots_ = nullptr;
  V* totals_ = nullptr;
  uint32_t size_ = 0;
};

}  // namespace harcore::sums
