// Finds each use of a register that, on some path, comes before the wait that guarantees its load.
//
// The loads that may be outstanding flow forward to a fixed point. Each carries, for each counter,
// the fewest operations that may have been issued behind it. A wait retires only what it proves
// complete on any hardware. A callee is taken to return with nothing outstanding.
#include "isa/amdgpu/counters.h"
#include "isa/amdgpu/rules.h"
#include "support/bits.h"

struct load {
  uint32_t step;
  uint16_t code;
  struct amdgpu_counter_use use; // less the counters that have been waited for
  bool is_ordered;               // with a later load of its kind
  uint8_t behind[AMDGPU_COUNTER_COUNT];
};

struct label {
  VECTOR(struct load) loads;
  bool is_pending;
};

struct flow {
  struct arena *arena;
  const struct target *target;
  const struct amdgpu_step *steps;
  uint32_t count;
  struct label **labels; // by step
  uint32_t first_pending;
  uint32_t *awaited;
  // At the current step.
  struct load loads[AMDGPU_CODE_COUNT];
  uint16_t places[AMDGPU_CODE_COUNT]; // in `loads`, plus 1
  unsigned load_count;
};

static void put(struct flow *flow, struct load load) {
  if (!flow->places[load.code]) {
    flow->places[load.code] = ++flow->load_count;
  }
  flow->loads[flow->places[load.code] - 1] = load;
}

static void drop(struct flow *flow, unsigned index) {
  struct load last = flow->loads[--flow->load_count];
  flow->places[last.code] = index + 1;
  flow->places[flow->loads[index].code] = 0;
  flow->loads[index] = last;
}

static void drop_all(struct flow *flow) {
  while (flow->load_count) {
    drop(flow, 0);
  }
}

// Makes `load` stand for `other` too, and returns whether that changed it.
static bool widen(struct load *load, const struct load *other) {
  bool is_ordered =
      load->is_ordered && other->is_ordered && amdgpu_results_are_ordered(load->use, other->use);
  bool changes = is_ordered != load->is_ordered || (other->use.counters & ~load->use.counters) ||
                 other->use.out_of_order > load->use.out_of_order;
  load->is_ordered = is_ordered;
  // A load's place in a counter that it does not await means nothing.
  for (unsigned counter = 0; counter < AMDGPU_COUNTER_COUNT; counter++) {
    if (other->use.counters >> counter & 1 &&
        (!(load->use.counters >> counter & 1) || other->behind[counter] < load->behind[counter])) {
      load->behind[counter] = other->behind[counter];
      changes = true;
    }
  }
  load->use.counters |= other->use.counters;
  load->use.out_of_order |= other->use.out_of_order;
  return changes;
}

static void arrive(struct flow *flow, uint32_t step) {
  struct label *label = flow->labels[step];
  bool is_known[AMDGPU_CODE_COUNT] = {false};
  bool changes = false;
  VECTOR_EACH (load, &label->loads) {
    is_known[load->code] = true;
    changes |= flow->places[load->code] && widen(load, &flow->loads[flow->places[load->code] - 1]);
  }
  for (const struct load *load = flow->loads; load < flow->loads + flow->load_count; load++) {
    if (!is_known[load->code]) {
      VECTOR_PUSH(flow->arena, &label->loads, *load);
      changes = true;
    }
  }
  label->is_pending |= changes;
  flow->first_pending = changes ? MIN(flow->first_pending, step) : flow->first_pending;
}

static void retire(struct flow *flow, struct amdgpu_wait wait) {
  struct amdgpu_wait none = amdgpu_no_wait(flow->target);
  for (unsigned index = flow->load_count; index-- > 0;) {
    struct load *load = &flow->loads[index];
    for (unsigned counter = 0; counter < AMDGPU_COUNTER_COUNT; counter++) {
      if (wait.counts[counter] < none.counts[counter] &&
          wait.counts[counter] <= (load->use.out_of_order ? 0 : load->behind[counter])) {
        load->use.counters &= ~(1U << counter);
      }
    }
    if (!load->use.counters) {
      drop(flow, index);
    }
  }
}

