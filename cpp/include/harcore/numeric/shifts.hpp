#pragma once

#include <stdint.h>

#include "harcore/numeric/floats.hpp"
#include "harcore/numeric/isa/abilities.hpp"
#include "harcore/numeric/number_type.hpp"

// Integer scaling. All of the core's rounding and saturation of integers is here.

namespace harcore {

/// Divides by 2^bits, rounding down.
template <class T>
constexpr T shifted_down(T value, uint32_t bits) {
  return value >> bits;  // NOLINT(bugprone-signed-bitwise): GCC and Clang define it.
}

/// Divides by 2^bits, rounding half up. `value` must have room for that half.
template <class T>
constexpr T shifted_right(T value, uint32_t bits) {
  using Unsigned = typename Pick<sizeof(T) == 8, uint64_t, uint32_t>::Type;
  return shifted_down<T>(value + static_cast<T>((Unsigned{1} << bits) / 2), bits);
}

/// Limits `value` to what a signed integer of this many bits holds.
template <uint32_t Bits>
int32_t saturate_to_bits(int32_t value) {
  return static_cast<int32_t>(HARCORE_SATURATE(value, Bits));
}

/// (value - centre) * multiplier / 2^shift, rounded and saturated.
struct Rescale {
  static constexpr int32_t kMaxMultiplier = 1 << 30;
  static constexpr uint32_t kMaxShift = 62;

  int32_t centre;
  int32_t multiplier;
  uint32_t shift;

  /// Keeps the product within 2^32 * 2^30, and the half that rounds it within 2^61.
  [[nodiscard]] bool is_safe() const {
    return magnitude<int64_t>(multiplier) <= kMaxMultiplier && shift <= kMaxShift;
  }

  /// Takes any value to [-limit, limit]. Needs `is_safe`.
  [[nodiscard]] int32_t operator()(int32_t value, int32_t limit) const {
    const int64_t product = (int64_t{value} * multiplier) - (int64_t{centre} * multiplier);
    if (shift > 32) {
      // The usual case, in one word.
      return saturate(shifted_right(static_cast<int32_t>(shifted_down(product, 32)), shift - 32),
                      limit);
    }
    return static_cast<int32_t>(saturate<int64_t>(shifted_right(product, shift), limit));
  }
};

}  // namespace harcore
