// Where each IR value is, and moves between the register files.
#include "backend/amdgpu/selector.h"

// In IR instructions. Reusing or folding something older would keep registers busy for longer than
// the saved instruction is worth.
enum { VECTOR_COPY_LIFETIME = 48, SCALAR_COPY_LIFETIME = 400, FOLDING_DISTANCE = 48 };

struct machine_shape amdgpu_shape(const struct amdgpu_selector *selector, enum amdgpu_kind file,
                                  unsigned size) {
  // SGPR pairs start at even registers, and wider tuples at multiples of 4. CDNA2's vector tuples
  // start at even registers.
  unsigned alignment = MIN(size, file == AMDGPU_SCALAR_FILE           ? 4U
                                 : selector->target->has_matrix_cores ? 2U
                                                                      : 1U);
  return (struct machine_shape){
      .file = file, .size = align_up(size, alignment), .alignment = alignment};
}

struct amdgpu_source amdgpu_new_value(struct amdgpu_selector *selector, enum amdgpu_kind file,
                                      unsigned size) {
  selector->compilation->uses_accumulators |= file == AMDGPU_ACCUMULATOR_FILE;
  return (struct amdgpu_source){.value = machine_new_value(selector->base.cursor.function,
                                                           amdgpu_shape(selector, file, size)),
                                .size = size};
}

static struct amdgpu_source undefined(struct amdgpu_selector *selector, enum amdgpu_kind file) {
  struct amdgpu_source source = amdgpu_new_value(selector, file, 1);
  machine_emit_undefined(&selector->base.cursor, source.value);
  return source;
}

struct amdgpu_source amdgpu_in_even_vgpr(struct amdgpu_selector *selector,
                                         struct amdgpu_source source) {
  struct amdgpu_source pair[] = {source, undefined(selector, AMDGPU_VECTOR_FILE)};
  return amdgpu_part(amdgpu_collect(selector, AMDGPU_VECTOR_FILE, pair, 2), 0, 1);
}

static bool is_padded(const struct amdgpu_selector *selector, struct amdgpu_source tuple) {
  return tuple.size == 3 &&
         machine_shape_of(selector->base.cursor.function, tuple.value).size == 4 &&
         selector->target->has_matrix_cores;
}

struct machine_operand amdgpu_value_operand(const struct amdgpu_selector *selector,
                                            struct amdgpu_source source) {
  return (struct machine_operand){.value = source.value,
                                  .part = source.part,
                                  .size = source.size,
                                  .kind = amdgpu_file_of(selector, source),
                                  .modifiers = source.modifiers};
}

struct machine_operand amdgpu_fixed_operand(const struct amdgpu_selector *selector,
                                            struct amdgpu_source source, unsigned unit) {
  struct machine_operand operand = amdgpu_value_operand(selector, source);
  operand.flags = MACHINE_FIXED;
  operand.assigned = unit;
  return operand;
}

struct amdgpu_source amdgpu_part(struct amdgpu_source source, unsigned part, unsigned size) {
  if (amdgpu_is_constant(source)) {
    source.constant = (source.constant >> (32 * part)) & low_bits(32 * size);
  } else {
    source.part += part;
  }
  source.size = size;
  return source;
}

static struct amdgpu_source move_dword(struct amdgpu_selector *selector, enum amdgpu_kind file,
                                       struct amdgpu_source source) {
  // To, and from.
  static const uint16_t opcodes[AMDGPU_FILE_COUNT][AMDGPU_FILE_COUNT] = {
      {AMDGPU_S_MOV_B32, AMDGPU_V_READFIRSTLANE_B32, AMDGPU_V_READFIRSTLANE_B32},
      {AMDGPU_V_MOV_B32, AMDGPU_V_MOV_B32, AMDGPU_V_ACCVGPR_READ_B32},
      {AMDGPU_V_ACCVGPR_WRITE_B32, AMDGPU_V_ACCVGPR_WRITE_B32, AMDGPU_V_ACCVGPR_MOV_B32}};
  if (file == AMDGPU_ACCUMULATOR_FILE && amdgpu_is_constant(source) &&
      amdgpu_constant_code(source.constant, AMDGPU_TYPE_B32) == AMDGPU_LITERAL) {
    source = amdgpu_in_file(selector, AMDGPU_SCALAR_FILE, source);
  }
  struct amdgpu_operation move = {.opcode = opcodes[file][amdgpu_file_of(selector, source)],
                                  .destination = amdgpu_new_value(selector, file, 1),
                                  .sources = {source},
                                  .machine_flags =
                                      amdgpu_is_constant(source) ? MACHINE_REMATERIALIZABLE : 0};
  int32_t constant = (int32_t)source.constant;
  if (move.opcode == AMDGPU_S_MOV_B32 && constant == (int16_t)constant &&
      amdgpu_constant_code(source.constant, AMDGPU_TYPE_B32) == AMDGPU_LITERAL) {
    move.opcode = AMDGPU_S_MOVK_I32;
    move.details.immediate = constant;
    move.sources[0].size = 0;
  }
  return amdgpu_emit(selector, &move);
}

