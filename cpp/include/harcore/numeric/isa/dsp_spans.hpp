#pragma once

#include <arm_acle.h>
#include <stddef.h>
#include <stdint.h>

#include "harcore/numeric/isa/dsp.hpp"
#include "harcore/numeric/isa/plain_spans.hpp"

// clang-format off
// Each loop is one piece of assembly, since compilers spill these sums or unroll them at length.
// NOLINTBEGIN(misc-const-correctness): it does not see what assembly writes

/// Runs `step` %[n] times, four to a turn and then singly. It leaves %[n] changed.
#define HARCORE_REPEAT(step)                                          \
  "subs %[n], #4\nbmi 2f\n1:\n" step step step step "subs %[n], #4\n" \
  "bpl 1b\n2:\nadds %[n], #4\nbeq 4f\n3:\n" step "subs %[n], #1\nbne 3b\n4:\n"
#define HARCORE_ADD_64(operation, sum, a, b) \
  operation " %Q[" sum "], %R[" sum "], %[" a "], %[" b "]\n"

namespace harcore::dsp {

/// As plain::SpanKernels. Most take two values in a word, which need not be aligned.
struct SpanKernels : plain::SpanKernels {
  [[gnu::noinline]] static void totals(const int16_t* x, size_t count, uint64_t* out) {
    int32_t sum = count % 2 != 0 ? x[count - 1] : 0;
    int64_t squares = int32_t{sum * sum};
    int32_t pair = 0;
    count /= 2;
    asm(HARCORE_REPEAT("ldr %[w], [%[x]], #4\nsmlad %[sum], %[w], %[ones], %[sum]\n"  //
                       HARCORE_ADD_64("smlald", "squares", "w", "w"))
        : [x] "+&r"(x), [n] "+&r"(count), [sum] "+&r"(sum), [squares] "+&r"(squares), [w] "=&r"(pair)
        : [ones] "r"(kOnes)
        : "cc", "memory");
    out[0] = static_cast<uint64_t>(int64_t{sum});
    out[1] = static_cast<uint64_t>(squares);
  }

  [[gnu::noinline]] static void shape(const int16_t* x, size_t count, uint64_t* out) {
// Takes the next value into `now`, and uses up `before`.
#define HARCORE_SHAPE(now, before)                                                             \
  "ldrsh %[" now "], [%[x]], #2\nsub %[t], %[" now "], %[" before "]\n"                        \
  "mul %[" before "], %[" before "], %[" now "]\n" HARCORE_ADD_64("smlal", "slopes", "t", "t") \
      HARCORE_ADD_64("smlal", "twists", before, "t") "mul %[t], %[" now "], %[" now "]\n"      \
          HARCORE_ADD_64("smlal", "cubes", "t", now)
    int64_t cubes = 0;
    int64_t slopes = 0;
    int64_t twists = 0;
    int32_t a = x[-1];
    int32_t b = 0;
    int32_t spare = 0;
    asm("subs %[n], #4\nbmi 2f\n1:\n" HARCORE_SHAPE("b", "a") HARCORE_SHAPE("a", "b")  //
        HARCORE_SHAPE("b", "a") HARCORE_SHAPE("a", "b")                                //
        "subs %[n], #4\nbpl 1b\n2:\nadds %[n], #4\nbeq 4f\n3:\n" HARCORE_SHAPE("b", "a")
        "mov %[a], %[b]\nsubs %[n], #1\nbne 3b\n4:\n"
        : [x] "+r"(x), [n] "+r"(count), [cubes] "+r"(cubes), [slopes] "+r"(slopes),
          [twists] "+r"(twists), [a] "+r"(a), [b] "=&r"(b), [t] "=&r"(spare)
        :
        : "cc", "memory");
    write(cubes, slopes, twists, out);
  }

