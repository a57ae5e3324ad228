// Leading many edges through one block, and from there on to where each was bound. The choice
// travels in a variable, so the caller ends with ir_build_ssa.
#ifndef IR_DISPATCH_H
#define IR_DISPATCH_H

#include "ir/builder.h"

// The variables that take the place of the targets' phis, by width. The targets share them, as any
// that one target needs would be live on the way to all. Start with zeros.
struct ir_carriers {
  index_vector by_width[64 + 1];
};

// Turns a target's phis into carriers. Each of its predecessors must end in a jump.
void ir_carry_phis(struct ir_function *function, struct ir_carriers *carriers,
                   struct ir_block *target);
// Makes the carriers undefined from the top of a block that dominates all their writes. Those that
// an edge leaves unset would else be live around every enclosing loop.
void ir_reset_carriers(struct ir_function *function, const struct ir_carriers *carriers,
                       struct ir_block *block);
// Makes `edge`, whose jump leads to a block with no phis, set the selector and jump to `hub`.
void ir_reroute(struct ir_function *function, struct ir_block *edge, struct ir_block *hub,
                uint32_t selector, uint32_t choice);
// Ends the cursor's block by going to the target that the selector gives.
void ir_dispatch(struct ir_builder builder, uint32_t selector, const ir_block_vector *targets);

#endif
