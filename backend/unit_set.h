// Sets of one file's units, and the search for a free window in them.
#ifndef BACKEND_UNIT_SET_H
#define BACKEND_UNIT_SET_H

#include "backend/machine.h"

enum { NO_UNIT = UINT16_MAX };

struct unit_set {
  uint64_t words[MACHINE_MOST_UNITS / 64];
};

static inline bool unit_set_has(const struct unit_set *set, uint32_t unit) {
  return (set->words[unit / 64] >> (unit % 64)) & 1;
}

static inline void unit_set_add(struct unit_set *set, uint32_t start, uint32_t size) {
  for (uint32_t unit = start; unit < start + size; unit++) {
    set->words[unit / 64] |= UINT64_C(1) << (unit % 64);
  }
}

static inline void unit_set_remove(struct unit_set *set, uint32_t start, uint32_t size) {
  for (uint32_t unit = start; unit < start + size; unit++) {
    set->words[unit / 64] &= ~(UINT64_C(1) << (unit % 64));
  }
}

// Only the units below `limit` are set in the result.
static inline void unit_set_unite(struct unit_set *result, const struct unit_set *left,
                                  const struct unit_set *right, uint32_t limit) {
  for (uint32_t word = 0; word * 64 < limit; word++) {
    result->words[word] = left->words[word] | right->words[word];
  }
}

// The first unit in [start, end) that is a member, or that is not; `end` if there is none.
static inline uint32_t unit_set_next(const struct unit_set *set, bool is_member, uint32_t start,
                                     uint32_t end) {
  for (uint32_t unit = start; unit < end; unit = (unit | 63) + 1) {
    uint64_t word = (is_member ? set->words[unit / 64] : ~set->words[unit / 64]) >> (unit % 64);
    if (word) {
      return MIN(unit + __builtin_ctzll(word), end);
    }
  }
  return end;
}

static inline bool unit_set_has_room(const struct unit_set *taken, uint32_t start,
                                     struct machine_shape shape, uint32_t limit) {
  return start < limit && start + shape.size <= limit && (start & (shape.alignment - 1)) == 0 &&
         unit_set_next(taken, true, start, start + shape.size) == start + shape.size;
}

// The lowest free window, or NO_UNIT.
static inline uint32_t unit_set_find_room(const struct unit_set *taken, struct machine_shape shape,
                                          uint32_t limit) {
  for (uint32_t start = 0;;) {
    start = align_up(unit_set_next(taken, false, start, limit), shape.alignment);
    if (start + shape.size > limit) {
      return NO_UNIT;
    }
    uint32_t obstacle = unit_set_next(taken, true, start, start + shape.size);
    if (obstacle == start + shape.size) {
      return start;
    }
    start = obstacle + 1;
  }
}

#endif
