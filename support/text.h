// A growing run of bytes in an arena, always followed by a NUL. Start with {.arena = arena}.
#ifndef SUPPORT_TEXT_H
#define SUPPORT_TEXT_H

#include "support/arena.h"

#include <stdarg.h>
#include <stdint.h>

struct text {
  struct arena *arena;
  char *bytes;
  size_t length;
  size_t capacity;
};

void text_append(struct text *text, const void *bytes, size_t length);
void text_append_string(struct text *text, const char *string);
void text_append_zeros(struct text *text, size_t length);
void text_format(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_format_list(struct text *text, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

static inline const char *text_string(const struct text *text) {
  return text->bytes ? text->bytes : "";
}

// The ending of a noun that follows `count`.
static inline const char *plural(uint64_t count) {
  return count == 1 ? "" : "s";
}

#endif
