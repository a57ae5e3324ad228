// Building, compiling and linking. Each ends before its call returns, with no lock held meanwhile.
#include "driver/driver.h"

#include <ctype.h>

typedef void(CL_CALLBACK *build_callback)(cl_program, void *);

static const char source_name[] = "<source>";

// One of the three steps, for any device.
struct step {
  const char *options;
  cl_program_binary_type type; // of what it makes
  struct cru_file *headers;
  size_t header_count;
  cl_int bad_options;
  cl_int failure;
};

// The word of the options that starts so, or NULL.
static char *find_option(const char *options, const char *start) {
  for (char *found = options ? strstr(options, start) : NULL; found;
       found = strstr(found + 1, start)) {
    if (found == options || isspace((unsigned char)found[-1])) {
      return found;
    }
  }
  return NULL;
}

static bool allows_partial_groups(const char *options) {
  return (find_option(options, "-cl-std=CL2") || find_option(options, "-cl-std=CL3")) &&
         !find_option(options, "-cl-uniform-work-group-size");
}

// A copy without the options that only say what a link makes.
static char *options_for_library(const struct step *step) {
  static const char *const own[] = {"-create-library", "-enable-link-options"};
  char *options = strdup(step->options ? step->options : "");
  for (size_t index = 0;
       step->type == CL_PROGRAM_BINARY_TYPE_LIBRARY && index < sizeof own / sizeof *own; index++) {
    for (char *found; (found = find_option(options, own[index]));) {
      memset(found, ' ', strlen(own[index]));
    }
  }
  return options;
}

static const struct cru_program *mark_as_library(const struct cru_program *object) {
  size_t size = object->binary.size + DRIVER_LIBRARY_MARK_SIZE;
  char *bytes = malloc(size);
  if (!bytes) {
    return object;
  }
  memcpy(mempcpy(bytes, object->binary.data, object->binary.size), DRIVER_LIBRARY_MARK,
         DRIVER_LIBRARY_MARK_SIZE);
  cru_free_program(object);
  const struct cru_program *library = cru_load((struct cru_bytes){.data = bytes, .size = size});
  free(bytes);
  return library;
}

static cl_int run_step(const struct step *step, cl_device_id device, const struct cru_file *inputs,
                       size_t input_count, struct driver_build *build) {
  *build = (struct driver_build){.status = CL_BUILD_ERROR,
                                 .options = strdup(step->options ? step->options : ""),
                                 .allows_partial_groups = allows_partial_groups(step->options)};
  char *options = options_for_library(step);
  if (!options || !build->options) {
    free(options);
    return CL_OUT_OF_HOST_MEMORY;
  }
  cl_platform_id platform = driver_platform();
  struct cru_build request = {
      .target = device->target.name,
      .inputs = inputs,
      .input_count = input_count,
      .headers = step->headers,
      .header_count = step->header_count,
      .options = options,
      .output =
          step->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE ? CRU_OUTPUT_BINARY : CRU_OUTPUT_OBJECT,
      .simd_width = platform->simd_width,
      .wave_size = platform->wave_size,
      .least_waves = platform->least_waves,
      .most_waves = platform->most_waves,
      .thread_count = platform->thread_count,
      .forces_spills = platform->forces_spills,
      .checks = platform->checks,
      .keeps_lines = true,
  };
  const struct cru_program *result = driver_compile_cached(&request, &build->log);
  free(options);
  if (result->status == CRU_SUCCESS && step->type == CL_PROGRAM_BINARY_TYPE_LIBRARY) {
    result = mark_as_library(result);
  }
  enum cru_status status = build->log ? result->status : CRU_OUT_OF_MEMORY;
  if (status != CRU_SUCCESS) {
    cru_free_program(result);
    return status == CRU_BAD_USAGE       ? step->bad_options
           : status == CRU_OUT_OF_MEMORY ? CL_OUT_OF_HOST_MEMORY
                                         : step->failure;
  }
  build->status = CL_BUILD_SUCCESS;
  build->type = step->type;
  build->result = result;
  return CL_SUCCESS;
}

static struct cru_file source_of(cl_program program, const char *name) {
  return (struct cru_file){.name = name,
                           .contents = {.data = program->source, .size = program->source_size}};
}

