// Fixed-size sets of small integers.
#ifndef SUPPORT_BIT_SET_H
#define SUPPORT_BIT_SET_H

#include "support/arena.h"

#include <stdbool.h>

struct bit_set {
  uint64_t *words;
};

static inline struct bit_set bit_set_create(struct arena *arena, size_t size) {
  return (struct bit_set){.words = ARENA_ARRAY(arena, uint64_t, (size + 63) / 64)};
}

static inline bool bit_set_has(struct bit_set set, size_t member) {
  return (set.words[member / 64] >> (member % 64)) & 1;
}

static inline void bit_set_add(struct bit_set set, size_t member) {
  set.words[member / 64] |= UINT64_C(1) << (member % 64);
}

#endif
