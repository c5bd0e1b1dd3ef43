#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/numeric/floats.hpp"
#include "harcore/numeric/isa/abilities.hpp"

namespace harcore::plain {

/// Exact sums along a span of 1 to 2^14 int16 values, for any processor. Those for others derive
/// from it and give the same results. Each writes its sums to `out`, in two's complement. Below, x'
/// is the value before x, which is read for the first one too, and d is x - x'.
struct SpanKernels {
  /// The sums of x and x^2.
  HARCORE_ONE_COPY static void totals(const int16_t* x, size_t count, uint64_t* out) {
    int32_t sum = 0;
    uint64_t squares = 0;
    HARCORE_UNROLL
    for (size_t i = 0; i < count; ++i) {
      sum += x[i];
      squares += static_cast<uint32_t>(x[i] * x[i]);
    }
    out[0] = static_cast<uint64_t>(int64_t{sum});
    out[1] = squares;
  }

  /// The sums of x^3, d^2 and x x' d. `out` follows what `totals` wrote for this span.
  HARCORE_ONE_COPY static void shape(const int16_t* x, size_t count, uint64_t* out) {
    int64_t cubes = 0;
    int64_t slopes = 0;
    int64_t twists = 0;
    for (const int16_t* const end = x + count; x != end; ++x) {
      const int32_t slope = *x - x[-1];
      const int32_t square = *x * *x;
      const int32_t with_last = *x * x[-1];
      cubes += int64_t{square} * *x;
      slopes += int64_t{slope} * slope;
      twists += int64_t{with_last} * slope;
    }
    write(cubes, slopes, twists, out);
  }

  /// The sum of a b.
  HARCORE_ONE_COPY static void products(const int16_t* a, const int16_t* b, size_t count,
                                        uint64_t* out) {
    int64_t sum = 0;
    HARCORE_UNROLL
    for (size_t i = 0; i < count; ++i) sum += int32_t{a[i] * b[i]};
    *out = static_cast<uint64_t>(sum);
  }

  /// The sums of a b, a' b and a b'.
  static void lagged_products(const int16_t* a, const int16_t* b, size_t count, uint64_t* out) {
    products(a, b, count, out);
    products(a - 1, b, count, out + 1);
    products(a, b - 1, count, out + 2);
  }

  static Extremes<int32_t> extremes(const int16_t* x, size_t count) {
    Extremes<int16_t> found{*x, *x};
    HARCORE_UNROLL
    for (size_t i = 0; i < count; ++i)
      found = {smaller(found.lowest, x[i]), larger(found.highest, x[i])};
    return {found.lowest, found.highest};
  }

  /// For 1 <= k < levels <= 6, out[k] is the sum of squared differences between the totals of
  /// neighbouring blocks of 2^k values. `x` begins on a word, and `work` has room for count / 2.
  static void octaves(const int16_t* x, size_t count, uint32_t levels, int32_t* work,
                      uint64_t* out) {
    if (levels > 1) out[1] = next_octave(x, count / 2, work);
    for (uint32_t k = 2; k < levels; ++k) out[k] = next_octave(work, count >> k, work);
  }

  /// Copies `count` values that lie `stride` apart, and those that follow each to `next_to`.
  static void gather_two(const int16_t* from, size_t stride, size_t count, int16_t* __restrict to,
                         int16_t* __restrict next_to) {
    for (size_t i = 0; i < count; ++i, from += stride) {
      to[i] = from[0];
      next_to[i] = from[1];
    }
  }

  /// Copies `count` values to `to` from `step` places later, and may copy one more. `to` begins on
  /// a word.
  static void move_down(int16_t* to, size_t step, size_t count) {
    if constexpr (!cpu::kBranchesAreCheap) {
      __builtin_memmove(to, to + step, count * sizeof *to);
    } else {
      // Being volatile, it is not turned into a call to a memmove that may go byte by byte.
      const volatile int16_t* const from = to + step;
      HARCORE_UNROLL
      for (size_t i = 0; i < count; ++i) to[i] = from[i];
    }
  }

 protected:
  static void write(int64_t first, int64_t second, int64_t third, uint64_t* out) {
    out[0] = static_cast<uint64_t>(first);
    out[1] = static_cast<uint64_t>(second);
    out[2] = static_cast<uint64_t>(third);
  }

  /// Writes the totals of `count` pairs, and sums the squared differences between them.
  template <class T>
  HARCORE_ONE_COPY static uint64_t next_octave(const T* finer, size_t count, int32_t* totals) {
    int64_t sum = 0;
    int32_t before = count > 0 ? finer[0] + finer[1] : 0;
    for (const int32_t* const end = totals + count; totals != end; finer += 2) {
      const int32_t total = finer[0] + finer[1];
      sum += int64_t{total - before} * (total - before);
      *totals++ = before = total;
    }
    return static_cast<uint64_t>(sum);
  }
};

}  // namespace harcore::plain
