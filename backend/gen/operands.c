// Finds the operand that holds an IR value, and makes the instructions that selection asks for.
#include "backend/gen/select.h"

#include "ir/control_flow.h"

enum gen_type gen_integer_type(unsigned bits, bool is_signed) {
  static const enum gen_type types[4][2] = {{GEN_TYPE_UB, GEN_TYPE_B},
                                            {GEN_TYPE_UW, GEN_TYPE_W},
                                            {GEN_TYPE_UD, GEN_TYPE_D},
                                            {GEN_TYPE_UQ, GEN_TYPE_Q}};
  return types[__builtin_ctz(bits / 8)][is_signed];
}

enum gen_type gen_float_type(unsigned bits) {
  return bits == 64 ? GEN_TYPE_DF : bits == 32 ? GEN_TYPE_F : GEN_TYPE_HF;
}

enum gen_type gen_container_type(const struct ir_value *value) {
  return value->bits == 64 ? GEN_TYPE_Q : GEN_TYPE_D;
}

static bool is_present(struct machine_operand operand) {
  return operand.value != MACHINE_NO_VALUE || operand.kind != GEN_UNIFORM;
}

static unsigned dwords_in(enum gen_type type) {
  return gen_types[type].size == 8 ? 2 : 1;
}

struct machine_instruction *gen_emit_model(struct gen_selector *selector, unsigned opcode,
                                           struct gen_details details,
                                           struct machine_instruction model) {
  model.opcode = MACHINE_FIRST_TARGET_OPCODE + opcode;
  gen_set_details(&model, details);
  if (gen_is_gen7(selector->target) && !details.is_uniform) {
    model.reads |= MACHINE_ACTIVE_LANES;
  }
  return machine_emit(&selector->shared.cursor, &model);
}

struct machine_instruction *gen_emit(struct gen_selector *selector,
                                     const struct gen_operation *operation) {
  struct machine_operand result = operation->result;
  struct gen_details details = operation->details;
  unsigned flag_state = details.uses_lane_mask ? MACHINE_ACTIVE_LANES : GEN_FLAG_STATE;
  struct machine_instruction model = {
      .flags = operation->flags,
      .reads = operation->reads | (details.test.predicate ? flag_state : 0),
      .writes = operation->writes,
      .latency = operation->latency,
      .results = &result,
      .result_count = is_present(result),
      .sources = (struct machine_operand *)operation->sources,
  };
  for (; model.source_count < 3 && is_present(operation->sources[model.source_count]);
       model.source_count++) {
    struct machine_operand source = operation->sources[model.source_count];
    model.reads |= source.kind == GEN_FLAG ? GEN_FLAG_STATE : 0;
    model.reads |= source.kind == GEN_LANE_MASK ? MACHINE_ACTIVE_LANES : 0;
    // Lanes are done a few at a time, so the first could overwrite the sources of the next.
    if (result.kind == GEN_PER_LANE && source.kind == GEN_PER_LANE && source.size != result.size &&
        (operation->opcode != GEN_SEND || details.most_lanes)) {
      result.flags |= MACHINE_EARLY_CLOBBER;
    }
  }
  if (result.kind == GEN_LANE_MASK || (details.condition && details.uses_lane_mask)) {
    model.writes |= MACHINE_ACTIVE_LANES;
  } else if (result.kind == GEN_FLAG || (details.condition && operation->opcode != GEN_SEL)) {
    model.writes |= GEN_FLAG_STATE;
    selector->flag.condition = NULL;
  }
  details.is_uniform |=
      model.result_count && result.kind != GEN_PER_LANE && result.kind != GEN_NULL;
  selector->function->uses_lane_mask |= ((model.reads | model.writes) & MACHINE_ACTIVE_LANES) != 0;
  // An instruction has one flag, so on Gen7 one that uses f0 cannot also be masked.
  bool can_be_masked =
      !gen_is_gen7(selector->target) || (!details.test.predicate && !details.condition);
  if (can_be_masked && result.kind == GEN_PER_LANE && operation->opcode < GEN_OPCODE_COUNT &&
      !details.is_uniform &&
      !selector->shared.cursor.function->values.items[result.value].is_variable) {
    model.flags |= MACHINE_WRITES_ACTIVE_LANES;
  }
  return gen_emit_model(selector, operation->opcode, details, model);
}

void gen_emit_move(struct gen_selector *selector, struct machine_operand result,
                   struct machine_operand source) {
  gen_emit(selector, &(struct gen_operation){GEN_MOV, .result = result, .sources = {source}});
}

struct machine_operand gen_new_value(struct gen_selector *selector, struct machine_shape shape,
                                     enum gen_type type) {
  return (struct machine_operand){.value =
                                      machine_new_value(selector->shared.cursor.function, shape),
                                  .size = shape.size,
                                  .kind = shape.file,
                                  .modifiers = type};
}