  [[gnu::noinline]] static void products(const int16_t* a, const int16_t* b, size_t count,
                                         uint64_t* out) {
    int64_t sum = 0;
    if (reinterpret_cast<uintptr_t>(a) % 4 != 0) {
      sum = int32_t{*a++ * *b++};
      --count;
    }
    const int16_t* const end = a + count;
    for (const int16_t* whole = end - (count % 8); a != whole;) sum = add_products<true>(a, b, sum);
#pragma GCC unroll 1
    for (; end - a > 1; a += 2, b += 2) sum = __smlald(pair_at(a), pair_at(b), sum);
    *out = static_cast<uint64_t>(a != end ? sum + int32_t{*a * *b} : sum);
  }

  [[gnu::noinline]] static void lagged_products(const int16_t* a, const int16_t* b, size_t count,
                                                uint64_t* out) {
    int64_t same = 0;
    int64_t early = 0;
    int64_t late = 0;
    if (count % 2 != 0) {
      same = int32_t{*a * *b};
      early = int32_t{a[-1] * *b};
      late = int32_t{*a++ * b++[-1]};
    }
    int32_t own = 0;
    int32_t other = 0;
    count /= 2;
    asm(HARCORE_REPEAT("ldr %[u], [%[a]], #4\nldr %[v], [%[b], #-2]\n"                       //
                       HARCORE_ADD_64("smlald", "late", "u", "v") "ldr %[v], [%[b]], #4\n"   //
                       HARCORE_ADD_64("smlald", "same", "u", "v") "ldr %[u], [%[a], #-6]\n"  //
                       HARCORE_ADD_64("smlald", "early", "u", "v"))
        : [a] "+r"(a), [b] "+r"(b), [n] "+r"(count), [same] "+r"(same), [early] "+r"(early),
          [late] "+r"(late), [u] "=&r"(own), [v] "=&r"(other)
        :
        : "cc", "memory");
    write(same, early, late, out);
  }

  [[gnu::noinline]] static Extremes<int16_t> extremes(const int16_t* x, size_t count) {
#define HARCORE_EXTREMES(w)                                  \
  "ssub16 r6, " w ", %[low]\nsel %[low], %[low], " w "\n" \
  "ssub16 r6, " w ", %[high]\nsel %[high], " w ", %[high]\n"
    // The last value stands in for a half that is left over.
    auto lowest = static_cast<int32_t>(static_cast<uint16_t>(x[count - 1]) * 0x10001U);
    int32_t highest = lowest;
    count /= 2;
    asm("subs %[n], #4\nbmi 2f\n1:\nldmia %[x]!, {r2, r3, r4, r5}\n"  //
        HARCORE_EXTREMES("r2") HARCORE_EXTREMES("r3") HARCORE_EXTREMES("r4") HARCORE_EXTREMES("r5")
        "subs %[n], #4\nbpl 1b\n2:\nadds %[n], #4\nbeq 4f\n3:\nldr r2, [%[x]], #4\n"  //
        HARCORE_EXTREMES("r2") "subs %[n], #1\nbne 3b\n4:\n"
        : [x] "+r"(x), [n] "+r"(count), [low] "+r"(lowest), [high] "+r"(highest)
        :
        : "r2", "r3", "r4", "r5", "r6", "cc", "memory");
    return {smaller(static_cast<int16_t>(lowest), static_cast<int16_t>(shifted_down(lowest, 16))),
            larger(static_cast<int16_t>(highest), static_cast<int16_t>(shifted_down(highest, 16)))};
  }

  /// Each pass takes two levels, and writes the second's totals.
  [[gnu::noinline]] static void octaves(const int16_t* x, size_t count, uint32_t levels,
                                        int32_t* work, uint64_t* out) {
    if (levels > 1) two_levels(x, count / 2, work, out + 1);
    if (levels > 3) two_levels(work, count / 8, work, out + 3);
    if (levels > 5) out[5] = next_octave(work, count / 32, work);
  }

  static void gather(const int16_t* from, size_t stride, size_t count, int16_t* to) {
    int32_t value = 0;
    if (count % 2 != 0) to[count - 1] = from[(count - 1) * stride];
    count /= 2;
    asm volatile(HARCORE_REPEAT("ldrh %[v], [%[from]]\nstrh %[v], [%[to]], #2\n"
                                "ldrh %[v], [%[from], %[stride]]\nstrh %[v], [%[to]], #2\n"
                                "add %[from], %[from], %[stride], lsl #1\n")
                 : [from] "+&r"(from), [to] "+&r"(to), [n] "+&r"(count), [v] "=&r"(value)
                 : [stride] "r"(2 * stride)
                 : "cc", "memory");
  }

