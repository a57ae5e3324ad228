#include "cli/table.h"

#include "support/bits.h"

void cli_add_cell(struct cli_table *table, const char *format, ...) {
  struct text cell = {.arena = table->arena};
  va_list arguments;
  va_start(arguments, format);
  text_format_list(&cell, format, arguments);
  va_end(arguments);
  VECTOR_PUSH(table->arena, &table->cells, text_string(&cell));
}

void cli_add_headings(struct cli_table *table, const char *headings) {
  for (char *rest = arena_copy_string(table->arena, headings, strlen(headings)); rest;) {
    cli_add_cell(table, "%s", strsep(&rest, ","));
  }
}

void cli_add_line_cells(struct cli_table *table, const struct cru_line *line) {
  cli_add_cell(table, "%s%.0u",
               line->file ? arena_format(table->arena, "%s:", line->file) : "(no line)",
               line->line);
  cli_add_cell(table, "%s", cli_quote_source(table->arena, line->text));
}

void cli_append_table(struct text *text, const struct cli_table *table) {
  size_t column_count = strlen(table->alignments);
  size_t *widths = ARENA_ARRAY(table->arena, size_t, column_count);
  for (size_t index = 0; index < table->cells.count; index++) {
    widths[index % column_count] =
        MAX(widths[index % column_count], strlen(table->cells.items[index]));
  }
  for (size_t index = 0; index < table->cells.count; index++) {
    size_t column = index % column_count;
    int width = (int)widths[column];
    text_format(text, "%*s  ", table->alignments[column] == '<' ? -width : width,
                table->cells.items[index]);
    if (column + 1 == column_count) {
      while (text->length && text->bytes[text->length - 1] == ' ') {
        text->length--;
      }
      text_append_string(text, "\n");
    }
  }
}

const char *cli_quote_source(struct arena *arena, const char *line) {
  line = line ? line + strspn(line, " \t") : "";
  char *copy = arena_copy_string(arena, line, strlen(line));
  for (char *next = copy; *next; next++) {
    *next = *next == '\t' ? ' ' : (unsigned char)*next < ' ' ? '?' : *next;
  }
  return copy;
}
