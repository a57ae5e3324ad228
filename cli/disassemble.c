// `cruller disasm`
#include "cli/input.h"

void cli_disassemble(struct context *context, const struct cli_options *options) {
  if (options->files.count > 1) {
    context_fail_usage(context, "disasm takes one file, not %u", options->files.count);
  }
  const struct bridge_file *binary =
      cli_read_inputs(context, options->files.items, options->files.count);
  cli_protect_input(context, options->files.items[0], options->output_path);
  const char *subject = context->subject;
  context->subject = binary->name;
  struct text listing = api_disassemble(context, binary->bytes, binary->size);
  context->subject = subject;
  cli_write_output(context, options->output_path ? options->output_path : "-", &listing);
}
