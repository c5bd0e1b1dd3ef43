#pragma once

#include "harcore/features/sums/exact.hpp"
#include "simd/isa/target.hpp"
#include "simd/kernels/integers.hpp"
#include "simd/kernels/logarithms.hpp"
#include "simd/kernels/transpose.hpp"

namespace harcore::simd::HARCORE_TARGET {

/// The sums of sums::ExactSums, with a window in each lane: see sums::Measures. Windows share
/// nothing, but no sum has to be gathered from across a vector.
///
/// A series has two samples in each word, and then zeros, up to and including a whole word.
class LaneSums {
  using Exact = sums::ExactSums<>;

 public:
  using Wide = I32;
  using Sum = Longs;
  using Size = Logarithms;

  struct Windows {
    const PlanarWindow* each;
    uint32_t count;
  };

  static constexpr double kCubeBits = Exact::kCubeBits;

  static Sum whole(uint32_t number) { return Longs::of(splat<I32>(static_cast<int32_t>(number))); }
  static Size size_of(const Sum& sum) { return Logarithms::of(sum.floats()); }
  static Size root(Size size) { return size.root(); }
  static Size inverse(Size size) { return size.inverse(); }
  static Size if_positive(I32 test, Size size) { return {test > 0 ? size.bits : Size{}.bits}; }
  static I32 within_one(I32 ratio) {
    return within(ratio, 1 << static_cast<uint32_t>(sums::kMomentBits));
  }
  static I32 bounded(I32 value) { return within(value, 1 << 24); }
  static I32 shrunk(I32 value, uint32_t bits) { return (value + ((1 << bits) / 2)) >> bits; }

  static I32 unless_flat(I32 deviation, I32 /*level*/, uint32_t floor) {
    return deviation <= static_cast<int32_t>(floor) ? I32{} : deviation;
  }

  template <int HalfBits>
  static I32 scaled(Size size) {
    return Size{size.bits + (HalfBits * Logarithm::kOne / 2)}.rounded();
  }

  template <int HalfBits>
  static I32 ratio(const Sum& sum, Size gain) {
    const F32 value = sum.floats();
    const I32 size = scaled<HalfBits>(Logarithms::of(value) * gain);
    return value < 0 ? -size : size;
  }

  void attach(const sums::Plan& plan, const WindowConfig& window, Arena& arena) {
    signals_ = plan.signals;
    size_ = window.size;
    channels_ = window.channels;
    words_ = (size_ + 1) / 2;
    series_ = arena.take<I32>((size_t{channels_} + 2) * (words_ + 1));
    totals_ = arena.take<I32>(plan.signal_count);
  }

  void begin(const Windows& windows) {
    for (uint32_t c = 0; c < channels_; ++c) {
      const int16_t* planes[kLanes];
      for (uint32_t i = 0; i < windows.count; ++i) planes[i] = windows.each[i].plane(c);
      I32* const x = series(c);
      rows_to_lanes(planes, windows.count, words_, x);
      if (size_ % 2 != 0) x[words_ - 1] &= 0xFFFF;
      x[words_] = I32{};
    }
  }

  void sum(const Windows& /*windows*/, const sums::Signal& signal,
           sums::SignalSums<LaneSums>& out) const {
    const I32* const x =
        signal.has(sums::Signal::kIsMagnitude) ? magnitudes(signal) : series(signal.channels[0]);
    const I32 total = totals_[&signal - signals_] = total_and_extremes(x, out);
    const bool has_shape = signal.has(sums::Signal::kHasShape);
    Longs squares{};
    Longs cubes{};
    if (has_shape) {
      sum_powers(x, squares, cubes, out);
      sum_octaves(x, signal.octaves, out.octaves);
    } else {
      squares = products(x, [=](size_t i) { return x[i]; });
    }
    out.unit = Size{I32{}};
    out.squares = (squares * size_) - (Longs::of(total) * Longs::of(total));
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      const Exact::Mean mean(total[lane], static_cast<int32_t>(size_));
      out.mean[lane] = mean.fine();
      if (!has_shape) continue;
      const size_t half = lane / (kLanes / 2);
      const size_t at = lane % (kLanes / 2);
      out.cubes.halves[half][at] =
          mean.cubes_about(squares.halves[half][at], cubes.halves[half][at]);
    }
  }

