#include "host/knn/classifier.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <string>

#include "harcore/knn/state.hpp"
#include "host/row_groups.hpp"

namespace harcore::host {
namespace {

/// Below this many stored values the codes stay in the first cache, and searching for several rows
/// ahead of learning them gains less than catching up costs.
constexpr size_t kValuesWorthGrouping = 32768;

/// Lifts the winner of a tied vote, so that the largest share names the predicted class.
constexpr double kTieNudge = 1e-9;

void write_shares(const Vote<float>& vote, Label winner, const std::vector<uint32_t>& columns,
                  double* shares) {
  double total = 0;
  for (const auto& tally : vote) {
    if (tally.label >= columns.size()) throw UnexpectedClass();
    total += tally.weight;
  }
  for (const auto& tally : vote) shares[columns[tally.label]] = tally.weight / total;
  double& best = shares[columns[winner]];
  const double tied = best;
  for (const auto& tally : vote) {
    double& share = shares[columns[tally.label]];
    if (tally.label != winner && share == tied) {
      share -= kTieNudge;
      best += kTieNudge;
    }
  }
}

}  // namespace

KnnClassifier::KnnClassifier(const KnnConfig& config, const Context& context)
    : Classifier(context),
      memory_(allocate_for([&](Arena& arena) { knn_.attach(config, arena); })) {
  knn_.search().allocate(*context.kernels, config);
  knn_.seed(context.seed);
  const Sections& sections = *context.sections;
  if (sections.has(Section::kLsh)) knn_.search().use_index(config, sections[Section::kLsh]);
}

void KnnClassifier::reserve_classes(uint32_t count) {
  classes_.resize(count);
  knn_.use_class_table(classes_.data(), count);
}

void KnnClassifier::require_stored(uint32_t count) const {
  const uint32_t size = knn_.store().size;
  if (size >= count) return;
  throw std::invalid_argument(size == 0
                                  ? "The store is empty: learn at least one row before predicting."
                                  : "Asked for " + std::to_string(count) + " neighbours, but " +
                                        std::to_string(size) + " rows are stored.");
}

Label KnnClassifier::elect(Vote<float>& vote, Neighbours<float>& found, Evidence* evidence) const {
  const Label label = vote.count(found);
  if (evidence != nullptr) vote.write_evidence(found, *evidence);
  return label;
}

void KnnClassifier::score(Frame& frame) {
  run(frame);
  frame.classes = knn_.class_count();
  knn_.class_scores(frame.scores);
}

void KnnClassifier::save(Section section, Writer& out) const {
  with_number_type(knn_.config().type,
                   [&](auto zero) { write_state<decltype(zero)>(knn_, section, out); });
}

bool KnnClassifier::restore(const Sections& sections, uint32_t /*classes*/, bool apply) {
  return !sections.has(Section::kKnnState) || with_number_type(knn_.config().type, [&](auto zero) {
    return restore_state<decltype(zero)>(sections, 0, apply, knn_);
  });
}

size_t KnnClassifier::bytes() const {
  return sizeof(*this) + memory_.bytes() + knn_.search().bytes() +
         (classes_.size() * sizeof(ClassEntry));
}

size_t KnnClassifier::cost() const {
  return (size_t{knn_.config().capacity} + 512) * (knn_.config().features + 16) / 2;
}

std::shared_lock<ModelMutex> KnnClassifier::lock_for_search() {
  QuantisedFilter& filter = knn_.search().filter();
  for (;;) {
    std::shared_lock shared(mutex());
    if (!filter.wants_refit(knn_.store())) return shared;
    shared.unlock();
    const std::scoped_lock exclusive(mutex());
    if (filter.wants_refit(knn_.store())) filter.refit(knn_.store());
  }
}

void KnnClassifier::search_rows(const Rows& rows, uint32_t k, const Batch& batch,
                                const OnFound& on_found, bool voters) {
  run_in_slices(batch, rows.count, grain_for(cost()), [&](WorkQueue& queue) {
    const auto lock = lock_for_search();
    require_stored(1);
    queue.run_slice(batch.jobs, [&] {
      const RowGroups groups(transform(), rows, SearchGroup::kLargest);
      SearchGroup group(knn_, groups.group(), k);
      group.expect(rows.count / batch.jobs);
      groups.run(queue, [&](const float* values, size_t first, uint32_t count) {
        voters ? find_voters(group, values, count) : group.find(values, count);
        on_found(group, first, count);
      });
    });
  });
}

void KnnClassifier::predict(const Rows& rows, Label* labels, const Batch& batch) {
  search_rows(rows, knn_.config().k, batch, [&](SearchGroup& group, size_t first, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i)
      labels[first + i] = elect(group.vote(), group.found(i), nullptr);
  });
}

