#include "harcore/svm/linear.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <vector>

#include "host/lane_matrix.hpp"
#include "host/predictor.hpp"
#include "host/stage_kernels.hpp"
#include "host/svm/few_scores.hpp"
#include "host/svm/fused_signs.hpp"

namespace harcore::host {
namespace {

template <class T>
class LinearPredictor final : public Predictor {
  using Sum = typename Linear<T>::Sum;
  using Limits = std::numeric_limits<Sum>;
  static constexpr Sum kLowest = kIsFloat<T> ? -Limits::infinity() : Limits::lowest();

 public:
  LinearPredictor(const Linear<T>& core, const Context& context)
      : Predictor(context),
        kernels_(context.kernels),
        core_(core),
        words_((core.features + 1) / 2),
        matrix_(*kernels_, core.scores(), kIsFloat<T> ? core.features : words_) {
    for (size_t i = 0; i < core.scores(); ++i) {
      const T* weights = core.weights_of(i);
      if constexpr (kIsFloat<T>) {
        matrix_.set(i, core.bias[i], weights);
      } else {
        matrix_.set_pairs(i, core.bias[i], weights, core.features);
      }
    }
    if (core.multiclass == Multiclass::kHighest) matrix_.start_padding_at(core.scores(), kLowest);
    if (is_one_vs_one(core.multiclass) && matrix_.width() <= 64) list_outright_wins();
    if constexpr (kIsFloat<T>) {
      if (FewScores::suits(core)) {
        few_ = std::make_unique<FewScores>(*kernels_, core);
      } else if (core.multiclass == Multiclass::kOneVsOne) {
        fused_ = std::make_unique<FusedSigns>(*kernels_, core);
      }
    }
    allocate_own_scratch();
  }

  [[nodiscard]] uint32_t value_count(uint32_t /*classes*/) const override { return core_.scores(); }
  [[nodiscard]] size_t cost() const override { return matrix_.width() * core_.features; }
  [[nodiscard]] size_t table_bytes() const override {
    return matrix_.bytes() + (fused_ ? fused_->bytes() : 0) + (few_ ? few_->bytes() : 0);
  }
  [[nodiscard]] size_t scratch_bytes(uint32_t count) const override {
    return bytes_of<Scratch>(*this, count);
  }

  bool predict_unchecked(const float* rows, uint32_t count, Label* labels,
                         void* scratch) const override {
    if constexpr (!kIsFloat<T>) return false;
    if (few_ && few_->predict(rows, count, labels)) return true;
    const Sum* sums = multiply(rows, count, scratch, fused_ && count >= 16);
    // A value that is not finite leaves none of its row's scores finite.
    for (size_t row = 0; row < count; ++row) {
      if (!std::isfinite(sums[row * matrix_.width()])) return false;
    }
    name(sums, count, labels);
    return true;
  }

  void predict_group(const float* rows, uint32_t count, Label* labels,
                     void* scratch) const override {
    if (few_ && few_->predict(rows, count, labels)) return;
    name(multiply(rows, count, scratch, fused_ && count >= 16), count, labels);
  }

  void value_group(const float* rows, uint32_t count, double* scores,
                   void* scratch) const override {
    const Sum* sums = multiply(rows, count, scratch, false);
    for (uint32_t row = 0; row < count; ++row, sums += matrix_.width()) {
      for (uint32_t i = 0; i < core_.scores(); ++i) {
        *scores++ = static_cast<double>(sums[i]) * core_.scale[i];
      }
    }
  }

  void score_row(const float* row, Frame& frame, void* scratch) const override {
    const Sum* sums = multiply(row, 1, scratch, false);
    frame.classes = core_.classes;
    const auto sum = [&](uint32_t i) { return sums[i]; };
    frame.label = frame.evidence != nullptr ? core_.judge(sum, *frame.evidence)
                                            : core_.class_scores(sum, frame.scores);
  }

 private:
  struct Scratch {
    Scratch(const LinearPredictor& owner, uint32_t count, Arena& arena)
        : sums(arena.take<Sum>(count * owner.matrix_.width())),
          floats(arena.take<float>(owner.fused_ ? owner.fused_->scratch_floats() : 0)),
          words(arena.take<int32_t>(kIsFloat<T> ? 0 : (count * owner.words_) + simd::kMaxLanes)) {}

