// `cruller check`: the hardware's rules, applied to each file.
#include "api/inspect.h"
#include "cli/input.h"
#include "support/bits.h"

static void check_file(struct context *context, void *data) {
  api_check(context, data);
}

void cli_check(struct context *context, const struct cli_options *options) {
  if (options->targets.count > 1) {
    context_fail_usage(context, "check takes one target, not %u", options->targets.count);
  }
  const struct bridge_file *inputs =
      cli_read_inputs(context, options->files.items, options->files.count);
  enum status worst = STATUS_SUCCESS;
  for (uint32_t index = 0; index < options->files.count; index++) {
    context->status = STATUS_SUCCESS; // or reading would stop at an earlier file's failure
    context->subject = inputs[index].name;
    context_run(
        context, check_file,
        &(struct api_check){.bytes = inputs[index].bytes,
                            .size = inputs[index].size,
                            .target = options->targets.count ? options->targets.items[0] : NULL,
                            .wave_size = options->settings.wave_size});
    worst = MAX(worst, context->status);
  }
  context->status = worst;
}
