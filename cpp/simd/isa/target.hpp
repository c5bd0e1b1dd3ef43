#pragma once

// The primitives of the instruction set that HARCORE_TARGET names, and what follows from them.

#include HARCORE_TARGET_HEADER

namespace harcore::simd::HARCORE_TARGET {

HARCORE_KERNEL_INLINE F32 absolute(F32 v) { return as<F32>(as<I32>(v) & INT32_MAX); }

/// Keeps a loaded vector in a register. For x86, GCC would load it again in each instruction.
HARCORE_KERNEL_INLINE F32 loaded_once(F32 v) {
#ifdef __AVX__
  __asm__("" : "+v"(v));
#endif
  return v;
}

/// A vector's worth of floats if there are that many; else the `count` that there are, and zeros.
HARCORE_KERNEL_INLINE F32 load_up_to(const float* from, size_t count) {
  return count >= kLanes ? load<F32>(from) : load_first(from, static_cast<uint32_t>(count));
}

HARCORE_KERNEL_INLINE void store_up_to(F32 v, float* to, size_t count) {
  if (count >= kLanes) {
    store(v, to);
  } else {
    store_first(v, to, static_cast<uint32_t>(count));
  }
}

/// Halves the lanes that each of two sums is spread over, and puts them side by side.
HARCORE_KERNEL_INLINE F32 add_interleaved(F32 a, F32 b) {
  I32 mixed[2];
  interleave(as<I32>(a), as<I32>(b), mixed);
  return as<F32>(mixed[0]) + as<F32>(mixed[1]);
}

/// The sum of the lanes of each of four vectors.
HARCORE_KERNEL_INLINE Vector<float, 4> sum_each(const F32* four) {
  return fold_to_four<float, Sum>(
      add_interleaved(add_interleaved(four[0], four[2]), add_interleaved(four[1], four[3])));
}

}  // namespace harcore::simd::HARCORE_TARGET
