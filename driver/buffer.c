#include "driver/driver.h"

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t size, void *host,
                                    cl_int *error_out) {
  cl_int error = !driver_is(context, DRIVER_CONTEXT) ? CL_INVALID_CONTEXT
                 : properties && *properties         ? CL_INVALID_PROPERTY
                                                     : driver_check_flags(&flags, host, NULL);
  if (error || size == 0 || size > driver_largest_allocation()) {
    return driver_fail(error ? error : CL_INVALID_BUFFER_SIZE, error_out);
  }
  struct _cl_mem description = {.type = CL_MEM_OBJECT_BUFFER,
                                .flags = flags,
                                .size = size,
                                .has_properties = properties != NULL};
  cl_mem buffer = driver_create_memory(context, &description, host, error_out);
  if (buffer && (flags & CL_MEM_COPY_HOST_PTR)) {
    memcpy(buffer->bytes, host, size);
  }
  return buffer;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *error_out) {
  return clCreateBufferWithProperties(context, NULL, flags, size, host, error_out);
}

static bool holds(cl_mem buffer, size_t offset, size_t size) {
  return offset <= buffer->size && size <= buffer->size - offset;
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                         const void *place, cl_int *error_out) {
  if (!driver_is(buffer, DRIVER_MEMORY) || buffer->type != CL_MEM_OBJECT_BUFFER || buffer->parent) {
    return driver_fail(CL_INVALID_MEM_OBJECT, error_out);
  }
  const cl_buffer_region *region = place;
  if (driver_check_flags(&flags, NULL, buffer) || type != CL_BUFFER_CREATE_TYPE_REGION || !region ||
      !holds(buffer, region->origin, region->size)) {
    return driver_fail(CL_INVALID_VALUE, error_out);
  }
  if (region->size == 0 || region->origin % DRIVER_BUFFER_ALIGNMENT != 0) {
    return driver_fail(region->size ? CL_MISALIGNED_SUB_BUFFER_OFFSET : CL_INVALID_BUFFER_SIZE,
                       error_out);
  }
  struct _cl_mem description = {.type = CL_MEM_OBJECT_BUFFER,
                                .flags = flags,
                                .size = region->size,
                                .parent = buffer,
                                .offset = region->origin};
  return driver_create_memory(buffer->object.context, &description, NULL, error_out);
}

static cl_int locate_run(cl_command_queue queue, cl_mem buffer, size_t offset, size_t size,
                         struct driver_region *region) {
  cl_int error = driver_check_memory(queue, buffer, DRIVER_BUFFERS);
  if (error || !holds(buffer, offset, size)) {
    return error ? error : CL_INVALID_VALUE;
  }
  *region = (struct driver_region){.start = buffer->bytes + offset};
  return CL_SUCCESS;
}

static cl_int move_run(cl_command_queue queue, cl_command_type type, cl_mem buffer,
                       cl_bool is_blocking, size_t offset, size_t size, void *host, DRIVER_EVENTS) {
  struct driver_region region;
  cl_int error = locate_run(queue, buffer, offset, size, &region);
  if (error || !host) {
    return error ? error : CL_INVALID_VALUE;
  }
  return driver_enqueue_host_transfer(
      queue, (struct driver_command){.type = type, .is_blocking = is_blocking, .objects = {buffer}},
      type == CL_COMMAND_READ_BUFFER ? DRIVER_HOST_READS : DRIVER_HOST_WRITES, region,
      (struct driver_region){.start = host}, (size_t[]){size, 1, 1}, EVENTS);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool is_blocking,
                           size_t offset, size_t size, void *host, DRIVER_EVENTS) {
  return move_run(queue, CL_COMMAND_READ_BUFFER, buffer, is_blocking, offset, size, host, EVENTS);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool is_blocking,
                            size_t offset, size_t size, const void *host, DRIVER_EVENTS) {
  return move_run(queue, CL_COMMAND_WRITE_BUFFER, buffer, is_blocking, offset, size, (void *)host,
                  EVENTS);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                           size_t to_offset, size_t size, DRIVER_EVENTS) {
  struct driver_transfer transfer = {.extent = {size, 1, 1}};
  cl_int error = locate_run(queue, from, from_offset, size, &transfer.from);
  error = error ? error : locate_run(queue, to, to_offset, size, &transfer.to);
  return error ? error
               : driver_enqueue_transfer(
                     queue,
                     (struct driver_command){.type = CL_COMMAND_COPY_BUFFER, .objects = {from, to}},
                     &transfer, EVENTS);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, DRIVER_EVENTS) {
  struct driver_transfer transfer = {.extent = {size, 1, 1}, .pattern_size = pattern_size};
  cl_int error = locate_run(queue, buffer, offset, size, &transfer.to);
  if (error || !pattern || pattern_size == 0 || pattern_size > sizeof transfer.pattern ||
      !powerof2(pattern_size) || (offset | size) % pattern_size != 0) {
    return error ? error : CL_INVALID_VALUE;
  }
  memcpy(transfer.pattern, pattern, pattern_size);
  return driver_enqueue_transfer(
      queue, (struct driver_command){.type = CL_COMMAND_FILL_BUFFER, .objects = {buffer}},
      &transfer, EVENTS);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool is_blocking,
                         cl_map_flags flags, size_t offset, size_t size, DRIVER_EVENTS,
                         cl_int *error_out) {
  struct driver_region region;
  cl_int error = locate_run(queue, buffer, offset, size, &region);
  if (error || size == 0) {
    return driver_fail(error ? error : CL_INVALID_VALUE, error_out);
  }
  return driver_enqueue_map(queue,
                            (struct driver_command){.type = CL_COMMAND_MAP_BUFFER,
                                                    .is_blocking = is_blocking,
                                                    .objects = {buffer}},
                            flags, region.start, EVENTS, error_out);
}

