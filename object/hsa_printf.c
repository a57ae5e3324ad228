// The metadata's entry for a printf call: "ID:COUNT:SIZE:...:SIZE:FORMAT".
#include "object/hsa_parts.h"
#include "support/bits.h"

#include <stdlib.h>

// The runtime undoes these and no others. It has none for the backslash itself.
static const struct escape {
  char character;
  const char *text;
} escapes[] = {
    {'\a', "\\a"}, {'\b', "\\b"}, {'\f', "\\f"}, {'\n', "\\n"},
    {'\r', "\\r"}, {'\v', "\\v"}, {':', "\\72"},
};

static const struct escape *escape_at(const char *text) {
  for (size_t index = 0; index < ARRAY_LENGTH(escapes); index++) {
    if (strncmp(text, escapes[index].text, strlen(escapes[index].text)) == 0) {
      return &escapes[index];
    }
  }
  return NULL;
}

const char *hsa_encode_printf(struct context *context, const struct object_printf_format *format) {
  struct text text = {.arena = &context->arena};
  text_format(&text, "%u:%u:", format->id, format->argument_sizes.count);
  VECTOR_EACH (size, &format->argument_sizes) {
    text_format(&text, "%u:", *size);
  }
  for (const char *next = format->format; *next; next++) {
    if (escape_at(next)) {
      context_fail(context, NO_LOCATION,
                   "a code object cannot hold the backslash before '%c' in a printf format",
                   next[1]);
    }
    const char *spelling = (char[]){*next, 0};
    for (size_t index = 0; index < ARRAY_LENGTH(escapes); index++) {
      spelling = escapes[index].character == *next ? escapes[index].text : spelling;
    }
    text_append_string(&text, spelling);
  }
  return text.bytes;
}

static uint32_t take_number(struct context *context, const char **text) {
  char *end;
  unsigned long number = strtoul(*text, &end, 10);
  if (end == *text || *end != ':' || number > INT32_MAX) {
    context_fail(context, NO_LOCATION, "the code object's metadata has a malformed printf entry");
  }
  *text = end + 1;
  return number;
}

struct object_printf_format hsa_decode_printf(struct context *context, const char *entry) {
  struct object_printf_format format = {.id = take_number(context, &entry)};
  for (uint32_t count = take_number(context, &entry); count; count--) {
    VECTOR_PUSH(&context->arena, &format.argument_sizes, take_number(context, &entry));
  }
  struct text text = {.arena = &context->arena};
  while (*entry) {
    const struct escape *escape = escape_at(entry);
    text_append(&text, escape ? &escape->character : entry, 1);
    entry += escape ? strlen(escape->text) : 1;
  }
  format.format = text_string(&text);
  return format;
}
