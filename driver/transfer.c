// Every read, write, copy and fill is one move of a box of bytes.
#include "driver/driver.h"

static uint8_t *row_of(struct driver_region region, const size_t extent[3], size_t row) {
  return region.start + row % extent[1] * region.row_pitch + row / extent[1] * region.slice_pitch;
}

static void fill(uint8_t *row, size_t size, const struct driver_transfer *transfer) {
  size_t done = MIN(size, transfer->pattern_size);
  memcpy(row, transfer->pattern, done);
  for (; done < size; done *= 2) {
    memcpy(row + done, row, MIN(done, size - done));
  }
}

cl_int driver_run_transfer(void *data) {
  const struct driver_transfer *transfer = data;
  const size_t *extent = transfer->extent;
  for (size_t row = 0; row < extent[1] * extent[2]; row++) {
    if (transfer->pattern_size) {
      fill(row_of(transfer->to, extent, row), extent[0], transfer);
    } else {
      memmove(row_of(transfer->to, extent, row), row_of(transfer->from, extent, row), extent[0]);
    }
  }
  return CL_COMPLETE;
}

// Both sides' rows rise in address, so they are compared as two sorted lists are merged.
static bool overlaps(const struct driver_transfer *transfer) {
  const size_t *extent = transfer->extent;
  size_t count = extent[1] * extent[2];
  for (size_t to = 0, from = 0; to < count && from < count;) {
    uintptr_t written = (uintptr_t)row_of(transfer->to, extent, to);
    uintptr_t read = (uintptr_t)row_of(transfer->from, extent, from);
    if (written < read + extent[0] && read < written + extent[0]) {
      return true;
    }
    ++*(written < read ? &to : &from);
  }
  return false;
}

cl_int driver_enqueue_transfer(cl_command_queue queue, struct driver_command command,
                               const struct driver_transfer *transfer, DRIVER_EVENTS) {
  if (command.objects[1] && overlaps(transfer)) {
    return CL_MEM_COPY_OVERLAP;
  }
  command.run = driver_run_transfer;
  command.data = transfer;
  command.data_size = sizeof *transfer;
  return driver_enqueue(queue, &command, EVENTS);
}

cl_int driver_enqueue_host_transfer(cl_command_queue queue, struct driver_command command,
                                    enum driver_host_access access, struct driver_region region,
                                    struct driver_region host, const size_t extent[3],
                                    DRIVER_EVENTS) {
  struct driver_transfer transfer = {
      .to = access == DRIVER_HOST_READS ? host : region,
      .from = access == DRIVER_HOST_READS ? region : host,
      .extent = {extent[0], extent[1], extent[2]},
  };
  cl_int error = driver_check_host_access(command.objects[0], access);
  return error ? error : driver_enqueue_transfer(queue, command, &transfer, EVENTS);
}

cl_int driver_locate(void *bytes, size_t size, const size_t origin[3], const size_t extent[3],
                     struct driver_region *region) {
  if (!bytes || !origin || !extent || !extent[0] || !extent[1] || !extent[2]) {
    return CL_INVALID_VALUE;
  }
  region->row_pitch = region->row_pitch ? region->row_pitch : extent[0];
  size_t slice_size;
  bool is_valid = !__builtin_mul_overflow(region->row_pitch, extent[1], &slice_size);
  region->slice_pitch = region->slice_pitch ? region->slice_pitch : slice_size;
  is_valid &= region->row_pitch >= extent[0] && region->slice_pitch >= slice_size;
  const size_t pitches[] = {1, region->row_pitch, region->slice_pitch};
  size_t start = 0;
  size_t last = 0;
  for (unsigned dimension = 0; dimension < 3; dimension++) {
    size_t reach;
    is_valid &= !__builtin_add_overflow(origin[dimension], extent[dimension] - 1, &reach) &&
                !__builtin_mul_overflow(reach, pitches[dimension], &reach) &&
                !__builtin_add_overflow(last, reach, &last);
    start += origin[dimension] * pitches[dimension];
  }
  if (!is_valid || last >= size) {
    return CL_INVALID_VALUE;
  }
  region->start = (uint8_t *)bytes + start;
  return CL_SUCCESS;
}
