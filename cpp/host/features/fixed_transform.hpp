#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "harcore/features/affine_stages.hpp"
#include "host/buffer.hpp"
#include "host/core_stage.hpp"
#include "host/lane_matrix.hpp"
#include "simd/feature_kernels.hpp"

namespace harcore::host {

/// Runs the core's FixedAffine on vectors for a stream's windows, and as it is for a caller's rows.
template <class T>
class FixedTransform final : public CoreTransform<FixedAffineStage<T>> {
 public:
  FixedTransform(const FixedAffineStage<T>& stage, const Context& context)
      : CoreTransform<FixedAffineStage<T>>(stage, context),
        kernels_(context.kernels),
        affine_(stage.affine),
        matrix_(*kernels_, affine_.matrix != nullptr ? affine_.outputs : 0, pairs()),
        words_(std::max<size_t>(affine_.selected, matrix_.width())),
        halves_(std::max<size_t>(2 * size_t{pairs()}, affine_.outputs)),
        row_(affine_.outputs) {
    std::fill_n(halves_.data(), halves_.size(), int16_t{0});
    for (size_t i = 0; affine_.matrix != nullptr && i < affine_.outputs; ++i)
      matrix_.set_pairs(i, 0, affine_.matrix + (i * 2 * pairs()), affine_.selected);
  }

  using Stage::run;
  void run(Frame& frame) override {
    const auto* values = static_cast<const int32_t*>(frame.features);
    if (affine_.columns != nullptr) {
      for (size_t i = 0; i < affine_.selected; ++i) words_.data()[i] = values[affine_.columns[i]];
      values = words_.data();
    }
    const auto rescale = kernels_->features->rescale;
    if (affine_.matrix == nullptr) {
      rescale(affine_.scaling, values, affine_.selected, affine_.limit, halves_.data());
    } else {
      rescale(affine_.scaling, values, affine_.selected, FixedAffine::kInnerLimit, halves_.data());
      kernels_->multiply_pairs(matrix_.view(), reinterpret_cast<const int32_t*>(halves_.data()),
                               pairs(), 1, words_.data());
      rescale(affine_.finishing, words_.data(), affine_.outputs, affine_.limit, halves_.data());
    }
    std::copy_n(halves_.data(), affine_.outputs, row_.data());
    frame.row = row_.data();
  }

  [[nodiscard]] size_t bytes() const override {
    return CoreTransform<FixedAffineStage<T>>::bytes() + matrix_.bytes() + words_.bytes() +
           halves_.bytes() + row_.bytes();
  }

 private:
  [[nodiscard]] uint32_t pairs() const { return padded<int16_t>(affine_.selected) / 2; }

  const simd::Kernels* kernels_;
  FixedAffine affine_;
  OwnedLaneMatrix<int32_t> matrix_;
  Buffer<int32_t> words_;
  Buffer<int16_t> halves_;
  Buffer<float> row_;
};

}  // namespace harcore::host
