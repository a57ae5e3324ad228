// The spiller's first half, after Braun and Hack, "Register Spilling and Live-Range Splitting for
// SSA-Form Programs" (2009): walk each block, and when the file is full, evict the value whose next
// use is farthest. It departs from the paper in three ways.
// - Distances come from block order, wrapped around loops, and not from a data-flow analysis.
// - A value is stored after its definition (spill.c), so an eviction is no instruction.
// - A reload defines the same value again, so SSA needs no repair.
#include "backend/allocate.h"

#include <stdlib.h>

// Leaving a loop puts a use beyond any inside it.
#define LOOP_EXIT_DISTANCE (UINT64_C(1) << 32)

// What can be computed again counts as this many times farther than it is.
enum { REMATERIALIZATION_WEIGHT = 4 };

struct resident {
  uint64_t next_use;
  uint32_t value;
};

struct value_state {
  uint32_t first_use; // into `uses`; the next value's is where they end
  uint32_t first_definition;
  uint32_t place;  // in `residents`, plus one
  uint32_t pinned; // the position of the instruction that needs it now
  uint32_t count;  // of predecessors that have it in a register
};

struct spiller {
  const struct machine_liveness *liveness;
  struct machine_function *function;
  struct arena *scratch;
  uint32_t limit;
  struct value_state *values;
  uint32_t *uses;        // positions, ascending for each value
  uint32_t *block_start; // positions; one more than there are blocks
  index_vector *entry_residents;
  index_vector *exit_residents;
  bool *needs_slot;

  struct machine_block *block;
  uint32_t position;
  VECTOR(struct resident) residents;
  uint32_t used;
};

static bool is_own(const struct spiller *spiller, const struct machine_operand *operand) {
  return machine_is_in_file(spiller->function, operand, spiller->liveness->file);
}

static uint32_t size_of(const struct spiller *spiller, uint32_t value) {
  return machine_shape_of(spiller->function, value).size;
}

// The first walk counts each value's uses, and the second lists them from the back.
static void walk_uses(struct spiller *spiller, bool lists) {
  uint32_t position = spiller->block_start[spiller->function->blocks.count];
  for (uint32_t index = spiller->function->blocks.count; index-- > 0;) {
    MACHINE_EACH_INSTRUCTION_BACKWARD (instruction, spiller->function->blocks.items[index]) {
      position--;
      for (uint32_t operand = 0; operand < machine_operand_count(instruction); operand++) {
        if (!is_own(spiller, &instruction->results[operand])) {
          continue;
        }
        struct value_state *value = &spiller->values[instruction->results[operand].value];
        if (!machine_reads_operand(instruction, operand)) {
          value->first_definition = position;
        } else if (lists) {
          spiller->uses[--value->first_use] = position;
        } else {
          value->first_use++;
        }
      }
    }
    position--;
  }
}

// A block has a position of its own, before those of its instructions.
static void list_uses(struct spiller *spiller) {
  struct machine_function *function = spiller->function;
  uint32_t position = 0;
  MACHINE_EACH_BLOCK (block, function) {
    spiller->block_start[block->index] = position++;
    MACHINE_EACH_INSTRUCTION (instruction, block) {
      position++;
    }
  }
  spiller->block_start[function->blocks.count] = position;
  walk_uses(spiller, false);
  uint32_t total = 0;
  for (uint32_t value = 0; value <= function->values.count; value++) {
    total += spiller->values[value].first_use;
    spiller->values[value].first_use = total;
  }
  spiller->uses = ARENA_ARRAY(spiller->scratch, uint32_t, total);
  walk_uses(spiller, true);
}

static uint32_t first_use_after(const struct spiller *spiller, uint32_t value, uint32_t position) {
  uint32_t low = spiller->values[value].first_use;
  uint32_t end = spiller->values[value + 1].first_use;
  for (uint32_t high = end; low < high;) {
    uint32_t middle = low + ((high - low) / 2);
    if (spiller->uses[middle] <= position) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < end ? spiller->uses[low] : UINT32_MAX;
}

static uint64_t next_use(const struct spiller *spiller, uint32_t value) {
  uint32_t next = first_use_after(spiller, value, spiller->position);
  uint64_t exits = 0;
  for (const struct machine_loop *loop = spiller->block->loop; loop; loop = loop->parent) {
    uint32_t start = spiller->block_start[loop->start];
    uint32_t end = spiller->block_start[loop->end];
    if (next < end) {
      break;
    }
    uint32_t again = first_use_after(spiller, value, start);
    if (again < end && spiller->values[value].first_definition < start) {
      return exits + end + (again - start);
    }
    exits += LOOP_EXIT_DISTANCE;
  }
  return exits + next;
}

static const struct machine_instruction *recipe_of(const struct spiller *spiller, uint32_t value) {
  const struct machine_value *entry = &spiller->function->values.items[value];
  return !entry->is_variable && (entry->definition->flags & MACHINE_REMATERIALIZABLE)
             ? entry->definition
             : NULL;
}

static void admit(struct spiller *spiller, uint32_t value) {
  struct value_state *state = &spiller->values[value];
  if (!state->place) {
    VECTOR_PUSH(spiller->scratch, &spiller->residents, (struct resident){.value = value});
    state->place = spiller->residents.count;
    spiller->used += size_of(spiller, value);
  }
  spiller->residents.items[state->place - 1].next_use = next_use(spiller, value);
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
      distance *= recipe_of(spiller, resident->value) ? REMATERIALIZATION_WEIGHT : 1;
      if (distance >= farthest) {
        farthest = distance;
        victim = resident->value;
      }
    }
    REQUIRE(spiller->function->context, victim != MACHINE_NO_VALUE);
    evict(spiller, victim);
  }
}

