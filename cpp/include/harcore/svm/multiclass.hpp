#pragma once

#include <stdint.h>

#include "harcore/decision/evidence.hpp"
#include "harcore/label.hpp"
#include "harcore/numeric/floats.hpp"

namespace harcore {

/// How scores become a label. The numbers are part of the model format.
enum class Multiclass : uint8_t {
  /// A score for each class; the first of the highest wins.
  kHighest = 0,
  /// A score for each pair, positive for its first class. The first with the most wins is chosen,
  /// as in libsvm.
  kOneVsOne = 1,
  /// The same, but the highest total score breaks a tie.
  kOneVsOneBreakingTies = 2,
  /// One score, positive for the second of two classes.
  kPositive = 3,
};

/// Keeps the number of pairs near two million.
inline constexpr uint32_t kMaxPairedClasses = 2048;

constexpr bool is_one_vs_one(Multiclass multiclass) {
  return multiclass == Multiclass::kOneVsOne || multiclass == Multiclass::kOneVsOneBreakingTies;
}

constexpr uint32_t score_count(Multiclass multiclass, uint32_t classes) {
  return multiclass == Multiclass::kHighest ? classes : classes * (classes - 1) / 2;
}

/// Pairs run (0, 1), (0, 2), ... (1, 2), ... Needs first < second.
constexpr uint32_t pair_index(uint32_t first, uint32_t second, uint32_t classes) {
  return (first * ((2 * classes) - first - 3) / 2) + second - 1;
}

/// The class that beats every other, or kNoLabel. It asks about fewer than 2 * classes pairs.
/// `beats(pair, first)` says whether that pair's first class wins, or else whether its second does.
template <class Beats>
Label outright_winner(uint32_t classes, const Beats& beats) {
  uint32_t leader = 0;
  uint32_t previous = 0;
  for (uint32_t other = 1; other < classes; ++other) {
    const bool stays = beats(pair_index(leader, other, classes), true);
    previous = stays ? previous : leader;
    leader = stays ? leader : other;
  }
  // The leader has beaten every later class, and the leader before it.
  for (uint32_t other = 0; other < leader; ++other) {
    if (other != previous && !beats(pair_index(other, leader, classes), false)) return kNoLabel;
  }
  return static_cast<Label>(leader);
}

/// How a class fares against all the others. `Total` is wide enough for a sum of scores.
template <class Total>
struct Record {
  uint32_t wins;
  Total total;
};

template <class Total, class Score>
Record<Total> record_of(uint32_t own, uint32_t classes, const Score& score) {
  Record<Total> record{};
  for (uint32_t other = 0; other < classes; ++other) {
    if (other == own) continue;
    const bool first = own < other;
    const Total value =
        score(first ? pair_index(own, other, classes) : pair_index(other, own, classes));
    record.wins += (value > 0) == first ? 1 : 0;
    record.total += first ? value : -value;
  }
  return record;
}

/// Counts every pair.
template <class Total, class Score>
Label most_wins(uint32_t classes, bool breaks_ties, const Score& score) {
  uint32_t winner = 0;
  Record<Total> best{};
  for (uint32_t own = 0; own < classes; ++own) {
    const Record<Total> record = record_of<Total>(own, classes, score);
    if (record.wins > best.wins ||
        (breaks_ties && record.wins == best.wins && record.total > best.total)) {
      winner = own;
      best = record;
    }
  }
  return static_cast<Label>(winner);
}

/// `score(index)` is asked only for the scores that matter, some of them more than once.
template <class Total, class Score>
Label decide(Multiclass multiclass, uint32_t classes, const Score& score) {
  if (multiclass == Multiclass::kPositive) return score(0) > 0 ? 1 : 0;
  if (multiclass == Multiclass::kHighest) {
    uint32_t best = 0;
    auto highest = score(0);
    for (uint32_t label = 1; label < classes; ++label) {
      const auto value = score(label);
      best = value > highest ? label : best;
      highest = value > highest ? value : highest;
    }
    return static_cast<Label>(best);
  }
  const Label winner = outright_winner(
      classes, [&](uint32_t pair, bool first) { return (score(pair) > 0) == first; });
  if (winner != kNoLabel) return winner;
  return most_wins<Total>(classes, multiclass == Multiclass::kOneVsOneBreakingTies, score);
}

/// Turns `score(index)`, a float, into a score for each class. Pairs give scikit-learn's
/// one-vs-rest scores: a class's wins, plus its total score squeezed to within a third.
template <class Score>
void write_class_scores(Multiclass multiclass, uint32_t classes, const Score& score, float* out) {
  if (multiclass == Multiclass::kHighest) {
    for (uint32_t label = 0; label < classes; ++label) out[label] = score(label);
  } else if (multiclass == Multiclass::kPositive) {
    out[1] = score(0);
    out[0] = -out[1];
  } else {
    for (uint32_t own = 0; own < classes; ++own) {
      const Record<float> record = record_of<float>(own, classes, score);
      const float total = saturate(record.total, 0x1p100F);
      out[own] = static_cast<float>(record.wins) + (total / (3 * (magnitude(total) + 1)));
    }
  }
}

/// Turns `cost(index)`, a score as a Cost, into the classes' costs. With pairs, a class costs as
/// much as it loses its worst pair by.
template <class ScoreAsCost>
void write_costs(Multiclass multiclass, uint32_t classes, const ScoreAsCost& score, Evidence& out) {
  Cost* costs = out.costs;
  out.classes = classes;
  if (multiclass == Multiclass::kHighest) {
    for (uint32_t label = 0; label < classes; ++label) costs[label] = -score(label);
  } else if (multiclass == Multiclass::kPositive) {
    costs[0] = score(0);
    costs[1] = -costs[0];
  } else {
    for (uint32_t label = 0; label < classes; ++label) costs[label] = -kLargestCost;
    for (uint32_t first = 0, pair = 0; first < classes; ++first) {
      for (uint32_t second = first + 1; second < classes; ++second) {
        const Cost lead = score(pair++);
        costs[first] = larger(costs[first], -lead);
        costs[second] = larger(costs[second], lead);
      }
    }
  }
}

}  // namespace harcore
