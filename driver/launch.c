// A kernel on one device: its work-groups, and running it.
#include "driver/driver.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct launch {
  cl_kernel kernel; // a clone, which keeps the arguments as they were when it was enqueued
  const struct cru_program *program;
  struct cru_request request;
};

// With no device, the program must have only one.
static cl_int describe(cl_kernel kernel, cl_device_id device,
                       const struct cru_kernel **description) {
  if (!driver_is(kernel, DRIVER_KERNEL)) {
    return CL_INVALID_KERNEL;
  }
  const struct driver_build *build = device || kernel->program->devices.count == 1
                                         ? driver_executable(kernel->program, device)
                                         : NULL;
  *description = build ? cru_find_kernel(build->result, kernel->description->name) : NULL;
  return *description ? CL_SUCCESS : CL_INVALID_DEVICE;
}

static uint64_t local_memory_size(cl_kernel kernel, const struct cru_kernel *description) {
  uint64_t size = description->local_size;
  for (size_t index = 0; index < description->parameter_count; index++) {
    const struct cru_parameter *parameter = &description->parameters[index];
    if (parameter->kind == CRU_PARAMETER_LOCAL && kernel->arguments[index].is_set) {
      size = roundup(size, MAX(parameter->alignment, 1)) +
             MIN(kernel->arguments[index].size, UINT32_MAX);
    }
  }
  return size;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info name, DRIVER_QUERY) {
  const struct cru_kernel *description;
  cl_int error = describe(kernel, device, &description);
  if (error) {
    return error;
  }
  const uint32_t *required = description->required_size;
  switch (name) {
  case CL_KERNEL_WORK_GROUP_SIZE:
    return ANSWER(size_t, description->largest_work_group);
  case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
    return ANSWER(size_t, required[0], required[1], required[2]);
  case CL_KERNEL_LOCAL_MEM_SIZE:
    return ANSWER(cl_ulong, local_memory_size(kernel, description));
  case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
    return ANSWER(size_t, description->simd_width);
  case CL_KERNEL_PRIVATE_MEM_SIZE:
    return ANSWER(cl_ulong, ((cl_ulong)description->scratch_size + description->private_size) /
                                description->simd_width);
  default:
    return CL_INVALID_VALUE;
  }
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name,
                               size_t input_size, const void *input, DRIVER_QUERY) {
  const struct cru_kernel *description;
  cl_int error = describe(kernel, device, &description);
  if (error) {
    return error;
  }
  size_t width = description->simd_width;
  size_t sizes[3] = {1, 1, 1};
  bool has_sizes =
      input && input_size && input_size <= sizeof sizes && input_size % sizeof *sizes == 0;
  if (has_sizes) {
    memcpy(sizes, input, input_size);
  }
  size_t most_sub_groups = howmany(description->largest_work_group, width);
  switch (name) {
  case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
    return has_sizes ? ANSWER(size_t, width) : CL_INVALID_VALUE;
  case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
    return has_sizes ? ANSWER(size_t, howmany(sizes[0] * sizes[1] * sizes[2], width))
                     : CL_INVALID_VALUE;
  case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
    if (!has_sizes || input_size != sizeof *sizes || (value && capacity < sizeof *sizes)) {
      return CL_INVALID_VALUE;
    }
    sizes[0] = sizes[0] <= description->largest_work_group / width ? sizes[0] * width : 0;
    sizes[1] = sizes[2] = sizes[0] != 0;
    return ANSWER_BYTES(sizes,
                        value ? MIN(capacity / sizeof *sizes, 3) * sizeof *sizes : sizeof sizes);
  case CL_KERNEL_MAX_NUM_SUB_GROUPS:
    return ANSWER(size_t, most_sub_groups);
  case CL_KERNEL_COMPILE_NUM_SUB_GROUPS:
    return ANSWER(size_t, 0);
  default:
    return CL_INVALID_VALUE;
  }
}

