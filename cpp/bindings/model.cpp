#include "host/model.hpp"

#include <pybind11/stl.h>

#include <algorithm>
#include <map>
#include <memory>
#include <vector>

#include "bindings/arrays.hpp"
#include "bindings/bindings.hpp"
#include "bindings/fast_call.hpp"
#include "bindings/sections.hpp"
#include "bindings/stream.hpp"
#include "bindings/teaching.hpp"
#include "host/dispatch.hpp"

namespace harcore::bindings {
namespace {

using host::Batch;
using host::Model;
using host::Rows;

std::shared_ptr<Model> make_model(const SectionBuffers& buffers, uint32_t classes, uint32_t seed) {
  return std::make_shared<Model>(host::chosen_kernels(), BorrowedSections(buffers).view(), classes,
                                 seed);
}

/// Wraps a method that needs the model locked.
template <class Result, class... Args, class Method>
auto locked(Method method) {
  return [method](Model& model, Args... args) -> Result {
    const auto lock = lock_holding_gil(model.mutex());
    return std::invoke(method, model, args...);
  };
}

Rows feature_rows(const Model& model, py::handle rows) {
  return require_rows(rows, model.shape().features);
}

std::optional<Rows> plain_row(const Model& model, py::handle row) {
  const std::optional<Rows> rows = plain_rows(row);
  return rows && rows->count == 1 && rows->width == model.shape().features ? rows : std::nullopt;
}

/// Takes a row. Gives its code, or None if the row needs converting first.
py::object predict_one(Model& model, PyObject* const* arguments) {
  const std::optional<Rows> row = plain_row(model, arguments[0]);
  if (!row) return py::none();
  const auto lock = lock_holding_gil(model.mutex());
  return py::int_(model.predict_one(*row));
}

/// Takes a row and a code. Gives False if the row needs converting first.
py::object learn_one(Model& model, PyObject* const* arguments) {
  const std::optional<Rows> row = plain_row(model, arguments[0]);
  if (row) {
    const Label label = label_from(arguments[1]);
    const auto lock = lock_holding_gil(model.mutex());
    model.learn_one(*row, label);
  }
  return py::bool_(row.has_value());
}

/// Takes rows and a count of threads. Gives their codes, or None if they need converting first.
py::object predict(Model& model, PyObject* const* arguments) {
  const std::optional<Rows> rows = plain_rows(arguments[0]);
  if (!rows || rows->width != model.shape().features ||
      py::detail::array_proxy(arguments[0])->nd != 2) {
    return py::none();
  }
  const auto jobs = py::cast<unsigned>(arguments[1]);
  auto labels = new_array<Label>(rows->count);
  Label* out = labels.mutable_data();
  run_batch(jobs, [&](const Batch& batch) { model.classifier().predict(*rows, out, batch); });
  return std::move(labels);
}

Array<double> score(const Model& model, py::handle X, unsigned jobs) {
  const Rows rows = feature_rows(model, X);
  const uint32_t width = model.classifier().value_count(model.classes());
  auto values = new_array<double>(rows.count, width);
  double* out = values.mutable_data();
  run_batch(jobs, [&](const Batch& batch) {
    model.classifier().decision_values(rows, width, out, batch);
  });
  return values;
}

Array<float> class_scores(const Model& model, py::handle X) {
  const Rows rows = feature_rows(model, X);
  const uint32_t classes = model.classes();
  auto scores = new_array<float>(rows.count, classes);
  float* out = scores.mutable_data();
  run_batch(
      1, [&](const Batch& batch) { model.classifier().class_scores(rows, classes, out, batch); });
  return scores;
}

Array<double> vote_shares(Model& model, py::handle X, const std::vector<uint32_t>& columns,
                          unsigned jobs) {
  const Rows rows = feature_rows(model, X);
  if (std::any_of(columns.begin(), columns.end(), [&](size_t c) { return c >= columns.size(); })) {
    throw py::index_error("column out of range");
  }
  auto shares = new_array<double>(rows.count, columns.size());
  double* out = shares.mutable_data();
  std::fill_n(out, shares.size(), 0.0);
  run_batch(jobs, [&](const Batch& batch) { model.knn().vote_shares(rows, columns, out, batch); });
  return shares;
}

py::tuple neighbours(Model& model, py::handle X, uint32_t k, unsigned jobs) {
  const Rows rows = feature_rows(model, X);
  if (k < 1 || k > kMaxNeighbours) throw py::value_error("k out of range");
  auto distances = new_array<double>(rows.count, k);
  auto slots = new_array<int64_t>(rows.count, k);
  double* distances_out = distances.mutable_data();
  int64_t* slots_out = slots.mutable_data();
  run_batch(jobs, [&](const Batch& batch) {
    model.knn().neighbours(rows, k, distances_out, slots_out, batch);
  });
  return py::make_tuple(distances, slots);
}

/// With `test`, returns each row's prediction from before it was learned.
Array<Label> learn(Model& model, py::handle X, const Array<Label>& labels, bool test) {
  const Rows rows = feature_rows(model, X);
  if (static_cast<size_t>(labels.size()) != rows.count) throw py::value_error("lengths differ");
  auto predicted = new_array<Label>(test ? rows.count : 0);
  Label* out = test ? predicted.mutable_data() : nullptr;
  const Label* in = labels.data();
  model.require_labels(in, rows.count);
  run_batch(1, [&](const Batch& batch) { model.classifier().learn_rows(rows, in, out, batch); });
  return predicted;
}

void add_prototypes(Model& model, py::handle X, const Array<Label>& labels) {
  const Rows rows = feature_rows(model, X);
  if (static_cast<size_t>(labels.size()) != rows.count) throw py::value_error("lengths differ");
  const Label* in = labels.data();
  model.require_labels(in, rows.count);
  run_batch(1, [&](const Batch& batch) { model.knn().add_prototypes(rows, in, batch); });
}

py::tuple hash(Model& model, py::handle X) {
  const Rows rows = feature_rows(model, X);
  const host::LshIndex* index = model.knn().core().search().index();
  if (index == nullptr) throw py::value_error("This kNN has no index: its search is exact.");
  auto keys = new_array<uint32_t>(rows.count, index->tables());
  auto candidates = new_array<uint32_t>(rows.count);
  uint32_t* keys_out = keys.mutable_data();
  uint32_t* counts_out = candidates.mutable_data();
  run_batch(1, [&](const Batch& batch) { model.knn().hash(rows, keys_out, counts_out, batch); });
  return py::make_tuple(keys, candidates);
}

std::pair<Array<float>, Array<Label>> stored(Model& model) {
  const auto lock = lock_holding_gil(model.mutex());
  const Store<float>& store = model.knn().store();
  return {Array<float>({store.size, store.features}, store.rows),
          Array<Label>(store.size, store.labels)};
}

/// The sections that change, all as they were at one moment.
std::map<Section, py::bytes> state(Model& model) {
  std::map<Section, py::bytes> sections;
  const auto lock = lock_holding_gil(model.mutex());
  each_section(host::kStateSections, [&](Section section) {
    Writer counter;
    model.save(section, counter);
    if (counter.size() == 0) return;
    const py::bytes bytes(nullptr, counter.size());
    Writer writer(reinterpret_cast<uint8_t*>(PyBytes_AS_STRING(bytes.ptr())));
    model.save(section, writer);
    sections.emplace(section, bytes);
  });
  return sections;
}

py::object window_shape(const Model& model) {
  const Input& window = model.shape().input;
  if (model.shape().channels == 0) return py::none();
  return py::make_tuple(window.size, window.step, window.channels);
}

}  // namespace

void bind_model(const py::module_& module) {
  py::register_exception<host::UnexpectedClass>(module, "UnexpectedClassError");
  ModelClass bound(module, "Model");
  bind_stream(bound);
  bind_teaching(bound);
  bound.def(py::init(&make_model))
      .def_property_readonly("isa", [](const Model& m) { return m.kernels().name; })
      .def_property_readonly("features", [](const Model& m) { return m.shape().features; })
      .def_property_readonly("number_type", [](const Model& m) { return m.shape().type; })
      .def_property_readonly("learns", [](const Model& m) { return m.shape().learns; })
      .def_property_readonly("window", window_shape)
      .def_property_readonly("size",
                             locked<uint32_t>([](Model& m) { return m.knn().store().size; }))
      .def_property_readonly("core_bytes", &Model::core_bytes)
      .def_property_readonly("host_bytes", locked<size_t>(&Model::host_bytes))
      .def("reserve_classes", locked<void, uint32_t>(&Model::reserve_classes))
      .def("reset", locked<void>(&Model::reset))
      .def("check_rows",
           [](const Model& m, py::handle X) { m.transform().check(feature_rows(m, X)); })
      .def_property_readonly("predict_one", fast_callable<predict_one, 1, Model>)
      .def_property_readonly("learn_one", fast_callable<learn_one, 2, Model>)
      .def_property_readonly("predict", fast_callable<predict, 2, Model>)
      .def("score", score)
      .def("class_scores", class_scores)
      .def("vote_shares", vote_shares)
      .def("neighbours", neighbours)
      .def("learn", learn)
      .def("add_prototypes", add_prototypes)
      .def("hash", hash)
      .def("stored", stored)
      .def("state", state);
}

}  // namespace harcore::bindings
