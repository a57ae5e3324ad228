// Editing a function's control-flow graph. An edit outdates ir_analyze_control_flow's results.
#ifndef IR_GRAPH_H
#define IR_GRAPH_H

#include "ir/ir.h"

// It searches only if the place was not given by ir_set_predecessor, which each edit here calls.
uint32_t ir_predecessor_index(const struct ir_block *block, const struct ir_block *predecessor);
// For an edge that `predecessor` already has.
void ir_set_predecessor(struct ir_block *block, uint32_t place, struct ir_block *predecessor);

// `from` becomes the last predecessor of `to`; the caller gives each phi there its operand.
void ir_add_edge(struct ir_function *function, struct ir_block *from, struct ir_block *to);
// Drops the edge and its phi operands. A branch becomes a jump, and a jump becomes `unreachable`.
// The last predecessor of `to` takes the place of `from`.
void ir_remove_edge(struct ir_block *from, struct ir_block *to);
// Puts a new block on the edge.
struct ir_block *ir_split_edge(struct ir_function *function, struct ir_block *from,
                               struct ir_block *to);
// Moves `value` and all after it to a new block, which takes over the successors.
// The old block is left with no terminator.
struct ir_block *ir_split_block(struct ir_function *function, struct ir_value *value);
// Leads the edges from `sources` into one new block that jumps to `to`, with phis as needed.
struct ir_block *ir_funnel_edges(struct ir_function *function, struct ir_block *to,
                                 const ir_block_vector *sources);

#endif
