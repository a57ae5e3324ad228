// How many threads an execution unit can hold. Every thread has all 128 registers, so only local
// memory lowers that.
#ifndef ISA_GEN_OCCUPANCY_H
#define ISA_GEN_OCCUPANCY_H

#include "isa/target.h"

struct gen_resources {
  uint32_t local_size; // bytes for each work-group
  uint32_t threads_per_group;
};

uint32_t gen_most_threads(const struct target *target);
// 0 if there is more local memory than the hardware has.
uint32_t gen_occupancy(const struct target *target, struct gen_resources resources);

#endif
