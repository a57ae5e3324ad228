// Places s_waitcnt before the first use of what a load brings, in one pass over the listing.
//
// Each counter numbers its operations, and a register remembers the number of the one that will
// write it. Where paths meet, a register keeps the smaller count of operations issued after it.
// A branch back first waits for the loads that its loop started, so a loop's start need not be
// visited twice: what was pending on entry only gets older. Calls and returns wait for all loads.
#include "backend/amdgpu/passes.h"

// Stands for the scalar loads of memory that a vector store might change before they read it.
enum { SCALAR_READS = AMDGPU_CODE_COUNT, ENTRY_COUNT };

struct entry {
  uint32_t number; // 0 if nothing is pending
  uint32_t step;   // where it was issued; the latest one, after paths meet
};

struct counter {
  struct entry entries[ENTRY_COUNT];
  uint16_t listed[ENTRY_COUNT]; // the entries whose number is not 0
  uint32_t listed_count;
  uint32_t issued;
  bool is_busy; // anything at all may be outstanding, a store too
  bool is_out_of_order;
};

struct pending {
  uint16_t entry;
  uint32_t age;
  uint32_t step;
};

// A counter as one path brings it to a label.
struct arrival {
  struct arrival *next;
  struct pending *pending;
  uint32_t count;
  uint8_t counter;
  bool is_out_of_order;
};

struct tracker {
  struct arena *arena;
  struct counter counters[AMDGPU_COUNTER_COUNT];
  struct amdgpu_wait none;
  struct amdgpu_wait wait; // for the current step
};

static void set_entry(struct counter *counter, unsigned index, struct entry entry) {
  struct entry *old = &counter->entries[index];
  if (!old->number) {
    counter->listed[counter->listed_count++] = index;
  }
  *old =
      (struct entry){.number = MAX(old->number, entry.number), .step = MAX(old->step, entry.step)};
}

// All but the last `count` operations are done.
static void retire(struct counter *counter, uint32_t count) {
  uint32_t kept = 0;
  for (uint32_t index = 0; index < counter->listed_count; index++) {
    struct entry *entry = &counter->entries[counter->listed[index]];
    if (counter->issued - entry->number < count) {
      counter->listed[kept++] = counter->listed[index];
    } else {
      *entry = (struct entry){0};
    }
  }
  counter->listed_count = kept;
  counter->is_busy &= count > 0;
  counter->is_out_of_order &= count > 0;
}

static void wait_for(struct tracker *tracker, unsigned index, unsigned entry) {
  const struct counter *counter = &tracker->counters[index];
  if (counter->entries[entry].number) {
    uint32_t age = counter->is_out_of_order ? 0 : counter->issued - counter->entries[entry].number;
    tracker->wait.counts[index] =
        MIN(tracker->wait.counts[index], MIN(age, tracker->none.counts[index] - 1U));
  }
}

static void wait_for_operand(struct tracker *tracker, unsigned index,
                             struct amdgpu_operand operand) {
  for (unsigned position = 0; position < operand.size; position++) {
    wait_for(tracker, index, operand.code + position);
  }
}

static void find_wait(struct tracker *tracker, const struct target *target,
                      const struct amdgpu_step *step, uint32_t position) {
  const struct amdgpu_instruction *instruction = &step->instruction;
  bool leaves = step->returns || instruction->opcode == AMDGPU_S_CALL_B64;
  uint32_t flushed_from = leaves ? 0 : step->branch_target;
  struct amdgpu_registers registers;
  registers.count = 0;
  tracker->wait = tracker->none;
  for (unsigned index = 0; index < AMDGPU_COUNTER_COUNT; index++) {
    const struct counter *counter = &tracker->counters[index];
    if (step->is_absent && counter->is_busy) {
      tracker->wait.counts[index] = amdgpu_wait_of(target, instruction).counts[index];
    }
    if (counter->listed_count == 0) {
      continue;
    }
    if (registers.count == 0) {
      amdgpu_list_registers(instruction, &registers);
    }
    for (unsigned item = 0; item < registers.count; item++) {
      wait_for_operand(tracker, index, registers.items[item]);
    }
    if (amdgpu_is_vector_memory(instruction->format) && instruction->format != AMDGPU_SCRATCH &&
        amdgpu_has(instruction->opcode, AMDGPU_STORES | AMDGPU_ATOMIC)) {
      wait_for(tracker, index, SCALAR_READS);
    }
    for (uint32_t item = 0; item < counter->listed_count && flushed_from <= position; item++) {
      if (counter->entries[counter->listed[item]].step >= flushed_from) {
        wait_for(tracker, index, counter->listed[item]);
      }
    }
  }
}

