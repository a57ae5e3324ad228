// The register assigner's state, shared by its three parts: the walk (assign.c), the choice of a
// free place (assign_choice.c), and making one where there is none (assign_room.c).
#ifndef BACKEND_ASSIGNER_H
#define BACKEND_ASSIGNER_H

#include "backend/allocate.h"
#include "backend/unit_set.h"

struct assigned_value {
  const struct machine_loop *partner_loop; // a copy in a loop matters more than one after it
  uint32_t partner;                        // a value that it is copied into
  int16_t offset;                          // where it would lie in that one
  uint16_t unit;                           // where it is, was last, or is planned to be
  uint16_t origin;                         // where it was before this instruction, if it has moved
  uint16_t definitions_left;
  bool has_unit;
  bool has_moved;
  bool is_loading; // nothing has waited for it yet, and a move would
};

struct assigner {
  const struct machine_liveness *liveness;
  struct machine_function *function;
  uint32_t limit;
  uint32_t unit_count;
  struct assigned_value *values;

  // Of the current instruction. Until its results are placed, `owners` is as it is before it.
  uint32_t owners[MACHINE_MOST_UNITS];
  struct unit_set before;  // every live value
  struct unit_set through; // those that outlive the instruction
  struct unit_set results;
  index_vector moved;

  struct unit_set planned; // free units that a tuple or a variable hopes to get
  // Units that a memory instruction may still be reading, and for how many more instructions.
  struct unit_set being_read;
  uint32_t reading_left;
  struct machine_parallel_copy copy;
};

static inline bool assigner_owns(const struct assigner *assigner,
                                 const struct machine_operand *operand) {
  return machine_is_in_file(assigner->function, operand, assigner->liveness->file);
}

// Whether a result needs a place of its own.
static inline bool assigner_places(const struct assigner *assigner,
                                   const struct machine_operand *result) {
  return assigner_owns(assigner, result) && !(result->flags & MACHINE_UPDATES);
}

static inline struct machine_shape assigner_shape(const struct assigner *assigner, uint32_t value) {
  return machine_shape_of(assigner->function, value);
}

// What a result must keep clear of.
static inline const struct unit_set *assigner_obstacles(const struct assigner *assigner,
                                                        const struct machine_operand *result) {
  return result->flags & MACHINE_EARLY_CLOBBER ? &assigner->before : &assigner->through;
}

void assigner_occupy(struct assigner *assigner, uint32_t value, uint32_t unit);
void assigner_vacate(struct assigner *assigner, uint32_t value);

void assigner_find_partners(struct assigner *assigner);
// The best free place for result `index`, or NO_UNIT.
uint32_t assigner_choose(struct assigner *assigner, const struct machine_instruction *instruction,
                         uint32_t index);

// Moves a few values to free a place for the result, or returns NO_UNIT.
uint32_t assigner_evict(struct assigner *assigner, const struct machine_operand *result);
// Drops the dying sources, and moves all other values to `clobbered` or above.
void assigner_clear_low_units(struct assigner *assigner, uint32_t clobbered);
// Repacks the whole file and places all results. This never fails.
void assigner_compact(struct assigner *assigner, struct machine_instruction *instruction);

#endif
