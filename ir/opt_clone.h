// Copies blocks through the builder, in their order, so that constants fold on the way and what
// a constant branch skips is never copied. The source must be reducible and analysed.
#ifndef IR_OPT_CLONE_H
#define IR_OPT_CLONE_H

#include "ir/builder.h"

// Where source and target are the same function, whatever lies outside the range stands for itself.
struct ir_cloner {
  struct ir_builder builder;
  const struct ir_function *source;
  struct ir_value **values;   // by id, and written before it is read
  struct ir_block **blocks;   // from `first`
  struct ir_object **objects; // by index
  uint32_t first;
  uint32_t end;
  const struct ir_block *always_stays; // a loop's header whose exit is known not to be taken
  struct location location; // if there is one, it stands for every location in the source
};

// Starts a copy of the blocks from `first` up to `end`, at the builder's cursor. The caller has
// set `builder`, `source` and `values`, and sets the values of the first block's phis.
void ir_begin_clone(struct ir_cloner *cloner, uint32_t first, uint32_t end);

struct ir_value *ir_cloned_value(const struct ir_cloner *cloner, struct ir_value *value);
// Moves the cursor to a block's copy, and gives the first instruction to copy.
// Gives NULL if nothing leads to the block.
struct ir_value *ir_enter_block(struct ir_cloner *cloner, const struct ir_block *block);
// Takes anything but a phi or a call.
void ir_clone_instruction(struct ir_cloner *cloner, const struct ir_value *value);

// For copying within one function.
struct ir_cloner ir_loop_cloner(struct ir_function *function);
// Copies one trip from a canonical loop's header up to `end`, leaving out the jump back.
// `inputs` has a value for each of the header's phis. Says whether the last block was reached.
bool ir_clone_trip(struct ir_cloner *cloner, const struct ir_loop *loop, uint32_t end,
                   const ir_value_vector *inputs);
// Copies a whole trip of a loop whose entry ir_open_edge has taken away, and puts in `inputs` what
// it carries back. Says whether it comes back at all.
bool ir_clone_next_trip(struct ir_cloner *cloner, const struct ir_loop *loop,
                        ir_value_vector *inputs);
// Takes away the jump from a predecessor to a loop's header, and puts the cursor there.
// Gives what the phis took along it.
ir_value_vector ir_open_edge(struct ir_cloner *cloner, struct ir_block *header,
                             struct ir_block *predecessor);

#endif
