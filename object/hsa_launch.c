// Where a kernel finds what it is launched with: its first registers and its hidden arguments.
#include "object/hsa_parts.h"

#include "support/bits.h"

uint32_t hsa_input_size(enum hsa_input input) {
  static const uint8_t sizes[] = {
#define X(name, registers) [HSA_INPUT_##name] = (registers),
      HSA_USER_INPUTS(X) HSA_SYSTEM_INPUTS(X)
#undef X
  };
  return sizes[input];
}

static uint32_t count_registers(const struct hsa_kernel *kernel, enum hsa_input first,
                                enum hsa_input end) {
  uint32_t count = 0;
  for (enum hsa_input input = first; input < end; input++) {
    count += kernel->inputs[input] ? hsa_input_size(input) : 0;
  }
  return count;
}

uint32_t hsa_implied_user_registers(const struct hsa_kernel *kernel) {
  return count_registers(kernel, 0, HSA_FIRST_SYSTEM_INPUT) + kernel->preload_count;
}

uint32_t hsa_least_user_registers(const struct target *target, const struct object_kernel *kernel) {
  enum { PADDED_COUNT = 16 };
  uint32_t implied = hsa_implied_user_registers(kernel->hsa);
  if (!target->pads_user_registers || kernel->lane_count != 32) {
    return implied;
  }
  return MAX(implied, PADDED_COUNT - count_registers(kernel->hsa, HSA_FIRST_SYSTEM_INPUT,
                                                     HSA_INPUT_SCRATCH_WAVE_OFFSET));
}

uint32_t hsa_input_register(const struct hsa_kernel *kernel, enum hsa_input input) {
  if (input < HSA_FIRST_SYSTEM_INPUT) {
    return count_registers(kernel, 0, input);
  }
  return kernel->user_register_count + count_registers(kernel, HSA_FIRST_SYSTEM_INPUT, input);
}

// The device libraries read hidden arguments at these fixed offsets, while the runtime goes by
// the metadata, so the two must agree.
static const struct hidden_argument {
  const char *name;
  enum object_field_kind kind;
  uint8_t dimension;
  uint8_t offset;
  uint8_t size;
} hidden_arguments[] = {
    {"hidden_block_count_x", OBJECT_FIELD_FULL_GROUP_COUNT, 0, 0, 4},
    {"hidden_block_count_y", OBJECT_FIELD_FULL_GROUP_COUNT, 1, 4, 4},
    {"hidden_block_count_z", OBJECT_FIELD_FULL_GROUP_COUNT, 2, 8, 4},
    {"hidden_group_size_x", OBJECT_FIELD_ENQUEUED_LOCAL_SIZE, 0, 12, 2},
    {"hidden_group_size_y", OBJECT_FIELD_ENQUEUED_LOCAL_SIZE, 1, 14, 2},
    {"hidden_group_size_z", OBJECT_FIELD_ENQUEUED_LOCAL_SIZE, 2, 16, 2},
    {"hidden_remainder_x", OBJECT_FIELD_GROUP_REMAINDER, 0, 18, 2},
    {"hidden_remainder_y", OBJECT_FIELD_GROUP_REMAINDER, 1, 20, 2},
    {"hidden_remainder_z", OBJECT_FIELD_GROUP_REMAINDER, 2, 22, 2},
    {"hidden_global_offset_x", OBJECT_FIELD_GLOBAL_OFFSET, 0, 40, 8},
    {"hidden_global_offset_y", OBJECT_FIELD_GLOBAL_OFFSET, 1, 48, 8},
    {"hidden_global_offset_z", OBJECT_FIELD_GLOBAL_OFFSET, 2, 56, 8},
    {"hidden_grid_dims", OBJECT_FIELD_WORK_DIMENSIONS, 0, 64, 2},
    {"hidden_printf_buffer", OBJECT_FIELD_PRINTF_BUFFER, 0, 72, 8},
    {"hidden_dynamic_lds_size", OBJECT_FIELD_DYNAMIC_LOCAL_SIZE, 0, 120, 4},
};

static const struct hidden_argument *find_by_kind(enum object_field_kind kind, uint32_t dimension) {
  for (size_t index = 0; index < ARRAY_LENGTH(hidden_arguments); index++) {
    if (hidden_arguments[index].kind == kind && hidden_arguments[index].dimension == dimension) {
      return &hidden_arguments[index];
    }
  }
  return NULL;
}

struct object_field hsa_hidden_field(enum object_field_kind kind, uint32_t dimension,
                                     uint32_t base) {
  struct object_field field = {.kind = kind, .index = dimension};
  const struct hidden_argument *hidden = find_by_kind(kind, dimension);
  if (hidden) {
    field.offset = base + hidden->offset;
    field.size = hidden->size;
  }
  return field;
}

const char *hsa_hidden_name(const struct object_field *field) {
  const struct hidden_argument *hidden = find_by_kind(field->kind, field->index);
  return hidden ? hidden->name : NULL;
}

bool hsa_find_hidden(const char *name, struct object_field *field) {
  for (size_t index = 0; index < ARRAY_LENGTH(hidden_arguments); index++) {
    const struct hidden_argument *hidden = &hidden_arguments[index];
    if (strcmp(hidden->name, name) == 0) {
      *field = hsa_hidden_field(hidden->kind, hidden->dimension, 0);
      return true;
    }
  }
  return false;
}

const char *hsa_argument_kind_name(enum object_argument_kind kind) {
  static const char *const names[] = {
      [OBJECT_ARGUMENT_VALUE] = "by_value",
      [OBJECT_ARGUMENT_GLOBAL] = "global_buffer",
      [OBJECT_ARGUMENT_CONSTANT] = "global_buffer",
      [OBJECT_ARGUMENT_LOCAL] = "dynamic_shared_pointer",
      [OBJECT_ARGUMENT_IMAGE] = "image",
      [OBJECT_ARGUMENT_SAMPLER] = "sampler",
  };
  return names[kind];
}
