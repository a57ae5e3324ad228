#include "utests/intel_runtime/runtime.h"

#include "support/bits.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static void check(struct context *context, cl_int status, const char *what) {
  if (status != CL_SUCCESS) {
    context_fail(context, NO_LOCATION, "Intel's runtime gives error %d for %s", status, what);
  }
}

struct text runtime_read_file(struct context *context, const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) {
    context_fail(context, NO_LOCATION, "cannot read %s: %s", path, strerror(errno));
  }
  struct text text = {.arena = &context->arena};
  char block[BUFSIZ];
  for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;) {
    text_append(&text, block, size);
  }
  fclose(file);
  return text;
}

const uint8_t *runtime_value(struct context *context, uint32_t argument, uint32_t size) {
  uint8_t *bytes = arena_allocate(&context->arena, size);
  uint32_t state = argument + 1;
  for (uint32_t index = 0; index < size; index++) {
    state = state * 0x2c9277b5 + 0xac564b05;
    bytes[index] = state >> 24;
  }
  return bytes;
}

void runtime_configure(const struct target *target, const char *capture_path) {
  setenv("NEOReadDebugKeys", "1", 1);
  // 1 writes a file. The other receivers need a GPU or open a socket.
  setenv("SetCommandStreamReceiver", "1", 1);
  setenv("ProductFamilyOverride", target->name, 1);
  setenv("AUBDumpCaptureFileName", capture_path, 1);
}

struct runtime runtime_open(struct context *context, const struct target *target,
                            const char *capture_path) {
  setenv("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/intel.icd", 1);
  runtime_configure(target, capture_path);
  struct runtime runtime;
  cl_platform_id platform;
  cl_int status;
  check(context, clGetPlatformIDs(1, &platform, NULL), "its platform");
  check(context, clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &runtime.device, NULL),
        "its device");
  runtime.context = clCreateContext(NULL, 1, &runtime.device, NULL, NULL, &status);
  check(context, status, "a context");
  runtime.queue = clCreateCommandQueue(runtime.context, runtime.device, 0, &status);
  check(context, status, "a queue");
  runtime.buffer = clCreateBuffer(runtime.context, CL_MEM_READ_WRITE, 4096, NULL, &status);
  check(context, status, "a buffer");
  return runtime;
}

void runtime_close(const struct runtime *runtime) {
  clReleaseMemObject(runtime->buffer);
  clReleaseCommandQueue(runtime->queue);
  clReleaseContext(runtime->context);
}

cl_program runtime_load(struct context *context, const struct runtime *runtime,
                        struct text binary) {
  const unsigned char *bytes = (const unsigned char *)binary.bytes;
  cl_int status;
  cl_program program = clCreateProgramWithBinary(runtime->context, 1, &runtime->device,
                                                 &binary.length, &bytes, NULL, &status);
  check(context, status, "the binary");
  status = clBuildProgram(program, 1, &runtime->device, "", NULL, NULL);
  size_t size = 0;
  clGetProgramBuildInfo(program, runtime->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = arena_allocate(&context->arena, size + 1);
  clGetProgramBuildInfo(program, runtime->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  if (*log) {
    context_fail(context, NO_LOCATION, "Intel's runtime says: %s", log);
  }
  check(context, status, "the build");
  return program;
}

static cl_mem create_image(struct context *context, const struct runtime *runtime,
                           const char *type_name) {
  static const struct {
    const char *name;
    cl_mem_object_type type;
  } types[] = {
      {"image1d_t", CL_MEM_OBJECT_IMAGE1D},
      {"image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY},
      {"image1d_buffer_t", CL_MEM_OBJECT_IMAGE1D_BUFFER},
      {"image2d_array_t", CL_MEM_OBJECT_IMAGE2D_ARRAY},
      {"image3d_t", CL_MEM_OBJECT_IMAGE3D},
  };
  cl_image_desc shape = {
      .image_type = CL_MEM_OBJECT_IMAGE2D,
      .image_width = RUNTIME_IMAGE_WIDTH,
      .image_height = RUNTIME_IMAGE_HEIGHT,
      .image_depth = 2,
      .image_array_size = 2,
  };
  for (size_t index = 0; type_name && index < ARRAY_LENGTH(types); index++) {
    if (strcmp(types[index].name, type_name) == 0) {
      shape.image_type = types[index].type;
    }
  }
  shape.buffer = shape.image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? runtime->buffer : NULL;
  cl_image_format format = {.image_channel_order = CL_RGBA, .image_channel_data_type = CL_FLOAT};
  cl_int status;
  cl_mem image = clCreateImage(runtime->context, CL_MEM_READ_WRITE, &format, &shape, NULL, &status);
  check(context, status, "an image");
  return image;
}

// Images and samplers stay until the process ends.
static cl_int set_argument(struct context *context, const struct runtime *runtime, cl_kernel handle,
                           uint32_t index, const struct object_argument *argument) {
  switch (argument->kind) {
  case OBJECT_ARGUMENT_VALUE:
    return clSetKernelArg(handle, index, argument->size,
                          runtime_value(context, index, argument->size));
  case OBJECT_ARGUMENT_LOCAL:
    return clSetKernelArg(handle, index, RUNTIME_LOCAL_SIZE, NULL);
  case OBJECT_ARGUMENT_IMAGE: {
    cl_mem image = create_image(context, runtime, argument->type_name);
    return clSetKernelArg(handle, index, sizeof image, &image);
  }
  case OBJECT_ARGUMENT_SAMPLER: {
    cl_sampler sampler =
        clCreateSampler(runtime->context, CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, NULL);
    return clSetKernelArg(handle, index, sizeof sampler, &sampler);
  }
  default:
    return clSetKernelArg(handle, index, sizeof runtime->buffer, &runtime->buffer);
  }
}

void runtime_enqueue(struct context *context, const struct runtime *runtime, cl_program program,
                     const struct object_kernel *kernel, const struct runtime_launch *launch) {
  const char *what = arena_format(&context->arena, "kernel '%s'", kernel->name);
  cl_int status;
  cl_kernel handle = clCreateKernel(program, kernel->name, &status);
  check(context, status, what);
  cl_uint count = 0;
  check(context, clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL), what);
  if (count != kernel->arguments.count) {
    context_fail(context, NO_LOCATION, "Intel's runtime sees %u arguments of %s, not %u", count,
                 what, kernel->arguments.count);
  }
  for (uint32_t index = 0; index < count; index++) {
    const struct object_argument *argument = &kernel->arguments.items[index];
    check(context, set_argument(context, runtime, handle, index, argument),
          arena_format(&context->arena, "argument %u of %s", index, what));
  }
  check(context,
        clEnqueueNDRangeKernel(runtime->queue, handle, launch->dimension_count,
                               launch->global_offset, launch->global_size, launch->local_size, 0,
                               NULL, NULL),
        arena_format(&context->arena, "a launch of %s", what));
  check(context, clFinish(runtime->queue), what);
  clReleaseKernel(handle);
}
