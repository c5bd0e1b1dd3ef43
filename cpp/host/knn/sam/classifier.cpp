#include "host/knn/sam/classifier.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <mutex>
#include <numeric>
#include <vector>

#include "host/kept_sections.hpp"
#include "host/knn/classifier.hpp"
#include "host/knn/sam/k_means.hpp"
#include "host/knn/sam/nearest.hpp"
#include "host/knn/sam/outcomes.hpp"
#include "host/knn/sam/row_list.hpp"

namespace harcore::host {
namespace {

/// Each row of the kNN's store is in one of two memories: a short-term one of the latest rows in
/// order, and a long-term one of older rows that do not contradict those.
class Sam final : public KnnClassifier {
 public:
  Sam(const KnnConfig& config, const Context& context)
      : KnnClassifier(config, context),
        kernels_(context.kernels),
        k_(config.k),
        recent_(*kernels_, store(), config.capacity),
        old_(*kernels_, store(), config.capacity),
        outcomes_(config.k),
        search_(*kernels_, config.k, config.capacity),
        query_(config.features),
        memory_(allocate_for([&](Arena& arena) {
          voters_.attach(k_, config.metric, arena);
          vote_.attach(config, arena);
        })) {}

  using KnnClassifier::run;
  void run(Frame& frame) override {
    search(static_cast<const float*>(frame.row));
    frame.label = unanimous(search_.of(source()));
    if (frame.label == kNoLabel) {
      classify(frame, [] {});
    } else if (frame.taught != kNoLabel) {
      learn_query(frame.taught);
    }
  }
  void score(Frame& frame) override {
    frame.classes = core().class_count();
    classify(frame, [&] { vote_.class_scores(frame.classes, frame.scores); });
  }
  void judge(Frame& frame) override {
    frame.evidence->classes = std::min(frame.evidence->classes, core().class_count());
    classify(frame, [&] { vote_.write_evidence(voters_, *frame.evidence); });
  }
  void learn(Frame& frame) override {
    search(static_cast<const float*>(frame.row));
    learn_query(frame.taught);
  }

  void learn_rows(const Rows& rows, const Label* labels, Label* predicted,
                  const Batch& batch) override {
    const Buffer<float> scratch(transform().scratch_floats(1));
    run_in_slices(batch, rows.count, 1, [&](WorkQueue& queue) {
      const std::scoped_lock lock(mutex());
      queue.run_slice(1, [&] {
        queue.each([&](WorkQueue::Range range) {
          for (size_t i = range.begin; i < range.end; ++i) {
            Frame frame;
            frame.row = transform().apply(rows.part(i, i + 1), scratch.data());
            frame.taught = labels[i];
            run(frame);
            if (predicted != nullptr) predicted[i] = frame.label;
          }
        });
      });
    });
  }

  void save(Section section, Writer& out) const override {
    KnnClassifier::save(section, out);
    if (section != Section::kSamState) return;
    out.word(recent_.size());
    out.word(old_.size());
    if (recent_.size() > 0) out.array(outcomes_.bits().data(), recent_.size());
    for (const RowList* list : {&recent_, &old_}) out.array(list->slots().data(), list->size());
  }

  /// Rows that were stored under another scheme have no memory yet, and join the long-term one.
  bool restore(const Sections& sections, uint32_t classes, bool apply) override {
    Reader reader(sections[Section::kSamState]);
    const uint32_t recent = reader.word_in(0, store().capacity);
    const uint32_t size = recent + reader.word_in(0, store().capacity);
    const auto* bits = reader.array<uint32_t>(recent);
    const auto* slots = reader.array<Slot>(size);
    const bool is_sorted = sections.has(Section::kSamState);
    if (is_sorted && !(reader.complete() && sections.has_word(Section::kKnnState, 0, size) &&
                       lists_each_once(slots, size))) {
      return false;
    }
    if (!KnnClassifier::restore(sections, classes, apply)) return false;
    if (!apply) return true;
    for (RowList* list : {&recent_, &old_}) list->drop_first(list->size());
    for (uint32_t i = 0; i < size; ++i) (i < recent ? recent_ : old_).append(slots[i]);
    outcomes_.assign(bits, recent);
    outcomes_.recount();
    prototypes_added();
    return true;
  }

  [[nodiscard]] size_t bytes() const override {
    return KnnClassifier::bytes() + recent_.bytes() + old_.bytes() + outcomes_.bytes() +
           search_.distances.bytes() + query_.bytes() + memory_.bytes();
  }

 protected:
  void prototypes_added() override {
    for (Slot slot = recent_.size() + old_.size(); slot < store().size; ++slot) old_.append(slot);
    has_searched_ = false;
  }