  void sum(const Windows& /*windows*/, const sums::Pair& pair,
           sums::PairSums<LaneSums>& out) const {
    const I32* const a = series(signals_[pair.a].channels[0]);
    const I32* const b = series(signals_[pair.b].channels[0]);
    const Longs total = Longs::of(totals_[pair.a]);
    const Longs both = products(a, [=](size_t i) { return b[i]; });
    out = {(both * size_) - (total * Longs::of(totals_[pair.b])), {}, {}};
    if (pair.has_slopes == 0) return;
    // With a prime for the next sample, these are the sums of a db, and of a' db.
    const Longs earlier =
        products(a, [=](size_t i) { return next(b + i); }) - both + Longs::of(last(a) * last(b));
    const Longs later = both - Longs::of(low_half(*a) * low_half(*b)) -
                        products(b, [=](size_t i) { return next(a + i); });
    out.slopes = later - earlier;
    out.leads = (earlier * size_) - (total * Longs::of(last(b) - low_half(*b)));
  }

 private:
  static I32 within(I32 value, int32_t end) {
    return Max{}(Min{}(value, splat<I32>(end - 1)), splat<I32>(-end));
  }

  /// The pair that begins a sample later.
  static I32 next(const I32* x) { return as<I32>((as<U32>(x[0]) >> 16) | (as<U32>(x[1]) << 16)); }

  [[nodiscard]] I32 last(const I32* x) const {
    return size_ % 2 != 0 ? low_half(x[words_ - 1]) : x[words_ - 1] >> 16;
  }

  /// After the channels come one for a magnitude, and one for an octave's totals.
  [[nodiscard]] I32* series(size_t index) const { return series_ + (index * (words_ + 1)); }

  [[nodiscard]] const I32* magnitudes(const sums::Signal& signal) const {
    const I32* const axes[3] = {series(signal.channels[0]), series(signal.channels[1]),
                                series(signal.channels[2])};
    const uint32_t shifts[3] = {signal.shifts[0], signal.shifts[1], signal.shifts[2]};
    const bool shifted = (shifts[0] | shifts[1] | shifts[2]) != 0;
    I32* const out = series(channels_);
    for (size_t i = 0, words = words_; i < words; ++i) {
      U32 squares[2] = {};
#pragma GCC unroll 3
      for (size_t k = 0; k < 3; ++k) {
        I32 even = axes[k][i] & 0xFFFF;
        I32 odd = axes[k][i] & ~0xFFFF;
        if (shifted) {
          even = shrunk(low_half(even), shifts[k]) & 0xFFFF;
          odd = shrunk(odd >> 16, shifts[k]) & 0xFFFF;
        }
        squares[0] = as<U32>(dot_pairs(as<I32>(squares[0]), even, even));
        squares[1] = as<U32>(dot_pairs(as<I32>(squares[1]), odd, odd));
      }
      out[i] = as<I32>(half_root(squares[0]) | (half_root(squares[1]) << 16));
    }
    return out;
  }

  /// As Counts::norm: the largest r for which (2 r - 1)^2 <= `squares`, or r (r - 1) < `quarter`.
  static U32 half_root(U32 squares) {
    const auto quarter = as<I32>((squares + 3) >> 2);
    // The float errs by far less than a half, so this is r or r - 1.
    const I32 root =
        __builtin_convertvector(square_roots(__builtin_convertvector(quarter, F32)), I32);
    return as<U32>(dot_pairs(root, root, root) < quarter ? root + 1 : root);
  }

  I32 total_and_extremes(const I32* x, sums::SignalSums<LaneSums>& out) const {
    const I32 end = last(x);
    I32 total = size_ % 2 != 0 ? end : I32{};
    auto lowest = as<I16>((as<U32>(end) & 0xFFFF) | (as<U32>(end) << 16));
    I16 highest = lowest;
    for (size_t i = 0; i < size_ / 2; ++i) {
      total += dot_pairs(I32{}, x[i], splat<I32>(kOnes));
      lowest = Min{}(lowest, as<I16>(x[i]));
      highest = Max{}(highest, as<I16>(x[i]));
    }
    out.minimum = Min{}(low_half(as<I32>(lowest)), as<I32>(lowest) >> 16) * Exact::kFine;
    out.maximum = Max{}(low_half(as<I32>(highest)), as<I32>(highest) >> 16) * Exact::kFine;
    return total;
  }

