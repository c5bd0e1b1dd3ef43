#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/numeric/floats.hpp"
#include "harcore/signal/window.hpp"

namespace harcore::sums {

/// Shares a row of sums between windows that overlap. The sums are of whole numbers, modulo 2^64,
/// so a window's are the same however they were reached, and nothing drifts.
///
/// Each window that has begun has a row, to which every new sample is added: so a sample is summed
/// once. If that would be too many rows there is one, and the samples that leave are summed again
/// and taken from it.
class Overlap {
 public:
  /// Enough for a step of a fifth of the window.
  static constexpr uint32_t kMostRows = 4;

  void attach(const WindowConfig& window, uint32_t width, Arena& arena) {
    size_ = window.size;
    step_ = window.step;
    width_ = width;
    begun_ = (size_ - 1) / step_;
    rows_ = arena.take<uint64_t>(size_t{width} * (begun_ > kMostRows ? 1 : begun_));
  }

  /// Writes the sums of a window to `sums`. It `follows` if the last call was for the window a step
  /// before. `sum_span(from, to)` writes there the sums of just those samples.
  template <class SumSpan>
  void advance(bool follows, uint64_t* sums, const SumSpan& sum_span) {
    const uint32_t shared = size_ - smaller(step_, size_);
    const bool subtracts = begun_ > kMostRows;
    const uint32_t rows = subtracts ? 1 : begun_;
    const uint32_t stride = subtracts ? shared : step_;
    // With no window before it, the rows are made as that one would have left them.
    for (uint32_t row = 0; !follows && row < rows; ++row) {
      oldest_ = 0;
      sum_span(row * stride, smaller((row + 1) * stride, shared));
      add_to_rows(sums, row, row);
      __builtin_memcpy(rows_ + (size_t{row} * width_), sums, width_ * sizeof *sums);
    }
    const uint32_t newest = subtracts ? size_ : begun_ * step_;
    if (shared < newest) {
      sum_span(shared, newest);
      add_to_rows(sums, rows, rows);
    }
    if (subtracts) {
      sum_span(0, step_);
      take_from_row(sums);
      return;
    }
    sum_span(newest, size_);
    if (rows == 0) return;
    add_to_rows(sums, rows, oldest_);
    replace_oldest(sums);
    oldest_ = oldest_ + 1 < rows ? oldest_ + 1 : 0;
  }

 private:
  /// To the first `rows`, but for one.
  HARCORE_ONE_COPY void add_to_rows(const uint64_t* __restrict sums, uint32_t rows,
                                    uint32_t skipped) const {
    const size_t width = width_;
    for (uint32_t index = 0; index < rows; ++index) {
      uint64_t* const row = rows_ + (index * width);
      for (size_t i = 0; index != skipped && i < width; ++i) row[i] += sums[i];
    }
  }

  /// Takes `sums` from the row, and leaves in their place what the row was.
  void take_from_row(uint64_t* __restrict sums) const {
    uint64_t* const row = rows_;
    for (size_t i = 0, width = width_; i < width; ++i) {
      const uint64_t whole = row[i];
      row[i] = whole - sums[i];
      sums[i] = whole;
    }
  }

  /// `sums` takes the place of the oldest row, and that row is added to it.
  void replace_oldest(uint64_t* __restrict sums) const {
    uint64_t* const row = rows_ + (size_t{oldest_} * width_);
    for (size_t i = 0, width = width_; i < width; ++i) {
      const uint64_t latest = sums[i];
      sums[i] = row[i] + latest;
      row[i] = latest;
    }
  }

  uint64_t* rows_ = nullptr;  ///< A ring.
  uint32_t oldest_ = 0;
  uint32_t size_ = 0;
  uint32_t step_ = 0;
  uint32_t width_ = 0;
  uint32_t begun_ = 0;  ///< The later windows that have begun when one ends.
};

}  // namespace harcore::sums
