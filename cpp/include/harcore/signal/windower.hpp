#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/label.hpp"
#include "harcore/numeric/floats.hpp"
#include "harcore/signal/window.hpp"

namespace harcore {

/// Where a stream stands between two windows.
struct WindowProgress {
  uint32_t due;         ///< Samples still to come before the next window ends.
  uint32_t run_length;  ///< How many of the latest samples had `run_label`, at most a window.
  Label run_label;
};

/// Finds where windows end. They begin at multiples of the step, however a stream arrives in
/// chunks.
struct Windower {
  WindowConfig config;
  WindowProgress progress;

  void reset() { progress = {config.size, 0, kNoLabel}; }

  /// Calls `on_window(taken, label)` for each window that the first `taken` of `count` more samples
  /// end. The label is kNoLabel unless every sample of the window had it.
  template <class OnWindow>
  void advance(size_t count, Label label, const OnWindow& on_window) {
    if (count == 0) return;
    if (label != progress.run_label) progress = {progress.due, 0, label};
    size_t taken = 0;
    while (count - taken >= progress.due) {
      taken += progress.due;
      extend_run(progress.due);
      progress.due = config.step;
      const bool covered = progress.run_length + config.lookahead >= config.size;
      on_window(taken, covered ? label : kNoLabel);
    }
    const auto rest = static_cast<uint32_t>(count - taken);
    extend_run(rest);
    progress.due -= rest;
  }

  /// The windows that this many more samples will end, if `late` of them do not count.
  [[nodiscard]] size_t windows_in(size_t count, uint32_t late = 0) const {
    const size_t due = progress.due + late;
    return count < due ? 0 : 1 + ((count - due) / config.step);
  }

  /// How many of the latest samples belong to the next window.
  [[nodiscard]] uint32_t held() const { return config.held(progress.due); }

 private:
  void extend_run(uint32_t count) {
    progress.run_length = smaller(progress.run_length + count, config.size);
  }
};

}  // namespace harcore
