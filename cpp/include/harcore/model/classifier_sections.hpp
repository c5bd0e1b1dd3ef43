#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/format/bytes.hpp"
#include "harcore/knn/config.hpp"
#include "harcore/knn/hashing.hpp"
#include "harcore/limits.hpp"
#include "harcore/numeric/floats.hpp"
#include "harcore/numeric/number_type.hpp"
#include "harcore/svm/linear.hpp"
#include "harcore/svm/rbf.hpp"
#include "harcore/trees/forest.hpp"

// Reads each classifier's section. A reader returns false unless no row within `limit` can make the
// classifier overflow, loop or read out of bounds.

namespace harcore {

/// Every classifier's section begins with these.
struct ClassifierHeader {
  NumberType type;
  uint32_t features;
};

inline ClassifierHeader read_header(Reader& reader) {
  return {reader.choice(NumberType::kInt8), reader.word_in(1, kMaxFeatures)};
}

/// Whether a dot product with any row within `limit` stays in 32 bits.
template <class T>
[[gnu::cold]] bool dot_fits(const T* weights, uint32_t count, uint32_t limit, int32_t bias) {
  int64_t total = 0;
  for (uint32_t i = 0; i < count; ++i) total += magnitude<int32_t>(weights[i]);
  return (total * limit) + magnitude<int64_t>(bias) <= INT32_MAX;
}

[[gnu::cold]] inline bool read_classifier(Bytes bytes, KnnConfig& config) {
  Reader reader(bytes);
  const ClassifierHeader header = read_header(reader);
  config.type = header.type;
  config.features = header.features;
  config.capacity = reader.word_in(1, kMaxCapacity);
  config.k = reader.word_in(1, kMaxNeighbours);
  config.metric = reader.choice(Metric::kManhattan);
  config.weights = reader.choice(Weights::kPersonal);
  config.tie_rule = reader.choice(TieRule::kLowestLabel);
  config.admission = reader.choice(Admission::kUnlessMerged);
  config.eviction = reader.choice(Eviction::kFairShare);
  reader.require(config.admission != Admission::kAlwaysWithAdwin ||
                 config.eviction == Eviction::kByChance);
  return reader.complete() && uint64_t{config.capacity} * config.features <= kMaxStoredValues;
}

template <class T>
[[gnu::cold]] bool read_hashing(Bytes bytes, const KnnConfig& config, Hashing<T>& hashing) {
  Reader reader(bytes);
  hashing.features = config.features;
  hashing.tables = reader.word_in(1, smaller(kMaxTables, kMaxStoredValues / 4 / config.capacity));
  hashing.projections = reader.word_in(1, kMaxProjections);
  hashing.shift = reader.word_in(0, 31);
  reader.word();  // The width, which is only for people.
  const uint32_t rows = hashing.tables * hashing.projections;
  hashing.offsets = reader.bounded<typename Hashing<T>::Sum>(rows);
  hashing.weights = reader.bounded<typename Hashing<T>::Weight>(uint64_t{rows} * config.features);
  return reader.complete();
}

template <class T>
[[gnu::cold]] bool read_classifier(Bytes bytes, uint32_t limit, Linear<T>& linear) {
  Reader reader(bytes);
  linear.features = read_header(reader).features;
  linear.multiclass = reader.choice(Multiclass::kPositive);
  const uint32_t most = is_one_vs_one(linear.multiclass) ? kMaxPairedClasses : kMaxClasses;
  linear.classes = reader.word_in(2, linear.multiclass == Multiclass::kPositive ? 2 : most);
  linear.bias = reader.bounded<typename Linear<T>::Sum>(linear.scores());
  linear.scale = reader.bounded<float>(linear.scores());
  linear.weights = reader.bounded<T>(uint64_t{linear.scores()} * padded<T>(linear.features));
  if (!reader.complete()) return false;
  if constexpr (!kIsFloat<T>) {
    for (size_t index = 0; index < linear.scores(); ++index) {
      const T* weights = linear.weights_of(index);
      if (!dot_fits(weights, linear.features, limit, linear.bias[index])) return false;
    }
  }
  return true;
}

template <class T>
[[gnu::cold]] bool read_classifier(Bytes bytes, uint32_t limit, Rbf<T>& rbf) {
  Reader reader(bytes);
  rbf.features = read_header(reader).features;
  rbf.multiclass = reader.choice(Multiclass::kOneVsOneBreakingTies);
  rbf.classes = reader.word_in(2, kMaxPairedClasses);
  rbf.vectors = reader.word_in(1, kMaxSupportVectors);
  rbf.multiplier = reader.word();
  rbf.shift = reader.word_in(0, 63);
  const auto* reals = reader.bounded<float>(2);
  rbf.counts = reader.array<uint32_t>(rbf.classes);
  rbf.bias = reader.bounded<typename Rbf<T>::Bias>(rbf.scores());
  rbf.scale = reader.bounded<float>(rbf.scores());
  rbf.sensitivity = kIsFloat<T> ? reader.bounded<float>(2 * uint64_t{rbf.scores()}) : nullptr;
  rbf.coefficients =
      reader.bounded<typename Rbf<T>::Coefficient>(uint64_t{rbf.vectors} * (rbf.classes - 1));
  rbf.norms = reader.array<uint32_t>(kIsFloat<T> ? 0 : rbf.vectors);
  rbf.support = reader.bounded<T>(uint64_t{rbf.vectors} * padded<T>(rbf.features));
  if (!reader.complete() || !is_one_vs_one(rbf.multiclass)) return false;
  rbf.gamma = reals[0];
  rbf.inverse_step = reals[1];
  uint64_t counted = 0;
  for (uint32_t label = 0; label < rbf.classes; ++label) counted += rbf.counts[label];
  if constexpr (kIsFloat<T>) {
    return counted == rbf.vectors && rbf.gamma >= 0;
  } else {
    for (size_t i = 0; i < size_t{rbf.vectors} * padded<T>(rbf.features); ++i) {
      if (static_cast<uint32_t>(magnitude<int32_t>(rbf.support[i])) > limit) return false;
    }
    return counted == rbf.vectors && uint64_t{4} * limit * limit * rbf.features <= INT32_MAX;
  }
}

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

template <class T>
[[gnu::cold]] bool read_classifier(Bytes bytes, uint32_t /*limit*/, Forest<T>& forest) {
  Reader reader(bytes);
  Leaves& leaves = forest.leaves;
  forest.features = read_header(reader).features;
  leaves.classes = reader.word_in(1, kMaxClasses);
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

}  // namespace harcore
