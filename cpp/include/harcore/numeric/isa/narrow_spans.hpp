#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/numeric/isa/plain_spans.hpp"
#include "harcore/numeric/shifts.hpp"

namespace harcore::narrow {

/// A sum of up to 2^15 words in two words, with no carries: the sum modulo 2^32, and that of the
/// terms' high halves, which falls short of it by less than 2^31.
struct SplitSum {
  uint32_t low = 0;
  int32_t high = 0;

  template <class Word>
  [[gnu::always_inline]] void add(Word term) {
    low += static_cast<uint32_t>(term);
    high += static_cast<int32_t>(shifted_down(term, 16));
  }

  [[nodiscard]] int64_t total() const {
    return (int64_t{high} * 65536) + (low - (static_cast<uint32_t>(high) << 16));
  }
};

/// As plain::SpanKernels, for a Cortex-M0. It multiplies only to 32 bits and has eight registers to
/// work in, so each loop takes one sum, and counts an offset in bytes up to zero.
struct SpanKernels : plain::SpanKernels {
  [[gnu::noinline]] static void shape(const int16_t* x, size_t count, uint64_t* out) {
    write(cubes(x, count), slopes(x, count), twists(x, count), out);
  }

  [[gnu::noinline]] static void products(const int16_t* a, const int16_t* b, size_t count,
                                         uint64_t* out) {
    SplitSum sum;
    ptrdiff_t offset = start_of(count);
    a += count;
    b += count;
    asm("" : "+r"(a), "+r"(b));
    do {
      sum.add(at(a, offset) * at(b, offset));
    } while (advance(offset));
    *out = static_cast<uint64_t>(sum.total());
  }

  static void lagged_products(const int16_t* a, const int16_t* b, size_t count, uint64_t* out) {
    products(a, b, count, out);
    products(a - 1, b, count, out + 1);
    products(a, b - 1, count, out + 2);
  }

  [[gnu::noinline]] static Extremes<int32_t> extremes(const int16_t* x, size_t count) {
    int32_t lowest = *x;
    int32_t highest = *x;
    ptrdiff_t offset = start_of(count);
    x += count;
    do {
      const int32_t value = at(x, offset);
      lowest = smaller(value, lowest);
      highest = larger(value, highest);
    } while (advance(offset));
    return {lowest, highest};
  }

  static void octaves(const int16_t* x, size_t count, uint32_t levels, int32_t* work,
                      uint64_t* out) {
    if (levels > 1) add_pairs(x, count / 2, work);
    for (uint32_t k = 1; k < levels; ++k) {
      if (k > 1) add_pairs(work, count >> k, work);
      out[k] = squared_gaps(work, count >> k);
    }
  }

 private:
  static ptrdiff_t start_of(size_t count) { return -2 * static_cast<ptrdiff_t>(count); }

  [[gnu::always_inline]] static int32_t at(const int16_t* end, ptrdiff_t offset) {
    return *reinterpret_cast<const int16_t*>(reinterpret_cast<const char*>(end) + offset);
  }

  /// The empty assembly stops a compiler from trading the offset for pointers.
  [[gnu::always_inline]] static bool advance(ptrdiff_t& offset) {
    asm volatile("" : "+r"(offset));
    offset += 2;
    return offset != 0;
  }

  /// A product within 2^30 is split at bit 15, so that each part times 17 bits fits a word.
  struct LongSum {
    SplitSum upper;
    SplitSum lower;

    [[gnu::always_inline]] void add(int32_t product, int32_t factor) {
      upper.add(shifted_down(product, 15) * factor);
      lower.add(static_cast<int32_t>(static_cast<uint32_t>(product) << 17 >> 17) * factor);
    }
    [[nodiscard]] int64_t total() const { return (upper.total() * 32768) + lower.total(); }
  };

  [[gnu::noinline]] static int64_t cubes(const int16_t* x, size_t count) {
    LongSum sum;
    ptrdiff_t offset = start_of(count);
    x += count;
    do {
      const int32_t value = at(x, offset);
      sum.add(value * value, value);
    } while (advance(offset));
    return sum.total();
  }

  [[gnu::noinline]] static int64_t slopes(const int16_t* x, size_t count) {
    SplitSum sum;
    int32_t before = x[-1];
    ptrdiff_t offset = start_of(count);
    x += count;
    do {
      const int32_t value = at(x, offset);
      const auto slope = static_cast<uint32_t>(value - before);
      sum.add(slope * slope);
      before = value;
    } while (advance(offset));
    return sum.total();
  }

  [[gnu::noinline]] static int64_t twists(const int16_t* x, size_t count) {
    LongSum sum;
    int32_t before = x[-1];
    ptrdiff_t offset = start_of(count);
    x += count;
    do {
      const int32_t value = at(x, offset);
      sum.add(value * before, value - before);
      before = value;
    } while (advance(offset));
    return sum.total();
  }

  template <class T>
  [[gnu::noinline]] static void add_pairs(const T* finer, size_t count, int32_t* totals) {
    for (const int32_t* const end = totals + count; totals != end; finer += 2)
      *totals++ = finer[0] + finer[1];
  }

  [[gnu::noinline]] static uint64_t squared_gaps(const int32_t* totals, size_t count) {
    SplitSum small;
    volatile uint64_t large = 0;  // Kept in memory, as it is rarely needed.
    for (; count > 1; --count, ++totals) {
      const auto gap = static_cast<uint32_t>(magnitude(totals[1] - totals[0]));
      if (gap >> 16 == 0) {
        small.add(gap * gap);
      } else {
        // A gap is within 2^21.
        const uint32_t low = gap & 0xFFFF;
        small.add(low * low);
        const uint32_t rest = (gap >> 16) * (gap + low);
        large = large + rest;
      }
    }
    return static_cast<uint64_t>(small.total()) + (large << 16);
  }
};

}  // namespace harcore::narrow
