// Creating programs, and what they say of themselves.
#include "driver/driver.h"

void driver_clear_build(struct driver_build *build) {
  free(build->options);
  free(build->log);
  cru_free_program(build->result);
  *build = (struct driver_build){.status = CL_BUILD_NONE};
}

static void destroy(void *object) {
  cl_program program = object;
  for (cl_uint index = 0; index < program->devices.count; index++) {
    driver_clear_build(&program->builds[index]);
  }
  for (struct driver_retired *next; program->retired; program->retired = next) {
    next = program->retired->next;
    cru_free_program(program->retired->result);
    free(program->retired);
  }
  free(program->source);
}

cl_program driver_create_program(cl_context context, const struct driver_devices *devices) {
  cl_program program = driver_create(DRIVER_PROGRAM, sizeof *program, context, destroy);
  for (cl_uint index = 0; program && index < devices->count; index++) {
    program->devices = *devices;
    program->builds[index].status = CL_BUILD_NONE;
  }
  return program;
}

// A length that counts the string's NUL is a common slip, which drivers forgive. A NUL with text
// after it stays, for the compiler to refuse.
static size_t length_of(const char **strings, const size_t *lengths, cl_uint index) {
  size_t length = lengths && lengths[index] ? lengths[index] : strlen(strings[index]);
  while (length && !strings[index][length - 1]) {
    length--;
  }
  return length;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *error_out) {
  if (!driver_is(context, DRIVER_CONTEXT) || count == 0 || !strings) {
    return driver_fail(driver_is(context, DRIVER_CONTEXT) ? CL_INVALID_VALUE : CL_INVALID_CONTEXT,
                       error_out);
  }
  size_t size = 0;
  for (cl_uint index = 0; index < count; index++) {
    if (!strings[index]) {
      return driver_fail(CL_INVALID_VALUE, error_out);
    }
    size += length_of(strings, lengths, index);
  }
  cl_program program = driver_create_program(context, &context->devices);
  char *end = program ? calloc(1, size + 1) : NULL;
  if (!end) {
    return driver_created(program, CL_OUT_OF_HOST_MEMORY, error_out);
  }
  program->source = end;
  program->source_size = size;
  for (cl_uint index = 0; index < count; index++) {
    end = mempcpy(end, strings[index], length_of(strings, lengths, index));
  }
  return driver_created(program, CL_SUCCESS, error_out);
}

static bool is_library(struct cru_bytes binary) {
  return binary.size > DRIVER_LIBRARY_MARK_SIZE &&
         memcmp((const char *)binary.data + binary.size - DRIVER_LIBRARY_MARK_SIZE,
                DRIVER_LIBRARY_MARK, DRIVER_LIBRARY_MARK_SIZE) == 0;
}

static cl_int load_binary(cl_program program, cl_device_id device, struct cru_bytes binary) {
  if (!binary.data || binary.size == 0) {
    return CL_INVALID_VALUE;
  }
  struct driver_build *build = &program->builds[driver_find_device(&program->devices, device)];
  driver_clear_build(build);
  build->result = cru_load(binary);
  const char *target = build->result->target;
  build->type = target               ? CL_PROGRAM_BINARY_TYPE_EXECUTABLE
                : is_library(binary) ? CL_PROGRAM_BINARY_TYPE_LIBRARY
                                     : CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
  if (build->result->status == CRU_OUT_OF_MEMORY) {
    return CL_OUT_OF_HOST_MEMORY;
  }
  return build->result->status == CRU_SUCCESS &&
                 (!target || strcmp(target, device->target.name) == 0 ||
                  strcmp(target, device->target.binary_name) == 0)
             ? CL_SUCCESS
             : CL_INVALID_BINARY;
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *error_out) {
  struct driver_devices chosen;
  cl_int error = !driver_is(context, DRIVER_CONTEXT) ? CL_INVALID_CONTEXT
                 : !devices || !lengths || !binaries
                     ? CL_INVALID_VALUE
                     : driver_choose_devices(&context->devices, count, devices, &chosen);
  cl_program program = error ? NULL : driver_create_program(context, &chosen);
  for (cl_uint index = 0; program && index < count; index++) {
    cl_int status =
        load_binary(program, devices[index],
                    (struct cru_bytes){.data = binaries[index], .size = lengths[index]});
    error = error ? error : status;
    if (statuses) {
      statuses[index] = status;
    }
  }
  return driver_created(program, error, error_out);
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint count,
                                             const cl_device_id *devices, const char *names,
                                             cl_int *error_out) {
  (void)names; // there are none
  struct driver_devices chosen;
  cl_int error = driver_is(context, DRIVER_CONTEXT)
                     ? driver_choose_devices(&context->devices, count, devices, &chosen)
                     : CL_INVALID_CONTEXT;
  return driver_fail(error ? error : CL_INVALID_VALUE, error_out);
}

// An executable binary needs no build.
const struct driver_build *driver_executable(cl_program program, cl_device_id device) {
  for (cl_uint index = 0; index < program->devices.count; index++) {
    const struct driver_build *build = &program->builds[index];
    if ((!device || device == program->devices.items[index]) &&
        (build->status == CL_BUILD_SUCCESS || build->status == CL_BUILD_NONE) &&
        build->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
      return build;
    }
  }
  return NULL;
}

