// The optimiser's pass lists. Each leaves the control-flow analysis up to date.
#ifndef IR_OPTIMIZE_H
#define IR_OPTIMIZE_H

#include "ir/ir.h"

// Simplifies one function of the module, so that this is done once however often it is inlined.
// Its callees must have been prepared, as it inlines the small ones.
void ir_prepare_function(struct ir_function *function);

// A copy of `kernel` in `context`, with its own `struct ir_kernel`. Calls are inlined, except to
// `noinline` functions, and to large ones that would make it huge; it lists its own copies of
// those. All functions must have been prepared. It only reads the module.
struct ir_function *ir_instantiate_kernel(struct context *context,
                                          const struct ir_function *kernel);

// Everything that comes between ir_instantiate_kernel and lowering, for the callees too.
void ir_optimize(struct ir_function *kernel);

// After lowering: simplifies, numbers values and removes dead code.
// It brings back no operation that lowering removed.
void ir_clean_up(struct ir_function *function);

#endif
