// Running Clang, which is all that LLVM's C API cannot do.
#ifndef LLVM_BRIDGE_CLANG_H
#define LLVM_BRIDGE_CLANG_H

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// The attribute of a function that the program declares itself, so is no built-in, but never
// defines.
#define BRIDGE_UNDEFINED_ATTRIBUTE "cruller-undefined"

// Where the headers that are given in memory seem to lie.
#define BRIDGE_HEADER_FOLDER "/<headers>"

struct bridge_clang_file {
  const char *name;
  const char *bytes;
  size_t size;
};

struct bridge_clang_input {
  const char *const *arguments; // as for `clang -cc1`, without the file
  size_t argument_count;
  const struct bridge_clang_file *units; // source, or our own LLVM text or bitcode
  size_t unit_count;
  const struct bridge_clang_file *headers;
  size_t header_count;
  const char *prelude; // read before each source
  bool awaits_checks;  // names scalars too, and takes each cast's word for an alignment
  bool is_whole;       // nothing will be linked later
  // Unless NULL, the output says whether the program has to do with this macro, or holds this text.
  const char *watched_macro;
  const char *watched_text;
  // Unless NULL, is told of each file read from disk, or with no bytes of one that is not there.
  void (*note_file)(void *data, struct bridge_clang_file file);
  bool (*is_cancelled)(void *data);
  void *data; // for those two, which must not unwind
};

struct bridge_clang_output {
  LLVMModuleRef module; // freed with `llvm`; NULL after an error
  char *log;            // from malloc
  bool uses_watched;
};

// Compiles and links the units. Never unwinds.
struct bridge_clang_output bridge_run_clang(LLVMContextRef llvm,
                                            const struct bridge_clang_input *input);

#ifdef __cplusplus
}
#endif

#endif
