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
    return matrix == nullptr ? selected
                             : larger(selected, outputs) + (padded<int16_t>(selected) / 2);
  }

  template <class T>
  void apply(const int32_t* features, int32_t* scratch, T* out) const {
    for (uint32_t i = 0; columns != nullptr && i < selected; ++i) scratch[i] = features[columns[i]];
    apply_to_selected(columns != nullptr ? scratch : features, scratch, out);
  }

  /// The same for finite features in their own units, as floats or doubles.
  template <class Real, class T>
  void apply(const Real* row, int32_t* scratch, T* out) const {
    for (uint32_t i = 0; i < selected; ++i) {
      const uint32_t column = columns != nullptr ? columns[i] : i;
      scratch[i] = in_steps(row[column], units[column]);
    }
    apply_to_selected(scratch, scratch, out);
  }

 private:
  template <class T>
  void apply_to_selected(const int32_t* values, int32_t* scratch, T* out) const {
    if (matrix == nullptr) return rescale_each(scaling, values, selected, limit, out);
    auto* const inner = reinterpret_cast<int16_t*>(scratch + larger(selected, outputs));
    inner[padded<int16_t>(selected) - 1] = 0;
    rescale_each(scaling, values, selected, kInnerLimit, inner);
    dots(inner, matrix, selected, outputs, reinterpret_cast<uint32_t*>(scratch));
    rescale_each(finishing, scratch, outputs, limit, out);
  }

  template <class T>
  HARCORE_ONE_COPY static void rescale_each(const Rescale* own, const int32_t* values,
                                            uint32_t count, int32_t most, T* out) {
    for (const T* const end = out + count; out != end;) {
      isa::rescale_usual(own, values, most, out, end);
      if (out != end) *out++ = static_cast<T>((*own++)(*values++, most));
    }
  }
};

}  // namespace harcore
