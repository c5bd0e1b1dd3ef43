#pragma once

#include "simd/isa/target.hpp"
#include "simd/kernels.hpp"

namespace harcore::simd::HARCORE_TARGET {

// A mispredicted branch costs as much as scoring a block, so these avoid branching on scores.

HARCORE_KERNEL_INLINE size_t stripe_count(const Scores& scores) {
  return (size_t{scores.block_count} + kStripeBlocks - 1) / kStripeBlocks;
}

/// For each lane, how many of `values` are smaller.
HARCORE_KERNEL_INLINE I32 ranks_among(I32 own, const int32_t* values, size_t count) {
  I32 ranks{};
  for (size_t first = 0; first < count; first += 8) {
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) ranks = values[first + i] < own ? ranks + 1 : ranks;
  }
  return ranks;
}

inline constexpr size_t kMostSets = 512;

/// About 2k sets, one in each lane of this many vectors.
HARCORE_KERNEL_INLINE size_t vectors_of_sets(uint32_t k) {
  return (Min{}(Max{}(size_t{2} * k, size_t{16}), kMostSets) + 15) / 16 * 16 / kLanes;
}

/// Deals `vector(0)` to `vector(count - 1)` into sets, and takes the k-th smallest of their minima,
/// which k values are sure to be within. `none` is above every value.
template <class VectorAt>
HARCORE_KERNEL_INLINE int32_t kth_of_sets(size_t count, uint32_t k, int32_t none,
                                          const VectorAt& vector) {
  const size_t wanted = vectors_of_sets(k);
  if (wanted * kLanes < k) return none;

  alignas(I32) int32_t minima[kMostSets];
  for (size_t v = 0; v < wanted; ++v) {
    auto least = splat<I32>(none);
    for (size_t next = v; next < count; next += wanted) least = Min{}(least, vector(next));
    store(least, minima + (v * kLanes));
  }
  const auto lowest = splat<I32>(INT32_MIN);
  I32 kth = lowest;
  for (size_t v = 0; v < wanted; ++v) {
    const I32 own = load<I32>(minima + (v * kLanes));
    const I32 ranks = ranks_among(own, minima, wanted * kLanes);
    kth = Max{}(kth, ranks < static_cast<int32_t>(k) ? own : lowest);
  }
  return reduce<int32_t, Max>(kth);
}

inline int32_t kth_score(const Scores& scores, uint32_t k) {
  const bool enough_columns = stripe_count(scores) >= vectors_of_sets(k);
  const int32_t* source = enough_columns ? scores.minima : scores.rows;
  return kth_of_sets(enough_columns ? stripe_count(scores) : scores.block_count, k, kNoScore,
                     [=](size_t v) { return load<I32>(source + (v * kLanes)); });
}

inline uint32_t select(const Scores& scores, int32_t above, int32_t limit, uint32_t* slots) {
  // A mask has a bit for each of 64 columns. Only those with a bit set are kept.
  constexpr size_t kStripesPerMask = 64 / kLanes;
  constexpr size_t kMostMasks = kMaxScored / kStripeBlocks / 64;
  uint64_t masks[kMostMasks + 1];
  size_t first_columns[kMostMasks + 1];
  size_t kept = 0;
  const size_t stripes = stripe_count(scores);
  const auto limits = splat<I32>(limit);
  for (size_t first = 0; first < stripes; first += kStripesPerMask) {
    uint64_t mask = 0;
    for (size_t i = 0; i < Min{}(kStripesPerMask, stripes - first); ++i) {
      const uint64_t lanes =
          lanes_at_most(load<I32>(scores.minima + ((first + i) * kLanes)), limits);
      mask |= lanes << (i * kLanes);
    }
    masks[kept] = mask;
    first_columns[kept] = first * kLanes;
    kept += mask != 0 ? 1 : 0;
  }

  // Subtracting the lowest score wanted, with wrap-round, leaves one unsigned comparison.
  const uint32_t lowest = static_cast<uint32_t>(above) + 1;
  const uint32_t span = static_cast<uint32_t>(limit) - lowest;
  const int32_t* rows = scores.rows;
  const uint32_t first_slot = scores.first;
  size_t count = 0;
  for (size_t m = 0; m < kept; ++m) {
    for (uint64_t mask = masks[m]; mask != 0 && count <= kMaxSelected; mask &= mask - 1) {
      const size_t column = first_columns[m] + static_cast<size_t>(__builtin_ctzll(mask));
      const size_t top = (column / kLanes * kLanes * kStripeBlocks) + (column % kLanes);
#pragma GCC unroll 8
      for (size_t row = top; row < top + (size_t{kStripeBlocks} * kLanes); row += kLanes) {
        slots[count] = first_slot + static_cast<uint32_t>(row);
        count += static_cast<uint32_t>(rows[row]) - lowest <= span ? 1 : 0;
      }
    }
  }
  return static_cast<uint32_t>(count);
}

inline void order(const float* estimates, uint32_t count, uint16_t* order) {
  constexpr int32_t kMostOrdered = 256;
  if (count > kMostOrdered) {
    for (uint32_t i = 0; i < count; ++i) order[i] = static_cast<uint16_t>(i);
    return;
  }
  // Estimates keep their order as integers. With its number in the low bits, each key is distinct.
  alignas(I32) int32_t keys[kMostOrdered];
  I32 numbers;
  for (uint32_t lane = 0; lane < kLanes; ++lane) numbers[lane] = static_cast<int32_t>(lane);
  for (size_t first = 0; first < (size_t{count} + 7) / 8 * 8; first += kLanes) {
    const I32 own = (load<I32>(estimates + first) & -kMostOrdered) | numbers;
    store(numbers < static_cast<int32_t>(count) ? own : splat<I32>(INT32_MAX), keys + first);
    numbers += kLanes;
  }
  alignas(I32) int32_t ranks[kMostOrdered];
  for (size_t first = 0; first < count; first += kLanes) {
    store(ranks_among(load<I32>(keys + first), keys, count), ranks + first);
  }
  for (uint32_t i = 0; i < count; ++i) order[ranks[i]] = static_cast<uint16_t>(i);
}

inline uint32_t list_least(const float* values, uint32_t count, uint32_t k, uint32_t bound,
                           uint32_t* indices) {
  constexpr int32_t kInfinity = 0x7F800000;
  I32 lanes{};
  for (uint32_t lane = 0; lane < kLanes; ++lane) lanes[lane] = static_cast<int32_t>(lane);
  const auto places = [&](size_t v) { return lanes + static_cast<int32_t>(v * kLanes); };
  // Without its sign, a NaN is above every bound, and so are the lanes past the end.
  const auto bits = [&](size_t v) {
    const I32 own = load<I32>(values + (v * kLanes)) & INT32_MAX;
    return places(v) < static_cast<int32_t>(count) ? own : splat<I32>(INT32_MAX);
  };
  const size_t vectors = (size_t{count} + kLanes - 1) / kLanes;
  // Ranking the sets costs more than it saves unless each has a few values.
  const bool tighten = bound == kInfinity && count / 4 > k;
  const I32 bounds =
      splat<I32>(tighten ? kth_of_sets(vectors, k, kInfinity, bits) : static_cast<int32_t>(bound));
  uint32_t listed = 0;
  for (size_t v = 0; v < vectors; ++v) {
    const uint32_t within = lanes_at_most(bits(v), bounds);
    store_chosen(places(v), within, indices + listed);
    listed += static_cast<uint32_t>(__builtin_popcount(within));
  }
  return listed;
}

}  // namespace harcore::simd::HARCORE_TARGET
