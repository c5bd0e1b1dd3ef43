#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/format/bytes.hpp"
#include "harcore/knn/store.hpp"
#include "harcore/label.hpp"

// The two stores of the guarded scheme.

namespace harcore {

/// The prototypes that training chose. They stay in the image.
template <class T>
struct FactoryStore {
  const T* rows;
  const Label* labels;
  uint32_t size;
  uint32_t classes;  ///< The wearer's own classes are numbered from here.
};

/// How far one of the wearer's rows is believed. The numbers are part of the format.
enum Trust : uint8_t { kFree = 0, kHeld = 1, kAccepted = 2, kMostTrust = 4 };

/// What is known of one of the wearer's rows. It is saved as it stands.
struct Tag {
  uint32_t stamp;  ///< The clock when it was last written.
  Label label;
  uint8_t windows;  ///< How many it is the mean of.
  uint8_t trust : 3;
  uint8_t earlier_trust : 3;  ///< Before the latest bout.
  uint8_t agrees : 1;         ///< Whether the nearest of the factory's rows has its label.
  uint8_t latest : 1;         ///< Whether the latest bout wrote it.
};

/// The wearer's rows, and what it takes to undo the latest bout.
///
/// A row never moves, and deleting one only frees its slot, so a bout is undone by putting back
/// each row's earlier trust and the few rows that were overwritten.
template <class T>
class WearerStore {
 public:
  /// The most rows of earlier bouts that one bout may overwrite.
  static constexpr uint32_t kMostOverwritten = 8;
  static constexpr uint8_t kMostWindows = 48;

  void configure(uint32_t capacity, uint32_t features, uint32_t classes) {
    capacity_ = capacity;
    features_ = features;
    classes_ = classes;
  }

  /// The copies of overwritten rows follow the slots.
  void attach(Arena& arena) {
    tags_ = arena.take<Tag>(capacity_ + most_copies());
    rows_ = arena.take<T>(size_t{capacity_ + most_copies()} * features_);
    copied_from_ = arena.take<Slot>(most_copies());
    counts_ = arena.take<uint32_t>(classes_);
  }

  [[nodiscard]] uint32_t capacity() const { return capacity_; }
  /// No slot from here on is in use. Some before it may be free.
  [[nodiscard]] uint32_t size() const { return size_; }
  [[nodiscard]] T* row(Slot slot) const { return rows_ + (size_t{slot} * features_); }
  [[nodiscard]] Tag& tag(Slot slot) const { return tags_[slot]; }
  [[nodiscard]] uint32_t age(Slot slot) const { return clock_ - tags_[slot].stamp; }

  /// How many rows each class has. The result lasts until the next call.
  const uint32_t* count_rows() {
    for (uint32_t label = 0; label < classes_; ++label) counts_[label] = 0;
    for (Slot slot = 0; slot < size_; ++slot) {
      if (tags_[slot].trust != kFree) ++counts_[tags_[slot].label];
    }
    return counts_;
  }

  /// Whether any row has the label, or would after `undo`.
  [[nodiscard]] bool mentions(Label label) const {
    for (uint32_t i = 0; i < size_ + copies_; ++i) {
      const Tag& tag = tags_[i < size_ ? i : capacity_ + i - size_];
      if (tag.label == label && tag.windows > 0) return true;
    }
    return false;
  }

  [[nodiscard]] bool can_copy() const { return copies_ < most_copies(); }
  [[nodiscard]] bool may_write(Slot slot) const { return can_copy() || !needs_copy(slot); }

  /// Makes a slot that `may_write`, or the next unused one, the latest bout's and the newest.
  [[gnu::cold, gnu::noinline]] Tag& claim(Slot slot) {
    if (slot == size_) tags_[size_++] = {};
    if (needs_copy(slot)) {
      copied_from_[copies_] = slot;
      copy(slot, capacity_ + copies_++);
    }
    tags_[slot].latest = 1;
    tags_[slot].stamp = clock_++;
    return tags_[slot];
  }

  /// Makes the latest bout final, and wipes the rows that it deleted.
  [[gnu::cold, gnu::noinline]] void settle() {
    const uint32_t used = size_;
    size_ = copies_ = 0;
    for (Slot slot = 0; slot < used; ++slot) {
      Tag& tag = tags_[slot];
      if (tag.trust == kFree) {
        tag = {};
        __builtin_memset(row(slot), 0, features_ * sizeof(T));
        continue;
      }
      tag.earlier_trust = tag.trust;
      tag.latest = 0;
      size_ = slot + 1;
    }
    if (size_ == 0) clock_ = 0;
  }

  [[gnu::cold]] void undo() {
    for (uint32_t i = 0; i < copies_; ++i) copy(capacity_ + i, copied_from_[i]);
    for (Slot slot = 0; slot < size_; ++slot) tags_[slot].trust = tags_[slot].earlier_trust;
    settle();
  }

