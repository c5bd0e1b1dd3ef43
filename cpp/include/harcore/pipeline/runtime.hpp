#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/format/description.hpp"
#include "harcore/format/image.hpp"
#include "harcore/format/saved_state.hpp"
#include "harcore/limits.hpp"
#include "harcore/pipeline/pipeline.hpp"
#include "harcore/pipeline/stages.hpp"
#include "harcore/pipeline/status.h"

namespace harcore {

/// A model's stages as they lie in a device's memory: see Pipeline.
template <class Build>
struct PlacedStages {
  void* stages[kRoles];
  uint8_t parts[kRoles];  ///< Which stage of the list each is, or zero for none.

  template <Role R>
  static constexpr bool kMayHave = ((kSummaryOf<Build>.roles >> static_cast<uint32_t>(R)) & 1) != 0;

  template <Role R>
  [[gnu::always_inline]] static void mark() {
    Build::template mark<R>();
  }

  template <Role R, class Use>
  bool with(const Use& use) {
    bool found = false;
    each_stage<Build>([&](auto entry) {
      if constexpr (decltype(entry)::Type::kRole == R) found = found || this->if_placed(entry, use);
    });
    return found;
  }

  template <class Use>
  void each(const Use& use) {
    each_stage<Build>([&](auto entry) { this->if_placed(entry, use); });
  }

  template <class S, uint32_t Part, class Use>
  bool if_placed(Entry<S, Part> /*entry*/, const Use& use) {
    constexpr auto kAt = static_cast<uint32_t>(S::kRole);
    if (parts[kAt] != Part) return false;
    use(*static_cast<S*>(stages[kAt]));
    return true;
  }
};

/// A model at the start of the caller's memory: what the C API of an export calls, with the checks
/// of its arguments. `Build` is as AnyModel. The image is used in place, and must last.
template <class Build>
class Runtime {
 public:
  /// Checks an image, and finds where its sections are.
  [[gnu::cold]] static harcore_status open(Bytes image, Sections& sections) {
    if (reinterpret_cast<uintptr_t>(image.data) % kSectionAlignment != 0) return HARCORE_CORRUPT;
    const ImageStatus status = open_image<0>(image, sections);
    if (status == ImageStatus::kNewerVersion) return HARCORE_TOO_NEW;
    if (status != ImageStatus::kOk) return HARCORE_CORRUPT;
    // A device always begins a new stream.
    each_section(kSummaryOf<AnyModel>.stream_state,
                 [&](Section section) { sections[section] = {}; });
    return HARCORE_OK;
  }

  /// Lays a model out in `arena`, and calls `placed(stage, part)` as each stage has taken its
  /// memory. If the arena only counts, it checks all that it would otherwise. A classifier that
  /// learns gets room for `classes`.
  template <class Image, class Placed>
  [[gnu::cold, gnu::noinline]] static harcore_status lay_out(const Image& sections,
                                                             uint32_t classes, Arena& arena,
                                                             const Placed& placed) {
    Runtime spare;  // NOLINT(*-member-init): filled next
    auto* const own = arena.take<Runtime>(1);
    Runtime& runtime = own != nullptr ? *own : spare;
    runtime = {};
    Shape shape{};
    shape.classes = classes;
    const harcore_status status =
        read_stages<Build>(sections, shape, [&](auto& read, uint32_t part) {
          const bool valid = runtime.place(read, part, sections, shape, arena);
          placed(read, part);
          return valid;
        });
    runtime.self_ = own;
    runtime.feature_units_ = shape.input.type == NumberType::kInt16 ? shape.units : nullptr;
    runtime.model_ = static_cast<const Interface&>(shape);
    return shape.host_only ? HARCORE_UNSUPPORTED : status;
  }

  /// `memory` is aligned to Arena::kAlignment.
  [[gnu::cold]] static harcore_status load(void* memory, size_t room, Bytes image,
                                           uint32_t classes) {
    TrustedSections sections;  // NOLINT(*-member-init): filled next
    harcore_status status = open_model(image, sections);
    Arena counter;
    if (status == HARCORE_OK) status = lay_out<Sections>(sections, classes, counter, Ignore{});
    return status == HARCORE_OK ? start(memory, room, image, sections, classes) : status;
  }

