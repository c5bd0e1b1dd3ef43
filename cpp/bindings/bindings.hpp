#pragma once

#include <pybind11/pybind11.h>

#include <vector>

#include "harcore/decision/stage.hpp"

namespace harcore::bindings {

namespace py = pybind11;

/// A label as an index into Python's table, which ends with the label for unknown.
inline py::ssize_t index_of(uint32_t label) { return label == kUnknown ? -1 : py::ssize_t{label}; }
/// An array with each one's index, confidence and novelty.
py::object decision_rows(const std::vector<Decision>& decisions);

void bind_decision(py::module_& module);
void bind_device(py::module_& module);
void bind_image(py::module_& module);
void bind_features(py::module_& module);
void bind_model(const py::module_& module);

}  // namespace harcore::bindings
