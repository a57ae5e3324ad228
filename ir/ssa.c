// Cytron et al.'s SSA construction, on iterated dominance frontiers. A phi is first only a small
// record in scratch memory, and becomes an instruction when a read reaches it, so the result is
// pruned with no liveness analysis.
#include "ir/ssa.h"

#include "ir/control_flow.h"

// What a variable holds: a value, a phi to be, or (all zero) nothing yet.
struct definition {
  struct ir_value *value;
  struct merge *merge;
};

struct merge {
  struct ir_block *block;
  struct merge *next; // in the same block
  struct ir_value *phi;
  struct definition *incoming;
  uint32_t variable;
};

struct variable {
  ir_block_vector writers;
  struct definition current;
  bool crosses_blocks;
};

struct block_state {
  ir_block_vector frontier;
  struct merge *merges;
  uint32_t place_in_successor[2];
  uint32_t last_merged; // the last variable given a merge here, plus one
  uint32_t last_queued;
};

// A variable's older definition, which holds again once the walk passes `tree_end`.
struct shadowed {
  struct definition definition;
  uint32_t variable;
  uint32_t tree_end;
};

struct construction {
  struct ir_function *function;
  struct arena *scratch;
  struct variable *variables;
  struct block_state *blocks;
  VECTOR(struct shadowed) shadowed;
  VECTOR(struct merge *) needed;
};

struct ir_value *ir_read_variable(struct ir_builder *builder, uint32_t variable, unsigned bits) {
  return ir_insert(
      builder,
      &(struct ir_value){.opcode = IR_READ_VARIABLE, .bits = bits, .attributes.index = variable});
}

void ir_write_variable(struct ir_builder *builder, uint32_t variable, struct ir_value *value) {
  ir_insert(builder, &(struct ir_value){.opcode = IR_WRITE_VARIABLE,
                                        .attributes.index = variable,
                                        IR_OPERANDS(value)});
}

static void find_writers(struct construction *construction, struct ir_block *block) {
  IR_EACH_INSTRUCTION (value, block) {
    if (value->opcode != IR_READ_VARIABLE && value->opcode != IR_WRITE_VARIABLE) {
      continue;
    }
    struct variable *variable = &construction->variables[value->attributes.index];
    if (variable->writers.count && VECTOR_LAST(&variable->writers) == block) {
      continue;
    }
    if (value->opcode == IR_READ_VARIABLE) {
      variable->crosses_blocks = true;
    } else {
      VECTOR_PUSH(construction->scratch, &variable->writers, block);
    }
  }
}

static void add_to_frontiers(struct construction *construction, struct ir_block *block) {
  for (uint32_t index = 0; index < block->predecessors.count; index++) {
    struct ir_block *runner = block->predecessors.items[index];
    construction->blocks[runner->index].place_in_successor[runner->successors[0] != block] = index;
    for (; runner != block->dominator; runner = runner->dominator) {
      ir_block_vector *frontier = &construction->blocks[runner->index].frontier;
      if (frontier->count && VECTOR_LAST(frontier) == block) {
        break;
      }
      VECTOR_PUSH(construction->scratch, frontier, block);
    }
  }
}

static void place_merges(struct construction *construction, uint32_t variable) {
  ir_block_vector *worklist = &construction->variables[variable].writers;
  VECTOR_EACH (writer, worklist) {
    construction->blocks[(*writer)->index].last_queued = variable + 1;
  }
  while (worklist->count) {
    const struct ir_block *writer = VECTOR_POP(worklist);
    VECTOR_EACH (block, &construction->blocks[writer->index].frontier) {
      struct block_state *state = &construction->blocks[(*block)->index];
      if (state->last_merged == variable + 1) {
        continue;
      }
      state->last_merged = variable + 1;
      struct merge *merge = ARENA_NEW(construction->scratch, struct merge);
      *merge = (struct merge){
          .block = *block,
          .next = state->merges,
          .incoming =
              ARENA_ARRAY(construction->scratch, struct definition, (*block)->predecessors.count),
          .variable = variable,
      };
      state->merges = merge;
      if (state->last_queued != variable + 1) {
        VECTOR_PUSH(construction->scratch, worklist, *block);
      }
    }
  }
}

