#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "host/buffer.hpp"
#include "simd/kernels.hpp"

namespace harcore::host {

/// Rounds rows to 16-bit codes, two to a word, for the integer multiplier.
class PairCoder {
 public:
  PairCoder(const simd::Kernels& kernels, uint32_t features, float inverse_step)
      : kernels_(&kernels), zeros_(features) {
    std::fill_n(zeros_.data(), features, 0.0F);
    grid_ = {zeros_.data(), inverse_step, features, (features + 1) / 2, Metric::kEuclidean};
  }

  [[nodiscard]] const simd::Grid& grid() const { return grid_; }
  /// The words to set aside for this many rows.
  [[nodiscard]] size_t room(size_t count) const { return (count * grid_.words) + simd::kMaxLanes; }

  /// Returns the codes' squared norm, modulo 2^32.
  int32_t pack(const float* row, int32_t* words) const {
    return kernels_->pack_row(grid_, row, words);
  }

  /// The same for a model's own parameters.
  template <class T>
  int32_t pack(const T* row, std::vector<int32_t>& words) const {
    words.resize(room(1));
    return pack(std::vector<float>(row, row + grid_.features).data(), words.data());
  }

 private:
  const simd::Kernels* kernels_;
  Buffer<float> zeros_;
  simd::Grid grid_{};
};

}  // namespace harcore::host
