#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/device/classifiers.hpp"
#include "harcore/device/parts.hpp"
#include "harcore/features/affine_stages.hpp"
#include "harcore/features/stages.hpp"
#include "harcore/format/image.hpp"
#include "harcore/format/saved_state.hpp"
#include "harcore/limits.hpp"
#include "harcore/pipeline/status.h"

namespace harcore::device {

/// The bytes of working memory that are in use once each stage has taken its own.
struct Footprint {
  size_t input;
  size_t features;
  size_t affine;
  size_t classifier;
};

/// A whole pipeline, at the start of the caller's memory: what the C API of an export calls.
/// `Build` is as AnyModel. The image is used in place, and must last.
template <class Build>
class Runtime {
 public:
  /// Checks an image, and finds what memory it needs. A kNN gets room for `classes`.
  [[gnu::noinline]] static harcore_status measure(Bytes image, uint32_t classes,
                                                  Footprint& footprint) {
    return Runtime().attach(image, classes, Arena(), footprint);
  }

  /// `memory` is aligned to Arena::kAlignment.
  static harcore_status load(void* memory, size_t room, Bytes image, uint32_t classes) {
    Footprint footprint{};
    const harcore_status status = measure(image, classes, footprint);
    if (status != HARCORE_OK) return status;
    if (footprint.classifier > room) return HARCORE_NO_ROOM;
    return static_cast<Runtime*>(memory)->attach(image, classes, Arena(memory), footprint);
  }

  /// Writes a label for each window that ends. `labels` has room for `room` of them.
  template <class Sample>
  harcore_status push(const Sample* samples, size_t count, Label label, Label* labels, size_t room,
                      size_t* written) {
    *written = 0;
    const Input& input = stages_.front.input;
    harcore_status status = check(label);
    if (status != HARCORE_OK) return status;
    if (!stages_.has_window) return HARCORE_UNSUPPORTED;
    if constexpr (kIsFloat<Sample>) {
      if (!all_within(samples, count * input.channels, kMaxSampleMagnitude)) {
        return HARCORE_BAD_INPUT;
      }
    } else if (input.unit_per_count == nullptr) {
      return HARCORE_UNSUPPORTED;
    }
    with_front_end(front_end_, [&](auto* front_end) {
      if (front_end->stream().windows_in(count) > room) {
        status = HARCORE_NO_ROOM;
        return;
      }
      front_end->push(samples, count, label, [&](const auto* features, Label covering) {
        transform(features);
        labels[(*written)++] = classify(covering);
      });
    });
    return status;
  }

  harcore_status reset() {
    if (self_ != this) return HARCORE_NOT_READY;
    with_front_end(front_end_, [](auto* front_end) { front_end->stream().reset(); });
    return HARCORE_OK;
  }

  /// Predicts a row of features, and then learns it if it has a label.
  harcore_status predict(const float* features, Label label, Label* predicted) {
    const harcore_status status = check(label);
    if (status != HARCORE_OK) return status;
    const bool finite = all_within(features, stages_.inputs, kLargestFloat);
    for (uint32_t i = 0; !finite && i < stages_.inputs; ++i) {
      const bool imputed = stages_.affine.fill != nullptr && __builtin_isnan(features[i]) != 0;
      if (!imputed && !all_within(features + i, 1, kLargestFloat)) return HARCORE_BAD_INPUT;
    }
    transform(features);
    *predicted = classify(label);
    return HARCORE_OK;
  }

  /// Sets `size` even if there is too little room.
  harcore_status save(uint8_t* bytes, size_t room, size_t* size) {
    return with_learner([&](auto& stage) {
      const auto write = [&](Section section, Writer& out) { stage.write(section, out); };
      for (uint8_t* memory = nullptr;; memory = bytes) {
        *size = write_saved_state(checksum_, write, memory);
        if (memory != nullptr) return HARCORE_OK;
        if (bytes == nullptr || *size > room) return HARCORE_NO_ROOM;
      }
    });
  }

  harcore_status restore(Bytes saved) {
    return with_learner([&](auto& stage) {
      Sections sections{};
      const harcore_status status = open(saved, sections);
      if (status != HARCORE_OK) return status;
      Reader model(sections[Section::kMetadata]);
      if (model.word() != checksum_ || !model.complete()) return HARCORE_OTHER_MODEL;
      return stage.restore(sections, true) ? HARCORE_OK : HARCORE_CORRUPT;
    });
  }

