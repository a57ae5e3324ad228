// Simplifies each instruction, and replaces it by an equal one that dominates it, in one walk over
// the blocks in order. The table keeps only the latest of equal values: as the blocks that a block
// dominates mostly follow it directly, an older one is seldom of use again.
// Branches fold on the way, so that later phis see only the edges that remain. The dominators found
// before stay true when edges go.
#include "ir/graph.h"
#include "ir/opt_forward.h"
#include "ir/opt_passes.h"
#include "ir/simplify.h"

enum { MOST_CASES = 32 };

struct numbering {
  struct ir_function *function;
  struct map values; // by hash
  struct map tests;  // by a condition's id: the last block to branch on it
  struct ir_forwarder *forwarder;
  bool has_changed;
};

static bool is_reversed(const struct ir_value *value) {
  return ir_has_property(value, IR_COMMUTES) && value->operands[0]->id > value->operands[1]->id;
}

static uint64_t hash_of(const struct ir_value *value) {
  uint64_t hash = value->opcode | value->bits << 8 | (uint64_t)value->attributes.index << 16;
  if (value->opcode == IR_OBJECT_ADDRESS) {
    hash = ir_mix(hash, 2 * (uint64_t)value->attributes.object->index +
                            (value->attributes.object->space == IR_SPACE_PRIVATE));
  } else {
    hash = ir_mix(hash, value->opcode == IR_PHI ? (uint64_t)value->block->index << 32
                                                : value->attributes.constant << 32);
  }
  bool swaps = is_reversed(value);
  for (uint32_t index = 0; index < value->operand_count; index++) {
    hash = ir_mix(hash, value->operands[index ^ (swaps && index < 2)]->id);
  }
  return hash;
}

static bool is_equal(const struct ir_value *first, const struct ir_value *second) {
  if (first->opcode != second->opcode || first->bits != second->bits ||
      first->operand_count != second->operand_count ||
      first->attributes.constant != second->attributes.constant ||
      first->attributes.index != second->attributes.index ||
      first->attributes.space != second->attributes.space ||
      (first->opcode == IR_PHI && first->block != second->block)) {
    return false;
  }
  bool swaps = is_reversed(first) != is_reversed(second);
  for (uint32_t index = 0; index < first->operand_count; index++) {
    if (first->operands[index] != second->operands[index ^ (swaps && index < 2)]) {
      return false;
    }
  }
  return true;
}

static void replace(struct numbering *numbering, struct ir_value *value,
                    struct ir_value *replacement) {
  ir_replace(value, replacement);
  numbering->has_changed = true;
}

// A condition is a constant in the blocks that only one side of a branch on it leads to.
static struct ir_value *decide(const struct numbering *numbering, struct ir_value *condition,
                               const struct ir_block *block) {
  const struct ir_block *test = map_get(&numbering->tests, condition->id);
  for (unsigned side = 0; test && side < 2; side++) {
    const struct ir_block *successor = test->successors[side];
    if (successor->predecessors.count == 1 && ir_dominates(successor, block)) {
      return ir_constant(numbering->function, 1, !side);
    }
  }
  return condition;
}

static void update_operands(const struct numbering *numbering, struct ir_value *value) {
  for (uint32_t index = 0; index < value->operand_count; index++) {
    struct ir_value *operand = ir_operand(value, index);
    bool is_condition = operand->bits == 1 && value->opcode != IR_PHI;
    value->operands[index] = is_condition ? decide(numbering, operand, value->block) : operand;
  }
}

static void number(struct numbering *numbering, struct ir_value *value) {
  struct ir_value *known = ir_forward(numbering->forwarder, value);
  if (known) {
    replace(numbering, value, known);
    return;
  }
  if (!ir_has_property(value, IR_PURE) && value->opcode != IR_PHI &&
      !ir_reads_fixed_image(numbering->function, value)) {
    return;
  }
  uint64_t hash = hash_of(value);
  struct ir_value *twin = map_get(&numbering->values, hash);
  if (twin && is_equal(twin, value) && ir_dominates(twin->block, value->block)) {
    twin->flags &= value->flags;
    replace(numbering, value, twin);
  } else {
    map_put(&numbering->values, hash, value);
  }
}