void KnnClassifier::judge_rows(const Rows& rows, const Evidence& blank, const Batch& batch,
                               const OnJudged& use) {
  search_rows(rows, knn_.config().k, batch, [&](SearchGroup& group, size_t first, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) {
      judge_one(blank, first + i, use, [&](Frame& frame) {
        frame.label = elect(group.vote(), group.found(i), frame.evidence);
      });
    }
  });
}

void KnnClassifier::vote_shares(const Rows& rows, const std::vector<uint32_t>& columns,
                                double* shares, const Batch& batch) {
  search_rows(rows, knn_.config().k, batch, [&](SearchGroup& group, size_t first, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) {
      const Label winner = elect(group.vote(), group.found(i), nullptr);
      write_shares(group.vote(), winner, columns, shares + ((first + i) * columns.size()));
    }
  });
}

void KnnClassifier::neighbours(const Rows& rows, uint32_t k, double* distances, int64_t* slots,
                               const Batch& batch) {
  const bool squared = knn_.config().metric == Metric::kEuclidean;
  const auto write = [&](SearchGroup& group, size_t first, uint32_t count) {
    require_stored(k);
    for (uint32_t i = 0; i < count; ++i) {
      for (uint32_t rank = 0; rank < k; ++rank) {
        const double distance = group.found(i).distance(rank);
        distances[((first + i) * k) + rank] = squared ? std::sqrt(distance) : distance;
        slots[((first + i) * k) + rank] = group.found(i).slot(rank);
      }
    }
  };
  search_rows(rows, k, batch, write, false);
}

void KnnClassifier::learn_rows(const Rows& rows, const Label* labels, Label* predicted,
                               const Batch& batch) {
  const QuantisedFilter& filter = knn_.search().filter();
  // The farther the codes are from the core, the more rows should share a pass over them.
  const auto tile =
      static_cast<uint32_t>(filter.query_tile() * std::min<size_t>(1 + (filter.bytes() >> 20), 4));
  SearchGroup group(knn_, tile, knn_.config().k);
  const Buffer<float> scratch(transform().scratch_floats(tile));
  const auto learn_from = [&](size_t first, size_t end) -> size_t {
    const bool searches = predicted != nullptr || knn_.learning_searches();
    const bool grouped = searches && !knn_.forgets() &&
                         size_t{knn_.store().size} * knn_.store().features >= kValuesWorthGrouping;
    const Rows part = rows.part(first, std::min(end, first + (grouped ? tile : 1)));
    const float* input = transform().apply(part, scratch.data());
    if (searches) {
      group.test_then_train(input, labels + first, static_cast<uint32_t>(part.count),
                            predicted != nullptr ? predicted + first : nullptr);
    } else {
      knn_.learn(input, labels[first]);
    }
    return part.count;
  };
  run_in_slices(batch, rows.count, grain_for(cost()), [&](WorkQueue& queue) {
    const std::scoped_lock lock(mutex());
    queue.run_slice(1, [&] {
      queue.each([&](WorkQueue::Range range) {
        for (size_t first = range.begin; first < range.end;) first += learn_from(first, range.end);
      });
    });
  });
}

void KnnClassifier::add_prototypes(const Rows& rows, const Label* labels, const Batch& batch) {
  const RowGroups groups(transform(), rows, SearchGroup::kLargest);
  run_in_slices(batch, rows.count, grain_for(knn_.config().features), [&](WorkQueue& queue) {
    const std::scoped_lock lock(mutex());
    queue.run_slice(1, [&] {
      groups.run(queue, [&](const float* values, size_t first, uint32_t count) {
        for (size_t i = 0; i < count; ++i) {
          if (knn_.store().full()) throw std::out_of_range("more prototypes than the capacity");
          knn_.add_prototype(values + (i * knn_.config().features), labels[first + i]);
        }
        prototypes_added();
      });
    });
  });
}

void KnnClassifier::hash(const Rows& rows, uint32_t* keys, uint32_t* candidates,
                         const Batch& batch) {
  const LshIndex& index = *knn_.search().index();
  const RowGroups groups(transform(), rows, SearchGroup::kLargest);
  LshIndex::Scratch scratch(index, groups.group());
  run_in_slices(batch, rows.count, SearchGroup::kLargest, [&](WorkQueue& queue) {
    const std::shared_lock lock(mutex());
    queue.run_slice(1, [&] {
      groups.run(queue, [&](const float* values, size_t first, uint32_t count) {
        const uint32_t* found = index.hash(values, count, scratch);
        std::copy_n(found, size_t{count} * index.tables(), keys + (first * index.tables()));
        for (size_t i = 0; i < count; ++i) {
          candidates[first + i] = index.count_candidates(found + (i * index.tables()));
        }
      });
    });
  });
}

}  // namespace harcore::host
