// What the text tests of the optimiser's passes share.
#ifndef UTESTS_IR_OPTIMIZER_H
#define UTESTS_IR_OPTIMIZER_H

#include "ir/opt_passes.h"
#include "ir/optimize.h"
#include "utests/ir/pass.h"

// A kernel with buffers %p and %q, a number %x, a condition %t and two private objects.
#define KERNEL_WITH(qualifier, body)                                                               \
  "kernel @k required_size=64:1:1 {\n"                                                             \
  "argument pointer global " qualifier "\n argument pointer global\n argument value\n"             \
  "object $o private size=16 align=16\n object $holder private size=4 align=4\n"                   \
  "entry:\n %p = parameter.64 index=0\n %q = parameter.64 index=1\n %x = parameter.32 index=2\n"   \
  "%t = compare_signed less %x, 5\n" body "}"
#define KERNEL(body) KERNEL_WITH("", body)
#define RESTRICTED_KERNEL(body) KERNEL_WITH("restrict", body)

static inline void optimize_fully(struct ir_function *function) {
  ir_optimize(function, 0);
}

static inline void clean_up_fully(struct ir_function *function) {
  ir_clean_up(function, 0);
}

// Defines run_PASS, which check_pass takes.
#define PASS(pass)                                                                                 \
  static void run_##pass(struct ir_function *function) {                                           \
    pass(function);                                                                                \
  }

#endif
