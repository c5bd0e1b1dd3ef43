#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <stdexcept>

#include "host/batch.hpp"
#include "host/stage.hpp"
#include "host/transform.hpp"

namespace harcore::host {

/// Thrown when another thread taught the model a class that the caller has made no room for.
class UnexpectedClass : public std::runtime_error {
 public:
  UnexpectedClass() : std::runtime_error("the model learned a new class during the call") {}
};

/// The classifier role on the host, which also takes batches of a caller's rows. Those calls take
/// the model's mutex themselves. Here they give `run` or `score` one row at a time, and a kernel
/// overrides them with quicker ways.
class Classifier : public Stage {
 public:
  explicit Classifier(const Context& context)
      : Stage(context),
        transform_(context.transform),
        mutex_(context.mutex),
        most_classes_(context.shape->classes),
        width_(context.shape->width) {}

  /// Makes room for labels below `count`.
  virtual void reserve_classes(uint32_t /*count*/) {}
  /// Throws std::invalid_argument if it cannot yet give a label.
  virtual void require_ready() const {}
  /// As `run`, when no label is wanted.
  virtual void learn(Frame& frame) { run(frame); }

  virtual void predict(const Rows& rows, Label* labels, const Batch& batch);
  /// For rows that the transform accepts. With `predicted`, tests each row before learning it.
  virtual void learn_rows(const Rows& rows, const Label* labels, Label* predicted,
                          const Batch& batch);
  /// For each row, the scores that a device gives the first `classes` classes.
  void class_scores(const Rows& rows, uint32_t classes, float* scores, const Batch& batch);

  using OnJudged = std::function<void(size_t row, Frame& frame)>;
  /// Calls `use`, from any thread, with each row as `judge` leaves it. `blank.costs` has room for
  /// `blank.classes` costs for each row.
  virtual void judge_rows(const Rows& rows, const Evidence& blank, const Batch& batch,
                          const OnJudged& use);

  /// What scikit-learn's estimator would give for each row: by default, a score for each class.
  [[nodiscard]] virtual uint32_t value_count(uint32_t classes) const { return classes; }
  virtual void decision_values(const Rows& rows, uint32_t count, double* values,
                               const Batch& batch);

 protected:
  [[nodiscard]] const Transform& transform() const { return *transform_; }
  [[nodiscard]] ModelMutex& mutex() const { return *mutex_; }
  /// Of a row after the transform.
  [[nodiscard]] uint32_t width() const { return width_; }

  /// One row of `judge_rows`, whose frame `fill` fills in.
  template <class Fill>
  static void judge_one(Evidence evidence, size_t row, const OnJudged& use, const Fill& fill) {
    evidence.costs += row * evidence.classes;
    Frame frame;
    frame.evidence = &evidence;
    fill(frame);
    use(row, frame);
  }

 private:
  void each_row(const Rows& rows, const Batch& batch,
                const std::function<void(size_t, Frame&)>& use);

  const Transform* transform_;
  ModelMutex* mutex_;
  uint32_t most_classes_;
  uint32_t width_;
};

}  // namespace harcore::host
