#pragma once

#include <stddef.h>
#include <stdint.h>

// Vector types, and the operations that the compiler gets right on every instruction set.
//
// Each other header in this folder supplies the rest, under the same names:
//   kLanes                     floats in a vector
//   kLevels, kQueryBias        the range of a code, and what `dot` needs added to a query's
//   kWordsPerStep              words of codes that `dot` and `absolute_differences` take
//   kQueryTile, kBlockTile     the scoring tile that fits in the registers
//   kShortlistRows, ...Vectors the same for a shortlist
//   load_first                 n < kLanes floats, then zeros, reading no further
//   store_first                n < kLanes floats, writing no further
//   multiply_add               a * b + c, fused or not
//   square_roots               of floats, and of doubles
//   next_axis                  x y z x y z ... to y z x y z x ...
//   store_bytes, store_halves  each lane as 8 or 16 bits, which hold it
//   store_chosen               the lanes in a mask, side by side, and anything up to a vector
//   lanes_at_most              a bit for each lane that is at most the limit
//   dot, absolute_differences  add to each lane the sum over its 8-bit codes
//   dot_pairs                  the same for two 16-bit codes, with wrap-round
//   look_up                    each lane's word in a table of 64
//   interleave                 a0 b0 a1 b1 ..., in two vectors

#define HARCORE_KERNEL_INLINE [[gnu::always_inline]] inline

namespace harcore::simd::HARCORE_TARGET {

template <class T, size_t Lanes>
struct VectorOf {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias.
  typedef T Type __attribute__((vector_size(Lanes * sizeof(T))));
};

template <class T, size_t Lanes>
using Vector = typename VectorOf<T, Lanes>::Type;

template <class V, class T>
HARCORE_KERNEL_INLINE V load(const T* from) {
  V vector;
  __builtin_memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class V, class T>
HARCORE_KERNEL_INLINE void store(V vector, T* to) {
  __builtin_memcpy(to, &vector, sizeof vector);
}

/// The same bits as another vector type.
template <class To, class From>
HARCORE_KERNEL_INLINE To as(From vector) {
  return reinterpret_cast<To>(vector);
}

template <class V, class T>
HARCORE_KERNEL_INLINE V splat(T value) {
  return value - V{};
}

struct Sum {
  template <class V>
  HARCORE_KERNEL_INLINE V operator()(V a, V b) const {
    return a + b;
  }
};

struct Min {
  template <class V>
  HARCORE_KERNEL_INLINE V operator()(V a, V b) const {
    return a < b ? a : b;
  }
};

struct Max {
  template <class V>
  HARCORE_KERNEL_INLINE V operator()(V a, V b) const {
    return a > b ? a : b;
  }
};

/// Combines half against half, until four lanes are left.
template <class T, class Combine, class V>
HARCORE_KERNEL_INLINE Vector<T, 4> fold_to_four(V vector) {
  constexpr size_t kCount = sizeof(V) / sizeof(T);
  if constexpr (kCount == 4) {
    return vector;
  } else {
    Vector<T, kCount / 2> halves[2];
    store(vector, halves);
    return fold_to_four<T, Combine>(Combine{}(halves[0], halves[1]));
  }
}

/// Combines all lanes.
template <class T, class Combine, class V>
HARCORE_KERNEL_INLINE T reduce(V vector) {
  using Four = Vector<T, 4>;
  Four four = fold_to_four<T, Combine>(vector);
  four = Combine{}(four, Four{four[2], four[3], four[0], four[1]});
  return Combine{}(four, Four{four[1], four[0], four[3], four[2]})[0];
}

}  // namespace harcore::simd::HARCORE_TARGET
