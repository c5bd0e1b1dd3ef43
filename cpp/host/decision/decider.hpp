#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "harcore/pipeline/stages.hpp"
#include "host/batch.hpp"
#include "host/buffer.hpp"
#include "host/classifier.hpp"
#include "host/stage.hpp"

namespace harcore::host {

/// Windows that have been assessed but not yet decided. `costs` has a row of `classes` for each.
struct Assessed {
  Cost* costs;
  Assessment* assessments;
  size_t count;
  uint32_t classes;
  const int64_t* recordings;  ///< Each one's. The stream is reset where this changes.
};

/// Writes each window's settled totals: see Smoother. With `offline` they heed later windows too.
void smooth(const Assessed& windows, const Cost* priors, uint32_t trained, Cost change,
            bool offline, Cost* totals);
/// The same for NoveltyAverage.
void average_novelty(const Assessed& windows, int32_t rate, bool offline, int32_t* averages);

/// The core's decision stage with a longer queue of events, which also decides whole recordings.
class Decider final : public Stage {
 public:
  using Core = DecisionStage<AnyModel>;

  /// The events that have ended and are kept until they are read.
  static constexpr uint32_t kEventsKept = 64;

  Decider(const Core& stage, const Context& context);

  using Stage::run;
  void run(Frame& frame) override { live_.run(frame); }
  Evidence* evidence() override { return live_.evidence(); }
  [[nodiscard]] int32_t novelty_of(const Frame& frame) const override {
    return live_.novelty_of(frame);
  }
  [[nodiscard]] int32_t most_familiar() const override { return live_.most_familiar(); }
  void reset() override { live_.reset(); }
  void save(Section section, Writer& out) const override { live_.save(section, out); }
  bool restore(const Sections& sections, uint32_t classes, bool apply) override {
    return live_.restore(sections, classes, apply);
  }
  [[nodiscard]] size_t bytes() const override { return sizeof(*this) + memory_.bytes(); }

  /// The caller holds the model's mutex for these two.
  [[nodiscard]] const Core& core() const { return live_; }
  std::vector<Event> pop_events();

  // The rest leave the live stream alone.

  void assess(Classifier& classifier, const Rows& rows, const Assessed& out,
              const Batch& batch) const;

  /// Gives what `run` would, unless `offline`. An event's `stream` is its recording.
  std::vector<Event> decide(const Assessed& windows, bool offline, Decision* decisions) const;

 private:
  const simd::Kernels* kernels_;
  Core unattached_;
  Core live_;
  Memory memory_;
  const float* units_;
};

}  // namespace harcore::host