static void define(struct construction *construction, const struct ir_block *block,
                   uint32_t variable, struct definition definition) {
  struct definition *current = &construction->variables[variable].current;
  VECTOR_PUSH(construction->scratch, &construction->shadowed,
              (struct shadowed){*current, variable, block->dominator_tree_end});
  *current = definition;
}

static struct ir_value *value_of(struct construction *construction, struct definition definition,
                                 unsigned bits) {
  struct merge *merge = definition.merge;
  if (!merge) {
    return definition.value ? definition.value : ir_undefined(construction->function, bits);
  }
  if (!merge->phi) {
    merge->phi =
        ir_create_value(construction->function,
                        &(struct ir_value){.opcode = IR_PHI,
                                           .bits = bits,
                                           .operand_count = merge->block->predecessors.count,
                                           .location = merge->block->first->location});
    VECTOR_PUSH(construction->scratch, &construction->needed, merge);
  }
  return merge->phi;
}

static void rename_block(struct construction *construction, struct ir_block *block) {
  while (construction->shadowed.count &&
         VECTOR_LAST(&construction->shadowed).tree_end <= block->dominator_tree_start) {
    struct shadowed older = VECTOR_POP(&construction->shadowed);
    construction->variables[older.variable].current = older.definition;
  }
  const struct block_state *state = &construction->blocks[block->index];
  for (struct merge *merge = state->merges; merge; merge = merge->next) {
    define(construction, block, merge->variable, (struct definition){.merge = merge});
  }
  IR_EACH_INSTRUCTION (value, block) {
    uint32_t variable = value->attributes.index;
    if (value->opcode == IR_READ_VARIABLE) {
      ir_replace(value,
                 value_of(construction, construction->variables[variable].current, value->bits));
    } else if (value->opcode == IR_WRITE_VARIABLE) {
      define(construction, block, variable, (struct definition){.value = ir_operand(value, 0)});
      ir_remove(value);
    }
  }
  for (unsigned side = 0; side < ir_successor_count(block); side++) {
    struct merge *merge = construction->blocks[block->successors[side]->index].merges;
    for (; merge; merge = merge->next) {
      merge->incoming[state->place_in_successor[side]] =
          construction->variables[merge->variable].current;
    }
  }
}

void ir_build_ssa(struct ir_function *function) {
  if (!function->variable_count) {
    return;
  }
  struct arena *scratch = &function->context->scratch;
  struct arena_mark mark = arena_mark(scratch);
  struct construction construction = {
      .function = function,
      .scratch = scratch,
      .variables = ARENA_ARRAY(scratch, struct variable, function->variable_count),
      .blocks = ARENA_ARRAY(scratch, struct block_state, function->blocks.count),
  };
  struct ir_block **tree_order = ARENA_ARRAY(scratch, struct ir_block *, function->blocks.count);
  IR_EACH_BLOCK (block, function) {
    tree_order[block->dominator_tree_start] = block;
    find_writers(&construction, block);
    add_to_frontiers(&construction, block);
  }
  for (uint32_t variable = 0; variable < function->variable_count; variable++) {
    if (construction.variables[variable].crosses_blocks) {
      place_merges(&construction, variable);
    }
  }
  for (uint32_t index = 0; index < function->blocks.count; index++) {
    rename_block(&construction, tree_order[index]);
  }
  for (uint32_t index = 0; index < construction.needed.count; index++) {
    struct merge *merge = construction.needed.items[index];
    struct ir_value *phi = merge->phi;
    for (uint32_t operand = 0; operand < phi->operand_count; operand++) {
      phi->operands[operand] = value_of(&construction, merge->incoming[operand], phi->bits);
    }
    ir_link(merge->block, merge->block->first, phi);
  }
  function->variable_count = 0;
  arena_rewind(scratch, mark);
}
