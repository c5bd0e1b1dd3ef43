#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/features/numbers.hpp"
#include "harcore/features/sums/measures.hpp"
#include "harcore/features/sums/overlap.hpp"
#include "harcore/numeric/isa/chosen.hpp"
#include "harcore/numeric/logarithm.hpp"
#include "harcore/signal/planes.hpp"

namespace harcore::sums {

/// A window's sums in integers, which are exact: see Measures. `Kernels` is as plain::SpanKernels.
///
/// A window has n <= 2^14 samples of 16 bits, and a difference d has 17. Sums are taken modulo
/// 2^64, so only the results need fit, and they do, with a sign:
///
///     n * sum (x - m)^2 and its like for pairs <= 2^14 * 2^14 * 2^31 = 2^59
///     sum (x - m)^3 <= 2^14 * 2^48 / 10, as a skew needs a lopsided signal; in Q4 under 2^63
///     sum d^3 < 2^14 * 2^48 = 2^62
///     an octave's sum <= 2^(14 - k) * (2^(16 + k))^2 <= 2^51, for totals of 2^k <= 32 samples
///
/// A skew is at most sqrt(n) = 2^7, so in Q22 it fits the 30 bits that a Logarithm can give.
template <class Kernels = SpanKernels>
class ExactSums : public Counts {
 public:
  using Size = Logarithm;

  static constexpr double kCubeBits = 4;

  /// A window's mean, which is pivot + rest / count, or nearly pivot + shift / 2^16.
  struct Mean {
    Wide total;
    Wide pivot;
    Wide rest;
    Wide shift;

    Mean(Wide sum, Wide count)
        : total(sum),
          pivot(sum / count),
          rest(sum - (pivot * count)),
          shift(rest * 65536 / count) {}

    [[nodiscard]] Wide fine() const { return (pivot * kFine) + shifted_right(shift, 8); }

    /// From the sums of x^2 and x^3.
    [[nodiscard]] Sum cubes_about(Sum all_squares, Sum all_cubes) const {
      // Both about the pivot, and then what the shift takes from the cubes, in Q16.
      const Sum squares = all_squares - times(pivot, total + rest);
      const Sum cubes =
          all_cubes - (widen(pivot) * ((3 * squares) + times(pivot, total + (2 * rest))));
      const Sum excess = (widen(3 * shift) * squares) - down(times(rest * shift, shift), 15);
      return (cubes << 4) - down(excess, 12);
    }
  };

  static Sum whole(uint32_t number) { return number; }
  static Size size_of(Sum sum) { return Logarithm::of(sum); }
  static Size root(Size size) { return size.root(); }
  static Size inverse(Size size) { return size.inverse(); }
  static Size if_positive(Wide test, Size size) { return test > 0 ? size : Size{}; }
  static Wide within_one(Wide ratio) {
    return saturate_to_bits<static_cast<uint32_t>(kMomentBits) + 1>(ratio);
  }

  template <int HalfBits>
  static Wide scaled(Size size) {
    return (size * Logarithm{HalfBits * Logarithm::kOne / 2}).rounded();
  }

  template <int HalfBits>
  static Wide ratio(Sum sum, Size gain) {
    return product(sum, gain * Logarithm{HalfBits * Logarithm::kOne / 2});
  }

  [[gnu::cold]] void attach(const Plan& plan, const WindowConfig& window, Arena& arena) {
    plan_ = &plan;
    size_ = window.size;
    step_ = window.step;
    uint32_t width = 0;
    for (uint32_t i = 0; i < plan.signal_count; ++i) width += width_of(plan.signals[i]);
    for (uint32_t i = 0; i < plan.pair_count; ++i) width += width_of(plan.pairs[i]);
    overlap_.attach(window, width, arena);
    magnitudes_.attach(size_, plan.slots, arena);
    series_ = arena.take<Series>(plan.signal_count);
    kept_steps_ = step_ < kLeastStep || step_ > size_ ? 0 : (size_ / step_) - 1;
    odd_samples_ = size_ % step_;
    ranges_ = arena.take<Range>(size_t{plan.signal_count} * kept_steps_);
    // An octave's totals follow the sums.
    sums_ = arena.take_scratch<uint64_t>(width + (size_ / 4) + (cpu::kSpanSlack / 2));
    totals_ = sums_ != nullptr ? reinterpret_cast<int32_t*>(sums_ + width) : nullptr;
  }

