#include "driver/driver.h"

static const struct shape {
  cl_mem_object_type type;
  unsigned dimension_count;
  bool is_array;
  size_t limit;
} shapes[] = {
    {CL_MEM_OBJECT_IMAGE1D, 1, false, DRIVER_LARGEST_IMAGE},
    {CL_MEM_OBJECT_IMAGE1D_BUFFER, 1, false, DRIVER_LARGEST_IMAGE_BUFFER},
    {CL_MEM_OBJECT_IMAGE1D_ARRAY, 1, true, DRIVER_LARGEST_IMAGE},
    {CL_MEM_OBJECT_IMAGE2D, 2, false, DRIVER_LARGEST_IMAGE},
    {CL_MEM_OBJECT_IMAGE2D_ARRAY, 2, true, DRIVER_LARGEST_IMAGE},
    {CL_MEM_OBJECT_IMAGE3D, 3, false, DRIVER_LARGEST_3D_IMAGE},
};

#define FORMATS_OF(order)                                                                          \
  {order, CL_UNORM_INT8}, {order, CL_UNORM_INT16}, {order, CL_SNORM_INT8},                         \
      {order, CL_SNORM_INT16}, {order, CL_SIGNED_INT8}, {order, CL_SIGNED_INT16},                  \
      {order, CL_SIGNED_INT32}, {order, CL_UNSIGNED_INT8}, {order, CL_UNSIGNED_INT16},             \
      {order, CL_UNSIGNED_INT32}, {order, CL_HALF_FLOAT}, {                                        \
    order, CL_FLOAT                                                                                \
  }

static const cl_image_format formats[] = {FORMATS_OF(CL_RGBA),        FORMATS_OF(CL_RG),
                                          FORMATS_OF(CL_R),           {CL_BGRA, CL_UNORM_INT8},
                                          {CL_DEPTH, CL_UNORM_INT16}, {CL_DEPTH, CL_FLOAT}};
enum { FORMAT_COUNT = sizeof formats / sizeof *formats, DEPTH_FORMAT_COUNT = 2 };

static const struct shape *shape_of(cl_mem_object_type type) {
  for (const struct shape *shape = shapes; shape != shapes + sizeof shapes / sizeof *shape;
       shape++) {
    if (shape->type == type) {
      return shape;
    }
  }
  return NULL;
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                  cl_uint capacity, cl_image_format *list, cl_uint *count_out) {
  if (!driver_is(context, DRIVER_CONTEXT)) {
    return CL_INVALID_CONTEXT;
  }
  flags &= ~(cl_mem_flags)CL_MEM_KERNEL_READ_AND_WRITE;
  if (driver_check_flags(&flags, NULL, NULL) == CL_INVALID_VALUE || !shape_of(type) ||
      (list && capacity == 0)) {
    return CL_INVALID_VALUE;
  }
  bool may_hold_depths = type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  cl_uint count = FORMAT_COUNT - (may_hold_depths ? 0 : DEPTH_FORMAT_COUNT);
  if (list) {
    memcpy(list, formats, MIN(capacity, count) * sizeof *list);
  }
  if (count_out) {
    *count_out = count;
  }
  return CL_SUCCESS;
}

static cl_int read_format(const cl_image_format *format, struct cru_image *image) {
  if (!format) {
    return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
  }
  image->format = (struct cru_image_format){.order = format->image_channel_order,
                                            .type = format->image_channel_data_type};
  for (size_t index = 0; index < FORMAT_COUNT; index++) {
    if (memcmp(&formats[index], format, sizeof *format) == 0) {
      return CL_SUCCESS;
    }
  }
  return cru_texel_size(image->format) ? CL_IMAGE_FORMAT_NOT_SUPPORTED
                                       : CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
}

static cl_int read_shape(cl_context context, const cl_image_desc *given, struct cru_image *image) {
  const struct shape *shape = given ? shape_of(given->image_type) : NULL;
  if (!shape || given->num_mip_levels || given->num_samples) {
    return CL_INVALID_IMAGE_DESCRIPTOR;
  }
  cl_mem buffer = given->buffer;
  image->is_buffer = shape->type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
  if (image->is_buffer || (buffer && shape->type == CL_MEM_OBJECT_IMAGE2D)
          ? !driver_is(buffer, DRIVER_MEMORY) || buffer->type != CL_MEM_OBJECT_BUFFER ||
                buffer->object.context != context
          : buffer != NULL) {
    return CL_INVALID_IMAGE_DESCRIPTOR;
  }
  const size_t sizes[] = {given->image_width, given->image_height, given->image_depth};
  for (unsigned dimension = 0; dimension < shape->dimension_count; dimension++) {
    if (sizes[dimension] == 0 || sizes[dimension] > shape->limit) {
      return sizes[dimension] ? CL_INVALID_IMAGE_SIZE : CL_INVALID_IMAGE_DESCRIPTOR;
    }
    image->size[dimension] = sizes[dimension];
  }
  if (shape->is_array &&
      (given->image_array_size == 0 || given->image_array_size > DRIVER_LARGEST_3D_IMAGE)) {
    return given->image_array_size ? CL_INVALID_IMAGE_SIZE : CL_INVALID_IMAGE_DESCRIPTOR;
  }
  image->layer_count = shape->is_array ? given->image_array_size : 0;
  return CL_SUCCESS;
}

