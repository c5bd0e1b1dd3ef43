#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <string>
#include <vector>

#include "bindings/bindings.hpp"
#include "harcore/knn/adwin.hpp"
#include "harcore/label.hpp"
#include "harcore/limits.hpp"
#include "harcore/numeric/random.hpp"
#include "harcore/pipeline/stages.hpp"
#include "host/dispatch.hpp"

namespace harcore::bindings {
namespace {

std::vector<std::string> supported_isas() {
  std::vector<std::string> names;
  for (const simd::Kernels* kernels : host::supported_kernels()) names.emplace_back(kernels->name);
  return names;
}

py::array_t<uint32_t> random_words(uint32_t seed, py::ssize_t count) {
  py::array_t<uint32_t> words(count);
  Random random = Random::seeded(seed);
  std::generate_n(words.mutable_data(), count, [&] { return random.next(); });
  return words;
}

/// After each bit: the width of ADWIN's window, negated if it has just shrunk.
std::vector<int64_t> adwin_widths(const std::vector<bool>& bits) {
  Adwin adwin{};
  std::vector<int64_t> widths;
  widths.reserve(bits.size());
  for (const bool bit : bits) {
    const bool changed = adwin.add(bit);
    widths.push_back(changed ? -int64_t{adwin.width()} : adwin.width());
  }
  return widths;
}

void bind_constants(const py::module_& module) {
  module.attr("MAX_FEATURES") = kMaxFeatures;
  module.attr("MAX_CAPACITY") = kMaxCapacity;
  module.attr("MAX_STORED_VALUES") = kMaxStoredValues;
  module.attr("MAX_NEIGHBOURS") = kMaxNeighbours;
  module.attr("MAX_HISTORY") = kMaxHistory;
  module.attr("MAX_TABLES") = kMaxTables;
  module.attr("MAX_PROJECTIONS") = kMaxProjections;
  module.attr("MAX_CLASSES") = kMaxClasses;
  module.attr("MAX_CHANNELS") = kMaxChannels;
  module.attr("MAX_WINDOW") = kMaxWindow;
  module.attr("MAX_INTEGER_WINDOW") = kMaxIntegerWindow;
  module.attr("MAX_STEP") = kMaxStep;
  module.attr("MAX_PAIRED_CLASSES") = kMaxPairedClasses;
  module.attr("MAX_SUPPORT_VECTORS") = kMaxSupportVectors;
  module.attr("MAX_TREES") = kMaxTrees;
  module.attr("MAX_SPLITS") = kMaxSplits;
  module.attr("MAX_STORED_INTEGER") = kMaxStoredInteger;
  module.attr("INNER_LIMIT") = FixedAffine::kInnerLimit;
  module.attr("RBF_VECTOR_RADIUS") = kRbfVectorRadius;
  module.attr("AFFINE_CENTRE_LOW") = AffineHeader::kHasCentreLow;
  module.attr("AFFINE_FILL") = AffineHeader::kHasFill;
  module.attr("AFFINE_MATRIX") = AffineHeader::kHasMatrix;
  module.attr("FEATURES_SCALE") = Program::kHasScale;
  module.attr("FEATURES_OFFSET") = Program::kHasOffset;
  module.attr("FEATURES_FLAT_FLOOR") = Program::kHasFlatFloor;
  module.attr("LARGEST_RESCALE_MULTIPLIER") = Rescale::kMaxMultiplier;
  module.attr("LARGEST_RESCALE_SHIFT") = Rescale::kMaxShift;
  module.attr("HISTOGRAM_BINS") = kHistogramBins;
  module.attr("BURG_ORDER") = kBurgOrder;
  module.attr("FILTER_PLACES") = BodyFilter::kPlaces;
  module.attr("MAX_SHIFT") = kMaxSeriesShift;
  module.attr("OCTAVES") = sums::kOctaves;
  module.attr("SUMS_MAX_SHIFT") = sums::kMaxShift;
  module.attr("SUMS_FLAGS") = py::dict(py::arg("magnitude") = sums::Signal::kIsMagnitude,
                                       py::arg("extremes") = sums::Signal::kHasExtremes,
                                       py::arg("shape") = sums::Signal::kHasShape);
  module.attr("SUMS_BITS") =
      py::dict(py::arg("level") = sums::kLevelBits, py::arg("root") = sums::kRootBits,
               py::arg("moment") = sums::kMomentBits, py::arg("octave") = sums::kOctaveBits);
  module.attr("SHORTEST_FFT") = kShortestFft;
  module.attr("RBF_FRACTION_BITS") = kExp2Bits;
  module.attr("RBF_BIAS_UNIT") = Rbf<int16_t>::kBiasUnit;
  module.attr("NO_LABEL") = kNoLabel;
}

}  // namespace
}  // namespace harcore::bindings

PYBIND11_MODULE(_core, module) {
  using namespace harcore::bindings;
  module.doc() = "The C++ engine. It is private: the harcore package checks its arguments.";
  module.def("supported_isas", supported_isas,
             "The names of the instruction sets that harcore can use on this CPU, fastest first.");
  module.def(
      "chosen_isa", [] { return harcore::host::chosen_kernels().name; },
      "The instruction set that a new model uses: the fastest, unless HARCORE_ISA names another.");
  module.def("random_words", random_words);
  module.def("adwin_widths", adwin_widths);
  bind_constants(module);
  bind_decision(module);
  bind_device(module);
  bind_image(module);
  bind_features(module);
  bind_model(module);
}