  /// The rest of `load`, once the image has been checked.
  [[gnu::cold, gnu::noinline]] static harcore_status start(void* memory, size_t room, Bytes image,
                                                           const TrustedSections& sections,
                                                           uint32_t classes) {
    uint32_t checksum = 0;
    __builtin_memcpy(&checksum, image.data + sizeof kMagic, sizeof checksum);
    if constexpr (Build::kHasTrees) {
      if (checksum != Build::kImageChecksum) return HARCORE_UNSUPPORTED;
    }
    // The first pass only counts, so that a refusal leaves the running model as it is.
    Arena arena;
    harcore_status status = lay_out(sections, classes, arena, Ignore{});
    if (status != HARCORE_OK) return status;
    if (arena.used() > room) return HARCORE_NO_ROOM;
    arena = Arena(memory);
    status = lay_out(sections, classes, arena, Ignore{});
    auto& runtime = *static_cast<Runtime*>(memory);
    runtime.identity_ =
        sections.has(Section::kIdentity) ? Reader(sections[Section::kIdentity]).word() : checksum;
    runtime.description_ = sections[Section::kDescription];
    runtime.pipeline_.template restore<kLearned>(sections, runtime.model_.classes);
    return status;
  }

  /// As `load`, for the image in the export. That has no description, which so stays out of the
  /// flash of an application that never asks for one. The host checked it and it was linked
  /// with the code, so the code that checks an image stays out too. `classes` must hold its own.
  [[gnu::cold]] static harcore_status init(void* memory, size_t room, Bytes image,
                                           uint32_t classes) {
    TrustedSections sections;  // NOLINT(*-member-init): filled next
    if (!read_table(image, sections)) return HARCORE_CORRUPT;
    const harcore_status status = start(memory, room, image, sections, classes);
    if (status == HARCORE_OK) static_cast<Runtime*>(memory)->is_built_in_ = true;
    return status;
  }

  /// Whether an application that was written for the built-in model can run this image.
  [[gnu::cold, gnu::noinline]] static harcore_status check_like(Bytes image, Bytes built_in) {
    Sections sections;  // NOLINT(*-member-init): filled next
    const harcore_status status = open_model(image, sections);
    if (status != HARCORE_OK) return status;
    return Description(sections[Section::kDescription]).can_replace(Description(built_in));
  }

  /// The running model's, given the built-in one's.
  [[nodiscard]] Description description(Bytes built_in) const {
    if (self_ != this) return Description({});
    return Description(is_built_in_ ? built_in : description_);
  }

  harcore_status describe(Bytes built_in, harcore_info& info) const {
    if (self_ != this) return HARCORE_NOT_READY;
    return description(built_in).tell(info);
  }

  [[nodiscard]] const char* name_of(Bytes built_in, Label label) const {
    const char* name = description(built_in).class_name(label);
    // The wearer's classes come and go. Asking for a name changes nothing.
    const_cast<Runtime*>(this)->teach([&](const auto& teacher) {
      if (label < teacher.classes()) name = teacher.name_of(label);
      return HARCORE_OK;
    });
    return name;
  }

  /// Writes a label for each window that ends. `labels` has room for `room` of them.
  template <class Sample>
  harcore_status push(const Sample* samples, size_t count, Label label, Label* labels, size_t room,
                      size_t* written) {
    *written = 0;
    const harcore_status status = check(samples, count, label);
    if (status != HARCORE_OK) return status;
    if (pipeline_.windows_in(count) > room) return HARCORE_NO_ROOM;
    pipeline_.push(Chunk<Sample>{samples, count, label}, [&](const Frame& frame) {
      latest_features_ = frame.features;
      latest_row_ = frame.row;
      labels[(*written)++] = frame.label;
    });
    return HARCORE_OK;
  }

  harcore_status reset() {
    if (self_ != this) return HARCORE_NOT_READY;
    pipeline_.reset();
    return HARCORE_OK;
  }

  harcore_status latest(harcore_decision& out) {
    return with_decision([&](const auto& stage) {
      const Decision& latest = stage.latest();
      if (latest.label == kNoLabel) return HARCORE_NOT_READY;
      out = {latest.label, latest.confidence, latest.novelty};
      return HARCORE_OK;
    });
  }

  harcore_status next_event(harcore_event& out) {
    return with_decision([&](auto& stage) {
      Event event{};
      bool ended = false;
      if (!stage.events().next(event, ended)) return HARCORE_NO_EVENT;
      out = {event.label, ended ? 1U : 0U, event.start, event.end, event.mean_confidence()};
      return HARCORE_OK;
    });
  }

  /// Predicts a row of features, and then learns it if it has a label.
  harcore_status predict(const float* features, Label label, Label* predicted) {
    const harcore_status status = check(label);
    if (status != HARCORE_OK) return status;
    const bool finite = all_within(features, model_.features, kLargestFloat);
    for (uint32_t i = 0; !finite && i < model_.features; ++i) {
      const bool imputed = model_.imputes && __builtin_isnan(features[i]) != 0;
      if (!imputed && !all_within(features + i, 1, kLargestFloat)) return HARCORE_BAD_INPUT;
    }
    Frame frame;
    frame.taught = label;
    frame.row = row_copy_;
    if (row_copy_ != nullptr)
      __builtin_memcpy(row_copy_, features, model_.features * sizeof(float));
    pipeline_.convert(features, frame);
    pipeline_.template run<Role::kClassifier>(frame);
    latest_row_ = frame.row;
    *predicted = frame.label;
    return HARCORE_OK;
  }

