// What memory is known to hold, during a walk over the blocks in their order.
#ifndef IR_OPT_FORWARD_H
#define IR_OPT_FORWARD_H

#include "ir/ir.h"

struct ir_forwarder;

// It lives in scratch memory.
struct ir_forwarder *ir_create_forwarder(struct ir_function *function);
void ir_forward_into_block(struct ir_forwarder *forwarder, const struct ir_block *block);
// Takes each instruction in turn. Gives the value that a load is known to read, or NULL.
// It removes stores, or parts of them, that change nothing or are overwritten unread.
struct ir_value *ir_forward(struct ir_forwarder *forwarder, struct ir_value *value);

#endif
