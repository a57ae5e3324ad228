#include "utests/stdlib/evaluate.h"

#include "api/compile.h"
#include "sim/launch.h"

#include <check.h>

struct evaluation {
  const struct target *target;
  const char *body;
  struct sample *samples;
  uint32_t count;
  struct sim_memory memory;
};

static const char kernel_format[] = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                                    "#define ARGUMENT(type, index) (*(global type *)&at[index])\n"
                                    "#define RESULT(type) ARGUMENT(type, 3)\n"
                                    "kernel void evaluate(global ulong *samples) {\n"
                                    "  global ulong *at = samples + 4 * get_global_id(0);\n"
                                    "  %s\n"
                                    "}\n";

static void compile_and_run(struct context *context, void *data) {
  struct evaluation *evaluation = data;
  const char *source = arena_format(&context->arena, kernel_format, evaluation->body);
  struct text binary =
      api_compile(context, &(struct api_build){.request = {.target = evaluation->target,
                                                           .name = "evaluate.cl",
                                                           .source = source,
                                                           .source_length = strlen(source)},
                                               .settings.verifies = true});
  const struct object_program *object = object_read(context, binary.bytes, binary.length);
  struct sim_program *program = sim_program_load(context, &evaluation->memory, object);
  uint64_t size = evaluation->count * sizeof(struct sample);
  struct sim_region *buffer = sim_memory_allocate(
      context, &evaluation->memory, (struct sim_allocation){.name = "samples", .size = size});
  memcpy(buffer->bytes, evaluation->samples, size);
  sim_launch(context, program,
             &(struct sim_request){
                 .kernel = &object->kernels.items[0],
                 .arguments = &(struct sim_argument){.address = buffer->address, .size = size},
                 .argument_count = 1,
                 .range = {.dimension_count = 1,
                           .global_size = {evaluation->count, 1, 1},
                           .local_size = {64, 1, 1}},
                 .host_thread_count = 1});
  memcpy(evaluation->samples, buffer->bytes, size);
}

void evaluate(const struct target *target, const char *body, struct sample *samples,
              uint32_t count) {
  struct evaluation evaluation = {
      .target = target, .body = body, .samples = samples, .count = count};
  struct context context;
  context_initialize(&context);
  if (context_run(&context, compile_and_run, &evaluation) != STATUS_SUCCESS) {
    ck_abort_msg("%s: %s\n%.1000s", target->name, body, context_messages(&context));
  }
  sim_memory_release(&evaluation.memory);
  context_release(&context);
}
