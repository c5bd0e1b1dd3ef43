#pragma once

#include <stdint.h>

#include "harcore/numeric/isa/abilities.hpp"
#include "harcore/numeric/isa/root.hpp"

namespace harcore {

/// For a word with each number of leading zeros, a line that is within 0.8% of its root. From 1 to
/// 2 that is 0.4173 x + 0.5902.
struct RootLines {
  uint32_t slopes[33]{};  ///< In Q32.
  uint32_t starts[33]{};

  constexpr RootLines() {
    double root = 46340.95;  // Of 2^31.
    for (uint32_t zeros = 0; zeros <= 32; ++zeros, root /= 1.41421356) {
      slopes[zeros] = static_cast<uint32_t>(0.4173 * 0x1p32 / root);
      starts[zeros] = static_cast<uint32_t>(0.5902 * root) + 1;
    }
  }
};

inline constexpr RootLines kRootLines;

// Each of the next three gives the largest integer whose square is at most `value`.

inline uint32_t sqrt_by_division(uint32_t value) {
  const int zeros = value == 0 ? 32 : __builtin_clz(value);
  const uint32_t guess = static_cast<uint32_t>((uint64_t{value} * kRootLines.slopes[zeros]) >> 32) +
                         kRootLines.starts[zeros];
  // A step of Newton's method gives no less than the root, and from here at most two more.
  uint32_t root = (guess + (value / guess)) / 2;
  while (static_cast<int32_t>(value - (root * root)) < 0) --root;
  return root;
}

/// For i from 64 to 256, the root of i * 2^24 less 2^15, in halves, rounded up and modulo 2^16.
struct RootTable {
  uint16_t halves[193]{};

  constexpr RootTable() {
    uint64_t root = 65536;
    for (uint32_t i = 0; i <= 192; ++i) {
      for (uint64_t stride = 512; stride > 0; stride /= 2) {
        while ((root + stride - 1) * (root + stride - 1) < uint64_t{i + 64} << 26) root += stride;
      }
      halves[i] = static_cast<uint16_t>(root);
    }
  }
};

inline constexpr RootTable kRootTable;

inline uint32_t sqrt_by_table(uint32_t value) {
  uint32_t top = value;
  uint32_t places = 1;
  if (top >> 16 == 0) top <<= 16, places += 8;
  if (top >> 24 == 0) top <<= 8, places += 4;
  if (top >> 28 == 0) top <<= 4, places += 2;
  if (top >> 30 == 0) top <<= 2, places += 1;
  if (top == 0) return 0;
  // A chord of the table lies within half of a half below the root, and a half above it. With one
  // more half, it gives the answer or the next number.
  const uint16_t* const ends = kRootTable.halves + ((top >> 24) - 64);
  const uint32_t rise = static_cast<uint16_t>(ends[1] - ends[0]);
  const uint32_t root = (65537 + ends[0] + ((rise * (top << 8 >> 10)) >> 22)) >> places;
  return static_cast<int32_t>(value - (root * root)) < 0 ? root - 1 : root;
}

inline uint32_t word_sqrt(uint32_t value) {
  if constexpr (cpu::kHasVectorDoubles && cpu::kRootBytes != 0) {
    // Through signed words, which every vector unit converts.
    const double exact = static_cast<int32_t>(value ^ 0x80000000U) + 0x1p31;
    return static_cast<uint32_t>(static_cast<int32_t>(cpu::fpu_root(exact)));
  }
  return cpu::kDivides ? sqrt_by_division(value) : sqrt_by_table(value);
}

/// Correctly rounded, so a core with no FPU gives the host's bits. `value` is finite and >= 0.
/// `Bits` is the unsigned integer as wide as T.
template <class T, class Bits>
T software_sqrt(T value) {
  constexpr uint32_t kFraction = sizeof(T) == sizeof(float) ? 23 : 52;
  constexpr int32_t kBias = sizeof(T) == sizeof(float) ? 127 : 1023;
  constexpr Bits kImplicitOne = Bits{1} << kFraction;
  Bits bits = 0;
  __builtin_memcpy(&bits, &value, sizeof bits);
  if ((bits << 1) == 0) return value;

  auto exponent = static_cast<int32_t>(bits >> kFraction);
  Bits rest = bits & (kImplicitOne - 1);
  if (exponent == 0) {
    for (exponent = 1; rest < kImplicitOne; --exponent) rest <<= 1;
  }
  // Twice the result's biased exponent, plus one if the input's true exponent is odd.
  const auto doubled = static_cast<uint32_t>(exponent + kBias);
  rest = (rest | kImplicitOne) << (1 + (doubled & 1));
  // One bit more than is kept. A square root is never exactly halfway, so that bit decides.
  Bits root = 0;
  for (Bits bit = 2 * kImplicitOne; bit != 0; bit >>= 1, rest <<= 1) {
    if (rest < (2 * root) + bit) continue;
    rest -= (2 * root) + bit;
    root += bit;
  }
  bits = (Bits{(doubled >> 1) - 1} << kFraction) + ((root + 1) >> 1);
  __builtin_memcpy(&value, &bits, sizeof bits);
  return value;
}

inline float square_root(float value) {
  if constexpr ((cpu::kRootBytes & sizeof value) != 0) return cpu::fpu_root(value);
  return software_sqrt<float, uint32_t>(value);
}

inline double square_root(double value) {
  if constexpr ((cpu::kRootBytes & sizeof value) != 0) return cpu::fpu_root(value);
  return software_sqrt<double, uint64_t>(value);
}

}  // namespace harcore
