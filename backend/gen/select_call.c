// Calls, and the two ends of a function that is called.
#include "backend/gen/select.h"

static struct machine_operand fixed_at(struct machine_operand operand, unsigned unit) {
  operand.flags = MACHINE_FIXED;
  operand.assigned = unit;
  return operand;
}

// `count` new values in the first per-lane units, with room for one more operand.
static struct machine_operand *receive(struct gen_selector *selector, unsigned count,
                                       struct machine_operand **values) {
  struct machine_operand *operands =
      ARENA_ARRAY(&selector->context->arena, struct machine_operand, count + 1);
  *values = ARENA_ARRAY(&selector->context->arena, struct machine_operand, count);
  for (unsigned index = 0; index < count; index++) {
    (*values)[index] = gen_temporary(selector, true, GEN_TYPE_D);
    operands[index] = fixed_at((*values)[index], index);
  }
  return operands;
}

// The instruction's operands in the first per-lane units, with room for one more.
static struct machine_operand *pass(struct gen_selector *selector, const struct ir_value *value) {
  struct machine_operand *operands =
      ARENA_ARRAY(&selector->context->arena, struct machine_operand, value->operand_count + 1);
  for (unsigned index = 0; index < value->operand_count; index++) {
    operands[index] =
        fixed_at(gen_whole(selector, gen_source(selector, ir_operand(value, index), GEN_TYPE_D),
                           GEN_TYPE_D, true),
                 index);
  }
  return operands;
}

void gen_select_callee_entry(struct gen_selector *selector) {
  const struct ir_function *source = selector->shared.source;
  struct machine_operand *parameters;
  struct machine_operand *results = receive(selector, source->parameter_count, &parameters);
  selector->return_address = fixed_at(gen_temporary(selector, false, GEN_TYPE_Q), 0);
  results[source->parameter_count] = selector->return_address;
  IR_EACH_BLOCK (block, source) {
    IR_EACH_INSTRUCTION (value, block) {
      if (value->opcode == IR_PARAMETER) {
        gen_selected(selector, value)->place = parameters[value->attributes.index];
      }
    }
  }
  selector->function->entry =
      gen_emit_model(selector, GEN_SEQUENCE_ENTER_CALLEE, (struct gen_details){0},
                     (struct machine_instruction){.flags = MACHINE_EFFECT,
                                                  .results = results,
                                                  .result_count = source->parameter_count + 1});
}

void gen_select_return(struct gen_selector *selector, const struct ir_value *value) {
  struct machine_instruction model = {.flags = MACHINE_EFFECT | MACHINE_TERMINATOR};
  bool is_callee = selector->return_address.value != MACHINE_NO_VALUE;
  if (is_callee) {
    model.sources = pass(selector, value);
    model.sources[value->operand_count] = selector->return_address;
    model.source_count = value->operand_count + 1;
  }
  gen_emit_model(selector, is_callee ? GEN_SEQUENCE_RETURN : GEN_SEQUENCE_END,
                 (struct gen_details){0}, model);
}

void gen_select_call(struct gen_selector *selector, const struct ir_value *value) {
  const struct ir_function *callee = value->attributes.callee;
  struct machine_instruction model = {
      .flags = MACHINE_EFFECT,
      .reads = MACHINE_ALL_MEMORY | MACHINE_ACTIVE_LANES,
      .writes = MACHINE_ALL_MEMORY | GEN_FLAG_STATE,
      .sources = pass(selector, value),
      .source_count = value->operand_count,
      .result_count = callee->result_count,
      .clobbered = {[GEN_UNIFORM] = GEN_RETURN_ADDRESS_SIZE},
  };
  model.results =
      receive(selector, callee->result_count, &gen_selected(selector, value)->components);
  struct gen_details details = {.callee = map_get(selector->callees, callee->index)};
  VECTOR_PUSH(&selector->context->arena, &selector->function->calls,
              gen_emit_model(selector, GEN_CALL, details, model));
  selector->function->uses_lane_mask = true;
  selector->flag.condition = NULL;
}
