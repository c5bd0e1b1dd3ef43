#include "host/knn/quantised_filter.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/knn/clip_range.hpp"

namespace harcore::host {
namespace {

/// Codes scored at a time: they stay in the second cache while a group's queries take turns.
constexpr uint32_t kChunkBytes = 384 * 1024;
/// Refitting costs about as much as measuring each row four times, so this keeps it a small share.
constexpr uint64_t kMeasuresPerRefit = 64;
/// Above the bound of a search whose k-th distance is zero.
constexpr float kNearZero = 1e-30F;
constexpr int32_t kAnyScore = simd::kNoScore - 1;
constexpr int32_t kBelowAnyScore = std::numeric_limits<int32_t>::min();

constexpr uint32_t round_up(uint32_t value, uint32_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

}  // namespace

QuantisedFilter::Scratch::Scratch(const QuantisedFilter& filter, uint32_t queries) {
  const size_t rows = round_up(filter.chunk_rows_, simd::kMaxLanes * simd::kStripeBlocks);
  const size_t selected = std::min<size_t>(rows, simd::kMaxSelected) + simd::kMaxLanes;
  const uint32_t tile = std::min(queries, filter.query_tile());
  // Vector arrays come first and are whole vectors long, which keeps them aligned.
  memory_ = allocate_for([&](Arena& arena) {
    for (uint32_t q = 0; q < tile; ++q) {
      scores_[q].rows = arena.take<int32_t>(rows);
      scores_[q].minima = arena.take<int32_t>(rows / simd::kStripeBlocks);
      candidates_[q].slots = arena.take<Slot>(selected);
      candidates_[q].estimates = arena.take<float>(selected);
    }
    codes_ = arena.take<int32_t>((size_t{queries} * filter.grid_.words) + simd::kMaxLanes);
    queries_ = arena.take<Query>(queries);
  });
}

void QuantisedFilter::allocate(const simd::Kernels& kernels, const KnnConfig& config) {
  kernels_ = &kernels;
  const uint32_t words = round_up(config.features, 4 * kernels.words_per_step) / 4;
  const uint32_t rows = round_up(config.capacity, kernels.lanes);
  const uint32_t cached_rows = round_up(kChunkBytes / (4 * (words + 1)), simd::kMaxSelected);
  chunk_rows_ = std::min({rows, cached_rows, simd::kMaxScored});
  blocks_ = Buffer<int32_t>(size_t{rows} * (words + 1));
  centre_ = Buffer<float>(round_up(config.features, simd::kMaxLanes));
  std::fill_n(centre_.data(), centre_.size(), 0.0F);
  grid_ = {centre_.data(), 1, config.features, words, config.metric};
  // Scaling a value to the grid rounds twice, so each coordinate is off by under 128 * 2^-23 steps.
  // This allows for that in both the row and the query, twice over.
  float_error_ = length(config.features) * 0x1p-14;
}

int32_t* QuantisedFilter::block_of(Slot slot) const {
  return blocks_.data() + (size_t{slot & ~(kernels_->lanes - 1)} * (grid_.words + 1));
}

double QuantisedFilter::length(double distance) const {
  return grid_.metric == Metric::kEuclidean ? std::sqrt(distance) : distance;
}

void QuantisedFilter::encode(const Store<float>& store, Slot slot) {
  int32_t* block = block_of(slot);
  const uint32_t lane = slot & (kernels_->lanes - 1);
  if (slot >= encoded_ && lane == 0) {
    std::fill_n(block, kernels_->lanes, simd::kNoScore);
    std::fill_n(block + kernels_->lanes, size_t{grid_.words} * kernels_->lanes, 0);
  }
  encoded_ = std::max(encoded_, slot + 1);
  const simd::Encoding encoding = kernels_->encode_row(grid_, store.row(slot), block + lane);
  row_error_ = std::max(row_error_, length(encoding.error));
}

void QuantisedFilter::row_changed(const Store<float>& store, Slot slot) {
  if (stale_) return;
  // Once the store has doubled or been replaced, a refit costs little beside that work. No more
  // rows are encoded until a search makes it.
  stale_ = store.size > 2 * fitted_size_ || ++changes_ > store.size + 1024;
  if (!stale_) encode(store, slot);
}

void QuantisedFilter::last_removed(const Store<float>& store) {
  if (stale_) return;
  encoded_ = store.size;
  int32_t* lane = block_of(store.size) + (store.size & (kernels_->lanes - 1));
  *lane = simd::kNoScore;
  for (size_t word = 1; word <= grid_.words; ++word) lane[word * kernels_->lanes] = 0;
}

bool QuantisedFilter::wants_refit(const Store<float>& store) const {
  return stale_ || (changes_ > 0 && measured_.load(std::memory_order_relaxed) >
                                        kMeasuresPerRefit * (store.size + 256));
}

void QuantisedFilter::refit(const Store<float>& store) {
  // All columns share one step, as the metric weighs them alike. Within these limits, a difference
  // that overflows float32 is truly outside the range, and one that underflows is at its centre.
  const double width = std::max(fit_clip_range(store, centre_.data()), 1e-28);
  grid_.inverse_step = static_cast<float>(std::max(2 * kernels_->levels / width, 1e-30));
  row_error_ = 0;
  encoded_ = 0;
  for (Slot slot = 0; slot < store.size; ++slot) encode(store, slot);
  stale_ = false;
  fitted_size_ = store.size;
  changes_ = 0;
  measured_ = 0;
}

void QuantisedFilter::collect(Scratch& scratch) const {
  // Threads may lose each other's counts, which only puts a refit off.
  measured_.store(measured_.load(std::memory_order_relaxed) + scratch.measured_,
                  std::memory_order_relaxed);
  scratch.measured_ = 0;
}

/// The highest score of a row whose codes are within `radius` steps of the query's.
int32_t QuantisedFilter::score_limit(double radius, const Query& query) const {
  const double limit =
      grid_.metric == Metric::kEuclidean ? ((radius * radius) - query.norm) / 2 : radius;
  return limit < kAnyScore - 1 ? static_cast<int32_t>(limit) + 1 : kAnyScore;
}

/// No row with a higher score can be among the neighbours.
int32_t QuantisedFilter::proven_limit(const Neighbours<float>& found, const Query& query) const {
  if (found.size() < found.k()) return kAnyScore;
  return score_limit((length(found.bound()) * grid_.inverse_step) + query.slack, query);
}

/// Takes the k-th distance between codes for the true one. Rounding errors mostly cancel, so the
/// rows within this limit usually prove it right.
int32_t QuantisedFilter::guessed_limit(const simd::Scores& scores, uint32_t k,
                                       const Query& query) const {
  const double kth = kernels_->kth_score(scores, k);
  const double distance = grid_.metric == Metric::kEuclidean ? (2 * kth) + query.norm + 1 : kth;
  return score_limit(length(distance) + query.slack + 1.5, query);
}

/// Rows that come nearest first are simply appended, so the branches become predictable.
void QuantisedFilter::offer_in_order(const Slot* slots, const float* estimates, uint32_t count,
                                     Neighbours<float>& found) const {
  std::array<uint16_t, simd::kMaxSelected> order;  // NOLINT(*-member-init): filled next
  kernels_->order(estimates, count, order.data());
  for (uint32_t i = 0; i < count; ++i) found.offer(slots[order[i]], estimates[order[i]]);
}

void QuantisedFilter::offer(const Store<float>& store, const Slot* slots, uint32_t count,
                            Neighbours<float>& found, Scratch& scratch) const {
  float* estimates = scratch.candidates_[0].estimates;
  kernels_->estimate(grid_, found.query(), store.rows, slots, count, estimates);
  // When the filter fails nearly every row is turned away here, so that is kept to a tight loop.
  const float* end = estimates + count;
  for (const float* next = estimates; next != end; ++next) {
    next = std::find_if(next, end, [bound = found.bound()](float e) { return e <= bound; });
    if (next == end) break;
    offer_again(found, slots[next - estimates], *next);
  }
}

/// Measures every row above a score that may be a neighbour, so few at a time that they all fit.
void QuantisedFilter::measure_rest(const Store<float>& store, const simd::Scores& scores,
                                   int32_t above, const Query& query, Neighbours<float>& found,
                                   Scratch& scratch) const {
  const uint32_t lanes = kernels_->lanes;
  const uint32_t rows = scores.block_count * lanes;
  Slot* slots = scratch.candidates_[0].slots;
  for (uint32_t done = 0; done < rows; done += simd::kMaxSelected) {
    const int32_t limit = proven_limit(found, query);
    if (limit <= above) return;
    const simd::Scores part{scores.rows + done, scores.minima + (done / simd::kStripeBlocks),
                            std::min(rows - done, simd::kMaxSelected) / lanes, scores.first + done};
    uint32_t count = kernels_->select(part, above, limit, slots);
    if (above == kBelowAnyScore && count > simd::kMaxSelected / 2) {
      // In slot order the rows stream from memory, which is worth measuring a few more.
      count = std::min(store.size - part.first, simd::kMaxSelected);
      std::iota(slots, slots + count, part.first);
    }
    offer(store, slots, count, found, scratch);
    scratch.measured_ += count;
  }
}

/// Once all k neighbours equal the query, only an older row can take a place.
void QuantisedFilter::offer_older(const Store<float>& store, const simd::Scores& scores,
                                  int32_t limit, Neighbours<float>& found, Scratch& scratch) const {
  constexpr uint32_t kRun = 64;
  const uint32_t rows = std::min(store.size - scores.first, scores.block_count * kernels_->lanes);
  const uint32_t* stamps = store.stamps + scores.first;
  Slot* slots = scratch.candidates_[0].slots;
  for (uint32_t first = 0; first < rows; first += kRun) {
    const uint32_t newest = store.stamps[found.slot(found.k() - 1)];
    const uint32_t end = std::min(first + kRun, rows);
    if (std::count_if(stamps + first, stamps + end, [=](uint32_t s) { return s < newest; }) == 0) {
      continue;
    }
    uint32_t count = 0;
    for (uint32_t i = first; i < end; ++i) {
      if (stamps[i] < newest && scores.rows[i] <= limit) slots[count++] = scores.first + i;
    }
    offer(store, slots, count, found, scratch);
  }
}

/// Completes a search whose guess was too low, with the rows that scored above it.
void QuantisedFilter::finish(const Store<float>& store, const simd::Scores& scores, int32_t above,
                             const Query& query, Neighbours<float>& found, Scratch& scratch) const {
  constexpr uint32_t kSample = 256;
  const int32_t limit = proven_limit(found, query);
  const auto passing = [&] {
    // In 32 bits, which vectorise far better than std::count_if's 64.
    return std::accumulate(
        scores.rows, scores.rows + kSample, 0U,
        [=](uint32_t sum, int32_t score) { return sum + (score <= limit ? 1U : 0U); });
  };
  if (found.bound() < kNearZero && found.distance(found.k() - 1) == 0) {
    offer_older(store, scores, limit, found, scratch);
  } else if (scratch.shares_scans_ && found.admits_all() &&
             scores.block_count * kernels_->lanes >= kSample && passing() > kSample / 4) {
    scratch.scan_.add(found);
  } else {
    measure_rest(store, scores, above, query, found, scratch);
  }
}

/// Guesses each query's k-th distance, measures the rows within it, and checks the guess. Each step
/// is taken for all the queries before the next, so that their waits for memory overlap.
void QuantisedFilter::measure_candidates(const Store<float>& store, const Query* queries,
                                         Neighbours<float>* searches, uint32_t count,
                                         Scratch& scratch) const {
  const auto& scores = scratch.scores_;
  auto& candidates = scratch.candidates_;
  const uint32_t k = searches->k();
  for (uint32_t q = 0; q < count; ++q) {
    candidates[q].limit =
        std::min(proven_limit(searches[q], queries[q]), guessed_limit(scores[q], k, queries[q]));
  }
  for (uint32_t q = 0; q < count; ++q) {
    Scratch::Candidates& own = candidates[q];
    own.count = kernels_->select(scores[q], kBelowAnyScore, own.limit, own.slots);
    if (own.count > simd::kMaxSelected) {
      // Any k of them give a bound to go on with.
      own = {own.slots, own.estimates, std::min(k, simd::kMaxSelected), kBelowAnyScore};
    }
    kernels_->estimate(grid_, searches[q].query(), store.rows, own.slots, own.count, own.estimates);
    scratch.measured_ += own.count - std::min(own.count, 2 * k);
  }
  for (uint32_t q = 0; q < count; ++q) {
    offer_in_order(candidates[q].slots, candidates[q].estimates, candidates[q].count, searches[q]);
  }
  for (uint32_t q = 0; q < count; ++q) {
    if (proven_limit(searches[q], queries[q]) > candidates[q].limit) {
      finish(store, scores[q], candidates[q].limit, queries[q], searches[q], scratch);
    }
  }
}

void QuantisedFilter::search(const Store<float>& store, Neighbours<float>* searches, uint32_t count,
                             Scratch& scratch) const {
  for (size_t q = 0; q < count; ++q) {
    const simd::Encoding encoding =
        kernels_->encode_query(grid_, searches[q].query(), scratch.codes_ + (q * grid_.words));
    // The errors were summed in float32, so each may be short by 0.1%.
    scratch.queries_[q] = {((length(encoding.error) + row_error_) * 1.002) + float_error_,
                           encoding.norm};
  }
  const uint32_t lanes = kernels_->lanes;
  scratch.shares_scans_ = 4 * count >= std::max(lanes, 8U);
  for (Slot first = 0; first < store.size; first += chunk_rows_) {
    const Slot end = std::min(store.size, first + chunk_rows_);
    const uint32_t block_count = (end - first + lanes - 1) / lanes;
    for (uint32_t q = 0; q < std::min(count, query_tile()); ++q) {
      scratch.scores_[q].block_count = block_count;
      scratch.scores_[q].first = first;
    }
    for (size_t tile = 0; tile < count; tile += query_tile()) {
      const uint32_t queries = std::min(count - static_cast<uint32_t>(tile), query_tile());
      kernels_->score(grid_, block_of(first), scratch.codes_ + (tile * grid_.words), queries,
                      scratch.scores_.data());
      measure_candidates(store, scratch.queries_ + tile, searches + tile, queries, scratch);
    }
    scratch.measured_ += scratch.scan_.run(*kernels_, grid_, store, first, end);
  }
}

}  // namespace harcore::host
