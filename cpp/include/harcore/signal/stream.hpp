#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/format/bytes.hpp"
#include "harcore/label.hpp"
#include "harcore/numeric/floats.hpp"
#include "harcore/signal/body_filter.hpp"
#include "harcore/signal/input.hpp"
#include "harcore/signal/windower.hpp"

namespace harcore {

struct ScalarFilter {
  void operator()(BodyFilter& filter, const float* samples, size_t count, double* out) const {
    filter.run(samples, count, out);
  }
};

/// What a filtered stream remembers beside its window.
struct FilterState {
  BodyFilter filter;
  Label labels[2];  ///< Of the last two samples, the older first.
};

/// Takes samples, as floats or sensor counts, to windows of floats or doubles: see Input.
template <class Real, class FilterKernel = ScalarFilter>
class Stream {
 public:
  using Value = Real;

  static constexpr bool kFiltered = sizeof(Value) == sizeof(double);

  Windower windower;
  FilterKernel kernel;

  /// Samples are converted up to `block` at a time. `input` must outlive this.
  void attach(const Input& input, uint32_t block, Arena& arena) {
    input_ = &input;
    block_ = block;
    windower.config = input.windows();
    ring_ = arena.take<Value>(size_t{windower.config.size} * windower.config.channels);
    converted_ = arena.take<Value>(size_t{block} * windower.config.channels);
    if constexpr (kFiltered) {
      state_ = arena.take<FilterState>(1);
      floats_ = arena.take<float>(size_t{block} * input.channels);
    }
    reset();
  }

  void reset() {
    windower.reset();
    if (state_ != nullptr) *state_ = {{input_->filter, {}, 0}, {kNoLabel, kNoLabel}};
  }

  /// Calls `on_window(window, label)` for each window that ends: see Windower. Floats must be
  /// within kMaxSampleMagnitude, and counts need a known unit.
  template <class Sample, class OnWindow>
  void push(const Sample* samples, size_t count, Label label, const OnWindow& on_window) {
    while (count > 0) {
      // NOLINTNEXTLINE(misc-const-correctness): other instantiations change it
      auto taken = smaller<size_t>(count, block_);
      const Value* values = converted_;
      const Label window_label = kFiltered ? state_->labels[0] : label;
      if constexpr (kFiltered) {
        const bool starting = state_->filter.phase == 0;
        taken = filter(samples, starting ? 1 : taken, label);
        if (starting) values = nullptr;
      } else if constexpr (kIsFloat<Sample>) {
        values = samples;
        taken = count;
      } else {
        input_->convert(samples, taken, converted_);
      }
      if (values != nullptr) cut(values, taken, window_label, on_window);
      samples += taken * input_->channels;
      count -= taken;
    }
  }

  /// The windows that this many more samples will end.
  [[nodiscard]] size_t windows_in(size_t count) const {
    return windower.windows_in(count, kFiltered && state_->filter.phase == 0 ? 1 : 0);
  }

  /// Writes the samples that belong to the next window, oldest first.
  void write_held(Writer& out) const {
    const WindowConfig& config = windower.config;
    const Window<Value> ring{ring_, config.size, config.channels, head_};
    for (uint32_t i = config.size - windower.held(); i < config.size; ++i)
      out.array(ring.sample(i), config.channels);
  }

  /// Resumes a saved stream, from the samples that it held.
  void resume(const WindowProgress& progress, const Value* held) {
    windower.progress = progress;
    append(held, windower.held());
  }

  /// Null unless it is filtered.
  [[nodiscard]] FilterState* filter_state() const { return state_; }

 private:
  /// A window that lies wholly in `samples` is not copied.
  template <class OnWindow>
  void cut(const Value* samples, size_t count, Label label, const OnWindow& on_window) {
    const WindowConfig& config = windower.config;
    size_t copied = 0;
    windower.advance(count, label, [&](size_t taken, Label covering) {
      Window<Value> window{ring_, config.size, config.channels, 0};
      if (taken >= config.size) {
        window.values = samples + ((taken - config.size) * config.channels);
      } else {
        append(samples + (copied * config.channels), taken - copied);
        copied = taken;
        window.start = head_;
      }
      on_window(window, covering);
    });
    if (count - copied > windower.held()) copied = count - windower.held();
    append(samples + (copied * config.channels), count - copied);
  }

  HARCORE_ONE_COPY void append(const Value* samples, size_t count) {
    const WindowConfig& config = windower.config;
    while (count > 0) {
      const size_t room = config.size - head_;
      const size_t piece = count < room ? count : room;
      __builtin_memcpy(ring_ + (size_t{head_} * config.channels), samples,
                       piece * config.channels * sizeof(Value));
      head_ = piece == room ? 0 : head_ + static_cast<uint32_t>(piece);
      samples += piece * config.channels;
      count -= piece;
    }
  }

  /// Filters as many samples as have the same label once it is delayed. A window ends two samples
  /// late, one for the median and one for the last difference, and its labels must do the same.
  template <class Sample>
  size_t filter(const Sample* samples, size_t count, Label label) {
    Label* labels = state_->labels;
    if (labels[0] != label || labels[1] != label) count = 1;
    labels[0] = labels[1];
    labels[1] = label;
    input_->convert(samples, count, floats_);
    kernel(state_->filter, floats_, count, converted_);
    return count;
  }

  const Input* input_ = nullptr;
  Value* ring_ = nullptr;
  Value* converted_ = nullptr;
  float* floats_ = nullptr;
  FilterState* state_ = nullptr;
  uint32_t block_ = 0;
  uint32_t head_ = 0;
};

}  // namespace harcore
