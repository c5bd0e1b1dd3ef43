#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "harcore/features/affine.hpp"
#include "host/checks.hpp"
#include "host/lane_matrix.hpp"
#include "host/stage.hpp"

namespace harcore::host {

/// The affine role on the host, which also takes batches of rows in any number of threads. This
/// class runs the core's Affine on vectors or, given none, only narrows rows to float32.
class Transform : public Stage {
 public:
  explicit Transform(const Context& context, const std::optional<Affine>& affine = std::nullopt);

  [[nodiscard]] bool accepts(const Rows& rows) const { return accepted(*kernels_, rows, accepts_); }
  /// Throws std::invalid_argument unless it accepts the rows.
  void check(const Rows& rows) const { host::check(*kernels_, rows, accepts_); }

  [[nodiscard]] virtual bool only_narrows() const { return !affine_; }
  [[nodiscard]] virtual size_t scratch_floats(uint32_t count) const {
    return count * (inputs_ + matrix_.width());
  }

  /// The classifier's input: in `scratch`, or the rows themselves if nothing changes them.
  virtual const float* apply(const Rows& rows, float* scratch) const;

  using Stage::run;
  void run(Frame& frame) override {
    convert(Rows::of(static_cast<const float*>(frame.features), 1, inputs_), frame);
  }
  void convert(const Rows& row, Frame& frame) override {
    frame.row = Transform::apply(row, row_.data());
  }
  [[nodiscard]] size_t bytes() const override { return matrix_.bytes() + row_.bytes(); }

 private:
  const simd::Kernels* kernels_;
  std::optional<Affine> affine_;
  uint32_t inputs_;
  Accepts accepts_;
  OwnedLaneMatrix<float> matrix_;
  Buffer<float> row_;
};

}  // namespace harcore::host