void gen_make_variable(struct gen_selector *selector, struct machine_operand place) {
  selector->shared.cursor.function->values.items[place.value].is_variable = true;
}

const struct ir_ranges *gen_ranges(struct gen_selector *selector) {
  if (!selector->ranges.items) {
    selector->ranges = ir_analyze_ranges(selector->shared.source, &selector->context->arena);
  }
  return &selector->ranges;
}

struct machine_operand gen_temporary(struct gen_selector *selector, bool is_per_lane,
                                     enum gen_type type) {
  struct machine_shape shape = {is_per_lane ? GEN_PER_LANE : GEN_UNIFORM, .size = dwords_in(type),
                                .alignment = dwords_in(type)};
  return gen_new_value(selector, shape, type);
}

struct machine_operand gen_result(struct gen_selector *selector, const struct ir_value *value,
                                  enum gen_type type) {
  return gen_selected(selector, value)->place =
             gen_temporary(selector, value->is_divergent && value->bits > 1, type);
}

// A strided view makes each user twice as long, and keeps all 64 bits alive.
void gen_define_as_view(struct gen_selector *selector, const struct ir_value *value,
                        struct machine_operand view) {
  struct gen_selected *selected = gen_selected(selector, value);
  enum gen_type type = gen_container_type(value);
  bool is_strided = view.kind == GEN_PER_LANE && view.size != dwords_in(type);
  if (view.kind == GEN_IMMEDIATE || (is_strided && !selected->user)) {
    gen_emit_move(selector, gen_result(selector, value, type), gen_retype(view, type));
  } else {
    selected->place = view;
  }
}

struct machine_operand gen_collect(struct gen_selector *selector,
                                   const struct machine_operand *parts, unsigned count) {
  if (count == 1) {
    return parts[0];
  }
  struct machine_shape shape = machine_shape_of(selector->shared.cursor.function, parts[0].value);
  for (unsigned index = 1; index < count; index++) {
    shape.size += parts[index].size;
  }
  struct machine_operand result = gen_new_value(selector, shape, GEN_TYPE_UD);
  machine_emit(&selector->shared.cursor,
               &(struct machine_instruction){.opcode = MACHINE_COLLECT,
                                             MACHINE_RESULTS(result),
                                             .sources = (struct machine_operand *)parts,
                                             .source_count = count});
  return result;
}

void gen_set_payloads(struct gen_selector *selector, struct gen_operation *send,
                      const struct machine_operand *parts, unsigned count) {
  unsigned joined = gen_is_gen7(selector->target) ? count : 1;
  send->sources[0] = gen_collect(selector, parts, joined);
  if (joined < count) {
    send->sources[1] = gen_collect(selector, parts + joined, count - joined);
  }
}

// Has the producers that are near write their parts themselves. Returns a bit for each that does.
static unsigned write_in_place(struct gen_selector *selector, struct machine_operand first_part,
                               struct machine_instruction *const *producers, unsigned count) {
  enum { REACH = 48 };
  unsigned written = 0;
  struct machine_instruction *earliest = NULL;
  struct machine_instruction *instruction = selector->shared.cursor.block->last;
  for (unsigned steps = 0; instruction && steps < REACH;
       steps++, instruction = instruction->previous) {
    for (unsigned index = 0; index < count; index++) {
      if (producers[index] == instruction) {
        struct gen_details details = gen_details_of(instruction);
        details.most_lanes = 8;
        gen_set_details(instruction, details);
        instruction->results[0] = gen_retype(first_part, gen_type_of(instruction->results[0]));
        instruction->results[0].immediate = index * GEN_REGISTER_SIZE;
        instruction->results[0].flags = MACHINE_UPDATES;
        earliest = instruction;
        written |= 1U << index;
      }
    }
  }
  if (earliest) {
    earliest->results[0].flags = MACHINE_EARLY_CLOBBER;
  }
  return written;
}

struct machine_operand gen_collect_by_eights(struct gen_selector *selector,
                                             const struct machine_operand *sources,
                                             struct machine_instruction *const *producers,
                                             unsigned count, enum gen_type type) {
  if (count == 1) {
    return gen_whole(selector, sources[0], type, true);
  }
  struct machine_operand whole = gen_new_value(
      selector, (struct machine_shape){GEN_PER_LANE, count * dwords_in(type), 1}, type);
  gen_make_variable(selector, whole);
  struct machine_operand part = gen_modified(whole, GEN_MODIFIER_PACKED);
  unsigned written = producers ? write_in_place(selector, part, producers, count) : 0;
  // Packing moves lanes, so even a source of the same size must be elsewhere.
  part.flags = written ? MACHINE_UPDATES : MACHINE_EARLY_CLOBBER;
  for (unsigned index = 0; index < count; index++, part.immediate += 8 * gen_types[type].size) {
    if (sources[index].kind != GEN_NULL && !(written >> index & 1)) {
      gen_emit(selector,
               &(struct gen_operation){GEN_MOV, .result = part, .sources = {sources[index]},
                                       .details = {.most_lanes = 8}});
      part.flags = MACHINE_UPDATES;
    }
  }
  return whole;
}

