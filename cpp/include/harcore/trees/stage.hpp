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

template <class T>
[[gnu::cold]] bool are_consistent(const Trees<T>& trees, uint32_t leaves) {
  for (uint32_t tree = 0; tree < trees.count; ++tree) {
    if (!Trees<T>::is_among(trees.roots[tree], 0, trees.splits, leaves)) return false;
  }
  return trees.are_closed(0, trees.splits, leaves);
}

template <class T, class Build>
struct ForestStage : ClassifierStage<T, Section::kForest> {
  Forest<T> forest;
  uint32_t* tallies;

  template <class Image>
  [[gnu::cold]] bool read(const Image& sections, Shape& shape) {
    auto reader = sections.reader(Section::kForest);
    Trees<T>& trees = forest.trees;
    Leaves& leaves = forest.leaves;
    trees.features = this->read_features(reader, shape);
    shape.classes = leaves.classes = reader.word_in(1, kMaxClasses);
    trees.read_counts(reader);
    leaves.mixtures = reader.word_in(0, kMaxSplits);
    const uint32_t entries = reader.word();
    trees.read_link_shape(reader);
    leaves.lead = reader.word_in(1, trees.count);
    leaves.unit = UINT32_MAX / trees.count;
    trees.read_branches(reader);
    leaves.starts = reader.template array<uint32_t>(uint64_t{leaves.mixtures} + 1);
    leaves.weights = reader.template array<uint32_t>(entries);
    leaves.labels = reader.template array<Label>(entries);
    trees.thresholds = reader.template bounded<T>(trees.splits);
    return reader.complete_and([&] {
      return are_consistent(leaves, entries) &&
             are_consistent(trees, leaves.classes + leaves.mixtures);
    });
  }

  void attach(Arena& arena) { tallies = arena.take_scratch<uint32_t>(forest.leaves.classes); }
  void run(Frame& frame) const { decide(frame); }

  void score(Frame& frame) const {
    const uint32_t voted = decide(frame);
    vote(frame, voted, forest.trees.count);
    frame.classes = forest.leaves.classes;
    forest.class_scores(tallies, frame.scores);
  }

  void judge(Frame& frame) const {
    vote(frame, decide(frame), forest.trees.count);
    forest.judge(tallies, *frame.evidence);
  }

 private:
  /// Sets the label, and returns how many trees that took.
  uint32_t decide(Frame& frame) const {
    const auto result =
        forest.tally(tallies, [&](uint32_t begin, uint32_t end) { vote(frame, begin, end); });
    frame.label = result.label;
    return result.trees;
  }

  [[gnu::noinline]] void vote(const Frame& frame, uint32_t begin, uint32_t end) const {
    const Leaves& leaves = forest.leaves;
    uint32_t* const counts = tallies;
    const uint32_t unit = leaves.unit;
    each_leaf<Build>(forest.trees, this->row_of(frame), begin, end, [&](uint32_t leaf) {
      if constexpr (Build::kHasPureLeaves) {
        counts[leaf] += unit;
      } else {
        leaves.add(leaf, counts);
      }
    });
  }
};

}  // namespace harcore
