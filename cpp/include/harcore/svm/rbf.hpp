#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/label.hpp"
#include "harcore/numeric/dot.hpp"
#include "harcore/numeric/exp2.hpp"
#include "harcore/numeric/floats.hpp"
#include "harcore/numeric/number_type.hpp"
#include "harcore/svm/multiclass.hpp"

namespace harcore {

/// Bounds an integer score; see Rbf::Sum.
inline constexpr uint32_t kMaxSupportVectors = 1U << 20;

/// A float model's `inverse_step` puts every support vector within this many steps of the origin.
inline constexpr float kRbfVectorRadius = 16000;

/// A one-vs-one SVM with a Gaussian kernel. The arrays stay in the model image.
template <class T>
struct Rbf {
  /// Loading checks that features * (2 * limit)^2 < 2^31.
  using Distance = ByNumberType<T, float, uint32_t>;
  using Kernel = ByNumberType<T, float, int32_t>;
  using Coefficient = ByNumberType<T, float, int16_t>;
  using Bias = ByNumberType<T, float, int32_t>;
  /// Large terms cancel, so floats are summed in float64. In integers the terms reach at most
  /// 2^20 vectors * 2 * 2^15 * 2^24 and the biases 2^11 classes * 2^47, which is under 2^61.
  using Sum = ByNumberType<T, double, int64_t>;

  /// An integer bias counts in units of 2^16.
  static constexpr Sum kBiasUnit = kIsFloat<T> ? 1 : 65536;

  static constexpr uint32_t kBlock = 32;

  uint32_t features;
  uint32_t classes;
  uint32_t vectors;
  Multiclass multiclass;
  /// The kernel is 2^(-gamma * squared distance). In Q24, gamma is also multiplier / 2^shift.
  float gamma;
  uint32_t multiplier;
  uint32_t shift;
  const uint32_t* counts;  ///< Support vectors of each class; they are stored class by class.
  const Bias* bias;
  const float* scale;  ///< What one unit of each score is worth; not needed for a label.
  /// For a faster search that rounds the vectors to multiples of 1 / inverse_step: the most that
  /// this moves each score, and then the most that each changes when a row moves by one step.
  float inverse_step;
  const float* sensitivity;
  const Coefficient* coefficients;  ///< For each vector, one for each class but its own.
  const uint32_t* norms;            ///< Only for integers: each vector's squared length.
  const T* support;                 ///< In padded rows.

  [[nodiscard]] const T* vector(size_t index) const {
    return support + (index * padded<T>(features));
  }

  [[nodiscard]] uint32_t scores() const { return score_count(multiclass, classes); }

  [[nodiscard]] float kernel(float distance) const { return negative_exp2(gamma * distance); }

  /// In integers, the kernel is `negative_exp2_fixed` of this.
  [[nodiscard]] uint32_t exponent(uint32_t distance) const {
    if (shift >= 32) return isa::high_product(distance, multiplier) >> (shift - 32);
    const uint64_t t = (uint64_t{distance} * multiplier) >> shift;
    return static_cast<uint32_t>(smaller<uint64_t>(t, UINT32_MAX));
  }

  /// Asks for `kernel_of(vector)` once for each support vector, and passes that with each of the
  /// vector's coefficients to `on_term(pair, kernel, coefficient)`.
  template <class KernelOf, class OnTerm>
  void each_term(const KernelOf& kernel_of, const OnTerm& on_term) const {
    const Coefficient* coefficient = coefficients;
    uint32_t vector = 0;
    for (uint32_t own = 0; own < classes; ++own) {
      for (uint32_t left = counts[own]; left > 0; --left) {
        const auto value = kernel_of(vector++);
        for (uint32_t other = 0; other < own; ++other) {
          on_term(pair_index(other, own, classes), value, *coefficient++);
        }
        for (uint32_t other = own + 1; other < classes; ++other) {
          on_term(pair_index(own, other, classes), value, *coefficient++);
        }
      }
    }
  }

  [[nodiscard]] Label label_of(const Sum* sums) const {
    return decide<Sum>(multiclass, classes, [&](uint32_t pair) { return sums[pair]; });
  }

  /// Writes a score for each class, from every pair's sum.
  void class_scores(const Sum* sums, float* out) const {
    write_class_scores(
        multiclass, classes, [&](uint32_t i) { return static_cast<float>(sums[i]) * scale[i]; },
        out);
  }

  void judge(const Sum* sums, Evidence& out) const {
    write_costs(multiclass, classes, [&](uint32_t i) { return to_cost(sums[i], scale[i]); }, out);
  }

  /// `sums` has room for every score, and is left holding them.
  Label predict(const T* row, Sum* sums) const {
    Kernel kernels[kBlock];
    const Distance norm = kIsFloat<T> ? 0 : dot(row, row, features, Distance{0});
    for (uint32_t pair = 0; pair < scores(); ++pair) sums[pair] = Sum{bias[pair]} * kBiasUnit;
    const size_t others = classes - 1;
    uint32_t first = 0;
    for (uint32_t own = 0; own < classes; ++own) {
      // In blocks, so that a pair's sum stays in a register while it takes all of their kernels.
      for (uint32_t left = counts[own]; left > 0;) {
        const uint32_t count = smaller(left, kBlock);
        measure(row, norm, first, count, kernels);
        for (uint32_t other = 0; other < others; ++other) {
          Sum& sum = sums[other < own ? pair_index(other, own, classes)
                                      : pair_index(own, other + 1, classes)];
          sum = add_terms(sum, kernels, coefficients + (first * others) + other, count);
        }
        first += count;
        left -= count;
      }
    }
    return label_of(sums);
  }

 private:
  Sum add_terms(Sum sum, const Kernel* kernels, const Coefficient* coefficient,
                size_t count) const {
    const size_t stride = classes - 1;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; ++i) {
      if constexpr (kIsFloat<T>) {
        sum += Sum{kernels[i]} * Sum{coefficient[i * stride]};
      } else {
        sum += isa::long_product(kernels[i], coefficient[i * stride]);
      }
    }
    return sum;
  }

  /// Writes the kernels of `count` vectors. In integers |a - b|^2 is |a|^2 + |b|^2 - 2 a . b.
  [[gnu::noinline]] void measure(const T* row, Distance norm, uint32_t first, uint32_t count,
                                 Kernel* kernels) const {
    if constexpr (kIsFloat<T>) {
      for (uint32_t i = 0; i < count; ++i) {
        kernels[i] = kernel(squared_distance(row, vector(first + i), features));
      }
    } else {
      auto* words = reinterpret_cast<uint32_t*>(kernels);
      dots(row, vector(first), features, count, words);
      const Rbf own = *this;  // A copy can stay in registers while `words` is written.
      const uint32_t* const lengths = norms + first;
      const auto to_exponents = [&] {
        for (size_t i = 0; i < count; ++i)
          words[i] = own.exponent(norm + lengths[i] - (2 * words[i]));
      };
      // The same call twice, so that the compiler moves `exponent`'s test of the shift out of the
      // loop. NOLINTNEXTLINE(bugprone-branch-clone, misc-redundant-expression)
      own.shift >= 32 ? to_exponents() : to_exponents();
      negative_exp2_in_place(words, count);
    }
  }
};

}  // namespace harcore
