#pragma once

#include <cstddef>
#include <cstdint>

#include "harcore/arena.hpp"
#include "host/buffer.hpp"
#include "host/classifier.hpp"
#include "host/row_groups.hpp"

namespace harcore::host {

/// The base of the vector kernel for a classifier that never changes, and so needs no lock for a
/// batch. It gives the core's labels and scores.
class Predictor : public Classifier {
 public:
  using Classifier::Classifier;
  using Classifier::run;

  void run(Frame& frame) final {
    predict_group(static_cast<const float*>(frame.row), 1, &frame.label, own_scratch());
  }
  void score(Frame& frame) final {
    score_row(static_cast<const float*>(frame.row), frame, own_scratch());
  }

  void judge(Frame& frame) final { score(frame); }

  void judge_rows(const Rows& rows, const Evidence& blank, const Batch& batch,
                  const OnJudged& use) final {
    each_group(rows, batch, [&](const float* values, size_t first, uint32_t count, void* scratch) {
      for (size_t i = 0; i < count; ++i) {
        judge_one(blank, first + i, use,
                  [&](Frame& frame) { score_row(values + (i * width()), frame, scratch); });
      }
    });
  }

  void predict(const Rows& rows, Label* labels, const Batch& batch) final {
    each_group(
        rows, batch,
        [&](const float* values, size_t first, uint32_t count, void* scratch) {
          predict_group(values, count, labels + first, scratch);
        },
        [&](const float* values, size_t first, uint32_t count, void* scratch) {
          return predict_unchecked(values, count, labels + first, scratch);
        });
  }

  void decision_values(const Rows& rows, uint32_t width, double* out, const Batch& batch) final {
    each_group(rows, batch, [&](const float* values, size_t first, uint32_t count, void* scratch) {
      value_group(values, count, out + (first * width), scratch);
    });
  }

  [[nodiscard]] size_t bytes() const final { return table_bytes() + scratch_bytes(1); }

  /// The memory of its copies of the model.
  [[nodiscard]] virtual size_t table_bytes() const = 0;
  /// For a group of up to `count` rows, which is at most simd::kGroupQueries.
  [[nodiscard]] virtual size_t scratch_bytes(uint32_t count) const = 0;

  virtual void predict_group(const float* rows, uint32_t count, Label* labels,
                             void* scratch) const = 0;
  /// The same for rows that may not be finite, if the kernel would notice, which saves a pass over
  /// them. False leaves them to be checked and given to `predict_group`.
  virtual bool predict_unchecked(const float* /*rows*/, uint32_t /*count*/, Label* /*labels*/,
                                 void* /*scratch*/) const {
    return false;
  }
  /// Decision values, or a forest's class shares.
  virtual void value_group(const float* rows, uint32_t count, double* values,
                           void* scratch) const = 0;
  /// As the core stage's `judge` if the frame has evidence, and otherwise as its `score`.
  virtual void score_row(const float* row, Frame& frame, void* scratch) const = 0;

 protected:
  /// Ends a kernel's constructor.
  void allocate_own_scratch() { scratch_ = Memory(scratch_bytes(1)); }

 private:
  [[nodiscard]] void* own_scratch() const { return scratch_.data(); }

  template <class Use, class... Try>
  void each_group(const Rows& rows, const Batch& batch, const Use& use,
                  const Try&... try_unchecked) const {
    run_in_slices(batch, rows.count, grain_for(cost()), [&](WorkQueue& queue) {
      queue.run_slice(batch.jobs, [&] {
        const RowGroups groups(transform(), rows, simd::kGroupQueries);
        const Memory scratch(scratch_bytes(groups.group()));
        const auto with_scratch = [&](const auto& call) {
          return [&](const float* values, size_t first, uint32_t count) {
            return call(values, first, count, scratch.data());
          };
        };
        groups.run(queue, with_scratch(use), with_scratch(try_unchecked)...);
      });
    });
  }

  Memory scratch_;
};

/// The bytes of a `Scratch` that is built from (owner, count, arena).
template <class Scratch, class Owner>
size_t bytes_of(const Owner& owner, uint32_t count) {
  Arena counter;
  const Scratch layout(owner, count, counter);
  return counter.used();
}

}  // namespace harcore::host
