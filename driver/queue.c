// Command queues. One has a thread only while it has commands, and that thread holds it.
#include "driver/driver.h"

#include <signal.h>

static void destroy(void *object) {
  free(((cl_command_queue)object)->property_list);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *error_out) {
  if (!driver_is(context, DRIVER_CONTEXT)) {
    return driver_fail(CL_INVALID_CONTEXT, error_out);
  }
  if (driver_find_device(&context->devices, device) < 0) {
    return driver_fail(CL_INVALID_DEVICE, error_out);
  }
  if (properties & ~(cl_command_queue_properties)(CL_QUEUE_PROFILING_ENABLE |
                                                  CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)) {
    return driver_fail(CL_INVALID_VALUE, error_out);
  }
  if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) {
    return driver_fail(CL_INVALID_QUEUE_PROPERTIES, error_out);
  }
  cl_command_queue queue = driver_create(DRIVER_QUEUE, sizeof *queue, context, destroy);
  if (queue) {
    queue->device = device;
    queue->properties = properties;
  }
  return driver_created(queue, CL_SUCCESS, error_out);
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *list,
                                                    cl_int *error_out) {
  cl_command_queue_properties properties = 0;
  bool is_valid = true;
  for (const cl_queue_properties *entry = list; entry && *entry; entry += 2) {
    properties |= *entry == CL_QUEUE_PROPERTIES ? entry[1] : 0;
    is_valid &= *entry == CL_QUEUE_PROPERTIES && entry == list;
  }
  // A queue on the device is a valid request, and the error for it is that for any we lack.
  if ((properties & CL_QUEUE_ON_DEVICE) && (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)) {
    properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  }
  cl_command_queue queue = clCreateCommandQueue(context, device, properties, error_out);
  if (!queue) {
    return NULL;
  }
  queue->property_list_size = driver_list_size(list);
  queue->property_list = driver_copy(list, queue->property_list_size);
  return driver_created(queue,
                        !is_valid              ? CL_INVALID_VALUE
                        : queue->property_list ? CL_SUCCESS
                                               : CL_OUT_OF_HOST_MEMORY,
                        error_out);
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, DRIVER_QUERY) {
  if (!driver_is(queue, DRIVER_QUEUE)) {
    return CL_INVALID_COMMAND_QUEUE;
  }
  switch (name) {
  case CL_QUEUE_CONTEXT:
    return ANSWER(cl_context, queue->object.context);
  case CL_QUEUE_DEVICE:
    return ANSWER(cl_device_id, queue->device);
  case CL_QUEUE_REFERENCE_COUNT:
    return ANSWER(cl_uint, queue->object.references);
  case CL_QUEUE_PROPERTIES:
    return ANSWER(cl_command_queue_properties, queue->properties);
  case CL_QUEUE_PROPERTIES_ARRAY:
    return ANSWER_BYTES(queue->property_list, queue->property_list_size);
  case CL_QUEUE_DEVICE_DEFAULT:
    return ANSWER(cl_command_queue, NULL);
  case CL_QUEUE_SIZE:
    return CL_INVALID_COMMAND_QUEUE; // only one on the device has a size
  default:
    return CL_INVALID_VALUE;
  }
}

static void run_command(cl_event event) {
  driver_set_status(event, CL_SUBMITTED);
  cl_int status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  if (driver_wait(event->wait_count, (const cl_event *)event->held)) {
    driver_set_status(event, CL_RUNNING);
    status = event->run ? event->run(event->data) : CL_COMPLETE;
    if (status != CL_COMPLETE) {
      event->queue->failure = status;
    }
  }
  // First, so that whoever waits for the command finds its objects free.
  for (size_t index = 0; index < event->held_count; index++) {
    driver_drop(event->held[index]);
  }
  driver_set_status(event, status);
}

static void *run_commands(void *data) {
  cl_command_queue queue = data;
  cl_context context = queue->object.context;
  pthread_mutex_lock(&context->lock);
  while (queue->first) {
    cl_event event = queue->first;
    pthread_mutex_unlock(&context->lock);
    run_command(event);
    pthread_mutex_lock(&context->lock);
    queue->first = event->next;
    driver_drop(event); // takes no lock: the queue and the context outlive it
  }
  queue->has_thread = false;
  pthread_mutex_unlock(&context->lock);
  driver_drop(queue);
  return NULL;
}

// The application's signals go to its own threads.
static bool start_thread(cl_command_queue queue) {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  pthread_t thread;
  bool has_started = pthread_create(&thread, NULL, run_commands, queue) == 0;
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  if (has_started) {
    driver_hold(queue); // the thread cannot end before the caller lets go of the lock
    pthread_detach(thread);
  }
  return has_started;
}

