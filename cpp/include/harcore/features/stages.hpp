#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/features/basic.hpp"
#include "harcore/features/interpreter.hpp"
#include "harcore/features/moments.hpp"
#include "harcore/features/program.hpp"
#include "harcore/pipeline/stage.hpp"
#include "harcore/signal/stage.hpp"

namespace harcore {

/// One more than the highest number that an operand of this kind may be.
[[gnu::cold]] inline uint32_t end_of(Operand kind, const Program& program,
                                     const WindowConfig& window) {
  if (is_slot(kind)) return program.slots;
  if (kind == Operand::kChannel) return window.channels;
  if (kind == Operand::kTrim) return window.size;
  if (kind == Operand::kShift) return kMaxSeriesShift + 1;
  const uint32_t run = registers_in(kind);
  return run == 0 ? UINT32_MAX : larger(program.registers + 1, run) - run;
}

[[gnu::cold]] inline bool is_valid(const Step& step, const Program& program,
                                   const WindowConfig& window, bool float64) {
  if (static_cast<uint32_t>(step.op) >= kOps) return false;
  const Operand* kinds = signature_of(step.op).operands;
  if (kinds[0] == Operand::kUnused) return false;
  const uint32_t operands[4] = {step.out, step.in[0], step.in[1], step.in[2]};
  for (uint32_t i = 0; i < 4; ++i) {
    if (operands[i] >= end_of(kinds[i], program, window)) return false;
    // A slot that is written is no other operand.
    for (uint32_t other = 0; kinds[i] == Operand::kNewSeries && other < 4; ++other) {
      if (other != i && is_slot(kinds[other]) && operands[other] == operands[i]) return false;
    }
  }
  return float64 || !signature_of(step.op).float64_only;
}

[[gnu::cold]] inline bool is_valid(const Program& program, const Input& input) {
  if (input.type == NumberType::kInt16 && (program.scale == nullptr || program.offset != nullptr))
    return false;
  for (uint32_t i = 0; i < program.step_count; ++i) {
    if (!is_valid(program.steps[i], program, input.windows(), input.filter != nullptr))
      return false;
  }
  if (input.filter != nullptr) return program.step_count > 0 && program.fft_size >= kShortestFft;
  return program.step_count > 0 ||
         (program.scale == nullptr && program.offset == nullptr && input.channels % kAxes == 0 &&
          program.features == BasicFeatures::count(input.channels));
}

template <class AnyReader>
[[gnu::cold]] bool read_program(AnyReader reader, const Input& input, Program& program) {
  const WindowConfig window = input.windows();
  program.features = reader.word_in(1, kMaxFeatures);
  program.registers = reader.word_in(program.features, UINT16_MAX);
  program.slots = reader.word_in(0, kMaxSlots);
  program.step_count = reader.word_in(0, kMaxSteps);
  const uint32_t fft_bits = reader.word_in(0, 16);
  const uint32_t flags = reader.word_in(0, 7);
  program.fft_size = fft_bits == 0 ? 0 : 1U << fft_bits;
  program.slot_length = padded<int16_t>(larger(window.size, program.fft_size));
  program.twiddles = reader.template array<double>(program.fft_size);
  program.steps = reader.template array<Step>(program.step_count);
  program.scale = (flags & Program::kHasScale) != 0
                      ? reader.template bounded<float>(program.features)
                      : nullptr;
  program.offset = (flags & Program::kHasOffset) != 0
                       ? reader.template bounded<float>(program.features)
                       : nullptr;
  program.flat_floor = (flags & Program::kHasFlatFloor) != 0 ? reader.word_in(0, UINT16_MAX) : 0;
  return reader.complete_and([&] { return is_valid(program, input); });
}

/// What both stages of features share.
struct ProgramStage : Stage {
  static constexpr Role kRole = Role::kFeatures;
  static constexpr SectionSet kConstants = set_of(Section::kFeatures);

  Program program;

  static bool has_no_steps(const Sections& sections) {
    return sections.has_word(Section::kFeatures, 3, 0);
  }

  template <class Image>
  bool read(const Image& sections, Shape& shape) {
    if (!read_program(sections.reader(Section::kFeatures), shape.input, program)) return false;
    shape.take_features(program.features, program.scale);
    return true;
  }
};

/// The whole of the `basic` set in float32, in one pass over the window.
class BasicStage : public ProgramStage {
 public:
  static bool is_in(const Sections& sections) {
    return WindowStage<float>::is_in(sections) && has_no_steps(sections);
  }

  void attach(Arena& arena) {
    basic_.attach(program.features / BasicFeatures::kPerSensor * kAxes, program.flat_floor, arena);
    features_ = arena.take<float>(program.features);
  }

  void run(Frame& frame) {
    const ScalarMoments moments;
    basic_.extract(*static_cast<const Window<float>*>(frame.window), moments, features_);
    frame.row = frame.features = features_;
  }

 private:
  BasicFeatures basic_;
  float* features_ = nullptr;
};

/// The `wisdm` or `uci` features, as steps in the numbers N. Each operation is an option of the
/// build.
template <class N, class Build>
class FeatureStage : public ProgramStage {
 public:
  using Value = typename N::Value;

  static bool is_in(const Sections& sections) {
    return WindowStage<Value>::is_in(sections) && sections.has(Section::kFeatures) &&
           !has_no_steps(sections);
  }

  template <class Use>
  void each_option(const Use& use) const {
    for (uint32_t i = 0; i < program.step_count; ++i)
      use(static_cast<uint32_t>(program.steps[i].op));
  }

  void attach(Arena& arena) {
    interpreter_.attach(program, arena);
    if constexpr (!N::kIntegers) features_ = arena.take<float>(program.features);
  }

  void run(Frame& frame) {
    const auto* registers = interpreter_.run(*static_cast<const WindowOf<Value>*>(frame.window));
    if constexpr (N::kIntegers) {
      frame.features = registers;
    } else {
      for (uint32_t i = 0; i < program.features; ++i) {
        features_[i] = static_cast<float>(finished_feature<N>(program, i, registers[i]));
      }
      frame.row = frame.features = features_;
    }
  }

 private:
  struct Ops {
    static constexpr bool has(Op op) {
      return Build::has(option_part(kRole, static_cast<uint32_t>(op)));
    }
  };

  Interpreter<N, Ops> interpreter_;
  float* features_ = nullptr;
};

}  // namespace harcore
