#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/pipeline/stage.hpp"
#include "harcore/svm/linear.hpp"
#include "harcore/svm/rbf.hpp"

namespace harcore {

template <class T>
struct LinearStage : ClassifierStage<T, Section::kLinear> {
  Linear<T> linear;

  template <class Image>
  [[gnu::cold]] bool read(const Image& sections, Shape& shape) {
    auto reader = sections.reader(Section::kLinear);
    linear.features = this->read_features(reader, shape);
    linear.multiclass = reader.choice(Multiclass::kPositive);
    const uint32_t most = is_one_vs_one(linear.multiclass) ? kMaxPairedClasses : kMaxClasses;
    shape.classes = linear.classes =
        reader.word_in(2, linear.multiclass == Multiclass::kPositive ? 2 : most);
    linear.bias = reader.template bounded<typename Linear<T>::Sum>(linear.scores());
    linear.scale = reader.template bounded<float>(linear.scores());
    linear.weights =
        reader.template bounded<T>(uint64_t{linear.scores()} * padded<T>(linear.features));
    return reader.complete_and([&] { return is_safe(shape); });
  }

  [[nodiscard, gnu::cold]] bool is_safe([[maybe_unused]] const Shape& shape) const {
    if constexpr (!kIsFloat<T>) {
      for (size_t index = 0; index < linear.scores(); ++index) {
        const T* weights = linear.weights_of(index);
        if (!dot_fits(weights, linear.features, shape.limit, linear.bias[index])) return false;
      }
    }
    return true;
  }

  void run(Frame& frame) const { frame.label = linear.predict(this->row_of(frame)); }

  void score(Frame& frame) const {
    frame.classes = linear.classes;
    frame.label = linear.class_scores(
        [&](uint32_t i) { return linear.score(this->row_of(frame), i); }, frame.scores);
  }

  void judge(Frame& frame) const {
    frame.label = linear.judge([&](uint32_t i) { return linear.score(this->row_of(frame), i); },
                               *frame.evidence);
  }
};

template <class T>
struct RbfStage : ClassifierStage<T, Section::kRbf> {
  Rbf<T> rbf;
  typename Rbf<T>::Sum* sums;

  template <class Image>
  [[gnu::cold]] bool read(const Image& sections, Shape& shape) {
    auto reader = sections.reader(Section::kRbf);
    rbf.features = this->read_features(reader, shape);
    rbf.multiclass = reader.choice(Multiclass::kOneVsOneBreakingTies);
    shape.classes = rbf.classes = reader.word_in(2, kMaxPairedClasses);
    rbf.vectors = reader.word_in(1, kMaxSupportVectors);
    rbf.multiplier = reader.word();
    rbf.shift = reader.word_in(0, 63);
    const auto* reals = reader.template bounded<float>(2);
    rbf.counts = reader.template array<uint32_t>(rbf.classes);
    rbf.bias = reader.template bounded<typename Rbf<T>::Bias>(rbf.scores());
    rbf.scale = reader.template bounded<float>(rbf.scores());
    rbf.sensitivity =
        kIsFloat<T> ? reader.template bounded<float>(2 * uint64_t{rbf.scores()}) : nullptr;
    rbf.coefficients = reader.template bounded<typename Rbf<T>::Coefficient>(uint64_t{rbf.vectors} *
                                                                             (rbf.classes - 1));
    rbf.norms = reader.template array<uint32_t>(kIsFloat<T> ? 0 : rbf.vectors);
    rbf.support = reader.template bounded<T>(uint64_t{rbf.vectors} * padded<T>(rbf.features));
    reader.require(is_one_vs_one(rbf.multiclass));
    if (!reader.complete()) return false;
    rbf.gamma = reals[0];
    rbf.inverse_step = reals[1];
    return reader.complete_and([&] { return is_safe(shape); });
  }

  [[nodiscard, gnu::cold]] bool is_safe([[maybe_unused]] const Shape& shape) const {
    uint64_t counted = 0;
    for (uint32_t label = 0; label < rbf.classes; ++label) counted += rbf.counts[label];
    if constexpr (kIsFloat<T>) {
      return counted == rbf.vectors && rbf.gamma >= 0;
    } else {
      for (size_t i = 0; i < size_t{rbf.vectors} * padded<T>(rbf.features); ++i) {
        if (static_cast<uint32_t>(magnitude<int32_t>(rbf.support[i])) > shape.limit) return false;
      }
      return counted == rbf.vectors &&
             uint64_t{4} * shape.limit * shape.limit * rbf.features <= INT32_MAX;
    }
  }

  void attach(Arena& arena) { sums = arena.take_scratch<typename Rbf<T>::Sum>(rbf.scores()); }
  void run(Frame& frame) const { frame.label = rbf.predict(this->row_of(frame), sums); }

  void score(Frame& frame) const {
    run(frame);
    frame.classes = rbf.classes;
    rbf.class_scores(sums, frame.scores);
  }

  void judge(Frame& frame) const {
    run(frame);
    rbf.judge(sums, *frame.evidence);
  }
};

}  // namespace harcore