static bool has_slices(const struct cru_image *image) {
  return image->size[2] || image->layer_count;
}

// In bytes, rows, and slices or layers.
static void whole_extent(const struct cru_image *image, size_t extent[3]) {
  extent[0] = image->size[0] * cru_texel_size(image->format);
  extent[1] = MAX(image->size[1], 1);
  extent[2] = MAX(MAX(image->size[2], image->layer_count), 1);
}

static const size_t corner[3];

static cl_int locate_on_host(const struct cru_image *image, void *host, const size_t extent[3],
                             struct driver_region *region) {
  if (!has_slices(image)) {
    region->slice_pitch = 0;
  }
  return driver_locate(host, PTRDIFF_MAX, corner, extent, region);
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
                                   cl_mem_flags flags, const cl_image_format *format,
                                   const cl_image_desc *given, void *host, cl_int *error_out) {
  struct _cl_mem description = {.flags = flags, .has_properties = properties != NULL};
  struct cru_image *image = &description.image;
  cl_int error = !driver_is(context, DRIVER_CONTEXT) ? CL_INVALID_CONTEXT
                 : properties && *properties         ? CL_INVALID_PROPERTY
                                                     : read_format(format, image);
  error = error ? error : read_shape(context, given, image);
  error = error ? error : driver_check_flags(&description.flags, host, given->buffer);
  if (error) {
    return driver_fail(error, error_out);
  }
  struct driver_transfer initial = {
      .from = {.row_pitch = given->image_row_pitch, .slice_pitch = given->image_slice_pitch}};
  size_t *extent = initial.extent;
  whole_extent(image, extent);
  void *texels = given->buffer ? given->buffer->bytes : host;
  if (texels ? locate_on_host(image, texels, extent, &initial.from) ||
                   initial.from.row_pitch % cru_texel_size(image->format) ||
                   initial.from.slice_pitch % initial.from.row_pitch
             : given->image_row_pitch || (given->image_slice_pitch && has_slices(image))) {
    return driver_fail(CL_INVALID_IMAGE_DESCRIPTOR, error_out);
  }
  bool is_in_place = given->buffer || (flags & CL_MEM_USE_HOST_PTR);
  image->row_pitch = is_in_place ? initial.from.row_pitch : extent[0];
  image->slice_pitch = is_in_place ? initial.from.slice_pitch : extent[0] * extent[1];
  description.type = given->image_type;
  description.size = image->slice_pitch * extent[2];
  description.parent = given->buffer;
  if (description.size > (given->buffer ? given->buffer->size : driver_largest_allocation())) {
    return driver_fail(
        given->buffer ? CL_INVALID_IMAGE_DESCRIPTOR : CL_MEM_OBJECT_ALLOCATION_FAILURE, error_out);
  }
  cl_mem memory = driver_create_memory(context, &description, host, error_out);
  if (memory && (flags & CL_MEM_COPY_HOST_PTR)) {
    initial.to = (struct driver_region){
        .start = memory->bytes, .row_pitch = image->row_pitch, .slice_pitch = image->slice_pitch};
    driver_run_transfer(&initial);
  }
  return memory;
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *given, void *host, cl_int *error_out) {
  return clCreateImageWithProperties(context, NULL, flags, format, given, host, error_out);
}

// These two predate descriptors, and blame the size for what is wrong with one.
static cl_mem create_old_image(cl_context context, cl_mem_flags flags,
                               const cl_image_format *format, const cl_image_desc *given,
                               void *host, cl_int *error_out) {
  cl_int error;
  cl_mem image = clCreateImage(context, flags, format, given, host, &error);
  return driver_created(image, error == CL_INVALID_IMAGE_DESCRIPTOR ? CL_INVALID_IMAGE_SIZE : error,
                        error_out);
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                       size_t width, size_t height, size_t row_pitch, void *host,
                       cl_int *error_out) {
  cl_image_desc given = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                         .image_width = width,
                         .image_height = height,
                         .image_row_pitch = row_pitch};
  return create_old_image(context, flags, format, &given, host, error_out);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                       size_t width, size_t height, size_t depth, size_t row_pitch,
                       size_t slice_pitch, void *host, cl_int *error_out) {
  cl_image_desc given = {.image_type = CL_MEM_OBJECT_IMAGE3D,
                         .image_width = width,
                         .image_height = height,
                         .image_depth = depth > 1 ? depth : 0,
                         .image_row_pitch = row_pitch,
                         .image_slice_pitch = slice_pitch};
  return create_old_image(context, flags, format, &given, host, error_out);
}

