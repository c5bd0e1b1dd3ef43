#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/format/bytes.hpp"
#include "harcore/label.hpp"
#include "harcore/signal/input.hpp"
#include "harcore/signal/planes.hpp"
#include "harcore/signal/windower.hpp"

namespace harcore {

/// Rounds and saturates a float, or a vector of them, to 16 bits.
template <class V>
V rounded_counts(V counts) {
  return (larger(smaller(counts, 32767.0F - V{}), -32768.0F - V{}) + kRounder) - kRounder;
}

/// Converts `count` samples to a model's own counts, and writes channel c from out + c * stride.
/// Input out of range saturates.
struct ScalarSpread {
  template <class Sample>
  void operator()(const Input& input, const Sample* samples, size_t count, int16_t* out,
                  size_t stride) const {
    const size_t channels = input.channels;
    if constexpr (!kIsFloat<Sample>) {
      if (input.rescale == nullptr) return copy(samples, channels, count, out, stride);
    }
    for (uint32_t c = 0; c < channels; ++c, out += stride) {
      const Sample* sample = samples + c;
      if constexpr (kIsFloat<Sample>) {
        const float gain = input.counts_per_unit[c];
        for (size_t i = 0; i < count; ++i, sample += channels)
          out[i] = static_cast<int16_t>(rounded_counts(*sample * gain));
      } else {
        for (size_t i = 0; i < count; ++i, sample += channels)
          out[i] = static_cast<int16_t>(input.rescale[c](*sample, INT16_MAX));
      }
    }
  }

 private:
  /// Two channels at a time. An odd one is copied with the one before it.
  static void copy(const int16_t* samples, size_t channels, size_t count, int16_t* out,
                   size_t stride) {
    if (channels == 1) __builtin_memcpy(out, samples, count * sizeof *out);
    for (size_t c = 0; channels > 1 && c < channels; c += 2) {
      const size_t first = smaller(c, channels - 2);
      int16_t* const to = out + (first * stride);
      SpanKernels::gather_two(samples + first, channels, count, to, to + stride);
    }
  }
};

/// Takes samples, as floats or sensor counts, to windows of int16. It has the calls of Stream.
template <class Spread = ScalarSpread>
class CountStream {
 public:
  using Value = int16_t;

  static constexpr bool kFiltered = false;

  Windower windower;
  Spread kernel;

  void attach(const Input& input, uint32_t /*block*/, Arena& arena) {
    input_ = &input;
    windower.config = input.windows();
    planes_.attach(input.size, input.channels, arena);
    reset();
  }

  void reset() {
    windower.reset();
    filled_ = 0;
    follows_ = false;
  }

  template <class Sample, class OnWindow>
  void push(const Sample* samples, size_t count, Label label, const OnWindow& on_window) {
    const WindowConfig& config = windower.config;
    // Makes the planes hold the last `held` samples before `end`.
    const auto fill = [&](size_t end, uint32_t held) {
      append(samples + ((end - (held - filled_)) * config.channels), held - filled_);
    };
    windower.advance(count, label, [&](size_t taken, Label covering) {
      fill(taken, config.size);
      on_window(planes_.window(follows_), covering);
      filled_ = windower.held();
      follows_ = filled_ > 0;
      if (follows_) planes_.drop(config.step);
    });
    if (windower.held() > filled_) fill(count, windower.held());
  }

  [[nodiscard]] size_t windows_in(size_t count) const { return windower.windows_in(count); }

  void write_held(Writer& out) const {
    for (uint32_t i = 0; i < filled_; ++i) {
      for (uint32_t c = 0; c < input_->channels; ++c) out.array(planes_.plane(c) + i, 1);
    }
  }

  void resume(const WindowProgress& progress, const int16_t* held) {
    reset();
    windower.progress = progress;
    for (; filled_ < windower.held(); ++filled_) {
      for (uint32_t c = 0; c < input_->channels; ++c) planes_.plane(c)[filled_] = *held++;
    }
  }

 private:
  template <class Sample>
  HARCORE_ONE_COPY void append(const Sample* samples, uint32_t count) {
    kernel(*input_, samples, count, planes_.plane(0) + filled_, planes_.stride());
    filled_ += count;
  }

  const Input* input_ = nullptr;
  Planes planes_;
  uint32_t filled_ = 0;
  bool follows_ = false;
};

}  // namespace harcore
