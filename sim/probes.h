// The simulator's side of the checks that object/probe.h describes.
#ifndef SIM_PROBES_H
#define SIM_PROBES_H

#include "sim/core.h"

// For a host thread. NULL if the kernel was compiled without checks.
struct sim_probes *sim_create_probes(const struct sim_group *group);
void sim_begin_probes(const struct sim_group *group);
// Faults if part of the work-group still waits at a barrier.
void sim_end_probes(const struct sim_thread *threads);

static inline bool sim_is_port(const struct sim_thread *thread, uint64_t address) {
  return thread->group->probes && (uint32_t)address >> 30 == 2;
}

// The host's pointer for an access to a port.
uint8_t *sim_port(const struct sim_thread *thread, uint32_t address, uint32_t size,
                  enum sim_access access);

#endif
