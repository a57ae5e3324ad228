// The thread's payload. The driver delivers only what the kernel reads, and it arrives in
// registers, so each piece is a result of the entry instruction and needs no load.
#include "backend/gen/select.h"

#include "backend/gen/image.h"
#include "backend/gen/surfaces.h"
#include "ir/bases.h"
#include "object/gen7.h"

struct payload {
  struct gen_selector *selector;
  struct arena *arena;
  VECTOR(struct machine_operand) results;
  struct map places; // by field kind, index, source offset and size
  struct machine_operand local_ids[3];
  ir_value_vector local_pointers;
  uint32_t *argument_ends; // on Gen7, by value argument; 0 until it is placed
};

static uint64_t key_of(struct object_field field) {
  return (uint64_t)field.source_offset << 32 | field.index << 12 | field.size << 8 | field.kind;
}

// Returns the place of the field with this key. Its `offset` is UINT32_MAX unless it is new.
static struct machine_operand reserve(struct payload *payload, uint64_t key, uint32_t size,
                                      uint32_t *offset) {
  struct machine_operand *place = map_get(&payload->places, key);
  if (place) {
    *offset = UINT32_MAX;
    return *place;
  }
  struct object_kernel *description = payload->selector->description;
  place = ARENA_NEW(payload->arena, struct machine_operand);
  *place = gen_temporary(payload->selector, false, size == 8 ? GEN_TYPE_Q : GEN_TYPE_D);
  map_put(&payload->places, key, place);
  *offset = align_up(description->payload_size, 4 * place->size);
  description->payload_size = *offset + (4 * place->size);
  struct machine_operand result = *place;
  result.flags = MACHINE_FIXED;
  result.assigned = *offset / 4;
  VECTOR_PUSH(payload->arena, &payload->results, result);
  return *place;
}

static struct machine_operand place_field(struct payload *payload, struct object_field field) {
  struct machine_operand place = reserve(payload, key_of(field), field.size, &field.offset);
  if (field.offset != UINT32_MAX) {
    VECTOR_PUSH(payload->arena, &payload->selector->description->fields, field);
  }
  return place;
}

// Its key has no size, unlike any other.
static struct machine_operand place_zebin_field(struct payload *payload, struct zebin_field field) {
  struct machine_operand place =
      reserve(payload, field.argument << 12 | field.kind, field.size, &field.offset);
  if (field.offset != UINT32_MAX) {
    VECTOR_PUSH(payload->arena, &payload->selector->description->zebin->fields, field);
  }
  return place;
}

// The driver writes all three dimensions, side by side.
static struct machine_operand place_dimension(struct payload *payload, enum object_field_kind kind,
                                              unsigned dimension) {
  struct machine_operand places[3];
  for (unsigned index = 0; index < 3; index++) {
    places[index] = place_field(payload, (struct object_field){kind, .size = 4, .index = index});
  }
  return places[dimension];
}

// Gen7's runtime copies a value argument whole, so the pieces lie where they do in that.
static struct machine_operand place_piece(struct payload *payload,
                                          const struct ir_argument *argument,
                                          struct object_field piece) {
  struct object_kernel *description = payload->selector->description;
  uint32_t *argument_end = &payload->argument_ends[piece.index];
  uint32_t size = align_up(argument->size, 4);
  if (!*argument_end) {
    uint32_t offset = align_up(description->payload_size, size > 4 ? 8 : 4);
    VECTOR_PUSH(
        payload->arena, &description->fields,
        (struct object_field){OBJECT_FIELD_ARGUMENT, offset, argument->size, .index = piece.index});
    *argument_end = description->payload_size = offset + size;
  }
  uint32_t end = description->payload_size;
  description->payload_size = *argument_end - size + piece.source_offset;
  struct machine_operand place = reserve(payload, key_of(piece), piece.size, &piece.offset);
  description->payload_size = end;
  return place;
}

