// The front end: OpenCL C source to the IR, through Clang. Any number of threads may use it at
// once, each with its own context, and on a small stack.
#ifndef LLVM_BRIDGE_BRIDGE_H
#define LLVM_BRIDGE_BRIDGE_H

#include "ir/ir.h"
#include "isa/target.h"

struct bridge_file {
  const char *name;
  const char *bytes;
  size_t size;
};

typedef VECTOR(struct bridge_file) bridge_file_vector;

// Lets requests that differ only in their target share Clang's work, where its result would be the
// same. They must have one context. Start with zeros.
struct bridge_parses {
  struct bridge_parse *first;
};

void bridge_release_parses(struct bridge_parses *parses);

// The source, and each further input, is OpenCL C or else what bridge_emit_llvm or
// bridge_emit_bitcode gave. All are linked into one program.
struct bridge_request {
  const struct target *target; // decides the extensions, features and macros
  const char *name;            // for messages; `#include "..."` looks in its folder first
  const char *source;
  size_t source_length;
  const struct bridge_file *further_inputs;
  size_t further_input_count;
  const struct bridge_file *headers; // named as in `#include`, and found before any -I folder's
  size_t header_count;
  const char *const *options; // OpenCL's and cc's build and link options, a word each
  size_t option_count;
  bool resolves_type_names; // parameters of kernels name the types behind their typedefs
  bool awaits_checks; // keeps every access of the source, and says where variables are declared
  // Unless NULL, gets each file that was read from disk, as it was read, and with NULL `bytes` each
  // path that was looked for in vain. They are sorted by name.
  bridge_file_vector *included_files;
  struct bridge_parses *parses; // or NULL
};

// These put Clang's diagnostics in the context's log, and their results in its arena. They unwind
// on an error: with STATUS_BAD_USAGE for a bad option, and STATUS_BAD_INPUT for a bad program.

// The kernels, in source order, after all the functions that they reach, built-ins included.
// Nothing is inlined, and private arrays and structs are still in memory.
struct ir_module *bridge_compile(struct context *context, const struct bridge_request *request);
// The program's LLVM IR, as text or as bitcode, to be linked later: it keeps all that is not
// static, and may lack definitions.
const char *bridge_emit_llvm(struct context *context, const struct bridge_request *request);
struct text bridge_emit_bitcode(struct context *context, const struct bridge_request *request);

// Whether a build option takes the next word as its value, as `-I` does and `-Ifolder` does not.
bool bridge_option_takes_value(const char *option);
// The text of a file that locations name, if it is source that the request holds; else NULL.
const char *bridge_source_text(struct context *context, const struct bridge_request *request,
                               const char *name);
// Whether the options ask for line tables, as -g does.
bool bridge_wants_lines(const struct bridge_request *request);
// Whether the target has an extension or an OpenCL C 3.0 feature, named as its macro is.
bool bridge_offers(const struct target *target, const char *extension);
// The names of those that it has, for `index` from 0, and then NULL.
const char *bridge_offered(const struct target *target, size_t index);

#endif
