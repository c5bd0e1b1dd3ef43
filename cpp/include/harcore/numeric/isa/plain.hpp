#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/numeric/isa/abilities.hpp"
#include "harcore/numeric/shifts.hpp"

// The integer primitives of the core, for any processor. The other headers in this folder give the
// same results under the same names. Each takes a group of kGroup values, and moves its pointers
// past them. `Aligned` promises that they begin on a word. Sums in 32 bits wrap.

#define HARCORE_PRIMITIVE [[gnu::always_inline]] inline

namespace harcore::plain {

inline constexpr uint32_t kGroup = 8;

/// Returns sum + a . b. A and B are int8 or int16. Sum is uint32_t, which wraps, or int64_t.
template <bool Aligned, class Sum, class A, class B>
HARCORE_PRIMITIVE Sum add_products(const A*& a, const B*& b, Sum sum) {
#pragma GCC unroll 8
  for (size_t i = 0; i < kGroup; ++i) sum += static_cast<Sum>(int32_t{a[i]} * int32_t{b[i]});
  a += kGroup;
  b += kGroup;
  return sum;
}

/// Returns sum + |a - b|^2. T is int8, or int16 within kMaxStoredInteger: no two values then differ
/// by more than 32767, so four squares fit a word.
template <bool Aligned, class T>
HARCORE_PRIMITIVE int64_t add_squared_differences(const T*& a, const T*& b, int64_t sum) {
#pragma GCC unroll 2
  for (size_t half = 0; half < kGroup; half += 4) {
    uint32_t squares = 0;
#pragma GCC unroll 4
    for (size_t i = half; i < half + 4; ++i) {
      const auto difference = static_cast<uint32_t>(int32_t{a[i]} - int32_t{b[i]});
      squares += difference * difference;
    }
    sum += squares;
  }
  a += kGroup;
  b += kGroup;
  return sum;
}

/// May write the dot products of `row` with the first rows, and move `rows` and `out` past those.
template <class T>
HARCORE_PRIMITIVE void dots_in_pairs(const T* /*row*/, const T*& /*rows*/, size_t /*stride*/,
                                     uint32_t*& /*out*/, const uint32_t* /*end*/) {}

/// May rescale the first values, and move `own`, `values` and `out` past those.
template <class T>
HARCORE_PRIMITIVE void rescale_usual(const Rescale*& /*own*/, const int32_t*& /*values*/,
                                     int32_t /*limit*/, T*& /*out*/, const T* /*end*/) {}

/// The exact product. `small` has at most 16 bits.
HARCORE_PRIMITIVE int64_t long_product(int32_t large, int32_t small) {
  if constexpr (cpu::kMultipliesTo64Bits) return int64_t{large} * small;
  const int32_t high = shifted_down(large, 16);
  const int32_t low_product = (large - (high * 65536)) * small;
  const int32_t high_product = high * small;
  return (int64_t{high_product} * 65536) + low_product;
}

/// The top 32 bits of the 64-bit product.
HARCORE_PRIMITIVE uint32_t high_product(uint32_t a, uint32_t b) {
  if constexpr (cpu::kMultipliesTo64Bits) return static_cast<uint32_t>((uint64_t{a} * b) >> 32);
  const uint32_t first = ((a >> 16) * (b & 0xFFFF)) + (((a & 0xFFFF) * (b & 0xFFFF)) >> 16);
  const uint32_t second = ((a & 0xFFFF) * (b >> 16)) + (first & 0xFFFF);
  return ((a >> 16) * (b >> 16)) + (first >> 16) + (second >> 16);
}

}  // namespace harcore::plain
