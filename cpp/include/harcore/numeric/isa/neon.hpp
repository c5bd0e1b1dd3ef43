#pragma once

#include <arm_neon.h>
#include <stddef.h>
#include <stdint.h>

#include "harcore/numeric/isa/plain.hpp"

// The same on NEON, for ARMv7 and AArch64.

namespace harcore::neon {

using plain::dots_in_pairs;
using plain::high_product;
using plain::long_product;
using plain::rescale_usual;

inline constexpr uint32_t kGroup = 16;

inline int16x8_t load(const int16_t* values) { return vld1q_s16(values); }
inline int16x8_t load(const int8_t* values) { return vmovl_s8(vld1_s8(values)); }

inline int32x4_t products(int16x8_t a, int16x8_t b) {
  return vmlal_s16(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vget_high_s16(a), vget_high_s16(b));
}

template <class A, class B>
uint32x4_t group_products(const A* a, const B* b) {
  return vaddq_u32(vreinterpretq_u32_s32(products(load(a), load(b))),
                   vreinterpretq_u32_s32(products(load(a + 8), load(b + 8))));
}

#ifdef __ARM_FEATURE_DOTPROD
inline uint32x4_t group_products(const int8_t* a, const int8_t* b) {
  return vreinterpretq_u32_s32(vdotq_s32(vdupq_n_s32(0), vld1q_s8(a), vld1q_s8(b)));
}
#endif

inline uint64_t total(uint32x4_t lanes) {
#ifdef __aarch64__
  return vaddlvq_u32(lanes);
#else
  const uint64x2_t halves = vpaddlq_u32(lanes);
  return vget_lane_u64(vadd_u64(vget_low_u64(halves), vget_high_u64(halves)), 0);
#endif
}

template <bool Aligned, class Sum, class A, class B>
HARCORE_PRIMITIVE Sum add_products(const A*& a, const B*& b, Sum sum) {
  if constexpr (sizeof(Sum) == 4) {
    sum += static_cast<Sum>(total(group_products(a, b)));
  } else {
    int64x2_t halves = vdupq_n_s64(0);
    for (size_t i = 0; i < kGroup; i += 4) {
      halves = vpadalq_s32(halves, vmull_s16(vld1_s16(a + i), vld1_s16(b + i)));
    }
    sum += vgetq_lane_s64(halves, 0) + vgetq_lane_s64(halves, 1);
  }
  a += kGroup;
  b += kGroup;
  return sum;
}

template <bool Aligned, class T>
HARCORE_PRIMITIVE int64_t add_squared_differences(const T*& a, const T*& b, int64_t sum) {
  const auto squares = [&](size_t first) {
    const int16x8_t differences = vqsubq_s16(load(a + first), load(b + first));
    return vreinterpretq_u32_s32(products(differences, differences));
  };
  sum += static_cast<int64_t>(total(vaddq_u32(squares(0), squares(8))));
  a += kGroup;
  b += kGroup;
  return sum;
}

}  // namespace harcore::neon
