#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/pipeline/stage.hpp"
#include "harcore/svm/multiclass.hpp"
#include "harcore/trees/trees.hpp"

namespace harcore {

/// Gradient-boosted trees. A score is its bias plus a leaf from each of its trees, added in order.
/// Two classes have one score, for the second. The arrays stay in the model image.
template <class T>
struct Boosted {
  using Value = ByNumberType<T, float, int16_t>;
  using Sum = ByNumberType<T, float, int32_t>;

  /// 2^14 leaves of 2^15 and this bias sum to at most 2^30. Floats within theirs stay finite.
  static constexpr int32_t kMaxIntegerBias = 1 << 29;
  static constexpr float kMaxFloat = 0x1p112F;

  Trees<T> trees;  ///< Those of the first score, then those of the next.
  uint32_t classes;
  uint32_t rounds;      ///< The trees of each score.
  bool zero_is_second;  ///< Of two classes, which one a score of exactly zero names.
  float unit;           ///< What one step of a sum is worth.
  const Sum* bias;
  /// Where each tree's leaves begin among the values, and then their number. A tree numbers its own
  /// leaves from zero, which keeps its links to one word.
  const uint32_t* leaf_starts;
  const Value* values;

  [[nodiscard]] uint32_t scores() const { return classes == 2 ? 1 : classes; }
  [[nodiscard]] uint32_t leaves_of(uint32_t tree) const {
    return leaf_starts[tree + 1] - leaf_starts[tree];
  }

  /// Asks for each `sum(index)` once, in order.
  template <class SumOf>
  [[nodiscard]] Label label_of(const SumOf& sum) const {
    if (classes > 2) return decide<Sum>(Multiclass::kHighest, classes, sum);
    const Sum only = sum(0);
    return only > 0 || (zero_is_second && only == 0) ? 1 : 0;
  }

  /// Writes a score for each class, and returns the label.
  template <class SumOf>
  Label class_scores(const SumOf& sum, float* out) const {
    return label_of([&](uint32_t index) {
      const Sum total = sum(index);
      out[index] = static_cast<float>(total) * unit;
      if (classes == 2) {
        out[1] = out[0];
        out[0] = -out[0];
      }
      return total;
    });
  }

  /// The same for the decision stage. With two classes, the first costs nothing.
  template <class SumOf>
  Label judge(const SumOf& sum, Evidence& out) const {
    out.classes = classes;
    out.costs[0] = 0;
    return label_of([&](uint32_t index) {
      const Sum total = sum(index);
      out.costs[classes == 2 ? 1 : index] = -to_cost(total, unit);
      return total;
    });
  }

  /// A tree that splits has one split fewer than it has leaves, straight after the last tree's.
  [[nodiscard, gnu::cold]] bool is_consistent() const {
    for (uint32_t tree = 0; tree < trees.count; ++tree) {
      if (leaf_starts[tree + 1] <= leaf_starts[tree]) return false;
      const uint32_t begin = leaf_starts[tree] - tree;
      const uint32_t end = begin + leaves_of(tree) - 1;
      const Branch root = trees.roots[tree];
      const bool is_sound = root % 2 == 1
                                ? root / 2 < leaves_of(tree)
                                : root / 2 == begin && begin < end && end <= trees.splits &&
                                      trees.are_closed(begin, end, leaves_of(tree));
      if (!is_sound) return false;
    }
    if constexpr (!kIsFloat<T>) {
      for (uint32_t index = 0; index < scores(); ++index) {
        if (magnitude<int64_t>(bias[index]) > kMaxIntegerBias) return false;
      }
    }
    return true;
  }
};

template <class T, class Build>
struct BoostedStage : ClassifierStage<T, Section::kBoosted> {
  using Sum = typename Boosted<T>::Sum;

  Boosted<T> boosted;

  template <class Image>
  [[gnu::cold]] bool read(const Image& sections, Shape& shape) {
    auto reader = sections.reader(Section::kBoosted);
    Trees<T>& trees = boosted.trees;
    trees.features = this->read_features(reader, shape);
    shape.classes = boosted.classes = reader.word_in(2, kMaxTrees);
    trees.read_counts(reader);
    trees.read_link_shape(reader);
    const uint32_t leaves = reader.word();
    boosted.zero_is_second = reader.word_in(0, 1) == 1;
    boosted.rounds = trees.count / boosted.scores();
    trees.read_branches(reader);
    trees.thresholds = reader.template bounded<T>(trees.splits);
    boosted.leaf_starts = reader.template array<uint32_t>(trees.count + 1);
    boosted.values =
        reader.template bounded<typename Boosted<T>::Value>(leaves, Boosted<T>::kMaxFloat);
    boosted.bias = reader.template bounded<Sum>(boosted.scores(), Boosted<T>::kMaxFloat);
    const auto* unit = reader.template bounded<float>(1, kIsFloat<T> ? 1 : 0x1p96F);
    if (!reader.complete()) return false;
    boosted.unit = *unit;
    return reader.complete_and([&] {
      return boosted.rounds * boosted.scores() == trees.count && boosted.leaf_starts[0] == 0 &&
             boosted.leaf_starts[trees.count] == leaves && boosted.is_consistent();
    });
  }

  void run(Frame& frame) const {
    frame.label = boosted.label_of([&](uint32_t i) { return sum(this->row_of(frame), i); });
  }

  void score(Frame& frame) const {
    frame.classes = boosted.classes;
    frame.label =
        boosted.class_scores([&](uint32_t i) { return sum(this->row_of(frame), i); }, frame.scores);
  }

  void judge(Frame& frame) const {
    frame.label =
        boosted.judge([&](uint32_t i) { return sum(this->row_of(frame), i); }, *frame.evidence);
  }

 private:
  [[gnu::noinline]] Sum sum(const T* row, uint32_t index) const {
    const uint32_t first = index * boosted.rounds;
    const uint32_t* start = boosted.leaf_starts + first;
    const auto* const values = boosted.values;
    Sum total = boosted.bias[index];
    each_leaf<Build>(boosted.trees, row, first, first + boosted.rounds,
                     [&](uint32_t leaf) { total += values[*start++ + leaf]; });
    return total;
  }
};

}  // namespace harcore
