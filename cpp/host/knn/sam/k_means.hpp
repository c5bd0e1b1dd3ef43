#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "harcore/numeric/random.hpp"
#include "host/knn/sam/row_list.hpp"

namespace harcore::host {

/// Lloyd's method from a k-means++ start.
class KMeans {
 public:
  KMeans(const RowList& rows, uint32_t features)
      : rows_(&rows),
        features_(features),
        distances_(rows.size() + simd::kMaxLanes),
        nearest_(rows.size(), kLargestFloat),
        owners_(rows.size()) {}

  /// Gives `count` centres end to end, or fewer if fewer of the rows differ.
  std::vector<float> centres(uint32_t count, Random& random) {
    uint32_t made = 0;
    for (uint32_t next = random.below(rows_->size()); made < count && next < rows_->size();
         next = draw_by_distance(random)) {
      claim_rows(rows_->row(next), made++);
    }
    std::vector<float> means = means_of(made);
    for (uint32_t round = 0; round < kMostRounds; ++round) {
      const std::vector<uint32_t> before = owners_;
      std::fill(nearest_.begin(), nearest_.end(), kLargestFloat);
      made = static_cast<uint32_t>(means.size() / features_);
      for (uint32_t centre = 0; centre < made; ++centre) {
        claim_rows(&means[size_t{centre} * features_], centre);
      }
      if (owners_ == before) break;
      means = means_of(made);
    }
    return means;
  }

 private:
  /// With two rows to a centre, few move after the first rounds.
  static constexpr uint32_t kMostRounds = 3;

  void claim_rows(const float* centre, uint32_t number) {
    rows_->measure(centre, 0, rows_->size(), distances_.data());
    const float* distances = distances_.data();
    float* nearest = nearest_.data();
    uint32_t* owners = owners_.data();
    for (size_t i = 0, size = rows_->size(); i < size; ++i) {
      const uint32_t moves = distances[i] < nearest[i] ? ~0U : 0U;
      owners[i] = (number & moves) | (owners[i] & ~moves);
      nearest[i] = std::min(nearest[i], distances[i]);
    }
  }

  /// Past the last row if every one is at a centre.
  uint32_t draw_by_distance(Random& random) const {
    const double total = std::accumulate(nearest_.begin(), nearest_.end(), 0.0);
    const double wanted = total * random.next() * 0x1p-32;
    double sum = 0;
    uint32_t index = 0;
    while (index < rows_->size() && (sum += nearest_[index]) <= wanted) ++index;
    return index;
  }

  /// A centre that has lost all its rows is left out.
  [[nodiscard]] std::vector<float> means_of(uint32_t count) const {
    std::vector<double> sums(size_t{count} * features_);
    std::vector<uint32_t> sizes(count);
    for (uint32_t i = 0; i < rows_->size(); ++i) {
      double* sum = &sums[size_t{owners_[i]} * features_];
      std::transform(sum, sum + features_, rows_->row(i), sum, std::plus<>());
      ++sizes[owners_[i]];
    }
    std::vector<float> means;
    means.reserve(sums.size());
    for (size_t i = 0; i < sums.size(); ++i) {
      if (const uint32_t size = sizes[i / features_]; size > 0) {
        means.push_back(static_cast<float>(sums[i] / size));
      }
    }
    return means;
  }

  const RowList* rows_;
  uint32_t features_;
  std::vector<float> distances_;
  std::vector<float> nearest_;
  std::vector<uint32_t> owners_;
};

}  // namespace harcore::host
