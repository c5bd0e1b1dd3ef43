#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/features/program.hpp"
#include "harcore/signal/body_filter.hpp"
#include "harcore/signal/input.hpp"

// The core's own feature code, which feature_kernels.cpp builds for each instruction set.

namespace harcore::simd {

/// Measures windows of contiguous `Value`s, and writes a row of features for each.
template <class Value, class Feature>
struct Measuring {
  uint32_t group;  ///< The most windows in a call.
  size_t (*scratch_bytes)(const Program& program, const WindowConfig& shape);
  void (*run)(const Program& program, const WindowConfig& shape, const Value* const* windows,
              uint32_t count, void* scratch, Feature* out);
};

struct FeatureKernels {
  Measuring<float, float> basic;
  Measuring<float, float> floats;
  Measuring<double, float> doubles;
  Measuring<int16_t, int32_t> counts;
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
