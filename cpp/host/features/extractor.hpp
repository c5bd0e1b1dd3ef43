#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "host/batch.hpp"
#include "host/checks.hpp"
#include "host/features/measurer.hpp"
#include "host/kept_sections.hpp"
#include "simd/kernels.hpp"

namespace harcore::host {

/// A window's place: the first sample of its recording, and how many samples come before it.
struct Place {
  const float* recording;
  size_t start;
};

/// Computes the features of windows that lie anywhere, and may overlap. They are those of a stream.
///
/// Each call throws std::invalid_argument, naming the place, if a sample is NaN, infinite or too
/// large.
class Extractor {
 public:
  /// Copies the sections.
  Extractor(const simd::Kernels& kernels, const Sections& sections);

  [[nodiscard]] const FrontEnd& front_end() const { return front_end_; }

  /// The samples from a window's start that its features need.
  [[nodiscard]] size_t reach() const {
    return front_end_.input.size + (front_end_.input.filter != nullptr ? 2 : 0);
  }

  /// For a front end in reals. A filter runs along each recording from its first sample.
  void extract(const std::vector<Place>& places, float* features, const Batch& batch) const;
  /// For one in integers. They come in their own units, which a double holds exactly.
  void extract(const std::vector<Place>& places, double* features, const Batch& batch) const;

  /// For a front end in float32. It keeps its working memory, so only one thread may call it.
  void extract_lone(const float* window, float* features);

 private:
  template <class Value, class Work>
  void in_groups(WorkQueue& queue, size_t count, unsigned jobs, const Work& work) const;
  void extract_floats(Measurer<float>& measurer, const Place* places, size_t first, uint32_t count,
                      float* features) const;
  void extract_filtered(const std::vector<Place>& places, float* features,
                        const Batch& batch) const;
  [[nodiscard]] const float* window_at(const Place& place) const;
  void check_window(const float* window, size_t index) const;
  [[nodiscard]] size_t grain() const;

  const simd::Kernels* kernels_;
  KeptSections sections_;
  FrontEnd front_end_{};
  std::optional<Measurer<float>> lone_;
};

}  // namespace harcore::host
