#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "harcore/features/fixed_affine.hpp"
#include "host/buffer.hpp"
#include "host/features/steps.hpp"
#include "host/lane_matrix.hpp"
#include "host/transform.hpp"
#include "simd/feature_kernels.hpp"

namespace harcore::host {

/// Runs the core's FixedAffine on vectors.
class FixedTransform final : public Transform {
 public:
  FixedTransform(const Context& context, const FixedAffine& affine)
      : Transform(context),
        kernels_(context.kernels),
        affine_(affine),
        inputs_(context.shape->features),
        matrix_(*kernels_, affine.matrix != nullptr ? affine.outputs : 0, pairs()),
        own_(FixedTransform::scratch_floats(1)) {
    for (size_t i = 0; affine.matrix != nullptr && i < affine.outputs; ++i)
      matrix_.set_pairs(i, 0, affine.matrix + (i * 2 * pairs()), affine.selected);
  }

  [[nodiscard]] bool only_narrows() const override { return false; }
  [[nodiscard]] size_t scratch_floats(uint32_t count) const override {
    Arena counter;
    const Scratch layout(*this, count, counter);
    return (counter.used() + 3) / 4;
  }

  const float* apply(const Rows& rows, float* memory) const override {
    Arena arena(memory);
    const Scratch scratch(*this, rows.count, arena);
    for (size_t i = 0; i < rows.count; ++i) {
      write_steps(*kernels_, rows.part(i, i + 1), affine_.units, scratch.features);
      apply_to(scratch.features, scratch, scratch.rows + (i * affine_.outputs));
    }
    return scratch.rows;
  }

  using Stage::run;
  void run(Frame& frame) override {
    Arena arena(own_.data());
    const Scratch scratch(*this, 1, arena);
    apply_to(static_cast<const int32_t*>(frame.features), scratch, scratch.rows);
    frame.row = scratch.rows;
  }
  void convert(const Rows& row, Frame& frame) override { frame.row = apply(row, own_.data()); }

  [[nodiscard]] size_t bytes() const override {
    return Transform::bytes() + matrix_.bytes() + own_.bytes();
  }

 private:
  struct Scratch {
    Scratch(const FixedTransform& owner, size_t count, Arena& arena)
        : rows(arena.take<float>(count * owner.affine_.outputs)),
          features(arena.take<int32_t>(owner.inputs_)),
          words(
              arena.take<int32_t>(std::max<size_t>(owner.affine_.selected, owner.matrix_.width()))),
          halves(arena.take<int16_t>(std::max(2 * owner.pairs(), owner.affine_.outputs))) {}

    float* rows;
    int32_t* features;
    int32_t* words;
    int16_t* halves;
  };

  [[nodiscard]] uint32_t pairs() const { return padded<int16_t>(affine_.selected) / 2; }

  void apply_to(const int32_t* values, const Scratch& scratch, float* out) const {
    if (affine_.columns != nullptr) {
      for (size_t i = 0; i < affine_.selected; ++i) scratch.words[i] = values[affine_.columns[i]];
      values = scratch.words;
    }
    const auto rescale = kernels_->features->rescale;
    if (affine_.matrix == nullptr) {
      rescale(affine_.scaling, values, affine_.selected, affine_.limit, scratch.halves);
    } else {
      scratch.halves[(2 * pairs()) - 1] = 0;
      rescale(affine_.scaling, values, affine_.selected, FixedAffine::kInnerLimit, scratch.halves);
      kernels_->multiply_pairs(matrix_.view(), reinterpret_cast<const int32_t*>(scratch.halves),
                               pairs(), 1, scratch.words);
      rescale(affine_.finishing, scratch.words, affine_.outputs, affine_.limit, scratch.halves);
    }
    std::copy_n(scratch.halves, affine_.outputs, out);
  }

  const simd::Kernels* kernels_;
  FixedAffine affine_;
  uint32_t inputs_;
  OwnedLaneMatrix<int32_t> matrix_;
  Buffer<float> own_;
};

}  // namespace harcore::host
