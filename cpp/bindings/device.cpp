#include <pybind11/stl.h>

#include <cstring>
#include <string_view>

#include "bindings/bindings.hpp"
#include "harcore/pipeline/runtime.hpp"
#include "host/buffer.hpp"

namespace harcore::bindings {
namespace {

/// The parts and ops that an image needs on a device, and its Footprint there. Pointers are at
/// least as wide here, so that is never too little.
py::tuple device_needs(const py::bytes& image, uint32_t classes) {
  const std::string_view view = image;
  const host::Memory aligned(view.size());
  std::memcpy(aligned.data(), view.data(), view.size());
  const Bytes bytes{reinterpret_cast<const uint8_t*>(aligned.data()), view.size()};
  device::Footprint used{};
  Sections sections{};
  Stages stages{};
  if (device::Runtime<device::AnyModel>::measure(bytes, classes, used) != HARCORE_OK ||
      open_image(bytes, sections) != ImageStatus::kOk || !read_stages(sections, stages)) {
    throw py::value_error("the image is not a valid model");
  }
  return py::make_tuple(device::parts_of(sections, stages), stages.front.program.ops,
                        py::make_tuple(used.input, used.features, used.affine, used.classifier));
}

}  // namespace

void bind_device(py::module_& module) { module.def("device_needs", device_needs); }

}  // namespace harcore::bindings