static void issue(struct counter *counter, const struct amdgpu_instruction *instruction,
                  const struct amdgpu_note *note, uint32_t position) {
  struct entry entry = {.number = ++counter->issued, .step = position};
  counter->is_busy = true;
  for (unsigned index = 0; index < instruction->destination.size; index++) {
    set_entry(counter, instruction->destination.code + index, entry);
  }
  if (instruction->format == AMDGPU_SMEM && note->reads_writable_memory) {
    set_entry(counter, SCALAR_READS, entry);
  }
}

static void depart(struct tracker *tracker, unsigned index, struct arrival **arrivals) {
  const struct counter *counter = &tracker->counters[index];
  if (!counter->is_busy) {
    return;
  }
  struct arrival *arrival = ARENA_NEW(tracker->arena, struct arrival);
  *arrival = (struct arrival){
      .next = *arrivals,
      .pending = ARENA_ARRAY(tracker->arena, struct pending, counter->listed_count),
      .count = counter->listed_count,
      .counter = index,
      .is_out_of_order = counter->is_out_of_order};
  for (uint32_t position = 0; position < counter->listed_count; position++) {
    struct entry entry = counter->entries[counter->listed[position]];
    arrival->pending[position] = (struct pending){.entry = counter->listed[position],
                                                  .age = counter->issued - entry.number,
                                                  .step = entry.step};
  }
  *arrivals = arrival;
}

// `issued` never falls, so it exceeds any age from an earlier branch.
static void arrive(struct tracker *tracker, const struct arrival *arrival) {
  struct counter *counter = &tracker->counters[arrival->counter];
  counter->is_busy = true;
  counter->is_out_of_order |= arrival->is_out_of_order;
  for (uint32_t index = 0; index < arrival->count; index++) {
    struct pending pending = arrival->pending[index];
    set_entry(counter, pending.entry,
              (struct entry){.number = counter->issued - pending.age, .step = pending.step});
  }
}

// Notes the wait that was found for the step, and counts what the step issues.
static void pass_step(struct tracker *tracker, const struct target *target,
                      const struct amdgpu_step *step, struct amdgpu_note *note, uint32_t position,
                      struct arrival **arrivals) {
  note->wait = tracker->wait;
  struct amdgpu_counter_use use = amdgpu_counter_use(target, &step->instruction);
  for (unsigned index = 0; index < AMDGPU_COUNTER_COUNT; index++) {
    struct counter *counter = &tracker->counters[index];
    if (note->wait.counts[index] != tracker->none.counts[index]) {
      *(index == AMDGPU_VS_COUNTER ? &note->waits_for_stores : &note->waits) = true;
      retire(counter, note->wait.counts[index]);
    }
    counter->is_busy |= note->callee != NULL;
    if (use.counters >> index & 1) {
      issue(counter, &step->instruction, note, position);
      counter->is_out_of_order |= use.out_of_order;
    }
    if (step->branch_target > position && step->branch_target != AMDGPU_NO_STEP) {
      depart(tracker, index, &arrivals[step->branch_target]);
    }
    if (amdgpu_has(step->instruction.opcode, AMDGPU_ENDS_FLOW)) {
      retire(counter, 0);
    }
  }
}

void amdgpu_insert_waits(struct amdgpu_compilation *compilation) {
  struct arena *scratch = &compilation->context->scratch;
  struct arena_mark mark = arena_mark(scratch);
  const struct target *target = compilation->target;
  const struct amdgpu_step *steps = compilation->steps.items;
  uint32_t count = compilation->steps.count;
  struct arrival **arrivals = ARENA_ARRAY(scratch, struct arrival *, count);
  bool *starts_loop = ARENA_ARRAY(scratch, bool, count);
  struct tracker *tracker = ARENA_NEW(scratch, struct tracker);
  tracker->arena = scratch;
  tracker->none = amdgpu_no_wait(target);
  for (uint32_t position = 0; position < count; position++) {
    if (steps[position].branch_target <= position) {
      starts_loop[steps[position].branch_target] = true;
    }
  }
  for (uint32_t position = 0; position < count; position++) {
    const struct amdgpu_step *step = &steps[position];
    struct amdgpu_note *note = &compilation->notes.items[position];
    for (const struct arrival *arrival = arrivals[position]; arrival; arrival = arrival->next) {
      arrive(tracker, arrival);
    }
    for (unsigned index = 0; index < AMDGPU_COUNTER_COUNT; index++) {
      tracker->counters[index].is_busy |= starts_loop[position];
    }
    find_wait(tracker, target, step, position);
    pass_step(tracker, target, step, note, position, arrivals);
  }
  arena_rewind(scratch, mark);
}