  void find_voters(SearchGroup& group, const float* rows, uint32_t count) const override {
    Search own(*kernels_, k_, store().size);
    const Source chosen = source();
    for (size_t i = 0; i < count; ++i, rows += store().features) {
      own.recent.clear();
      if (chosen != Outcomes::kLongTerm) {
        recent_.measure(rows, 0, recent_.size(), own.distances.data());
        own.recent.offer(own.distances.data(), 0, recent_.size(), kRecent);
      }
      if (chosen != Outcomes::kShortTerm) search_old(rows, own);
      rank_exactly(own.of(chosen), rows, group.found(i));
    }
  }

 private:
  using Source = Outcomes::Source;

  /// Added to a short-term row's index to number it, so that the long-term rows win ties.
  static constexpr uint32_t kRecent = 1U << 31;

  /// A row's neighbours in each memory.
  struct Search {
    Search(const simd::Kernels& kernels, uint32_t k, uint32_t rows)
        : distances(rows + simd::kMaxLanes),
          recent(kernels, k),
          old(kernels, k),
          both(kernels, k) {}

    [[nodiscard]] const Nearest& of(Source source) const {
      if (source == Outcomes::kBoth) return both;
      return source == Outcomes::kShortTerm ? recent : old;
    }

    Buffer<float> distances;
    Nearest recent;
    Nearest old;
    Nearest both;
  };

  /// Those neighbours as a Vote takes them.
  struct Voters {
    const Sam* owner;
    const Nearest* found;

    [[nodiscard]] uint32_t size() const { return found->size(); }
    [[nodiscard]] Label label(uint32_t rank) const { return owner->label_of(*found, rank); }
    [[nodiscard]] float distance(uint32_t rank) const { return found->distance(rank); }
    [[nodiscard]] float float_distance(uint32_t rank) const { return distance(rank); }
    static Metric metric() { return Metric::kEuclidean; }
    static bool is_wearers(uint32_t /*rank*/) { return true; }
  };

  [[nodiscard]] Slot slot_of(const Nearest& found, uint32_t rank) const {
    const uint32_t number = found.number(rank);
    return (number < kRecent ? old_ : recent_).slots()[number % kRecent];
  }
  [[nodiscard]] Label label_of(const Nearest& found, uint32_t rank) const {
    return store().labels[slot_of(found, rank)];
  }

  static bool lists_each_once(const Slot* slots, uint32_t size) {
    std::vector<bool> seen(size);
    for (uint32_t i = 0; i < size; ++i) {
      if (slots[i] >= size || seen[slots[i]]) return false;
      seen[slots[i]] = true;
    }
    return true;
  }

  [[nodiscard]] Source source() const {
    return recent_.size() == 0 || old_.size() == 0 ? Outcomes::kBoth : outcomes_.best_source();
  }

  void rank_exactly(const Nearest& found, const float* row, Neighbours<float>& voters) const {
    voters.begin(store(), row);
    for (uint32_t rank = 0; rank < found.size(); ++rank) {
      voters.offer(slot_of(found, rank), found.distance(rank));
    }
  }

  /// Calls `use()` once the vote is counted, and then learns the row if it is taught.
  template <class Use>
  void classify(Frame& frame, const Use& use) {
    search(static_cast<const float*>(frame.row));
    rank_exactly(search_.of(source()), query_.data(), voters_);
    frame.label = vote_.count(voters_);
    use();
    if (frame.taught != kNoLabel) learn_query(frame.taught);
  }

  /// Finds what both predicting and learning the row need.
  void search(const float* row) {
    if (has_searched_ && std::memcmp(row, query_.data(), query_.bytes()) == 0) return;
    std::memcpy(query_.data(), row, query_.bytes());
    has_searched_ = true;
    search_candidates(row, recent_.size(), recent_.size() + 1, 0);
    search_old(row, search_);
  }

  /// Follows the search of the short-term memory.
  void search_old(const float* row, Search& search) const {
    old_.measure(row, 0, old_.size(), search.distances.data());
    search.old.clear();
    search.old.offer(search.distances.data(), 0, old_.size());
    search.both = search.recent;
    search.both.merge(search.old);
  }

  /// Labels a row from the recent ones before `end`, within each candidate from `longest` on, in a
  /// memory of `size` rows. The candidates are nested, so one search serves them all.
  void search_candidates(const float* row, uint32_t end, uint32_t size, uint32_t longest) {
    Nearest& found = search_.recent;
    found.clear();
    recent_.measure(row, Outcomes::start_of(longest, size), end, search_.distances.data());
    guesses_.assign(outcomes_.candidates(size), kNoLabel);
    Label guess = kNoLabel;
    for (auto candidate = static_cast<uint32_t>(guesses_.size()); candidate-- > longest;) {
      const uint32_t begin = std::min(Outcomes::start_of(candidate, size), end);
      if (found.offer(search_.distances.data(), begin, end, kRecent)) guess = winner(found);
      guesses_[candidate] = guess;
      end = begin;
    }
  }

