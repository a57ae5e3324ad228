// The `cruller` command.
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "api/compile.h"

enum cli_subcommand { CLI_COMPILE, CLI_TEST, CLI_EXEC, CLI_DISASM, CLI_TARGETS };

struct cli_options {
  VECTOR(const struct target *) targets;
  VECTOR(const char *) build_options;
  VECTOR(const char *) files;
  struct api_settings settings;
  enum api_output output;
  const char *output_path;
  const char *binary_path;
  const char *statistics_path;
  const char *junit_path;
  const char *keep_folder;
  bool times_passes;
  bool wants_help;
};

// `words` starts with the subcommand's name.
struct cli_options cli_parse_options(struct context *context, enum cli_subcommand subcommand,
                                     int count, char **words);
void cli_print_options(enum cli_subcommand subcommand);

// Replaces a file all at once or not at all. "-" is standard output.
void cli_write_output(struct context *context, const char *path, const struct text *contents);
// Fails if writing to `output` (which may be NULL) would destroy `input`.
void cli_protect_input(struct context *context, const char *input, const char *output);

void cli_exec(struct context *context, const struct cli_options *options);
void cli_test(struct context *context, const struct cli_options *options);

#endif
