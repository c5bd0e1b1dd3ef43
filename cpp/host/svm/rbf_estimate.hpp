#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "harcore/svm/rbf.hpp"
#include "host/buffer.hpp"
#include "host/lane_matrix.hpp"
#include "host/svm/pair_codes.hpp"

namespace harcore::host {

/// Estimates an RBF SVM's scores from 16-bit codes and float32 sums, each with an error bound, and
/// names the winner when the bounds leave no doubt.
///
/// Each class's support vectors fill whole blocks of lanes. An integer model's codes are its own
/// values, so its distances here are exact.
template <class T>
class RbfEstimate {
 public:
  /// A row's codes lie within this radius, so that (kRbfVectorRadius + it)^2 < 2^31.
  static constexpr float kRowRadius = 30000;

  RbfEstimate(const simd::Kernels& kernels, const Rbf<T>& core)
      : kernels_(&kernels), core_(core), coder_(kernels, core.features, core.inverse_step) {
    lay_out();
    bound_errors();
  }

  [[nodiscard]] const PairCoder& coder() const { return coder_; }
  [[nodiscard]] const OwnedLaneMatrix<int32_t>& matrix() const { return matrix_; }
  [[nodiscard]] size_t bytes() const { return matrix_.bytes() + coefficients_.bytes(); }

  /// The exact squared distance between codes, from a row's products with `matrix` and its norm.
  [[nodiscard]] int32_t distance(size_t vector, const int32_t* products, int32_t norm) const {
    const size_t lane = lanes_[vector];
    return static_cast<int32_t>(int64_t{norms_[lane]} + norm - (2 * int64_t{products[lane]}));
  }

  /// Whether a row's codes were neither clipped nor far enough out to overflow.
  [[nodiscard]] bool covers(const float* row) const {
    if constexpr (!kIsFloat<T>) return true;
    const uint32_t slot = 0;
    float squared[4];
    kernels_->estimate(coder_.grid(), coder_.grid().centre, row, &slot, 1, squared);
    return squared[0] <= covered_;
  }

  /// The floats that `winner` needs.
  [[nodiscard]] size_t scratch_floats() const {
    return matrix_.width() + (size_t{core_.classes} * (core_.classes - 1)) + 8;
  }

  /// kNoLabel if it is in doubt.
  Label winner(const int32_t* products, int32_t norm, float* scratch) const {
    const uint32_t classes = core_.classes;
    float* partial = scratch + matrix_.width();
    kernels_->gaussian_sums({norms_.data(), coefficients_.data(), class_blocks_.data(),
                             matrix_.view().block_count, classes, gamma_},
                            products, norm, scratch, partial);
    // A pair's score is what each of its classes contributes against the other.
    const auto lead = [&](uint32_t first, uint32_t second) {
      const uint32_t pair = pair_index(first, second, classes);
      const float score = partial[(size_t{first} * (classes - 1)) + second - 1] +
                          partial[(size_t{second} * (classes - 1)) + first] + bias_[pair];
      return std::pair(score, errors_[pair]);
    };
    uint32_t leader = 0;
    for (uint32_t other = 1; other < classes; ++other) {
      leader = lead(leader, other).first > 0 ? leader : other;
    }
    bool certain = true;
    for (uint32_t other = 0; other < classes; ++other) {
      if (other == leader) continue;
      const auto [score, error] = lead(std::min(leader, other), std::max(leader, other));
      certain &= (leader < other ? score : -score) > error;
    }
    return certain ? static_cast<Label>(leader) : kNoLabel;
  }

 private:
  /// Scores here are in units of a coefficient, where the integer kernel's one is 2^24.
  static constexpr double kUnit = kIsFloat<T> ? 1 : 0x1p-24;

  void lay_out() {
    const size_t lanes = kernels_->lanes;
    const size_t columns = core_.classes - 1;
    size_t width = 0;
    for (uint32_t label = 0; label < core_.classes; ++label) {
      class_blocks_.push_back((core_.counts[label] + lanes - 1) / lanes);
      for (size_t i = 0; i < core_.counts[label]; ++i) lanes_.push_back(width + i);
      width += class_blocks_.back() * lanes;
    }
    matrix_ = OwnedLaneMatrix<int32_t>(*kernels_, width, coder_.grid().words);
    norms_.assign(width, 0);
    // The kernel reads columns eight at a time.
    coefficients_ = Buffer<float>((width * columns) + (8 * lanes));
    std::fill_n(coefficients_.data(), coefficients_.size(), 0.0F);
    std::vector<int32_t> words;
    for (size_t vector = 0; vector < core_.vectors; ++vector) {
      const size_t lane = lanes_[vector];
      norms_[lane] = coder_.pack(core_.vector(vector), words);
      matrix_.set(lane, 0, words.data());
      for (size_t c = 0; c < columns; ++c) {
        coefficients_.data()[(((lane / lanes * columns) + c) * lanes) + (lane % lanes)] =
            core_.coefficients[(vector * columns) + c];
      }
    }
  }

  void bound_errors() {
    const double step = 1 / static_cast<double>(core_.inverse_step);
    gamma_ = static_cast<float>(core_.gamma * step * step);
    covered_ = static_cast<float>(std::min(std::pow((kRowRadius - 100) * step, 2), 1e38));

    std::vector<double> weight(core_.scores());  // The sum of each pair's |coefficients|.
    core_.each_term(
        [](uint32_t) { return 0; },
        [&](uint32_t pair, int, double coefficient) { weight[pair] += std::abs(coefficient); });
    // Each term is off by this share of its coefficient: from both exponentials and their
    // arguments, from the float32 sums here, and from the float32 distances in the core.
    const double longest = *std::max_element(class_blocks_.begin(), class_blocks_.end());
    const double share = (24 + longest + (kIsFloat<T> ? 0.4 * core_.features : 0)) * 0x1p-24;
    const double row_steps = 0.51 * std::sqrt(core_.features);
    for (uint32_t pair = 0; pair < core_.scores(); ++pair) {
      const double bias = static_cast<double>(core_.bias[pair]) * Rbf<T>::kBiasUnit * kUnit;
      double error = (share * weight[pair]) + (0x1p-22 * std::abs(bias));
      if constexpr (kIsFloat<T>) {
        error += core_.sensitivity[pair] + (core_.sensitivity[core_.scores() + pair] * row_steps);
      }
      bias_.push_back(static_cast<float>(bias));
      errors_.push_back(static_cast<float>(error));
    }
  }

  const simd::Kernels* kernels_;
  Rbf<T> core_;
  PairCoder coder_;
  std::vector<uint32_t> class_blocks_;
  std::vector<uint32_t> lanes_;  ///< Each support vector's place in the matrix.
  OwnedLaneMatrix<int32_t> matrix_;
  std::vector<int32_t> norms_;
  Buffer<float> coefficients_;
  std::vector<float> bias_;
  std::vector<float> errors_;
  float gamma_ = 0;
  float covered_ = 0;
};

}  // namespace harcore::host
