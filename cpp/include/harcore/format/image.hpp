#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/format/bytes.hpp"
#include "harcore/format/sections.hpp"
#include "harcore/numeric/crc32.hpp"

// The container of a model: docs/model-format.md gives the layout.

namespace harcore {

/// The high byte and the line groups show up a transfer that treated the file as text.
inline constexpr uint8_t kMagic[8] = {0x89, 'H', 'A', 'R', 'C', 'O', 'R', '\n'};
inline constexpr uint32_t kFormatVersion = 2;
/// The magic and the checksum itself.
inline constexpr size_t kUncheckedBytes = 12;
inline constexpr uint32_t kSectionAlignment = 8;

enum class ImageStatus : uint8_t {
  kOk,
  kNotAModel,
  kNewerVersion,
  kWrongSize,
  kWrongChecksum,
  kMalformed,
};

/// For an image whose header is known to be sound.
[[gnu::cold, gnu::noinline]] inline bool read_table(Bytes image, Sections& sections) {
  constexpr size_t kTableAt = 20;
  Reader reader({image.data + kTableAt, image.size - kTableAt});
  sections = {};
  const auto size = static_cast<uint32_t>(image.size);
  for (uint32_t left = reader.word_in(1, kSectionKinds); left > 0; --left) {
    const auto section = static_cast<Section>(reader.word_in(0, kSectionKinds - 1));
    const uint32_t offset = reader.word_in(0, size);
    const uint32_t length = reader.word_in(0, size - offset);
    if (offset % kSectionAlignment != 0 || sections.has(section)) return false;
    sections[section] = {image.data + offset, length};
  }
  return !reader.failed();
}

/// Checks an image and finds its sections, which stay where they are. To be used in place, the
/// image must be aligned to kSectionAlignment.
template <size_t CrcSlices = 1>
[[gnu::cold]] ImageStatus open_image(Bytes image, Sections& sections) {
  Reader reader(image);
  const auto* magic = reader.array<uint8_t>(sizeof kMagic);
  if (magic == nullptr || __builtin_memcmp(magic, kMagic, sizeof kMagic) != 0) {
    return ImageStatus::kNotAModel;
  }
  const uint32_t checksum = reader.word();
  const uint32_t version = reader.word();
  if (reader.word() != image.size || reader.failed()) return ImageStatus::kWrongSize;
  if (Crc32<CrcSlices>::of(image.data + kUncheckedBytes, image.size - kUncheckedBytes) !=
      checksum) {
    return ImageStatus::kWrongChecksum;
  }
  if (version > kFormatVersion) return ImageStatus::kNewerVersion;
  return version > 0 && read_table(image, sections) ? ImageStatus::kOk : ImageStatus::kMalformed;
}

}  // namespace harcore