static void reload(struct spiller *spiller, struct machine_cursor cursor, uint32_t value) {
  const struct machine_instruction *recipe = recipe_of(spiller, value);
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
        reload(spiller,
               (struct machine_cursor){spiller->function, spiller->block, instruction,
                                       instruction->location},
               value);
      }
      admit(spiller, value);
    }
  }
}

static void visit(struct spiller *spiller, struct machine_instruction *instruction) {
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
    if (is_own(spiller, result)) {
      (result->flags & MACHINE_DIES ? evict : admit)(spiller, result->value);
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
static void enter_loop(struct spiller *spiller, const index_vector *live_in) {
  const struct machine_loop *loop = spiller->block->loop;
  struct resident *candidates = ARENA_ARRAY(spiller->scratch, struct resident, live_in->count);
  uint32_t demand = 0;
  for (uint32_t index = loop->start; index < loop->end; index++) {
    demand = MAX(demand, spiller->liveness->block_demand[index]);
  }
  for (uint32_t index = 0; index < live_in->count; index++) {
    uint32_t value = live_in->items[index];
    candidates[index] = (struct resident){next_use(spiller, value), value};
    demand -= candidates[index].next_use >= LOOP_EXIT_DISTANCE ? size_of(spiller, value) : 0;
  }
  qsort(candidates, live_in->count, sizeof *candidates, compare_next_use);
  for (uint32_t index = 0; index < live_in->count; index++) {
    uint32_t value = candidates[index].value;
    uint32_t size = size_of(spiller, value);
    if (candidates[index].next_use >= LOOP_EXIT_DISTANCE) {
      if (!spiller->values[value].count || demand + size > spiller->limit) {
        continue;
      }
      demand += size;
    }
    if (spiller->used + size <= spiller->limit) {
      admit(spiller, value);
    }
  }
}

static void count_residents(struct spiller *spiller, const struct machine_block *block,
                            int change) {
  VECTOR_EACH (value, &spiller->exit_residents[block->index]) {
    spiller->values[*value].count += change;
  }
}

static void enter_block(struct spiller *spiller) {
  const struct machine_block *block = spiller->block;
  const machine_block_vector *predecessors = &block->edges[spiller->liveness->graph].predecessors;
  const index_vector *live_in = &spiller->liveness->live_in[block->index];
  VECTOR_EACH (predecessor, predecessors) {
    count_residents(spiller, *predecessor, 1);
  }
  if (block->loop && block->loop->start == block->index) {
    enter_loop(spiller, live_in);
  } else {
    VECTOR_EACH (value, live_in) {
      if (spiller->values[*value].count == predecessors->count) {
        admit(spiller, *value);
      }
    }
  }
  VECTOR_EACH (predecessor, predecessors) {
    count_residents(spiller, *predecessor, -1);
  }
}

static index_vector list_residents(struct spiller *spiller) {
  uint32_t count = spiller->residents.count;
  index_vector list = {ARENA_ARRAY(spiller->scratch, uint32_t, count), count, count};
  for (uint32_t index = 0; index < count; index++) {
    list.items[index] = spiller->residents.items[index].value;
  }
  return list;
}

// Only a loop's header can start with a value that a predecessor has not got.
static void reload_on_edges(struct spiller *spiller, const struct machine_block *header) {
  VECTOR_EACH (predecessor, &header->edges[spiller->liveness->graph].predecessors) {
    count_residents(spiller, *predecessor, 1);
    VECTOR_EACH (value, &spiller->entry_residents[header->index]) {
      if (!spiller->values[*value].count) {
        reload(spiller, machine_cursor_at_end(spiller->function, *predecessor), *value);
      }
    }
    count_residents(spiller, *predecessor, -1);
  }
}

const bool *machine_insert_reloads(const struct machine_liveness *liveness, uint32_t limit) {
  struct machine_function *function = liveness->function;
  struct arena *scratch = &function->context->scratch;
  struct spiller spiller = {
      .liveness = liveness,
      .function = function,
      .scratch = scratch,
      .limit = limit,
      .values = ARENA_ARRAY(scratch, struct value_state, function->values.count + 1),
      .block_start = ARENA_ARRAY(scratch, uint32_t, function->blocks.count + 1),
      .entry_residents = ARENA_ARRAY(scratch, index_vector, function->blocks.count),
      .exit_residents = ARENA_ARRAY(scratch, index_vector, function->blocks.count),
      .needs_slot = ARENA_ARRAY(scratch, bool, function->values.count),
  };
  list_uses(&spiller);
  MACHINE_EACH_BLOCK (block, function) {
    if (!machine_is_in_graph(block, liveness->graph)) {
      continue;
    }
    spiller.block = block;
    spiller.position = spiller.block_start[block->index];
    enter_block(&spiller);
    if (block->loop && block->loop->start == block->index) {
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
    if (spiller.entry_residents[block->index].count) {
      reload_on_edges(&spiller, block);
    }
  }
  return spiller.needs_slot;
}
