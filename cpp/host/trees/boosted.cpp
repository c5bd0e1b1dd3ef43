#include "harcore/trees/boosted.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <type_traits>

#include "host/buffer.hpp"
#include "host/predictor.hpp"
#include "host/stage_kernels.hpp"
#include "host/trees/walker.hpp"

namespace harcore::host {
namespace {

constexpr size_t kGroup = simd::kGroupQueries;

/// Boosted trees are small, so a group of rows is quickest through every split, with a row in each
/// lane. A few rows, or large trees, are walked. Either way the leaves are added in the core's
/// order.
template <class T>
class BoostedPredictor final : public Predictor {
  using Sum = typename Boosted<T>::Sum;

 public:
  BoostedPredictor(const Boosted<T>& core, const Context& context)
      : Predictor(context),
        kernels_(context.kernels),
        core_(core),
        walker_(kernels_, core.trees),
        leaves_(core.leaf_starts[core.trees.count]) {
    double levels = 0;
    for (uint32_t tree = 0; tree < core.trees.count; ++tree) {
      walker_.shift_leaves(tree, core.leaves_of(tree) - 1, core.leaf_starts[tree]);
      const uint32_t slot = (tree % core.rounds * core.scores()) + (tree / core.rounds);
      for (uint32_t leaf = core.leaf_starts[tree]; leaf < core.leaf_starts[tree + 1]; ++leaf) {
        leaves_.data()[leaf] = {core.values[leaf], slot};
      }
      levels += 1 + std::log2(core.leaves_of(tree));
    }
    // In units of one level of one walk, a split costs about a half for each vector.
    const double sweeping = (0.5 * core.trees.splits * kGroup / kernels_->lanes) +
                            (0.5 * kGroup * (core.trees.count + core.trees.features));
    fewest_to_sweep_ = static_cast<uint32_t>(std::clamp(sweeping / levels, 2.0, kGroup + 1.0));
    allocate_own_scratch();
  }

  [[nodiscard]] uint32_t value_count(uint32_t /*classes*/) const override { return core_.scores(); }
  [[nodiscard]] size_t cost() const override { return size_t{128} * core_.trees.count; }
  [[nodiscard]] size_t table_bytes() const override { return walker_.bytes() + leaves_.bytes(); }
  [[nodiscard]] size_t scratch_bytes(uint32_t count) const override {
    return bytes_of<Scratch>(*this, count);
  }

  void predict_group(const float* rows, uint32_t count, Label* labels,
                     void* memory) const override {
    const Sum* sums = add_up(rows, count, memory);
    for (uint32_t row = 0; row < count; ++row) {
      labels[row] = core_.label_of([&](size_t index) { return sums[(index * count) + row]; });
    }
  }

  void value_group(const float* rows, uint32_t count, double* scores, void* memory) const override {
    const Sum* sums = add_up(rows, count, memory);
    for (uint32_t row = 0; row < count; ++row) {
      for (size_t index = 0; index < core_.scores(); ++index) {
        *scores++ = static_cast<double>(sums[(index * count) + row]) * core_.unit;
      }
    }
  }

  void score_row(const float* row, Frame& frame, void* memory) const override {
    const Sum* sums = add_up(row, 1, memory);
    frame.classes = core_.classes;
    const auto sum = [&](uint32_t index) { return sums[index]; };
    frame.label = frame.evidence != nullptr ? core_.judge(sum, *frame.evidence)
                                            : core_.class_scores(sum, frame.scores);
  }

 private:
  struct Leaf {
    Sum value;
    uint32_t slot;  ///< Its tree's place, in the order of rounds and then of scores.
  };

  struct Scratch {
    Scratch(const BoostedPredictor& owner, uint32_t count, Arena& arena)
        : walks(arena),
          sums(arena.take<Sum>(size_t{count} * owner.core_.scores())),
          reached(arena.take<Sum>(size_t{std::min(count, owner.fewest_to_sweep_ - 1)} *
                                  owner.core_.trees.count)),
          columns(arena.take<float>(
              count < owner.fewest_to_sweep_ ? 0 : kGroup * owner.core_.trees.features)) {}

    TreeWalker::Scratch walks;
    Sum* sums;     ///< The first score of every row, then the next.
    Sum* reached;  ///< The values of the leaves that walks came to, slot by slot.
    float* columns;
  };

  const Sum* add_up(const float* rows, uint32_t count, void* memory) const {
    Arena arena(memory);
    const Scratch scratch(*this, count, arena);
    for (size_t index = 0; index < core_.scores(); ++index) {
      std::fill_n(scratch.sums + (index * count), count, core_.bias[index]);
    }
    if (count == 1) {
      walk(rows, std::integral_constant<uint32_t, 1>(), scratch);
    } else {
      count < fewest_to_sweep_ ? walk(rows, count, scratch) : sweep(rows, count, scratch);
    }
    return scratch.sums;
  }

  void sweep(const float* rows, uint32_t count, const Scratch& scratch) const {
    const size_t features = core_.trees.features;
    for (size_t feature = 0; feature < features; ++feature) {
      float* column = scratch.columns + (feature * kGroup);
      for (size_t row = 0; row < count; ++row) column[row] = rows[(row * features) + feature];
      std::fill(column + count, column + kGroup, 0.0F);
    }
    const Leaf* leaves = leaves_.data();
    for (uint32_t tree = 0; tree < core_.trees.count; ++tree) {
      Branch ends[kGroup];
      const Branch root = walker_.root(tree);
      kernels_->sweep(walker_.nodes(), root, root % 2 == 0 ? core_.leaves_of(tree) - 1 : 0,
                      scratch.columns, ends);
      Sum* sums = scratch.sums + (size_t{tree / core_.rounds} * count);
      for (uint32_t row = 0; row < count; ++row) sums[row] += leaves[ends[row] / 2].value;
    }
  }

  template <class Count>
  void walk(const float* rows, Count count, const Scratch& scratch) const {
    uint32_t chosen[kGroup];
    std::iota(chosen, chosen + count, 0);
    const Leaf* leaves = leaves_.data();
    Sum* const reached = scratch.reached;
    walker_.each_leaf(rows, chosen, count, 0, core_.trees.count, scratch.walks,
                      [=](size_t row, uint32_t leaf) {
                        reached[(size_t{leaves[leaf].slot} * count) + row] = leaves[leaf].value;
                      });
    const size_t width = size_t{count} * core_.scores();
    for (size_t round = 0; round < core_.rounds; ++round) {
      for (size_t i = 0; i < width; ++i) scratch.sums[i] += reached[(round * width) + i];
    }
  }

  const simd::Kernels* kernels_;
  Boosted<T> core_;
  TreeWalker walker_;
  Buffer<Leaf> leaves_;
  uint32_t fewest_to_sweep_ = 0;
};

}  // namespace

template <class T>
std::unique_ptr<Stage> make_kernel(const Boosted<T>& boosted, const Context& context) {
  return std::make_unique<BoostedPredictor<T>>(boosted, context);
}

template std::unique_ptr<Stage> make_kernel(const Boosted<float>&, const Context&);
template std::unique_ptr<Stage> make_kernel(const Boosted<int16_t>&, const Context&);
template std::unique_ptr<Stage> make_kernel(const Boosted<int8_t>&, const Context&);

}  // namespace harcore::host