cl_int clGetImageInfo(cl_mem memory, cl_image_info name, DRIVER_QUERY) {
  if (!driver_is(memory, DRIVER_MEMORY) || memory->type == CL_MEM_OBJECT_BUFFER) {
    return CL_INVALID_MEM_OBJECT;
  }
  const struct cru_image *image = &memory->image;
  switch (name) {
  case CL_IMAGE_FORMAT:
    return ANSWER(cl_image_format, {image->format.order, image->format.type});
  case CL_IMAGE_ELEMENT_SIZE:
    return ANSWER(size_t, cru_texel_size(image->format));
  case CL_IMAGE_ROW_PITCH:
    return ANSWER(size_t, image->row_pitch);
  case CL_IMAGE_SLICE_PITCH:
    return ANSWER(size_t, has_slices(image) ? image->slice_pitch : 0);
  case CL_IMAGE_WIDTH:
  case CL_IMAGE_HEIGHT:
  case CL_IMAGE_DEPTH:
    return ANSWER(size_t, image->size[name - CL_IMAGE_WIDTH]);
  case CL_IMAGE_ARRAY_SIZE:
    return ANSWER(size_t, image->layer_count);
  case CL_IMAGE_BUFFER:
    return ANSWER(cl_mem, memory->parent);
  case CL_IMAGE_NUM_MIP_LEVELS:
  case CL_IMAGE_NUM_SAMPLES:
    return ANSWER(cl_uint, 0);
  default:
    return CL_INVALID_VALUE;
  }
}

// Finds texels. `extent` comes out in bytes, rows, and slices or layers.
static cl_int locate(cl_command_queue queue, cl_mem memory, const size_t *origin,
                     const size_t *texels, struct driver_region *region, size_t extent[3]) {
  cl_int error = driver_check_memory(queue, memory, DRIVER_IMAGES);
  if (error || !origin || !texels) {
    return error ? error : CL_INVALID_VALUE;
  }
  const struct cru_image *image = &memory->image;
  size_t limits[3];
  size_t start[3];
  whole_extent(image, limits);
  limits[0] = image->size[0];
  for (unsigned dimension = 0; dimension < 3; dimension++) {
    // The layer of a 1D array is its second coordinate.
    unsigned source =
        memory->type == CL_MEM_OBJECT_IMAGE1D_ARRAY && dimension ? 3 - dimension : dimension;
    if (origin[source] >= limits[dimension] ||
        texels[source] > limits[dimension] - origin[source]) {
      return CL_INVALID_VALUE;
    }
    size_t scale = dimension ? 1 : cru_texel_size(image->format);
    start[dimension] = origin[source] * scale;
    extent[dimension] = texels[source] * scale;
  }
  *region =
      (struct driver_region){.row_pitch = image->row_pitch, .slice_pitch = image->slice_pitch};
  return driver_locate(memory->bytes, memory->size, start, extent, region);
}

static cl_int move(cl_command_queue queue, struct driver_command command, const size_t *origin,
                   const size_t *texels, struct driver_region host, DRIVER_EVENTS) {
  cl_mem memory = command.objects[0];
  struct driver_region region;
  size_t extent[3];
  cl_int error = locate(queue, memory, origin, texels, &region, extent);
  error = error ? error : locate_on_host(&memory->image, host.start, extent, &host);
  enum driver_host_access access =
      command.type == CL_COMMAND_READ_IMAGE ? DRIVER_HOST_READS : DRIVER_HOST_WRITES;
  return error ? error
               : driver_enqueue_host_transfer(queue, command, access, region, host, extent, EVENTS);
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool is_blocking,
                          const size_t *origin, const size_t *texels, size_t row_pitch,
                          size_t slice_pitch, void *host, DRIVER_EVENTS) {
  return move(queue,
              (struct driver_command){
                  .type = CL_COMMAND_READ_IMAGE, .is_blocking = is_blocking, .objects = {image}},
              origin, texels, (struct driver_region){host, row_pitch, slice_pitch}, EVENTS);
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool is_blocking,
                           const size_t *origin, const size_t *texels, size_t row_pitch,
                           size_t slice_pitch, const void *host, DRIVER_EVENTS) {
  return move(queue,
              (struct driver_command){
                  .type = CL_COMMAND_WRITE_IMAGE, .is_blocking = is_blocking, .objects = {image}},
              origin, texels, (struct driver_region){(void *)host, row_pitch, slice_pitch}, EVENTS);
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *colour,
                          const size_t *origin, const size_t *texels, DRIVER_EVENTS) {
  struct driver_transfer transfer = {0};
  cl_int error = locate(queue, image, origin, texels, &transfer.to, transfer.extent);
  if (error || !colour) {
    return error ? error : CL_INVALID_VALUE;
  }
  transfer.pattern_size = cru_texel_size(image->image.format);
  cl_float4 whole = {0};
  memcpy(&whole, colour, image->image.format.order == CL_DEPTH ? sizeof(cl_float) : sizeof whole);
  cru_pack_texel(image->image.format, &whole, transfer.pattern);
  return driver_enqueue_transfer(
      queue, (struct driver_command){.type = CL_COMMAND_FILL_IMAGE, .objects = {image}}, &transfer,
      EVENTS);
}

