#pragma once

#include <stdint.h>

#include "harcore/decision/evidence.hpp"
#include "harcore/knn/guarded/stores.hpp"
#include "harcore/label.hpp"

namespace harcore {

/// Gives how many times each neighbour's vote is halved.
///
/// The wearer's rows are nearer to all that the wearer does than other people's are, so those of
/// one class would swallow the classes that have not been taught. Where the factory names such a
/// class, they count for little, unless they are a correction that has been confirmed.
template <class Found>
class Halvings {
 public:
  /// `voters` counts the wearer's rows of each class.
  Halvings(const Found& found, const uint32_t* voters) : found_(&found) {
    for (uint32_t rank = found.size(); rank-- > 0;) {
      const uint8_t standing = found.mark(rank);
      if (standing == kFactorys) taught_ = voters[found.label(rank)] > 0;
      if (standing == kOfNewClass) usual_ = 1;
    }
  }

  /// For the factory's rows. A new class has only the wearer's few, so those count double.
  [[nodiscard]] uint32_t usual() const { return usual_; }

  uint32_t operator()(uint32_t rank) const {
    const uint8_t standing = found_->mark(rank);
    if (standing == kOfNewClass) return 0;
    if (taught_ || standing < kUnconfirmed) return usual_;
    return usual_ + (standing == kUnconfirmed ? 2 : 4);
  }

 private:
  const Found* found_;
  uint32_t usual_ = 0;
  bool taught_ = true;
};

/// The class that the neighbours elect. It also fills in `evidence`, unless that is null.
template <class Vote, class Found>
Label guarded_vote(Vote& vote, Found& found, const uint32_t* voters, Evidence* evidence) {
  const Halvings<Found> halvings(found, voters);
  const Label label = vote.count(found, halvings);
  if (evidence != nullptr) vote.write_evidence(found, *evidence, halvings.usual());
  return label;
}

}  // namespace harcore
