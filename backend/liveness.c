// Liveness by walking up from each use (Brandner et al., "Computing Liveness Sets for SSA-Form
// Programs"), which costs no more than the sets that it finds. The values that cross blocks walk 64
// at a time, always from the last block that waits, so that they pass each block together.
#include "backend/allocate.h"
#include "ir/control_flow.h"
#include "support/bit_set.h"

struct block_list {
  uint32_t block;
  struct block_list *next;
};

enum { WORD_BITS = 64 };

// What a block is to the word of values that is being traced.
struct block_state {
  uint64_t defined;
  uint64_t used;
  uint64_t reached; // wanted at its start
  uint64_t waiting; // of those, not yet passed on
  uint64_t live_out;
  uint64_t skipped_at_start;
  uint64_t skipped_at_end;
  bool is_touched;
};

struct word {
  const uint32_t *values;
  uint32_t first_definers[WORD_BITS];
  uint32_t last_first_definer;
  uint64_t measured; // the last set whose units were summed, as the next is much like it
  uint32_t measured_units;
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
  uint32_t *first_edges; // by block, in `predecessors`; the next block's is where they end
  index_vector *leaving; // by block: the values that it names and that are live out of it
  index_vector touched;
  struct bit_set waiting_blocks;
  uint32_t waiting_count;
  uint32_t waiting_end; // no block from here on waits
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
  analysis->first_edges[stamp] = analysis->predecessors.count;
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

static struct block_state *touch(struct analysis *analysis, uint32_t block) {
  struct block_state *state = &analysis->blocks[block];
  if (!state->is_touched) {
    state->is_touched = true;
    VECTOR_PUSH(analysis->scratch, &analysis->touched, block);
  }
  return state;
}

static void reach(struct analysis *analysis, uint32_t block, uint64_t bits) {
  struct block_state *state = &analysis->blocks[block];
  bits &= ~state->reached;
  if (bits && !state->waiting) {
    bit_set_add(analysis->waiting_blocks, block);
    analysis->waiting_count++;
    analysis->waiting_end = MAX(analysis->waiting_end, block + 1);
  }
  state->reached |= bits;
  state->waiting |= bits;
}

static uint32_t take_last_waiting(struct analysis *analysis) {
  uint64_t *words = analysis->waiting_blocks.words;
  uint32_t index = (analysis->waiting_end - 1) / WORD_BITS;
  while (!words[index]) {
    index--;
  }
  uint32_t block = (index * WORD_BITS) + WORD_BITS - 1 - __builtin_clzll(words[index]);
  words[index] ^= UINT64_C(1) << (block % WORD_BITS);
  analysis->waiting_count--;
  analysis->waiting_end = block;
  return block;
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

static void start_value(struct analysis *analysis, struct word *word, unsigned place) {
  struct machine_function *function = analysis->function;
  uint32_t value = word->values[place];
  uint64_t bit = UINT64_C(1) << place;
  const struct value_state *state = &analysis->values[value];
  for (const struct block_list *user = state->users; user; user = user->next) {
    if (!reaches_all_lanes(analysis, value, function->blocks.items[user->block])) {
      context_fail_internal(function->context, "value %u is used in block %u with no definition",
                            value, user->block);
    }
    touch(analysis, user->block)->used |= bit;
    reach(analysis, user->block, bit);
  }
  uint32_t first = word->first_definers[place] = state->first_definer - 1;
  word->last_first_definer = MAX(word->last_first_definer, first);
  touch(analysis, first)->defined |= bit;
  for (const struct block_list *later = state->later_definers; later; later = later->next) {
    touch(analysis, later->block)->defined |= bit;
  }
}

static uint64_t defined_only_after(const struct word *word, uint64_t bits, uint32_t block) {
  uint64_t later = 0;
  for (; bits && block < word->last_first_definer; bits &= bits - 1) {
    later |= block < word->first_definers[__builtin_ctzll(bits)] ? bits & -bits : 0;
  }
  return later;
}

static void pass_on(struct analysis *analysis, const struct word *word, uint32_t block) {
  struct block_state *state = &analysis->blocks[block];
  uint64_t bits = state->waiting;
  state->waiting = 0;
  uint32_t start = analysis->first_edges[block];
  uint32_t end = analysis->first_edges[block + 1];
  for (uint32_t edge = start; edge < end; edge++) {
    uint32_t predecessor = analysis->predecessors.items[edge];
    struct block_state *before = touch(analysis, predecessor);
    uint64_t skipped = defined_only_after(word, bits, predecessor);
    bool is_only_edge = end - start == 1;
    *(is_only_edge ? &state->skipped_at_start : &before->skipped_at_end) |= skipped;
    before->live_out |= is_only_edge ? bits & ~skipped : bits;
    reach(analysis, predecessor, bits & ~skipped & ~before->defined);
  }
}

static uint32_t units_of(const struct analysis *analysis, struct word *word, uint64_t bits) {
  for (uint64_t changed = word->measured ^ bits; changed; changed &= changed - 1) {
    uint32_t size =
        machine_shape_of(analysis->function, word->values[__builtin_ctzll(changed)]).size;
    word->measured_units += bits & changed & -changed ? size : -size;
  }
  word->measured = bits;
  return word->measured_units;
}

static void finish_block(struct analysis *analysis, struct word *word, uint32_t block) {
  struct machine_function *function = analysis->function;
  const struct block_state *state = &analysis->blocks[block];
  uint64_t skipped = state->skipped_at_start | state->skipped_at_end;
  for (uint64_t bits = skipped; bits; bits &= bits - 1) {
    struct machine_cursor cursor = machine_cursor_at_end(function, function->blocks.items[block]);
    cursor.next = state->skipped_at_start & bits & -bits ? cursor.block->first : cursor.next;
    mark_skipped(analysis, word->values[__builtin_ctzll(bits)], cursor);
  }
  struct machine_live_word live_in = {word->values, state->reached & ~state->skipped_at_start};
  if (live_in.bits) {
    VECTOR_PUSH(analysis->scratch, &analysis->liveness.live_in[block], live_in);
  }
  analysis->liveness.block_demand[block] += units_of(analysis, word, state->live_out);
  uint64_t named = state->defined | state->used | skipped;
  for (uint64_t bits = state->live_out & named; bits; bits &= bits - 1) {
    VECTOR_PUSH(analysis->scratch, &analysis->leaving[block], word->values[__builtin_ctzll(bits)]);
  }
  analysis->blocks[block] = (struct block_state){0};
}

static void trace(struct analysis *analysis, const uint32_t *values, uint32_t count) {
  struct word word = {.values = values};
  for (unsigned place = 0; place < count; place++) {
    start_value(analysis, &word, place);
  }
  while (analysis->waiting_count) {
    pass_on(analysis, &word, take_last_waiting(analysis));
  }
  while (analysis->touched.count) {
    finish_block(analysis, &word, VECTOR_POP(&analysis->touched));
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
  uint32_t live = liveness->block_demand[block->index]; // so far, that at its end
  VECTOR_EACH (value, &analysis->leaving[block->index]) {
    analysis->values[*value].live_stamp = stamp;
  }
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
                   .live_in = ARENA_ARRAY(scratch, machine_live_set, block_count),
                   .block_demand = ARENA_ARRAY(scratch, uint32_t, block_count),
                   .alignment = 1},
      .function = function,
      .scratch = scratch,
      .values = ARENA_ARRAY(scratch, struct value_state, function->values.count),
      .blocks = ARENA_ARRAY(scratch, struct block_state, block_count),
      .first_edges = ARENA_ARRAY(scratch, uint32_t, block_count + 1),
      .leaving = ARENA_ARRAY(scratch, index_vector, block_count),
      .waiting_blocks = bit_set_create(scratch, block_count),
      .marks_skipped_definitions = marks_skipped_definitions,
  };
  MACHINE_EACH_BLOCK (block, function) {
    find_uses_and_definitions(&analysis, block);
  }
  index_vector crossing = {0};
  for (uint32_t value = 1; value < function->values.count; value++) {
    if (analysis.values[value].users) {
      VECTOR_PUSH(scratch, &crossing, value);
    }
  }
  for (uint32_t start = 0; start < crossing.count; start += WORD_BITS) {
    trace(&analysis, crossing.items + start, MIN(crossing.count - start, WORD_BITS));
  }
  MACHINE_EACH_BLOCK (block, function) {
    measure_block(&analysis, block);
  }
  struct machine_demand *demand = &analysis.liveness.demand;
  demand->least = align_up(demand->least, analysis.liveness.alignment);
  demand->most = align_up(MAX(demand->most, demand->least), analysis.liveness.alignment);
  return analysis.liveness;
}
