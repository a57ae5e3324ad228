// The spiller's second half: stores each reloaded value after its definitions, under the same
// active lanes, and gives it a slot. A slot is held over one stretch of the block order, which is
// safe in both graphs, as that is the order in which the thread runs.
#include "backend/allocate.h"

struct slot {
  struct slot *next; // that is free, or that ends at the same place
  uint32_t start;
  struct machine_shape shape;
};

struct value_state {
  struct slot *slot;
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

static void visit_result(struct storer *storer, struct machine_block *block,
                         struct machine_instruction *instruction,
                         const struct machine_operand *result) {
  struct value_state *value = &storer->values[result->value];
  if (!value->slot) {
    value->slot = take_slot(storer, machine_shape_of(storer->function, result->value));
    if (!value->last) {
      value->slot->next = storer->ending[value->end_block];
      storer->ending[value->end_block] = value->slot;
    }
  }
  if (instruction->opcode == MACHINE_RELOAD || instruction->opcode == MACHINE_UNDEFINED) {
    // Whatever the slot holds will do for an undefined value; the checker is told which slot.
    instruction->details.words[0] = value->slot->start;
    instruction->details.words[1] = true;
  } else if (!(result->flags & MACHINE_DIES)) {
    struct machine_cursor cursor = {storer->function, block, instruction->next,
                                    instruction->location};
    machine_emit(&cursor, &(struct machine_instruction){
                              .opcode = MACHINE_SPILL,
                              .details.words[0] = value->slot->start,
                              MACHINE_SOURCES({.value = result->value, .kind = storer->file})});
  }
}

static void visit(struct storer *storer, struct machine_block *block,
                  struct machine_instruction *instruction) {
  for (uint32_t index = 0; index < instruction->result_count; index++) {
    if (storer->needs_slot[instruction->results[index].value]) {
      visit_result(storer, block, instruction, &instruction->results[index]);
    }
  }
  for (uint32_t index = 0; index < instruction->result_count; index++) {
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
    MACHINE_EACH_INSTRUCTION (instruction, block) {
      for (uint32_t index = 0; index < instruction->result_count; index++) {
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
      visit(&storer, block, instruction);
    }
  }
  return storer.allocation;
}
