// Lets a path whose outcome is known skip the branch that would test it. The skipped block holds
// nothing but the test, so no code is copied, and no edge comes to lead to a loop's header.
#include "ir/fold.h"
#include "ir/opt_passes.h"

// Whether a block only branches on its one phi, perhaps through a comparison with a constant.
static bool only_tests_phi(const struct ir_block *block) {
  const struct ir_value *phi = block->first;
  if (phi->opcode != IR_PHI || block->last->opcode != IR_BRANCH || ir_is_loop_header(block)) {
    return false;
  }
  const struct ir_value *test = block->last->previous;
  bool is_compared = test == phi->next && ir_is_comparison(test) && ir_operand(test, 0) == phi &&
                     ir_is_constant(ir_operand(test, 1));
  return (test == phi || is_compared) && ir_operand(block->last, 0) == test;
}

static bool thread_edge(struct ir_function *function, struct ir_block *block, uint32_t place) {
  struct ir_block *from = block->predecessors.items[place];
  const struct ir_value *known = ir_operand(block->first, place);
  if (!ir_is_constant(known)) {
    return false;
  }
  const struct ir_value *test = block->last->previous;
  uint64_t outcome = known->attributes.constant;
  if (test != block->first) {
    ir_fold(test, (uint64_t[]){outcome, ir_operand(test, 1)->attributes.constant, 0}, &outcome);
  }
  struct ir_block *to = block->successors[!outcome];
  // The paths that meet at a loop's test must stay in the loop. One that came to lead out of it
  // would wait for all lanes to finish the loop, which never happens if they wait for it, as for a
  // lock.
  bool ends_loop = block->loop && ir_exit_side(block->loop, block) >= 0;
  if (ir_is_loop_header(to) || from->successors[0] == to || from->successors[1] == to ||
      (ends_loop && (from != block->dominator || ir_loop_contains(block->loop, to)))) {
    return false;
  }
  ir_bypass_block(function, from, block, to);
  return true;
}

bool ir_thread_jumps(struct ir_function *function) {
  const uint32_t *uses = NULL;
  bool has_changed = false;
  IR_EACH_BLOCK (block, function) {
    if (!only_tests_phi(block)) {
      continue;
    }
    uses = uses ? uses : ir_count_uses(function, &function->context->scratch);
    if (uses[block->first->id] != 1 || uses[block->last->previous->id] != 1) {
      continue;
    }
    for (uint32_t place = block->predecessors.count; place-- > 0;) {
      has_changed |= thread_edge(function, block, place);
    }
  }
  if (has_changed) {
    ir_analyze_control_flow(function);
  }
  return has_changed;
}
