#pragma once

#include <stdint.h>

#include "harcore/numeric/floats.hpp"
#include "harcore/numeric/log2.hpp"
#include "harcore/numeric/shifts.hpp"

// What a classifier tells the decision stage. It is in integers whatever the model's precision, so
// one decision stage serves all three and needs no floating point.

namespace harcore {

/// How unlikely a class is, with kLog2Bits fraction bits. Only differences matter. For a vote it is
/// -log2 of the share, and for an SVM its score, negated.
using Cost = int32_t;

/// No cost is larger in magnitude, so a sum of a few cannot overflow.
inline constexpr Cost kLargestCost = 1 << 26;

struct Evidence {
  Cost* costs;
  /// The decision stage sets this to the room in `costs`, and the classifier to how many it has not
  /// ruled out.
  uint32_t classes;
  /// The classes that training knew. A later one that no neighbour has is ruled out.
  uint32_t trained;
  /// A kNN's: log2 of the distance to the nearest row, and whether the wearer taught that row.
  int32_t log_distance;
  bool is_wearers;
};

/// `score * unit` as a Cost.
inline Cost to_cost(float score, float unit) {
  const float scaled = score * unit * (1 << kLog2Bits);
  return static_cast<Cost>(saturate(scaled, static_cast<float>(kLargestCost)));
}

inline Cost to_cost(double score, float unit) { return to_cost(static_cast<float>(score), unit); }

/// The same for an integer score, from the bits of `unit`, which is positive.
[[gnu::noinline]] inline Cost to_cost(int64_t score, float unit) {
  uint32_t bits = 0;
  __builtin_memcpy(&bits, &unit, sizeof bits);
  // A score is cut to 38 bits, so that 24 of a significand fit beside them.
  const int32_t cut = magnitude(score) >= int64_t{uint64_t{1} << 38} ? 25 : 0;
  const int64_t product = shifted_down(score, cut) * int64_t{(bits & 0x7FFFFF) | 0x800000};
  const int32_t places = 150 - int32_t{kLog2Bits} - cut - static_cast<int32_t>((bits >> 23) & 0xFF);
  const int64_t scaled = shifted_down(
      product, static_cast<uint32_t>(larger<int32_t>(smaller<int32_t>(places, 63), 0)));
  return static_cast<Cost>(saturate<int64_t>(scaled, kLargestCost));
}

inline Cost to_cost(int32_t score, float unit) { return to_cost(int64_t{score}, unit); }

}  // namespace harcore