static bool is_in_file(const struct amdgpu_selector *selector, struct amdgpu_source source,
                       enum amdgpu_kind file) {
  return source.value && amdgpu_file_of(selector, source) == file;
}

struct amdgpu_source amdgpu_collect(struct amdgpu_selector *selector, enum amdgpu_kind file,
                                    const struct amdgpu_source *sources, unsigned count) {
  struct machine_operand operands[AMDGPU_LARGEST_TUPLE];
  unsigned operand_count = 0;
  unsigned size = 0;
  struct amdgpu_source moved = {0};
  for (unsigned index = 0; index < count; index++) {
    size += sources[index].size;
    if (is_in_file(selector, sources[index], file)) {
      operands[operand_count++] = amdgpu_value_operand(selector, sources[index]);
      continue;
    }
    for (unsigned part = 0; part < sources[index].size; part++) {
      moved = move_dword(selector, file, amdgpu_part(sources[index], part, 1));
      operands[operand_count++] = amdgpu_value_operand(selector, moved);
    }
  }
  if (size == 1 && moved.size) {
    return moved;
  }
  struct amdgpu_source tuple = amdgpu_new_value(selector, file, size);
  struct machine_operand whole = amdgpu_value_operand(selector, tuple);
  if (is_padded(selector, tuple)) {
    operands[operand_count++] = amdgpu_value_operand(selector, undefined(selector, file));
    whole.size++;
  }
  machine_emit(&selector->base.cursor,
               &(struct machine_instruction){.opcode = MACHINE_COLLECT,
                                             MACHINE_RESULTS(whole),
                                             .sources = operands,
                                             .source_count = operand_count});
  return tuple;
}

struct amdgpu_source amdgpu_shared_tuple(struct amdgpu_selector *selector,
                                         const struct amdgpu_source *sources, unsigned count) {
  struct amdgpu_recent_tuple *recent = &selector->tuple;
  bool is_same = recent->block == selector->base.cursor.block &&
                 selector->position - recent->position <= VECTOR_COPY_LIFETIME;
  for (unsigned index = 0; index < ARRAY_LENGTH(recent->parts); index++) {
    struct amdgpu_source part = index < count ? sources[index] : (struct amdgpu_source){0};
    is_same &= amdgpu_is_same(recent->parts[index], part);
    recent->parts[index] = part;
  }
  if (!is_same) {
    recent->whole = amdgpu_collect(selector, AMDGPU_VECTOR_FILE, sources, count);
  }
  recent->block = selector->base.cursor.block;
  recent->position = selector->position;
  return recent->whole;
}

void amdgpu_split(struct amdgpu_selector *selector, struct amdgpu_source tuple,
                  struct amdgpu_source *parts, unsigned count) {
  if (count == 1) {
    parts[0] = tuple;
    return;
  }
  struct machine_operand results[AMDGPU_LARGEST_TUPLE];
  for (unsigned index = 0; index < count; index++) {
    parts[index] = amdgpu_new_value(selector, amdgpu_file_of(selector, tuple), parts[index].size);
    results[index] = amdgpu_value_operand(selector, parts[index]);
  }
  if (is_padded(selector, tuple)) {
    results[count++] = amdgpu_value_operand(
        selector, amdgpu_new_value(selector, amdgpu_file_of(selector, tuple), 1));
    tuple.size++;
  }
  machine_emit(&selector->base.cursor, &(struct machine_instruction){
                                           .opcode = MACHINE_SPLIT,
                                           .results = results,
                                           .result_count = count,
                                           MACHINE_SOURCES(amdgpu_value_operand(selector, tuple))});
}

struct amdgpu_source amdgpu_copy(struct amdgpu_selector *selector, enum amdgpu_kind file,
                                 struct amdgpu_source source) {
  if (file == AMDGPU_SCALAR_FILE && source.size == 2 && amdgpu_is_constant(source) &&
      amdgpu_is_scalar_immediate(source)) {
    return amdgpu_emit(selector,
                       &(struct amdgpu_operation){.opcode = AMDGPU_S_MOV_B64,
                                                  .sources = {source},
                                                  .machine_flags = MACHINE_REMATERIALIZABLE});
  }
  return amdgpu_collect(selector, file, &source, 1);
}

