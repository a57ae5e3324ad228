// Kernel objects, their arguments, and what they say of themselves.
#include "driver/driver.h"

#include <stdio.h>

static void clear_argument(struct driver_argument *argument) {
  free(argument->value);
  driver_unwatch(argument->memory);
}

static void destroy(void *object) {
  cl_kernel kernel = object;
  for (size_t index = 0; kernel->arguments && index < kernel->description->parameter_count;
       index++) {
    driver_drop(kernel->is_enqueued ? kernel->arguments[index].memory : NULL);
    clear_argument(&kernel->arguments[index]);
  }
  free(kernel->arguments);
  --*(kernel->is_enqueued ? &kernel->program->launch_count : &kernel->program->kernel_count);
  driver_drop(kernel->program);
}

static cl_kernel create(cl_program program, const struct cru_kernel *description,
                        cl_int *error_out) {
  cl_kernel kernel = driver_create(DRIVER_KERNEL, sizeof *kernel, program->object.context, destroy);
  if (kernel) {
    program->kernel_count++;
    kernel->program = driver_hold(program);
    kernel->description = description;
    kernel->arguments = calloc(description->parameter_count + 1, sizeof *kernel->arguments);
  }
  return driver_created(kernel, kernel && kernel->arguments ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY,
                        error_out);
}

static bool is_alike(const struct cru_kernel *first, const struct cru_kernel *second) {
  if (!second || first->parameter_count != second->parameter_count) {
    return false;
  }
  for (size_t index = 0; index < first->parameter_count; index++) {
    if (first->parameters[index].kind != second->parameters[index].kind) {
      return false;
    }
  }
  return true;
}

static bool is_on_every_device(cl_program program, const struct cru_kernel *description) {
  for (cl_uint index = 0; index < program->devices.count; index++) {
    const struct driver_build *build = driver_executable(program, program->devices.items[index]);
    if (build && !is_alike(description, cru_find_kernel(build->result, description->name))) {
      return false;
    }
  }
  return true;
}

// On success the program cannot be built again until the caller lowers its kernel count.
static cl_int pin(cl_program program, const struct cru_program **executable) {
  if (!driver_is(program, DRIVER_PROGRAM)) {
    return CL_INVALID_PROGRAM;
  }
  pthread_mutex_lock(&program->object.context->lock);
  const struct driver_build *build = program->is_building ? NULL : driver_executable(program, NULL);
  *executable = build ? build->result : NULL;
  program->kernel_count += build != NULL;
  pthread_mutex_unlock(&program->object.context->lock);
  return build ? CL_SUCCESS : CL_INVALID_PROGRAM_EXECUTABLE;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *error_out) {
  const struct cru_program *executable;
  cl_int error = pin(program, &executable);
  if (error) {
    return driver_fail(error, error_out);
  }
  const struct cru_kernel *description = cru_find_kernel(executable, name);
  error = !name                                      ? CL_INVALID_VALUE
          : !description                             ? CL_INVALID_KERNEL_NAME
          : is_on_every_device(program, description) ? CL_SUCCESS
                                                     : CL_INVALID_KERNEL_DEFINITION;
  cl_kernel kernel =
      error ? driver_fail(error, error_out) : create(program, description, error_out);
  program->kernel_count--;
  return kernel;
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint capacity, cl_kernel *kernels,
                                cl_uint *count_out) {
  const struct cru_program *executable;
  cl_int error = pin(program, &executable);
  if (error) {
    return error;
  }
  cl_uint count = 0;
  for (size_t index = 0; !error && index < executable->kernel_count; index++) {
    if (!is_on_every_device(program, &executable->kernels[index])) {
      continue;
    }
    if (kernels && count == capacity) {
      error = CL_INVALID_VALUE;
    } else if (kernels) {
      kernels[count] = create(program, &executable->kernels[index], &error);
    }
    count += !error;
  }
  while (error && count) {
    clReleaseKernel(kernels[--count]);
  }
  if (count_out && !error) {
    *count_out = count;
  }
  program->kernel_count--;
  return error;
}

