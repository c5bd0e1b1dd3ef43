#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/numeric/dot.hpp"
#include "harcore/numeric/floats.hpp"
#include "harcore/numeric/isa/four_floats.hpp"
#include "harcore/numeric/isa/four_values.hpp"
#include "harcore/numeric/number_type.hpp"
#include "harcore/numeric/scaled_difference.hpp"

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
    if (matrix != nullptr) {
      own.standardise(row, [&](uint32_t i, float value) { scratch[i] = value; });
      project(scratch, out);
    } else if constexpr (cpu::kFloatsAreSoftware && kIsFloat<Input> && !kIsFloat<T>) {
      round_in_integers(row, out);
    } else {
      own.standardise(row,
                      [&](uint32_t i, float value) { out[i] = static_cast<T>(own.finish(value)); });
    }
  }

  /// The same as `apply` with no projection, for a core with no FPU.
  template <class T>
  void round_in_integers(const float* row, T* out) const {
    using Bits [[gnu::may_alias]] = uint32_t;
    const auto bits = [](const float* values, uint32_t i) {
      return reinterpret_cast<const Bits*>(values)[i];
    };
    const auto most = static_cast<int32_t>(limit);
    for (uint32_t i = 0; i < selected; ++i) {
      const uint32_t column = columns != nullptr ? columns[i] : i;
      const uint32_t low = centre_low != nullptr ? bits(centre_low, i) : 0;
      int32_t nearest = 0;
      if (round_scaled_difference(bits(row, column), bits(centre, i), low, bits(scale, i),
                                  nearest)) {
        out[i] = static_cast<T>(saturate(nearest, most));
      } else {
        out[i] = static_cast<T>(finish(one_scaled(row[column], i)));
      }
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

 private:
  [[nodiscard]] float one_scaled(float input, uint32_t i) const {
    if (fill != nullptr && __builtin_isnan(input) != 0) return fill[i];
    return (input - centre[i] - (centre_low != nullptr ? centre_low[i] : 0)) * scale[i];
  }

  /// With an output in each lane of two vectors, whose additions overlap.
  template <class T>
  void project_eight(const T* values, size_t first, T* out) const {
    const T* const start = bias + first;
    FourOf<T> sums[2] = {vector_at(start), vector_at(start + 4)};
    const size_t stride = selected;
    const T* const rows = matrix + (first * stride);
    size_t i = 0;
    for (; i + 4 <= stride; i += 4) {
      HARCORE_EACH_OF(2, half, {
        FourOf<T> terms[4];
        HARCORE_EACH_OF(
            4, k,
            terms[k] = vector_at(values + i) * vector_at(rows + (((4 * half) + k) * stride) + i));
        transpose(terms);
        HARCORE_EACH_OF(4, k, sums[half] += terms[k]);
      });
    }
    T found[8];
    write_vector(sums[0], found);
    write_vector(sums[1], found + 4);
    for (size_t k = 0; k < 8; ++k)
      out[first + k] = finish(dot(values + i, rows + (k * stride) + i, selected % 4, found[k]));
  }

  /// Four outputs at a time share the loads of `values`. Past the end they repeat the last.
  template <class T>
  HARCORE_ONE_COPY void project(const float* values, T* out) const {
    uint32_t first = 0;
    if constexpr (kFourInAVector<T>) {
      for (; first + 8 <= outputs; first += 8) project_eight(values, first, out);
    }
    for (; first < outputs; first += 4) {
      const float* rows[4];
      float sums[4];
      HARCORE_EACH_OF(4, k, {
        const auto output = smaller<size_t>(first + k, outputs - 1);
        rows[k] = matrix + (output * selected);
        sums[k] = bias[output];
      });
      const float* own = values;
      for (const float* const whole = own + (selected & ~3U); own != whole;) {
        auto&& four = take_four<0>(own);
        HARCORE_EACH_OF(4, k, {
          auto&& weights = take_four<k + 1>(rows[k]);
          HARCORE_EACH_OF(4, i, sums[k] += four.of[i] * weights.of[i]);
        });
      }
#pragma GCC unroll 1
      for (size_t i = 0, rest = selected % 4; i < rest; ++i) {
        HARCORE_EACH_OF(4, k, sums[k] += own[i] * rows[k][i]);
      }
      const float found[4] = {sums[0], sums[1], sums[2], sums[3]};
      for (uint32_t k = 0; k < 4 && first + k < outputs; ++k)
        out[first + k] = static_cast<T>(finish(found[k]));
    }
  }
};

}  // namespace harcore
