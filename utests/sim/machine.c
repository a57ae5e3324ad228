#include "utests/sim/machine.h"
#include "utests/succeed.h"

#include <check.h>

void machine_start(struct machine *machine) {
  *machine = (struct machine){.work_item_count = 64, .group_size = 64};
  context_initialize(&machine->context);
  machine->output.arena = &machine->context.arena;
  machine->buffer = sim_memory_allocate(
      &machine->context, &machine->memory,
      (struct sim_allocation){.name = "the buffer", .size = MACHINE_BUFFER_SIZE});
  machine->arguments[0] =
      (struct sim_argument){.address = machine->buffer->address, .size = MACHINE_BUFFER_SIZE};
}

void machine_stop(struct machine *machine) {
  sim_memory_release(&machine->memory);
  context_release(&machine->context);
}

static void launch(struct context *context, void *data) {
  struct machine *machine = data;
  const struct object_kernel *kernel = &machine->program->kernels.items[machine->kernel];
  struct sim_request request = {
      .kernel = kernel,
      .arguments = machine->arguments,
      .argument_count = kernel->arguments.count,
      .range = {.dimension_count = 1,
                .global_size = {machine->work_item_count},
                .local_size = {machine->group_size}},
      .output = &machine->output,
      .is_timed = true,
      .instruction_limit = 1 << 20,
  };
  machine->statistics =
      sim_launch(context, sim_program_load(context, &machine->memory, machine->program), &request);
}

const char *machine_run(struct machine *machine) {
  struct context *context = &machine->context;
  context->status = STATUS_SUCCESS;
  context->log = (struct text){.arena = &context->arena};
  enum status status = context_run(context, launch, machine);
  ck_assert_int_ne(status, STATUS_INTERNAL_ERROR);
  return status == STATUS_SUCCESS ? NULL : context_messages(context);
}

static void read_binary(struct context *context, void *data) {
  struct machine *machine = data;
  if (machine->program) {
    machine->output = object_write(context, machine->program);
  }
  machine->program = object_read(context, machine->output.bytes, machine->output.length);
  machine->output = (struct text){.arena = &context->arena};
}

void machine_load(struct machine *machine) {
  succeed(&machine->context, read_binary, machine);
}
