#include "host/knn/clip_range.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

namespace harcore::host {
namespace {

constexpr uint32_t kSampleRows = 128;
constexpr uint32_t kColumns = 16;
/// A tenth of the sample.
constexpr uint32_t kDeepest = 12;
/// How many times wider than the widest column's middle 80% the range may be.
constexpr double kMostStretch = 4;

/// The largest few values in each of a run of columns, largest first.
class Largest {
 public:
  using Values = std::array<float, kColumns>;

  explicit Largest(uint32_t depth) : depth_(depth) {
    for (Values& level : levels_) level.fill(std::numeric_limits<float>::lowest());
  }

  void add(Values values) {
    for (uint32_t depth = 0; depth <= depth_; ++depth) {
      for (uint32_t c = 0; c < kColumns; ++c) {
        const float kept = levels_[depth][c];
        levels_[depth][c] = kept > values[c] ? kept : values[c];
        values[c] = kept < values[c] ? kept : values[c];
      }
    }
  }

  [[nodiscard]] double at(uint32_t depth, uint32_t column) const { return levels_[depth][column]; }

 private:
  uint32_t depth_;
  std::array<Values, kDeepest + 1> levels_{};
};

/// The ranges of a run of columns in an even sample of the store, less `depth` values at each end.
class Ranges {
 public:
  Ranges(const Store<float>& store, uint32_t first, uint32_t columns, uint32_t samples)
      : highest_(samples / 10), negated_lowest_(samples / 10) {
    for (uint32_t i = 0; i < samples; ++i) {
      Largest::Values values{};
      const auto slot = static_cast<Slot>(uint64_t{i} * store.size / samples);
      std::copy_n(store.row(slot) + first, columns, values.begin());
      highest_.add(values);
      for (float& value : values) value = -value;
      negated_lowest_.add(values);
    }
  }

  [[nodiscard]] double high(uint32_t depth, uint32_t c) const { return highest_.at(depth, c); }
  [[nodiscard]] double low(uint32_t depth, uint32_t c) const {
    return -negated_lowest_.at(depth, c);
  }

 private:
  Largest highest_;
  Largest negated_lowest_;
};

}  // namespace

double fit_clip_range(const Store<float>& store, float* centre) {
  const uint32_t samples = std::min(store.size, kSampleRows);
  const uint32_t tenth = samples / 10;
  const uint32_t outer = samples / 64;
  double widest_middle = 0;
  double widest = 0;
  double widest_whole = 0;
  for (uint32_t first = 0; first < store.features; first += kColumns) {
    const uint32_t columns = std::min(store.features - first, kColumns);
    const Ranges ranges(store, first, columns, samples);
    for (uint32_t c = 0; c < columns; ++c) {
      const double middle = ranges.high(tenth, c) - ranges.low(tenth, c);
      const double reach = middle * (kMostStretch - 1) / 2;
      const double high = ranges.high(outer, c);
      const double low = ranges.low(outer, c);
      centre[first + c] = static_cast<float>((std::min(high, ranges.high(tenth, c) + reach) +
                                              std::max(low, ranges.low(tenth, c) - reach)) /
                                             2);
      widest_middle = std::max(widest_middle, middle);
      widest = std::max({widest, 2 * (high - centre[first + c]), 2 * (centre[first + c] - low)});
      widest_whole = std::max(widest_whole, ranges.high(0, c) - ranges.low(0, c));
    }
  }
  if (widest_middle > 0) return std::min(widest, kMostStretch * widest_middle);
  return widest > 0 ? widest : 2 * widest_whole;
}

}  // namespace harcore::host
