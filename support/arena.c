#include "support/arena.h"

#include "support/bits.h"
#include "support/context.h"
#include "support/text.h"

#include <stdlib.h>

enum { SMALLEST_CHUNK = 32 << 10, LARGEST_GROWN_CHUNK = 2 << 20 };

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
  return chunk;
}

void *arena_allocate_from_new_chunk(struct arena *arena, size_t size) {
  if (size > PTRDIFF_MAX / 2) {
    context_fail_out_of_memory(arena->context);
  }
  size = align_up(size, ARENA_ALIGNMENT);
  struct arena_chunk *chunk = take_chunk(arena, size);
  chunk->previous = arena->chunk;
  arena->chunk = chunk;
  arena->next = chunk->bytes + size;
  arena->end = chunk->bytes + chunk->capacity;
  return chunk->bytes;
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
    arena->chunk = chunk->previous;
    chunk->previous = arena->spare;
    arena->spare = chunk;
  }
  arena->next = mark.next;
  arena->end = mark.chunk ? mark.chunk->bytes + mark.chunk->capacity : NULL;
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
