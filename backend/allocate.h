// The steps of machine_allocate. Each works on one file, in that file's graph, and leaves its
// temporaries in the context's scratch arena.
#ifndef BACKEND_ALLOCATE_H
#define BACKEND_ALLOCATE_H

#include "backend/passes.h"

// Some of 64 values.
struct machine_live_word {
  const uint32_t *values; // by bit
  uint64_t bits;
};

typedef VECTOR(struct machine_live_word) machine_live_set;

// Declares `value` as each of a set's in ascending order.
#define MACHINE_EACH_LIVE_VALUE(value, set)                                                        \
  VECTOR_EACH (live_word, set)                                                                     \
    for (uint64_t live_bits = live_word->bits, value;                                              \
         live_bits && ((value) = live_word->values[__builtin_ctzll(live_bits)], true);             \
         live_bits &= live_bits - 1)

struct machine_liveness {
  struct machine_function *function;
  unsigned file;
  enum machine_graph graph;
  machine_live_set *live_in; // by block
  uint32_t *block_demand;    // by block
  struct machine_demand demand;
  uint32_t alignment; // the largest in the file
};

// Also sets MACHINE_DIES and each instruction's demand. The thread may skip a definition whose
// lanes are all elsewhere; with `marks_skipped_definitions`, such a path gets a MACHINE_UNDEFINED,
// so that every use has a definition on every path. Without it, such a path is a fault.
struct machine_liveness machine_compute_liveness(struct machine_function *function, unsigned file,
                                                 bool marks_skipped_definitions);

// Inserts reloads, so that demand fits `limit`, and a store wherever a changed value is evicted.
// Returns whether each value needs a slot.
const bool *machine_insert_reloads(const struct machine_liveness *liveness, uint32_t limit);
// Gives those values slots, and moves their stores to their definitions where that is cheaper.
struct machine_allocation machine_insert_spills(const struct machine_liveness *liveness,
                                                const bool *needs_slot);

// Keeps the demand within `limit`, and liveness up to date.
void machine_start_reloads_early(const struct machine_liveness *liveness, uint32_t limit);

// Sets each operand's `assigned` and inserts moves. Returns the highest unit used, plus one.
// Copies stay, with their sources already moved to where their results are.
uint32_t machine_assign(const struct machine_liveness *liveness, uint32_t limit);

// Fails unless every instruction finds the values that it names in the units that it names.
void machine_check_allocation(const struct machine_function *function, unsigned file,
                              struct machine_allocation allocation);

// Moves of units that all read before any writes. It is empty when zeroed, and again once emitted.
struct machine_parallel_copy {
  uint16_t count;
  uint16_t targets[MACHINE_MOST_UNITS];
  uint16_t source_of[MACHINE_MOST_UNITS];
  uint16_t reader_count[MACHINE_MOST_UNITS];
  bool is_pending[MACHINE_MOST_UNITS];
};

void machine_add_copy(struct machine_parallel_copy *copy, uint32_t target, uint32_t source,
                      uint32_t size);
void machine_emit_parallel_copy(struct machine_parallel_copy *copy, struct machine_cursor *cursor,
                                unsigned file);

// Heads and edge blocks are in the linear graph only.
static inline bool machine_is_in_graph(const struct machine_block *block,
                                       enum machine_graph graph) {
  return block->index == 0 || block->edges[graph].predecessors.count > 0;
}

// The low units that no value keeps across an instruction, rounded up so that the rest is aligned.
uint32_t machine_clobbered_units(const struct machine_liveness *liveness,
                                 const struct machine_instruction *instruction);

// The instruction that can make a value again, or NULL.
static inline const struct machine_instruction *
machine_recipe_of(const struct machine_function *function, uint32_t value) {
  const struct machine_value *entry = &function->values.items[value];
  return !entry->is_variable && (entry->definition->flags & MACHINE_REMATERIALIZABLE)
             ? entry->definition
             : NULL;
}

void machine_emit_store(struct machine_cursor cursor, uint32_t value);

static inline bool machine_is_copy(const struct machine_instruction *instruction) {
  return instruction->opcode <= MACHINE_SPLIT;
}

#endif