  /// Their label if they all have the same, or else kNoLabel.
  [[nodiscard]] Label unanimous(const Nearest& found) const {
    if (found.size() == 0) return kNoLabel;
    const Label first = label_of(found, 0);
    uint32_t others = 0;
    for (uint32_t rank = 1; rank < found.size(); ++rank)
      others |= uint32_t{label_of(found, rank)} ^ first;
    return others == 0 ? first : kNoLabel;
  }

  Label winner(const Nearest& found) {
    const Label only = unanimous(found);
    Voters voters{this, &found};
    return only != kNoLabel ? only : vote_.count(voters, [](uint32_t /*rank*/) { return 0U; });
  }

  [[nodiscard]] uint32_t right_candidates(Label label) const {
    uint32_t outcome = 0;
    for (uint32_t candidate = 0; candidate < guesses_.size(); ++candidate) {
      outcome |= guesses_[candidate] == label ? Outcomes::bit_of_candidate(candidate) : 0;
    }
    return outcome;
  }

  void learn_query(Label label) {
    has_searched_ = false;
    uint32_t outcome = right_candidates(label);
    for (const Source each : {Outcomes::kShortTerm, Outcomes::kLongTerm, Outcomes::kBoth}) {
      const Label guess = each == Outcomes::kShortTerm ? guesses_[0] : winner(search_.of(each));
      outcome |= guess == label ? Outcomes::bit_of(each) : 0;
    }
    each_contradiction(label, reach_of(label),
                       [&](uint32_t rank) { doomed_.push_back(slot_of(search_.old, rank)); });
    for (const Slot slot : doomed_) old_.drop(slot);
    remove_doomed();

    const uint32_t before = recent_.size();
    if (store().full()) make_room();
    const bool is_cut = recent_.size() < before;
    recent_.append(put(query_.data(), label));
    outcomes_.append(outcome);
    const uint32_t candidates = outcomes_.candidates(recent_.size());
    if (is_cut) {
      replay(1);
    } else if (candidates > outcomes_.candidates(before)) {
      replay(candidates - 1);
    }
    // A candidate that has slid was helped by rows that it no longer has, so it may only seem
    // better.
    if (const uint32_t rival = outcomes_.first_rival(); rival > 0) {
      replay(rival);
      shrink_to(outcomes_.best_candidate());
    }
  }

  /// The distance of the farthest short-term neighbour that has the label; negative if none has.
  [[nodiscard]] float reach_of(Label label) const {
    for (uint32_t rank = search_.recent.size(); rank-- > 0;) {
      if (label_of(search_.recent, rank) == label) return search_.recent.distance(rank);
    }
    return -1;
  }

  /// Calls `use(rank)` for each older neighbour within reach that has another label.
  template <class Use>
  void each_contradiction(Label label, float reach, const Use& use) const {
    const Nearest& found = search_.old;
    for (uint32_t rank = 0; rank < found.size() && found.distance(rank) <= reach; ++rank) {
      if (label_of(found, rank) != label) use(rank);
    }
  }

  /// Tests and trains afresh within this candidate and the shorter ones.
  void replay(uint32_t longest) {
    const uint32_t size = recent_.size();
    for (uint32_t index = Outcomes::start_of(longest, size) + k_;
         longest < outcomes_.candidates(size) && index < size; ++index) {
      search_candidates(recent_.row(index), index, size, longest);
      outcomes_.revise(index, longest, right_candidates(recent_.label(index)));
    }
    outcomes_.recount();
  }

  /// The rows before the candidate become long-term, unless a row of it contradicts them.
  void shrink_to(uint32_t candidate) {
    if (candidate == 0) return;
    const uint32_t size = recent_.size();
    const uint32_t cut = Outcomes::start_of(candidate, size);
    float* const distances = search_.distances.data();
    // Added to the distances of the rows that leave: NaN once one is doomed.
    std::vector<float> hidden(cut);
    for (uint32_t index = cut; index < size; ++index) {
      recent_.measure(recent_.row(index), 0, size, distances);
      distances[index] = NAN;
      search_.recent.clear();
      search_.recent.offer(distances, cut, size, kRecent);
      const float reach = reach_of(recent_.label(index));
      if (reach < 0) continue;
      std::transform(hidden.begin(), hidden.end(), distances, distances, std::plus<>());
      search_.old.clear();
      search_.old.offer(distances, 0, cut, kRecent, reach);
      each_contradiction(recent_.label(index), reach,
                         [&](uint32_t rank) { hidden[search_.old.number(rank) - kRecent] = NAN; });
    }
    for (uint32_t index = 0; index < cut; ++index) {
      const Slot slot = recent_.slots()[index];
      std::isnan(hidden[index]) ? doomed_.push_back(slot) : old_.append(slot);
    }
    drop_oldest(cut, candidate);
    remove_doomed();
  }