  /// Scores the latest window or row again. Sets `count` even if there is too little room.
  harcore_status score(float* scores, size_t room, size_t* count) {
    if (self_ != this || latest_row_ == nullptr) return HARCORE_NOT_READY;
    *count = model_.classes;
    if (*count > room) return HARCORE_NO_ROOM;
    Frame frame;
    frame.row = latest_row_;
    frame.scores = scores;
    pipeline_.score(frame);
    return HARCORE_OK;
  }

  /// The latest window's features, as `predict` takes them. Sets `count` as `score` does.
  harcore_status features(float* out, size_t room, size_t* count) const {
    if (self_ != this || latest_features_ == nullptr) return HARCORE_NOT_READY;
    *count = model_.features;
    if (*count > room) return HARCORE_NO_ROOM;
    const auto* const integers = static_cast<const int32_t*>(latest_features_);
    for (uint32_t i = 0; i < model_.features; ++i) {
      out[i] = feature_units_ != nullptr ? static_cast<float>(integers[i]) * feature_units_[i]
                                         : static_cast<const float*>(latest_features_)[i];
    }
    return HARCORE_OK;
  }

  /// Sets `count` even if there is too little room.
  harcore_status placement(int8_t* signs, size_t room, size_t* count) {
    return with_placement([&](const Placement& placement) {
      *count = placement.sign_count();
      if (*count > room) return HARCORE_NO_ROOM;
      for (uint32_t axis = 0; axis < *count; ++axis) signs[axis] = placement.sign(axis);
      return HARCORE_OK;
    });
  }

  harcore_status set_placement(const int8_t* signs, size_t count) {
    return with_placement([&](const Placement& placement) {
      return count == placement.sign_count() && placement.set(signs) ? HARCORE_OK
                                                                     : HARCORE_BAD_INPUT;
    });
  }

  template <class Sample>
  harcore_status find_placement(const Sample* samples, size_t count) {
    const harcore_status status = check(samples, count, kNoLabel);
    if (status != HARCORE_OK) return status;
    const bool decides = pipeline_.parts[static_cast<uint32_t>(Role::kDecision)] != 0;
    if (pipeline_.placement() == nullptr || !(decides || model_.learns)) return HARCORE_UNSUPPORTED;
    pipeline_.find_placement(samples, count);
    latest_row_ = latest_features_ = nullptr;
    return HARCORE_OK;
  }

  harcore_status learn_last(Label label, size_t samples) {
    const harcore_status status = label == kNoLabel ? HARCORE_BAD_LABEL : check(label);
    if (status != HARCORE_OK) return status;
    return teach([&](auto& teacher) { return teacher.learn_last(label, samples); });
  }

  harcore_status last_taught(harcore_taught* taught) {
    return teach([&](auto& teacher) {
      *taught = teacher.last_taught();
      return HARCORE_OK;
    });
  }

  harcore_status undo() {
    return teach([](auto& teacher) { return teacher.undo(); });
  }

  /// One class, or with kNoLabel all.
  harcore_status forget(Label label) {
    const harcore_status status = check(label);
    if (status != HARCORE_OK) return status;
    return teach([&](auto& teacher) {
      teacher.forget(label);
      return HARCORE_OK;
    });
  }

  harcore_status add_class(const char* name, Label* label) {
    if (*name == 0) return HARCORE_BAD_INPUT;
    return teach([&](auto& teacher) {
      const Label found = teacher.add_class(name);
      if (found == kNoLabel) return HARCORE_NO_ROOM;
      *label = found;
      return HARCORE_OK;
    });
  }

  /// Sets `size` even if there is too little room.
  [[gnu::cold]] harcore_status save(uint8_t* bytes, size_t room, size_t* size) {
    if (const harcore_status status = check_has_state(); status != HARCORE_OK) return status;
    const auto saved = state();
    *size = saved.size();
    if (bytes == nullptr || *size > room) return HARCORE_NO_ROOM;
    Writer out(bytes);
    saved.write_to(out);
    return HARCORE_OK;
  }

  [[gnu::cold]] harcore_status save_with(harcore_write write, void* context) {
    if (const harcore_status status = check_has_state(); status != HARCORE_OK) return status;
    Blocks blocks(write, context);
    Writer out = blocks.writer();
    state().write_to(out);
    return blocks.finish() ? HARCORE_OK : HARCORE_WRITE_FAILED;
  }

