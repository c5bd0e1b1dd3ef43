#pragma once

#include "harcore/numeric/isa/abilities.hpp"

// The FPU's square root, for the sizes in cpu::kRootBytes. A compiler's own calls libm unless it is
// optimising with -fno-math-errno, so it serves only where a loop of roots is to be vectorised.

namespace harcore::cpu {

template <class T>
[[gnu::always_inline]] inline T fpu_root(T value) {
  [[maybe_unused]] constexpr bool kSingle = sizeof(T) == sizeof(float);
#if (defined(__SSE2__) || defined(__aarch64__)) && defined(__NO_MATH_ERRNO__) && \
    defined(__OPTIMIZE__)
  if constexpr (kSingle) value = __builtin_sqrtf(value);
  if constexpr (!kSingle) value = __builtin_sqrt(value);
#elif defined(__SSE2__)
  if constexpr (kSingle) asm("sqrtss %0, %0" : "+x"(value));
  if constexpr (!kSingle) asm("sqrtsd %0, %0" : "+x"(value));
#elif defined(__aarch64__)
  if constexpr (kSingle) asm("fsqrt %s0, %s0" : "+w"(value));
  if constexpr (!kSingle) asm("fsqrt %d0, %d0" : "+w"(value));
#elif defined(__ARM_FP)
  if constexpr (kSingle) asm("vsqrt.f32 %0, %0" : "+t"(value));
  if constexpr (!kSingle) asm("vsqrt.f64 %P0, %P0" : "+w"(value));
#elif defined(__riscv_fsqrt)
  if constexpr (kSingle) asm("fsqrt.s %0, %0" : "+f"(value));
  if constexpr (!kSingle) asm("fsqrt.d %0, %0" : "+f"(value));
#endif
  return value;
}

}  // namespace harcore::cpu
