// Checks a request as a driver would, and works out all that its work-groups share.
#include "sim/dispatch.h"

#include "sim/access.h"
#include "support/parallel.h"

enum {
  PAYLOAD_PADDING = 256,
  LARGEST_TYPE_ALIGNMENT = 128, // of long16
  PREFERRED_WORK_GROUP = 256,
};

struct launch {
  struct sim_program *program;
  const struct sim_request *request;
  struct sim_dispatch dispatch;
  struct sim_statistics statistics;
};

#define REFUSE(context, kernel, format, ...)                                                       \
  context_fail(context, NO_LOCATION, "cannot launch kernel '%s': " format, (kernel)->name,         \
               __VA_ARGS__)

static uint32_t largest_work_group(const struct sim_dispatch *dispatch) {
  uint32_t limit = dispatch->program->object->target->largest_work_group;
  uint32_t own = dispatch->kernel->largest_work_group;
  return own ? MIN(own, limit) : limit;
}

// The largest sizes that divide the range, the first dimension having first pick.
static void choose_local_size(struct sim_range *range, uint32_t room) {
  for (unsigned dimension = 0; dimension < 3; dimension++) {
    uint32_t size = room;
    while (range->global_size[dimension] % size != 0) {
      size--;
    }
    range->local_size[dimension] = size;
    room /= size;
  }
}

static void settle_range(struct context *context, struct sim_dispatch *dispatch) {
  const struct object_kernel *kernel = dispatch->kernel;
  struct sim_range *range = &dispatch->range;
  if (range->dimension_count < 1 || range->dimension_count > 3) {
    REFUSE(context, kernel, "a range has 1 to 3 dimensions, not %u", range->dimension_count);
  }
  for (unsigned dimension = range->dimension_count; dimension < 3; dimension++) {
    range->global_offset[dimension] = 0;
    range->global_size[dimension] = 1;
    range->local_size[dimension] = 1;
  }
  const uint32_t *required = kernel->required_size;
  uint32_t *local = range->local_size;
  uint32_t limit = largest_work_group(dispatch);
  if (local[0] == 0 && required[0] != 0) {
    memcpy(local, required, range->dimension_count * sizeof *local);
  } else if (local[0] == 0) {
    choose_local_size(range, MIN(limit, PREFERRED_WORK_GROUP));
  }
  if (required[0] != 0 && memcmp(local, required, sizeof range->local_size) != 0) {
    REFUSE(context, kernel, "it requires work-groups of %u x %u x %u, not %u x %u x %u",
           required[0], required[1], required[2], local[0], local[1], local[2]);
  }
  double work_items = (double)local[0] * local[1] * local[2];
  if (work_items < 1 || work_items > limit) {
    REFUSE(context, kernel, "a work-group has 1 to %u work-items, not %u x %u x %u", limit,
           local[0], local[1], local[2]);
  }
  double total = 1;
  for (unsigned dimension = 0; dimension < 3; dimension++) {
    // Both vendors' dispatch commands count in 32 bits.
    if (range->global_size[dimension] > UINT32_MAX) {
      REFUSE(context, kernel, "a global size is at most %u", UINT32_MAX);
    }
    dispatch->group_count[dimension] =
        divide_rounding_up(range->global_size[dimension], local[dimension]);
    total *= (double)range->global_size[dimension];
  }
  if (total > SIM_MOST_WORK_ITEMS) {
    REFUSE(context, kernel, "a launch has at most %llu work-items, not %.0f",
           (unsigned long long)SIM_MOST_WORK_ITEMS, total);
  }
  dispatch->threads_per_group = divide_rounding_up((uint64_t)work_items, kernel->lane_count);
}

