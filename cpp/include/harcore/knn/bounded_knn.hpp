#pragma once

#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/knn/adwin.hpp"
#include "harcore/knn/config.hpp"
#include "harcore/knn/evictor.hpp"
#include "harcore/knn/neighbours.hpp"
#include "harcore/knn/scan.hpp"
#include "harcore/knn/store.hpp"
#include "harcore/knn/vote.hpp"
#include "harcore/label.hpp"
#include "harcore/numeric/random.hpp"

namespace harcore {

/// Which schemes' code is compiled in: PAW forgets by chance, and ADWIN, which needs doubles, also
/// at a change.
enum class Forgetting : uint8_t { kNone, kByChance, kAtChangesToo };

/// A kNN classifier over rows of T that learns in fixed memory. `Search` finds neighbours, and is
/// told of every change to the store.
///
/// Rows must be finite, and labels below the length of the class table.
template <class T, class Search = Scan, Forgetting Most = Forgetting::kAtChangesToo>
class BoundedKnn {
 public:
  void attach(const KnnConfig& config, Arena& arena) {
    config_ = config;
    store_.attach(config.capacity, config.features, arena);
    evictor_.attach(config.eviction, config.capacity, arena);
    neighbours_.attach(config.k, config.metric, arena);
    search_.attach(config.capacity, arena);
    vote_.attach(config, arena);
    adwin_ = uses_adwin() ? arena.take<Adwin>(1) : nullptr;
    if (adwin_ != nullptr) *adwin_ = {};
  }

  void use_class_table(ClassEntry* classes, uint32_t count) {
    evictor_.use_class_table(classes, count);
  }

  /// kNoLabel if the store is empty.
  Label predict(const T* row) { return vote_.count(find(row)); }

  /// The result lasts until the next search.
  Neighbours<T>& find(const T* row) {
    search_.find(store_, row, neighbours_);
    return neighbours_;
  }

  /// Adds a row from someone other than the wearer, whatever the scheme. There must be room.
  void add_prototype(const T* row, Label label) { put(store_.size, row, label, 0); }

  /// Searches only if the scheme needs a prediction.
  void learn(const T* row, Label label) {
    if (learning_searches()) {
      test_then_train(row, label);
    } else {
      substitute(row, label, kNoSlot);
    }
  }

  /// Predicts and then learns, with one search. Returns the prediction.
  Label test_then_train(const T* row, Label label) {
    return vote_then_train(find(row), label).predicted;
  }

  /// Predicts, and then learns the row unless the label is kNoLabel.
  Label classify(const T* row, Label label) {
    return label == kNoLabel ? predict(row) : test_then_train(row, label);
  }

  /// The same, and gives the evidence from before any learning.
  Label classify(const T* row, Label label, Evidence* evidence) {
    const Label predicted = predict(row);
    evidence->classes = smaller(evidence->classes, class_count());
    vote_.write_evidence(neighbours_, *evidence);
    if (label != kNoLabel) vote_then_train(neighbours_, label);
    return predicted;
  }

  /// Writes each class's share of the vote for the row that was last predicted.
  void class_scores(float* out) const { vote_.class_scores(class_count(), out); }

  struct Outcome {
    Label predicted;
    Slot slot;  ///< The only one that changed, unless the scheme forgets; or else kNoSlot.
  };

  /// The same for a caller that has already found the row's neighbours in the present store.
  Outcome vote_then_train(Neighbours<T>& found, Label label) {
    const Label predicted = vote_.count(found);
    if (uses_adwin() && found.size() > 0 && adwin_->add(predicted != label)) forget_before_change();
    if (store_.full() && predicted == label) {
      if (!accepts_when_right()) return {predicted, kNoSlot};
      const Slot prototype = prototype_to_merge(found, label);
      if (prototype != kNoSlot) {
        store_.merge(prototype, found.query(), config_.type);
        search_.row_changed(store_, prototype);
        return {predicted, prototype};
      }
    }
    return {predicted,
            substitute(found.query(), label, found.size() > 0 ? found.slot(0) : kNoSlot)};
  }

  [[nodiscard]] bool learning_searches() const {
    return uses_adwin() || (store_.full() && (config_.admission != Admission::kAlways ||
                                              config_.eviction == Eviction::kNearest));
  }

