// `cruller run`: launches a kernel with no host program, through the public library.
#include "cli/run.h"

#include "cli/json.h"
#include "support/bits.h"
#include "support/spelling.h"

#include <ctype.h>

// Returns the local size.
static struct cli_shape read_ranges(struct context *context, struct cli_run *run) {
  const struct cli_options *options = run->options;
  if (!options->global_size) {
    context_fail_usage(context,
                       "say how many work-items to run, as in --global 64 or --global 16,16");
  }
  run->global = cli_read_range(context, "--global", options->global_size);
  struct cli_shape local = cli_read_range(context, "--local", options->local_size);
  struct cli_shape offset = cli_read_range(context, "--offset", options->global_offset);
  uint32_t count = run->global.dimension_count;
  if (local.dimension_count > count || offset.dimension_count > count) {
    context_fail_usage(context, "%s has more dimensions than --global",
                       local.dimension_count > count ? "--local" : "--offset");
  }
  run->request.dimension_count = count;
  for (uint32_t dimension = 0; dimension < count; dimension++) {
    run->request.global_size[dimension] = run->global.size[dimension];
    run->request.global_offset[dimension] = offset.size[dimension];
    run->request.local_size[dimension] =
        dimension < local.dimension_count ? local.size[dimension] : local.dimension_count != 0;
  }
  return local;
}

// The name may be left out if the program has one kernel. Moves past it.
static const struct cru_kernel *choose_kernel(struct context *context, const struct cli_run *run,
                                              const char *const **words, size_t *count) {
  const struct cru_program *program = run->launches->program;
  const char *option = run->options->kernel_name;
  const char *name = option ? option : *count ? **words : "";
  const struct cru_kernel *kernel = cru_find_kernel(program, name);
  if (kernel) {
    *words += !option;
    *count -= !option;
    return kernel;
  }
  struct spelling spelling = {.word = name};
  struct text signatures = {.arena = &context->arena};
  for (size_t index = 0; index < program->kernel_count; index++) {
    spelling_consider(&spelling, program->kernels[index].name);
    text_format(&signatures, "\n  %s", cli_signature(&context->arena, &program->kernels[index]));
  }
  // One word too many is a wrong name if it could be a name at all.
  bool is_name = isalpha((unsigned char)*name) && !strpbrk(name, "=:,.(");
  if (program->kernel_count == 1 && !option &&
      !(is_name && *count == program->kernels->parameter_count + 1)) {
    return program->kernels;
  }
  if (!is_name && !option && program->kernel_count) {
    context_fail_usage(context, "name the kernel to run, after the file:%s", signatures.bytes);
  }
  context_fail_usage(context, "the program has no kernel '%s'%s%s", name,
                     spelling_hint(&context->arena, &spelling), text_string(&signatures));
}

static void load(struct context *context, uint32_t index, void *data) {
  struct cli_run *run = data;
  run->launches[index].program =
      cli_load_program(context, run->options, run->targets.items[index], run->input);
}

static void launch(struct context *context, uint32_t index, void *data) {
  struct cli_run *run = data;
  struct cli_launch *launch = &run->launches[index];
  struct arena *arena = &context->arena;
  const struct cru_kernel *kernel = cru_find_kernel(launch->program, run->kernel->name);
  const char *signature = cli_signature(arena, run->kernel);
  if (!kernel || strcmp(cli_signature(arena, kernel), signature) != 0) {
    context_fail(context, NO_LOCATION, "the program has no %s, as it has on the first target",
                 signature);
  }
  size_t count = kernel->parameter_count;
  struct cru_argument *arguments = ARENA_ARRAY(arena, struct cru_argument, count);
  launch->arrays = ARENA_ARRAY(arena, struct cli_array, count);
  for (size_t place = 0; place < count; place++) {
    const struct cli_argument *given = &run->arguments[place];
    struct cli_array *array = &launch->arrays[place];
    *array = given->array;
    // The last target may have the original.
    if (array->bytes && index + 1 < run->targets.count) {
      array->bytes = arena_copy(arena, array->bytes, array->size);
    }
    arguments[place] = (struct cru_argument){.data = array->bytes,
                                             .size = array->size,
                                             .is_read_only = kernel->parameters[place].kind ==
                                                             CRU_PARAMETER_CONSTANT,
                                             .image = &given->image,
                                             .sampler = &given->sampler};
  }
  struct cru_request request = run->request;
  request.kernel = kernel->name;
  request.arguments = arguments;
  request.argument_count = count;
  const struct cru_result *result = cru_launch(launch->program, &request);
  launch->output = result->output;
  cli_pass_on(context, result->status, result->log);
  launch->result = result;
}

static void write_statistics(struct context *context, const struct cli_run *run) {
  struct text lines = {.arena = &context->arena};
  for (uint32_t index = 0; index < run->targets.count; index++) {
    const struct cru_result *result = run->launches[index].result;
    cli_append_launch(&lines,
                      json_pack("{so}", "file", cli_json_text(lines.arena, run->input->name)),
                      run->kernel->name, run->targets.items[index]->name,
                      &(struct sim_statistics){.instructions = result->instructions,
                                               .cycles = result->cycles,
                                               .memory_requests = result->memory_requests,
                                               .scratch_bytes = result->scratch_bytes,
                                               .estimated_cycles = result->estimated_cycles,
                                               .occupancy = result->occupancy});
  }
  cli_write_output(context, run->options->statistics_path, &lines);
}

void cli_run(struct context *context, const struct cli_options *options) {
  struct cli_run run = {.options = options,
                        .request = {.thread_count = options->settings.thread_count,
                                    .instruction_limit = options->settings.instruction_limit,
                                    .seed = options->settings.seed,
                                    .suppressions = options->settings.suppressions,
                                    .is_timed = options->statistics_path != NULL,
                                    .is_profiled = options->wants_profile}};
  run.input = cli_read_inputs(context, options->files.items, MIN(options->files.count, 1));
  struct cli_shape local = read_ranges(context, &run);
  run.targets = cli_choose_targets(context, options, run.input);
  run.launches = ARENA_ARRAY(&context->arena, struct cli_launch, run.targets.count);
  cli_for_each_target(context, run.targets, load, &run);
  context_propagate(context);

  const char *const *words = options->files.items + 1;
  size_t count = options->files.count - 1;
  run.kernel = choose_kernel(context, &run, &words, &count);
  // A result may replace the file of an argument, so those are read later.
  VECTOR_EACH (word, &options->saved) {
    cli_protect_read_files(context, cli_saved_path(*word));
  }
  run.arguments = cli_read_arguments(context, run.kernel, words, count, &run.global, &local);
  cli_protect_read_files(context, options->statistics_path);
  cli_explain_failure(context, run.kernel, count, cli_plan_results, &run);
  cli_for_each_target(context, run.targets, launch, &run);
  cli_print_results(context, &run);
  context_propagate(context);
  cli_save_results(context, &run);
  if (options->statistics_path) {
    write_statistics(context, &run);
  }
}
