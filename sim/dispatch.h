// Spreading the work-groups of a launch over host threads.
#ifndef SIM_DISPATCH_H
#define SIM_DISPATCH_H

#include "sim/core.h"

// Uses slot_count / threads_per_group host threads.
struct sim_statistics sim_dispatch_run(struct context *context, const struct sim_dispatch *dispatch,
                                       uint64_t instruction_limit);

#endif
