#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/decision/stillness.hpp"
#include "harcore/knn/config.hpp"
#include "harcore/knn/guarded/bout.hpp"
#include "harcore/knn/guarded/class_names.hpp"
#include "harcore/knn/guarded/history.hpp"
#include "harcore/knn/guarded/stores.hpp"
#include "harcore/knn/guarded/verdict.hpp"
#include "harcore/pipeline/stage.hpp"
#include "harcore/pipeline/status.h"

namespace harcore {

/// All of the guarded scheme but the search and the vote: it follows the wearer's bouts, and keeps
/// the stores. The host and a device both run it, in the model's own number type.
template <class T>
class Teacher {
 public:
  template <class Image>
  [[gnu::cold]] bool read(const Image& sections, const KnnConfig& config, Shape& shape) {
    auto reader = sections.reader(Section::kFactory);
    FactoryStore<T>& factory = stores_.factory;
    factory.size = reader.word_in(1, config.capacity - 1);
    const uint32_t history =
        reader.word_in(0, smaller(kMaxHistory, kMaxStoredValues / config.features));
    factory.classes = names_.read(reader, shape.classes, sections[Section::kClassNames].size);
    factory.labels = reader.template array<Label>(factory.size);
    factory.rows = reader.template bounded<T>(factory.size * config.features);
    for (Slot slot = 0; !reader.failed() && slot < factory.size; ++slot) {
      reader.require(factory.labels[slot] < factory.classes);
    }
    if (!reader.complete() || factory.classes > shape.classes) return false;
    classes_ = shape.classes;
    window_ = shape.input.size;
    step_ = shape.input.step;
    stores_.features = config.features;
    stores_.wearer.configure(config.capacity - factory.size, config.features, classes_);
    means_.configure({config.features, config.metric == Metric::kManhattan});
    history_.configure(history, config.features);
    takes_integers_ = shape.input.type == NumberType::kInt16;
    return stillness_.read(sections, shape);
  }

  void attach(Arena& arena) {
    stores_.wearer.attach(arena);
    means_.attach(arena);
    history_.attach(arena);
    names_.attach(arena);
  }

  [[nodiscard]] const TwoStores<T>& stores() const { return stores_; }
  [[nodiscard]] uint32_t classes() const { return classes_; }
  [[nodiscard]] bool takes_integers() const { return takes_integers_; }
  /// How many have begun since it was started.
  [[nodiscard]] uint32_t bouts() const { return bouts_; }
  /// It differs whenever the rows that vote may.
  [[nodiscard]] uint32_t changes() const { return changes_; }

  /// Comes before a window or row is classified, so that a bout which it ends has a vote.
  void expect(const Frame& frame) {
    if (frame.streamed ? frame.taught != label_ : frame.taught != kNoLabel) end_bout();
  }

  /// Comes after it. Without `WithFloats`, a stream's features must be integers.
  template <bool WithFloats = true>
  void take(const Frame& frame, const T* row) {
    if (frame.streamed) {
      const int32_t motion = WithFloats && !takes_integers_
                                 ? stillness_.motion(static_cast<const float*>(frame.features))
                                 : stillness_.motion(static_cast<const int32_t*>(frame.features));
      history_.add(row, motion);
      if (frame.taught == kNoLabel) return;
      if (!open_) begin_bout(frame.taught);
      add_window(row, motion);
    } else if (frame.taught != kNoLabel) {
      begin_bout(frame.taught);
      means_.add(row);
      judge(static_cast<Trust>(kAccepted + 1));
      open_ = false;
    }
  }

  void reset() {
    end_bout();
    history_.clear();
  }

  /// Teaches, as one bout, the windows that lie within the last `samples`, or else the last one.
  [[gnu::cold]] harcore_status learn_last(Label label, size_t samples) {
    // A model of rows has no step by which to count windows.
    if (history_.capacity() == 0 || step_ == 0) return HARCORE_UNSUPPORTED;
    const size_t windows = samples < window_ ? 1 : 1 + ((samples - window_) / step_);
    if (windows > history_.capacity()) return HARCORE_BAD_INPUT;
    if (history_.size() == 0) return HARCORE_NOT_READY;
    end_bout();
    begin_bout(label);
    for (auto age = smaller(static_cast<uint32_t>(windows), history_.size()); age > 0; --age) {
      add_window(history_.row(age), history_.motion(age));
    }
    end_bout();
    return HARCORE_OK;
  }

  /// Windows that are still to be judged count as they would if the bout ended now.
  [[nodiscard]] harcore_taught last_taught() const {
    harcore_taught taught{label_, learned_, held_, dropped_};
    if (means_.size() > 0) {
      (Verdict<T>(stores_, means_, label_, kHeld).holds() ? taught.held : taught.learned) +=
          means_.total();
    }
    return taught;
  }

