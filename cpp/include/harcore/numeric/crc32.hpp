#pragma once

#include <stddef.h>
#include <stdint.h>

namespace harcore {

constexpr uint32_t crc_of_bits(uint32_t crc, int count) {
  for (int bit = 0; bit < count; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0xEDB88320U);
  return crc;
}

/// The CRC-32 of zlib and Ethernet. Each slice costs 1 KiB of flash and takes one more byte a step.
/// With none, it takes half a byte a step from a table of 64 bytes.
template <size_t Slices>
class Crc32 {
  static_assert(Slices == 1 || Slices >= 4);

 public:
  static uint32_t of(const uint8_t* bytes, size_t count) {
    static constexpr Crc32 kTables;
    uint32_t crc = 0xFFFFFFFFU;
    if constexpr (Slices > 1) {
      for (; count >= Slices; count -= Slices, bytes += Slices) {
        uint32_t next = 0;
        for (size_t i = 0; i < Slices; ++i) {
          const uint32_t carried = i < 4 ? (crc >> (8 * i)) & 0xFF : 0;
          next ^= kTables.table_[Slices - 1 - i][bytes[i] ^ carried];
        }
        crc = next;
      }
    }
    for (size_t i = 0; i < count; ++i) crc = kTables.shifted(crc ^ bytes[i]);
    return ~crc;
  }

 private:
  constexpr Crc32() {
    for (uint32_t byte = 0; byte < 256; ++byte) table_[0][byte] = crc_of_bits(byte, 8);
    for (size_t slice = 1; slice < Slices; ++slice) {
      for (size_t byte = 0; byte < 256; ++byte) {
        table_[slice][byte] = shifted(table_[slice - 1][byte]);
      }
    }
  }

  [[nodiscard]] constexpr uint32_t shifted(uint32_t crc) const {
    return (crc >> 8) ^ table_[0][crc & 0xFF];
  }

  uint32_t table_[Slices][256]{};
};

template <>
class Crc32<0> {
  struct Table {
    constexpr Table() {
      for (uint32_t nibble = 0; nibble < 16; ++nibble) of[nibble] = crc_of_bits(nibble, 4);
    }
    uint32_t of[16]{};
  };

 public:
  /// `before` is that of the bytes that came before these.
  static uint32_t of(const uint8_t* bytes, size_t count, uint32_t before = 0) {
    static constexpr Table kTable;
    uint32_t crc = ~before;
    for (size_t i = 0; i < count; ++i) {
      crc ^= bytes[i];
      for (int half = 0; half < 2; ++half) crc = (crc >> 4) ^ kTable.of[crc & 0xF];
    }
    return ~crc;
  }
};

}  // namespace harcore
