#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/features/measures/series.hpp"
#include "harcore/features/numbers.hpp"
#include "harcore/numeric/floats.hpp"

// Moments and extremes of a series, which is never empty. In integers it is 1 to 2^14 int16 values,
// and a result is an int32 in Q8 of their unit.

namespace harcore {

template <class N, class Wide = typename N::Wide>
Centre<Wide> centre_of(Series<N> x) {
  const Wide first = x[0];
  Wide sum{};
  if constexpr (N::kIntegers) {
    uint64_t totals[2];
    SpanKernels::totals(x.values, x.length, totals);
    sum = static_cast<Wide>(totals[0]) - (first * N::constant(x.length));
  } else {
    sum = sum_over<N>(x.length, [=](size_t i) { return x[i] - first; });
  }
  return {first * N::kFine, N::average(N::widen(sum) * N::kFine, x.length)};
}

template <class N, class Wide = typename N::Wide>
Wide offset_from(Centre<Wide> centre, Wide value) {
  return (value * N::kFine) - centre.pivot - centre.shift;
}

/// The root mean square about a centre. Integers may multiply the square out, as they do not round.
template <class N, class Wide = typename N::Wide>
Wide deviation(Series<N> x, Centre<Wide> centre) {
  typename N::Sum squares{};
  if constexpr (N::kIntegers) {
    uint64_t totals[2];
    SpanKernels::totals(x.values, x.length, totals);
    const uint64_t mean = N::widen(centre.pivot + centre.shift);
    const uint64_t cross = (mean * x.length) - (2 * totals[0] * N::kFine);
    squares = (totals[1] * N::kFine * N::kFine) + (mean * cross);
  } else {
    squares = sum_over<N>(x.length, [=](size_t i) {
      const Wide offset = offset_from<N>(centre, x[i]);
      return offset * offset;
    });
  }
  return N::root_of_average(squares, x.length);
}

template <class N, class Wide = typename N::Wide>
Wide mean_distance(Series<N> x, Centre<Wide> centre) {
  const auto distance = [=](size_t i) {
    const Wide offset = offset_from<N>(centre, x[i]);
    return N::widen(larger(offset, -offset));
  };
  return N::average(sum_over<N>(x.length, distance), x.length);
}

template <class N>
Extremes<typename N::Wide> extremes(Series<N> x) {
  if constexpr (N::kIntegers) {
    return SpanKernels::extremes(x.values, x.length);
  } else {
    return extremes_of(x.values, x.length);
  }
}

// The next three take standardised series of doubles.

template <class N>
typename N::Wide third_moment(Series<N> z) {
  const auto cube = [=](size_t i) { return z[i] * z[i] * z[i]; };
  return N::average(sum_over<N>(z.length, cube), z.length);
}

/// Zero for a normal distribution, and -3 for a flat series.
template <class N>
typename N::Wide kurtosis(Series<N> z) {
  const auto fourth = [=](size_t i) { return (z[i] * z[i]) * (z[i] * z[i]); };
  return N::average(sum_over<N>(z.length, fourth), z.length) - 3;
}

template <class N>
typename N::Wide correlation(Series<N> a, Series<N> b) {
  const uint32_t length = smaller(a.length, b.length);
  if (length == 0) return typename N::Wide{};
  const auto product = [=](size_t i) { return a[i] * b[i]; };
  return N::within_one(N::average(sum_over<N>(length, product), length));
}

/// The mean square, leaving out `front` values at the start and `back` at the end.
template <class N>
typename N::Wide energy(Series<N> x, uint32_t front, uint32_t back) {
  if (front + back >= x.length) return typename N::Wide{};
  const uint32_t length = x.length - front - back;
  const auto square = [=](size_t i) { return x[front + i] * x[front + i]; };
  return N::average(sum_over<N>(length, square), length);
}

}  // namespace harcore
