#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/decision/evidence.hpp"
#include "harcore/format/bytes.hpp"
#include "harcore/format/sections.hpp"
#include "harcore/label.hpp"
#include "harcore/limits.hpp"
#include "harcore/pipeline/status.h"
#include "harcore/signal/input.hpp"

// What a stage is. stages.hpp lists them, and pipeline.hpp runs them.

namespace harcore {

/// A stage's place in the pipeline, which says how it is run. A model has at most one stage in each
/// place, and always a classifier.
enum class Role : uint8_t {
  /// `run(chunk, next)` calls `next(chunk)` with the samples changed, and as many of them.
  /// `placement()` is what `find_placement` sets.
  kSignal,
  /// `push(chunk, next)` calls `next(frame)` for each window that ends, and `windows_in(count)`
  /// says how many will.
  kWindow,
  /// `run(frame)` takes `window` to `features` and `row`.
  kFeatures,
  /// `run(frame)` takes `features` to `row`. `convert(features, frame)` does the same for a
  /// caller's floats or doubles.
  kAffine,
  /// `run(frame)` takes `row` to `label`, by the quickest way, and learns it if it is `taught`.
  /// `score(frame)` does the same, and also writes `scores` and `classes`. `judge(frame)` does the
  /// same, and fills in `evidence`.
  kClassifier,
  /// `run(frame)` may change `label`. `evidence()` is its memory for the classifier's. It runs
  /// only on a stream: a lone row stops at the classifier. `find_placement` also uses `novelty_of`
  /// and `most_familiar`.
  kDecision,
};

inline constexpr uint32_t kRoles = static_cast<uint32_t>(Role::kDecision) + 1;

/// Samples, as floats or int16 sensor counts, with their channels interleaved.
template <class Sample>
struct Chunk {
  const Sample* samples;
  size_t count;
  Label label;  ///< What the wearer says that they are doing, or kNoLabel.
};

/// One window on its way through the stages. What it points to lasts until the next window.
struct Frame {
  const void* window = nullptr;    ///< A WindowOf floats, doubles or int16.
  const void* features = nullptr;  ///< Floats, or int32 from a window of int16.
  const void* row = nullptr;       ///< The classifier's input, in its number type.
  float* scores = nullptr;         ///< One for each class; the higher, the likelier.
  Evidence* evidence = nullptr;
  uint32_t classes = 0;
  Label taught = kNoLabel;  ///< The label that covers the window, if the wearer gave one.
  Label label = kNoLabel;
  bool streamed = false;  ///< Whether it is the next window of the stream, and not a lone row.
};

/// What a model takes and gives.
struct Interface {
  uint32_t channels;  ///< In a sample; zero if it takes only rows.
  uint32_t features;  ///< In a caller's row.
  /// Before reading, the most that a classifier which learns should make room for. After it, the
  /// classifier's classes, or the room that it has made.
  uint32_t classes;
  SectionSet learned;  ///< The sections that a device saves.
  bool takes_counts;
  bool imputes;  ///< Whether a caller's row may have NaN.
  bool learns;
};

/// What the stages that have been read so far give. Each stage checks it, and then updates it.
struct Shape : Interface {
  enum class Form : uint8_t { kSamples, kWindows, kIntegerFeatures, kRows, kLabels };

  Form form;
  bool host_only;      ///< Whether the core lacks the code for some stage.
  NumberType type;     ///< Of a row.
  uint32_t width;      ///< Of a row, or of the integer features.
  uint32_t limit;      ///< The largest magnitude in a row of integers.
  const float* units;  ///< What one step of each integer feature is worth.
  Input input;         ///< The window stage's.

  /// What a features stage gives. Only integer features have `unit`s.
  void take_features(uint32_t count, const float* unit) {
    form = input.type == NumberType::kInt16 ? Form::kIntegerFeatures : Form::kRows;
    features = width = count;
    units = unit;
  }

  /// Whether it is rows of `count` values of this type. A first stage gets the caller's floats.
  bool gives_rows(NumberType wanted, uint32_t count) {
    if (form == Form::kSamples && channels == 0) {
      form = Form::kRows;
      features = width = count;
    }
    return form == Form::kRows && type == wanted && width == count;
  }
};

/// Every stage derives from this, and hides the members that it needs. It is copied freely until
/// it is attached, and has no destructor. Beside the calls of its Role, it must have:
///
///     static constexpr Role kRole;
///     static constexpr SectionSet kConstants;  // Its sections that never change.
///     static bool is_in(const Sections&);      // Whether a model has this stage.
///     bool read(const Image&, Shape&);         // Sections, or TrustedSections.
///
/// `read` points into the sections, which stay where they are. It returns false unless no input
/// can make the stage overflow, loop or reach out of bounds.
struct Stage {
  /// Its sections that say where a stream stands. A model file has them, and a device does not.
  static constexpr SectionSet kStreamState = 0;
  /// Its sections that hold what it has learned, which a device saves too.
  static constexpr SectionSet kLearned = 0;

  /// Calls `use(option)`, with a number below 256, for each piece of optional code that this model
  /// needs. The stage compiles one in if `Build::has(option_part(kRole, option))`.
  template <class Use>
  static void each_option(const Use& /*use*/) {}

  /// Takes its working memory. If the arena only counts, nothing that it gives may be used.
  static void attach(Arena& /*arena*/) {}

  /// At a gap in the samples: forgets where the stream stands, and nothing that was learned.
  static void reset() {}

  /// Writes this section, if it is one of its state's.
  static void save(Section /*section*/, Writer& /*out*/) {}

  /// The most that `save` can ever write for one of kLearned.
  static size_t most_saved(Section /*section*/) { return 0; }

  /// Checks its state sections, in which taught labels are below `classes`, and with `apply` takes
  /// them up. Every stage has passed the check before any is applied.
  static bool restore(const Sections& /*sections*/, uint32_t /*classes*/, bool /*apply*/) {
    return true;
  }
};

/// A build is a set of parts: stages, by their places in the list from 1, and their options.
constexpr uint32_t option_part(Role role, uint32_t option) {
  return (256 * (static_cast<uint32_t>(role) + 1)) + option;
}

/// The base of a classifier of rows of T, whose section begins with its number type and features.
template <class T, Section Own>
struct ClassifierStage : Stage {
  static constexpr Role kRole = Role::kClassifier;
  static constexpr SectionSet kConstants = set_of(Own);

  static bool is_in(const Sections& sections) { return sections.holds<T>(Own); }

  /// Gives `use(teacher)`, if it has the guarded scheme's Teacher.
  template <class Use>
  static harcore_status with_teacher(const Use& /*use*/) {
    return HARCORE_UNSUPPORTED;
  }

 protected:
  /// Reads those two words, checks them against the shape, and returns the second.
  template <class AnyReader>
  static uint32_t read_features(AnyReader& reader, Shape& shape) {
    reader.word();
    const uint32_t features = reader.word_in(1, kMaxFeatures);
    reader.require(shape.gives_rows(kNumberTypeOf<T>, features));
    shape.form = Shape::Form::kLabels;
    return features;
  }

  static const T* row_of(const Frame& frame) { return static_cast<const T*>(frame.row); }
};

}  // namespace harcore
