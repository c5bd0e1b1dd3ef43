#pragma once

#include <stdint.h>

#include "harcore/numeric/logarithm.hpp"

// Base-two logarithms with 16 fraction bits, to within 4 in the last place. They use only integers,
// so every machine gives the same.

namespace harcore {

inline constexpr uint32_t kLog2Bits = 16;
/// Below the logarithm of any float.
inline constexpr int32_t kLog2OfZero = -160 * (1 << kLog2Bits);

inline int32_t log2_fixed(uint64_t value) { return larger(Logarithm::of(value).bits, kLog2OfZero); }
inline int32_t log2_fixed(uint32_t value) { return log2_fixed(uint64_t{value}); }

/// Of the magnitude. A subnormal number counts as zero, and infinity as 2^128.
inline int32_t log2_fixed(float value) {
  uint32_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof bits);
  const auto exponent = static_cast<int32_t>((bits >> 23) & 0xFF);
  if (exponent == 0) return kLog2OfZero;
  return log2_fixed((bits & 0x7FFFFF) | 0x800000) + ((exponent - 150) * (1 << kLog2Bits));
}

}  // namespace harcore