static cl_int build_for(cl_program program, cl_device_id device, const struct step *step) {
  struct driver_build *build = &program->builds[driver_find_device(&program->devices, device)];
  struct driver_build old = *build;
  struct driver_build built;
  cl_int error = CL_SUCCESS;
  if (program->source) {
    struct cru_file source = source_of(program, source_name);
    error = run_step(step, device, &source, 1, &built);
    built.hides_arguments = !find_option(step->options, "-cl-kernel-arg-info");
  } else if (old.type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
    built = (struct driver_build){.status = CL_BUILD_SUCCESS,
                                  .type = old.type,
                                  .options = strdup(step->options ? step->options : ""),
                                  .result = old.result,
                                  .allows_partial_groups = old.allows_partial_groups ||
                                                           allows_partial_groups(step->options)};
    error = built.options ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    old.result = NULL;
  } else if (old.result) {
    error = run_step(step, device,
                     &(struct cru_file){.name = source_name, .contents = old.result->binary}, 1,
                     &built);
    if (error) { // the binary is all that the program has
      built.type = old.type;
      built.result = old.result;
      old.result = NULL;
    }
  } else {
    built = (struct driver_build){.status = CL_BUILD_ERROR};
    error = CL_INVALID_BINARY;
  }
  pthread_mutex_lock(&program->object.context->lock);
  *build = built;
  pthread_mutex_unlock(&program->object.context->lock);
  if (old.result && program->launch_count) {
    // With no memory for the note, it is never freed.
    struct driver_retired *retired = malloc(sizeof *retired);
    if (retired) {
      *retired = (struct driver_retired){.result = old.result, .next = program->retired};
      program->retired = retired;
    }
    old.result = NULL;
  }
  driver_clear_build(&old);
  return error;
}

static cl_int build(cl_program program, cl_uint device_count, const cl_device_id *devices,
                    const struct step *step, build_callback notify, void *data) {
  struct driver_devices chosen;
  cl_int error = data && !notify
                     ? CL_INVALID_VALUE
                     : driver_choose_devices(&program->devices, device_count, devices, &chosen);
  if (error) {
    return error;
  }
  pthread_mutex_t *lock = &program->object.context->lock;
  pthread_mutex_lock(lock);
  bool is_busy = program->is_building || program->kernel_count != 0 || program->is_linked;
  for (cl_uint index = 0; !is_busy && index < chosen.count; index++) {
    program->is_building = true;
    program->builds[driver_find_device(&program->devices, chosen.items[index])].status =
        CL_BUILD_IN_PROGRESS;
  }
  pthread_mutex_unlock(lock);
  if (is_busy) {
    return CL_INVALID_OPERATION;
  }
  for (cl_uint index = 0; index < chosen.count; index++) {
    cl_int result = build_for(program, chosen.items[index], step);
    error = error ? error : result;
  }
  pthread_mutex_lock(lock);
  program->is_building = false;
  pthread_mutex_unlock(lock);
  if (notify) {
    notify(program, data);
  }
  return error;
}

cl_int clBuildProgram(cl_program program, cl_uint device_count, const cl_device_id *devices,
                      const char *options, build_callback notify, void *data) {
  struct step step = {.options = options,
                      .type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
                      .bad_options = CL_INVALID_BUILD_OPTIONS,
                      .failure = CL_BUILD_PROGRAM_FAILURE};
  return driver_is(program, DRIVER_PROGRAM)
             ? build(program, device_count, devices, &step, notify, data)
             : CL_INVALID_PROGRAM;
}

