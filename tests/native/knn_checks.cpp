#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "checks.hpp"
#include "harcore/knn/bounded_knn.hpp"
#include "host/buffer.hpp"
#include "host/knn/search_group.hpp"

namespace harcore::checks {
namespace {

constexpr uint32_t kClasses = 5;

template <class Knn>
struct Owned {
  explicit Owned(const KnnConfig& config, const simd::Kernels* kernels = nullptr)
      : memory(host::allocate_for([&](Arena& arena) { knn.attach(config, arena); })) {
    knn.use_class_table(classes, kClasses);
    if constexpr (std::is_same_v<Knn, host::Knn>) knn.search().allocate(*kernels, config);
  }

  Knn knn;
  host::Memory memory;
  ClassEntry classes[kClasses];
};

KnnConfig config_of(uint32_t capacity, uint32_t features, uint32_t k, Random& random) {
  const auto admission = static_cast<Admission>(random.below(5));
  return {capacity,
          features,
          k,
          static_cast<Metric>(random.below(2)),
          static_cast<Weights>(random.below(3)),
          TieRule::kNearestNeighbour,
          admission,
          admission == Admission::kAlwaysWithAdwin ? Eviction::kByChance
                                                   : static_cast<Eviction>(random.below(6))};
}

void require_same_neighbours(host::Knn& knn, const std::vector<float>& queries) {
  const KnnConfig& config = knn.config();
  Neighbours<float> expected;
  Scan scan;
  const host::Memory memory = host::allocate_for([&](Arena& arena) {
    expected.attach(config.k, config.metric, arena);
    scan.attach(config.capacity, arena);
  });
  const auto count = static_cast<uint32_t>(queries.size() / config.features);
  knn.search().filter().refit(knn.store());
  host::SearchGroup group(knn, count, config.k);
  group.expect(10000);
  group.find(queries.data(), count);
  for (uint32_t q = 0; q < count; ++q) {
    scan.find(knn.store(), queries.data() + (size_t{q} * config.features), expected);
    require(group.found(q).size() == expected.size(), "as many neighbours as a scan");
    for (uint32_t rank = 0; rank < expected.size(); ++rank) {
      require(group.found(q).slot(rank) == expected.slot(rank), "the neighbours of a scan");
    }
  }
}

}  // namespace

void check_search(const simd::Kernels& kernels) {
  Random random = Random::seeded(2);
  for (const uint32_t capacity : {5U, 17U, 100U, 130U, 700U}) {
    for (const uint32_t features : {1U, 3U, 20U, 33U, 90U}) {
      const KnnConfig config = config_of(capacity, features, 1 + random.below(12), random);
      Owned<host::Knn> fast(config, &kernels);
      Owned<BoundedKnn<float>> plain(config);
      // The stream drifts out of the range on which the filter was fitted.
      const float drift = capacity % 2 == 0 ? 0.0F : 0.05F;
      float offset = 0;
      for (uint32_t i = 0; i < capacity + 150; ++i, offset += drift) {
        const std::vector<float> row = random_floats(random, features, 1, offset);
        const auto label = static_cast<Label>(random.below(i < capacity ? kClasses - 1 : kClasses));
        require(fast.knn.test_then_train(row.data(), label) ==
                    plain.knn.test_then_train(row.data(), label),
                std::string(kernels.name) + " predicts as a scan does");
      }
      for (const float scale : {1.0F, 1e30F}) {
        require_same_neighbours(fast.knn,
                                random_floats(random, size_t{45} * features, scale, offset));
      }
    }
  }
}

void check_learning_never_allocates(const simd::Kernels& kernels) {
  Random random = Random::seeded(3);
  const std::vector<float> rows = random_floats(random, size_t{3000} * 7, 1, 0);
  for (int trial = 0; trial < 12; ++trial) {
    const size_t at_start = allocations();
    Owned<host::Knn> owned(config_of(200, 7, 3, random), &kernels);
    const size_t once_built = allocations();
    for (size_t at = 0; at < rows.size(); at += 7) {
      owned.knn.test_then_train(&rows[at], static_cast<Label>(random.below(kClasses)));
    }
    const size_t at_end = allocations();
    require(once_built > at_start && at_end == once_built, "only building allocates");
  }
}

void check_integer_knn() {
  constexpr uint32_t kRows = 60;
  constexpr size_t kFeatures = 9;
  Random random = Random::seeded(4);
  for (const Metric metric : {Metric::kEuclidean, Metric::kManhattan}) {
    const auto draw = [&](std::vector<int16_t>& values) {
      for (int16_t& value : values) value = static_cast<int16_t>(random.coin() ? 16383 : -16383);
    };
    Owned<BoundedKnn<int16_t>> owned({kRows, kFeatures, 1, metric, Weights::kDistance,
                                      TieRule::kNearestNeighbour, Admission::kAlways,
                                      Eviction::kOldest});
    std::vector<int16_t> rows(kRows * kFeatures);
    draw(rows);
    for (size_t i = 0; i < kRows; ++i) owned.knn.learn(&rows[i * kFeatures], i % kClasses);
    for (int trial = 0; trial < 50; ++trial) {
      std::vector<int16_t> query(kFeatures);
      draw(query);
      // At the extremes of the range, either metric ranks rows by how many values differ.
      std::vector<int> differing(kRows);
      for (size_t i = 0; i < rows.size(); ++i) {
        differing[i / kFeatures] += rows[i] != query[i % kFeatures] ? 1 : 0;
      }
      const auto oldest_nearest = std::min_element(differing.begin(), differing.end());
      require(owned.knn.predict(query.data()) == (oldest_nearest - differing.begin()) % kClasses,
              "int16 neighbours at full range");
    }
  }
  require(Arithmetic<int16_t>::weight(Metric::kEuclidean, 0x10000000000, 0x100000000000) ==
              Arithmetic<int16_t>::kFullWeight / 4,
          "an integer weight is the ratio of distances");
}

void check_clock_wrap() {
  Random random = Random::seeded(5);
  for (int trial = 0; trial < 24; ++trial) {
    const KnnConfig config = config_of(20, 2, 3, random);
    Owned<BoundedKnn<float>> young(config);
    Owned<BoundedKnn<float>> old(config);
    old.knn.restore([](Store<float>& store, Random&) { store.clock = UINT32_MAX - 30; });
    for (int i = 0; i < 200; ++i) {
      // So few distinct rows make ties, which age decides.
      const std::vector<float> row = {static_cast<float>(random.below(3)),
                                      static_cast<float>(random.below(3))};
      const auto label = static_cast<Label>(random.below(kClasses));
      require(young.knn.test_then_train(row.data(), label) ==
                  old.knn.test_then_train(row.data(), label),
              "the same predictions after 2^32 rows");
    }
    require(old.knn.store().clock < 1000, "the clock was restarted");
  }
}

}  // namespace harcore::checks
