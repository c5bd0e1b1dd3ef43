#pragma once

#include <stdint.h>

#include "harcore/decision/evidence.hpp"
#include "harcore/label.hpp"
#include "harcore/numeric/exp2.hpp"

namespace harcore {

/// A confidence of one.
inline constexpr uint32_t kCertain = 1U << kLog2Bits;

/// The forward pass of Viterbi's algorithm, where every change of class costs the same. It keeps
/// one number for each class: how much dearer its best history is than the best of all.
struct Smoother {
  Cost* totals;
  uint32_t classes;  ///< Those in `totals`. Any other is at least a change behind.

  /// Adds a window's costs, and the priors of the first `trained` classes. Returns the cheapest.
  Label step(const Cost* costs, uint32_t count, const Cost* priors, uint32_t trained, Cost change) {
    for (uint32_t c = 0; c < count; ++c) {
      totals[c] = behind(c, change) + costs[c] + (c < trained ? priors[c] : 0);
    }
    classes = count;
    return settle(totals, count);
  }

  /// What the windows so far hold against this class for the next one.
  [[nodiscard]] Cost behind(uint32_t label, Cost change) const {
    return label < classes ? smaller(totals[label], change) : change;
  }

  /// Takes the least of the totals from each, and returns the first class that has it.
  static Label settle(Cost* totals, uint32_t count) {
    uint32_t best = 0;
    for (uint32_t c = 1; c < count; ++c) best = totals[c] < totals[best] ? c : best;
    const Cost least = totals[best];
    for (uint32_t c = 0; c < count; ++c) totals[c] -= least;
    return static_cast<Label>(best);
  }
};

/// The softmax of settled totals, for the cheapest class, out of kCertain. `sharpness` has 8
/// fraction bits and is under 2^16: a class's odds halve with each 1 / sharpness that it is behind.
inline uint32_t confidence_of(const Cost* totals, uint32_t count, uint32_t sharpness) {
  // Odds below 2^-16 are nothing, and those above have 15 fraction bits, so the sum fits.
  const uint32_t farthest = (16U << kExp2Bits) / sharpness;
  uint32_t odds = 0;
  for (uint32_t c = 0; c < count; ++c) {
    const auto behind = static_cast<uint32_t>(totals[c]);
    if (behind >= farthest) continue;
    odds += static_cast<uint32_t>(negative_exp2_fixed(behind * sharpness)) >> (kExp2Bits - 15);
  }
  return (kCertain << 15) / odds;
}

/// A moving average of novelty, which falls at once for a window that is plainly more familiar.
/// Otherwise the odd motion of a transition would make the next activity unknown.
struct NoveltyAverage {
  /// About 35%.
  static constexpr int32_t kMostAbove = 28400;

  int32_t value;
  uint32_t begun;

  /// `rate` is out of 256, and a novelty's magnitude is at most 2^21.
  int32_t add(int32_t novelty, int32_t rate) {
    const int32_t moved = value + shifted_down((novelty - value) * rate, 8);
    value = begun != 0 ? smaller(moved, novelty + kMostAbove) : novelty;
    begun = 1;
    return value;
  }
};

}  // namespace harcore
