#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/label.hpp"
#include "harcore/numeric/number_type.hpp"
#include "harcore/numeric/shifts.hpp"

namespace harcore {

/// A place in the store. A row keeps its slot until it is replaced.
using Slot = uint32_t;

inline constexpr Slot kNoSlot = 0xFFFFFFFFU;

/// The class and age of every stored row: all that a scheme needs to choose the row to evict.
struct SlotTable {
  Label* labels;
  uint32_t* stamps;  ///< The clock when each row arrived.
  uint32_t size;
  uint32_t clock;
};

/// Moves `mean` by part / whole of the way to `values`, where part < whole < 128. A host may hold
/// integer rows as floats.
template <class T>
HARCORE_ONE_COPY void move_towards(T* mean, const T* values, uint32_t features, uint32_t part,
                                   uint32_t whole, NumberType type) {
  if constexpr (kIsFloat<T>) {
    if (type == NumberType::kFloat32) {
      const float share = static_cast<float>(part) / static_cast<float>(whole);
      for (uint32_t i = 0; i < features; ++i) mean[i] += (values[i] * share) - (mean[i] * share);
      return;
    }
  }
  // Under 1 in Q15, of a difference under 2^16.
  const auto share = static_cast<int32_t>(32768 * part / whole);
  for (uint32_t i = 0; i < features; ++i) {
    const auto own = static_cast<int32_t>(mean[i]);
    mean[i] =
        static_cast<T>(own + shifted_right((static_cast<int32_t>(values[i]) - own) * share, 15));
  }
}

template <class T>
struct Store : SlotTable {
  static constexpr uint8_t kMaxMerged = 8;

  T* rows;
  uint8_t* merged;  ///< How many of the wearer's rows each is the mean of; 0 for other people's.
  uint32_t capacity;
  uint32_t features;

  void attach(uint32_t slots, uint32_t row_length, Arena& arena) {
    capacity = slots;
    features = row_length;
    size = 0;
    clock = 0;
    rows = arena.take<T>(size_t{capacity} * features);
    stamps = arena.take<uint32_t>(capacity);
    labels = arena.take<Label>(capacity);
    merged = arena.take<uint8_t>(capacity);
  }

  [[nodiscard]] bool full() const { return size == capacity; }

  [[nodiscard]] const T* row(Slot slot) const { return rows + (size_t{slot} * features); }

  // With `row` and `features`, these are all that a search asks of a store.
  [[nodiscard]] uint32_t slots() const { return size; }
  /// Where the rows that lie next to this one in memory end.
  [[nodiscard]] Slot end_of_run(Slot /*slot*/) const { return size; }
  [[nodiscard]] Label label(Slot slot) const { return labels[slot]; }
  /// Zero for other people's rows.
  [[nodiscard]] uint8_t mark(Slot slot) const { return merged[slot]; }
  static bool votes(Slot /*slot*/) { return true; }
  [[nodiscard]] bool wins_tie(Slot slot, Slot other) const { return stamps[slot] < stamps[other]; }

  /// Overwrites a slot, or fills the next free one, `size`.
  void put(Slot slot, const T* values, Label label, uint8_t count) {
    write(slot, values, label, count, clock++);
    if (slot == size) ++size;
  }

  /// Removes a row, and moves the last row into its slot.
  void remove(Slot slot) {
    if (slot < --size) write(slot, row(size), labels[size], merged[size], stamps[size]);
  }

  /// Moves one of the wearer's rows to the running mean.
  void merge(Slot slot, const T* values, NumberType type) {
    if (merged[slot] < kMaxMerged) ++merged[slot];
    move_towards(rows + (size_t{slot} * features), values, features, 1, merged[slot], type);
  }

 private:
  HARCORE_ONE_COPY void write(Slot slot, const T* values, Label label, uint8_t count,
                              uint32_t stamp) {
    __builtin_memcpy(rows + (size_t{slot} * features), values, features * sizeof(T));
    labels[slot] = label;
    merged[slot] = count;
    stamps[slot] = stamp;
  }
};

}  // namespace harcore
