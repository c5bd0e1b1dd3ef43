#pragma once

#include <arm_acle.h>
#include <stddef.h>
#include <stdint.h>

#include "harcore/numeric/isa/dsp.hpp"
#include "harcore/numeric/isa/plain_spans.hpp"

// clang-format off
// Each loop is one piece of assembly, since compilers spill these sums or unroll them at length.
// NOLINTBEGIN(misc-const-correctness, *-non-const-parameter): it does not see what assembly writes

/// Takes %[n] steps, `four` to a turn and then `one`. It leaves %[n] changed.
#define HARCORE_IN_FOURS(four, one)                          \
  "subs %[n], #4\nbmi 2f\n1:\n" four "subs %[n], #4\nbpl 1b\n" \
  "2:\nadds %[n], #4\nbeq 4f\n3:\n" one "subs %[n], #1\nbne 3b\n4:\n"
#define HARCORE_REPEAT(step) HARCORE_IN_FOURS(step step step step, step)
#define HARCORE_ADD_64(operation, sum, a, b) \
  operation " %Q[" sum "], %R[" sum "], %[" a "], %[" b "]\n"

namespace harcore::dsp {

/// As plain::SpanKernels. Most take two values in a word, which need not be aligned.
struct SpanKernels : plain::SpanKernels {
  [[gnu::noinline]] static void totals(const int16_t* x, size_t count, uint64_t* out) {
#define HARCORE_TOTALS(w) "smlad %[sum], " w ", %[ones], %[sum]\nsmlald %Q[squares], %R[squares], " w ", " w "\n"
    int32_t sum = 0;
    if (reinterpret_cast<uintptr_t>(x) % 4 != 0) {
      sum = *x++;
      --count;
    }
    const int32_t last = count % 2 != 0 ? x[count - 1] : 0;
    int64_t squares = (int64_t{sum} * sum) + (int64_t{last} * last);
    sum += last;
    count /= 2;
    asm(HARCORE_IN_FOURS("ldmia %[x]!, {r2, r3, r4, r5}\n" HARCORE_TOTALS("r2") HARCORE_TOTALS("r3")
                         HARCORE_TOTALS("r4") HARCORE_TOTALS("r5"),
                         "ldr r2, [%[x]], #4\n" HARCORE_TOTALS("r2"))
        : [x] "+&r"(x), [n] "+&r"(count), [sum] "+&r"(sum), [squares] "+&r"(squares)
        : [ones] "r"(kOnes)
        : "r2", "r3", "r4", "r5", "cc", "memory");
    out[0] = static_cast<uint64_t>(int64_t{sum});
    out[1] = static_cast<uint64_t>(squares);
  }

  /// Sums x^2 (x' - x"), where x" is the next value, and x x'. With the terms at the ends those give
  /// the twists and the slopes, for one multiplication less.
  [[gnu::noinline]] static void shape(const int16_t* x, size_t count, uint64_t* out) {
// Takes the value after `now` into `next`, and uses up `before`.
#define HARCORE_SHAPE(before, now, next)                                                  \
  "ldrsh %[" next "], [%[x], #2]!\n" HARCORE_ADD_64("smlal", "lags", before, now)        \
  "sub %[" before "], %[" before "], %[" next "]\nmul %[t], %[" now "], %[" now "]\n"    \
  HARCORE_ADD_64("smlal", "twists", "t", before) HARCORE_ADD_64("smlal", "cubes", "t", now)
    int32_t a = x[-1];
    int32_t b = x[0];
    int64_t cubes = 0;
    int64_t lags = 0;
    const int32_t first_square = a * a;
    int64_t twists = int64_t{first_square} * -b;
    out[1] = (2 * out[-1]) + static_cast<uint32_t>(first_square);
    int32_t c = 0;
    int32_t spare = 0;
    asm("subs %[n], #6\nbmi 2f\n1:\n"
        HARCORE_SHAPE("a", "b", "c") HARCORE_SHAPE("b", "c", "a") HARCORE_SHAPE("c", "a", "b")
        HARCORE_SHAPE("a", "b", "c") HARCORE_SHAPE("b", "c", "a") HARCORE_SHAPE("c", "a", "b")
        "subs %[n], #6\nbpl 1b\n2:\nadds %[n], #6\nbeq 4f\n3:\n" HARCORE_SHAPE("a", "b", "c")
        "mov %[a], %[b]\nmov %[b], %[c]\nsubs %[n], #1\nbne 3b\n4:\n"
        : [x] "+r"(x), [n] "+r"(count), [cubes] "+r"(cubes), [lags] "+r"(lags),
          [twists] "+r"(twists), [a] "+r"(a), [b] "+r"(b), [c] "=&r"(c), [t] "=&r"(spare)
        :
        : "cc", "memory");
    const int32_t last_square = a * a;
    write(cubes, static_cast<int64_t>(out[1]) - last_square - (2 * lags),
          twists + (int64_t{last_square} * b), out);
  }

