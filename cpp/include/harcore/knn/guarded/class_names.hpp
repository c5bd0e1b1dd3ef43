#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/arena.hpp"
#include "harcore/format/bytes.hpp"
#include "harcore/label.hpp"

namespace harcore {

/// Names one after another, each ending in a zero. A class that has none has just the zero.
struct NameList {
  const char* text;
  uint32_t count;
  uint32_t bytes;
  uint32_t renames;  ///< How many of the factory's names had been changed when it was written.

  template <class AnyReader>
  static NameList read(AnyReader& reader) {
    const uint32_t renames = reader.word();
    const uint32_t bytes = reader.word();
    const auto* text = reader.template array<char>(bytes);
    if (reader.failed()) return {};
    reader.require(bytes == 0 || text[bytes - 1] == 0);
    uint32_t count = 0;
    for (uint32_t i = 0; i < bytes; ++i) count += text[i] == 0 ? 1 : 0;
    return {text, count, bytes, renames};
  }

  static const char* after(const char* name) {
    // As volatile, so that no compiler makes this a call to strlen, which a device may lack.
    while (*static_cast<const volatile char*>(name++) != 0) {
    }
    return name;
  }

  [[nodiscard]] const char* at(uint32_t index) const {
    const char* name = text;
    for (; index > 0; --index) name = after(name);
    return name;
  }

  /// The first from `index` on with this spelling, or else with this in another case, unless it is
  /// one letter. `count` if there is none, or it is empty.
  [[nodiscard, gnu::cold, gnu::noinline]] uint32_t find(const char* wanted, uint32_t index) const {
    uint32_t found = count;
    const char* name = at(index);
    for (; *wanted != 0 && index < count; ++index, name = after(name)) {
      size_t i = 0;
      bool is_exact = true;
      for (; name[i] != 0 && are_alike(name[i], wanted[i]); ++i) is_exact &= name[i] == wanted[i];
      if (name[i] != wanted[i]) continue;
      if (is_exact) return index;
      if (i > 1) found = smaller(found, index);
    }
    return found;
  }

  /// The same, or one ASCII letter in its two cases.
  static bool are_alike(char a, char b) {
    const uint32_t lower = static_cast<uint8_t>(a) | 0x20U;
    return a == b || (lower == (static_cast<uint8_t>(b) | 0x20U) && lower - 'a' < 26);
  }
};

/// A device's names for its classes, by which a state finds them in a later model: the factory's
/// in the image, and those that the wearer added in RAM. The image lists the factory's former names
/// first, one for each rename, so that a state which was saved before one still finds its class.
class ClassNames {
 public:
  /// There is this much room for each class that may be added. They share it.
  static constexpr uint32_t kBytesEach = 24;

  /// Gives the factory's classes. `known` is room for names that the image has beside theirs.
  template <class AnyReader>
  uint32_t read(AnyReader& reader, uint32_t classes, size_t known) {
    listed_ = NameList::read(reader);
    renamed_ = reader.template array<Label>(listed_.renames);
    reader.require(listed_.renames < listed_.count);
    if (reader.failed()) return 0;
    // A state could not tell a factory's class with no name from one of the wearer's.
    for (uint32_t i = 0; i < listed_.bytes; ++i)
      reader.require(listed_.text[i] != 0 || (i > 0 && listed_.text[i - 1] != 0));
    const char* const text = listed_.at(listed_.renames);
    const auto former = static_cast<uint32_t>(text - listed_.text);
    factory_ = {text, listed_.count - listed_.renames, listed_.bytes - former, listed_.renames};
    classes_ = classes;
    room_ = ((classes - factory_.count) * kBytesEach) + static_cast<uint32_t>(known);
    return factory_.count;
  }

  void attach(Arena& arena) { added_.text = text_ = arena.take<char>(room_); }

  /// Null if it has none.
  [[nodiscard]] const char* of(Label label) const {
    const uint32_t index = label - factory_.count;
    if (label >= factory_.count && index >= added_.count) return nullptr;
    const char* name = label < factory_.count ? factory_.at(label) : added_.at(index);
    return *name != 0 ? name : nullptr;
  }

