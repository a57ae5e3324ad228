#include "ir/pass.h"

void ir_finish_pass(struct ir_function *function, const char *name, struct arena_mark mark) {
  (void)name;
  arena_rewind(&function->context->scratch, mark);
}
