#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/features/moments.hpp"
#include "harcore/features/numbers.hpp"
#include "harcore/numeric/floats.hpp"
#include "harcore/signal/window.hpp"

namespace harcore {

/// Ten features for each three-axis sensor: the means of x, y, z and x + y + z, the standard
/// deviations (divisor n), and the correlations xy, xz and yz, which are 0 for a flat axis.
/// V is as in Reals.
template <class V, class Root>
class BasicFeaturesOf {
 public:
  static constexpr uint32_t kPerSensor = 10;

  static constexpr uint32_t count(uint32_t channels) { return channels / kAxes * kPerSensor; }

  /// `flat_floor` is as in Program.
  void attach(uint32_t channels, uint32_t flat_floor, Arena& arena) {
    channels_ = channels;
    flat_floor_ = flat_floor;
    pivot_ = arena.take<V>(channels);
    moments_ = {arena.take<V>(channels), arena.take<V>(channels), arena.take<V>(channels)};
  }

  template <class MomentsKernel>
  void extract(const Window<V>& window, MomentsKernel& measure, V* features) {
    const float share = 1.0F / static_cast<float>(window.size);
    // Measuring from a sample of the window removes any offset exactly, in a single pass.
    const V* pivot = window.sample(0);
    measure(window, pivot, moments_);
    const auto cancels = variance_cancels(share);
    if (any(cancels)) {
      for (uint32_t c = 0; c < channels_; ++c) {
        pivot_[c] = cancels != 0 ? pivot[c] + (moments_.sum[c] * share) : pivot[c];
      }
      pivot = pivot_;
      measure(window, pivot, moments_);
    }
    for (uint32_t first = 0; first < channels_; first += kAxes, features += kPerSensor) {
      describe_sensor(first, pivot, share, features);
    }
  }

 private:
  /// An int, or a vector of them.
  using Flags = decltype((V{} > 0) + 0);

  static bool any(Flags flags) {
    uint32_t lanes[sizeof(Flags) / 4];
    __builtin_memcpy(lanes, &flags, sizeof lanes);
    uint32_t all = 0;
    for (const uint32_t lane : lanes) all |= lane;
    return all != 0;
  }

  /// Set if a pivot lies over four deviations from its mean, which costs over four bits.
  [[nodiscard]] Flags variance_cancels(float share) const {
    Flags far_pivots{};
    for (uint32_t c = 0; c < channels_; ++c) {
      const V shift = moments_.sum[c] * share;
      far_pivots += 17 * shift * shift > 16 * (moments_.square[c] * share) ? 1 : 0;
    }
    return far_pivots;
  }

  void describe_sensor(uint32_t first, const V* pivot, float share, V* out) const {
    V shift[kAxes];
    V mean[kAxes];
    V deviation[kAxes];
    for (uint32_t axis = 0; axis < kAxes; ++axis) {
      shift[axis] = moments_.sum[first + axis] * share;
      mean[axis] = pivot[first + axis] + shift[axis];
      const V variance = (moments_.square[first + axis] * share) - (shift[axis] * shift[axis]);
      deviation[axis] = Reals<float, V, Root>::unless_flat(Root{}(variance < 0 ? V{} : variance),
                                                           mean[axis], flat_floor_);
    }
    const auto correlation = [&](uint32_t axis, uint32_t next) {
      const V spread = deviation[axis] * deviation[next];
      const V covariance = (moments_.product[first + axis] * share) - (shift[axis] * shift[next]);
      return spread > 0 ? Reals<float, V, Root>::within_one(covariance / spread) : V{};
    };
    for (uint32_t axis = 0; axis < kAxes; ++axis) {
      out[axis] = mean[axis];
      out[4 + axis] = deviation[axis];
    }
    out[3] = mean[0] + mean[1] + mean[2];
    out[7] = correlation(0, 1);
    out[8] = correlation(2, 0);
    out[9] = correlation(1, 2);
  }

  uint32_t channels_ = 0;
  uint32_t flat_floor_ = 0;
  V* pivot_ = nullptr;
  MomentsOf<V> moments_{};
};

using BasicFeatures = BasicFeaturesOf<float, ScalarRoot>;

}  // namespace harcore
