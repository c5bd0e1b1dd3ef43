#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace harcore::host {

/// For each row of the short-term memory, a bit for each predictor that labelled it rightly before
/// it was learned. The predictors are the three memories, and then the candidate lengths of the
/// short-term one: all of it, its later half, its last quarter and so on.
class Outcomes {
 public:
  /// In the order in which they win a tie.
  enum Source : uint8_t { kShortTerm, kLongTerm, kBoth };

  static constexpr uint32_t bit_of(Source source) { return 1U << source; }
  static constexpr uint32_t bit_of_candidate(uint32_t candidate) { return 8U << candidate; }

  /// The first row of a candidate, in a memory of `size` rows.
  static constexpr uint32_t start_of(uint32_t candidate, uint32_t size) {
    return size - (size >> candidate);
  }

  explicit Outcomes(uint32_t k) : k_(k) {}

  [[nodiscard]] const std::vector<uint32_t>& bits() const { return bits_; }
  [[nodiscard]] size_t bytes() const { return bits_.capacity() * sizeof(uint32_t); }

  [[nodiscard]] uint32_t candidates(uint32_t size) const {
    uint32_t count = 1;
    while (size >> count >= std::max(kShortest, k_ + 1)) ++count;
    return count;
  }

  [[nodiscard]] Source best_source() const {
    return static_cast<Source>(std::max_element(right_.begin(), right_.begin() + kSources) -
                               right_.begin());
  }

  /// The longest candidate that errs less than the whole memory, or 0.
  [[nodiscard]] uint32_t first_rival() const {
    for (uint32_t candidate = 1; candidate < candidates(size()); ++candidate) {
      if (errs_less(candidate, 0)) return candidate;
    }
    return 0;
  }

  /// The longest of those that err least.
  [[nodiscard]] uint32_t best_candidate() const {
    uint32_t best = 0;
    for (uint32_t candidate = 1; candidate < candidates(size()); ++candidate) {
      if (errs_less(candidate, best)) best = candidate;
    }
    return best;
  }

  /// A candidate that slides on by a row loses its oldest outcome, and keeps the rest.
  void append(uint32_t outcome) {
    const uint32_t last = size();
    bits_.push_back(outcome);
    for (uint32_t source = 0; source < kSources; ++source)
      right_[source] += (outcome >> source) & 1;
    for (uint32_t candidate = 0; candidate < candidates(last); ++candidate) {
      const uint32_t first = start_of(candidate, last) + k_;
      if (first <= last) right_[kSources + candidate] += was_right(candidate, last);
      if (start_of(candidate, last + 1) + k_ > first) {
        right_[kSources + candidate] -= was_right(candidate, first);
      }
    }
  }

  /// The counts are stale after these three, until `recount`.
  void assign(const uint32_t* bits, uint32_t count) { bits_.assign(bits, bits + count); }
  /// Replaces a row's outcomes for this candidate and the shorter ones.
  void revise(uint32_t row, uint32_t candidate, uint32_t outcome) {
    bits_[row] = (bits_[row] & (bit_of_candidate(candidate) - 1)) | outcome;
  }
  /// Forgets the first rows. What was this candidate becomes the whole memory.
  void drop_first(uint32_t count, uint32_t candidate) {
    constexpr uint32_t kOfSources = bit_of_candidate(0) - 1;
    bits_.erase(bits_.begin(), bits_.begin() + count);
    for (uint32_t& bits : bits_) bits = (bits & kOfSources) | ((bits >> candidate) & ~kOfSources);
  }

  void recount() {
    right_.fill(0);
    for (uint32_t bit = 0; bit < kSources + candidates(size()); ++bit) {
      uint32_t count = 0;
      const uint32_t first = bit < kSources ? 0 : start_of(bit - kSources, size()) + k_;
      for (size_t row = first; row < bits_.size(); ++row) count += (bits_[row] >> bit) & 1;
      right_[bit] = count;
    }
  }

 private:
  static constexpr uint32_t kSources = 3;
  static constexpr uint32_t kShortest = 50;

  [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(bits_.size()); }
  [[nodiscard]] uint32_t was_right(uint32_t candidate, uint32_t row) const {
    return (bits_[row] >> (kSources + candidate)) & 1;
  }

  /// A candidate is judged on the rows after its first k.
  [[nodiscard]] bool errs_less(uint32_t candidate, uint32_t other) const {
    return uint64_t{right_[kSources + candidate]} * ((size() >> other) - k_) >
           uint64_t{right_[kSources + other]} * ((size() >> candidate) - k_);
  }

  uint32_t k_;
  std::vector<uint32_t> bits_;
  std::array<uint32_t, 32> right_{};
};

}  // namespace harcore::host
