// stage_checks MODEL...: a stage that is only listed runs on a device, and on the host with no
// kernel.

#include <algorithm>
#include <exception>
#include <fstream>
#include <iostream>
#include <iterator>
#include <tuple>
#include <vector>

#include "checks.hpp"
#include "harcore/pipeline/runtime.hpp"
#include "host/dispatch.hpp"
#include "host/model.hpp"

namespace harcore::checks {
namespace {

constexpr uint32_t kClasses = 3;
constexpr size_t kSamples = 3000;
constexpr size_t kRows = 60;

/// Turns the sensor over, a sample at a time.
struct Negate : Stage {
  static constexpr Role kRole = Role::kSignal;
  static constexpr SectionSet kConstants = 0;

  uint32_t channels;
  void* buffer;

  static bool is_in(const Sections& /*sections*/) { return true; }
  bool read(const Sections& sections, Shape& shape) {
    Input input{};
    const bool valid = read_input(sections, input);
    shape.channels = channels = input.channels;
    return valid;
  }
  void attach(Arena& arena) { buffer = arena.take<float>(channels); }

  template <class Sample, class Next>
  void run(const Chunk<Sample>& chunk, const Next& next) {
    auto* out = static_cast<Sample*>(buffer);
    for (size_t i = 0; i < chunk.count; ++i) {
      for (size_t c = 0; c < channels; ++c)
        out[c] = static_cast<Sample>(-chunk.samples[(i * channels) + c]);
      next(Chunk<Sample>{out, 1, chunk.label});
    }
  }
};

template <class... S>
List<Negate, S...> extended(List<S...>);

struct Extended : AnyModel {
  template <class Build>
  using Stages = decltype(extended(StageList<AnyModel>{}));
};

template <class Build>
struct Device {
  std::vector<uint64_t> memory = std::vector<uint64_t>(1U << 16);

  explicit Device(Bytes image) {
    require(Runtime<Build>::load(memory.data(), 8 * memory.size(), image, kClasses) == HARCORE_OK,
            "it loads");
  }
  Runtime<Build>* operator->() { return reinterpret_cast<Runtime<Build>*>(memory.data()); }
};

std::vector<Label> pushed(host::Model& model, const host::Rows& samples, Label label) {
  std::vector<Decision> decisions;
  model.push({samples, nullptr}, label, decisions, {});
  std::vector<Label> labels;
  labels.reserve(decisions.size());
  for (const Decision& decision : decisions) labels.push_back(static_cast<Label>(decision.label));
  return labels;
}

std::vector<uint8_t> state_of(host::Model& model) {
  std::vector<uint8_t> bytes(1U << 18);
  Writer out(bytes.data());
  each_section(host::kStateSections, [&](Section section) { model.save(section, out); });
  return bytes;
}

void check_core_against_kernels(const simd::Kernels& kernels, const Sections& sections,
                                const std::vector<float>& values) {
  host::Model fast(kernels, sections, kClasses, 0);
  host::Model plain(kernels, sections, kClasses, 0, AnyModel{},
                    [](const auto& stage, const host::Context& context, host::OwnedStages& into) {
                      host::start_in_core(stage, context, into);
                    });
  const auto rows = host::Rows::of(values.data(), kRows, fast.shape().features);
  const auto samples = host::Rows::of(values.data(), kSamples, fast.shape().channels);
  const auto results = [&](host::Model& model) {
    std::vector<Label> labels(2 * kRows);
    std::vector<float> scores(kRows * kClasses);
    model.classifier().predict(rows, labels.data(), {});
    model.classifier().class_scores(rows, kClasses, scores.data(), {});
    if (model.shape().learns) {
      model.classifier().learn_rows(rows, std::vector<Label>(kRows, 2).data(), &labels[kRows], {});
      model.learn_one(rows.part(1, 2), 0);
    }
    labels.push_back(model.predict_one(rows.part(0, 1)));
    const std::vector<Label> streamed =
        pushed(model, samples, model.shape().learns ? Label{1} : kNoLabel);
    return std::tuple(labels, scores, streamed, state_of(model));
  };
  require(results(plain) == results(fast),
          "the core's code on the host gives the kernels' results");
}

void check_added_stages(const simd::Kernels& kernels, Bytes image, const Sections& sections,
                        const std::vector<float>& values) {
  host::Model model(kernels, sections, kClasses, 0, Extended{},
                    [](const auto& stage, const host::Context& context, host::OwnedStages& into) {
                      host::start(stage, context, into);
                    });
  const uint32_t channels = model.shape().channels;

  // The same by hand, around a device without them.
  Device<AnyModel> plain(image);
  std::vector<Label> expected;
  size_t count = 0;
  for (size_t i = 0; i < kSamples; ++i) {
    std::vector<float> sample(&values[i * channels], &values[(i + 1) * channels]);
    for (float& value : sample) value = -value;
    Label label = 0;
    plain->push(sample.data(), 1, kNoLabel, &label, 1, &count);
    if (count > 0) expected.push_back(label);
  }
  require(expected.size() > 10, "windows ended");

  Device<Extended> device(image);
  for (int round = 0; round < 2; ++round) {
    model.reset();
    require(pushed(model, host::Rows::of(values.data(), kSamples, channels), kNoLabel) == expected,
            "the host runs added stages");
    std::vector<Label> labels(expected.size());
    device->reset();
    device->push(values.data(), kSamples, kNoLabel, labels.data(), labels.size(), &count);
    require(labels == expected, "a device runs added stages");
  }
}

void check_stages(const char* path) {
  std::ifstream file(path, std::ios::binary);
  const std::vector<uint8_t> bytes(std::istreambuf_iterator<char>(file), {});
  const Bytes image{bytes.data(), bytes.size()};
  Sections sections{};
  require(open_image(image, sections) == ImageStatus::kOk, path);
  // Stretches of different sizes and offsets, so that the labels vary.
  Random random = Random::seeded(1);
  std::vector<float> values;
  while (values.size() < 20 * kSamples) {
    const std::vector<float> shape = random_floats(random, 2, 2, 0);
    const std::vector<float> stretch = random_floats(random, 900, shape[0], shape[1]);
    values.insert(values.end(), stretch.begin(), stretch.end());
  }
  const simd::Kernels& kernels = *host::supported_kernels().front();
  check_core_against_kernels(kernels, sections, values);
  check_added_stages(kernels, image, sections, values);
}

}  // namespace
}  // namespace harcore::checks

// NOLINTNEXTLINE(misc-const-correctness): the language fixes this signature.
int main(int count, char** arguments) try {
  for (int i = 1; i < count; ++i) harcore::checks::check_stages(arguments[i]);
  std::cout << count - 1 << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << "failed: " << error.what() << '\n';
  return 1;
}
