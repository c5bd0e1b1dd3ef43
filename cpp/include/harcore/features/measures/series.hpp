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
  size_t first = 0;  // NOLINT(*-const-correctness): it moves where there are vectors
  if constexpr (kFourInAVector<Value>) {
#pragma GCC unroll 2
    for (; first + 4 <= length; first += 4)
      write_vector(FourFloats{of(first), of(first + 1), of(first + 2), of(first + 3)}, out + first);
  }
  HARCORE_UNROLL
  for (size_t i = first; i < length; ++i) out[i] = of(i);
  return length;
}

/// Writes `of(sample)` for a window's first `length` samples.
template <class Value, class Of>
uint32_t each_sample(const Window<Value>& window, uint32_t length, Value* out, const Of& of) {
  const size_t stride = window.channels;
  const Value* sample = window.values + (window.start * stride);
  // A ring has two runs.
  uint32_t run = smaller(window.size - window.start, length);
  for (uint32_t left = length; left > 0; left -= run, run = left, sample = window.values)
    out += write_series(out, run, [=](size_t i) { return of(sample + (i * stride)); });
  return length;
}

template <class Value>
uint32_t copy_channel(const Window<Value>& window, size_t channel, uint32_t length, Value* out) {
  return each_sample(window, length, out, [=](const Value* sample) { return sample[channel]; });
}

inline uint32_t copy_channel(const PlanarWindow& window, uint32_t channel, uint32_t length,
                             int16_t* out) {
  __builtin_memcpy(out, window.plane(channel), length * sizeof *out);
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
  return write_series(out, x.length - 1, [=](size_t i) { return x[i + 1] - x[i]; });
}

template <class N, class Value = typename N::Value>
uint32_t shrink(Series<N> x, uint32_t bits, Value* out) {
  return write_series(out, x.length,
                      [=](size_t i) { return static_cast<Value>(N::shrunk(x[i], bits)); });
}

/// Writes (x - centre) / deviation. A flat series becomes zeros.
template <class N, class Wide = typename N::Wide>
uint32_t standardise(Series<N> x, Centre<Wide> centre, Wide deviation, typename N::Value* out) {
  const Wide gain = deviation > 0 ? 1 / deviation : Wide{};
  return write_series(out, x.length,
                      [=](size_t i) { return (x[i] - centre.pivot - centre.shift) * gain; });
}

}  // namespace harcore
