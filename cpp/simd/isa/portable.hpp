#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "simd/isa/four_lanes.hpp"

namespace harcore::simd::portable {

inline constexpr const char* kName = "portable";
inline constexpr uint32_t kQueryTile = 4;
inline constexpr uint32_t kBlockTile = 2;
inline constexpr uint32_t kShortlistRows = 4;
inline constexpr uint32_t kShortlistVectors = 2;

using I16 = Vector<int16_t, 2 * size_t{kLanes}>;
using U16 = Vector<uint16_t, 2 * size_t{kLanes}>;

HARCORE_KERNEL_INLINE F32 square_roots(F32 v) {
  return F32{__builtin_sqrtf(v[0]), __builtin_sqrtf(v[1]), __builtin_sqrtf(v[2]),
             __builtin_sqrtf(v[3])};
}
HARCORE_KERNEL_INLINE F64 square_roots(F64 v) {
  return F64{__builtin_sqrt(v[0]), __builtin_sqrt(v[1])};
}

HARCORE_KERNEL_INLINE F32 multiply_add(F32 a, F32 b, F32 c) { return (a * b) + c; }
HARCORE_KERNEL_INLINE F64 multiply_add(F64 a, F64 b, F64 c) { return (a * b) + c; }

HARCORE_KERNEL_INLINE uint32_t lanes_at_most(I32 v, I32 limit) {
  return reduce<uint32_t, Sum>(as<U32>(v <= limit) & U32{1, 2, 4, 8});
}

/// Adds `term(query code, row code)` over a lane's eight codes, widening them by shifts.
template <class Term>
HARCORE_KERNEL_INLINE I32 add_terms(I32 sums, const I32* query, const I32* codes, Term term) {
  const auto even = [](I32 v) { return as<I16>(as<U16>(v) << 8) >> 8; };
  const auto odd = [](I32 v) { return as<I16>(v) >> 8; };
  I16 halves{};
  for (uint32_t i = 0; i < kWordsPerStep; ++i) {
    halves += term(even(query[i]), even(codes[i])) + term(odd(query[i]), odd(codes[i]));
  }
  return sums + (as<I32>(as<U32>(halves) << 16) >> 16) + (as<I32>(halves) >> 16);
}

HARCORE_KERNEL_INLINE I32 dot(I32 sums, const I32* query, const I32* codes) {
  return add_terms(sums, query, codes, [](I16 a, I16 b) { return a * b; });
}

HARCORE_KERNEL_INLINE I32 absolute_differences(I32 sums, const I32* query, const I32* codes) {
  return add_terms(sums, query, codes, [](I16 a, I16 b) { return Max{}(a - b, b - a); });
}

HARCORE_KERNEL_INLINE I32 dot_pairs(I32 sums, I32 a, I32 b) {
#ifdef __SSE2__  // Part of every x86-64, where a 32-bit multiply is not.
  const auto pairs = as<I32>(_mm_madd_epi16(as<__m128i>(a), as<__m128i>(b)));
#else
  const auto low = [](I32 v) { return as<I32>(as<U32>(v) << 16) >> 16; };
  const I32 pairs = (low(a) * low(b)) + ((a >> 16) * (b >> 16));
#endif
  return as<I32>(as<U32>(sums) + as<U32>(pairs));
}

}  // namespace harcore::simd::portable
