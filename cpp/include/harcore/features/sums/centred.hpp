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
  static V if_positive(V test, V size) { return test > 0 ? size : V{}; }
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
      // Once it has inlined both sides, GCC for AArch64 cannot see that these go unread.
      if constexpr (kFourInAVector<V>) out.cubes = out.slope_cubes = 0;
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
    const auto sums = sum_along<3>(a, b, size_, [](auto own, auto other) {
      return Several<decltype(own.now), 3>{
          {own.now * other.now, own.rise() * other.rise(), own.before * other.rise()}};
    });
    out = {with_first(sums.of[0], a, b), sums.of[1], sums.of[2] * whole(size_)};
  }

 private:
  /// From one sample to the next.
  template <class T>
  struct Step {
    T before;
    T now;

    [[gnu::always_inline]] Step to(T next) { return *this = {now, next}; }
    [[nodiscard]] T rise() const { return now - before; }
  };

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
    const auto of = [=](V value) { return (value - centre.pivot - centre.shift) * gain; };
    const V* const end = x + size_;
    for (const V* next = x; x != end - (size_ % 4); x += 4) {
      auto&& four = take_four<0>(next);
      HARCORE_EACH_OF(4, k, x[k] = of(four.of[k]));
    }
#pragma GCC unroll 1
    for (; x != end; ++x) *x = of(*x);
  }

  /// The sums of `terms(step of a, step of b)` for each step between `count` samples.
  template <size_t Sums, class Terms>
  static Several<V, Sums> sum_along(const V* a, const V* b, size_t count, const Terms terms) {
    PartialSums<V, Sums> partial;
    size_t fours = (count - 1) / 4;
    if constexpr (kFourInAVector<V>) {
      const auto steps = [](const V* x) {
        return Step<FourFloats>{vector_at(x), vector_at(x + 1)};
      };
      Several<FourFloats, Sums> sums{};
#pragma GCC unroll 2
      for (; fours > 0; --fours, a += 4, b += 4) {
        auto&& four = terms(steps(a), steps(b));
        HARCORE_EACH_OF(Sums, sum, sums.of[sum] += four.of[sum]);
      }
      partial.resume(sums);
    }
    Step<V> own{V{}, *a++};
    Step<V> other{V{}, *b++};
    for (; fours > 0; --fours) {
      auto&& of_a = take_four<0>(a);
      auto&& of_b = take_four<1>(b);
      HARCORE_EACH_OF(
          4, turn,
          partial.template add<turn>(terms(own.to(of_a.of[turn]), other.to(of_b.of[turn]))));
    }
#pragma GCC unroll 1
    for (size_t i = 0, rest = (count - 1) % 4; i < rest; ++i)
      partial.template add<0>(terms(own.to(a[i]), other.to(b[i])));
    return partial.totals();
  }

  /// Sums leave out the first sample, as those of differences must, so that a feature has the same
  /// bits whatever is found beside it. This adds its product, and multiplies by the size.
  [[nodiscard]] V with_first(V sum, const V* a, const V* b) const {
    return (sum + (*a * *b)) * whole(size_);
  }

  [[nodiscard]] HARCORE_ONE_COPY V products(const V* a, const V* b) const {
    const auto sums = sum_along<1>(a, b, size_, [](auto own, auto other) {
      return Several<decltype(own.now), 1>{{own.now * other.now}};
    });
    return with_first(sums.of[0], a, b);
  }

  void sum_powers(const V* x, SignalSums<CentredSums>& out) const {
    const auto sums = sum_along<4>(x, x, size_, [](auto step, auto /*same*/) {
      const auto now = step.now;
      const auto rise = step.rise();
      return Several<decltype(step.now), 4>{
          {now * now, now * now * now, rise * rise, rise * rise * rise}};
    });
    out.squares = with_first(sums.of[0], x, x);
    out.cubes = sums.of[1] + (*x * *x * *x);
    out.octaves[0] = sums.of[2];
    out.slope_cubes = sums.of[3];
  }

  /// Writes the totals of `count` pairs, and sums the squared differences between them.
  static V next_octave(const V* finer, uint32_t count, V* totals) {
    if (count < 2) return V{};
    V* out = totals;
    for (; out != totals + (count & ~3U); out += 4) {
      auto&& low = take_four<0>(finer);
      auto&& high = take_four<1>(finer);
      const V four[4] = {low.of[0] + low.of[1], low.of[2] + low.of[3], high.of[0] + high.of[1],
                         high.of[2] + high.of[3]};
      HARCORE_EACH_OF(4, k, out[k] = four[k]);
    }
#pragma GCC unroll 1
    for (const V* const end = totals + count; out != end; finer += 2) *out++ = finer[0] + finer[1];
    return sum_along<1>(totals, totals, count,
                        [](auto step, auto /*same*/) {
                          return Several<decltype(step.now), 1>{{step.rise() * step.rise()}};
                        })
        .of[0];
  }

  const Signal* signals_ = nullptr;
  V* slots_ = nullptr;
  V* totals_ = nullptr;
  uint32_t size_ = 0;
};

}  // namespace harcore::sums
