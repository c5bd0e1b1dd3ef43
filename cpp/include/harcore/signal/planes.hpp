#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/numeric/dot.hpp"
#include "harcore/signal/window.hpp"

namespace harcore {

/// A window of int16 for each of some signals, oldest sample first. Each plane begins on a word,
/// and can be read from index -2: those are the samples which left last, or else any values.
class Planes {
 public:
  void attach(uint32_t size, uint32_t count, Arena& arena) {
    size_ = size;
    count_ = count;
    stride_ = padded<int16_t>(size) + 2;
    const size_t values = (size_t{count} * stride_) + cpu::kSpanSlack;
    auto* const memory = reinterpret_cast<int16_t*>(arena.take<uint32_t>(values / 2));
    if (memory == nullptr) return;
    for (size_t i = 0; i < values; ++i) memory[i] = 0;
    first_ = memory + 2;
  }

  [[nodiscard]] int16_t* plane(uint32_t index) const { return first_ + (size_t{index} * stride_); }
  [[nodiscard]] uint32_t stride() const { return stride_; }
  [[nodiscard]] PlanarWindow window(bool follows) const {
    return {first_, size_, stride_, follows};
  }

  /// Moves each plane's samples down over its oldest `step`, which are fewer than its size.
  HARCORE_ONE_COPY void drop(uint32_t step) const {
    for (uint32_t i = 0; i < count_; ++i)
      SpanKernels::move_down(plane(i) - 2, step, size_ - step + 2);
  }

 private:
  int16_t* first_ = nullptr;
  uint32_t size_ = 0;
  uint32_t count_ = 0;
  uint32_t stride_ = 0;
};

}  // namespace harcore
