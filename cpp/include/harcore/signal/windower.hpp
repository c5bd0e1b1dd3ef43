#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/label.hpp"
#include "harcore/signal/window.hpp"

namespace harcore {

struct WindowConfig {
  uint32_t size;
  uint32_t step;
  uint32_t channels;
  uint32_t lookahead;  ///< Samples of a window that need not have its label.

  /// How many of the latest samples belong to a window that ends after `due` more.
  [[nodiscard]] uint32_t held(uint32_t due) const { return due < size ? size - due : 0; }
};

/// Where a stream stands between two windows.
struct WindowProgress {
  uint32_t due;         ///< Samples still to come before the next window ends.
  uint32_t run_length;  ///< How many of the latest samples had `run_label`, at most a window.
  Label run_label;
};

/// Cuts a stream into windows that begin at multiples of the step, however it arrives in chunks.
template <class Sample>
class Windower {
 public:
  void attach(const WindowConfig& config, Arena& arena) {
    config_ = config;
    ring_ = arena.take<Sample>(size_t{config.size} * config.channels);
    reset();
  }

  void reset() { progress_ = {config_.size, 0, kNoLabel}; }

  /// Calls `on_window(window, label)` for each window that ends. The label is kNoLabel unless every
  /// sample of the window had it. A window that lies wholly in `samples` is not copied.
  template <class OnWindow>
  void push(const Sample* samples, size_t count, Label label, const OnWindow& on_window) {
    if (count == 0) return;
    if (label != progress_.run_label) progress_ = {progress_.due, 0, label};

    size_t taken = 0;
    size_t copied = 0;
    while (count - taken >= progress_.due) {
      taken += progress_.due;
      extend_run(progress_.due);
      progress_.due = config_.step;
      const bool covered = progress_.run_length + config_.lookahead >= config_.size;
      const Label covering = covered ? label : kNoLabel;
      Window<Sample> window{ring_, config_.size, config_.channels, 0};
      if (taken >= config_.size) {
        window.values = samples + ((taken - config_.size) * config_.channels);
      } else {
        append(samples + (copied * config_.channels), taken - copied);
        copied = taken;
        window.start = head_;
      }
      on_window(window, covering);
    }
    const auto rest = static_cast<uint32_t>(count - taken);
    extend_run(rest);
    progress_.due -= rest;
    if (count - copied > held()) copied = count - held();
    append(samples + (copied * config_.channels), count - copied);
  }

  [[nodiscard]] uint32_t held() const { return config_.held(progress_.due); }

  [[nodiscard]] const Sample* held_sample(uint32_t index) const {
    return ring().sample(config_.size - held() + index);
  }

  /// Resumes a saved stream. `samples` are those that it held, oldest first.
  void restore(const WindowProgress& progress, const Sample* samples) {
    progress_ = progress;
    append(samples, held());
  }

  [[nodiscard]] const WindowConfig& config() const { return config_; }
  [[nodiscard]] const WindowProgress& progress() const { return progress_; }

 private:
  [[nodiscard]] Window<Sample> ring() const {
    return {ring_, config_.size, config_.channels, head_};
  }

  void extend_run(uint32_t count) {
    const uint32_t length = progress_.run_length + count;
    progress_.run_length = length < config_.size ? length : config_.size;
  }

  HARCORE_ONE_COPY void append(const Sample* samples, size_t count) {
    while (count > 0) {
      const size_t room = config_.size - head_;
      const size_t piece = count < room ? count : room;
      __builtin_memcpy(ring_ + (size_t{head_} * config_.channels), samples,
                       piece * config_.channels * sizeof(Sample));
      head_ = piece == room ? 0 : head_ + static_cast<uint32_t>(piece);
      samples += piece * config_.channels;
      count -= piece;
    }
  }

  WindowConfig config_{};
  WindowProgress progress_{};
  Sample* ring_ = nullptr;
  uint32_t head_ = 0;
};

}  // namespace harcore
