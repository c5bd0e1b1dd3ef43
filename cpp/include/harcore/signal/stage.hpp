#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/pipeline/stage.hpp"
#include "harcore/signal/count_stream.hpp"
#include "harcore/signal/input.hpp"
#include "harcore/signal/stream.hpp"

namespace harcore {

template <class AnyReader>
[[gnu::cold]] const Rescale* read_rescales(AnyReader& reader, uint32_t count) {
  const auto* rescales = reader.template array<Rescale>(count);
  for (uint32_t i = 0; !reader.failed() && i < count; ++i) reader.require(rescales[i].is_safe());
  return rescales;
}

template <class Image>
[[gnu::cold]] bool read_input(const Image& sections, Input& input) {
  auto reader = sections.reader(Section::kWindow);
  input = {};
  input.type = reader.choice(NumberType::kInt16);
  const bool integers = input.type == NumberType::kInt16;
  input.size = reader.word_in(1, integers ? kMaxIntegerWindow : kMaxWindow);
  input.step = reader.word_in(1, kMaxStep);
  input.channels = reader.word_in(1, kMaxChannels);
  const uint32_t sensor_arrays = reader.word_in(0, integers ? 2 : 1);
  if (integers) input.counts_per_unit = reader.template bounded<float>(input.channels);
  if (sensor_arrays > 0) {
    input.unit_per_count =
        reader.template bounded<float>(input.channels, kMaxSampleMagnitude / 32768);
  }
  if (sensor_arrays > 1) input.rescale = read_rescales(reader, input.channels);
  if (sections.has(Section::kFilter)) {
    auto filter = sections.reader(Section::kFilter);
    input.filter = filter.template array<BodyFilter::Section>(BodyFilter::kSections);
    reader.require(filter.complete() && !integers && input.channels == BodyFilter::kInputs);
  }
  return reader.complete();
}

/// Writes where a stream stands.
template <class AnyStream>
void write_state(const AnyStream& stream, Writer& out) {
  const WindowProgress& progress = stream.windower.progress;
  out.word(progress.due);
  out.word(progress.run_length);
  out.word(progress.run_label);
  if constexpr (AnyStream::kFiltered) {
    const FilterState& state = *stream.filter_state();
    out.word(state.filter.phase);
    for (const Label label : state.labels) out.word(label);
    out.array(state.filter.delays, BodyFilter::kDelays);
  }
  stream.write_held(out);
  out.pad();
}

/// As Stage::restore. Without the section the stream stays as it is.
template <class AnyStream>
bool restore_state(const Sections& sections, uint32_t classes, bool apply, AnyStream& stream) {
  if (!sections.has(Section::kWindowState)) return true;
  constexpr bool kFiltered = AnyStream::kFiltered;
  const WindowConfig& config = stream.windower.config;
  Reader reader(sections[Section::kWindowState]);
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
  const auto* samples = reader.bounded<typename AnyStream::Value>(count, kMaxSampleMagnitude);
  if (!reader.complete() || !apply) return reader.complete();
  stream.resume(progress, samples);
  if constexpr (kFiltered) {
    FilterState& state = *stream.filter_state();
    state.filter.phase = phase;
    __builtin_memcpy(state.labels, labels, sizeof labels);
    __builtin_memcpy(state.filter.delays, delays, sizeof state.filter.delays);
  }
  return true;
}

/// Converts, filters and cuts samples into windows of `Value`: see Input.
template <class Value>
class WindowStage : public Stage {
 public:
  using Own = typename Pick<sizeof(Value) == 2, CountStream<>, Stream<Value>>::Type;

  static constexpr Role kRole = Role::kWindow;
  static constexpr SectionSet kConstants = set_of(Section::kWindow, Section::kFilter);
  static constexpr SectionSet kStreamState = set_of(Section::kWindowState);

  static bool is_in(const Sections& sections) {
    return sections.holds<Value>(Section::kWindow) &&
           sections.has(Section::kFilter) == Own::kFiltered;
  }

  template <class Image>
  bool read(const Image& sections, Shape& shape) {
    if (!read_input(sections, input_)) return false;
    const bool fits = shape.channels == 0 || shape.channels == input_.channels;
    shape.form = Shape::Form::kWindows;
    shape.input = input_;
    shape.channels = input_.channels;
    shape.takes_counts = input_.unit_per_count != nullptr;
    return fits;
  }

  void attach(Arena& arena) { stream_.attach(input_, kConvertedAtOnce, arena); }

  template <class Sample, class Next>
  void push(const Chunk<Sample>& chunk, const Next& next) {
    stream_.push(chunk.samples, chunk.count, chunk.label,
                 [&](const WindowOf<Value>& window, Label covering) {
                   Frame frame;
                   frame.window = &window;
                   frame.taught = covering;
                   next(frame);
                 });
  }

  [[nodiscard]] size_t windows_in(size_t count) const { return stream_.windows_in(count); }
  void reset() { stream_.reset(); }

  void save(Section section, Writer& out) const {
    if (section == Section::kWindowState) write_state(stream_, out);
  }

  bool restore(const Sections& sections, uint32_t classes, bool apply) {
    return restore_state(sections, classes, apply, stream_);
  }

 private:
  static constexpr uint32_t kConvertedAtOnce = 8;

  Input input_{};
  Own stream_;
};

}  // namespace harcore
