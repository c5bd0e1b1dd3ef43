#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "harcore/svm/linear.hpp"
#include "host/lane_matrix.hpp"

namespace harcore::host {

/// A float model's scores by fused multiply-add, which is twice as quick but rounds differently
/// from the core. Any score so near zero that its sign could differ is computed again by the core.
class FusedSigns {
 public:
  FusedSigns(const simd::Kernels& kernels, const Linear<float>& core)
      : kernels_(&kernels), core_(core), bounds_(kernels, core.scores(), core.features) {
    // For the fused sum and the core's.
    const float share = 2 * static_cast<float>(core.features + 2) * simd::kScoreRounding;
    std::vector<float> row(core.features);
    for (size_t i = 0; i < core.scores(); ++i) {
      for (size_t j = 0; j < core.features; ++j) {
        row[j] = (share * std::abs(core.weights[(i * core.features) + j])) + 0x1p-126F;
      }
      bounds_.set(i, (share * std::abs(core.bias[i])) + simd::kScoreUnderflow, row.data());
    }
  }

  [[nodiscard]] size_t scratch_floats() const { return core_.features + bounds_.width(); }
  [[nodiscard]] size_t bytes() const { return bounds_.bytes(); }

  /// Writes scores with the core's signs. False if too many are in doubt for this to pay.
  bool multiply(const simd::LaneMatrix<float>& matrix, const float* rows, uint32_t count,
                float* sums, float* scratch) const {
    kernels_->multiply_fused(matrix, rows, core_.features, count, sums);
    float* bounds = scratch + core_.features;
    kernels_->largest_magnitudes(rows, count, core_.features, scratch);
    kernels_->multiply_fused(bounds_.view(), scratch, core_.features, 1, bounds);

    const auto width = static_cast<uint32_t>(bounds_.width());
    uint32_t allowance = 2 + (count * matrix.block_count / 16);
    for (uint32_t row = 0;
         (row = kernels_->next_near_zero(sums, row, count, width, bounds)) < count; ++row) {
      for (uint32_t i = 0; i < core_.scores(); ++i) {
        float& sum = sums[(size_t{row} * width) + i];
        if (std::abs(sum) >= bounds[i]) continue;
        if (allowance-- == 0) return false;
        sum = core_.score(rows + (size_t{row} * core_.features), i);
      }
    }
    return true;
  }

 private:
  const simd::Kernels* kernels_;
  Linear<float> core_;
  OwnedLaneMatrix<float> bounds_;
};

}  // namespace harcore::host
