// Divergent control flow on Gen7, which has no goto and join. Its if and while want a nested
// program and reach only 256 KiB, so lanes are parked in software instead, and every branch is a
// jump of the whole thread.
//
// f1.0 holds the active lanes. Each value owns its registers in all lanes, so arithmetic may run in
// parked lanes too: only messages and merges into variables are predicated on f1.0.
#include "backend/gen/select.h"

static struct machine_operand mask_of(const struct machine_join *join) {
  return (struct machine_operand){
      .value = join->mask, .size = 1, .kind = GEN_UNIFORM, .modifiers = GEN_TYPE_UD};
}

static void emit(struct gen_selector *selector, enum gen_opcode opcode,
                 struct machine_operand result, struct machine_operand left,
                 struct machine_operand right) {
  gen_emit(selector, &(struct gen_operation){opcode, .result = result, .sources = {left, right}});
}

static void skip_if_idle(struct gen_selector *selector) {
  gen_emit(selector,
           &(struct gen_operation){
               GEN_JMPI,
               .details = {{GEN_PREDICATE_ANY_16, .is_inverted = true}, .uses_lane_mask = true},
               .flags = MACHINE_EFFECT | MACHINE_TERMINATOR});
}

static void open_join(struct machine_selector *shared, struct machine_join *join) {
  struct gen_selector *selector = (struct gen_selector *)shared;
  join->mask =
      machine_new_variable(shared->cursor.function, (struct machine_shape){GEN_UNIFORM, 1, 1});
  if (!join->is_branch_side) {
    gen_emit_move(selector, mask_of(join),
                  join->gathers_all ? gen_lane_mask() : gen_immediate(GEN_TYPE_UD, 0));
  }
}

static void park(struct machine_selector *shared, struct machine_join *join,
                 const struct ir_value *condition, bool when) {
  struct gen_selector *selector = (struct gen_selector *)shared;
  if (!join->gathers_all || !gen_narrow_lane_mask(selector, condition, !when)) {
    struct machine_operand leaving = gen_lanes_where(selector, condition, when);
    struct machine_operand parked =
        join->is_branch_side ? mask_of(join) : gen_temporary(selector, false, GEN_TYPE_UD);
    emit(selector, GEN_AND, parked, gen_lane_mask(), leaving);
    if (!join->gathers_all && !join->is_branch_side) {
      emit(selector, GEN_OR, mask_of(join), mask_of(join), parked);
    }
    emit(selector, GEN_XOR, gen_lane_mask(), gen_lane_mask(), gen_retype(parked, GEN_TYPE_UW));
  }
  skip_if_idle(selector);
}

static void park_all(struct machine_selector *shared, struct machine_join *join,
                     const struct machine_join *next) {
  struct gen_selector *selector = (struct gen_selector *)shared;
  if (next == join) {
    return;
  }
  if (!join->gathers_all) {
    emit(selector, GEN_OR, mask_of(join), gen_lane_mask(), mask_of(join));
  }
  if (!next->gathers_all && !next->is_branch_side) {
    gen_emit_move(selector, gen_lane_mask(), gen_immediate(GEN_TYPE_UW, 0));
  }
}

static void resume(struct machine_selector *shared, struct machine_join *join) {
  struct gen_selector *selector = (struct gen_selector *)shared;
  struct machine_operand parked = gen_retype(mask_of(join), GEN_TYPE_UW);
  if (join->gathers_all || join->is_branch_side) {
    gen_emit_move(selector, gen_lane_mask(), parked);
  } else {
    emit(selector, GEN_OR, gen_lane_mask(), gen_lane_mask(), parked);
  }
  if (shared->cursor.block->edges[MACHINE_LINEAR].successors[1]) {
    skip_if_idle(selector);
  }
}

void gen_set_lane_mask_hooks(struct machine_hooks *hooks) {
  hooks->open = open_join;
  hooks->park = park;
  hooks->park_all = park_all;
  hooks->resume = resume;
}
