#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/numeric/isa/abilities.hpp"

namespace harcore {

inline constexpr float kLargestFloat = 0x1.fffffep127F;

/// Adding this rounds a float below 2^22 to the nearest integer, which is then in its low bits.
inline constexpr float kRounder = 0x1.8p23F;

template <class T>
constexpr T magnitude(T value) {
  return value < 0 ? -value : value;
}

template <class T>
constexpr T smaller(T a, T b) {
  return a < b ? a : b;
}

template <class T>
constexpr T larger(T a, T b) {
  return a > b ? a : b;
}

template <class T>
struct Extremes {
  T lowest;
  T highest;
};

/// Limits `value` to [-bound, bound]. NaN becomes `bound`.
template <class T>
constexpr T saturate(T value, T bound) {
  return larger<T>(smaller(value, bound), -bound);
}

/// False if any value is NaN or of greater magnitude than `bound`. Magnitudes keep their order as
/// integers, with NaN above infinity, so this needs no floating point.
inline bool all_within(const float* values, size_t count, float bound) {
  uint32_t limit = 0;
  __builtin_memcpy(&limit, &bound, sizeof limit);
  // A magnitude above the limit borrows into the sign bit.
  const auto borrow = [=](size_t i) {
    uint32_t bits = 0;
    __builtin_memcpy(&bits, values + i, sizeof bits);
    return limit - (bits & 0x7FFFFFFFU);
  };
  uint32_t borrows = 0;
  size_t i = 0;
  // At -O2, GCC vectorises only a loop whose count it knows.
  for (; cpu::kHasVectorDoubles && i + 64 <= count; i += 64) {
    for (size_t k = 0; k < 64; ++k) borrows |= borrow(i + k);
  }
  for (; i < count; ++i) borrows |= borrow(i);
  return borrows >> 31 == 0;
}

}  // namespace harcore
