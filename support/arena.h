// Bump allocation. Memory comes zeroed and is freed all at once.
#ifndef SUPPORT_ARENA_H
#define SUPPORT_ARENA_H

#include <stdalign.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct arena_chunk;
struct context;

struct arena {
  struct context *context; // fails when memory runs out, so no caller checks for NULL
  struct arena_chunk *chunk;
  struct arena_chunk *spare; // chunks given back by arena_rewind
  struct arena_chunk *adopted;
  char *next;
  char *end;
};

struct arena_mark {
  struct arena_chunk *chunk;
  char *next;
};

enum { ARENA_ALIGNMENT = 8 };

void *arena_allocate_from_new_chunk(struct arena *arena, size_t size);

static inline void *arena_allocate_uncleared(struct arena *arena, size_t size) {
  if (size >= (size_t)(arena->end - arena->next)) {
    return arena_allocate_from_new_chunk(arena, size);
  }
  void *memory = arena->next;
  arena->next += (size + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
  return memory;
}

static inline void *arena_allocate(struct arena *arena, size_t size) {
  return memset(arena_allocate_uncleared(arena, size), 0, size);
}

// For what needs more than ARENA_ALIGNMENT.
void *arena_allocate_aligned(struct arena *arena, size_t size, size_t alignment);

static inline void *arena_allocate_array(struct arena *arena, size_t count, size_t size,
                                         size_t alignment) {
  size_t total = count > PTRDIFF_MAX / size ? PTRDIFF_MAX : count * size;
  return alignment > ARENA_ALIGNMENT ? arena_allocate_aligned(arena, total, alignment)
                                     : arena_allocate(arena, total);
}

#define ARENA_ARRAY(arena, type, count)                                                            \
  ((type *)arena_allocate_array(arena, count, sizeof(type), alignof(type)))
#define ARENA_NEW(arena, type) ARENA_ARRAY(arena, type, 1)

void *arena_copy(struct arena *arena, const void *memory, size_t size);
char *arena_copy_string(struct arena *arena, const char *string, size_t length);
char *arena_format(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

struct arena_mark arena_mark(const struct arena *arena);
// Gives back all that was allocated since the mark.
void arena_rewind(struct arena *arena, struct arena_mark mark);
// Takes over all that was allocated in `other`, until arena_release, and leaves it empty.
void arena_adopt(struct arena *arena, struct arena *other);
void arena_release(struct arena *arena);

// For a walk along a list whose items were mostly allocated in its order, forward (1) or backward
// (-1). Their spacing is too uneven for the processor to see that, so a list that outgrows the
// cache would wait for each.
static inline void arena_prefetch(const void *item, int direction) {
  enum { DISTANCE = 5120, LINE = 64 };
  const char *ahead = (const char *)item + direction * DISTANCE;
  __builtin_prefetch(ahead);
  __builtin_prefetch(ahead + LINE);
  __builtin_prefetch(ahead + 2 * LINE);
}

#endif
