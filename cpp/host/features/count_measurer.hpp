#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "harcore/signal/count_stream.hpp"
#include "host/buffer.hpp"
#include "simd/feature_kernels.hpp"
#include "simd/kernels.hpp"

namespace harcore::host {

/// Takes one stream of samples to integer features, in one thread. Windows wait until there is one
/// for each lane. A few are measured in turn, with the vectors along each, and share their sums.
class CountMeasurer {
  struct VectorSpread : ScalarSpread {
    const simd::FeatureKernels* kernels = nullptr;

    using ScalarSpread::operator();
    void operator()(const Input& input, const float* samples, size_t count, int16_t* out,
                    size_t stride) const {
      kernels->spread(input, samples, count, out, stride);
    }
  };

 public:
  CountStream<VectorSpread> stream;

  /// `front_end` must outlive this.
  CountMeasurer(const simd::Kernels& kernels, const simd::FrontEnd& front_end)
      : in_turn_(front_end.has_sums() ? &kernels.features->count_sums
                                      : &kernels.features->count_steps),
        together_(&kernels.features->count_sums_together),
        channels_(front_end.input.channels),
        features_(front_end.features()),
        memory_(allocate_for([&](Arena& arena) {
          in_turn_->attach(front_end, arena);
          stream.attach(front_end.input, 0, arena);
        })) {
    stream.kernel.kernels = kernels.features;
    if (!front_end.has_sums() || together_->group < kLanesWorthFilling ||
        front_end.input.size > kSizePerLane * together_->group)
      return;
    lanes_memory_ = allocate_for([&](Arena& arena) {
      together_->attach(front_end, arena);
      rows_ = arena.take<int32_t>(size_t{together_->group} * features_);
      for (uint32_t i = 0; i < together_->group; ++i)
        copies_[i].attach(front_end.input.size, channels_, arena);
    });
  }

  /// Calls `on_features(features, label)` for each window that ends, in order. The last few may
  /// wait for `flush`.
  template <class Sample, class OnFeatures>
  void push(const Sample* samples, size_t count, Label label, const OnFeatures& on_features) {
    stream.push(samples, count, label, [&](const PlanarWindow& window, Label covering) {
      if (rows_ == nullptr) {
        on_features(in_turn_->run(memory_.data(), window), covering);
        return;
      }
      const Planes& copy = copies_[waiting_];
      std::copy_n(window.plane(0) - 1, size_t{channels_} * window.stride, copy.plane(0) - 1);
      windows_[waiting_] = copy.window(window.follows);
      labels_[waiting_] = covering;
      if (++waiting_ == together_->group) flush(on_features);
    });
  }

  template <class OnFeatures>
  void flush(const OnFeatures& on_features) {
    const uint32_t count = std::exchange(waiting_, 0);
    if (2 * count >= together_->group) {
      together_->run(lanes_memory_.data(), windows_.data(), count, rows_);
      sums_are_stale_ = true;
      for (size_t i = 0; i < count; ++i) on_features(rows_ + (i * features_), labels_[i]);
      return;
    }
    for (size_t i = 0; i < count; ++i) {
      if (std::exchange(sums_are_stale_, false)) windows_[i].follows = false;
      on_features(in_turn_->run(memory_.data(), windows_[i]), labels_[i]);
    }
  }

  [[nodiscard]] size_t bytes() const { return memory_.bytes() + lanes_memory_.bytes(); }

 private:
  // With fewer lanes, or longer windows, sharing sums gains more.
  static constexpr uint32_t kLanesWorthFilling = 8;
  static constexpr uint32_t kSizePerLane = 32;

  const simd::Counting* in_turn_;
  const simd::CountingTogether* together_;
  uint32_t channels_;
  uint32_t features_;
  Memory memory_;
  Memory lanes_memory_;
  int32_t* rows_ = nullptr;  ///< Null if windows are only measured in turn.
  std::array<Planes, simd::kMaxLanes> copies_;
  std::array<PlanarWindow, simd::kMaxLanes> windows_{};
  std::array<Label, simd::kMaxLanes> labels_{};
  uint32_t waiting_ = 0;
  bool sums_are_stale_ = false;  ///< Whether the last window was measured in a lane.
};

}  // namespace harcore::host
