#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <shared_mutex>
#include <stdexcept>
#include <vector>

#include "harcore/format/bytes.hpp"
#include "harcore/format/image.hpp"
#include "host/batch.hpp"
#include "host/buffer.hpp"
#include "host/checks.hpp"
#include "host/knn/search_group.hpp"
#include "host/model_mutex.hpp"
#include "host/transform.hpp"

namespace harcore::host {

/// Thrown when another thread taught the model a class that the caller has made no room for.
class UnexpectedClass : public std::runtime_error {
 public:
  UnexpectedClass() : std::runtime_error("the model learned a new class during the call") {}
};

/// A bounded kNN that owns its memory. An integer model's rows are held as floats, which the same
/// search then ranks exactly.
///
/// Batch calls take the model's mutex themselves; for the rest the caller holds it exclusively.
class KnnClassifier {
 public:
  /// The transform and the mutex must outlive this.
  KnnClassifier(const simd::Kernels& kernels, const KnnConfig& config, const Transform& transform,
                ModelMutex& mutex, uint32_t seed);

  /// Makes room for labels below `count`.
  void reserve_classes(uint32_t count);
  void require_stored(uint32_t count) const;
  void require_class(Label label) const;

  Knn& core() { return knn_; }
  [[nodiscard]] const Store<float>& store() const { return knn_.store(); }

  /// Takes the index and the state, where there are any. False if they are malformed.
  bool load(const Sections& sections);
  /// Writes a state section, if it has that one.
  void save(Section section, Writer& out) const;

  [[nodiscard]] size_t core_bytes() const;
  [[nodiscard]] size_t host_bytes() const;
  /// Roughly, multiply-adds for a row.
  [[nodiscard]] size_t cost() const;

  void predict(const Rows& rows, Label* labels, const Batch& batch);
  /// Each class's share of the vote, in column `columns[label]`. `shares` starts at zero.
  void vote_shares(const Rows& rows, const std::vector<uint32_t>& columns, double* shares,
                   const Batch& batch);
  /// The store must hold at least `k` rows.
  void neighbours(const Rows& rows, uint32_t k, double* distances, int64_t* slots,
                  const Batch& batch);
  /// For rows that the transform accepts. With `predicted`, tests each row before learning it.
  void learn(const Rows& rows, const Label* labels, Label* predicted, const Batch& batch);
  /// The same for rows from other people, which must fit.
  void add_prototypes(const Rows& rows, const Label* labels, const Batch& batch);
  /// With an index: each row's keys, and how many stored rows are its candidates.
  void hash(const Rows& rows, uint32_t* keys, uint32_t* candidates, const Batch& batch);

 private:
  using OnFound = std::function<void(SearchGroup& group, size_t first, uint32_t count)>;

  void search_rows(const Rows& rows, uint32_t k, const Batch& batch, const OnFound& on_found);
  std::shared_lock<ModelMutex> lock_for_search();

  const Transform* transform_;
  ModelMutex* mutex_;
  Knn knn_;
  Memory memory_;
  std::vector<ClassEntry> classes_;
};

}  // namespace harcore::host
