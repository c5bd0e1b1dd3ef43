// Starts the example on a bare Cortex-M or RISC-V, and gives its result to a debugger or to QEMU
// through semihosting. Firmware with start-up code of its own does not need this.

#include <stdint.h>

extern "C" {

// From board.ld.
extern const uint32_t kDataImage[];
extern uint32_t data_begin[];
extern uint32_t data_end[];
extern uint32_t bss_end[];
extern uint32_t stack_top[];

int self_test();
}

namespace {

[[noreturn]] void leave(uint32_t code) {
  constexpr uint32_t kExitExtended = 0x20;
  constexpr uint32_t kApplicationExit = 0x20026;
  const uint32_t block[2] = {kApplicationExit, code};
  for (;;) {
#ifdef __riscv
    // A debugger knows the call by these three whole words, on one page.
    asm volatile(
        "mv a0, %0\nmv a1, %1\n.balign 16\n.option push\n.option norvc\n"
        "slli zero, zero, 31\nebreak\nsrai zero, zero, 7\n.option pop"
        :
        : "r"(kExitExtended), "r"(block)
        : "a0", "a1", "memory");
#else
    asm volatile("mov r0, %0\nmov r1, %1\nbkpt 0xAB"
                 :
                 : "r"(kExitExtended), "r"(block)
                 : "r0", "r1", "memory");
#endif
  }
}

}  // namespace

extern "C" [[noreturn, gnu::aligned(4)]] void fault() { leave(255); }

extern "C" [[noreturn]] void reset() {
#ifdef __ARM_FP
  // Grants access to the FPU, in CPACR.
  *reinterpret_cast<volatile uint32_t*>(0xE000ED88) |= 0xFU << 20;
  asm volatile("dsb\nisb" ::: "memory");
#endif
  const uint32_t* from = kDataImage;
  for (uint32_t* word = data_begin; word < bss_end; ++word) *word = word < data_end ? *from++ : 0;
  leave(static_cast<uint32_t>(self_test()));
}

#ifdef __riscv
// It starts at the first word of flash. The number is "csrw mtvec, t0", which needs no Zicsr flag.
asm(".pushsection .vectors, \"ax\"\nla sp, stack_top\nla t0, fault\n.word 0x30529073\ntail reset\n"
    ".popsection");
#else
namespace {

struct Vectors {
  const void* stack;
  void (*handlers[3])();
};

[[gnu::section(".vectors"), gnu::used]] const Vectors kVectors = {stack_top, {reset, fault, fault}};

}  // namespace
#endif
