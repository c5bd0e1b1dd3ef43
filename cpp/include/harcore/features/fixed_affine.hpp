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

  /// The words of working memory that `apply` needs.
  [[nodiscard]] uint32_t scratch_size() const {
    return matrix == nullptr ? 0 : outputs + (padded<int16_t>(selected) / 2);
  }

  template <class T>
  void apply(const int32_t* features, uint32_t* scratch, T* out) const {
    apply_to([=](uint32_t column) { return features[column]; }, scratch, out);
  }

  /// The same for finite features in their own units, as floats or doubles.
  template <class Real, class T>
  void apply(const Real* row, uint32_t* scratch, T* out) const {
    apply_to([row, unit = units](uint32_t column) { return in_steps(row[column], unit[column]); },
             scratch, out);
  }

 private:
  /// `feature(column)` gives an input.
  template <class Feature, class T>
  void apply_to(const Feature feature, uint32_t* scratch, T* out) const {
    if (matrix == nullptr) {
      scale(feature, limit, out);
      return;
    }
    auto* const inner = reinterpret_cast<int16_t*>(scratch + outputs);
    inner[padded<int16_t>(selected) - 1] = 0;
    scale(feature, kInnerLimit, inner);
    dots(inner, matrix, selected, outputs, scratch);
    const int32_t most = limit;
    const Rescale* const end = finishing + outputs;
    for (const Rescale* own = finishing; own != end; ++own)
      *out++ = static_cast<T>((*own)(static_cast<int32_t>(*scratch++), most));
  }

  template <class Feature, class T>
  HARCORE_ONE_COPY void scale(const Feature feature, int32_t most, T* __restrict out) const {
    const Rescale* own = scaling;
    const uint32_t count = selected;
    if (const uint32_t* const chosen = columns) {
      for (uint32_t i = 0; i < count; ++i)
        *out++ = static_cast<T>((*own++)(feature(chosen[i]), most));
    } else {
      for (uint32_t i = 0; i < count; ++i) *out++ = static_cast<T>((*own++)(feature(i), most));
    }
  }
};

}  // namespace harcore
