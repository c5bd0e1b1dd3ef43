#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "harcore/knn/neighbours.hpp"
#include "harcore/knn/store.hpp"
#include "host/buffer.hpp"
#include "simd/kernels.hpp"

namespace harcore::host {

/// Offers a row that may have been offered before. If it was refused then, it is refused again.
inline void offer_again(Neighbours<float>& found, Slot slot, float estimate) {
  for (uint32_t rank = 0; rank < found.size(); ++rank) {
    if (found.slot(rank) == slot) return;
  }
  found.offer(slot, estimate);
}

/// Measures every row for the searches that the filter could not narrow, with a query in each lane.
class FloatScan {
 public:
  void add(Neighbours<float>& found) { waiting_.push_back(&found); }

  /// Completes the searches that were added, as far as these rows go. Gives the work in rows.
  uint64_t run(const simd::Kernels& kernels, const simd::Grid& grid, const Store<float>& store,
               Slot begin, Slot end) {
    const size_t count = waiting_.size();
    for (size_t first = 0; first < count; first += kernels.lanes) {
      if (columns_.size() == 0) columns_ = Buffer<float>(size_t{grid.features} * kernels.lanes);
      Neighbours<float>* const* searches = &waiting_[first];
      simd::Scan scan = in_lanes(searches, std::min<size_t>(count - first, kernels.lanes),
                                 kernels.lanes, grid.features);
      for (Slot row = begin; (row = kernels.scan(grid, store.rows, row, end, scan)) < end;
           row += simd::kScanRows) {
        offer(searches, row, std::min(end - row, simd::kScanRows), scan);
      }
    }
    waiting_.clear();
    return uint64_t{end - begin} * count;
  }

 private:
  simd::Scan in_lanes(Neighbours<float>* const* searches, size_t count, size_t lanes,
                      size_t features) const {
    simd::Scan scan{columns_.data(), {}, {}, {}};
    for (size_t lane = 0; lane < lanes; ++lane) {
      const Neighbours<float>& found = *searches[std::min(lane, count - 1)];
      scan.bounds[lane] = lane < count ? found.bound() : -1;
      for (size_t i = 0; i < features; ++i) columns_.data()[(i * lanes) + lane] = found.query()[i];
    }
    return scan;
  }

  static void offer(Neighbours<float>* const* searches, Slot first, uint32_t rows,
                    simd::Scan& scan) {
    for (uint32_t r = 0; r < rows; ++r) {
      for (uint32_t lanes = scan.within[r]; lanes != 0; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        offer_again(*searches[lane], first + r, scan.estimates[r][lane]);
        scan.bounds[lane] = searches[lane]->bound();
      }
    }
  }

  std::vector<Neighbours<float>*> waiting_;
  Buffer<float> columns_;
};

}  // namespace harcore::host