  static void move_down(int16_t* to, size_t step, size_t count) {
    const int16_t* from = to + step;
    count = (count + 1) / 2;
    asm volatile(
        "tst %[from], #2\nbne 3f\nsubs %[n], #4\nbmi 2f\n1:\nldmia %[from]!, {r2, r3, r4, r5}\n"
        "stmia %[to]!, {r2, r3, r4, r5}\nsubs %[n], #4\nbpl 1b\n2:\nadds %[n], #4\nbeq 4f\n"
        "3:\nldr r2, [%[from]], #4\nstr r2, [%[to]], #4\nsubs %[n], #1\nbne 3b\n4:\n"
        : [from] "+r"(from), [to] "+r"(to), [n] "+r"(count)
        :
        : "r2", "r3", "r4", "r5", "cc", "memory");
  }

 private:
  static constexpr int32_t kOnes = 0x10001;

  /// The finer level has `count` blocks, each two values.
  template <class Finer>
  HARCORE_PRIMITIVE static void two_levels(const Finer* x, size_t count, int32_t* totals,
                                           uint64_t* out) {
// `a` and `b` take the next two blocks' totals, and `fine` and `coarse` hold each level's last.
#define HARCORE_TWO_LEVELS                                                                   \
  "sub %[fine], %[a], %[fine]\n" HARCORE_ADD_64("smlal", "first", "fine", "fine")            \
  "sub %[fine], %[b], %[a]\n" HARCORE_ADD_64("smlal", "first", "fine", "fine")               \
  "mov %[fine], %[b]\nadd %[a], %[a], %[b]\nsub %[b], %[a], %[coarse]\nmov %[coarse], %[a]\n" \
  HARCORE_ADD_64("smlal", "second", "b", "b") "str %[a], [%[out]], #4\nsubs %[n], #1\nbne 1b\n"
#define HARCORE_TWO_LEVELS_OUTPUTS                                                              \
  [x] "+&r"(x), [out] "+&r"(totals), [n] "+&r"(turns), [first] "+&r"(first),                    \
      [second] "+&r"(second), [fine] "+&r"(fine), [coarse] "+&r"(coarse), [a] "=&r"(a), [b] "=&r"(b)
    int64_t first = 0;
    int64_t second = 0;
    if (size_t turns = count / 2) {
      int32_t fine = block(x, 0);
      int32_t coarse = fine + block(x, 1);
      int32_t a = 0;
      int32_t b = 0;
      if constexpr (sizeof(Finer) == 2) {
        asm volatile("1:\nldrd %[a], %[b], [%[x]], #8\nsmuad %[a], %[a], %[ones]\n"
                     "smuad %[b], %[b], %[ones]\n" HARCORE_TWO_LEVELS
                     : HARCORE_TWO_LEVELS_OUTPUTS
                     : [ones] "r"(kOnes)
                     : "cc", "memory");
      } else {
        int32_t spare = 0;
        asm volatile("1:\nldrd %[a], %[b], [%[x]], #8\nadd %[a], %[a], %[b]\n"
                     "ldrd %[b], %[t], [%[x]], #8\nadd %[b], %[b], %[t]\n" HARCORE_TWO_LEVELS
                     : HARCORE_TWO_LEVELS_OUTPUTS, [t] "=&r"(spare)
                     :
                     : "cc", "memory");
      }
      const int32_t gap = count % 2 != 0 ? block(x, 0) - fine : 0;
      first += int64_t{gap} * gap;
    }
    out[0] = static_cast<uint64_t>(first);
    out[1] = static_cast<uint64_t>(second);
  }

  template <class Finer>
  HARCORE_PRIMITIVE static int32_t block(const Finer* x, size_t index) {
    return x[2 * index] + x[(2 * index) + 1];
  }
};

}  // namespace harcore::dsp
// NOLINTEND(misc-const-correctness)
