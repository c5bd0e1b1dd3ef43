#pragma once

#include <cstddef>
#include <memory>

#include "harcore/knn/guarded/teacher.hpp"
#include "host/knn/classifier.hpp"

namespace harcore::host {

/// The guarded kNN. The core's Teacher keeps the two stores, and the base class searches one copy
/// of all their rows that vote. The caller of these holds the model's mutex: see Teacher.
class GuardedClassifier : public KnnClassifier {
 public:
  using KnnClassifier::KnnClassifier;

  virtual harcore_status learn_last(Label label, size_t samples) = 0;
  [[nodiscard]] virtual harcore_taught last_taught() const = 0;
  [[nodiscard]] virtual uint32_t bouts() const = 0;
  virtual harcore_status undo() = 0;
  virtual void forget(Label label) = 0;
  [[nodiscard]] virtual bool is_taught(Label label) const = 0;
};

/// `teacher` has been read, but not attached.
template <class T>
std::unique_ptr<Stage> make_guarded(const KnnConfig& config, const Teacher<T>& teacher,
                                    const Context& context);

}  // namespace harcore::host