  [[gnu::noinline]] static void products(const int16_t* a, const int16_t* b, size_t count,
                                         uint64_t* out) {
    int64_t sum = 0;
    if (reinterpret_cast<uintptr_t>(a) % 4 != 0) {
      sum = int32_t{*a++ * *b++};
      --count;
    }
    if (count % 2 != 0) sum += int32_t{a[count - 1] * b[count - 1]};
    count /= 2;
    // In halves, since a frame pointer leaves no two neighbouring registers free.
    auto low = static_cast<uint32_t>(sum);
    auto high = static_cast<uint32_t>(static_cast<uint64_t>(sum) >> 32);
    asm(HARCORE_IN_FOURS(HARCORE_LOAD_GROUPS HARCORE_EACH_WORD(HARCORE_SMLALD),
                         "ldr r2, [%[a]], #4\nldr r6, [%[b]], #4\n" HARCORE_SMLALD("r2", "r6"))
        : [a] "+r"(a), [b] "+r"(b), [n] "+r"(count), [low] "+r"(low), [high] "+r"(high)
        :
        : HARCORE_LOADED, "cc", "memory");
    *out = static_cast<uint64_t>(joined(low, high));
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
    // Each word of b serves twice, so the late products lag by one more, and their ends are mended.
    int32_t own = 0;
    int32_t other = pair_at(b - 2);
    late -= int32_t{a[-1] * b[-2]};
    count /= 2;
    asm(HARCORE_REPEAT("ldr %[u], [%[a], #-2]\n" HARCORE_ADD_64("smlald", "late", "u", "v")
                       "ldr %[v], [%[b]], #4\n" HARCORE_ADD_64("smlald", "early", "u", "v")
                       "ldr %[u], [%[a]], #4\n" HARCORE_ADD_64("smlald", "same", "u", "v"))
        : [a] "+r"(a), [b] "+r"(b), [n] "+r"(count), [same] "+r"(same), [early] "+r"(early),
          [late] "+r"(late), [u] "=&r"(own), [v] "+r"(other)
        :
        : "cc", "memory");
    late += int32_t{a[-1] * b[-2]};
    write(same, early, late, out);
  }

  [[gnu::noinline]] static Extremes<int32_t> extremes(const int16_t* x, size_t count) {
#define HARCORE_EXTREMES(lower, higher)                               \
  "ssub16 r6, " lower ", %[low]\nsel %[low], %[low], " lower "\n" \
  "ssub16 r6, " higher ", %[high]\nsel %[high], " higher ", %[high]\n"
// Ordering two words first saves a comparison.
#define HARCORE_ORDERED_EXTREMES(a, b) \
  "ssub16 r6, " a ", " b "\nsel r12, " b ", " a "\nsel " a ", " a ", " b "\n" HARCORE_EXTREMES("r12", a)
    // The first and last values begin the search, and the rest is in whole words.
    const auto ends = static_cast<int32_t>(static_cast<uint16_t>(*x) | (uint32_t{static_cast<uint16_t>(x[count - 1])} << 16));
    int32_t lowest = ends;
    int32_t highest = ends;
    const size_t skipped = reinterpret_cast<uintptr_t>(x) / 2 % 2;
    x += skipped;
    count = (count - skipped) / 2;
    asm(HARCORE_IN_FOURS("ldmia %[x]!, {r2, r3, r4, r5}\n" HARCORE_ORDERED_EXTREMES("r2", "r3")
                         HARCORE_ORDERED_EXTREMES("r4", "r5"),
                         "ldr r2, [%[x]], #4\n" HARCORE_EXTREMES("r2", "r2"))
        : [x] "+r"(x), [n] "+r"(count), [low] "+r"(lowest), [high] "+r"(highest)
        :
        : "r2", "r3", "r4", "r5", "r6", "r12", "cc", "memory");
    return {smaller<int32_t>(static_cast<int16_t>(lowest), shifted_down(lowest, 16)),
            larger<int32_t>(static_cast<int16_t>(highest), shifted_down(highest, 16))};
  }