  /// A block's sum is kept modulo 2^32, beside its sum with only the high bytes of `a`. What the
  /// low bytes add to that is under 2^8 * 2^8 * 2^15, so the two give it.
  template <class Other>
  Longs products(const I32* a, const Other& other) const {
    constexpr size_t kBlock = 128;
    Longs sum{};
    for (size_t i = 0; i < words_;) {
      U32 wrapped{};
      I32 coarse{};
      for (const size_t end = Min{}(i + kBlock, size_t{words_}); i < end; ++i) {
        wrapped += as<U32>(dot_pairs(I32{}, a[i], other(i)));
        coarse += dot_pairs(I32{}, as<I32>(as<I16>(a[i]) >> 8), other(i));
      }
      sum = sum + (Longs::of(coarse) * 256) + Longs::of(as<I32>(wrapped - (as<U32>(coarse) << 8)));
    }
    return sum;
  }

  /// In doubles, which hold a sum of 2^5 terms of 2^48 exactly.
  void sum_powers(const I32* x, Longs& squares, Longs& cubes,
                  sums::SignalSums<LaneSums>& out) const {
    constexpr size_t kBlock = 32;
    Longs* const all[4] = {&squares, &cubes, &out.octaves[0], &out.slope_cubes};
    out.octaves[0] = out.slope_cubes = Longs{};
    F64 before[2] = {doubles_of(low_half(*x), 0), doubles_of(low_half(*x), 1)};
    for (size_t i = 0; i < size_;) {
      F64 sums[4][2] = {};
      const auto add = [&](I32 samples) {
#pragma GCC unroll 2
        for (size_t half = 0; half < 2; ++half) {
          const F64 value = doubles_of(samples, half);
          const F64 slope = value - before[half];
          sums[0][half] += value * value;
          sums[1][half] = multiply_add(value * value, value, sums[1][half]);
          sums[2][half] += slope * slope;
          sums[3][half] = multiply_add(slope * slope, slope, sums[3][half]);
          before[half] = value;
        }
      };
      for (const size_t end = Min{}(i + kBlock, size_t{size_}); i < end; i += 2) {
        add(low_half(x[i / 2]));
        if (i + 1 < end) add(x[i / 2] >> 16);
      }
#pragma GCC unroll 4
      for (size_t k = 0; k < 4; ++k) *all[k] = *all[k] + Longs::of(sums[k][0], sums[k][1]);
    }
  }

  /// An octave's sum is within 2^51, so doubles hold it exactly.
  void sum_octaves(const I32* x, uint32_t levels, Longs* out) const {
    I32* const totals = series(channels_ + 1);
    const auto octave = [=](size_t count, const auto& total_at) {
      F64 sums[2] = {};
      if (count > 0) totals[0] = total_at(0);
      I32 before = count > 0 ? totals[0] : I32{};
      for (size_t i = 1; i < count; ++i) {
        const I32 total = totals[i] = total_at(i);
        const F64 gaps[2] = {doubles_of(total - before, 0), doubles_of(total - before, 1)};
        sums[0] += gaps[0] * gaps[0];
        sums[1] += gaps[1] * gaps[1];
        before = total;
      }
      return Longs::of(sums[0], sums[1]);
    };
    if (levels < 2) return;
    out[1] = octave(size_ / 2, [=](size_t i) { return dot_pairs(I32{}, x[i], splat<I32>(kOnes)); });
    for (uint32_t k = 2; k < levels; ++k)
      out[k] = octave(size_ >> k, [=](size_t i) { return totals[2 * i] + totals[(2 * i) + 1]; });
  }

  const sums::Signal* signals_ = nullptr;
  I32* series_ = nullptr;
  I32* totals_ = nullptr;  ///< Of each signal.
  uint32_t size_ = 0;
  uint32_t channels_ = 0;
  uint32_t words_ = 0;
};

}  // namespace harcore::simd::HARCORE_TARGET