// Lets a side whose layers are slices meet one on which they are rows.
static void make_slices_rows(struct driver_region *region, const size_t extent[3]) {
  if (extent[1] == 1) {
    region->row_pitch = region->slice_pitch;
  }
}

cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                          const size_t *to_origin, const size_t *texels, DRIVER_EVENTS) {
  struct driver_transfer transfer = {0};
  size_t to_extent[3];
  cl_int error = locate(queue, from, from_origin, texels, &transfer.from, transfer.extent);
  error = error ? error : locate(queue, to, to_origin, texels, &transfer.to, to_extent);
  if (error || memcmp(&from->image.format, &to->image.format, sizeof to->image.format) != 0) {
    return error ? error : CL_IMAGE_FORMAT_MISMATCH;
  }
  if (transfer.extent[1] != to_extent[1]) {
    make_slices_rows(&transfer.from, transfer.extent);
    make_slices_rows(&transfer.to, to_extent);
    transfer.extent[1] = texels[1];
    transfer.extent[2] = 1;
  }
  return driver_enqueue_transfer(
      queue, (struct driver_command){.type = CL_COMMAND_COPY_IMAGE, .objects = {from, to}},
      &transfer, EVENTS);
}

static cl_int copy_with_buffer(cl_command_queue queue, cl_command_type type, cl_mem image,
                               cl_mem buffer, const size_t *origin, const size_t *texels,
                               size_t offset, DRIVER_EVENTS) {
  struct driver_transfer transfer = {0};
  bool reads_image = type == CL_COMMAND_COPY_IMAGE_TO_BUFFER;
  cl_int error = driver_check_memory(queue, buffer, DRIVER_BUFFERS);
  error = error ? error
                : locate(queue, image, origin, texels, reads_image ? &transfer.from : &transfer.to,
                         transfer.extent);
  if (error || image->parent == buffer) {
    return error ? error : CL_INVALID_MEM_OBJECT;
  }
  error = driver_locate(buffer->bytes, buffer->size, (size_t[]){offset, 0, 0}, transfer.extent,
                        reads_image ? &transfer.to : &transfer.from);
  return error ? error
               : driver_enqueue_transfer(
                     queue, (struct driver_command){.type = type, .objects = {image, buffer}},
                     &transfer, EVENTS);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                  const size_t *origin, const size_t *texels, size_t offset,
                                  DRIVER_EVENTS) {
  return copy_with_buffer(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, image, buffer, origin, texels,
                          offset, EVENTS);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                  size_t offset, const size_t *origin, const size_t *texels,
                                  DRIVER_EVENTS) {
  return copy_with_buffer(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, image, buffer, origin, texels,
                          offset, EVENTS);
}

void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool is_blocking,
                        cl_map_flags flags, const size_t *origin, const size_t *texels,
                        size_t *row_pitch, size_t *slice_pitch, DRIVER_EVENTS, cl_int *error_out) {
  struct driver_region region;
  size_t extent[3];
  cl_int error = locate(queue, image, origin, texels, &region, extent);
  if (error || !row_pitch || (!slice_pitch && has_slices(&image->image))) {
    return driver_fail(error ? error : CL_INVALID_VALUE, error_out);
  }
  *row_pitch = region.row_pitch;
  if (slice_pitch) {
    *slice_pitch = has_slices(&image->image) ? region.slice_pitch : 0;
  }
  return driver_enqueue_map(queue,
                            (struct driver_command){.type = CL_COMMAND_MAP_IMAGE,
                                                    .is_blocking = is_blocking,
                                                    .objects = {image}},
                            flags, region.start, EVENTS, error_out);
}
