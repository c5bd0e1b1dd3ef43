#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/numeric/isa/plain.hpp"

namespace harcore {

/// 2^-f for f in [0, 1] is 1 + f (c0 + f (c1 + ...)), to within 3e-9.
inline constexpr double kExp2Terms[6] = {-0.693147085107,  0.240224657864,    -0.0554920718102,
                                         0.00958178555074, -0.00127709753748, 0.000109812435604};

/// 2^-t for t >= 0, to within 2e-7. From t = 64, and for NaN, it is 2^-64.
inline float negative_exp2(float t) {
  // Limiting the bits and not the float lets a compiler vectorise a loop of these.
  constexpr uint32_t kSixtyFour = 0x42800000;
  uint32_t bits = 0;
  __builtin_memcpy(&bits, &t, sizeof bits);
  bits &= 0x7FFFFFFFU;
  bits = bits < kSixtyFour ? bits : kSixtyFour;
  __builtin_memcpy(&t, &bits, sizeof t);

  const auto whole = static_cast<int32_t>(t);
  const float f = t - static_cast<float>(whole);
  float sum = 0;
  for (int i = 5; i >= 0; --i) sum = (sum + static_cast<float>(kExp2Terms[i])) * f;
  bits = static_cast<uint32_t>(127 - whole) << 23;
  float power = 0;
  __builtin_memcpy(&power, &bits, sizeof power);
  return (1 + sum) * power;
}

/// The fraction bits of both the argument and the result of the integer exponential.
inline constexpr uint32_t kExp2Bits = 24;

constexpr uint32_t fixed_exp2_term(int i) {
  return static_cast<uint32_t>((i % 2 == 0 ? -kExp2Terms[i] : kExp2Terms[i]) * 0x1p32);
}

inline constexpr uint32_t kFixedExp2Terms[6] = {fixed_exp2_term(0), fixed_exp2_term(1),
                                                fixed_exp2_term(2), fixed_exp2_term(3),
                                                fixed_exp2_term(4), fixed_exp2_term(5)};

/// The same in integers: any t in Q24, to a result from 0 to 2^24, within 2 in the last place.
HARCORE_PRIMITIVE int32_t negative_exp2_fixed(uint32_t t, const uint32_t* terms = kFixedExp2Terms) {
  if (t >> kExp2Bits > kExp2Bits) return 0;
  // The terms alternate in sign and fall, so each partial sum's magnitude is in [0, 1), in Q32.
  const uint32_t f = t << (32 - kExp2Bits);
  uint32_t sum = 0;
#pragma GCC unroll 6
  for (int i = 5; i >= 0; --i) sum = plain::high_product(terms[i] - sum, f);
  return static_cast<int32_t>(((1U << kExp2Bits) - (sum >> (32 - kExp2Bits))) >> (t >> kExp2Bits));
}

[[gnu::noinline]] inline void negative_exp2_in_place(uint32_t* values, size_t count) {
  // Read as data, the terms stay in registers; as constants, each takes up to four instructions.
  const volatile uint32_t* const stored = kFixedExp2Terms;
  const uint32_t terms[6] = {stored[0], stored[1], stored[2], stored[3], stored[4], stored[5]};
  for (size_t i = 0; i < count; ++i) {
    values[i] = static_cast<uint32_t>(negative_exp2_fixed(values[i], terms));
  }
}

}  // namespace harcore
