// The final order of the blocks. It runs after allocation, which puts its moves in the edge blocks.
#include "backend/passes.h"

static void bypass(struct machine_block *edge, struct machine_block **place_in_successor) {
  struct machine_block *from = edge->edges[MACHINE_LINEAR].predecessors.items[0];
  from->edges[MACHINE_LINEAR].successors[1] = edge->edges[MACHINE_LINEAR].successors[0];
  *place_in_successor = from;
}

void machine_finish_layout(struct machine_function *function) {
  struct arena *arena = &function->context->arena;
  machine_block_vector order = {0};
  MACHINE_EACH_BLOCK (block, function) {
    if (block->is_edge) {
      continue;
    }
    VECTOR_EACH (predecessor, &block->edges[MACHINE_LINEAR].predecessors) {
      if ((*predecessor)->is_edge && (*predecessor)->first) {
        VECTOR_PUSH(arena, &order, *predecessor);
      } else if ((*predecessor)->is_edge) {
        bypass(*predecessor, predecessor);
      }
    }
    VECTOR_PUSH(arena, &order, block);
  }
  function->blocks = order;
  for (uint32_t index = 0; index < order.count; index++) {
    order.items[index]->index = index;
  }
}