  void begin(const PlanarWindow& window) {
    const uint32_t kept = window.follows ? size_ - step_ : 0;
    if (window.follows) magnitudes_.drop(step_);
    const Signal* const end = plan_->signals + plan_->signal_count;
    Series* series = series_;
    for (const Signal* signal = plan_->signals; signal != end; ++signal, ++series) {
      series->x = signal->has(Signal::kIsMagnitude) ? magnitudes(window, *signal, kept)
                                                    : window.plane(signal->channels[0]);
    }
    overlap_.advance(window.follows, sums_,
                     [&](uint32_t from, uint32_t to) { sum_span(from, to - from); });
    next_signal_ = sums_;
    next_series_ = series_;
  }

  void sum(const PlanarWindow& window, const Signal& signal, SignalSums<ExactSums>& out) {
    Series& series = *next_series_++;
    const int16_t* const x = series.x;
    const Sum* const own = next_signal_;
    next_signal_ += width_of(signal);
    const auto total = static_cast<Wide>(own[0]);
    series.total = total;
    const Mean mean(total, static_cast<Wide>(size_));
    out.mean = mean.fine();
    out.unit = Logarithm{0};
    out.squares = (own[1] * size_) - times(total, total);
    if (signal.has(Signal::kHasExtremes)) {
      const Extremes<int32_t> range = extremes(x, window.follows);
      out.minimum = range.lowest * kFine;
      out.maximum = range.highest * kFine;
    }
    if (!signal.has(Signal::kHasShape)) return;

    out.cubes = mean.cubes_about(own[1], own[2]);
    const Edges edges = edges_of(series);
    const Wide entry = edges.first - edges.before;
    const auto cube = [](Wide value) { return times(value * value, value); };
    out.octaves[0] = own[3] - times(entry, entry);
    // d^3 = x'^3 - x^3 - 3 x' x d, and the first two terms cancel along the window.
    const Sum twist = own[4] - times(edges.first * edges.before, entry);
    out.slope_cubes = cube(edges.last) - cube(edges.first) - (3 * twist);
    Kernels::octaves(x, size_, signal.octaves, totals_, out.octaves);
  }

  void sum(const PlanarWindow& /*window*/, const Pair& pair, PairSums<ExactSums>& out) {
    const Edges a = edges_of(series_[pair.a]);
    const Edges b = edges_of(series_[pair.b]);
    const Sum* const own = next_pair_;
    next_pair_ += width_of(pair);
    out = {(own[0] * size_) - times(a.total, b.total), 0, 0};
    if (pair.has_slopes == 0) return;
    // With a prime for the next sample, these are the sums of a db, and of a' db.
    const Sum earlier = own[1] - widen(a.before * b.first) - own[0] + widen(a.last * b.last);
    const Sum later = own[0] - widen(a.first * b.first) - own[2] + widen(a.first * b.before);
    out.slopes = later - earlier;
    out.leads = (earlier * size_) - times(a.total, b.last - b.first);
  }

 private:
  /// A span's sums pair each sample with the one before. For a window's first sample that one is
  /// outside the window, and its terms are taken out again.
  struct Edges {
    int32_t total;
    int16_t before;
    int16_t first;
    int16_t last;
  };

  struct Series {
    const int16_t* x;
    int32_t total;
  };

  [[nodiscard]] Edges edges_of(const Series& series) const {
    return {series.total, series.x[-1], series.x[0], series.x[size_ - 1]};
  }

  using Range = Extremes<int16_t>;

  static Range narrowed(Extremes<int32_t> range) {
    return {static_cast<int16_t>(range.lowest), static_cast<int16_t>(range.highest)};
  }

  /// A shorter step is not worth keeping the extremes of.
  static constexpr uint32_t kLeastStep = 12;

  /// How many sums each has in a row: see sum_span.
  static uint32_t width_of(const Signal& signal) { return signal.has(Signal::kHasShape) ? 5 : 2; }
  static uint32_t width_of(const Pair& pair) { return pair.has_slopes != 0 ? 3 : 1; }

  static Sum times(Wide a, Wide b) { return static_cast<Sum>(int64_t{a} * b); }
  static Sum down(Sum sum, uint32_t bits) {
    return static_cast<Sum>(shifted_down(static_cast<int64_t>(sum), bits));
  }

