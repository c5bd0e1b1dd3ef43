#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/device/parts.hpp"
#include "harcore/features/affine_stages.hpp"
#include "harcore/knn/bounded_knn.hpp"
#include "harcore/knn/hashed_scan.hpp"
#include "harcore/knn/state.hpp"
#include "harcore/label.hpp"
#include "harcore/model/classifier_sections.hpp"

// Each classifier with its working memory, under the same names.
//
// `attach` returns false if the sections are malformed. Given an arena that only counts, it checks
// all that it would otherwise. A kNN has room for `classes`, or as many as its capacity allows.

namespace harcore::device {

template <class T>
struct LinearStage {
  using Value = T;
  static constexpr bool kLearns = false;

  Linear<T> linear;

  bool attach(const Sections& sections, const Stages& stages, uint32_t /*classes*/,
              Arena& /*arena*/) {
    return read_classifier(sections[Section::kLinear], stages.limit, linear);
  }

  Label predict(const T* row) const { return linear.predict(row); }
};

template <class T>
struct RbfStage {
  using Value = T;
  static constexpr bool kLearns = false;

  Rbf<T> rbf;
  typename Rbf<T>::Sum* sums;

  bool attach(const Sections& sections, const Stages& stages, uint32_t /*classes*/, Arena& arena) {
    if (!read_classifier(sections[Section::kRbf], stages.limit, rbf)) return false;
    sums = arena.take<typename Rbf<T>::Sum>(rbf.scores());
    return true;
  }

  Label predict(const T* row) const { return rbf.predict(row, sums); }
};

template <class T, class Build>
struct ForestStage {
  using Value = T;
  static constexpr bool kLearns = false;

  Forest<T> forest;
  uint32_t* tallies;

  bool attach(const Sections& sections, const Stages& stages, uint32_t /*classes*/, Arena& arena) {
    if (!read_classifier(sections[Section::kForest], stages.limit, forest)) return false;
    tallies = arena.take<uint32_t>(forest.leaves.classes);
    return true;
  }

  Label predict(const T* row) const {
    if constexpr (Build::kHasTrees) {
      return forest.tally(tallies, [&](uint32_t begin, uint32_t end) {
        Build::add_votes(forest.leaves, row, begin, end, tallies);
      });
    } else {
      return forest.predict(row, tallies);
    }
  }
};

template <class T, bool Hashed, class Build>
struct KnnStage {
  using Value = T;
  using Exact = ScanBy<(Build::kParts & kManhattan) != 0>;
  static constexpr bool kLearns = true;
  static constexpr Forgetting kPlain =
      (Build::kParts & kPaw) != 0 ? Forgetting::kByChance : Forgetting::kNone;

  BoundedKnn<T, typename Pick<Hashed, HashedScan<T, Exact>, Exact>::Type,
             (Build::kParts & kAdwin) != 0 ? Forgetting::kAtChangesToo : kPlain>
      knn;

  bool attach(const Sections& sections, const Stages& /*stages*/, uint32_t classes, Arena& arena) {
    KnnConfig config{};
    if (!read_classifier(sections[Section::kKnn], config)) return false;
    knn.attach(config, arena);
    if constexpr (Hashed) {
      Hashing<T> hashing{};
      if (!read_hashing(sections[Section::kLsh], config, hashing)) return false;
      knn.search().attach(hashing, config.capacity, arena);
    }
    const uint32_t room = smaller(classes, config.capacity);
    auto* table = arena.take<ClassEntry>(room);
    knn.use_class_table(table, room);
    return restore(sections, table != nullptr);
  }

  Label predict(const T* row) { return knn.predict(row); }

  /// Checks the state sections, and with `apply` takes them up.
  [[gnu::noinline]] bool restore(const Sections& sections, bool apply) {
    SavedStore<T> saved{};
    if (!read_state(sections[Section::kKnnState], knn.config(), knn.class_count(), saved)) {
      return false;
    }
    const Adwin* adwin = nullptr;
    if constexpr ((Build::kParts & kAdwin) != 0) {
      adwin = read_adwin(sections[Section::kAdwinState]);
      if (adwin == nullptr && sections.has(Section::kAdwinState)) return false;
      if (apply && knn.adwin() != nullptr) *knn.adwin() = adwin != nullptr ? *adwin : Adwin{};
    }
    if (apply && saved.size > 0) restore_state(saved, knn);
    return saved.size > 0;
  }

  void write(Section section, Writer& out) const {
    if (section == Section::kKnnState) write_state<T>(knn, out);
    if (section == Section::kAdwinState && knn.adwin() != nullptr) write_state(*knn.adwin(), out);
  }
};

}  // namespace harcore::device
