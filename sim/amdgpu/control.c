// Branches, calls, barriers and the hardware registers.
#include "sim/amdgpu/wave.h"

enum {
  HARDWARE_MODE = 1,
  HARDWARE_MEMORY_BASES = 15,
  HARDWARE_SCRATCH_LOW = 20,
  HARDWARE_SCRATCH_HIGH,
  HARDWARE_CYCLES = 29
};
enum { INDEX_MASK = 0xff, INDEX_MODE_SHIFT = 12, INDEX_MODE_MASK = 0xf << INDEX_MODE_SHIFT };

static void stop(struct wave *wave, enum sim_stop reason) {
  wave->resume = wave->next;
  wave->next = NULL;
  wave->stop = reason;
}

static void jump(struct wave *wave, const struct operation *target) {
  wave->next = target;
  if (sim_turn_is_over(wave->thread)) {
    stop(wave, SIM_STOP_YIELD);
  }
}

#define BRANCHES(X)                                                                                \
  X(S_BRANCH, true)                                                                                \
  X(S_CBRANCH_SCC0, !wave->scalars[AMDGPU_SCC])                                                    \
  X(S_CBRANCH_SCC1, wave->scalars[AMDGPU_SCC])                                                     \
  X(S_CBRANCH_VCCZ, !(scalar_pair(wave, AMDGPU_VCC) & wave->all_lanes))                            \
  X(S_CBRANCH_VCCNZ, scalar_pair(wave, AMDGPU_VCC) & wave->all_lanes)                              \
  X(S_CBRANCH_EXECZ, !active_lanes(wave))                                                          \
  X(S_CBRANCH_EXECNZ, active_lanes(wave))

#define X(name, condition)                                                                         \
  static void execute_##name(struct wave *wave, const struct operation *operation) {               \
    if (condition) {                                                                               \
      jump(wave, operation->target);                                                               \
    }                                                                                              \
  }
BRANCHES(X)
#undef X

static void save_next_address(struct wave *wave, const struct operation *operation) {
  if (operation->instruction.destination.size) {
    set_scalar_pair(wave, operation->destination,
                    wave->kernel->segment_address + operation->offset +
                        operation->instruction.size);
  }
}

static void call(struct wave *wave, const struct operation *operation) {
  save_next_address(wave, operation);
  jump(wave, operation->target);
}

static void jump_to_address(struct wave *wave, const struct operation *operation) {
  uint64_t address = source_64(wave, &operation->sources[0]);
  const struct operation *target =
      sim_amdgpu_find_operation(wave->kernel, address - wave->kernel->segment_address);
  if (!target) {
    sim_fault(wave->thread, SIM_NO_LANE, "jump to address 0x%llx, where no instruction starts",
              (unsigned long long)address);
  }
  save_next_address(wave, operation);
  jump(wave, target);
}

static void end_program(struct wave *wave, const struct operation *operation) {
  (void)operation;
  stop(wave, SIM_STOP_END);
}

static void barrier(struct wave *wave, const struct operation *operation) {
  (void)operation;
  wave->time++;
  wave->thread->barrier_lanes = active_lanes(wave);
  stop(wave, SIM_STOP_BARRIER);
}

// RDNA3 may give its vector registers back while its last stores drain.
static void give_up_registers(struct wave *wave, const struct operation *operation) {
  if (wave->next->instruction.opcode != AMDGPU_S_ENDPGM) {
    sim_fault(wave->thread, SIM_NO_LANE, "'%s' is not just before s_endpgm",
              sim_amdgpu_describe(wave, operation));
  }
}

static void trap(struct wave *wave, const struct operation *operation) {
  sim_fault(wave->thread, SIM_NO_LANE, "the kernel stopped itself with '%s'",
            sim_amdgpu_describe(wave, operation));
}

void sim_amdgpu_do_nothing(struct wave *wave, const struct operation *operation) {
  (void)wave;
  (void)operation;
}

struct hardware_field {
  unsigned id;
  unsigned shift;
  uint32_t mask; // in place
};

static struct hardware_field hardware_field(const struct operation *operation) {
  uint32_t immediate = operation->instruction.immediate;
  unsigned shift = immediate >> 6 & 31;
  return (struct hardware_field){
      .id = immediate & 63, .shift = shift, .mask = low_bits((immediate >> 11 & 31) + 1) << shift};
}

