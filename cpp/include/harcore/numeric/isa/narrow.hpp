#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/numeric/isa/plain.hpp"

// The same for a Cortex-M0. It has eight registers to work in, and loads a signed value only from
// an offset in another, so compilers spend half of these loops on moving values about.

// NOLINTBEGIN(misc-const-correctness): it does not see what assembly writes
// clang-format off
namespace harcore::narrow {

using plain::add_products;
using plain::high_product;
using plain::kGroup;
using plain::long_product;
using plain::rescale_usual;

template <bool Aligned, class T>
HARCORE_PRIMITIVE int64_t add_squared_differences(const T*& a, const T*& b, int64_t sum) {
#define HARCORE_SQUARE_GAP(load, into, index)                                        \
  "movs %[y], #" index " * %c[size]\n" load " %[" into "], [%[a], %[y]]\n"           \
  load " %[y], [%[b], %[y]]\nsubs %[" into "], %[" into "], %[y]\nmuls %[" into "], %[" into "]\n"
#define HARCORE_ADD_GAP(load, index) HARCORE_SQUARE_GAP(load, "x", index) "adds %[sum], %[sum], %[x]\n"
#define HARCORE_FOUR_GAPS(load)                                                         \
  asm volatile(".syntax unified\n" HARCORE_SQUARE_GAP(load, "sum", "0")                 \
               HARCORE_ADD_GAP(load, "1") HARCORE_ADD_GAP(load, "2") HARCORE_ADD_GAP(load, "3") \
               : [sum] "=&l"(squares), [x] "=&l"(x), [y] "=&l"(y)                       \
               : [a] "l"(a), [b] "l"(b), [size] "i"(sizeof(T))                          \
               : "cc", "memory")
#pragma GCC unroll 2
  for (size_t half = 0; half < kGroup; half += 4, a += 4, b += 4) {
    uint32_t squares = 0;
    int32_t x = 0;
    int32_t y = 0;
    if constexpr (sizeof(T) == 2) HARCORE_FOUR_GAPS("ldrsh");
    if constexpr (sizeof(T) == 1) HARCORE_FOUR_GAPS("ldrsb");
    sum += squares;
  }
  return sum;
}

/// Two rows at a time share the loads of `row`. Their padding is zero, and makes their length even.
template <class T>
HARCORE_PRIMITIVE void dots_in_pairs(const T* row, const T*& rows, size_t stride, uint32_t*& out,
                                     const uint32_t* end) {
#define HARCORE_TWO_PRODUCTS(load)                                                   \
  load " %[x], [%[a], %[at]]\n" load " %[y], [%[b], %[at]]\nmuls %[y], %[x]\n"       \
  "add lr, %[y]\n" load " %[y], [%[c], %[at]]\nmuls %[y], %[x]\nadd r12, %[y]\n" \
  "adds %[at], #%c[size]\n"
// The sums are in lr and r12, which leaves room for a frame pointer even at -Os.
#define HARCORE_TWO_DOTS(load)                                                                  \
  asm volatile(".syntax unified\nmovs %[x], #0\nmov lr, %[x]\nmov r12, %[x]\n"                   \
               "1:\n" HARCORE_TWO_PRODUCTS(load) HARCORE_TWO_PRODUCTS(load) "bne 1b\n"          \
               "mov %[x], lr\nmov %[y], r12\n"                                                  \
               : [at] "+&l"(offset), [x] "=&l"(sum), [y] "=&l"(other)                           \
               : [a] "l"(row + stride), [b] "l"(rows - stride), [c] "l"(rows),                  \
                 [size] "i"(sizeof(T))                                                          \
               : "r12", "lr", "cc", "memory")
  for (; end - out >= 2; out += 2) {
    // The offset counts up to zero, from the ends of the rows.
    rows += 2 * stride;
    ptrdiff_t offset = -static_cast<ptrdiff_t>(stride * sizeof(T));
    uint32_t sum = 0;
    uint32_t other = 0;
    if constexpr (sizeof(T) == 2) HARCORE_TWO_DOTS("ldrsh");
    if constexpr (sizeof(T) == 1) HARCORE_TWO_DOTS("ldrsb");
    out[0] = sum;
    out[1] = other;
  }
}

}  // namespace harcore::narrow
// NOLINTEND(misc-const-correctness)
