// The back ends' passes that the code is right without. They are numbered after the IR's.
#ifndef BACKEND_OPTIONAL_PASSES_H
#define BACKEND_OPTIONAL_PASSES_H

#include "ir/optional_passes.h"

#define BACKEND_OPTIONAL_PASSES(X)                                                                 \
  X(combine)                                                                                       \
  X(merge_local_accesses)                                                                          \
  X(lower_demand)                                                                                  \
  X(keep_local_ids)                                                                                \
  X(schedule)                                                                                      \
  X(start_reloads_early)                                                                           \
  X(simplify_masks)                                                                                \
  X(pair_instructions)

enum {
  BACKEND_LAST_IR_PASS = IR_OPTIONAL_PASS_COUNT - 1,
  BACKEND_OPTIONAL_PASSES(IR_PASS_ENUMERATOR) OPTIONAL_PASS_COUNT
};

_Static_assert(OPTIONAL_PASS_COUNT < 64, "a set of passes is one word");

#define ALL_OPTIONAL_PASSES ((UINT64_C(1) << OPTIONAL_PASS_COUNT) - 1)

#endif
