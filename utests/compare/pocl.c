#include "support/file.h"
#include "utests/compare/trial.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

struct pocl {
  cl_context context;
  cl_command_queue queue;
  cl_program program;
};

static void check(struct context *context, cl_int status, const char *step) {
  if (status != CL_SUCCESS) {
    context_fail(context, NO_LOCATION, "PoCL gives error %d when it is to %s", status, step);
  }
}

static cl_device_id find_device(struct context *context) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  clGetPlatformIDs(16, platforms, &count);
  for (cl_uint index = 0; index < count && index < 16; index++) {
    char name[256] = "";
    cl_device_id device;
    clGetPlatformInfo(platforms[index], CL_PLATFORM_NAME, sizeof name, name, NULL);
    if (strcmp(name, "Portable Computing Language") == 0 &&
        clGetDeviceIDs(platforms[index], CL_DEVICE_TYPE_CPU, 1, &device, NULL) == CL_SUCCESS) {
      return device;
    }
  }
  context_fail(context, NO_LOCATION, "PoCL is not installed");
}

struct pocl *pocl_build(struct context *context, const char *path, const char *options) {
  cl_device_id device = find_device(context);
  const char *source = file_read(context, path).bytes;
  struct pocl *pocl = ARENA_NEW(&context->arena, struct pocl);
  cl_int status;
  pocl->context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(context, status, "make a context");
  pocl->queue = clCreateCommandQueue(pocl->context, device, 0, &status);
  check(context, status, "make a queue");
  pocl->program = clCreateProgramWithSource(pocl->context, 1, &source, NULL, &status);
  check(context, status, "take the source");
  check(context, clBuildProgram(pocl->program, 1, &device, options, NULL, NULL), "build");
  return pocl;
}

// PoCL's device is the host, so it works on `bytes` in place.
static cl_mem make_memory(struct context *context, const struct pocl *pocl,
                          const struct trial_argument *argument, void *bytes) {
  cl_int status;
  cl_image_format format = {CL_RGBA, argument->is_float ? CL_FLOAT : CL_UNSIGNED_INT32};
  cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                         .image_width = argument->side,
                         .image_height = argument->side};
  cl_mem memory =
      argument->side
          ? clCreateImage(pocl->context, CL_MEM_USE_HOST_PTR, &format, &shape, bytes, &status)
          : clCreateBuffer(pocl->context, CL_MEM_USE_HOST_PTR, argument->size, bytes, &status);
  check(context, status, "make a buffer or an image");
  return memory;
}

trial_outcome pocl_run(struct context *context, struct pocl *pocl, const struct trial *trial) {
  enum { MARGIN = 1 << 16 }; // for reads past an image through a sampler that does not clamp
  uint32_t count = trial->kernel->arguments.count;
  trial_outcome outcome = ARENA_ARRAY(&context->arena, uint8_t *, count);
  cl_mem *memories = ARENA_ARRAY(&context->arena, cl_mem, count);
  cl_int status;
  cl_kernel kernel = clCreateKernel(pocl->program, trial->kernel->name, &status);
  check(context, status, "find a kernel");
  for (uint32_t index = 0; index < count; index++) {
    const struct trial_argument *argument = &trial->arguments[index];
    enum object_argument_kind kind = argument->declared->kind;
    if (kind == OBJECT_ARGUMENT_VALUE || kind == OBJECT_ARGUMENT_LOCAL) {
      status = clSetKernelArg(kernel, index, argument->size, argument->bytes);
    } else {
      uint8_t *bytes = arena_allocate_aligned(&context->arena, argument->size + 2 * MARGIN, 256);
      bytes = memcpy(bytes + MARGIN, argument->bytes, argument->size);
      outcome[index] = trial_is_writable(argument) ? bytes : NULL;
      memories[index] = make_memory(context, pocl, argument, bytes);
      status = clSetKernelArg(kernel, index, sizeof(cl_mem), &memories[index]);
    }
    check(context, status, "set an argument");
  }
  const struct sim_range *range = &trial->range;
  size_t global[] = {range->global_size[0], range->global_size[1], range->global_size[2]};
  size_t local[] = {range->local_size[0], range->local_size[1], range->local_size[2]};
  check(context,
        clEnqueueNDRangeKernel(pocl->queue, kernel, range->dimension_count, NULL, global, local, 0,
                               NULL, NULL),
        "launch");
  check(context, clFinish(pocl->queue), "finish");
  for (uint32_t index = 0; index < count; index++) {
    if (memories[index]) {
      clReleaseMemObject(memories[index]);
    }
  }
  clReleaseKernel(kernel);
  return outcome;
}
