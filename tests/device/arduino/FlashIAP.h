#pragma once

#include <stdint.h>

namespace mbed {

struct FlashIAP {
  int init() { return 0; }
  int erase(uint32_t address, uint32_t size);
  int program(const void* bytes, uint32_t address, uint32_t size);
  uint32_t get_sector_size(uint32_t /*address*/) const { return 4096; }
  uint32_t get_flash_start() const;
  uint32_t get_flash_size() const;
};

}  // namespace mbed
