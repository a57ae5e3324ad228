// Block order, dominators and loops, and the passes that give control flow its standard shape.
#ifndef IR_CONTROL_FLOW_H
#define IR_CONTROL_FLOW_H

#include "ir/ir.h"

// Removes unreachable blocks, finds dominators and natural loops, and orders the blocks so that
// each follows its dominator. If the graph is reducible, which this returns, then also:
// - every edge goes forward, except those back to a loop's header;
// - a loop's blocks are consecutive;
// - the blocks that a block dominates within its own loop follow it directly.
bool ir_analyze_control_flow(struct ir_function *function);

static inline bool ir_dominates(const struct ir_block *dominator, const struct ir_block *block) {
  return dominator->dominator_tree_start <= block->dominator_tree_start &&
         block->dominator_tree_start < dominator->dominator_tree_end;
}

static inline bool ir_loop_contains(const struct ir_loop *loop, const struct ir_block *block) {
  return loop->header->index <= block->index && block->index < loop->end;
}

static inline bool ir_is_loop_header(const struct ir_block *block) {
  return block->loop && block->loop->header == block;
}

// Each of the passes below leaves the analysis up to date.

// Gives each cycle one entry. Inlining and the other passes keep a graph reducible.
void ir_make_reducible(struct ir_function *function);

// Makes the graph reducible, and gives each loop's header exactly two predecessors that both end
// in a jump: the preheader, then the latch, which is the loop's last block. A block that a loop
// exits to then has that one predecessor.
void ir_canonicalize_loops(struct ir_function *function);
// The same, for a reducible graph whose analysis is up to date.
void ir_canonicalize_analyzed_loops(struct ir_function *function);

// Routes every use outside a loop of a value from inside it through a phi in an exit block.
// Needs canonical loops. Some of the new phis may be dead.
void ir_close_loops(struct ir_function *function);

// Gives each loop that has many exits just one, and says whether there was any. Needs closed loops,
// and leaves them neither closed nor canonical.
bool ir_merge_loop_exits(struct ir_function *function);

#endif
