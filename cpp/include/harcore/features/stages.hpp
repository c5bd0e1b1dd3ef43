#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/features/basic.hpp"
#include "harcore/features/interpreter.hpp"
#include "harcore/features/moments.hpp"
#include "harcore/label.hpp"
#include "harcore/model/front_sections.hpp"
#include "harcore/signal/stream.hpp"

namespace harcore {

/// Takes samples to rows of features, one window at a time, in the numbers that `with_numbers`
/// names. Only the code of `Ops` is compiled in.
template <class N, OpSet Ops = kEveryOp>
class FrontEnd {
 public:
  using Value = typename N::Value;
  static constexpr bool kIntegers = N::kIntegers;
  using Feature = typename Pick<kIntegers, int32_t, float>::Type;

  /// `stages` must outlive this.
  void attach(const FrontStages& stages, Arena& arena) {
    attach_stream(stages.input, arena);
    attach_features(stages, arena);
  }

  void attach_stream(const Input& input, Arena& arena) { stream_.attach(input, kBlock, arena); }
  void attach_features(const FrontStages& stages, Arena& arena) {
    program_ = &stages.program;
    if (is_fused()) {
      basic_.attach(stages.input.channels, stages.program.flat_floor, arena);
    } else {
      interpreter_.attach(stages.program, arena);
    }
    if constexpr (!kIntegers) features_ = arena.take<float>(stages.program.features);
  }

  /// Calls `on_row(features, label)` for each window that ends, as Stream::push.
  template <class Sample, class OnRow>
  void push(const Sample* samples, size_t count, Label label, const OnRow& on_row) {
    stream_.push(samples, count, label, [&](const Window<Value>& window, Label covering) {
      on_row(extract(window), covering);
    });
  }

  [[nodiscard]] const Stream<Value>& stream() const { return stream_; }
  Stream<Value>& stream() { return stream_; }
  [[nodiscard]] const Interpreter<N, Ops>& interpreter() const { return interpreter_; }

 private:
  static constexpr uint32_t kBlock = 4;
  static constexpr bool kMayFuse = kIsFloat<Value> && (Ops & kFusedBasic) != 0;

  [[nodiscard]] bool is_fused() const {
    return kMayFuse && (Ops == kFusedBasic || program_->ops == kFusedBasic);
  }

  /// Never inlined, so that a profile can tell it from the stream.
  [[gnu::noinline]] const Feature* extract(const Window<Value>& window) {
    if constexpr (kMayFuse) {
      if (is_fused()) {
        const ScalarMoments moments;
        basic_.extract(window, moments, features_);
        return features_;
      }
    }
    const typename N::Wide* registers = interpreter_.run(window);
    if constexpr (kIntegers) {
      return registers;
    } else {
      for (uint32_t i = 0; i < program_->features; ++i) {
        features_[i] = static_cast<float>(finished_feature<N>(*program_, i, registers[i]));
      }
      return features_;
    }
  }

  const Program* program_ = nullptr;
  Stream<Value> stream_;
  Interpreter<N, Ops> interpreter_;
  BasicFeatures basic_;
  float* features_ = nullptr;
};

}  // namespace harcore
