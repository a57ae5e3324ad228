#include "support/file.h"
#include "utests/compare/trial.h"

#include <stdio.h>

struct simulation {
  const struct trial *trial;
  const struct object_program *program;
  struct sim_memory memory;
  const struct sim_region **regions; // by argument
  struct sim_statistics statistics;
};

static struct sim_argument pass(struct context *context, struct simulation *simulation,
                                uint32_t index) {
  const struct trial_argument *argument = &simulation->trial->arguments[index];
  enum object_argument_kind kind = argument->declared->kind;
  struct sim_argument passed = {.bytes = argument->bytes, .size = argument->size};
  if (kind == OBJECT_ARGUMENT_VALUE || kind == OBJECT_ARGUMENT_LOCAL) {
    return passed;
  }
  const struct sim_region *region =
      sim_memory_allocate(context, &simulation->memory,
                          (struct sim_allocation){.name = argument->declared->name,
                                                  .size = argument->size,
                                                  .is_read_only = !trial_is_writable(argument)});
  memcpy(region->bytes, argument->bytes, argument->size);
  simulation->regions[index] = region;
  passed.address = region->address;
  if (kind == OBJECT_ARGUMENT_IMAGE) {
    struct sim_image image = {
        .format = {.order = SIM_ORDER_RGBA,
                   .type = argument->is_float ? SIM_TYPE_FLOAT : SIM_TYPE_UNSIGNED_INT32},
        .dimension_count = 2,
        .size = {argument->side, argument->side, 1},
        .layer_count = 1,
        .address = region->address,
        .row_pitch = argument->size / argument->side,
        .slice_pitch = argument->size,
    };
    passed.image = arena_copy(&context->arena, &image, sizeof image);
  }
  return passed;
}

const struct object_kernel *
trial_find_kernel(struct context *context, const struct object_program *program, const char *name) {
  VECTOR_EACH (kernel, &program->kernels) {
    if (strcmp(kernel->name, name) == 0) {
      return kernel;
    }
  }
  context_fail(context, NO_LOCATION, "the binary lacks kernel '%s'", name);
}

static void launch(struct context *context, void *data) {
  struct simulation *simulation = data;
  const struct trial *trial = simulation->trial;
  uint32_t count = trial->kernel->arguments.count;
  struct sim_argument *arguments = ARENA_ARRAY(&context->arena, struct sim_argument, count);
  for (uint32_t index = 0; index < count; index++) {
    arguments[index] = pass(context, simulation, index);
  }
  struct sim_request request = {
      .kernel = trial_find_kernel(context, simulation->program, trial->kernel->name),
      .arguments = arguments,
      .argument_count = count,
      .range = trial->range,
      .host_thread_count = 1,
      .instruction_limit = 1 << 22,
      .is_timed = trial->is_timed,
  };
  simulation->statistics = sim_launch(
      context, sim_program_load(context, &simulation->memory, simulation->program), &request);
}

struct trial_run trial_simulate(struct context *context, const struct trial *trial,
                                const struct object_program *program) {
  uint32_t count = trial->kernel->arguments.count;
  struct simulation simulation = {
      .trial = trial,
      .program = program,
      .regions = ARENA_ARRAY(&context->arena, const struct sim_region *, count),
  };
  struct context own;
  context_initialize(&own);
  trial_outcome outcome = NULL;
  const char *fault = NULL;
  if (context_run(&own, launch, &simulation) == STATUS_SUCCESS) {
    outcome = ARENA_ARRAY(&context->arena, uint8_t *, count);
  } else {
    const char *message = context_messages(&own);
    fault = arena_copy_string(&context->arena, message, strcspn(message, "\n"));
  }
  for (uint32_t index = 0; outcome && index < count; index++) {
    if (trial_is_writable(&trial->arguments[index])) {
      outcome[index] = arena_copy(&context->arena, simulation.regions[index]->bytes,
                                  trial->arguments[index].size);
    }
  }
  sim_memory_release(&simulation.memory);
  context_release(&own);
  return (struct trial_run){
      .outcome = outcome, .fault = fault, .statistics = simulation.statistics};
}

const struct object_program *trial_read_binary(struct context *context, const char *path) {
  struct text file = file_read(context, path);
  return object_read(context, file.bytes, file.length);
}

int trial_main(void (*work)(struct context *context, void *data), void *data) {
  struct context context;
  context_initialize(&context);
  enum status status = context_run(&context, work, data);
  fputs(context_messages(&context), stderr);
  context_release(&context);
  return status;
}
