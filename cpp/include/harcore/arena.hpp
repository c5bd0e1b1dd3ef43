#pragma once

#include <stddef.h>
#include <stdint.h>

namespace harcore {

/// Hands out pieces of the caller's memory. With no memory it only counts, so the code that lays
/// a stage out also tells its size.
class Arena {
 public:
  static constexpr size_t kAlignment = 8;

  Arena() = default;
  /// `memory` is as large as a counting arena reported, and aligned for every type that is taken:
  /// to kAlignment, unless a host takes vectors.
  explicit Arena(void* memory) : base_(static_cast<uint8_t*>(memory)) {}

  template <class T>
  T* take(size_t count) {
    const size_t start = (used_ + alignof(T) - 1) / alignof(T) * alignof(T);
    used_ = start + (count * sizeof(T));
    return base_ == nullptr ? nullptr : reinterpret_cast<T*>(base_ + start);
  }

  /// Memory that keeps nothing from one run of a stage to the next, and so is shared with an
  /// earlier stage's if that is large enough. A stage asks once. It begins on a word.
  template <class T>
  T* take_scratch(size_t count) {
    if (count * sizeof(T) > scratch_bytes_ || scratch_at_ % alignof(T) != 0) {
      take<uint32_t>(0);
      take<T>(count);
      scratch_bytes_ = count * sizeof(T);
      scratch_at_ = used_ - scratch_bytes_;
    }
    return base_ == nullptr ? nullptr : reinterpret_cast<T*>(base_ + scratch_at_);
  }

  [[nodiscard]] size_t used() const { return used_; }

 private:
  uint8_t* base_ = nullptr;
  size_t used_ = 0;
  size_t scratch_at_ = 0;
  size_t scratch_bytes_ = 0;
};

}  // namespace harcore
