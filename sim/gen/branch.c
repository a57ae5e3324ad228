// Control flow. The hardware keeps an instruction pointer for each channel, and a channel is
// enabled when the thread's pointer equals its own. Here a channel that leaves is instead recorded
// at the operation where it goes on, which is called a meeting. As on the hardware, a jump that
// passes a meeting leaves its channels waiting.
#include "sim/gen/machine.h"

static uint32_t channels_of(const struct sim_gen_operation *operation) {
  return operation->lanes << operation->first_channel;
}

// The enabled channels whose predicate holds.
static uint32_t chosen(const struct sim_gen_machine *machine,
                       const struct sim_gen_operation *operation) {
  return machine->enabled & channels_of(operation) &
         sim_gen_predicate(machine, operation) << operation->first_channel;
}

static void wait_at(struct sim_gen_machine *machine, const struct sim_gen_operation *meeting,
                    uint32_t channels) {
  machine->enabled &= ~channels;
  machine->waiting[meeting->meeting] |= channels;
}

static const struct sim_gen_operation *go_to(struct sim_gen_machine *machine,
                                             const struct sim_gen_operation *target) {
  machine->scoreboard.retired = machine->scoreboard.issued;
  if (sim_turn_is_over(machine->thread)) {
    machine->stop = SIM_STOP_YIELD;
    machine->resume = target;
    return NULL;
  }
  return target;
}

// Jumps only if the next instruction would have none of this one's channels.
static const struct sim_gen_operation *run_join(struct sim_gen_machine *machine,
                                                const struct sim_gen_operation *operation) {
  const struct sim_gen_operation *next = operation + 1;
  uint32_t channels = machine->enabled | (machine->waiting[next->meeting] & machine->call_mask);
  return channels & channels_of(operation) ? next : go_to(machine, operation->branch.jump);
}

// if, and a forward goto before Gen10: the channels whose predicate fails are the ones that leave.
static const struct sim_gen_operation *run_if(struct sim_gen_machine *machine,
                                              const struct sim_gen_operation *operation) {
  wait_at(machine, operation->branch.rejoin,
          machine->enabled & channels_of(operation) & ~chosen(machine, operation));
  return run_join(machine, operation);
}

// else, break, cont, halt and later forward gotos.
static const struct sim_gen_operation *run_leave(struct sim_gen_machine *machine,
                                                 const struct sim_gen_operation *operation) {
  wait_at(machine, operation->branch.rejoin, chosen(machine, operation));
  return run_join(machine, operation);
}

// while and a backward goto.
static const struct sim_gen_operation *run_repeat(struct sim_gen_machine *machine,
                                                  const struct sim_gen_operation *operation) {
  uint32_t repeating = chosen(machine, operation);
  if (!repeating) {
    return run_join(machine, operation);
  }
  wait_at(machine, operation + 1, machine->enabled & channels_of(operation) & ~repeating);
  return go_to(machine, operation->branch.rejoin);
}

static unsigned register_offset(const struct gen_operand *operand) {
  return operand->number * GEN_REGISTER_SIZE + operand->offset;
}

static const struct sim_gen_operation *computed_target(const struct sim_gen_machine *machine,
                                                       int64_t offset) {
  uint32_t index = gen_index_at(machine->code->listing, offset);
  if (index == GEN_NO_INDEX) {
    sim_fault(machine->thread, SIM_NO_LANE,
              "jump to offset %lld, where no instruction of the kernel starts", (long long)offset);
  }
  return &machine->code->operations[index];
}

const struct sim_gen_operation *sim_gen_jump_to(struct sim_gen_machine *machine, int64_t offset) {
  return go_to(machine, computed_target(machine, offset));
}

// A distance in a register counts from the end of a jmpi before Gen12, and else from the start.
static const struct sim_gen_operation *target_of(const struct sim_gen_machine *machine,
                                                 const struct sim_gen_operation *operation) {
  if (operation->branch.jump) {
    return operation->branch.jump;
  }
  const struct gen_instruction *instruction = operation->instruction;
  bool is_from_end = instruction->opcode == GEN_JMPI && machine->code->target->generation < 120;
  int64_t origin = instruction->opcode == GEN_CALLA ? 0 : operation[is_from_end].offset;
  const uint8_t *distance = machine->registers + register_offset(&instruction->sources[0]);
  int64_t unit = machine->code->target->generation == 70 ? GEN_COMPACT_SIZE : 1;
  return computed_target(machine, origin + (int32_t)sim_gen_dword(distance, 0) * unit);
}

static const struct sim_gen_operation *run_jump(struct sim_gen_machine *machine,
                                                const struct sim_gen_operation *operation) {
  return sim_gen_predicate(machine, operation) & 1 ? go_to(machine, target_of(machine, operation))
                                                   : operation + 1;
}

// Under NoMask the whole thread calls or returns, on its first lane's predicate.
static uint32_t transferring(const struct sim_gen_machine *machine,
                             const struct sim_gen_operation *operation) {
  if (operation->forced) {
    return sim_gen_predicate(machine, operation) & 1 ? machine->enabled : 0;
  }
  return chosen(machine, operation);
}

