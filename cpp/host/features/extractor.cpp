#include "host/features/extractor.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <string>

#include "harcore/features/stages.hpp"
#include "harcore/features/sums/stage.hpp"
#include "harcore/limits.hpp"
#include "host/features/count_measurer.hpp"
#include "host/features/filtered_windows.hpp"

namespace harcore::host {
namespace {

/// A sample lies within sqrt(size) <= 256 deviations of its window's mean. So a window whose basic
/// features are within this has no bad sample, and the usual case needs no pass to look for one.
constexpr float kSurelyFine = kMaxSampleMagnitude / 512;

/// Filtering is sequential, so threads share the windows of a run this long.
constexpr size_t kFilteredValuesPerThread = size_t{1} << 19;

}  // namespace

Extractor::Extractor(const simd::Kernels& kernels, const Sections& sections)
    : kernels_(&kernels), sections_(sections) {
  const Sections& own = sections_.view();
  Input& input = front_end_.input;
  require_valid(read_input(own, input) &&
                (own.has(Section::kSums)
                     ? sums::read_plan(own.reader(Section::kSums), input, front_end_.plan)
                     : read_program(own.reader(Section::kFeatures), input, front_end_.program)));
}

size_t Extractor::grain() const {
  const size_t windows = (size_t{1} << 19) / (front_end_.passes() * (front_end_.input.size + 32));
  return ((windows / simd::kMaxLanes) + 1) * simd::kMaxLanes;
}

const float* Extractor::window_at(const Place& place) const {
  return place.recording + (place.start * front_end_.input.channels);
}

void Extractor::check_window(const float* window, size_t index) const {
  const Input& input = front_end_.input;
  try {
    check(*kernels_, Rows::of(window, input.size, input.channels), Accepts::samples());
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument("Window " + std::to_string(index) + ": " + error.what());
  }
}

/// Calls `work(measurer, first, count)` for one slice of time, in threads.
template <class Value, class Work>
void Extractor::in_groups(WorkQueue& queue, size_t count, unsigned jobs, const Work& work) const {
  queue.run_slice(jobs, [&] {
    Measurer<Value> measurer(*kernels_, front_end_, count);
    queue.each([&](WorkQueue::Range range) {
      for (size_t first = range.begin; first < range.end; first += measurer.group()) {
        work(measurer, first,
             static_cast<uint32_t>(smaller<size_t>(measurer.group(), range.end - first)));
      }
    });
  });
}

void Extractor::extract_floats(Measurer<float>& measurer, const Place* places, size_t first,
                               uint32_t count, float* features) const {
  std::array<const float*, simd::kMaxLanes> windows;  // NOLINT(*-member-init): filled next
  for (uint32_t i = 0; i < count; ++i) windows[i] = window_at(places[i]);
  const auto check_all = [&] {
    for (uint32_t i = 0; i < count; ++i) check_window(windows[i], first + i);
  };
  if (!measurer.is_fused()) check_all();
  measurer.measure(windows.data(), count, features);
  const size_t values = size_t{count} * front_end_.features();
  if (measurer.is_fused() && !kernels_->floats_within(features, values, kSurelyFine)) check_all();
}

void Extractor::extract_lone(const float* window, float* features) {
  if (!lone_) lone_.emplace(*kernels_, front_end_, 1);
  const Place place{window, 0};
  extract_floats(*lone_, &place, 0, 1, features);
}

void Extractor::extract(const std::vector<Place>& places, float* features,
                        const Batch& batch) const {
  if (front_end_.input.filter != nullptr) {
    extract_filtered(places, features, batch);
    return;
  }
  const auto work = [&](Measurer<float>& measurer, size_t first, uint32_t count) {
    measurer.expect(window_at(places[std::min(first + count, places.size() - 1)]));
    extract_floats(measurer, &places[first], first, count,
                   features + (first * front_end_.features()));
  };
  run_in_slices(batch, places.size(), grain(), [&](WorkQueue& queue) {
    in_groups<float>(queue, places.size(), batch.jobs, work);
  });
}

void Extractor::extract(const std::vector<Place>& places, double* features,
                        const Batch& batch) const {
  run_in_slices(batch, places.size(), grain(), [&](WorkQueue& queue) {
    queue.run_slice(batch.jobs, [&] {
      CountMeasurer measurer(*kernels_, front_end_);
      const Input& input = front_end_.input;
      const size_t width = front_end_.features();
      const float* const units = front_end_.units();
      queue.each([&](WorkQueue::Range range) {
        double* row = features + (range.begin * width);
        const auto write = [&](const int32_t* steps, Label /*covering*/) {
          for (size_t f = 0; f < width; ++f) row[f] = steps[f] * double{units[f]};
          row += width;
        };
        for (size_t i = range.begin; i < range.end; ++i) {
          // A window that overlaps the last by a step shares its sums, as in a stream.
          const bool follows = i > range.begin && input.step < input.size &&
                               places[i].recording == places[i - 1].recording &&
                               places[i].start == places[i - 1].start + input.step;
          if (!follows) measurer.stream.reset();
          const size_t fresh = follows ? input.step : input.size;
          const float* window = window_at(places[i]);
          check_window(window, i);
          measurer.push(window + ((input.size - fresh) * input.channels), fresh, kNoLabel, write);
        }
        measurer.flush(write);
      });
    });
  });
}

void Extractor::extract_filtered(const std::vector<Place>& places, float* features,
                                 const Batch& batch) const {
  std::vector<size_t> order(places.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](size_t a, size_t b) {
    if (places[a].recording == places[b].recording) return places[a].start < places[b].start;
    return std::less<>()(places[a].recording, places[b].recording);
  });

  const size_t values = size_t{front_end_.input.windows().size} * BodyFilter::kOutputs;
  const size_t width = front_end_.features();
  const size_t wanted = batch.jobs == 1 ? 1 : batch.jobs * kFilteredValuesPerThread / values;
  const size_t run = std::min(places.size(), ((wanted / simd::kMaxLanes) + 1) * simd::kMaxLanes);
  const Buffer<double> staged(run * values);
  const Buffer<float> rows(run * width);
  const auto measure = [&](Measurer<double>& measurer, size_t first, uint32_t count) {
    std::array<const double*, simd::kMaxLanes> windows{};
    for (uint32_t i = 0; i < count; ++i) windows[i] = staged.data() + ((first + i) * values);
    measurer.measure(windows.data(), count, rows.data() + (first * width));
  };
  FilteredWindows filtered(*kernels_, front_end_.input);
  run_in_slices(batch, places.size(), run, [&](WorkQueue& runs) {
    runs.run_slice(1, [&] {
      runs.each([&](WorkQueue::Range range) {
        const size_t count = range.end - range.begin;
        const size_t* indices = order.data() + range.begin;
        for (size_t i = 0; i < count; ++i) {
          const Place& place = places[indices[i]];
          filtered.write(place.recording, place.start, staged.data() + (i * values));
        }
        run_in_slices(batch, count, simd::kMaxLanes, [&](WorkQueue& queue) {
          in_groups<double>(queue, count, batch.jobs, measure);
        });
        for (size_t i = 0; i < count; ++i) {
          std::copy_n(rows.data() + (i * width), width, features + (indices[i] * width));
        }
      });
    });
  });
}

}  // namespace harcore::host