static void check_kernel(struct context *context, const struct object_kernel *kernel) {
  if (kernel->lane_count == 0) {
    REFUSE(context, kernel, "the binary is damaged: a thread has %u lanes", kernel->lane_count);
  }
  VECTOR_EACH (field, &kernel->fields) {
    if ((uint64_t)field->offset + field->size > kernel->payload_size ||
        (field->kind == OBJECT_FIELD_ARGUMENT && field->index >= kernel->arguments.count)) {
      REFUSE(context, kernel, "the binary is damaged: its payload has no room at %u",
             field->offset);
    }
  }
}

static void check_arguments(struct context *context, const struct sim_request *request) {
  const struct object_kernel *kernel = request->kernel;
  if (request->argument_count != kernel->arguments.count) {
    REFUSE(context, kernel, "it takes %u argument%s, not %u", kernel->arguments.count,
           plural(kernel->arguments.count), request->argument_count);
  }
  for (uint32_t index = 0; index < request->argument_count; index++) {
    const struct object_argument *declared = &kernel->arguments.items[index];
    const struct sim_argument *given = &request->arguments[index];
    if (declared->kind == OBJECT_ARGUMENT_VALUE &&
        (!given->bytes || given->size < declared->size)) {
      REFUSE(context, kernel, "argument %u is a value of %u byte%s", index, declared->size,
             plural(declared->size));
    }
    if (declared->kind == OBJECT_ARGUMENT_LOCAL && given->size == 0) {
      REFUSE(context, kernel, "argument %u needs a size of local memory", index);
    }
    if (declared->kind == OBJECT_ARGUMENT_IMAGE && !given->image) {
      REFUSE(context, kernel, "argument %u is an image", index);
    }
    if (declared->kind == OBJECT_ARGUMENT_SAMPLER && !given->sampler) {
      REFUSE(context, kernel, "argument %u is a sampler", index);
    }
  }
}

static void lay_out_local_memory(struct context *context, struct sim_dispatch *dispatch) {
  const struct object_kernel *kernel = dispatch->kernel;
  uint32_t limit = dispatch->program->object->target->local_memory_size;
  uint64_t size = kernel->local_size;
  dispatch->local_offsets = ARENA_ARRAY(&context->arena, uint32_t, kernel->arguments.count);
  for (uint32_t index = 0; index < kernel->arguments.count; index++) {
    const struct object_argument *declared = &kernel->arguments.items[index];
    if (declared->kind == OBJECT_ARGUMENT_LOCAL) {
      size = align_up(size, is_power_of_two(declared->alignment) ? declared->alignment
                                                                 : LARGEST_TYPE_ALIGNMENT);
      dispatch->local_offsets[index] = size;
      size += MIN(dispatch->arguments[index].size, UINT32_MAX);
    }
  }
  if (size > limit) {
    REFUSE(context, kernel, "it needs %llu bytes of local memory, and the device has %u",
           (unsigned long long)size, limit);
  }
  dispatch->local_memory_size = size;
}

struct sim_region *sim_dispatch_allocate(struct context *context, struct sim_dispatch *dispatch,
                                         struct sim_allocation allocation) {
  VECTOR_PUSH(&context->arena, &dispatch->temporaries,
              sim_memory_allocate(context, dispatch->memory, allocation));
  return VECTOR_LAST(&dispatch->temporaries);
}

static bool prints(const struct object_kernel *kernel) {
  VECTOR_EACH (field, &kernel->fields) {
    if (field->kind == OBJECT_FIELD_PRINTF_BUFFER) {
      return true;
    }
  }
  return false;
}

void sim_open_printf_buffer(struct context *context, struct sim_dispatch *dispatch,
                            const void *header, size_t header_size) {
  if (prints(dispatch->kernel)) {
    const struct sim_region *region = sim_dispatch_allocate(
        context, dispatch,
        (struct sim_allocation){.name = "the printf buffer", .size = SIM_PRINTF_BUFFER_SIZE});
    memcpy(region->bytes, header, header_size);
    dispatch->printf_buffer = region->address;
  }
}

void sim_fail_printf_record(struct context *context, const struct sim_dispatch *dispatch) {
  context_fail(context, NO_LOCATION, "kernel '%s' left a malformed record in the printf buffer",
               dispatch->kernel->name);
}

