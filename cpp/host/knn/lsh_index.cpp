#include "host/knn/lsh_index.hpp"

#include <array>

#include "harcore/knn/stage.hpp"
#include "host/kept_sections.hpp"

namespace harcore::host {
namespace {

/// Following a link and measuring its row costs about as much as filtering this many rows.
constexpr uint64_t kRowsPerLink = 24;
/// With few candidates, the filter measures most rows before it has found k of them.
constexpr uint64_t kFewLinks = 64;

}  // namespace

LshIndex::Scratch::Scratch(const LshIndex& index, uint32_t queries) {
  memory_ = allocate_for([&](Arena& arena) {
    real_sums_ = arena.take<float>(queries * index.real_matrix_.width());
    whole_sums_ = arena.take<int32_t>(queries * index.whole_matrix_.width());
    narrowed_ = arena.take<int32_t>((size_t{queries} * index.words()) + simd::kMaxLanes);
    keys_ = arena.take<uint32_t>(size_t{queries} * index.tables());
  });
}

LshIndex::LshIndex(const simd::Kernels& kernels, const KnnConfig& config, Bytes section)
    : kernels_(&kernels), integers_(config.type != NumberType::kFloat32) {
  require_valid(integers_ ? read_hashing(Reader(section), config, wholes_)
                          : read_hashing(Reader(section), config, reals_));
  if (integers_)
    reals_ = {wholes_.tables, wholes_.projections, wholes_.features, 0, nullptr, nullptr};
  const size_t rows = size_t{reals_.tables} * reals_.projections;
  if (integers_) {
    whole_matrix_ = OwnedLaneMatrix<int32_t>(kernels, rows, words());
  } else {
    real_matrix_ = OwnedLaneMatrix<float>(kernels, rows, config.features);
  }
  for (size_t i = 0; i < rows; ++i) {
    if (integers_) {
      whole_matrix_.set_pairs(i, static_cast<int32_t>(wholes_.offsets[i]),
                              wholes_.weights + (i * config.features), config.features);
    } else {
      real_matrix_.set(i, reals_.offsets[i], reals_.weights + (i * config.features));
    }
  }
  memory_ = allocate_for([&](Arena& arena) { tables_.attach(tables(), config.capacity, arena); });
  tables_.clear();
  own_ = Scratch(*this, 1);
}

const uint32_t* LshIndex::hash(const float* rows, uint32_t count, Scratch& scratch) const {
  if (integers_) {
    kernels_->narrow(rows, count, wholes_.features, words(), scratch.narrowed_);
    kernels_->multiply_pairs(whole_matrix_.view(), scratch.narrowed_, words(), count,
                             scratch.whole_sums_);
  } else {
    kernels_->multiply(real_matrix_.view(), rows, reals_.features, count, scratch.real_sums_);
  }
  for (size_t row = 0; row < count; ++row) {
    uint32_t* keys = scratch.keys_ + (row * tables());
    const int32_t* wholes = scratch.whole_sums_ + (row * whole_matrix_.width());
    const float* reals = scratch.real_sums_ + (row * real_matrix_.width());
    if (integers_) {
      wholes_.join([=](size_t i) { return static_cast<uint32_t>(wholes[i]); }, keys);
    } else {
      reals_.join([=](size_t i) { return reals[i]; }, keys);
    }
  }
  return scratch.keys_;
}

void LshIndex::walk(const QuantisedFilter& filter, const Store<float>& store,
                    Neighbours<float>& found, const uint32_t* keys,
                    QuantisedFilter::Scratch& scratch) const {
  std::array<Slot, simd::kMaxLanes> slots{};
  uint32_t waiting = 0;
  tables_.each_candidate(keys, [&](Slot slot) {
    __builtin_prefetch(store.row(slot));
    slots[waiting++] = slot;
    if (waiting < slots.size()) return;
    filter.offer(store, slots.data(), waiting, found, scratch);
    waiting = 0;
  });
  filter.offer(store, slots.data(), waiting, found, scratch);
}

void LshIndex::search(const QuantisedFilter& filter, const Store<float>& store,
                      Neighbours<float>* searches, const uint32_t* keys, uint32_t count,
                      QuantisedFilter::Scratch& scratch) const {
  // Where buckets are full it is quicker to filter every row, and ask only of the nearest. Runs of
  // such queries share their pass over the store.
  uint32_t first = 0;
  for (uint32_t q = 0; q < count; ++q, keys += tables()) {
    searches[q].admit_only(tables_, keys);
    if (tables_.steps_for(keys) > kFewLinks + (store.size / kRowsPerLink)) continue;
    if (q > first) filter.search(store, searches + first, q - first, scratch);
    walk(filter, store, searches[q], keys, scratch);
    first = q + 1;
  }
  if (count > first) filter.search(store, searches + first, count - first, scratch);
  for (uint32_t q = 0; q < count; ++q) {
    if (searches[q].size() == searches[q].k()) continue;
    searches[q].begin(store, searches[q].query());
    filter.search(store, searches + q, 1, scratch);
  }
}

uint32_t LshIndex::count_candidates(const uint32_t* keys) const {
  uint32_t count = 0;
  tables_.each_candidate(keys, [&](Slot) { ++count; });
  return count;
}

void LshIndex::row_changed(const Store<float>& store, Slot slot) {
  tables_.put(slot, hash(store.row(slot), 1, own_));
}

void LshIndex::store_changed(const Store<float>& store) {
  tables_.clear();
  for (Slot slot = 0; slot < store.size; ++slot) row_changed(store, slot);
}

}  // namespace harcore::host
