#pragma once

#include <immintrin.h>

#include "simd/isa/vector.hpp"

namespace harcore::simd::avx2 {

inline constexpr const char* kName = "avx2";
inline constexpr uint32_t kLanes = 8;
/// Seven-bit codes let four products share a 16-bit lane: 4 * 127 * 63 < 2^15.
inline constexpr int32_t kLevels = 63;
/// VPMADDUBSW multiplies unsigned bytes by signed ones.
inline constexpr int32_t kQueryBias = 64;
inline constexpr uint32_t kWordsPerStep = 2;
inline constexpr uint32_t kQueryTile = 4;
inline constexpr uint32_t kBlockTile = 2;
inline constexpr uint32_t kShortlistRows = 4;
inline constexpr uint32_t kShortlistVectors = 2;

using F32 = Vector<float, kLanes>;
using F64 = Vector<double, kLanes / 2>;
using I32 = Vector<int32_t, kLanes>;
using U32 = Vector<uint32_t, kLanes>;

HARCORE_KERNEL_INLINE __m256i first_lanes(uint32_t count) {
  return as<__m256i>(I32{0, 1, 2, 3, 4, 5, 6, 7} < static_cast<int32_t>(count));
}

HARCORE_KERNEL_INLINE F32 load_first(const float* from, uint32_t count) {
  return _mm256_maskload_ps(from, first_lanes(count));
}

HARCORE_KERNEL_INLINE void store_first(F32 v, float* to, uint32_t count) {
  _mm256_maskstore_ps(to, first_lanes(count), v);
}

HARCORE_KERNEL_INLINE F32 square_roots(F32 v) { return _mm256_sqrt_ps(v); }
HARCORE_KERNEL_INLINE F64 square_roots(F64 v) { return _mm256_sqrt_pd(v); }

HARCORE_KERNEL_INLINE F32 multiply_add(F32 a, F32 b, F32 c) { return _mm256_fmadd_ps(a, b, c); }
HARCORE_KERNEL_INLINE F64 multiply_add(F64 a, F64 b, F64 c) { return _mm256_fmadd_pd(a, b, c); }

HARCORE_KERNEL_INLINE F32 next_axis(F32 v) {
  return _mm256_permutevar8x32_ps(v, as<__m256i>(I32{1, 2, 0, 4, 5, 3, 6, 7}));
}

HARCORE_KERNEL_INLINE void store_bytes(I32 v, void* to) {
  const __m256i bytes = _mm256_shuffle_epi8(as<__m256i>(v), _mm256_set1_epi32(0x0C080400));
  _mm_storeu_si64(
      to, _mm_unpacklo_epi32(_mm256_castsi256_si128(bytes), _mm256_extracti128_si256(bytes, 1)));
}

HARCORE_KERNEL_INLINE uint32_t lanes_at_most(I32 v, I32 limit) {
  return static_cast<uint32_t>(_mm256_movemask_ps(as<__m256>(v > limit))) ^ 0xFFU;
}

HARCORE_KERNEL_INLINE I32 add_pairs(I32 sums, __m256i halves) {
  return sums + as<I32>(_mm256_madd_epi16(halves, _mm256_set1_epi16(1)));
}

HARCORE_KERNEL_INLINE I32 dot(I32 sums, const I32* query, const I32* codes) {
  const __m256i first = _mm256_maddubs_epi16(as<__m256i>(query[0]), as<__m256i>(codes[0]));
  const __m256i second = _mm256_maddubs_epi16(as<__m256i>(query[1]), as<__m256i>(codes[1]));
  return add_pairs(sums, _mm256_add_epi16(first, second));
}

HARCORE_KERNEL_INLINE I32 absolute_differences(I32 sums, const I32* query, const I32* codes) {
  const __m256i first = _mm256_sub_epi8(as<__m256i>(query[0]), as<__m256i>(codes[0]));
  const __m256i second = _mm256_sub_epi8(as<__m256i>(query[1]), as<__m256i>(codes[1]));
  const __m256i gaps = _mm256_add_epi8(_mm256_abs_epi8(first), _mm256_abs_epi8(second));
  return add_pairs(sums, _mm256_maddubs_epi16(gaps, _mm256_set1_epi8(1)));
}

HARCORE_KERNEL_INLINE I32 dot_pairs(I32 sums, I32 a, I32 b) {
  return as<I32>(as<U32>(sums) + as<U32>(_mm256_madd_epi16(as<__m256i>(a), as<__m256i>(b))));
}

HARCORE_KERNEL_INLINE U32 look_up(const uint32_t* table, U32 index) {
  return as<U32>(
      _mm256_i32gather_epi32(reinterpret_cast<const int*>(table), as<__m256i>(index), 4));
}

HARCORE_KERNEL_INLINE void interleave(I32 a, I32 b, I32* out) {
  const __m256i low = _mm256_unpacklo_epi32(as<__m256i>(a), as<__m256i>(b));
  const __m256i high = _mm256_unpackhi_epi32(as<__m256i>(a), as<__m256i>(b));
  out[0] = as<I32>(_mm256_permute2x128_si256(low, high, 0x20));
  out[1] = as<I32>(_mm256_permute2x128_si256(low, high, 0x31));
}

/// For each mask of lanes, the numbers of those lanes, a byte each.
struct LaneLists {
  uint64_t bytes[256]{};

  constexpr LaneLists() {
    for (uint32_t mask = 0; mask < 256; ++mask) {
      for (uint32_t lane = kLanes; lane-- > 0;) {
        if ((mask >> lane & 1U) != 0) bytes[mask] = (bytes[mask] << 8) | lane;
      }
    }
  }
};

inline constexpr LaneLists kLaneLists;

HARCORE_KERNEL_INLINE void store_chosen(I32 v, uint32_t lanes, uint32_t* to) {
  const __m256i order = _mm256_cvtepu8_epi32(_mm_loadu_si64(kLaneLists.bytes + lanes));
  store(_mm256_permutevar8x32_epi32(as<__m256i>(v), order), to);
}

HARCORE_KERNEL_INLINE void store_halves(I32 v, int16_t* to) {
  const auto whole = as<__m256i>(v);
  store(_mm_packs_epi32(_mm256_castsi256_si128(whole), _mm256_extracti128_si256(whole, 1)), to);
}

}  // namespace harcore::simd::avx2
