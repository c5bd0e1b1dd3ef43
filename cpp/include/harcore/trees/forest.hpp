#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/decision/evidence.hpp"
#include "harcore/label.hpp"
#include "harcore/numeric/floats.hpp"
#include "harcore/numeric/isa/abilities.hpp"
#include "harcore/trees/trees.hpp"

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

/// Multiclass trees that vote.
template <class T>
struct Forest {
  Trees<T> trees;
  Leaves leaves;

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
      const uint32_t needed = leaves.trees_needed(leader, trees.count - done);
      if (needed == 0) return {leader.label, done};
      add(done, done + needed);
      done += needed;
      leader = leaves.leader_of(tallies);
    }
  }

  /// Writes each class's share of the vote, once every tree has voted.
  void class_scores(const uint32_t* tallies, float* out) const {
    const auto total = static_cast<float>(leaves.unit * trees.count);
    for (uint32_t i = 0; i < leaves.classes; ++i) out[i] = static_cast<float>(tallies[i]) / total;
  }

  /// Each class starts with half a tree's vote, so that none is ruled out.
  void judge(const uint32_t* tallies, Evidence& out) const {
    out.classes = leaves.classes;
    for (uint32_t i = 0; i < leaves.classes; ++i) {
      out.costs[i] = -log2_fixed((tallies[i] / 2) + (leaves.unit / 4));
    }
  }
};

}  // namespace harcore
