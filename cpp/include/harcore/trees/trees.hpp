#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/format/bytes.hpp"
#include "harcore/limits.hpp"

namespace harcore {

/// A split or a leaf: twice its number, plus one if it is a leaf.
using Branch = uint32_t;

/// The splits of an ensemble, each tree's in preorder. What a leaf's number means is the ensemble's
/// own. The arrays stay in the model image.
template <class T>
struct Trees {
  uint32_t features;
  uint32_t count;
  uint32_t splits;
  /// A split's link holds, from its lowest bit: its feature; its left leaf plus one, or zero for
  /// the next split; and its right branch, which counts splits from this one.
  uint32_t feature_bits;
  uint32_t left_bits;
  uint32_t link_words;  ///< One, or two if those do not fit.
  const Branch* roots;
  const uint32_t* links;
  const T* thresholds;

  struct Split {
    uint32_t feature;
    Branch left;  ///< Taken if the feature is at most the threshold.
    Branch right;
  };

  template <class AnyReader>
  [[gnu::cold]] void read_counts(AnyReader& reader) {
    count = reader.word_in(1, kMaxTrees);
    splits = reader.word_in(0, kMaxSplits);
  }

  template <class AnyReader>
  [[gnu::cold]] void read_link_shape(AnyReader& reader) {
    feature_bits = reader.word_in(0, 14);
    left_bits = reader.word_in(1, 25);
    link_words = reader.word_in(feature_bits + left_bits < 31 ? 1 : 2, 2);
  }

  template <class AnyReader>
  [[gnu::cold]] void read_branches(AnyReader& reader) {
    roots = reader.template array<Branch>(count);
    links = reader.template array<uint32_t>(uint64_t{splits} * link_words);
  }

  /// Whether the splits from `begin` to `end` lead only forwards among themselves, and to leaves
  /// below `leaves`. Then every walk that starts there ends.
  [[nodiscard, gnu::cold]] bool are_closed(uint32_t begin, uint32_t end, uint32_t leaves) const {
    for (uint32_t index = begin; index < end; ++index) {
      const Split next = split(index);
      if (next.feature >= features || !is_among(next.left, index + 1, end, leaves) ||
          !is_among(next.right, index + 1, end, leaves)) {
        return false;
      }
    }
    return true;
  }

  static bool is_among(Branch branch, uint32_t begin, uint32_t end, uint32_t leaves) {
    return branch % 2 == 1 ? branch / 2 < leaves : branch / 2 >= begin && branch / 2 < end;
  }

  [[nodiscard]] Split split(uint32_t index) const {
    if (link_words == 1) return unpack(links[index], index);
    return unpack(links[2 * size_t{index}] | (uint64_t{links[(2 * size_t{index}) + 1]} << 32),
                  index);
  }

  /// Calls `use(leaf)` for each tree from `begin` to `end`, in order.
  template <class Value, class Use>
  [[gnu::always_inline]] void each_leaf(const Value* row, uint32_t begin, uint32_t end,
                                        const Use& use) const {
    if (link_words == 1) return each_leaf_by_narrow_links(row, begin, end, use);
    for (; begin < end; ++begin) use(leaf_of(row, roots[begin]));
  }

 private:
  template <class Value>
  [[nodiscard]] uint32_t leaf_of(const Value* row, Branch branch) const {
    while (branch % 2 == 0) {
      const Split next = split(branch >> 1);
      branch = row[next.feature] <= thresholds[branch >> 1] ? next.left : next.right;
    }
    return branch / 2;
  }

  /// Unpacks only the branch that is taken.
  template <class Value, class Use>
  [[gnu::always_inline]] void each_leaf_by_narrow_links(const Value* row, uint32_t begin,
                                                        uint32_t end, const Use& use) const {
    const uint32_t* const link_of = links;
    const T* const threshold_of = thresholds;
    const uint32_t right_shift = feature_bits + left_bits + 1;
    const uint32_t feature_mask = (1U << feature_bits) - 1;
    const uint32_t leaf_bit = 1U << (right_shift - 1);
    const uint32_t left_mask = leaf_bit - 1 - feature_mask;
    for (const Branch* root = roots + begin; root != roots + end; ++root) {
      uint32_t index = *root / 2;
      for (const bool splits_first = *root % 2 == 0; splits_first;) {
        const uint32_t link = link_of[index];
        if (row[link & feature_mask] <= threshold_of[index]) {
          ++index;
          if (__builtin_expect_with_probability(link & left_mask, 0, 0.999) == 0) continue;
          index = ((link & left_mask) >> feature_bits) - 1;
          break;
        }
        index += link >> right_shift;
        if (__builtin_expect_with_probability(link & leaf_bit, 0, 0.999) == 0) continue;
        index = link >> right_shift;
        break;
      }
      use(index);
    }
  }

  template <class Link>
  [[nodiscard]] Split unpack(Link link, uint32_t index) const {
    const auto left = static_cast<uint32_t>(link >> feature_bits) & ((1U << left_bits) - 1);
    const auto right = static_cast<Branch>(link >> feature_bits >> left_bits);
    return {static_cast<uint32_t>(link) & ((1U << feature_bits) - 1),
            left == 0 ? 2 * (index + 1) : (2 * left) - 1,
            right % 2 == 1 ? right : right + (2 * index)};
  }
};

/// As `Trees::each_leaf`, but by the build's own code if it has the trees as code.
template <class Build, class T, class Use>
[[gnu::always_inline]] inline void each_leaf(const Trees<T>& trees, const T* row, uint32_t begin,
                                             uint32_t end, const Use& use) {
  if constexpr (Build::kHasTrees) {
    Build::each_leaf(row, begin, end, use);
  } else {
    trees.each_leaf(row, begin, end, use);
  }
}

}  // namespace harcore
