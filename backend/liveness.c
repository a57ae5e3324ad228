// Liveness by walking up from each use (Brandner et al., "Computing Liveness Sets for SSA-Form
// Programs"), which costs no more than the sets that it finds.
#include "backend/allocate.h"
#include "ir/control_flow.h"

struct block_list {
  uint32_t block;
  struct block_list *next;
};

// All that tracing needs of a block, side by side: it visits blocks many times, and in no order.
struct block_state {
  uint32_t defined_value; // the value being traced, if the block defines it
  uint32_t live_value;    // the value being traced, if it is live into the block
  uint32_t first_edge;    // in `predecessors`; the next block's is where they end
};

// Blocks are stamped as their index plus one, so that zero is none.
struct value_state {
  struct block_list *users;          // blocks that use it before they define it
  struct block_list *later_definers; // all but the first
  uint32_t first_definer;
  uint32_t last_definer;
  uint32_t live_stamp;
};

struct analysis {
  struct machine_liveness liveness;
  struct machine_function *function;
  struct arena *scratch;
  struct value_state *values;
  struct block_state *blocks;
  index_vector predecessors;
  index_vector worklist;
  bool marks_skipped_definitions;
};

static void prepend(struct analysis *analysis, struct block_list **list, uint32_t block) {
  if (!*list || (*list)->block != block) {
    struct block_list *entry = arena_allocate_uncleared(analysis->scratch, sizeof *entry);
    *entry = (struct block_list){block, *list};
    *list = entry;
  }
}

static void find_uses_and_definitions(struct analysis *analysis, struct machine_block *block) {
  uint32_t stamp = block->index + 1;
  VECTOR_EACH (predecessor, &block->edges[analysis->liveness.graph].predecessors) {
    VECTOR_PUSH(analysis->scratch, &analysis->predecessors, (*predecessor)->index);
  }
  analysis->blocks[stamp].first_edge = analysis->predecessors.count;
  MACHINE_EACH_INSTRUCTION (instruction, block) {
    for (uint32_t index = machine_operand_count(instruction); index-- > 0;) {
      const struct machine_operand *operand = &instruction->results[index];
      if (!machine_is_in_file(analysis->function, operand, analysis->liveness.file)) {
        continue;
      }
      REQUIRE(analysis->function->context, machine_is_in_graph(block, analysis->liveness.graph));
      struct value_state *value = &analysis->values[operand->value];
      if (value->last_definer == stamp) {
        continue;
      }
      if (machine_reads_operand(instruction, index)) {
        prepend(analysis, &value->users, block->index);
      }
      if (index < instruction->result_count) {
        if (value->first_definer) {
          prepend(analysis, &value->later_definers, block->index);
        } else {
          value->first_definer = stamp;
        }
        value->last_definer = stamp;
        analysis->liveness.alignment =
            MAX(analysis->liveness.alignment,
                machine_shape_of(analysis->function, operand->value).alignment);
      }
    }
  }
}

static void mark_skipped(struct analysis *analysis, uint32_t value, struct machine_cursor cursor) {
  REQUIRE(analysis->function->context, analysis->marks_skipped_definitions);
  struct machine_instruction *definition = analysis->function->values.items[value].definition;
  machine_emit_undefined(&cursor, value);
  analysis->function->values.items[value].definition = definition;
}

static void make_live_in(struct analysis *analysis, uint32_t value, uint32_t block) {
  if (analysis->blocks[block].live_value != value) {
    analysis->blocks[block].live_value = value;
    VECTOR_PUSH(analysis->scratch, &analysis->worklist, block);
  }
}

// Selection must not reuse a value where the lanes that need it did not compute it.
static bool reaches_all_lanes(const struct analysis *analysis, uint32_t value,
                              const struct machine_block *user) {
  const struct machine_function *function = analysis->function;
  const struct value_state *state = &analysis->values[value];
  if (!state->first_definer || state->first_definer > user->index) {
    return false;
  }
  return function->values.items[value].is_variable || state->later_definers ||
         ir_dominates(function->blocks.items[state->first_definer - 1]->source, user->source);
}

static void trace(struct analysis *analysis, uint32_t value) {
  struct machine_function *function = analysis->function;
  const struct value_state *state = &analysis->values[value];
  for (const struct block_list *user = state->users; user; user = user->next) {
    if (!reaches_all_lanes(analysis, value, function->blocks.items[user->block])) {
      context_fail_internal(function->context, "value %u is used in block %u with no definition",
                            value, user->block);
    }
    make_live_in(analysis, value, user->block);
  }
  uint32_t first = state->first_definer - 1;
  struct block_state *blocks = analysis->blocks;
  blocks[first].defined_value = value;
  for (const struct block_list *later = state->later_definers; later; later = later->next) {
    blocks[later->block].defined_value = value;
  }
  while (analysis->worklist.count) {
    uint32_t block = VECTOR_POP(&analysis->worklist);
    const uint32_t *predecessors = analysis->predecessors.items + blocks[block].first_edge;
    uint32_t count = blocks[block + 1].first_edge - blocks[block].first_edge;
    if (count == 1 && predecessors[0] < first) {
      struct machine_cursor cursor = machine_cursor_at_end(function, function->blocks.items[block]);
      cursor.next = cursor.block->first;
      mark_skipped(analysis, value, cursor);
      continue;
    }
    VECTOR_PUSH(analysis->scratch, &analysis->liveness.live_in[block], value);
    for (uint32_t edge = 0; edge < count; edge++) {
      uint32_t predecessor = predecessors[edge];
      if (predecessor < first) {
        mark_skipped(analysis, value,
                     machine_cursor_at_end(function, function->blocks.items[predecessor]));
      } else if (blocks[predecessor].defined_value != value) {
        make_live_in(analysis, value, predecessor);
      }
    }
  }
}

