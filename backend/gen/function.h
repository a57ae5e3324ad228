// A kernel, or one of the functions that it calls, on its way through the back end.
//
// They all have one SIMD width and one division of the registers. A call passes arguments and
// results in the first per-lane units, and the return address in the first two uniform ones. It
// clobbers just the low units that the callee turned out to use.
#ifndef BACKEND_GEN_FUNCTION_H
#define BACKEND_GEN_FUNCTION_H

#include "backend/gen/code.h"
#include "backend/passes.h"

enum { GEN_FILE_COUNT = 2, GEN_RETURN_ADDRESS_SIZE = 2 };

struct gen_function {
  struct ir_function *source;
  struct machine_function *code;
  const struct ir_block_lanes *lanes; // by the source's block index
  // A kernel's fixed results are first counted from the start of the cross-thread payload.
  struct machine_instruction *entry;
  VECTOR(struct machine_instruction *) calls;
  uint32_t unit_counts[GEN_FILE_COUNT]; // with those of its callees
  uint32_t first_slots[GEN_FILE_COUNT];
  bool uses_lane_mask; // or makes a call
  uint32_t uniform_load_count;
  uint32_t code_offset;
};

// Callees first, and the kernel last.
struct gen_functions {
  struct gen_function *items;
  uint32_t count;
};

// Returns whether some local id is now read where it arrived. Not for Gen7.
bool gen_keep_local_ids(struct gen_function *kernel);

#endif
