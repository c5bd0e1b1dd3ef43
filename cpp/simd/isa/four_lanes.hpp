#pragma once

#include "simd/isa/vector.hpp"

// What the 128-bit instruction sets, NEON and portable, have in common.

namespace harcore::simd::HARCORE_TARGET {

inline constexpr uint32_t kLanes = 4;
/// Seven-bit codes let four products share a 16-bit lane: 4 * 63 * 63 < 2^15.
inline constexpr int32_t kLevels = 63;
inline constexpr int32_t kQueryBias = 0;
inline constexpr uint32_t kWordsPerStep = 2;

using F32 = Vector<float, kLanes>;
using F64 = Vector<double, kLanes / 2>;
using I32 = Vector<int32_t, kLanes>;
using U32 = Vector<uint32_t, kLanes>;

HARCORE_KERNEL_INLINE F32 load_first(const float* from, uint32_t count) {
  return F32{count > 0 ? from[0] : 0, count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
}

HARCORE_KERNEL_INLINE void store_first(F32 v, float* to, uint32_t count) {
  for (uint32_t lane = 0; lane < kLanes - 1; ++lane) {
    if (lane < count) to[lane] = v[lane];
  }
}

HARCORE_KERNEL_INLINE F32 next_axis(F32 v) { return F32{v[1], v[2], v[0], v[3]}; }

HARCORE_KERNEL_INLINE void store_bytes(I32 v, void* to) {
  store(__builtin_convertvector(v, Vector<int8_t, kLanes>), to);
}

HARCORE_KERNEL_INLINE U32 look_up(const uint32_t* table, U32 index) {
  return U32{table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
}

HARCORE_KERNEL_INLINE void interleave(I32 a, I32 b, I32* out) {
  out[0] = I32{a[0], b[0], a[1], b[1]};
  out[1] = I32{a[2], b[2], a[3], b[3]};
}

HARCORE_KERNEL_INLINE void store_chosen(I32 v, uint32_t lanes, uint32_t* to) {
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    *to = static_cast<uint32_t>(v[lane]);
    to += (lanes >> lane) & 1U;
  }
}

HARCORE_KERNEL_INLINE void store_halves(I32 v, int16_t* to) {
  store(__builtin_convertvector(v, Vector<int16_t, kLanes>), to);
}

}  // namespace harcore::simd::HARCORE_TARGET
