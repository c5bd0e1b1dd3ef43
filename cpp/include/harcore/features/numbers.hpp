#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/numeric/dot.hpp"
#include "harcore/numeric/floats.hpp"
#include "harcore/numeric/shifts.hpp"
#include "harcore/numeric/sqrt.hpp"

// The arithmetic that measures are written in. A series holds `Value`s, a register holds a `Wide`,
// and long sums are `Sum`s.

namespace harcore {

/// The mean of a series, in two parts: so a float keeps a tiny signal on a large offset.
template <class Wide>
struct Centre {
  Wide pivot;
  Wide shift;
};

/// Adds `term(i)` for i < count. Reals take turns among four partial sums, which fixes the
/// rounding and lets the additions overlap.
template <class N, class Term>
auto sum_over(uint32_t count, const Term& term) {
  decltype(term(0)) sums[N::kIntegers ? 1 : 4] = {};
  if constexpr (N::kIntegers) {
    HARCORE_UNROLL
    for (uint32_t i = 0; i < count; ++i) sums[0] += term(i);
    return sums[0];
  } else {
    uint32_t i = 0;
    for (; i + 4 <= count; i += 4) {
      sums[0] += term(i);
      sums[1] += term(i + 1);
      sums[2] += term(i + 2);
      sums[3] += term(i + 3);
    }
    for (; i < count; ++i) sums[0] += term(i);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
}

struct ScalarRoot {
  template <class T>
  T operator()(T value) const {
    return square_root(value);
  }
};

/// Floats or doubles. On a host V is a vector of them with a window in each lane, which does the
/// same operations in the same order, and so gives the same bits.
template <class T, class V = T, class Root = ScalarRoot>
struct Reals {
  using Real = T;
  using Value = V;
  using Wide = V;
  using Sum = V;

  static constexpr bool kPrecise = sizeof(T) == sizeof(double);
  static constexpr bool kIntegers = false;
  static constexpr T kFine = 1;

  template <class Number>
  static V constant(Number number) {
    return static_cast<T>(number) - V{};
  }
  static V bounded(V value) { return value; }
  static V add(V a, V b, V c) { return a + b + c; }
  static V shrunk(V value, uint32_t bits) { return value / static_cast<T>(1U << bits); }
  static V widen(V value) { return value; }
  static V product(V a, V b) { return a * b; }
  static V square(V value) { return value * value; }
  template <class Series>
  static V sum_of_products(Series a, Series b, uint32_t count) {
    return sum_over<Reals>(count, [=](size_t i) { return a[i] * b[i]; });
  }
  static V root(V value) { return Root{}(value > 0 ? value : V{}); }
  static V average(V sum, uint32_t count) { return sum / static_cast<T>(count); }
  static V root_of_average(V sum, uint32_t count) { return root(average(sum, count)); }
  static V ratio(V a, V b) { return a / b; }
  static V norm(V x, V y, V z) { return Root{}((x * x) + (y * y) + (z * z)); }
  static V standard_square(V z) { return z * z; }
  static V within_one(V value) { return saturate(value, constant(1)); }

  /// Zero if the deviation of a signal near `level` is within Program::flat_floor. NaN stays NaN.
  static V unless_flat(V deviation, V level, uint32_t floor) {
    return deviation <= larger(level, -level) * (static_cast<T>(floor) / (1 << 24)) ? V{}
                                                                                    : deviation;
  }

  static auto standardiser(Centre<V> centre, V deviation) {
    const V gain = deviation > 0 ? 1 / deviation : V{};
    return [=](V value) { return (value - centre.pivot - centre.shift) * gain; };
  }
};

/// Sensor counts, with no floating point. Registers count in 1/256 of a series' unit, ratios in
/// 2^-16, standardised series in 2^-11, and means of their products in 2^-22.
///
/// A series has at most 2^14 values of 16 bits, so a sum of their differences fits 31 bits, and one
/// of squared deviations 2^14 * (2^23)^2 = 2^60. Sums wrap, which only a forged program can cause.
struct Counts {
  using Value = int16_t;
  using Wide = int32_t;
  using Sum = uint64_t;

  static constexpr bool kPrecise = false;
  static constexpr bool kIntegers = true;
  static constexpr int32_t kFine = 256;
  static constexpr uint32_t kStandardBits = 11;
  static constexpr uint32_t kRatioBits = 16;

  static Wide constant(uint32_t number) { return static_cast<Wide>(number); }
  static Value narrow(Wide value) { return static_cast<Value>(saturate_to_bits<16>(value)); }
  static Wide bounded(Wide value) { return saturate_to_bits<25>(value); }
  static Wide add(Wide a, Wide b, Wide c) { return bounded(a) + bounded(b) + bounded(c); }
  static Wide shrunk(Wide value, uint32_t bits) { return shifted_right(value, bits); }
  static Sum widen(Wide value) { return static_cast<Sum>(int64_t{value}); }
  /// `b` is a value of a series.
  static Sum product(Wide a, Wide b) { return static_cast<Sum>(isa::long_product(a, b)); }
  /// Of the difference of two values.
  static Sum square(Wide difference) {
    if constexpr (cpu::kMultipliesTo64Bits)
      return static_cast<Sum>(int64_t{difference} * difference);
    const uint32_t exact = static_cast<uint32_t>(difference) * static_cast<uint32_t>(difference);
    return exact;
  }
  template <class Series>
  static Sum sum_of_products(Series a, Series b, uint32_t count) {
    return static_cast<Sum>(dot(a.values, b.values, count, int64_t{0}));
  }
  static Wide root(Wide value) { return root_of_average(widen(value > 0 ? value : 0) << 16, 1); }

  static Wide average(Sum sum, uint32_t count) {
    const bool negative = static_cast<int64_t>(sum) < 0;
    const Sum size = negative ? 0 - sum : sum;
    // Long division in 32-bit steps. A quotient past 31 bits is forged, and any answer will do.
    const auto high = static_cast<uint32_t>(size >> 16);
    const uint32_t low = ((high % count) << 16) | static_cast<uint32_t>(size & 0xFFFF);
    const auto mean = static_cast<Wide>((((high / count) << 16) + (low / count)) & INT32_MAX);
    return negative ? -mean : mean;
  }

  /// To 16 significant bits.
  static Wide root_of_average(Sum sum, uint32_t count) {
    if (sum == 0) return 0;
    // Moves the sum, and then the average, to the top of a word by an even number of places.
    const uint32_t first = static_cast<uint32_t>(__builtin_clzll(sum)) / 2;
    const uint32_t mean = static_cast<uint32_t>((sum << (2 * first)) >> 32) / count;
    const uint32_t second = static_cast<uint32_t>(__builtin_clz(mean)) / 2;
    const uint32_t root = word_sqrt(mean << (2 * second)) << 14;
    const uint32_t places = first + second;
    return places < 2 || places > 32 ? 0 : shifted_right(static_cast<Wide>(root), places - 2);
  }

  static Wide ratio(Wide a, Wide b) {
    return average(widen(a) << kRatioBits, static_cast<uint32_t>(b));
  }

  /// Halved, so that it fits 16 bits.
  static Value norm(Wide x, Wide y, Wide z) {
    const auto square = [](Wide value) { return static_cast<uint32_t>(value * value); };
    return static_cast<Value>((word_sqrt(square(x) + square(y) + square(z)) + 1) / 2);
  }

  static Wide standard_square(Wide z) { return shifted_down(z * z, kStandardBits); }
  static Wide within_one(Wide value) { return saturate<Wide>(value, 1 << (2 * kStandardBits)); }

  static Wide unless_flat(Wide deviation, Wide /*level*/, uint32_t floor) {
    return deviation <= constant(floor) ? 0 : deviation;
  }

  /// The gain has 14 bits and the mean is under 2^15, so no term exceeds 2^30.
  static auto standardiser(Centre<Wide> centre, Wide deviation) {
    // Below an eighth of a count the gain stops growing.
    const auto spread = static_cast<uint32_t>(bounded(deviation < 32 ? 32 : deviation));
    const auto top = static_cast<uint32_t>(31 - __builtin_clz(spread));
    const uint32_t divisor = spread << (24 - top) >> 8;
    const auto gain = deviation > 0 ? static_cast<Wide>((1U << 30) / divisor) : 0;
    const uint32_t bits = top - 5;
    const int64_t mean = saturate_to_bits<24>(centre.pivot + centre.shift);
    const Wide start = ((1 << bits) / 2) - static_cast<Wide>(shifted_down(mean * gain, 8));
    return [=](Wide value) { return narrow(shifted_down(start + (value * gain), bits)); };
  }
};

}  // namespace harcore
