#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/numeric/isa/chosen.hpp"
#include "harcore/numeric/number_type.hpp"

namespace harcore {

/// The values in a row of a model's matrix, which is padded so that each row begins on a word.
template <class T>
constexpr uint32_t padded(uint32_t count) {
  constexpr uint32_t kPerWord = 4 / sizeof(T);
  return (count + kPerWord - 1) / kPerWord * kPerWord;
}

/// Returns start + a . b, for `count` floats, int16 or int8 values.
/// Floats add their terms in order; a vector kernel keeps to that by giving each sum its own lane.
/// Integers add into 64 bits, or wrap in 32. `Aligned` promises that both begin on a word.
template <bool Aligned = true, class Sum, class A, class B>
HARCORE_PRIMITIVE Sum dot(const A* a, const B* b, uint32_t count, Sum start) {
  if constexpr (kIsFloat<A>) {
    HARCORE_UNROLL
    for (uint32_t i = 0; i < count; ++i) start += a[i] * b[i];
    return start;
  } else {
    using Total = typename Pick<sizeof(Sum) == 4, uint32_t, int64_t>::Type;
    auto sum = static_cast<Total>(start);
    if constexpr (!cpu::kCompilerVectorisesDots) {
      for (const A* whole = a + (count - (count % isa::kGroup)); a != whole;) {
        sum = isa::add_products<Aligned>(a, b, sum);
      }
      count %= isa::kGroup;
    }
    for (uint32_t i = 0; i < count; ++i) sum += static_cast<Total>(int32_t{a[i]} * int32_t{b[i]});
    return static_cast<Sum>(sum);
  }
}

/// The dot products, modulo 2^32, of `row` with `count` padded rows of int16 or int8, all aligned.
template <class T>
[[gnu::noinline]] void dots(const T* row, const T* rows, uint32_t features, uint32_t count,
                            uint32_t* out) {
  const size_t stride = padded<T>(features);
  const uint32_t* const end = out + count;
  isa::dots_in_pairs(row, rows, stride, out, end);
  for (; out != end; ++out, rows += stride) *out = dot(row, rows, features, uint32_t{0});
}

/// Whether a dot product with any row within `limit` stays in 32 bits.
template <class T>
[[gnu::cold]] bool dot_fits(const T* weights, uint32_t count, uint32_t limit, int32_t bias) {
  // At most 2^14 weights of 2^15.
  uint32_t total = 0;
  for (const T* const end = weights + count; weights != end; ++weights)
    total += static_cast<uint32_t>(magnitude<int32_t>(*weights));
  return (int64_t{total} * limit) + magnitude<int64_t>(bias) <= INT32_MAX;
}

inline float squared_distance(const float* a, const float* b, uint32_t count) {
  float sum = 0;
  HARCORE_UNROLL
  for (uint32_t i = 0; i < count; ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

}  // namespace harcore
