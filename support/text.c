#include "support/text.h"

#include "support/bits.h"

#include <stdio.h>

// Lengthens the text and returns the start of the new bytes.
static char *extend(struct text *text, size_t length) {
  size_t needed = text->length + length + 1;
  if (needed > text->capacity) {
    size_t capacity = MAX(needed, text->capacity * 2);
    char *bytes = arena_allocate_uncleared(text->arena, capacity);
    memcpy(bytes, text_string(text), text->length);
    text->bytes = bytes;
    text->capacity = capacity;
  }
  char *start = text->bytes + text->length;
  text->length += length;
  start[length] = '\0';
  return start;
}

void text_append(struct text *text, const void *bytes, size_t length) {
  if (length) {
    memcpy(extend(text, length), bytes, length);
  }
}

void text_append_string(struct text *text, const char *string) {
  text_append(text, string, strlen(string));
}

void text_append_zeros(struct text *text, size_t length) {
  memset(extend(text, length), 0, length);
}

void text_format(struct text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  text_format_list(text, format, arguments);
  va_end(arguments);
}

void text_format_list(struct text *text, const char *format, va_list arguments) {
  va_list measured;
  va_copy(measured, arguments);
  int length = vsnprintf(NULL, 0, format, measured);
  va_end(measured);
  size_t size = (size_t)MAX(length, 0);
  vsnprintf(extend(text, size), size + 1, format, arguments);
}