  HARCORE_ONE_COPY static Wide product(Sum sum, Size gain) {
    const bool negative = static_cast<int64_t>(sum) < 0;
    const Wide size = (Logarithm::of(negative ? 0 - sum : sum) * gain).rounded();
    return negative ? -size : size;
  }

  /// Keeps the extremes of the whole steps at the window's end, and so searches only the newest of
  /// those and what is left at the start.
  HARCORE_ONE_COPY Extremes<int32_t> extremes(const int16_t* x, bool follows) {
    // Vectors are quicker to search it all again.
    if (!cpu::kBranchesAreCheap || kept_steps_ == 0) return Kernels::extremes(x, size_);
    Range* const end = ranges_ + ((next_series_ - series_) * kept_steps_);
    Range* own = end - kept_steps_;
    const int16_t* const last_step = x + size_ - step_;
    for (size_t i = 0; !follows && i < kept_steps_; ++i)
      own[i] = narrowed(Kernels::extremes(last_step - ((i + 1) * step_), step_));
    Extremes<int32_t> newer = Kernels::extremes(last_step, step_);
    Extremes<int32_t> all = newer;
    const auto include = [&](Extremes<int32_t> range) {
      all = {smaller(all.lowest, range.lowest), larger(all.highest, range.highest)};
    };
    do {
      const Extremes<int32_t> older{own->lowest, own->highest};
      include(older);
      *own = narrowed(newer);
      newer = older;
    } while (++own != end);
    if (odd_samples_ > 0) include(Kernels::extremes(x, odd_samples_));
    return all;
  }

  /// Writes those from a sample on, and gives them all.
  const int16_t* magnitudes(const PlanarWindow& window, const Signal& signal, uint32_t from) {
    const int16_t* x = window.plane(signal.channels[0]) + from;
    const int16_t* y = window.plane(signal.channels[1]) + from;
    const int16_t* z = window.plane(signal.channels[2]) + from;
    int16_t* __restrict out = magnitudes_.plane(signal.slot) + from;
    const uint32_t shifts[3] = {signal.shifts[0], signal.shifts[1], signal.shifts[2]};
    const size_t count = size_ - from;
    if ((shifts[0] | shifts[1] | shifts[2]) == 0) {
      for (size_t i = 0; i < count; ++i) out[i] = norm(x[i], y[i], z[i]);
    } else {
      for (size_t i = 0; i < count; ++i)
        out[i] = norm(shrunk(x[i], shifts[0]), shrunk(y[i], shifts[1]), shrunk(z[i], shifts[2]));
    }
    return magnitudes_.plane(signal.slot);
  }

  /// A row has each signal's sums and then each pair's.
  HARCORE_ONE_COPY void sum_span(uint32_t from, uint32_t count) {
    const Plan& plan = *plan_;
    const Series* const series = series_;
    Sum* out = sums_;
    for (uint32_t i = 0; i < plan.signal_count; ++i) {
      const int16_t* x = series[i].x + from;
      Kernels::totals(x, count, out);
      if (plan.signals[i].has(Signal::kHasShape)) Kernels::shape(x, count, out + 2);
      out += width_of(plan.signals[i]);
    }
    next_pair_ = out;
    const Pair* const end = plan.pairs + plan.pair_count;
    for (const Pair* pair = plan.pairs; pair != end; ++pair) {
      const int16_t* a = series[pair->a].x + from;
      const int16_t* b = series[pair->b].x + from;
      pair->has_slopes != 0 ? Kernels::lagged_products(a, b, count, out)
                            : Kernels::products(a, b, count, out);
      out += width_of(*pair);
    }
  }

  const Plan* plan_ = nullptr;
  Overlap overlap_;
  Planes magnitudes_;
  Series* series_ = nullptr;
  Sum* sums_ = nullptr;
  int32_t* totals_ = nullptr;
  const Sum* next_signal_ = nullptr;
  const Sum* next_pair_ = nullptr;
  Series* next_series_ = nullptr;
  Range* ranges_ = nullptr;  ///< For each signal, the newest step first.
  uint32_t kept_steps_ = 0;
  uint32_t odd_samples_ = 0;  ///< Before the whole steps.
  uint32_t size_ = 0;
  uint32_t step_ = 0;
};

}  // namespace harcore::sums
