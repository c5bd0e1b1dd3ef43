#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "harcore/features/basic.hpp"
#include "harcore/features/program.hpp"
#include "host/buffer.hpp"
#include "host/checks.hpp"
#include "host/features/vector_moments.hpp"
#include "simd/feature_kernels.hpp"
#include "simd/kernels.hpp"

namespace harcore::host {

using simd::FrontEnd;

/// Computes the features of contiguous windows of reals, a group at a time, in one thread.
template <class Value>
class Measurer {
 public:
  /// `front_end` must outlive this. No call will have more than `most` windows.
  Measurer(const simd::Kernels& kernels, const FrontEnd& front_end, size_t most)
      : front_end_(&front_end),
        shape_(front_end.input.windows()),
        narrow_(&narrow_of(kernels, front_end)),
        wide_(&of(*kernels.features, front_end)) {
    if (is_fused()) {
      basic_memory_ = allocate_for([&](Arena& arena) {
        basic_.attach(shape_.channels, front_end.program.flat_floor, arena);
      });
      moments_.allocate(kernels, shape_.channels);
      const auto& lanes = kernels.features->basic;
      if (most >= lanes.group && shape_.size <= kSizeWorthALane &&
          window_values() <= kValuesWorthALane) {
        basic_lanes_ = &lanes;
        scratch_ = Memory(lanes.scratch_bytes(front_end));
      }
      return;
    }
    constexpr size_t kMostScratch = size_t{32} << 20;
    if (fits_narrow(most) || wide_->scratch_bytes(front_end) > kMostScratch) wide_ = narrow_;
    scratch_ = Memory(wide_->scratch_bytes(front_end));
  }

  [[nodiscard]] bool is_fused() const { return front_end_->is_basic(); }
  [[nodiscard]] uint32_t group() const {
    if (basic_lanes_ != nullptr) return basic_lanes_->group;
    return is_fused() ? 1 : wide_->group;
  }
  [[nodiscard]] size_t window_values() const { return size_t{shape_.size} * shape_.channels; }
  [[nodiscard]] size_t bytes() const {
    return scratch_.bytes() + basic_memory_.bytes() + moments_.bytes();
  }

  /// Names a window to fetch from memory during the next call.
  void expect(const float* window) { moments_.expect(window); }

  void measure(const Value* const* windows, uint32_t count, float* out) {
    if constexpr (std::is_same_v<Value, float>) {
      if (basic_lanes_ != nullptr && 2 * count > basic_lanes_->group) {
        basic_lanes_->run(*front_end_, windows, count, scratch_.data(), out);
        return;
      }
      if (is_fused()) {
        for (size_t i = 0; i < count; ++i, out += front_end_->features()) {
          basic_.extract({windows[i], shape_.size, shape_.channels, 0}, moments_, out);
        }
        return;
      }
    }
    const auto* kernel = fits_narrow(count) ? narrow_ : wide_;
    kernel->run(*front_end_, windows, count, scratch_.data(), out);
  }

 private:
  /// A larger window's `basic` features are quicker with the vectors along the window.
  static constexpr size_t kSizeWorthALane = 80;
  static constexpr size_t kValuesWorthALane = 640;

  static const simd::Measuring<Value>& of(const simd::FeatureKernels& kernels,
                                          [[maybe_unused]] const FrontEnd& front_end) {
    if constexpr (std::is_same_v<Value, float>) {
      return front_end.has_sums() ? kernels.float_sums : kernels.float_steps;
    } else {
      return kernels.double_steps;
    }
  }

  static const simd::Measuring<Value>& narrow_of([[maybe_unused]] const simd::Kernels& kernels,
                                                 const FrontEnd& front_end) {
    if constexpr (std::is_same_v<Value, float>) {
      if (front_end.has_sums()) return kernels.features->float_sums_in_turn;
    }
    return of(simd::portable::kFeatureKernels, front_end);
  }

  /// A few windows are done sooner in turn or in narrow vectors, whose series stay in the first
  /// cache.
  [[nodiscard]] bool fits_narrow(size_t count) const {
    return count <= narrow_->group && narrow_->group < wide_->group;
  }

  const FrontEnd* front_end_;
  WindowConfig shape_;
  const simd::Measuring<Value>* narrow_;
  const simd::Measuring<Value>* wide_;
  const simd::Measuring<float>* basic_lanes_ = nullptr;
  BasicFeatures basic_;
  Memory basic_memory_;
  VectorMoments moments_;
  Memory scratch_;
};

}  // namespace harcore::host
