// For libFuzzer. An input is a model image and then a saved state. Their sizes and checksums are
// put right, and whatever is accepted is run, on a device's runtime and on the host's.

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "checks.hpp"
#include "harcore/pipeline/runtime.hpp"
#include "host/dispatch.hpp"
#include "host/model.hpp"

namespace harcore::checks {
namespace {

using Runtime = harcore::Runtime<AnyModel>;

constexpr size_t kSizeAt = 16;
constexpr size_t kHeaderBytes = 24;
constexpr uint32_t kClasses = 4;
constexpr size_t kRows = 3;
/// A valid model may be larger, and would only be slower.
constexpr size_t kMostMemory = 100'000;

/// Exactly as long as it needs to be, so that a sanitizer sees any access past it.
using Image = std::vector<uint8_t>;

Bytes view(const Image& image) { return {image.data(), image.size()}; }

void seal(Image& image) {
  if (image.size() < kHeaderBytes) return;
  const auto size = static_cast<uint32_t>(image.size());
  std::memcpy(image.data(), kMagic, sizeof kMagic);
  std::memcpy(&image[kSizeAt], &size, sizeof size);
  const uint32_t checksum = Crc32<16>::of(&image[kUncheckedBytes], size - kUncheckedBytes);
  std::memcpy(&image[sizeof kMagic], &checksum, sizeof checksum);
}

void claim_for(const Image& model, Image& state) {
  Sections sections{};
  if (open_image(view(state), sections) != ImageStatus::kOk) return;
  const Bytes name = sections[Section::kMetadata];
  if (name.size != 4) return;
  const bool has_identity = open_image(view(model), sections) == ImageStatus::kOk &&
                            sections[Section::kIdentity].size >= 4;
  std::memcpy(&state[static_cast<size_t>(name.data - state.data())],
              has_identity ? sections[Section::kIdentity].data : &model[sizeof kMagic], 4);
  seal(state);
}

/// Ordinary values, and the largest that are allowed.
struct Workload {
  std::vector<float> rows;
  std::vector<float> samples;
  std::vector<int16_t> counts;
  size_t length = 0;

