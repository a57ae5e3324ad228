#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include "api/cruller.h"
#include "cli/cli.h"

// "-" is standard input.
const struct bridge_file *cli_read_inputs(struct context *context, const char *const *paths,
                                          size_t count);
struct api_build cli_make_build(const struct cli_options *options, const struct target *target,
                                const struct bridge_file *inputs, size_t count);

// The binary's own target. Fails if -t names another.
cli_target_vector cli_binary_targets(struct context *context, const struct cli_options *options,
                                     const struct bridge_file *binary);
// That, if `input` is a binary; otherwise those of -t, or else all. `input` may be NULL.
cli_target_vector cli_choose_targets(struct context *context, const struct cli_options *options,
                                     const struct bridge_file *input);
// Calls `body` for each target, also after it fails for one, and does not unwind. Messages that
// several targets share are logged once.
void cli_for_each_target(struct context *context, cli_target_vector targets,
                         void (*body)(struct context *context, uint32_t index, void *data),
                         void *data);

// Compiles a source with its lines, or takes a binary as it is.
const struct cru_program *cli_load_program(struct context *context,
                                           const struct cli_options *options,
                                           const struct target *target,
                                           const struct bridge_file *input);
// Logs what the library said, and unwinds if it failed.
void cli_pass_on(struct context *context, enum cru_status status, const char *log);

#endif
