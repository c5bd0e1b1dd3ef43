#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/format/bytes.hpp"
#include "harcore/knn/bounded_knn.hpp"
#include "harcore/label.hpp"
#include "harcore/numeric/floats.hpp"

// What a kNN has learned, as sections.

namespace harcore {

/// `Stored` is the model's number type. A host may hold integer rows as floats.
template <class Stored, class T, class Search, Forgetting Most>
[[gnu::cold]] void write_state(const BoundedKnn<T, Search, Most>& knn, Writer& out) {
  const Store<T>& store = knn.store();
  out.word(store.size);
  out.word(store.clock);
  out.array(knn.random().state, 4);
  out.array(store.stamps, store.size);
  out.padded_array<Label>(store.labels, store.size);
  out.padded_array<uint8_t>(store.merged, store.size);
  out.padded_array<Stored>(store.rows, size_t{store.size} * store.features);
}

/// A state section that has been checked. The arrays stay where they are.
template <class Stored>
struct SavedStore {
  uint32_t size;
  uint32_t clock;
  const uint32_t* random;
  const uint32_t* stamps;
  const Label* labels;
  const uint8_t* merged;
  const Stored* rows;
};

template <class Stored>
[[gnu::cold]] bool read_state(Bytes bytes, const KnnConfig& config, uint32_t classes,
                              SavedStore<Stored>& saved) {
  Reader reader(bytes);
  saved.size = reader.word_in(0, config.capacity);
  saved.clock = reader.word_in(0, UINT32_MAX - 1);
  saved.random = reader.array<uint32_t>(4);
  saved.stamps = reader.array<uint32_t>(saved.size);
  saved.labels = reader.array<Label>(saved.size);
  saved.merged = reader.array<uint8_t>(saved.size);
  saved.rows = reader.bounded<Stored>(saved.size * config.features);
  for (Slot slot = 0; !reader.failed() && slot < saved.size; ++slot) {
    reader.require(saved.labels[slot] < classes && saved.stamps[slot] < saved.clock &&
                   saved.merged[slot] <= Store<Stored>::kMaxMerged);
  }
  return reader.complete();
}

template <class Stored, class T, class Search, Forgetting Most>
[[gnu::cold]] void restore_state(const SavedStore<Stored>& saved,
                                 BoundedKnn<T, Search, Most>& knn) {
  knn.restore([&](Store<T>& store, Random& random) {
    store.size = saved.size;
    store.clock = saved.clock;
    __builtin_memcpy(random.state, saved.random, sizeof random.state);
    __builtin_memcpy(store.stamps, saved.stamps, saved.size * sizeof(uint32_t));
    __builtin_memcpy(store.labels, saved.labels, saved.size * sizeof(Label));
    __builtin_memcpy(store.merged, saved.merged, saved.size);
    for (size_t i = 0; i < size_t{saved.size} * store.features; ++i) store.rows[i] = saved.rows[i];
  });
}

inline void write_state(const Adwin& adwin, Writer& out) { out.array(&adwin, 1); }

/// Null if it is malformed.
inline const Adwin* read_adwin(Bytes bytes) {
  Reader reader(bytes);
  const auto* adwin = reader.array<Adwin>(1);
  return reader.complete() && adwin->is_valid() ? adwin : nullptr;
}

}  // namespace harcore
