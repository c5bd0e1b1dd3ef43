#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/features/basic.hpp"
#include "harcore/features/numbers.hpp"
#include "harcore/features/program.hpp"
#include "harcore/format/bytes.hpp"
#include "harcore/format/image.hpp"
#include "harcore/limits.hpp"
#include "harcore/numeric/dot.hpp"
#include "harcore/signal/input.hpp"

// Reads the stages that take samples to features. A reader returns false unless no input can make
// them overflow or reach out of bounds.

namespace harcore {

struct FrontStages {
  Input input;
  Program program;
};

/// Calls `use` with the numbers in which the features are computed.
template <class Use>
auto with_numbers(const Input& input, const Use& use) {
  if (input.type == NumberType::kInt16) return use(Counts{});
  if (input.filter != nullptr) return use(Reals<double>{});
  return use(Reals<float>{});
}

[[gnu::cold]] inline const Rescale* read_rescales(Reader& reader, uint32_t count) {
  const auto* rescales = reader.array<Rescale>(count);
  for (uint32_t i = 0; !reader.failed() && i < count; ++i) reader.require(rescales[i].is_safe());
  return rescales;
}

[[gnu::cold]] inline bool read_input(const Sections& sections, Input& input) {
  Reader reader(sections[Section::kWindow]);
  input = {};
  input.type = reader.choice(NumberType::kInt16);
  const bool integers = input.type == NumberType::kInt16;
  input.size = reader.word_in(1, integers ? kMaxIntegerWindow : kMaxWindow);
  input.step = reader.word_in(1, kMaxStep);
  input.channels = reader.word_in(1, kMaxChannels);
  const uint32_t sensor_arrays = reader.word_in(0, integers ? 2 : 1);
  if (integers) input.counts_per_unit = reader.bounded<float>(input.channels);
  if (sensor_arrays > 0) {
    input.unit_per_count = reader.bounded<float>(input.channels, kMaxSampleMagnitude / 32768);
  }
  if (sensor_arrays > 1) input.rescale = read_rescales(reader, input.channels);
  if (sections.has(Section::kFilter)) {
    Reader filter(sections[Section::kFilter]);
    input.filter = filter.array<BodyFilter::Section>(BodyFilter::kSections);
    reader.require(filter.complete() && !integers && input.channels == BodyFilter::kInputs);
  }
  return reader.complete();
}

/// Each op's output and three operands: a slot that is read (s) or written (w), a run of that many
/// registers (a digit, or B for kBins), a channel (c), samples to leave off (e), a shift (b), or
/// any number (n).
inline constexpr char kOperands[kOps][5] = {
    "1nnn", "1111", "3111", "11nn", "wcen", "wsss", "wsnn", "wsnn", "wsbn", "ws21",
    "2snn", "1s2n", "1s2n", "1snn", "1snn", "1snn", "1snn", "1ssn", "Bs11", "1s1n",
    "wsnn", "wswn", "1snn", "1snn", "1snn", "1swn", "4sww", "1snn", "1snn", "133n"};

[[gnu::cold]] inline bool is_valid(const Step& step, const Program& program,
                                   const WindowConfig& window) {
  const char* kinds = kOperands[static_cast<uint32_t>(step.op)];
  const uint32_t operands[4] = {step.out, step.in[0], step.in[1], step.in[2]};
  const auto end_of = [&](char kind) -> uint32_t {
    if (kind == 's' || kind == 'w') return program.slots;
    if (kind == 'c') return window.channels;
    if (kind == 'e') return window.size;
    if (kind == 'b') return 16;
    const uint32_t run = kind == 'B' ? kBins : static_cast<uint32_t>(kind - '0');
    return kind == 'n' ? UINT32_MAX : larger(program.registers + 1, run) - run;
  };
  for (uint32_t i = 0; i < 4; ++i) {
    if (operands[i] >= end_of(kinds[i])) return false;
    // A slot that is written is no other operand.
    for (uint32_t other = 0; kinds[i] == 'w' && other < 4; ++other) {
      if (other != i && kinds[other] >= 's' && operands[other] == operands[i]) return false;
    }
  }
  return true;
}

[[gnu::cold]] inline bool read_program(Bytes bytes, const Input& input, Program& program) {
  Reader reader(bytes);
  const WindowConfig window = input.windows();
  const bool integers = input.type == NumberType::kInt16;
  program.features = reader.word_in(1, kMaxFeatures);
  program.registers = reader.word_in(program.features, UINT16_MAX);
  program.slots = reader.word_in(0, kMaxSlots);
  program.step_count = reader.word_in(0, kMaxSteps);
  const uint32_t fft_bits = reader.word_in(0, 16);
  const uint32_t flags = reader.word_in(0, 7);
  const uint32_t parts = flags & 3;
  program.fft_size = fft_bits == 0 ? 0 : 1U << fft_bits;
  program.slot_length = padded<int16_t>(larger(window.size, program.fft_size));
  program.twiddles = reader.array<double>(program.fft_size);
  program.steps = reader.array<Step>(program.step_count);
  program.scale = (parts & 1) != 0 ? reader.bounded<float>(program.features) : nullptr;
  program.offset = (parts & 2) != 0 ? reader.bounded<float>(program.features) : nullptr;
  program.flat_floor = (flags & 4) != 0 ? reader.word_in(0, UINT16_MAX) : 0;
  if (!reader.complete() || (integers && parts != 1)) return false;

  program.ops = program.step_count == 0 ? kFusedBasic : 0;
  for (uint32_t i = 0; i < program.step_count; ++i) {
    const auto op = static_cast<uint32_t>(program.steps[i].op);
    if (op >= kOps || !is_valid(program.steps[i], program, window)) return false;
    program.ops |= 1U << op;
  }
  if (input.filter != nullptr) return program.step_count > 0 && program.fft_size >= 16;
  if (program.step_count > 0) return (program.ops & ~kOpsInAnyType) == 0;
  return parts == 0 && input.channels % kAxes == 0 &&
         program.features == BasicFeatures::count(input.channels);
}

[[gnu::cold]] inline bool read_front(const Sections& sections, FrontStages& front) {
  return read_input(sections, front.input) &&
         read_program(sections[Section::kFeatures], front.input, front.program);
}

}  // namespace harcore
