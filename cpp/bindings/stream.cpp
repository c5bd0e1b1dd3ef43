#include "bindings/stream.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "bindings/arrays.hpp"
#include "bindings/bindings.hpp"
#include "bindings/fast_call.hpp"
#include "host/model.hpp"

// Pushing samples. A live stream makes a call for each, so the usual ones allocate nothing.

namespace harcore::bindings {
namespace {

using host::Model;

constexpr uint32_t kValuesOnStack = 128;

/// Reads one sample from a list or tuple of Python's own floats and ints.
std::optional<PlainArray> listed_sample(PyObject* object, std::array<double, kValuesOnStack>& out) {
  if (!PyList_CheckExact(object) && !PyTuple_CheckExact(object)) return std::nullopt;
  const Py_ssize_t width = PySequence_Fast_GET_SIZE(object);
  if (width > kValuesOnStack) return std::nullopt;
  for (Py_ssize_t i = 0; i < width; ++i) {
    PyObject* item = PySequence_Fast_GET_ITEM(object, i);
    int overflow = 0;
    if (PyFloat_CheckExact(item)) {
      out[i] = PyFloat_AS_DOUBLE(item);
    } else if (PyLong_CheckExact(item)) {
      out[i] = static_cast<double>(PyLong_AsLongLongAndOverflow(item, &overflow));
      if (overflow != 0) return std::nullopt;
    } else {
      return std::nullopt;
    }
  }
  return PlainArray{out.data(), 1, static_cast<uint32_t>(width), Numpy::NPY_DOUBLE_};
}

/// False unless each is a whole number that fits.
template <class T>
bool to_counts(const PlainArray& array, int16_t* out) {
  const auto* values = static_cast<const T*>(array.data);
  for (size_t i = 0; i < array.count * array.width; ++i) {
    if (!(values[i] >= INT16_MIN && values[i] <= INT16_MAX)) return false;
    out[i] = static_cast<int16_t>(values[i]);
    if (out[i] != values[i]) return false;
  }
  return true;
}

/// Null unless they are counts, and either need no copy or fit in `spare`.
const int16_t* as_counts(const PlainArray& array, std::array<int16_t, kValuesOnStack>& spare) {
  if (array.type == Numpy::NPY_SHORT_) return static_cast<const int16_t*>(array.data);
  if (array.count * array.width > spare.size()) return nullptr;
  int16_t* out = spare.data();
  const bool fit = (array.type == Numpy::NPY_INT_ && to_counts<int>(array, out)) ||
                   (array.type == Numpy::NPY_LONG_ && to_counts<long>(array, out)) ||
                   (array.type == Numpy::NPY_FLOAT_ && to_counts<float>(array, out)) ||
                   (array.type == Numpy::NPY_DOUBLE_ && to_counts<double>(array, out));
  return fit ? out : nullptr;
}

std::vector<Decision> decisions_of(Model& model, const host::Samples& samples, Label label) {
  // Releasing the GIL for a few samples would cost a live stream a thread switch on every call.
  constexpr size_t kWindowsHoldingGil = 2;
  std::vector<Decision> decided;
  if (samples.reals.count <= kWindowsHoldingGil * model.shape().input.step) {
    const auto lock = lock_holding_gil(model.mutex());
    model.push_locked(samples, label, decided);
  } else {
    run_batch(1, [&](const host::Batch& batch) { model.push(samples, label, decided, batch); });
  }
  return decided;
}

/// As indices, which numpy uses without converting them.
py::object codes_of(const Model& model, const std::vector<Decision>& decided) {
  auto codes = new_array<py::ssize_t>(decided.size());
  const bool decides = model.decides();
  std::transform(decided.begin(), decided.end(), codes.mutable_data(), [=](const Decision& own) {
    return decides ? index_of(own.label) : py::ssize_t{own.label};
  });
  return std::move(codes);
}

enum class Call : uint8_t { kPush, kPushCounts, kPushDeciding };

/// Takes samples and a code. Gives None if the samples need converting first. Otherwise it gives
/// the windows' decisions for kPushDeciding, or else their codes, or False if no window ended.
template <Call Which>
py::object push(Model& model, PyObject* const* arguments) {
  std::array<double, kValuesOnStack> listed;  // NOLINT(*-member-init): filled as far as it is read
  std::optional<PlainArray> array = plain_array(arguments[0]);
  if (!array) array = listed_sample(arguments[0], listed);
  const Label label = label_from(arguments[1]);
  const uint32_t channels = model.shape().channels;
  if (!array || channels == 0 || array->width != channels) return py::none();

  std::vector<Decision> decided;
  if constexpr (Which == Call::kPushCounts) {
    std::array<int16_t, kValuesOnStack> spare;  // NOLINT(*-member-init): likewise
    const int16_t* counts = as_counts(*array, spare);
    if (counts == nullptr || model.shape().input.unit_per_count == nullptr) return py::none();
    decided = decisions_of(model, {{nullptr, nullptr, array->count, channels}, counts}, label);
  } else {
    if (!array->is_real()) return py::none();
    model.check_samples(array->as_rows());
    decided = decisions_of(model, {array->as_rows(), nullptr}, label);
  }
  if constexpr (Which == Call::kPushDeciding) return decision_rows(decided);
  if (decided.empty()) return py::bool_(false);
  return codes_of(model, decided);
}

}  // namespace

void bind_stream(ModelClass& bound) {
  bound.def_property_readonly("push", fast_callable<push<Call::kPush>, 2, Model>)
      .def_property_readonly("push_counts", fast_callable<push<Call::kPushCounts>, 2, Model>)
      .def_property_readonly("push_deciding", fast_callable<push<Call::kPushDeciding>, 2, Model>);
}

}  // namespace harcore::bindings
