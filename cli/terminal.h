// Printing for a person. Colour appears only on a terminal, and not under NO_COLOR.
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

// The values are ANSI's.
enum cli_colour { CLI_RED = 31, CLI_GREEN, CLI_YELLOW, CLI_MAGENTA = 35, CLI_CYAN };

// Whether the stream takes escape sequences.
bool cli_is_terminal(FILE *stream);
void cli_print_coloured(FILE *stream, enum cli_colour colour, const char *text);
// Prints diagnostics on standard error, after all that standard output has been given.
void cli_print_messages(const char *messages);
// Prints a kernel's output, and ends its last line.
void cli_print_lines(const char *bytes, size_t length);

#endif
