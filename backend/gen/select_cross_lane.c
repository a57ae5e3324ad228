// Operations that read other lanes. Their kernel's width is fixed and at most one bank, so values
// that are collected side by side form exactly the array that the operations are defined on.
#include "backend/gen/select.h"

enum { MOST_SOURCES = 8 };

static struct machine_operand collect_sources(struct gen_selector *selector,
                                              const struct ir_value *value, unsigned first) {
  struct machine_operand sources[MOST_SOURCES];
  unsigned count = value->operand_count - first;
  REQUIRE(selector->context, count <= MOST_SOURCES && value->bits <= 32 &&
                                 value->attributes.cluster == selector->description->lane_count &&
                                 value->attributes.cluster <= GEN_BANK_WIDTH);
  for (unsigned i = 0; i < count; i++) {
    sources[i] = gen_whole(selector, gen_source(selector, ir_operand(value, first + i), GEN_TYPE_D),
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

// An index past the end gives 0, and must not address a register.
static void select_gather(struct gen_selector *selector, const struct ir_value *value) {
  if (!selector->ranges.items) {
    selector->ranges = ir_analyze_ranges(selector->shared.source, &selector->context->arena);
  }
  struct machine_operand array = collect_sources(selector, value, 1);
  struct machine_operand last =
      gen_immediate(GEN_TYPE_UD, (array.size * value->attributes.cluster) - 1);
  struct machine_operand index =
      gen_in_register(selector, gen_extended_source(selector, ir_operand(value, 0), GEN_TYPE_UD));
  bool may_overrun = ir_range_of(&selector->ranges, ir_operand(value, 0)).maximum > last.immediate;
  struct machine_operand safe_index = index;
  if (may_overrun) {
    safe_index = gen_temporary(selector, true, GEN_TYPE_UD);
    gen_emit(selector,
             &(struct gen_operation){GEN_SEL, .result = safe_index, .sources = {index, last},
                                     .details = {.condition = GEN_CONDITION_LESS}});
  }
  struct machine_operand offsets = gen_temporary(selector, true, GEN_TYPE_UD);
  gen_emit(selector,
           &(struct gen_operation){GEN_SHL, .result = offsets,
                                   .sources = {safe_index, gen_immediate(GEN_TYPE_UD, 2)}});
  struct machine_operand gathered = gen_result(selector, value, GEN_TYPE_D);
  struct gen_operation gather = {GEN_SEQUENCE_GATHER, .result = gathered,
                                 .sources = {array, gen_retype(offsets, GEN_TYPE_UW)}};
  gather.result.flags = MACHINE_EARLY_CLOBBER;
  gen_emit(selector, &gather);
  if (may_overrun) {
    gen_emit(selector, &(struct gen_operation){GEN_CMP, .result = {.kind = GEN_NULL},
                                               .sources = {index, last},
                                               .details = {.condition = GEN_CONDITION_LESS_EQUAL}});
    gen_emit_choice(selector, gen_result(selector, value, GEN_TYPE_D),
                    (struct gen_test){.predicate = GEN_PREDICATE_NORMAL}, gathered,
                    gen_immediate(GEN_TYPE_D, 0));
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
  case IR_GATHER:
    select_gather(selector, value);
    break;
  default:
    return false;
  }
  return true;
}
