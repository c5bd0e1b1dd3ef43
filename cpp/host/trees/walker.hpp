#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "harcore/arena.hpp"
#include "harcore/trees/trees.hpp"
#include "host/buffer.hpp"
#include "simd/kernels.hpp"

namespace harcore::host {

/// Walks many (tree, row) pairs a level at a time, so that their cache misses overlap and no branch
/// depends on the data.
class TreeWalker {
 public:
  struct Scratch {
    explicit Scratch(Arena& arena) : walking(take_walks(arena)), ended(take_walks(arena)) {}

    simd::Walks walking;
    simd::Walks ended;
  };

  template <class T>
  TreeWalker(const simd::Kernels* kernels, const Trees<T>& trees)
      : kernels_(kernels), features_(trees.features), roots_(trees.count), nodes_(trees.splits) {
    std::copy_n(trees.roots, trees.count, roots_.data());
    for (uint32_t i = 0; i < trees.splits; ++i) {
      const auto split = trees.split(i);
      nodes_.data()[i] = {
          static_cast<float>(trees.thresholds[i]), split.feature, {split.left, split.right}};
    }
  }

  /// Adds `first` to the number of each leaf of a tree that has this many splits.
  void shift_leaves(uint32_t tree, uint32_t splits, uint32_t first) {
    const auto shift = [first](Branch& branch) { branch += branch % 2 * 2 * first; };
    Branch& root = roots_.data()[tree];
    for (uint32_t i = 0; root % 2 == 0 && i < splits; ++i) {
      for (Branch& branch : nodes_.data()[(root / 2) + i].branches) shift(branch);
    }
    shift(root);
  }

  [[nodiscard]] Branch root(uint32_t tree) const { return roots_.data()[tree]; }
  [[nodiscard]] const simd::TreeNode* nodes() const { return nodes_.data(); }
  [[nodiscard]] size_t bytes() const { return roots_.bytes() + nodes_.bytes(); }

  /// Calls `use(row, leaf)`, in no fixed order, for the trees from `tree` to `end` and each of the
  /// `count` rows that are `chosen` from a group.
  template <class Use>
  void each_leaf(const float* rows, const uint32_t* chosen, uint32_t count, uint32_t tree,
                 uint32_t end, const Scratch& scratch, const Use& use) const {
    if (count == 1) return each_leaf_of(rows, *chosen, tree, end, scratch, use);
    // Divides an offset, which is below 2^20, by the number of features.
    const uint64_t reciprocal = ((uint64_t{1} << 40) / features_) + 1;
    const simd::Walks ended = scratch.ended;
    while (tree < end) {
      const uint32_t trees = std::min(kWalks / count, end - tree);
      for (size_t i = 0; i < count; ++i) {
        std::copy_n(roots_.data() + tree, trees, scratch.walking.branches + (i * trees));
        std::fill_n(scratch.walking.offsets + (i * trees), trees, chosen[i] * features_);
      }
      tree += trees;
      const uint32_t walks = trees * count;
      kernels_->walk(nodes_.data(), rows, scratch.walking, walks, ended);
      for (uint32_t i = 0; i < walks; ++i) {
        use(static_cast<size_t>((ended.offsets[i] * reciprocal) >> 40), ended.branches[i] / 2);
      }
    }
  }

 private:
  /// Walks in flight: enough to keep the core busy, and few enough that their nodes stay cached.
  static constexpr uint32_t kWalks = 512;
  /// Fewer for one row, whose walks share no nodes.
  static constexpr uint32_t kWalksOfOne = 192;

  template <class Use>
  void each_leaf_of(const float* rows, size_t row, uint32_t tree, uint32_t end,
                    const Scratch& scratch, const Use& use) const {
    const simd::Walks walking{scratch.walking.branches, nullptr};
    const Branch* const ended = scratch.ended.branches;
    for (; tree < end; tree += kWalksOfOne) {
      const uint32_t walks = std::min(kWalksOfOne, end - tree);
      std::copy_n(roots_.data() + tree, walks, walking.branches);
      kernels_->walk(nodes_.data(), rows + (row * features_), walking, walks, scratch.ended);
#pragma GCC unroll 4
      for (size_t i = 0; i < walks; ++i) use(row, ended[i] / 2);
    }
  }

  static simd::Walks take_walks(Arena& arena) {
    return {arena.take<uint32_t>(kWalks + simd::kMaxLanes),
            arena.take<uint32_t>(kWalks + simd::kMaxLanes)};
  }

  const simd::Kernels* kernels_;
  uint32_t features_;
  Buffer<Branch> roots_;
  Buffer<simd::TreeNode> nodes_;
};

}  // namespace harcore::host
