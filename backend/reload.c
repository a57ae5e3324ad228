// The spiller's first half, after Braun and Hack, "Register Spilling and Live-Range Splitting for
// SSA-Form Programs" (2009): walk each block, and when the file is full, evict the value whose next
// use is farthest. It departs from the paper in two ways.
// - Distances come from block order, wrapped around loops, and not from a data-flow analysis.
// - A reload defines the same value again, so SSA needs no repair.
#include "backend/positions.h"

#include <stdlib.h>

// Leaving a loop puts a use beyond any inside it.
#define LOOP_EXIT_DISTANCE (UINT64_C(1) << 32)

// What can be computed again counts as this many times farther than it is.
enum { REMATERIALIZATION_WEIGHT = 4 };

struct resident {
  uint64_t next_use;
  uint32_t value;
  bool is_changed; // on some path, since it was last stored or reloaded
};

typedef VECTOR(struct resident) resident_vector;

struct value_state {
  const struct machine_loop *stored_before;
  uint32_t place;  // in `residents`, plus one
  uint32_t pinned; // the position of the instruction that needs it now
  uint32_t count;  // of predecessors that have it in a register
  uint32_t changed_count;
};

struct spiller {
  const struct machine_liveness *liveness;
  struct machine_function *function;
  struct arena *scratch;
  uint32_t limit;
  struct value_state *values;
  struct machine_positions positions;
  resident_vector *entry_residents;
  resident_vector *exit_residents;
  resident_vector candidates; // of the loop being entered
  bool *needs_slot;

  struct machine_block *block;
  struct machine_cursor cursor; // before the instruction at `position`
  uint32_t position;
  resident_vector residents;
  uint32_t used;
};

static bool is_own(const struct spiller *spiller, const struct machine_operand *operand) {
  return machine_is_in_file(spiller->function, operand, spiller->liveness->file);
}

static uint32_t size_of(const struct spiller *spiller, uint32_t value) {
  return machine_shape_of(spiller->function, value).size;
}

static bool is_written_in(const struct spiller *spiller, uint32_t value,
                          const struct machine_loop *loop) {
  const uint32_t *starts = spiller->positions.block_start;
  return machine_next_position(&spiller->positions, value, MACHINE_WRITE, starts[loop->start]) <
         starts[loop->end];
}

static uint64_t next_use(const struct spiller *spiller, uint32_t value) {
  const struct machine_positions *positions = &spiller->positions;
  uint32_t next = machine_next_position(positions, value, MACHINE_READ, spiller->position);
  uint64_t exits = 0;
  for (const struct machine_loop *loop = spiller->block->loop; loop; loop = loop->parent) {
    uint32_t start = positions->block_start[loop->start];
    uint32_t end = positions->block_start[loop->end];
    if (next < end) {
      break;
    }
    uint32_t again = machine_next_position(positions, value, MACHINE_READ, start);
    if (again < end && machine_next_position(positions, value, MACHINE_WRITE, 0) < start) {
      return exits + end + (again - start);
    }
    exits += LOOP_EXIT_DISTANCE;
  }
  return exits + next;
}

// A value that a loop only reads is stored before the loop, once.
static void store(struct spiller *spiller, struct machine_cursor cursor, uint32_t value) {
  const struct machine_loop *outermost = NULL;
  for (const struct machine_loop *loop = cursor.block->loop;
       loop && !is_written_in(spiller, value, loop); loop = loop->parent) {
    outermost = loop;
  }
  if (!outermost) {
    machine_emit_store(cursor, value);
  } else if (spiller->values[value].stored_before != outermost) {
    spiller->values[value].stored_before = outermost;
    const struct machine_block *header = spiller->function->blocks.items[outermost->start];
    const machine_block_vector *entries = &header->edges[spiller->liveness->graph].predecessors;
    REQUIRE(spiller->function->context, entries->count == 2); // the other is the latch
    machine_emit_store(machine_cursor_at_end(spiller->function, entries->items[0]), value);
  }
}

