// Finds data races in local and global memory, from the probes of a launch that runs on one host
// thread.
#ifndef SIM_RACES_H
#define SIM_RACES_H

#include "sim/core.h"

struct sim_races *sim_create_races(const struct sim_group *group);
void sim_begin_races(struct sim_races *races); // for each work-group

// The mailbox names a local or global variable, and the access lies in it.
void sim_race_access(struct sim_races *races, const struct sim_thread *thread, unsigned lane,
                     const struct object_probe *probe, const struct object_mailbox *mailbox);
// A fence, or a sub-group's barrier.
void sim_race_fence(struct sim_races *races, const struct sim_thread *thread, unsigned lane,
                    const struct object_probe *probe);
// All of the work-group has arrived. `spaces` has a bit for each that the barrier orders.
void sim_pass_barrier(struct sim_races *races, unsigned spaces);

#endif
