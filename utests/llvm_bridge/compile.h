// Compiles source text with the front end alone.
#ifndef UTESTS_LLVM_BRIDGE_COMPILE_H
#define UTESTS_LLVM_BRIDGE_COMPILE_H

#include "llvm_bridge/bridge.h"

struct compilation {
  const char *source;          // is named "test.cl"
  const char *options[4];      // up to the first NULL
  const struct target *target; // skl if NULL
};

// Validates every function. Returns NULL after an error, which is in the context.
struct ir_module *try_compile(struct context *context, const struct compilation *compilation);
// Any error fails the test.
struct ir_module *compile(struct context *context, const struct compilation *compilation);

#endif