static struct resident *admit(struct spiller *spiller, uint32_t value) {
  struct value_state *state = &spiller->values[value];
  if (!state->place) {
    VECTOR_PUSH(spiller->scratch, &spiller->residents, (struct resident){.value = value});
    state->place = spiller->residents.count;
    spiller->used += size_of(spiller, value);
  }
  struct resident *resident = &spiller->residents.items[state->place - 1];
  resident->next_use = next_use(spiller, value);
  return resident;
}

static void evict(struct spiller *spiller, uint32_t value) {
  uint32_t place = spiller->values[value].place;
  if (place) {
    struct resident last = VECTOR_POP(&spiller->residents);
    spiller->residents.items[place - 1] = last;
    spiller->values[last.value].place = place;
    spiller->values[value].place = 0;
    spiller->used -= size_of(spiller, value);
  }
}

static void evict_all(struct spiller *spiller) {
  while (spiller->residents.count) {
    evict(spiller, VECTOR_LAST(&spiller->residents).value);
  }
}

static void make_room(struct spiller *spiller, uint32_t size) {
  while (spiller->used + size > spiller->limit) {
    uint32_t victim = MACHINE_NO_VALUE;
    uint64_t farthest = 0;
    VECTOR_EACH (resident, &spiller->residents) {
      uint64_t distance = resident->next_use - spiller->position;
      if (distance * REMATERIALIZATION_WEIGHT < farthest ||
          spiller->values[resident->value].pinned == spiller->position) {
        continue;
      }
      distance *=
          machine_recipe_of(spiller->function, resident->value) ? REMATERIALIZATION_WEIGHT : 1;
      if (distance >= farthest) {
        farthest = distance;
        victim = resident->value;
      }
    }
    REQUIRE(spiller->function->context, victim != MACHINE_NO_VALUE);
    if (spiller->residents.items[spiller->values[victim].place - 1].is_changed) {
      store(spiller, spiller->cursor, victim);
    }
    evict(spiller, victim);
  }
}

static void reload(struct spiller *spiller, struct machine_cursor cursor, uint32_t value) {
  const struct machine_instruction *recipe = machine_recipe_of(spiller->function, value);
  if (recipe) {
    machine_emit(&cursor, recipe);
    return;
  }
  spiller->needs_slot[value] = true;
  machine_emit(&cursor, &(struct machine_instruction){
                            .opcode = MACHINE_RELOAD,
                            MACHINE_RESULTS({.value = value, .kind = spiller->liveness->file})});
}

static void bring_in_sources(struct spiller *spiller, struct machine_instruction *instruction) {
  for (unsigned loads = 0; loads < 2; loads++) {
    for (uint32_t index = 0; index < machine_operand_count(instruction); index++) {
      uint32_t value = instruction->results[index].value;
      if (!is_own(spiller, &instruction->results[index]) ||
          !machine_reads_operand(instruction, index)) {
        continue;
      }
      spiller->values[value].pinned = spiller->position;
      if (!loads) {
        continue;
      }
      if (!spiller->values[value].place) {
        make_room(spiller, size_of(spiller, value));
        reload(spiller, spiller->cursor, value);
      }
      admit(spiller, value);
    }
  }
}

