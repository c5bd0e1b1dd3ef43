// Compiled once for each instruction set, with HARCORE_TARGET as its namespace.
//
// Reals are measured with a window in each lane. So are integer sums, if there are enough windows;
// otherwise their vectors lie along one window.
//
// The linker keeps one copy of an inline function, which might be one that the CPU cannot run. So
// the numbers are types of this namespace, which makes the core's templates distinct, and what the
// core does not template is small enough to be inlined. A test checks the symbols.

#include "simd/feature_kernels.hpp"

#include "harcore/arena.hpp"
#include "harcore/features/basic.hpp"
#include "harcore/features/fixed_affine.hpp"
#include "harcore/features/interpreter.hpp"
#include "harcore/features/sums/centred.hpp"
#include "harcore/features/sums/exact.hpp"
#include "harcore/signal/count_stream.hpp"
#include "simd/isa/target.hpp"
#include "simd/kernels/lane_sums.hpp"
#include "simd/kernels/spans.hpp"
#include "simd/kernels/transpose.hpp"

namespace harcore::simd::HARCORE_TARGET {
namespace {

struct VectorRoot {
  template <class V>
  HARCORE_KERNEL_INLINE V operator()(V v) const {
    return square_roots(v);
  }
};

template <class T>
using LanesOf = Vector<T, sizeof(F32) / sizeof(T)>;

// Each way to measure has an `attach`, and a `run` that gives a function from a feature's number to
// its lanes.

template <class T>
using RealLanes = Reals<T, LanesOf<T>, VectorRoot>;

template <class T>
struct BySteps {
  Interpreter<RealLanes<T>> interpreter;

  void attach(const FrontEnd& front_end, Arena& arena) {
    interpreter.attach(front_end.program, arena);
  }

  auto run(const FrontEnd& front_end, const Window<LanesOf<T>>& window) {
    return [&program = front_end.program, registers = interpreter.run(window)](uint32_t i) {
      return finished_feature<RealLanes<T>>(program, i, registers[i]);
    };
  }
};

struct BySums {
  sums::Measures<sums::CentredSums<RealLanes<float>>> measures;

  void attach(const FrontEnd& front_end, Arena& arena) {
    measures.attach(front_end.plan, front_end.input.windows(), arena);
  }

  auto run(const FrontEnd& /*front_end*/, const Window<F32>& window) {
    // NOLINTNEXTLINE(*.NullDereference): null only in an arena that counts, where nothing runs
    return [registers = measures.run(window)](uint32_t i) { return registers[i]; };
  }
};

struct InOnePass {
  BasicFeaturesOf<F32, VectorRoot> basic;
  F32* features = nullptr;

  void attach(const FrontEnd& front_end, Arena& arena) {
    features = arena.take<F32>(front_end.program.features);
    basic.attach(front_end.input.channels, front_end.program.flat_floor, arena);
  }

  auto run(const FrontEnd& /*front_end*/, const Window<F32>& window) {
    const ScalarMoments moments;
    basic.extract(window, moments, features);
    return [this](uint32_t i) { return features[i]; };
  }
};

template <class Layout>
[[gnu::flatten]] size_t scratch_bytes(const FrontEnd& front_end) {
  Arena counter;
  const Layout layout(front_end, counter);
  return counter.used();
}

template <class T, class Way>
struct Lanes {
  using V = LanesOf<T>;

  Way way;
  WindowConfig shape;
  V* window;

  Lanes(const FrontEnd& front_end, Arena& arena)
      : shape(front_end.input.windows()),
        window(arena.take<V>(size_t{shape.size} * shape.channels)) {
    way.attach(front_end, arena);
  }

  [[gnu::flatten, gnu::nonnull]] static void run(const FrontEnd& front_end, const T* const* windows,
                                                 uint32_t count, void* scratch, float* out) {
    Arena arena(scratch);
    Lanes lanes(front_end, arena);
    const WindowConfig& shape = lanes.shape;
    rows_to_lanes(windows, count, size_t{shape.size} * shape.channels, lanes.window);
    const auto feature = lanes.way.run(front_end, {lanes.window, shape.size, shape.channels, 0});
    lanes_to_rows<V>(feature, front_end.features(), count, out);
  }

  static constexpr Measuring<T> kKernel = {kLanesOf<V>, scratch_bytes<Lanes>, run};
};

struct Singles : Reals<float> {};

/// As a device measures them, which for a few windows is quicker than leaving lanes empty.
struct SumsInTurn {
  sums::Measures<sums::CentredSums<Singles>> measures;

