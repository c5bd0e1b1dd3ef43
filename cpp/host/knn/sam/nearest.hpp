#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "simd/kernels.hpp"

namespace harcore::host {

/// The k least of some float32 distances, each with a number, of which the lower wins a tie.
///
/// SAM searches many short runs of rows, where `Neighbours` would spend its time on mispredicted
/// branches. No branch here depends on a distance.
class Nearest {
 public:
  Nearest(const simd::Kernels& kernels, uint32_t k) : kernels_(&kernels), keys_(k, kNone) {}

  void clear() {
    std::fill(keys_.begin(), keys_.end(), kNone);
    size_ = 0;
  }

  /// Takes `distances[i]` as number `i + offset`, from `begin` to `end`. NaN is left out, and so is
  /// anything above `limit`. Returns whether any was near enough to be looked at.
  bool offer(const float* distances, uint32_t begin, uint32_t end, uint32_t offset = 0,
             float limit = __builtin_inff()) {
    bool any = false;
    // From the latest back, which on a drifting stream are the nearest.
    while (end > begin) {
      const uint32_t run = std::min(kLongestRun, end - begin);
      end -= run;
      const auto bound = std::min(static_cast<uint32_t>(keys_.back() >> 32), bits_of(limit));
      uint32_t listed[kLongestRun + simd::kMaxLanes];
      const uint32_t count = kernels_->list_least(distances + end, run, k(), bound, listed);
      insert(count, [&](uint32_t i) {
        const uint32_t index = end + listed[i];
        return (uint64_t{bits_of(distances[index])} << 32) | (index + offset);
      });
      any = any || count > 0;
    }
    return any;
  }

  void merge(const Nearest& other) {
    insert(other.size_, [&](uint32_t rank) { return other.keys_[rank]; });
  }

  [[nodiscard]] uint32_t size() const { return size_; }
  [[nodiscard]] uint32_t number(uint32_t rank) const { return static_cast<uint32_t>(keys_[rank]); }
  [[nodiscard]] float distance(uint32_t rank) const {
    const auto bits = static_cast<uint32_t>(keys_[rank] >> 32);
    float value = 0;
    std::memcpy(&value, &bits, sizeof value);
    return value;
  }

 private:
  static constexpr uint64_t kNone = UINT64_MAX;
  static constexpr uint32_t kLongestRun = 1024;

  /// Distances are not negative, so their bits keep their order.
  static uint32_t bits_of(float value) {
    uint32_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
  }

  [[nodiscard]] uint32_t k() const { return static_cast<uint32_t>(keys_.size()); }

  /// Takes `key_of(0)` to `key_of(count - 1)`. For a usual k the keys stay in registers.
  template <size_t K = 7, class KeyOf>
  [[gnu::always_inline]] void insert(uint32_t count, const KeyOf& key_of) {
    if constexpr (K == 0) {
      for (uint32_t i = 0; i < count; ++i) sift(key_of(i), keys_);
    } else {
      if (k() != K) return insert<K - 1>(count, key_of);
      std::array<uint64_t, K> keys;
      for (size_t rank = 0; rank < K; ++rank) keys[rank] = keys_[rank];
      for (uint32_t i = 0; i < count; ++i) sift(key_of(i), keys);
      for (size_t rank = 0; rank < K; ++rank) keys_[rank] = keys[rank];
    }
    size_ = std::min(size_ + count, k());
  }

  /// Each place keeps the lower of its key and the one handed on to it.
  template <class Keys>
  [[gnu::always_inline]] static void sift(uint64_t key, Keys& keys) {
#pragma GCC unroll 8
    for (uint64_t& own : keys) {
      const uint64_t lower = std::min(key, own);
      key ^= own ^ lower;
      own = lower;
    }
  }

  const simd::Kernels* kernels_;
  std::vector<uint64_t> keys_;
  uint32_t size_ = 0;
};

}  // namespace harcore::host
