#include "harcore/trees/forest.hpp"

#include <algorithm>
#include <numeric>

#include "host/predictor.hpp"
#include "host/stage_kernels.hpp"
#include "host/trees/walker.hpp"

namespace harcore::host {
namespace {

template <class T>
class ForestPredictor final : public Predictor {
 public:
  ForestPredictor(const Forest<T>& core, const Context& context)
      : Predictor(context), core_(core), walker_(context.kernels, core.trees) {
    allocate_own_scratch();
  }

  [[nodiscard]] size_t cost() const override { return size_t{512} * core_.trees.count; }
  [[nodiscard]] size_t table_bytes() const override { return walker_.bytes(); }
  [[nodiscard]] size_t scratch_bytes(uint32_t count) const override {
    return bytes_of<Scratch>(*this, count);
  }

  void predict_group(const float* rows, uint32_t count, Label* labels,
                     void* memory) const override {
    const Scratch scratch = begin(count, memory);
    if (core_.leaves.lead < core_.trees.count) {
      // A vote that may stop before it is certain must stop at the very tree that a device's does.
      for (size_t i = 0; i < count; ++i) {
        const auto add = [&](uint32_t first, uint32_t end) {
          core_.trees.each_leaf(rows + (i * core_.trees.features), first, end,
                                [&](uint32_t leaf) { core_.leaves.add(leaf, scratch.tallies); });
        };
        labels[i] = core_.tally(scratch.tallies, add).label;
      }
      return;
    }
    // No row is decided before a majority of the trees has voted.
    uint32_t batch =
        std::min((core_.trees.count / 2) + 1 + (core_.trees.count / 32), core_.trees.count);
    for (uint32_t done = 0; count > 0;
         batch = std::min((core_.trees.count / 8) + 1, core_.trees.count - done)) {
      vote(rows, count, done, done + batch, scratch);
      done += batch;
      uint32_t undecided = 0;
      for (uint32_t i = 0; i < count; ++i) {
        const uint32_t row = scratch.open[i];
        const Leaves::Leader leader =
            core_.leaves.leader_of(scratch.tallies + (size_t{row} * core_.leaves.classes));
        labels[row] = leader.label;
        scratch.open[undecided] = row;
        undecided += core_.leaves.trees_needed(leader, core_.trees.count - done) == 0 ? 0 : 1;
      }
      count = undecided;
    }
  }

  void value_group(const float* rows, uint32_t count, double* scores, void* memory) const override {
    const Scratch scratch = begin(count, memory);
    vote(rows, count, 0, core_.trees.count, scratch);
    const double total = static_cast<double>(core_.leaves.unit) * core_.trees.count;
    for (size_t i = 0; i < size_t{count} * core_.leaves.classes; ++i)
      scores[i] = scratch.tallies[i] / total;
  }

  void score_row(const float* row, Frame& frame, void* memory) const override {
    const Scratch scratch = begin(1, memory);
    vote(row, 1, 0, core_.trees.count, scratch);
    frame.classes = core_.leaves.classes;
    frame.label = core_.leaves.leader_of(scratch.tallies).label;
    frame.evidence != nullptr ? core_.judge(scratch.tallies, *frame.evidence)
                              : core_.class_scores(scratch.tallies, frame.scores);
    if (core_.leaves.lead < core_.trees.count) predict_group(row, 1, &frame.label, memory);
  }

 private:
  struct Scratch {
    Scratch(const ForestPredictor& owner, uint32_t count, Arena& arena)
        : walks(arena),
          tallies(arena.take<uint32_t>(size_t{count} * owner.core_.leaves.classes)),
          open(arena.take<uint32_t>(count)) {}

    TreeWalker::Scratch walks;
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
    uint32_t* const tallies = scratch.tallies;
    walker_.each_leaf(
        rows, scratch.open, count, tree, end, scratch.walks,
        [=](size_t row, uint32_t leaf) { leaves.add(leaf, tallies + (row * leaves.classes)); });
  }

  Forest<T> core_;
  TreeWalker walker_;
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