cl_kernel clCloneKernel(cl_kernel source, cl_int *error_out) {
  if (!driver_is(source, DRIVER_KERNEL)) {
    return driver_fail(CL_INVALID_KERNEL, error_out);
  }
  cl_kernel kernel = create(source->program, source->description, error_out);
  for (size_t index = 0; kernel && index < source->description->parameter_count; index++) {
    struct driver_argument *argument = &kernel->arguments[index];
    *argument = source->arguments[index];
    driver_watch(argument->memory);
    if (argument->value) {
      argument->value = driver_copy(argument->value, argument->size);
      kernel =
          driver_created(kernel, argument->value ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, error_out);
    }
  }
  return kernel;
}

static bool has_access(const struct cru_parameter *parameter, const char *access) {
  return parameter->access && strcmp(parameter->access, access) == 0;
}

static cl_int read_memory(cl_kernel kernel, const struct cru_parameter *parameter,
                          const void *value, struct driver_argument *argument) {
  cl_mem memory = NULL;
  if (value) {
    memcpy((void *)&memory, value, sizeof(cl_mem));
  }
  bool wants_image = parameter->kind == CRU_PARAMETER_IMAGE;
  if (!memory) {
    return !wants_image ? CL_SUCCESS : value ? CL_INVALID_MEM_OBJECT : CL_INVALID_ARG_VALUE;
  }
  if (!driver_is(memory, DRIVER_MEMORY) || memory->object.context != kernel->object.context ||
      (memory->type != CL_MEM_OBJECT_BUFFER) != wants_image) {
    return CL_INVALID_MEM_OBJECT;
  }
  if (wants_image &&
      ((has_access(parameter, "read_only") && (memory->flags & CL_MEM_WRITE_ONLY)) ||
       (has_access(parameter, "write_only") && (memory->flags & CL_MEM_READ_ONLY)))) {
    return CL_INVALID_ARG_VALUE;
  }
  argument->memory = driver_watch(memory);
  return CL_SUCCESS;
}

static cl_int read_sampler(const void *value, struct driver_argument *argument) {
  cl_sampler sampler;
  memcpy((void *)&sampler, value, sizeof(cl_sampler));
  if (!driver_is(sampler, DRIVER_SAMPLER)) {
    return CL_INVALID_SAMPLER;
  }
  argument->sampler = sampler->sampler;
  return CL_SUCCESS;
}

static cl_int read_argument(cl_kernel kernel, const struct cru_parameter *parameter,
                            const void *value, struct driver_argument *argument) {
  size_t size = argument->size;
  switch (parameter->kind) {
  case CRU_PARAMETER_LOCAL:
    return value ? CL_INVALID_ARG_VALUE : size == 0 ? CL_INVALID_ARG_SIZE : CL_SUCCESS;
  case CRU_PARAMETER_VALUE:
    // A vendor's binary may give only the size of the part that the kernel reads.
    if (!value || size < parameter->size ||
        (size > parameter->size && (kernel->program->source || kernel->program->is_linked))) {
      return value ? CL_INVALID_ARG_SIZE : CL_INVALID_ARG_VALUE;
    }
    argument->value = driver_copy(value, size);
    return argument->value ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
  case CRU_PARAMETER_SAMPLER:
    return size != sizeof(cl_sampler) ? CL_INVALID_ARG_SIZE
           : value                    ? read_sampler(value, argument)
                                      : CL_INVALID_ARG_VALUE;
  default:
    return size != sizeof(cl_mem) ? CL_INVALID_ARG_SIZE
                                  : read_memory(kernel, parameter, value, argument);
  }
}

static cl_int check_index(cl_kernel kernel, cl_uint index) {
  return !driver_is(kernel, DRIVER_KERNEL)               ? CL_INVALID_KERNEL
         : index >= kernel->description->parameter_count ? CL_INVALID_ARG_INDEX
                                                         : CL_SUCCESS;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
  struct driver_argument argument = {.is_set = true, .size = size};
  cl_int error = check_index(kernel, index);
  error = error ? error
                : read_argument(kernel, &kernel->description->parameters[index], value, &argument);
  if (!error) {
    clear_argument(&kernel->arguments[index]);
    kernel->arguments[index] = argument;
  }
  return error;
}

static char *append_size(char *end, const char *attribute, const uint32_t size[3]) {
  return size[0] ? end + sprintf(end, " %s(%u,%u,%u)", attribute, size[0], size[1], size[2]) : end;
}

