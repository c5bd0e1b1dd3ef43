/* Runs the two-slot example on a simulated flash, and cuts the power during each erase and write of
   each of several saves. Prints the number of cuts that were recovered from. */

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "two_slots.h"

enum { kPage = SLOT_BYTES + 1024, kSaves = 4, kTears = 3 };

typedef struct Flash {
  uint64_t slots[2][kPage / 8];
} Flash;

typedef struct State {
  uint64_t words[MODEL_STATE_BYTES / 8];
} State;

static Flash flash;
static model_t model;
static jmp_buf restart;
static long operations_left = -1;
/* How much of the operation that is cut gets done: none, half of its bits, or all. */
static int tear;

static void check(int condition, const char* claim) {
  if (condition) return;
  fprintf(stderr, "Not so: %s\n", claim);
  exit(1);
}

/* As NOR flash, where an erase only sets bits and a write only clears them. */
static int change(int slot, size_t offset, const uint8_t* bytes, size_t size) {
  uint8_t* cells = (uint8_t*)flash.slots[slot] + offset;
  const int is_cut = operations_left-- == 0;
  for (size_t i = 0; i < size; ++i) {
    const int done = !is_cut || tear == 2 ? 0xFF : tear * (rand() & 0xFF);
    check(bytes == NULL || cells[i] == 0xFF, "only erased flash is written");
    cells[i] = (uint8_t)(bytes == NULL ? cells[i] | done : cells[i] & (bytes[i] | ~done));
  }
  if (is_cut) longjmp(restart, 1);
  return 0;
}

const void* slot_address(int slot) { return flash.slots[slot]; }

int slot_erase(int slot) { return change(slot, 0, NULL, kPage); }

int slot_write(int slot, size_t offset, const void* bytes, size_t size) {
  check(size == HARCORE_BLOCK_BYTES && offset % size == 0 && offset + size <= SLOT_BYTES &&
            (uintptr_t)bytes % 8 == 0,
        "a write is one aligned block of the slot");
  return change(slot, offset, bytes, size);
}

static int is_in(const State* state) {
  static State now;
  size_t size = 0;
  memset(&now, 0, sizeof now);
  check(model_save(&model, &now, sizeof now, &size) == HARCORE_OK, "the state fits");
  return memcmp(&now, state, sizeof now) == 0;
}

static void start_up(void) {
  operations_left = -1;
  check(model_init(&model) == HARCORE_OK, "it starts");
  two_slots_restore(&model);
}

static void learn(int lesson) {
  float row[MODEL_FEATURES];
  harcore_label predicted = 0;
  for (int i = 0; i < MODEL_FEATURES; ++i) row[i] = (float)(lesson + i);
  check(model_learn(&model, row, (harcore_label)lesson, &predicted) == HARCORE_OK, "it learns");
}

static int is_cut_at(long operation) {
  operations_left = operation;
  if (setjmp(restart) != 0) return 1;
  check(two_slots_save(&model) == HARCORE_OK, "it saves");
  return 0;
}

int main(void) {
  static Flash before;
  static State old_state, new_state;
  size_t size = 0;
  int cuts = 0;
  memset(&flash, 0xFF, sizeof flash);
  for (int save = 0; save < kSaves; ++save) {
    before = flash;
    start_up();
    model_save(&model, &old_state, sizeof old_state, &size);
    learn(save);
    model_save(&model, &new_state, sizeof new_state, &size);
    check(!is_in(&old_state), "learning changes the state");
    for (long cut = 0;; ++cut, ++cuts) {
      /* Every other cut falls on the flash that the one before it left. */
      start_up();
      if (cut % 2 == 0 || is_in(&new_state)) flash = before;
      start_up();
      learn(save);
      tear = (int)(cut % kTears);
      const int was_cut = is_cut_at(cut / kTears);
      start_up();
      check(is_in(&new_state) || (was_cut && is_in(&old_state)), "a whole state is recovered");
      if (!was_cut) break;
    }
  }
  /* If the newer slot decays, the older serves, and the next save spares it. */
  flash.slots[kSaves % 2][8] ^= 1;
  start_up();
  check(is_in(&old_state) && is_cut_at(1), "the older state serves");
  start_up();
  check(is_in(&old_state), "the older state is spared");
  printf("%d %zu", cuts / kSaves / kTears, size);
  return 0;
}