static void issue(struct flow *flow, uint32_t step, struct amdgpu_counter_use use) {
  for (unsigned index = 0; !use.out_of_order && index < flow->load_count; index++) {
    for (unsigned counter = 0; counter < AMDGPU_COUNTER_COUNT; counter++) {
      uint8_t *behind = &flow->loads[index].behind[counter];
      *behind += (use.counters >> counter & 1) && *behind < 64;
    }
  }
  struct amdgpu_operand filled = flow->steps[step].instruction.destination;
  for (unsigned code = filled.code;
       code < MIN(filled.code + filled.size, AMDGPU_CODE_COUNT) && filled.code != AMDGPU_NULL;
       code++) {
    put(flow, (struct load){.step = step,
                            .code = code,
                            .use = use,
                            .is_ordered = amdgpu_results_are_ordered(use, use)});
  }
}

// `follows` is how a load that overwrites the operand is counted, and otherwise empty.
static void touch(struct flow *flow, uint32_t step, struct amdgpu_operand operand,
                  struct amdgpu_counter_use follows) {
  for (unsigned code = operand.code; code < MIN(operand.code + operand.size, AMDGPU_CODE_COUNT);
       code++) {
    const struct load *load = flow->places[code] ? &flow->loads[flow->places[code] - 1] : NULL;
    if (load && !(load->is_ordered && amdgpu_results_are_ordered(load->use, follows))) {
      flow->awaited[step] = load->step;
      drop(flow, flow->places[code] - 1); // one report is enough
    }
  }
}

static void take(struct flow *flow, uint32_t step) {
  struct amdgpu_instruction instruction = flow->steps[step].instruction;
  struct amdgpu_counter_use use = amdgpu_counter_use(flow->target, &instruction);
  if (flow->load_count) {
    if (use.counters) { // what a load keeps of its destination, it keeps in order
      touch(flow, step, instruction.destination, use);
      instruction.destination.size = 0;
    }
    struct amdgpu_registers registers;
    amdgpu_list_registers(&instruction, &registers);
    for (unsigned index = 0; index < registers.count; index++) {
      touch(flow, step, registers.items[index], (struct amdgpu_counter_use){0});
    }
    touch(flow, step, amdgpu_implied_operand(flow->target, &instruction),
          (struct amdgpu_counter_use){0});
  }
  if (use.counters) {
    issue(flow, step, use);
  } else if (instruction.format == AMDGPU_SOPP || instruction.format == AMDGPU_SOPK) {
    retire(flow, amdgpu_wait_of(flow->target, &instruction));
  }
}

// From a label to the next.
static void take_block(struct flow *flow, uint32_t start) {
  flow->labels[start]->is_pending = false;
  drop_all(flow);
  VECTOR_EACH (load, &flow->labels[start]->loads) {
    put(flow, *load);
  }
  for (uint32_t index = start; index < flow->count; index++) {
    const struct amdgpu_step *step = &flow->steps[index];
    if (index > start && flow->labels[index]) {
      arrive(flow, index);
      return;
    }
    take(flow, index);
    if (step->branch_target != AMDGPU_NO_STEP) {
      arrive(flow, step->branch_target);
    }
    enum amdgpu_opcode opcode = step->instruction.opcode;
    if (amdgpu_has(opcode, AMDGPU_ENDS_FLOW) || opcode == AMDGPU_S_CALL_B64 ||
        opcode == AMDGPU_S_SWAPPC_B64) {
      drop_all(flow);
    }
  }
}

uint32_t *amdgpu_find_missing_waits(struct arena *arena, const struct target *target,
                                    const struct amdgpu_step *steps, uint32_t count) {
  struct flow *flow = ARENA_NEW(arena, struct flow);
  flow->arena = arena;
  flow->target = target;
  flow->steps = steps;
  flow->count = count;
  flow->labels = ARENA_ARRAY(arena, struct label *, count + 1);
  flow->awaited = ARENA_ARRAY(arena, uint32_t, count + 1);
  for (uint32_t index = 0; index < count; index++) {
    flow->awaited[index] = AMDGPU_NO_STEP;
    uint32_t starts[] = {0, steps[index].branch_target};
    for (unsigned item = 0; item < ARRAY_LENGTH(starts); item++) {
      if (starts[item] != AMDGPU_NO_STEP && !flow->labels[starts[item]]) {
        flow->labels[starts[item]] = ARENA_NEW(arena, struct label);
        flow->labels[starts[item]]->is_pending = true;
      }
    }
  }
  // In sweeps, so that all loops advance together.
  while (flow->first_pending < count) {
    uint32_t index = flow->first_pending;
    for (flow->first_pending = count; index < count; index++) {
      if (flow->labels[index] && flow->labels[index]->is_pending) {
        take_block(flow, index);
      }
    }
  }
  return flow->awaited;
}
