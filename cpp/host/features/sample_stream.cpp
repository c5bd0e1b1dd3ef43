#include "host/features/sample_stream.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "harcore/features/stages.hpp"
#include "harcore/signal/stage.hpp"
#include "host/buffer.hpp"
#include "host/features/measurer.hpp"

namespace harcore::host {
namespace {

struct VectorFilter {
  const simd::FeatureKernels* kernels = nullptr;

  void operator()(BodyFilter& filter, const float* samples, size_t count, double* out) const {
    kernels->filter(filter, samples, count, out);
  }
};

template <class N>
class GroupingStream final : public SampleStream {
  using Value = typename N::Value;

 public:
  GroupingStream(const simd::Kernels& kernels, const FrontStages& stages)
      : stages_(&stages),
        measurer_(kernels, stages, simd::kMaxLanes),
        memory_(allocate_for([&](Arena& arena) {
          stream_.attach(stages.input, (kValuesPerBlock / stages.input.channels) + 1, arena);
        })),
        staged_(measurer_.group() * measurer_.window_values()),
        features_(size_t{measurer_.group()} * stages.program.features) {
    stream_.filter_kernel().kernels = kernels.features;
  }

  void push(const float* samples, size_t count, Label label, RowSink& sink) override {
    push_any(samples, count, label, sink);
  }

  void push(const int16_t* counts, size_t count, Label label, RowSink& sink) override {
    push_any(counts, count, label, sink);
  }

  void reset() override { stream_.reset(); }

  [[nodiscard]] size_t windows_in(size_t count) const override { return stream_.windows_in(count); }

  bool load(Bytes state, uint32_t classes) override { return read_state(state, classes, stream_); }
  void save(Writer& out) const override { write_state(stream_, out); }

  [[nodiscard]] size_t core_bytes() const override {
    Arena counter;
    FrontEnd<N>().attach(*stages_, counter);
    return counter.used();
  }

  [[nodiscard]] size_t host_bytes() const override {
    return sizeof(*this) + measurer_.bytes() + memory_.bytes() + staged_.bytes() +
           features_.bytes();
  }

 private:
  static constexpr uint32_t kValuesPerBlock = 512;

  template <class Sample>
  void push_any(const Sample* samples, size_t count, Label label, RowSink& sink) {
    const void* begin = samples;
    const void* end = samples + (count * stages_->input.channels);
    const std::less<> precedes;
    stream_.push(samples, count, label, [&](const Window<Value>& window, Label covering) {
      // Only the caller's samples stay as they are until the group is full.
      const bool lasts = !precedes(window.values, begin) && precedes(window.values, end);
      windows_[waiting_] = lasts ? window.values : stage(window);
      labels_[waiting_] = covering;
      if (++waiting_ == measurer_.group()) flush(sink);
    });
    if (waiting_ > 0) flush(sink);
  }

  const Value* stage(const Window<Value>& window) {
    Value* copy = staged_.data() + (waiting_ * measurer_.window_values());
    std::rotate_copy(window.values, window.sample(0), window.values + measurer_.window_values(),
                     copy);
    return copy;
  }

  void flush(RowSink& sink) {
    const uint32_t count = std::exchange(waiting_, 0);
    measurer_.measure(windows_.data(), count, features_.data());
    const Rows rows = Rows::of(features_.data(), count, stages_->program.features);
    for (uint32_t i = 0; i < count; ++i) sink.take(rows.part(i, i + 1), labels_[i]);
  }

  const FrontStages* stages_;
  Measurer<Value> measurer_;
  Stream<Value, VectorFilter> stream_;
  Memory memory_;
  Buffer<Value> staged_;
  Buffer<FeatureOf<Value>> features_;
  std::array<const Value*, simd::kMaxLanes> windows_{};
  std::array<Label, simd::kMaxLanes> labels_{};
  uint32_t waiting_ = 0;
};

}  // namespace

std::unique_ptr<SampleStream> make_stream(const simd::Kernels& kernels, const FrontStages& stages) {
  return with_numbers(stages.input, [&](auto numbers) -> std::unique_ptr<SampleStream> {
    return std::make_unique<GroupingStream<decltype(numbers)>>(kernels, stages);
  });
}

}  // namespace harcore::host
