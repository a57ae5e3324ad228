#include "driver/driver.h"

typedef void(CL_CALLBACK *error_callback)(const char *, const void *, size_t, void *);
typedef void(CL_CALLBACK *destructor)(cl_context, void *);

static void destroy(void *object) {
  cl_context context = object;
  for (struct driver_callback *callback; (callback = context->destructors); free(callback)) {
    context->destructors = callback->next;
    ((destructor)callback->function)(context, callback->data);
  }
  pthread_cond_destroy(&context->event_ended);
  pthread_mutex_destroy(&context->lock);
  free(context->properties);
}

static cl_int check_properties(const cl_context_properties *properties) {
  bool has_platform = false;
  bool has_synchronization = false;
  for (; properties && *properties; properties += 2) {
    if (*properties == CL_CONTEXT_PLATFORM && !has_platform) {
      has_platform = true;
      if (properties[1] != (cl_context_properties)driver_platform()) {
        return CL_INVALID_PLATFORM;
      }
    } else if (*properties == CL_CONTEXT_INTEROP_USER_SYNC && !has_synchronization &&
               (properties[1] == CL_TRUE || properties[1] == CL_FALSE)) {
      has_synchronization = true;
    } else {
      return CL_INVALID_PROPERTY;
    }
  }
  return CL_SUCCESS;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint device_count,
                           const cl_device_id *devices, error_callback notify, void *data,
                           cl_int *error_out) {
  struct driver_devices chosen;
  cl_int error = check_properties(properties);
  if (!error && (!devices || (data && !notify))) {
    error = CL_INVALID_VALUE;
  }
  error = error
              ? error
              : driver_choose_devices(&driver_platform()->devices, device_count, devices, &chosen);
  cl_context context = error ? NULL : driver_create(DRIVER_CONTEXT, sizeof *context, NULL, destroy);
  if (!context) {
    return driver_fail(error, error_out);
  }
  pthread_mutex_init(&context->lock, NULL);
  pthread_cond_init(&context->event_ended, NULL);
  context->devices = chosen;
  context->notify = notify;
  context->notify_data = data;
  context->properties_size = driver_list_size(properties);
  context->properties = driver_copy(properties, context->properties_size);
  return driver_created(context, context->properties ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY,
                        error_out);
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
                                   error_callback notify, void *data, cl_int *error_out) {
  struct driver_devices chosen;
  cl_int error = check_properties(properties);
  error = error ? error : driver_devices_of_type(type, &chosen);
  return error ? driver_fail(error, error_out)
               : clCreateContext(properties, chosen.count, chosen.items, notify, data, error_out);
}

cl_int clGetContextInfo(cl_context context, cl_context_info name, DRIVER_QUERY) {
  if (!driver_is(context, DRIVER_CONTEXT)) {
    return CL_INVALID_CONTEXT;
  }
  switch (name) {
  case CL_CONTEXT_REFERENCE_COUNT:
    return ANSWER(cl_uint, context->object.references);
  case CL_CONTEXT_NUM_DEVICES:
    return ANSWER(cl_uint, context->devices.count);
  case CL_CONTEXT_DEVICES:
    return ANSWER_BYTES(context->devices.items, context->devices.count * sizeof(cl_device_id));
  case CL_CONTEXT_PROPERTIES:
    return ANSWER_BYTES(context->properties, context->properties_size);
  default:
    return CL_INVALID_VALUE;
  }
}

cl_int clSetContextDestructorCallback(cl_context context, destructor function, void *data) {
  if (!driver_is(context, DRIVER_CONTEXT)) {
    return CL_INVALID_CONTEXT;
  }
  return driver_add_callback(
      context, &context->destructors,
      (struct driver_callback){.function = (void (*)(void))function, .data = data});
}
