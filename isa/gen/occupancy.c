#include "isa/gen/occupancy.h"

#include "support/bits.h"

// The figures are those of GT2 parts.
uint32_t gen_most_threads(const struct target *target) {
  bool is_low_power = target->generation == 90 && target->lacks_64_bit_integers;
  return target->generation == 70 ? 8 : is_low_power ? 6 : 7;
}

uint32_t gen_occupancy(const struct target *target, struct gen_resources resources) {
  uint32_t units = target->generation == 75 ? 10 : 8; // that share one local memory
  uint64_t groups = target->local_memory_size / MAX(resources.local_size, 1);
  return MIN(divide_rounding_up(groups * resources.threads_per_group, units),
             gen_most_threads(target));
}
