#include <pybind11/stl.h>

#include <cstring>
#include <set>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "bindings/bindings.hpp"
#include "harcore/pipeline/runtime.hpp"
#include "host/buffer.hpp"

namespace harcore::bindings {
namespace {

/// What a profile calls each Role.
constexpr const char* kRoleNames[kRoles] = {"input",  "input",      "features",
                                            "affine", "classifier", "decision"};

/// What an image needs on a device. Pointers are at least as wide here, so no size is too small.
struct DeviceNeeds {
  std::set<uint32_t> parts;
  std::vector<size_t> memory_bytes = std::vector<size_t>(kRoles);
  std::vector<size_t> section_bytes = std::vector<size_t>(kRoles);
  size_t state_bytes = 0;
};

DeviceNeeds device_needs(const py::bytes& image, uint32_t classes) {
  const std::string_view view = image;
  const host::Memory aligned(view.size());
  std::memcpy(aligned.data(), view.data(), view.size());
  DeviceNeeds needs;
  Sections sections{};
  Arena counter;
  size_t counted = 0;
  SectionSet learned = 0;
  size_t most_saved[kSectionKinds] = {};
  const auto placed = [&](const auto& stage, uint32_t part) {
    using S = std::decay_t<decltype(stage)>;
    const auto role = static_cast<size_t>(S::kRole);
    needs.parts.insert(part);
    stage.each_option([&](uint32_t option) { needs.parts.insert(option_part(S::kRole, option)); });
    needs.memory_bytes[role] = counter.used() - std::exchange(counted, counter.used());
    each_section(kSectionsOf<S>,
                 [&](Section own) { needs.section_bytes[role] += sections[own].size; });
    each_section(S::kLearned, [&](Section own) {
      most_saved[static_cast<size_t>(own)] = stage.most_saved(own);
    });
    learned |= S::kLearned;
  };
  using Any = Runtime<AnyModel>;
  if (Any::open({reinterpret_cast<const uint8_t*>(aligned.data()), view.size()}, sections) !=
          HARCORE_OK ||
      Any::lay_out(sections, classes, counter, placed) != HARCORE_OK) {
    throw py::value_error("the image is not a valid model");
  }
  const auto count = [&](Section own, Writer& out) {
    out.skip(most_saved[static_cast<size_t>(own)]);
  };
  const size_t blocks = (SavedState(0, learned, count).size() - 1) / HARCORE_BLOCK_BYTES;
  if (learned != 0) needs.state_bytes = (blocks + 1) * HARCORE_BLOCK_BYTES;
  return needs;
}

}  // namespace

void bind_device(py::module_& module) {
  py::class_<DeviceNeeds>(module, "DeviceNeeds")
      .def_readonly("parts", &DeviceNeeds::parts)
      .def_readonly("memory_bytes", &DeviceNeeds::memory_bytes)
      .def_readonly("section_bytes", &DeviceNeeds::section_bytes)
      .def_readonly("state_bytes", &DeviceNeeds::state_bytes);
  module.def("device_needs", device_needs);
  // Only the roles that some stage has.
  py::dict names;
  for (uint32_t role = 0; role < kRoles; ++role) {
    if (((kSummaryOf<AnyModel>.roles >> role) & 1) != 0) names[py::int_(role)] = kRoleNames[role];
  }
  module.attr("ROLES") = names;
}

}  // namespace harcore::bindings
