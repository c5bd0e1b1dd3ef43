#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "harcore/svm/linear.hpp"
#include "host/buffer.hpp"
#include "simd/kernels.hpp"

namespace harcore::host {

/// Labels for a float model with too few scores to fill the lanes, in one pass along the rows. That
/// rounds differently from the core, which is therefore asked about any row whose label is in
/// doubt.
class FewScores {
  static constexpr uint32_t kMostScores = 12;
  static constexpr size_t kGroup = simd::kGroupQueries;

 public:
  static bool suits(const Linear<float>& core) {
    return core.scores() == 1 ||
           (core.multiclass == Multiclass::kHighest && core.scores() <= kMostScores &&
            core.features >= 8 * core.scores());
  }

  FewScores(const simd::Kernels& kernels, const Linear<float>& core)
      : kernels_(&kernels),
        core_(core),
        stride_((size_t{core.features} + simd::kMaxLanes - 1) / simd::kMaxLanes * simd::kMaxLanes),
        weights_(stride_ * (core.scores() + 1)) {
    float* largest = weights_.data();
    std::fill_n(largest, weights_.size(), 0.0F);
    for (size_t i = 0; i < core.scores(); ++i) {
      const float* own = core.weights_of(i);
      std::copy_n(own, core.features, weights_.data() + ((i + 1) * stride_));
      for (size_t j = 0; j < core.features; ++j)
        largest[j] = std::max(largest[j], std::abs(own[j]));
      largest_bias_ = std::max(largest_bias_, std::abs(core.bias[i]));
    }
  }

  [[nodiscard]] size_t bytes() const { return weights_.bytes(); }

  /// Writes the core's labels. False if too many are in doubt for this to pay, or a sum is near
  /// overflow, or a value is not finite: so the rows need not have been checked.
  bool predict(const float* rows, uint32_t count, Label* labels) const {
    // NOLINTBEGIN(*-member-init): filled as far as they are read
    std::array<float, (kMostScores + 1) * kGroup> sums;
    std::array<float, kGroup> margins;
    // NOLINTEND(*-member-init)
    // A lone score's weights are their own largest, which halves what the first cache must hold.
    const size_t skipped = core_.scores() == 1 ? stride_ : 0;
    kernels_->multiply_along(weights_.data() + skipped, stride_ - skipped, core_.scores(), rows,
                             count, core_.features, sums.data());
    const float* sizes = sums.data();
    if (core_.scores() == 1) {
      name_by_sign(sizes + kGroup, count, labels, margins.data());
    } else {
      name_highest(sizes + kGroup, count, labels, margins.data());
    }

    // For two scores, each from here and from the core.
    const float share = 4 * static_cast<float>(core_.features + 2) * simd::kScoreRounding;
    const auto is_sure = [&](size_t row) {
      return margins[row] > ((sizes[row] + largest_bias_) * share) + (2 * simd::kScoreUnderflow);
    };
    uint32_t sure = 0;
    uint32_t finite = 0;
    for (size_t row = 0; row < count; ++row) {
      sure += is_sure(row) ? 1 : 0;
      finite += sizes[row] + largest_bias_ < 1e37F ? 1 : 0;
    }
    if (finite < count || (count - sure) * core_.scores() > count) return false;
    for (size_t row = 0; sure < count && row < count; ++row) {
      if (!is_sure(row)) labels[row] = core_.predict(rows + (row * core_.features));
    }
    return true;
  }

 private:
  // These loops have no branch, so that they run on vectors.

  void name_by_sign(const float* sums, uint32_t count, Label* labels, float* margins) const {
    const bool second_if_positive = core_.multiclass == Multiclass::kPositive;
    const float bias = *core_.bias;
    for (size_t row = 0; row < count; ++row) {
      labels[row] = (sums[row] + bias > 0) == second_if_positive ? 1 : 0;
      margins[row] = 2 * std::abs(sums[row] + bias);
    }
  }

  void name_highest(const float* sums, uint32_t count, Label* labels, float* margins) const {
    std::array<float, kGroup> best{};
    std::array<float, kGroup> second{};
    std::array<int32_t, kGroup> winner{};
    best.fill(-INFINITY);
    second.fill(-INFINITY);
    for (int32_t i = 0; i < static_cast<int32_t>(core_.scores()); ++i, sums += kGroup) {
      const float bias = core_.bias[i];
      for (size_t row = 0; row < count; ++row) {
        const float sum = sums[row] + bias;
        winner[row] = std::max(winner[row], static_cast<int32_t>(sum > best[row]) * i);
        second[row] = std::max(second[row], std::min(sum, best[row]));
        best[row] = std::max(best[row], sum);
      }
    }
    for (size_t row = 0; row < count; ++row) {
      labels[row] = static_cast<Label>(winner[row]);
      margins[row] = best[row] - second[row];
    }
  }

  const simd::Kernels* kernels_;
  Linear<float> core_;
  size_t stride_;
  Buffer<float> weights_;  ///< Each feature's largest magnitude, and then a row for each score.
  float largest_bias_ = 0;
};

}  // namespace harcore::host
