#include "host/knn/guarded.hpp"

#include <algorithm>
#include <cstring>

#include "harcore/knn/guarded/vote.hpp"
#include "host/buffer.hpp"

namespace harcore::host {
namespace {

template <class T>
class Guarded final : public GuardedClassifier {
 public:
  Guarded(const KnnConfig& config, const Teacher<T>& teacher, const Context& context)
      : GuardedClassifier(config, context),
        teacher_(teacher),
        memory_(allocate_for([&](Arena& arena) { teacher_.attach(arena); })),
        own_row_(config.features),
        float_row_(config.features) {
    copy_voters(0);
  }

  using GuardedClassifier::run;
  void run(Frame& frame) override {
    teacher_.expect(frame);
    refresh();
    frame.label =
        elect(core().vote(), core().find(static_cast<const float*>(frame.row)), frame.evidence);
    take(frame);
  }

  void judge(Frame& frame) override {
    frame.evidence->classes = std::min(frame.evidence->classes, core().class_count());
    run(frame);
  }

  void learn(Frame& frame) override {
    teacher_.expect(frame);
    take(frame);
  }

  void learn_rows(const Rows& rows, const Label* labels, Label* predicted,
                  const Batch& batch) override {
    // NOLINTNEXTLINE(bugprone-parent-virtual-call): the parent's applies another scheme.
    Classifier::learn_rows(rows, labels, predicted, batch);
  }

  void reset() override {
    teacher_.reset();
    refresh();
  }

  void save(Section section, Writer& out) const override { teacher_.save(section, out); }

  bool restore(const Sections& sections, uint32_t classes, bool apply) override {
    const bool valid = teacher_.restore(sections, classes, apply);
    refresh();
    return valid;
  }

  harcore_status learn_last(Label label, size_t samples) override {
    return refreshed(teacher_.learn_last(label, samples));
  }
  [[nodiscard]] harcore_taught last_taught() const override { return teacher_.last_taught(); }
  [[nodiscard]] uint32_t bouts() const override { return teacher_.bouts(); }
  harcore_status undo() override { return refreshed(teacher_.undo()); }
  void forget(Label label) override {
    teacher_.forget(label);
    refresh();
  }
  [[nodiscard]] bool is_taught(Label label) const override { return teacher_.is_taught(label); }

  [[nodiscard]] size_t bytes() const override {
    return GuardedClassifier::bytes() + memory_.bytes() + own_row_.bytes() + float_row_.bytes();
  }

 protected:
  Label elect(Vote<float>& vote, Neighbours<float>& found, Evidence* evidence) const override {
    return guarded_vote(vote, found, evidence);
  }

 private:
  void take(const Frame& frame) {
    if (!frame.streamed && frame.taught == kNoLabel) return;
    const auto* row = static_cast<const float*>(frame.row);
    std::transform(row, row + own_row_.size(), own_row_.data(),
                   [](float value) { return static_cast<T>(value); });
    teacher_.take(frame, own_row_.data());
    refresh();
  }

  harcore_status refreshed(harcore_status status) {
    refresh();
    return status;
  }

  void refresh() {
    if (copied_ != teacher_.changes()) copy_voters(teacher_.stores().factory.size);
  }

  /// In the order of their slots, which settles ties as on a device. Only rows that differ are
  /// written, so the search keeps its codes for the rest.
  void copy_voters(Slot first) {
    const TwoStores<T>& stores = teacher_.stores();
    Store<float>& copy = core().store();
    Slot next = first;
    for (Slot slot = first; slot < stores.slots(); ++slot) {
      if (!stores.votes(slot)) continue;
      std::copy_n(stores.row(slot), stores.features, float_row_.data());
      if (next == copy.size ||
          std::memcmp(copy.row(next), float_row_.data(), float_row_.bytes()) != 0) {
        copy.put(next, float_row_.data(), 0, 0);
        copy.stamps[next] = next;
        core().search().row_changed(copy, next);
      }
      copy.labels[next] = stores.label(slot);
      copy.merged[next++] = stores.mark(slot);
    }
    while (copy.size > next) {
      --copy.size;
      core().search().last_removed(copy);
    }
    copied_ = teacher_.changes();
  }

  Teacher<T> teacher_;
  Memory memory_;
  Buffer<T> own_row_;
  Buffer<float> float_row_;
  uint32_t copied_ = 0;
};

}  // namespace

template <class T>
std::unique_ptr<Stage> make_guarded(const KnnConfig& config, const Teacher<T>& teacher,
                                    const Context& context) {
  return std::make_unique<Guarded<T>>(config, teacher, context);
}

template std::unique_ptr<Stage> make_guarded(const KnnConfig&, const Teacher<float>&,
                                             const Context&);
template std::unique_ptr<Stage> make_guarded(const KnnConfig&, const Teacher<int16_t>&,
                                             const Context&);
template std::unique_ptr<Stage> make_guarded(const KnnConfig&, const Teacher<int8_t>&,
                                             const Context&);

}  // namespace harcore::host
