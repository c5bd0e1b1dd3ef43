#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/numeric/floats.hpp"
#include "harcore/numeric/isa/abilities.hpp"
#include "harcore/numeric/shifts.hpp"

namespace harcore {

/// A function from [0, 1] to [0, 1] as 64 straight pieces. Each word holds where its piece starts,
/// and in its low half how far it rises, both in Q16.
struct Pieces {
  uint32_t words[64]{};

  constexpr explicit Pieces(double (*function)(double)) {
    for (uint32_t i = 0; i < 64; ++i) {
      const uint32_t start = in_q16(function(i / 64.0));
      words[i] = (start << 16) | (in_q16(function((i + 1) / 64.0)) - start);
    }
  }

  /// One itself becomes the number just below.
  static constexpr uint32_t in_q16(double x) {
    return smaller<uint32_t>((static_cast<uint32_t>(x * 131072) + 1) / 2, 0xFFFF);
  }

  /// From Q32 to Q32.
  [[nodiscard]] constexpr uint32_t at(uint32_t x) const {
    const uint32_t word = words[x >> 26];
    return word + ((word & 0xFFFF) * ((x >> 10) & 0xFFFF));
  }

  /// The same for the fraction of a number in Q16.
  [[nodiscard]] constexpr uint32_t at_q16(uint32_t x) const {
    const uint32_t word = words[(x >> 10) % 64];
    return word + ((word & 0xFFFF) * (x % 1024) * 64);
  }
};

inline constexpr double kLn2 = 0.6931471805599453;

/// From the series of atanh.
constexpr double log2_of_one_plus(double x) {
  const double ratio = x / (x + 2);
  double series = 0;
  for (int odd = 15; odd > 0; odd -= 2) series = (series * ratio * ratio) + (1.0 / odd);
  return 2 * ratio * series / kLn2;
}

constexpr double exp2_less_one(double x) {
  double series = 0;
  for (int term = 12; term > 0; --term) series = (series + 1) * x * kLn2 / term;
  return series;
}

inline constexpr Pieces kLog2Pieces(log2_of_one_plus);
inline constexpr Pieces kExp2Pieces(exp2_less_one);

/// A number that is zero or positive, held as its logarithm to base two in Q16. Products, quotients
/// and roots then take one instruction each. Going in and coming out each err by under 5e-5.
struct Logarithm {
  static constexpr int32_t kOne = 1 << 16;
  /// Stands for zero. A product of seven of these still fits, and two roots leave it far below the
  /// logarithm of any number.
  static constexpr int32_t kZero = -(1 << 28);

  int32_t bits = kZero;

  HARCORE_ONE_COPY static Logarithm of(uint64_t number) {
    // Each case finds the place of the leading one, and the 32 bits after it.
    if constexpr (sizeof(size_t) == sizeof number) {
      const auto zeros = static_cast<uint32_t>(__builtin_clzll(number | 1));
      const Logarithm found = from(63 - zeros, static_cast<uint32_t>((number << zeros) >> 31));
      return number == 0 ? Logarithm{} : found;
    } else {
      const auto high = static_cast<uint32_t>(number >> 32);
      const auto low = static_cast<uint32_t>(number);
      if (high != 0) {
        const auto zeros = static_cast<uint32_t>(__builtin_clz(high));
        return from(63 - zeros, (high << zeros << 1) | (low >> (31 - zeros)));
      }
      if (low == 0) return {};
      const auto zeros = static_cast<uint32_t>(__builtin_clz(low));
      return from(31 - zeros, low << zeros << 1);
    }
  }

  /// The nearest whole number, which must be below 2^30.
  [[nodiscard]] HARCORE_ONE_COPY int32_t rounded() const {
    const auto places = static_cast<uint32_t>(29 - shifted_down(bits, 16));
    if (places > 31) return 0;
    const uint32_t q30 = (1U << 30) + (kExp2Pieces.at_q16(static_cast<uint32_t>(bits)) >> 2);
    return static_cast<int32_t>(((q30 >> places) + 1) / 2);
  }

  Logarithm operator*(Logarithm other) const { return {bits + other.bits}; }
  [[nodiscard]] Logarithm root() const { return {shifted_down(bits, 1)}; }
  /// Zero stays zero.
  [[nodiscard]] Logarithm inverse() const { return {bits < kZero / 16 ? kZero : -bits}; }

 private:
  static Logarithm from(uint32_t place, uint32_t fraction) {
    return {static_cast<int32_t>((place << 16) + (kLog2Pieces.at(fraction) >> 16))};
  }
};

}  // namespace harcore
