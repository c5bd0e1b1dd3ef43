// Compares this processor's integer kernels with the plain ones. Each function returns how many
// cases differ.

#include <stddef.h>
#include <stdint.h>

#include "harcore/features/fixed_affine.hpp"
#include "harcore/knn/distance.hpp"
#include "harcore/numeric/dot.hpp"
#include "harcore/numeric/isa/chosen.hpp"
#include "harcore/numeric/isa/plain_spans.hpp"

namespace {

using harcore::Extremes;
using harcore::Rescale;

constexpr size_t kLongest = 80;

uint32_t next_random(uint32_t& state) { return state = (state * 1664525U) + 1013904223U; }

/// Half of the values are at an end of the range.
template <class T, size_t Count>
void fill(T (&values)[Count], uint32_t& state, int32_t most) {
  for (T& value : values) {
    const uint32_t bits = next_random(state);
    const int32_t any = static_cast<int32_t>((bits >> 8) % static_cast<uint32_t>(2 * most)) - most;
    const int32_t end = bits >> 30 == 0 ? -most : most - 1;
    value = static_cast<T>(bits >> 31 == 0 ? end : any);
  }
}

struct Results {
  uint64_t sums[16];
  Extremes<int32_t> range;
  alignas(4) int16_t copies[2][kLongest + 4];
};

template <class Kernels>
void measure(const int16_t* a, const int16_t* b, size_t start, size_t count, Results& out) {
  __builtin_memset(&out, 0, sizeof out);
  int32_t work[kLongest];
  Kernels::totals(a + start, count, out.sums);
  Kernels::shape(a + start, count, out.sums + 2);
  Kernels::products(a + start, b + start, count, out.sums + 5);
  Kernels::lagged_products(a + start, b + start, count, out.sums + 6);
  Kernels::octaves(a, count, 6, work, out.sums + 9);
  out.range = Kernels::extremes(a + start, count);
  Kernels::gather_two(a + start, 3, count / 3, out.copies[0] + start, out.copies[1] + start);
}

template <class T>
uint32_t wrong_rows(uint32_t& state, int32_t most) {
  uint32_t wrong = 0;
  alignas(4) T rows[4 * kLongest];
  for (uint32_t count = 1; count <= kLongest; ++count) {
    fill(rows, state, most);
    const size_t stride = harcore::padded<T>(count);
    for (size_t i = count; i < stride; ++i) rows[i] = 0;
    uint32_t dots[3];
    harcore::dots(rows, rows + stride, count, 3, dots);
    for (size_t k = 0; k < 3; ++k) {
      const T* other = rows + ((k + 1) * stride);
      uint32_t dot = 0;
      int64_t squares = 0;
      for (size_t i = 0; i < count; ++i) {
        dot += static_cast<uint32_t>(rows[i] * other[i]);
        squares += int64_t{rows[i] - other[i]} * (rows[i] - other[i]);
      }
      const auto distance =
          harcore::ordered_distance<harcore::Metric::kEuclidean, int64_t>(rows, other, count);
      wrong += dots[k] != dot || distance != squares ? 1 : 0;
    }
  }
  return wrong;
}

}  // namespace

extern "C" uint32_t spans(uint32_t state) {
  uint32_t wrong = 0;
  alignas(4) int16_t a[kLongest + 6];
  alignas(4) int16_t b[kLongest + 6];
  for (size_t trial = 2; trial < 2 * (kLongest + 1); ++trial) {
    fill(a, state, trial % 3 == 0 ? 32768 : 20000);
    fill(b, state, 32768);
    Results own;    // NOLINT(*-member-init): filled next
    Results plain;  // NOLINT(*-member-init): filled next
    measure<harcore::SpanKernels>(a + 2, b + 2, trial % 2, trial / 2, own);
    measure<harcore::plain::SpanKernels>(a + 2, b + 2, trial % 2, trial / 2, plain);
    wrong += __builtin_memcmp(&own, &plain, sizeof own) != 0 ? 1 : 0;
  }
  return wrong;
}

extern "C" uint32_t rows(uint32_t state) {
  return wrong_rows<int16_t>(state, 16383) + wrong_rows<int8_t>(state, 128);
}

/// Among them are differences that overflow, short shifts, and results on each side of the limit.
extern "C" uint32_t rescaling(uint32_t state) {
  constexpr int32_t kLimit = 5;
  uint32_t wrong = 0;
  for (int trial = 0; trial < 40; ++trial) {
    Rescale scaling[kLongest];
    int32_t values[kLongest];
    for (size_t i = 0; i < kLongest; ++i) {
      values[i] = static_cast<int32_t>(next_random(state));
      scaling[i] = {static_cast<int32_t>(next_random(state)),
                    static_cast<int32_t>(next_random(state) >> 2) - (1 << 29),
                    i % 8 == 0 ? 32 : 55 + (next_random(state) >> 30)};
    }
    const harcore::FixedAffine affine{kLongest, kLongest, kLimit,  nullptr,
                                      scaling,  nullptr,  nullptr, nullptr};
    int32_t scratch[kLongest];
    int16_t out[kLongest];
    affine.apply(values, scratch, out);
    for (size_t i = 0; i < kLongest; ++i)
      wrong += out[i] != scaling[i].in_64_bits(values[i], kLimit) ? 1 : 0;
  }
  return wrong;
}
