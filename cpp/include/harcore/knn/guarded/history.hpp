#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/format/bytes.hpp"

namespace harcore {

/// The rows of a stream's latest windows, each with how much its window moved.
template <class T>
class History {
 public:
  void configure(uint32_t capacity, uint32_t features) {
    capacity_ = capacity;
    features_ = features;
  }

  void attach(Arena& arena) {
    motions_ = arena.take<int32_t>(capacity_);
    rows_ = arena.take<T>(size_t{capacity_} * features_);
  }

  [[nodiscard]] uint32_t capacity() const { return capacity_; }
  [[nodiscard]] uint32_t size() const { return size_; }
  /// `age` is 1 for the newest.
  [[nodiscard]] const T* row(uint32_t age) const { return rows_ + (place(age) * features_); }
  [[nodiscard]] int32_t motion(uint32_t age) const { return motions_[place(age)]; }

  void clear() { size_ = 0; }

  void add(const T* row, int32_t motion) {
    if (capacity_ == 0) return;
    __builtin_memcpy(rows_ + (size_t{next_} * features_), row, features_ * sizeof(T));
    motions_[next_] = motion;
    next_ = next_ + 1 == capacity_ ? 0 : next_ + 1;
    size_ = smaller(size_ + 1, capacity_);
  }

  void save(Writer& out) const {
    if (size_ == 0) return;
    out.word(size_);
    for (uint32_t age = size_; age > 0; --age) out.array(motions_ + place(age), 1);
    for (uint32_t age = size_; age > 0; --age) out.array(row(age), features_);
    out.pad();
  }

  /// As Stage::restore.
  bool restore(Bytes saved, bool apply) {
    Reader reader(saved);
    const uint32_t size = reader.word_in(0, capacity_);
    const auto* motions = reader.array<int32_t>(size);
    const auto* rows = reader.bounded<T>(uint64_t{size} * features_);
    if (!reader.complete() || !apply) return reader.complete();
    clear();
    for (size_t i = 0; i < size; ++i) add(rows + (i * features_), motions[i]);
    return true;
  }

 private:
  [[nodiscard]] size_t place(uint32_t age) const {
    return next_ >= age ? next_ - age : next_ + capacity_ - age;
  }

  int32_t* motions_ = nullptr;
  T* rows_ = nullptr;
  uint32_t capacity_ = 0;
  uint32_t features_ = 0;
  uint32_t size_ = 0;
  uint32_t next_ = 0;
};

}  // namespace harcore