  [[gnu::cold]] harcore_status restore(Bytes saved) {
    if (const harcore_status status = check_has_state(); status != HARCORE_OK) return status;
    Sections sections;  // NOLINT(*-member-init): filled next
    const harcore_status status = open(without_slack(saved), sections);
    if (status != HARCORE_OK) return status;
    Reader model(sections[Section::kMetadata]);
    if (model.word() != identity_ || !model.complete()) return HARCORE_OTHER_MODEL;
    return pipeline_.template restore<kLearned>(sections, model_.classes) ? HARCORE_OK
                                                                          : HARCORE_CORRUPT;
  }

 private:
  static constexpr SectionSet kLearned = kSummaryOf<Build>.learned;

  template <class Use>
  harcore_status with_decision(const Use& use) {
    if (self_ != this) return HARCORE_NOT_READY;
    harcore_status status = HARCORE_UNSUPPORTED;
    pipeline_.template with<Role::kDecision>([&](auto& stage) { status = use(stage); });
    return status;
  }

  /// A model of version 1 must first be migrated, which only a host can do. A state need not.
  static harcore_status open_model(Bytes image, Sections& sections) {
    const harcore_status status = open(image, sections);
    return status == HARCORE_OK && image.data[kUncheckedBytes] == 1 ? HARCORE_TOO_OLD : status;
  }

  [[nodiscard]] harcore_status check_has_state() const {
    if (self_ != this) return HARCORE_NOT_READY;
    return kLearned != 0 && model_.learned != 0 ? HARCORE_OK : HARCORE_UNSUPPORTED;
  }

  struct Ignore {
    template <class S>
    void operator()(const S& /*stage*/, uint32_t /*part*/) const {}
  };

  struct WriteSection {
    Runtime* runtime;
    void operator()(Section section, Writer& out) const {
      runtime->pipeline_.template save<kLearned>(section, out);
    }
  };

  [[gnu::cold, gnu::noinline]] SavedState<WriteSection> state() {
    return {identity_, model_.learned, {this}};
  }

  /// Moves a stage that was read into the arena, and checks its state in the image.
  template <class S, class Image>
  bool place(S& read, uint32_t part, const Image& sections, const Shape& shape, Arena& arena) {
    if (S::kRole == Role::kClassifier &&
        pipeline_.parts[static_cast<uint32_t>(Role::kAffine)] == 0) {
      row_copy_ = arena.take<float>(shape.features);
    }
    S* const own = arena.take<S>(1);
    S& stage = own != nullptr ? (*own = read) : read;
    stage.attach(arena);
    pipeline_.stages[static_cast<uint32_t>(S::kRole)] = own;
    pipeline_.parts[static_cast<uint32_t>(S::kRole)] = static_cast<uint8_t>(part);
    if constexpr (S::kLearned != 0 && !Image::kIsTrusted)
      return stage.restore(sections, shape.classes, false);
    return true;
  }

  template <class Use>
  harcore_status teach(const Use& use) {
    harcore_status status = HARCORE_NOT_READY;
    if (self_ != this) return status;
    pipeline_.template with<Role::kClassifier>(
        [&](auto& stage) { status = stage.with_teacher(use); });
    return status;
  }

  template <class Sample>
  harcore_status check(const Sample* samples, size_t count, Label label) const {
    const harcore_status status = check(label);
    if (status != HARCORE_OK) return status;
    if (model_.channels == 0 || !(kIsFloat<Sample> || model_.takes_counts))
      return HARCORE_UNSUPPORTED;
    if constexpr (kIsFloat<Sample>) {
      if (!all_within(samples, count * model_.channels, kMaxSampleMagnitude))
        return HARCORE_BAD_INPUT;
    }
    return HARCORE_OK;
  }

  template <class Use>
  harcore_status with_placement(const Use& use) {
    if (self_ != this) return HARCORE_NOT_READY;
    const Placement* placement = pipeline_.placement();
    return placement != nullptr ? use(*placement) : HARCORE_UNSUPPORTED;
  }

  [[nodiscard]] harcore_status check(Label label) const {
    if (self_ != this) return HARCORE_NOT_READY;
    if (label == kNoLabel) return HARCORE_OK;
    if (!model_.learns) return HARCORE_UNSUPPORTED;
    return label < model_.classes ? HARCORE_OK : HARCORE_BAD_LABEL;
  }

  /// Memory that was never loaded, or was copied from elsewhere, does not point to itself.
  const Runtime* self_;
  Pipeline<PlacedStages<Build>> pipeline_;
  const void* latest_features_;
  /// What one step of each is worth, if they are integers.
  const float* feature_units_;
  const void* latest_row_;
  /// With no affine stage to hold it, a caller's row is kept here for `score`.
  float* row_copy_;
  Interface model_;
  Bytes description_;
  uint32_t identity_;  ///< What a saved state knows the model by.
  bool is_built_in_;
};

}  // namespace harcore