static void visit(struct spiller *spiller, struct machine_instruction *instruction) {
  spiller->cursor = (struct machine_cursor){spiller->function, spiller->block, instruction,
                                            instruction->location};
  bring_in_sources(spiller, instruction);
  uint32_t early = 0;
  uint32_t ordinary = 0;
  for (uint32_t index = 0; index < instruction->result_count; index++) {
    const struct machine_operand *result = &instruction->results[index];
    if (is_own(spiller, result) && !(result->flags & MACHINE_UPDATES)) {
      *(result->flags & MACHINE_EARLY_CLOBBER ? &early : &ordinary) +=
          size_of(spiller, result->value);
    }
  }
  make_room(spiller, early);
  // Once read, even a source that lives on may give its place to a result.
  for (uint32_t index = machine_operand_count(instruction); index-- > 0;) {
    const struct machine_operand *operand = &instruction->results[index];
    if (!is_own(spiller, operand)) {
      continue;
    }
    spiller->values[operand->value].pinned =
        operand->flags & MACHINE_UPDATES ? spiller->position : 0;
    if (index >= instruction->result_count && (operand->flags & MACHINE_DIES)) {
      evict(spiller, operand->value);
    }
  }
  make_room(spiller,
            MAX(early + ordinary, machine_clobbered_units(spiller->liveness, instruction)));
  for (uint32_t index = 0; index < instruction->result_count; index++) {
    const struct machine_operand *result = &instruction->results[index];
    if (is_own(spiller, result) && (result->flags & MACHINE_DIES)) {
      evict(spiller, result->value);
    } else if (is_own(spiller, result)) {
      admit(spiller, result->value)->is_changed =
          instruction->opcode != MACHINE_UNDEFINED &&
          !machine_recipe_of(spiller->function, result->value);
    }
  }
}

static int compare_next_use(const void *left, const void *right) {
  const struct resident *first = left;
  const struct resident *second = right;
  if (first->next_use != second->next_use) {
    return first->next_use < second->next_use ? -1 : 1;
  }
  return (first->value > second->value) - (first->value < second->value);
}

// A loop starts with what it uses soonest. A value that only passes through it keeps its register
// if the loop never needs that.
static void enter_loop(struct spiller *spiller, const machine_live_set *live_in) {
  const struct machine_loop *loop = spiller->block->loop;
  resident_vector *candidates = &spiller->candidates;
  candidates->count = 0;
  uint32_t demand = 0;
  for (uint32_t index = loop->start; index < loop->end; index++) {
    demand = MAX(demand, spiller->liveness->block_demand[index]);
  }
  MACHINE_EACH_LIVE_VALUE (value, live_in) {
    struct resident candidate = {.next_use = next_use(spiller, value), .value = value};
    demand -= candidate.next_use >= LOOP_EXIT_DISTANCE ? size_of(spiller, value) : 0;
    if (candidate.next_use < LOOP_EXIT_DISTANCE || spiller->values[value].count) {
      VECTOR_PUSH(spiller->scratch, candidates, candidate);
    }
  }
  if (candidates->count > 1) {
    qsort(candidates->items, candidates->count, sizeof *candidates->items, compare_next_use);
  }
  VECTOR_EACH (candidate, candidates) {
    uint32_t value = candidate->value;
    uint32_t size = size_of(spiller, value);
    if (candidate->next_use >= LOOP_EXIT_DISTANCE) {
      if (demand + size > spiller->limit) {
        continue;
      }
      demand += size;
    }
    if (spiller->used + size <= spiller->limit) {
      admit(spiller, value)->is_changed =
          spiller->values[value].changed_count || is_written_in(spiller, value, loop);
    }
  }
}

static void count_residents(struct spiller *spiller, const resident_vector *residents, int change) {
  VECTOR_EACH (resident, residents) {
    spiller->values[resident->value].count += change;
    spiller->values[resident->value].changed_count += resident->is_changed * change;
  }
}

static void enter_block(struct spiller *spiller) {
  const struct machine_block *block = spiller->block;
  const machine_block_vector *predecessors = &block->edges[spiller->liveness->graph].predecessors;
  const machine_live_set *live_in = &spiller->liveness->live_in[block->index];
  VECTOR_EACH (predecessor, predecessors) {
    count_residents(spiller, &spiller->exit_residents[(*predecessor)->index], 1);
  }
  if (block->loop && block->loop->start == block->index) {
    enter_loop(spiller, live_in);
  } else {
    MACHINE_EACH_LIVE_VALUE (value, live_in) {
      if (spiller->values[value].count == predecessors->count) {
        admit(spiller, value)->is_changed = spiller->values[value].changed_count;
      }
    }
  }
  VECTOR_EACH (predecessor, predecessors) {
    count_residents(spiller, &spiller->exit_residents[(*predecessor)->index], -1);
  }
}