static const struct sim_gen_operation *run_call(struct sim_gen_machine *machine,
                                                const struct sim_gen_operation *operation) {
  uint32_t calling = transferring(machine, operation);
  if (!calling) {
    return operation + 1;
  }
  const struct sim_gen_operation *target = target_of(machine, operation);
  uint8_t *link = machine->registers + register_offset(&operation->instruction->destination);
  sim_gen_set_dword(link, 0, operation[1].offset);
  sim_gen_set_dword(link, 1, machine->call_mask);
  wait_at(machine, operation + 1, machine->enabled & ~calling);
  machine->call_mask = calling;
  return go_to(machine, target);
}

static const struct sim_gen_operation *run_return(struct sim_gen_machine *machine,
                                                  const struct sim_gen_operation *operation) {
  uint32_t returning = transferring(machine, operation);
  if (!returning) {
    return operation + 1;
  }
  const uint8_t *link = machine->registers + register_offset(&operation->instruction->sources[0]);
  const struct sim_gen_operation *target = computed_target(machine, sim_gen_dword(link, 0));
  if (!target->meeting) {
    sim_fault(machine->thread, SIM_NO_LANE, "return to offset 0x%x, which follows no call",
              target->offset);
  }
  wait_at(machine, target, returning);
  machine->call_mask &= ~returning;
  if (machine->call_mask) {
    return operation + 1;
  }
  machine->call_mask = sim_gen_dword(link, 1);
  return go_to(machine, target);
}

static struct sim_gen_operation *meet_at(struct sim_gen_code *code,
                                         struct sim_gen_operation *operation) {
  if (!operation->meeting) {
    operation->meeting = ++code->meeting_count;
  }
  return operation;
}

static bool holds_two_dwords(const struct gen_operand *operand) {
  return operand->file == GEN_FILE_GENERAL &&
         register_offset(operand) + 2 * sizeof(uint32_t) <= SIM_GEN_GENERAL_SIZE;
}

static const char *plan_transfer(struct sim_gen_code *code, struct sim_gen_operation *operation) {
  const struct gen_instruction *instruction = operation->instruction;
  enum gen_opcode opcode = instruction->opcode;
  operation->run = opcode == GEN_JMPI ? run_jump : opcode == GEN_RET ? run_return : run_call;
  if (operation->run == run_call) {
    if (!holds_two_dwords(&instruction->destination)) {
      return "a call links through general registers";
    }
    meet_at(code, operation + 1);
  }
  if (gen_source_count(instruction)) {
    return holds_two_dwords(&instruction->sources[0]) ? NULL
                                                      : "its target is not in a general register";
  }
  operation->branch.jump =
      &code->operations[gen_jump_index(code->listing, operation - code->operations)];
  return NULL;
}

const char *sim_gen_plan_branch(struct sim_gen_code *code, struct sim_gen_operation *operation) {
  const struct gen_instruction *instruction = operation->instruction;
  enum gen_opcode opcode = instruction->opcode;
  enum gen_form form = gen_opcodes[opcode].form;
  if (form != GEN_FORM_JUMP && form != GEN_FORM_JUMP_REJOIN) {
    return plan_transfer(code, operation);
  }
  uint32_t index = operation - code->operations;
  struct sim_gen_operation *jump = &code->operations[gen_jump_index(code->listing, index)];
  struct sim_gen_operation *rejoin = &code->operations[gen_rejoin_index(code->listing, index)];
  struct sim_gen_branch *branch = &operation->branch;
  branch->jump = jump;
  if (opcode == GEN_ENDIF || opcode == GEN_JOIN) {
    operation->run = run_join;
  } else if (opcode == GEN_IF && !instruction->branch_control) {
    operation->run = run_if;
    branch->rejoin = meet_at(code, jump);
  } else if (opcode == GEN_WHILE || (opcode == GEN_GOTO && instruction->branch_control)) {
    operation->run = run_repeat;
    branch->rejoin = rejoin;
    branch->jump = opcode == GEN_WHILE ? operation + 1 : jump;
    meet_at(code, operation + 1);
  } else if (opcode == GEN_BREAK) {
    // A break names the while, and its channels go on after it.
    if (rejoin->instruction->opcode != GEN_WHILE) {
      return "a break's second target is its loop's while";
    }
    operation->run = run_leave;
    branch->rejoin = meet_at(code, rejoin + 1);
  } else if (opcode == GEN_ELSE || opcode == GEN_CONT || opcode == GEN_HALT || opcode == GEN_GOTO) {
    if (opcode == GEN_GOTO && rejoin <= operation) {
      return "a goto that jumps backward sets branch control";
    }
    operation->run = opcode == GEN_GOTO && code->target->generation < 100 ? run_if : run_leave;
    branch->rejoin = meet_at(code, rejoin);
  } else {
    return "this kind of branch is not simulated";
  }
  return NULL;
}
