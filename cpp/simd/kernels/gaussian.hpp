#pragma once

#include "harcore/numeric/exp2.hpp"
#include "simd/isa/target.hpp"
#include "simd/kernels.hpp"
#include "simd/kernels/estimate.hpp"

namespace harcore::simd::HARCORE_TARGET {

/// 2^-t to within 2e-7, for t >= 0. It never falls below 2^-60.
HARCORE_KERNEL_INLINE F32 negative_exp2(F32 t) {
  const F32 bounded = Min{}(t, splat<F32>(60.0F));
  const I32 whole = __builtin_convertvector(bounded, I32);
  const F32 f = bounded - __builtin_convertvector(whole, F32);
  auto sum = splat<F32>(static_cast<float>(kExp2Terms[5]));
#pragma GCC unroll 5
  for (int i = 4; i >= 0; --i)
    sum = multiply_add(sum, f, splat<F32>(static_cast<float>(kExp2Terms[i])));
  return as<F32>(as<I32>(multiply_add(sum, f, splat<F32>(1.0F))) - (whole << 23));
}

/// Sums `Count` columns of coefficients over a class's blocks. Writes whole fours.
template <size_t Count>
HARCORE_KERNEL_INLINE void weigh(const float* kernels, const float* coefficients, size_t blocks,
                                 size_t columns, float* out) {
  F32 sums[8] = {};
  for (size_t block = 0; block < blocks; ++block) {
    const F32 values = load<F32>(kernels + (block * kLanes));
#pragma GCC unroll 8
    for (size_t c = 0; c < Count; ++c) {
      sums[c] = multiply_add(values, load<F32>(coefficients + (((block * columns) + c) * kLanes)),
                             sums[c]);
    }
  }
  store(sum_each(sums), out);
  if constexpr (Count > 4) store(sum_each(sums + 4), out + 4);
}

inline void gaussian_sums(const GaussianSums& sums, const int32_t* products, int32_t norm,
                          float* kernels, float* out) {
  const float gamma = sums.gamma;
  const int32_t* norms = sums.norms;
  for (size_t at = 0; at < size_t{sums.block_count} * kLanes; at += kLanes) {
    const U32 distances =
        load<U32>(norms + at) + static_cast<uint32_t>(norm) - (load<U32>(products + at) << 1);
    store(negative_exp2(__builtin_convertvector(as<I32>(distances), F32) * gamma), kernels + at);
  }
  const float* coefficients = sums.coefficients;
  const size_t columns = sums.classes - 1;
  for (size_t label = 0; label <= columns; ++label) {
    const size_t blocks = sums.class_blocks[label];
    for (size_t c = 0; c < columns; c += 8) {
      const float* from = coefficients + (c * kLanes);
      if (columns - c > 5) {
        weigh<8>(kernels, from, blocks, columns, out + c);
      } else if (columns - c > 2) {
        weigh<5>(kernels, from, blocks, columns, out + c);
      } else {
        weigh<2>(kernels, from, blocks, columns, out + c);
      }
    }
    kernels += blocks * kLanes;
    coefficients += blocks * columns * kLanes;
    out += columns;
  }
}

/// A product of floats is exact in a double, so only the order of the additions rounds.
inline void add_weighted(const float* kernels, const float* coefficients, size_t count,
                         size_t columns, double* sums) {
  // Two vectors of doubles, whose additions overlap.
  for (size_t first = 0; first < columns; first += kLanes) {
    F64 own[2] = {load<F64>(sums + first), load<F64>(sums + first + (kLanes / 2))};
    for (size_t i = 0; i < count; ++i) {
      F64 terms[2];
      const auto wide = __builtin_convertvector(load<F32>(coefficients + (i * columns) + first),
                                                Vector<double, kLanes>);
      __builtin_memcpy(terms, &wide, sizeof terms);
      own[0] += terms[0] * double{kernels[i]};
      own[1] += terms[1] * double{kernels[i]};
    }
    store(own[0], sums + first);
    store(own[1], sums + first + (kLanes / 2));
  }
}

[[gnu::flatten]] inline void fixed_exponentials(const uint32_t* exponents, size_t count,
                                                float* __restrict out) {
  // Limiting the exponent leaves the loop no branch, and the result is still zero.
  constexpr uint32_t kLargest = ((kExp2Bits + 1) << kExp2Bits) - 1;
  for (size_t i = 0; i < count; ++i)
    out[i] = static_cast<float>(negative_exp2_fixed(Min{}(exponents[i], kLargest)));
}

}  // namespace harcore::simd::HARCORE_TARGET
