#pragma once

#include <arm_acle.h>
#include <stddef.h>
#include <stdint.h>

#include "harcore/numeric/isa/plain.hpp"

// The same on the DSP instructions of a Cortex-M4, M7 or M33, which take two 16-bit values a word.
// Aligned int16 is in assembly, because no compiler loads four words with one instruction.

// NOLINTBEGIN(misc-const-correctness): it does not see what assembly writes
namespace harcore::dsp {

using plain::high_product;
using plain::kGroup;
using plain::long_product;
using plain::rescale_usual;

/// Four values, as two words of halves.
struct Quad {
  int32_t words[2];
};

using Word [[gnu::aligned(1), gnu::may_alias]] = int32_t;

HARCORE_PRIMITIVE int32_t pair_at(const int16_t* values) {
  return *reinterpret_cast<const Word*>(values);
}

HARCORE_PRIMITIVE Quad take(const int16_t*& values) {
  values += 4;
  return {{pair_at(values - 4), pair_at(values - 2)}};
}

/// In the order 0, 2, 1, 3, so it pairs only with another of its kind.
HARCORE_PRIMITIVE Quad take(const int8_t*& values) {
  uint32_t bytes = 0;
  __builtin_memcpy(&bytes, values, sizeof bytes);
  values += 4;
  return {{__sxtb16(static_cast<int32_t>(bytes)), __sxtb16(static_cast<int32_t>(bytes >> 8))}};
}

HARCORE_PRIMITIVE uint32_t add_pairs(int32_t a, int32_t b, uint32_t sum) {
  return static_cast<uint32_t>(__smlad(a, b, static_cast<int32_t>(sum)));
}

HARCORE_PRIMITIVE int64_t add_pairs(int32_t a, int32_t b, int64_t sum) {
  return __smlald(a, b, sum);
}

#define HARCORE_LOAD_GROUPS "ldmia %[a]!, {r2, r3, r4, r5}\nldmia %[b]!, {r6, r8, r10, r12}\n"
#define HARCORE_EACH_WORD(step) \
  step("r2", "r6") step("r3", "r8") step("r4", "r10") step("r5", "r12")
#define HARCORE_LOADED "r2", "r3", "r4", "r5", "r6", "r8", "r10", "r12"
#define HARCORE_SMLAD(x, y) "smlad %[sum], " x ", " y ", %[sum]\n"
#define HARCORE_SMLALD(x, y) "smlald %[low], %[high], " x ", " y "\n"
#define HARCORE_SQUARE_GAP(x, y) "qsub16 " x ", " x ", " y "\n" HARCORE_SMLALD(x, x)

HARCORE_PRIMITIVE int64_t joined(uint32_t low, uint32_t high) {
  return static_cast<int64_t>((uint64_t{high} << 32) | low);
}

template <bool Aligned, class Sum, class A, class B>
HARCORE_PRIMITIVE Sum add_products(const A*& a, const B*& b, Sum sum) {
  if constexpr (sizeof(A) != sizeof(B)) {
    return plain::add_products<Aligned>(a, b, sum);
  } else if constexpr (Aligned && sizeof(A) == 2 && sizeof(Sum) == 4) {
    asm volatile(HARCORE_LOAD_GROUPS HARCORE_EACH_WORD(HARCORE_SMLAD)
                 : [a] "+r"(a), [b] "+r"(b), [sum] "+r"(sum)
                 :
                 : HARCORE_LOADED, "cc", "memory");
    return sum;
  } else if constexpr (Aligned && sizeof(A) == 2) {
    auto low = static_cast<uint32_t>(sum);
    auto high = static_cast<uint32_t>(static_cast<uint64_t>(sum) >> 32);
    asm volatile(HARCORE_LOAD_GROUPS HARCORE_EACH_WORD(HARCORE_SMLALD)
                 : [a] "+r"(a), [b] "+r"(b), [low] "+r"(low), [high] "+r"(high)
                 :
                 : HARCORE_LOADED, "memory");
    return joined(low, high);
  } else {
#pragma GCC unroll 2
    for (size_t i = 0; i < kGroup; i += 4) {
      const Quad own = take(a);
      const Quad other = take(b);
      sum = add_pairs(own.words[1], other.words[1], add_pairs(own.words[0], other.words[0], sum));
    }
    return sum;
  }
}

// The next function takes every register but the frame pointer. At -Og, GCC must be told which.
#if defined(__thumb2__) && !defined(__clang__)
#define HARCORE_HELD_IN(place, variable) register variable asm(place)
#else
#define HARCORE_HELD_IN(place, variable) variable
#endif

/// The same for two aligned rows, which share the loads of `a`. Only this header has it.
HARCORE_PRIMITIVE void add_products_twice(const int16_t*& a, const int16_t*& b, const int16_t*& c,
                                          uint32_t& with_b, uint32_t& with_c) {
#define HARCORE_SMLAD_TOO(x, y) "smlad %[other], " x ", " y ", %[other]\n"
  HARCORE_HELD_IN("r0", const int16_t* own) = a;
  HARCORE_HELD_IN("r1", const int16_t* first) = b;
  HARCORE_HELD_IN("lr", const int16_t* second) = c;
  HARCORE_HELD_IN("r9", uint32_t sum) = with_b;
  HARCORE_HELD_IN("r11", uint32_t other) = with_c;
  asm volatile(
      HARCORE_LOAD_GROUPS HARCORE_EACH_WORD(HARCORE_SMLAD)  //
      "ldmia %[c]!, {r6, r8, r10, r12}\n" HARCORE_EACH_WORD(HARCORE_SMLAD_TOO)
      : [a] "+r"(own), [b] "+r"(first), [c] "+r"(second), [sum] "+r"(sum), [other] "+r"(other)
      :
      : HARCORE_LOADED, "cc", "memory");
  a = own;
  b = first;
  c = second;
  with_b = sum;
  with_c = other;
}

template <bool Aligned, class T>
HARCORE_PRIMITIVE int64_t add_squared_differences(const T*& a, const T*& b, int64_t sum) {
  if constexpr (Aligned && sizeof(T) == 2) {
    auto low = static_cast<uint32_t>(sum);
    auto high = static_cast<uint32_t>(static_cast<uint64_t>(sum) >> 32);
    asm volatile(HARCORE_LOAD_GROUPS HARCORE_EACH_WORD(HARCORE_SQUARE_GAP)
                 : [a] "+r"(a), [b] "+r"(b), [low] "+r"(low), [high] "+r"(high)
                 :
                 : HARCORE_LOADED, "memory");
    return joined(low, high);
  } else {
#pragma GCC unroll 2
    for (size_t i = 0; i < kGroup; i += 4) {
      const Quad own = take(a);
      const Quad other = take(b);
      const int32_t first = __qsub16(own.words[0], other.words[0]);
      const int32_t second = __qsub16(own.words[1], other.words[1]);
      sum = add_pairs(second, second, add_pairs(first, first, sum));
    }
    return sum;
  }
}

/// Two rows at a time share the loads of `row`. Their padding is zero.
template <class T>
HARCORE_PRIMITIVE void dots_in_pairs(const T* row, const T*& rows, size_t stride, uint32_t*& out,
                                     const uint32_t* end) {
  if constexpr (sizeof(T) == 2) {
    const T* const whole = row + (stride - (stride % (2 * kGroup)));
    for (; end - out >= 2; out += 2) {
      const T* own = row;
      const T* second = rows + stride;
      uint32_t sums[2] = {};
      while (own != whole) {
        add_products_twice(own, rows, second, sums[0], sums[1]);
        add_products_twice(own, rows, second, sums[0], sums[1]);
      }
      if ((stride & kGroup) != 0) add_products_twice(own, rows, second, sums[0], sums[1]);
#pragma GCC unroll 3
      for (size_t i = 0; i < 6; i += 2) {
        if (i == stride % kGroup) break;
        sums[0] = add_pairs(pair_at(own + i), pair_at(rows + i), sums[0]);
        sums[1] = add_pairs(pair_at(own + i), pair_at(second + i), sums[1]);
      }
      rows = second + (stride % kGroup);
      out[0] = sums[0];
      out[1] = sums[1];
    }
  }
}

/// Rescale's usual case, until a value is not that. There must be at least one.
HARCORE_PRIMITIVE void rescale_usual(const Rescale*& own, const int32_t*& values, int32_t limit,
                                     int16_t*& out, const int16_t* end) {
  // Adding `raised` both rounds and makes every result within the limit positive.
  const int32_t raised = (2 * limit) + 1;
  asm volatile(
      "1:\nldmia %[own]!, {r2, r3, r4}\nldr r5, [%[values]], #4\nsubs r5, r5, r2\nbvs 2f\n"
      "subs r4, #33\nbmi 2f\nsmmul r5, r5, r3\nasr r5, r5, r4\nadd r5, r5, %[raised]\n"
      "cmp r5, %[raised], lsl #1\nbhs 2f\nrsb r5, %[limit], r5, lsr #1\nstrh r5, [%[out]], #2\n"
      "cmp %[out], %[end]\nbne 1b\nb 3f\n2:\nsub %[own], #12\nsub %[values], #4\n3:\n"
      : [own] "+&r"(own), [values] "+&r"(values), [out] "+&r"(out)
      : [end] "r"(end), [limit] "r"(limit), [raised] "r"(raised)
      : "r2", "r3", "r4", "r5", "cc", "memory");
}

}  // namespace harcore::dsp
// NOLINTEND(misc-const-correctness)
