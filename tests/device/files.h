/* Reads and writes a whole file of the machine that runs the test, from Linux or a bare processor. */
#ifndef FILES_H
#define FILES_H

#include <stddef.h>

#ifdef __linux__
#include <stdio.h>

static size_t transfer(const char* name, int writes, void* bytes, size_t size) {
  FILE* file = fopen(name, writes ? "wb" : "rb");
  if (file == NULL) return 0;
  const size_t done = writes ? fwrite(bytes, 1, size, file) : fread(bytes, 1, size, file);
  return fclose(file) == 0 ? done : 0;
}
#else
static size_t semihost(size_t operation, size_t first, size_t second, size_t third) {
  const size_t block[3] = {first, second, third};
#ifdef __riscv
  register size_t result __asm__("a0") = operation;
  register const size_t* arguments __asm__("a1") = block;
#define SEMIHOST                                 \
  ".balign 16\n.option push\n.option norvc\n" \
  "slli zero, zero, 31\nebreak\nsrai zero, zero, 7\n.option pop"
#else
  register size_t result __asm__("r0") = operation;
  register const size_t* arguments __asm__("r1") = block;
#define SEMIHOST "bkpt 0xAB"
#endif
  __asm__ volatile(SEMIHOST : "+r"(result) : "r"(arguments) : "memory");
  return result;
}

static size_t transfer(const char* name, int writes, void* bytes, size_t size) {
  enum { kOpen = 1, kClose = 2, kWrite = 5, kRead = 6, kReadMode = 1, kWriteMode = 5 };
  size_t length = 0;
  while (((const volatile char*)name)[length] != 0) ++length;
  const size_t file = semihost(kOpen, (size_t)name, writes ? kWriteMode : kReadMode, length);
  const size_t left = semihost(writes ? kWrite : kRead, file, (size_t)bytes, size);
  semihost(kClose, file, 0, 0);
  return size - left;
}
#endif

#endif
