// Removes what selection made and then folded away, and the merges that a producer can do itself.
#include "backend/passes.h"

enum { MERGE_REACH = 32 };

struct merge {
  struct machine_block *block;
  struct machine_instruction *instruction;
};

static bool is_needed(const struct machine_instruction *instruction, const uint32_t *uses,
                      unsigned needed_state) {
  if ((instruction->flags & (MACHINE_EFFECT | MACHINE_TERMINATOR)) ||
      (instruction->writes & needed_state)) {
    return true;
  }
  bool has_value = false;
  for (uint32_t index = 0; index < instruction->result_count; index++) {
    uint32_t value = instruction->results[index].value;
    if (value != MACHINE_NO_VALUE && uses[value]) {
      return true;
    }
    has_value |= value != MACHINE_NO_VALUE;
  }
  return !has_value && !instruction->writes;
}

static void count_sources(const struct machine_instruction *instruction, uint32_t *uses,
                          int change) {
  for (uint32_t index = 0; index < instruction->source_count; index++) {
    uses[instruction->sources[index].value] += change;
  }
}

static void fold_merge(struct machine_function *function, struct machine_block *block,
                       struct machine_instruction *merge, const uint32_t *uses) {
  const struct machine_operand *variable = &merge->results[0];
  const struct machine_value *source = &function->values.items[merge->sources[0].value];
  struct machine_instruction *producer = source->definition;
  if (source->is_variable || uses[merge->sources[0].value] != 1 ||
      !(producer->flags & MACHINE_WRITES_ACTIVE_LANES) ||
      !machine_is_in_file(function, variable, source->shape.file) ||
      source->shape.size != variable->size || merge->sources[0].size != variable->size ||
      source->shape.alignment > machine_shape_of(function, variable->value).alignment ||
      variable->part % source->shape.alignment != 0) {
    return;
  }
  const struct machine_instruction *between = merge;
  for (unsigned steps = 0; between != producer; steps++) {
    between = between->previous;
    if (!between || steps == MERGE_REACH || (between->writes & MACHINE_ACTIVE_LANES) ||
        machine_mentions(between, variable->value)) {
      return;
    }
  }
  producer->results[0].value = variable->value;
  producer->results[0].part += variable->part;
  producer->results[0].flags |= MACHINE_UPDATES;
  producer->flags &= ~MACHINE_REMATERIALIZABLE;
  machine_remove(block, merge);
}

void machine_remove_dead_code(struct machine_function *function) {
  struct arena *scratch = &function->context->scratch;
  struct arena_mark mark = arena_mark(scratch);
  uint32_t *uses = ARENA_ARRAY(scratch, uint32_t, function->values.count);
  MACHINE_EACH_BLOCK (block, function) {
    MACHINE_EACH_INSTRUCTION (instruction, block) {
      count_sources(instruction, uses, 1);
    }
  }
  VECTOR(struct merge) merges = {0};
  for (uint32_t index = function->blocks.count; index-- > 0;) {
    struct machine_block *block = function->blocks.items[index];
    unsigned needed_state = MACHINE_LASTING_STATE;
    MACHINE_EACH_INSTRUCTION_BACKWARD (instruction, block) {
      if (!is_needed(instruction, uses, needed_state)) {
        count_sources(instruction, uses, -1);
        machine_remove(block, instruction);
        continue;
      }
      for (uint32_t result = 0; result < instruction->result_count; result++) {
        uses[instruction->results[result].value] += machine_reads_operand(instruction, result);
      }
      needed_state =
          (needed_state & ~instruction->writes) | instruction->reads | MACHINE_LASTING_STATE;
      if (instruction->flags & MACHINE_MERGE) {
        VECTOR_PUSH(scratch, &merges, (struct merge){block, instruction});
      }
    }
  }
  VECTOR_EACH (merge, &merges) {
    fold_merge(function, merge->block, merge->instruction, uses);
  }
  arena_rewind(scratch, mark);
}
