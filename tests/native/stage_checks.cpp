// stage_checks MODEL...: every stage runs on the host with no kernel of its own.

#include <algorithm>
#include <exception>
#include <fstream>
#include <iostream>
#include <iterator>
#include <tuple>
#include <vector>

#include "checks.hpp"
#include "harcore/format/image.hpp"
#include "host/dispatch.hpp"
#include "host/model.hpp"

namespace harcore::checks {
namespace {

constexpr uint32_t kClasses = 3;
constexpr size_t kSamples = 3000;
constexpr size_t kRows = 60;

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
  each_section(host::kStateSections, [&](Section section) {
    // The smoother saves a cost for each class that there is room for, and a kNN's kernel makes
    // room only as classes come.
    if (section != Section::kDecisionState || !model.shape().learns) model.save(section, out);
  });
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
