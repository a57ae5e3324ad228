// The kernel's entry, its arguments, work-item values and the addresses of its constant data.
#include "backend/amdgpu/image.h"
#include "backend/amdgpu/selector.h"

// Arguments beyond this many dwords are loaded where they are used, to spare SGPRs.
enum { MOST_PRELOADED = 48 };

static void lay_out_arguments(struct amdgpu_selector *selector) {
  const struct ir_kernel *source = selector->base.source->kernel;
  struct arena *arena = &selector->context->arena;
  selector->argument_offsets = ARENA_ARRAY(arena, uint32_t, source->arguments.count);
  uint32_t end = 0;
  selector->kernel->hsa->argument_alignment = 16;
  for (uint32_t index = 0; index < source->arguments.count; index++) {
    const struct ir_argument *argument = &source->arguments.items[index];
    bool is_value = argument->kind == IR_ARGUMENT_VALUE;
    bool is_local = argument->kind == IR_ARGUMENT_POINTER && argument->space == IR_SPACE_LOCAL;
    uint32_t size = is_value ? argument->size : is_local ? 4 : 8;
    uint32_t alignment = is_value ? MAX(argument->alignment, 1) : size;
    selector->argument_offsets[index] = align_up(end, alignment);
    end = selector->argument_offsets[index] + size;
    selector->kernel->hsa->argument_alignment =
        MAX(selector->kernel->hsa->argument_alignment, alignment);
    VECTOR_PUSH(arena, &selector->kernel->fields,
                (struct object_field){.kind = OBJECT_FIELD_ARGUMENT,
                                      .offset = selector->argument_offsets[index],
                                      .size = size,
                                      .index = index});
  }
  selector->kernel->payload_size = align_up(end, 4);
  selector->hidden_offset = align_up(end, HSA_HIDDEN_ALIGNMENT);
}

// Declares the hidden argument, and returns its offset.
static uint32_t hidden_offset(struct amdgpu_selector *selector, enum object_field_kind kind,
                              uint32_t dimension) {
  struct object_kernel *kernel = selector->kernel;
  struct object_field field = hsa_hidden_field(kind, dimension, selector->hidden_offset);
  uint32_t index = kernel->arguments.count;
  while (index < kernel->fields.count && kernel->fields.items[index].offset < field.offset) {
    index++;
  }
  if (index == kernel->fields.count || kernel->fields.items[index].offset != field.offset) {
    VECTOR_PUSH(&selector->context->arena, &kernel->fields, field);
    struct object_field *place = &kernel->fields.items[index];
    memmove(place + 1, place, (kernel->fields.count - 1 - index) * sizeof field);
    *place = field;
    kernel->payload_size = selector->hidden_offset + HSA_HIDDEN_SIZE;
  }
  return field.offset;
}

struct piece {
  uint32_t offset;
  uint32_t size;
};

// A launch has whole work-groups, and then a smaller one if there is a remainder.
enum { WHOLE_GROUPS, REMAINDER, GROUP_SIZE };

// A piece that the value does not need has no size, and reads as zero.
static unsigned pieces_of_size(struct amdgpu_selector *selector, const struct ir_value *value,
                               struct piece pieces[3]) {
  uint32_t index = value->attributes.index;
  bool is_uniform = selector->kernel->hsa->needs_uniform_groups;
  memset(pieces, 0, 3 * sizeof *pieces);
  if (value->opcode != IR_LOCAL_SIZE || !is_uniform) {
    pieces[WHOLE_GROUPS] =
        (struct piece){hidden_offset(selector, OBJECT_FIELD_FULL_GROUP_COUNT, index), 4};
  }
  if (!is_uniform) {
    pieces[REMAINDER] =
        (struct piece){hidden_offset(selector, OBJECT_FIELD_GROUP_REMAINDER, index), 2};
  }
  if (value->opcode != IR_GROUP_COUNT) {
    pieces[GROUP_SIZE] =
        (struct piece){hidden_offset(selector, OBJECT_FIELD_ENQUEUED_LOCAL_SIZE, index), 2};
  }
  return 3;
}

// What a value reads from the argument segment. Returns the number of pieces.
static unsigned pieces_of(struct amdgpu_selector *selector, const struct ir_value *value,
                          struct piece pieces[3]) {
  uint32_t index = value->attributes.index;
  switch (value->opcode) {
  case IR_PARAMETER:
    pieces[0] = (struct piece){selector->argument_offsets[index] + value->attributes.offset,
                               value->bits / 8};
    return 1;
  case IR_WORK_DIMENSIONS:
    pieces[0] = (struct piece){hidden_offset(selector, OBJECT_FIELD_WORK_DIMENSIONS, 0), 2};
    return 1;
  case IR_PRINTF_BUFFER:
    pieces[0] = (struct piece){hidden_offset(selector, OBJECT_FIELD_PRINTF_BUFFER, 0), 8};
    return 1;
  case IR_GLOBAL_OFFSET:
    pieces[0] = (struct piece){hidden_offset(selector, OBJECT_FIELD_GLOBAL_OFFSET, index), 4};
    return 1;
  case IR_ENQUEUED_LOCAL_SIZE:
    pieces[0] = (struct piece){hidden_offset(selector, OBJECT_FIELD_ENQUEUED_LOCAL_SIZE, index), 2};
    return 1;
  case IR_GROUP_COUNT:
  case IR_LOCAL_SIZE:
  case IR_GLOBAL_SIZE:
    return pieces_of_size(selector, value, pieces);
  default:
    return 0;
  }
}

