#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "harcore/knn/bounded_knn.hpp"
#include "harcore/knn/neighbours.hpp"
#include "harcore/knn/vote.hpp"
#include "host/buffer.hpp"
#include "host/knn/filtered_search.hpp"
#include "host/knn/quantised_filter.hpp"
#include "host/knn/small_store.hpp"

namespace harcore::host {

using Knn = BoundedKnn<float, FilteredSearch>;

/// Searches for several rows at once, which reads the store's codes once for them all.
class SearchGroup {
 public:
  static constexpr uint32_t kLargest = simd::kGroupQueries;

  /// For up to `size` rows at a time, with `k` neighbours each.
  SearchGroup(Knn& knn, uint32_t size, uint32_t k);

  /// Says how many rows `find` will be given, during which the store will not change.
  void expect(size_t queries);

  /// The filter must not be stale. Groups in several threads may do this at once.
  void find(const float* rows, uint32_t count);

  Neighbours<float>& found(uint32_t row) { return searches_[row]; }
  Vote<float>& vote() { return vote_; }

  /// Gives what predicting and learning each row in turn would. `predicted` may be null. A scheme
  /// that forgets takes only one row at a time.
  void test_then_train(const float* rows, const Label* labels, uint32_t count, Label* predicted);

 private:
  void find_in_small_store(const float* rows, uint32_t count);
  void search(uint32_t first, uint32_t count);
  void catch_up(uint32_t row, const Slot* changed, uint32_t count);

  Knn* knn_;
  QuantisedFilter* filter_;
  const LshIndex* index_;
  QuantisedFilter::Scratch scratch_;
  LshIndex::Scratch hashes_;
  const uint32_t* keys_ = nullptr;
  std::vector<Neighbours<float>> searches_;
  Vote<float> vote_;
  Memory memory_;
  std::unique_ptr<SmallStore> small_store_;
  int64_t credit_ = 2 * int64_t{kLargest};
};

}  // namespace harcore::host
