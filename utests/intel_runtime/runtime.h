// Intel's OpenCL runtime with no GPU. It does all that it would for one, and writes the commands
// and memory to a file instead of running them.
#ifndef UTESTS_INTEL_RUNTIME_RUNTIME_H
#define UTESTS_INTEL_RUNTIME_RUNTIME_H

#define CL_TARGET_OPENCL_VERSION 120

#include "object/program.h"

#include <CL/cl.h>

struct runtime {
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
  cl_mem buffer;
};

struct runtime_launch {
  cl_uint dimension_count;
  size_t global_offset[3];
  size_t global_size[3];
  size_t local_size[3];
};

// What the launches give for arguments.
enum { RUNTIME_LOCAL_SIZE = 52, RUNTIME_IMAGE_WIDTH = 6, RUNTIME_IMAGE_HEIGHT = 5 };
// The bytes of a value. No run of 8 comes twice.
const uint8_t *runtime_value(struct context *context, uint32_t argument, uint32_t size);

// Sets the environment, which the runtime reads when it is loaded.
void runtime_configure(const struct target *target, const char *capture_path);

// These fail with what the runtime refused. A process opens the runtime only once.
struct runtime runtime_open(struct context *context, const struct target *target,
                            const char *capture_path);
// The capture file is whole after this.
void runtime_close(const struct runtime *runtime);
// Fails unless the build log is empty.
cl_program runtime_load(struct context *context, const struct runtime *runtime, struct text binary);
// Also fails if the runtime sees other arguments than `kernel` has.
void runtime_enqueue(struct context *context, const struct runtime *runtime, cl_program program,
                     const struct object_kernel *kernel, const struct runtime_launch *launch);

struct text runtime_read_file(struct context *context, const char *path);

#endif