static cl_int locate_rectangle(void *bytes, size_t size, const size_t *origin, const size_t *extent,
                               struct driver_region *region) {
  cl_int error = driver_locate(bytes, size, origin, extent, region);
  return error ? error : region->slice_pitch % region->row_pitch ? CL_INVALID_VALUE : CL_SUCCESS;
}

// One side of a rectangular transfer, as the application gives it.
struct rectangle {
  const size_t *origin;
  size_t row_pitch;
  size_t slice_pitch;
};

static cl_int locate_in_buffer(cl_command_queue queue, cl_mem buffer, struct rectangle side,
                               const size_t *extent, struct driver_region *region) {
  *region = (struct driver_region){.row_pitch = side.row_pitch, .slice_pitch = side.slice_pitch};
  cl_int error = driver_check_memory(queue, buffer, DRIVER_BUFFERS);
  return error ? error : locate_rectangle(buffer->bytes, buffer->size, side.origin, extent, region);
}

static cl_int move_rectangle(cl_command_queue queue, struct driver_command command,
                             struct rectangle buffer_side, struct rectangle host_side,
                             const size_t *extent, void *host, DRIVER_EVENTS) {
  struct driver_region region;
  struct driver_region host_region = {.row_pitch = host_side.row_pitch,
                                      .slice_pitch = host_side.slice_pitch};
  cl_int error = locate_in_buffer(queue, command.objects[0], buffer_side, extent, &region);
  error =
      error ? error : locate_rectangle(host, PTRDIFF_MAX, host_side.origin, extent, &host_region);
  enum driver_host_access access =
      command.type == CL_COMMAND_READ_BUFFER_RECT ? DRIVER_HOST_READS : DRIVER_HOST_WRITES;
  return error ? error
               : driver_enqueue_host_transfer(queue, command, access, region, host_region, extent,
                                              EVENTS);
}

#define DEFINE_RECTANGLE_MOVE(function, command_type, host_type)                                   \
  cl_int function(cl_command_queue queue, cl_mem buffer, cl_bool is_blocking,                      \
                  const size_t *origin, const size_t *host_origin, const size_t *extent,           \
                  size_t row_pitch, size_t slice_pitch, size_t host_row_pitch,                     \
                  size_t host_slice_pitch, host_type host, DRIVER_EVENTS) {                        \
    return move_rectangle(queue,                                                                   \
                          (struct driver_command){.type = (command_type),                          \
                                                  .is_blocking = is_blocking,                      \
                                                  .objects = {buffer}},                            \
                          (struct rectangle){origin, row_pitch, slice_pitch},                      \
                          (struct rectangle){host_origin, host_row_pitch, host_slice_pitch},       \
                          extent, (void *)host, EVENTS);                                           \
  }

DEFINE_RECTANGLE_MOVE(clEnqueueReadBufferRect, CL_COMMAND_READ_BUFFER_RECT, void *)
DEFINE_RECTANGLE_MOVE(clEnqueueWriteBufferRect, CL_COMMAND_WRITE_BUFFER_RECT, const void *)

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to,
                               const size_t *from_origin, const size_t *to_origin,
                               const size_t *extent, size_t from_row_pitch, size_t from_slice_pitch,
                               size_t to_row_pitch, size_t to_slice_pitch, DRIVER_EVENTS) {
  struct driver_transfer transfer = {0};
  cl_int error = locate_in_buffer(queue, from,
                                  (struct rectangle){from_origin, from_row_pitch, from_slice_pitch},
                                  extent, &transfer.from);
  error = error ? error
                : locate_in_buffer(queue, to,
                                   (struct rectangle){to_origin, to_row_pitch, to_slice_pitch},
                                   extent, &transfer.to);
  if (error || (from == to && transfer.from.row_pitch != transfer.to.row_pitch &&
                transfer.from.slice_pitch != transfer.to.slice_pitch)) {
    return error ? error : CL_INVALID_VALUE;
  }
  memcpy(transfer.extent, extent, sizeof transfer.extent);
  return driver_enqueue_transfer(
      queue, (struct driver_command){.type = CL_COMMAND_COPY_BUFFER_RECT, .objects = {from, to}},
      &transfer, EVENTS);
}
