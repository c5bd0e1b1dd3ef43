#pragma once

#include <stdint.h>

#include "harcore/knn/guarded/bout.hpp"
#include "harcore/knn/guarded/stores.hpp"

namespace harcore {

/// How far a bout's means are believed, and what storing them does: docs/learning.md has the rules.
/// A row is "near" a mean if it is nearer to it than any of the factory's rows.
template <class T>
class Verdict {
 public:
  /// Changes nothing. The trust will be at least `least`.
  [[gnu::cold]] Verdict(const TwoStores<T>& stores, const BoutMeans<T>& means, Label label,
                        Trust least)
      : means_(&means), label_(label), trust_(least) {
    int32_t by_factory = 0;
    int32_t by_both = 0;
    const bool may_hold = least == kHeld && label < stores.factory.classes;
    for (uint32_t i = 0; i < means.size(); ++i) {
      Nearest nearest;
      measure(stores, i, 0, stores.factory.size, nearest);
      radius_[i] = smaller(nearest.own, nearest.other);
      agrees_[i] = nearest.own <= nearest.other;
      if (!may_hold) continue;
      by_factory += nearest.margin(means.windows(i));
      measure(stores, i, stores.factory.size, stores.slots(), nearest);
      by_both += nearest.margin(means.windows(i));
    }
    if (by_factory <= 0 || by_both <= kHoldingMargin * static_cast<int32_t>(means.total())) {
      trust_ = larger<uint32_t>(trust_, kAccepted);
    }
    for (Slot slot = 0; slot < stores.wearer.size(); ++slot) {
      const Tag& tag = stores.wearer.tag(slot);
      if (tag.trust == kFree || tag.label != label) continue;
      const auto lent = smaller<uint32_t>(tag.trust + (tag.latest == 0 ? 1U : 0U), kMostTrust);
      if (lent > trust_ && nearness(stores.wearer.row(slot)) < 0) trust_ = lent;
    }
  }

  [[nodiscard]] bool holds() const { return trust_ == kHeld; }

  [[gnu::cold]] void apply(TwoStores<T>& stores) const {
    WearerStore<T>& wearer = stores.wearer;
    for (Slot slot = 0; !holds() && slot < wearer.size(); ++slot) {
      Tag& tag = wearer.tag(slot);
      if (tag.trust == kFree) continue;
      if (tag.label == label_) {
        if (tag.trust < trust_ && nearness(wearer.row(slot)) < 0) tag.trust = trust_ & 7U;
      } else if (tag.agrees == 0 && nearness(wearer.row(slot)) <
                                        (tag.label < stores.factory.classes ? 0 : kVeryNear)) {
        tag.trust = tag.trust > kAccepted ? (tag.trust - 1U) & 7U : 0U;
      }
    }
    for (uint32_t i = 0; i < means_->size(); ++i) store(i, wearer);
  }

 private:
  /// 1.5 and 0.7 times as far, as LogDistance gives them.
  static constexpr int32_t kHoldingMargin = 76672;
  static constexpr int32_t kVeryNear = -67446;
  static constexpr uint32_t kMostHeldOfClass = 4;
  /// A row that is the mean of more windows would hardly follow the wearer.
  static constexpr uint32_t kMostRemembered = 32;
  static constexpr int32_t kFar = INT32_MAX / 2;

  /// The distances to the nearest row with the bout's label, and with another.
  struct Nearest {
    int32_t own = kFar;
    int32_t other = kFar;

    /// At most 2^24 * 48 in all.
    [[nodiscard]] int32_t margin(uint32_t windows) const {
      return saturate(own - other, int32_t{1U << 24}) * static_cast<int32_t>(windows);
    }
  };

  /// A bout cannot vouch for itself, so its own rows are left out.
  void measure(const TwoStores<T>& stores, uint32_t i, Slot begin, Slot end,
               Nearest& nearest) const {
    const LogDistance<T> distance = means_->distance();
    typename LogDistance<T>::Sum own = -1;
    auto other = own;
    for (Slot slot = begin; slot < end; ++slot) {
      const bool is_own =
          slot >= stores.factory.size && stores.wearer.tag(slot - stores.factory.size).latest != 0;
      if (is_own || !stores.votes(slot)) continue;
      const auto sum = distance.sum(means_->row(i), stores.row(slot));
      auto& least = stores.label(slot) == label_ ? own : other;
      if (least < 0 || sum < least) least = sum;
    }
    if (own >= 0) nearest.own = smaller(nearest.own, distance.log_of(own));
    if (other >= 0) nearest.other = smaller(nearest.other, distance.log_of(other));
  }

