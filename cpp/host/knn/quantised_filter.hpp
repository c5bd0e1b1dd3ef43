#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "harcore/knn/config.hpp"
#include "harcore/knn/neighbours.hpp"
#include "harcore/knn/store.hpp"
#include "host/buffer.hpp"
#include "host/knn/float_scan.hpp"
#include "simd/kernels.hpp"

namespace harcore::host {

/// An 8-bit copy of the store that rules out nearly every row, so that few are measured in float.
///
/// Rows and queries are clipped to a range and rounded to a grid. Clipping never moves two points
/// apart, so the distance between codes, less both rounding errors, is a lower bound for any input.
/// A grid that no longer suits the data therefore costs time, never a neighbour, and is refitted.
class QuantisedFilter {
  struct Query {
    double slack;  ///< The most that rounding can add to a distance, in grid steps.
    int32_t norm;
  };

 public:
  /// What one thread needs to search for up to `queries` queries at once.
  class Scratch {
   public:
    Scratch() = default;
    Scratch(const QuantisedFilter& filter, uint32_t queries);
    [[nodiscard]] size_t bytes() const { return memory_.bytes(); }

   private:
    friend class QuantisedFilter;

    /// The rows of a chunk that one query could not rule out.
    struct Candidates {
      Slot* slots;
      float* estimates;
      uint32_t count;
      int32_t limit;  ///< The highest score selected so far.
    };

    Memory memory_;
    std::array<simd::Scores, simd::kMaxQueryTile> scores_{};
    std::array<Candidates, simd::kMaxQueryTile> candidates_{};
    int32_t* codes_ = nullptr;
    Query* queries_ = nullptr;
    FloatScan scan_;
    bool shares_scans_ = false;
    uint64_t measured_ = 0;
  };

  void allocate(const simd::Kernels& kernels, const KnnConfig& config);

  void row_changed(const Store<float>& store, Slot slot);
  void last_removed(const Store<float>& store);
  void store_changed() { stale_ = true; }

  /// Whether `refit` must, or should, be called before the next search.
  [[nodiscard]] bool wants_refit(const Store<float>& store) const;
  void refit(const Store<float>& store);

  /// Completes `count` searches that have begun. Any number of threads may search at once.
  void search(const Store<float>& store, Neighbours<float>* searches, uint32_t count,
              Scratch& scratch) const;

  /// Measures the listed rows and offers them to a search.
  void offer(const Store<float>& store, const Slot* slots, uint32_t count, Neighbours<float>& found,
             Scratch& scratch) const;

  /// Adds a scratch's count of rows measured to the filter's, which decides when to refit.
  void collect(Scratch& scratch) const;

  [[nodiscard]] const simd::Kernels& kernels() const { return *kernels_; }
  [[nodiscard]] const float* centre() const { return grid_.centre; }
  [[nodiscard]] uint32_t query_tile() const { return kernels_->query_tile; }
  [[nodiscard]] size_t bytes() const { return blocks_.bytes() + centre_.bytes(); }

 private:
  [[nodiscard]] int32_t* block_of(Slot slot) const;
  void encode(const Store<float>& store, Slot slot);
  void measure_candidates(const Store<float>& store, const Query* queries,
                          Neighbours<float>* searches, uint32_t count, Scratch& scratch) const;
  void finish(const Store<float>& store, const simd::Scores& scores, int32_t above,
              const Query& query, Neighbours<float>& found, Scratch& scratch) const;
  void offer_older(const Store<float>& store, const simd::Scores& scores, int32_t limit,
                   Neighbours<float>& found, Scratch& scratch) const;
  void measure_rest(const Store<float>& store, const simd::Scores& scores, int32_t above,
                    const Query& query, Neighbours<float>& found, Scratch& scratch) const;
  void offer_in_order(const Slot* slots, const float* estimates, uint32_t count,
                      Neighbours<float>& found) const;
  [[nodiscard]] double length(double distance) const;
  [[nodiscard]] int32_t score_limit(double radius, const Query& query) const;
  [[nodiscard]] int32_t proven_limit(const Neighbours<float>& found, const Query& query) const;
  [[nodiscard]] int32_t guessed_limit(const simd::Scores& scores, uint32_t k,
                                      const Query& query) const;

  const simd::Kernels* kernels_ = nullptr;
  simd::Grid grid_{};
  uint32_t chunk_rows_ = 0;
  Buffer<int32_t> blocks_;
  Buffer<float> centre_;
  double row_error_ = 0;  ///< The largest rounding error of any row, in grid steps.
  double float_error_ = 0;
  bool stale_ = true;
  uint32_t encoded_ = 0;
  uint32_t fitted_size_ = 0;
  uint32_t changes_ = 0;
  mutable std::atomic<uint64_t> measured_{0};
};

}  // namespace harcore::host
