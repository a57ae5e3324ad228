// What the files on inlining share.
#ifndef IR_OPT_INLINE_H
#define IR_OPT_INLINE_H

#include "ir/ir.h"

struct ir_inlining_policy {
  bool (*takes)(const struct ir_inlining_policy *policy, const struct ir_function *callee);
  const bool *stays_apart; // by function, for `takes`
  uint64_t budget; // of instructions visited, so it also bounds calls that leave nothing behind
};

// Copies `source` into an empty function. Says false, and leaves that in pieces, if the budget
// ends.
bool ir_inline_calls(struct ir_function *function, const struct ir_function *source,
                     const struct ir_inlining_policy *policy);

// Sets `must_inline` and `preserved_spaces`, from the code and from those of its callees.
void ir_summarize_function(struct ir_function *function);
// Adds `weight` to a callee's entry for each call to it, up to a large limit.
void ir_count_calls(const struct ir_function *function, uint64_t weight, uint64_t *calls);

#endif
