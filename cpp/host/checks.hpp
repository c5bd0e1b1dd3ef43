#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/kernels.hpp"

namespace harcore::host {

/// A C-ordered matrix of the caller's, in float32 or else float64.
struct Rows {
  const float* singles;
  const double* doubles;
  size_t count;
  uint32_t width;

  static Rows of(const float* values, size_t count, uint32_t width) {
    return {values, nullptr, count, width};
  }
  static Rows of(const double* values, size_t count, uint32_t width) {
    return {nullptr, values, count, width};
  }

  [[nodiscard]] Rows part(size_t begin, size_t end) const {
    const size_t offset = begin * width;
    if (singles != nullptr) return of(singles + offset, end - begin, width);
    // NOLINTNEXTLINE(*.NullPointerArithm): a matrix with values has one of the two
    return of(doubles + offset, end - begin, width);
  }

  /// The values themselves if they are float32; else `scratch`, filled with them.
  const float* as_floats(float* scratch) const {
    if (singles != nullptr) return singles;
    for (size_t i = 0; i < count * width; ++i) scratch[i] = static_cast<float>(doubles[i]);
    return scratch;
  }
};

/// What a stage accepts.
struct Accepts {
  const char* row_name;
  const char* column_name;
  float magnitude;
  bool missing;  ///< Whether NaN is allowed.

  static Accepts features(bool imputed);
  static Accepts samples();
};

bool accepted(const simd::Kernels& kernels, const Rows& rows, const Accepts& accepts);

/// Throws std::invalid_argument, naming the first value that is not accepted, if there is one.
void check(const simd::Kernels& kernels, const Rows& rows, const Accepts& accepts);

}  // namespace harcore::host