// Finds the inputs that the kernel uses. `payload` gets the size of what starts at each dword.
static void survey(struct amdgpu_selector *selector) {
  struct hsa_kernel *hsa = selector->kernel->hsa;
  selector->payload = ARENA_ARRAY(&selector->context->arena, struct amdgpu_source,
                                  (selector->hidden_offset + HSA_HIDDEN_SIZE) / 4);
  IR_EACH_BLOCK (block, selector->base.source) {
    IR_EACH_INSTRUCTION (value, block) {
      uint32_t index = value->attributes.index;
      if (value->opcode == IR_LOCAL_ID) {
        hsa->local_id_count = MAX(hsa->local_id_count, index + 1);
      } else if (value->opcode == IR_GROUP_ID || value->opcode == IR_LOCAL_SIZE) {
        hsa->inputs[HSA_INPUT_GROUP_ID_X + index] = true;
      }
      struct piece pieces[3];
      for (unsigned position = pieces_of(selector, value, pieces); position-- > 0;) {
        struct amdgpu_source *dword = &selector->payload[pieces[position].offset / 4];
        dword->size = MAX(dword->size, divide_rounding_up(pieces[position].size, 4));
      }
    }
  }
}

static struct amdgpu_source load_payload(struct amdgpu_selector *selector, uint32_t dword,
                                         unsigned count) {
  struct amdgpu_address address = {
      .space = IR_SPACE_CONSTANT, .scalar = selector->argument_pointer, .offset = 4 * dword};
  return amdgpu_scalar_load(selector, address, count, 0);
}

// The widest load from `first` that is at least half used, and cuts no pair in two.
static unsigned choose_run(const struct amdgpu_selector *selector, uint32_t first) {
  const struct amdgpu_source *payload = selector->payload + first;
  unsigned room = selector->kernel->payload_size / 4 - first;
  unsigned best = payload[0].size;
  unsigned used = 0;
  unsigned reach = 0;
  for (unsigned end = 0; end < MIN(room, 16);) {
    if (payload[end].size == 2 && end % 2 != 0) {
      break;
    }
    used += payload[end].size;
    reach = payload[end].size ? end + payload[end].size : reach;
    end += MAX(payload[end].size, 1);
    best = is_power_of_two(end) && 2 * used >= end && 2 * reach > end ? end : best;
  }
  return best;
}

static void preload_payload(struct amdgpu_selector *selector) {
  unsigned loaded = 0;
  for (uint32_t first = 0; first < selector->kernel->payload_size / 4;) {
    struct amdgpu_source *payload = selector->payload + first;
    bool is_hidden = 4 * first >= selector->hidden_offset;
    if (!payload[0].size || (loaded >= MOST_PRELOADED && !is_hidden)) {
      first++;
      continue;
    }
    unsigned dwords = choose_run(selector, first);
    struct amdgpu_source parts[16];
    unsigned count = 0;
    for (unsigned index = 0; index < dwords; index += parts[count++].size) {
      parts[count].size = MAX(payload[index].size, 1);
    }
    amdgpu_split(selector, load_payload(selector, first, dwords), parts, count);
    for (unsigned index = 0, part = 0; index < dwords; index += parts[part++].size) {
      payload[index] = parts[part];
      if (parts[part].size == 2) {
        payload[index + 1] = amdgpu_part(parts[part], 1, 1);
      }
    }
    first += dwords;
    loaded += dwords;
  }
}

void amdgpu_enter_kernel(struct machine_selector *base) {
  struct amdgpu_selector *selector = amdgpu_selector_of(base);
  struct hsa_kernel *hsa = selector->kernel->hsa;
  hsa->local_id_count = 1;
  hsa->inputs[HSA_INPUT_GROUP_ID_X] = true;
  hsa->inputs[HSA_INPUT_ARGUMENT_POINTER] = true;
  lay_out_arguments(selector);
  survey(selector);
  // Whether anything spills is not known yet, so the scratch address has its place either way.
  hsa->inputs[HSA_INPUT_FLAT_SCRATCH_INIT] = !hsa_has_architected_scratch(selector->target);
  hsa->user_register_count = hsa_least_user_registers(selector->target, selector->kernel);

  struct machine_operand inputs[7];
  unsigned count = 0;
  selector->argument_pointer = amdgpu_new_value(selector, AMDGPU_SCALAR_FILE, 2);
  inputs[count++] = amdgpu_fixed_operand(selector, selector->argument_pointer,
                                         hsa_input_register(hsa, HSA_INPUT_ARGUMENT_POINTER));
  for (unsigned index = 0; index < 3; index++) {
    if (hsa->inputs[HSA_INPUT_GROUP_ID_X + index]) {
      selector->group_ids[index] = amdgpu_new_value(selector, AMDGPU_SCALAR_FILE, 1);
      inputs[count++] = amdgpu_fixed_operand(selector, selector->group_ids[index],
                                             hsa_input_register(hsa, HSA_INPUT_GROUP_ID_X + index));
    }
    if (index < (hsa_packs_local_ids(selector->target) ? 1 : hsa->local_id_count)) {
      selector->local_ids[index] = amdgpu_new_value(selector, AMDGPU_VECTOR_FILE, 1);
      inputs[count++] = amdgpu_fixed_operand(selector, selector->local_ids[index], index);
    }
  }
  amdgpu_emit_entry(selector, inputs, count);
  preload_payload(selector);
  amdgpu_enter_images(selector);
}

