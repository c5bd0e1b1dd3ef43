#pragma once

#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/decision/evidence.hpp"
#include "harcore/knn/config.hpp"
#include "harcore/knn/distance.hpp"
#include "harcore/knn/neighbours.hpp"
#include "harcore/label.hpp"

namespace harcore {

/// Counts the neighbours' votes. Without `AnyWeights` it has only the code for steep ones.
template <class T, bool AnyWeights = true>
class Vote {
 public:
  using Weight = typename Arithmetic<T>::Weight;

  struct Tally {
    Weight weight;
    Label label;
  };

  void attach(const KnnConfig& config, Arena& arena) {
    weights_ = config.weights;
    type_ = config.type;
    tie_rule_ = config.tie_rule;
    tallies_ = arena.take_scratch<Tally>(config.k);
  }

  /// The winning class, or kNoLabel if there are no neighbours.
  Label count(Neighbours<T>& neighbours) {
    return count(neighbours, [](uint32_t /*rank*/) { return 0U; });
  }

  /// The same, with each neighbour's vote halved `halvings(rank)` times, at most 5.
  template <class Found, class Halve>
  Label count(Found& neighbours, const Halve& halvings) {
    size_ = 0;
    const bool steep = weights() == Weights::kSteep && neighbours.size() > 0;
    if constexpr (kIsFloat<T>) {
      const float nearest = steep && holds_floats() ? neighbours.float_distance(0) : 0;
      float_nearest_ = nearest > 0x1p-80F && nearest < 0x1p60F ? nearest : 0;
    }
    if (steep && !holds_floats()) log_nearest_ = log_of_nearest(neighbours);
    for (uint32_t rank = 0; rank < neighbours.size(); ++rank) {
      tally_of(neighbours.label(rank)).weight += weight_of(neighbours, rank, halvings(rank));
    }
    // Tallies stand in the order of each class's nearest neighbour, so the first maximum wins a
    // tie.
    Tally best{0, kNoLabel};
    for (const Tally& tally : *this) {
      const bool wins_tie = tie_rule_ == TieRule::kLowestLabel && tally.label < best.label;
      if (tally.weight > best.weight || (wins_tie && tally.weight == best.weight)) best = tally;
    }
    return best.label;
  }

  /// Writes each class's share of the last count.
  void class_scores(uint32_t classes, float* out) const {
    Weight total = 0;
    for (const Tally& tally : *this) total += tally.weight;
    for (uint32_t label = 0; label < classes; ++label) out[label] = 0;
    for (const Tally& tally : *this)
      out[tally.label] = static_cast<float>(tally.weight) / static_cast<float>(total);
  }

  /// For the neighbours of the last count. The rows beyond them are taken to give each trained
  /// class a quarter of the farthest neighbour's weight, after these `halvings`.
  template <class Found>
  void write_evidence(Found& neighbours, Evidence& evidence, uint32_t halvings = 0) const {
    const Weight farthest = weight_of(neighbours, neighbours.size() - 1, halvings);
    const auto rest = larger<uint32_t>(in_fixed(farthest) / 4, 1);
    const Cost absent = -log2_fixed(rest);
    for (uint32_t c = 0; c < evidence.classes; ++c) {
      evidence.costs[c] = c < evidence.trained ? absent : kLargestCost;
    }
    uint32_t open = smaller(evidence.trained, evidence.classes);
    for (const Tally& tally : *this) {
      if (tally.label >= evidence.classes) continue;
      open = larger<uint32_t>(open, tally.label + 1U);
      evidence.costs[tally.label] = -log2_fixed(in_fixed(tally.weight) + rest);
    }
    evidence.classes = open;
    const int32_t log = log_of_nearest(neighbours);
    evidence.log_distance = neighbours.metric() == Metric::kEuclidean ? log / 2 : log;
    evidence.is_wearers = neighbours.is_wearers(0);
  }

  /// The classes that had a neighbour in the last count.
  [[nodiscard]] const Tally* begin() const { return tallies_; }
  [[nodiscard]] const Tally* end() const { return tallies_ + size_; }

 private:
  static constexpr uint32_t kUniformWeight = 32;
  static constexpr double kFarthestFloat = 0x1p63;

