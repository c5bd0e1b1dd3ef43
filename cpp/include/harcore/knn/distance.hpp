#pragma once

#include <stdint.h>

#include "harcore/knn/config.hpp"
#include "harcore/numeric/floats.hpp"
#include "harcore/numeric/isa/chosen.hpp"
#include "harcore/numeric/isa/four_values.hpp"
#include "harcore/numeric/sqrt.hpp"

namespace harcore {

/// The number types of a search over rows of T. Euclidean distances stay squared throughout.
///
/// Rows are ranked by their `Precise` distance. An `Estimate` is cheaper and settles nearly every
/// comparison: a row whose estimate exceeds `ceiling` of another's is certainly the farther one.
/// This, the general form, is for int16 and int8, whose estimates are exact.
template <class T>
struct Arithmetic {
  static_assert(sizeof(T) <= 2);
  /// At most 16384 features * 65535^2 < 2^46.
  using Estimate = int64_t;
  using Precise = int64_t;
  /// Q12. A tally is at most 4096 neighbours * 2^12 = 2^24, which a float also holds exactly.
  using Weight = uint32_t;

  static constexpr Estimate kFarthest = INT64_MAX;
  static constexpr uint32_t kWeightBits = 12;
  static constexpr Weight kFullWeight = 1U << kWeightBits;

  static constexpr Estimate ceiling(Estimate estimate, uint32_t /*features*/) { return estimate; }

  /// 1 / distance, as a share of the nearest neighbour's. Needs 0 <= nearest < distance.
  static constexpr Weight weight(Metric metric, Precise nearest, Precise distance) {
    const auto numerator = static_cast<uint64_t>(nearest);
    const auto denominator = static_cast<uint64_t>(distance);
    // Both are cut to 19 bits, so that two 32-bit divisions give 24 bits of their ratio.
    const auto excess = static_cast<uint32_t>(larger(45 - __builtin_clzll(denominator), 0));
    const auto top = static_cast<uint32_t>(numerator >> excess) << 12;
    const auto bottom = larger<uint32_t>(static_cast<uint32_t>(denominator >> excess), 1);
    const uint32_t ratio = ((top / bottom) << 12) + (((top % bottom) << 12) / bottom);
    return metric == Metric::kEuclidean ? word_sqrt(ratio) : ratio >> 12;
  }
};

/// Float estimates may be summed in any order, fused or not, so they differ between machines. Near
/// ties, overflow and underflow fall to float64, which makes the ranking the same everywhere.
template <>
struct Arithmetic<float> {
  using Estimate = float;
  using Precise = double;
  using Weight = float;

  static constexpr Estimate kFarthest = __builtin_inff();
  static constexpr Weight kFullWeight = 1;

  /// An estimate is within (features + 2) * 2^-24 of the truth, and each term can lose 2^-126 to
  /// underflow. This allows twice what two estimates could differ by.
  static constexpr Estimate ceiling(Estimate estimate, uint32_t features) {
    const auto terms = static_cast<float>(features + 8);
    return (estimate * (1 + (terms * 0x1p-22F))) + (terms * 0x1p-123F);
  }

  static Weight weight(Metric metric, Precise nearest, Precise distance) {
    const auto ratio = static_cast<float>(nearest / distance);
    return metric == Metric::kEuclidean ? square_root(ratio) : ratio;
  }
};

template <Metric M, class Sum, class T>
Sum distance_term(T a, T b) {
  if constexpr (kIsFloat<T>) {
    const Sum difference = static_cast<Sum>(a) - static_cast<Sum>(b);
    return M == Metric::kEuclidean ? difference * difference : magnitude(difference);
  } else {
    const int32_t difference = int32_t{a} - int32_t{b};
    const auto bits = static_cast<uint32_t>(difference);
    return M == Metric::kEuclidean ? bits * bits : static_cast<uint32_t>(magnitude(difference));
  }
}

/// Adds the terms of isa::kGroup features, and moves past them.
template <Metric M, bool Aligned, class Sum, class T>
HARCORE_PRIMITIVE Sum add_group(const T*& a, const T*& b, Sum sum) {
  if constexpr (M == Metric::kEuclidean && !kIsFloat<T>) {
    return isa::add_squared_differences<Aligned>(a, b, sum);
  } else {
    HARCORE_EACH_OF(isa::kGroup / 4, four, {
      auto&& own = take_four<0>(a);
      auto&& other = take_four<1>(b);
      HARCORE_EACH_OF(4, i, sum += distance_term<M, Sum>(own.of[i], other.of[i]));
    });
    return sum;
  }
}

/// A distance that is the same on every machine, as the order of its additions is fixed. With
/// Arithmetic's Precise it defines the ranking.
template <Metric M, class Precise, class T>
HARCORE_ONE_COPY Precise ordered_distance(const T* a, const T* b, uint32_t features) {
  Precise total = 0;
  if constexpr (kIsFloat<T>) {
    Precise sums[4] = {0, 0, 0, 0};
    for (; features >= 4; features -= 4) {
      auto&& own = take_four<0>(a);
      auto&& other = take_four<1>(b);
      HARCORE_EACH_OF(4, i, sums[i] += distance_term<M, Precise>(own.of[i], other.of[i]));
    }
    total = (sums[0] + sums[2]) + (sums[1] + sums[3]);
  } else if constexpr (M == Metric::kEuclidean) {
    const T* const whole = a + (features - (features % isa::kGroup));
    if ((reinterpret_cast<uintptr_t>(a) | reinterpret_cast<uintptr_t>(b)) % 4 == 0) {
      while (a != whole) total = isa::add_squared_differences<true>(a, b, total);
      features %= isa::kGroup;
    }
  }
  for (uint32_t i = 0; i < features; ++i) total += distance_term<M, Precise>(a[i], b[i]);
  return total;
}

}  // namespace harcore