static cl_int answer_binaries(cl_program program, cl_program_info name, DRIVER_QUERY) {
  size_t sizes[DRIVER_MOST_DEVICES] = {0};
  size_t answer_size = program->devices.count * sizeof *sizes;
  bool copies = name == CL_PROGRAM_BINARIES && value;
  if (copies && capacity < answer_size) {
    return CL_INVALID_VALUE;
  }
  for (cl_uint index = 0; index < program->devices.count; index++) {
    const struct cru_program *result = program->builds[index].result;
    sizes[index] = result ? result->binary.size : 0;
    if (copies && result && ((void **)value)[index]) {
      memcpy(((void **)value)[index], result->binary.data, sizes[index]);
    }
  }
  return driver_answer(sizes, answer_size, capacity, copies ? NULL : value, size_out);
}

static cl_int answer_kernel_names(const struct cru_program *result, DRIVER_QUERY) {
  size_t size = 1;
  for (size_t index = 0; index < result->kernel_count; index++) {
    size += strlen(result->kernels[index].name) + 1;
  }
  char *names = calloc(1, size);
  char *end = names;
  for (size_t index = 0; names && index < result->kernel_count; index++) {
    end = stpcpy(stpcpy(end, index ? ";" : ""), result->kernels[index].name);
  }
  cl_int error = names ? ANSWER_STRING(names) : CL_OUT_OF_HOST_MEMORY;
  free(names);
  return error;
}

static cl_int answer_for_program(cl_program program, cl_program_info name, DRIVER_QUERY) {
  const struct driver_build *executable = driver_executable(program, NULL);
  switch (name) {
  case CL_PROGRAM_REFERENCE_COUNT:
    return ANSWER(cl_uint, program->object.references);
  case CL_PROGRAM_CONTEXT:
    return ANSWER(cl_context, program->object.context);
  case CL_PROGRAM_NUM_DEVICES:
    return ANSWER(cl_uint, program->devices.count);
  case CL_PROGRAM_DEVICES:
    return ANSWER_BYTES(program->devices.items, program->devices.count * sizeof(cl_device_id));
  case CL_PROGRAM_SOURCE:
    return ANSWER_STRING(program->source ? program->source : "");
  case CL_PROGRAM_IL:
    return ANSWER_NOTHING();
  case CL_PROGRAM_BINARY_SIZES:
  case CL_PROGRAM_BINARIES:
    return answer_binaries(program, name, capacity, value, size_out);
  case CL_PROGRAM_NUM_KERNELS:
    return executable ? ANSWER(size_t, executable->result->kernel_count)
                      : CL_INVALID_PROGRAM_EXECUTABLE;
  case CL_PROGRAM_KERNEL_NAMES:
    return executable ? answer_kernel_names(executable->result, capacity, value, size_out)
                      : CL_INVALID_PROGRAM_EXECUTABLE;
  case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
  case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
    return ANSWER(cl_bool, CL_FALSE);
  default:
    return CL_INVALID_VALUE;
  }
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, DRIVER_QUERY) {
  if (!driver_is(program, DRIVER_PROGRAM)) {
    return CL_INVALID_PROGRAM;
  }
  pthread_mutex_lock(&program->object.context->lock);
  cl_int error = answer_for_program(program, name, capacity, value, size_out);
  pthread_mutex_unlock(&program->object.context->lock);
  return error;
}

static size_t variable_size(const struct cru_program *result) {
  size_t size = 0;
  for (size_t index = 0; result && index < result->segment_count; index++) {
    size += result->segments[index].kind == CRU_SEGMENT_GLOBAL ? result->segments[index].size : 0;
  }
  return size;
}

static cl_int answer_for_build(const struct driver_build *build, cl_program_build_info name,
                               DRIVER_QUERY) {
  switch (name) {
  case CL_PROGRAM_BUILD_STATUS:
    return ANSWER(cl_build_status, build->status);
  case CL_PROGRAM_BUILD_OPTIONS:
    return ANSWER_STRING(build->options ? build->options : "");
  case CL_PROGRAM_BUILD_LOG:
    return ANSWER_STRING(build->log ? build->log : "");
  case CL_PROGRAM_BINARY_TYPE:
    return ANSWER(cl_program_binary_type, build->type);
  case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
    return ANSWER(size_t, variable_size(build->result));
  default:
    return CL_INVALID_VALUE;
  }
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                             DRIVER_QUERY) {
  if (!driver_is(program, DRIVER_PROGRAM)) {
    return CL_INVALID_PROGRAM;
  }
  int index = driver_find_device(&program->devices, device);
  if (index < 0) {
    return CL_INVALID_DEVICE;
  }
  pthread_mutex_lock(&program->object.context->lock);
  cl_int error = answer_for_build(&program->builds[index], name, capacity, value, size_out);
  pthread_mutex_unlock(&program->object.context->lock);
  return error;
}
