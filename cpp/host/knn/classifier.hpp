#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <shared_mutex>
#include <vector>

#include "host/buffer.hpp"
#include "host/classifier.hpp"
#include "host/knn/search_group.hpp"

namespace harcore::host {

/// A bounded kNN that owns its memory. An integer model's rows are held as floats, which the same
/// search then ranks exactly.
class KnnClassifier : public Classifier {
 public:
  /// It starts empty.
  KnnClassifier(const KnnConfig& config, const Context& context);

  Knn& core() { return knn_; }
  [[nodiscard]] const Store<float>& store() const { return knn_.store(); }

  using Classifier::run;
  void run(Frame& frame) override {
    frame.label = knn_.classify(static_cast<const float*>(frame.row), frame.taught);
  }
  void learn(Frame& frame) override {
    knn_.learn(static_cast<const float*>(frame.row), frame.taught);
  }
  void score(Frame& frame) override;
  void judge(Frame& frame) override {
    frame.label = knn_.classify(static_cast<const float*>(frame.row), frame.taught, frame.evidence);
  }
  void judge_rows(const Rows& rows, const Evidence& blank, const Batch& batch,
                  const OnJudged& use) override;
  void save(Section section, Writer& out) const override;
  bool restore(const Sections& sections, uint32_t classes, bool apply) override;
  void reserve_classes(uint32_t count) override;
  void require_ready() const override { require_stored(1); }
  [[nodiscard]] size_t bytes() const override;
  [[nodiscard]] size_t cost() const override;

  void predict(const Rows& rows, Label* labels, const Batch& batch) override;
  void learn_rows(const Rows& rows, const Label* labels, Label* predicted,
                  const Batch& batch) override;
  /// Each class's share of the vote, in column `columns[label]`. `shares` starts at zero.
  void vote_shares(const Rows& rows, const std::vector<uint32_t>& columns, double* shares,
                   const Batch& batch);
  /// The store must hold at least `k` rows.
  void neighbours(const Rows& rows, uint32_t k, double* distances, int64_t* slots,
                  const Batch& batch);
  /// Stores rows from other people, which must fit and have labels that there is room for.
  void add_prototypes(const Rows& rows, const Label* labels, const Batch& batch);
  /// With an index: each row's keys, and how many stored rows are its candidates.
  void hash(const Rows& rows, uint32_t* keys, uint32_t* candidates, const Batch& batch);

 protected:
  /// The class that these neighbours elect. It also fills in `evidence`, unless that is null.
  virtual Label elect(Vote<float>& vote, Neighbours<float>& found, Evidence* evidence) const;
  /// Finds the neighbours that vote on these rows.
  virtual void find_voters(SearchGroup& group, const float* rows, uint32_t count) const {
    group.find(rows, count);
  }
  /// Locked. Called once the store has more of them.
  virtual void prototypes_added() {}

 private:
  using OnFound = std::function<void(SearchGroup& group, size_t first, uint32_t count)>;

  void require_stored(uint32_t count) const;
  void search_rows(const Rows& rows, uint32_t k, const Batch& batch, const OnFound& on_found,
                   bool voters = true);
  std::shared_lock<ModelMutex> lock_for_search();

  Knn knn_;
  Memory memory_;
  std::vector<ClassEntry> classes_;
};

}  // namespace harcore::host
