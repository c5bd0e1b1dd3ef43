#include "host/classifier.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "host/row_groups.hpp"

namespace harcore::host {

void Classifier::each_row(const Rows& rows, const Batch& batch,
                          const std::function<void(size_t, Frame&)>& use) {
  const RowGroups groups(*transform_, rows, 1);
  run_in_slices(batch, rows.count, grain_for(cost()), [&](WorkQueue& queue) {
    const std::scoped_lock lock(*mutex_);
    require_ready();
    queue.run_slice(1, [&] {
      groups.run(queue, [&](const float* row, size_t index, uint32_t /*count*/) {
        Frame frame;
        frame.row = row;
        use(index, frame);
      });
    });
  });
}

void Classifier::predict(const Rows& rows, Label* labels, const Batch& batch) {
  each_row(rows, batch, [&](size_t i, Frame& frame) {
    run(frame);
    labels[i] = frame.label;
  });
}

void Classifier::learn_rows(const Rows& rows, const Label* labels, Label* predicted,
                            const Batch& batch) {
  each_row(rows, batch, [&](size_t i, Frame& frame) {
    frame.taught = labels[i];
    run(frame);
    if (predicted != nullptr) predicted[i] = frame.label;
  });
}

void Classifier::class_scores(const Rows& rows, uint32_t classes, float* scores,
                              const Batch& batch) {
  // Another thread may teach it more classes meanwhile.
  std::vector<float> all(most_classes_);
  each_row(rows, batch, [&](size_t i, Frame& frame) {
    frame.scores = all.data();
    score(frame);
    std::copy_n(all.begin(), classes, scores + (i * classes));
  });
}

void Classifier::judge_rows(const Rows& rows, const Evidence& blank, const Batch& batch,
                            const OnJudged& use) {
  each_row(rows, batch, [&](size_t i, const Frame& given) {
    judge_one(blank, i, use, [&](Frame& frame) {
      frame.row = given.row;
      judge(frame);
    });
  });
}

void Classifier::decision_values(const Rows& rows, uint32_t count, double* values,
                                 const Batch& batch) {
  std::vector<float> scores(rows.count * count);
  class_scores(rows, count, scores.data(), batch);
  std::copy(scores.begin(), scores.end(), values);
}

}  // namespace harcore::host
