#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/features/affine.hpp"
#include "harcore/features/fixed_affine.hpp"
#include "harcore/format/bytes.hpp"
#include "harcore/format/image.hpp"
#include "harcore/limits.hpp"
#include "harcore/model/classifier_sections.hpp"
#include "harcore/model/front_sections.hpp"
#include "harcore/numeric/floats.hpp"
#include "harcore/numeric/number_type.hpp"

// Reads the stages before the classifier. Each reader returns false if its section is malformed.

namespace harcore {

/// The stages of a model. Without a window it takes feature rows only.
struct Stages {
  bool has_window;
  bool has_affine;
  bool has_fixed_affine;  ///< In place of the other, and exactly when the features are integers.
  FrontStages front;
  Affine affine;
  FixedAffine fixed_affine;
  Section classifier;  ///< The section for `read_classifier`, with the `type` and `limit` below.
  NumberType type;
  uint32_t limit;     ///< The largest magnitude in an integer row.
  uint32_t inputs;    ///< Features before the affine stage.
  uint32_t features;  ///< Features after it.
};

/// What both affine sections begin with.
struct AffineShape {
  NumberType type;
  uint32_t inputs;
  uint32_t selected;
  uint32_t outputs;
  uint32_t limit;
  uint32_t parts;
  const uint32_t* columns;

  static constexpr uint32_t kMatrix = 4;
};

/// Takes the classifier's input as it stands in `stages`, and leaves the affine stage's there.
[[gnu::cold]] inline AffineShape read_affine_shape(Reader& reader, Stages& stages) {
  AffineShape shape{};
  shape.type = reader.choice(NumberType::kInt8);
  shape.inputs = reader.word_in(1, kMaxFeatures);
  shape.selected = reader.word_in(1, shape.inputs);
  shape.outputs = reader.word_in(stages.features, stages.features);
  shape.limit = reader.word_in(0, shape.type == NumberType::kInt8 ? INT8_MAX : INT16_MAX);
  shape.parts = reader.word_in(0, 7);
  if (shape.selected < shape.inputs) {
    shape.columns = reader.array<uint32_t>(shape.selected);
    for (uint32_t i = 0; !reader.failed() && i < shape.selected; ++i) {
      reader.require(shape.columns[i] < shape.inputs);
    }
  }
  reader.require(shape.type == stages.type &&
                 ((shape.parts & AffineShape::kMatrix) != 0 || shape.outputs == shape.selected));
  stages.inputs = shape.inputs;
  stages.limit = shape.limit;
  return shape;
}

[[gnu::cold]] inline bool read_affine(Bytes bytes, Stages& stages) {
  Reader reader(bytes);
  const AffineShape shape = read_affine_shape(reader, stages);
  const auto optional = [&](uint32_t part, uint64_t count) {
    return (shape.parts & part) != 0 ? reader.bounded<float>(count) : nullptr;
  };
  Affine& affine = stages.affine;
  affine.type = shape.type;
  affine.inputs = shape.inputs;
  affine.selected = shape.selected;
  affine.outputs = shape.outputs;
  affine.limit =
      shape.type == NumberType::kFloat32 ? kLargestFloat : static_cast<float>(shape.limit);
  affine.columns = shape.columns;
  affine.centre = reader.bounded<float>(shape.selected);
  affine.scale = reader.bounded<float>(shape.selected);
  affine.centre_low = optional(1, shape.selected);
  affine.fill = optional(2, shape.selected);
  affine.matrix = optional(AffineShape::kMatrix, uint64_t{shape.outputs} * shape.selected);
  affine.bias = optional(AffineShape::kMatrix, shape.outputs);
  const float* bound = optional(AffineShape::kMatrix, 1);
  affine.bound = bound != nullptr ? *bound : kLargestFloat;
  return reader.complete();
}

[[gnu::cold]] inline bool read_fixed_affine(Bytes bytes, Stages& stages) {
  Reader reader(bytes);
  const AffineShape shape = read_affine_shape(reader, stages);
  FixedAffine& affine = stages.fixed_affine;
  affine.selected = shape.selected;
  affine.outputs = shape.outputs;
  affine.limit = static_cast<int32_t>(shape.limit);
  affine.columns = shape.columns;
  affine.units = stages.front.program.scale;
  affine.scaling = read_rescales(reader, shape.selected);
  if ((shape.parts & AffineShape::kMatrix) != 0) {
    affine.finishing = read_rescales(reader, shape.outputs);
    affine.matrix =
        reader.array<int16_t>(uint64_t{shape.outputs} * padded<int16_t>(shape.selected));
    for (size_t i = 0; !reader.failed() && i < shape.outputs; ++i) {
      reader.require(dot_fits(affine.matrix + (i * padded<int16_t>(shape.selected)), shape.selected,
                              FixedAffine::kInnerLimit, 0));
    }
  }
  return reader.complete() && shape.type != NumberType::kFloat32;
}

/// Finds the model's one classifier, and reads its header.
[[gnu::cold]] inline bool find_classifier(const Sections& sections, Stages& stages) {
  constexpr Section kClassifiers[] = {Section::kKnn, Section::kLinear, Section::kRbf,
                                      Section::kForest};
  uint32_t found = 0;
  for (const Section section : kClassifiers) {
    if (!sections.has(section)) continue;
    stages.classifier = section;
    ++found;
  }
  Reader reader(sections[stages.classifier]);
  const ClassifierHeader header = read_header(reader);
  stages.type = header.type;
  stages.inputs = stages.features = header.features;
  const bool has_knn_parts = sections.has(Section::kKnnState) || sections.has(Section::kLsh) ||
                             sections.has(Section::kAdwinState);
  return found == 1 && !reader.failed() && (stages.classifier == Section::kKnn || !has_knn_parts);
}

/// Also checks that each stage gives what the next one takes. Firmware that has only one of the
/// affine stages says which, and leaves out the other's reader.
template <bool WithAffine = true, bool WithFixedAffine = true>
[[gnu::cold]] bool read_stages(const Sections& sections, Stages& stages) {
  stages = {};
  stages.has_window = sections.has(Section::kWindow);
  stages.has_affine = sections.has(Section::kAffine);
  stages.has_fixed_affine = sections.has(Section::kFixedAffine);
  if (!find_classifier(sections, stages)) return false;
  if (stages.has_window ? !read_front(sections, stages.front)
                        : sections.has(Section::kFeatures) || sections.has(Section::kFilter) ||
                              sections.has(Section::kWindowState)) {
    return false;
  }
  bool valid = stages.type == NumberType::kFloat32;
  if (stages.has_fixed_affine) {
    valid = WithFixedAffine && !stages.has_affine &&
            read_fixed_affine(sections[Section::kFixedAffine], stages);
  } else if (stages.has_affine) {
    valid = WithAffine && read_affine(sections[Section::kAffine], stages);
  }
  if (stages.classifier == Section::kKnn && stages.limit > kMaxStoredInteger) return false;
  return valid && stages.has_fixed_affine == (stages.front.input.type == NumberType::kInt16) &&
         (!stages.has_window || stages.front.program.features == stages.inputs);
}

}  // namespace harcore
