#pragma once

#include <cstddef>
#include <cstring>
#include <memory>

#include "harcore/knn/config.hpp"
#include "harcore/knn/neighbours.hpp"
#include "harcore/knn/store.hpp"
#include "host/buffer.hpp"
#include "host/knn/lsh_index.hpp"
#include "host/knn/quantised_filter.hpp"

namespace harcore::host {

/// The host's search for the core's BoundedKnn. It remembers the last query, so that predicting a
/// row and then learning it costs one search.
class FilteredSearch {
 public:
  void allocate(const simd::Kernels& kernels, const KnnConfig& config) {
    filter_.allocate(kernels, config);
    scratch_ = QuantisedFilter::Scratch(filter_, 1);
    query_ = Buffer<float>(config.features);
  }

  /// Before any row is stored. The section must outlive this.
  void use_index(const KnnConfig& config, Bytes section) {
    index_ = std::make_unique<LshIndex>(filter_.kernels(), config, section);
    hashes_ = LshIndex::Scratch(*index_, 1);
  }

  /// `found` must be the same object at every call.
  void find(const Store<float>& store, const float* query, Neighbours<float>& found) {
    if (remembered_ && std::memcmp(query, query_.data(), query_.bytes()) == 0) return;
    std::memcpy(query_.data(), query, query_.bytes());
    if (filter_.wants_refit(store)) filter_.refit(store);
    found.begin(store, query_.data());
    if (index_) {
      index_->search(filter_, store, &found, index_->hash(query, 1, hashes_), 1, scratch_);
    } else {
      filter_.search(store, &found, 1, scratch_);
    }
    filter_.collect(scratch_);
    remembered_ = true;
  }

  void row_changed(const Store<float>& store, Slot slot) {
    remembered_ = false;
    filter_.row_changed(store, slot);
    if (index_) index_->row_changed(store, slot);
  }

  void last_removed(const Store<float>& store) {
    remembered_ = false;
    filter_.last_removed(store);
    if (index_) index_->last_removed();
  }

  static void attach(uint32_t /*capacity*/, Arena& /*arena*/) {}

  void store_changed(const Store<float>& store) {
    remembered_ = false;
    filter_.store_changed();
    if (index_) index_->store_changed(store);
  }

  QuantisedFilter& filter() { return filter_; }
  /// Null if there is none.
  [[nodiscard]] const LshIndex* index() const { return index_.get(); }
  [[nodiscard]] size_t bytes() const {
    return filter_.bytes() + scratch_.bytes() + query_.bytes() + hashes_.bytes() +
           (index_ ? index_->bytes() : 0);
  }

 private:
  QuantisedFilter filter_;
  QuantisedFilter::Scratch scratch_;
  std::unique_ptr<LshIndex> index_;
  LshIndex::Scratch hashes_;
  Buffer<float> query_;
  bool remembered_ = false;
};

}  // namespace harcore::host
