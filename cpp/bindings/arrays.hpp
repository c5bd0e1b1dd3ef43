#pragma once

#include <pybind11/numpy.h>

#include <algorithm>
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
using Numpy = py::detail::npy_api;

/// An uninitialised array, made without the vectors that pybind11's constructor allocates.
template <class T, class... Sizes>
Array<T> new_array(Sizes... sizes) {
  const auto& api = Numpy::get();
  const Py_intptr_t shape[] = {static_cast<Py_intptr_t>(sizes)...};
  PyObject* array =
      api.PyArray_NewFromDescr_(api.PyArray_Type_, py::dtype::of<T>().release().ptr(),
                                sizeof...(sizes), shape, nullptr, nullptr, 0, nullptr);
  if (array == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<Array<T>>(array);
}

/// A C-ordered matrix of any type.
struct PlainArray {
  const void* data;
  size_t count;
  uint32_t width;
  int type;  ///< numpy's number for it.

  [[nodiscard]] bool is_real() const {
    return type == Numpy::NPY_FLOAT_ || type == Numpy::NPY_DOUBLE_;
  }
  /// If it is real.
  [[nodiscard]] host::Rows as_rows() const {
    return type == Numpy::NPY_FLOAT_
               ? host::Rows::of(static_cast<const float*>(data), count, width)
               : host::Rows::of(static_cast<const double*>(data), count, width);
  }
};

/// Views an array that can be used as it is: exactly an ndarray, in native byte order and C order.
/// One dimension is one row, after any `outer` ones of length 1. For anything else Python converts
/// it, or says what is wrong.
inline std::optional<PlainArray> plain_array(py::handle object, int outer = 0) {
  if (Py_TYPE(object.ptr()) != Numpy::get().PyArray_Type_) return std::nullopt;
  const auto* array = py::detail::array_proxy(object.ptr());
  const auto* type = py::detail::array_descriptor_proxy(array->descr);
  constexpr unsigned kPlain =
      unsigned{Numpy::NPY_ARRAY_C_CONTIGUOUS_} | unsigned{Numpy::NPY_ARRAY_ALIGNED_};
  if ((static_cast<unsigned>(array->flags) & kPlain) != kPlain || type->byteorder == '>')
    return std::nullopt;
  const int inner = array->nd - outer;
  if (inner < 1 || inner > 2) return std::nullopt;
  const py::ssize_t* sizes = array->dimensions + outer;
  if (std::count(array->dimensions, array->dimensions + outer, 1) != outer ||
      sizes[inner - 1] > INT32_MAX) {
    return std::nullopt;
  }
  return PlainArray{array->data, inner == 2 ? static_cast<size_t>(sizes[0]) : 1,
                    static_cast<uint32_t>(sizes[inner - 1]), type->type_num};
}

/// The same, if it is of float32 or float64.
inline std::optional<host::Rows> plain_rows(py::handle object) {
  const std::optional<PlainArray> array = plain_array(object);
  if (!array || !array->is_real()) return std::nullopt;
  return array->as_rows();
}

inline Label label_from(py::handle code) {
  const long value = PyLong_AsLong(code.ptr());
  if (value < 0 || value > kNoLabel) throw py::index_error("not a label's code");
  return static_cast<Label>(value);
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