  [[nodiscard]] bool uses_adwin() const {
    return Most == Forgetting::kAtChangesToo && config_.admission == Admission::kAlwaysWithAdwin;
  }

  [[nodiscard]] bool forgets() const {
    return Most != Forgetting::kNone && config_.eviction == Eviction::kByChance;
  }

  /// Calls `fill(store, random)` to overwrite all that was learned, as when loading.
  template <class Fill>
  [[gnu::cold]] void restore(const Fill& fill) {
    fill(store_, random_);
    evictor_.rebuild(store_);
    search_.store_changed(store_);
  }

  void seed(uint32_t seed) { random_ = Random::seeded(seed); }

  [[nodiscard]] const KnnConfig& config() const { return config_; }
  /// To be filled in before `attach`.
  KnnConfig& config() { return config_; }
  [[nodiscard]] const Store<T>& store() const { return store_; }
  /// For a caller that keeps the rows itself, in place of a scheme, and tells the search.
  Store<T>& store() { return store_; }
  Vote<T>& vote() { return vote_; }
  [[nodiscard]] const Random& random() const { return random_; }
  Random& random() { return random_; }
  /// Null unless the scheme uses ADWIN.
  [[nodiscard]] Adwin* adwin() const { return adwin_; }
  [[nodiscard]] uint32_t class_count() const { return evictor_.class_count(); }
  [[nodiscard]] const Search& search() const { return search_; }
  Search& search() { return search_; }

 private:
  /// Whether a full store takes a row that it predicted correctly. Only one scheme draws a number.
  bool accepts_when_right() {
    return config_.admission == Admission::kIfWrongOrCoin
               ? random_.coin()
               : config_.admission != Admission::kIfWrong;
  }

  /// The row to average a new one into: its nearest neighbour of the same class, if that is the
  /// wearer's and the class holds an equal share of the store. Otherwise kNoSlot.
  [[nodiscard]] Slot prototype_to_merge(const Neighbours<T>& found, Label label) const {
    if (config_.admission != Admission::kUnlessMerged || evictor_.is_under_share(label))
      return kNoSlot;
    uint32_t rank = 0;
    while (found.label(rank) != label) ++rank;
    return found.is_wearers(rank) ? found.slot(rank) : kNoSlot;
  }

  Slot substitute(const T* row, Label label, Slot nearest) {
    if (forgets()) forget_by_chance();
    const Slot slot =
        store_.full() ? evictor_.choose(store_, label, nearest, random_) : store_.size;
    put(slot, row, label, 1);
    return slot;
  }

  void put(Slot slot, const T* row, Label label, uint8_t count) {
    evictor_.assign(store_, slot, label);
    store_.put(slot, row, label, count);
    if (store_.clock == UINT32_MAX) evictor_.renumber(store_);
    search_.row_changed(store_, slot);
  }

  /// PAW: each row survives with probability e^(-1 / capacity), so the runs of survivors between
  /// two deaths are capacity times an exponential variate.
  void forget_by_chance() {
    for (uint32_t left = store_.size;;) {
      const uint64_t survivors = random_.exponential(config_.capacity);
      if (survivors >= left) return;
      left -= static_cast<uint32_t>(survivors) + 1;
      remove(left);
    }
  }

  /// Removes the rows older than ADWIN's window, whose newest entry is the row about to be stored.
  void forget_before_change() {
    const uint32_t width = adwin_->width();
    for (Slot slot = store_.size; slot-- > 0;) {
      if (store_.clock - store_.stamps[slot] >= width) remove(slot);
    }
  }

  /// Removes a row, and moves the last row into its slot.
  void remove(Slot slot) {
    evictor_.release(store_.labels[slot]);
    store_.remove(slot);
    search_.last_removed(store_);
    if (slot < store_.size) search_.row_changed(store_, slot);
  }

  KnnConfig config_{};
  Store<T> store_{};
  Evictor evictor_;
  Neighbours<T> neighbours_;
  Vote<T> vote_;
  Random random_ = Random::seeded(0);
  Adwin* adwin_ = nullptr;
  Search search_;
};

}  // namespace harcore
