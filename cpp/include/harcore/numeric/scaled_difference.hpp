#pragma once

#include <stdint.h>

#include "harcore/numeric/floats.hpp"
#include "harcore/numeric/shifts.hpp"

namespace harcore {

/// Finds with integers what ((x - centre) - low) * scale rounds to in floats, in a fifth of the
/// time that software floats take. The arguments are the floats' bits. Beyond 2^15 the result may
/// be a little out. Returns false if it cannot be sure, as for NaN or a value near a half.
///
/// It works in 1/256. There its own error is under 1.5, and within 2^15 so is the floats'.
[[gnu::always_inline]] inline bool round_scaled_difference(uint32_t x, uint32_t centre,
                                                           uint32_t low, uint32_t scale,
                                                           int32_t& rounded) {
  const auto exponent = [](uint32_t bits) { return bits << 1 >> 24; };
  // Zero and subnormal numbers are read as about 2^-127, which a scale below 2^101 cannot show.
  const auto mantissa = [](uint32_t bits, uint32_t places) {
    const auto size = static_cast<int32_t>(places < 32 ? ((bits << 8) | (1U << 31)) >> places : 0);
    return static_cast<int32_t>(bits) < 0 ? -size : size;
  };
  const uint32_t top = larger(exponent(x), exponent(centre));
  const uint32_t total = top + exponent(scale);
  if (total > 270 || exponent(scale) - 27 > 200) return false;
  int32_t difference =
      mantissa(x, 3 + top - exponent(x)) - mantissa(centre, 3 + top - exponent(centre));
  if (low != 0) {
    if (exponent(low) + 8 > top) return false;
    difference -= mantissa(low, 3 + top - exponent(low));
  }
  // The difference counts in 2^(top - 155), and the scale in 2^(its exponent - 157).
  const int32_t fine = shifted_down(signed_high_product(difference, mantissa(scale, 1)),
                                    smaller<uint32_t>(272 - total, 31));
  rounded = shifted_right(fine, 8);
  return ((static_cast<uint32_t>(fine) + 128 + 3) & 0xFF) > 6;
}

}  // namespace harcore
