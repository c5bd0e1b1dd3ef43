#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <stdexcept>

#include "harcore/pipeline/stages.hpp"
#include "host/buffer.hpp"

namespace harcore::host {

/// The sections that change as a model runs.
inline constexpr SectionSet kStateSections =
    kSummaryOf<AnyModel>.stream_state | kSummaryOf<AnyModel>.learned;

inline void require_valid(bool valid) {
  if (!valid) throw std::invalid_argument("its contents are not a valid model");
}

/// Copies of an image's constant sections, which are used in place and so must last.
class KeptSections {
 public:
  explicit KeptSections(const Sections& sections) {
    for (size_t kind = 0; kind < kSectionKinds; ++kind) {
      const auto section = static_cast<Section>(kind);
      if (!sections.has(section) ||
          (set_of(section) & (kStateSections | set_of(Section::kMetadata))) != 0) {
        view_[section] = sections[section];
        continue;
      }
      copies_[kind] = Memory(sections[section].size);
      std::memcpy(copies_[kind].data(), sections[section].data, sections[section].size);
      view_[section] = {reinterpret_cast<const uint8_t*>(copies_[kind].data()),
                        sections[section].size};
    }
  }

  /// The sections that were not copied last only as long as the caller's.
  [[nodiscard]] const Sections& view() const { return view_; }

  [[nodiscard]] size_t bytes() const {
    size_t total = 0;
    for (const Memory& copy : copies_) total += copy.bytes();
    return total;
  }

 private:
  std::array<Memory, kSectionKinds> copies_;
  Sections view_{};
};

}  // namespace harcore::host