  /// Each pass takes two levels, and writes the second's totals.
  [[gnu::noinline]] static void octaves(const int16_t* x, size_t count, uint32_t levels,
                                        int32_t* work, uint64_t* out) {
    if (levels > 1) two_levels(x, count / 2, work, out + 1);
    if (levels > 3) two_levels(work, count / 8, work, out + 3);
    if (levels > 5) out[5] = next_octave(work, count / 32, work);
  }

  /// Two channels of two samples are read as two words, and written as two.
  static void gather_two(const int16_t* from, size_t stride, size_t count, int16_t* to,
                         int16_t* next_to) {
    if (count % 2 != 0) {
      *to++ = from[0];
      *next_to++ = from[1];
      from += stride;
    }
    count /= 2;
    asm volatile(HARCORE_REPEAT("ldr r2, [%[from]]\nldr r3, [%[from], %[stride]]\n"
                                "add %[from], %[from], %[stride], lsl #1\n"
                                "pkhbt r4, r2, r3, lsl #16\nstr r4, [%[to]], #4\n"
                                "pkhtb r3, r3, r2, asr #16\nstr r3, [%[next]], #4\n")
                 : [from] "+&r"(from), [to] "+&r"(to), [next] "+&r"(next_to), [n] "+&r"(count)
                 : [stride] "r"(2 * stride)
                 : "r2", "r3", "r4", "cc", "memory");
  }

  static void move_down(int16_t* to, size_t step, size_t count) {
    const int16_t* from = to + step;
    count = (count + 1) / 2;
    asm volatile(
        "tst %[from], #2\nbne 3f\n"
        HARCORE_IN_FOURS("ldmia %[from]!, {r2, r3, r4, r5}\nstmia %[to]!, {r2, r3, r4, r5}\n",
                         "ldr r2, [%[from]], #4\nstr r2, [%[to]], #4\n")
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
// Takes the next two blocks' totals into `a` and `b`, and uses up each level's last total. It leaves
// the new ones in `b` and `a`.
#define HARCORE_TWO_LEVELS(take, a, b, fine, coarse)                                             \
  take(a, b) "sub %[" fine "], %[" a "], %[" fine "]\n" HARCORE_ADD_64("smlal", "first", fine, fine) \
  "sub %[" fine "], %[" b "], %[" a "]\n" HARCORE_ADD_64("smlal", "first", fine, fine)           \
  "add %[" a "], %[" a "], %[" b "]\nsub %[" coarse "], %[" a "], %[" coarse "]\n"                \
  HARCORE_ADD_64("smlal", "second", coarse, coarse) "str %[" a "], [%[out]], #4\n"
// The registers swap parts on each step, and an odd number of steps begins with the second.
#define HARCORE_EACH_STEP(take)                                                                  \
  asm volatile("mov %[a], %[c]\nmov %[b], %[f]\ntst %[n], #1\nbne 2f\n"                          \
               "1:\n" HARCORE_TWO_LEVELS(take, "a", "b", "f", "c")                               \
               "2:\n" HARCORE_TWO_LEVELS(take, "c", "f", "b", "a") "subs %[n], #2\nbgt 1b\n"     \
               : [x] "+&r"(x), [out] "+&r"(totals), [n] "+&r"(steps), [first] "+&r"(first),      \
                 [second] "+&r"(second), [f] "+&r"(fine), [c] "+&r"(coarse), [a] "=&r"(a),       \
                 [b] "=&r"(b), [t] "+&r"(spare)                                                  \
               :                                                                                 \
               : "cc", "memory")
#define HARCORE_TAKE_HALVES(a, b) \
  "ldrd %[" a "], %[" b "], [%[x]], #8\nsmuad %[" a "], %[" a "], %[t]\nsmuad %[" b "], %[" b "], %[t]\n"
#define HARCORE_TAKE_WORDS(a, b)                                          \
  "ldrd %[" a "], %[" b "], [%[x]], #8\nadd %[" a "], %[" a "], %[" b "]\n" \
  "ldrd %[" b "], %[t], [%[x]], #8\nadd %[" b "], %[" b "], %[t]\n"
    int64_t first = 0;
    int64_t second = 0;
    if (size_t steps = count / 2) {
      int32_t fine = block(x, 0);
      int32_t coarse = fine + block(x, 1);
      int32_t a = 0;
      int32_t b = 0;
      int32_t spare = kOnes;
      if constexpr (sizeof(Finer) == 2) {
        HARCORE_EACH_STEP(HARCORE_TAKE_HALVES);
      } else {
        HARCORE_EACH_STEP(HARCORE_TAKE_WORDS);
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
// NOLINTEND(misc-const-correctness, *-non-const-parameter)
