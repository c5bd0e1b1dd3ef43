#include "harcore/svm/rbf.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "host/lane_matrix.hpp"
#include "host/predictor.hpp"
#include "host/stage_kernels.hpp"
#include "host/svm/rbf_estimate.hpp"

namespace harcore::host {
namespace {

template <class T>
class RbfPredictor final : public Predictor {
  using Sum = typename Rbf<T>::Sum;

 public:
  RbfPredictor(const Rbf<T>& core, const Context& context)
      : Predictor(context),
        kernels_(context.kernels),
        core_(core),
        estimate_(*kernels_, core),
        coefficients_((size_t{core.vectors} * (core.classes - 1)) + simd::kMaxLanes) {
    std::copy_n(core.coefficients, coefficients_.size() - simd::kMaxLanes, coefficients_.begin());
    if constexpr (kIsFloat<T>) {
      support_ = OwnedLaneMatrix<float>(*kernels_, core.vectors, core.features);
      for (size_t i = 0; i < core.vectors; ++i) support_.set(i, 0, core.vector(i));
    }
    allocate_own_scratch();
  }

  [[nodiscard]] uint32_t value_count(uint32_t /*classes*/) const override { return core_.scores(); }
  [[nodiscard]] size_t cost() const override {
    return estimate_.matrix().width() * (core_.features + core_.classes);
  }
  [[nodiscard]] size_t table_bytes() const override {
    return estimate_.bytes() + support_.bytes() + (coefficients_.size() * sizeof(float));
  }
  [[nodiscard]] size_t scratch_bytes(uint32_t count) const override {
    return bytes_of<Scratch>(*this, count);
  }

  void predict_group(const float* rows, uint32_t count, Label* labels,
                     void* memory) const override {
    Arena arena(memory);
    const Scratch scratch(*this, count, arena);
    for (uint32_t first = 0; first < count; first += tile()) {
      const uint32_t size = std::min(count - first, tile());
      const float* values = rows + (size_t{first} * core_.features);
      multiply_codes(values, size, scratch);
      uint32_t doubtful = 0;
      for (uint32_t i = 0; i < size; ++i) {
        const int32_t* products = scratch.products + (i * estimate_.matrix().width());
        const bool covered = estimate_.covers(values + (size_t{i} * core_.features));
        labels[first + i] =
            covered ? estimate_.winner(products, scratch.norms[i], scratch.floats) : kNoLabel;
        if (labels[first + i] == kNoLabel) scratch.chosen[doubtful++] = i;
      }
      each_exactly(values, doubtful, scratch,
                   [&](uint32_t i) { labels[first + i] = core_.label_of(scratch.sums); });
    }
  }

  void value_group(const float* rows, uint32_t count, double* scores, void* memory) const override {
    each_sums(rows, count, memory, [&](const Sum* sums) {
      for (uint32_t i = 0; i < core_.scores(); ++i)
        *scores++ = static_cast<double>(sums[i]) * core_.scale[i];
    });
  }

  void score_row(const float* row, Frame& frame, void* memory) const override {
    each_sums(row, 1, memory, [&](const Sum* sums) {
      frame.classes = core_.classes;
      frame.label = core_.label_of(sums);
      frame.evidence != nullptr ? core_.judge(sums, *frame.evidence)
                                : core_.class_scores(sums, frame.scores);
    });
  }

 private:
  /// Calls `use(sums)` with each row's exact scores.
  template <class Use>
  void each_sums(const float* rows, uint32_t count, void* memory, const Use& use) const {
    Arena arena(memory);
    const Scratch scratch(*this, count, arena);
    for (uint32_t first = 0; first < count; first += tile()) {
      const uint32_t size = std::min(count - first, tile());
      const float* values = rows + (size_t{first} * core_.features);
      if constexpr (!kIsFloat<T>) multiply_codes(values, size, scratch);
      std::iota(scratch.chosen, scratch.chosen + size, 0);
      each_exactly(values, size, scratch, [&](uint32_t /*row*/) { use(scratch.sums); });
    }
  }

  /// Rows that share a pass over the support vectors. Few keep their products in the first cache,
  /// which matters more until the vectors outgrow the second.
  [[nodiscard]] uint32_t tile() const {
    return estimate_.matrix().bytes() > size_t{512} * 1024 ? simd::kGroupQueries : 12;
  }

  struct Scratch {
    Scratch(const RbfPredictor& owner, uint32_t count, Arena& arena)
        : rows(std::min(count, owner.tile())),
          products(arena.take<int32_t>(rows * owner.estimate_.matrix().width())),
          distances(arena.take<float>(rows * owner.support_.width())),
          floats(arena.take<float>(owner.estimate_.scratch_floats())),
          words(arena.take<int32_t>(owner.estimate_.coder().room(rows))),
          norms(arena.take<int32_t>(rows)),
          chosen(arena.take<uint32_t>(rows)),
          gathered(arena.take<float>(rows * owner.core_.features)),
          exponents(arena.take<uint32_t>(kIsFloat<T> ? 0 : owner.core_.vectors)),
          kernels(arena.take<float>(owner.core_.vectors)),
          against(arena.take<double>(owner.core_.classes + simd::kMaxLanes)),
          sums(arena.take<Sum>(owner.core_.scores())) {}

