#include "isa/amdgpu/counters.h"

#include "support/bits.h"

struct amdgpu_counter_use amdgpu_counter_use(const struct target *target,
                                             const struct amdgpu_instruction *instruction) {
  enum {
    VM = 1 << AMDGPU_VM_COUNTER,
    LGKM = 1 << AMDGPU_LGKM_COUNTER,
    VS = 1 << AMDGPU_VS_COUNTER
  };
  bool is_rdna = amdgpu_is_rdna(target);
  uint8_t memory = is_rdna && !instruction->destination.size ? VS : VM;
  switch (instruction->format) {
  case AMDGPU_SMEM:
    return (struct amdgpu_counter_use){.counters = LGKM, .out_of_order = true};
  case AMDGPU_DS:
    return (struct amdgpu_counter_use){.counters = LGKM};
  case AMDGPU_FLAT: // some lanes may go to LDS and others to memory
    return (struct amdgpu_counter_use){.counters = memory | LGKM, .out_of_order = !is_rdna};
  case AMDGPU_MUBUF:
  case AMDGPU_MIMG:
  case AMDGPU_SCRATCH:
  case AMDGPU_GLOBAL: {
    // Cache invalidations are not counted.
    bool accesses = amdgpu_has(instruction->opcode, AMDGPU_LOADS | AMDGPU_STORES | AMDGPU_ATOMIC) ||
                    instruction->opcode == AMDGPU_BUFFER_WBL2;
    return (struct amdgpu_counter_use){
        .counters = accesses ? memory : 0,
        .is_sampled = is_rdna && amdgpu_has(instruction->opcode, AMDGPU_SAMPLES)};
  }
  default:
    return (struct amdgpu_counter_use){0};
  }
}

bool amdgpu_results_are_ordered(struct amdgpu_counter_use first, struct amdgpu_counter_use second) {
  return first.counters == second.counters && is_power_of_two(first.counters) &&
         !first.out_of_order && !second.out_of_order && first.is_sampled == second.is_sampled;
}

struct amdgpu_operand amdgpu_implied_operand(const struct target *target,
                                             const struct amdgpu_instruction *instruction) {
  if (instruction->opcode == AMDGPU_S_CBRANCH_VCCZ ||
      instruction->opcode == AMDGPU_S_CBRANCH_VCCNZ) {
    return (struct amdgpu_operand){.code = AMDGPU_VCC, .size = target->wave_size / 32};
  }
  bool is_flat = instruction->format == AMDGPU_FLAT || instruction->format == AMDGPU_SCRATCH;
  return (struct amdgpu_operand){.code = AMDGPU_FLAT_SCRATCH,
                                 .size = is_flat && !amdgpu_is_rdna(target) ? 2 : 0};
}

struct amdgpu_wait amdgpu_no_wait(const struct target *target) {
  return amdgpu_unpack_wait(target, -1);
}

struct amdgpu_wait amdgpu_wait_of(const struct target *target,
                                  const struct amdgpu_instruction *instruction) {
  enum amdgpu_opcode opcode = instruction->opcode;
  struct amdgpu_wait wait =
      amdgpu_unpack_wait(target, opcode == AMDGPU_S_WAITCNT ? instruction->immediate : -1);
  enum amdgpu_counter counter = opcode == AMDGPU_S_WAITCNT_VMCNT     ? AMDGPU_VM_COUNTER
                                : opcode == AMDGPU_S_WAITCNT_LGKMCNT ? AMDGPU_LGKM_COUNTER
                                : opcode == AMDGPU_S_WAITCNT_VSCNT   ? AMDGPU_VS_COUNTER
                                                                     : AMDGPU_COUNTER_COUNT;
  // An SGPR would add to the count, which leaves nothing certain.
  if (counter != AMDGPU_COUNTER_COUNT && instruction->sources[0].code == AMDGPU_NULL) {
    wait.counts[counter] &= instruction->immediate;
  }
  return wait;
}

// Before RDNA3, vmcnt is split between bits 0 to 3 and 14 to 15. Compute kernels never wait on
// expcnt, which is left at its highest.
struct amdgpu_wait amdgpu_unpack_wait(const struct target *target, int32_t immediate) {
  uint32_t bits = immediate;
  bool is_split = !amdgpu_is_rdna3(target);
  return (struct amdgpu_wait){
      .counts = {[AMDGPU_VM_COUNTER] =
                     is_split ? (bits & 0xf) | (bits >> 10 & 0x30) : bits >> 10 & 0x3f,
                 [AMDGPU_LGKM_COUNTER] =
                     bits >> (is_split ? 8 : 4) & low_bits(amdgpu_is_rdna(target) ? 6 : 4),
                 [AMDGPU_VS_COUNTER] = 0x3f}};
}

int32_t amdgpu_pack_wait(const struct target *target, struct amdgpu_wait wait) {
  unsigned vm = wait.counts[AMDGPU_VM_COUNTER];
  unsigned lgkm = wait.counts[AMDGPU_LGKM_COUNTER];
  return (int16_t)(amdgpu_is_rdna3(target) ? vm << 10 | lgkm << 4 | 7
                                           : (vm & 0xf) | (vm & 0x30) << 10 | 7 << 4 | lgkm << 8);
}