static uint32_t host_thread_count(const struct sim_request *request) {
  // With these, work-groups are to run in the same order each time.
  const struct object_debug *debug = request->kernel->debug;
  if (request->seed || request->profile || prints(request->kernel) ||
      (debug && debug->frame.checks & OBJECT_CHECK_RACES)) {
    return 1;
  }
  return request->host_thread_count ? request->host_thread_count : parallel_processor_count();
}

static void run(struct context *context, void *data) {
  struct launch *launch = data;
  const struct sim_request *request = launch->request;
  struct sim_dispatch *dispatch = &launch->dispatch;
  check_kernel(context, request->kernel);
  check_arguments(context, request);
  settle_range(context, dispatch);
  lay_out_local_memory(context, dispatch);
  dispatch->code = sim_program_decode(context, launch->program, request->kernel);
  dispatch->accesses =
      launch->program->accesses[request->kernel - launch->program->object->kernels.items];

  if (request->profile) {
    const struct object_segment *segment =
        &launch->program->object->segments.items[request->kernel->code_segment];
    size_t count = segment->stored_size / SIM_PROFILE_STEP;
    *request->profile = (struct sim_profile){
        .costs = ARENA_ARRAY(&context->arena, struct sim_cost, count), .count = count};
  }
  uint64_t groups = sim_dispatch_group_total(dispatch);
  if (groups == 0) {
    return;
  }
  dispatch->slot_count = MIN(host_thread_count(request), groups) * dispatch->threads_per_group;
  dispatch->payload =
      sim_dispatch_allocate(context, dispatch,
                            (struct sim_allocation){
                                .name = "the kernel's arguments",
                                .size = align_up(request->kernel->payload_size, PAYLOAD_PADDING),
                                .is_read_only = true,
                            });
  dispatch->handles = ARENA_ARRAY(&context->arena, uint64_t, request->argument_count);
  const struct sim_core *core = launch->program->core;
  core->prepare(context, dispatch);
  sim_place_variables(context, dispatch);
  sim_payload_fill(dispatch, dispatch->range.local_size, dispatch->payload->bytes);
  uint64_t limit = request->instruction_limit;
  launch->statistics =
      sim_dispatch_run(context, dispatch, limit ? limit : SIM_DEFAULT_INSTRUCTION_LIMIT);
  if (dispatch->is_timed) {
    struct sim_residency residency = core->residency(dispatch);
    launch->statistics.occupancy = residency.threads;
    launch->statistics.estimated_cycles = sim_timing_estimate(&launch->statistics.load, residency);
  }
}

static void read_output(struct context *context, void *data) {
  const struct launch *launch = data;
  const struct sim_core *core = launch->program->core;
  if (launch->dispatch.printf_buffer && launch->request->output && core->read_printf_buffer) {
    core->read_printf_buffer(context, &launch->dispatch, launch->request->output);
  }
}

// What a kernel printed helps to explain its fault, which may have cut the last record short.
static void read_output_after_fault(struct launch *launch) {
  struct context unheard;
  context_initialize(&unheard);
  context_run(&unheard, read_output, launch);
  context_release(&unheard);
}

struct sim_statistics sim_launch(struct context *context, struct sim_program *program,
                                 const struct sim_request *request) {
  struct launch launch = {
      .program = program,
      .request = request,
      .dispatch = {.request = request,
                   .program = program,
                   .kernel = request->kernel,
                   .memory = program->memory,
                   .arguments = request->arguments,
                   .is_timed = request->is_timed || request->profile,
                   .profile = request->profile,
                   .range = request->range},
  };
  if (context_run(context, run, &launch) == STATUS_SUCCESS) {
    context_run(context, read_output, &launch);
  } else {
    read_output_after_fault(&launch);
  }
  VECTOR_EACH (region, &launch.dispatch.temporaries) {
    sim_memory_free(*region);
  }
  context_propagate(context);
  return launch.statistics;
}
