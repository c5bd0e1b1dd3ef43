#pragma once

#include <cstddef>
#include <cstdint>

#include "harcore/features/affine_stages.hpp"
#include "host/checks.hpp"
#include "host/lane_matrix.hpp"
#include "simd/kernels.hpp"

namespace harcore::host {

/// A model's affine stage on the host's vectors. Integer outputs are held as floats.
class Transform {
 public:
  /// `stages` must outlive this.
  Transform(const simd::Kernels& kernels, const Stages& stages);

  [[nodiscard]] bool accepts(const Rows& rows) const { return accepted(*kernels_, rows, accepts_); }
  /// Throws std::invalid_argument unless it accepts the rows.
  void check(const Rows& rows) const { host::check(*kernels_, rows, accepts_); }

  [[nodiscard]] size_t scratch_floats(uint32_t count) const;

  /// The classifier's input: in `scratch`, or the rows themselves if nothing changes them.
  const float* apply(const Rows& rows, float* scratch) const;

  [[nodiscard]] size_t bytes() const { return matrix_.bytes(); }

 private:
  const float* apply_fixed(const Rows& rows, float* scratch) const;
  void standardise(const Rows& rows, float* out) const;

  const simd::Kernels* kernels_;
  const Stages* stages_;
  Accepts accepts_;
  OwnedLaneMatrix<float> matrix_;
};

}  // namespace harcore::host