// Bits above a piece are zeros if `bits` is larger than it.
static struct amdgpu_source read_piece(struct amdgpu_selector *selector, struct piece piece,
                                       unsigned bits) {
  unsigned size = divide_rounding_up(piece.size, 4);
  struct amdgpu_source source = selector->payload[piece.offset / 4];
  source = source.value && source.size >= size ? amdgpu_part(source, 0, size)
                                               : load_payload(selector, piece.offset / 4, size);
  unsigned shift = piece.offset % 4 * 8;
  if (piece.size * 8 < bits) {
    return amdgpu_bit_field(selector, source, shift, piece.size * 8, false);
  }
  return amdgpu_integer(selector, IR_SHIFT_RIGHT_UNSIGNED, source, amdgpu_constant(shift));
}

static struct amdgpu_source read_payload(struct amdgpu_selector *selector,
                                         const struct ir_value *value) {
  struct piece pieces[3];
  struct amdgpu_source read[3] = {0};
  unsigned count = pieces_of(selector, value, pieces);
  for (unsigned index = 0; index < count; index++) {
    read[index] =
        pieces[index].size ? read_piece(selector, pieces[index], value->bits) : amdgpu_constant(0);
  }
  if (amdgpu_is_zero(read[REMAINDER]) && value->opcode != IR_GLOBAL_SIZE) {
    return read[value->opcode == IR_LOCAL_SIZE ? GROUP_SIZE : WHOLE_GROUPS];
  }
  switch (value->opcode) {
  case IR_GROUP_COUNT:
    return amdgpu_integer(
        selector, IR_ADD, read[WHOLE_GROUPS],
        amdgpu_integer(selector, IR_MINIMUM_UNSIGNED, read[REMAINDER], amdgpu_constant(1)));
  case IR_LOCAL_SIZE:
    AMDGPU_EMIT(selector, AMDGPU_S_CMP_LT_U32, selector->group_ids[value->attributes.index],
                read[WHOLE_GROUPS]);
    return AMDGPU_EMIT(selector, AMDGPU_S_CSELECT_B32, read[GROUP_SIZE], read[REMAINDER]);
  case IR_GLOBAL_SIZE:
    return amdgpu_integer(
        selector, IR_ADD, read[REMAINDER],
        amdgpu_integer(selector, IR_MULTIPLY, read[WHOLE_GROUPS], read[GROUP_SIZE]));
  default:
    return read[0];
  }
}

static struct amdgpu_source object_address(struct amdgpu_selector *selector,
                                           const struct ir_object *object) {
  struct amdgpu_source address = amdgpu_new_value(selector, AMDGPU_SCALAR_FILE, 2);
  machine_emit(
      &selector->base.cursor,
      &(struct machine_instruction){.opcode = MACHINE_FIRST_TARGET_OPCODE + AMDGPU_OBJECT_ADDRESS,
                                    .writes = AMDGPU_SCC_STATE,
                                    .details.pointer = object,
                                    MACHINE_RESULTS(amdgpu_value_operand(selector, address))});
  return address;
}

// Packed ids that the kernel does not ask for are zeros.
static struct amdgpu_source local_id(struct amdgpu_selector *selector, unsigned dimension) {
  enum { ID_BITS = 10 };
  if (!hsa_packs_local_ids(selector->target) || selector->kernel->hsa->local_id_count == 1) {
    return selector->local_ids[dimension];
  }
  return amdgpu_bit_field(selector, selector->local_ids[0], dimension * ID_BITS, ID_BITS, false);
}

void amdgpu_select_input(struct amdgpu_selector *selector, const struct ir_value *value) {
  uint32_t index = value->attributes.index;
  if (value->opcode == IR_PARAMETER && !selector->base.source->kernel) {
    amdgpu_define(selector, value, selector->parameters[index]);
    return;
  }
  amdgpu_define(selector, value,
                value->opcode == IR_LOCAL_ID   ? local_id(selector, index)
                : value->opcode == IR_GROUP_ID ? selector->group_ids[index]
                : value->opcode == IR_OBJECT_ADDRESS
                    ? object_address(selector, value->attributes.object)
                    : read_payload(selector, value));
}
