#include "backend/allocate.h"
#include "backend/optional_passes.h"

static void remove_copies(struct machine_function *function, unsigned file) {
  MACHINE_EACH_BLOCK (block, function) {
    MACHINE_EACH_INSTRUCTION (instruction, block) {
      if (instruction->opcode <= MACHINE_UNDEFINED &&
          machine_is_in_file(function, &instruction->results[0], file)) {
        machine_remove(block, instruction);
      }
    }
  }
}

struct machine_demand machine_measure_demand(struct machine_function *function, unsigned file) {
  struct arena_mark mark = arena_mark(&function->context->scratch);
  struct machine_demand demand = machine_compute_liveness(function, file, true).demand;
  arena_rewind(&function->context->scratch, mark);
  return demand;
}

struct machine_allocation machine_allocate(struct machine_function *function, unsigned file,
                                           uint32_t limit, const struct backend_options *options) {
  struct arena_mark mark = arena_mark(&function->context->scratch);
  struct machine_liveness liveness = machine_compute_liveness(function, file, true);
  REQUIRE(function->context, liveness.demand.least <= limit && limit <= MACHINE_MOST_UNITS);
  // The assigner can always make room if both ends of the file are aligned.
  limit = options->forces_spills ? liveness.demand.least : limit - limit % liveness.alignment;

  struct machine_allocation allocation = {0};
  if (liveness.demand.most > limit) {
    const bool *needs_slot =
        machine_insert_reloads(&liveness, MAX(machine_roomy_limit(limit), liveness.demand.least));
    allocation = machine_insert_spills(&liveness, needs_slot);
    liveness = machine_compute_liveness(function, file, false);
    REQUIRE(function->context, liveness.demand.most <= limit);
    if (function->files[file].reloads_slowly &&
        PASS_IS_ON(options->disabled_passes, start_reloads_early)) {
      machine_start_reloads_early(&liveness, limit);
    }
  }
  allocation.unit_count = machine_assign(&liveness, limit);
  if (options->validates) {
    REQUIRE(function->context, allocation.unit_count <= limit);
    machine_check_allocation(function, file, allocation);
  }
  remove_copies(function, file);
  arena_rewind(&function->context->scratch, mark);
  return allocation;
}
