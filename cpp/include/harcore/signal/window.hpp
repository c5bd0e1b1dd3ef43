#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/numeric/number_type.hpp"

namespace harcore {

struct WindowConfig {
  uint32_t size;
  uint32_t step;
  uint32_t channels;
  uint32_t lookahead;  ///< Samples of a window that need not have its label.

  /// How many of the latest samples belong to a window that ends after `due` more.
  [[nodiscard]] uint32_t held(uint32_t due) const { return due < size ? size - due : 0; }
};

/// `size` samples of `channels` interleaved reals. In a ring they begin at `start` and wrap round.
template <class Sample>
struct Window {
  const Sample* values;
  uint32_t size;
  uint32_t channels;
  uint32_t start;

  /// The sample at `index`, counted from the oldest.
  [[nodiscard]] const Sample* sample(uint32_t index) const {
    const uint32_t position = start + index;
    return values + (size_t{position < size ? position : position - size} * channels);
  }
};

/// `size` samples of int16, a channel at a time: see Planes.
struct PlanarWindow {
  const int16_t* values;
  uint32_t size;
  uint32_t stride;
  bool follows;  ///< Whether it overlaps the last window that was given, and is a step later.

  [[nodiscard]] const int16_t* plane(uint32_t channel) const {
    return values + (size_t{channel} * stride);
  }
};

template <class Value>
using WindowOf = typename Pick<sizeof(Value) == 2, PlanarWindow, Window<Value>>::Type;

}  // namespace harcore
