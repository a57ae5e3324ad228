#include "ir/pass.h"

#include "ir/validate.h"

void ir_finish_pass(struct ir_function *function, const char *name, struct arena_mark mark) {
  arena_rewind(&function->context->scratch, mark);
  context_end_step(function->context, name);
  context_check_cancellation(function->context);
  if (function->module->validates_passes) {
    ir_validate(function, name);
    context_end_step(function->context, "ir_validate");
  }
}
