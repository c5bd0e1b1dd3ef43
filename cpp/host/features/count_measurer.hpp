#pragma once

#include <cstddef>
#include <cstdint>

#include "harcore/signal/count_stream.hpp"
#include "host/buffer.hpp"
#include "simd/feature_kernels.hpp"
#include "simd/kernels.hpp"

namespace harcore::host {

/// Takes one stream of samples to integer features, in one thread. Windows share their sums, so
/// they are measured in turn, with the vectors along each.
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
      : counting_(front_end.has_sums() ? &kernels.features->count_sums
                                       : &kernels.features->count_steps),
        memory_(allocate_for([&](Arena& arena) {
          counting_->attach(front_end, arena);
          stream.attach(front_end.input, 0, arena);
        })) {
    stream.kernel.kernels = kernels.features;
  }

  /// Calls `on_features(features, label)` for each window that ends.
  template <class Sample, class OnFeatures>
  void push(const Sample* samples, size_t count, Label label, const OnFeatures& on_features) {
    stream.push(samples, count, label, [&](const PlanarWindow& window, Label covering) {
      on_features(counting_->run(memory_.data(), window), covering);
    });
  }

  [[nodiscard]] size_t bytes() const { return memory_.bytes(); }

 private:
  const simd::Counting* counting_;
  Memory memory_;
};

}  // namespace harcore::host
