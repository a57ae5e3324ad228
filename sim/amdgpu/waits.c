// Catches the use of a register before the s_waitcnt that guarantees its load.
//
// A load marks its destination as outstanding. A wait clears only what it proves complete on any
// hardware: with a count of zero everything on that counter, and otherwise the operations that
// finish in order and have at least that many such operations behind them.
#include "sim/amdgpu/wave.h"

enum { FIRST_VECTOR_WORD = AMDGPU_VGPR0 / 64 };

static bool is_register(struct amdgpu_operand operand) {
  return amdgpu_is_vgpr(operand.code) ||
         (amdgpu_is_scalar_register(operand.code) && operand.code != AMDGPU_NULL);
}

static void touch(struct operation *operation, struct amdgpu_operand operand) {
  uint64_t *touched =
      amdgpu_is_vgpr(operand.code) ? &operation->touched_vectors : &operation->touched_scalars;
  for (unsigned index = 0; index < operand.size && is_register(operand); index++) {
    *touched |= UINT64_C(1) << (operand.code + index) % 64;
  }
}

void sim_amdgpu_note_touched(const struct target *target, struct operation *operation) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  touch(operation, instruction->destination);
  touch(operation, instruction->carry);
  touch(operation, amdgpu_implied_operand(target, instruction));
  for (unsigned index = 0; index < AMDGPU_SOURCE_COUNT; index++) {
    touch(operation, instruction->sources[index]);
  }
}

static noreturn void fault_early(const struct wave *wave, const struct operation *operation,
                                 unsigned code, const char *verb) {
  const struct pending_result *result = &wave->outstanding.results[code];
  const char *counter = result->use.counters >> AMDGPU_VM_COUNTER & 1 ? "vmcnt" : "lgkmcnt";
  sim_fault(wave->thread, SIM_NO_LANE,
            "missing s_waitcnt %s: '%s' %s %c%u before '%s' at offset 0x%x is known to fill it",
            counter, sim_amdgpu_describe(wave, operation), verb,
            amdgpu_is_agpr(code)   ? 'a'
            : amdgpu_is_vgpr(code) ? 'v'
                                   : 's',
            code % AMDGPU_VGPR0,
            sim_amdgpu_describe(wave, sim_amdgpu_find_operation(wave->kernel, result->offset)),
            result->offset);
}

// `follows` is how a load that overwrites the operand is counted, and otherwise empty.
static void check_operand(const struct wave *wave, const struct operation *operation,
                          struct amdgpu_operand operand, const char *verb,
                          struct amdgpu_counter_use follows) {
  const struct outstanding *outstanding = &wave->outstanding;
  for (unsigned code = operand.code; is_register(operand) && code < operand.code + operand.size;
       code++) {
    if (outstanding->registers[code / 64] >> code % 64 & 1) {
      if (!amdgpu_results_are_ordered(outstanding->results[code].use, follows)) {
        fault_early(wave, operation, code, verb);
      }
    }
  }
}

static void check_single(const struct wave *wave, const struct operation *operation) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  struct amdgpu_counter_use none = {0};
  for (unsigned index = 0; index < AMDGPU_SOURCE_COUNT; index++) {
    check_operand(wave, operation, instruction->sources[index], "reads", none);
  }
  check_operand(wave, operation, amdgpu_implied_operand(wave->kernel->target, instruction), "reads",
                none);
  check_operand(wave, operation, instruction->carry, "writes", none);
  bool is_alu =
      amdgpu_is_scalar_alu(instruction->format) || amdgpu_is_vector_alu(instruction->format);
  check_operand(wave, operation, instruction->destination, "writes",
                is_alu ? none : operation->transfer.counter_use);
}

void sim_amdgpu_check_operands(const struct wave *wave, const struct operation *operation) {
  if (operation->instruction.format == AMDGPU_VOPD) {
    check_single(wave, &operation->halves[0]);
    check_single(wave, &operation->halves[1]);
  } else {
    check_single(wave, operation);
  }
}

void sim_amdgpu_check_read(const struct wave *wave, const struct operation *operation,
                           unsigned code) {
  check_operand(wave, operation, (struct amdgpu_operand){.code = code, .size = 1}, "reads",
                (struct amdgpu_counter_use){0});
}

void sim_amdgpu_issue(struct wave *wave, const struct operation *operation) {
  struct outstanding *outstanding = &wave->outstanding;
  struct pending_result result = {.use = operation->transfer.counter_use,
                                  .offset = operation->offset};
  for (unsigned counter = 0; counter < AMDGPU_COUNTER_COUNT; counter++) {
    outstanding->issued[counter] += result.use.counters >> counter & !result.use.out_of_order;
    result.tickets[counter] = outstanding->issued[counter];
  }
  struct amdgpu_operand filled = operation->instruction.destination;
  for (unsigned code = filled.code; is_register(filled) && code < filled.code + filled.size;
       code++) {
    uint64_t bit = UINT64_C(1) << code % 64;
    outstanding->registers[code / 64] |= bit;
    *(amdgpu_is_vgpr(code) ? &outstanding->vectors : &outstanding->scalars) |= bit;
    outstanding->results[code] = result;
  }
}

static bool is_complete(const struct outstanding *outstanding, struct pending_result *result,
                        struct amdgpu_wait wait) {
  for (unsigned counter = 0; counter < AMDGPU_COUNTER_COUNT; counter++) {
    uint32_t behind = outstanding->issued[counter] - result->tickets[counter];
    if (wait.counts[counter] <= (result->use.out_of_order ? 0 : behind)) {
      result->use.counters &= ~(1U << counter);
    }
  }
  return result->use.counters == 0;
}

void sim_amdgpu_wait(struct wave *wave, const struct operation *operation) {
  struct outstanding *outstanding = &wave->outstanding;
  struct amdgpu_wait wait = operation->wait;
  outstanding->scalars = outstanding->vectors = 0;
  for (unsigned word = 0; word < ARRAY_LENGTH(outstanding->registers); word++) {
    EACH_LANE_OF (bit, outstanding->registers[word]) {
      if (is_complete(outstanding, &outstanding->results[word * 64 + bit], wait)) {
        outstanding->registers[word] &= ~(UINT64_C(1) << bit);
      }
    }
    *(word < FIRST_VECTOR_WORD ? &outstanding->scalars : &outstanding->vectors) |=
        outstanding->registers[word];
  }
}
