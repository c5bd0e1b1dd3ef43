#include "bindings/teaching.hpp"

#include <pybind11/stl.h>

#include <mutex>
#include <tuple>
#include <utility>
#include <vector>

#include "bindings/arrays.hpp"
#include "bindings/sections.hpp"
#include "harcore/format/saved_state.hpp"

namespace harcore::bindings {
namespace {

using host::Model;

/// False if the history is empty.
bool learn_last(Model& model, Label label, size_t samples) {
  const auto lock = lock_holding_gil(model.mutex());
  model.require_labels(&label, 1);
  return model.guarded().learn_last(label, samples) == HARCORE_OK;
}

std::tuple<Label, uint32_t, uint32_t, uint32_t> last_taught(Model& model) {
  const auto lock = lock_holding_gil(model.mutex());
  const harcore_taught taught = model.guarded().last_taught();
  return {taught.label, taught.learned, taught.held, taught.dropped};
}

/// Gives the label of the bout that was taken back, and whether the wearer still has any of it.
std::pair<Label, bool> undo(Model& model) {
  const auto lock = lock_holding_gil(model.mutex());
  host::GuardedClassifier& guarded = model.guarded();
  const Label label = guarded.last_taught().label;
  guarded.undo();
  return {label, guarded.is_taught(label)};
}

void forget(Model& model, Label label) {
  const auto lock = lock_holding_gil(model.mutex());
  model.guarded().forget(label);
}

uint32_t bouts(Model& model) {
  const auto lock = lock_holding_gil(model.mutex());
  return model.guarded().bouts();
}

std::vector<int> placement(Model& model) {
  const auto lock = lock_holding_gil(model.mutex());
  const Placement& own = model.placement();
  std::vector<int> signs;
  signs.reserve(own.sign_count());
  for (uint32_t axis = 0; axis < own.sign_count(); ++axis) signs.push_back(own.sign(axis));
  return signs;
}

void set_placement(Model& model, const std::vector<int8_t>& signs) {
  const auto lock = lock_holding_gil(model.mutex());
  if (signs.size() != model.placement().sign_count() || !model.placement().set(signs.data())) {
    throw py::value_error("not a sign for each axis");
  }
}

void find_placement(Model& model, py::handle samples) {
  const host::Rows rows = require_rows(samples, model.shape().channels);
  model.check_samples(rows);
  run_batch(1, [&](const host::Batch& /*batch*/) {
    const std::scoped_lock lock(model.mutex());
    model.find_placement(rows);
  });
}

void restore(Model& model, const SectionBuffers& buffers, uint32_t classes) {
  const BorrowedSections sections(buffers);
  const auto lock = lock_holding_gil(model.mutex());
  model.restore_learned(sections.view(), classes);
}

/// The bytes that a device would save, if these were its sections.
py::bytes pack_state(const Model& model, uint32_t identity, const SectionBuffers& buffers) {
  const BorrowedSections sections(buffers);
  const auto write = [&](Section section, Writer& out) {
    const Bytes bytes = sections.view()[section];
    if (bytes.size > 0) out.array(bytes.data, bytes.size);
  };
  const SavedState saved(identity, model.shape().learned, write);
  py::bytes state(nullptr, saved.size());
  Writer out(reinterpret_cast<uint8_t*>(PyBytes_AS_STRING(state.ptr())));
  saved.write_to(out);
  return state;
}

}  // namespace

void bind_teaching(ModelClass& bound) {
  bound.def("learn_last", learn_last)
      .def("last_taught", last_taught)
      .def("undo", undo)
      .def("forget", forget)
      .def("bouts", bouts)
      .def("placement", placement)
      .def("set_placement", set_placement)
      .def("find_placement", find_placement)
      .def("restore", restore)
      .def("pack_state", pack_state);
}

}  // namespace harcore::bindings
