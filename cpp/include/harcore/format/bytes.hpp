#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harcore/numeric/floats.hpp"
#include "harcore/numeric/isa/abilities.hpp"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "model images are read in place");

namespace harcore {

struct Bytes {
  const uint8_t* data;
  size_t size;
};

/// Reads values in place. After one read past the end every read gives null or zero, so a parser
/// need only ask once, at the end.
class Reader {
 public:
  explicit Reader(Bytes bytes) : rest_(bytes) {}

  /// Every array is padded to a whole number of words. No image has room for 2^32 - 1 values.
  template <class T>
  const T* array(uint64_t count) {
    return reinterpret_cast<const T*>(
        take(count > UINT32_MAX ? UINT32_MAX : static_cast<uint32_t>(count), sizeof(T)));
  }

  /// An array of floats in which NaN, or a magnitude above `bound`, fails the reader. Other
  /// types always pass.
  template <class T>
  const T* bounded(uint64_t count, float bound = kLargestFloat) {
    const T* values = array<T>(count);
    if (!failed_) require(are_within(values, static_cast<size_t>(count), bound));
    return values;
  }

  [[gnu::noinline]] uint32_t word() {
    uint32_t value = 0;
    const auto* bytes = array<uint8_t>(sizeof value);
    if (bytes != nullptr) __builtin_memcpy(&value, bytes, sizeof value);
    return value;
  }

  /// A word from `lowest` to `highest`. Any other fails the reader and reads as `lowest`.
  [[gnu::noinline]] uint32_t word_in(uint32_t lowest, uint32_t highest) {
    const uint32_t value = word();
    require(value >= lowest && value <= highest);
    return failed_ ? lowest : value;
  }

  template <class Enum>
  Enum choice(Enum last) {
    return static_cast<Enum>(word_in(0, static_cast<uint32_t>(last)));
  }

  void require(bool condition) { failed_ = failed_ || !condition; }

  [[nodiscard]] bool failed() const { return failed_; }
  /// True if every read succeeded and nothing is left over.
  [[nodiscard]] bool complete() const { return !failed_ && rest_.size == 0; }
  /// The same, and then `holds()` too, which may use all that was read.
  template <class Holds>
  [[nodiscard]] bool complete_and(const Holds& holds) const {
    return complete() && holds();
  }

 private:
  [[gnu::noinline]] const uint8_t* take(uint32_t count, uint32_t each) {
    const uint64_t bytes = uint64_t{count} * each;
    require(bytes <= (rest_.size & ~size_t{3}));
    if (failed_) return nullptr;
    const uint8_t* first = rest_.data;
    const size_t size = (static_cast<size_t>(bytes) + 3) / 4 * 4;
    rest_ = {first + size, rest_.size - size};
    return first;
  }

  static bool are_within(const float* values, size_t count, float bound) {
    return all_within(values, count, bound);
  }
  static bool are_within(const void* /*values*/, size_t /*count*/, float /*bound*/) { return true; }

  Bytes rest_;
  bool failed_ = false;
};

/// Has Reader's calls, for bytes that a Reader has already passed. It checks nothing, so a compiler
/// drops the checks of whatever uses it.
class TrustingReader {
 public:
  explicit TrustingReader(Bytes bytes) : next_(reinterpret_cast<const Word*>(bytes.data)) {}

  template <class T>
  const T* array(uint64_t count) {
    const Word* const first = next_;
    next_ += ((static_cast<size_t>(count) * sizeof(T)) + 3) / 4;
    return reinterpret_cast<const T*>(first);
  }

  template <class T>
  const T* bounded(uint64_t count, float /*bound*/ = 0) {
    return array<T>(count);
  }

  uint32_t word() { return *next_++; }
  uint32_t word_in(uint32_t /*lowest*/, uint32_t /*highest*/) { return word(); }

  template <class Enum>
  Enum choice(Enum /*last*/) {
    return static_cast<Enum>(word());
  }

  static void require(bool /*condition*/) {}
  static constexpr bool failed() { return false; }
  static constexpr bool complete() { return true; }
  template <class Holds>
  static constexpr bool complete_and(const Holds& /*holds*/) {
    return true;
  }

 private:
  using Word [[gnu::may_alias]] = uint32_t;

  const Word* next_;
};

/// Writes values to the caller's memory, or hands them to a function. With neither it only counts.
class Writer {
 public:
  using Sink = void (*)(void* context, const uint8_t* bytes, size_t size);

  Writer() = default;
  Writer(void* context, Sink sink) : sink_(sink), context_(context) {}
  explicit Writer(uint8_t* memory) : memory_(memory) {}

  template <class T>
  void array(const T* values, size_t count) {
    put(values, count * sizeof(T));
  }

  /// Counts bytes without writing them.
  void skip(size_t bytes) { size_ += bytes; }

  HARCORE_ONE_COPY void word(uint32_t value) { array(&value, 1); }

  /// Writes each value as a `Stored`, which must hold it, and pads to a whole number of words.
  template <class Stored, class T>
  void padded_array(const T* values, size_t count) {
    if constexpr (sizeof(Stored) == sizeof(T)) {
      array(values, count);
    } else {
      for (size_t i = 0; i < count; ++i) {
        const auto value = static_cast<Stored>(values[i]);
        array(&value, 1);
      }
    }
    pad();
  }

  HARCORE_ONE_COPY void pad() {
    const uint8_t zeros[4] = {};
    array(zeros, (4 - (size_ % 4)) % 4);
  }

  [[nodiscard]] size_t size() const { return size_; }

 private:
  HARCORE_ONE_COPY void put(const void* bytes, size_t size) {
    if (memory_ != nullptr) __builtin_memcpy(memory_ + size_, bytes, size);
    if (sink_ != nullptr) sink_(context_, static_cast<const uint8_t*>(bytes), size);
    size_ += size;
  }

  uint8_t* memory_ = nullptr;
  Sink sink_ = nullptr;
  void* context_ = nullptr;
  size_t size_ = 0;
};

}  // namespace harcore
