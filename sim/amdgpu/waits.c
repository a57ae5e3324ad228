// Catches the use of a register before the s_waitcnt that guarantees its load.
//
// A load is outstanding from its issue. A wait clears only what it proves complete on any
// hardware: with a count of zero everything on that counter, and otherwise the operations that
// finish in order and have at least that many such operations behind them.
#include "sim/amdgpu/wave.h"

static bool is_register(struct amdgpu_operand operand) {
  return amdgpu_is_vgpr(operand.code) ||
         (amdgpu_is_scalar_register(operand.code) && operand.code != AMDGPU_NULL);
}

static uint64_t fold(struct amdgpu_operand operand) {
  uint64_t bits = is_register(operand) ? low_bits(operand.size) : 0;
  return bits << operand.code % 64 | bits >> (-operand.code & 63);
}

static void touch(struct operation *operation, struct amdgpu_operand operand) {
  *(amdgpu_is_vgpr(operand.code) ? &operation->touched_vectors : &operation->touched_scalars) |=
      fold(operand);
}

void sim_amdgpu_note_touched(const struct target *target, struct operation *operation) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  touch(operation, instruction->destination);
  touch(operation, instruction->carry);
  touch(operation, amdgpu_implied_operand(target, instruction));
  for (unsigned index = 0; index < AMDGPU_SOURCE_COUNT; index++) {
    touch(operation, instruction->sources[index]);
  }
  if (amdgpu_is_memory(instruction->format)) {
    operation->transfer.filled = fold(instruction->destination);
  }
}

// `follows` is how a load that overwrites the operand is counted, and otherwise empty.
static void check_operand(const struct wave *wave, const struct operation *operation,
                          const struct pending_load *load, struct amdgpu_operand operand,
                          const char *verb, struct amdgpu_counter_use follows) {
  struct amdgpu_operand filled = load->operation->instruction.destination;
  unsigned code = MAX(operand.code, filled.code);
  if (code >= operand.code + operand.size || code >= filled.code + filled.size ||
      !is_register(operand)) {
    return;
  }
  if (amdgpu_results_are_ordered(load->operation->transfer.counter_use, follows)) {
    return;
  }
  sim_fault(wave->thread, SIM_NO_LANE,
            "missing s_waitcnt %s: '%s' %s %c%u before '%s' at offset 0x%x is known to fill it",
            load->counters >> AMDGPU_VM_COUNTER & 1 ? "vmcnt" : "lgkmcnt",
            sim_amdgpu_describe(wave, operation), verb,
            amdgpu_is_agpr(code)   ? 'a'
            : amdgpu_is_vgpr(code) ? 'v'
                                   : 's',
            code % AMDGPU_VGPR0, sim_amdgpu_describe(wave, load->operation),
            load->operation->offset);
}

static void check_against(const struct wave *wave, const struct operation *operation,
                          const struct pending_load *load) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  struct amdgpu_counter_use none = {0};
  for (unsigned index = 0; index < AMDGPU_SOURCE_COUNT; index++) {
    check_operand(wave, operation, load, instruction->sources[index], "reads", none);
  }
  check_operand(wave, operation, load, amdgpu_implied_operand(wave->kernel->target, instruction),
                "reads", none);
  check_operand(wave, operation, load, instruction->carry, "writes", none);
  check_operand(wave, operation, load, instruction->destination, "writes",
                amdgpu_is_memory(instruction->format) ? operation->transfer.counter_use : none);
}

#define EACH_PENDING_LOAD(load, wave)                                                              \
  for (const struct pending_load *(load) = (wave)->outstanding.loads;                              \
       (load) < (wave)->outstanding.loads + (wave)->outstanding.count; (load)++)

void sim_amdgpu_check_operands(const struct wave *wave, const struct operation *operation) {
  EACH_PENDING_LOAD (load, wave) {
    if (!(load->operation->transfer.filled &
          (operation->touched_scalars | operation->touched_vectors))) {
      continue;
    }
    if (operation->instruction.format == AMDGPU_VOPD) {
      check_against(wave, &operation->halves[0], load);
      check_against(wave, &operation->halves[1], load);
    } else {
      check_against(wave, operation, load);
    }
  }
}

void sim_amdgpu_check_read(const struct wave *wave, const struct operation *operation,
                           unsigned code) {
  if (wave->outstanding.vectors >> code % 64 & 1) {
    EACH_PENDING_LOAD (load, wave) {
      check_operand(wave, operation, load, (struct amdgpu_operand){.code = code, .size = 1},
                    "reads", (struct amdgpu_counter_use){0});
    }
  }
}

static void mark(struct outstanding *outstanding, const struct operation *load) {
  *(amdgpu_is_vgpr(load->destination) ? &outstanding->vectors : &outstanding->scalars) |=
      load->transfer.filled;
}

static void retire(struct outstanding *outstanding, struct amdgpu_wait wait) {
  uint32_t kept = 0;
  outstanding->scalars = outstanding->vectors = 0;
  for (uint32_t index = 0; index < outstanding->count; index++) {
    const struct pending_load *load = &outstanding->loads[index];
    bool is_in_order = !load->operation->transfer.counter_use.out_of_order;
    unsigned counters = load->counters;
    for (unsigned counter = 0; counter < RESULT_COUNTERS; counter++) {
      uint32_t behind = is_in_order ? outstanding->issued[counter] - load->tickets[counter] : 0;
      counters &= ~((unsigned)(wait.counts[counter] <= behind) << counter);
    }
    if (counters) {
      mark(outstanding, load->operation);
      outstanding->loads[kept] = *load;
      outstanding->loads[kept++].counters = counters;
    }
  }
  outstanding->count = kept;
}

void sim_amdgpu_issue(struct wave *wave, const struct operation *operation) {
  struct outstanding *outstanding = &wave->outstanding;
  struct amdgpu_counter_use use = operation->transfer.counter_use;
  struct pending_load *load = &outstanding->loads[outstanding->count];
  for (unsigned counter = 0; counter < RESULT_COUNTERS; counter++) {
    outstanding->issued[counter] += use.counters >> counter & !use.out_of_order;
    load->tickets[counter] = outstanding->issued[counter];
  }
  if (!operation->transfer.filled) {
    return;
  }
  load->operation = operation;
  load->counters = use.counters;
  mark(outstanding, operation);
  // The hardware itself waits when a counter is at its highest.
  if (++outstanding->count == MOST_PENDING_LOADS) {
    retire(outstanding, amdgpu_no_wait(wave->kernel->target));
  }
}

void sim_amdgpu_wait(struct wave *wave, const struct operation *operation) {
  retire(&wave->outstanding, operation->wait);
}
