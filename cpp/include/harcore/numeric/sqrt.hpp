#pragma once

#include <stdint.h>

#include "harcore/numeric/isa/abilities.hpp"

namespace harcore {

// Each of the next three gives the largest integer whose square is at most `value`.

inline uint32_t sqrt_by_division(uint32_t value) {
  if (value == 0) return 0;
  // Newton's method stays above the root. It starts within 7%, so two steps end within one.
  const uint32_t half = static_cast<uint32_t>(32 - __builtin_clz(value)) / 2;
  uint32_t root = ((1U << half) + (value >> half)) / 2;
  for (int step = 0; step < 2; ++step) root = (root + (value / root)) / 2;
  return root > value / root ? root - 1 : root;
}

inline uint32_t sqrt_by_bits(uint32_t value) {
  uint32_t root = 0;
  for (uint32_t bit = 1U << 15; bit != 0; bit >>= 1) {
    if ((root | bit) * (root | bit) <= value) root |= bit;
  }
  return root;
}

inline uint32_t word_sqrt(uint32_t value) {
  if constexpr (cpu::kHasVectorDoubles && cpu::kRootBytes != 0) {
    // Through signed words, which every vector unit converts.
    const double exact = static_cast<int32_t>(value ^ 0x80000000U) + 0x1p31;
    return static_cast<uint32_t>(static_cast<int32_t>(__builtin_sqrt(exact)));
  }
  return cpu::kDivides ? sqrt_by_division(value) : sqrt_by_bits(value);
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
  if constexpr ((cpu::kRootBytes & sizeof value) != 0) return __builtin_sqrtf(value);
  return software_sqrt<float, uint32_t>(value);
}

inline double square_root(double value) {
  if constexpr ((cpu::kRootBytes & sizeof value) != 0) return __builtin_sqrt(value);
  return software_sqrt<double, uint64_t>(value);
}

}  // namespace harcore
