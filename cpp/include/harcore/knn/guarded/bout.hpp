#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/format/bytes.hpp"
#include "harcore/knn/distance.hpp"
#include "harcore/knn/store.hpp"
#include "harcore/numeric/log2.hpp"

namespace harcore {

/// Distances as logarithms, in which the rules are the same for every number type and metric.
template <class T>
struct LogDistance {
  using Sum = typename Arithmetic<T>::Estimate;

  uint32_t features;
  bool manhattan;

  /// log2 of the distance's square, as log2_fixed gives it.
  [[gnu::noinline]] int32_t operator()(const T* a, const T* b) const { return log_of(sum(a, b)); }

  [[nodiscard]] Sum sum(const T* a, const T* b) const {
    return manhattan ? ordered_distance<Metric::kManhattan, Sum>(a, b, features)
                     : ordered_distance<Metric::kEuclidean, Sum>(a, b, features);
  }

  [[nodiscard]] int32_t log_of(Sum sum) const {
    return log2_fixed(static_cast<ByNumberType<T, float, uint64_t>>(sum)) * (manhattan ? 2 : 1);
  }
};

/// The windows of a bout that have yet to be judged, as a few running means.
template <class T>
class BoutMeans {
 public:
  static constexpr uint32_t kMost = 4;
  static constexpr uint32_t kMostWindows = 48;

  void configure(const LogDistance<T>& distance) { distance_ = distance; }
  void attach(Arena& arena) { rows_ = arena.take<T>(size_t{kMost + 1} * distance_.features); }

  [[nodiscard]] const LogDistance<T>& distance() const { return distance_; }
  [[nodiscard]] uint32_t size() const { return size_; }
  [[nodiscard]] T* row(uint32_t i) const { return rows_ + (size_t{i} * distance_.features); }
  [[nodiscard]] uint32_t windows(uint32_t i) const { return windows_[i]; }
  [[nodiscard]] uint32_t total() const { return total_; }

  void clear() { size_ = total_ = 0; }

  /// There must be fewer than kMostWindows.
  HARCORE_ONE_COPY void add(const T* values) {
    put(size_++, values, 1);
    ++total_;
    if (size_ > kMost) join_closest();
  }

  void save(Writer& out) const {
    out.word(size_);
    out.array(windows_, size_);
    out.padded_array<T>(rows_, size_t{size_} * distance_.features);
  }

  [[nodiscard]] size_t most_saved() const {
    return 4 + (kMost * (4 + (distance_.features * sizeof(T))));
  }

  /// As Stage::restore. Returns how many means there are.
  uint32_t restore(Reader& reader, bool apply) {
    const uint32_t size = reader.word_in(0, kMost);
    uint32_t total = 0;
    for (uint32_t i = 0; i < size; ++i) {
      const uint32_t windows =
          reader.word_in(1, kMostWindows - 1 - smaller(total, kMostWindows - 1));
      total += windows;
      if (apply) windows_[i] = windows;
    }
    const auto* rows = reader.bounded<T>(size * distance_.features);
    if (!apply) return size;
    __builtin_memcpy(rows_, rows, size_t{size} * distance_.features * sizeof(T));
    total_ = total;
    return size_ = size;
  }

 private:
  void put(uint32_t i, const T* values, uint32_t windows) {
    __builtin_memcpy(row(i), values, distance_.features * sizeof(T));
    windows_[i] = windows;
  }

  /// Ward's rule: the pair whose joining adds least to the spread about the means.
  void join_closest() {
    int32_t least = INT32_MAX;
    uint32_t kept = 0;
    uint32_t joined = 1;
    for (uint32_t b = 1; b < size_; ++b) {
      for (uint32_t a = 0; a < b; ++a) {
        const int32_t cost = distance_(row(a), row(b)) + log2_fixed(windows_[a] * windows_[b]) -
                             log2_fixed(windows_[a] + windows_[b]);
        if (cost >= least) continue;
        least = cost;
        kept = a;
        joined = b;
      }
    }
    windows_[kept] += windows_[joined];
    move_towards(row(kept), row(joined), distance_.features, windows_[joined], windows_[kept],
                 kNumberTypeOf<T>);
    if (joined < --size_) put(joined, row(size_), windows_[size_]);
  }

  LogDistance<T> distance_{};
  T* rows_ = nullptr;
  uint32_t windows_[kMost + 1] = {};
  uint32_t size_ = 0;
  uint32_t total_ = 0;
};

}  // namespace harcore
