#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/decision/events.hpp"
#include "harcore/decision/evidence.hpp"
#include "harcore/decision/smoother.hpp"
#include "harcore/decision/spread.hpp"
#include "harcore/decision/stillness.hpp"
#include "harcore/pipeline/stage.hpp"

namespace harcore {

/// What is known of one window before any smoothing, beside its classes' costs.
struct Assessment {
  /// log2 of how much less familiar it is than a new wearer's usual window, as log2_fixed.
  int32_t novelty;
  int32_t motion;
};

/// The last word on one window.
struct Decision {
  uint32_t label;       ///< Or kNoLabel before the first.
  uint32_t confidence;  ///< Out of kCertain, in the likeliest class even if that was rejected.
  int32_t novelty;      ///< Averaged over the last few windows.
};

/// The constants that training chose. They stay in the model image, in this order.
struct DecisionRules {
  static constexpr int32_t kLargestNovelty = 1 << 21;
  static constexpr int32_t kLeastNovelty = -4 * (1 << kLog2Bits);
  /// As a threshold.
  static constexpr int32_t kRejectsNothing = INT32_MAX;

  uint32_t unknown;    ///< One of the classes, or kUnknown.
  Cost change;         ///< What a change of class costs.
  uint32_t sharpness;  ///< For confidence_of.
  uint32_t offline_sharpness;
  int32_t novelty_rate;
  int32_t usual_spread;   ///< ClassSpread::log_sum, one deviation out in every feature.
  int32_t usual_novelty;  ///< What is taken from the sum of both logarithms.
  int32_t most_novelty;
  int32_t threshold;

  [[nodiscard, gnu::cold]] bool is_safe(uint32_t classes) const {
    const auto within = [](int32_t value, int32_t lowest, int32_t highest) {
      return value >= lowest && value <= highest;
    };
    return (unknown < classes || unknown == kUnknown) && within(change, 0, kLargestCost) &&
           sharpness - 1 < UINT16_MAX && offline_sharpness - 1 < UINT16_MAX &&
           within(novelty_rate, 1, 256) && within(usual_spread, -kLargestCost, kLargestCost) &&
           within(usual_novelty, -kLargestCost, kLargestCost) &&
           within(most_novelty, kLeastNovelty, kLargestNovelty);
  }
};

/// Smooths the classifier's costs, rejects what is unfamiliar, and finds events.
template <class Build>
class DecisionStage : public Stage {
 public:
  static constexpr Role kRole = Role::kDecision;
  static constexpr SectionSet kConstants = set_of(Section::kDecision, Section::kStillness);
  static constexpr SectionSet kStreamState = set_of(Section::kDecisionState);

  static bool is_in(const Sections& sections) { return sections.has(Section::kDecision); }

  template <class Image>
  [[gnu::cold]] bool read(const Image& sections, Shape& shape) {
    auto reader = sections.reader(Section::kDecision);
    integers_ = shape.input.type == NumberType::kInt16;
    reader.require(reader.word() == (integers_ ? 1U : 0U) && shape.form == Shape::Form::kLabels);
    spread_.features = reader.word_in(shape.features, shape.features);
    room_ = shape.classes = smaller<uint32_t>(shape.classes, kUnknown);
    evidence_.trained = reader.word_in(shape.learns ? 1 : room_, room_);
    rules_ = reader.template array<DecisionRules>(1);
    priors_ = reader.template array<Cost>(evidence_.trained);
    shortest_ = reader.template array<uint16_t>(evidence_.trained + 1);
    spread_.read(reader, evidence_.trained, integers_);
    for (uint32_t c = 0; !reader.failed() && c < evidence_.trained; ++c) {
      reader.require(priors_[c] >= -kLargestCost && priors_[c] <= kLargestCost);
    }
    // Each window stands for the step around its centre.
    step_ = shape.input.step;
    first_sample_ = (larger(shape.input.size, step_) - step_) / 2;
    return reader.complete_and([&] { return rules_->is_safe(evidence_.trained); }) &&
           evidence_.trained <= room_ && stillness_.read(sections, shape);
  }

  template <class Use>
  void each_option(const Use& use) const {
    use(integers_ ? kIntegerFeatures : kFloatFeatures);
  }

  /// `events` is how many are kept unread.
  void attach(Arena& arena, uint32_t events = kEventsOnADevice) {
    evidence_.costs = arena.take<Cost>(room_);
    smoother_ = {arena.take<Cost>(room_), 0};
    events_ = {arena.take<Event>(events), events, 0, {}};
  }

  Evidence* evidence() {
    evidence_.classes = room_;
    return &evidence_;
  }

  void run(Frame& frame) {
    Assessment own = assess(frame);
    const Label best = smoother_.step(evidence_.costs, evidence_.classes, priors_,
                                      evidence_.trained, rules_->change);
    own.novelty = average_.add(own.novelty, rules_->novelty_rate);
    conclude(best, confidence_of(smoother_.totals, evidence_.classes, rules_->sharpness), own);
    frame.label = static_cast<Label>(latest_.label);
  }

  /// For a frame that the classifier has judged. It also makes the classifier's label the cheapest,
  /// so that with no smoothing ties go the classifier's way.
  [[nodiscard]] Assessment assess(const Frame& frame) const {
    const Evidence& evidence = *frame.evidence;
    Cost least = evidence.costs[frame.label];
    for (uint32_t c = 0; c < evidence.classes; ++c) {
      if (c != frame.label) least = smaller(least, evidence.costs[c] - 1);
    }
    evidence.costs[frame.label] = least;
    const Assessment own = measure(frame);
    return {smaller(own.novelty, rules_->most_novelty), own.motion};
  }

