#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/label.hpp"
#include "harcore/numeric/floats.hpp"
#include "harcore/numeric/isa/abilities.hpp"

namespace harcore {

/// The leaves of a forest, and the averaging of their class shares in integers.
///
/// A leaf below `classes` is all of that class. The rest are mixtures, each stored once.
struct Leaves {
  uint32_t classes;
  uint32_t mixtures;
  uint32_t unit;  ///< A whole leaf's weight: trees * unit < 2^32, so no tally overflows.
  uint32_t lead;  ///< The vote also stops once the leader is ahead by more than this many trees.
  const uint32_t* starts;  ///< Each mixture's first entry, and then the number of entries.
  const uint32_t* weights;
  const Label* labels;

  void add(uint32_t leaf, uint32_t* tallies) const {
    if (leaf < classes) {
      tallies[leaf] += unit;
      return;
    }
    const uint32_t end = starts[leaf - classes + 1];
    for (uint32_t entry = starts[leaf - classes]; entry < end; ++entry) {
      tallies[labels[entry]] += weights[entry];
    }
  }

  struct Leader {
    Label label;
    uint32_t margin;
  };

  /// The first class with the highest tally, and its lead over the next.
  [[nodiscard]] Leader leader_of(const uint32_t* tallies) const {
    uint32_t leader = 0;
    uint32_t highest = tallies[0];
    uint32_t second = 0;
    for (uint32_t label = 1; label < classes; ++label) {
      const uint32_t tally = tallies[label];
      if (cpu::kBranchesAreCheap && tally <= second) continue;
      const uint32_t lower = tally < highest ? tally : highest;
      second = lower > second ? lower : second;
      leader = tally > highest ? label : leader;
      highest = tally > highest ? tally : highest;
    }
    return {static_cast<Label>(leader), highest - second};
  }

  /// How many more trees must vote before the leader can be certain; none if it is already.
  [[nodiscard]] uint32_t trees_needed(const Leader& leader, uint32_t left) const {
    if (left == 0 || leader.margin > smaller(left, lead) * unit) return 0;
    const uint32_t whole = (leader.margin + unit - 1) / unit;
    return smaller(left, 1 + smaller((left - whole) / 2, lead - whole));
  }
};

/// A split or a leaf: twice its number, plus one if it is a leaf.
using Branch = uint32_t;

/// Multiclass trees, with each tree's splits in preorder. The arrays stay in the model image.
template <class T>
struct Forest {
  uint32_t features;
  uint32_t trees;
  uint32_t splits;
  /// A split's link holds, from its lowest bit: its feature; its left leaf plus one, or zero for
  /// the next split; and its right branch, which counts splits from this one.
  uint32_t feature_bits;
  uint32_t left_bits;
  uint32_t link_words;  ///< One, or two if those do not fit.
  const Branch* roots;
  const uint32_t* links;
  const T* thresholds;
  Leaves leaves;

  struct Split {
    uint32_t feature;
    Branch left;  ///< Taken if the feature is at most the threshold.
    Branch right;
  };

  [[nodiscard]] Split split(uint32_t index) const {
    if (link_words == 1) return unpack(links[index], index);
    return unpack(links[2 * size_t{index}] | (uint64_t{links[(2 * size_t{index}) + 1]} << 32),
                  index);
  }

  /// Adds the votes of the trees from `begin` to `end`.
  template <class Value>
  void vote(const Value* row, uint32_t begin, uint32_t end, uint32_t* tallies) const {
    if (link_words == 1) return add_votes(row, begin, end, tallies);
    for (; begin < end; ++begin) leaves.add(leaf_of(row, roots[begin]), tallies);
  }

  struct Result {
    Label label;
    uint32_t trees;  ///< How many voted.
  };

  /// Calls `add(begin, end)` for the votes of those trees, until the winner is certain. `tallies`
  /// has room for each class.
  template <class AddVotes>
  Result tally(uint32_t* tallies, const AddVotes& add) const {
    for (uint32_t label = 0; label < leaves.classes; ++label) tallies[label] = 0;
    Leaves::Leader leader{0, 0};
    for (uint32_t done = 0;;) {
      const uint32_t needed = leaves.trees_needed(leader, trees - done);
      if (needed == 0) return {leader.label, done};
      add(done, done + needed);
      done += needed;
      leader = leaves.leader_of(tallies);
    }
  }

  /// Writes each class's share of the vote, once every tree has voted.
  void class_scores(const uint32_t* tallies, float* out) const {
    const auto total = static_cast<float>(leaves.unit * trees);
    for (uint32_t i = 0; i < leaves.classes; ++i) out[i] = static_cast<float>(tallies[i]) / total;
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

  /// The same for links of one word, unpacking only the branch that is taken.
  template <class Value>
  [[gnu::noinline]] void add_votes(const Value* row, uint32_t begin, uint32_t end,
                                   uint32_t* tallies) const {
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
      leaves.add(index, tallies);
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

}  // namespace harcore
