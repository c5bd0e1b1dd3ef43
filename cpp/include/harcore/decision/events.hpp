#pragma once

#include <stdint.h>

#include "harcore/label.hpp"

namespace harcore {

/// A bout or a gesture. Its times count samples from the last reset.
struct Event {
  uint32_t label;
  uint32_t stream;  ///< How many resets, each after a window, came before it.
  uint32_t start;
  uint32_t end;
  uint32_t windows;     ///< That had its label. It stops counting at kMostWindows.
  uint32_t confidence;  ///< Their mean, with 8 more fraction bits.

  static constexpr uint32_t kMostWindows = 1U << 14;

  [[nodiscard]] uint32_t mean_confidence() const { return (confidence + 128) >> 8; }

  void extend(uint32_t until, uint32_t window_confidence) {
    end = until;
    windows += windows < kMostWindows ? 1 : 0;
    const auto rise = static_cast<int32_t>((window_confidence << 8) - confidence);
    confidence += static_cast<uint32_t>(rise / static_cast<int32_t>(windows));
  }
};

/// Turns labels into events, and keeps the latest until they are read.
///
/// A run of one label becomes an event once it has lasted its class's shortest. The event ends when
/// another begins, or when its label has been absent for as long as it took to begin. A stream as
/// brief as one take of a gesture may have no room for that, and then its longest run is its event.
struct EventQueue {
  /// Where the stream stands. It is all words, so that it is saved as it is.
  struct Progress {
    Event run;      ///< The latest windows that share a label, whether or not they make an event.
    Event longest;  ///< Of the runs since the reset, until one makes an event.
    uint32_t brief_until;  ///< It is the event of a stream that ends before this sample.
    uint32_t absent;
    uint32_t count;
    uint32_t newest_is_open;
    uint32_t oldest_was_announced;
  };

  Event* ring;
  uint32_t room;
  uint32_t oldest;
  Progress now;

  [[nodiscard]] Event& at(uint32_t index) const {
    const uint32_t place = oldest + index;
    return ring[place < room ? place : place - room];
  }

  /// Takes the next window, which stands for `step` samples from `first` if it is the first since a
  /// reset. `shortest(label)` is in windows, and is 0 for a label that raises no event.
  template <class Shortest>
  void add(Label label, uint32_t confidence, uint32_t first, uint32_t step,
           const Shortest& shortest) {
    Event& run = now.run;
    const uint32_t start = run.windows == 0 ? first : run.end;
    if (run.windows == 0 || run.label != label) run = {label, run.stream, start, start, 0, 0};
    run.extend(start + step, confidence);
    const uint32_t needed = shortest(label);
    const bool has_lasted = needed != 0 && run.windows >= needed;
    if (run.windows >= now.longest.windows) {
      now.longest = run;
      now.brief_until = needed == 0 ? 0 : first + (2 * needed * step) + 1;
    }
    if (now.newest_is_open != 0) {
      Event& open = at(now.count - 1);
      now.absent = open.label == label ? 0 : now.absent + 1;
      if (now.absent == 0) {
        open.extend(run.end, confidence);
        return;
      }
      if (!has_lasted && now.absent < shortest(static_cast<Label>(open.label))) return;
    }
    now.absent = 0;
    now.newest_is_open = has_lasted ? 1 : 0;
    if (!has_lasted) return;
    now.longest.windows = UINT32_MAX;
    now.brief_until = 0;
    append(run);
  }

  /// Ends any event, and starts the clock again.
  void reset() {
    if (now.run.end < now.brief_until) append(now.longest);
    now.run = {0, now.run.stream + (now.run.windows != 0 ? 1 : 0), 0, 0, 0, 0};
    now.longest.windows = now.brief_until = now.absent = now.newest_is_open = 0;
  }

  /// Gives each event twice: once it has begun, and once it has `ended`. False if there is no news.
  bool next(Event& event, bool& ended) {
    ended = now.oldest_was_announced != 0;
    if (now.count == 0 || (ended && now.count == now.newest_is_open)) return false;
    event = at(0);
    now.oldest_was_announced = 1;
    if (ended) drop_oldest();
    return true;
  }

 private:
  [[gnu::noinline]] void append(const Event& event) {
    if (now.count == room) drop_oldest();
    at(now.count++) = event;
  }

  void drop_oldest() {
    oldest = oldest + 1 < room ? oldest + 1 : 0;
    --now.count;
    now.oldest_was_announced = 0;
  }
};

}  // namespace harcore
