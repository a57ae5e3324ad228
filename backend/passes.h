// The shared passes between selection and emission. A target calls them in this order:
//
//   machine_select
//   its own passes that move a definition, while few values are variables
//   machine_coalesce
//   machine_measure_demand, for each file; then it chooses its SIMD width or occupancy
//   machine_lower_demand, if fewer registers would give a better one; then it measures again
//   machine_schedule
//   machine_allocate, for each file; what one file's spills need comes out of a later file's limit
//   machine_finish_layout
#ifndef BACKEND_PASSES_H
#define BACKEND_PASSES_H

#include "backend/backend.h"
#include "backend/machine.h"

// Part of machine_select.
void machine_remove_dead_code(struct machine_function *function);

// Turns most of the values that a phi takes into its variable.
void machine_coalesce(struct machine_function *function);

struct machine_demand {
  uint32_t most;  // the units that are enough without spilling
  uint32_t least; // the units that are enough with spilling
};

// A full file turns each tuple into a shuffle, so a pass that chooses how full it gets leaves room.
static inline uint32_t machine_roomy_limit(uint32_t limit) {
  return limit - MIN(limit / 12, 6U);
}

struct machine_demand machine_measure_demand(struct machine_function *function, unsigned file);

// Reorders blocks to bring the demand in `file` down to its goal, or as near as it can, and raises
// none of the others past theirs. Above `limit` the file spills. If it returns true, the demand of
// every file has to be measured again.
bool machine_lower_demand(struct machine_function *function, unsigned file,
                          const uint32_t goals[MACHINE_MOST_FILES], uint32_t limit);

// Starts loads early, as far as that keeps each file's demand within its budget.
void machine_schedule(struct machine_function *function,
                      const uint32_t budgets[MACHINE_MOST_FILES]);

struct machine_allocation {
  uint32_t unit_count;  // the highest unit used, plus one
  uint32_t slot_count;  // in units; a value's slot has the value's alignment
  uint32_t spill_count; // values that have a slot
};

// Spills until the file's demand fits `limit` units, assigns them, and replaces the copies by
// moves. Low units are used first. It obeys the options `forces_spills` and `validates`.
// `limit` is at least the demand's `least`.
struct machine_allocation machine_allocate(struct machine_function *function, unsigned file,
                                           uint32_t limit, const struct backend_options *options);

// Drops the edge blocks that stayed empty, and puts each other one just before its successor, so
// that its edges still go forward. From here on only the linear graph holds.
void machine_finish_layout(struct machine_function *function);

#endif