// Those that can be written.
static uint32_t *find_register(struct wave *wave, unsigned id) {
  return id == HARDWARE_MODE ? &wave->mode
                             : &wave->scalars[RDNA_FLAT_SCRATCH + id - HARDWARE_SCRATCH_LOW];
}

static void get_register(struct wave *wave, const struct operation *operation) {
  struct hardware_field field = hardware_field(operation);
  uint32_t value = field.id == HARDWARE_MEMORY_BASES ? LOCAL_APERTURE >> 32 | PRIVATE_APERTURE >> 48
                   : field.id == HARDWARE_CYCLES ? wave->thread->statistics.cycles & low_bits(20)
                                                 : *find_register(wave, field.id);
  wave->scalars[operation->destination] = (value & field.mask) >> field.shift;
}

static void set_register(struct wave *wave, const struct operation *operation) {
  enum { MODE_SKIPS_VECTORS = 1 << 28 };
  struct hardware_field field = hardware_field(operation);
  uint32_t value = operation->instruction.opcode == AMDGPU_S_SETREG_IMM32_B32
                       ? operation->instruction.register_value
                       : source_32(wave, &operation->sources[0]);
  uint32_t *place = find_register(wave, field.id);
  *place = (*place & ~field.mask) | (value << field.shift & field.mask);
  if (amdgpu_is_rdna(wave->kernel->target)) {
    wave->mode &= ~(MODE_SKIPS_VECTORS | MODE_INDEXING);
  }
  if (wave->mode & MODE_SKIPS_VECTORS) {
    sim_fault(wave->thread, SIM_NO_LANE, "the VSKIP mode is not simulated");
  }
}

static void set_float_mode(struct wave *wave, const struct operation *operation) {
  unsigned shift = operation->instruction.opcode == AMDGPU_S_ROUND_MODE ? MODE_ROUNDING_32_SHIFT
                                                                        : MODE_DENORMALS_32_SHIFT;
  wave->mode = (wave->mode & ~(0xfU << shift)) | (operation->instruction.immediate & 0xf) << shift;
}

static void set_indexing(struct wave *wave, const struct operation *operation) {
  enum amdgpu_opcode opcode = operation->instruction.opcode;
  uint32_t *m0 = &wave->scalars[AMDGPU_M0];
  if (opcode == AMDGPU_S_SET_GPR_IDX_ON || opcode == AMDGPU_S_SET_GPR_IDX_IDX) {
    *m0 = (*m0 & ~INDEX_MASK) | (source_32(wave, &operation->sources[0]) & INDEX_MASK);
  }
  if (opcode == AMDGPU_S_SET_GPR_IDX_ON || opcode == AMDGPU_S_SET_GPR_IDX_MODE) {
    // s_set_gpr_idx_on has the mask where a second source would be.
    uint32_t mask = opcode == AMDGPU_S_SET_GPR_IDX_ON ? operation->instruction.sources[1].code
                                                      : (uint32_t)operation->instruction.immediate;
    *m0 = (*m0 & ~INDEX_MODE_MASK) | (mask << INDEX_MODE_SHIFT & INDEX_MODE_MASK);
  }
  if (opcode == AMDGPU_S_SET_GPR_IDX_ON) {
    wave->mode |= MODE_INDEXING;
  } else if (opcode == AMDGPU_S_SET_GPR_IDX_OFF) {
    wave->mode &= ~MODE_INDEXING;
  }
}

static void index_operand(const struct wave *wave, struct amdgpu_operand *operand, bool enabled) {
  if (enabled && operand->size && amdgpu_is_vgpr(operand->code)) {
    uint64_t code =
        (uint64_t)operand->code +
        (wave->scalars[AMDGPU_M0] & (wave->mode & MODE_INDEXING ? INDEX_MASK : UINT32_MAX));
    if (!is_allocated_vector(wave->kernel, code, operand->size)) {
      sim_fault(wave->thread, SIM_NO_LANE, "an index reaches v%llu, past the kernel's registers",
                (unsigned long long)code - AMDGPU_VGPR0);
    }
    operand->code = code;
  }
}

