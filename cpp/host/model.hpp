#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "harcore/features/affine_stages.hpp"
#include "harcore/format/image.hpp"
#include "host/batch.hpp"
#include "host/buffer.hpp"
#include "host/checks.hpp"
#include "host/features/sample_stream.hpp"
#include "host/kept_sections.hpp"
#include "host/knn/classifier.hpp"
#include "host/model_mutex.hpp"
#include "host/predictor.hpp"
#include "host/transform.hpp"

namespace harcore::host {

/// Samples of the caller's: checked floats or doubles, or else sensor counts.
struct Samples {
  Rows reals;
  const int16_t* counts;

  [[nodiscard]] Samples part(size_t begin, size_t end) const {
    if (counts == nullptr) return {reals.part(begin, end), nullptr};
    return {{nullptr, nullptr, end - begin, reals.width}, counts + (begin * reals.width)};
  }
};

/// A model that owns its memory and that any number of threads may use.
///
/// Bad input throws std::invalid_argument before anything changes. Batch calls lock the model for a
/// slice of time at once, so another thread's call may fall between two of their rows.
class Model {
 public:
  /// Copies the sections. Without a saved state a kNN is empty, and `seed` starts its generator.
  Model(const simd::Kernels& kernels, const Sections& sections, uint32_t classes, uint32_t seed);

  [[nodiscard]] const Stages& stages() const { return stages_; }
  [[nodiscard]] const simd::Kernels& kernels() const { return *kernels_; }
  [[nodiscard]] const Transform& transform() const { return transform_; }

  /// Each throws std::invalid_argument if the model has the other kind of classifier.
  [[nodiscard]] KnnClassifier& knn() const;
  [[nodiscard]] const Predictor& predictor() const;

  /// Methods marked "locked" need the caller to hold this exclusively. The rest lock it themselves.
  ModelMutex& mutex() { return mutex_; }

  /// Locked. `row` has a count of one, here and below.
  Label predict_one(const Rows& row);
  /// Locked.
  void learn_one(const Rows& row, Label label);
  /// Locked. Appends a label for each window that ends.
  void push_locked(const Samples& samples, Label label, std::vector<Label>& predicted);
  /// Locked.
  void reset();
  /// Locked. Writes a state section, if the model has it.
  void write_section(Section section, Writer& out) const;

  /// Locked. What the core needs on any machine: the constant sections and its working memory.
  [[nodiscard]] size_t core_bytes() const;
  /// Locked. What this object holds, the host's accelerators included.
  [[nodiscard]] size_t host_bytes() const;

  void check_samples(const Rows& samples) const;

  void predict(const Rows& rows, Label* labels, const Batch& batch);
  /// The predictor's scores.
  void score(const Rows& rows, double* scores, const Batch& batch) const;
  void push(const Samples& samples, Label label, std::vector<Label>& predicted, const Batch& batch);

 private:
  class Classifying;

  void open_classifier(uint32_t classes, uint32_t seed);
  Label classify(const Rows& row, Label label);
  template <class Use>
  void feed_predictor(const Rows& rows, const Batch& batch, const Use& use) const;

  const simd::Kernels* kernels_;
  ModelMutex mutex_;
  KeptSections constants_;
  Stages stages_;
  Transform transform_;
  std::unique_ptr<KnnClassifier> knn_;
  std::unique_ptr<Predictor> predictor_;
  std::unique_ptr<SampleStream> stream_;
  Buffer<float> row_;
  Memory predictor_scratch_;
};

}  // namespace harcore::host
