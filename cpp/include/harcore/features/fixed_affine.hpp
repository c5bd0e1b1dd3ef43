#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/numeric/dot.hpp"
#include "harcore/numeric/floats.hpp"
#include "harcore/numeric/shifts.hpp"

namespace harcore {

/// A finite feature as the integer that an integer front end would give.
template <class Real>
int32_t in_steps(Real feature, float unit) {
  const Real steps = saturate(feature / Real{unit}, Real{0x1p30F});
  return static_cast<int32_t>(steps + (steps < 0 ? Real{-0.5F} : Real{0.5F}));
}

/// The affine stage between integer features and an integer classifier: it selects, centres, scales
/// and projects. The arrays stay in the model image. Output out of range saturates.
struct FixedAffine {
  /// Of a value before the projection. Loading checks that this * sum |weight| < 2^31.
  static constexpr int32_t kInnerLimit = 8191;

  uint32_t selected;
  uint32_t outputs;
  int32_t limit;
  const uint32_t* columns;  ///< Null if every input is selected.
  const Rescale* scaling;
  const int16_t* matrix;  ///< A padded row of weights for each output; null if there is none.
  const Rescale* finishing;
  const float* units;  ///< What one step of each input is worth.

  /// Only a projection uses `scratch`, for `selected` values.
  template <class T>
  void apply(const int32_t* features, int16_t* scratch, T* out) const {
    apply_to([=](uint32_t column) { return features[column]; }, scratch, out);
  }

  /// The same for finite features in their own units, as floats or doubles.
  template <class Real, class T>
  void apply(const Real* row, int16_t* scratch, T* out) const {
    apply_to([&](uint32_t column) { return in_steps(row[column], units[column]); }, scratch, out);
  }

 private:
  /// `feature(column)` gives an input.
  template <class Feature, class T>
  void apply_to(const Feature& feature, int16_t* scratch, T* out) const {
    const FixedAffine own = *this;  // A copy can stay in registers while `out` is written.
    const int32_t first_limit = matrix == nullptr ? limit : kInnerLimit;
    for (uint32_t i = 0; i < own.selected; ++i) {
      const int32_t value =
          own.scaling[i](feature(own.columns != nullptr ? own.columns[i] : i), first_limit);
      if (own.matrix == nullptr) {
        out[i] = static_cast<T>(value);
      } else {
        scratch[i] = static_cast<int16_t>(value);
      }
    }
    for (uint32_t i = 0; matrix != nullptr && i < outputs; ++i) {
      out[i] = static_cast<T>(finishing[i](project(scratch, i), limit));
    }
  }

  [[gnu::noinline]] int32_t project(const int16_t* values, size_t output) const {
    return dot(values, matrix + (output * padded<int16_t>(selected)), selected, int32_t{0});
  }
};

}  // namespace harcore
