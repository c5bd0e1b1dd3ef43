#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/format/bytes.hpp"
#include "harcore/label.hpp"
#include "harcore/limits.hpp"
#include "harcore/signal/stream.hpp"

// Where a stream of samples stands, as a section. A reader that returns false has changed nothing.

namespace harcore {

template <class Value, class Kernel>
void write_state(const Stream<Value, Kernel>& stream, Writer& out) {
  const Windower<Value>& windower = stream.windower();
  out.word(windower.progress().due);
  out.word(windower.progress().run_length);
  out.word(windower.progress().run_label);
  if (const FilterState* state = stream.filter_state()) {
    out.word(state->filter.phase);
    for (const Label label : state->labels) out.word(label);
    out.array(state->filter.delays, BodyFilter::kDelays);
  }
  for (uint32_t i = 0; i < windower.held(); ++i) {
    out.array(windower.held_sample(i), windower.config().channels);
  }
  out.pad();
}

/// Only labels below `classes` may be waiting to be learned.
template <class Value, class Kernel>
bool read_state(Bytes bytes, uint32_t classes, Stream<Value, Kernel>& stream) {
  constexpr bool kFiltered = Stream<Value, Kernel>::kFiltered;
  const WindowConfig& config = stream.windower().config();
  Reader reader(bytes);
  const auto read_label = [&] {
    const uint32_t label = reader.word();
    reader.require(label < classes || label == kNoLabel);
    return static_cast<Label>(label);
  };
  const WindowProgress progress{reader.word_in(1, larger(config.size, config.step)),
                                reader.word_in(0, config.size), read_label()};
  const uint32_t phase = kFiltered ? reader.word_in(0, BodyFilter::kFlushPeriod) : 0;
  const Label labels[2] = {kFiltered ? read_label() : kNoLabel,
                           kFiltered ? read_label() : kNoLabel};
  const auto* delays = reader.array<uint8_t>(kFiltered ? sizeof(BodyFilter::delays) : 0);
  const size_t count = size_t{config.held(progress.due)} * config.channels;
  const auto* samples = reader.bounded<Value>(count, kMaxSampleMagnitude);
  if (!reader.complete()) return false;
  stream.windower().restore(progress, samples);
  if constexpr (kFiltered) {
    FilterState& state = *stream.filter_state();
    state.filter.phase = phase;
    __builtin_memcpy(state.labels, labels, sizeof labels);
    __builtin_memcpy(state.filter.delays, delays, sizeof state.filter.delays);
  }
  return true;
}

}  // namespace harcore
