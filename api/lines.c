#include "api/lines.h"

#include "object/debug.h"

#include <stdlib.h>

const char *api_source_line(struct api_lines *lines, struct location location) {
  struct arena *arena = &lines->context->arena;
  if (!lines->files) {
    lines->files = ARENA_ARRAY(arena, api_word_vector, lines->program->files.count);
  }
  api_word_vector *file = &lines->files[location.file];
  if (file->count == 0) {
    VECTOR_PUSH(arena, file, NULL); // lines count from 1
    const char *text =
        object_source_text(lines->context, &lines->program->files.items[location.file]);
    while (text) {
      VECTOR_PUSH(arena, file, text);
      text = strchr(text, '\n');
      text = text ? text + 1 : NULL;
    }
  }
  const char *start = location.line < file->count ? file->items[location.line] : NULL;
  return start ? arena_copy_string(arena, start, strcspn(start, "\r\n")) : NULL;
}

struct cru_line *api_line_at(struct api_lines *lines, struct location location) {
  struct arena *arena = &lines->context->arena;
  bool is_known = location.line != 0 && location.file < lines->program->files.count;
  uint64_t key = is_known ? (uint64_t)location.file << 32 | location.line : 0;
  lines->places.arena = arena;
  struct cru_line *line = map_get(&lines->places, key);
  if (!line) {
    line = ARENA_NEW(arena, struct cru_line);
    if (is_known) {
      *line = (struct cru_line){.file = lines->program->files.items[location.file].name,
                                .line = location.line,
                                .text = api_source_line(lines, location)};
    }
    map_put(&lines->places, key, line);
    VECTOR_PUSH(arena, &lines->list, line);
  }
  return line;
}

static int compare_lines(const void *left, const void *right) {
  const struct cru_line *first = left;
  const struct cru_line *second = right;
  int order = first->file && second->file ? strcmp(first->file, second->file)
                                          : !first->file - !second->file;
  return order ? order : (first->line > second->line) - (first->line < second->line);
}

const struct cru_line *api_sort_lines(struct api_lines *lines) {
  struct cru_line *sorted = ARENA_ARRAY(&lines->context->arena, struct cru_line, lines->list.count);
  for (uint32_t index = 0; index < lines->list.count; index++) {
    sorted[index] = *lines->list.items[index];
  }
  qsort(sorted, lines->list.count, sizeof *sorted, compare_lines);
  return sorted;
}
