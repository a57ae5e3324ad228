// The simulator of Intel Gen.
#ifndef SIM_GEN_CORE_H
#define SIM_GEN_CORE_H

#include "sim/core.h"

extern const struct sim_core sim_gen_core;

// The general registers as they are now; after `start_thread`, as the hardware would load them.
const uint8_t *sim_gen_registers(const struct sim_thread *thread);

#endif
