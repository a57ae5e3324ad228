// Register assignment on SSA, after Hack's "Register Allocation for Programs in SSA Form" (2007).
// Demand already fits the file, so one walk in block order places every result. Where alignment
// or fragmentation leaves no window, live values move; where a block's predecessors then disagree,
// a parallel copy on the edge settles it.
#include "backend/assigner.h"

enum {
  LATE_READ_LENGTH = 10, // in instructions
};

struct placement {
  uint32_t value;
  uint32_t unit;
};

typedef VECTOR(struct placement) placement_vector;

void assigner_occupy(struct assigner *assigner, uint32_t value, uint32_t unit) {
  uint32_t size = assigner_shape(assigner, value).size;
  assigner->values[value].unit = unit;
  assigner->values[value].has_unit = true;
  for (uint32_t part = 0; part < size; part++) {
    assigner->owners[unit + part] = value;
  }
  unit_set_add(&assigner->before, unit, size);
  unit_set_add(&assigner->through, unit, size);
  assigner->unit_count = MAX(assigner->unit_count, unit + size);
}

void assigner_vacate(struct assigner *assigner, uint32_t value) {
  uint32_t size = assigner_shape(assigner, value).size;
  unit_set_remove(&assigner->before, assigner->values[value].unit, size);
  unit_set_remove(&assigner->through, assigner->values[value].unit, size);
}

// Until they are committed, results hold their whole value's first unit in `assigned`.
static void place_results(struct assigner *assigner, struct machine_instruction *instruction) {
  for (int early = MACHINE_EARLY_CLOBBER; early >= 0; early -= MACHINE_EARLY_CLOBBER) {
    for (uint32_t index = 0; index < instruction->result_count; index++) {
      struct machine_operand *result = &instruction->results[index];
      if (!assigner_places(assigner, result) || (result->flags & MACHINE_EARLY_CLOBBER) != early) {
        continue;
      }
      uint32_t unit = assigner_choose(assigner, instruction, index);
      unit = unit == NO_UNIT ? assigner_evict(assigner, result) : unit;
      if (unit == NO_UNIT) {
        assigner_compact(assigner, instruction);
        return;
      }
      result->assigned = unit;
      unit_set_add(&assigner->results, unit, assigner_shape(assigner, result->value).size);
    }
  }
}

static void locate_operands(struct assigner *assigner, struct machine_instruction *instruction) {
  for (uint32_t index = 0; index < machine_operand_count(instruction); index++) {
    struct machine_operand *operand = &instruction->results[index];
    if (!assigner_owns(assigner, operand)) {
      continue;
    }
    if (!machine_reads_operand(instruction, index) || (operand->flags & MACHINE_FIXED)) {
      operand->assigned += operand->part;
    } else {
      operand->assigned = assigner->values[operand->value].unit + operand->part;
    }
  }
}

// Arguments go to their places while whatever outlives the call leaves the clobbered units.
static void prepare_call(struct assigner *assigner, const struct machine_instruction *instruction,
                         uint32_t clobbered) {
  for (uint32_t index = 0; index < instruction->source_count; index++) {
    const struct machine_operand *source = &instruction->sources[index];
    if (assigner_owns(assigner, source)) {
      REQUIRE(assigner->function->context, source->flags & MACHINE_FIXED);
      machine_add_copy(&assigner->copy, source->assigned, assigner->values[source->value].unit,
                       source->size);
    }
  }
  assigner_clear_low_units(assigner, clobbered);
  assigner->unit_count = MAX(assigner->unit_count, clobbered);
}

// Moves a copy's sources to where its results are, which leaves the copy with nothing to do.
static void add_copy_moves(struct assigner *assigner, struct machine_instruction *instruction) {
  if (instruction->opcode == MACHINE_SPLIT) {
    uint32_t source = instruction->sources[0].assigned;
    for (uint32_t index = 0; index < instruction->result_count; index++) {
      const struct machine_operand *result = &instruction->results[index];
      if (!(result->flags & MACHINE_DIES)) {
        machine_add_copy(&assigner->copy, result->assigned, source, result->size);
      }
      source += result->size;
    }
    return;
  }
  uint32_t target = instruction->results[0].assigned;
  for (uint32_t index = 0; index < instruction->source_count; index++) {
    const struct machine_operand *source = &instruction->sources[index];
    machine_add_copy(&assigner->copy, target, source->assigned, source->size);
    target += source->size;
  }
}

