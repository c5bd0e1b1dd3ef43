// thread_checks MODEL...: uses each model from several threads at once, for a race detector.

#include <exception>
#include <fstream>
#include <future>
#include <iostream>
#include <iterator>
#include <mutex>
#include <vector>

#include "checks.hpp"
#include "harcore/format/image.hpp"
#include "host/dispatch.hpp"
#include "host/features/extractor.hpp"
#include "host/model.hpp"

namespace harcore::checks {
namespace {

constexpr uint32_t kClasses = 3;
/// Enough for a batch to start threads of its own.
constexpr size_t kRows = 20'000;

template <class Feature>
void check_extraction(const host::Extractor& extractor, const std::vector<float>& samples) {
  const size_t half = samples.size() / 2;
  std::vector<host::Place> places(2000);
  for (size_t i = 0; i < places.size(); ++i) places[i] = {&samples[i % 2 * half], i};
  std::vector<Feature> alone(places.size() * extractor.front_end().features());
  std::vector<Feature> shared(alone.size());
  extractor.extract(places, alone.data(), {});
  extractor.extract(places, shared.data(), {3});
  require(alone == shared, "threads extract the same features");
}

void check_threads(const char* path) {
  std::ifstream file(path, std::ios::binary);
  const std::vector<uint8_t> image(std::istreambuf_iterator<char>(file), {});
  Sections sections{};
  require(open_image({image.data(), image.size()}, sections) == ImageStatus::kOk, path);
  const simd::Kernels& kernels = *host::supported_kernels().front();
  host::Model model(kernels, sections, kClasses, 0);
  const Shape& shape = model.shape();
  const bool learns = shape.learns;

  Random random = Random::seeded(1);
  const std::vector<float> values = random_floats(random, kRows * shape.features, 1, 0);
  const auto rows = host::Rows::of(values.data(), kRows, shape.features);
  const auto samples = host::Rows::of(values.data(), 5000, shape.channels);
  const auto predict = [&] {
    std::vector<Label> labels(kRows);
    for (int round = 0; round < 3; ++round) model.classifier().predict(rows, labels.data(), {2});
  };
  const auto stream = [&] {
    std::vector<Decision> labels;
    for (size_t at = 0; at < samples.count; at += 100) {
      model.push({samples.part(at, at + 100), nullptr}, learns ? Label{1} : kNoLabel, labels, {});
      const std::scoped_lock lock(model.mutex());
      model.predict_one(rows.part(at, at + 1));
    }
  };
  const auto learn = [&] {
    std::vector<Label> labels(100);
    for (size_t at = 0; learns && at < 5000; at += 100) {
      model.classifier().learn_rows(rows.part(at, at + 100), labels.data(), nullptr, {});
    }
  };
  std::future<void> tasks[] = {
      std::async(std::launch::async, predict), std::async(std::launch::async, predict),
      std::async(std::launch::async, stream), std::async(std::launch::async, learn)};
  for (std::future<void>& task : tasks) task.get();

  const host::Extractor extractor(kernels, sections);
  if (shape.input.type == NumberType::kInt16) {
    check_extraction<double>(extractor, values);
  } else {
    check_extraction<float>(extractor, values);
  }
}

}  // namespace
}  // namespace harcore::checks

// NOLINTNEXTLINE(misc-const-correctness): the language fixes this signature.
int main(int count, char** arguments) try {
  for (int i = 1; i < count; ++i) harcore::checks::check_threads(arguments[i]);
  std::cout << count - 1 << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << "failed: " << error.what() << '\n';
  return 1;
}
