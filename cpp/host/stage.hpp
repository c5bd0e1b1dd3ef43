#pragma once

#include <cstddef>
#include <cstdint>

#include "harcore/pipeline/stage.hpp"
#include "harcore/signal/placement.hpp"
#include "host/checks.hpp"
#include "host/model_mutex.hpp"
#include "simd/kernels.hpp"

namespace harcore::host {

class Transform;

/// What a stage is started with. The kernels, mutex and transform outlive it.
struct Context {
  const simd::Kernels* kernels;
  const Sections* sections;
  const Shape* shape;  ///< As the stage left it.
  ModelMutex* mutex;
  const Transform* transform;  ///< From the classifier on.
  uint32_t seed;
};

/// Refers to a function of the caller's. A std::function is too slow to make for each sample.
template <class T>
class Next {
 public:
  template <class Use>
  Next(const Use& use)  // NOLINT(*-explicit-*): it stands in for a lambda
      : use_(&use),
        call_([](const void* own, T value) { (*static_cast<const Use*>(own))(value); }) {}

  void operator()(T value) const { call_(use_, value); }

 private:
  const void* use_;
  void (*call_)(const void*, T);
};

/// A core stage behind virtual calls, as the host's Pipeline sees it. It owns its memory, and
/// overrides the calls of its Role. The caller holds the model's mutex exclusively.
///
/// Between these stages a row is always floats: an integer model's are whole numbers.
class Stage {
 public:
  // Any of them may have any state.
  static constexpr SectionSet kStreamState = ~SectionSet{0};
  static constexpr SectionSet kLearned = ~SectionSet{0};

  explicit Stage(const Context& /*context*/) {}
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  virtual ~Stage() = default;

  virtual void run(const Chunk<float>& /*chunk*/, const Next<const Chunk<float>&>& /*next*/) {}
  virtual void run(const Chunk<int16_t>& /*chunk*/, const Next<const Chunk<int16_t>&>& /*next*/) {}
  virtual void push(const Chunk<float>& /*chunk*/, const Next<Frame&>& /*next*/) {}
  virtual void push(const Chunk<int16_t>& /*chunk*/, const Next<Frame&>& /*next*/) {}
  [[nodiscard]] virtual size_t windows_in(size_t /*count*/) const { return 0; }
  virtual void run(Frame& /*frame*/) {}
  virtual void convert(const Rows& /*row*/, Frame& /*frame*/) {}
  virtual void score(Frame& /*frame*/) {}
  virtual void judge(Frame& /*frame*/) {}
  virtual Evidence* evidence() { return nullptr; }
  [[nodiscard]] virtual const Placement* placement() const { return nullptr; }
  [[nodiscard]] virtual int32_t novelty_of(const Frame& /*frame*/) const { return 0; }
  [[nodiscard]] virtual int32_t most_familiar() const { return INT32_MAX; }

  virtual void reset() {}
  virtual void save(Section /*section*/, Writer& /*out*/) const {}
  virtual bool restore(const Sections& /*sections*/, uint32_t /*classes*/, bool /*apply*/) {
    return true;
  }

  /// The memory that it holds.
  [[nodiscard]] virtual size_t bytes() const = 0;
  /// Roughly, multiply-adds for a window. It sets how often a long call looks at the clock.
  [[nodiscard]] virtual size_t cost() const { return bytes(); }
};

}  // namespace harcore::host
