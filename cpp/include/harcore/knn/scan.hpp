#pragma once

#include <stdint.h>

#include "harcore/knn/config.hpp"
#include "harcore/knn/distance.hpp"
#include "harcore/knn/neighbours.hpp"
#include "harcore/knn/store.hpp"
#include "harcore/numeric/dot.hpp"

namespace harcore {

/// A device's search: visits every row, and leaves each as soon as its partial
/// distance rules it out. It keeps no index, so a change to the store needs no work.
template <bool WithManhattan>
struct ScanBy {
  template <class T, class Rows>
  static void find(const Rows& store, const T* query, Neighbours<T, Rows>& found) {
    // A stream's next neighbours tend to lie near its last, so those give a bound to start from.
    using Estimate = typename Arithmetic<T>::Estimate;
    uint32_t known = found.size();
    found.begin(store, query);
    Estimate farthest = 0;
    for (uint32_t rank = 0; known == found.k() && rank < known; ++rank) {
      const Slot slot = found.slot(rank);
      if (slot < store.slots() && store.votes(slot)) {
        const T* row = store.row(slot);
        farthest = larger(
            farthest,
            !WithManhattan || found.metric() == Metric::kEuclidean
                ? ordered_distance<Metric::kEuclidean, Estimate>(query, row, store.features)
                : ordered_distance<Metric::kManhattan, Estimate>(query, row, store.features));
      } else {
        known = 0;
      }
    }
    if (known == found.k()) found.bound_by(farthest);
    for (Slot slot = 0; slot < store.slots(); slot = store.end_of_run(slot)) {
      visit(store, slot, store.end_of_run(slot), found);
    }
  }

  /// Offers these slots, which lie together in memory, to a search that has begun.
  template <class T, class Rows>
  [[gnu::noinline]] static void visit(const Rows& store, Slot begin, Slot end,
                                      Neighbours<T, Rows>& found) {
    if (!WithManhattan || found.metric() == Metric::kEuclidean) {
      visit_squares(store, begin, end, found);
    } else {
      visit_by<Metric::kManhattan, false>(store, begin, end, found);
    }
  }

  static void row_changed(const SlotTable& /*store*/, Slot /*slot*/) {}
  static void last_removed(const SlotTable& /*store*/) {}
  static void store_changed(const SlotTable& /*store*/) {}

 private:
  template <class T, class Rows>
  static void visit_squares(const Rows& store, Slot begin, Slot end, Neighbours<T, Rows>& found) {
    if constexpr (!kIsFloat<T>) {
      if (padded<T>(store.features) == store.features &&
          reinterpret_cast<uintptr_t>(found.query()) % 4 == 0) {
        return visit_by<Metric::kEuclidean, true>(store, begin, end, found);
      }
    }
    visit_by<Metric::kEuclidean, false>(store, begin, end, found);
  }

  /// Finds the first row whose distance, over whole groups of features, is at most `distance`, and
  /// sets `distance` to that; or gives `end`. Integer sums start at -1 - distance, so a sum that is
  /// no longer negative rules its row out.
  template <Metric M, bool Aligned, class T, class Estimate>
  [[gnu::noinline]] static const T* next_within(const T* query, const T* rows, const T* end,
                                                uint32_t features, Estimate& distance) {
    const Estimate bound = distance;
    const T* const whole = query + (features - (features % isa::kGroup));
    distance = 0;
    if (query == whole) return rows;
    for (; rows != end; rows += features) {
      const T* own = query;
      const T* row = rows;
      if constexpr (M == Metric::kEuclidean && !kIsFloat<T>) {
        Estimate sum = -1 - bound;
        do {
          sum = isa::add_squared_differences<Aligned>(own, row, sum);
        } while (__builtin_expect(sum < 0 && own != whole, 1) != 0);
        if (sum >= 0) continue;
        distance = sum + bound + 1;
      } else {
        Estimate sum = 0;
        while (own != whole && sum <= bound) {
#pragma GCC unroll 8
          for (size_t i = 0; i < isa::kGroup; ++i)
            sum += distance_term<M, Estimate>(*own++, *row++);
        }
        if (sum > bound) continue;
        distance = sum;
      }
      break;
    }
    return rows;
  }

  template <Metric M, bool Aligned, class T, class Rows>
  static void visit_by(const Rows& store, Slot begin, Slot end, Neighbours<T, Rows>& found) {
    const uint32_t features = store.features;
    const T* const first = store.row(begin);
    const T* const last = first + (size_t{end - begin} * features);
    for (const T* row = first; row != last; row += features) {
      auto sum = found.bound();
      row = next_within<M, Aligned>(found.query(), row, last, features, sum);
      if (row == last) return;
      for (uint32_t i = features - (features % isa::kGroup); i < features; ++i) {
        sum += distance_term<M, decltype(sum)>(found.query()[i], row[i]);
      }
      found.offer(begin + static_cast<Slot>(static_cast<size_t>(row - first) / features), sum);
    }
  }
};

using Scan = ScanBy<true>;

}  // namespace harcore