// Whether a launch of that kernel has already faulted at just these places.
static bool is_repeat(cl_kernel kernel, const char *message) {
  uint64_t hash = XXH3_64bits(kernel->description->name, strlen(kernel->description->name));
  bool has_places = false;
  for (const char *error = message; (error = strstr(error, ": error: ")); error++) {
    const char *line = memrchr(message, '\n', error - message);
    line = line ? line : message;
    hash = XXH3_64bits_withSeed(line, error - line, hash);
    has_places = true;
  }
  cl_context context = kernel->object.context;
  size_t count = sizeof context->printed_faults / sizeof *context->printed_faults;
  return has_places && atomic_exchange(&context->printed_faults[hash % count], hash) == hash;
}

static void report_fault(cl_kernel kernel, const char *message) {
  cl_context context = kernel->object.context;
  if (!is_repeat(kernel, message)) {
    fprintf(stderr, "%s%s", strstr(message, ": error: ") ? "" : "cruller: ", message);
  }
  if (context->notify) {
    context->notify(message, NULL, 0, context->notify_data);
  }
  // This is how `cruller exec` learns of it, from whichever process.
  const char *path = driver_platform()->fault_path;
  int descriptor = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
  if (descriptor >= 0) {
    dprintf(descriptor, "%s", message);
    close(descriptor);
  }
}

// GPUs do not enforce CL_MEM_READ_ONLY, and hashcat clears such buffers with a kernel. So a write
// is a fault only where the kernel too has declared that it makes none, or checks are asked for.
static bool is_read_only(cl_mem memory, const struct cru_parameter *parameter) {
  const char *qualifiers = parameter->type_qualifiers;
  return (memory->flags & CL_MEM_READ_ONLY) &&
         (driver_platform()->checks || parameter->kind != CRU_PARAMETER_GLOBAL ||
          (qualifiers && strstr(qualifiers, "const")));
}

static cl_int run(void *data) {
  struct launch *launch = data;
  cl_kernel kernel = launch->kernel;
  size_t count = kernel->description->parameter_count;
  struct cru_argument *arguments = calloc(count + 1, sizeof *arguments);
  if (!arguments) {
    return CL_OUT_OF_HOST_MEMORY;
  }
  for (size_t index = 0; index < count; index++) {
    const struct driver_argument *given = &kernel->arguments[index];
    cl_mem memory = given->memory;
    arguments[index] =
        memory
            ? (struct cru_argument){.data = memory->bytes,
                                    .size = memory->size,
                                    .is_read_only = is_read_only(
                                        memory, &kernel->description->parameters[index]),
                                    .image = memory->type == CL_MEM_OBJECT_BUFFER ? NULL
                                                                                  : &memory->image}
            : (struct cru_argument){
                  .data = given->value, .size = given->size, .sampler = &given->sampler};
  }
  launch->request.arguments = arguments;
  launch->request.argument_count = count;
  const struct cru_result *result = cru_launch(launch->program, &launch->request);
  if (*result->output) {
    fputs(result->output, stdout);
    fflush(stdout);
  }
  cl_int status = result->status == CRU_SUCCESS         ? CL_COMPLETE
                  : result->status == CRU_OUT_OF_MEMORY ? CL_OUT_OF_HOST_MEMORY
                                                        : CL_OUT_OF_RESOURCES;
  if (status == CL_OUT_OF_RESOURCES) {
    report_fault(kernel, result->log);
  }
  cru_free_result(result);
  free(arguments);
  return status;
}

static cl_int check_range(cl_device_id device, const struct driver_build *build,
                          const struct cru_kernel *description, struct cru_request *request) {
  bool needs_uniform_groups = !build->allows_partial_groups || description->needs_uniform_groups;
  uint64_t work_items = 1;
  double total = 1;
  for (unsigned dimension = 0; dimension < 3; dimension++) {
    uint64_t global = request->global_size[dimension];
    uint32_t local = request->local_size[dimension];
    uint32_t required = description->required_size[dimension];
    if (global > UINT32_MAX || request->global_offset[dimension] > UINT64_MAX - global) {
      return global > UINT32_MAX ? CL_INVALID_GLOBAL_WORK_SIZE : CL_INVALID_GLOBAL_OFFSET;
    }
    if ((required && local != required) || (local && needs_uniform_groups && global % local != 0)) {
      return CL_INVALID_WORK_GROUP_SIZE;
    }
    if (local > device->target.largest_work_group) {
      return CL_INVALID_WORK_ITEM_SIZE;
    }
    work_items *= local;
    total *= (double)global;
  }
  if (total > CRU_MOST_WORK_ITEMS) {
    return CL_INVALID_GLOBAL_WORK_SIZE;
  }
  return work_items > description->largest_work_group ? CL_INVALID_WORK_GROUP_SIZE : CL_SUCCESS;
}

