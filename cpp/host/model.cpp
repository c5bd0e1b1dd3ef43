#include "host/model.hpp"

#include <algorithm>
#include <mutex>
#include <stdexcept>

#include "host/dispatch.hpp"
#include "host/row_groups.hpp"

namespace harcore::host {
namespace {

Stages checked_stages(const Sections& sections) {
  Stages stages{};
  require_valid(read_stages(sections, stages));
  return stages;
}

}  // namespace

Model::Model(const simd::Kernels& kernels, const Sections& sections, uint32_t classes,
             uint32_t seed)
    : kernels_(&kernels),
      constants_(sections),
      stages_(checked_stages(constants_.view())),
      transform_(stages_.classifier == Section::kForest ? *at_most_256_bits(&kernels) : kernels,
                 stages_),
      row_(transform_.scratch_floats(1)) {
  open_classifier(classes, seed);
  if (!stages_.has_window) return;
  stream_ = make_stream(kernels, stages_.front);
  require_valid(!sections.has(Section::kWindowState) ||
                stream_->load(sections[Section::kWindowState], knn_ ? classes : 0));
}

void Model::open_classifier(uint32_t classes, uint32_t seed) {
  const Bytes section = constants_.view()[stages_.classifier];
  if (stages_.classifier == Section::kKnn) {
    KnnConfig config{};
    require_valid(read_classifier(section, config));
    knn_ = std::make_unique<KnnClassifier>(*kernels_, config, transform_, mutex_, seed);
    knn_->reserve_classes(classes);
    require_valid(knn_->load(constants_.view()));
    return;
  }
  auto* make = make_forest;
  if (stages_.classifier == Section::kLinear) make = make_linear;
  if (stages_.classifier == Section::kRbf) make = make_rbf;
  predictor_ = make(*kernels_, stages_, section);
  require_valid(predictor_ && predictor_->shape().classes == classes);
  predictor_scratch_ = Memory(predictor_->scratch_bytes(1));
}

KnnClassifier& Model::knn() const {
  if (knn_) return *knn_;
  throw std::invalid_argument("This model cannot learn, and stores no rows: only a kNN does.");
}

const Predictor& Model::predictor() const {
  if (predictor_) return *predictor_;
  throw std::invalid_argument("A kNN has no decision values.");
}

void Model::check_samples(const Rows& samples) const {
  check(*kernels_, samples, Accepts::samples());
}

/// Predicts a checked row, and then learns it if it has a label.
Label Model::classify(const Rows& row, Label label) {
  const float* input = transform_.apply(row, row_.data());
  if (knn_) {
    return label == kNoLabel ? knn_->core().predict(input)
                             : knn_->core().test_then_train(input, label);
  }
  predictor_->predict(input, 1, &label, predictor_scratch_.data());
  return label;
}

Label Model::predict_one(const Rows& row) {
  transform_.check(row);
  if (knn_) knn_->require_stored(1);
  return classify(row, kNoLabel);
}

void Model::learn_one(const Rows& row, Label label) {
  knn().require_class(label);
  transform_.check(row);
  knn_->core().learn(transform_.apply(row, row_.data()), label);
}

template <class Use>
void Model::feed_predictor(const Rows& rows, const Batch& batch, const Use& use) const {
  run_in_slices(batch, rows.count, grain_for(predictor().shape().cost), [&](WorkQueue& queue) {
    queue.run_slice(batch.jobs, [&] {
      const RowGroups groups(transform_, rows, simd::kGroupQueries);
      const Memory scratch(predictor_->scratch_bytes(groups.group()));
      groups.run(queue, [&](const float* values, size_t first, uint32_t count) {
        use(values, first, count, scratch.data());
      });
    });
  });
}

void Model::predict(const Rows& rows, Label* labels, const Batch& batch) {
  if (knn_) {
    knn_->predict(rows, labels, batch);
    return;
  }
  feed_predictor(rows, batch,
                 [&](const float* values, size_t first, uint32_t count, void* scratch) {
                   predictor_->predict(values, count, labels + first, scratch);
                 });
}

void Model::score(const Rows& rows, double* scores, const Batch& batch) const {
  const size_t width = predictor().shape().scores;
  feed_predictor(rows, batch,
                 [&](const float* values, size_t first, uint32_t count, void* scratch) {
                   predictor_->score(values, count, scores + (first * width), scratch);
                 });
}

class Model::Classifying final : public RowSink {
 public:
  Classifying(Model& model, std::vector<Label>& predicted) : model_(&model), labels_(&predicted) {}

  void take(const Rows& row, Label label) override {
    labels_->push_back(model_->classify(row, label));
  }

 private:
  Model* model_;
  std::vector<Label>* labels_;
};

void Model::push_locked(const Samples& samples, Label label, std::vector<Label>& predicted) {
  if (label != kNoLabel) knn().require_class(label);
  if (knn_) knn_->require_stored(1);
  const Rows& reals = samples.reals;
  const Buffer<float> scratch =
      reals.doubles == nullptr ? Buffer<float>() : Buffer<float>(reals.count * reals.width);
  // Reserving first means that running out of memory cannot stop the stream half-way.
  const size_t ending = stream_->windows_in(reals.count);
  if (predicted.size() + ending > predicted.capacity()) {
    predicted.reserve((2 * predicted.size()) + ending);
  }
  Classifying sink(*this, predicted);
  if (samples.counts != nullptr) {
    stream_->push(samples.counts, reals.count, label, sink);
  } else {
    stream_->push(reals.as_floats(scratch.data()), reals.count, label, sink);
  }
}

void Model::push(const Samples& samples, Label label, std::vector<Label>& predicted,
                 const Batch& batch) {
  const Input& window = stages_.front.input;
  const size_t cost = (knn_ ? knn_->cost() : predictor_->shape().cost) +
                      (size_t{window.size} * (window.channels + stages_.front.program.step_count));
  run_in_slices(batch, samples.reals.count, grain_for(cost) * window.step, [&](WorkQueue& queue) {
    const std::scoped_lock lock(mutex_);
    queue.run_slice(1, [&] {
      queue.each([&](WorkQueue::Range range) {
        push_locked(samples.part(range.begin, range.end), label, predicted);
      });
    });
  });
}

void Model::reset() {
  if (stream_) (*stream_).reset();
}

void Model::write_section(Section section, Writer& out) const {
  if (knn_) knn_->save(section, out);
  if (section == Section::kWindowState && stream_) stream_->save(out);
}

size_t Model::core_bytes() const {
  size_t bytes = constants_.bytes() + (stream_ ? stream_->core_bytes() : 0);
  if (stages_.has_affine || stages_.has_fixed_affine) {
    const size_t value = with_number_type(stages_.type, [](auto zero) { return sizeof zero; });
    bytes += stages_.features * value;
  }
  if (stages_.affine.matrix != nullptr) bytes += stages_.affine.selected * sizeof(float);
  if (stages_.fixed_affine.matrix != nullptr)
    bytes += stages_.fixed_affine.selected * sizeof(int16_t);
  return bytes + (knn_ ? knn_->core_bytes() : predictor_->shape().core_scratch_bytes);
}

size_t Model::host_bytes() const {
  return sizeof(*this) + constants_.bytes() + (stream_ ? stream_->host_bytes() : 0) +
         transform_.bytes() + row_.bytes() + predictor_scratch_.bytes() +
         (knn_ ? knn_->host_bytes() : predictor_->shape().host_bytes);
}

}  // namespace harcore::host
