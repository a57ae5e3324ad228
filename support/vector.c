#include "support/vector.h"

#include "support/context.h"

void *vector_grow(struct arena *arena, const void *items, uint32_t *capacity, size_t item_size) {
  if (*capacity > UINT32_MAX / 2) {
    context_fail_out_of_memory(arena->context);
  }
  uint32_t grown = *capacity ? *capacity * 2 : 4;
  void *moved = arena_allocate_uncleared(arena, grown * item_size);
  if (*capacity) {
    memcpy(moved, items, *capacity * item_size);
  }
  *capacity = grown;
  return moved;
}
