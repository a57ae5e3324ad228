// Clang's results, kept for other targets of the same build. Translation leaves a module as it was.
#ifndef LLVM_BRIDGE_PARSES_H
#define LLVM_BRIDGE_PARSES_H

#include "llvm_bridge/clang.h"
#include "llvm_bridge/options.h"

// All that targets with the same types differ in: an extension that is only a macro to Clang, and
// the instruction sets, which decide what built-ins exist.
#define BRIDGE_VARYING_MACRO "cl_intel_required_subgroup_size"
#define BRIDGE_VARYING_BUILT_INS "__builtin_amdgcn"

struct bridge_parse {
  bridge_word_vector arguments;
  LLVMContextRef llvm;
  struct bridge_clang_output output;
  struct bridge_parse *next;
};

// The one that Clang would repeat for these arguments, or NULL.
const struct bridge_parse *bridge_find_parse(struct context *context,
                                             const struct bridge_parses *parses,
                                             bridge_word_vector arguments);

#endif
