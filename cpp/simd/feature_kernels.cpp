// Compiled once for each instruction set, with HARCORE_TARGET as its namespace.
//
// Reals are measured with a window in each lane. Integer sums may be reordered, so the compiler
// vectorises those along one window.
//
// The linker keeps one copy of an inline function, which might be one that the CPU cannot run. So
// the numbers are types of this namespace, which makes the core's templates distinct, and what the
// core does not template is small enough to be inlined. A test checks the symbols.

#include "simd/feature_kernels.hpp"

#include "harcore/arena.hpp"
#include "harcore/features/basic.hpp"
#include "harcore/features/interpreter.hpp"
#include "simd/isa/target.hpp"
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
struct BySteps {
  using Numbers = Reals<T, LanesOf<T>, VectorRoot>;

  Interpreter<Numbers> interpreter;

  void attach(const Program& program, uint32_t /*channels*/, Arena& arena) {
    interpreter.attach(program, arena);
  }

  auto run(const Program& program, const Window<LanesOf<T>>& window) {
    return [&program, registers = interpreter.run(window)](uint32_t i) {
      return finished_feature<Numbers>(program, i, registers[i]);
    };
  }
};

struct InOnePass {
  BasicFeaturesOf<F32, VectorRoot> basic;
  F32* features = nullptr;

  void attach(const Program& program, uint32_t channels, Arena& arena) {
    features = arena.take<F32>(program.features);
    basic.attach(channels, program.flat_floor, arena);
  }

  auto run(const Program& /*program*/, const Window<F32>& window) {
    const ScalarMoments moments;
    basic.extract(window, moments, features);
    return [this](uint32_t i) { return features[i]; };
  }
};

template <class T, class Way = BySteps<T>>
struct Lanes {
  using V = LanesOf<T>;
  static constexpr uint32_t kCount = kLanesOf<V>;

  Way way;
  V* window;

  Lanes(const Program& program, const WindowConfig& shape, Arena& arena)
      : window(arena.take<V>(size_t{shape.size} * shape.channels)) {
    way.attach(program, shape.channels, arena);
  }

  [[gnu::flatten]] static size_t scratch_bytes(const Program& program, const WindowConfig& shape) {
    Arena counter;
    const Lanes layout(program, shape, counter);
    return counter.used();
  }

  [[gnu::flatten, gnu::nonnull]] static void run(const Program& program, const WindowConfig& shape,
                                                 const T* const* windows, uint32_t count,
                                                 void* scratch, float* out) {
    Arena arena(scratch);
    Lanes lanes(program, shape, arena);
    rows_to_lanes(windows, count, size_t{shape.size} * shape.channels, lanes.window);
    const auto feature = lanes.way.run(program, {lanes.window, shape.size, shape.channels, 0});
    lanes_to_rows<V>(feature, program.features, count, out);
  }
};

using BasicLanes = Lanes<float, InOnePass>;

struct Integers : Counts {
  [[gnu::flatten]] static size_t scratch_bytes(const Program& program,
                                               const WindowConfig& /*shape*/) {
    Arena counter;
    Interpreter<Integers>().attach(program, counter);
    return counter.used();
  }

  [[gnu::flatten]] static void run(const Program& program, const WindowConfig& shape,
                                   const int16_t* const* windows, uint32_t /*count*/, void* scratch,
                                   int32_t* out) {
    Arena arena(scratch);
    Interpreter<Integers> interpreter;
    interpreter.attach(program, arena);
    const int32_t* registers = interpreter.run({windows[0], shape.size, shape.channels, 0});
    __builtin_memcpy(out, registers, program.features * sizeof *out);
  }
};

[[gnu::flatten]] void filter(BodyFilter& state, const float* samples, size_t count, double* out) {
  // A copy, whose delays can stay in registers.
  BodyFilter own = state;
  own.run<Lanes<double>::V>(samples, count, out);
  state = own;
}

}  // namespace

const FeatureKernels kFeatureKernels = {
    {BasicLanes::kCount, BasicLanes::scratch_bytes, BasicLanes::run},
    {Lanes<float>::kCount, Lanes<float>::scratch_bytes, Lanes<float>::run},
    {Lanes<double>::kCount, Lanes<double>::scratch_bytes, Lanes<double>::run},
    {1, Integers::scratch_bytes, Integers::run},
    filter};

}  // namespace harcore::simd::HARCORE_TARGET