  /// One class's rows, or with kNoLabel all.
  void forget(Label label) {
    for (Slot slot = 0; slot < size_; ++slot) {
      if (label == kNoLabel || tags_[slot].label == label) tags_[slot].trust = kFree;
    }
    settle();
  }

  void save(Writer& out) const {
    const uint32_t header[3] = {size_, copies_, clock_};
    out.array(header, 3);
    out.array(copied_from_, copies_);
    out.array(tags_, size_);
    out.array(tags_ + capacity_, copies_);
    out.array(rows_, size_t{size_} * features_);
    out.array(row(capacity_), size_t{copies_} * features_);
    out.pad();
  }

  [[nodiscard]] size_t most_saved() const {
    const size_t slots = capacity_ + most_copies();
    return (4 * (3 + size_t{most_copies()})) + (slots * sizeof(Tag)) +
           (((slots * features_ * sizeof(T)) + 3) / 4 * 4);
  }

  /// As Stage::restore. `renumber(label)` checks a saved label, and gives its number here.
  template <class Renumber>
  [[gnu::cold]] void restore(Reader& reader, bool apply, const Renumber& renumber) {
    const uint32_t size = reader.word_in(0, capacity_);
    const uint32_t copies = reader.word_in(0, most_copies());
    const uint32_t clock = reader.word();
    const auto* copied_from = reader.array<Slot>(copies);
    const auto* tags = reader.array<Tag>(size + copies);
    const auto* rows = reader.bounded<T>(uint64_t{size + copies} * features_);
    for (uint32_t i = 0; !reader.failed() && i < size + copies; ++i) {
      Tag tag = tags[i];
      // A slot that stands for no window is a wiped one.
      tag = tag.windows == 0 ? Tag{} : tag;
      if (tag.windows > 0) tag.label = renumber(tag.label);
      reader.require(tag.trust <= kMostTrust && tag.earlier_trust <= kMostTrust &&
                     tag.windows <= kMostWindows && (i < size || copied_from[i - size] < size));
      if (!apply) continue;
      const Slot slot = i < size ? i : capacity_ + i - size;
      if (i >= size) copied_from_[i - size] = copied_from[i - size];
      tags_[slot] = tag;
      __builtin_memcpy(row(slot), rows + (size_t{i} * features_), features_ * sizeof(T));
    }
    if (!apply) return;
    size_ = size;
    copies_ = copies;
    clock_ = clock;
  }

 private:
  [[nodiscard]] uint32_t most_copies() const { return smaller(capacity_, kMostOverwritten); }

  [[nodiscard]] bool needs_copy(Slot slot) const {
    return tags_[slot].earlier_trust != kFree && tags_[slot].latest == 0;
  }

  [[gnu::cold, gnu::noinline]] void copy(Slot from, Slot to) {
    tags_[to] = tags_[from];
    __builtin_memcpy(row(to), row(from), features_ * sizeof(T));
  }

  Tag* tags_ = nullptr;
  T* rows_ = nullptr;
  Slot* copied_from_ = nullptr;
  uint32_t* counts_ = nullptr;
  uint32_t capacity_ = 0;
  uint32_t features_ = 0;
  uint32_t classes_ = 0;
  uint32_t size_ = 0;
  uint32_t copies_ = 0;
  uint32_t clock_ = 0;
};

/// Whose a row is, and so how much its vote may count: see guarded_vote.
enum Standing : uint8_t {
  kFactorys = 0,
  kOfNewClass,
  kConfirmed,
  kUnconfirmed,
  kAgreeing,
  kAgreeingAndConfirmed
};

/// Both stores as one, for a search. The factory's slots come first.
template <class T>
struct TwoStores {
  FactoryStore<T> factory;
  WearerStore<T> wearer;
  uint32_t features;

  [[nodiscard]] uint32_t slots() const { return factory.size + wearer.size(); }
  /// Where the rows that lie next to this one in memory end.
  [[nodiscard]] Slot end_of_run(Slot slot) const {
    return slot < factory.size ? factory.size : slots();
  }

  [[nodiscard]] const T* row(Slot slot) const {
    return slot < factory.size ? factory.rows + (size_t{slot} * features)
                               : wearer.row(slot - factory.size);
  }
  [[nodiscard]] Label label(Slot slot) const {
    return slot < factory.size ? factory.labels[slot] : wearer.tag(slot - factory.size).label;
  }
  [[nodiscard]] bool votes(Slot slot) const {
    return slot < factory.size || wearer.tag(slot - factory.size).trust >= kAccepted;
  }
  static bool wins_tie(Slot slot, Slot other) { return slot < other; }

  [[nodiscard]] uint8_t mark(Slot slot) const {
    if (slot < factory.size) return kFactorys;
    const Tag& tag = wearer.tag(slot - factory.size);
    if (tag.label >= factory.classes) return kOfNewClass;
    if (tag.agrees != 0) return tag.trust > kAccepted ? kAgreeingAndConfirmed : kAgreeing;
    return tag.trust > kAccepted ? kConfirmed : kUnconfirmed;
  }
};

}  // namespace harcore
