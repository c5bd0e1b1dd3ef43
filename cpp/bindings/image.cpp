#include "harcore/format/image.hpp"

#include <pybind11/native_enum.h>
#include <pybind11/stl.h>

#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "bindings/bindings.hpp"
#include "harcore/features/operations.hpp"
#include "harcore/knn/config.hpp"
#include "harcore/svm/multiclass.hpp"

namespace harcore::bindings {
namespace {

constexpr size_t kHostCrcSlices = 16;

const char* describe(ImageStatus status) {
  switch (status) {
    case ImageStatus::kNotAModel:
      return "it is not a harcore model";
    case ImageStatus::kNewerVersion:
      return "it was saved by a newer harcore; upgrade harcore to open it";
    case ImageStatus::kWrongSize:
      return "it is truncated or has bytes added; copy or save it again";
    case ImageStatus::kWrongChecksum:
      return "its checksum does not match, so it is damaged; copy or save it again";
    default:
      return "its table of sections is not valid";
  }
}

/// The offset and length of each section.
std::map<Section, std::pair<size_t, size_t>> find_sections(const py::bytes& image) {
  const std::string_view view = image;
  const auto* first = reinterpret_cast<const uint8_t*>(view.data());
  Sections sections{};
  const ImageStatus status = open_image<kHostCrcSlices>({first, view.size()}, sections);
  if (status != ImageStatus::kOk) throw py::value_error(describe(status));

  std::map<Section, std::pair<size_t, size_t>> found;
  each_section(~SectionSet{0}, [&](Section kind) {
    if (sections.has(kind)) found[kind] = {sections[kind].data - first, sections[kind].size};
  });
  return found;
}

template <class Enum>
void bind_enum(py::module_& module, const char* name,
               std::initializer_list<std::pair<const char*, Enum>> values) {
  py::native_enum<Enum> bound(module, name, "enum.IntEnum");
  for (const auto& [key, value] : values) bound.value(key, value);
  bound.finalize();
}

void bind_operations(py::module_& module) {
  using operations::Operation;
  py::native_enum<Op> ops(module, "Op", "enum.IntEnum");
  for (const Operation& row : operations::kTable) ops.value(row.name, row.op);
  ops.finalize();
  bind_enum<Operand>(module, "Operand",
                     {{"UNUSED", Operand::kUnused},
                      {"NUMBER", Operand::kNumber},
                      {"CHANNEL", Operand::kChannel},
                      {"TRIM", Operand::kTrim},
                      {"SHIFT", Operand::kShift},
                      {"SERIES", Operand::kSeries},
                      {"NEW_SERIES", Operand::kNewSeries},
                      {"REGISTER", Operand::kRegister},
                      {"CENTRE", Operand::kCentre},
                      {"VECTOR", Operand::kVector},
                      {"COEFFICIENTS", Operand::kCoefficients},
                      {"BINS", Operand::kBins}});
  py::class_<Operation>(module, "Operation")
      .def_property_readonly("output", [](const Operation& o) { return o.operands[0]; })
      .def_property_readonly(
          "inputs", [](const Operation& o) { return std::vector(o.operands + 1, o.operands + 4); })
      .def_property_readonly("registers",
                             [](const Operation& o) { return registers_in(o.operands[0]); })
      .def_property_readonly("unit_factor", [](const Operation& o) { return o.unit.factor; })
      .def_property_readonly("unit_power", [](const Operation& o) { return o.unit.power; });
  std::map<Op, Operation> table;
  for (const Operation& row : operations::kTable) table.emplace(row.op, row);
  module.attr("OPERATIONS") = table;
}

}  // namespace

void bind_image(py::module_& module) {
  py::native_enum<Section> sections(module, "Section", "enum.IntEnum");
  each_section(~SectionSet{0}, [&](Section kind) {
    sections.value(kSectionNames[static_cast<size_t>(kind)], kind);
  });
  sections.finalize();
  bind_operations(module);
  bind_enum<NumberType>(module, "NumberType",
                        {{"FLOAT32", NumberType::kFloat32},
                         {"INT16", NumberType::kInt16},
                         {"INT8", NumberType::kInt8}});
  bind_enum<Multiclass>(module, "Multiclass",
                        {{"HIGHEST", Multiclass::kHighest},
                         {"ONE_VS_ONE", Multiclass::kOneVsOne},
                         {"ONE_VS_ONE_BREAKING_TIES", Multiclass::kOneVsOneBreakingTies},
                         {"POSITIVE", Multiclass::kPositive}});
  bind_enum<Metric>(module, "Metric",
                    {{"EUCLIDEAN", Metric::kEuclidean}, {"MANHATTAN", Metric::kManhattan}});
  bind_enum<Weights>(module, "Weights",
                     {{"UNIFORM", Weights::kUniform},
                      {"DISTANCE", Weights::kDistance},
                      {"PERSONAL", Weights::kPersonal},
                      {"STEEP", Weights::kSteep}});
  bind_enum<TieRule>(
      module, "TieRule",
      {{"NEAREST_NEIGHBOUR", TieRule::kNearestNeighbour}, {"LOWEST_LABEL", TieRule::kLowestLabel}});
  bind_enum<Admission>(module, "Admission",
                       {{"ALWAYS", Admission::kAlways},
                        {"IF_WRONG", Admission::kIfWrong},
                        {"IF_WRONG_OR_COIN", Admission::kIfWrongOrCoin},
                        {"ALWAYS_WITH_ADWIN", Admission::kAlwaysWithAdwin},
                        {"UNLESS_MERGED", Admission::kUnlessMerged},
                        {"SELF_ADJUSTING", Admission::kSelfAdjusting}});
  bind_enum<Eviction>(module, "Eviction",
                      {{"OLDEST", Eviction::kOldest},
                       {"RANDOM_OF_CLASS", Eviction::kRandomOfClass},
                       {"OLDEST_OF_CLASS", Eviction::kOldestOfClass},
                       {"NEAREST", Eviction::kNearest},
                       {"BY_CHANCE", Eviction::kByChance},
                       {"FAIR_SHARE", Eviction::kFairShare}});

  module.attr("MAGIC") = py::bytes(reinterpret_cast<const char*>(kMagic), sizeof kMagic);
  module.attr("FORMAT_VERSION") = kFormatVersion;
  module.attr("SECTION_ALIGNMENT") = kSectionAlignment;
  module.def("find_sections", find_sections);
}

}  // namespace harcore::bindings
