#include "harcore/format/image.hpp"

#include <pybind11/native_enum.h>
#include <pybind11/stl.h>

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bindings/bindings.hpp"
#include "harcore/features/affine_stages.hpp"
#include "harcore/knn/config.hpp"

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
  for (uint8_t kind = 0; kind < kSectionKinds; ++kind) {
    const auto section = static_cast<Section>(kind);
    if (sections.has(section)) {
      found[section] = {sections[section].data - first, sections[section].size};
    }
  }
  return found;
}

template <class Enum>
void bind_enum(py::module_& module, const char* name,
               std::initializer_list<std::pair<const char*, Enum>> values) {
  py::native_enum<Enum> bound(module, name, "enum.IntEnum");
  for (const auto& [key, value] : values) bound.value(key, value);
  bound.finalize();
}

}  // namespace

void bind_image(py::module_& module) {
  bind_enum<Section>(module, "Section",
                     {{"METADATA", Section::kMetadata},
                      {"WINDOW", Section::kWindow},
                      {"WINDOW_STATE", Section::kWindowState},
                      {"FEATURES", Section::kFeatures},
                      {"AFFINE", Section::kAffine},
                      {"KNN", Section::kKnn},
                      {"KNN_STATE", Section::kKnnState},
                      {"LINEAR", Section::kLinear},
                      {"RBF", Section::kRbf},
                      {"FOREST", Section::kForest},
                      {"FILTER", Section::kFilter},
                      {"FIXED_AFFINE", Section::kFixedAffine},
                      {"LSH", Section::kLsh},
                      {"ADWIN_STATE", Section::kAdwinState}});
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
                      {"PERSONAL", Weights::kPersonal}});
  bind_enum<TieRule>(
      module, "TieRule",
      {{"NEAREST_NEIGHBOUR", TieRule::kNearestNeighbour}, {"LOWEST_LABEL", TieRule::kLowestLabel}});
  bind_enum<Admission>(module, "Admission",
                       {{"ALWAYS", Admission::kAlways},
                        {"IF_WRONG", Admission::kIfWrong},
                        {"IF_WRONG_OR_COIN", Admission::kIfWrongOrCoin},
                        {"ALWAYS_WITH_ADWIN", Admission::kAlwaysWithAdwin},
                        {"UNLESS_MERGED", Admission::kUnlessMerged}});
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
  module.attr("OPERANDS") = std::vector<std::string>(std::begin(kOperands), std::end(kOperands));
  module.def("find_sections", find_sections);
}

}  // namespace harcore::bindings