struct machine_operand gen_pack(struct gen_selector *selector, bool is_per_lane,
                                struct machine_operand low, struct machine_operand high) {
  struct machine_operand result = gen_temporary(selector, is_per_lane, GEN_TYPE_Q);
  gen_make_variable(selector, result);
  struct machine_operand upper = gen_dword_of(result, 1);
  upper.flags = MACHINE_UPDATES;
  gen_emit_move(selector, gen_dword_of(result, 0), gen_retype(low, GEN_TYPE_UD));
  gen_emit_move(selector, upper, gen_retype(high, GEN_TYPE_UD));
  return result;
}

struct held_constant {
  struct machine_operand place;
  const struct ir_block *block;
};

// A constant that a loop needs is made before the innermost one.
static struct machine_operand hold_constant(struct gen_selector *selector, enum gen_type type,
                                            uint64_t bits) {
  struct machine_cursor *cursor = &selector->shared.cursor;
  const struct ir_block *block = cursor->block->source;
  struct map *constants = &selector->constants[dwords_in(type) - 1];
  struct held_constant *held = map_get(constants, bits);
  if (held && ir_dominates(held->block, block) &&
      (!held->block->loop || ir_loop_contains(held->block->loop, block))) {
    return gen_retype(held->place, type);
  }
  struct machine_cursor user = *cursor;
  if (block->loop && cursor->block->loop) {
    *cursor = machine_cursor_before_loop(cursor->function, cursor->block->loop);
  }
  held = ARENA_NEW(constants->arena, struct held_constant);
  *held = (struct held_constant){
      gen_temporary(selector, false, dwords_in(type) == 2 ? GEN_TYPE_UQ : GEN_TYPE_UD),
      cursor->block->source};
  struct gen_operation operation = {GEN_MOV, .result = held->place,
                                    .flags = MACHINE_REMATERIALIZABLE};
  if (dwords_in(type) == 2) {
    operation.opcode = GEN_SEQUENCE_CONSTANT;
    operation.details.number = bits;
  } else {
    operation.sources[0] = gen_immediate(GEN_TYPE_UD, bits);
  }
  gen_emit(selector, &operation);
  *cursor = user;
  map_put(constants, bits, held);
  return gen_retype(held->place, type);
}

struct machine_operand gen_constant(struct gen_selector *selector, enum gen_type type,
                                    uint64_t bits) {
  const struct gen_type_properties *properties = &gen_types[type];
  if (properties->size < 8) {
    // There are no byte immediates, and dwords compact better than words.
    unsigned width = 8 * properties->size;
    return properties->is_float    ? gen_immediate(type, bits & low_bits(width))
           : properties->is_signed ? gen_immediate(GEN_TYPE_D, sign_extend(bits, width))
                                   : gen_immediate(GEN_TYPE_UD, bits & low_bits(width));
  }
  if (type == GEN_TYPE_Q && (int64_t)bits == (int32_t)bits) {
    return gen_immediate(GEN_TYPE_D, bits);
  }
  if (type != GEN_TYPE_DF && bits <= UINT32_MAX) {
    return gen_immediate(GEN_TYPE_UD, bits);
  }
  return hold_constant(selector, type, bits);
}

struct machine_operand gen_source(struct gen_selector *selector, const struct ir_value *value,
                                  enum gen_type type) {
  unsigned modifiers = 0;
  while (gen_types[type].is_float &&
         (value->opcode == IR_FLOAT_NEGATE || value->opcode == IR_FLOAT_ABSOLUTE)) {
    if (!(modifiers & GEN_MODIFIER_ABSOLUTE)) {
      modifiers ^= value->opcode == IR_FLOAT_NEGATE ? GEN_MODIFIER_NEGATE : GEN_MODIFIER_ABSOLUTE;
    }
    value = ir_operand(value, 0);
  }
  if (value->opcode == IR_CONSTANT || value->opcode == IR_UNDEFINED) {
    uint64_t bits =
        ir_is_constant(value) ? sign_extend(value->attributes.constant, value->bits) : 0;
    struct machine_operand constant = gen_constant(selector, type, bits);
    return modifiers ? gen_modified(gen_in_register(selector, constant), modifiers) : constant;
  }
  struct machine_operand place = gen_selected(selector, value)->place;
  if (value->opcode == IR_PHI) {
    uint32_t held = selector->shared.values[value->id];
    struct machine_shape shape = machine_shape_of(selector->shared.cursor.function, held);
    place = (struct machine_operand){.value = held, .size = shape.size, .kind = shape.file};
  }
  REQUIRE(selector->context, is_present(place));
  return gen_modified(gen_retype(place, type), modifiers);
}