    Sum* sums;
    float* floats;
    int32_t* words;
  };

  /// The pairs that a class is in, and which of their scores are positive when it wins them all.
  struct OutrightWin {
    uint64_t pairs;
    uint64_t positive;
  };

  void list_outright_wins() {
    wins_.resize(core_.classes);
    for (uint32_t first = 0; first < core_.classes; ++first) {
      for (uint32_t second = first + 1; second < core_.classes; ++second) {
        const uint64_t bit = uint64_t{1} << pair_index(first, second, core_.classes);
        wins_[first].pairs |= bit;
        wins_[first].positive |= bit;
        wins_[second].pairs |= bit;
      }
    }
  }

  void name(const Sum* sums, uint32_t count, Label* labels) const {
    if (core_.multiclass == Multiclass::kHighest) return name_highest(sums, count, labels);
    std::fill_n(labels, count, kNoLabel);
    if (!wins_.empty()) name_outright_winners(sums, count, labels);
    for (uint32_t row = 0; row < count; ++row, sums += matrix_.width()) {
      if (labels[row] != kNoLabel) continue;
      labels[row] = decide<typename Linear<T>::Total>(core_.multiclass, core_.classes,
                                                      [&](uint32_t i) { return sums[i]; });
    }
  }

  void name_highest(const Sum* sums, uint32_t count, Label* labels) const {
    const auto width = static_cast<uint32_t>(matrix_.width());
    if constexpr (kIsFloat<T>) {
      kernels_->highest_floats(sums, count, width, labels);
    } else {
      kernels_->highest_integers(sums, count, width, labels);
    }
  }

  void name_outright_winners(const Sum* sums, uint32_t count, Label* labels) const {
    uint64_t masks[simd::kGroupQueries];
    const auto width = static_cast<uint32_t>(matrix_.width());
    if constexpr (kIsFloat<T>) {
      kernels_->positive_floats(sums, count, width, masks);
    } else {
      kernels_->positive_integers(sums, count, width, masks);
    }
    for (uint32_t row = 0; row < count; ++row) {
      // At most one class matches, and adding to kNoLabel wraps round to it with no branch.
      uint32_t winner = kNoLabel;
      uint32_t number = 0;
      for (const OutrightWin& win : wins_) {
        winner += ++number * static_cast<uint32_t>((masks[row] & win.pairs) == win.positive);
      }
      labels[row] = static_cast<Label>(winner);
    }
  }

  const Sum* multiply(const float* rows, uint32_t count, void* memory,
                      [[maybe_unused]] bool signs_only) const {
    Arena arena(memory);
    const Scratch scratch(*this, count, arena);
    if constexpr (kIsFloat<T>) {
      if (!signs_only ||
          !fused_->multiply(matrix_.view(), rows, count, scratch.sums, scratch.floats)) {
        kernels_->multiply(matrix_.view(), rows, core_.features, count, scratch.sums);
      }
    } else {
      kernels_->narrow(rows, count, core_.features, words_, scratch.words);
      kernels_->multiply_pairs(matrix_.view(), scratch.words, words_, count, scratch.sums);
    }
    return scratch.sums;
  }

  const simd::Kernels* kernels_;
  Linear<T> core_;
  uint32_t words_;
  OwnedLaneMatrix<Sum> matrix_;
  std::vector<OutrightWin> wins_;
  std::unique_ptr<FusedSigns> fused_;
  std::unique_ptr<FewScores> few_;
};

}  // namespace

template <class T>
std::unique_ptr<Stage> make_kernel(const Linear<T>& linear, const Context& context) {
  return std::make_unique<LinearPredictor<T>>(linear, context);
}

template std::unique_ptr<Stage> make_kernel(const Linear<float>&, const Context&);
template std::unique_ptr<Stage> make_kernel(const Linear<int16_t>&, const Context&);
template std::unique_ptr<Stage> make_kernel(const Linear<int8_t>&, const Context&);

}  // namespace harcore::host
