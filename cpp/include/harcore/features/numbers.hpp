#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/numeric/dot.hpp"
#include "harcore/numeric/floats.hpp"
#include "harcore/numeric/isa/four_floats.hpp"
#include "harcore/numeric/isa/four_values.hpp"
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

/// Several sums of reals. Terms take turns among four partial sums of each, which fixes the
/// rounding and lets the additions overlap. Those after the last whole four go to the first.
template <class V, size_t Sums>
class PartialSums {
 public:
  [[gnu::always_inline]] PartialSums() {  // NOLINT(*-member-init): in a way that stays in registers
    HARCORE_EACH_OF(Sums, sum, HARCORE_EACH_OF(4, turn, partial_[sum][turn] = V{}));
  }

  template <size_t Turn>
  [[gnu::always_inline]] void add(Several<V, Sums> terms) {
    HARCORE_EACH_OF(Sums, sum, partial_[sum][Turn] += terms.of[sum]);
  }

  /// Goes on from sums that were taken with a turn in each lane.
  [[gnu::always_inline]] void resume(const Several<FourFloats, Sums>& sums) {
    HARCORE_EACH_OF(Sums, sum, HARCORE_EACH_OF(4, turn, partial_[sum][turn] = sums.of[sum][turn]));
  }

  [[nodiscard, gnu::always_inline]] Several<V, Sums> totals() const {
    Several<V, Sums> sums;  // NOLINT(*-member-init): filled next
    HARCORE_EACH_OF(Sums, sum, {
      sums.of[sum] = (partial_[sum][0] + partial_[sum][1]) + (partial_[sum][2] + partial_[sum][3]);
    });
    return sums;
  }

 private:
  V partial_[Sums][4];
};

/// Adds `term(i)` for i < count.
template <class N, class Term>
auto sum_over(uint32_t count, const Term term) {
  using Sum = decltype(term(0));
  if constexpr (N::kIntegers) {
    Sum sum = 0;
    HARCORE_UNROLL
    for (uint32_t i = 0; i < count; ++i) sum += term(i);
    return sum;
  } else {
    PartialSums<Sum, 1> partial;
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
      HARCORE_EACH_OF(4, turn, partial.template add<turn>({{term(i + turn)}}));
    }
#pragma GCC unroll 1
    for (; i < count; ++i) partial.template add<0>({{term(i)}});
    return partial.totals().of[0];
  }
}

/// Ordering each pair first saves a comparison in four.
template <class V>
[[gnu::always_inline]] inline Extremes<V> extremes_by_pairs(const V* values, size_t count) {
  V lowest = values[count - 1];
  V highest = lowest;
  for (const V* const end = values + (count & ~size_t{1}); values != end; values += 2) {
    const V a = values[0];
    const V b = values[1];
    if (a < b) {
      if (__builtin_expect(a < lowest, 0)) lowest = a;
      if (__builtin_expect(b > highest, 0)) highest = b;
    } else {
      if (__builtin_expect(b < lowest, 0)) lowest = b;
      if (__builtin_expect(a > highest, 0)) highest = a;
    }
  }
  return {lowest + V{}, highest + V{}};
}

/// Of at least one real.
template <class V>
Extremes<V> extremes_of(const V* values, size_t count) {
  // Adding zero makes the two zeros one, so that the order of comparing does not matter.
  if constexpr (cpu::kBranchesAreCheap && sizeof(V) <= sizeof(double)) {
    return extremes_by_pairs(values, count);
  }
  FourOf<V> lowest = {values[0], values[0], values[0], values[0]};
  FourOf<V> highest = {values[0], values[0], values[0], values[0]};
  size_t i = 0;
  for (; i + 4 <= count; i += 4) {
    if constexpr (kFourInAVector<V>) {
      lowest = smaller(lowest, vector_at(values + i));
      highest = larger(highest, vector_at(values + i));
    } else {
      HARCORE_EACH_OF(4, turn, {
        lowest[turn] = smaller(lowest[turn], values[i + turn]);
        highest[turn] = larger(highest[turn], values[i + turn]);
      });
    }
  }
  for (; i < count; ++i) {
    lowest[0] = smaller(lowest[0], values[i]);
    highest[0] = larger(highest[0], values[i]);
  }
  return {smaller(smaller(lowest[0], lowest[1]), smaller(lowest[2], lowest[3])) + V{},
          larger(larger(highest[0], highest[1]), larger(highest[2], highest[3])) + V{}};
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
  static V root(V value) { return Root{}(value > 0 ? value : V{}); }
  static V average(V sum, uint32_t count) { return sum / static_cast<T>(count); }
  static V root_of_average(V sum, uint32_t count) { return root(average(sum, count)); }
  static V ratio(V a, V b) { return a / b; }
  static V norm(V x, V y, V z) { return Root{}((x * x) + (y * y) + (z * z)); }
  static V within_one(V value) { return saturate(value, constant(1)); }

  /// Zero if the deviation of a signal near `level` is within Program::flat_floor. NaN stays NaN.
  static V unless_flat(V deviation, V level, uint32_t floor) {
    return deviation <= larger(level, -level) * (static_cast<T>(floor) / (1 << 24)) ? V{}
                                                                                    : deviation;
  }
};

/// Sensor counts, with no floating point. Registers count in 1/256 of a series' unit, and ratios in
/// 2^-16.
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
  static constexpr uint32_t kRatioBits = 16;

  static Wide constant(uint32_t number) { return static_cast<Wide>(number); }
  static Wide bounded(Wide value) { return saturate_to_bits<25>(value); }
  static Wide add(Wide a, Wide b, Wide c) { return bounded(a) + bounded(b) + bounded(c); }
  static Wide shrunk(Wide value, uint32_t bits) { return shifted_right(value, bits); }
  static Sum widen(Wide value) { return static_cast<Sum>(int64_t{value}); }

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

  static Wide unless_flat(Wide deviation, Wide /*level*/, uint32_t floor) {
    return deviation <= constant(floor) ? 0 : deviation;
  }
};

}  // namespace harcore
