#pragma once

#include <arm_neon.h>

#include "simd/isa/four_lanes.hpp"

namespace harcore::simd::neon {

inline constexpr const char* kName = "neon";
inline constexpr uint32_t kQueryTile = 4;
inline constexpr uint32_t kBlockTile = 4;
inline constexpr uint32_t kShortlistRows = 4;
inline constexpr uint32_t kShortlistVectors = 4;

HARCORE_KERNEL_INLINE F32 square_roots(F32 v) { return vsqrtq_f32(v); }
HARCORE_KERNEL_INLINE F64 square_roots(F64 v) { return vsqrtq_f64(v); }

HARCORE_KERNEL_INLINE F32 multiply_add(F32 a, F32 b, F32 c) { return vfmaq_f32(c, a, b); }
HARCORE_KERNEL_INLINE F64 multiply_add(F64 a, F64 b, F64 c) { return vfmaq_f64(c, a, b); }

HARCORE_KERNEL_INLINE uint32_t lanes_at_most(I32 v, I32 limit) {
  return vaddvq_u32(vcleq_s32(v, limit) & uint32x4_t{1, 2, 4, 8});
}

HARCORE_KERNEL_INLINE I32 dot(I32 sums, const I32* query, const I32* codes) {
  const int8x16_t q[2] = {as<int8x16_t>(query[0]), as<int8x16_t>(query[1])};
  const int8x16_t c[2] = {as<int8x16_t>(codes[0]), as<int8x16_t>(codes[1])};
  const int16x8_t low = vmlal_s8(vmull_s8(vget_low_s8(q[0]), vget_low_s8(c[0])), vget_low_s8(q[1]),
                                 vget_low_s8(c[1]));
  const int16x8_t high = vmlal_high_s8(vmull_high_s8(q[0], c[0]), q[1], c[1]);
  return vpadalq_s16(sums, vpaddq_s16(low, high));
}

HARCORE_KERNEL_INLINE I32 absolute_differences(I32 sums, const I32* query, const I32* codes) {
  const int8x16_t gaps = vabaq_s8(vabdq_s8(as<int8x16_t>(query[0]), as<int8x16_t>(codes[0])),
                                  as<int8x16_t>(query[1]), as<int8x16_t>(codes[1]));
  return as<I32>(vpadalq_u16(as<uint32x4_t>(sums), vpaddlq_u8(as<uint8x16_t>(gaps))));
}

HARCORE_KERNEL_INLINE I32 dot_pairs(I32 sums, I32 a, I32 b) {
  const auto x = as<int16x8_t>(a);
  const auto y = as<int16x8_t>(b);
  const I32 pairs = vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
  return as<I32>(as<U32>(sums) + as<U32>(pairs));
}

}  // namespace harcore::simd::neon
