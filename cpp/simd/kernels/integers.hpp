#pragma once

#include "harcore/numeric/shifts.hpp"
#include "simd/isa/target.hpp"
#include "simd/kernels/transpose.hpp"

// Between integer lanes of 16, 32 and 64 bits. Wider lanes take two vectors.

namespace harcore::simd::HARCORE_TARGET {

using I16 = Vector<int16_t, 2 * size_t{kLanes}>;
using I64 = Vector<int64_t, kLanes / 2>;
using U64 = Vector<uint64_t, kLanes / 2>;

/// Its dot product with a pair is the pair's total.
inline constexpr int32_t kOnes = 0x10001;

HARCORE_KERNEL_INLINE I32 low_half(I32 pairs) { return as<I32>(as<U32>(pairs) << 16) >> 16; }

/// Lanes First, First + Stride, ... of a followed by b, wrapping round.
template <size_t First, size_t Stride, class V, size_t... Lane>
HARCORE_KERNEL_INLINE auto picked(V a, V b) {
  if constexpr (sizeof...(Lane) < kLanes) {
    return picked<First, Stride, V, Lane..., sizeof...(Lane)>(a, b);
  } else {
    return __builtin_shufflevector(a, b, ((First + (Lane * Stride)) % (2 * kLanesOf<V>))...);
  }
}

/// The first or second half of the lanes, as a vector of T.
template <class T>
HARCORE_KERNEL_INLINE Vector<T, kLanes / 2> widened(I32 values, size_t half) {
  const auto wide = __builtin_convertvector(values, Vector<T, kLanes>);
  Vector<T, kLanes / 2> both[2];
  __builtin_memcpy(both, &wide, sizeof both);
  return both[half];
}

HARCORE_KERNEL_INLINE F64 doubles_of(I32 values, size_t half) {
  return widened<double>(values, half);
}

/// Word `Field` of each of kLanes records of three words.
template <size_t Field>
HARCORE_KERNEL_INLINE I32 field_of_three(const void* records) {
  const auto part = [=](size_t index) {
    return load<I32>(static_cast<const char*>(records) + (index * sizeof(I32)));
  };
  I32 place{};
  for (uint32_t lane = 0; lane < kLanes; ++lane)
    place[lane] = static_cast<int32_t>((size_t{3} * lane) + Field);
  return place < 2 * kLanes ? picked<Field, 3>(part(0), part(1))
                            : picked<Field, 3>(part(2), part(2));
}

/// As Rescale, with one for each lane.
HARCORE_KERNEL_INLINE I32 rescaled(const Rescale* rescales, I32 values, int64_t limit) {
  static_assert(sizeof(Rescale) == 3 * sizeof(int32_t));
  Vector<int32_t, kLanes / 2> both[2];
#pragma GCC unroll 2
  for (size_t half = 0; half < 2; ++half) {
    const auto wide = [=](I32 words) { return widened<int64_t>(words, half); };
    const I64 product =
        (wide(values) - wide(field_of_three<0>(rescales))) * wide(field_of_three<1>(rescales));
    const I64 shift = wide(field_of_three<2>(rescales));
    const I64 result = (product + ((splat<I64>(int64_t{1}) << shift) >> 1)) >> shift;
    both[half] = __builtin_convertvector(
        Max{}(Min{}(result, splat<I64>(limit)), splat<I64>(-limit)), Vector<int32_t, kLanes / 2>);
  }
  return picked<0, 1>(both[0], both[1]);
}

/// 64 bits for each lane of an I32. They wrap.
struct Longs {
  U64 halves[2];

  static Longs of(I32 values) {
    return {{as<U64>(widened<int64_t>(values, 0)), as<U64>(widened<int64_t>(values, 1))}};
  }

  /// From whole numbers.
  static Longs of(F64 first, F64 second) {
    return {{as<U64>(__builtin_convertvector(first, I64)),
             as<U64>(__builtin_convertvector(second, I64))}};
  }

  Longs operator+(const Longs& b) const {
    return {{halves[0] + b.halves[0], halves[1] + b.halves[1]}};
  }
  Longs operator-(const Longs& b) const {
    return {{halves[0] - b.halves[0], halves[1] - b.halves[1]}};
  }
  Longs operator*(const Longs& b) const {
    return {{halves[0] * b.halves[0], halves[1] * b.halves[1]}};
  }
  Longs operator*(uint64_t b) const { return {{halves[0] * b, halves[1] * b}}; }

  /// As signed numbers, rounded towards zero.
  [[nodiscard]] F32 floats() const {
    Vector<float, kLanes / 2> both[2];
    for (size_t half = 0; half < 2; ++half) {
      const auto sign = as<U64>(as<I64>(halves[half]) >> 63);
      const U64 size = (halves[half] ^ sign) - sign;
      // Clearing the bit that would round it up leaves the 24 above it as they are.
      const U64 cut = size & ~(size >> 24);
      both[half] = __builtin_convertvector(as<I64>((cut ^ sign) - sign), Vector<float, kLanes / 2>);
    }
    return picked<0, 1>(both[0], both[1]);
  }
};

}  // namespace harcore::simd::HARCORE_TARGET
