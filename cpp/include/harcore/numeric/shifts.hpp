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

/// The top 32 bits of the 64-bit product.
[[gnu::always_inline]] inline int32_t signed_high_product(int32_t a, int32_t b) {
  if constexpr (cpu::kMultipliesTo64Bits)
    return static_cast<int32_t>(shifted_down(int64_t{a} * b, 32));
  const auto low = [](int32_t value) { return static_cast<uint16_t>(value); };
  const auto carried = static_cast<int32_t>((uint32_t{low(a)} * low(b)) >> 16);
  const int32_t first = (shifted_down(a, 16) * low(b)) + carried;
  const int32_t second = (low(a) * shifted_down(b, 16)) + low(first);
  return (shifted_down(a, 16) * shifted_down(b, 16)) + shifted_down(first, 16) +
         shifted_down(second, 16);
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
  [[nodiscard, gnu::always_inline]] int32_t operator()(int32_t value, int32_t limit) const {
    int32_t offset = 0;
    if (shift <= 32 || __builtin_sub_overflow(value, centre, &offset))
      return in_64_bits(value, limit);
    // The usual case needs only the product's high word.
    const int32_t result =
        shifted_down(shifted_down(signed_high_product(offset, multiplier), shift - 33) + 1, 1);
    const bool within = static_cast<uint32_t>(result + limit) <= 2 * static_cast<uint32_t>(limit);
    return __builtin_expect(static_cast<long>(within), 1) != 0 ? result : in_64_bits(value, limit);
  }

  /// The same, with no branch.
  [[nodiscard]] HARCORE_ONE_COPY int32_t in_64_bits(int32_t value, int32_t limit) const {
    const int64_t product = (int64_t{value} - centre) * multiplier;
    return static_cast<int32_t>(saturate<int64_t>(shifted_right(product, shift), limit));
  }
};

}  // namespace harcore
