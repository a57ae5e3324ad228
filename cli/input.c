// From the files on the command line to builds and programs.
#include "cli/input.h"

#include "api/input.h"
#include "cli/crash.h"
#include "support/bits.h"

const struct bridge_file *cli_read_inputs(struct context *context, const char *const *paths,
                                          size_t count) {
  if (count == 0) {
    context_fail_usage(context, "no input file");
  }
  struct bridge_file *inputs = ARENA_ARRAY(&context->arena, struct bridge_file, count);
  for (size_t index = 0; index < count; index++) {
    bool is_standard_input = strcmp(paths[index], "-") == 0;
    inputs[index] = api_read_input(context, is_standard_input ? "/dev/stdin" : paths[index]);
    if (is_standard_input) {
      inputs[index].name = "<stdin>";
      cli_remember_standard_input(inputs[index].bytes, inputs[index].size);
    }
  }
  return inputs;
}

struct api_build cli_make_build(const struct cli_options *options, const struct target *target,
                                const struct bridge_file *inputs, size_t count) {
  return (struct api_build){
      .request =
          {
              .target = target,
              .name = inputs->name,
              .source = inputs->bytes,
              .source_length = inputs->size,
              .further_inputs = inputs + 1,
              .further_input_count = count - 1,
              .options = options->build_options.items,
              .option_count = options->build_options.count,
          },
      .settings = options->settings,
      .output = options->output,
  };
}

cli_target_vector cli_binary_targets(struct context *context, const struct cli_options *options,
                                     const struct bridge_file *binary) {
  const char *subject = context->subject;
  context->subject = binary->name;
  const struct target *target = api_binary_target(context, binary);
  VECTOR_EACH (wanted, &options->targets) {
    if (!target_shares_binaries(*wanted, target)) {
      context_fail_usage(context, "the binary is for %s, not %s", target->name, (*wanted)->name);
    }
  }
  context->subject = subject;
  cli_target_vector targets = {0};
  VECTOR_PUSH(&context->arena, &targets, target);
  return targets;
}

cli_target_vector cli_choose_targets(struct context *context, const struct cli_options *options,
                                     const struct bridge_file *input) {
  if (input && api_is_binary(input)) {
    return cli_binary_targets(context, options, input);
  }
  cli_target_vector targets = options->targets;
  for (size_t index = 0; options->targets.count == 0 && index < target_count(); index++) {
    VECTOR_PUSH(&context->arena, &targets, target_at(index));
  }
  return targets;
}

void cli_pass_on(struct context *context, enum cru_status status, const char *log) {
  text_append_string(&context->log, log);
  if (status != CRU_SUCCESS) {
    context->status = status == CRU_INTERNAL_ERROR ? STATUS_INTERNAL_ERROR
                      : status == CRU_BAD_USAGE    ? STATUS_BAD_USAGE
                                                   : STATUS_BAD_INPUT;
    context_propagate(context);
  }
}

const struct cru_program *cli_load_program(struct context *context,
                                           const struct cli_options *options,
                                           const struct target *target,
                                           const struct bridge_file *input) {
  struct cru_bytes binary = {.data = input->bytes, .size = input->size};
  if (api_is_binary(input) && options->build_options.count) {
    context_fail_usage(context, "'%s' is already compiled, so '%s' would have no effect",
                       input->name, options->build_options.items[0]);
  }
  if (api_is_binary(input) && options->check_list) {
    context_fail_usage(context, "'%s' is already compiled, and --check needs the source",
                       input->name);
  }
  if (!api_is_binary(input)) {
    const char *subject = context->subject;
    context->subject = input->name;
    struct api_build build = cli_make_build(options, target, input, 1);
    build.settings.keeps_lines = true;
    build.request.resolves_type_names = true;
    struct text compiled = api_compile(context, &build);
    binary = (struct cru_bytes){.data = compiled.bytes, .size = compiled.length};
    context->subject = subject;
  }
  const struct cru_program *program = cru_load(binary);
  cli_pass_on(context, program->status, program->log);
  return program;
}

struct attempt {
  void (*body)(struct context *, uint32_t, void *);
  void *data;
  uint32_t index;
};

static void make_attempt(struct context *context, void *data) {
  const struct attempt *attempt = data;
  attempt->body(context, attempt->index, attempt->data);
}

// Each log once, and with the targets that it is about unless they are all.
static void fold_logs(struct text *log, cli_target_vector targets, const char **logs) {
  for (uint32_t first = 0; first < targets.count; first++) {
    const char *messages = logs[first];
    struct text names = {.arena = log->arena};
    uint32_t count = 0;
    for (uint32_t other = first; *messages && other < targets.count; other++) {
      if (strcmp(logs[other], messages) == 0) {
        text_format(&names, "%s%s", count++ ? ", " : "", targets.items[other]->name);
        logs[other] = "";
      }
    }
    if (count != 0 && count != targets.count) {
      text_format(log, "On %s:\n", names.bytes);
    }
    text_append_string(log, messages);
  }
}

void cli_for_each_target(struct context *context, cli_target_vector targets,
                         void (*body)(struct context *context, uint32_t index, void *data),
                         void *data) {
  struct text log = context->log;
  const char *subject = context->subject;
  enum status worst = context->status;
  const char **logs = ARENA_ARRAY(&context->arena, const char *, targets.count);
  for (uint32_t index = 0; index < targets.count; index++) {
    context->log = (struct text){.arena = &context->arena};
    context->status = STATUS_SUCCESS;
    enum status status = context_run(context, make_attempt,
                                     &(struct attempt){.body = body, .data = data, .index = index});
    worst = MAX(worst, status);
    logs[index] = text_string(&context->log);
    context->subject = subject;
  }
  fold_logs(&log, targets, logs);
  context->log = log;
  context->status = worst;
}
