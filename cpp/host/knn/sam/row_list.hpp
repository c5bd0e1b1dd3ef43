#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "harcore/knn/store.hpp"
#include "host/lane_matrix.hpp"

namespace harcore::host {

/// Some of a store's rows, in an order of their own, and copied with one in each vector lane.
class RowList {
 public:
  RowList(const simd::Kernels& kernels, const Store<float>& store, uint32_t room)
      : kernels_(&kernels), store_(&store), lanes_(kernels, room, store.features) {
    slots_.reserve(room);
  }

  [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(slots_.size()); }
  [[nodiscard]] const std::vector<Slot>& slots() const { return slots_; }
  [[nodiscard]] const float* row(uint32_t index) const { return store_->row(slots_[index]); }
  [[nodiscard]] Label label(uint32_t index) const { return store_->labels[slots_[index]]; }
  [[nodiscard]] size_t bytes() const { return lanes_.bytes() + (slots_.capacity() * sizeof(Slot)); }

  void append(Slot slot) {
    lanes_.set(slots_.size(), 0, store_->row(slot));
    slots_.push_back(slot);
  }

  void drop_first(uint32_t count) {
    slots_.erase(slots_.begin(), slots_.begin() + count);
    for (uint32_t index = 0; index < size(); ++index) lanes_.set(index, 0, row(index));
  }

  /// The last row takes its place.
  void drop(Slot slot) {
    const auto place = std::find(slots_.begin(), slots_.end(), slot);
    *place = slots_.back();
    lanes_.set(static_cast<size_t>(place - slots_.begin()), 0, store_->row(*place));
    slots_.pop_back();
  }

  /// Follows a row that the store has moved. Returns whether it is one of these.
  bool follow(Slot from, Slot to) {
    // The store moves its last row, which is usually among the latest.
    const auto place = std::find(slots_.rbegin(), slots_.rend(), from);
    if (place != slots_.rend()) *place = to;
    return place != slots_.rend();
  }

  /// Writes the squared distances of the rows from `begin` to `end`, each at its own index, and
  /// perhaps those of the rest of their vectors.
  void measure(const float* query, uint32_t begin, uint32_t end, float* distances) const {
    const uint32_t lanes = kernels_->lanes;
    const size_t first = begin / lanes;
    const simd::LaneMatrix<float>& all = lanes_.view();
    const simd::LaneMatrix<float> part{all.blocks + (first * lanes * (all.depth + 1)),
                                       ((end + lanes - 1) / lanes) - (begin / lanes), all.depth};
    kernels_->squared_distances(part, query, 0, 1, distances + (first * lanes));
  }

 private:
  const simd::Kernels* kernels_;
  const Store<float>* store_;
  std::vector<Slot> slots_;
  OwnedLaneMatrix<float> lanes_;
};

}  // namespace harcore::host
