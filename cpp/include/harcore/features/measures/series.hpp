#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/features/numbers.hpp"
#include "harcore/signal/window.hpp"

// Signals derived from a window. Each function writes a series and returns its length. In integers
// a series is int16, and saturates; operations.hpp gives the unit of each result.

namespace harcore {

template <class N>
struct Series {
  const typename N::Value* values;
  uint32_t length;

  typename N::Wide operator[](size_t index) const { return values[index]; }
};

template <class Value, class Of>
uint32_t write_series(Value* __restrict out, uint32_t length, const Of& of) {
  HARCORE_UNROLL
  for (size_t i = 0; i < length; ++i) out[i] = of(i);
  return length;
}

template <class N, class Value = typename N::Value>
uint32_t copy_channel(const Window<Value>& window, uint32_t channel, uint32_t length, Value* out) {
  const size_t stride = window.channels;
  const uint32_t before_wrap = window.size - window.start;
  const uint32_t older = before_wrap < length ? before_wrap : length;
  const Value* first = window.values + channel;
  const Value* oldest = first + (window.start * stride);
  write_series(out, older, [=](size_t i) { return oldest[i * stride]; });
  write_series(out + older, length - older, [=](size_t i) { return first[i * stride]; });
  return length;
}

template <class N>
uint32_t magnitudes(Series<N> x, Series<N> y, Series<N> z, typename N::Value* out) {
  const uint32_t length = smaller(x.length, smaller(y.length, z.length));
  for (size_t i = 0; i < length; ++i) out[i] = N::norm(x[i], y[i], z[i]);
  return length;
}

template <class N>
uint32_t differences(Series<N> x, typename N::Value* out) {
  if constexpr (N::kIntegers) {
    isa::differences(x.values, x.length, out);
  } else {
    write_series(out, x.length - 1, [=](size_t i) { return x[i + 1] - x[i]; });
  }
  return x.length - 1;
}

template <class N, class Value = typename N::Value>
uint32_t halve(Series<N> x, Value* out) {
  return write_series(out, x.length / 2, [=](size_t i) {
    return static_cast<Value>(N::shrunk(x[2 * i] + x[(2 * i) + 1], 1));
  });
}

template <class N, class Value = typename N::Value>
uint32_t shrink(Series<N> x, uint32_t bits, Value* out) {
  return write_series(out, x.length,
                      [=](size_t i) { return static_cast<Value>(N::shrunk(x[i], bits)); });
}

/// Writes (x - centre) / deviation, in Q11 for integers. A flat series becomes zeros.
template <class N, class Wide = typename N::Wide>
uint32_t standardise(Series<N> x, Centre<Wide> centre, Wide deviation, typename N::Value* out) {
  const auto scale = N::standardiser(centre, deviation);
  return write_series(out, x.length, [=](size_t i) { return scale(x[i]); });
}

}  // namespace harcore
