#include "support/arena.h"

#include "support/bits.h"
#include "support/context.h"
#include "support/text.h"

#include <sanitizer/asan_interface.h>
#include <stdlib.h>

enum { SMALLEST_CHUNK = 32 << 10, LARGEST_GROWN_CHUNK = 2 << 20 };

// Under ASan, all that is not handed out is poisoned, with a gap after each allocation. The arena
// then shows no room, so that every allocation comes here.
#ifdef __SANITIZE_ADDRESS__
enum { GAP = 16 };
#else
enum { GAP = 0 };
#endif

struct arena_chunk {
  struct arena_chunk *previous;
  size_t capacity;
  char bytes[];
};

static void free_chunks(struct arena_chunk *chunk) {
  while (chunk) {
    struct arena_chunk *previous = chunk->previous;
    free(chunk);
    chunk = previous;
  }
}

static struct arena_chunk *take_chunk(struct arena *arena, size_t size) {
  while (arena->spare) {
    struct arena_chunk *chunk = arena->spare;
    arena->spare = chunk->previous;
    if (chunk->capacity >= size) {
      return chunk;
    }
    free(chunk);
  }
  size_t grown = arena->chunk ? MIN(arena->chunk->capacity * 2, LARGEST_GROWN_CHUNK) : 0;
  size_t capacity = MAX(size, MAX(grown, SMALLEST_CHUNK));
  struct arena_chunk *chunk = malloc(sizeof *chunk + capacity);
  if (!chunk) {
    context_fail_out_of_memory(arena->context);
  }
  chunk->capacity = capacity;
  ASAN_POISON_MEMORY_REGION(chunk->bytes, capacity);
  return chunk;
}

static char *end_of(struct arena_chunk *chunk) {
  return chunk ? chunk->bytes + chunk->capacity : NULL;
}

static void continue_at(struct arena *arena, char *next) {
  arena->next = next;
  arena->end = GAP != 0 ? next : end_of(arena->chunk);
}

void *arena_allocate_from_new_chunk(struct arena *arena, size_t size) {
  if (size > PTRDIFF_MAX / 2) {
    context_fail_out_of_memory(arena->context);
  }
  size_t taken = align_up(size, ARENA_ALIGNMENT) + GAP;
  char *memory = arena->next;
  if (taken >= (size_t)(end_of(arena->chunk) - memory)) {
    struct arena_chunk *chunk = take_chunk(arena, taken);
    chunk->previous = arena->chunk;
    arena->chunk = chunk;
    memory = chunk->bytes;
  }
  continue_at(arena, memory + taken);
  ASAN_UNPOISON_MEMORY_REGION(memory, size);
  return memory;
}

void *arena_allocate_aligned(struct arena *arena, size_t size, size_t alignment) {
  char *memory = arena_allocate(arena, size + alignment);
  return memory + (-(uintptr_t)memory & (alignment - 1));
}

void *arena_copy(struct arena *arena, const void *memory, size_t size) {
  void *copy = arena_allocate_uncleared(arena, size);
  return size ? memcpy(copy, memory, size) : copy;
}

char *arena_copy_string(struct arena *arena, const char *string, size_t length) {
  char *copy = arena_allocate(arena, length + 1);
  return length ? memcpy(copy, string, length) : copy;
}

char *arena_format(struct arena *arena, const char *format, ...) {
  struct text text = {.arena = arena};
  va_list arguments;
  va_start(arguments, format);
  text_format_list(&text, format, arguments);
  va_end(arguments);
  return text.bytes;
}

struct arena_mark arena_mark(const struct arena *arena) {
  return (struct arena_mark){.chunk = arena->chunk, .next = arena->next};
}

void arena_rewind(struct arena *arena, struct arena_mark mark) {
  while (arena->chunk != mark.chunk) {
    struct arena_chunk *chunk = arena->chunk;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, arena->next - chunk->bytes);
    arena->chunk = chunk->previous;
    arena->next = end_of(arena->chunk);
    chunk->previous = arena->spare;
    arena->spare = chunk;
  }
  ASAN_POISON_MEMORY_REGION(mark.next, arena->next - mark.next);
  continue_at(arena, mark.next);
}

static void move_chunks(struct arena_chunk **to, struct arena_chunk **from) {
  while (*from) {
    struct arena_chunk *chunk = *from;
    *from = chunk->previous;
    chunk->previous = *to;
    *to = chunk;
  }
}

void arena_adopt(struct arena *arena, struct arena *other) {
  move_chunks(&arena->adopted, &other->chunk);
  move_chunks(&arena->adopted, &other->adopted);
  arena_release(other);
}

void arena_release(struct arena *arena) {
  free_chunks(arena->adopted);
  free_chunks(arena->chunk);
  free_chunks(arena->spare);
  *arena = (struct arena){.context = arena->context};
}
