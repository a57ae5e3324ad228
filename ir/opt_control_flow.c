// Folds constant branches, removes phis of one value, bypasses empty blocks and joins blocks that
// follow each other. A loop's header, preheader, latch and exits stay even when empty: loop passes
// would put them back, and two nested loops must not become one, in which lanes meet differently.
#include "ir/graph.h"
#include "ir/opt_passes.h"

struct ir_value *ir_only_phi_operand(const struct ir_value *phi) {
  struct ir_value *only = NULL;
  for (uint32_t index = 0; index < phi->operand_count; index++) {
    struct ir_value *operand = ir_operand(phi, index);
    if (operand != phi && operand != only) {
      if (only) {
        return NULL;
      }
      only = operand;
    }
  }
  return only;
}

bool ir_fold_branch(struct ir_block *block) {
  struct ir_value *branch = block->last;
  if (branch->opcode != IR_BRANCH) {
    return false;
  }
  while (ir_operand(branch, 0)->opcode == IR_NOT) {
    struct ir_block *taken = block->successors[0];
    block->successors[0] = block->successors[1];
    block->successors[1] = taken;
    branch->operands[0] = ir_operand(ir_operand(branch, 0), 0);
  }
  const struct ir_value *condition = ir_operand(branch, 0);
  if (!ir_is_literal(condition)) {
    return false;
  }
  ir_remove_edge(block, block->successors[condition->attributes.constant]);
  return true;
}

void ir_absorb_successor(struct ir_block *block) {
  struct ir_block *tail = block->successors[0];
  ir_remove(block->last);
  IR_EACH_INSTRUCTION (value, tail) {
    if (value->opcode == IR_PHI) {
      ir_replace(value, value->operands[0]);
    } else {
      ir_move(value, block, NULL);
    }
  }
  for (unsigned side = 0; side < 2; side++) {
    struct ir_block *successor = block->successors[side] = tail->successors[side];
    if (successor) {
      ir_set_predecessor(successor, ir_predecessor_index(successor, tail), block);
    }
    tail->successors[side] = NULL;
  }
  tail->predecessors.count = 0;
}

void ir_bypass_block(struct ir_function *function, struct ir_block *from, struct ir_block *via,
                     struct ir_block *to) {
  uint32_t place = ir_predecessor_index(to, via);
  IR_EACH_PHI (phi, to) {
    struct ir_value *operand = ir_operand(phi, place);
    ir_add_phi_operand(function, phi,
                       operand->block == via ? operand->operands[ir_predecessor_index(via, from)]
                                             : operand);
  }
  VECTOR_PUSH(&function->context->arena, &to->predecessors, from);
  // Removing the edge rewrites the terminator, which is to stay as it is.
  struct ir_value terminator = *from->last;
  struct ir_block *successors[2] = {from->successors[0], from->successors[1]};
  successors[successors[0] != via] = to;
  ir_remove_edge(from, via);
  *from->last = terminator;
  memcpy(from->successors, successors, sizeof successors);
  ir_set_predecessor(to, to->predecessors.count - 1, from);
}

static bool remove_trivial_phis(struct ir_block *block) {
  bool has_changed = false;
  IR_EACH_PHI (phi, block) {
    struct ir_value *only = ir_only_phi_operand(phi);
    if (only) {
      ir_replace(phi, only);
      has_changed = true;
    }
  }
  return has_changed;
}

static bool phis_agree(const struct ir_block *block, const struct ir_block *first,
                       const struct ir_block *second) {
  if (block->first->opcode != IR_PHI) {
    return true;
  }
  uint32_t places[] = {ir_predecessor_index(block, first), ir_predecessor_index(block, second)};
  IR_EACH_PHI (phi, block) {
    if (ir_operand(phi, places[0]) != ir_operand(phi, places[1])) {
      return false;
    }
  }
  return true;
}

