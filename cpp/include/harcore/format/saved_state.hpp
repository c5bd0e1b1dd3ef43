#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/format/bytes.hpp"
#include "harcore/format/image.hpp"
#include "harcore/numeric/crc32.hpp"
#include "harcore/pipeline/status.h"

// What a device has learned, as an image with only those sections. In place of metadata it has a
// word that names the model: its identity, or else the checksum of its image.

namespace harcore {

/// Writes a state from its first byte to its last, with no copy of it. The header holds the
/// sections' sizes and checksum, so `write(section, out)` is called several times for each of
/// `kinds`. Those that stay empty are left out.
template <class Write>
class SavedState {
 public:
  SavedState(uint32_t model, SectionSet kinds, const Write& write)
      : write_(write), model_(model), kinds_(kinds | set_of(Section::kMetadata)) {
    each_section(kinds_, [&](Section /*section*/) { table_end_ += kEntryBytes; });
    Writer table;
    Writer body;
    write_sections(table, body);
    entries_ = static_cast<uint32_t>(table.size() / kEntryBytes);
    size_ = static_cast<uint32_t>(table_end_ + body.size());
  }

  [[nodiscard]] size_t size() const { return size_; }

  [[gnu::cold, gnu::noinline]] void write_to(Writer& out) const {
    uint32_t checksum = 0;
    Writer summed(&checksum, [](void* sum, const uint8_t* bytes, size_t size) {
      auto& crc = *static_cast<uint32_t*>(sum);
      crc = Crc32<0>::of(bytes, size, crc);
    });
    write_checked(summed);
    out.array(kMagic, sizeof kMagic);
    out.word(checksum);
    write_checked(out);
  }

 private:
  static constexpr uint32_t kStateVersion = 1;
  static constexpr uint32_t kHeaderBytes = 24;
  static constexpr uint32_t kEntryBytes = 12;

  [[gnu::cold, gnu::noinline]] void write_checked(Writer& out) const {
    const size_t body_at = out.size() + table_end_ - kUncheckedBytes;
    const uint32_t header[3] = {kStateVersion, size_, entries_};
    out.array(header, 3);
    Writer unused;
    write_sections(out, unused);
    while (out.size() < body_at) out.word(0);
    write_sections(unused, out);
  }

  [[gnu::cold, gnu::noinline]] void write_sections(Writer& table, Writer& body) const {
    const size_t first = body.size();
    const auto offset = [&] { return static_cast<uint32_t>(table_end_ + body.size() - first); };
    each_section(kinds_, [&](Section section) {
      if (offset() % kSectionAlignment != 0) body.word(0);
      const uint32_t start = offset();
      if (section == Section::kMetadata) body.word(model_);
      write_(section, body);
      const uint32_t entry[3] = {static_cast<uint32_t>(section), start, offset() - start};
      if (entry[2] != 0) table.array(entry, 3);
    });
  }

  Write write_;
  uint32_t model_;
  SectionSet kinds_;
  uint32_t table_end_ = kHeaderBytes;
  uint32_t entries_ = 0;
  uint32_t size_ = 0;
};

/// Gathers what a Writer writes into the whole, aligned blocks that flash memory takes.
class Blocks {
 public:
  Blocks(harcore_write write, void* context) : write_(write), context_(context) {}

  Writer writer() { return {this, add}; }

  /// Fills the last block with zeros. False if a write failed, after which there were no more.
  bool finish() {
    const uint8_t zero = 0;
    while (size_ % sizeof block_ != 0) add(this, &zero, 1);
    return !failed_;
  }

 private:
  [[gnu::cold, gnu::noinline]] static void add(void* blocks, const uint8_t* bytes, size_t size) {
    auto& self = *static_cast<Blocks*>(blocks);
    for (; size > 0; --size) {
      self.block_[self.size_++ % sizeof block_] = *bytes++;
      if (self.size_ % sizeof block_ != 0 || self.failed_) continue;
      self.failed_ =
          self.write_(self.context_, self.size_ - sizeof block_, self.block_, sizeof block_) != 0;
    }
  }

  alignas(8) uint8_t block_[HARCORE_BLOCK_BYTES]{};
  harcore_write write_;
  void* context_;
  size_t size_ = 0;
  bool failed_ = false;
};

/// The state at the start of a page of flash, which may be longer.
inline Bytes without_slack(Bytes page) {
  constexpr size_t kSizeAt = kUncheckedBytes + 4;
  uint32_t size = 0;
  if (page.size < kSizeAt + sizeof size) return page;
  __builtin_memcpy(&size, page.data + kSizeAt, sizeof size);
  return {page.data, smaller<size_t>(size, page.size)};
}

}  // namespace harcore