// Besides undefined ones, a phi merges one value, which is there on every path.
static struct ir_value *only_defined_operand(const struct ir_value *phi) {
  struct ir_value *only = NULL;
  for (uint32_t index = 0; index < phi->operand_count; index++) {
    struct ir_value *operand = phi->operands[index];
    if (operand != phi && operand->opcode != IR_UNDEFINED) {
      if (only && only != operand) {
        return NULL;
      }
      only = operand;
    }
  }
  bool is_there = only && (!only->block ||
                           (only->block != phi->block && ir_dominates(only->block, phi->block)));
  return is_there ? only : NULL;
}

static struct ir_value *simplify_phi(const struct ir_value *phi) {
  struct ir_value *only = ir_only_phi_operand(phi);
  return only ? only : only_defined_operand(phi);
}

// If `value` tests something for equality with a constant, that constant.
static const struct ir_value *tested_constant(const struct ir_value *value) {
  bool is_test = value->opcode == IR_COMPARE_UNSIGNED &&
                 (value->attributes.index == IR_EQUAL || value->attributes.index == IR_NOT_EQUAL) &&
                 ir_is_constant(ir_operand(value, 1));
  return is_test ? ir_operand(value, 1) : NULL;
}

// Decides the last test of a chain that tries each value of `x & mask` in turn.
static struct ir_value *decide_last_case(struct ir_function *function,
                                         const struct ir_value *test) {
  const struct ir_value *subject = ir_operand(test, 0);
  if (subject->opcode != IR_AND || !ir_is_constant(ir_operand(subject, 1)) ||
      ir_operand(subject, 1)->attributes.constant >= MOST_CASES) {
    return NULL;
  }
  uint64_t mask = ir_operand(subject, 1)->attributes.constant;
  uint32_t tried = 0;
  const struct ir_value *earlier = test;
  for (const struct ir_block *block = test->block;;) {
    uint64_t constant = tested_constant(earlier)->attributes.constant;
    if (constant & ~mask || tried >> constant & 1) {
      return NULL;
    }
    tried |= 1U << constant;
    if (__builtin_popcount(tried) == 1 << __builtin_popcountll(mask)) {
      return ir_constant(function, 1, test->attributes.index == IR_EQUAL);
    }
    const struct ir_block *above =
        block->predecessors.count == 1 ? block->predecessors.items[0] : NULL;
    earlier = above && above->successors[1] ? ir_operand(above->last, 0) : NULL;
    if (!earlier || !tested_constant(earlier) || ir_operand(earlier, 0) != subject ||
        above->successors[earlier->attributes.index == IR_EQUAL] != block) {
      return NULL;
    }
    block = above;
  }
}

static void visit(struct numbering *numbering, struct ir_value *value) {
  update_operands(numbering, value);
  struct ir_value *previous = value->previous;
  struct ir_builder builder = ir_builder_before(numbering->function, value);
  struct ir_value *simpler =
      value->opcode == IR_PHI ? simplify_phi(value) : ir_simplify(&builder, value);
  if (!simpler && tested_constant(value)) {
    simpler = decide_last_case(numbering->function, value);
  }
  for (struct ir_value *made = previous ? previous->next : value->block->first, *next;
       made != value; made = next) {
    next = made->next;
    update_operands(numbering, made);
    number(numbering, made);
  }
  if (simpler) {
    replace(numbering, value, simpler);
  } else {
    number(numbering, value);
  }
}

static bool is_reached(const struct ir_block *block) {
  VECTOR_EACH (predecessor, &block->predecessors) {
    if ((*predecessor)->index < block->index) {
      return true;
    }
  }
  return block->index == 0;
}

bool ir_number_values(struct ir_function *function) {
  struct arena *scratch = &function->context->scratch;
  struct numbering numbering = {.function = function,
                                .values.arena = scratch,
                                .tests.arena = scratch,
                                .forwarder = ir_create_forwarder(function)};
  bool has_lost_edges = false;
  IR_EACH_BLOCK (block, function) {
    if (!is_reached(block)) {
      while (block->successors[0]) {
        ir_remove_edge(block, block->successors[0]);
      }
      continue;
    }
    ir_forward_into_block(numbering.forwarder, block);
    IR_EACH_INSTRUCTION (value, block) {
      visit(&numbering, value);
    }
    has_lost_edges |= ir_fold_branch(block);
    if (block->last->opcode == IR_BRANCH) {
      map_put(&numbering.tests, ir_operand(block->last, 0)->id, block);
    }
  }
  if (has_lost_edges) {
    ir_analyze_control_flow(function);
  }
  return numbering.has_changed || has_lost_edges;
}