static struct machine_operand place_parameter(struct payload *payload,
                                              const struct ir_value *value) {
  const struct ir_argument *argument =
      &payload->selector->shared.source->kernel->arguments.items[value->attributes.index];
  struct object_field field = {OBJECT_FIELD_ARGUMENT, .size = value->bits / 8,
                               .index = value->attributes.index,
                               .source_offset = value->attributes.offset};
  unsigned offset = 0;
  bool is_gen7 = gen_is_gen7(payload->selector->target);
  if (argument->kind == IR_ARGUMENT_IMAGE ||
      (argument->kind == IR_ARGUMENT_SAMPLER && value->bits == 64)) {
    return (struct machine_operand){0};
  }
  if (argument->kind == IR_ARGUMENT_POINTER && field.source_offset == GEN_BUFFER_OFFSET_PIECE) {
    return place_zebin_field(payload, (struct zebin_field){ZEBIN_FIELD_BUFFER_OFFSET, .size = 4,
                                                           .argument = field.index});
  }
  if (argument->kind == IR_ARGUMENT_POINTER) {
    if (argument->space == IR_SPACE_LOCAL) {
      VECTOR_PUSH(payload->arena, &payload->local_pointers, (struct ir_value *)value);
    }
    offset = field.source_offset;
    field.source_offset = 0;
    field.size = is_gen7 ? 4 : ir_address_bits(argument->space) / 8;
  } else if (field.size < 4) {
    // Narrow pieces share the dword that they lie in.
    offset = field.source_offset % 4;
    field.source_offset -= offset;
    field.size = MIN(4, argument->size - field.source_offset);
  }
  struct machine_operand place = is_gen7 && argument->kind == IR_ARGUMENT_VALUE
                                     ? place_piece(payload, argument, field)
                                     : place_field(payload, field);
  place.immediate = offset;
  return place;
}

static void place_value(struct payload *payload, const struct ir_value *value) {
  static const uint8_t group_id_dwords[3] = {1, 6, 7};
  static const enum object_field_kind kinds[] = {
      [IR_LOCAL_SIZE] = OBJECT_FIELD_LOCAL_SIZE,
      [IR_ENQUEUED_LOCAL_SIZE] = OBJECT_FIELD_ENQUEUED_LOCAL_SIZE,
      [IR_GROUP_COUNT] = OBJECT_FIELD_GROUP_COUNT,
      [IR_GLOBAL_SIZE] = OBJECT_FIELD_GLOBAL_SIZE,
      [IR_GLOBAL_OFFSET] = OBJECT_FIELD_GLOBAL_OFFSET,
  };
  struct machine_operand *place = &gen_selected(payload->selector, value)->place;
  unsigned index = value->attributes.index;
  struct zebin_field image_field;
  if (gen_image_field(payload->selector, value, &image_field)) {
    *place = place_zebin_field(payload, image_field);
    return;
  }
  if (ir_has_address(value) && gen_is_gen7(payload->selector->target) &&
      gen_known_surface(ir_operand(value, 0)) == GEN7_PRINTF_SURFACE) {
    place_field(payload, (struct object_field){OBJECT_FIELD_PRINTF_BUFFER, .size = 4});
  }
  switch (value->opcode) {
  case IR_PARAMETER:
    *place = place_parameter(payload, value);
    break;
  case IR_LOCAL_ID:
    if (payload->local_ids[index].value == MACHINE_NO_VALUE) {
      payload->local_ids[index] = gen_temporary(payload->selector, true, GEN_TYPE_UD);
    }
    *place = payload->local_ids[index];
    break;
  case IR_GROUP_ID:
    *place = gen_dword_of((struct machine_operand){.kind = GEN_HEADER}, group_id_dwords[index]);
    break;
  case IR_PRINTF_BUFFER:
    *place = place_field(payload, (struct object_field){OBJECT_FIELD_PRINTF_BUFFER, .size = 8});
    break;
  case IR_WORK_DIMENSIONS:
    *place = place_field(payload, (struct object_field){OBJECT_FIELD_WORK_DIMENSIONS, .size = 4});
    break;
  case IR_LOCAL_SIZE:
  case IR_ENQUEUED_LOCAL_SIZE:
  case IR_GROUP_COUNT:
  case IR_GLOBAL_SIZE:
  case IR_GLOBAL_OFFSET:
    *place = place_dimension(payload, kinds[value->opcode], index);
    break;
  default:
    break;
  }
}