  /// The class with this name, which may be a new one, or kNoLabel if there is no room. A number
  /// that `is_taught` is never given away.
  template <class IsTaught>
  Label add(const char* name, const IsTaught& is_taught) {
    const uint32_t own = factory_class(name, factory_);
    if (own < factory_.count) return static_cast<Label>(own);
    uint32_t index = added_.find(name, 0);
    const auto label = [&] { return static_cast<Label>(factory_.count + index); };
    if (index < added_.count) return label();
    for (index = 0; label() < classes_; ++index) {
      if (of(label()) == nullptr && !is_taught(label()))
        return put(index, name) ? label() : kNoLabel;
    }
    return kNoLabel;
  }

  /// One added class's name, or with kNoLabel all.
  void forget(Label label) {
    if (label == kNoLabel) added_.count = added_.bytes = 0;
    if (label >= factory_.count && of(label) != nullptr) put(label - factory_.count, "");
  }

  void save(Writer& out) const {
    out.word(factory_.renames);
    out.word(factory_.bytes + added_.bytes);
    out.array(factory_.text, factory_.bytes);
    out.padded_array<char>(added_.text, added_.bytes);
  }

  [[nodiscard]] size_t most_saved() const { return (size_t{11} + factory_.bytes + room_) / 4 * 4; }

  /// The number here of a saved state's class: the factory's of that name, or else the next after
  /// the factory's and those before it. It may be past the last class.
  [[nodiscard]] uint32_t number_of(const NameList& saved, uint32_t label) const {
    uint32_t next = factory_.count;
    const char* name = saved.text;
    for (uint32_t index = 0; index < saved.count; ++index, name = NameList::after(name)) {
      const uint32_t own = factory_class(name, saved);
      if (index == label) return own < factory_.count ? own : next;
      if (own >= factory_.count) ++next;
    }
    return saved.count == 0 ? label : next + label - saved.count;
  }

  /// As Stage::restore: keeps the names that are not the factory's.
  bool restore(const NameList& saved, bool apply) {
    NameList kept{text_, 0, 0, 0};
    const char* name = saved.text;
    for (uint32_t index = 0; index < saved.count; ++index, name = NameList::after(name)) {
      if (factory_class(name, saved) < factory_.count) continue;
      const auto bytes = static_cast<uint32_t>(NameList::after(name) - name);
      if (apply) __builtin_memcpy(text_ + kept.bytes, name, bytes);
      kept = {text_, kept.count + 1, kept.bytes + bytes, 0};
    }
    if (apply) added_ = kept;
    return kept.bytes <= room_ && factory_.count + kept.count <= classes_;
  }

 private:
  /// The class that had this name when the list was written. Past the factory's if none did.
  [[nodiscard, gnu::noinline]] uint32_t factory_class(const char* name,
                                                      const NameList& then) const {
    const uint32_t index = listed_.find(name, smaller(then.renames, listed_.renames));
    return index < listed_.renames ? renamed_[index] : index - listed_.renames;
  }

  /// Replaces a name, or adds one after as many empty ones as it takes. Empty ones at the end go.
  bool put(uint32_t index, const char* name) {
    const auto length = static_cast<size_t>(NameList::after(name) - name) - 1;
    const uint32_t missing = index < added_.count ? 0 : index + 1 - added_.count;
    if (size_t{added_.bytes} + missing + length > room_) return false;
    for (; added_.count <= index; ++added_.count) text_[added_.bytes++] = 0;
    const auto at = static_cast<uint32_t>(added_.at(index) - text_);
    const auto end = static_cast<uint32_t>(NameList::after(text_ + at) - text_) - 1;
    __builtin_memmove(text_ + at + length, text_ + end, added_.bytes - end);
    __builtin_memcpy(text_ + at, name, length);
    added_.bytes = added_.bytes + at + static_cast<uint32_t>(length) - end;
    for (; added_.count > 0 && *added_.at(added_.count - 1) == 0; --added_.count) --added_.bytes;
    return true;
  }

  NameList listed_{};
  const Label* renamed_ = nullptr;  ///< The class of each former name.
  NameList factory_{};
  NameList added_{};
  char* text_ = nullptr;
  uint32_t classes_ = 0;
  uint32_t room_ = 0;
};

}  // namespace harcore
