#pragma once

#include <stdint.h>

// Base-two logarithms with 16 fraction bits, to within 4 in the last place. They use only integers,
// so every machine gives the same.

namespace harcore {

inline constexpr uint32_t kLog2Bits = 16;
/// Below the logarithm of any float.
inline constexpr int32_t kLog2OfZero = -160 * (1 << kLog2Bits);

/// log2(1 + i / 64), found a bit at a time by squaring. The last, which is 1, wraps round to 0.
struct Log2Table {
  uint16_t values[65] = {};

  constexpr Log2Table() {
    for (uint32_t i = 0; i < 64; ++i) {
      double number = 1 + (i / 64.0);
      uint32_t bits = 0;
      for (uint32_t place = 0; place <= kLog2Bits; ++place) {
        number *= number;
        bits = (2 * bits) + (number >= 2 ? 1 : 0);
        if (number >= 2) number /= 2;
      }
      values[i] = static_cast<uint16_t>((bits + 1) / 2);
    }
  }
};

inline constexpr Log2Table kLog2Table;

[[gnu::noinline]] inline int32_t log2_fixed(uint32_t value) {
  if (value == 0) return kLog2OfZero;
  const auto zeros = static_cast<uint32_t>(__builtin_clz(value));
  const uint32_t fraction = value << zeros << 1;
  const uint16_t* entry = kLog2Table.values + (fraction >> 26);
  const uint32_t rise = static_cast<uint16_t>(entry[1] - entry[0]);
  const uint32_t between = (rise * ((fraction >> 10) & 0xFFFF)) >> 16;
  return static_cast<int32_t>(((31 - zeros) << kLog2Bits) + entry[0] + between);
}

inline int32_t log2_fixed(uint64_t value) {
  const auto high = static_cast<uint32_t>(value >> 32);
  const auto excess = static_cast<uint32_t>(high == 0 ? 0 : 32 - __builtin_clz(high));
  return log2_fixed(static_cast<uint32_t>(value >> excess)) +
         static_cast<int32_t>(excess << kLog2Bits);
}

/// Of the magnitude. A subnormal number counts as zero, and infinity as 2^128.
inline int32_t log2_fixed(float value) {
  uint32_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof bits);
  const auto exponent = static_cast<int32_t>((bits >> 23) & 0xFF);
  if (exponent == 0) return kLog2OfZero;
  return log2_fixed((bits & 0x7FFFFF) | 0x800000) + ((exponent - 150) * (1 << kLog2Bits));
}

}  // namespace harcore
