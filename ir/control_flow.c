// Dominators by Cooper, Harvey and Kennedy's "A Simple, Fast Dominance Algorithm". The final order
// is a walk of the dominator tree in which a block that leaves a loop waits for the loop's end.
#include "ir/control_flow.h"

#include "ir/graph.h"

#define UNREACHED UINT32_MAX

struct visit {
  struct ir_block *block;
  unsigned successors_left;
};

static void order_by_reverse_postorder(struct ir_function *function) {
  struct arena *scratch = &function->context->scratch;
  uint32_t count = function->blocks.count;
  struct ir_block **blocks = function->blocks.items;
  struct ir_block **order = ARENA_ARRAY(scratch, struct ir_block *, count);
  struct visit *stack = ARENA_ARRAY(scratch, struct visit, count);
  for (uint32_t index = 1; index < count; index++) {
    blocks[index]->index = UNREACHED;
  }
  uint32_t depth = 0;
  uint32_t start = count;
  stack[depth++] = (struct visit){blocks[0], ir_successor_count(blocks[0])};
  while (depth) {
    struct visit *visit = &stack[depth - 1];
    if (!visit->successors_left) {
      order[--start] = stack[--depth].block;
      continue;
    }
    struct ir_block *successor = visit->block->successors[--visit->successors_left];
    if (successor->index == UNREACHED) {
      successor->index = 0;
      stack[depth++] = (struct visit){successor, ir_successor_count(successor)};
    }
  }
  for (uint32_t index = 0; start && index < count; index++) {
    while (blocks[index]->index == UNREACHED && blocks[index]->successors[0]) {
      ir_remove_edge(blocks[index], blocks[index]->successors[0]);
    }
  }
  function->blocks.count = count - start;
  for (uint32_t index = 0; index < function->blocks.count; index++) {
    struct ir_block *block = blocks[index] = order[start + index];
    block->index = index;
    block->dominator = NULL;
    block->loop = NULL;
  }
}

// `seen` marks blocks already found to lie below the result, so that a ladder of n predecessors
// costs n steps and not n squared.
static struct ir_block *dominator_of_predecessors(struct ir_block *block, uint32_t *seen,
                                                  uint32_t stamp) {
  struct ir_block *common = NULL;
  VECTOR_EACH (predecessor, &block->predecessors) {
    struct ir_block *climber = *predecessor;
    if (!climber->dominator && climber->index != 0) {
      continue;
    }
    common = common ? common : climber;
    while (climber != common && seen[climber->index] != stamp) {
      struct ir_block **later = climber->index > common->index ? &climber : &common;
      seen[(*later)->index] = stamp;
      *later = (*later)->dominator;
    }
  }
  return common;
}

static void number_dominator_tree(struct ir_function *function) {
  uint32_t count = function->blocks.count;
  uint32_t *sizes = ARENA_ARRAY(&function->context->scratch, uint32_t, count);
  for (uint32_t index = count; --index > 0;) {
    sizes[function->blocks.items[index]->dominator->index] += sizes[index] + 1;
  }
  // A block's `end` grows as its children take their numbers.
  IR_EACH_BLOCK (block, function) {
    block->dominator_tree_start = block->dominator ? block->dominator->dominator_tree_end : 0;
    block->dominator_tree_end = block->dominator_tree_start + 1;
    if (block->dominator) {
      block->dominator->dominator_tree_end += sizes[block->index] + 1;
    }
  }
}

static bool has_only_natural_cycles(const struct ir_function *function) {
  IR_EACH_BLOCK (block, function) {
    VECTOR_EACH (predecessor, &block->predecessors) {
      if ((*predecessor)->index > block->index && !ir_dominates(block, *predecessor)) {
        return false;
      }
    }
  }
  return true;
}

static void find_dominators(struct ir_function *function) {
  uint32_t *seen = ARENA_ARRAY(&function->context->scratch, uint32_t, function->blocks.count);
  uint32_t stamp = 0;
  for (bool changed = true; changed;) {
    changed = false;
    IR_EACH_BLOCK (block, function) {
      struct ir_block *dominator = dominator_of_predecessors(block, seen, ++stamp);
      changed |= dominator != block->dominator;
      block->dominator = dominator;
    }
  }
  number_dominator_tree(function);
}