static bool bypass_if_empty(struct ir_function *function, struct ir_block *block, unsigned side) {
  struct ir_block *via = block->successors[side];
  if (!via || via->first->opcode != IR_JUMP || via->loop != block->loop || ir_is_loop_header(via) ||
      ir_is_loop_header(via->successors[0])) {
    return false;
  }
  struct ir_block *target = via->successors[0];
  if (block->successors[!side] != target) {
    ir_bypass_block(function, block, via, target);
  } else if (phis_agree(target, block, via)) {
    ir_remove_edge(block, via);
  } else {
    return false;
  }
  if (!via->predecessors.count) {
    ir_remove_edge(via, target);
  }
  return true;
}

bool ir_clean_control_flow(struct ir_function *function) {
  bool has_folded = false;
  bool has_lost_phis = false;
  IR_EACH_BLOCK (block, function) {
    has_lost_phis |= remove_trivial_phis(block);
    has_folded |= ir_fold_branch(block);
  }
  if (has_folded) {
    ir_analyze_control_flow(function);
  }
  // Backward, so that a nest of empty branches collapses from within.
  bool has_reshaped = false;
  for (uint32_t index = function->blocks.count; index-- > 0;) {
    struct ir_block *block = function->blocks.items[index];
    has_lost_phis |= remove_trivial_phis(block);
    has_reshaped |= bypass_if_empty(function, block, 1);
    has_reshaped |= bypass_if_empty(function, block, 0);
    has_reshaped |= bypass_if_empty(function, block, 1);
  }
  IR_EACH_BLOCK (block, function) {
    while (ir_successor_count(block) == 1 && block->successors[0]->predecessors.count == 1) {
      ir_absorb_successor(block);
      has_reshaped = true;
    }
  }
  if (has_reshaped) {
    ir_analyze_control_flow(function);
  }
  return has_folded || has_lost_phis || has_reshaped;
}

// Whether `via` holds only phis that feed its successor's, and every edge to it could go there.
static bool only_passes_phis_on(const struct ir_block *via, const uint32_t *uses) {
  const struct ir_block *to = via->successors[0];
  if (via->first->opcode != IR_PHI || ir_first_after_phis(via)->opcode != IR_JUMP ||
      via->loop != to->loop || ir_is_loop_header(via) || ir_is_loop_header(to)) {
    return false;
  }
  VECTOR_EACH (from, &via->predecessors) {
    if ((*from)->successors[0] == to || (*from)->successors[1] == to ||
        (*from)->loop != via->loop) {
      return false;
    }
  }
  uint32_t other_uses = 0;
  IR_EACH_PHI (phi, via) {
    other_uses += uses[phi->id];
  }
  uint32_t place = ir_predecessor_index(to, via);
  IR_EACH_PHI (phi, to) {
    other_uses -= ir_operand(phi, place)->block == via;
  }
  return other_uses == 0;
}

// The ends of a chain of `else if` meet once, and not at every level, each of which would keep a
// mask of waiting lanes. Backward, so that each edge moves once.
bool ir_flatten_joins(struct ir_function *function) {
  if (function->blocks.count < 4) {
    return false;
  }
  uint32_t *uses = ir_count_uses(function, &function->context->scratch);
  bool has_changed = false;
  for (uint32_t index = function->blocks.count; index-- > 0;) {
    struct ir_block *via = function->blocks.items[index];
    if (!only_passes_phis_on(via, uses)) {
      continue;
    }
    struct ir_block *to = via->successors[0];
    while (via->predecessors.count) {
      IR_EACH_PHI (phi, via) {
        uses[ir_operand(phi, phi->operand_count - 1)->id]--;
      }
      ir_bypass_block(function, VECTOR_LAST(&via->predecessors), via, to);
      IR_EACH_PHI (phi, to) {
        uses[ir_operand(phi, phi->operand_count - 1)->id]++;
      }
    }
    ir_remove_edge(via, to);
    has_changed = true;
  }
  if (has_changed) {
    ir_analyze_control_flow(function);
  }
  return has_changed;
}
