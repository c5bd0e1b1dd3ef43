#pragma once

#include <stdint.h>

#include "harcore/numeric/number_type.hpp"

namespace harcore {

// The enumerators' numbers are part of the model format.

enum class Metric : uint8_t { kEuclidean = 0, kManhattan = 1 };

/// Personal weights fall with the fourth power of distance, and count the wearer's rows four times.
/// Steep ones fall with the eighth.
enum class Weights : uint8_t { kUniform = 0, kDistance = 1, kPersonal = 2, kSteep = 3 };

/// Who wins a tied vote.
enum class TieRule : uint8_t { kNearestNeighbour = 0, kLowestLabel = 1 };

/// A substitution scheme is two choices. The first: when does a full store take a new row?
enum class Admission : uint8_t {
  kAlways = 0,
  kIfWrong = 1,
  kIfWrongOrCoin = 2,
  /// And ADWIN watches the errors, to forget what came before a change. Only with kByChance.
  kAlwaysWithAdwin = 3,
  /// A row that was predicted right may instead move one of the wearer's prototypes towards it.
  kUnlessMerged = 4,
  /// SAM-kNN, which makes room in its own way. Only the host runs it.
  kSelfAdjusting = 5,
};

/// The second: which row gives way?
enum class Eviction : uint8_t {
  kOldest = 0,
  kRandomOfClass = 1,
  kOldestOfClass = 2,
  kNearest = 3,
  /// Any row, at random. Rows are also forgotten while there is room.
  kByChance = 4,
  /// The oldest of the class or, if that has less than an equal share, of the largest class.
  kFairShare = 5,
};

struct KnnConfig {
  uint32_t capacity;
  uint32_t features;
  uint32_t k;
  Metric metric;
  Weights weights;
  TieRule tie_rule;
  Admission admission;
  Eviction eviction;
  NumberType type = NumberType::kFloat32;
};

}  // namespace harcore
