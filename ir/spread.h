// Carries a fact round loops from value to user, where walking them again would take a walk for
// each phi of a chain.
#ifndef IR_SPREAD_H
#define IR_SPREAD_H

#include "ir/ir.h"

// Brings what is known of a value up to date with its operands, and says whether that changed.
typedef bool ir_update(void *state, struct ir_value *value);

// Updates the phis of the blocks from `first` up to `end`, and then the users there of whatever
// changes, until nothing does.
void ir_spread(const struct ir_function *function, uint32_t first, uint32_t end, ir_update *update,
               void *state);

#endif
