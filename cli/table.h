// Text in columns.
#ifndef CLI_TABLE_H
#define CLI_TABLE_H

#include "api/cruller.h"
#include "support/context.h"

// Start with the first two members.
struct cli_table {
  struct arena *arena;
  const char *alignments; // '<' or '>' for each column
  VECTOR(const char *) cells;
};

// Cells go row by row.
void cli_add_cell(struct cli_table *table, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
// A cell for each of the words between commas.
void cli_add_headings(struct cli_table *table, const char *headings);
// Two cells: FILE:LINE, and the text of that line.
void cli_add_line_cells(struct cli_table *table, const struct cru_line *line);
void cli_append_table(struct text *text, const struct cli_table *table);
// Fit for a terminal: without its indentation, and with '?' for each control character.
const char *cli_quote_source(struct arena *arena, const char *line);

#endif
