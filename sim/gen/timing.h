// Gen's issue rates, and its part of the latency-aware estimate.
#ifndef SIM_GEN_TIMING_H
#define SIM_GEN_TIMING_H

#include "sim/gen/machine.h"

unsigned sim_gen_issue_cycles(const struct target *target,
                              const struct gen_instruction *instruction);
// Just before the operation runs, in a thread that has a clock.
void sim_gen_time(const struct sim_gen_machine *machine, const struct sim_gen_operation *operation);
struct sim_residency sim_gen_residency(const struct sim_dispatch *dispatch);

#endif
