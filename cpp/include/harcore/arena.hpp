#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/numeric/isa/abilities.hpp"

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
    return static_cast<T*>(take(count * sizeof(T), alignof(T)));
  }

  /// Memory that keeps nothing from one run of a stage to the next, and so is shared with an
  /// earlier stage's if that is large enough. A stage asks once. It begins on a word.
  template <class T>
  T* take_scratch(size_t count) {
    return static_cast<T*>(take_scratch(count * sizeof(T), alignof(T) < 4 ? 4 : alignof(T)));
  }

  [[nodiscard]] size_t used() const { return used_; }

 private:
  HARCORE_ONE_COPY void* take(size_t bytes, size_t alignment) {
    const size_t start = (used_ + alignment - 1) & ~(alignment - 1);
    used_ = start + bytes;
    return base_ == nullptr ? nullptr : base_ + start;
  }

  HARCORE_ONE_COPY void* take_scratch(size_t bytes, size_t alignment) {
    if (bytes > scratch_bytes_ || (scratch_at_ & (alignment - 1)) != 0) {
      take(bytes, alignment);
      scratch_bytes_ = bytes;
      scratch_at_ = used_ - bytes;
    }
    return base_ == nullptr ? nullptr : base_ + scratch_at_;
  }

  uint8_t* base_ = nullptr;
  size_t used_ = 0;
  size_t scratch_at_ = 0;
  size_t scratch_bytes_ = 0;
};

}  // namespace harcore
