#pragma once

#include "harcore/numeric/number_type.hpp"

// An application processor works on four floats at once, which a compiler seldom finds at -O2.
// Vectors are only ever used where kFourInAVector holds, so the functions here are templates.

namespace harcore {

using FourFloats = float __attribute__((vector_size(16)));

/// Whether four V are best taken as FourFloats. ARMv7's vectors would flush small numbers to zero.
template <class V>
inline constexpr bool kFourInAVector = false;
#if defined(__SSE2_MATH__) || defined(__aarch64__)
template <>
inline constexpr bool kFourInAVector<float> = true;
#endif

template <class V>
using FourOf = typename Pick<kFourInAVector<V>, FourFloats, V[4]>::Type;

template <class V>
[[gnu::always_inline]] inline FourOf<V> vector_at(const V* values) {
  FourOf<V> four;
  __builtin_memcpy(&four, values, sizeof four);
  return four;
}

template <class V>
[[gnu::always_inline]] inline void write_vector(FourOf<V> four, V* out) {
  __builtin_memcpy(out, &four, sizeof four);
}

/// These lanes of a followed by b.
template <int... Lanes, class Four>
[[gnu::always_inline]] inline Four shuffled(Four a, Four b) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, Lanes...);
#else
  return __builtin_shuffle(a, b, decltype(a < b){Lanes...});
#endif
}

template <class Four>
[[gnu::always_inline]] inline void transpose(Four (&square)[4]) {
  const Four low[2] = {shuffled<0, 4, 1, 5>(square[0], square[1]),
                       shuffled<0, 4, 1, 5>(square[2], square[3])};
  const Four high[2] = {shuffled<2, 6, 3, 7>(square[0], square[1]),
                        shuffled<2, 6, 3, 7>(square[2], square[3])};
  square[0] = shuffled<0, 1, 4, 5>(low[0], low[1]);
  square[1] = shuffled<2, 3, 6, 7>(low[0], low[1]);
  square[2] = shuffled<0, 1, 4, 5>(high[0], high[1]);
  square[3] = shuffled<2, 3, 6, 7>(high[0], high[1]);
}

/// The totals of neighbouring lanes, of a and then of b.
template <class Four>
[[gnu::always_inline]] inline Four add_pairs(Four a, Four b) {
  return shuffled<0, 2, 4, 6>(a, b) + shuffled<1, 3, 5, 7>(a, b);
}

template <class Four>
[[gnu::always_inline]] inline bool any_at_most(Four four, float bound) {
  const auto within = four <= bound;
  unsigned long long halves[2];
  __builtin_memcpy(halves, &within, sizeof halves);
  return (halves[0] | halves[1]) != 0;
}

}  // namespace harcore
