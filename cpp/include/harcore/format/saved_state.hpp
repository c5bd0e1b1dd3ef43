#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/format/bytes.hpp"
#include "harcore/format/image.hpp"
#include "harcore/numeric/crc32.hpp"

// What a device has learned, as an image with only those sections. In place of metadata it has a
// word that names the model: the checksum of the image that it started from.

namespace harcore {

/// Calls `write(section, out)` for each of `kinds`, and leaves out those that stay empty. Returns
/// the size, and with null `memory` does no more.
template <class Write>
[[gnu::cold]] size_t write_saved_state(uint32_t model, SectionSet kinds, const Write& write,
                                       uint8_t* memory) {
  constexpr uint32_t kStateVersion = 1;
  constexpr size_t kHeaderBytes = 24;
  kinds |= set_of(Section::kMetadata);
  size_t table_end = kHeaderBytes;
  each_section(kinds, [&](Section /*section*/) { table_end += 12; });
  Writer table(memory != nullptr ? memory + kHeaderBytes : nullptr);
  Writer out(memory);
  while (out.size() < table_end) out.word(0);
  each_section(kinds, [&](Section section) {
    if (out.size() % kSectionAlignment != 0) out.word(0);
    const size_t start = out.size();
    if (section == Section::kMetadata) out.word(model);
    write(section, out);
    if (out.size() == start) return;
    const uint32_t entry[3] = {static_cast<uint32_t>(section), static_cast<uint32_t>(start),
                               static_cast<uint32_t>(out.size() - start)};
    table.array(entry, 3);
  });
  if (memory == nullptr) return out.size();
  const uint32_t checked[3] = {kStateVersion, static_cast<uint32_t>(out.size()),
                               static_cast<uint32_t>(table.size() / 12)};
  Writer(memory + kUncheckedBytes).array(checked, 3);
  Writer header(memory);
  header.array(kMagic, sizeof kMagic);
  header.word(Crc32<0>::of(memory + kUncheckedBytes, out.size() - kUncheckedBytes));
  return out.size();
}

}  // namespace harcore