  [[nodiscard]] Weights weights() const { return AnyWeights ? weights_ : Weights::kSteep; }
  [[nodiscard]] bool holds_floats() const { return kIsFloat<T> && type_ == NumberType::kFloat32; }

  /// With 16 fraction bits, which 4096 neighbours cannot overflow.
  [[nodiscard]] uint32_t in_fixed(Weight weight) const {
    const uint32_t full = holds_floats() ? 1 : Arithmetic<int16_t>::kFullWeight;
    const uint32_t scale = (1U << 16) / (weights() == Weights::kUniform ? kUniformWeight : full);
    return static_cast<uint32_t>(weight * static_cast<Weight>(scale));
  }

  template <class Found>
  int32_t log_of_nearest(Found& neighbours) const {
    if constexpr (kIsFloat<T>) {
      if (float_nearest_ > 0) return log2_fixed(float_nearest_);
      if (holds_floats())
        return log2_fixed(
            static_cast<float>(smaller<double>(neighbours.distance(0), kFarthestFloat)));
    }
    return log2_fixed(static_cast<uint64_t>(neighbours.distance(0)));
  }

  Tally& tally_of(Label label) {
    for (uint32_t i = 0; i < size_; ++i) {
      if (tallies_[i].label == label) return tallies_[i];
    }
    tallies_[size_] = {0, label};
    return tallies_[size_++];
  }

  /// As in scikit-learn, rows at distance zero leave no weight to any other.
  template <class Found>
  Weight weight_of(Found& neighbours, uint32_t rank, uint32_t halvings) const {
    if (weights() == Weights::kUniform) return static_cast<Weight>(kUniformWeight >> halvings);
    if constexpr (kIsFloat<T>) {
      if (float_nearest_ > 0) {
        float ratio = smaller(float_nearest_ / neighbours.float_distance(rank), 1.0F);
        if (neighbours.metric() != Metric::kEuclidean) ratio *= ratio;
        return (ratio * ratio) * (ratio * ratio) / static_cast<float>(1U << halvings);
      }
      if (holds_floats()) return weight_in<Arithmetic<float>>(neighbours, rank, halvings);
    }
    // A host holds an integer model's rows as floats, and must weigh them as a device does.
    if (weights() != Weights::kSteep)
      return weight_in<Arithmetic<int16_t>>(neighbours, rank, halvings);
    // The power is a product of logarithms, which needs no division.
    const int32_t farther =
        log2_fixed(static_cast<uint64_t>(neighbours.distance(rank))) - log_nearest_;
    const int32_t power = neighbours.metric() == Metric::kEuclidean ? 4 : 8;
    const auto full =
        static_cast<int32_t>((Arithmetic<int16_t>::kWeightBits - halvings) << kLog2Bits);
    return static_cast<Weight>(Logarithm{full - (power * farther)}.rounded());
  }

  template <class Numbers, class Found>
  Weight weight_in(Found& neighbours, uint32_t rank, uint32_t halvings) const {
    const auto nearest = static_cast<typename Numbers::Precise>(neighbours.distance(0));
    const auto own = static_cast<typename Numbers::Precise>(neighbours.distance(rank));
    auto weight =
        own == nearest ? Numbers::kFullWeight : Numbers::weight(neighbours.metric(), nearest, own);
    if (weights() != Weights::kDistance) {
      for (int twice = 0; twice < 2; ++twice) weight = weight * weight / Numbers::kFullWeight;
      if (weights() == Weights::kSteep) {
        weight = weight * weight / Numbers::kFullWeight;
      } else if (!neighbours.is_wearers(rank)) {
        weight /= 4;
      }
    }
    const auto divisor = static_cast<typename Numbers::Weight>(1U << halvings);
    const typename Numbers::Weight trusted = weight / divisor;
    return static_cast<Weight>(trusted);
  }

  Tally* tallies_ = nullptr;
  uint32_t size_ = 0;
  /// Steep weights need no float64, which most devices lack, while the nearest distance is this
  /// ordinary float. Otherwise it is zero.
  float float_nearest_ = 0;
  int32_t log_nearest_ = 0;  ///< For steep weights in integers.
  NumberType type_ = NumberType::kFloat32;
  Weights weights_ = Weights::kUniform;
  TieRule tie_rule_ = TieRule::kNearestNeighbour;
};

}  // namespace harcore
