#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/features/affine.hpp"
#include "harcore/features/fixed_affine.hpp"
#include "harcore/pipeline/stage.hpp"
#include "harcore/signal/stage.hpp"

namespace harcore {

/// What both affine sections begin with.
struct AffineHeader {
  /// The flags of the optional arrays.
  static constexpr uint32_t kHasCentreLow = 1;
  static constexpr uint32_t kHasFill = 2;
  static constexpr uint32_t kHasMatrix = 4;

  uint32_t inputs;
  uint32_t selected;
  uint32_t flags;
  const uint32_t* columns;
};

/// Leaves `shape` as the stage's output.
template <class AnyReader>
[[gnu::cold]] AffineHeader read_affine_header(AnyReader& reader, Shape& shape, bool fixed) {
  AffineHeader header{};
  const NumberType type = reader.choice(NumberType::kInt8);
  header.inputs = reader.word_in(1, kMaxFeatures);
  reader.require(fixed ? shape.form == Shape::Form::kIntegerFeatures && shape.width == header.inputs
                       : shape.gives_rows(NumberType::kFloat32, header.inputs));
  header.selected = reader.word_in(1, header.inputs);
  shape.form = Shape::Form::kRows;
  shape.type = type;
  shape.width = reader.word_in(1, kMaxFeatures);
  shape.limit = reader.word_in(0, type == NumberType::kInt8 ? INT8_MAX : INT16_MAX);
  header.flags = reader.word_in(0, 7);
  if (header.selected < header.inputs) {
    header.columns = reader.template array<uint32_t>(header.selected);
    for (uint32_t i = 0; !reader.failed() && i < header.selected; ++i) {
      reader.require(header.columns[i] < header.inputs);
    }
  }
  reader.require((header.flags & AffineHeader::kHasMatrix) != 0 || shape.width == header.selected);
  return header;
}

template <class AnyReader>
[[gnu::cold]] bool read_affine(AnyReader reader, Shape& shape, Affine& affine) {
  const AffineHeader header = read_affine_header(reader, shape, false);
  const auto optional = [&](uint32_t flag, uint64_t count) {
    return (header.flags & flag) != 0 ? reader.template bounded<float>(count) : nullptr;
  };
  affine.type = shape.type;
  affine.selected = header.selected;
  affine.outputs = shape.width;
  affine.limit =
      shape.type == NumberType::kFloat32 ? kLargestFloat : static_cast<float>(shape.limit);
  affine.columns = header.columns;
  affine.centre = reader.template bounded<float>(affine.selected);
  affine.scale = reader.template bounded<float>(affine.selected);
  affine.centre_low = optional(AffineHeader::kHasCentreLow, affine.selected);
  affine.fill = optional(AffineHeader::kHasFill, affine.selected);
  affine.matrix = optional(AffineHeader::kHasMatrix, uint64_t{affine.outputs} * affine.selected);
  affine.bias = optional(AffineHeader::kHasMatrix, affine.outputs);
  const float* bound = optional(AffineHeader::kHasMatrix, 1);
  affine.bound = bound != nullptr ? *bound : kLargestFloat;
  shape.imputes = affine.fill != nullptr;
  return reader.complete();
}

template <class AnyReader>
[[gnu::cold]] bool read_affine(AnyReader reader, Shape& shape, FixedAffine& affine) {
  const AffineHeader header = read_affine_header(reader, shape, true);
  affine.selected = header.selected;
  affine.outputs = shape.width;
  affine.limit = static_cast<int32_t>(shape.limit);
  affine.columns = header.columns;
  affine.units = shape.units;
  affine.scaling = read_rescales(reader, affine.selected);
  if ((header.flags & AffineHeader::kHasMatrix) != 0) {
    const uint32_t stride = padded<int16_t>(affine.selected);
    affine.finishing = read_rescales(reader, affine.outputs);
    affine.matrix = reader.template array<int16_t>(uint64_t{affine.outputs} * stride);
    for (size_t i = 0; !reader.failed() && i < affine.outputs; ++i) {
      reader.require(
          dot_fits(affine.matrix + (i * stride), affine.selected, FixedAffine::kInnerLimit, 0));
    }
  }
  return reader.complete();
}

/// Takes features to a row of T through `Map`.
template <class T, Section Own, class Map, class Feature>
struct AffineStageOf : Stage {
  static constexpr Role kRole = Role::kAffine;
  static constexpr SectionSet kConstants = set_of(Own);

  Map affine;
  Feature* scratch;
  T* row;

  static bool is_in(const Sections& sections) { return sections.holds<T>(Own); }
  template <class Image>
  bool read(const Image& sections, Shape& shape) {
    return read_affine(sections.reader(Own), shape, affine);
  }

  void attach(Arena& arena) {
    scratch = arena.take_scratch<Feature>(affine.scratch_size());
    // Integer kernels read a row in whole words.
    row = reinterpret_cast<T*>(arena.take<uint32_t>(padded<T>(affine.outputs) * sizeof(T) / 4));
  }

  void run(Frame& frame) { convert(static_cast<const Feature*>(frame.features), frame); }

  template <class Value>
  void convert(const Value* features, Frame& frame) {
    apply(features);
    frame.row = row;
  }

 private:
  template <class Value>
  [[gnu::noinline]] void apply(const Value* features) {
    affine.apply(features, scratch, row);
  }
};

/// From float features to a row of any type.
template <class T>
using AffineStage = AffineStageOf<T, Section::kAffine, Affine, float>;

/// From integer features to a row of integers, with no floating point.
template <class T>
using FixedAffineStage = AffineStageOf<T, Section::kFixedAffine, FixedAffine, int32_t>;

}  // namespace harcore