struct operation sim_amdgpu_apply_index(struct wave *wave, const struct operation *operation) {
  enum { FIRST_SOURCE = 1, DESTINATION = 8 };
  struct operation indexed = *operation;
  struct amdgpu_instruction *instruction = &indexed.instruction;
  uint32_t enabled = instruction->opcode == AMDGPU_V_MOVRELS_B32   ? FIRST_SOURCE
                     : instruction->opcode == AMDGPU_V_MOVRELD_B32 ? DESTINATION
                     : instruction->opcode == AMDGPU_V_MOVRELSD_B32
                         ? FIRST_SOURCE | DESTINATION
                         : wave->scalars[AMDGPU_M0] >> INDEX_MODE_SHIFT;
  bool accumulates = amdgpu_has(instruction->opcode, AMDGPU_READS_DESTINATION);
  index_operand(wave, &instruction->destination, enabled & DESTINATION);
  indexed.destination = place_of_result(instruction->destination);
  for (unsigned index = 0; index < 3; index++) {
    index_operand(wave, &instruction->sources[index],
                  enabled >> (index == 2 && accumulates ? 3 : index) & 1);
    if (amdgpu_is_vgpr(indexed.sources[index].code)) {
      indexed.sources[index].code = instruction->sources[index].code;
      indexed.sources[index].row = row_offset(instruction->sources[index].code);
    }
  }
  sim_amdgpu_note_touched(wave->kernel->target, &indexed);
  sim_amdgpu_check_operands(wave, &indexed);
  return indexed;
}

operation_function *sim_amdgpu_select_control(const struct target *target,
                                              struct operation *operation) {
  unsigned hardware_id = hardware_field(operation).id;
  bool is_scratch = amdgpu_is_rdna(target) &&
                    (hardware_id == HARDWARE_SCRATCH_LOW || hardware_id == HARDWARE_SCRATCH_HIGH);
  switch (operation->instruction.opcode) {
#define X(name, condition)                                                                         \
  case AMDGPU_##name:                                                                              \
    return execute_##name;
    BRANCHES(X)
#undef X
  case AMDGPU_S_GETPC_B64:
    return save_next_address;
  case AMDGPU_S_CALL_B64:
    return call;
  case AMDGPU_S_SETPC_B64:
  case AMDGPU_S_SWAPPC_B64:
    return jump_to_address;
  case AMDGPU_S_ENDPGM:
    return end_program;
  case AMDGPU_S_BARRIER:
    return barrier;
  case AMDGPU_S_WAITCNT:
  case AMDGPU_S_WAITCNT_VMCNT:
  case AMDGPU_S_WAITCNT_LGKMCNT:
  case AMDGPU_S_WAITCNT_VSCNT:
    operation->wait = amdgpu_wait_of(target, &operation->instruction);
    return operation->instruction.opcode == AMDGPU_S_WAITCNT_VSCNT ? sim_amdgpu_release_stores
                                                                   : sim_amdgpu_wait;
  case AMDGPU_S_SENDMSG:
    return amdgpu_is_rdna3(target) && operation->instruction.immediate == AMDGPU_DEALLOCATE_VGPRS
               ? give_up_registers
               : NULL;
  case AMDGPU_S_ROUND_MODE:
  case AMDGPU_S_DENORM_MODE:
    return set_float_mode;
  case AMDGPU_S_CODE_END:
  case AMDGPU_S_TRAP:
  case AMDGPU_S_SETHALT:
    return trap;
  case AMDGPU_S_NOP:
  case AMDGPU_S_CLAUSE:
  case AMDGPU_S_DELAY_ALU:
  case AMDGPU_S_WAITCNT_DEPCTR:
  case AMDGPU_S_INST_PREFETCH:
  case AMDGPU_S_SLEEP:
  case AMDGPU_S_WAKEUP:
  case AMDGPU_S_SETPRIO:
  case AMDGPU_S_ICACHE_INV:
  case AMDGPU_S_INCPERFLEVEL:
  case AMDGPU_S_DECPERFLEVEL:
    return sim_amdgpu_do_nothing;
  case AMDGPU_S_GETREG_B32:
    return hardware_id == HARDWARE_MODE || hardware_id == HARDWARE_MEMORY_BASES || is_scratch ||
                   (hardware_id == HARDWARE_CYCLES && amdgpu_is_rdna(target))
               ? get_register
               : NULL;
  case AMDGPU_S_SETREG_B32:
  case AMDGPU_S_SETREG_IMM32_B32:
    return hardware_id == HARDWARE_MODE || (is_scratch && !hsa_has_architected_scratch(target))
               ? set_register
               : NULL;
  case AMDGPU_S_SET_GPR_IDX_ON:
  case AMDGPU_S_SET_GPR_IDX_OFF:
  case AMDGPU_S_SET_GPR_IDX_IDX:
  case AMDGPU_S_SET_GPR_IDX_MODE:
    return set_indexing;
  default:
    return NULL;
  }
}
