#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "harcore/signal/stage.hpp"
#include "host/buffer.hpp"
#include "host/features/count_measurer.hpp"
#include "host/features/measurer.hpp"
#include "host/stage_kernels.hpp"

namespace harcore::host {
namespace {

struct VectorFilter {
  const simd::FeatureKernels* kernels = nullptr;

  void operator()(BodyFilter& filter, const float* samples, size_t count, double* out) const {
    kernels->filter(filter, samples, count, out);
  }
};

/// The window stage and the features stage together, so that the windows of one push are measured
/// several at a time.
template <class Value>
class SampleStream final : public Stage {
 public:
  SampleStream(const FrontEnd& front_end, const Context& context)
      : Stage(context),
        front_end_(front_end),
        measurer_(*context.kernels, front_end_, simd::kMaxLanes),
        memory_(allocate_for([&](Arena& arena) {
          stream_.attach(front_end_.input, (kValuesPerBlock / front_end_.input.channels) + 1,
                         arena);
        })),
        copies_(measurer_.group() * measurer_.window_values()),
        features_(size_t{measurer_.group()} * front_end.features()) {
    stream_.kernel.kernels = context.kernels->features;
  }

  void push(const Chunk<float>& chunk, const Next<Frame&>& next) override { push_any(chunk, next); }
  void push(const Chunk<int16_t>& chunk, const Next<Frame&>& next) override {
    push_any(chunk, next);
  }
  [[nodiscard]] size_t windows_in(size_t count) const override { return stream_.windows_in(count); }
  void reset() override { stream_.reset(); }

  void save(Section section, Writer& out) const override {
    if (section == Section::kWindowState) write_state(stream_, out);
  }

  bool restore(const Sections& sections, uint32_t classes, bool apply) override {
    return restore_state(sections, classes, apply, stream_);
  }

  [[nodiscard]] size_t bytes() const override {
    return sizeof(*this) + measurer_.bytes() + memory_.bytes() + copies_.bytes() +
           features_.bytes();
  }

  [[nodiscard]] size_t cost() const override { return front_end_.input.size * front_end_.passes(); }

 private:
  static constexpr uint32_t kValuesPerBlock = 512;

  template <class Sample>
  void push_any(const Chunk<Sample>& chunk, const Next<Frame&>& next) {
    const void* begin = chunk.samples;
    const void* end = chunk.samples + (chunk.count * front_end_.input.channels);
    const std::less<> precedes;
    stream_.push(
        chunk.samples, chunk.count, chunk.label, [&](const Window<Value>& window, Label covering) {
          // Only the chunk's own samples stay as they are until the group is full.
          const bool lasts = !precedes(window.values, begin) && precedes(window.values, end);
          windows_[waiting_] = lasts ? window.values : copy_of(window);
          labels_[waiting_] = covering;
          if (++waiting_ == measurer_.group()) flush(next);
        });
    if (waiting_ > 0) flush(next);
  }

  const Value* copy_of(const Window<Value>& window) {
    Value* copy = copies_.data() + (waiting_ * measurer_.window_values());
    std::rotate_copy(window.values, window.sample(0), window.values + measurer_.window_values(),
                     copy);
    return copy;
  }

  void flush(const Next<Frame&>& next) {
    const uint32_t count = std::exchange(waiting_, 0);
    measurer_.measure(windows_.data(), count, features_.data());
    for (size_t i = 0; i < count; ++i) {
      Frame frame;
      frame.row = frame.features = features_.data() + (i * front_end_.features());
      frame.taught = labels_[i];
      next(frame);
    }
  }

  FrontEnd front_end_;
  Measurer<Value> measurer_;
  Stream<Value, VectorFilter> stream_;
  Memory memory_;
  Buffer<Value> copies_;
  Buffer<float> features_;
  std::array<const Value*, simd::kMaxLanes> windows_{};
  std::array<Label, simd::kMaxLanes> labels_{};
  uint32_t waiting_ = 0;
};

/// The same for an integer model.
class CountSampleStream final : public Stage {
 public:
  CountSampleStream(const FrontEnd& front_end, const Context& context)
      : Stage(context), front_end_(front_end), measurer_(*context.kernels, front_end_) {}

  void push(const Chunk<float>& chunk, const Next<Frame&>& next) override { push_any(chunk, next); }
  void push(const Chunk<int16_t>& chunk, const Next<Frame&>& next) override {
    push_any(chunk, next);
  }
  [[nodiscard]] size_t windows_in(size_t count) const override {
    return measurer_.stream.windows_in(count);
  }
  void reset() override { measurer_.stream.reset(); }

  void save(Section section, Writer& out) const override {
    if (section == Section::kWindowState) write_state(measurer_.stream, out);
  }

  bool restore(const Sections& sections, uint32_t classes, bool apply) override {
    return restore_state(sections, classes, apply, measurer_.stream);
  }

  [[nodiscard]] size_t bytes() const override { return sizeof(*this) + measurer_.bytes(); }
  [[nodiscard]] size_t cost() const override { return front_end_.input.size * front_end_.passes(); }

 private:
  template <class Sample>
  void push_any(const Chunk<Sample>& chunk, const Next<Frame&>& next) {
    const auto pass_on = [&](const int32_t* features, Label covering) {
      Frame frame;
      frame.features = features;
      frame.taught = covering;
      next(frame);
    };
    measurer_.push(chunk.samples, chunk.count, chunk.label, pass_on);
    measurer_.flush(pass_on);
  }

  FrontEnd front_end_;
  CountMeasurer measurer_;
};

}  // namespace

std::unique_ptr<Stage> make_kernel(const FrontEnd& front_end, const Context& context) {
  if (front_end.input.type == NumberType::kInt16)
    return std::make_unique<CountSampleStream>(front_end, context);
  if (front_end.input.filter != nullptr)
    return std::make_unique<SampleStream<double>>(front_end, context);
  return std::make_unique<SampleStream<float>>(front_end, context);
}

}  // namespace harcore::host
