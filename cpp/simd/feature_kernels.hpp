#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/features/program.hpp"
#include "harcore/features/sums/plan.hpp"
#include "harcore/signal/body_filter.hpp"
#include "harcore/signal/input.hpp"

// The core's own feature code, which feature_kernels.cpp builds for each instruction set.

namespace harcore::simd {

/// What the window stage and the features stage read: a plan of sums, or else a program.
struct FrontEnd {
  Input input;
  Program program;
  sums::Plan plan;

  [[nodiscard]] bool has_sums() const { return plan.signal_count > 0; }
  [[nodiscard]] bool is_basic() const { return !has_sums() && program.step_count == 0; }
  [[nodiscard]] uint32_t features() const { return has_sums() ? plan.features : program.features; }
  [[nodiscard]] const float* units() const { return has_sums() ? plan.units : program.scale; }
  /// Roughly how many passes over a window's length its features take.
  [[nodiscard]] size_t passes() const {
    return input.channels + program.step_count + (8 * plan.signal_count) + plan.pair_count;
  }
};

/// Measures windows of contiguous `Value`s, and writes a row of features for each.
template <class Value>
struct Measuring {
  uint32_t group;  ///< The most windows in a call.
  size_t (*scratch_bytes)(const FrontEnd& front_end);
  void (*run)(const FrontEnd& front_end, const Value* const* windows, uint32_t count, void* scratch,
              float* out);
};

/// Measures the windows of one stream of counts.
struct Counting {
  /// Lays its state out at the start of the arena. The front end must outlive it.
  void (*attach)(const FrontEnd& front_end, Arena& arena);
  const int32_t* (*run)(void* state, const PlanarWindow& window);
};

/// Measures several windows of counts at once, by a plan of sums.
struct CountingTogether {
  uint32_t group;  ///< The most windows in a call.
  void (*attach)(const FrontEnd& front_end, Arena& arena);
  /// Writes a row of features for each.
  void (*run)(void* state, const PlanarWindow* windows, uint32_t count, int32_t* out);
};

struct FeatureKernels {
  Measuring<float> basic;
  Measuring<float> float_sums;
  Measuring<float> float_sums_in_turn;
  Measuring<float> float_steps;
  Measuring<double> double_steps;
  Counting count_sums;
  Counting count_steps;
  CountingTogether count_sums_together;
  /// As ScalarSpread.
  void (*spread)(const Input& input, const float* samples, size_t count, int16_t* out,
                 size_t stride);
  void (*rescale)(const Rescale* rescales, const int32_t* values, size_t count, int32_t limit,
                  int16_t* out);
  /// As `in_steps`.
  void (*floats_in_steps)(const float* features, const float* units, size_t count, int32_t* out);
  void (*doubles_in_steps)(const double* features, const float* units, size_t count, int32_t* out);
  void (*filter)(BodyFilter& filter, const float* samples, size_t count, double* out);
};

namespace avx512 {
extern const FeatureKernels kFeatureKernels;
}
namespace avx2 {
extern const FeatureKernels kFeatureKernels;
}
namespace neon {
extern const FeatureKernels kFeatureKernels;
}
namespace portable {
extern const FeatureKernels kFeatureKernels;
}

}  // namespace harcore::simd
