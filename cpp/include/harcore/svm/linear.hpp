#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/label.hpp"
#include "harcore/numeric/dot.hpp"
#include "harcore/numeric/number_type.hpp"
#include "harcore/svm/multiclass.hpp"

namespace harcore {

/// Any classifier whose scores are linear in the features. The arrays stay in the model image.
template <class T>
struct Linear {
  /// Loading checks that |bias| + limit * sum |weight| < 2^31 for each score, where the affine
  /// stage keeps every input within the limit.
  using Sum = ByNumberType<T, float, int32_t>;
  using Total = ByNumberType<T, float, int64_t>;

  uint32_t features;
  uint32_t classes;
  Multiclass multiclass;
  const Sum* bias;
  const float* scale;  ///< What one unit of each score is worth; not needed for a label.
  const T* weights;    ///< A padded row for each score.

  [[nodiscard]] uint32_t scores() const { return score_count(multiclass, classes); }

  [[nodiscard, gnu::noinline]] Sum score(const T* row, uint32_t index) const {
    return dot(row, weights_of(index), features, bias[index]);
  }

  [[nodiscard]] const T* weights_of(size_t index) const {
    return weights + (index * padded<T>(features));
  }

  [[nodiscard]] Label predict(const T* row) const {
    return decide<Total>(multiclass, classes, [&](uint32_t index) { return score(row, index); });
  }

  /// Writes a score for each class, and returns the label. `sum(index)` is as `score` gives it.
  template <class SumOf>
  Label class_scores(const SumOf& sum, float* out) const {
    write_class_scores(
        multiclass, classes, [&](uint32_t i) { return static_cast<float>(sum(i)) * scale[i]; },
        out);
    return decide<Total>(multiclass, classes, sum);
  }

  /// The same for the decision stage.
  template <class SumOf>
  Label judge(const SumOf& sum, Evidence& out) const {
    write_costs(multiclass, classes, [&](uint32_t i) { return to_cost(sum(i), scale[i]); }, out);
    return decide<Total>(multiclass, classes, sum);
  }
};

}  // namespace harcore
