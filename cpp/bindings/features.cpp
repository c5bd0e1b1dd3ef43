#include <memory>
#include <optional>
#include <vector>

#include "bindings/arrays.hpp"
#include "bindings/bindings.hpp"
#include "bindings/fast_call.hpp"
#include "bindings/sections.hpp"
#include "host/dispatch.hpp"
#include "host/features/extractor.hpp"

namespace harcore::bindings {
namespace {

using host::Extractor;
using host::Place;

template <class Feature>
py::array extract_as(const Extractor& extractor, const std::vector<Place>& places, unsigned jobs) {
  auto features = new_array<Feature>(places.size(), extractor.front_end().features());
  Feature* out = features.mutable_data();
  run_batch(jobs, [&](const host::Batch& batch) { extractor.extract(places, out, batch); });
  return std::move(features);
}

py::array extract(const Extractor& extractor, const std::vector<Place>& places, unsigned jobs) {
  return extractor.front_end().input.type == NumberType::kInt16
             ? extract_as<double>(extractor, places, jobs)
             : extract_as<float>(extractor, places, jobs);
}

/// Takes a window and its count of dimensions: 2, or 3 for a stack of one. Gives None unless it is
/// a plain float32 array of the right shape. For a lone window, setting up and releasing the GIL
/// would take longer than the work.
py::object of_one(Extractor& extractor, PyObject* const* arguments) {
  const bool stacked = PyLong_AsLong(arguments[1]) == 3;
  const std::optional<PlainArray> window = plain_array(arguments[0], stacked ? 1 : 0);
  const Input& input = extractor.front_end().input;
  if (!window || window->type != Numpy::NPY_FLOAT_ || window->count < 2 ||
      window->count != input.size || window->width != input.channels ||
      input.type != NumberType::kFloat32 || input.filter != nullptr) {
    return py::none();
  }
  const uint32_t width = extractor.front_end().features();
  auto features = stacked ? new_array<float>(1, width) : new_array<float>(width);
  extractor.extract_lone(static_cast<const float*>(window->data), features.mutable_data());
  return std::move(features);
}

/// Windows along the first axis, at any stride, each of them in C order.
py::array of_stack(const Extractor& extractor, const py::array& stack, unsigned jobs) {
  constexpr auto kItem = static_cast<py::ssize_t>(sizeof(float));
  if (!py::isinstance<py::array_t<float, 0>>(stack) || stack.ndim() != 3 ||
      static_cast<size_t>(stack.shape(1)) != extractor.reach() ||
      stack.shape(2) != extractor.front_end().input.channels ||
      (stack.shape(2) > 1 && stack.strides(2) != kItem) || stack.strides(0) % kItem != 0 ||
      (stack.shape(1) > 1 && stack.strides(1) != stack.shape(2) * kItem)) {
    throw py::type_error("expected C-ordered windows");
  }
  std::vector<Place> places(stack.shape(0));
  const auto* first = static_cast<const float*>(stack.data());
  const py::ssize_t stride = stack.strides(0) / kItem;
  for (size_t i = 0; i < places.size(); ++i) {
    places[i] = {first + (static_cast<py::ssize_t>(i) * stride), 0};
  }
  return extract(extractor, places, jobs);
}

/// Window i is in `signals[sources[i]]`, from `offsets[i]`.
py::array at(const Extractor& extractor, const py::tuple& signals, const Array<int64_t>& sources,
             const Array<int64_t>& offsets, unsigned jobs) {
  if (sources.size() != offsets.size()) throw py::value_error("lengths differ");
  std::vector<Place> places(sources.size());
  for (size_t i = 0; i < places.size(); ++i) {
    const host::Rows signal =
        require_rows(signals[sources.data()[i]], extractor.front_end().input.channels);
    const auto offset = static_cast<size_t>(offsets.data()[i]);
    if (signal.singles == nullptr || offset > signal.count ||
        extractor.reach() > signal.count - offset) {
      throw py::index_error("window outside its signal");
    }
    places[i] = {signal.singles, offset};
  }
  return extract(extractor, places, jobs);
}

void check_samples(py::handle samples) {
  host::check(host::chosen_kernels(), require_rows(samples), host::Accepts::samples());
}

void check_features(py::handle rows, bool imputed) {
  host::check(host::chosen_kernels(), require_rows(rows), host::Accepts::features(imputed));
}

}  // namespace

void bind_features(py::module_& module) {
  py::class_<Extractor, std::shared_ptr<Extractor>>(module, "Extractor")
      .def(py::init([](const SectionBuffers& buffers) {
        return std::make_shared<Extractor>(host::chosen_kernels(),
                                           BorrowedSections(buffers).view());
      }))
      .def_property_readonly("reach", &Extractor::reach)
      .def_property_readonly("of_one", fast_callable<of_one, 2, Extractor>)
      .def("of_stack", of_stack)
      .def("at", at);
  module.def("check_samples", check_samples);
  module.def("check_features", check_features);
}

}  // namespace harcore::bindings