 private:
  static constexpr bool built_with(uint32_t parts) { return (Build::kParts & parts) != 0; }

  /// Whether the model has this part, which is known in advance if the build has no rival to it.
  template <uint32_t Own, uint32_t Rivals>
  [[nodiscard]] bool has() const {
    return !built_with(Rivals & ~Own) || (parts_ & Own) != 0;
  }

  static harcore_status open(Bytes image, Sections& sections) {
    if (reinterpret_cast<uintptr_t>(image.data) % kSectionAlignment != 0) return HARCORE_CORRUPT;
    const ImageStatus status = open_image<0>(image, sections);
    if (status == ImageStatus::kNewerVersion) return HARCORE_TOO_NEW;
    return status == ImageStatus::kOk ? HARCORE_OK : HARCORE_CORRUPT;
  }

  /// With an arena that only counts, this runs on a spare object, and so do the stages.
  [[gnu::cold, gnu::noinline]] harcore_status attach(Bytes image, uint32_t classes, Arena arena,
                                                     Footprint& footprint) {
    Sections sections{};
    const harcore_status status = open(image, sections);
    if (status != HARCORE_OK) return status;
    if (sections.has(Section::kAffine)
            ? !built_with(kAffine)
            : sections.has(Section::kFixedAffine) && !built_with(kIntegerSamples)) {
      return HARCORE_UNSUPPORTED;
    }
    if (!read_stages<built_with(kAffine), built_with(kIntegerSamples)>(sections, stages_)) {
      return HARCORE_CORRUPT;
    }
    parts_ = parts_of(sections, stages_);
    if ((parts_ & ~Build::kParts) != 0 || (stages_.front.program.ops & ~Build::kOps) != 0) {
      return HARCORE_UNSUPPORTED;
    }
    __builtin_memcpy(&checksum_, image.data + sizeof kMagic, sizeof checksum_);
    if constexpr (Build::kHasTrees) {
      if (checksum_ != Build::kImageChecksum) return HARCORE_UNSUPPORTED;
    }
    self_ = arena.take<Runtime>(1);
    footprint.input = arena.used();
    size_t spare_bytes = 0;
    with_front_end(nullptr, [&](auto* none) {
      front_end_ = place(none, arena, [&](auto& own) {
        own.attach_stream(stages_.front.input, arena);
        footprint.input = arena.used();
        own.attach_features(stages_.front, arena);
        scratch_ = own.interpreter().spare();
        spare_bytes = own.interpreter().spare_bytes();
      });
    });
    footprint.features = arena.used();
    const size_t inner = stages_.affine.matrix != nullptr ? stages_.affine.selected : 0;
    const size_t fixed = stages_.fixed_affine.matrix != nullptr ? stages_.fixed_affine.selected : 0;
    const size_t scratch_words = inner + ((fixed + 1) / 2);
    if (scratch_words > spare_bytes / 4) scratch_ = arena.take<uint32_t>(scratch_words);
    const uint32_t value_bytes = 4U >> static_cast<uint32_t>(stages_.type);
    row_ = arena.take<uint32_t>(((stages_.features * value_bytes) + 3) / 4);
    footprint.affine = arena.used();
    bool valid = false;
    with_classifier(nullptr, [&](auto* none) {
      classifier_ = place(
          none, arena, [&](auto& own) { valid = own.attach(sections, stages_, classes, arena); });
    });
    footprint.classifier = arena.used();
    return valid ? HARCORE_OK : HARCORE_CORRUPT;
  }

  template <class Stage, class Attach>
  static void* place(Stage* /*none*/, Arena& arena, const Attach& attach_stage) {
    auto* own = arena.take<Stage>(1);
    Stage stage{};
    attach_stage(stage);
    if (own != nullptr) *own = stage;
    return own;
  }

  template <class Use>
  void with_front_end(void* memory, const Use& use) const {
    const auto as = [&](auto numbers) {
      use(static_cast<FrontEnd<decltype(numbers), Build::kOps>*>(memory));
    };
    if constexpr (built_with(kFloatSamples)) {
      if ((parts_ & kFloatSamples) != 0) as(Reals<float>{});
    }
    if constexpr (built_with(kFilteredSamples)) {
      if ((parts_ & kFilteredSamples) != 0) as(Reals<double>{});
    }
    if constexpr (built_with(kIntegerSamples)) {
      if ((parts_ & kIntegerSamples) != 0) as(Counts{});
    }
  }

