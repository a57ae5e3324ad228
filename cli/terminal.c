#include "cli/terminal.h"

#include "support/bits.h"

#include <stdlib.h>
#include <unistd.h>

static const struct severity {
  const char *label;
  enum cli_colour colour;
} severities[] = {{"error:", CLI_RED},
                  {"fatal error:", CLI_RED},
                  {"internal error:", CLI_RED},
                  {"warning:", CLI_MAGENTA},
                  {"note:", CLI_CYAN}};

bool cli_is_terminal(FILE *stream) {
  const char *kind = getenv("TERM");
  return kind && strcmp(kind, "dumb") != 0 && isatty(fileno(stream));
}

static bool takes_colour(FILE *stream) {
  const char *refusal = getenv("NO_COLOR");
  return (!refusal || !*refusal) && cli_is_terminal(stream);
}

void cli_print_coloured(FILE *stream, enum cli_colour colour, const char *text) {
  if (takes_colour(stream)) {
    fprintf(stream, "\033[1;%dm%s\033[0m", colour, text);
  } else {
    fputs(text, stream);
  }
}

// Prints up to the end of the line's severity, if it has one, and returns the rest. A quoted line
// of source starts with a space.
static const char *print_heading(const char *line, const char *end) {
  const char *separator = memmem(line, end - line, ": ", 2);
  for (size_t index = 0; *line != ' ' && separator && index < ARRAY_LENGTH(severities); index++) {
    const struct severity *severity = &severities[index];
    const char *label = separator + 2;
    if (strncmp(label, severity->label, strlen(severity->label)) == 0) {
      fprintf(stderr, "\033[1m%.*s", (int)(label - line), line);
      cli_print_coloured(stderr, severity->colour, severity->label);
      return label + strlen(severity->label);
    }
  }
  return line;
}

void cli_print_messages(const char *messages) {
  fflush(stdout);
  if (!*messages || !takes_colour(stderr)) {
    fputs(messages, stderr);
    return;
  }
  while (*messages) {
    const char *end = strchrnul(messages, '\n');
    end += *end != 0;
    const char *rest = print_heading(messages, end);
    fwrite(rest, 1, end - rest, stderr);
    messages = end;
  }
}

void cli_print_lines(const char *bytes, size_t length) {
  if (length) {
    fwrite(bytes, 1, length, stdout);
    fputs(bytes[length - 1] == '\n' ? "" : "\n", stdout);
  }
}
