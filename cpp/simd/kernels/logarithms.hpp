#pragma once

#include "harcore/numeric/logarithm.hpp"
#include "simd/isa/target.hpp"

namespace harcore::simd::HARCORE_TARGET {

/// A Logarithm in each lane, to the bit.
struct Logarithms {
  I32 bits = splat<I32>(Logarithm::kZero);

  /// Of the magnitudes of whole numbers, cut to 24 bits: the table reads only 23.
  static Logarithms of(F32 numbers) {
    const auto size = as<U32>(absolute(numbers));
    const U32 found = (((size >> 23) - 127) << 16) + (at(kLog2Pieces, size << 9) >> 16);
    return {size == 0 ? Logarithms{}.bits : as<I32>(found)};
  }

  [[nodiscard]] I32 rounded() const {
    const auto places = as<U32>(29 - (bits >> 16));
    const U32 q30 = (1U << 30) + (at(kExp2Pieces, as<U32>(bits) << 16) >> 2);
    return places > 31 ? I32{} : as<I32>(((q30 >> (places & 31)) + 1) / 2);
  }

  Logarithms operator*(Logarithms other) const { return {bits + other.bits}; }
  [[nodiscard]] Logarithms root() const { return {bits >> 1}; }
  [[nodiscard]] Logarithms inverse() const {
    return {bits < Logarithm::kZero / 16 ? Logarithms{}.bits : -bits};
  }

 private:
  static U32 at(const Pieces& pieces, U32 x) {
    const U32 word = look_up(pieces.words, x >> 26);
    return word + ((word & 0xFFFF) * ((x >> 10) & 0xFFFF));
  }
};

}  // namespace harcore::simd::HARCORE_TARGET
