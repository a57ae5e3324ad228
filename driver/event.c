#include "driver/driver.h"

#include <time.h>

typedef void(CL_CALLBACK *event_callback)(cl_event, cl_int, void *);

static cl_ulong now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * (cl_ulong)1000000000 + time.tv_nsec;
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong *host_time) {
  return clGetDeviceAndHostTimer(device, host_time, host_time);
}

cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_time, cl_ulong *host_time) {
  if (!driver_is(device, DRIVER_DEVICE)) {
    return CL_INVALID_DEVICE;
  }
  if (!device_time || !host_time) {
    return CL_INVALID_VALUE;
  }
  *device_time = now();
  *host_time = *device_time;
  return CL_SUCCESS;
}

static void destroy(void *object) {
  cl_event event = object;
  for (struct driver_callback *callback; (callback = event->callbacks); free(callback)) {
    event->callbacks = callback->next;
  }
  free(event->held);
  free(event->data);
  driver_drop(event->queue);
}

cl_event driver_create_event(cl_context context, cl_command_type type, cl_int status) {
  cl_event event = driver_create(DRIVER_EVENT, sizeof *event, context, destroy);
  if (event) {
    event->type = type;
    event->status = status;
    event->times[status] = now();
  }
  return event;
}

// A callback may call the driver, so it runs outside the lock.
static void run_due_callbacks(cl_event event) {
  pthread_mutex_t *lock = &event->object.context->lock;
  struct driver_callback *due = NULL;
  pthread_mutex_lock(lock);
  cl_int status = event->status;
  for (struct driver_callback **link = &event->callbacks; *link;) {
    struct driver_callback *callback = *link;
    if (status <= callback->status) {
      *link = callback->next;
      callback->next = due;
      due = callback;
    } else {
      link = &callback->next;
    }
  }
  pthread_mutex_unlock(lock);
  driver_hold(event);
  for (struct driver_callback *callback; (callback = due); free(callback)) {
    due = callback->next;
    ((event_callback)callback->function)(event, status < 0 ? status : callback->status,
                                         callback->data);
  }
  driver_drop(event);
}

// Returns false, and does nothing, if the event has already ended.
static bool change_status(cl_event event, cl_int status) {
  cl_context context = event->object.context;
  pthread_mutex_lock(&context->lock);
  bool was_open = event->status > CL_COMPLETE;
  if (was_open) {
    event->status = status;
    event->times[MAX(status, CL_COMPLETE)] = now();
  }
  if (status <= CL_COMPLETE) {
    pthread_cond_broadcast(&context->event_ended);
  }
  pthread_mutex_unlock(&context->lock);
  return was_open;
}

void driver_set_status(cl_event event, cl_int status) {
  change_status(event, status);
  run_due_callbacks(event);
}

bool driver_wait(cl_uint count, const cl_event *events) {
  bool all_completed = true;
  for (cl_uint index = 0; index < count; index++) {
    cl_context context = events[index]->object.context;
    pthread_mutex_lock(&context->lock);
    while (events[index]->status > CL_COMPLETE) {
      pthread_cond_wait(&context->event_ended, &context->lock);
    }
    all_completed &= events[index]->status == CL_COMPLETE;
    pthread_mutex_unlock(&context->lock);
  }
  return all_completed;
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
  if (count == 0 || !events) {
    return CL_INVALID_VALUE;
  }
  for (cl_uint index = 0; index < count; index++) {
    if (!driver_is(events[index], DRIVER_EVENT)) {
      return CL_INVALID_EVENT;
    }
    if (events[index]->object.context != events[0]->object.context) {
      return CL_INVALID_CONTEXT;
    }
  }
  return driver_wait(count, events) ? CL_SUCCESS : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
}

cl_event clCreateUserEvent(cl_context context, cl_int *error_out) {
  if (!driver_is(context, DRIVER_CONTEXT)) {
    return driver_fail(CL_INVALID_CONTEXT, error_out);
  }
  return driver_created(driver_create_event(context, CL_COMMAND_USER, CL_SUBMITTED), CL_SUCCESS,
                        error_out);
}

cl_int clSetUserEventStatus(cl_event event, cl_int status) {
  if (!driver_is(event, DRIVER_EVENT) || event->queue) {
    return CL_INVALID_EVENT;
  }
  if (status > CL_COMPLETE) {
    return CL_INVALID_VALUE;
  }
  driver_hold(event); // a thread that this wakes may release it
  bool was_open = change_status(event, status);
  run_due_callbacks(event);
  driver_drop(event);
  return was_open ? CL_SUCCESS : CL_INVALID_OPERATION;
}

cl_int clSetEventCallback(cl_event event, cl_int status, event_callback function, void *data) {
  if (!driver_is(event, DRIVER_EVENT)) {
    return CL_INVALID_EVENT;
  }
  if (status < CL_COMPLETE || status > CL_SUBMITTED) {
    return CL_INVALID_VALUE;
  }
  driver_hold(event); // the callback may release it, on another thread
  cl_int error = driver_add_callback(event->object.context, &event->callbacks,
                                     (struct driver_callback){.function = (void (*)(void))function,
                                                              .data = data,
                                                              .status = status});
  run_due_callbacks(event);
  driver_drop(event);
  return error;
}

static cl_int status_of(cl_event event) {
  pthread_mutex_lock(&event->object.context->lock);
  cl_int status = event->status;
  pthread_mutex_unlock(&event->object.context->lock);
  return status;
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, DRIVER_QUERY) {
  if (!driver_is(event, DRIVER_EVENT)) {
    return CL_INVALID_EVENT;
  }
  switch (name) {
  case CL_EVENT_COMMAND_QUEUE:
    return ANSWER(cl_command_queue, event->queue);
  case CL_EVENT_CONTEXT:
    return ANSWER(cl_context, event->object.context);
  case CL_EVENT_COMMAND_TYPE:
    return ANSWER(cl_command_type, event->type);
  case CL_EVENT_COMMAND_EXECUTION_STATUS:
    return ANSWER(cl_int, status_of(event));
  case CL_EVENT_REFERENCE_COUNT:
    return ANSWER(cl_uint, event->object.references);
  default:
    return CL_INVALID_VALUE;
  }
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, DRIVER_QUERY) {
  if (!driver_is(event, DRIVER_EVENT)) {
    return CL_INVALID_EVENT;
  }
  if (!event->queue || !(event->queue->properties & CL_QUEUE_PROFILING_ENABLE) ||
      status_of(event) != CL_COMPLETE) {
    return CL_PROFILING_INFO_NOT_AVAILABLE;
  }
  switch (name) {
  case CL_PROFILING_COMMAND_QUEUED:
    return ANSWER(cl_ulong, event->times[CL_QUEUED]);
  case CL_PROFILING_COMMAND_SUBMIT:
    return ANSWER(cl_ulong, event->times[CL_SUBMITTED]);
  case CL_PROFILING_COMMAND_START:
    return ANSWER(cl_ulong, event->times[CL_RUNNING]);
  case CL_PROFILING_COMMAND_END:
  case CL_PROFILING_COMMAND_COMPLETE:
    return ANSWER(cl_ulong, event->times[CL_COMPLETE]);
  default:
    return CL_INVALID_VALUE;
  }
}
