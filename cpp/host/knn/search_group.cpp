#include "host/knn/search_group.hpp"

#include <algorithm>
#include <array>

namespace harcore::host {

SearchGroup::SearchGroup(Knn& knn, uint32_t size, uint32_t k)
    : knn_(&knn),
      filter_(&knn.search().filter()),
      index_(knn.search().index()),
      scratch_(*filter_, size),
      searches_(size) {
  if (index_ != nullptr) hashes_ = LshIndex::Scratch(*index_, size);
  memory_ = allocate_for([&](Arena& arena) {
    for (Neighbours<float>& search : searches_) search.attach(k, knn.config().metric, arena);
    vote_.attach(knn.config(), arena);
  });
}

void SearchGroup::expect(size_t queries) {
  const Store<float>& store = knn_->store();
  if (index_ != nullptr) return;
  if (!SmallStore::suits(store, knn_->config().metric, searches_[0].k(), queries)) return;
  small_store_ = std::make_unique<SmallStore>(filter_->kernels(), store, filter_->centre());
  if (!small_store_->usable()) small_store_.reset();
}

void SearchGroup::find(const float* rows, uint32_t count) {
  const Store<float>& store = knn_->store();
  for (size_t i = 0; i < count; ++i) searches_[i].begin(store, rows + (i * store.features));
  if (small_store_) {
    find_in_small_store(rows, count);
  } else {
    if (index_ != nullptr) keys_ = index_->hash(rows, count, hashes_);
    search(0, count);
  }
  filter_->collect(scratch_);
}

void SearchGroup::search(uint32_t first, uint32_t count) {
  if (index_ == nullptr) {
    filter_->search(knn_->store(), &searches_[first], count, scratch_);
  } else {
    index_->search(*filter_, knn_->store(), &searches_[first],
                   keys_ + (size_t{first} * index_->tables()), count, scratch_);
  }
}

void SearchGroup::find_in_small_store(const float* rows, uint32_t count) {
  const uint32_t k = searches_[0].k();
  const simd::Shortlist& shortlist = small_store_->rank(rows, count, k);
  uint32_t unsettled = 0;
  for (uint32_t i = 0; i < count; ++i) {
    if (shortlist.order_certain[i] != 0) {
      for (uint32_t rank = 0; rank < k; ++rank) searches_[i].append(shortlist.slots[rank][i]);
    } else if (shortlist.members_certain[i] != 0) {
      std::array<Slot, simd::kMaxShortlistK> slots{};
      for (uint32_t rank = 0; rank < k; ++rank) slots[rank] = shortlist.slots[rank][i];
      filter_->offer(knn_->store(), slots.data(), k, searches_[i], scratch_);
    } else {
      filter_->search(knn_->store(), &searches_[i], 1, scratch_);
      ++unsettled;
    }
  }
  // Data full of near ties is better left to the filter.
  credit_ += static_cast<int64_t>(count) - (4 * int64_t{unsettled});
  if (credit_ < 0) small_store_.reset();
}

/// Brings a search up to date with the rows stored since it ran.
void SearchGroup::catch_up(uint32_t row, const Slot* changed, uint32_t count) {
  Neighbours<float>& found = searches_[row];
  const Store<float>& store = knn_->store();
  // A query that had too few candidates may have enough now.
  bool outdated = index_ != nullptr && found.admits_all();
  for (uint32_t rank = 0; rank < found.size(); ++rank) {
    for (uint32_t i = 0; i < count; ++i) outdated |= changed[i] == found.slot(rank);
  }
  if (outdated) {
    if (filter_->wants_refit(store)) filter_->refit(store);
    found.begin(store, found.query());
    search(row, 1);
  } else {
    filter_->offer(store, changed, count, found, scratch_);
  }
}

void SearchGroup::test_then_train(const float* rows, const Label* labels, uint32_t count,
                                  Label* predicted) {
  if (filter_->wants_refit(knn_->store())) filter_->refit(knn_->store());
  find(rows, count);
  std::array<Slot, kLargest> changed;  // NOLINT(*-member-init): filled as far as it is read
  uint32_t changes = 0;
  for (uint32_t i = 0; i < count; ++i) {
    if (changes > 0) catch_up(i, changed.data(), changes);
    const Knn::Outcome outcome = knn_->vote_then_train(searches_[i], labels[i]);
    if (predicted != nullptr) predicted[i] = outcome.predicted;
    const Slot* end = changed.data() + changes;
    if (outcome.slot != kNoSlot &&
        std::find<const Slot*>(changed.data(), end, outcome.slot) == end) {
      changed[changes++] = outcome.slot;
    }
  }
}

}  // namespace harcore::host
