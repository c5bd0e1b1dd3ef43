#include <cmath>
#include <cstdint>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "checks.hpp"
#include "harcore/features/affine.hpp"
#include "harcore/numeric/crc32.hpp"
#include "harcore/numeric/exp2.hpp"
#include "harcore/numeric/functions.hpp"
#include "harcore/numeric/isa/narrow_spans.hpp"
#include "harcore/numeric/logarithm.hpp"
#include "harcore/numeric/sqrt.hpp"

namespace harcore::checks {

namespace {

void check_logarithms() {
  double number = 1;
  while (number < 0x1p64) {
    // The last before a power of two is the end of the table.
    const auto below = (static_cast<uint64_t>(std::exp2(std::floor(std::log2(number)))) * 2) - 1;
    for (const uint64_t whole : {static_cast<uint64_t>(number), below}) {
      const auto exact = static_cast<double>(whole);
      const Logarithm found = Logarithm::of(whole);
      const bool close = std::abs((std::exp2(found.bits / 65536.0) / exact) - 1) < 6e-5 &&
                         (exact >= 0x1p30 || std::abs(found.rounded() - exact) <= 1e-4 * exact);
      if (!close) require(false, "logarithm " + std::to_string(whole));
    }
    number = std::ceil(number * 1.0007);
  }
  const Logarithm zero = Logarithm::of(0);
  require((zero.root().root().inverse() * Logarithm::of(UINT64_MAX)).rounded() == 0, "zero stays");
}

void check_narrow_spans() {
  std::mt19937 random(1);  // NOLINT(*-generator-seed): a check must repeat
  for (const size_t count : {1, 2, 37, 16384}) {
    for (const uint32_t pattern : {0U, 1U, 2U, 32U, 99U}) {
      std::vector<int16_t> values(count + 2);
      for (size_t i = 0; i < values.size(); ++i) {
        const int extreme =
            pattern > 0 && (i + pattern - 2) / pattern % 2 != 0 ? INT16_MAX : INT16_MIN;
        values[i] = static_cast<int16_t>(pattern == 99 ? static_cast<int>(random() % 65536) - 32768
                                                       : extreme);
      }
      const auto sums = [&](auto kernels) {
        const int16_t* x = values.data() + 2;
        std::vector<uint64_t> out(12);
        std::vector<int32_t> work(count);
        kernels.shape(x, count, out.data());
        kernels.lagged_products(x, x - 1, count, out.data() + 3);
        kernels.octaves(x, count, 6, work.data(), out.data() + 6);
        return out;
      };
      require(sums(narrow::SpanKernels{}) == sums(plain::SpanKernels{}), "a Cortex-M0's sums");
    }
  }
}

void check_rounding_in_integers() {
  std::mt19937 random(2);  // NOLINT(*-generator-seed): a check must repeat
  const auto between = [&](float low, float high) {
    return std::uniform_real_distribution<float>(low, high)(random);
  };
  for (int trial = 0; trial < 400000; ++trial) {
    const float scale = std::exp2(between(-120, 120)) * (trial % 7 == 0 ? -1.0F : 1.0F);
    const auto within = [&](float bits) {
      return between(-1, 1) * std::exp2(between(0, bits)) / scale;
    };
    const float centre = trial % 5 == 0 ? 0 : saturate(within(22), kLargestFloat);
    const float low = trial % 3 == 0 ? centre * between(-0x1p-24F, 0x1p-24F) : 0;
    const float odd[4] = {0, NAN, kLargestFloat, 1e-42F};
    const float x = trial % 11 == 0 ? odd[trial % 4] : centre + within(17);
    const float fill = 7;
    const Affine affine{
        NumberType::kInt16, 1, 1, 32767, nullptr, &centre, &low, &scale, &fill, nullptr, nullptr,
        kLargestFloat};
    int16_t found[2] = {};
    affine.round_in_integers(&x, found);
    affine.apply(&x, nullptr, found + 1);
    if (found[0] != found[1]) require(false, "rounding in integers " + std::to_string(trial));
  }
}

}  // namespace

void check_numeric() {
  check_logarithms();
  check_narrow_spans();
  check_rounding_in_integers();
  // A prime stride visits subnormals and every exponent, with varied mantissas.
  for (uint32_t bits = 0; bits < 0x7F800000U; bits += bits < 4096 ? 1 : 9973) {
    float value = 0;
    std::memcpy(&value, &bits, sizeof value);
    const double wide = std::pow(double{value}, 7.1);
    if (software_sqrt<float, uint32_t>(value) != std::sqrt(value) ||
        software_sqrt<double, uint64_t>(wide) != std::sqrt(wide)) {
      require(false, "sqrt " + std::to_string(bits));
    }
  }
  for (uint32_t root = 1; root <= 65536; ++root) {
    for (const auto function : {sqrt_by_table, sqrt_by_division, word_sqrt}) {
      const uint32_t square = (root - 1) * (root - 1);
      if (function(square) != root - 1 || function((root * root) - 1) != root - 1) {
        require(false, "whole sqrt " + std::to_string(root));
      }
    }
  }
  for (uint32_t step = 0; step < 30000; ++step) {
    const double t = step / 1024.0;
    const double fixed = negative_exp2_fixed(step << (kExp2Bits - 10));
    const double x = (step / 15000.0) - 1;
    const bool close =
        std::abs(double{negative_exp2(static_cast<float>(t))} - std::exp2(-t)) < 2e-7 &&
        std::abs(fixed - std::exp2(kExp2Bits - t)) <= 2 &&
        std::abs(log2_from_one(std::exp2(34 * t)) - (34 * t)) < 1e-12 &&
        std::abs(arc_cosine(x, [](double v) { return std::sqrt(v); }) - std::acos(x)) < 1e-9;
    if (!close) require(false, "exp2, log2 and acos " + std::to_string(step));
  }

  const std::string text = "123456789123456789123456789123456789";
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  require(Crc32<1>::of(bytes, 9) == 0xCBF43926U, "CRC-32's published check value");
  require(Crc32<16>::of(bytes, text.size()) == Crc32<1>::of(bytes, text.size()), "sliced CRC-32");
}

}  // namespace harcore::checks
