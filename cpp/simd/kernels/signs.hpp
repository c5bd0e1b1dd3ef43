#pragma once

#include "simd/isa/target.hpp"
#include "simd/kernels.hpp"

// The signs and the highest of a linear classifier's scores, and how sure they are.

namespace harcore::simd::HARCORE_TARGET {

template <class V, class T>
void positive(const T* sums, uint32_t count, uint32_t width, uint64_t* masks) {
  for (size_t row = 0; row < count; ++row) {
    uint64_t mask = 0;
    for (size_t first = 0; first < width; first += kLanes, sums += kLanes) {
      mask |= uint64_t{lanes_at_most(load<V>(sums) > 0, splat<I32>(-1))} << first;
    }
    masks[row] = mask;
  }
}

template <class V, class T>
void highest(const T* sums, uint32_t count, uint32_t width, uint16_t* labels) {
  for (size_t row = 0; row < count; ++row, sums += width) {
    // As in the core, a NaN wins only if it comes first.
    V best = splat<V>(sums[0]);
    for (size_t first = 0; first < width; first += kLanes)
      best = Max{}(load<V>(sums + first), best);
    best = splat<V>(reduce<T, Max>(best));
    uint32_t label = 0;
    for (uint32_t first = width; first > 0;) {
      first -= kLanes;
      const uint32_t lanes = lanes_at_most(load<V>(sums + first) == best, splat<I32>(-1));
      const uint32_t own = first + static_cast<uint32_t>(__builtin_ctz(lanes | (1U << kLanes)));
      label = lanes != 0 ? own : label;
    }
    labels[row] = static_cast<uint16_t>(label);
  }
}

/// Four rows by the next `outputs` rows of weights, at most `Outputs` at once.
template <bool IsFirst, size_t Outputs = kQueryTile * kBlockTile / 4>
HARCORE_KERNEL_INLINE size_t multiply_four_along(const float* weights, size_t stride,
                                                 size_t outputs, const float* const* rows,
                                                 size_t features, float* out) {
  if constexpr (Outputs > 1) {
    if (outputs < Outputs) {
      return multiply_four_along<IsFirst, Outputs - 1>(weights, stride, outputs, rows, features,
                                                       out);
    }
  }
  F32 sums[Outputs][4] = {};
  const auto add = [&](size_t i, const auto& read) __attribute__((always_inline)) {
    const F32 values[] = {read(rows[0] + i), read(rows[1] + i), read(rows[2] + i),
                          read(rows[3] + i)};
#pragma GCC unroll 8
    for (size_t o = Outputs; o > 0; --o) {
      const F32 own = loaded_once(load<F32>(weights + ((o - 1) * stride) + i));
#pragma GCC unroll 4
      for (size_t r = 0; r < 4; ++r) {
        const F32 value = IsFirst && o == 1 ? absolute(values[r]) : values[r];
        sums[o - 1][r] = multiply_add(own, value, sums[o - 1][r]);
      }
    }
  };
  size_t i = 0;
  for (; i + kLanes <= features; i += kLanes) {
    add(i, [](const float* from) { return loaded_once(load<F32>(from)); });
  }
  if (i < features) add(i, [=](const float* from) { return load_up_to(from, features - i); });
#pragma GCC unroll 8
  for (size_t o = 0; o < Outputs; ++o) store(sum_each(sums[o]), out + (o * kGroupQueries));
  return Outputs;
}

inline void multiply_along(const float* weights, size_t stride, uint32_t outputs, const float* rows,
                           uint32_t count, uint32_t features, float* out) {
  const size_t all = size_t{outputs} + 1;
  for (size_t first = 0; first < count; first += 4, out += 4) {
    const float* four[4];
    for (size_t r = 0; r < 4; ++r)
      four[r] = rows + (Min{}(first + r, size_t{count} - 1) * features);
    size_t done = multiply_four_along<true>(weights, stride, all, four, features, out);
    while (done < all) {
      done += multiply_four_along<false>(weights + (done * stride), stride, all - done, four,
                                         features, out + (done * kGroupQueries));
    }
  }
}

inline void largest_magnitudes(const float* rows, uint32_t count, uint32_t width, float* out) {
  for (size_t first = 0; first < width; first += kLanes) {
    // Magnitudes keep their order as integers, whose maximum has the shorter latency.
    I32 largest{};
    for (size_t row = 0; row < count; ++row) {
      largest = Max{}(largest,
                      as<I32>(absolute(load_up_to(rows + (row * width) + first, width - first))));
    }
    store_up_to(as<F32>(largest), out + first, width - first);
  }
}

inline uint32_t next_near_zero(const float* sums, uint32_t row, uint32_t count, uint32_t width,
                               const float* bounds) {
  for (; row < count; ++row) {
    I32 clear = splat<I32>(-1);
    for (size_t first = 0; first < width; first += kLanes) {
      clear &=
          absolute(load<F32>(sums + (size_t{row} * width) + first)) >= load<F32>(bounds + first);
    }
    if (lanes_at_most(clear, splat<I32>(-1)) != (1U << kLanes) - 1) break;
  }
  return row;
}

}  // namespace harcore::simd::HARCORE_TARGET
