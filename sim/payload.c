#include "sim/core.h"

#include "support/bits.h"

static uint64_t argument_value(const struct sim_dispatch *dispatch, uint32_t index) {
  switch (dispatch->kernel->arguments.items[index].kind) {
  case OBJECT_ARGUMENT_LOCAL:
    return dispatch->local_offsets[index];
  case OBJECT_ARGUMENT_IMAGE:
  case OBJECT_ARGUMENT_SAMPLER:
    return dispatch->handles[index];
  default:
    return dispatch->arguments[index].address;
  }
}

static uint64_t field_value(const struct sim_dispatch *dispatch, const uint32_t local_size[3],
                            const struct object_field *field) {
  const struct sim_range *range = &dispatch->range;
  uint32_t dimension = field->index % 3;
  switch (field->kind) {
  case OBJECT_FIELD_ARGUMENT:
    return argument_value(dispatch, field->index);
  case OBJECT_FIELD_WORK_DIMENSIONS:
    return range->dimension_count;
  case OBJECT_FIELD_GLOBAL_OFFSET:
    return range->global_offset[dimension];
  case OBJECT_FIELD_GLOBAL_SIZE:
    return range->global_size[dimension];
  case OBJECT_FIELD_LOCAL_SIZE:
    return local_size[dimension];
  case OBJECT_FIELD_ENQUEUED_LOCAL_SIZE:
    return range->local_size[dimension];
  case OBJECT_FIELD_GROUP_COUNT:
    return dispatch->group_count[dimension];
  case OBJECT_FIELD_FULL_GROUP_COUNT:
    return range->global_size[dimension] / range->local_size[dimension];
  case OBJECT_FIELD_GROUP_REMAINDER:
    return range->global_size[dimension] % range->local_size[dimension];
  case OBJECT_FIELD_DYNAMIC_LOCAL_SIZE:
    return dispatch->local_memory_size - dispatch->kernel->local_size;
  case OBJECT_FIELD_PRINTF_BUFFER:
    return dispatch->printf_buffer;
  case OBJECT_FIELD_PRIVATE_BASE:
    return dispatch->private_base;
  }
  return 0;
}

void sim_payload_fill(const struct sim_dispatch *dispatch, const uint32_t local_size[3],
                      uint8_t *payload) {
  const struct object_kernel *kernel = dispatch->kernel;
  VECTOR_EACH (field, &kernel->fields) {
    uint64_t value = field_value(dispatch, local_size, field);
    const uint8_t *source = (const uint8_t *)&value;
    uint64_t available = sizeof value;
    if (field->kind == OBJECT_FIELD_ARGUMENT &&
        kernel->arguments.items[field->index].kind == OBJECT_ARGUMENT_VALUE) {
      const struct sim_argument *argument = &dispatch->arguments[field->index];
      uint64_t start = MIN(field->source_offset, argument->size);
      source = (const uint8_t *)argument->bytes + start;
      available = argument->size - start;
    }
    memcpy(payload + field->offset, source, MIN(field->size, available));
  }
}