static bool submit(cl_command_queue queue, cl_event event) {
  pthread_mutex_t *lock = &queue->object.context->lock;
  pthread_mutex_lock(lock);
  queue->has_thread = queue->has_thread || start_thread(queue);
  bool is_submitted = queue->has_thread;
  if (is_submitted) {
    for (size_t index = 0; index < event->held_count; index++) {
      driver_hold(event->held[index]);
    }
    *(queue->first ? &queue->last->next : &queue->first) = driver_hold(event);
    queue->last = event;
  }
  pthread_mutex_unlock(lock);
  return is_submitted;
}

static cl_int check_wait_list(cl_command_queue queue, cl_uint count, const cl_event *events) {
  if (!driver_is(queue, DRIVER_QUEUE)) {
    return CL_INVALID_COMMAND_QUEUE;
  }
  if (!events != (count == 0)) {
    return CL_INVALID_EVENT_WAIT_LIST;
  }
  for (cl_uint index = 0; index < count; index++) {
    if (!driver_is(events[index], DRIVER_EVENT)) {
      return CL_INVALID_EVENT_WAIT_LIST;
    }
    if (events[index]->object.context != queue->object.context) {
      return CL_INVALID_CONTEXT;
    }
  }
  return CL_SUCCESS;
}

cl_int driver_enqueue(cl_command_queue queue, const struct driver_command *command, DRIVER_EVENTS) {
  cl_int error = check_wait_list(queue, wait_count, wait_list);
  if (error) {
    return error;
  }
  cl_event event = driver_create_event(queue->object.context, command->type, CL_QUEUED);
  if (!event) {
    return CL_OUT_OF_HOST_MEMORY;
  }
  event->queue = driver_hold(queue);
  event->run = command->run;
  event->data = driver_copy(command->data, command->data_size);
  event->wait_count = wait_count;
  event->held_count = wait_count + sizeof command->objects / sizeof *command->objects;
  event->held = calloc(event->held_count, sizeof *event->held);
  for (size_t index = 0; event->held && index < event->held_count; index++) {
    event->held[index] =
        index < wait_count ? wait_list[index] : command->objects[index - wait_count];
  }
  if (!event->data || !event->held || !submit(queue, event)) {
    error = CL_OUT_OF_HOST_MEMORY;
  } else if (command->is_blocking && !driver_wait(1, &event)) {
    error = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  }
  if (event_out && !error) {
    *event_out = event;
  } else {
    clReleaseEvent(event);
  }
  return error;
}

cl_int clFlush(cl_command_queue queue) {
  return driver_is(queue, DRIVER_QUEUE) ? CL_SUCCESS : CL_INVALID_COMMAND_QUEUE;
}

cl_int clFinish(cl_command_queue queue) {
  if (!driver_is(queue, DRIVER_QUEUE)) {
    return CL_INVALID_COMMAND_QUEUE;
  }
  pthread_mutex_t *lock = &queue->object.context->lock;
  pthread_mutex_lock(lock);
  bool is_idle = !queue->first;
  pthread_mutex_unlock(lock);
  // A marker runs after the callbacks of the commands before it too.
  cl_int error =
      is_idle
          ? CL_SUCCESS
          : driver_enqueue(queue,
                           &(struct driver_command){.type = CL_COMMAND_MARKER, .is_blocking = true},
                           0, NULL, NULL);
  cl_int failure = atomic_exchange(&queue->failure, CL_SUCCESS);
  return failure ? failure : error;
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, DRIVER_EVENTS) {
  return driver_enqueue(queue, &(struct driver_command){.type = CL_COMMAND_MARKER}, EVENTS);
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, DRIVER_EVENTS) {
  return driver_enqueue(queue, &(struct driver_command){.type = CL_COMMAND_BARRIER}, EVENTS);
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event_out) {
  if (driver_is(queue, DRIVER_QUEUE) && !event_out) {
    return CL_INVALID_VALUE;
  }
  return clEnqueueMarkerWithWaitList(queue, 0, NULL, event_out);
}

cl_int clEnqueueBarrier(cl_command_queue queue) {
  return clFlush(queue); // every queue is in order
}

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events) {
  if (driver_is(queue, DRIVER_QUEUE) && (count == 0 || !events)) {
    return CL_INVALID_VALUE;
  }
  cl_int error = clEnqueueBarrierWithWaitList(queue, count, events, NULL);
  return error == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : error;
}