  /// A judged window's own novelty, which is at least the cap if it is too still. Past the cap it
  /// still rises, slowly, so that one device can be put right while another is wrong.
  [[nodiscard]] int32_t novelty_of(const Frame& frame) const {
    const Assessment own = measure(frame);
    const int32_t excess = own.novelty - rules_->most_novelty;
    if (stillness_.too_still(own.motion, frame.label) || excess > 0) {
      return rules_->most_novelty + (larger<int32_t>(excess, 0) / 4);
    }
    return own.novelty;
  }

  [[nodiscard]] int32_t most_familiar() const { return rules_->threshold; }

  /// Rejects the smoothed label or keeps it, and follows the events.
  const Decision& conclude(Label best, uint32_t confidence, Assessment smoothed) {
    const bool rejected =
        rules_->threshold != DecisionRules::kRejectsNothing &&
        (smoothed.novelty > rules_->threshold || stillness_.too_still(smoothed.motion, best));
    latest_ = {rejected ? rules_->unknown : best, confidence, smoothed.novelty};
    events_.add(
        static_cast<Label>(latest_.label), confidence, first_sample_, step_, [this](Label label) {
          return label == rules_->unknown ? 0U
                                          : shortest_[smaller<uint32_t>(label, evidence_.trained)];
        });
    return latest_;
  }

  [[nodiscard]] const DecisionRules& rules() const { return *rules_; }
  [[nodiscard]] const Cost* priors() const { return priors_; }
  [[nodiscard]] uint32_t trained() const { return evidence_.trained; }
  [[nodiscard]] const Decision& latest() const { return latest_; }
  EventQueue& events() { return events_; }

  void reset() {
    smoother_.classes = 0;
    average_ = {};
    events_.reset();
  }

  void save(Section section, Writer& out) const {
    if (section != Section::kDecisionState) return;
    out.array(&latest_, 1);
    out.array(&average_, 1);
    out.array(&events_.now, 1);
    for (uint32_t i = 0; i < events_.now.count; ++i) out.array(&events_.at(i), 1);
    out.word(smoother_.classes);
    out.array(smoother_.totals, smoother_.classes);
  }

  /// Without the section the stream stays as it is.
  bool restore(const Sections& sections, uint32_t classes, bool apply) {
    if (!sections.has(Section::kDecisionState)) return true;
    const auto is_label = [&](uint32_t label) {
      return label < larger(classes, evidence_.trained);
    };
    Reader reader(sections[Section::kDecisionState]);
    const auto* latest = reader.array<Decision>(1);
    const auto* average = reader.array<NoveltyAverage>(1);
    const auto* now = reader.array<EventQueue::Progress>(1);
    if (reader.failed() || now->count > events_.room) return false;
    const auto* events = reader.array<Event>(now->count);
    const uint32_t count = reader.word_in(0, room_);
    const auto* totals = reader.array<Cost>(count);
    reader.require(
        now->newest_is_open <= smaller<uint32_t>(now->count, 1) &&
        now->run.windows <= Event::kMostWindows &&
        (now->brief_until == 0 ||
         (is_label(now->longest.label) && now->longest.windows <= Event::kMostWindows)) &&
        (is_label(latest->label) || latest->label == kUnknown || latest->label == kNoLabel) &&
        magnitude(int64_t{average->value}) <= DecisionRules::kLargestNovelty);
    for (uint32_t i = 0; !reader.failed() && i < now->count; ++i) {
      reader.require(is_label(events[i].label) && events[i].windows <= Event::kMostWindows);
    }
    for (uint32_t c = 0; !reader.failed() && c < count; ++c) reader.require(totals[c] >= 0);
    if (!reader.complete() || !apply) return reader.complete();
    latest_ = *latest;
    average_ = *average;
    events_.now = *now;
    for (uint32_t i = 0; i < now->count; ++i) events_.at(i) = events[i];
    smoother_.classes = count;
    for (uint32_t c = 0; c < count; ++c) smoother_.totals[c] = totals[c];
    return true;
  }

 private:
  enum Option : uint8_t { kFloatFeatures, kIntegerFeatures };

  template <Option O>
  static constexpr bool kHas = Build::has(option_part(kRole, O));
  static constexpr uint32_t kEventsOnADevice = 8;

  /// Before the cap on novelty.
  [[nodiscard]] Assessment measure(const Frame& frame) const {
    if constexpr (kHas<kIntegerFeatures>) {
      if (integers_) return measure(frame, static_cast<const int32_t*>(frame.features));
    }
    if constexpr (kHas<kFloatFeatures>)
      return measure(frame, static_cast<const float*>(frame.features));
    return {};
  }

  template <class Feature>
  Assessment measure(const Frame& frame, const Feature* features) const {
    const Evidence& evidence = *frame.evidence;
    // What the wearer has taught is familiar, however far it is from the class that training saw.
    int32_t spread = rules_->usual_spread;
    if (frame.label < evidence.trained) {
      const int32_t measured = spread_.log_sum(features, frame.label);
      if (measured < spread || !evidence.is_wearers) spread = measured;
    }
    const int32_t novelty = evidence.log_distance + spread - rules_->usual_novelty;
    return {larger(novelty, DecisionRules::kLeastNovelty), stillness_.motion(features)};
  }

  const DecisionRules* rules_ = nullptr;
  const Cost* priors_ = nullptr;
  /// The windows that make an event, for each trained class and then for any other.
  const uint16_t* shortest_ = nullptr;
  ClassSpread spread_{};
  Stillness stillness_;
  Evidence evidence_{};
  Smoother smoother_{};
  NoveltyAverage average_{};
  EventQueue events_{};
  Decision latest_{kNoLabel, 0, 0};
  uint32_t room_ = 0;
  uint32_t step_ = 0;
  uint32_t first_sample_ = 0;
  bool integers_ = false;
};

}  // namespace harcore