uint32_t machine_clobbered_units(const struct machine_liveness *liveness,
                                 const struct machine_instruction *instruction) {
  uint32_t end = instruction->clobbered[liveness->file];
  for (uint32_t index = 0; index < machine_operand_count(instruction); index++) {
    const struct machine_operand *operand = &instruction->results[index];
    if ((operand->flags & MACHINE_FIXED) &&
        machine_is_in_file(liveness->function, operand, liveness->file)) {
      end = MAX(end, (uint32_t)operand->assigned + operand->size);
    }
  }
  return align_up(end, liveness->alignment);
}

// Units that one instruction's operands take.
struct tally {
  uint32_t results;   // that may overlap dying sources
  uint32_t exclusive; // results that may not: early clobbers and updates
  uint32_t sources;
  uint32_t dying;
};

// Steps `live`, the units in use, from after an instruction to before it.
static void step_back(struct analysis *analysis, struct machine_instruction *instruction,
                      uint32_t stamp, uint32_t *live) {
  struct machine_liveness *liveness = &analysis->liveness;
  struct tally tally = {0};
  uint32_t through = *live;
  for (uint32_t index = 0; index < machine_operand_count(instruction); index++) {
    struct machine_operand *operand = &instruction->results[index];
    if (!machine_is_in_file(analysis->function, operand, liveness->file)) {
      continue;
    }
    struct machine_shape shape = machine_shape_of(analysis->function, operand->value);
    uint32_t *live_stamp = &analysis->values[operand->value].live_stamp;
    bool was_live = *live_stamp == stamp;
    bool reads = machine_reads_operand(instruction, index);
    operand->flags = was_live ? operand->flags & ~MACHINE_DIES : operand->flags | MACHINE_DIES;
    *live_stamp = reads ? stamp : 0;
    *live += (reads - was_live) * shape.size;
    if (index < instruction->result_count) {
      through -= was_live * shape.size;
      bool is_exclusive = operand->flags & (MACHINE_UPDATES | MACHINE_EARLY_CLOBBER);
      *(is_exclusive ? &tally.exclusive : &tally.results) += shape.size;
    } else {
      tally.sources += shape.size;
      tally.dying += !was_live * shape.size;
    }
  }
  uint32_t clobbered = machine_clobbered_units(liveness, instruction);
  uint32_t demand = through + MAX(clobbered, tally.exclusive + MAX(tally.dying, tally.results));
  uint32_t least = MIN(demand, tally.exclusive + MAX(tally.sources, tally.results));
  instruction->demand[liveness->file] = MIN(demand, UINT16_MAX);
  liveness->block_demand[stamp - 1] = MAX(liveness->block_demand[stamp - 1], demand);
  liveness->demand.least = MAX(liveness->demand.least, MAX(least, clobbered));
}

static void measure_block(struct analysis *analysis, struct machine_block *block) {
  struct machine_liveness *liveness = &analysis->liveness;
  uint32_t stamp = block->index + 1;
  uint32_t live = 0;
  for (unsigned side = 0; side < 2 && block->edges[liveness->graph].successors[side]; side++) {
    VECTOR_EACH (value, &liveness->live_in[block->edges[liveness->graph].successors[side]->index]) {
      if (analysis->values[*value].live_stamp != stamp) {
        analysis->values[*value].live_stamp = stamp;
        live += machine_shape_of(analysis->function, *value).size;
      }
    }
  }
  liveness->block_demand[block->index] = live;
  MACHINE_EACH_INSTRUCTION_BACKWARD (instruction, block) {
    step_back(analysis, instruction, stamp, &live);
  }
  liveness->demand.most = MAX(liveness->demand.most, liveness->block_demand[block->index]);
}

struct machine_liveness machine_compute_liveness(struct machine_function *function, unsigned file,
                                                 bool marks_skipped_definitions) {
  struct arena *scratch = &function->context->scratch;
  uint32_t block_count = function->blocks.count;
  struct analysis analysis = {
      .liveness = {.function = function,
                   .file = file,
                   .graph = function->files[file].graph,
                   .live_in = ARENA_ARRAY(scratch, index_vector, block_count),
                   .block_demand = ARENA_ARRAY(scratch, uint32_t, block_count),
                   .alignment = 1},
      .function = function,
      .scratch = scratch,
      .values = ARENA_ARRAY(scratch, struct value_state, function->values.count),
      .blocks = ARENA_ARRAY(scratch, struct block_state, block_count + 1),
      .marks_skipped_definitions = marks_skipped_definitions,
  };
  MACHINE_EACH_BLOCK (block, function) {
    find_uses_and_definitions(&analysis, block);
  }
  for (uint32_t value = 1; value < function->values.count; value++) {
    if (analysis.values[value].users) {
      trace(&analysis, value);
    }
  }
  MACHINE_EACH_BLOCK (block, function) {
    measure_block(&analysis, block);
  }
  struct machine_demand *demand = &analysis.liveness.demand;
  demand->least = align_up(demand->least, analysis.liveness.alignment);
  demand->most = align_up(MAX(demand->most, demand->least), analysis.liveness.alignment);
  return analysis.liveness;
}
