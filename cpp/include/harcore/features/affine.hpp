#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/numeric/dot.hpp"
#include "harcore/numeric/floats.hpp"
#include "harcore/numeric/number_type.hpp"

namespace harcore {

/// Selects, imputes, centres, scales and projects features, and rounds them for an integer
/// classifier. The arrays stay in the model image. Output out of range saturates.
struct Affine {
  NumberType type;  ///< Of the output.
  uint32_t selected;
  uint32_t outputs;
  float limit;              ///< The largest magnitude of an output.
  const uint32_t* columns;  ///< Null if every input is selected.
  /// The centre is the sum of two floats: it keeps 48 bits, and a device needs no doubles.
  const float* centre;
  const float* centre_low;  ///< Null if it is all zero.
  const float* scale;
  const float* fill;    ///< What a missing (NaN) input scales to; null if there is no imputing.
  const float* matrix;  ///< A row of `selected` weights for each output; null if there is none.
  const float* bias;
  float bound;  ///< The largest magnitude of a scaled input, before any projection.

  /// The floats of working memory that `apply` needs.
  [[nodiscard]] uint32_t scratch_size() const { return matrix != nullptr ? selected : 0; }

  /// `out` is of `type`.
  template <class Input, class T>
  void apply(const Input* row, float* scratch, T* out) const {
    const Affine own = *this;  // A copy can stay in registers while `out` is written.
    if (matrix == nullptr) {
      own.standardise(row,
                      [&](uint32_t i, float value) { out[i] = static_cast<T>(own.finish(value)); });
      return;
    }
    own.standardise(row, [&](uint32_t i, float value) { scratch[i] = value; });
    for (uint32_t i = 0; i < outputs; ++i) {
      out[i] =
          static_cast<T>(finish(dot(scratch, matrix + (size_t{i} * selected), selected, bias[i])));
    }
  }

  /// Everything before the projection. Centres in the input's own precision before narrowing.
  /// Calls `emit(index, value)`, and again with the fill if the input is missing.
  template <class Input, class Emit>
  void standardise(const Input* row, const Emit& emit) const {
    // Each case has its own loop, which a compiler can vectorise.
    const auto with_columns = [&](const auto& input) {
      const auto with_centre = [&](const auto& low) {
        for (uint32_t i = 0; i < selected; ++i) {
          const Input scaled = (input(i) - Input{centre[i]} - Input{low(i)}) * Input{scale[i]};
          emit(i, static_cast<float>(saturate(scaled, Input{bound})));
        }
      };
      if (centre_low == nullptr) {
        with_centre([](uint32_t) { return 0.0F; });
      } else {
        with_centre([&](uint32_t i) { return centre_low[i]; });
      }
      for (uint32_t i = 0; fill != nullptr && i < selected; ++i) {
        if (__builtin_isnan(input(i))) emit(i, fill[i]);
      }
    };
    if (columns == nullptr) {
      with_columns([&](uint32_t i) { return row[i]; });
    } else {
      with_columns([&](uint32_t i) { return row[columns[i]]; });
    }
  }

  /// Everything after it.
  [[nodiscard]] float finish(float value) const {
    const float bounded = saturate(value, limit);
    return type == NumberType::kFloat32 ? bounded : (bounded + kRounder) - kRounder;
  }
};

}  // namespace harcore
