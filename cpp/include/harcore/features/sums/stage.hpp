#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/features/sums/centred.hpp"
#include "harcore/features/sums/exact.hpp"
#include "harcore/features/sums/measures.hpp"
#include "harcore/features/sums/plan.hpp"
#include "harcore/pipeline/stage.hpp"
#include "harcore/signal/stage.hpp"

namespace harcore::sums {

[[gnu::cold, gnu::noinline]] inline bool all_below(const uint16_t* values, uint32_t count,
                                                   uint32_t end) {
  while (count > 0 && values[count - 1] < end) --count;
  return count == 0;
}

[[gnu::cold]] inline bool is_safe(const Plan& plan, const Input& input) {
  const bool integers = input.type == NumberType::kInt16;
  const uint32_t shifts = integers ? kMaxShift + 1 : 1;
  bool valid = input.filter == nullptr;
  uint32_t magnitudes = 0;
  for (uint32_t i = 0; valid && i < plan.signal_count; ++i) {
    const Signal& signal = plan.signals[i];
    const bool own_slot = !signal.has(Signal::kIsMagnitude) || signal.slot == magnitudes++;
    valid = (integers ? own_slot : signal.slot < plan.slots) && signal.octaves <= kOctaves &&
            signal.has(Signal::kHasShape) == (signal.octaves > 0) &&
            all_below(signal.channels, 3, input.channels) && all_below(signal.shifts, 3, shifts) &&
            all_below(signal.out, kSignalMeasures, plan.registers);
  }
  for (uint32_t i = 0; valid && i < plan.pair_count; ++i) {
    const Pair& pair = plan.pairs[i];
    valid = larger(pair.a, pair.b) < plan.signal_count &&
            ((uint32_t{plan.signals[pair.a].flags} | plan.signals[pair.b].flags) &
             Signal::kIsMagnitude) == 0 &&
            all_below(pair.out, kPairMeasures, plan.registers);
  }
  for (uint32_t i = 0; valid && i < plan.total_count; ++i) {
    const Total& total = plan.totals[i];
    valid = all_below(total.means, 3, plan.registers) && all_below(total.shifts, 3, shifts) &&
            total.out < plan.registers;
  }
  return valid && (!integers || magnitudes == plan.slots);
}

template <class AnyReader>
[[gnu::cold]] bool read_plan(AnyReader reader, const Input& input, Plan& plan) {
  const bool integers = input.type == NumberType::kInt16;
  plan.features = reader.word_in(1, kMaxFeatures);
  plan.registers = reader.word_in(plan.features, UINT16_MAX);
  plan.slots = reader.word_in(0, 2 * kMaxChannels);
  plan.signal_count = reader.word_in(1, 2 * kMaxChannels);
  plan.pair_count = reader.word_in(0, kMaxFeatures);
  plan.total_count = reader.word_in(0, kMaxFeatures);
  plan.flat_floor = reader.word_in(0, UINT16_MAX);
  plan.signals = reader.template array<Signal>(plan.signal_count);
  plan.pairs = reader.template array<Pair>(plan.pair_count);
  plan.totals = reader.template array<Total>(plan.total_count);
  plan.units = integers ? reader.template bounded<float>(plan.features) : nullptr;
  return reader.complete_and([&] { return is_safe(plan, input); });
}

}  // namespace harcore::sums

namespace harcore {

/// The `standard` or `basic` features, or any of them, from windows of floats or int16.
template <class Value>
class SumsStage : public Stage {
 public:
  static constexpr Role kRole = Role::kFeatures;
  static constexpr SectionSet kConstants = set_of(Section::kSums);

  sums::Plan plan;

  static bool is_in(const Sections& sections) {
    return WindowStage<Value>::is_in(sections) && sections.has(Section::kSums);
  }

  template <class Image>
  [[gnu::cold]] bool read(const Image& sections, Shape& shape) {
    if (!sums::read_plan(sections.reader(Section::kSums), shape.input, plan)) return false;
    window_ = shape.input.windows();
    shape.take_features(plan.features, plan.units);
    return true;
  }

  void attach(Arena& arena) { measures_.attach(plan, window_, arena); }

  void run(Frame& frame) {
    frame.row = frame.features = measures_.run(*static_cast<const WindowOf<Value>*>(frame.window));
  }

 private:
  WindowConfig window_;
  sums::Measures<ByNumberType<Value, sums::CentredSums<Reals<float>>, sums::ExactSums<>>> measures_;
};

}  // namespace harcore