static cl_int check_arguments(cl_kernel kernel, cl_device_id device,
                              const struct cru_kernel *description) {
  for (size_t index = 0; index < description->parameter_count; index++) {
    const struct driver_argument *argument = &kernel->arguments[index];
    if (!argument->is_set || (argument->memory && argument->memory->object.references == 0)) {
      return CL_INVALID_KERNEL_ARGS;
    }
  }
  return local_memory_size(kernel, description) > device->target.local_memory_size
             ? CL_OUT_OF_RESOURCES
             : CL_SUCCESS;
}

static cl_int enqueue(cl_command_queue queue, cl_command_type type, cl_kernel kernel,
                      cl_uint dimension_count, const size_t *offset, const size_t *global,
                      const size_t *local, DRIVER_EVENTS) {
  if (!driver_is(queue, DRIVER_QUEUE) || !driver_is(kernel, DRIVER_KERNEL)) {
    return driver_is(queue, DRIVER_QUEUE) ? CL_INVALID_KERNEL : CL_INVALID_COMMAND_QUEUE;
  }
  const struct driver_build *build = driver_executable(kernel->program, queue->device);
  if (queue->object.context != kernel->object.context || !build) {
    return queue->object.context != kernel->object.context ? CL_INVALID_CONTEXT
                                                           : CL_INVALID_PROGRAM_EXECUTABLE;
  }
  if (dimension_count < 1 || dimension_count > 3) {
    return CL_INVALID_WORK_DIMENSION;
  }
  const struct cru_kernel *description = cru_find_kernel(build->result, kernel->description->name);
  struct launch launch = {
      .program = build->result,
      .request = {.kernel = description->name,
                  .dimension_count = dimension_count,
                  .global_size = {1, 1, 1},
                  .local_size = {1, 1, 1},
                  .thread_count = driver_platform()->thread_count,
                  .instruction_limit = driver_platform()->instruction_limit,
                  .seed = driver_platform()->seed,
                  .suppressions = driver_platform()->suppressions},
  };
  for (cl_uint dimension = 0; dimension < dimension_count; dimension++) {
    if (local && local[dimension] == 0) {
      return CL_INVALID_WORK_GROUP_SIZE;
    }
    launch.request.global_offset[dimension] = offset ? offset[dimension] : 0;
    launch.request.global_size[dimension] = global ? global[dimension] : 0;
    launch.request.local_size[dimension] =
        local ? MIN(local[dimension], UINT32_MAX) : description->required_size[dimension];
  }
  cl_int error = check_arguments(kernel, queue->device, description);
  error = error ? error : check_range(queue->device, build, description, &launch.request);
  launch.kernel = error ? NULL : clCloneKernel(kernel, &error);
  if (!error) {
    launch.kernel->is_enqueued = true;
    for (size_t index = 0; index < description->parameter_count; index++) {
      driver_hold(launch.kernel->arguments[index].memory);
    }
    kernel->program->launch_count++;
    kernel->program->kernel_count--;
    error = driver_enqueue(queue,
                           &(struct driver_command){.type = type,
                                                    .run = run,
                                                    .data = &launch,
                                                    .data_size = sizeof launch,
                                                    .objects = {launch.kernel}},
                           EVENTS);
    driver_drop(launch.kernel);
  }
  return error;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimension_count,
                              const size_t *offset, const size_t *global, const size_t *local,
                              DRIVER_EVENTS) {
  return enqueue(queue, CL_COMMAND_NDRANGE_KERNEL, kernel, dimension_count, offset, global, local,
                 EVENTS);
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, DRIVER_EVENTS) {
  const size_t one = 1;
  return enqueue(queue, CL_COMMAND_TASK, kernel, 1, NULL, &one, &one, EVENTS);
}
