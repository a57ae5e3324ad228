// A map from 64-bit keys to pointers, in an arena. Start with {.arena = arena}.
// It cannot be walked, so no output can come to depend on addresses used as keys.
#ifndef SUPPORT_MAP_H
#define SUPPORT_MAP_H

#include "support/arena.h"

struct map_entry;

struct map {
  struct arena *arena;
  struct map_entry *entries;
  uint32_t count;
  uint32_t capacity;
};

// NULL when the key is absent.
void *map_get(const struct map *map, uint64_t key);
// `value` is not NULL.
void map_put(struct map *map, uint64_t key, void *value);

#endif