  harcore_status undo() {
    if (label_ == kNoLabel) return HARCORE_NOT_READY;
    stores_.wearer.undo();
    drop_bout();
    return HARCORE_OK;
  }

  /// One class, or with kNoLabel all. It cannot be undone, and nor can what came before.
  void forget(Label label) {
    end_bout_unless(label == kNoLabel || label == label_);
    stores_.wearer.forget(label);
    names_.forget(label);
    drop_bout();
  }

  /// Whether any row or bout has the label, or would after `undo`.
  [[nodiscard]] bool is_taught(Label label) const {
    return label == label_ || stores_.wearer.mentions(label);
  }

  [[nodiscard]] const char* name_of(Label label) const { return names_.of(label); }
  Label add_class(const char* name) {
    return names_.add(name, [&](Label label) { return is_taught(label); });
  }

  void save(Section section, Writer& out) const {
    if (section == Section::kHistoryState) history_.save(out);
    if (section == Section::kClassNames) names_.save(out);
    if (section != Section::kWearerState) return;
    const uint32_t bout[5] = {label_, open_ ? 1U : 0U, learned_, held_, dropped_};
    out.array(bout, 5);
    means_.save(out);
    stores_.wearer.save(out);
  }

  [[nodiscard]] size_t most_saved(Section section) const {
    if (section == Section::kClassNames) return names_.most_saved();
    return 20 + means_.most_saved() + stores_.wearer.most_saved();
  }

  /// As Stage::restore. Without its section the history stays as it is.
  [[gnu::cold]] bool restore(const Sections& sections, uint32_t classes, bool apply) {
    Reader listed(sections[Section::kClassNames]);
    const NameList names = sections.has(Section::kClassNames) ? NameList::read(listed) : NameList{};
    if (!listed.complete() || !names_.restore(names, apply)) return false;

    Reader reader(sections[Section::kWearerState]);
    const auto renumber = [&](uint32_t label) {
      const uint32_t number = names_.number_of(names, label);
      reader.require(number < classes);
      return static_cast<Label>(number);
    };
    const uint32_t saved_label = reader.word_in(0, kNoLabel);
    const Label label = saved_label == kNoLabel ? kNoLabel : renumber(saved_label);
    const bool open = reader.word_in(0, label == kNoLabel ? 0 : 1) != 0;
    const auto* counts = reader.array<uint32_t>(3);
    reader.require(means_.restore(reader, apply) == 0 || open);
    stores_.wearer.restore(reader, apply, renumber);
    if (apply) {
      label_ = label;
      open_ = open;
      learned_ = counts[0];
      held_ = counts[1];
      dropped_ = counts[2];
      ++changes_;
    }
    return reader.complete() && classes >= stores_.factory.classes &&
           (!sections.has(Section::kHistoryState) ||
            history_.restore(sections[Section::kHistoryState], apply));
  }

 private:
  HARCORE_ONE_COPY void begin_bout(Label label) {
    stores_.wearer.settle();
    ++bouts_;
    label_ = label;
    open_ = true;
    learned_ = held_ = dropped_ = 0;
  }

  HARCORE_ONE_COPY void add_window(const T* row, int32_t motion) {
    if (stillness_.too_still(motion, label_)) {
      ++dropped_;
      return;
    }
    means_.add(row);
    if (means_.total() == BoutMeans<T>::kMostWindows) judge(kHeld);
  }

  void end_bout() { end_bout_unless(false); }

  void end_bout_unless(bool discarded) {
    if (!discarded && means_.size() > 0) judge(kHeld);
    open_ = false;
  }

  void drop_bout() {
    means_.clear();
    label_ = kNoLabel;
    open_ = false;
    learned_ = held_ = dropped_ = 0;
    ++changes_;
  }

  [[gnu::cold, gnu::noinline]] void judge(Trust least) {
    const Verdict<T> verdict(stores_, means_, label_, least);
    verdict.apply(stores_);
    (verdict.holds() ? held_ : learned_) += means_.total();
    means_.clear();
    ++changes_;
  }

  TwoStores<T> stores_{};
  BoutMeans<T> means_;
  History<T> history_;
  ClassNames names_;
  Stillness stillness_;
  uint32_t classes_ = 0;
  uint32_t window_ = 0;
  uint32_t step_ = 0;
  uint32_t changes_ = 0;
  uint32_t bouts_ = 0;
  // The latest bout, and what became of its windows.
  uint32_t learned_ = 0;
  uint32_t held_ = 0;
  uint32_t dropped_ = 0;
  Label label_ = kNoLabel;
  bool open_ = false;
  bool takes_integers_ = false;
};

}  // namespace harcore
