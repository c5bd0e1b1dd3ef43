#pragma once

#include <immintrin.h>

#include "simd/isa/vector.hpp"

namespace harcore::simd::avx512 {

inline constexpr const char* kName = "avx512";
inline constexpr uint32_t kLanes = 16;
inline constexpr int32_t kLevels = 127;
/// VPDPBUSD multiplies unsigned bytes by signed ones.
inline constexpr int32_t kQueryBias = 128;
inline constexpr uint32_t kWordsPerStep = 1;
inline constexpr uint32_t kQueryTile = 6;
inline constexpr uint32_t kBlockTile = 4;
inline constexpr uint32_t kShortlistRows = 8;
inline constexpr uint32_t kShortlistVectors = 3;

using F32 = Vector<float, kLanes>;
using F64 = Vector<double, kLanes / 2>;
using I32 = Vector<int32_t, kLanes>;
using U32 = Vector<uint32_t, kLanes>;

HARCORE_KERNEL_INLINE __mmask16 first_lanes(uint32_t count) {
  return static_cast<__mmask16>((1U << count) - 1);
}

HARCORE_KERNEL_INLINE F32 load_first(const float* from, uint32_t count) {
  return _mm512_maskz_loadu_ps(first_lanes(count), from);
}

HARCORE_KERNEL_INLINE void store_first(F32 v, float* to, uint32_t count) {
  _mm512_mask_storeu_ps(to, first_lanes(count), v);
}

HARCORE_KERNEL_INLINE F32 square_roots(F32 v) { return _mm512_maskz_sqrt_ps(0xFFFF, v); }
HARCORE_KERNEL_INLINE F64 square_roots(F64 v) { return _mm512_maskz_sqrt_pd(0xFF, v); }

HARCORE_KERNEL_INLINE F32 multiply_add(F32 a, F32 b, F32 c) { return _mm512_fmadd_ps(a, b, c); }
HARCORE_KERNEL_INLINE F64 multiply_add(F64 a, F64 b, F64 c) { return _mm512_fmadd_pd(a, b, c); }

HARCORE_KERNEL_INLINE F32 next_axis(F32 v) {
  const I32 order{1, 2, 0, 4, 5, 3, 7, 8, 6, 10, 11, 9, 13, 14, 12, 15};
  return _mm512_maskz_permutexvar_ps(0xFFFF, as<__m512i>(order), v);
}

HARCORE_KERNEL_INLINE void store_bytes(I32 v, void* to) {
  store(__builtin_convertvector(v, Vector<int8_t, kLanes>), to);
}

HARCORE_KERNEL_INLINE uint32_t lanes_at_most(I32 v, I32 limit) {
  return _mm512_cmple_epi32_mask(as<__m512i>(v), as<__m512i>(limit));
}

HARCORE_KERNEL_INLINE I32 dot(I32 sums, const I32* query, const I32* codes) {
  return as<I32>(_mm512_dpbusd_epi32(as<__m512i>(sums), as<__m512i>(*query), as<__m512i>(*codes)));
}

HARCORE_KERNEL_INLINE I32 absolute_differences(I32 sums, const I32* query, const I32* codes) {
  const auto a = as<__m512i>(*query);
  const auto b = as<__m512i>(*codes);
  const auto gaps = as<I32>(_mm512_sub_epi8(_mm512_max_epi8(a, b), _mm512_min_epi8(a, b)));
  const auto ones = splat<I32>(0x01010101);
  return dot(sums, &gaps, &ones);
}

HARCORE_KERNEL_INLINE I32 dot_pairs(I32 sums, I32 a, I32 b) {
  return as<I32>(_mm512_dpwssd_epi32(as<__m512i>(sums), as<__m512i>(a), as<__m512i>(b)));
}

HARCORE_KERNEL_INLINE U32 look_up(const uint32_t* table, U32 index) {
  const auto in_half = [&](const uint32_t* half) {
    return as<U32>(_mm512_permutex2var_epi32(load<__m512i>(half), as<__m512i>(index),
                                             load<__m512i>(half + kLanes)));
  };
  return index < 32 ? in_half(table) : in_half(table + 32);
}

HARCORE_KERNEL_INLINE void interleave(I32 a, I32 b, I32* out) {
  const I32 low{0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
  out[0] = as<I32>(_mm512_permutex2var_epi32(as<__m512i>(a), as<__m512i>(low), as<__m512i>(b)));
  out[1] = as<I32>(_mm512_permutex2var_epi32(as<__m512i>(a), as<__m512i>(low + 8), as<__m512i>(b)));
}

HARCORE_KERNEL_INLINE void store_chosen(I32 v, uint32_t lanes, uint32_t* to) {
  store(_mm512_maskz_compress_epi32(static_cast<__mmask16>(lanes), as<__m512i>(v)), to);
}

HARCORE_KERNEL_INLINE void store_halves(I32 v, int16_t* to) {
  store(__builtin_convertvector(v, Vector<int16_t, kLanes>), to);
}

}  // namespace harcore::simd::avx512