static unsigned right_shift_of(const struct ir_value *value) {
  bool is_shift =
      value->opcode == IR_SHIFT_RIGHT_UNSIGNED || value->opcode == IR_SHIFT_RIGHT_SIGNED;
  return is_shift && ir_is_constant(ir_operand(value, 1))
             ? ir_operand(value, 1)->attributes.constant % 32
             : 0;
}

bool gen_find_field(struct gen_selector *selector, const struct ir_value *value,
                    struct machine_operand *field, unsigned *shift) {
  if (value->bits != 32 || !value->block) {
    return false;
  }
  bool is_signed = value->opcode == IR_SHIFT_RIGHT_SIGNED;
  unsigned start = right_shift_of(value);
  unsigned width = 32 - start;
  *shift = 0;
  if (value->opcode == IR_AND && ir_is_constant(ir_operand(value, 1)) &&
      ir_operand(value, 1)->attributes.constant) {
    uint32_t mask = ir_operand(value, 1)->attributes.constant;
    *shift = __builtin_ctz(mask);
    width = mask >> *shift == UINT8_MAX ? 8 : mask >> *shift == UINT16_MAX ? 16 : 32;
    value = ir_operand(value, 0);
    start = right_shift_of(value);
  }
  const struct ir_value *whole = start ? ir_operand(value, 0) : value;
  start += *shift;
  if ((width != 8 && width != 16) || start % width || start + width > 32 || !whole->block) {
    return false;
  }
  *field = gen_source(selector, whole, gen_integer_type(width, is_signed));
  field->immediate += start / 8;
  return true;
}

struct machine_operand gen_extended_source(struct gen_selector *selector,
                                           const struct ir_value *value, enum gen_type type) {
  struct machine_operand field;
  unsigned shift;
  if (value->block && gen_selected(selector, value)->user &&
      gen_find_field(selector, value, &field, &shift) && !shift &&
      (gen_types[type].is_signed || !gen_types[gen_type_of(field)].is_signed)) {
    return field;
  }
  bool is_signed = value->opcode == IR_SIGN_EXTEND;
  if ((value->opcode == IR_ZERO_EXTEND || (is_signed && gen_types[type].is_signed)) &&
      value->bits == 8 * gen_types[type].size) {
    const struct ir_value *narrow = ir_operand(value, 0);
    // Bytes do not mix with 64 bits.
    if (narrow->block && narrow->bits >= (value->bits == 64 ? 16 : 8)) {
      return gen_source(selector, narrow, gen_integer_type(narrow->bits, is_signed));
    }
  }
  return gen_source(selector, value, type);
}

struct machine_operand gen_half_of(struct gen_selector *selector, const struct ir_value *value,
                                   unsigned index) {
  if (value->opcode == IR_PACK) {
    value = ir_operand(value, index);
    index = 0;
  }
  if (value->block && gen_selected(selector, value)->halves) {
    return gen_selected(selector, value)->halves[index];
  }
  return value->block ? gen_dword_of(gen_source(selector, value, GEN_TYPE_UD), index)
                      : gen_immediate(GEN_TYPE_D, value->attributes.constant >> (32 * index));
}

struct machine_operand gen_in_register(struct gen_selector *selector,
                                       struct machine_operand operand) {
  return operand.kind == GEN_IMMEDIATE
             ? hold_constant(selector, gen_type_of(operand), operand.immediate)
             : operand;
}

bool gen_is_whole(const struct gen_selector *selector, struct machine_operand operand) {
  return operand.value != MACHINE_NO_VALUE && operand.immediate == 0 &&
         operand.modifiers == gen_type_of(operand) &&
         machine_shape_of(selector->shared.cursor.function, operand.value).size ==
             dwords_in(gen_type_of(operand));
}

struct machine_operand gen_whole(struct gen_selector *selector, struct machine_operand operand,
                                 enum gen_type type, bool is_per_lane) {
  if (gen_is_whole(selector, operand) && operand.size == dwords_in(type) &&
      (operand.kind == GEN_PER_LANE) == is_per_lane) {
    return operand;
  }
  struct machine_operand result = gen_temporary(selector, is_per_lane, type);
  gen_emit_move(selector, result, operand);
  return result;
}

struct machine_instruction *gen_own_producer(struct gen_selector *selector,
                                             const struct ir_value *value,
                                             const struct ir_value *user) {
  const struct gen_selected *selected = gen_selected(selector, value);
  return selected->user == user
             ? selector->shared.cursor.function->values.items[selected->place.value].definition
             : NULL;
}