static struct amdgpu_loop *describe_loop(struct amdgpu_selector *selector) {
  enum { LARGEST_SMALL_LOOP = 160, HOISTED_SGPRS = 24, HOISTED_VGPRS = 6 };
  const struct machine_block *block = selector->base.cursor.block;
  struct amdgpu_loop *loop = map_get(&selector->loops, (uintptr_t)block->loop);
  if (loop) {
    return loop;
  }
  loop = ARENA_NEW(&selector->context->arena, struct amdgpu_loop);
  map_put(&selector->loops, (uintptr_t)block->loop, loop);
  const struct ir_loop *source = block->source->loop;
  unsigned size = 0;
  for (uint32_t index = source->header->index; index < source->end; index++) {
    const struct ir_block *member = selector->base.source->blocks.items[index];
    IR_EACH_INSTRUCTION (value, member) {
      if (member->loop != source || value->opcode == IR_CALL) {
        return loop;
      }
      size++;
    }
  }
  *loop = (struct amdgpu_loop){
      .room = {[AMDGPU_SCALAR_FILE] = HOISTED_SGPRS,
               [AMDGPU_VECTOR_FILE] = size <= LARGEST_SMALL_LOOP ? HOISTED_VGPRS : 0}};
  return loop;
}

// Copies a constant or an older SGPR just before the innermost loop. Returns 0 where it will not.
static uint32_t copy_before_loop(struct amdgpu_selector *selector, enum amdgpu_kind file,
                                 struct amdgpu_source source) {
  struct machine_cursor *cursor = &selector->base.cursor;
  if (!cursor->block->loop || amdgpu_in_vgprs(selector, source) || source.special) {
    return MACHINE_NO_VALUE;
  }
  struct amdgpu_loop *loop = describe_loop(selector);
  bool is_older = selector->loop == cursor->block->loop &&
                  source.value < selector->first_value_in_loop &&
                  !cursor->function->values.items[source.value].is_variable;
  if (loop->room[file] < source.size || (source.value && !is_older)) {
    return MACHINE_NO_VALUE;
  }
  loop->room[file] -= source.size;
  struct machine_cursor inside = *cursor;
  *cursor = machine_cursor_before_loop(cursor->function, cursor->block->loop);
  uint32_t value = amdgpu_copy(selector, file, source).value;
  *cursor = inside;
  return value;
}

struct amdgpu_source amdgpu_in_file(struct amdgpu_selector *selector, enum amdgpu_kind file,
                                    struct amdgpu_source source) {
  if (is_in_file(selector, source, file)) {
    return source;
  }
  uint8_t modifiers = source.modifiers;
  source.modifiers = 0;
  const struct machine_block *block = selector->base.cursor.block;
  uint64_t hash = (source.constant + source.value * 2 + source.part) * UINT64_C(0x9e3779b97f4a7c15);
  struct amdgpu_recent_copy *copy = &selector->copies[file][hash >> 58];
  unsigned lifetime = file == AMDGPU_SCALAR_FILE ? SCALAR_COPY_LIFETIME : VECTOR_COPY_LIFETIME;
  bool is_in_scope = copy->scope == block ? selector->position - copy->position <= lifetime
                                          : copy->scope && copy->scope == block->loop;
  if (!is_in_scope || !amdgpu_is_same(copy->original, source)) {
    uint32_t hoisted = copy_before_loop(selector, file, source);
    *copy = (struct amdgpu_recent_copy){
        .original = source,
        .scope = hoisted ? (const void *)block->loop : block,
        .value = hoisted ? hoisted : amdgpu_copy(selector, file, source).value};
  }
  copy->position = selector->position;
  return (struct amdgpu_source){.value = copy->value, .size = source.size, .modifiers = modifiers};
}

// Absent for a 64-bit value that is only in halves.
static struct amdgpu_source whole_of(const struct amdgpu_selector *selector,
                                     const struct ir_value *value) {
  struct amdgpu_source source = {.size = amdgpu_size_of(selector, value)};
  switch (value->opcode) {
  case IR_CONSTANT:
    source.constant = value->attributes.constant;
    return value->bits == 1 ? amdgpu_mask_constant(selector, -source.constant) : source;
  case IR_UNDEFINED:
    return source;
  case IR_PHI:
    source.value = selector->base.values[value->id];
    return source;
  default:
    return selector->places[value->id].whole;
  }
}

static const struct amdgpu_source *halves_of(const struct amdgpu_selector *selector,
                                             const struct ir_value *value) {
  return value->block ? selector->places[value->id].parts : NULL;
}

