// vISA, the text that Intel's finalizer takes, from Gen's machine IR before register allocation.
#ifndef BACKEND_GEN_VISA_H
#define BACKEND_GEN_VISA_H

#include "backend/family.h"
#include "backend/gen/function.h"

// All of the module's kernels, as one listing. Changes the module.
struct text gen_emit_visa(struct context *context, struct ir_module *module,
                          const struct backend_options *options);
// Comes before lowering, and leaves no load from a constant table whose address is known.
void gen_visa_copy_tables(struct ir_function *kernel);
// Follows gen_select, and leaves the kernel's text as its `code`.
void gen_write_visa(struct gen_functions functions, const struct backend_options *options,
                    struct backend_kernel *kernel);

#endif
