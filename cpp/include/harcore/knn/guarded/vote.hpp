#pragma once

#include <stdint.h>

#include "harcore/decision/evidence.hpp"
#include "harcore/knn/guarded/stores.hpp"
#include "harcore/label.hpp"

namespace harcore {

/// The class that the neighbours elect. It also fills in `evidence`, unless that is null.
///
/// The wearer's rows are nearer than other people's to all that the wearer does, so at full weight
/// they would swallow the classes that have not been taught, or not as the device is now worn.
/// Only confirmed rows count as much as the factory's: a correction always, and any other where the
/// wearer has taught the class that the factory names too. A new class has
/// only the wearer's few, so those count double.
template <class Vote, class Found>
Label guarded_vote(Vote& vote, Found& found, Evidence* evidence) {
  uint32_t usual = 0;
  Label factorys = kNoLabel;
  for (uint32_t rank = found.size(); rank-- > 0;) {
    if (found.mark(rank) == kOfNewClass) usual = 1;
    if (found.mark(rank) == kFactorys) factorys = found.label(rank);
  }
  bool taught = factorys == kNoLabel;
  for (uint32_t rank = 0; rank < found.size(); ++rank) {
    taught = taught || (found.mark(rank) != kFactorys && found.label(rank) == factorys);
  }
  const Label label = vote.count(found, [&](uint32_t rank) -> uint32_t {
    const uint8_t standing = found.mark(rank);
    if (standing < kUnconfirmed) return standing == kOfNewClass ? 0 : usual;
    if (standing == kAgreeingAndConfirmed && taught) return usual;
    return usual + (standing == kUnconfirmed ? 2 : 4);
  });
  if (evidence != nullptr) vote.write_evidence(found, *evidence, usual);
  return label;
}

}  // namespace harcore
