#pragma once

#include "simd/isa/target.hpp"
#include "simd/kernels.hpp"

namespace harcore::simd::HARCORE_TARGET {

/// Each round moves the walks at a leaf to `ended`, and then takes the rest down one level. In one
/// loop, each store's address would wait for a cache miss and hold up the loads behind it.
template <bool HasOffsets>
void walk_levels(const TreeNode* nodes, const float* rows, Walks walking, size_t left,
                 Walks ended) {
  const auto* base = reinterpret_cast<const char*>(nodes);
  for (size_t done = 0; left > 0;) {
    size_t kept = 0;
    for (size_t first = 0; first < left; first += kLanes) {
      const I32 branches = load<I32>(walking.branches + first);
      const uint32_t present = (1U << Min{}(left - first, size_t{kLanes})) - 1;
      const uint32_t splits = lanes_at_most(branches & 1, I32{}) & present;
      store_chosen(branches, splits, walking.branches + kept);
      store_chosen(branches, present ^ splits, ended.branches + done);
      if constexpr (HasOffsets) {
        const I32 offsets = load<I32>(walking.offsets + first);
        store_chosen(offsets, splits, walking.offsets + kept);
        store_chosen(offsets, present ^ splits, ended.offsets + done);
      }
      kept += static_cast<size_t>(__builtin_popcount(splits));
      done += static_cast<size_t>(__builtin_popcount(present ^ splits));
    }
    left = kept;
#pragma GCC unroll 4
    for (size_t i = 0; i < left; ++i) {
      const auto* node = reinterpret_cast<const TreeNode*>(
          base + (size_t{walking.branches[i]} * (sizeof(TreeNode) / 2)));
      const float value = rows[(HasOffsets ? walking.offsets[i] : 0) + node->feature];
      walking.branches[i] = node->branches[value > node->threshold ? 1 : 0];
    }
  }
}

inline void walk(const TreeNode* nodes, const float* rows, Walks walking, uint32_t count,
                 Walks ended) {
  walking.offsets == nullptr ? walk_levels<false>(nodes, rows, walking, count, ended)
                             : walk_levels<true>(nodes, rows, walking, count, ended);
}

/// Branches lead only forwards, so one pass over the splits takes every row to its leaf: at each,
/// the rows that have come to it move on.
inline void sweep(const TreeNode* nodes, uint32_t root, uint32_t splits, const float* columns,
                  uint32_t* ends) {
  constexpr size_t kVectors = kLanes > 8 ? 3 : 6;
  static_assert(kGroupQueries % (kVectors * kLanes) == 0);
  for (size_t first = 0; first < kGroupQueries; first += kVectors * kLanes) {
    U32 at[kVectors];
    for (U32& branches : at) branches = splat<U32>(root);
    U32 here = splat<U32>(root);
    for (size_t index = root / 2; index < (root / 2) + splits; ++index, here += 2) {
      const TreeNode& node = nodes[index];
      const float* column = columns + (size_t{node.feature} * kGroupQueries) + first;
      const F32 threshold = splat<F32>(node.threshold);
      const U32 left = splat<U32>(node.branches[0]);
      const U32 right = splat<U32>(node.branches[1]);
#pragma GCC unroll 6
      for (size_t i = 0; i < kVectors; ++i) {
        const U32 next = load<F32>(column + (i * kLanes)) > threshold ? right : left;
        at[i] = at[i] == here ? next : at[i];
      }
    }
    for (size_t i = 0; i < kVectors; ++i) store(at[i], ends + first + (i * kLanes));
  }
}

}  // namespace harcore::simd::HARCORE_TARGET
