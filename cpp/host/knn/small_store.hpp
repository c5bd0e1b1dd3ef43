#pragma once

#include <cstddef>
#include <cstdint>

#include "harcore/knn/config.hpp"
#include "harcore/knn/store.hpp"
#include "host/buffer.hpp"
#include "simd/kernels.hpp"

namespace harcore::host {

/// A 16-bit copy of a small store, made for one batch of Euclidean queries.
///
/// With few rows the filter spends most of its time on each query's survivors. Codes this fine
/// settle the neighbours and their order outright for nearly every query, and say when they do not.
class SmallStore {
 public:
  /// Whether making the copy and using it is expected to beat the filter.
  static bool suits(const Store<float>& store, Metric metric, uint32_t k, size_t queries);

  /// `centre` is any point amid the rows, and must outlive this.
  SmallStore(const simd::Kernels& kernels, const Store<float>& store, const float* centre);

  /// False if the rows' scale is beyond float32's squares, or they are all alike.
  [[nodiscard]] bool usable() const { return rows_.count > 0; }

  /// For up to simd::kGroupQueries queries. The result lasts until the next call.
  const simd::Shortlist& rank(const float* queries, uint32_t count, uint32_t k);

 private:
  const simd::Kernels* kernels_;
  simd::Grid grid_;
  simd::PackedRows rows_{};
  Buffer<int32_t> words_;
  Buffer<int32_t> scratch_;
  simd::Shortlist shortlist_{};
};

}  // namespace harcore::host
