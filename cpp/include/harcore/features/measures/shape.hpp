#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/features/measures/series.hpp"
#include "harcore/features/measures/statistics.hpp"
#include "harcore/features/numbers.hpp"
#include "harcore/features/program.hpp"
#include "harcore/numeric/floats.hpp"

// The two measures that are particular to WISDM. They choose rather than branch, so that they also
// run on vectors.

namespace harcore {

/// The share of a series in each of kHistogramBins equal bins. A value on an edge is in the higher
/// bin.
template <class N, class Wide = typename N::Wide>
void histogram(Series<N> x, Wide lowest, Wide highest, Wide* shares) {
  const Wide one = N::constant(1);
  const Wide total = N::constant(x.length);
  Wide at_or_above = total;
  for (uint32_t bin = 1; bin < kHistogramBins; ++bin) {
    const Wide edge = (highest - lowest) * N::constant(bin);
    const Wide count = sum_over<N>(x.length, [=](size_t i) {
      return ((x[i] * N::kFine) - lowest) * N::constant(kHistogramBins) >= edge ? one : Wide{};
    });
    shares[bin - 1] = N::ratio(at_or_above - count, total);
    at_or_above = count;
  }
  shares[kHistogramBins - 1] = N::ratio(at_or_above, total);
}

/// The samples from the first high peak to the last, divided by the number of those peaks. A high
/// peak is within 10% of the maximum, or else among the three highest.
template <class N, class Wide = typename N::Wide>
Wide peak_interval(Series<N> x, Wide highest) {
  const auto is_peak = [=](size_t i) { return x[i] > x[i - 1] && x[i] >= x[i + 1]; };
  const Wide floor = extremes(x).lowest * N::kFine;
  Wide top[3] = {floor, floor, floor};
  for (size_t i = 1; i + 1 < x.length; ++i) {
    Wide height = is_peak(i) ? x[i] * N::kFine : floor;
    for (Wide& place : top) {
      const Wide lower = smaller(place, height);
      place = larger(place, height);
      height = lower;
    }
  }
  const Wide ten = N::constant(10);
  const Wide one = N::constant(1);
  Wide first{};
  Wide last{};
  Wide count{};
  for (uint32_t i = 1; i + 1 < x.length; ++i) {
    const Wide height = x[i] * N::kFine;
    const auto counts =
        is_peak(i) && (height >= top[2] || (highest - height) * ten <= magnitude(highest));
    last = counts ? N::constant(i) : last;
    first = count > 0 ? first : last;
    count += counts ? one : Wide{};
  }
  return N::ratio(last - first, larger(count, one));
}

}  // namespace harcore
