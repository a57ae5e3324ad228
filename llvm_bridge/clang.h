// Running Clang, which is all that LLVM's C API cannot do.
#ifndef LLVM_BRIDGE_CLANG_H
#define LLVM_BRIDGE_CLANG_H

#include <llvm-c/Types.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// The attribute of a function that the program declares itself, so is no built-in, but never
// defines.
#define BRIDGE_UNDEFINED_ATTRIBUTE "cruller-undefined"

struct bridge_clang_input {
  const char *const *arguments; // as for `clang -cc1`, without the file
  size_t argument_count;
  const char *name;
  const char *source;
  size_t source_length;
  const char *prelude; // read before the source
};

struct bridge_clang_output {
  LLVMModuleRef module; // the kernels and what they reach, freed with `llvm`; NULL after an error
  char *log;            // from malloc
};

// Never unwinds.
struct bridge_clang_output bridge_run_clang(LLVMContextRef llvm,
                                            const struct bridge_clang_input *input);

#ifdef __cplusplus
}
#endif

#endif
