#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>

#include "checks.hpp"
#include "harcore/numeric/crc32.hpp"
#include "harcore/numeric/exp2.hpp"
#include "harcore/numeric/functions.hpp"
#include "harcore/numeric/sqrt.hpp"

namespace harcore::checks {

void check_numeric() {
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