static void retire(struct assigner *assigner, uint32_t value) {
  assigner_vacate(assigner, value);
  if (assigner->values[value].definitions_left &&
      assigner->function->values.items[value].is_variable) {
    unit_set_add(&assigner->planned, assigner->values[value].unit,
                 assigner_shape(assigner, value).size);
  }
}

static void commit(struct assigner *assigner, const struct machine_instruction *instruction) {
  bool reads_late = assigner->function->files[assigner->liveness->file].is_read_late &&
                    (instruction->latency || (instruction->writes & MACHINE_ALL_MEMORY));
  if (assigner->reading_left == 1) {
    assigner->being_read = (struct unit_set){0};
  }
  assigner->reading_left -= assigner->reading_left > 0;
  bool is_loading = instruction->latency;
  for (uint32_t index = 0; index < instruction->source_count; index++) {
    const struct machine_operand *source = &instruction->sources[index];
    if (machine_is_copy(instruction)) {
      is_loading |= assigner->values[source->value].is_loading;
    } else {
      assigner->values[source->value].is_loading = false;
    }
    if (assigner_owns(assigner, source) &&
        (source->flags & (MACHINE_DIES | MACHINE_FIXED)) == MACHINE_DIES) {
      retire(assigner, source->value);
      if (reads_late) {
        unit_set_add(&assigner->being_read, source->assigned, source->size);
        assigner->reading_left = LATE_READ_LENGTH;
      }
    }
  }
  for (uint32_t index = 0; index < instruction->result_count; index++) {
    const struct machine_operand *result = &instruction->results[index];
    if (!assigner_owns(assigner, result)) {
      continue;
    }
    struct assigned_value *value = &assigner->values[result->value];
    uint32_t size = assigner_shape(assigner, result->value).size;
    value->is_loading = is_loading;
    if (!(result->flags & MACHINE_UPDATES)) {
      unit_set_remove(&assigner->planned, value->unit, value->has_unit ? size : 0);
      unit_set_remove(&assigner->results, result->assigned - result->part, size);
      value->definitions_left--;
      assigner_occupy(assigner, result->value, result->assigned - result->part);
    }
    if (result->flags & MACHINE_DIES) {
      retire(assigner, result->value);
    }
  }
}

static void assign_instruction(struct assigner *assigner, struct machine_block *block,
                               struct machine_instruction *instruction) {
  uint32_t clobbered = machine_clobbered_units(assigner->liveness, instruction);
  bool is_involved = clobbered > 0;
  for (uint32_t index = 0; index < machine_operand_count(instruction); index++) {
    const struct machine_operand *operand = &instruction->results[index];
    if (!assigner_owns(assigner, operand)) {
      continue;
    }
    is_involved = true;
    if (index >= instruction->result_count && (operand->flags & MACHINE_DIES)) {
      unit_set_remove(&assigner->through, assigner->values[operand->value].unit,
                      assigner_shape(assigner, operand->value).size);
    }
  }
  if (!is_involved) {
    return;
  }
  if ((instruction->flags & MACHINE_REMATERIALIZABLE) &&
      (instruction->results[0].flags & MACHINE_DIES)) {
    machine_remove(block, instruction); // every use got its own copy of it
    return;
  }
  unsigned file = assigner->liveness->file;
  struct machine_cursor cursor = {assigner->function, block, instruction, instruction->location};
  if (clobbered) {
    prepare_call(assigner, instruction, clobbered);
  } else {
    place_results(assigner, instruction);
  }
  while (assigner->moved.count) {
    uint32_t moved = VECTOR_POP(&assigner->moved);
    struct assigned_value *value = &assigner->values[moved];
    machine_add_copy(&assigner->copy, value->unit, value->origin,
                     assigner_shape(assigner, moved).size);
    value->has_moved = false;
  }
  machine_emit_parallel_copy(&assigner->copy, &cursor, file);
  locate_operands(assigner, instruction);
  if (machine_is_copy(instruction)) {
    add_copy_moves(assigner, instruction);
  }
  machine_emit_parallel_copy(&assigner->copy, &cursor, file);
  commit(assigner, instruction);
}

