#include "cli/json.h"

#include <stdlib.h>

// The bytes of the character at `text`, or 0 if there is none that both XML and JSON can hold.
static size_t character_length(const unsigned char *text) {
  static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
  if (*text < 0x80) {
    return *text >= ' ' || strchr("\t\n\r", *text);
  }
  size_t length = *text >= 0xf8 ? 0 : *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : *text >= 0xc0 ? 2 : 0;
  uint32_t code = *text & (0x7f >> length);
  for (size_t index = 1; index < length; index++) {
    if ((text[index] & 0xc0) != 0x80) {
      return 0;
    }
    code = code << 6 | (text[index] & 0x3f);
  }
  bool is_surrogate = code >= 0xd800 && code < 0xe000;
  bool is_valid = code >= least[length] && code <= 0x10ffff && (code | 1) != 0xffff;
  return is_valid && !is_surrogate ? length : 0;
}

const char *cli_plain_text(struct arena *arena, const char *text) {
  char *copy = arena_copy_string(arena, text, strlen(text));
  for (char *next = copy; *next;) {
    size_t length = character_length((const unsigned char *)next);
    if (length == 0) {
      *next = '?';
    }
    next += length;
  }
  return copy;
}

json_t *cli_json_text(struct arena *arena, const char *text) {
  json_t *string = json_string(text);
  return string ? string : json_string(cli_plain_text(arena, text));
}

void cli_append_json(struct text *text, json_t *value, size_t flags) {
  char *dump = json_dumps(value, flags);
  json_decref(value);
  if (!dump) {
    context_fail_out_of_memory(text->arena->context);
  }
  text_format(text, "%s\n", dump);
  free(dump);
}

void cli_append_launch(struct text *text, json_t *line, const char *kernel, const char *target,
                       const struct sim_statistics *statistics) {
  json_object_update_new(
      line, json_pack("{so ss sI sI sI sI sI sI}", "kernel", cli_json_text(text->arena, kernel),
                      "target", target, "instructions", (json_int_t)statistics->instructions,
                      "cycles", (json_int_t)statistics->cycles, "memory_requests",
                      (json_int_t)statistics->memory_requests, "scratch_bytes",
                      (json_int_t)statistics->scratch_bytes, "estimated_cycles",
                      (json_int_t)statistics->estimated_cycles, "occupancy",
                      (json_int_t)statistics->occupancy));
  cli_append_json(text, line, 0);
}
