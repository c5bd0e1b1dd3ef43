#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/pipeline/stage.hpp"
#include "harcore/trees/forest.hpp"

namespace harcore {

[[gnu::cold]] inline bool are_consistent(const Leaves& leaves, uint32_t entries) {
  for (uint32_t mixture = 0; mixture < leaves.mixtures; ++mixture) {
    const uint32_t end = leaves.starts[mixture + 1];
    if (end > entries || leaves.starts[mixture] > end) return false;
    for (uint32_t entry = leaves.starts[mixture]; entry < end; ++entry) {
      if (leaves.labels[entry] >= leaves.classes || leaves.weights[entry] > leaves.unit)
        return false;
    }
  }
  return true;
}

/// Branches lead only forwards, so every walk ends.
template <class T>
[[gnu::cold]] bool are_consistent(const Forest<T>& forest) {
  const auto leads_on = [&](Branch branch, uint32_t first_split) {
    return branch % 2 == 1 ? branch / 2 < forest.leaves.classes + forest.leaves.mixtures
                           : branch / 2 >= first_split && branch / 2 < forest.splits;
  };
  for (uint32_t tree = 0; tree < forest.trees; ++tree) {
    if (!leads_on(forest.roots[tree], 0)) return false;
  }
  for (uint32_t index = 0; index < forest.splits; ++index) {
    const auto split = forest.split(index);
    if (split.feature >= forest.features || !leads_on(split.left, index + 1) ||
        !leads_on(split.right, index + 1)) {
      return false;
    }
  }
  return true;
}

template <class T, class Build>
struct ForestStage : ClassifierStage<T, Section::kForest> {
  Forest<T> forest;
  uint32_t* tallies;

  [[gnu::cold]] bool read(const Sections& sections, Shape& shape) {
    Reader reader(sections[Section::kForest]);
    Leaves& leaves = forest.leaves;
    forest.features = this->read_features(reader, shape);
    shape.classes = leaves.classes = reader.word_in(1, kMaxClasses);
    forest.trees = reader.word_in(1, kMaxTrees);
    forest.splits = reader.word_in(0, kMaxSplits);
    leaves.mixtures = reader.word_in(0, kMaxSplits);
    const uint32_t entries = reader.word();
    forest.feature_bits = reader.word_in(0, 14);
    forest.left_bits = reader.word_in(1, 25);
    forest.link_words = reader.word_in(forest.feature_bits + forest.left_bits < 31 ? 1 : 2, 2);
    leaves.lead = reader.word_in(1, forest.trees);
    leaves.unit = UINT32_MAX / forest.trees;
    forest.roots = reader.array<Branch>(forest.trees);
    forest.links = reader.array<uint32_t>(uint64_t{forest.splits} * forest.link_words);
    leaves.starts = reader.array<uint32_t>(uint64_t{leaves.mixtures} + 1);
    leaves.weights = reader.array<uint32_t>(entries);
    leaves.labels = reader.array<Label>(entries);
    forest.thresholds = reader.bounded<T>(forest.splits);
    return reader.complete() && are_consistent(leaves, entries) && are_consistent(forest);
  }

  void attach(Arena& arena) { tallies = arena.take_scratch<uint32_t>(forest.leaves.classes); }
  void run(Frame& frame) const { decide(frame); }

  void score(Frame& frame) const {
    const uint32_t voted = decide(frame);
    vote(frame, voted, forest.trees);
    frame.classes = forest.leaves.classes;
    forest.class_scores(tallies, frame.scores);
  }

 private:
  /// Sets the label, and returns how many trees that took.
  uint32_t decide(Frame& frame) const {
    const auto result =
        forest.tally(tallies, [&](uint32_t begin, uint32_t end) { vote(frame, begin, end); });
    frame.label = result.label;
    return result.trees;
  }

  void vote(const Frame& frame, uint32_t begin, uint32_t end) const {
    if constexpr (Build::kHasTrees) {
      Build::add_votes(forest.leaves, this->row_of(frame), begin, end, tallies);
    } else {
      forest.vote(this->row_of(frame), begin, end, tallies);
    }
  }
};

}  // namespace harcore
