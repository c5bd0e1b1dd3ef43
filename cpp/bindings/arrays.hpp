#pragma once

#include <pybind11/numpy.h>

#include <cstdint>
#include <mutex>
#include <optional>

#include "bindings/bindings.hpp"
#include "host/batch.hpp"
#include "host/checks.hpp"
#include "host/model_mutex.hpp"

// Crossing between Python and the host: arrays, the GIL and signals.

namespace harcore::bindings {

template <class T>
using Array = py::array_t<T, py::array::c_style>;

/// An uninitialised array, made without the vectors that pybind11's constructor allocates.
template <class T, class... Sizes>
Array<T> new_array(Sizes... sizes) {
  const auto& api = py::detail::npy_api::get();
  const Py_intptr_t shape[] = {static_cast<Py_intptr_t>(sizes)...};
  PyObject* array =
      api.PyArray_NewFromDescr_(api.PyArray_Type_, py::dtype::of<T>().release().ptr(),
                                sizeof...(sizes), shape, nullptr, nullptr, 0, nullptr);
  if (array == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<Array<T>>(array);
}

/// Views an array that can be used as it is: exactly an ndarray, of native float32 or float64, in
/// C order. One dimension is one row. For anything else Python converts it, or says what is wrong.
inline std::optional<host::Rows> plain_rows(py::handle object) {
  using Api = py::detail::npy_api;
  if (Py_TYPE(object.ptr()) != Api::get().PyArray_Type_) return std::nullopt;
  const auto* array = py::detail::array_proxy(object.ptr());
  const auto* type = py::detail::array_descriptor_proxy(array->descr);
  constexpr unsigned kPlain =
      unsigned{Api::NPY_ARRAY_C_CONTIGUOUS_} | unsigned{Api::NPY_ARRAY_ALIGNED_};
  if ((static_cast<unsigned>(array->flags) & kPlain) != kPlain || type->byteorder == '>')
    return std::nullopt;
  if (array->nd < 1 || array->nd > 2 || array->dimensions[array->nd - 1] > INT32_MAX) {
    return std::nullopt;
  }
  host::Rows rows{nullptr, nullptr, array->nd == 2 ? static_cast<size_t>(array->dimensions[0]) : 1,
                  static_cast<uint32_t>(array->dimensions[array->nd - 1])};
  if (type->type_num == Api::NPY_FLOAT_) {
    rows.singles = reinterpret_cast<const float*>(array->data);
  } else if (type->type_num == Api::NPY_DOUBLE_) {
    rows.doubles = reinterpret_cast<const double*>(array->data);
  } else {
    return std::nullopt;
  }
  return rows;
}

inline host::Rows require_rows(py::handle object, std::optional<uint32_t> width = std::nullopt) {
  const std::optional<host::Rows> rows = plain_rows(object);
  if (!rows || (width && rows->width != *width)) {
    throw py::type_error("expected a C-ordered float32 or float64 array of the model's width");
  }
  return *rows;
}

/// Never waits while holding the GIL, because the thread that has the mutex may need it.
inline std::unique_lock<host::ModelMutex> lock_holding_gil(host::ModelMutex& mutex) {
  std::unique_lock lock(mutex, std::try_to_lock);
  if (!lock) {
    const py::gil_scoped_release release;
    lock.lock();
  }
  return lock;
}

/// Runs `work(batch)` with the GIL released. Ctrl-C stops it between slices.
template <class Work>
void run_batch(unsigned jobs, const Work& work) {
  const py::gil_scoped_release release;
  work(host::Batch{jobs, [] {
                     const py::gil_scoped_acquire acquire;
                     if (PyErr_CheckSignals() != 0) throw py::error_already_set();
                   }});
}

}  // namespace harcore::bindings