static cl_int collect_headers(cl_uint count, const cl_program *headers, const char **names,
                              struct step *step) {
  if (!headers != (count == 0) || !names != (count == 0)) {
    return CL_INVALID_VALUE;
  }
  step->headers = calloc((size_t)count + 1, sizeof *step->headers);
  for (cl_uint index = 0; step->headers && index < count; index++) {
    if (!driver_is(headers[index], DRIVER_PROGRAM) || !headers[index]->source || !names[index]) {
      return names[index] ? CL_INVALID_PROGRAM : CL_INVALID_VALUE;
    }
    step->headers[step->header_count++] = source_of(headers[index], names[index]);
  }
  return step->headers ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

cl_int clCompileProgram(cl_program program, cl_uint device_count, const cl_device_id *devices,
                        const char *options, cl_uint header_count, const cl_program *headers,
                        const char **header_names, build_callback notify, void *data) {
  if (!driver_is(program, DRIVER_PROGRAM) || !program->source) {
    return driver_is(program, DRIVER_PROGRAM) ? CL_INVALID_OPERATION : CL_INVALID_PROGRAM;
  }
  struct step step = {.options = options,
                      .type = CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                      .bad_options = CL_INVALID_COMPILER_OPTIONS,
                      .failure = CL_COMPILE_PROGRAM_FAILURE};
  cl_int error = collect_headers(header_count, headers, header_names, &step);
  error = error ? error : build(program, device_count, devices, &step, notify, data);
  free(step.headers);
  return error;
}

// A device is linked for if every input has an object for it, and left out if none has.
static cl_int link_for(cl_program linked, cl_uint device_index, const struct step *step,
                       cl_uint input_count, const cl_program *inputs, struct cru_file *objects) {
  cl_device_id device = linked->devices.items[device_index];
  size_t count = 0;
  bool all_allow_partial_groups = true;
  bool is_busy = false;
  pthread_mutex_lock(&linked->object.context->lock);
  for (cl_uint index = 0; index < input_count; index++) {
    int place = driver_find_device(&inputs[index]->devices, device);
    const struct driver_build *input = place < 0 ? NULL : &inputs[index]->builds[place];
    is_busy |= inputs[index]->is_building;
    if (input && input->result && input->type != CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
      objects[count++] = (struct cru_file){.name = source_name, .contents = input->result->binary};
      all_allow_partial_groups &= input->allows_partial_groups;
    }
  }
  pthread_mutex_unlock(&linked->object.context->lock);
  if (is_busy || count != input_count) {
    return is_busy || count ? CL_INVALID_OPERATION : CL_SUCCESS;
  }
  struct driver_build *output = &linked->builds[device_index];
  cl_int error = run_step(step, device, objects, count, output);
  output->allows_partial_groups = all_allow_partial_groups;
  linked->is_linked = true;
  return error;
}

cl_program clLinkProgram(cl_context context, cl_uint device_count, const cl_device_id *devices,
                         const char *options, cl_uint input_count, const cl_program *inputs,
                         build_callback notify, void *data, cl_int *error_out) {
  struct driver_devices chosen;
  cl_int error = !driver_is(context, DRIVER_CONTEXT) ? CL_INVALID_CONTEXT
                 : input_count == 0 || !inputs || (data && !notify)
                     ? CL_INVALID_VALUE
                     : driver_choose_devices(&context->devices, device_count, devices, &chosen);
  for (cl_uint index = 0; !error && index < input_count; index++) {
    error = driver_is(inputs[index], DRIVER_PROGRAM) ? CL_SUCCESS : CL_INVALID_PROGRAM;
  }
  cl_program linked = error ? NULL : driver_create_program(context, &chosen);
  struct cru_file *objects = linked ? calloc(input_count, sizeof *objects) : NULL;
  if (!objects) {
    return driver_created(linked, error ? error : CL_OUT_OF_HOST_MEMORY, error_out);
  }
  struct step step = {
      .options = options,
      .type = find_option(options, "-create-library") ? CL_PROGRAM_BINARY_TYPE_LIBRARY
                                                      : CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
      .bad_options = CL_INVALID_LINKER_OPTIONS,
      .failure = CL_LINK_PROGRAM_FAILURE,
  };
  for (cl_uint index = 0; index < chosen.count; index++) {
    cl_int result = link_for(linked, index, &step, input_count, inputs, objects);
    error = error ? error : result;
  }
  free(objects);
  if (error != CL_LINK_PROGRAM_FAILURE && (error || !linked->is_linked)) {
    return driver_created(linked, error ? error : CL_INVALID_OPERATION, error_out);
  }
  // A link that fails still gives a program, for its log.
  if (notify) {
    notify(linked, data);
  }
  if (error_out) {
    *error_out = error;
  }
  return linked;
}
