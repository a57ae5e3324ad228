// Calls and returns. A callee belongs to one kernel and is allocated before its callers, so it
// saves nothing: they keep their values above the registers that it uses. It runs with the
// caller's EXEC, and returns with the same.
#include "backend/amdgpu/selector.h"

void amdgpu_emit_entry(struct amdgpu_selector *selector, struct machine_operand *inputs,
                       unsigned count) {
  machine_emit(&selector->base.cursor,
               &(struct machine_instruction){.opcode = MACHINE_FIRST_TARGET_OPCODE + AMDGPU_NOTHING,
                                             .flags = MACHINE_EFFECT,
                                             .writes = MACHINE_ACTIVE_LANES,
                                             .results = inputs,
                                             .result_count = count});
}

static struct amdgpu_source *receive(struct amdgpu_selector *selector, unsigned count,
                                     struct machine_operand *operands) {
  struct amdgpu_source *values =
      ARENA_ARRAY(&selector->context->arena, struct amdgpu_source, count);
  for (unsigned index = 0; index < count; index++) {
    values[index] = amdgpu_new_value(selector, AMDGPU_VECTOR_FILE, 1);
    operands[index] = amdgpu_fixed_operand(selector, values[index], index);
  }
  return values;
}

// Returns the number of operands, which leave out what is undefined.
static unsigned pass(struct amdgpu_selector *selector, const struct ir_value *value,
                     struct machine_operand *operands) {
  unsigned count = 0;
  for (uint32_t index = 0; index < value->operand_count; index++) {
    if (ir_operand(value, index)->opcode != IR_UNDEFINED) {
      operands[count++] = amdgpu_fixed_operand(
          selector,
          amdgpu_copy(selector, AMDGPU_VECTOR_FILE, amdgpu_operand_of(selector, value, index)),
          index);
    }
  }
  return count;
}

void amdgpu_enter_callee(struct machine_selector *base) {
  struct amdgpu_selector *selector = amdgpu_selector_of(base);
  struct machine_operand inputs[1 + AMDGPU_MOST_CALL_VGPRS];
  selector->return_address = amdgpu_new_value(selector, AMDGPU_SCALAR_FILE, 2);
  inputs[0] = amdgpu_fixed_operand(selector, selector->return_address, AMDGPU_RETURN_ADDRESS);
  selector->parameters = receive(selector, base->source->parameter_count, inputs + 1);
  amdgpu_emit_entry(selector, inputs, 1 + base->source->parameter_count);
}

void amdgpu_select_call(struct amdgpu_selector *selector, const struct ir_value *value) {
  const struct ir_function *callee = value->attributes.callee;
  struct machine_operand results[AMDGPU_MOST_CALL_VGPRS];
  struct machine_operand arguments[AMDGPU_MOST_CALL_VGPRS];
  unsigned argument_count = pass(selector, value, arguments);
  selector->places[value->id].parts = receive(selector, callee->result_count, results);
  struct machine_instruction *call =
      machine_emit(&selector->base.cursor,
                   &(struct machine_instruction){
                       .opcode = MACHINE_FIRST_TARGET_OPCODE + AMDGPU_CALL,
                       .flags = MACHINE_EFFECT,
                       .reads = MACHINE_ALL_MEMORY | MACHINE_ACTIVE_LANES,
                       .writes = MACHINE_ALL_MEMORY | AMDGPU_SCC_STATE | AMDGPU_VCC_STATE,
                       .results = results,
                       .result_count = callee->result_count,
                       .sources = arguments,
                       .source_count = argument_count,
                       .details.pointer =
                           map_get(&selector->compilation->routine_by_source, (uintptr_t)callee)});
  VECTOR_PUSH(&selector->context->arena, &selector->routine->calls, call);
  // A copy that crossed the call would take a register that the callee cannot use.
  memset(selector->copies, 0, sizeof selector->copies);
  memset(selector->sums, 0, sizeof selector->sums);
  selector->tuple.block = NULL;
}

void amdgpu_select_return(struct amdgpu_selector *selector, const struct ir_value *value) {
  enum { FLAGS = MACHINE_TERMINATOR | MACHINE_EFFECT };
  if (selector->base.source->kernel) {
    amdgpu_emit(selector,
                &(struct amdgpu_operation){.opcode = AMDGPU_S_ENDPGM, .machine_flags = FLAGS});
    return;
  }
  struct machine_operand sources[1 + AMDGPU_MOST_CALL_VGPRS];
  sources[0] = amdgpu_fixed_operand(selector, selector->return_address, AMDGPU_RETURN_ADDRESS);
  unsigned count = 1 + pass(selector, value, sources + 1);
  machine_emit(&selector->base.cursor,
               &(struct machine_instruction){.opcode = MACHINE_FIRST_TARGET_OPCODE + AMDGPU_RETURN,
                                             .flags = FLAGS,
                                             .sources = sources,
                                             .source_count = count});
}
