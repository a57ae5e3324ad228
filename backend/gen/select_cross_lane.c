// Operations that read other lanes. Their kernel's width is fixed. With `region` and `rgather` it
// is one bank, so values collected side by side are exactly the array that those are defined on.
#include "backend/gen/select.h"

enum { MOST_SOURCES = 8 };

static struct machine_operand collect_sources(struct gen_selector *selector,
                                              const struct ir_value *value, unsigned first) {
  struct machine_operand sources[MOST_SOURCES];
  unsigned count = value->operand_count - first;
  REQUIRE(selector->context, count <= MOST_SOURCES && value->bits <= 32 &&
                                 value->attributes.cluster == selector->description->lane_count &&
                                 value->attributes.cluster <= GEN_BANK_WIDTH);
  for (unsigned index = 0; index < count; index++) {
    sources[index] =
        gen_whole(selector, gen_source(selector, ir_operand(value, first + index), GEN_TYPE_D),
                  GEN_TYPE_D, true);
  }
  return gen_retype(gen_collect(selector, sources, count), GEN_TYPE_D);
}

static void select_region(struct gen_selector *selector, const struct ir_value *value) {
  struct machine_operand array = collect_sources(selector, value, 0);
  struct machine_operand result = gen_result(selector, value, GEN_TYPE_D);
  result.flags = MACHINE_EARLY_CLOBBER;
  gen_emit(selector,
           &(struct gen_operation){GEN_SEQUENCE_REGION, .result = result, .sources = {array},
                                   .details = {.region = value->attributes.region}});
}

// The index must be within the array.
static void emit_gather(struct gen_selector *selector, const struct ir_value *value,
                        struct machine_operand array, struct machine_operand index) {
  struct machine_operand offsets = gen_immediate(GEN_TYPE_UW, 4 * index.immediate);
  if (index.kind != GEN_IMMEDIATE) {
    offsets = gen_temporary(selector, value->is_divergent, GEN_TYPE_UD);
    gen_emit(selector, &(struct gen_operation){GEN_SHL, .result = offsets,
                                               .sources = {index, gen_immediate(GEN_TYPE_UD, 2)}});
  }
  struct gen_operation gather = {GEN_SEQUENCE_GATHER,
                                 .result = gen_result(selector, value, GEN_TYPE_D),
                                 .sources = {array, gen_retype(offsets, GEN_TYPE_UW)}};
  gather.result.flags = MACHINE_EARLY_CLOBBER;
  gen_emit(selector, &gather);
}

// An index past the end gives 0, and must not address a register.
static void select_gather(struct gen_selector *selector, const struct ir_value *value) {
  struct machine_operand array = collect_sources(selector, value, 1);
  struct machine_operand last =
      gen_immediate(GEN_TYPE_UD, (array.size * value->attributes.cluster) - 1);
  struct machine_operand index =
      gen_in_register(selector, gen_extended_source(selector, ir_operand(value, 0), GEN_TYPE_UD));
  bool may_overrun =
      ir_range_of(gen_ranges(selector), ir_operand(value, 0)).maximum > last.immediate;
  struct machine_operand safe_index = index;
  if (may_overrun) {
    safe_index = gen_temporary(selector, true, GEN_TYPE_UD);
    gen_emit(selector,
             &(struct gen_operation){GEN_SEL, .result = safe_index, .sources = {index, last},
                                     .details = {.condition = GEN_CONDITION_LESS}});
  }
  emit_gather(selector, value, array, safe_index);
  struct machine_operand gathered = gen_selected(selector, value)->place;
  if (may_overrun) {
    gen_emit(selector, &(struct gen_operation){GEN_CMP, .result = {.kind = GEN_NULL},
                                               .sources = {index, last},
                                               .details = {.condition = GEN_CONDITION_LESS_EQUAL}});
    gen_emit_choice(selector, gen_result(selector, value, GEN_TYPE_D),
                    (struct gen_test){.predicate = GEN_PREDICATE_NORMAL}, gathered,
                    gen_immediate(GEN_TYPE_D, 0));
  }
}

static struct machine_operand shuffled_lane(struct gen_selector *selector,
                                            const struct ir_value *value) {
  struct machine_operand last = gen_immediate(GEN_TYPE_UD, selector->description->lane_count - 1);
  struct gen_operation operation = {
      GEN_AND, .result = gen_temporary(selector, value->is_divergent, GEN_TYPE_UD)};
  if (value->opcode == IR_READ_FIRST) {
    operation.opcode = GEN_FBL;
    operation.sources[0] = gen_active_mask(selector, NULL);
  } else {
    operation.sources[0] = gen_source(selector, ir_operand(value, 1), GEN_TYPE_UD);
    operation.sources[1] = last;
  }
  if (operation.sources[0].kind == GEN_IMMEDIATE) {
    return gen_immediate(GEN_TYPE_UD, operation.sources[0].immediate & last.immediate);
  }
  gen_emit(selector, &operation);
  return operation.result;
}

static void select_shuffle(struct gen_selector *selector, const struct ir_value *value) {
  struct machine_operand source = gen_source(selector, ir_operand(value, 0), GEN_TYPE_D);
  if (source.kind == GEN_PER_LANE) {
    struct machine_operand array = gen_whole(selector, source, GEN_TYPE_D, true);
    emit_gather(selector, value, array, shuffled_lane(selector, value));
  } else {
    gen_emit_move(selector, gen_result(selector, value, GEN_TYPE_D), source);
  }
}

bool gen_select_cross_lane(struct gen_selector *selector, const struct ir_value *value) {
  switch (value->opcode) {
  case IR_LANE_ID:
    gen_emit(selector, &(struct gen_operation){
                           GEN_SEQUENCE_LANE_ID, .result = gen_result(selector, value, GEN_TYPE_D),
                           .details = {.number = 1}, .flags = MACHINE_REMATERIALIZABLE});
    break;
  case IR_REGION:
    select_region(selector, value);
    break;
  case IR_BALLOT: {
    struct machine_operand mask = gen_active_mask(selector, ir_operand(value, 0));
    gen_emit_move(selector, gen_result(selector, value, GEN_TYPE_UQ), mask);
    break;
  }
  case IR_SHUFFLE:
  case IR_READ_FIRST:
    select_shuffle(selector, value);
    break;
  case IR_GATHER:
    select_gather(selector, value);
    break;
  default:
    return false;
  }
  return true;
}
