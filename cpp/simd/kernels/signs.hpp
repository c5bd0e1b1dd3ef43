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

/// Some of the features of `Rows` rows, whose sums are written, or added to those of earlier ones.
template <size_t Rows>
struct RowParts {
  const float* values[Rows];
  size_t length;
  bool adds;
};

/// Multiplies by the next `outputs` rows of weights, or as many as the registers hold.
template <bool IsFirst, size_t Rows, size_t Outputs = Rows == 4 ? kQueryTile * kBlockTile / 4 : 2>
HARCORE_KERNEL_INLINE size_t multiply_parts(const float* weights, size_t stride, size_t outputs,
                                            const RowParts<Rows>& rows, float* out) {
  if constexpr (Outputs > 1) {
    if (outputs < Outputs)
      return multiply_parts<IsFirst, Rows, Outputs - 1>(weights, stride, outputs, rows, out);
  }
  F32 sums[Outputs][Rows] = {};
  const auto add = [&](size_t i, const auto& read) __attribute__((always_inline)) {
    F32 values[Rows];
#pragma GCC unroll 8
    for (size_t r = 0; r < Rows; ++r) values[r] = read(rows.values[r] + i);
#pragma GCC unroll 8
    for (size_t o = Outputs; o > 0; --o) {
      const F32 own = loaded_once(load<F32>(weights + ((o - 1) * stride) + i));
#pragma GCC unroll 8
      for (size_t r = 0; r < Rows; ++r) {
        sums[o - 1][r] = IsFirst && o == 1
                             ? multiply_add(absolute(own), absolute(values[r]), sums[0][r])
                             : multiply_add(own, values[r], sums[o - 1][r]);
      }
    }
  };
  const size_t length = rows.length;
  size_t i = 0;
  for (; i + kLanes <= length; i += kLanes) {
    add(i, [](const float* from) { return loaded_once(load<F32>(from)); });
  }
  if (i < length) add(i, [=](const float* from) { return load_up_to(from, length - i); });
#pragma GCC unroll 8
  for (size_t cell = 0; cell < Outputs * Rows; cell += 4) {
    float* const own = out + (cell / Rows * kGroupQueries) + (cell % Rows);
    const auto four = sum_each(&sums[cell / Rows][cell % Rows]);
    store(rows.adds ? four + load<Vector<float, 4>>(own) : four, own);
  }
  return Outputs;
}

template <size_t Rows>
void multiply_along_by(const float* weights, size_t stride, size_t outputs, const float* rows,
                       size_t count, size_t features, float* out) {
  // Every row takes its turn with a part of the weights while that is in the first cache.
  constexpr size_t kCachedFloats = 8192;
  const size_t parts = Rows == 4 ? (features * (outputs + Rows) / kCachedFloats) + 1 : 1;
  const size_t part = parts == 1 ? features : ((features / parts / kMaxLanes) + 1) * kMaxLanes;
  for (size_t begin = 0; begin < features; begin += part, weights += part) {
    for (size_t first = 0; first < count; first += Rows) {
      RowParts<Rows> own{{}, Min{}(part, features - begin), begin > 0};
      for (size_t r = 0; r < Rows; ++r)
        own.values[r] = rows + (Min{}(first + r, count - 1) * features) + begin;
      size_t done = multiply_parts<true>(weights, stride, outputs, own, out + first);
      while (done < outputs) {
        done += multiply_parts<false>(weights + (done * stride), stride, outputs - done, own,
                                      out + (done * kGroupQueries) + first);
      }
    }
  }
}

inline void multiply_along(const float* weights, size_t stride, uint32_t outputs, const float* rows,
                           uint32_t count, uint32_t features, float* out) {
  // One output leaves registers for more rows, which then share each load of the weights.
  if (kQueryTile * kBlockTile >= 16 && outputs == 1 && count >= 8) {
    multiply_along_by<8>(weights, stride, 2, rows, count, features, out);
  } else {
    multiply_along_by<4>(weights, stride, size_t{outputs} + 1, rows, count, features, out);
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
