#pragma once

#include "simd/isa/target.hpp"

// Between rows in memory and vectors that have a row in each lane.

namespace harcore::simd::HARCORE_TARGET {

template <class V>
inline constexpr size_t kLanesOf = sizeof(V) / sizeof(V{}[0]);

/// Lanes from a and b in turn: from their first halves, or else their second.
template <size_t Half, class V, size_t... Lane>
HARCORE_KERNEL_INLINE V zipped(V a, V b) {
  constexpr size_t kCount = kLanesOf<V>;
  if constexpr (sizeof...(Lane) < kCount) {
    return zipped<Half, V, Lane..., sizeof...(Lane)>(a, b);
  } else {
    return __builtin_shufflevector(a, b,
                                   ((Half * kCount / 2) + (Lane / 2) + (Lane % 2 * kCount))...);
  }
}

/// Each round of perfect shuffles moves one bit of a value's place from its vector to its lane.
template <class V>
HARCORE_KERNEL_INLINE void transpose(V* square) {
  constexpr size_t kCount = kLanesOf<V>;
#pragma GCC unroll 4
  for (size_t round = 1; round < kCount; round *= 2) {
    V next[kCount];
#pragma GCC unroll 8
    for (size_t i = 0; i < kCount / 2; ++i) {
      next[2 * i] = zipped<0>(square[i], square[i + (kCount / 2)]);
      next[(2 * i) + 1] = zipped<1>(square[i], square[i + (kCount / 2)]);
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < kCount; ++i) square[i] = next[i];
  }
}

/// Calls `square(first)` for squares that cover `length` values; the last may overlap. A length
/// too short for one gets `single(index)` instead.
template <size_t Count, class Square, class Single>
HARCORE_KERNEL_INLINE void in_squares(size_t length, const Square& square, const Single& single) {
  for (size_t at = 0; length < Count && at < length; ++at) single(at);
  for (size_t at = 0; length >= Count && at < length; at += Count)
    square(Min{}(at, length - Count));
}

/// Rows have `length` lanes' worth of T. Lanes past `count` repeat the last row.
template <class T, class V>
void rows_to_lanes(const T* const* rows, uint32_t count, size_t length, V* out) {
  constexpr uint32_t kCount = kLanesOf<V>;
  using Lane = decltype(+V{}[0]);
  constexpr size_t kEach = sizeof(V) / kCount / sizeof(T);
  const T* from[kCount];
  for (uint32_t lane = 0; lane < kCount; ++lane) from[lane] = rows[Min{}(lane, count - 1)];
  const auto square = [&](size_t first) {
    V held[kCount];
#pragma GCC unroll 16
    for (uint32_t lane = 0; lane < kCount; ++lane)
      held[lane] = load<V>(from[lane] + (first * kEach));
    transpose(held);
#pragma GCC unroll 16
    for (uint32_t i = 0; i < kCount; ++i) out[first + i] = held[i];
  };
  in_squares<kCount>(length, square, [&](size_t at) {
    for (uint32_t lane = 0; lane < kCount; ++lane)
      out[at][lane] = load<Lane>(from[lane] + (at * kEach));
  });
}

/// Writes the first `count` lanes of `column(0)`, `column(1)`, ... as rows.
template <class V, class Column, class T>
void lanes_to_rows(const Column& column, size_t length, uint32_t count, T* out) {
  constexpr uint32_t kCount = kLanesOf<V>;
  const auto square = [&](size_t first) {
    V held[kCount];
#pragma GCC unroll 16
    for (uint32_t i = 0; i < kCount; ++i) held[i] = column(first + i);
    transpose(held);
#pragma GCC unroll 16
    for (uint32_t lane = 0; lane < kCount; ++lane) {
      const auto row = __builtin_convertvector(held[lane], Vector<T, kCount>);
      if (lane < count) store(row, out + (lane * length) + first);
    }
  };
  in_squares<kCount>(length, square, [&](size_t at) {
    const V values = column(at);
    for (uint32_t lane = 0; lane < count; ++lane) {
      out[(lane * length) + at] = static_cast<T>(values[lane]);
    }
  });
}

}  // namespace harcore::simd::HARCORE_TARGET
