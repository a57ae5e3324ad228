#include "api/test_launch.h"

#include "object/debug.h"
#include "support/bits.h"

struct launch {
  struct sim_program *program;
  const struct api_test *test;
  struct api_test_result *result;
  const struct api_test_session *session;
  const struct object_kernel *kernel;
  struct sim_argument *arguments;
  struct sim_region **regions; // by argument
};

static const struct sim_region *place(struct context *context, struct launch *launch,
                                      const struct api_test_argument *given) {
  struct sim_region **region = &launch->regions[given->index];
  if (!*region) {
    const char *name = sim_argument_name(context, launch->kernel, given->index);
    *region = sim_memory_allocate(
        context, launch->program->memory,
        (struct sim_allocation){.name = name,
                                .size = given->size,
                                .is_read_only =
                                    launch->kernel->arguments.items[given->index].kind ==
                                    OBJECT_ARGUMENT_CONSTANT,
                                .spans_carry = true});
    sim_fill_with_garbage((*region)->bytes, given->size);
  }
  if (!given->is_output) {
    memcpy((*region)->bytes, given->bytes, given->size);
  }
  return *region;
}

static bool suits(enum object_argument_kind kind, const struct api_test_argument *given) {
  switch (kind) {
  case OBJECT_ARGUMENT_VALUE:
    return given->kind == API_TEST_VALUE && given->bytes;
  case OBJECT_ARGUMENT_LOCAL:
    return given->kind != API_TEST_SAMPLER && !given->bytes;
  case OBJECT_ARGUMENT_IMAGE:
    return given->kind == API_TEST_IMAGE;
  case OBJECT_ARGUMENT_SAMPLER:
    return given->kind == API_TEST_SAMPLER;
  default:
    return given->kind == API_TEST_BUFFER || (given->kind == API_TEST_VALUE && !given->bytes);
  }
}

static void set_argument(struct context *context, struct launch *launch,
                         const struct api_test_argument *given) {
  static const char *const kind_names[] = {
      [OBJECT_ARGUMENT_VALUE] = "a value",
      [OBJECT_ARGUMENT_GLOBAL] = "a buffer",
      [OBJECT_ARGUMENT_CONSTANT] = "a buffer",
      [OBJECT_ARGUMENT_LOCAL] = "local memory, written as 'buffer TYPE[N] NULL'",
      [OBJECT_ARGUMENT_IMAGE] = "an image",
      [OBJECT_ARGUMENT_SAMPLER] = "a sampler",
  };
  const struct object_kernel *kernel = launch->kernel;
  if (given->index >= kernel->arguments.count) {
    context_fail(context, given->location, "kernel '%s' has no argument %u: it takes %u",
                 kernel->name, given->index, kernel->arguments.count);
  }
  const struct object_argument *declared = &kernel->arguments.items[given->index];
  if (!suits(declared->kind, given)) {
    context_fail(context, given->location, "argument %u of kernel '%s' is %s", given->index,
                 kernel->name, kind_names[declared->kind]);
  }
  // A vendor's binary may give only the size of the part that the kernel reads.
  if (declared->kind == OBJECT_ARGUMENT_VALUE && given->size > declared->size && kernel->debug &&
      kernel->debug->is_ours) {
    context_fail(context, given->location,
                 "argument %u of kernel '%s' is a value of %u byte%s, not %llu", given->index,
                 kernel->name, declared->size, plural(declared->size),
                 (unsigned long long)given->size);
  }
  struct sim_argument *argument = &launch->arguments[given->index];
  if (given->kind == API_TEST_SAMPLER) {
    argument->sampler = &given->sampler;
  } else if (declared->kind == OBJECT_ARGUMENT_VALUE) {
    *argument = (struct sim_argument){.bytes = given->bytes, .size = given->size};
  } else if (declared->kind == OBJECT_ARGUMENT_LOCAL) {
    // piglit asks for the size of a handle whatever the line says, and tests count on that much.
    argument->size = MAX(given->size, sizeof(uint64_t));
  } else if (given->bytes) {
    *argument = (struct sim_argument){.address = place(context, launch, given)->address,
                                      .size = given->size};
  }
  if (given->kind == API_TEST_IMAGE) {
    struct sim_image *image = arena_copy(&context->arena, &given->image, sizeof *image);
    image->address = argument->address;
    argument->image = image;
  }
}

static struct sim_range range_of(const struct launch *launch) {
  struct sim_range range = launch->test->range;
  // What piglit's runner does, though its documentation says that the driver chooses.
  if (!launch->test->has_local_size && launch->kernel->required_size[0] == 0) {
    range.local_size[0] = range.local_size[1] = range.local_size[2] = 1;
  }
  return range;
}

static void run(struct context *context, void *data) {
  struct launch *launch = data;
  const struct api_test *test = launch->test;
  uint32_t count = launch->kernel->arguments.count;
  bool *is_set = ARENA_ARRAY(&context->arena, bool, count);
  VECTOR_EACH (given, &test->arguments) {
    set_argument(context, launch, *given);
    is_set[(*given)->index] = true;
  }
  for (uint32_t index = 0; index < count; index++) {
    if (!is_set[index]) {
      context_fail(context, test->location, "argument %u of kernel '%s' is not given", index,
                   launch->kernel->name);
    }
  }
  struct sim_request request = {
      .kernel = launch->kernel,
      .arguments = launch->arguments,
      .argument_count = count,
      .range = range_of(launch),
      .output = &launch->result->output,
      .host_thread_count = launch->session->settings.thread_count,
      .instruction_limit = launch->session->settings.instruction_limit,
      .seed = launch->session->settings.seed,
      .suppressions = launch->session->settings.suppressions,
      .is_timed = launch->session->is_timed,
  };
  launch->result->stage = API_STAGE_LAUNCH;
  launch->result->statistics = sim_launch(context, launch->program, &request);
  launch->result->stage = API_STAGE_COMPARISON;
  launch->result->kernel = launch->kernel->name;
  VECTOR_EACH (given, &test->arguments) {
    if ((*given)->is_output) {
      const struct sim_region *region = launch->regions[(*given)->index];
      if (launch->session->keeps_values) {
        text_append(&launch->result->values, region->bytes, (*given)->size);
      }
      api_test_check_output(context, test, *given,
                            sim_argument_name(context, launch->kernel, (*given)->index),
                            region->bytes);
    }
  }
}

void api_test_launch(struct context *context, struct sim_program *program,
                     const struct api_test *test, const struct api_test_session *session,
                     struct api_test_result *result) {
  if (!test->kernel_name) {
    context_fail(context, test->location, "the test has no kernel_name");
  }
  struct launch launch = {.program = program, .test = test, .result = result, .session = session};
  VECTOR_EACH (kernel, &program->object->kernels) {
    if (strcmp(kernel->name, test->kernel_name) == 0) {
      launch.kernel = kernel;
    }
  }
  if (!launch.kernel) {
    context_fail(context, test->location, "the program has no kernel '%s'", test->kernel_name);
  }
  uint32_t count = launch.kernel->arguments.count;
  launch.arguments = ARENA_ARRAY(&context->arena, struct sim_argument, count);
  launch.regions = ARENA_ARRAY(&context->arena, struct sim_region *, count);
  context_run(context, run, &launch);
  for (uint32_t index = 0; index < count; index++) {
    if (launch.regions[index]) {
      sim_memory_free(launch.regions[index]);
    }
  }
  context_propagate(context);
}
