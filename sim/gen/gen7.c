// Where Ivy Bridge and Haswell compute differently from later generations. Most of it is said by
// rewriting an instruction as the later one that does the same.
#include "sim/gen/machine.h"

// Only the low word of a dword in source 1 is multiplied by.
static const char *narrow_factor(struct gen_operand *factor) {
  if (factor->type != GEN_TYPE_D && factor->type != GEN_TYPE_UD) {
    return NULL;
  }
  if (factor->negate || factor->absolute) {
    return "the manual does not say whether a modifier acts before a factor is cut to 16 bits";
  }
  factor->type = GEN_TYPE_UW;
  if (factor->file == GEN_FILE_IMMEDIATE) {
    factor->immediate &= UINT16_MAX;
    return NULL;
  }
  factor->stride *= 2;
  factor->vertical_stride *= factor->vertical_stride == GEN_STRIDE_PER_ROW ? 1 : 2;
  return NULL;
}

const char *sim_gen7_rewrite(struct gen_instruction *instruction) {
  // Beignet numbers the null register of an instruction's second half as it would any other.
  struct gen_operand *destination = &instruction->destination;
  if (destination->file == GEN_FILE_ARCHITECTURE && destination->number < GEN_ARF_ADDRESS) {
    destination->number = GEN_ARF_NULL;
  }
  switch (instruction->opcode) {
  case GEN_F32TO16:
    instruction->opcode = GEN_MOV;
    instruction->destination.type = GEN_TYPE_HF;
    return NULL;
  case GEN_F16TO32:
    instruction->opcode = GEN_MOV;
    instruction->sources[0].type = GEN_TYPE_HF;
    return NULL;
  case GEN_MUL:
    return narrow_factor(&instruction->sources[1]);
  default:
    return NULL;
  }
}

static const struct sim_gen_operation *
run_control_write(struct sim_gen_machine *machine, const struct sim_gen_operation *operation) {
  sim_gen_run_lanes(machine, operation);
  if (sim_gen_dword(machine->registers + SIM_GEN_CONTROL, 0) &
      (GEN_CONTROL_FLOAT_DENORMALS | GEN_CONTROL_HALF_DENORMALS)) {
    sim_fault(machine->thread, SIM_NO_LANE,
              "cr0 has no bit that keeps float or half denormals on %s",
              machine->code->target->name);
  }
  return operation + 1;
}

// Ivy Bridge's jmpi reaches only 256 KiB, and arithmetic on ip goes further.
static const struct sim_gen_operation *run_ip_write(struct sim_gen_machine *machine,
                                                    const struct sim_gen_operation *operation) {
  if (!sim_gen_mask(machine, operation)) {
    return operation + 1;
  }
  sim_gen_run_lanes(machine, operation);
  return sim_gen_jump_to(machine, sim_gen_dword(machine->registers + SIM_GEN_IP, 0));
}

sim_gen_handler *sim_gen7_handler(const struct gen_instruction *instruction) {
  const struct gen_operand *destination = &instruction->destination;
  if (destination->file == GEN_FILE_ARCHITECTURE && destination->number == GEN_ARF_CONTROL) {
    return run_control_write;
  }
  if (destination->file == GEN_FILE_ARCHITECTURE && destination->number == GEN_ARF_IP) {
    return run_ip_write;
  }
  // A minus sign is arithmetic here, and the fast handlers take it for a not.
  bool negates = instruction->sources[0].negate || instruction->sources[1].negate;
  return gen_is_logic(instruction->opcode) && negates ? sim_gen_run_lanes : NULL;
}
