#pragma once

#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/knn/config.hpp"
#include "harcore/knn/distance.hpp"
#include "harcore/knn/neighbours.hpp"
#include "harcore/knn/store.hpp"
#include "harcore/numeric/dot.hpp"
#include "harcore/numeric/isa/four_floats.hpp"

namespace harcore {

/// A device's search: visits every row, and leaves each as soon as its partial
/// distance rules it out. It keeps no index, so a change to the store needs no work.
template <bool WithManhattan>
class ScanBy {
 public:
  void attach(uint32_t capacity, Arena& arena) {
    offered_ = arena.take<bool>(capacity);
    if (offered_ != nullptr) __builtin_memset(offered_, 0, capacity);
  }

  template <class T, class Rows>
  void find(const Rows& store, const T* query, Neighbours<T, Rows>& found) const {
    // A stream's next neighbours tend to be its last, in much the same order, so those go first.
    // Offering one disturbs no later rank.
    const uint32_t known = found.size();
    found.begin_in_order(store, query);
    for (uint32_t rank = 0; rank < known; ++rank) {
      const Slot slot = found.slot(rank);
      if (slot >= store.slots()) continue;
      offered_[slot] = true;
      found.offer(slot, distance(found, store.row(slot), 0, store.features));
    }
    for (Slot slot = 0; slot < store.slots(); slot = store.end_of_run(slot)) {
      visit(store, slot, store.end_of_run(slot), found);
    }
  }

  /// Offers these slots, which lie together in memory, to a search that has begun.
  template <class T, class Rows>
  [[gnu::noinline]] void visit(const Rows& store, Slot begin, Slot end,
                               Neighbours<T, Rows>& found) const {
    const uint32_t features = store.features;
    const uint32_t grouped = features - (features % isa::kGroup);
    const T* const query = found.query();
    Cursor<T> at{
        offered_ + begin, offered_ + end, store.row(begin), query, query + features, features, 0};
    for (const auto next = filter_for(found, at); (at.sum = found.bound(), next(at));) {
      // A sum of floats is taken again, in the fixed order.
      if constexpr (kIsFloat<T>) {
        at.sum = distance(found, at.row, 0, features);
      } else if (grouped != features) {
        at.sum += distance(found, at.row, grouped, features);
      }
      found.offer(static_cast<Slot>(at.offered - 1 - offered_), at.sum);
      at.row += features;
    }
  }

  static void row_changed(const SlotTable& /*store*/, Slot /*slot*/) {}
  static void last_removed(const SlotTable& /*store*/) {}
  static void store_changed(const SlotTable& /*store*/) {}

 private:
  template <class T>
  struct Cursor {
    bool* offered;
    const bool* end;
    const T* row;
    const T* query;
    const T* query_end;
    uint32_t features;
    typename Arithmetic<T>::Estimate sum;

    /// While `next_within` runs.
    [[nodiscard]] bool admits(decltype(sum) own) const {
      return kIsFloat<T> ? own <= sum : own < 0;
    }
  };

  /// Over the features from `first` on.
  template <class T, class Rows, class Estimate = typename Arithmetic<T>::Estimate>
  static Estimate distance(const Neighbours<T, Rows>& found, const T* row, uint32_t first,
                           uint32_t features) {
    const T* const query = found.query() + first;
    return !WithManhattan || found.metric() == Metric::kEuclidean
               ? ordered_distance<Metric::kEuclidean, Estimate>(query, row + first,
                                                                features - first)
               : ordered_distance<Metric::kManhattan, Estimate>(query, row + first,
                                                                features - first);
  }

  template <class T, class Rows>
  static auto filter_for(const Neighbours<T, Rows>& found, const Cursor<T>& at) {
    if (WithManhattan && found.metric() != Metric::kEuclidean)
      return next_within<Metric::kManhattan, false, T>;
    if (!kIsFloat<T> && at.features >= isa::kGroup && padded<T>(at.features) == at.features &&
        reinterpret_cast<uintptr_t>(at.query) % 4 == 0) {
      return next_within<Metric::kEuclidean, !kIsFloat<T>, T>;
    }
    return next_within<Metric::kEuclidean, false, T>;
  }

  /// Moves to the first row whose distance, over whole groups of features, is at most `sum`, and
  /// in integers sets `sum` to that; or gives false. It passes the rows that were offered first,
  /// and unmarks them. Integer sums start at -1 - bound, so one that is no longer negative rules
  /// its row out.
  template <Metric M, bool Aligned, class T>
  static bool next_within(Cursor<T>& at) {
    const T* const whole = at.query + (at.features - (at.features % isa::kGroup));
    if constexpr (!kIsFloat<T>) at.sum = -1 - at.sum;
    // A Cortex-M has no register to spare, so the next row is found from where this one was left.
    for (const T* row = at.row; at.offered != at.end;) {
      if constexpr (M == Metric::kEuclidean && kFourInAVector<T>) row = past_far_rows(at, row);
      const T* own = at.query;
      if (__builtin_expect(*at.offered++, 0) != 0) {
        at.offered[-1] = false;
      } else {
        auto sum = kIsFloat<T> ? 0 : at.sum;
        if (Aligned || own != whole) {
          do {
            sum = add_group<M, Aligned>(own, row, sum);
          } while (__builtin_expect(at.admits(sum) && own != whole, 1) != 0);
        }
        if (at.admits(sum)) {
          at.sum = sum - at.sum;
          at.row = row - (own - at.query);
          return true;
        }
      }
      row += at.query_end - own;
    }
    return false;
  }

  /// Moves past rows that are too far, taking four at a time on vectors, but never past the last. A
  /// mispredicted branch costs as much as 100 features here, so rows are left less often.
  template <class T>
  static const T* past_far_rows(Cursor<T>& at, const T* first) {
    constexpr size_t kBetweenTests = 32;
    const size_t features = at.features;
    const size_t whole = features - (features % 4);
    const T* const query = at.query;
    const float bound = at.sum;
    const T* row = first;
    size_t passed = 0;
    for (const auto rows = static_cast<size_t>(at.end - at.offered); passed + 4 < rows;) {
      FourOf<T> sums{};
      bool any_near = true;
      for (size_t i = 0; i < whole && any_near;) {
        FourOf<T> each[4] = {};
#pragma GCC unroll 2
        for (const size_t end = smaller(i + kBetweenTests, whole); i < end; i += 4) {
          HARCORE_EACH_OF(4, k, {
            const auto gap = vector_at(row + (k * features) + i) - vector_at(query + i);
            each[k] += gap * gap;
          });
        }
        sums += add_pairs(add_pairs(each[0], each[1]), add_pairs(each[2], each[3]));
        any_near = any_at_most(sums, bound);
      }
      if (any_near) {
        const size_t far[3] = {sums[0] > bound, sums[1] > bound, sums[2] > bound};
        passed += far[0] * (1 + (far[1] * (1 + far[2])));
        break;
      }
      passed += 4;
      row += 4 * features;
    }
    __builtin_memset(at.offered, 0, passed);
    at.offered += passed;
    return first + (passed * features);
  }

  bool* offered_ = nullptr;  ///< For each slot; all false between searches.
};

using Scan = ScanBy<true>;

}  // namespace harcore
