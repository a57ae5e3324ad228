// A cycle with several entries shows as an edge that runs backward between the subtrees of two
// siblings in the dominator tree. All siblings that such edges span get one new header, which
// dispatches on a variable. No code is copied, and no value loses its dominance.
#include "ir/control_flow.h"
#include "ir/graph.h"
#include "ir/ssa.h"

struct tangle {
  ir_block_vector entries;
  uint32_t last_index;
};

// The index of the last sibling from whose subtree an edge comes back to `block`, or 0.
static uint32_t last_returning_sibling(const struct ir_block *block) {
  uint32_t last = 0;
  VECTOR_EACH (predecessor, &block->predecessors) {
    const struct ir_block *sibling = *predecessor;
    if (sibling->index <= block->index || ir_dominates(block, sibling)) {
      continue;
    }
    while (sibling->dominator != block->dominator) {
      sibling = sibling->dominator;
    }
    if (sibling->index > block->index) {
      last = MAX(last, sibling->index);
    }
  }
  return last;
}

// Each predecessor must end in a jump.
static void turn_phis_into_variables(struct ir_function *function, struct ir_block *block) {
  struct ir_builder reader = ir_builder_before(function, ir_first_after_phis(block));
  IR_EACH_PHI (phi, block) {
    uint32_t variable = ir_add_variable(function);
    for (uint32_t index = 0; index < phi->operand_count; index++) {
      struct ir_builder writer =
          ir_builder_before(function, block->predecessors.items[index]->last);
      ir_write_variable(&writer, variable, ir_operand(phi, index));
    }
    ir_replace(phi, ir_read_variable(&reader, variable, phi->bits));
  }
}

static void reroute_entry(struct ir_function *function, struct ir_block *entry,
                          struct ir_block *header, uint32_t selector, uint32_t choice) {
  ir_block_vector edges = {0};
  for (uint32_t index = 0; index < entry->predecessors.count; index++) {
    struct ir_block *source = entry->predecessors.items[index];
    struct ir_block *edge = ir_split_edge(function, source, entry);
    if (!ir_dominates(entry, source)) {
      VECTOR_PUSH(&function->context->scratch, &edges, edge);
    }
  }
  turn_phis_into_variables(function, entry);
  VECTOR_EACH (edge, &edges) {
    struct ir_builder builder = {
        .function = function, .block = *edge, .location = (*edge)->last->location};
    ir_remove_edge(*edge, entry);
    ir_remove((*edge)->last);
    ir_write_variable(&builder, selector, ir_integer(&builder, 32, choice));
    ir_jump(&builder, header);
  }
}

static void add_header(struct ir_function *function, const ir_block_vector *entries) {
  struct ir_builder builder = {.function = function,
                               .block = ir_add_block(function),
                               .location = entries->items[0]->last->location};
  uint32_t selector = ir_add_variable(function);
  for (uint32_t choice = 0; choice < entries->count; choice++) {
    reroute_entry(function, entries->items[choice], builder.block, selector, choice);
  }
  struct ir_value *chosen = ir_read_variable(&builder, selector, 32);
  for (uint32_t choice = 0; choice + 1 < entries->count; choice++) {
    struct ir_block *rest = ir_add_block(function);
    struct ir_value *is_chosen = ir_compare(&builder, IR_COMPARE_UNSIGNED, IR_EQUAL, chosen,
                                            ir_integer(&builder, 32, choice));
    ir_branch(&builder, is_chosen, entries->items[choice], rest);
    builder.block = rest;
  }
  ir_jump(&builder, VECTOR_LAST(entries));
}

void ir_make_reducible(struct ir_function *function) {
  if (ir_analyze_control_flow(function)) {
    return;
  }
  struct arena *scratch = &function->context->scratch;
  struct arena_mark mark = arena_mark(scratch);
  VECTOR(struct tangle *) tangles = {0};
  struct tangle **open_below = ARENA_ARRAY(scratch, struct tangle *, function->blocks.count);
  for (uint32_t index = 1; index < function->blocks.count; index++) {
    struct ir_block *block = function->blocks.items[index];
    struct tangle **tangle = &open_below[block->dominator->index];
    uint32_t last = last_returning_sibling(block);
    if (!*tangle || (*tangle)->last_index < index) {
      if (!last) {
        continue;
      }
      *tangle = ARENA_NEW(scratch, struct tangle);
      VECTOR_PUSH(scratch, &tangles, *tangle);
    }
    (*tangle)->last_index = MAX((*tangle)->last_index, last);
    VECTOR_PUSH(scratch, &(*tangle)->entries, block);
  }
  VECTOR_EACH (tangle, &tangles) {
    add_header(function, &(*tangle)->entries);
  }
  arena_rewind(scratch, mark);
  REQUIRE(function->context, ir_analyze_control_flow(function));
  ir_build_ssa(function);
}
