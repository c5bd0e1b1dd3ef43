#include <cmath>
#include <limits>
#include <vector>

#include "checks.hpp"
#include "harcore/features/basic.hpp"
#include "host/buffer.hpp"
#include "host/features/vector_moments.hpp"

namespace harcore::checks {

void check_moments(const simd::Kernels& kernels) {
  Random random = Random::seeded(1);
  for (const uint32_t channels : {3U, 6U, 9U, 12U, 27U, 48U}) {
    for (const uint32_t size : {1U, 2U, 4U, 5U, 6U, 11U, 128U, 301U}) {
      // Exactly as long as the window, so that a sanitizer sees any read past it.
      std::vector<float> samples = random_floats(random, size_t{size} * channels, 2, 100);
      const Window<float> window{samples.data(), size, channels, 0};
      samples[0] += size % 2 == 0 ? 500 : 0;

      BasicFeatures basic;
      const host::Memory memory =
          host::allocate_for([&](Arena& arena) { basic.attach(channels, 0, arena); });
      ScalarMoments scalar;
      host::VectorMoments vector;
      vector.allocate(kernels, channels);
      std::vector<float> expected(BasicFeatures::count(channels));
      std::vector<float> actual(expected.size());
      basic.extract(window, scalar, expected.data());
      basic.extract(window, vector, actual.data());
      require(actual == expected, std::string(kernels.name) + " features equal the scalar ones");
    }
  }
}

void check_range(const simd::Kernels& kernels) {
  for (size_t count = 1; count < 40; ++count) {
    std::vector<float> singles(count, -2);
    std::vector<double> doubles(count, -2);
    const auto verdicts = [&] {
      return static_cast<int>(kernels.floats_within(singles.data(), count, 2)) +
             static_cast<int>(kernels.doubles_within(doubles.data(), count, 2));
    };
    require(verdicts() == 2, "values at the bound are within it");
    for (size_t at = 0; at < count; ++at) {
      for (const float bad : {std::nextafter(2.0F, 3.0F), -std::numeric_limits<float>::infinity(),
                              std::numeric_limits<float>::quiet_NaN()}) {
        doubles[at] = singles[at] = bad;
        require(verdicts() == 0, "a bad value is found wherever it is");
      }
      doubles[at] = singles[at] = 0;
    }
  }
}

}  // namespace harcore::checks
