#pragma once

#include <stdint.h>

#include "harcore/knn/store.hpp"
#include "harcore/limits.hpp"

namespace harcore {

/// Merges two chains that each run from oldest to newest.
inline Slot merge_by_age(const SlotTable& table, Slot* next, Slot left, Slot right) {
  Slot head = kNoSlot;
  Slot* tail = &head;
  while (left != kNoSlot && right != kNoSlot) {
    Slot& older = table.stamps[left] <= table.stamps[right] ? left : right;
    *tail = older;
    tail = &next[older];
    older = *tail;
  }
  *tail = left != kNoSlot ? left : right;
  return head;
}

/// Chains every slot through `next` from oldest to newest, and returns the oldest. A list merge
/// sort, because it needs no memory beyond the links.
[[gnu::cold]] inline Slot chain_by_age(const SlotTable& table, Slot* next) {
  Slot runs[32 - __builtin_clz(kMaxCapacity)];  // runs[i] is empty or holds 2^i slots
  for (Slot& run : runs) run = kNoSlot;
  for (Slot slot = 0; slot < table.size; ++slot) {
    next[slot] = kNoSlot;
    Slot carry = slot;
    Slot* run = runs;
    for (; *run != kNoSlot; ++run) {
      carry = merge_by_age(table, next, *run, carry);
      *run = kNoSlot;
    }
    *run = carry;
  }
  Slot head = kNoSlot;
  for (const Slot run : runs) head = merge_by_age(table, next, run, head);
  return head;
}

}  // namespace harcore
