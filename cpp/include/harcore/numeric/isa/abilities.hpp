#pragma once

// What the processor can do, as constants, so that code outside this folder needs no #if.

namespace harcore::cpu {

// On a microcontroller a loop's own instructions are a third of its cost, and no branch is
// mispredicted. Elsewhere the compiler vectorises. Flash is short too, so a function with many
// callers stays apart.
#if (defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M') || \
    (defined(__riscv_xlen) && __riscv_xlen == 32)
#define HARCORE_UNROLL _Pragma("GCC unroll 4")
#define HARCORE_ONE_COPY [[gnu::noinline]]
inline constexpr bool kBranchesAreCheap = true;
/// How many int16 values past the end of a span a kernel may read, and ignore.
inline constexpr unsigned kSpanSlack = 2;
#else
#define HARCORE_UNROLL
#define HARCORE_ONE_COPY
inline constexpr bool kBranchesAreCheap = false;
inline constexpr unsigned kSpanSlack = 32;
#endif

/// A Cortex-M0 multiplies only to 32 bits, and a few of those beat a library's call.
#ifdef __ARM_ARCH_6M__
inline constexpr bool kMultipliesTo64Bits = false;
#else
inline constexpr bool kMultipliesTo64Bits = true;
#endif

#if defined(__ARM_FEATURE_IDIV) || defined(__riscv_div)
inline constexpr bool kDivides = true;
#else
inline constexpr bool kDivides = false;
#endif

#if defined(__SOFTFP__) || (defined(__riscv) && !defined(__riscv_flen))
inline constexpr bool kFloatsAreSoftware = true;
#else
inline constexpr bool kFloatsAreSoftware = false;
#endif

#ifdef __SSE2__
inline constexpr bool kCompilerVectorisesDots = true;
#else
inline constexpr bool kCompilerVectorisesDots = false;
#endif

/// The sizes of the floats whose square root is one instruction: 4, 8 or both.
#ifdef __ARM_FP
inline constexpr unsigned kRootBytes = __ARM_FP & (4U | 8U);
#elif defined(__SSE2__)
inline constexpr unsigned kRootBytes = 4U | 8U;
#elif defined(__riscv_fsqrt) && defined(__riscv_flen)
inline constexpr unsigned kRootBytes = __riscv_flen > 32 ? 4U | 8U : 4U;
#else
inline constexpr unsigned kRootBytes = 0;
#endif

#if defined(__SSE2__) || defined(__aarch64__)
inline constexpr bool kHasVectorDoubles = true;
#else
inline constexpr bool kHasVectorDoubles = false;
#endif

#ifdef __ARM_FEATURE_SAT
#define HARCORE_SATURATE(value, bits) __builtin_arm_ssat(value, bits)
#else
#define HARCORE_SATURATE(value, bits) \
  larger<int32_t>(smaller<int32_t>(value, (1 << ((bits) - 1)) - 1), -(1 << ((bits) - 1)))
#endif

}  // namespace harcore::cpu
