#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/pipeline/stage.hpp"
#include "harcore/signal/placement.hpp"

namespace harcore {

/// Runs a model's stages in order, on the host and on a device. They differ only in where the
/// stages live. `Stages` has:
///
///     template <Role R> bool with(use);  // Calls use(stage), if the model has one in that role.
///     void each(use);                    // The same for every stage.
///     template <Role R> static constexpr bool kMayHave;
///     template <Role R> static void mark();  // As AnyModel's.
template <class Stages>
class Pipeline : public Stages {
 public:
  /// Calls `on_frame(frame)` for each window that ends, once every stage has run.
  template <class Sample, class OnFrame>
  void push(const Chunk<Sample>& chunk, const OnFrame& on_frame) {
    const auto finish = [&](Frame& frame) {
      frame.streamed = true;
      run<Role::kFeatures>(frame);
      run<Role::kAffine>(frame);
      if constexpr (Stages::template kMayHave<Role::kDecision>) {
        this->template with<Role::kDecision>(
            [&](auto& stage) { frame.evidence = stage.evidence(); });
        frame.evidence != nullptr ? judge(frame) : run<Role::kClassifier>(frame);
        run<Role::kDecision>(frame);
      } else {
        run<Role::kClassifier>(frame);
      }
      on_frame(frame);
    };
    cut(chunk, finish);
  }

  /// Null if the model has none.
  const Placement* placement() {
    const Placement* found = nullptr;
    this->template with<Role::kSignal>([&](auto& stage) { found = stage.placement(); });
    return found;
  }

  /// Sets the placement under which these samples look most familiar: see Placement::search. It
  /// runs them through the stages several times, so it is a gap in the stream. The model must have
  /// a placement, and a decision stage or else a kNN, whose nearest distance then stands in.
  template <class Sample>
  [[gnu::cold]] void find_placement(const Sample* samples, size_t count) {
    Survey survey;  // NOLINT(*-member-init): cleared for each try
    const auto add_novelty = [&](Frame& frame) {
      run<Role::kFeatures>(frame);
      run<Role::kAffine>(frame);
      Evidence distance_only{};
      frame.evidence = &distance_only;
      this->template with<Role::kDecision>([&](auto& stage) { frame.evidence = stage.evidence(); });
      judge(frame);
      int32_t novelty = frame.evidence->log_distance;
      this->template with<Role::kDecision>([&](auto& stage) { novelty = stage.novelty_of(frame); });
      survey.add(novelty, frame.label);
    };
    int32_t most_familiar = INT32_MAX;
    this->template with<Role::kDecision>(
        [&](auto& stage) { most_familiar = stage.most_familiar(); });
    reset();
    placement()->search(windows_in(count), most_familiar, [&]() -> const Survey& {
      survey = {};
      cut(Chunk<Sample>{samples, count, kNoLabel}, add_novelty);
      reset();
      return survey;
    });
  }

  /// The windows that this many more samples will end.
  size_t windows_in(size_t count) {
    size_t windows = 0;
    this->template with<Role::kWindow>([&](auto& stage) { windows = stage.windows_in(count); });
    return windows;
  }

  /// Takes a caller's row through the affine stage, if there is one.
  template <class Row>
  [[gnu::noinline]] void convert(const Row& features, Frame& frame) {
    Stages::template mark<Role::kAffine>();
    this->template with<Role::kAffine>([&](auto& stage) { stage.convert(features, frame); });
  }

  template <Role R>
  void run(Frame& frame) {
    if constexpr (Stages::template kMayHave<R>) enter<R>(frame);
  }

  [[gnu::noinline]] void score(Frame& frame) {
    Stages::template mark<Role::kClassifier>();
    this->template with<Role::kClassifier>([&](auto& stage) { stage.score(frame); });
  }

  [[gnu::noinline]] void judge(Frame& frame) {
    Stages::template mark<Role::kClassifier>();
    this->template with<Role::kClassifier>([&](auto& stage) { stage.judge(frame); });
  }

  void reset() {
    this->each([](auto& stage) { stage.reset(); });
  }

  /// This and the next reach only the stages that have one of the sections in `Kinds`, so that a
  /// device has no code for the others' state.
  template <SectionSet Kinds>
  void save(Section section, Writer& out) {
    each_with<Kinds>([&](auto& stage) { stage.save(section, out); });
  }

  /// Changes nothing if it returns false.
  template <SectionSet Kinds>
  [[gnu::cold]] bool restore(const Sections& sections, uint32_t classes) {
    bool valid = true;
    for (int apply = 0; valid && apply < 2; ++apply) {
      each_with<Kinds>([&](auto& stage) { valid &= stage.restore(sections, classes, apply != 0); });
    }
    return valid;
  }

 private:
  /// Calls `finish(frame)` for each window that ends.
  template <class Sample, class Finish>
  void cut(const Chunk<Sample>& chunk, const Finish& finish) {
    const auto next = [&](const Chunk<Sample>& part) {
      this->template with<Role::kWindow>([&](auto& stage) { stage.push(part, finish); });
    };
    if (!this->template with<Role::kSignal>([&](auto& stage) { stage.run(chunk, next); }))
      next(chunk);
  }

  /// Never inlined, so that a profile can tell the stages apart.
  template <Role R>
  [[gnu::noinline]] void enter(Frame& frame) {
    Stages::template mark<R>();
    this->template with<R>([&](auto& stage) { stage.run(frame); });
  }

  template <SectionSet Kinds, class S, class Use>
  static void if_with(S& stage, const Use& use) {
    if constexpr (((S::kStreamState | S::kLearned) & Kinds) != 0) use(stage);
  }

  template <SectionSet Kinds, class Use>
  void each_with(const Use& use) {
    this->each([&](auto& stage) { if_with<Kinds>(stage, use); });
  }
};

}  // namespace harcore
