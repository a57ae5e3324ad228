#include "support/map.h"

struct map_entry {
  uint64_t key;
  void *value;
};

static struct map_entry *find(const struct map *map, uint64_t key) {
  // Fibonacci hashing: the high bits of the product depend on the whole key.
  uint32_t index = (key * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - __builtin_ctz(map->capacity));
  while (map->entries[index].value && map->entries[index].key != key) {
    index = (index + 1) & (map->capacity - 1);
  }
  return &map->entries[index];
}

static void grow(struct map *map) {
  struct map old = *map;
  map->capacity = old.capacity ? old.capacity * 4 : 16;
  map->entries = ARENA_ARRAY(map->arena, struct map_entry, map->capacity);
  for (uint32_t index = 0; index < old.capacity; index++) {
    if (old.entries[index].value) {
      *find(map, old.entries[index].key) = old.entries[index];
    }
  }
}

void *map_get(const struct map *map, uint64_t key) {
  return map->count ? find(map, key)->value : NULL;
}

void map_put(struct map *map, uint64_t key, void *value) {
  if (map->count * 2 >= map->capacity) {
    grow(map);
  }
  struct map_entry *entry = find(map, key);
  map->count += !entry->value;
  *entry = (struct map_entry){.key = key, .value = value};
}
