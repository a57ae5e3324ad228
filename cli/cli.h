// The `cruller` command.
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "api/compile.h"

typedef VECTOR(const struct target *) cli_target_vector;

enum cli_subcommand {
  CLI_COMPILE,
  CLI_TEST,
  CLI_DIAGNOSE,
  CLI_RUN,
  CLI_EXEC,
  CLI_REPORT,
  CLI_DISASM,
  CLI_CHECK,
  CLI_TARGETS
};

struct cli_options {
  cli_target_vector targets;
  api_word_vector build_options;
  api_word_vector files; // and all other words that are not options
  struct api_settings settings;
  enum api_output output;
  const char *output_path;
  const char *binary_path;
  const char *statistics_path;
  const char *junit_path;
  const char *keep_folder;
  const char *check_list;
  bool times_passes;
  bool wants_help;

  bool lists_dependencies;     // -MD
  bool adds_empty_rules;       // -MP
  const char *dependency_path; // -MF
  const char *rule_target;     // -MT

  const char *kernel_name;
  const char *global_size;
  const char *local_size;
  const char *global_offset;
  api_word_vector printed;
  api_word_vector saved;
  bool wants_profile;

  bool writes_json;
  bool fails_on_spills;
};

// `words` starts with the subcommand's name.
struct cli_options cli_parse_options(struct context *context, enum cli_subcommand subcommand,
                                     api_word_vector words);
void cli_print_options(enum cli_subcommand subcommand);
api_word_vector cli_expand_response_files(struct context *context, api_word_vector given);

// Replaces a file all at once or not at all. "-" is standard output.
void cli_write_output(struct context *context, const char *path, const struct text *contents);
// Fails if writing to `output` (which may be NULL) would destroy `input`.
void cli_protect_input(struct context *context, const char *input, const char *output);
// The same for every file that has been read so far, such as a header.
void cli_protect_read_files(struct context *context, const char *output);

// A rule for Make or Ninja. `outputs` has a path for each target.
struct text cli_list_dependencies(struct context *context, const struct cli_options *options,
                                  const char *const *outputs,
                                  const bridge_file_vector *included_files);

bool cli_is_ocloc_line(api_word_vector words);
void cli_ocloc(struct context *context, api_word_vector words);

void cli_compile(struct context *context, const struct cli_options *options);
void cli_disassemble(struct context *context, const struct cli_options *options);
void cli_check(struct context *context, const struct cli_options *options);
void cli_report(struct context *context, const struct cli_options *options);
void cli_run(struct context *context, const struct cli_options *options);
void cli_exec(struct context *context, const struct cli_options *options);
void cli_diagnose(struct context *context, const struct cli_options *options);
void cli_test(struct context *context, const struct cli_options *options);

#endif
