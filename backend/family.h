// What backend.c asks of each vendor's back end.
#ifndef BACKEND_FAMILY_H
#define BACKEND_FAMILY_H

#include "backend/backend.h"
#include "ir/capabilities.h"

// The code at `offset` needs the address of a constant or global object, plus `addend`.
struct backend_relocation {
  enum object_relocation_kind kind;
  uint64_t offset;
  const struct ir_object *object;
  int64_t addend;
};

struct backend_kernel {
  // Comes with the name, arguments, required size, local size and has_barrier. The target adds
  // the rest, except where the code is; `code_size` only if it leaves out padding.
  struct object_kernel description;
  struct text code; // with any padding that must follow it; becomes a segment of its own
  VECTOR(struct backend_relocation) relocations;
  struct backend_debug *debug; // NULL unless lines are kept; see backend_mark
};

struct backend_family {
  uint32_t code_alignment;
  void (*describe)(const struct target *target, struct ir_capabilities *capabilities);
  // May be NULL. Sees the optimised kernel before ir_lower does, to settle what only the target
  // knows and to rewrite operations into the form that its hardware wants.
  void (*lower)(struct ir_function *function, const struct backend_options *options);
  // `function` is lowered, has been through ir_shape_for_selection, and is in this thread's own
  // context, as are its `callees`. The target calls ir_analyze_uniformity and the passes of
  // backend/passes.h.
  void (*compile)(struct ir_function *function, const struct backend_options *options,
                  struct backend_kernel *kernel);
};

// In backend/gen/ and backend/amdgpu/.
extern const struct backend_family gen_backend;
extern const struct backend_family amdgpu_backend;

#endif
