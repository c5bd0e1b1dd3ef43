#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/knn/guarded/teacher.hpp"
#include "harcore/knn/guarded/vote.hpp"
#include "harcore/knn/neighbours.hpp"
#include "harcore/knn/scan.hpp"
#include "harcore/knn/stage.hpp"
#include "harcore/knn/vote.hpp"
#include "harcore/pipeline/stage.hpp"

namespace harcore {

/// The kNN with the guarded scheme.
template <class T, class Build>
class GuardedStage : public KnnStageBase<T> {
 public:
  static constexpr SectionSet kConstants =
      set_of(Section::kKnn, Section::kFactory, Section::kStillness);
  static constexpr SectionSet kStreamState = set_of(Section::kHistoryState);
  static constexpr SectionSet kLearned = set_of(Section::kWearerState, Section::kClassNames);

  static bool is_in(const Sections& sections) {
    return sections.holds<T>(Section::kKnn) && sections.has(Section::kFactory);
  }

  template <class Image>
  [[gnu::cold]] bool read(const Image& sections, Shape& shape) {
    return this->read_config(sections, shape, config_) && teacher_.read(sections, config_, shape);
  }

  template <class Use>
  void each_option(const Use& use) const {
    if (config_.metric == Metric::kManhattan) use(kManhattanOption);
    if (config_.weights != Weights::kSteep) use(kAnyWeightsOption);
    if (!teacher_.takes_integers()) use(kFloatFeaturesOption);
  }

  void attach(Arena& arena) {
    teacher_.attach(arena);
    neighbours_.attach(config_.k, config_.metric, arena);
    scan_.attach(config_.capacity, arena);
    vote_.attach(config_, arena);
  }

  void run(Frame& frame) {
    teacher_.expect(frame);
    scan_.find(teacher_.stores(), this->row_of(frame), neighbours_);
    frame.label = guarded_vote(vote_, neighbours_, frame.evidence);
    teacher_.template take<kHas<kFloatFeaturesOption>>(frame, this->row_of(frame));
  }

  void judge(Frame& frame) { run(frame); }

  void score(Frame& frame) {
    run(frame);
    frame.classes = teacher_.classes();
    vote_.class_scores(frame.classes, frame.scores);
  }

  void reset() { teacher_.reset(); }
  void save(Section section, Writer& out) const { teacher_.save(section, out); }
  [[nodiscard]] size_t most_saved(Section section) const { return teacher_.most_saved(section); }

  bool restore(const Sections& sections, uint32_t classes, bool apply) {
    return teacher_.restore(sections, classes, apply);
  }

  template <class Use>
  harcore_status with_teacher(const Use& use) {
    return use(teacher_);
  }
  [[nodiscard]] const Teacher<T>& teacher() const { return teacher_; }
  [[nodiscard]] const KnnConfig& config() const { return config_; }

 private:
  template <KnnOption O>
  static constexpr bool kHas = Build::has(option_part(Role::kClassifier, O));

  KnnConfig config_{};
  Teacher<T> teacher_;
  Neighbours<T, TwoStores<T>> neighbours_;
  ScanBy<kHas<kManhattanOption>> scan_;
  Vote<T, kHas<kAnyWeightsOption>> vote_;
};

}  // namespace harcore
