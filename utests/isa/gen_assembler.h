#ifndef UTESTS_ISA_GEN_ASSEMBLER_H
#define UTESTS_ISA_GEN_ASSEMBLER_H

#include "isa/target.h"
#include "support/context.h"

// The bytes that iga64 makes of `source`. An error from it fails the test.
struct text assemble_gen(struct context *context, const struct target *target, const char *source);
// What iga64 says of each instruction in `code`, with its comments.
struct text disassemble_gen(struct context *context, struct text code);

#endif
