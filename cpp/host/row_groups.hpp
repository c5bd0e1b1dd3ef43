#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "host/batch.hpp"
#include "host/buffer.hpp"
#include "host/checks.hpp"
#include "host/transform.hpp"

namespace harcore::host {

/// Hands one thread's share of the caller's rows to a classifier: a group at a time, checked and
/// through the affine stage.
class RowGroups {
 public:
  /// Each group is checked as it is used, which saves reading the whole input twice.
  RowGroups(const Transform& transform, const Rows& rows, uint32_t group)
      : transform_(&transform),
        rows_(rows),
        group_(static_cast<uint32_t>(std::min<size_t>(rows.count, group))),
        scratch_(transform.scratch_floats(group_)) {}

  [[nodiscard]] uint32_t group() const { return group_; }

  /// Calls `use(values, first row, count)` for the rows that it takes from the queue.
  template <class Use>
  void run(WorkQueue& queue, const Use& use) const {
    run(queue, use, [](const float*, size_t, uint32_t) { return false; });
  }

  /// The same, but rows that the affine stage would not change are first offered to
  /// `try_unchecked`, which gives whether it has dealt with them.
  template <class Use, class Try>
  void run(WorkQueue& queue, const Use& use, const Try& try_unchecked) const {
    const bool are_ready = rows_.singles != nullptr && transform_->only_narrows();
    queue.each([&](WorkQueue::Range range) {
      for (size_t first = range.begin; first < range.end; first += group_) {
        const Rows part = rows_.part(first, std::min(first + group_, range.end));
        const auto count = static_cast<uint32_t>(part.count);
        if (are_ready && try_unchecked(part.singles, first, count)) continue;
        if (!transform_->accepts(part)) transform_->check(rows_);
        use(transform_->apply(part, scratch_.data()), first, count);
      }
    });
  }

 private:
  const Transform* transform_;
  Rows rows_;
  uint32_t group_;
  Buffer<float> scratch_;
};

/// The rows, in whole groups, that take roughly 50 microseconds at this many multiply-adds each.
inline size_t grain_for(size_t cost) {
  constexpr size_t kCostOfAGrain = size_t{1} << 23;
  return std::max<size_t>(kCostOfAGrain / (cost + 4096) / simd::kGroupQueries, 1) *
         simd::kGroupQueries;
}

}  // namespace harcore::host
