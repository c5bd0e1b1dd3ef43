#pragma once

#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/knn/age_order.hpp"
#include "harcore/knn/config.hpp"
#include "harcore/knn/store.hpp"
#include "harcore/label.hpp"
#include "harcore/numeric/random.hpp"

namespace harcore {

/// A class's entry in the table that the caller supplies.
struct ClassEntry {
  uint32_t count = 0;
  Slot head = kNoSlot;
  Slot tail = kNoSlot;
};

/// Finds the row that a scheme replaces, in constant time and with one link for each slot.
///
/// The "oldest" rules chain slots into queues, one per class or one for all. The "random" rule
/// lists each class's slots side by side, from `head`. All of it follows from the slot table, so
/// none is saved. Under those rules a class's first row in a full store costs a pass over the
/// labels.
class Evictor {
 public:
  void attach(Eviction eviction, uint32_t capacity, Arena& arena) {
    eviction_ = eviction;
    capacity_ = capacity;
    links_ = arena.take<Slot>(capacity);
  }

  /// The table starts with default entries, or as a copy of a shorter one that it succeeds.
  void use_class_table(ClassEntry* classes, uint32_t count) {
    classes_ = classes;
    class_count_ = count;
  }

  [[nodiscard]] uint32_t class_count() const { return class_count_; }

  /// Whether the class has less than an equal share of a full store.
  [[nodiscard]] bool is_under_share(Label label) const {
    const uint32_t count = classes_[label].count;
    return count == 0 || uint64_t{count + 1} * classes_present_ <= capacity_;
  }

  /// The slot that a row of class `label` takes in a full store.
  Slot choose(const SlotTable& table, Label label, Slot nearest, Random& random) {
    if (eviction_ == Eviction::kNearest) return nearest;
    if (eviction_ == Eviction::kOldest) return classes_[0].head;
    if (eviction_ == Eviction::kByChance) return random.below(table.size);
    const ClassEntry& entry = classes_[label];
    if (eviction_ == Eviction::kFairShare && !is_under_share(label)) return entry.head;
    if (eviction_ == Eviction::kFairShare) return head_of_largest_queue(table);
    if (entry.count == 0) return oldest_of_largest_class(table);
    if (eviction_ == Eviction::kOldestOfClass) return entry.head;
    if (!listed_) list_members(table);
    return links_[entry.head + random.below(entry.count)];
  }

  /// Records that `slot`, which is free or was just chosen, is about to take a row of `label`.
  void assign(const SlotTable& table, Slot slot, Label label) {
    const Label previous = slot < table.size ? table.labels[slot] : kNoLabel;
    if (previous != kNoLabel) {
      release(previous);
      if (queued()) queue_of(previous).head = links_[slot];
    }
    add_to_class(slot, label);
    if (previous != label) listed_ = false;
  }

  /// Records that a class has lost a row. Only kByChance may move rows between slots.
  void release(Label label) { classes_present_ -= --classes_[label].count == 0 ? 1 : 0; }

  /// Derives everything from the slot table again, as after loading.
  [[gnu::cold]] void rebuild(const SlotTable& table) {
    for (uint32_t label = 0; label < class_count_; ++label) classes_[label] = {};
    classes_present_ = 0;
    for (Slot slot = chain_by_age(table, links_); slot != kNoSlot;) {
      const Slot newer = links_[slot];
      add_to_class(slot, table.labels[slot]);
      slot = newer;
    }
    listed_ = false;
  }

  /// Restarts the clock from the number of rows, keeping their order, so that it never wraps.
  [[gnu::cold]] void renumber(SlotTable& table) {
    table.clock = 0;
    for (Slot slot = chain_by_age(table, links_); slot != kNoSlot; slot = links_[slot]) {
      table.stamps[slot] = table.clock++;
    }
    rebuild(table);
  }

 private:
  [[nodiscard]] bool queued() const {
    return eviction_ == Eviction::kOldest || eviction_ == Eviction::kOldestOfClass ||
           eviction_ == Eviction::kFairShare;
  }

  ClassEntry& queue_of(Label label) { return classes_[eviction_ == Eviction::kOldest ? 0 : label]; }

  HARCORE_ONE_COPY void add_to_class(Slot slot, Label label) {
    classes_present_ += classes_[label].count++ == 0 ? 1 : 0;
    if (!queued()) return;
    ClassEntry& queue = queue_of(label);
    (queue.head == kNoSlot ? queue.head : links_[queue.tail]) = slot;
    queue.tail = slot;
    links_[slot] = kNoSlot;
  }

  [[gnu::cold]] void list_members(const SlotTable& table) {
    uint32_t end = 0;
    for (uint32_t label = 0; label < class_count_; ++label) {
      end += classes_[label].count;
      classes_[label].head = end;
    }
    for (Slot slot = table.size; slot-- > 0;) links_[--classes_[table.labels[slot]].head] = slot;
    listed_ = true;
  }

  /// Among equally large classes the oldest row goes, so the choice never depends on their names.
  [[nodiscard]] HARCORE_ONE_COPY Slot first_to_evict(const SlotTable& table, Slot a, Slot b) const {
    if (a == kNoSlot || b == kNoSlot) return a == kNoSlot ? b : a;
    const uint32_t counts[2] = {classes_[table.labels[a]].count, classes_[table.labels[b]].count};
    if (counts[0] != counts[1]) return counts[0] > counts[1] ? a : b;
    return table.stamps[b] < table.stamps[a] ? b : a;
  }

  [[nodiscard]] Slot oldest_of_largest_class(const SlotTable& table) const {
    Slot evicted = 0;
    for (Slot slot = 1; slot < table.size; ++slot) evicted = first_to_evict(table, evicted, slot);
    return evicted;
  }

  [[nodiscard]] Slot head_of_largest_queue(const SlotTable& table) const {
    Slot evicted = kNoSlot;
    for (uint32_t label = 0; label < class_count_; ++label) {
      evicted = first_to_evict(table, evicted, classes_[label].head);
    }
    return evicted;
  }

  Slot* links_ = nullptr;
  ClassEntry* classes_ = nullptr;
  uint32_t class_count_ = 0;
  uint32_t capacity_ = 0;
  uint32_t classes_present_ = 0;  ///< Classes that have a row.
  Eviction eviction_ = Eviction::kOldest;
  bool listed_ = false;
};

}  // namespace harcore
