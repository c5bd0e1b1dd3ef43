#include "harcore/trees/forest.hpp"

#include <algorithm>
#include <numeric>

#include "host/buffer.hpp"
#include "host/predictor.hpp"

namespace harcore::host {
namespace {

/// Walks many (tree, row) pairs a level at a time, so that their cache misses overlap and no branch
/// depends on the data.
class ForestPredictor : public Predictor {
 public:
  template <class T>
  ForestPredictor(const simd::Kernels& kernels, const Forest<T>& core)
      : kernels_(&kernels),
        leaves_(core.leaves),
        features_(core.features),
        trees_(core.trees),
        roots_(core.roots),
        nodes_(core.splits) {
    for (uint32_t i = 0; i < core.splits; ++i) {
      const auto split = core.split(i);
      nodes_.data()[i] = {
          static_cast<float>(core.thresholds[i]), split.feature, {split.left, split.right}};
    }
  }

  [[nodiscard]] Shape shape() const override {
    constexpr size_t kCostOfATree = 512;
    return {leaves_.classes, leaves_.classes, trees_ * kCostOfATree,
            leaves_.classes * sizeof(uint32_t), nodes_.bytes()};
  }

  [[nodiscard]] size_t scratch_bytes(uint32_t count) const override {
    return bytes_of<Scratch>(*this, count);
  }

  void predict(const float* rows, uint32_t count, Label* labels, void* memory) const override {
    const Scratch scratch = begin(count, memory);
    // No row is decided before a majority of the trees has voted.
    uint32_t batch = std::min((trees_ / 2) + 1 + (trees_ / 32), trees_);
    for (uint32_t done = 0; count > 0; batch = std::min((trees_ / 8) + 1, trees_ - done)) {
      vote(rows, count, done, done + batch, scratch);
      done += batch;
      uint32_t undecided = 0;
      for (uint32_t i = 0; i < count; ++i) {
        const uint32_t row = scratch.open[i];
        const Leaves::Leader leader =
            leaves_.leader_of(scratch.tallies + (size_t{row} * leaves_.classes));
        labels[row] = leader.label;
        scratch.open[undecided] = row;
        undecided += leaves_.trees_needed(leader, trees_ - done) == 0 ? 0 : 1;
      }
      count = undecided;
    }
  }

  void score(const float* rows, uint32_t count, double* scores, void* memory) const override {
    const Scratch scratch = begin(count, memory);
    vote(rows, count, 0, trees_, scratch);
    const double total = static_cast<double>(leaves_.unit) * trees_;
    for (size_t i = 0; i < size_t{count} * leaves_.classes; ++i)
      scores[i] = scratch.tallies[i] / total;
  }

 private:
  /// Walks in flight: enough to keep the core busy, and few enough that their nodes stay cached.
  static constexpr uint32_t kWalks = 512;

  static simd::Walks take_walks(Arena& arena) {
    return {arena.take<uint32_t>(kWalks + simd::kMaxLanes),
            arena.take<uint32_t>(kWalks + simd::kMaxLanes)};
  }

  struct Scratch {
    Scratch(const ForestPredictor& owner, uint32_t count, Arena& arena)
        : walking(take_walks(arena)),
          ended(take_walks(arena)),
          tallies(arena.take<uint32_t>(size_t{count} * owner.leaves_.classes)),
          open(arena.take<uint32_t>(count)) {}

    simd::Walks walking;
    simd::Walks ended;
    uint32_t* tallies;
    uint32_t* open;  ///< The rows that are not yet decided.
  };

  Scratch begin(uint32_t count, void* memory) const {
    Arena arena(memory);
    const Scratch scratch(*this, count, arena);
    std::fill_n(scratch.tallies, size_t{count} * leaves_.classes, 0);
    std::iota(scratch.open, scratch.open + count, 0);
    return scratch;
  }

  /// Adds these trees' votes to the first `count` open rows.
  void vote(const float* rows, uint32_t count, uint32_t tree, uint32_t end,
            const Scratch& scratch) const {
    const Leaves leaves = leaves_;
    uint32_t offsets[simd::kGroupQueries];
    for (uint32_t i = 0; i < count; ++i) offsets[i] = scratch.open[i] * features_;
    // Divides an offset, which is below 2^20, by the number of features.
    const uint64_t reciprocal = ((uint64_t{1} << 40) / features_) + 1;
    const simd::Walks ended = scratch.ended;
    while (tree < end) {
      uint32_t walks = 0;
      uint32_t stumps = 0;
      for (; tree < end && walks + stumps + count <= kWalks; ++tree) {
        const Branch root = roots_[tree];
        const simd::Walks list = root % 2 == 0 ? scratch.walking : ended;
        uint32_t& size = root % 2 == 0 ? walks : stumps;
        for (uint32_t i = 0; i < count; ++i, ++size) {
          list.branches[size] = root;
          list.offsets[size] = offsets[i];
        }
      }
      kernels_->walk(nodes_.data(), rows, scratch.walking, walks,
                     {ended.branches + stumps, ended.offsets + stumps});
      for (uint32_t i = 0; i < walks + stumps; ++i) {
        const size_t row = (ended.offsets[i] * reciprocal) >> 40;
        leaves.add(ended.branches[i] / 2, scratch.tallies + (row * leaves.classes));
      }
    }
  }

  const simd::Kernels* kernels_;
  Leaves leaves_;
  uint32_t features_;
  uint32_t trees_;
  const Branch* roots_;
  Buffer<simd::TreeNode> nodes_;
};

/// A vote that may stop before it is certain must stop at the very tree that a device's does.
template <class T>
class ForestPredictorOf final : public ForestPredictor {
 public:
  ForestPredictorOf(const simd::Kernels& kernels, const Forest<T>& core)
      : ForestPredictor(kernels, core), core_(core) {}

  void predict(const float* rows, uint32_t count, Label* labels, void* memory) const override {
    if (core_.leaves.lead == core_.trees) {
      ForestPredictor::predict(rows, count, labels, memory);
      return;
    }
    for (size_t i = 0; i < count; ++i) {
      labels[i] = core_.predict(rows + (i * core_.features), static_cast<uint32_t*>(memory));
    }
  }

 private:
  Forest<T> core_;
};

}  // namespace

std::unique_ptr<Predictor> make_forest(const simd::Kernels& kernels, const Stages& stages,
                                       Bytes section) {
  return make_predictor<Forest, ForestPredictorOf>(kernels, stages, section);
}

}  // namespace harcore::host
