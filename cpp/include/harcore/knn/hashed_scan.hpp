#pragma once

#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/knn/hash_tables.hpp"
#include "harcore/knn/hashing.hpp"
#include "harcore/knn/neighbours.hpp"
#include "harcore/knn/scan.hpp"
#include "harcore/knn/store.hpp"

namespace harcore {

/// The search with an LSH index on a device: the nearest of a query's candidates,
/// or of all rows if there are fewer than k of those.
template <class T, class Exact = Scan>
class HashedScan {
 public:
  /// To be filled in before `attach`.
  Hashing<T>& hashing() { return hashing_; }

  void attach(uint32_t capacity, Arena& arena) {
    tables_.attach(hashing_.tables, capacity, arena);
    exact_.attach(capacity, arena);
    keys_ = arena.take<uint32_t>(hashing_.tables);
  }

  void find(const Store<T>& store, const T* query, Neighbours<T>& found) {
    hashing_.keys_of(query, keys_);
    found.begin_in_order(store, query);
    if (tables_.steps_for(keys_) < store.size) {
      tables_.each_candidate(keys_, [&](Slot slot) { exact_.visit(store, slot, slot + 1, found); });
    } else {
      // With buckets this full it is quicker to measure every row, and ask only of the nearest.
      found.admit_only(tables_, keys_);
      exact_.visit(store, 0, store.size, found);
    }
    if (found.size() < found.k()) exact_.find(store, query, found);
  }

  void row_changed(const Store<T>& store, Slot slot) {
    hashing_.keys_of(store.row(slot), keys_);
    tables_.put(slot, keys_);
  }

  void last_removed(const Store<T>& /*store*/) { tables_.remove_last(); }

  void store_changed(const Store<T>& store) {
    tables_.clear();
    for (Slot slot = 0; slot < store.size; ++slot) row_changed(store, slot);
  }

 private:
  Hashing<T> hashing_{};
  HashTables tables_;
  Exact exact_;
  uint32_t* keys_ = nullptr;
};

}  // namespace harcore