static placement_vector list_placements(const struct assigner *assigner) {
  placement_vector placements = {0};
  uint32_t unit = 0;
  while ((unit = unit_set_next(&assigner->before, true, unit, assigner->limit)) < assigner->limit) {
    VECTOR_PUSH(&assigner->function->context->scratch, &placements,
                (struct placement){assigner->owners[unit], unit});
    unit += assigner_shape(assigner, assigner->owners[unit]).size;
  }
  return placements;
}

static void recall(struct assigner *assigner, const placement_vector *placements) {
  VECTOR_EACH (placement, placements) {
    assigner->values[placement->value].unit = placement->unit;
  }
}

// A block starts as its nearest earlier predecessor ends, as that is most often the busy one.
static void enter_block(struct assigner *assigner, const struct machine_block *block,
                        const placement_vector *exits) {
  const struct machine_block *nearest = NULL;
  VECTOR_EACH (predecessor, &block->edges[assigner->liveness->graph].predecessors) {
    nearest = (*predecessor)->index < block->index ? *predecessor : nearest;
  }
  assigner->before = assigner->through = (struct unit_set){0};
  if (nearest) {
    recall(assigner, &exits[nearest->index]);
  }
  MACHINE_EACH_LIVE_VALUE (value, &assigner->liveness->live_in[block->index]) {
    assigner_occupy(assigner, value, assigner->values[value].unit);
  }
}

static void settle_edge(struct assigner *assigner, struct machine_block *predecessor,
                        const placement_vector *entry) {
  // A value that is undefined on this edge needs no move: it is taken to be where it is wanted.
  struct machine_cursor cursor = machine_cursor_at_end(assigner->function, predecessor);
  struct machine_instruction *undefined = cursor.next ? cursor.next->previous : predecessor->last;
  for (; undefined && undefined->opcode == MACHINE_UNDEFINED; undefined = undefined->previous) {
    struct machine_operand *result = &undefined->results[0];
    if (assigner_owns(assigner, result) && !(result->flags & MACHINE_DIES)) {
      assigner->values[result->value].unit = NO_UNIT;
    }
    cursor.next = undefined;
  }
  VECTOR_EACH (placement, entry) {
    uint16_t *unit = &assigner->values[placement->value].unit;
    if (*unit != NO_UNIT) {
      machine_add_copy(&assigner->copy, placement->unit, *unit,
                       assigner_shape(assigner, placement->value).size);
    }
    *unit = placement->unit;
  }
  machine_emit_parallel_copy(&assigner->copy, &cursor, assigner->liveness->file);
  for (undefined = cursor.next; undefined && undefined->opcode == MACHINE_UNDEFINED;
       undefined = undefined->next) {
    struct machine_operand *result = &undefined->results[0];
    if (assigner_owns(assigner, result) && !(result->flags & MACHINE_DIES)) {
      result->assigned = assigner->values[result->value].unit;
    }
  }
}

uint32_t machine_assign(const struct machine_liveness *liveness, uint32_t limit) {
  struct machine_function *function = liveness->function;
  struct arena *scratch = &function->context->scratch;
  struct assigner *assigner = ARENA_NEW(scratch, struct assigner);
  assigner->liveness = liveness;
  assigner->function = function;
  assigner->limit = limit;
  assigner->values = ARENA_ARRAY(scratch, struct assigned_value, function->values.count);
  placement_vector *entries = ARENA_ARRAY(scratch, placement_vector, function->blocks.count);
  placement_vector *exits = ARENA_ARRAY(scratch, placement_vector, function->blocks.count);
  assigner_find_partners(assigner);
  MACHINE_EACH_BLOCK (block, function) {
    if (!machine_is_in_graph(block, liveness->graph)) {
      continue;
    }
    enter_block(assigner, block, exits);
    if (block->edges[liveness->graph].predecessors.count > 1) {
      entries[block->index] = list_placements(assigner);
    }
    MACHINE_EACH_INSTRUCTION (instruction, block) {
      assign_instruction(assigner, block, instruction);
    }
    exits[block->index] = list_placements(assigner);
  }
  MACHINE_EACH_BLOCK (block, function) {
    if (!entries[block->index].count) {
      continue;
    }
    VECTOR_EACH (predecessor, &block->edges[liveness->graph].predecessors) {
      recall(assigner, &exits[(*predecessor)->index]);
      settle_edge(assigner, *predecessor, &entries[block->index]);
    }
  }
  return assigner->unit_count;
}
