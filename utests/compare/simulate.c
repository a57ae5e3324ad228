#include "utests/compare/trial.h"

struct simulation {
  const struct trial *trial;
  const struct object_program *program;
  struct sim_memory memory;
  const struct sim_region **regions; // by argument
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

static void launch(struct context *context, void *data) {
  struct simulation *simulation = data;
  const struct trial *trial = simulation->trial;
  uint32_t count = trial->kernel->arguments.count;
  struct sim_argument *arguments = ARENA_ARRAY(&context->arena, struct sim_argument, count);
  for (uint32_t index = 0; index < count; index++) {
    arguments[index] = pass(context, simulation, index);
  }
  struct sim_request request = {
      .arguments = arguments,
      .argument_count = count,
      .range = trial->range,
      .host_thread_count = 1,
      .instruction_limit = 1 << 22,
  };
  VECTOR_EACH (kernel, &simulation->program->kernels) {
    request.kernel = strcmp(kernel->name, trial->kernel->name) == 0 ? kernel : request.kernel;
  }
  if (!request.kernel) {
    context_fail(context, NO_LOCATION, "the binary lacks the kernel");
  }
  sim_launch(context, sim_program_load(context, &simulation->memory, simulation->program),
             &request);
}

trial_outcome trial_simulate(struct context *context, const struct trial *trial,
                             const struct object_program *program, const char **fault) {
  uint32_t count = trial->kernel->arguments.count;
  struct simulation simulation = {
      .trial = trial,
      .program = program,
      .regions = ARENA_ARRAY(&context->arena, const struct sim_region *, count),
  };
  struct context own;
  context_initialize(&own);
  trial_outcome outcome = NULL;
  if (context_run(&own, launch, &simulation) == STATUS_SUCCESS) {
    outcome = ARENA_ARRAY(&context->arena, uint8_t *, count);
  } else {
    const char *message = context_messages(&own);
    *fault = arena_copy_string(&context->arena, message, strcspn(message, "\n"));
  }
  for (uint32_t index = 0; outcome && index < count; index++) {
    if (trial_is_writable(&trial->arguments[index])) {
      outcome[index] = arena_copy(&context->arena, simulation.regions[index]->bytes,
                                  trial->arguments[index].size);
    }
  }
  sim_memory_release(&simulation.memory);
  context_release(&own);
  return outcome;
}
