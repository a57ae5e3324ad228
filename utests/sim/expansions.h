#ifndef UTESTS_SIM_EXPANSIONS_H
#define UTESTS_SIM_EXPANSIONS_H

#include "utests/sim/machine.h"

// Compiles OpenCL C in which `id` is the work-item's number.
typedef void machine_compiler(struct machine *machine, const char *options, const char *source);

// Runs the sequences that a compiler makes of division and square roots on seeded operands, and
// requires the host's results.
void check_expansions(machine_compiler *compile);

#endif
