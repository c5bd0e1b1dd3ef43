#include "host/transform.hpp"

#include "host/dispatch.hpp"

namespace harcore::host {
namespace {

void standardise(const Affine affine, const Rows& rows, float* out) {
  for (size_t row = 0; row < rows.count; ++row, out += affine.selected) {
    const auto emit = [out](uint32_t i, float value) { out[i] = value; };
    if (rows.singles != nullptr) {
      affine.standardise(rows.singles + (row * rows.width), emit);
    } else {
      affine.standardise(rows.doubles + (row * rows.width), emit);
    }
  }
}

}  // namespace

Transform::Transform(const Context& context, const std::optional<Affine>& affine)
    : Stage(context),
      // Walking trees is scalar work.
      kernels_(context.sections->has(Section::kForest) ? at_most_256_bits(context.kernels)
                                                       : context.kernels),
      affine_(affine),
      inputs_(context.shape->features),
      accepts_(Accepts::features(context.shape->imputes)) {
  if (affine && affine->matrix != nullptr) {
    matrix_ = OwnedLaneMatrix<float>(*kernels_, affine->outputs, affine->selected);
    for (size_t i = 0; i < affine->outputs; ++i) {
      matrix_.set(i, affine->bias[i], affine->matrix + (i * affine->selected));
    }
  }
  row_ = Buffer<float>(Transform::scratch_floats(1));
}

const float* Transform::apply(const Rows& rows, float* scratch) const {
  if (!affine_) return rows.as_floats(scratch);
  // A copy, which the compiler knows that no store can change.
  const Affine affine = *affine_;
  const auto count = static_cast<uint32_t>(rows.count);
  const bool projects = affine.matrix != nullptr;
  const bool rounds = affine.type != NumberType::kFloat32 && !projects;
  if (rows.singles != nullptr && affine.columns == nullptr && affine.fill == nullptr) {
    kernels_->rescale({affine.centre, affine.centre_low, affine.scale, affine.selected,
                       projects ? affine.bound : affine.limit, rounds},
                      rows.singles, count, scratch);
  } else {
    standardise(affine, rows, scratch);
    for (size_t i = 0; rounds && i < rows.count * affine.outputs; ++i) {
      scratch[i] = affine.finish(scratch[i]);
    }
  }
  if (!projects) return scratch;

  float* projected = scratch + (rows.count * affine.selected);
  kernels_->multiply(matrix_.view(), scratch, affine.selected, count, projected);
  // Closes up the padding as it goes.
  for (size_t row = 0; row < rows.count; ++row) {
    for (size_t i = 0; i < affine.outputs; ++i) {
      projected[(row * affine.outputs) + i] = affine.finish(projected[(row * matrix_.width()) + i]);
    }
  }
  return projected;
}

}  // namespace harcore::host
