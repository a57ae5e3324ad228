// Sums figures by line of source, for reports and profiles.
#ifndef API_LINES_H
#define API_LINES_H

#include "api/compile.h"
#include "api/cruller.h"
#include "object/program.h"
#include "support/map.h"

// Start with the first two members.
struct api_lines {
  struct context *context;
  const struct object_program *program;
  VECTOR(struct cru_line *) list;
  struct map places;
  api_word_vector *files; // where each line starts, once a file has been read
};

// The text of a line in one of the program's files, or NULL. Each file is read once.
const char *api_source_line(struct api_lines *lines, struct location location);
// The sums of the location's line, which start as zeros.
struct cru_line *api_line_at(struct api_lines *lines, struct location location);
// By file and line, with code that has no line last.
const struct cru_line *api_sort_lines(struct api_lines *lines);

#endif
