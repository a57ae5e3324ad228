// The one way to run a pass.
#ifndef IR_PASS_H
#define IR_PASS_H

#include "ir/ir.h"

// Gives back the scratch memory that a pass took since `mark`. If the module `validates_passes`,
// it also checks the function, and blames any fault on `name`.
void ir_finish_pass(struct ir_function *function, const char *name, struct arena_mark mark);

// Calls pass(function, ...), which may leave its temporaries in the context's scratch arena.
#define IR_RUN_PASS(pass, ...)                                                                     \
  do {                                                                                             \
    struct ir_function *pass_function = IR_FIRST_ARGUMENT(__VA_ARGS__, unused);                    \
    struct arena_mark pass_mark = arena_mark(&pass_function->context->scratch);                    \
    pass(__VA_ARGS__);                                                                             \
    ir_finish_pass(pass_function, #pass, pass_mark);                                               \
  } while (0)

#define IR_FIRST_ARGUMENT(first, ...) (first)

#endif