  /// Negative if the row is near any of the means.
  [[nodiscard, gnu::cold, gnu::noinline]] int32_t nearness(const T* row) const {
    int32_t least = kFar;
    for (uint32_t i = 0; i < means_->size(); ++i) {
      least = smaller(least, means_->distance()(means_->row(i), row) - radius_[i]);
    }
    return least;
  }

  /// The class that gives up a row to keep the shares equal.
  Label giver_in(WearerStore<T>& wearer) const {
    const uint32_t* const counts = wearer.count_rows();
    Label giver = label_;
    uint32_t most = counts[label_] + 1;
    for (Slot slot = 0; wearer.can_copy() && slot < wearer.size(); ++slot) {
      const Label label = wearer.tag(slot).label;
      if (wearer.tag(slot).trust == kFree || counts[label] <= most) continue;
      most = counts[label];
      giver = label;
    }
    return giver;
  }

  [[nodiscard]] bool is_peer(const Tag& tag) const {
    return tag.trust != kFree && tag.label == label_ && (tag.trust == kHeld) == holds();
  }

  [[gnu::cold]] void store(uint32_t i, WearerStore<T>& wearer) const {
    Slot target = wearer.size() < wearer.capacity() ? wearer.size() : kNoSlot;
    uint32_t peers = 0;
    for (Slot slot = wearer.size(); slot-- > 0;) {
      if (wearer.tag(slot).trust == kFree && wearer.may_write(slot)) target = slot;
      if (is_peer(wearer.tag(slot))) ++peers;
    }
    const bool enough_held = holds() && peers >= kMostHeldOfClass;
    if (enough_held || target == kNoSlot) {
      const Label giver = enough_held ? label_ : giver_in(wearer);
      if (giver == label_ && merge(i, wearer)) return;
      target = oldest(wearer, giver, enough_held);
      if (target == kNoSlot) return;
    }
    Tag& tag = wearer.claim(target);
    tag.label = label_;
    tag.windows = static_cast<uint8_t>(means_->windows(i));
    tag.trust = trust_ & 7U;
    tag.agrees = agrees_[i] ? 1 : 0;
    __builtin_memcpy(wearer.row(target), means_->row(i), means_->distance().features * sizeof(T));
  }

  /// Into the nearest peer, if that is near.
  [[gnu::cold]] bool merge(uint32_t i, WearerStore<T>& wearer) const {
    Slot nearest = kNoSlot;
    int32_t least = radius_[i];
    for (Slot slot = 0; slot < wearer.size(); ++slot) {
      if (!is_peer(wearer.tag(slot)) || !wearer.may_write(slot)) continue;
      const int32_t distance = means_->distance()(means_->row(i), wearer.row(slot));
      if (distance >= least) continue;
      least = distance;
      nearest = slot;
    }
    if (nearest == kNoSlot) return false;
    Tag& tag = wearer.claim(nearest);
    const uint32_t windows = tag.windows + means_->windows(i);
    move_towards(wearer.row(nearest), means_->row(i), means_->distance().features,
                 means_->windows(i), windows, kNumberTypeOf<T>);
    tag.windows = static_cast<uint8_t>(smaller(windows, kMostRemembered));
    return true;
  }

  /// Of the giver's class if it has any, and with `only_peers` of those alone.
  [[nodiscard]] Slot oldest(const WearerStore<T>& wearer, Label giver, bool only_peers) const {
    Slot found = kNoSlot;
    uint64_t highest = 0;
    for (Slot slot = 0; slot < wearer.size(); ++slot) {
      const Tag& tag = wearer.tag(slot);
      if (!wearer.may_write(slot) || (only_peers && !is_peer(tag))) continue;
      const uint64_t rank = (uint64_t{tag.label == giver ? 2U : 1U} << 32) | wearer.age(slot);
      if (rank <= highest) continue;
      highest = rank;
      found = slot;
    }
    return found;
  }

  const BoutMeans<T>* means_;
  int32_t radius_[BoutMeans<T>::kMost] = {};
  bool agrees_[BoutMeans<T>::kMost] = {};
  Label label_;
  uint32_t trust_;
};

}  // namespace harcore
