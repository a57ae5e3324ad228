// Growable arrays in an arena. A zeroed vector is empty.
#ifndef SUPPORT_VECTOR_H
#define SUPPORT_VECTOR_H

#include "support/arena.h"

#define VECTOR(type)                                                                               \
  struct {                                                                                         \
    __typeof__(type) *items;                                                                       \
    uint32_t count;                                                                                \
    uint32_t capacity;                                                                             \
  }

void *vector_grow(struct arena *arena, const void *items, uint32_t *capacity, size_t item_size);

// The item must not read the vector's own count or items.
#define VECTOR_PUSH(arena, vector, ...)                                                            \
  do {                                                                                             \
    __typeof__(vector) pushed_to = (vector);                                                       \
    if (pushed_to->count == pushed_to->capacity) {                                                 \
      pushed_to->items =                                                                           \
          vector_grow(arena, pushed_to->items, &pushed_to->capacity, sizeof *pushed_to->items);    \
    }                                                                                              \
    pushed_to->items[pushed_to->count] = (__VA_ARGS__);                                            \
    pushed_to->count++;                                                                            \
  } while (0)

#define VECTOR_POP(vector) ((vector)->items[--(vector)->count])
#define VECTOR_LAST(vector) ((vector)->items[(vector)->count - 1])

// Declares `item` as a pointer to each item in turn. The body must not push to the vector.
#define VECTOR_EACH(item, vector)                                                                  \
  for (__typeof__(*(vector)->items) *(item) = (vector)->items;                                     \
       (item) && (item) != (vector)->items + (vector)->count; (item)++)

typedef VECTOR(uint32_t) index_vector;

#endif