static cl_int answer_attributes(const struct cru_kernel *kernel, DRIVER_QUERY) {
  char attributes[256] = " ";
  char *end = append_size(attributes, "reqd_work_group_size", kernel->required_size);
  end = append_size(end, "work_group_size_hint", kernel->size_hint);
  if (kernel->type_hint) {
    sprintf(end, " vec_type_hint(%.32s)", kernel->type_hint);
  }
  return ANSWER_STRING(attributes + 1);
}

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, DRIVER_QUERY) {
  if (!driver_is(kernel, DRIVER_KERNEL)) {
    return CL_INVALID_KERNEL;
  }
  switch (name) {
  case CL_KERNEL_FUNCTION_NAME:
    return ANSWER_STRING(kernel->description->name);
  case CL_KERNEL_NUM_ARGS:
    return ANSWER(cl_uint, kernel->description->parameter_count);
  case CL_KERNEL_REFERENCE_COUNT:
    return ANSWER(cl_uint, kernel->object.references);
  case CL_KERNEL_CONTEXT:
    return ANSWER(cl_context, kernel->object.context);
  case CL_KERNEL_PROGRAM:
    return ANSWER(cl_program, kernel->program);
  case CL_KERNEL_ATTRIBUTES:
    return answer_attributes(kernel->description, capacity, value, size_out);
  default:
    return CL_INVALID_VALUE;
  }
}

static cl_kernel_arg_type_qualifier type_qualifiers(const struct cru_parameter *parameter) {
  const char *words = parameter->type_qualifiers ? parameter->type_qualifiers : "";
  return (strstr(words, "const") ? CL_KERNEL_ARG_TYPE_CONST : 0) |
         (strstr(words, "restrict") ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
         (strstr(words, "volatile") ? CL_KERNEL_ARG_TYPE_VOLATILE : 0);
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, DRIVER_QUERY) {
  static const cl_kernel_arg_address_qualifier spaces[] = {
      [CRU_PARAMETER_VALUE] = CL_KERNEL_ARG_ADDRESS_PRIVATE,
      [CRU_PARAMETER_GLOBAL] = CL_KERNEL_ARG_ADDRESS_GLOBAL,
      [CRU_PARAMETER_CONSTANT] = CL_KERNEL_ARG_ADDRESS_CONSTANT,
      [CRU_PARAMETER_LOCAL] = CL_KERNEL_ARG_ADDRESS_LOCAL,
      [CRU_PARAMETER_IMAGE] = CL_KERNEL_ARG_ADDRESS_GLOBAL,
      [CRU_PARAMETER_SAMPLER] = CL_KERNEL_ARG_ADDRESS_PRIVATE,
  };
  cl_int error = check_index(kernel, index);
  const struct cru_parameter *parameter = error ? NULL : &kernel->description->parameters[index];
  if (error || !parameter->name || !parameter->type_name ||
      driver_executable(kernel->program, NULL)->hides_arguments) {
    return error ? error : CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
  }
  switch (name) {
  case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
    return ANSWER(cl_kernel_arg_address_qualifier, spaces[parameter->kind]);
  case CL_KERNEL_ARG_ACCESS_QUALIFIER:
    return ANSWER(cl_kernel_arg_access_qualifier,
                  parameter->kind != CRU_PARAMETER_IMAGE ? CL_KERNEL_ARG_ACCESS_NONE
                  : has_access(parameter, "write_only")  ? CL_KERNEL_ARG_ACCESS_WRITE_ONLY
                  : has_access(parameter, "read_write")  ? CL_KERNEL_ARG_ACCESS_READ_WRITE
                                                         : CL_KERNEL_ARG_ACCESS_READ_ONLY);
  case CL_KERNEL_ARG_TYPE_NAME:
    return ANSWER_STRING(parameter->type_name);
  case CL_KERNEL_ARG_TYPE_QUALIFIER:
    return ANSWER(cl_kernel_arg_type_qualifier, type_qualifiers(parameter));
  case CL_KERNEL_ARG_NAME:
    return ANSWER_STRING(parameter->name);
  default:
    return CL_INVALID_VALUE;
  }
}