static resident_vector list_residents(struct spiller *spiller) {
  uint32_t count = spiller->residents.count;
  struct resident *items = ARENA_ARRAY(spiller->scratch, struct resident, count);
  for (uint32_t index = 0; index < count; index++) {
    items[index] = spiller->residents.items[index];
  }
  return (resident_vector){items, count, count};
}

// Stores the changed values that a block starts without.
static void store_on_edges(struct spiller *spiller, const struct machine_block *block) {
  count_residents(spiller, &spiller->entry_residents[block->index], 1);
  VECTOR_EACH (predecessor, &block->edges[spiller->liveness->graph].predecessors) {
    VECTOR_EACH (resident, &spiller->exit_residents[(*predecessor)->index]) {
      if (resident->is_changed && !spiller->values[resident->value].count) {
        store(spiller, machine_cursor_at_end(spiller->function, *predecessor), resident->value);
      }
    }
  }
  count_residents(spiller, &spiller->entry_residents[block->index], -1);
}

// Only a loop's header can start with a value that a predecessor has not got.
static void reload_on_edges(struct spiller *spiller, const struct machine_block *block) {
  VECTOR_EACH (predecessor, &block->edges[spiller->liveness->graph].predecessors) {
    const resident_vector *exit = &spiller->exit_residents[(*predecessor)->index];
    count_residents(spiller, exit, 1);
    VECTOR_EACH (resident, &spiller->entry_residents[block->index]) {
      if (!spiller->values[resident->value].count) {
        reload(spiller, machine_cursor_at_end(spiller->function, *predecessor), resident->value);
      }
    }
    count_residents(spiller, exit, -1);
  }
}

static bool is_join(const struct spiller *spiller, const struct machine_block *block) {
  return block->edges[spiller->liveness->graph].predecessors.count > 1;
}

const bool *machine_insert_reloads(const struct machine_liveness *liveness, uint32_t limit) {
  struct machine_function *function = liveness->function;
  struct arena *scratch = &function->context->scratch;
  struct spiller spiller = {
      .liveness = liveness,
      .function = function,
      .scratch = scratch,
      .limit = limit,
      .values = ARENA_ARRAY(scratch, struct value_state, function->values.count),
      .positions = machine_list_positions(liveness),
      .entry_residents = ARENA_ARRAY(scratch, resident_vector, function->blocks.count),
      .exit_residents = ARENA_ARRAY(scratch, resident_vector, function->blocks.count),
      .needs_slot = ARENA_ARRAY(scratch, bool, function->values.count),
  };
  MACHINE_EACH_BLOCK (block, function) {
    if (!machine_is_in_graph(block, liveness->graph)) {
      continue;
    }
    spiller.block = block;
    spiller.position = spiller.positions.block_start[block->index];
    enter_block(&spiller);
    if (is_join(&spiller, block)) {
      spiller.entry_residents[block->index] = list_residents(&spiller);
    }
    MACHINE_EACH_INSTRUCTION (instruction, block) {
      spiller.position++;
      visit(&spiller, instruction);
    }
    spiller.exit_residents[block->index] = list_residents(&spiller);
    evict_all(&spiller);
  }
  MACHINE_EACH_BLOCK (block, function) {
    if (is_join(&spiller, block)) {
      store_on_edges(&spiller, block);
    }
  }
  MACHINE_EACH_BLOCK (block, function) {
    if (is_join(&spiller, block)) {
      reload_on_edges(&spiller, block);
    }
  }
  return spiller.needs_slot;
}
