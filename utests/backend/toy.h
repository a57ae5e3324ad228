// A toy target for the shared back end, with a machine that runs the allocated code. It selects
// pure operations by ir/fold.h, and routes some through tuples to strain the assigner.
#ifndef UTESTS_BACKEND_TOY_H
#define UTESTS_BACKEND_TOY_H

#include "backend/select.h"

enum { TOY_LANES = 8, TOY_MEMORY_WORDS = 512 };
enum toy_file { TOY_UNIFORM, TOY_PER_LANE, TOY_FILE_COUNT };

enum toy_opcode {
  TOY_ENTRY = MACHINE_FIRST_TARGET_OPCODE,
  TOY_EVALUATE, // details.pointer is the IR value
  TOY_PASS_ON,  // result = source, in the active lanes
  TOY_REVERSE,  // a tuple, backward
  TOY_CALL,     // result = first source, leaving rubbish in the clobbered units
  TOY_STORE,
  TOY_BRANCH, // the condition's `immediate` is `when`
  TOY_OPEN,   // these have the join in details.pointer
  TOY_PARK,
  TOY_PARK_ALL,
  TOY_RESUME,
};

// The function's parameters are all 0.
struct machine_function *toy_select(struct ir_function *source, enum machine_graph per_lane_graph);
// A broken promise of backend/select.h fails the test.
void toy_run(const struct machine_function *function, uint32_t memory[TOY_MEMORY_WORDS]);

#endif
