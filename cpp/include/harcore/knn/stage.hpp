#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/knn/bounded_knn.hpp"
#include "harcore/knn/hashed_scan.hpp"
#include "harcore/knn/state.hpp"
#include "harcore/pipeline/stage.hpp"

namespace harcore {

template <class AnyReader, class T>
[[gnu::cold]] bool read_hashing(AnyReader reader, const KnnConfig& config, Hashing<T>& hashing) {
  hashing.features = config.features;
  hashing.tables = reader.word_in(1, smaller(kMaxTables, kMaxStoredValues / 4 / config.capacity));
  hashing.projections = reader.word_in(1, kMaxProjections);
  hashing.shift = reader.word_in(0, 31);
  reader.word();  // The width, which is only for people.
  const uint32_t rows = hashing.tables * hashing.projections;
  hashing.offsets = reader.template bounded<typename Hashing<T>::Sum>(rows);
  hashing.weights =
      reader.template bounded<typename Hashing<T>::Weight>(uint64_t{rows} * config.features);
  return reader.complete();
}

/// The kNN's optional code.
enum KnnOption : uint8_t {
  kManhattanOption,
  kPawOption,
  kAdwinOption,
  kFloatFeaturesOption,
  kAnyWeightsOption
};

/// What the kNN's stages share.
template <class T>
class KnnStageBase : public ClassifierStage<T, Section::kKnn> {
 protected:
  template <class Image>
  [[gnu::cold]] static bool read_config(const Image& sections, Shape& shape, KnnConfig& config) {
    auto reader = sections.reader(Section::kKnn);
    config.type = kNumberTypeOf<T>;
    config.features = KnnStageBase::read_features(reader, shape);
    config.capacity = reader.word_in(1, smaller(kMaxCapacity, kMaxStoredValues / config.features));
    config.k = reader.word_in(1, kMaxNeighbours);
    config.metric = reader.choice(Metric::kManhattan);
    config.weights = reader.choice(Weights::kSteep);
    config.tie_rule = reader.choice(TieRule::kLowestLabel);
    config.admission = reader.choice(Admission::kSelfAdjusting);
    config.eviction = reader.choice(Eviction::kFairShare);
    reader.require(config.admission != Admission::kAlwaysWithAdwin ||
                   config.eviction == Eviction::kByChance);
    shape.host_only = config.admission == Admission::kSelfAdjusting;
    if (shape.host_only) shape.learned |= set_of(Section::kSamState);
    shape.learns = true;
    shape.classes = smaller(shape.classes, config.capacity);
    reader.require(shape.limit <= kMaxStoredInteger);
    return reader.complete();
  }
};

/// The kNN, with an exact search or an LSH index.
template <class T, bool Hashed, class Build>
class KnnStage : public KnnStageBase<T> {
 public:
  static constexpr SectionSet kConstants = set_of(Section::kKnn, Section::kLsh);
  static constexpr SectionSet kLearned = set_of(Section::kKnnState, Section::kAdwinState);
  static constexpr SectionSet kStreamState = set_of(Section::kSamState);

  static bool is_in(const Sections& sections) {
    return sections.holds<T>(Section::kKnn) && sections.has(Section::kLsh) == Hashed &&
           !sections.has(Section::kFactory);
  }

  template <class Image>
  [[gnu::cold]] bool read(const Image& sections, Shape& shape) {
    if (!this->read_config(sections, shape, knn_.config())) return false;
    knn_.use_class_table(nullptr, shape.classes);
    if constexpr (Hashed) {
      return read_hashing(sections.reader(Section::kLsh), config(), knn_.search().hashing());
    }
    return true;
  }

  template <class Use>
  void each_option(const Use& use) const {
    if (config().metric == Metric::kManhattan) use(kManhattanOption);
    if (config().eviction == Eviction::kByChance) use(kPawOption);
    if (config().admission == Admission::kAlwaysWithAdwin) use(kAdwinOption);
  }

  void attach(Arena& arena) {
    knn_.attach(config(), arena);
    knn_.use_class_table(arena.take<ClassEntry>(knn_.class_count()), knn_.class_count());
  }

  void run(Frame& frame) { frame.label = knn_.classify(this->row_of(frame), frame.taught); }

  void score(Frame& frame) {
    run(frame);
    frame.classes = knn_.class_count();
    knn_.class_scores(frame.scores);
  }

  void judge(Frame& frame) {
    frame.label = knn_.classify(this->row_of(frame), frame.taught, frame.evidence);
  }

  void save(Section section, Writer& out) const { write_state<T>(knn_, section, out); }

  [[nodiscard]] size_t most_saved(Section section) const {
    if (section == Section::kAdwinState) return knn_.uses_adwin() ? sizeof(Adwin) : 0;
    Store<T> full = knn_.store();
    full.size = full.capacity;
    Writer counter;
    write_store<T>(full, knn_.random(), counter);
    return counter.size();
  }

  /// An empty store would have no label to give.
  bool restore(const Sections& sections, uint32_t /*classes*/, bool apply) {
    return restore_state<T>(sections, 1, apply, knn_);
  }

  [[nodiscard]] const KnnConfig& config() const { return knn_.config(); }

 private:
  template <KnnOption O>
  static constexpr bool kHas = Build::has(option_part(Role::kClassifier, O));
  static constexpr Forgetting kWithoutAdwin =
      kHas<kPawOption> ? Forgetting::kByChance : Forgetting::kNone;

  using Exact = ScanBy<kHas<kManhattanOption>>;

  BoundedKnn<T, typename Pick<Hashed, HashedScan<T, Exact>, Exact>::Type,
             kHas<kAdwinOption> ? Forgetting::kAtChangesToo : kWithoutAdwin>
      knn_;
};

}  // namespace harcore