  void drop_oldest(uint32_t count, uint32_t candidate) {
    recent_.drop_first(count);
    outcomes_.drop_first(count, candidate);
    outcomes_.recount();
  }

  void make_room() {
    // Over 40% of the capacity.
    const auto least = static_cast<uint32_t>(uint64_t{store().capacity} * 2 / 5) + 1;
    const uint32_t moved = least - std::min(old_.size(), least);
    for (uint32_t index = 0; index < moved; ++index) old_.append(recent_.slots()[index]);
    drop_oldest(moved, 0);
    compress();
    if (!store().full()) return;
    // Each class had one long-term row, which cannot be halved.
    doomed_.push_back(
        *std::min_element(old_.slots().begin(), old_.slots().end(),
                          [&](Slot a, Slot b) { return store().stamps[a] < store().stamps[b]; }));
    old_.drop(doomed_.front());
    remove_doomed();
  }

  /// Replaces each class's long-term rows with half as many centres.
  void compress() {
    std::vector<Slot> slots = old_.slots();
    const Label* labels = store().labels;
    old_.drop_first(old_.size());
    const size_t features = store().features;
    while (!slots.empty()) {
      // In the order of the rows, so that nothing depends on how the classes are numbered.
      const Label label = labels[slots.front()];
      const auto is_own = [&](Slot slot) { return labels[slot] == label; };
      RowList own(*kernels_, store(),
                  static_cast<uint32_t>(std::count_if(slots.begin(), slots.end(), is_own)));
      for (const Slot slot : slots) {
        if (is_own(slot)) own.append(slot);
      }
      slots.erase(std::remove_if(slots.begin(), slots.end(), is_own), slots.end());
      const std::vector<float> centres =
          KMeans(own, store().features).centres(std::max(own.size() / 2, 1U), core().random());
      auto first = own.slots().begin();
      for (size_t at = 0; at < centres.size(); at += features, ++first) {
        std::copy_n(&centres[at], features, core().store().rows + (*first * features));
        core().search().row_changed(store(), *first);
        old_.append(*first);
      }
      doomed_.insert(doomed_.end(), first, own.slots().end());
    }
    remove_doomed();
  }

  Slot put(const float* row, Label label) {
    Store<float>& rows = core().store();
    if (rows.clock >= UINT32_MAX - 1) {
      // Ages only settle ties, so they may lose their last bit.
      for (Slot slot = 0; slot < rows.size; ++slot) rows.stamps[slot] /= 2;
      rows.clock = (rows.clock / 2) + 1;
    }
    const Slot slot = rows.size;
    rows.put(slot, row, label, 1);
    core().search().row_changed(rows, slot);
    return slot;
  }

  /// Takes rows that have left their memories out of the store, which fills each gap with its last.
  void remove_doomed() {
    Store<float>& rows = core().store();
    std::sort(doomed_.begin(), doomed_.end(), std::greater<>());
    for (const Slot slot : doomed_) {
      rows.remove(slot);
      core().search().last_removed(rows);
      if (slot == rows.size) continue;
      core().search().row_changed(rows, slot);
      if (!recent_.follow(rows.size, slot)) old_.follow(rows.size, slot);
    }
    doomed_.clear();
  }

  const simd::Kernels* kernels_;
  uint32_t k_;
  RowList recent_;
  RowList old_;
  Outcomes outcomes_;
  Search search_;
  Buffer<float> query_;
  bool has_searched_ = false;
  Neighbours<float> voters_;
  Vote<float> vote_;
  Memory memory_;
  std::vector<Label> guesses_;  ///< Each candidate's label for the row last searched for.
  std::vector<Slot> doomed_;
};

}  // namespace

std::unique_ptr<Stage> make_sam(KnnConfig config, const Context& context) {
  require_valid(config.type == NumberType::kFloat32 && config.metric == Metric::kEuclidean &&
                !context.sections->has(Section::kLsh));
  config.weights = Weights::kDistance;
  return std::make_unique<Sam>(config, context);
}

}  // namespace harcore::host
