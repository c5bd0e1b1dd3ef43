#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "harcore/arena.hpp"
#include "harcore/features/affine_stages.hpp"
#include "harcore/format/bytes.hpp"
#include "harcore/label.hpp"
#include "simd/kernels.hpp"

namespace harcore::host {

/// A classifier that never changes, on the host's vectors. It gives the core's labels.
///
/// Rows are what the affine stage gave, so an integer model's are whole numbers within its limit.
class Predictor {
 public:
  struct Shape {
    uint32_t classes;
    uint32_t scores;
    size_t cost;                ///< Roughly, multiply-adds for a row.
    size_t core_scratch_bytes;  ///< What the portable core needs beside the row.
    size_t host_bytes;
  };

  Predictor() = default;
  Predictor(const Predictor&) = delete;
  Predictor& operator=(const Predictor&) = delete;
  virtual ~Predictor() = default;

  [[nodiscard]] virtual Shape shape() const = 0;

  /// For a call of up to `count` rows, which is at most simd::kGroupQueries.
  [[nodiscard]] virtual size_t scratch_bytes(uint32_t count) const = 0;

  virtual void predict(const float* rows, uint32_t count, Label* labels, void* scratch) const = 0;

  /// An SVM's decision values, or a forest's class shares.
  virtual void score(const float* rows, uint32_t count, double* scores, void* scratch) const = 0;
};

// Each gives null if its section is malformed. The section must outlive the predictor.

std::unique_ptr<Predictor> make_linear(const simd::Kernels& kernels, const Stages& stages,
                                       Bytes section);
std::unique_ptr<Predictor> make_rbf(const simd::Kernels& kernels, const Stages& stages,
                                    Bytes section);
std::unique_ptr<Predictor> make_forest(const simd::Kernels& kernels, const Stages& stages,
                                       Bytes section);

/// Reads a `Core<T>` for the model's number type, and builds a `Host<T>` on it.
template <template <class> class Core, template <class> class Host>
std::unique_ptr<Predictor> make_predictor(const simd::Kernels& kernels, const Stages& stages,
                                          Bytes section) {
  return with_number_type(stages.type, [&](auto zero) -> std::unique_ptr<Predictor> {
    Core<decltype(zero)> core{};
    if (!read_classifier(section, stages.limit, core)) return nullptr;
    return std::make_unique<Host<decltype(zero)>>(kernels, core);
  });
}

/// The bytes of a `Scratch` that is built from (owner, count, arena).
template <class Scratch, class Owner>
size_t bytes_of(const Owner& owner, uint32_t count) {
  Arena counter;
  const Scratch layout(owner, count, counter);
  return counter.used();
}

}  // namespace harcore::host
