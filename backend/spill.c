// The spiller's second half. Each value keeps the stores at its evictions, unless storing it after
// each definition would run less often. A store runs under the active lanes of its place, and every
// lane passes one before a reload. A slot is held over one stretch of the block order, which is
// safe in both graphs, as that is the order in which the thread runs.
#include "backend/allocate.h"

enum { LOOP_WEIGHT = 8, DEEPEST_WEIGHED_LOOP = 8 };

struct slot {
  struct slot *next; // that is free, or that ends at the same place
  uint32_t start;
  struct machine_shape shape;
};

struct value_state {
  struct slot *slot;
  int64_t gain;                           // of storing at the definitions
  uint32_t first_block;                   // plus one
  uint32_t end_block;                     // the slot is held until this block starts, or
  const struct machine_instruction *last; // until this instruction, if no loop goes on from it
};

struct storer {
  struct machine_function *function;
  unsigned file;
  const bool *needs_slot;
  struct value_state *values;
  struct slot **ending;                   // by block
  struct slot *free_slots[UINT8_MAX + 1]; // by size
  struct machine_allocation allocation;
};

static void extend_life(struct value_state *value, const struct machine_block *block,
                        const struct machine_instruction *instruction) {
  value->first_block = value->first_block ? value->first_block : block->index + 1;
  for (const struct machine_loop *loop = block->loop; loop && loop->start >= value->first_block;
       loop = loop->parent) {
    value->end_block = MAX(value->end_block, loop->end);
  }
  value->last = block->index < value->end_block ? NULL : instruction;
}

static void release(struct storer *storer, struct slot *slot) {
  slot->next = storer->free_slots[slot->shape.size];
  storer->free_slots[slot->shape.size] = slot;
}

static struct slot *take_slot(struct storer *storer, struct machine_shape shape) {
  struct slot *slot = storer->free_slots[shape.size];
  storer->allocation.spill_count++;
  if (slot && slot->start % shape.alignment == 0) {
    storer->free_slots[shape.size] = slot->next;
    return slot;
  }
  slot = ARENA_NEW(&storer->function->context->scratch, struct slot);
  slot->start = align_up(storer->allocation.slot_count, shape.alignment);
  slot->shape = shape;
  storer->allocation.slot_count = slot->start + shape.size;
  return slot;
}

void machine_emit_store(struct machine_cursor cursor, uint32_t value) {
  unsigned file = machine_shape_of(cursor.function, value).file;
  machine_emit(&cursor,
               &(struct machine_instruction){.opcode = MACHINE_SPILL,
                                             MACHINE_SOURCES({.value = value, .kind = file})});
}

static bool is_store(const struct storer *storer, const struct machine_instruction *instruction) {
  return instruction->opcode == MACHINE_SPILL && instruction->sources[0].kind == storer->file;
}

static bool changes_spilled_value(const struct storer *storer,
                                  const struct machine_instruction *instruction, uint32_t index) {
  const struct machine_operand *result = &instruction->results[index];
  return storer->needs_slot[result->value] && !(result->flags & MACHINE_DIES) &&
         instruction->opcode != MACHINE_RELOAD && instruction->opcode != MACHINE_UNDEFINED;
}

static void weigh_stores(struct storer *storer, const struct machine_block *block) {
  int64_t weight = 1;
  const struct machine_loop *loop = block->loop;
  for (unsigned depth = 0; loop && depth < DEEPEST_WEIGHED_LOOP; depth++, loop = loop->parent) {
    weight *= LOOP_WEIGHT;
  }
  MACHINE_EACH_INSTRUCTION (instruction, block) {
    if (is_store(storer, instruction)) {
      storer->values[instruction->sources[0].value].gain += weight;
    }
    for (uint32_t index = 0; index < instruction->result_count; index++) {
      if (changes_spilled_value(storer, instruction, index)) {
        storer->values[instruction->results[index].value].gain -= weight;
      }
    }
  }
}

static void place_stores(struct storer *storer, struct machine_block *block) {
  MACHINE_EACH_INSTRUCTION (instruction, block) {
    if (is_store(storer, instruction)) {
      uint32_t value = instruction->sources[0].value;
      if (!storer->needs_slot[value] || storer->values[value].gain > 0) {
        machine_remove(block, instruction);
      }
    }
    for (uint32_t index = 0; index < instruction->result_count; index++) {
      uint32_t value = instruction->results[index].value;
      if (changes_spilled_value(storer, instruction, index) && storer->values[value].gain > 0) {
        machine_emit_store((struct machine_cursor){storer->function, block, instruction->next,
                                                   instruction->location},
                           value);
      }
    }
  }
}

// The operands from `results` on during which a value holds its slot.
static uint32_t holding_operand_count(const struct storer *storer,
                                      const struct machine_instruction *instruction) {
  return is_store(storer, instruction) ? 1 : instruction->result_count;
}

static void visit_operand(struct storer *storer, struct machine_instruction *instruction,
                          const struct machine_operand *operand) {
  struct value_state *value = &storer->values[operand->value];
  if (!value->slot) {
    value->slot = take_slot(storer, machine_shape_of(storer->function, operand->value));
    if (!value->last) {
      value->slot->next = storer->ending[value->end_block];
      storer->ending[value->end_block] = value->slot;
    }
  }
  // Whatever the slot holds will do for an undefined value; the checker is told which slot.
  if (instruction->opcode == MACHINE_SPILL || instruction->opcode == MACHINE_RELOAD ||
      instruction->opcode == MACHINE_UNDEFINED) {
    instruction->details.words[0] = value->slot->start;
    instruction->details.words[1] = true;
  }
}

static void visit(struct storer *storer, struct machine_instruction *instruction) {
  uint32_t count = holding_operand_count(storer, instruction);
  for (uint32_t index = 0; index < count; index++) {
    if (storer->needs_slot[instruction->results[index].value]) {
      visit_operand(storer, instruction, &instruction->results[index]);
    }
  }
  for (uint32_t index = 0; index < count; index++) {
    const struct value_state *value = &storer->values[instruction->results[index].value];
    if (value->last == instruction) {
      release(storer, value->slot);
    }
  }
}

struct machine_allocation machine_insert_spills(const struct machine_liveness *liveness,
                                                const bool *needs_slot) {
  struct machine_function *function = liveness->function;
  struct arena *scratch = &function->context->scratch;
  struct storer storer = {
      .function = function,
      .file = liveness->file,
      .needs_slot = needs_slot,
      .values = ARENA_ARRAY(scratch, struct value_state, function->values.count),
      .ending = ARENA_ARRAY(scratch, struct slot *, function->blocks.count + 1),
  };
  MACHINE_EACH_BLOCK (block, function) {
    weigh_stores(&storer, block);
  }
  MACHINE_EACH_BLOCK (block, function) {
    place_stores(&storer, block);
    MACHINE_EACH_INSTRUCTION (instruction, block) {
      for (uint32_t index = 0; index < holding_operand_count(&storer, instruction); index++) {
        if (needs_slot[instruction->results[index].value]) {
          extend_life(&storer.values[instruction->results[index].value], block, instruction);
        }
      }
    }
  }
  MACHINE_EACH_BLOCK (block, function) {
    while (storer.ending[block->index]) {
      struct slot *slot = storer.ending[block->index];
      storer.ending[block->index] = slot->next;
      release(&storer, slot);
    }
    MACHINE_EACH_INSTRUCTION (instruction, block) {
      visit(&storer, instruction);
    }
  }
  return storer.allocation;
}
