#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/features/sums/plan.hpp"
#include "harcore/numeric/floats.hpp"
#include "harcore/signal/window.hpp"

// Every `standard` and `basic` feature, as a ratio of a window's sums. docs/features.md defines
// them. Below, a window has n samples x, their mean is m, and d is a difference between neighbours.

namespace harcore::sums {

template <class N>
struct SignalSums {
  typename N::Wide mean;
  typename N::Wide minimum;
  typename N::Wide maximum;
  typename N::Size unit;        ///< Of x in the sums below.
  typename N::Sum squares;      ///< n * sum (x - m)^2
  typename N::Sum cubes;        ///< sum (x - m)^3, with N::kCubeBits of fraction
  typename N::Sum slope_cubes;  ///< sum d^3
  /// The sum of squared differences between neighbouring totals of 1, 2, 4, ... samples.
  typename N::Sum octaves[kOctaves];
};

template <class N>
struct PairSums {
  typename N::Sum products;  ///< n * sum (a - ma) (b - mb)
  typename N::Sum slopes;    ///< sum da db
  typename N::Sum leads;     ///< n * sum (a - ma) db
};

/// Measures windows by a checked plan. A `Summer` supplies the sums, and the arithmetic:
///
///     Wide, Sum, Size              // A feature; a sum; a number that is not negative.
///     size_of(sum), root(size), inverse(size), size * size  // The inverse of zero is zero.
///     if_positive(wide, size)      // Or else zero.
///     scaled<HalfBits>(size)       // A Size as a feature, in integers with HalfBits / 2 of
///     fraction. begin(window), sum(signal, sums), sum(pair, sums)     // In the plan's order.
template <class Summer>
class Measures {  // NOLINT(*.Padding): only a host's vectors are padded; the order suits a device
 public:
  using N = Summer;
  using Wide = typename N::Wide;

  /// The plan must outlive this.
  void attach(const Plan& plan, const WindowConfig& window, Arena& arena) {
    plan_ = &plan;
    registers_ = arena.take<Wide>(plan.registers);
    gains_ = arena.take<Gains>(plan.signal_count);
    summer_.attach(plan, window, arena);
    if (registers_ == nullptr) return;
    for (uint32_t i = 0; i < plan.registers; ++i) registers_[i] = Wide{};
    per_sample_ = one_over(window.size);
    for (uint32_t level = 0; level < kOctaves; ++level) {
      per_gap_[level] = one_over((larger<uint32_t>(window.size >> level, 1) - 1) << (2 * level));
    }
  }

  /// Returns the registers, of which the first are the features.
  template <class AnyWindow>
  const Wide* run(const AnyWindow& window) {
    const Plan& plan = *plan_;
    summer_.begin(window);
    const Pair* pair = plan.pairs;
    const Pair* const last_pair = pair + plan.pair_count;
    for (uint32_t i = 0; i < plan.signal_count; ++i) {
      SignalSums<N> own;  // NOLINT(*-member-init): filled next
      summer_.sum(window, plan.signals[i], own);
      gains_[i] = measure(plan.signals[i], own);
      for (; pair != last_pair && larger(pair->a, pair->b) <= i; ++pair) {
        PairSums<N> both;  // NOLINT(*-member-init): filled next
        summer_.sum(window, *pair, both);
        measure(*pair, both);
      }
    }
    for (const Total* total = plan.totals; total != plan.totals + plan.total_count; ++total) {
      const auto mean = [&](uint32_t axis) {
        return N::shrunk(N::bounded(registers_[total->means[axis]]), total->shifts[axis]);
      };
      registers_[total->out] = mean(0) + mean(1) + mean(2);
    }
    return registers_;
  }

 private:
  using Size = typename N::Size;
  using Sum = typename N::Sum;

  /// What brings x - m, and d, to a mean square of one. Both are zero for a flat signal.
  struct Gains {
    Size level;
    Size slope;
  };

  static constexpr int halves(double bits) { return static_cast<int>(2 * bits); }

  static Size one_over(uint32_t count) { return N::inverse(N::size_of(N::whole(count))); }

  Gains measure(const Signal& signal, const SignalSums<N>& sums) {
    Wide* const registers = registers_;
    const auto out = [&](uint32_t measure) -> Wide& { return registers[signal.out[measure]]; };
    const Size spread = N::root(N::size_of(sums.squares)) * per_sample_;
    const Wide deviation = N::unless_flat(
        N::template scaled<halves(kLevelBits)>(spread * sums.unit), sums.mean, plan_->flat_floor);
    const auto unless_flat = [&](Size size) { return N::if_positive(deviation, size); };
    Gains gains{unless_flat(N::inverse(spread)), Size{}};
    out(kMean) = sums.mean;
    out(kDeviation) = deviation;
    out(kRootDeviation) =
        N::template scaled<halves(kRootBits)>(unless_flat(N::root(spread * sums.unit)));
    if (signal.has(Signal::kHasExtremes)) {
      out(kMinimum) = sums.minimum;
      out(kMaximum) = sums.maximum;
    }
    if (!signal.has(Signal::kHasShape)) return gains;

    for (uint32_t level = 0; level < signal.octaves; ++level) {
      const Size gap = N::root(N::size_of(sums.octaves[level]) * per_gap_[level]);
      if (level == 0) gains.slope = unless_flat(N::inverse(gap));
      out(kFirstOctave + level) =
          N::template scaled<halves(kOctaveBits)>(N::root(gap * gains.level));
    }
    const auto cubed = [](Size gain) { return gain * gain * gain; };
    out(kSkew) = N::template ratio<halves(kMomentBits - N::kCubeBits)>(
        sums.cubes, cubed(gains.level) * per_sample_);
    out(kSlopeSkew) =
        N::template ratio<halves(kMomentBits)>(sums.slope_cubes, cubed(gains.slope) * per_gap_[0]);
    return gains;
  }

  void measure(const Pair& pair, const PairSums<N>& sums) {
    const Gains a = gains_[pair.a];
    const Gains b = gains_[pair.b];
    const auto write = [&](uint32_t measure, Sum sum, Size gain) {
      registers_[pair.out[measure]] =
          N::within_one(N::template ratio<halves(kMomentBits)>(sum, gain));
    };
    const Size own = a.level * per_sample_;
    write(kCorrelation, sums.products, own * b.level * per_sample_);
    if (pair.has_slopes == 0) return;
    const Size other = b.slope * per_gap_[0];
    write(kSlopeCorrelation, sums.slopes, a.slope * other);
    write(kLead, sums.leads, own * other);
  }

  const Plan* plan_ = nullptr;
  Wide* registers_ = nullptr;
  Gains* gains_ = nullptr;
  Size per_sample_{};
  Size per_gap_[kOctaves] = {};  ///< Takes an octave's sum to a mean, of means of samples.
  Summer summer_;
};

}  // namespace harcore::sums
