#include "harcore/trees/forest.hpp"

#include <algorithm>
#include <numeric>

#include "host/buffer.hpp"
#include "host/predictor.hpp"
#include "host/stage_kernels.hpp"

namespace harcore::host {
namespace {

/// Walks many (tree, row) pairs a level at a time, so that their cache misses overlap and no branch
/// depends on the data.
template <class T>
class ForestPredictor final : public Predictor {
 public:
  ForestPredictor(const Forest<T>& core, const Context& context)
      : Predictor(context), kernels_(context.kernels), core_(core), nodes_(core.splits) {
    for (uint32_t i = 0; i < core.splits; ++i) {
      const auto split = core.split(i);
      nodes_.data()[i] = {
          static_cast<float>(core.thresholds[i]), split.feature, {split.left, split.right}};
    }
    allocate_own_scratch();
  }

  [[nodiscard]] size_t cost() const override { return size_t{512} * core_.trees; }
  [[nodiscard]] size_t table_bytes() const override { return nodes_.bytes(); }
  [[nodiscard]] size_t scratch_bytes(uint32_t count) const override {
    return bytes_of<Scratch>(*this, count);
  }

  void predict_group(const float* rows, uint32_t count, Label* labels,
                     void* memory) const override {
    const Scratch scratch = begin(count, memory);
    if (core_.leaves.lead < core_.trees) {
      // A vote that may stop before it is certain must stop at the very tree that a device's does.
      for (size_t i = 0; i < count; ++i) {
        const auto add = [&](uint32_t first, uint32_t end) {
          core_.vote(rows + (i * core_.features), first, end, scratch.tallies);
        };
        labels[i] = core_.tally(scratch.tallies, add).label;
      }
      return;
    }
    // No row is decided before a majority of the trees has voted.
    uint32_t batch = std::min((core_.trees / 2) + 1 + (core_.trees / 32), core_.trees);
    for (uint32_t done = 0; count > 0;
         batch = std::min((core_.trees / 8) + 1, core_.trees - done)) {
      vote(rows, count, done, done + batch, scratch);
      done += batch;
      uint32_t undecided = 0;
      for (uint32_t i = 0; i < count; ++i) {
        const uint32_t row = scratch.open[i];
        const Leaves::Leader leader =
            core_.leaves.leader_of(scratch.tallies + (size_t{row} * core_.leaves.classes));
        labels[row] = leader.label;
        scratch.open[undecided] = row;
        undecided += core_.leaves.trees_needed(leader, core_.trees - done) == 0 ? 0 : 1;
      }
      count = undecided;
    }
  }

  void value_group(const float* rows, uint32_t count, double* scores, void* memory) const override {
    const Scratch scratch = begin(count, memory);
    vote(rows, count, 0, core_.trees, scratch);
    const double total = static_cast<double>(core_.leaves.unit) * core_.trees;
    for (size_t i = 0; i < size_t{count} * core_.leaves.classes; ++i)
      scores[i] = scratch.tallies[i] / total;
  }

  void score_row(const float* row, Frame& frame, void* memory) const override {
    const Scratch scratch = begin(1, memory);
    vote(row, 1, 0, core_.trees, scratch);
    frame.classes = core_.leaves.classes;
    frame.label = core_.leaves.leader_of(scratch.tallies).label;
    core_.class_scores(scratch.tallies, frame.scores);
    if (core_.leaves.lead < core_.trees) predict_group(row, 1, &frame.label, memory);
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
          tallies(arena.take<uint32_t>(size_t{count} * owner.core_.leaves.classes)),
          open(arena.take<uint32_t>(count)) {}

    simd::Walks walking;
    simd::Walks ended;
    uint32_t* tallies;
    uint32_t* open;  ///< The rows that are not yet decided.
  };

  Scratch begin(uint32_t count, void* memory) const {
    Arena arena(memory);
    const Scratch scratch(*this, count, arena);
    std::fill_n(scratch.tallies, size_t{count} * core_.leaves.classes, 0);
    std::iota(scratch.open, scratch.open + count, 0);
    return scratch;
  }

  /// Adds these trees' votes to the first `count` open rows.
  void vote(const float* rows, uint32_t count, uint32_t tree, uint32_t end,
            const Scratch& scratch) const {
    const Leaves leaves = core_.leaves;
    uint32_t offsets[simd::kGroupQueries];
    for (uint32_t i = 0; i < count; ++i) offsets[i] = scratch.open[i] * core_.features;
    // Divides an offset, which is below 2^20, by the number of features.
    const uint64_t reciprocal = ((uint64_t{1} << 40) / core_.features) + 1;
    const simd::Walks ended = scratch.ended;
    while (tree < end) {
      uint32_t walks = 0;
      uint32_t stumps = 0;
      for (; tree < end && walks + stumps + count <= kWalks; ++tree) {
        const Branch root = core_.roots[tree];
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
  Forest<T> core_;
  Buffer<simd::TreeNode> nodes_;
};

}  // namespace

template <class T>
std::unique_ptr<Stage> make_kernel(const Forest<T>& forest, const Context& context) {
  return std::make_unique<ForestPredictor<T>>(forest, context);
}

template std::unique_ptr<Stage> make_kernel(const Forest<float>&, const Context&);
template std::unique_ptr<Stage> make_kernel(const Forest<int16_t>&, const Context&);
template std::unique_ptr<Stage> make_kernel(const Forest<int8_t>&, const Context&);

}  // namespace harcore::host
