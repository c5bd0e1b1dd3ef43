#pragma once

#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/knn/config.hpp"
#include "harcore/knn/distance.hpp"
#include "harcore/knn/hash_tables.hpp"
#include "harcore/knn/store.hpp"

namespace harcore {

/// The k rows nearest to a query, nearest first, and the older first where distances are equal.
/// The result does not depend on the order in which rows are offered.
template <class T, class Rows = Store<T>>
class Neighbours {
 public:
  using Estimate = typename Arithmetic<T>::Estimate;
  using Precise = typename Arithmetic<T>::Precise;

  void attach(uint32_t k, Metric metric, Arena& arena) {
    k_ = k;
    metric_ = metric;
    entries_ = arena.take<Entry>(k);
  }

  void begin(const Rows& store, const T* query) {
    store_ = &store;
    query_ = query;
    size_ = 0;
    bound_ = Arithmetic<T>::kFarthest;
    tables_ = nullptr;
    in_order_ = false;
  }

  /// The same, for a search whose every estimate will be an ordered_distance.
  void begin_in_order(const Rows& store, const T* query) {
    begin(store, query);
    in_order_ = true;
  }

  /// Until the next `begin`, turns away rows that are not candidates for these keys.
  void admit_only(const HashTables& tables, const uint32_t* keys) {
    tables_ = &tables;
    keys_ = keys;
  }

  [[nodiscard]] bool admits_all() const { return tables_ == nullptr; }

  /// Considers a row, which must not be offered twice.
  HARCORE_ONE_COPY void offer(Slot slot, Estimate estimate) {
    if (estimate > bound_ || !store_->votes(slot)) return;
    if (tables_ != nullptr && !tables_->is_candidate(slot, keys_)) return;
    if constexpr (kIsFloat<T>) {
      offer_estimate(slot, estimate);
    } else {
      offer_exact(slot, estimate);
    }
  }

  /// For a search that has proved the order itself: adds the next nearest. No offer may follow.
  void append(Slot slot) { place(size_++, kUnknown, 0, 0, slot); }

  /// No row whose estimate, or true distance, exceeds this can still be a neighbour.
  [[nodiscard]] Estimate bound() const { return bound_; }

  [[nodiscard]] const T* query() const { return query_; }
  [[nodiscard]] Metric metric() const { return metric_; }
  [[nodiscard]] uint32_t k() const { return k_; }
  [[nodiscard]] uint32_t size() const { return size_; }
  [[nodiscard]] Slot slot(uint32_t rank) const { return entries_[rank].slot; }
  [[nodiscard]] Label label(uint32_t rank) const { return store_->label(slot(rank)); }
  [[nodiscard]] uint8_t mark(uint32_t rank) const { return store_->mark(slot(rank)); }
  [[nodiscard]] bool is_wearers(uint32_t rank) const { return mark(rank) > 0; }
  Precise distance(uint32_t rank) { return measure(slot(rank), entries_[rank].precise); }

  /// For rows of floats: the distance in float32, which is also the same on every machine.
  [[nodiscard]] float float_distance(uint32_t rank) const {
    if (in_order_) return entries_[rank].estimate;
    const T* row = store_->row(slot(rank));
    return metric_ == Metric::kEuclidean
               ? ordered_distance<Metric::kEuclidean, float>(query_, row, store_->features)
               : ordered_distance<Metric::kManhattan, float>(query_, row, store_->features);
  }

 private:
  static constexpr Precise kUnknown = -1;

  /// An integer estimate is exact, so it is known from the start.
  struct Measured {
    Precise precise;
    Slot slot;
  };

  struct Estimated {
    Precise precise;
    Estimate estimate;
    Estimate ceiling;
    Slot slot;
  };

  using Entry = ByNumberType<T, Estimated, Measured>;

  void offer_exact(Slot slot, Precise distance) {
    const auto precedes = [store = store_, slot, distance](const Entry& other) {
      return distance < other.precise ||
             (distance == other.precise && store->wins_tie(slot, other.slot));
    };
    Entry* const first = entries_;
    Entry* entry = first + size_;
    if (size_ < k_) {
      ++size_;
    } else if (!precedes(*--entry)) {
      return;
    }
    for (; entry != first && precedes(entry[-1]); --entry) {
      entry->precise = entry[-1].precise;
      entry->slot = entry[-1].slot;
    }
    entry->precise = distance;
    entry->slot = slot;
    if (size_ == k_) bound_ = first[k_ - 1].precise;
  }

  void offer_estimate(Slot slot, Estimate estimate) {
    const Estimate ceiling = Arithmetic<T>::ceiling(estimate, store_->features);
    Precise own = kUnknown;
    const auto precedes = [&](Entry& other) {
      if (other.ceiling < estimate) return false;
      return ceiling < other.estimate || wins_near_tie(slot, own, other);
    };
    uint32_t rank = size_;
    if (size_ < k_) {
      ++size_;
    } else if (!precedes(entries_[--rank])) {
      return;
    }
    for (; rank > 0 && precedes(entries_[rank - 1]); --rank) {
      const Entry& moved = entries_[rank - 1];
      place(rank, moved.precise, moved.estimate, moved.ceiling, moved.slot);
    }
    place(rank, own, estimate, ceiling, slot);
    if (size_ == k_) bound_ = entries_[k_ - 1].ceiling;
  }

  /// Field by field: copying a just-written entry whole stalls on store forwarding.
  void place(uint32_t rank, Precise precise, Estimate estimate, Estimate ceiling, Slot slot) {
    Entry& entry = entries_[rank];
    entry.precise = precise;
    entry.estimate = estimate;
    entry.ceiling = ceiling;
    entry.slot = slot;
  }

  bool wins_near_tie(Slot slot, Precise& own, Entry& other) const {
    // A sensor at rest gives many identical rows, which need no measuring.
    const bool identical =
        kIsFloat<T> && __builtin_memcmp(store_->row(slot), store_->row(other.slot),
                                        store_->features * sizeof(T)) == 0;
    if (!identical && measure(slot, own) != measure(other.slot, other.precise)) {
      return own < other.precise;
    }
    return store_->wins_tie(slot, other.slot);
  }

  /// A row's precise distance, which is computed once and then kept in `known`.
  Precise measure(Slot slot, Precise& known) const {
    if (kIsFloat<T> && known == kUnknown) {
      const T* row = store_->row(slot);
      known = metric_ == Metric::kEuclidean
                  ? ordered_distance<Metric::kEuclidean, Precise>(query_, row, store_->features)
                  : ordered_distance<Metric::kManhattan, Precise>(query_, row, store_->features);
    }
    return known;
  }

  Entry* entries_ = nullptr;
  const Rows* store_ = nullptr;
  const T* query_ = nullptr;
  const HashTables* tables_ = nullptr;
  const uint32_t* keys_ = nullptr;
  Estimate bound_{};
  uint32_t k_ = 0;
  uint32_t size_ = 0;
  Metric metric_ = Metric::kEuclidean;
  bool in_order_ = false;
};

}  // namespace harcore