    size_t rows;
    int32_t* products;
    float* distances;
    float* floats;
    int32_t* words;
    int32_t* norms;
    uint32_t* chosen;
    float* gathered;
    uint32_t* exponents;
    float* kernels;
    double* against;  ///< One class's sums against each other.
    Sum* sums;
  };

  void multiply_codes(const float* rows, uint32_t count, const Scratch& scratch) const {
    const size_t words = estimate_.coder().grid().words;
    for (size_t i = 0; i < count; ++i) {
      scratch.norms[i] =
          estimate_.coder().pack(rows + (i * core_.features), scratch.words + (i * words));
    }
    kernels_->multiply_pairs(estimate_.matrix().view(), scratch.words, words, count,
                             scratch.products);
  }

  /// Leaves each chosen row's scores in the scratch and calls `on_row(row)`. They are the core's
  /// own, from distances that vectors computed to the same bits.
  template <class OnRow>
  void each_exactly(const float* rows, uint32_t count, const Scratch& scratch,
                    const OnRow& on_row) const {
    const Rbf<T> core = core_;
    if constexpr (kIsFloat<T>) {
      for (size_t i = 0; i < count; ++i) {
        std::copy_n(rows + (size_t{scratch.chosen[i]} * core.features), core.features,
                    scratch.gathered + (i * core.features));
      }
      kernels_->squared_distances(support_.view(), scratch.gathered, core.features, count,
                                  scratch.distances);
    }
    float* kernels = scratch.kernels;
    for (size_t i = 0; i < count; ++i) {
      const uint32_t row = scratch.chosen[i];
      if constexpr (kIsFloat<T>) {
        const float* distances = scratch.distances + (i * support_.width());
        for (size_t v = 0; v < core.vectors; ++v) kernels[v] = core.kernel(distances[v]);
      } else {
        const int32_t* products = scratch.products + (row * estimate_.matrix().width());
        for (size_t v = 0; v < core.vectors; ++v)
          scratch.exponents[v] = core.exponent(estimate_.distance(v, products, scratch.norms[row]));
        kernels_->fixed_exponentials(scratch.exponents, core.vectors, kernels);
      }
      combine(scratch);
      on_row(row);
    }
  }

  /// The sums of the core's `predict`, with a pair in each lane.
  void combine(const Scratch& scratch) const {
    // An integer term is within 2^39, so a double holds the sum of this many exactly.
    constexpr uint32_t kBlock = 1 << 14;
    const uint32_t others = core_.classes - 1;
    for (uint32_t pair = 0; pair < core_.scores(); ++pair)
      scratch.sums[pair] = Sum{core_.bias[pair]} * Rbf<T>::kBiasUnit;
    std::fill_n(scratch.against + others, simd::kMaxLanes, 0);
    size_t first = 0;
    for (uint32_t own = 0; own <= others; ++own) {
      const auto sum = [&](uint32_t other) -> Sum& {
        return scratch.sums[other < own ? pair_index(other, own, core_.classes)
                                        : pair_index(own, other + 1, core_.classes)];
      };
      for (uint32_t left = core_.counts[own]; left > 0;) {
        const uint32_t count = std::min(left, kBlock);
        for (uint32_t other = 0; other < others; ++other)
          scratch.against[other] = kIsFloat<T> ? static_cast<double>(sum(other)) : 0;
        kernels_->add_weighted(scratch.kernels + first, &coefficients_[first * others], count,
                               others, scratch.against);
        for (uint32_t other = 0; other < others; ++other)
          sum(other) = (kIsFloat<T> ? 0 : sum(other)) + static_cast<Sum>(scratch.against[other]);
        first += count;
        left -= count;
      }
    }
  }

  const simd::Kernels* kernels_;
  Rbf<T> core_;
  RbfEstimate<T> estimate_;
  std::vector<float> coefficients_;
  OwnedLaneMatrix<float> support_;
};

}  // namespace

template <class T>
std::unique_ptr<Stage> make_kernel(const Rbf<T>& rbf, const Context& context) {
  return std::make_unique<RbfPredictor<T>>(rbf, context);
}

template std::unique_ptr<Stage> make_kernel(const Rbf<float>&, const Context&);
template std::unique_ptr<Stage> make_kernel(const Rbf<int16_t>&, const Context&);
template std::unique_ptr<Stage> make_kernel(const Rbf<int8_t>&, const Context&);

}  // namespace harcore::host
