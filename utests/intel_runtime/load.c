// Has Intel's runtime load each zebin named, all for one target, and enqueue every kernel in it.
// With --rewrite, the runtime gets what our writer makes of what our reader found.
#include "support/bits.h"
#include "utests/intel_runtime/runtime.h"

#include <stdio.h>

struct job {
  struct runtime runtime;
  bool rewrites;
  unsigned kernel_count;
};

static void load(struct context *context, void *data) {
  struct job *job = data;
  struct text binary = runtime_read_file(context, context->subject);
  const struct object_program *object = object_read(context, text_string(&binary), binary.length);
  if (!job->runtime.buffer) {
    job->runtime = runtime_open(context, object->target, "/dev/null");
  }
  cl_program program =
      runtime_load(context, &job->runtime, job->rewrites ? object_write(context, object) : binary);
  VECTOR_EACH (kernel, &object->kernels) {
    struct runtime_launch launch = {.dimension_count = 3};
    for (unsigned dimension = 0; dimension < 3; dimension++) {
      launch.local_size[dimension] = MAX(kernel->required_size[dimension], 1);
      launch.global_size[dimension] = launch.local_size[dimension];
    }
    runtime_enqueue(context, &job->runtime, program, kernel, &launch);
    job->kernel_count++;
  }
  clReleaseProgram(program);
}

int main(int count, char **arguments) {
  struct job job = {.rewrites = count > 1 && strcmp(arguments[1], "--rewrite") == 0};
  int first = 1 + job.rewrites;
  if (first == count) {
    fputs("Usage: intel_runtime_load [--rewrite] ZEBIN...\n", stderr);
    return STATUS_BAD_USAGE;
  }
  int refused = 0;
  for (int index = first; index < count; index++) {
    struct context context;
    context_initialize(&context);
    context.subject = arguments[index];
    refused += context_run(&context, load, &job) != STATUS_SUCCESS;
    fputs(context_messages(&context), stderr);
    context_release(&context);
  }
  printf("%d loaded, %d refused, %u kernels enqueued\n", count - first - refused, refused,
         job.kernel_count);
  return refused ? STATUS_BAD_INPUT : STATUS_SUCCESS;
}