  SumsInTurn(const FrontEnd& front_end, Arena& arena) {
    measures.attach(front_end.plan, front_end.input.windows(), arena);
  }

  [[gnu::flatten, gnu::nonnull]] static void run(const FrontEnd& front_end,
                                                 const float* const* windows, uint32_t count,
                                                 void* scratch, float* out) {
    Arena arena(scratch);
    SumsInTurn own(front_end, arena);
    const Input& input = front_end.input;
    const size_t width = front_end.features();
    for (size_t i = 0; i < count; ++i) {
      const float* features =
          own.measures.run(Window<float>{windows[i], input.size, input.channels, 0});
      __builtin_memcpy(out + (i * width), features, width * sizeof *out);
    }
  }
};

struct Integers : Counts {};

struct LaneMeasures : sums::Measures<LaneSums> {
  uint32_t features = 0;
};

void attach_to(Interpreter<Integers>& steps, const FrontEnd& front_end, Arena& arena) {
  steps.attach(front_end.program, arena);
}

template <class Summer>
void attach_to(sums::Measures<Summer>& measures, const FrontEnd& front_end, Arena& arena) {
  measures.attach(front_end.plan, front_end.input.windows(), arena);
}

void attach_to(LaneMeasures& measures, const FrontEnd& front_end, Arena& arena) {
  attach_to<LaneSums>(measures, front_end, arena);
  measures.features = front_end.features();
}

template <class Measurer>
[[gnu::flatten]] void attach_counts(const FrontEnd& front_end, Arena& arena) {
  Measurer spare;
  auto* const own = arena.take<Measurer>(1);
  attach_to(own != nullptr ? * own = spare : spare, front_end, arena);
}

template <class Measurer>
[[gnu::flatten]] const int32_t* count_one(void* state, const PlanarWindow& window) {
  return static_cast<Measurer*>(state)->run(window);
}

template <class Measurer>
constexpr Counting kCounting = {attach_counts<Measurer>, count_one<Measurer>};

[[gnu::flatten]] void count_together(void* state, const PlanarWindow* windows, uint32_t count,
                                     int32_t* out) {
  LaneMeasures& measures = *static_cast<LaneMeasures*>(state);
  const I32* const registers = measures.run(LaneSums::Windows{windows, count});
  lanes_to_rows<I32>([=](size_t i) { return registers[i]; }, measures.features, count, out);
}

[[gnu::flatten]] void spread_samples(const Input& input, const float* samples, size_t count,
                                     int16_t* out, size_t stride) {
  spread(input, samples, count, out, stride);
}

[[gnu::flatten]] void rescale(const Rescale* rescales, const int32_t* values, size_t count,
                              int32_t limit, int16_t* __restrict out) {
  const auto single = [&](size_t i) {
    out[i] = static_cast<int16_t>(rescales[i].in_64_bits(values[i], limit));
  };
  // Narrower vectors lack 64-bit products and shifts.
  if constexpr (kLanes < 8) {
    for (size_t i = 0; i < count; ++i) single(i);
  } else {
    in_squares<kLanes>(
        count,
        [&](size_t i) {
          store_halves(rescaled(rescales + i, load<I32>(values + i), limit), out + i);
        },
        single);
  }
}

template <class Real>
[[gnu::flatten]] void each_in_steps(const Real* features, const float* units, size_t count,
                                    int32_t* __restrict out) {
  for (size_t i = 0; i < count; ++i) out[i] = in_steps(features[i], units[i]);
}

[[gnu::flatten]] void filter(BodyFilter& state, const float* samples, size_t count, double* out) {
  // A copy, whose delays can stay in registers.
  BodyFilter own = state;
  own.run<LanesOf<double>>(samples, count, out);
  state = own;
}

}  // namespace

const FeatureKernels kFeatureKernels = {Lanes<float, InOnePass>::kKernel,
                                        Lanes<float, BySums>::kKernel,
                                        {3, scratch_bytes<SumsInTurn>, SumsInTurn::run},
                                        Lanes<float, BySteps<float>>::kKernel,
                                        Lanes<double, BySteps<double>>::kKernel,
                                        kCounting<sums::Measures<sums::ExactSums<VectorSpans>>>,
                                        kCounting<Interpreter<Integers>>,
                                        {kLanes, attach_counts<LaneMeasures>, count_together},
                                        spread_samples,
                                        rescale,
                                        each_in_steps<float>,
                                        each_in_steps<double>,
                                        filter};

}  // namespace harcore::simd::HARCORE_TARGET
