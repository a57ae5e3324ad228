// A cycle with several entries shows as an edge that runs backward between the subtrees of two
// siblings in the dominator tree. All siblings that such edges span get one new header, which
// dispatches on a variable. No code is copied, and no value loses its dominance.
#include "ir/control_flow.h"
#include "ir/dispatch.h"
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

static void reroute_entry(struct ir_function *function, struct ir_carriers *carriers,
                          struct ir_block *entry, struct ir_block *header, uint32_t selector,
                          uint32_t choice) {
  ir_block_vector edges = {0};
  for (uint32_t index = 0; index < entry->predecessors.count; index++) {
    struct ir_block *source = entry->predecessors.items[index];
    struct ir_block *edge = ir_split_edge(function, source, entry);
    if (!ir_dominates(entry, source)) {
      VECTOR_PUSH(&function->context->scratch, &edges, edge);
    }
  }
  ir_carry_phis(function, carriers, entry);
  VECTOR_EACH (edge, &edges) {
    ir_reroute(function, *edge, header, selector, choice);
  }
}

static void add_header(struct ir_function *function, const ir_block_vector *entries) {
  struct ir_builder builder = {.function = function,
                               .block = ir_add_block(function),
                               .location = entries->items[0]->last->location};
  uint32_t selector = ir_add_variable(function);
  struct ir_carriers carriers = {0};
  for (uint32_t choice = 0; choice < entries->count; choice++) {
    reroute_entry(function, &carriers, entries->items[choice], builder.block, selector, choice);
  }
  ir_reset_carriers(function, &carriers, entries->items[0]->dominator);
  ir_dispatch(builder, selector, entries);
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
