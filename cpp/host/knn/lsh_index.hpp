#pragma once

#include <cstddef>
#include <cstdint>

#include "harcore/format/bytes.hpp"
#include "harcore/knn/config.hpp"
#include "harcore/knn/hash_tables.hpp"
#include "harcore/knn/hashing.hpp"
#include "host/buffer.hpp"
#include "host/knn/quantised_filter.hpp"
#include "host/lane_matrix.hpp"
#include "simd/kernels.hpp"

namespace harcore::host {

/// The core's HashedScan on the host's vectors. It finds the same neighbours.
class LshIndex {
 public:
  /// What one thread needs for up to `queries` queries at once.
  class Scratch {
   public:
    Scratch() = default;
    Scratch(const LshIndex& index, uint32_t queries);
    [[nodiscard]] size_t bytes() const { return memory_.bytes(); }

   private:
    friend class LshIndex;

    Memory memory_;
    uint32_t* keys_ = nullptr;
    float* real_sums_ = nullptr;
    int32_t* whole_sums_ = nullptr;
    int32_t* narrowed_ = nullptr;
  };

  /// Throws std::invalid_argument if the section is malformed. It must outlive this.
  LshIndex(const simd::Kernels& kernels, const KnnConfig& config, Bytes section);

  /// Gives `tables()` keys for each row, which last until the scratch is next used.
  const uint32_t* hash(const float* rows, uint32_t count, Scratch& scratch) const;

  /// Completes searches that have begun, given their queries' keys.
  void search(const QuantisedFilter& filter, const Store<float>& store, Neighbours<float>* searches,
              const uint32_t* keys, uint32_t count, QuantisedFilter::Scratch& scratch) const;

  void row_changed(const Store<float>& store, Slot slot);
  void last_removed() { tables_.remove_last(); }
  void store_changed(const Store<float>& store);

  [[nodiscard]] uint32_t tables() const { return reals_.tables; }
  [[nodiscard]] uint32_t count_candidates(const uint32_t* keys) const;
  [[nodiscard]] size_t bytes() const {
    return memory_.bytes() + own_.bytes() + real_matrix_.bytes() + whole_matrix_.bytes();
  }

 private:
  void walk(const QuantisedFilter& filter, const Store<float>& store, Neighbours<float>& found,
            const uint32_t* keys, QuantisedFilter::Scratch& scratch) const;
  [[nodiscard]] uint32_t words() const { return (reals_.features + 1) / 2; }

  const simd::Kernels* kernels_;
  bool integers_;
  /// Both have the shape, and one of them the arrays.
  Hashing<float> reals_{};
  Hashing<int16_t> wholes_{};
  OwnedLaneMatrix<float> real_matrix_;
  OwnedLaneMatrix<int32_t> whole_matrix_;
  HashTables tables_;
  Memory memory_;
  Scratch own_;
};

}  // namespace harcore::host