  template <class Use>
  void with_type(const Use& use) const {
    constexpr uint32_t kTypes = uint32_t{kFloat32} | kInt16 | kInt8;
    if constexpr (built_with(kFloat32)) {
      if (has<kFloat32, kTypes>()) use(0.0F);
    }
    if constexpr (built_with(kInt16)) {
      if (has<kInt16, kTypes>()) use(int16_t{0});
    }
    if constexpr (built_with(kInt8)) {
      if (has<kInt8, kTypes>()) use(int8_t{0});
    }
  }

  template <uint32_t Own, class Stage, class Use>
  void if_classifier(void* memory, const Use& use) const {
    if constexpr (built_with(Own)) {
      if (has<Own, uint32_t{kKnn} | kHashedKnn | kLinear | kRbf | kForest>())
        use(static_cast<Stage*>(memory));
    }
  }

  template <class Use>
  void with_classifier(void* memory, const Use& use) const {
    with_type([&](auto zero) {
      using T = decltype(zero);
      this->if_classifier<kKnn, KnnStage<T, false, Build>>(memory, use);
      this->if_classifier<kHashedKnn, KnnStage<T, true, Build>>(memory, use);
      this->if_classifier<kLinear, LinearStage<T>>(memory, use);
      this->if_classifier<kRbf, RbfStage<T>>(memory, use);
      this->if_classifier<kForest, ForestStage<T, Build>>(memory, use);
    });
  }

  template <class Stage>
  static constexpr bool learns(const Stage* /*stage*/) {
    return Stage::kLearns;
  }

  template <class Use>
  harcore_status with_learner(const Use& use) {
    if (self_ != this) return HARCORE_NOT_READY;
    harcore_status status = HARCORE_UNSUPPORTED;
    with_classifier(classifier_, [&](auto* stage) {
      if constexpr (learns(decltype(stage){})) status = use(*stage);
    });
    return status;
  }

  harcore_status check(Label label) {
    if (label == kNoLabel) return self_ == this ? HARCORE_OK : HARCORE_NOT_READY;
    return with_learner([&](auto& stage) {
      return label < stage.knn.class_count() ? HARCORE_OK : HARCORE_BAD_LABEL;
    });
  }

  // A profile tells the stages apart by these functions, so they are never inlined.

  [[gnu::noinline]] void transform(const int32_t* features) {
    with_type([&](auto zero) {
      stages_.fixed_affine.apply([=](uint32_t i) { return features[i]; },
                                 static_cast<int16_t*>(scratch_),
                                 static_cast<decltype(zero)*>(row_));
    });
  }

  [[gnu::noinline]] void transform(const float* features) {
    with_type([&](auto zero) {
      auto* row = static_cast<decltype(zero)*>(row_);
      if (built_with(kIntegerSamples) && stages_.has_fixed_affine) {
        stages_.fixed_affine.apply_to_reals(features, static_cast<int16_t*>(scratch_), row);
      } else if (built_with(kAffine) && stages_.has_affine) {
        stages_.affine.apply(features, static_cast<float*>(scratch_), row);
      } else {
        __builtin_memcpy(row, features, stages_.features * sizeof zero);
      }
    });
  }

  [[gnu::noinline]] Label classify(Label label) {
    Label predicted = kNoLabel;
    with_classifier(classifier_, [&](auto* stage) {
      const auto* row = row_for(stage);
      if constexpr (learns(decltype(stage){})) {
        if (label != kNoLabel) {
          predicted = stage->knn.test_then_train(row, label);
          return;
        }
      }
      predicted = stage->predict(row);
    });
    return predicted;
  }

  template <class Stage>
  const typename Stage::Value* row_for(const Stage* /*stage*/) const {
    return static_cast<const typename Stage::Value*>(row_);
  }

  /// Memory that was never loaded, or was copied from elsewhere, does not point to itself.
  const Runtime* self_;
  Stages stages_;
  uint32_t parts_;
  uint32_t checksum_;
  void* front_end_;
  void* classifier_;
  void* scratch_;
  void* row_;
};

}  // namespace harcore::device
