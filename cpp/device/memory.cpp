// The four functions that a compiler may call even from freestanding code, for firmware with no C
// library. Build with -ffreestanding -fno-builtin, or the loops become calls to themselves.

#include <stddef.h>
#include <stdint.h>

using Word [[gnu::may_alias]] = uint32_t;

extern "C" {

void* memcpy(void* __restrict to, const void* __restrict from, size_t size) {
  auto* out = static_cast<uint8_t*>(to);
  const auto* in = static_cast<const uint8_t*>(from);
  const uint8_t* const end = in + size;
  if ((reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from)) % 4 == 0) {
    for (const uint8_t* whole = end - (size % 4); in != whole; in += 4, out += 4) {
      *reinterpret_cast<Word*>(out) = *reinterpret_cast<const Word*>(in);
    }
  }
  while (in != end) *out++ = *in++;
  return to;
}

void* memmove(void* to, const void* from, size_t size) {
  auto* out = static_cast<uint8_t*>(to);
  const auto* in = static_cast<const uint8_t*>(from);
  for (size_t i = 0; i < size; ++i) {
    const size_t at = out < in ? i : size - 1 - i;
    out[at] = in[at];
  }
  return to;
}

void* memset(void* to, int value, size_t size) {
  auto* out = static_cast<uint8_t*>(to);
  const uint8_t* const end = out + size;
  if (reinterpret_cast<uintptr_t>(to) % 4 == 0) {
    for (const uint8_t* whole = end - (size % 4); out != whole; out += 4)
      *reinterpret_cast<Word*>(out) = static_cast<uint8_t>(value) * 0x01010101U;
  }
  while (out != end) *out++ = static_cast<uint8_t>(value);
  return to;
}

int memcmp(const void* first, const void* second, size_t size) {
  const auto* a = static_cast<const uint8_t*>(first);
  const auto* b = static_cast<const uint8_t*>(second);
  for (size_t i = 0; i < size; ++i) {
    if (a[i] != b[i]) return a[i] - b[i];
  }
  return 0;
}
}
