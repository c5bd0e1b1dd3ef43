#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/format/sections.hpp"
#include "harcore/knn/bounded_knn.hpp"

// What a kNN has learned, as sections.

namespace harcore {

/// `Stored` is the model's number type. A host may hold integer rows as floats.
template <class Stored, class T>
[[gnu::cold]] void write_store(const Store<T>& store, const Random& random, Writer& out) {
  out.word(store.size);
  out.word(store.clock);
  out.array(random.state, 4);
  out.array(store.stamps, store.size);
  out.padded_array<Label>(store.labels, store.size);
  out.padded_array<uint8_t>(store.merged, store.size);
  out.padded_array<Stored>(store.rows, size_t{store.size} * store.features);
}

/// As Stage::save.
template <class Stored, class Knn>
void write_state(const Knn& knn, Section section, Writer& out) {
  if (section == Section::kKnnState) write_store<Stored>(knn.store(), knn.random(), out);
  if (section == Section::kAdwinState && knn.uses_adwin()) out.array(knn.adwin(), 1);
}

/// As Stage::restore, for a store of at least `fewest` rows.
template <class Stored, class Knn>
[[gnu::cold, gnu::noinline]] bool restore_state(const Sections& sections, uint32_t fewest,
                                                bool apply, Knn& knn) {
  Reader reader(sections[Section::kKnnState]);
  const uint32_t size = reader.word_in(fewest, knn.config().capacity);
  const uint32_t clock = reader.word_in(0, UINT32_MAX - 1);
  const uint32_t values = size * knn.config().features;
  const auto* random = reader.array<uint32_t>(4);
  const auto* stamps = reader.array<uint32_t>(size);
  const auto* labels = reader.array<Label>(size);
  const auto* merged = reader.array<uint8_t>(size);
  const auto* rows = reader.bounded<Stored>(values);
  for (Slot slot = 0; !reader.failed() && slot < size; ++slot) {
    reader.require(labels[slot] < knn.class_count() && stamps[slot] < clock &&
                   merged[slot] <= Store<Stored>::kMaxMerged);
  }
  const Adwin* adwin = nullptr;
  if (knn.uses_adwin() && sections.has(Section::kAdwinState)) {
    Reader own(sections[Section::kAdwinState]);
    adwin = own.array<Adwin>(1);
    reader.require(own.complete() && adwin->is_valid());
  }
  if (!reader.complete() || !apply) return reader.complete();

  if (knn.uses_adwin()) *knn.adwin() = adwin != nullptr ? *adwin : Adwin{};
  knn.restore([&](auto& store, Random& generator) {
    store.size = size;
    store.clock = clock;
    __builtin_memcpy(generator.state, random, sizeof generator.state);
    __builtin_memcpy(store.stamps, stamps, size * sizeof(uint32_t));
    __builtin_memcpy(store.labels, labels, size * sizeof(Label));
    __builtin_memcpy(store.merged, merged, size);
    for (uint32_t i = 0; i < values; ++i) store.rows[i] = rows[i];
  });
  return true;
}

}  // namespace harcore
