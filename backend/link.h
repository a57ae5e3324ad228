// Turns compiled kernels and the data that they use into a program.
#ifndef BACKEND_LINK_H
#define BACKEND_LINK_H

#include "backend/family.h"

// What the IR alone says of a lowered kernel.
struct object_kernel backend_describe_kernel(const struct ir_function *function);

// Adds a segment for each kernel's code, then those that are used of constant data, global data
// and printf's strings.
void backend_link(const struct ir_module *module, const struct backend_kernel *kernels,
                  uint32_t kernel_count, uint32_t code_alignment, struct object_program *program);

#endif