static void emit_entry(struct payload *payload) {
  struct gen_details details = {0};
  for (unsigned index = 0; index < 3; index++) {
    if (payload->local_ids[index].value != MACHINE_NO_VALUE) {
      details.number |= 1U << index;
      VECTOR_PUSH(payload->arena, &payload->results, payload->local_ids[index]);
    }
  }
  payload->selector->function->entry =
      gen_emit_model(payload->selector, GEN_SEQUENCE_ENTER, details,
                     (struct machine_instruction){.flags = MACHINE_EFFECT,
                                                  .results = payload->results.items,
                                                  .result_count = payload->results.count});
}

// The runtime needs somewhere to write each local pointer, also an unused one. Gen7's binds a
// buffer only if it can write its address too.
static void place_required_fields(struct payload *payload) {
  struct object_kernel *description = payload->selector->description;
  for (uint32_t index = 0; index < description->arguments.count; index++) {
    const struct object_argument *argument = &description->arguments.items[index];
    if (argument->kind == OBJECT_ARGUMENT_LOCAL ||
        (argument->kind == OBJECT_ARGUMENT_GLOBAL && gen_is_gen7(payload->selector->target))) {
      place_field(payload, (struct object_field){OBJECT_FIELD_ARGUMENT, .size = 4, .index = index});
    }
    if (argument->kind == OBJECT_ARGUMENT_LOCAL) {
      description->local_size =
          align_up(description->local_size, object_zebin_local_alignment(argument));
    }
  }
}

// They count from the end of the kernel's own local memory.
static void rebase_local_pointers(struct payload *payload) {
  struct gen_selector *selector = payload->selector;
  VECTOR_EACH (pointer, &payload->local_pointers) {
    struct machine_operand offset = gen_source(selector, *pointer, GEN_TYPE_D);
    gen_emit(selector, &(struct gen_operation){
                           GEN_ADD, .result = gen_result(selector, *pointer, GEN_TYPE_D),
                           .sources = {offset, gen_immediate(GEN_TYPE_D,
                                                             selector->description->local_size)}});
  }
}

static bool has_floats(struct gen_functions functions) {
  VECTOR_EACH (function, &functions) {
    IR_EACH_BLOCK (block, function->source) {
      IR_EACH_INSTRUCTION (value, block) {
        if (ir_has_property(value, IR_FLOAT)) {
          return true;
        }
      }
    }
  }
  return false;
}

void gen_select_kernel_entry(struct gen_selector *selector) {
  const struct ir_function *source = selector->shared.source;
  struct object_kernel *description = selector->description;
  struct arena *arena = &selector->context->arena;
  struct payload payload = {selector, .arena = arena, .places = {.arena = arena},
                            .argument_ends =
                                ARENA_ARRAY(arena, uint32_t, description->arguments.count)};
  IR_EACH_BLOCK (block, source) {
    IR_EACH_INSTRUCTION (value, block) {
      place_value(&payload, value);
    }
  }
  place_required_fields(&payload);
  gen_bind_images(selector);
  description->payload_size = align_up(description->payload_size, GEN_REGISTER_SIZE);
  if (description->payload_size > GEN_LARGEST_PAYLOAD) {
    context_fail(selector->context, source->location,
                 "kernel '%s' reads %u bytes of arguments, but Gen delivers at most %u",
                 source->name, description->payload_size, GEN_LARGEST_PAYLOAD);
  }
  emit_entry(&payload);
  if (gen_is_gen7(selector->target)) {
    return; // it has no mode for float denormals, and its local pointers are absolute
  }
  if (has_floats(selector->functions)) {
    gen_emit(selector,
             &(struct gen_operation){GEN_SEQUENCE_SET_FLOAT_MODE, .writes = MACHINE_MODE});
  }
  if (description->local_size) {
    rebase_local_pointers(&payload);
  }
}
