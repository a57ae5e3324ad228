// The optimiser's pass lists. Each leaves the control-flow analysis up to date.
// `disabled` is a set of those in ir/optional_passes.h, which are left out.
#ifndef IR_OPTIMIZE_H
#define IR_OPTIMIZE_H

#include "ir/ir.h"

// Simplifies each function, so that this is done once however often it is inlined.
void ir_prepare_module(struct ir_module *module, uint64_t disabled);

// A copy of `kernel` in `context`, with its own `struct ir_kernel`. Calls are inlined, except to
// `noinline` functions, and to large ones that would make it huge; it lists its own copies of
// those. The module must have been prepared, and is only read.
struct ir_function *ir_instantiate_kernel(struct context *context,
                                          const struct ir_function *kernel);

// Everything that comes between ir_instantiate_kernel and lowering, for the callees too.
void ir_optimize(struct ir_function *kernel, uint64_t disabled);

// After lowering: simplifies, numbers values, removes dead code and hoists invariants.
// It brings back no operation that lowering removed.
void ir_clean_up(struct ir_function *function, uint64_t disabled);

// Cleaning up may remove a callee's last call, and a kernel's registers and spill slots cover only
// those that it reaches.
void ir_drop_uncalled(struct ir_function *kernel);

#endif
