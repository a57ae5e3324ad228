// Which values are the same in all active lanes, and the path that the hardware thread takes when
// lanes part ways. One analysis gives both, so they cannot disagree.
//
// The thread runs through the blocks in their order. At a divergent branch, the lanes bound for the
// later successor are parked there, and the rest go on. Whenever lanes are parked at a block before
// a jump's target, the jumping lanes are parked at that target and the thread goes to the earlier
// block. A block where lanes may be parked is a join. Any other edge is a plain jump.
#ifndef IR_UNIFORMITY_H
#define IR_UNIFORMITY_H

#include "ir/ir.h"

struct ir_block_lanes {
  // The first later block where lanes may be parked while this one runs.
  struct ir_block *waiting;
  // Of a join, and NULL otherwise: the nearest dominator that runs once each time the join does.
  struct ir_block *opener;
  // All lanes that leave the opener reach the join.
  bool gathers_all;
};

// Gives a kernel the shape that the analysis needs: one return, no critical edges, and canonical,
// closed loops.
void ir_shape_for_selection(struct ir_function *function);

// Sets each value's and loop's `is_divergent`, for a hardware thread of `lane_count` lanes, and
// reopens the loops that are not divergent. The result is by block index.
struct ir_block_lanes *ir_analyze_uniformity(struct ir_function *function, uint32_t lane_count);

static inline bool ir_branches_divergently(const struct ir_block *block) {
  return block->last->opcode == IR_BRANCH && ir_operand(block->last, 0)->is_divergent;
}

#endif