struct amdgpu_source amdgpu_source_of(struct amdgpu_selector *selector,
                                      const struct ir_value *value) {
  struct amdgpu_source whole = whole_of(selector, value);
  if (whole.size) {
    return whole;
  }
  REQUIRE(selector->context, halves_of(selector, value));
  return amdgpu_collect(selector, AMDGPU_VECTOR_FILE, halves_of(selector, value), 2);
}

struct amdgpu_source amdgpu_half_of(struct amdgpu_selector *selector, const struct ir_value *value,
                                    unsigned half) {
  const struct amdgpu_source *halves = halves_of(selector, value);
  return halves ? halves[half] : amdgpu_part(whole_of(selector, value), half, 1);
}

// A pair stays live as long as either half does. Cutting it at its last use lets the first half of
// the result take the place of the first half of the source.
struct amdgpu_pair amdgpu_pair_of(struct amdgpu_selector *selector, const struct ir_value *value) {
  struct amdgpu_source halves[] = {amdgpu_half_of(selector, value, 0),
                                   amdgpu_half_of(selector, value, 1)};
  if (value->block && !halves_of(selector, value) && halves[0].value &&
      selector->places[value->id].last_user == selector->current &&
      value->block->loop == selector->current->block->loop) {
    amdgpu_split(selector, whole_of(selector, value), halves, 2);
  }
  return (struct amdgpu_pair){.low = halves[0], .high = halves[1]};
}

bool amdgpu_is_scalar(struct amdgpu_selector *selector, const struct ir_value *value) {
  struct amdgpu_source whole = whole_of(selector, value);
  return whole.size && !amdgpu_in_vgprs(selector, whole);
}

bool amdgpu_suits_scalar_unit(struct amdgpu_selector *selector, const struct ir_value *value) {
  bool suits = !value->is_divergent;
  for (uint32_t index = 0; suits && index < value->operand_count; index++) {
    suits = amdgpu_is_scalar(selector, ir_operand(value, index));
  }
  return suits;
}

bool amdgpu_can_fold(const struct amdgpu_selector *selector, const struct ir_value *value,
                     enum ir_opcode opcode) {
  return value->opcode == opcode && selector->base.use_counts[value->id] == 1 &&
         value->block == selector->base.cursor.block->source &&
         selector->position - selector->places[value->id].position <= FOLDING_DISTANCE;
}

static bool is_fresh(const struct amdgpu_selector *selector, struct amdgpu_source source) {
  return source.value >= selector->first_fresh_value;
}

static struct amdgpu_source *new_halves(struct amdgpu_selector *selector, struct amdgpu_source low,
                                        struct amdgpu_source high) {
  struct amdgpu_source halves[] = {low, high};
  return arena_copy(&selector->context->arena, halves, sizeof halves);
}

void amdgpu_define(struct amdgpu_selector *selector, const struct ir_value *value,
                   struct amdgpu_source source) {
  struct amdgpu_place *place = &selector->places[value->id];
  if (value->bits == 64 && !(place->uses & AMDGPU_USED_WHOLE) && is_fresh(selector, source) &&
      amdgpu_in_vgprs(selector, source)) {
    place->parts = new_halves(selector, amdgpu_constant(0), amdgpu_constant(0));
    amdgpu_split(selector, source, place->parts, 2);
  } else {
    place->whole = source;
  }
}

void amdgpu_define_halves(struct amdgpu_selector *selector, const struct ir_value *value,
                          struct amdgpu_source low, struct amdgpu_source high) {
  struct amdgpu_place *place = &selector->places[value->id];
  if (ir_range_of(&selector->ranges, value).maximum <= UINT32_MAX) {
    high = amdgpu_constant(0);
  }
  bool is_vector = amdgpu_in_vgprs(selector, low) || amdgpu_in_vgprs(selector, high);
  place->parts = new_halves(selector, low, high);
  if (is_vector && !(place->uses & AMDGPU_USED_WHOLE)) {
    return;
  }
  enum amdgpu_kind file = is_vector ? AMDGPU_VECTOR_FILE : AMDGPU_SCALAR_FILE;
  place->whole = amdgpu_collect(selector, file, place->parts, 2);
  // Halves that were made for this value alone then die, so collecting them costs nothing.
  if (is_fresh(selector, low) && is_fresh(selector, high) &&
      amdgpu_file_of(selector, low) == amdgpu_file_of(selector, high)) {
    place->parts = NULL;
  }
}

void amdgpu_define_dwords(struct amdgpu_selector *selector, const struct ir_value *value,
                          const struct amdgpu_source *dwords) {
  if (value->bits == 64) {
    amdgpu_define_halves(selector, value, dwords[0], dwords[1]);
  } else {
    amdgpu_define(selector, value, dwords[0]);
  }
}
