#pragma once

#include <pybind11/stl.h>

#include <map>
#include <vector>

#include "bindings/bindings.hpp"
#include "harcore/format/image.hpp"

namespace harcore::bindings {

using SectionBuffers = std::map<Section, py::buffer>;

/// Sections in Python's memory, which stays put while this lives.
class BorrowedSections {
 public:
  explicit BorrowedSections(const SectionBuffers& buffers) {
    for (const auto& [section, buffer] : buffers) {
      const py::buffer_info& view = views_.emplace_back(buffer.request());
      if (view.ndim != 1 || view.strides[0] != 1 ||
          (view.size > 0 && reinterpret_cast<uintptr_t>(view.ptr) % kSectionAlignment != 0)) {
        throw py::type_error("expected aligned bytes");
      }
      sections_[section] = {static_cast<const uint8_t*>(view.ptr), static_cast<size_t>(view.size)};
    }
  }

  [[nodiscard]] const Sections& view() const { return sections_; }

 private:
  std::vector<py::buffer_info> views_;
  Sections sections_{};
};

}  // namespace harcore::bindings
