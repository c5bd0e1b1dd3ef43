#include "host/model.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <stdexcept>
#include <string>

#include "host/row_groups.hpp"

namespace harcore::host {

Model::Model(const simd::Kernels& kernels, const Sections& sections, uint32_t classes,
             uint32_t seed)
    : Model(kernels, sections, classes, seed, AnyModel{},
            [](const auto& stage, const Context& context, OwnedStages& into) {
              start(stage, context, into);
            }) {}

void Model::restore(const Sections& sections, uint32_t classes) {
  classifier_ = static_cast<Classifier*>(pipeline_.at(Role::kClassifier).get());
  decider_ = dynamic_cast<Decider*>(pipeline_.at(Role::kDecision).get());
  require_valid(decider_ == nullptr || decider_->core().trained() <= classes);
  if (shape_.learns) reserve_classes(classes);
  require_valid(shape_.learns || classes == shape_.classes);
  classes_ = classes;
  require_valid(pipeline_.restore<kStateSections>(sections, shape_.learns ? classes : 0));
}

void Model::require_learner() const {
  if (shape_.learns) return;
  throw std::invalid_argument("This model cannot learn, and stores no rows: only a kNN does.");
}

KnnClassifier& Model::knn() const {
  require_learner();
  return dynamic_cast<KnnClassifier&>(*classifier_);
}

Decider& Model::decider() const {
  if (decider_ == nullptr) throw std::invalid_argument("This model has no decision stage.");
  return *decider_;
}

GuardedClassifier& Model::guarded() const {
  auto* const found = dynamic_cast<GuardedClassifier*>(&knn());
  if (found != nullptr) return *found;
  throw std::invalid_argument(
      "This model mixes the wearer's rows with the factory's, and keeps no history. Train it on "
      "recordings with scheme=\"guarded\".");
}

const Placement& Model::placement() {
  const Placement* found = pipeline_.placement();
  if (found != nullptr && (decides() || shape_.learns)) return *found;
  throw std::invalid_argument("This model has no placement.");
}

void Model::find_placement(const Rows& samples) {
  placement();
  const Buffer<float> scratch(samples.doubles != nullptr ? samples.count * samples.width : 0);
  pipeline_.find_placement(samples.as_floats(scratch.data()), samples.count);
}

void Model::restore_learned(const Sections& sections, uint32_t classes) {
  if (shape_.learns) reserve_classes(classes);
  require_valid(pipeline_.restore<kStateSections>(sections, shape_.learns ? classes : 0));
}

void Model::reserve_classes(uint32_t count) {
  require_learner();
  if (count > shape_.classes) {
    throw std::invalid_argument(
        "There would be " + std::to_string(count) + " classes, but " +
        (count <= kMaxClasses ? "a capacity of " + std::to_string(shape_.classes) +
                                    " cannot hold a row of each. Use a larger capacity."
                              : "at most " + std::to_string(kMaxClasses) + " are supported."));
  }
  if (count <= classes_) return;
  classifier_->reserve_classes(count);
  classes_ = count;
}

void Model::require_labels(const Label* labels, size_t count) const {
  require_learner();
  if (count > 0 && *std::max_element(labels, labels + count) >= classes_) {
    throw std::out_of_range("label outside the class table");
  }
}

void Model::check_samples(const Rows& samples) const {
  check(*kernels_, samples, Accepts::samples());
}

Label Model::predict_one(const Rows& row) {
  transform_->check(row);
  classifier_->require_ready();
  Frame frame;
  transform_->convert(row, frame);
  classifier_->run(frame);
  return frame.label;
}

void Model::learn_one(const Rows& row, Label label) {
  require_labels(&label, 1);
  transform_->check(row);
  Frame frame;
  frame.taught = label;
  transform_->convert(row, frame);
  classifier_->learn(frame);
}

void Model::push_locked(const Samples& samples, Label label, std::vector<Decision>& predicted) {
  if (label != kNoLabel) require_labels(&label, 1);
  classifier_->require_ready();
  const Rows& reals = samples.reals;
  std::array<float, 128> few;  // NOLINT(*-member-init): filled as far as it is read
  const size_t narrowed = reals.doubles == nullptr ? 0 : reals.count * reals.width;
  const Buffer<float> many = narrowed > few.size() ? Buffer<float>(narrowed) : Buffer<float>();
  float* const scratch = narrowed > few.size() ? many.data() : few.data();
  // Reserving first means that running out of memory cannot stop the stream half-way.
  const size_t ending = pipeline_.windows_in(reals.count);
  if (predicted.size() + ending > predicted.capacity()) {
    predicted.reserve((2 * predicted.size()) + ending);
  }
  const auto keep = [&](const Frame& frame) {
    latest_label_ = frame.label;
    predicted.push_back(latest());
  };
  if (samples.counts != nullptr) {
    pipeline_.push(Chunk<int16_t>{samples.counts, reals.count, label}, keep);
  } else {
    pipeline_.push(Chunk<float>{reals.as_floats(scratch), reals.count, label}, keep);
  }
}

void Model::push(const Samples& samples, Label label, std::vector<Decision>& predicted,
                 const Batch& batch) {
  size_t cost = 0;
  pipeline_.each([&](const Stage& stage) { cost += stage.cost(); });
  run_in_slices(batch, samples.reals.count, grain_for(cost) * shape_.input.step,
                [&](WorkQueue& queue) {
                  const std::scoped_lock lock(mutex_);
                  queue.run_slice(1, [&] {
                    queue.each([&](WorkQueue::Range range) {
                      push_locked(samples.part(range.begin, range.end), label, predicted);
                    });
                  });
                });
}

size_t Model::core_bytes() const {
  size_t bytes = constants_.bytes();
  Shape shape{};
  shape.classes = classes_;
  read_stages<AnyModel>(constants_.view(), shape, [&](auto& stage, uint32_t /*part*/) {
    Arena counter;
    stage.attach(counter);
    bytes += counter.used();
    return true;
  });
  return bytes;
}

size_t Model::host_bytes() const {
  size_t bytes = sizeof(*this) + constants_.bytes();
  pipeline_.each([&](const Stage& stage) { bytes += stage.bytes(); });
  return bytes;
}

}  // namespace harcore::host
