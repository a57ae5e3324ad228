// What the parts of `cruller run` share.
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "cli/argument.h"
#include "cli/input.h"

// The launch on one target.
struct cli_launch {
  const struct cru_program *program;
  struct cli_array *arrays;        // by argument, as the kernel left them
  const struct cru_result *result; // NULL unless it ran to its end
  const char *output;              // also after a fault; NULL if there was no launch
};

struct cli_save {
  size_t argument;
  const char *path;
};

struct cli_run {
  const struct cli_options *options;
  const struct bridge_file *input;
  cli_target_vector targets;
  struct cli_launch *launches;     // by target
  const struct cru_kernel *kernel; // as the first target has it
  struct cli_shape global;
  struct cli_argument *arguments;
  struct cru_request request; // without its arguments
  bool *is_printed;           // by argument: named by --print
  VECTOR(struct cli_save) saves;
};

// The FILE of [NAME=]FILE.
const char *cli_saved_path(const char *word);
// Reads --print and --save, so that a mistake in them shows before the launch. `data` is the run.
void cli_plan_results(struct context *context, void *data);
// Prints the results of the first target that has any, and where those of the others differ.
void cli_print_results(struct context *context, const struct cli_run *run);
// Saves the first target's.
void cli_save_results(struct context *context, const struct cli_run *run);

#endif