// Claims the blocks that reach the header's back edges, and adopts the loops among them.
// `worklist` starts as the sources of those edges.
static void fill_loop(struct arena *scratch, struct ir_loop *loop, ir_block_vector *worklist) {
  loop->header->loop = loop;
  while (worklist->count) {
    struct ir_block *block = VECTOR_POP(worklist);
    struct ir_loop *outermost = block->loop;
    while (outermost && outermost->parent) {
      outermost = outermost->parent;
    }
    if (outermost == loop) {
      continue;
    }
    if (outermost) {
      outermost->parent = loop;
      block = outermost->header;
    } else {
      block->loop = loop;
    }
    VECTOR_EACH (predecessor, &block->predecessors) {
      if (!ir_dominates(block, *predecessor)) {
        VECTOR_PUSH(scratch, worklist, *predecessor);
      }
    }
  }
}

static void find_loops(struct ir_function *function) {
  struct arena *scratch = &function->context->scratch;
  ir_block_vector worklist = {0};
  for (uint32_t index = function->blocks.count; index-- > 0;) {
    struct ir_block *header = function->blocks.items[index];
    VECTOR_EACH (predecessor, &header->predecessors) {
      if (ir_dominates(header, *predecessor)) {
        VECTOR_PUSH(scratch, &worklist, *predecessor);
      }
    }
    if (worklist.count) {
      struct ir_loop *loop = ARENA_NEW(&function->context->arena, struct ir_loop);
      loop->header = header;
      fill_loop(scratch, loop, &worklist);
    }
  }
  IR_EACH_BLOCK (block, function) {
    if (ir_is_loop_header(block)) {
      block->loop->depth = block->loop->parent ? block->loop->parent->depth + 1 : 1;
    }
  }
}

// The outermost loop that holds a block's dominator but not the block.
static struct ir_loop *loop_left_for(const struct ir_block *block) {
  const struct ir_loop *shared = ir_is_loop_header(block) ? block->loop->parent : block->loop;
  struct ir_loop *left = NULL;
  for (struct ir_loop *loop = block->dominator->loop; loop != shared; loop = loop->parent) {
    left = loop;
  }
  return left;
}

// Lists of the blocks to place after a block. They run backward, as a stack wants them.
struct placement {
  struct ir_block *last_inside;
  struct ir_block *last_after_loop;
  struct ir_block *previous_sibling;
};

static void order_by_nesting(struct ir_function *function) {
  struct arena *scratch = &function->context->scratch;
  uint32_t count = function->blocks.count;
  struct placement *placements = ARENA_ARRAY(scratch, struct placement, count);
  for (uint32_t index = 1; index < count; index++) {
    struct ir_block *block = function->blocks.items[index];
    struct ir_loop *left = loop_left_for(block);
    struct ir_block **last = left ? &placements[left->header->index].last_after_loop
                                  : &placements[block->dominator->index].last_inside;
    placements[index].previous_sibling = *last;
    *last = block;
  }
  struct ir_block **stack = ARENA_ARRAY(scratch, struct ir_block *, count);
  uint32_t depth = 0;
  stack[depth++] = function->blocks.items[0];
  for (uint32_t index = 0; index < count; index++) {
    struct ir_block *block = function->blocks.items[index] = stack[--depth];
    struct ir_block *lists[] = {placements[block->index].last_after_loop,
                                placements[block->index].last_inside};
    for (size_t list = 0; list < ARRAY_LENGTH(lists); list++) {
      for (struct ir_block *child = lists[list]; child;
           child = placements[child->index].previous_sibling) {
        stack[depth++] = child;
      }
    }
    block->index = index;
  }
}

static void list_loops(struct ir_function *function) {
  function->loops.count = 0;
  IR_EACH_BLOCK (block, function) {
    if (ir_is_loop_header(block)) {
      VECTOR_PUSH(&function->context->arena, &function->loops, block->loop);
    }
    if (block->loop) {
      block->loop->end = block->index + 1;
    }
  }
  for (uint32_t index = function->loops.count; index-- > 0;) {
    struct ir_loop *loop = function->loops.items[index];
    if (loop->parent) {
      loop->parent->end = MAX(loop->parent->end, loop->end);
    }
  }
}

bool ir_analyze_control_flow(struct ir_function *function) {
  struct arena_mark mark = arena_mark(&function->context->scratch);
  order_by_reverse_postorder(function);
  find_dominators(function);
  bool is_reducible = has_only_natural_cycles(function);
  find_loops(function);
  order_by_nesting(function);
  list_loops(function);
  arena_rewind(&function->context->scratch, mark);
  return is_reducible;
}
