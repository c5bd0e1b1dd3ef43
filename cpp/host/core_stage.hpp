#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>

#include "host/buffer.hpp"
#include "host/stage.hpp"
#include "host/transform.hpp"

namespace harcore::host {

/// Runs the core's own code for stage S, so that a stage needs no host kernel. `Base` is the host's
/// class for its role.
template <class S, class Base>
class CoreStage : public Base {
 public:
  CoreStage(const S& stage, const Context& context)
      : Base(context),
        stage_(stage),
        memory_(allocate_for([&](Arena& arena) { stage_.attach(arena); })),
        type_(context.shape->type),
        row_(S::kRole >= Role::kAffine ? context.shape->width : 0) {}

  void run(const Chunk<float>& chunk, const Next<const Chunk<float>&>& next) override {
    if constexpr (S::kRole == Role::kSignal) stage_.run(chunk, next);
  }
  void run(const Chunk<int16_t>& chunk, const Next<const Chunk<int16_t>&>& next) override {
    if constexpr (S::kRole == Role::kSignal) stage_.run(chunk, next);
  }
  void push(const Chunk<float>& chunk, const Next<Frame&>& next) override {
    if constexpr (S::kRole == Role::kWindow) stage_.push(chunk, next);
  }
  void push(const Chunk<int16_t>& chunk, const Next<Frame&>& next) override {
    if constexpr (S::kRole == Role::kWindow) stage_.push(chunk, next);
  }
  [[nodiscard]] size_t windows_in([[maybe_unused]] size_t count) const override {
    if constexpr (S::kRole == Role::kWindow) return stage_.windows_in(count);
    return 0;
  }

  void run(Frame& frame) override {
    if constexpr (S::kRole >= Role::kClassifier) {
      with_own_row(frame, [&] { stage_.run(frame); });
    } else if constexpr (S::kRole >= Role::kFeatures) {
      stage_.run(frame);
      if (S::kRole == Role::kAffine) frame.row = widened(frame.row, row_.data());
    }
  }
  void convert(const Rows& row, Frame& frame) override {
    if constexpr (S::kRole == Role::kAffine) frame.row = converted(stage_, row, row_.data());
  }
  void score(Frame& frame) override {
    if constexpr (S::kRole == Role::kClassifier) with_own_row(frame, [&] { stage_.score(frame); });
  }
  void judge(Frame& frame) override {
    if constexpr (S::kRole == Role::kClassifier) with_own_row(frame, [&] { stage_.judge(frame); });
  }
  Evidence* evidence() override {
    if constexpr (S::kRole == Role::kDecision) return stage_.evidence();
    return nullptr;
  }

  [[nodiscard]] const Placement* placement() const override {
    if constexpr (S::kRole == Role::kSignal) return stage_.placement();
    return nullptr;
  }

  void reset() override { stage_.reset(); }
  void save(Section section, Writer& out) const override { stage_.save(section, out); }
  bool restore(const Sections& sections, uint32_t classes, bool apply) override {
    return stage_.restore(sections, classes, apply);
  }
  [[nodiscard]] size_t bytes() const override {
    return sizeof(*this) + memory_.bytes() + row_.bytes();
  }

 protected:
  [[nodiscard]] size_t width() const { return row_.size(); }
  [[nodiscard]] size_t working_bytes() const { return memory_.bytes(); }

  /// Takes a caller's row through an affine stage, to floats in `out`.
  const float* converted(S& stage, const Rows& row, float* out) const {
    Frame frame;
    row.singles != nullptr ? stage.convert(row.singles, frame) : stage.convert(row.doubles, frame);
    return widened(frame.row, out);
  }

 private:
  const float* widened(const void* row, float* out) const {
    with_number_type(type_, [&](auto zero) {
      std::copy_n(static_cast<const decltype(zero)*>(row), width(), out);
    });
    return out;
  }

  /// Calls `use` while the frame's row is in the model's own number type.
  template <class Use>
  void with_own_row(Frame& frame, const Use& use) {
    const auto* floats = static_cast<const float*>(frame.row);
    frame.row = with_number_type(type_, [&](auto zero) -> const void* {
      using T = decltype(zero);
      T* own = new (row_.data()) T[padded<T>(width())];
      own[padded<T>(width()) - 1] = 0;
      std::transform(floats, floats + width(), own,
                     [](float value) { return static_cast<T>(value); });
      return own;
    });
    use();
    frame.row = floats;
  }

  S stage_;
  Memory memory_;
  NumberType type_;
  Buffer<float> row_;
};

/// An affine stage must also take batches, in any number of threads. Each runs a copy of it.
template <class S>
class CoreTransform : public CoreStage<S, Transform> {
 public:
  CoreTransform(const S& stage, const Context& context)
      : CoreStage<S, Transform>(stage, context), unattached_(stage) {}

  [[nodiscard]] bool only_narrows() const override { return false; }
  [[nodiscard]] size_t scratch_floats(uint32_t count) const override {
    return working_floats() + (count * this->width());
  }

  const float* apply(const Rows& rows, float* scratch) const override {
    S stage = unattached_;
    Arena arena(scratch);
    stage.attach(arena);
    float* out = scratch + working_floats();
    for (size_t i = 0; i < rows.count; ++i)
      this->converted(stage, rows.part(i, i + 1), out + (i * this->width()));
    return out;
  }

 private:
  [[nodiscard]] size_t working_floats() const { return (this->working_bytes() + 3) / 4; }

  S unattached_;
};

}  // namespace harcore::host
