// Lifetimes, and what every kind of object shares.
#include "driver/driver.h"

void *driver_create(enum driver_kind kind, size_t size, cl_context context,
                    void (*destroy)(void *object)) {
  struct driver_object *object = calloc(1, size);
  if (object) {
    *object = (struct driver_object){
        .dispatch = &driver_dispatch,
        .kind = kind,
        .references = 1,
        .holds = 1,
        .watchers = 1,
        .destroy = destroy,
        .context = driver_hold(context),
    };
  }
  return object;
}

void *driver_hold(void *handle) {
  if (handle) {
    ((struct driver_object *)handle)->holds++;
  }
  return handle;
}

void *driver_watch(void *handle) {
  if (handle) {
    ((struct driver_object *)handle)->watchers++;
  }
  return handle;
}

void driver_unwatch(void *handle) {
  if (handle && --((struct driver_object *)handle)->watchers == 0) {
    free(handle);
  }
}

void driver_drop(void *handle) {
  for (struct driver_object *object = handle; object && --object->holds == 0;) {
    struct driver_object *context = (struct driver_object *)object->context;
    object->destroy(object);
    *(volatile enum driver_kind *)&object->kind = 0;
    driver_unwatch(object);
    object = context;
  }
}

void *driver_created(void *handle, cl_int error, cl_int *error_out) {
  if (error == CL_SUCCESS && !handle) {
    error = CL_OUT_OF_HOST_MEMORY;
  }
  if (error_out) {
    *error_out = error;
  }
  if (error != CL_SUCCESS) {
    driver_drop(handle);
    return NULL;
  }
  return handle;
}

static cl_int retain(void *handle, enum driver_kind kind, cl_int invalid) {
  if (!driver_is(handle, kind)) {
    return invalid;
  }
  ((struct driver_object *)driver_hold(handle))->references++;
  return CL_SUCCESS;
}

static cl_int release(void *handle, enum driver_kind kind, cl_int invalid) {
  struct driver_object *object = handle;
  if (!driver_is(handle, kind) || object->references == 0) {
    return invalid;
  }
  object->references--;
  driver_drop(object);
  return CL_SUCCESS;
}

#define DEFINE_COUNTING(name, type, kind, invalid)                                                 \
  cl_int clRetain##name(type handle) {                                                             \
    return retain(handle, kind, invalid);                                                          \
  }                                                                                                \
  cl_int clRelease##name(type handle) {                                                            \
    return release(handle, kind, invalid);                                                         \
  }

DEFINE_COUNTING(Context, cl_context, DRIVER_CONTEXT, CL_INVALID_CONTEXT)
DEFINE_COUNTING(CommandQueue, cl_command_queue, DRIVER_QUEUE, CL_INVALID_COMMAND_QUEUE)
DEFINE_COUNTING(MemObject, cl_mem, DRIVER_MEMORY, CL_INVALID_MEM_OBJECT)
DEFINE_COUNTING(Sampler, cl_sampler, DRIVER_SAMPLER, CL_INVALID_SAMPLER)
DEFINE_COUNTING(Program, cl_program, DRIVER_PROGRAM, CL_INVALID_PROGRAM)
DEFINE_COUNTING(Kernel, cl_kernel, DRIVER_KERNEL, CL_INVALID_KERNEL)
DEFINE_COUNTING(Event, cl_event, DRIVER_EVENT, CL_INVALID_EVENT)

void *driver_copy(const void *bytes, size_t size) {
  char *copy = calloc(1, size + 1);
  return copy && size ? memcpy(copy, bytes, size) : copy;
}

_Static_assert(sizeof(cl_context_properties) == sizeof(cl_properties), "lists are read alike");

size_t driver_list_size(const void *properties) {
  const cl_properties *list = properties;
  size_t length = 0;
  while (list && list[length]) {
    length += 2;
  }
  return list ? (length + 1) * sizeof *list : 0;
}

cl_int driver_add_callback(cl_context context, struct driver_callback **list,
                           struct driver_callback callback) {
  if (!callback.function) {
    return CL_INVALID_VALUE;
  }
  struct driver_callback *added = driver_copy(&callback, sizeof callback);
  if (!added) {
    return CL_OUT_OF_HOST_MEMORY;
  }
  pthread_mutex_lock(&context->lock);
  added->next = *list;
  *list = added;
  pthread_mutex_unlock(&context->lock);
  return CL_SUCCESS;
}

cl_int driver_answer(const void *answer, size_t size, DRIVER_QUERY) {
  if (value && capacity < size) {
    return CL_INVALID_VALUE;
  }
  if (value && size) {
    memcpy(value, answer, size);
  }
  if (size_out) {
    *size_out = size;
  }
  return CL_SUCCESS;
}
