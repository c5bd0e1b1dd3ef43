#pragma once

#include <stddef.h>

// A Cortex-M's FPU loads a run of floats with one instruction, which no compiler uses.

namespace harcore {

/// Repeats a statement with a constant `index`, for a `count` of at most four. Unlike an unrolled
/// loop's, the arrays that it indexes can then stay in registers.
// clang-format off
#define HARCORE_EACH_OF(count, index, ...)       \
  HARCORE_IF_BELOW(count, index, 0, __VA_ARGS__) \
  HARCORE_IF_BELOW(count, index, 1, __VA_ARGS__) \
  HARCORE_IF_BELOW(count, index, 2, __VA_ARGS__) \
  HARCORE_IF_BELOW(count, index, 3, __VA_ARGS__) \
  static_assert((count) <= 4)
// clang-format on
#define HARCORE_IF_BELOW(count, index, value, ...)   \
  if constexpr ((value) < (count)) {                 \
    [[maybe_unused]] constexpr size_t index = value; \
    __VA_ARGS__;                                     \
  }

template <class V, size_t Count>
struct Several {
  V of[Count];
};

/// Reads four values, and moves past them. Those that are needed at once should differ in `Bank`,
/// which is at most 4 and names their registers. GCC keeps a const result in memory, so take it as
/// auto&&.
template <int Bank, class V>
[[gnu::always_inline]] inline Several<V, 4> take_four(const V*& values) {
  values += 4;
  return {{values[-4], values[-3], values[-2], values[-1]}};
}

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M' && defined(__ARM_FP) && \
    defined(__OPTIMIZE__)
#define HARCORE_TAKE_FOUR(bank, first, second, third, fourth)                                    \
  template <>                                                                                    \
  [[gnu::always_inline]] inline Several<float, 4> take_four<bank, float>(const float*& values) { \
    register float a asm(first);                                                                 \
    register float b asm(second);                                                                \
    register float c asm(third);                                                                 \
    register float d asm(fourth);                                                                \
    asm("vldmia %[values]!, {" first "-" fourth "}"                                              \
        : [values] "+r"(values), "=t"(a), "=t"(b), "=t"(c), "=t"(d)                              \
        : "m"(*reinterpret_cast<const float (*)[4]>(values)));                                   \
    return {{a, b, c, d}};                                                                       \
  }
HARCORE_TAKE_FOUR(0, "s8", "s9", "s10", "s11")
HARCORE_TAKE_FOUR(1, "s12", "s13", "s14", "s15")
HARCORE_TAKE_FOUR(2, "s16", "s17", "s18", "s19")
HARCORE_TAKE_FOUR(3, "s20", "s21", "s22", "s23")
HARCORE_TAKE_FOUR(4, "s24", "s25", "s26", "s27")
#endif

}  // namespace harcore
