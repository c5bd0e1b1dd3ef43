#include "host/decision/decider.hpp"

#include <algorithm>

#include "host/features/steps.hpp"

namespace harcore::host {
namespace {

void take_ended(EventQueue& queue, std::vector<Event>& into) {
  Event event{};
  for (bool ended = false; queue.next(event, ended);) {
    if (ended) into.push_back(event);
  }
}

/// Calls `use(begin, end)` for each run of windows that are in one recording.
template <class Use>
void each_recording(const int64_t* recordings, size_t count, const Use& use) {
  for (size_t begin = 0, end = 0; begin < count; begin = end) {
    while (end < count && recordings[end] == recordings[begin]) ++end;
    use(begin, end);
  }
}

}  // namespace

void smooth(const Assessed& windows, const Cost* priors, uint32_t trained, Cost change,
            bool offline, Cost* totals) {
  const size_t classes = windows.classes;
  std::vector<Cost> own(classes);
  const auto step = [&](Smoother& smoother, size_t i) {
    smoother.step(windows.costs + (i * classes), windows.classes, priors, trained, change);
  };
  each_recording(windows.recordings, windows.count, [&](size_t begin, size_t end) {
    Smoother forward{own.data(), 0};
    for (size_t i = begin; i < end; ++i) {
      step(forward, i);
      std::copy(own.begin(), own.end(), totals + (i * classes));
    }
    // The cheapest way through a window is the cheapest to it and the cheapest on from it. That
    // gives the labels of Viterbi's trace back, and the margins too.
    Smoother backward{own.data(), 0};
    for (size_t i = end; offline && i-- > begin;) {
      Cost* both = totals + (i * classes);
      for (uint32_t c = 0; c < classes; ++c) both[c] += backward.behind(c, change);
      Smoother::settle(both, windows.classes);
      step(backward, i);
    }
  });
}

void average_novelty(const Assessed& windows, int32_t rate, bool offline, int32_t* averages) {
  each_recording(windows.recordings, windows.count, [&](size_t begin, size_t end) {
    NoveltyAverage forward{};
    for (size_t i = begin; i < end; ++i) {
      averages[i] = forward.add(windows.assessments[i].novelty, rate);
    }
    NoveltyAverage backward{};
    for (size_t i = end; offline && i-- > begin;) {
      averages[i] = (averages[i] + backward.add(windows.assessments[i].novelty, rate)) / 2;
    }
  });
}

Decider::Decider(const Core& stage, const Context& context)
    : Stage(context),
      kernels_(context.kernels),
      unattached_(stage),
      live_(stage),
      // One more, for the event that has not ended.
      memory_(allocate_for([&](Arena& arena) { live_.attach(arena, kEventsKept + 1); })),
      units_(context.shape->input.type == NumberType::kInt16 ? context.shape->units : nullptr) {}

std::vector<Event> Decider::pop_events() {
  std::vector<Event> events;
  take_ended(live_.events(), events);
  if (events.size() > kEventsKept) events.erase(events.begin());
  return events;
}

void Decider::assess(Classifier& classifier, const Rows& rows, const Assessed& out,
                     const Batch& batch) const {
  const Evidence blank{out.costs, out.classes, unattached_.trained(), 0, false};
  classifier.judge_rows(rows, blank, batch, [&](size_t i, Frame& frame) {
    thread_local std::vector<float> floats;
    thread_local std::vector<int32_t> integers;
    const Rows row = rows.part(i, i + 1);
    if (units_ == nullptr) {
      floats.resize(row.width);
      frame.features = row.as_floats(floats.data());
    } else {
      integers.resize(row.width);
      write_steps(*kernels_, row, units_, integers.data());
      frame.features = integers.data();
    }
    // Another thread may have taught a class that the caller has no room for.
    if (frame.label >= out.classes) throw UnexpectedClass();
    out.assessments[i] = unattached_.assess(frame);
  });
}

std::vector<Event> Decider::decide(const Assessed& windows, bool offline,
                                   Decision* decisions) const {
  Core stage = unattached_;
  const Memory memory = allocate_for([&](Arena& arena) { stage.attach(arena); });
  const uint32_t sharpness = offline ? stage.rules().offline_sharpness : stage.rules().sharpness;
  std::vector<Cost> totals(windows.count * windows.classes);
  std::vector<int32_t> novelties(windows.count);
  smooth(windows, stage.priors(), stage.trained(), stage.rules().change, offline, totals.data());
  average_novelty(windows, stage.rules().novelty_rate, offline, novelties.data());
  std::vector<Event> events;
  each_recording(windows.recordings, windows.count, [&](size_t begin, size_t end) {
    stage.events().now.run.stream = static_cast<uint32_t>(windows.recordings[begin]);
    for (size_t i = begin; i < end; ++i) {
      const Cost* own = &totals[i * windows.classes];
      const auto best = static_cast<Label>(std::min_element(own, own + windows.classes) - own);
      decisions[i] = stage.conclude(best, confidence_of(own, windows.classes, sharpness),
                                    {novelties[i], windows.assessments[i].motion});
      take_ended(stage.events(), events);
    }
    stage.reset();
    take_ended(stage.events(), events);
  });
  return events;
}

}  // namespace harcore::host