  explicit Workload(const Shape& shape) {
    Random random = Random::seeded(1);
    rows = random_floats(random, kRows * shape.features, 2, 0);
    std::fill_n(rows.begin(), shape.features, -kLargestFloat);
    if (shape.channels == 0) return;
    const Input& input = shape.input;
    length = input.size + 2 + std::min(input.step, 40U);
    samples = random_floats(random, length * input.channels, 2, 0);
    samples.back() = kMaxSampleMagnitude;
    counts.resize(samples.size());
    for (int16_t& count : counts) count = random.coin() ? INT16_MAX : INT16_MIN;
  }
};

void teach_on_device(Runtime& runtime, const Workload& work) {
  harcore_taught taught{};
  Label added = 0;
  runtime.last_taught(&taught);
  runtime.undo();
  runtime.find_placement(work.counts.data(), work.length);
  std::vector<Label> labels(work.length + 1);
  size_t size = 0;
  runtime.push(work.samples.data(), work.length, kNoLabel, labels.data(), labels.size(), &size);
  runtime.forget(kClasses - 1);
  if (runtime.add_class("a name that is longer than its share", &added) == HARCORE_OK) {
    require(added < kClasses && std::strlen(runtime.name_of({}, added)) == 36, "it keeps its name");
  }
  runtime.learn_last(added, work.length);
  runtime.learn_last(1, 0);
}

void run_on_device(Runtime& runtime, const Workload& work, const Shape& shape) {
  std::vector<Label> labels(work.length + 1);
  size_t size = 0;
  teach_on_device(runtime, work);
  for (const Label label : {kNoLabel, Label{0}, Label{kClasses - 1}}) {
    for (size_t row = 0; row < kRows; ++row) {
      runtime.predict(&work.rows[row * shape.features], label, labels.data());
    }
    runtime.push(work.samples.data(), work.length, label, labels.data(), labels.size(), &size);
    runtime.push(work.counts.data(), work.length, label, labels.data(), labels.size(), &size);
  }
  const Description own = runtime.description({});
  for (const char* name : {own.class_name(1), own.channel_name(0), own.unit(2)})
    require(name == nullptr || std::strlen(name) < kMostMemory, "a name ends");
  std::vector<float> scores(shape.classes);
  require(runtime.score(scores.data(), scores.size(), &size) == HARCORE_OK, "a row is scored");
  if (runtime.save(nullptr, 0, &size) != HARCORE_NO_ROOM) return;
  Image saved(size);
  require(runtime.save(saved.data(), saved.size(), &size) == HARCORE_OK &&
              runtime.restore(view(saved)) == HARCORE_OK,
          "a state that was saved is restored");
}

void run_on_host(host::Model& model, const Workload& work, uint32_t classes) {
  const Shape& shape = model.shape();
  const auto rows = host::Rows::of(work.rows.data(), kRows, shape.features);
  const bool learns = shape.learns;
  host::Classifier& classifier = model.classifier();
  std::vector<Label> labels(kRows);
  if (learns) {
    std::vector<Label> predicted(kRows);
    classifier.learn_rows(rows, labels.data(), predicted.data(), {});
  } else {
    const uint32_t width = classifier.value_count(classes);
    std::vector<double> values(kRows * width);
    classifier.decision_values(rows, width, values.data(), {});
  }
  std::vector<float> scores(kRows * classes);
  classifier.class_scores(rows, classes, scores.data(), {});
  classifier.predict(rows, labels.data(), {});
  labels.push_back(model.predict_one(rows.part(1, 2)));
  if (shape.channels > 0) {
    const auto samples = host::Rows::of(work.samples.data(), work.length, shape.input.channels);
    std::vector<Decision> decisions;
    model.push({samples, nullptr}, learns ? Label{0} : kNoLabel, decisions, {});
    if (auto* guarded = dynamic_cast<host::GuardedClassifier*>(&classifier)) {
      guarded->undo();
      guarded->learn_last(0, 0);
    }
    if (shape.input.unit_per_count != nullptr) {
      model.push({samples, work.counts.data()}, kNoLabel, decisions, {});
    }
    for (const Decision& decision : decisions) {
      if (decision.label != kUnknown) labels.push_back(static_cast<Label>(decision.label));
    }
    if (model.decides()) {
      model.reset();
      for (const Event& event : model.decider().pop_events()) {
        labels.push_back(static_cast<Label>(event.label));
      }
    }
  }
  require(*std::max_element(labels.begin(), labels.end()) < classes, "labels are classes");
}

void run(const Image& image, const Image& state) {
  Sections sections{};
  Shape shape{};
  shape.classes = kClasses;
  const auto any = [](const auto& /*stage*/, uint32_t /*part*/) { return true; };
  if (Runtime::open(view(image), sections) != HARCORE_OK ||
      read_stages<AnyModel>(sections, shape, any) != HARCORE_OK)
    return;
  Arena counter;
  const bool accepted = Runtime::lay_out(sections, kClasses, counter, any) == HARCORE_OK;
  if (counter.used() > kMostMemory) return;
  // The host also takes the state of a stream, which a device leaves out.
  open_image(view(image), sections);
  const Workload work(shape);
  if (accepted) {
    Image memory(counter.used());
    const bool is_too_old = image[kUncheckedBytes] == 1;
    require(Runtime::load(memory.data(), memory.size(), view(image), kClasses) ==
                (is_too_old ? HARCORE_TOO_OLD : HARCORE_OK),
            "an image of the present version loads into the memory that it was measured to need");
    if (is_too_old) return;
    auto& runtime = *reinterpret_cast<Runtime*>(memory.data());
    runtime.restore(view(state));
    run_on_device(runtime, work, shape);
  }
  const auto kernels = host::supported_kernels();
  const uint32_t classes = 2 + (image[sizeof kMagic] % 2U);
  try {
    host::Model model(*kernels[image[sizeof kMagic + 1] % kernels.size()], sections, classes, 0);
    run_on_host(model, work, classes);
  } catch (const std::invalid_argument&) {  // NOLINT(bugprone-empty-catch): a refusal is right
  }
}

}  // namespace
}  // namespace harcore::checks

// NOLINTNEXTLINE(bugprone-exception-escape): libFuzzer reports it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace harcore::checks;
  if (size < kHeaderBytes) return 0;
  uint32_t claimed = 0;
  std::memcpy(&claimed, data + kSizeAt, sizeof claimed);
  const uint8_t* split = data + std::clamp<size_t>(claimed, kHeaderBytes, size);
  Image image(data, split);
  Image state(split, data + size);
  seal(image);
  seal(state);
  claim_for(image, state);
  run(image, state);
  return 0;
}
