// The rules that one instruction obeys or breaks by itself.
#include "isa/amdgpu/rules.h"

#include "isa/amdgpu/layout.h"
#include "support/bits.h"

static bool is_readable_state(const struct target *target, unsigned code) {
  return (code >= AMDGPU_SHARED_BASE && code <= AMDGPU_PRIVATE_LIMIT) ||
         (code >= (amdgpu_is_rdna3(target) ? AMDGPU_SCC : AMDGPU_VCCZ) && code <= AMDGPU_SCC);
}

static const char *check_operand(const struct target *target, struct amdgpu_operand operand) {
  unsigned code = operand.code;
  unsigned end = code + operand.size;
  if (!operand.size || (code == AMDGPU_NULL && amdgpu_is_rdna(target))) {
    return NULL;
  }
  if (amdgpu_is_vgpr(code)) {
    if (target->has_matrix_cores && operand.size > 1 && code % 2) {
      return "a VGPR tuple is misaligned: on this target, tuples start at even registers";
    }
    return code % AMDGPU_VGPR_COUNT + operand.size > AMDGPU_VGPR_COUNT
               ? "a register tuple runs past the last VGPR"
               : NULL;
  }
  if (!amdgpu_is_scalar_register(code)) {
    bool is_known = amdgpu_is_inline_constant(code) || is_readable_state(target, code) ||
                    code == AMDGPU_LITERAL;
    return is_known ? NULL : "an operand has a reserved code";
  }
  if (code % MIN(operand.size, 4) != 0) {
    return "an SGPR tuple is misaligned: pairs start at even registers, wider tuples at "
           "multiples of 4";
  }
  if (code >= AMDGPU_TTMP0 && code < AMDGPU_M0) {
    return "only a trap handler may use the trap temporaries";
  }
  if (code <= AMDGPU_NULL && end > AMDGPU_NULL) {
    return "an operand has a reserved code";
  }
  return end > amdgpu_sgpr_count(target) && operand.size > 2
             ? "a register tuple runs past the last SGPR"
             : NULL;
}

unsigned amdgpu_scalar_values(const struct amdgpu_operand *sources, unsigned count) {
  unsigned values = 0;
  for (unsigned index = 0; index < count; index++) {
    struct amdgpu_operand source = sources[index];
    bool is_new = source.size && !amdgpu_is_vgpr(source.code) &&
                  !amdgpu_is_inline_constant(source.code) && source.code != AMDGPU_NULL;
    for (unsigned earlier = 0; is_new && earlier < index; earlier++) {
      is_new = sources[earlier].code != source.code || sources[earlier].size != source.size;
    }
    values += is_new;
  }
  return values;
}

// The vector ALU fetches one scalar value for each instruction, whichever sources use it. RDNA's
// fetches two, except for a 64-bit shift.
static const char *check_constant_bus(const struct target *target,
                                      const struct amdgpu_instruction *instruction) {
  enum amdgpu_opcode opcode = instruction->opcode;
  unsigned values = amdgpu_scalar_values(instruction->sources, AMDGPU_SOURCE_COUNT);
  if (amdgpu_is_rdna(target) && !amdgpu_shifts_64_bits(opcode)) {
    return values > 2 ? "the constant bus carries only two SGPRs or literals for each instruction"
                      : NULL;
  }
  bool is_lane_in_m0 =
      opcode == AMDGPU_V_WRITELANE_B32 && instruction->sources[1].code == AMDGPU_M0;
  return values > 1 && !is_lane_in_m0
             ? "the constant bus carries only one SGPR or literal for each instruction"
             : NULL;
}

static const char *check_register_files(const struct amdgpu_instruction *instruction) {
  enum amdgpu_opcode opcode = instruction->opcode;
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[opcode];
  const struct amdgpu_operand *sources = instruction->sources;
  bool is_scalar = info->format == AMDGPU_VOPC || amdgpu_has(opcode, AMDGPU_SCALAR_RESULT);
  if (is_scalar && !amdgpu_is_scalar_register(instruction->destination.code)) {
    return "the destination must be a scalar register";
  }
  bool moves_vgpr = opcode == AMDGPU_V_SWAP_B32 || opcode == AMDGPU_V_SWAP_B16 ||
                    opcode == AMDGPU_V_PERMLANE64_B32 || opcode == AMDGPU_V_MOVRELS_B32 ||
                    opcode == AMDGPU_V_MOVRELSD_B32 || amdgpu_permutes_rows(opcode);
  if ((amdgpu_has(opcode, AMDGPU_SCALAR_RESULT) || moves_vgpr) &&
      !amdgpu_is_vgpr(sources[0].code)) {
    return "the first source must be a VGPR";
  }
  if ((opcode == AMDGPU_V_ACCVGPR_READ_B32 || opcode == AMDGPU_V_ACCVGPR_MOV_B32) &&
      !amdgpu_is_agpr(sources[0].code)) {
    return "the source must be an accumulation register";
  }
  if ((opcode == AMDGPU_V_READLANE_B32 || opcode == AMDGPU_V_WRITELANE_B32 ||
       amdgpu_permutes_rows(opcode)) &&
      (amdgpu_is_vgpr(sources[1].code) || amdgpu_is_vgpr(sources[2].code))) {
    return "a lane select cannot be a VGPR";
  }
  if ((opcode == AMDGPU_V_WRITELANE_B32 && amdgpu_is_vgpr(sources[0].code)) ||
      (info->sources[2] == AMDGPU_TYPE_MASK && amdgpu_is_vgpr(sources[2].code))) {
    return "a lane mask or a value for one lane cannot be a VGPR";
  }
  return NULL;
}

bool amdgpu_is_dpp_control(const struct target *target, unsigned control) {
  bool is_rdna = amdgpu_is_rdna(target);
  if (control < AMDGPU_DPP_WAVE_SHIFT_LEFT) {
    return control < AMDGPU_DPP_ROW_SHIFT_LEFT || control % 16 != 0;
  }
  if (control >= AMDGPU_DPP_ROW_SHARE) {
    return is_rdna ? control < AMDGPU_DPP_ROW_XOR + 16
                   : target->has_matrix_cores && control < AMDGPU_DPP_ROW_XOR;
  }
  return control < AMDGPU_DPP_ROW_MIRROR
             ? control % 4 == 0 && !is_rdna
             : control <= (is_rdna ? AMDGPU_DPP_ROW_HALF_MIRROR : AMDGPU_DPP_ROW_BROADCAST_31);
}

static const char *check_extension(const struct target *target,
                                   const struct amdgpu_instruction *instruction) {
  bool compares = amdgpu_opcodes[instruction->opcode].format == AMDGPU_VOPC;
  bool is_dpp16 = instruction->format == AMDGPU_DPP && !(instruction->flags & AMDGPU_DPP8);
  bool may_be_wide =
      target->has_matrix_cores && is_dpp16 && instruction->dpp.control >= AMDGPU_DPP_ROW_SHARE;
  if ((instruction->sources[0].size > 1 || (instruction->destination.size > 1 && !compares)) &&
      !may_be_wide) {
    return "SDWA and DPP take no 64-bit operands";
  }
  if (instruction->format == AMDGPU_DPP) {
    return compares && !amdgpu_is_rdna3(target) ? "a comparison cannot use DPP"
           : is_dpp16 && !amdgpu_is_dpp_control(target, instruction->dpp.control)
               ? "the DPP control is reserved"
           : instruction->sources[1].size && !amdgpu_is_vgpr(instruction->sources[1].code)
               ? "the second source of DPP must be a VGPR"
               : NULL;
  }
  if (amdgpu_accumulates(instruction->opcode)) {
    return "v_mac cannot use SDWA, nor can others that accumulate";
  }
  unsigned highest_select =
      MAX(instruction->sdwa.destination_select,
          MAX(instruction->sdwa.source_select[0], instruction->sdwa.source_select[1]));
  return highest_select > AMDGPU_DWORD || instruction->sdwa.unused > AMDGPU_UNUSED_PRESERVE
             ? "an SDWA selector is reserved"
             : NULL;
}

// A product takes many passes, and the early ones write results before the late ones read.
static const char *check_matrices(const struct amdgpu_instruction *instruction) {
  const struct amdgpu_operand *sources = instruction->sources;
  struct amdgpu_operand result = instruction->destination;
  if (!amdgpu_is_vgpr(sources[0].code) || !amdgpu_is_vgpr(sources[1].code) ||
      !(amdgpu_is_vgpr(sources[2].code) || amdgpu_is_inline_constant(sources[2].code))) {
    return "the sources of an MFMA are vector registers, though source 2 may be an inline constant";
  }
  if (result.size > 4 && sources[2].code != result.code && amdgpu_is_vgpr(sources[2].code) &&
      amdgpu_overlap(result, sources[2])) {
    return "source 2 of an MFMA partially overlaps its destination: where the result is wider than "
           "128 bits, it must be exactly the destination or clear of it";
  }
  return NULL;
}

// Compilers leave the addend's upper half undefined where they want only the lower half of the sum.
static bool writes_own_source(const struct amdgpu_instruction *instruction) {
  bool overlaps = false;
  for (unsigned index = 0; index < 3; index++) {
    struct amdgpu_operand source = {.code = instruction->sources[index].code, .size = 1};
    overlaps |= amdgpu_overlap(instruction->destination, source);
  }
  return overlaps;
}

static const char *check_sources(const struct target *target,
                                 const struct amdgpu_instruction *instruction) {
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[instruction->opcode];
  enum amdgpu_format last_with_literal = amdgpu_is_rdna(target) ? AMDGPU_VOP3P : AMDGPU_VOPC;
  for (unsigned index = 0; index < ARRAY_LENGTH(info->sources); index++) {
    struct amdgpu_operand source = instruction->sources[index];
    bool takes_signs = amdgpu_type_is_float(info->sources[index]) || info->format == AMDGPU_VOP3P ||
                       instruction->opcode == AMDGPU_V_CNDMASK_B32 ||
                       instruction->opcode == AMDGPU_V_CNDMASK_B16;
    if (!takes_signs && (source.modifiers & (AMDGPU_NEGATE | AMDGPU_ABSOLUTE))) {
      return "only a float source can be negated or made absolute";
    }
    if (source.code == AMDGPU_LITERAL && instruction->format > last_with_literal) {
      return "a 64-bit encoding has no room for a literal";
    }
  }
  return NULL;
}

static const char *check_vector_alu(const struct target *target,
                                    const struct amdgpu_instruction *instruction) {
  enum amdgpu_opcode opcode = instruction->opcode;
  if (amdgpu_is_rdna3(target) &&
      (opcode == AMDGPU_V_MAD_U64_U32 || opcode == AMDGPU_V_MAD_I64_I32) &&
      writes_own_source(instruction)) {
    return "the result of a 64-bit multiply-add overlaps a source, which this target forwards "
           "wrongly";
  }
  if (amdgpu_is_rdna(target) && instruction->format == AMDGPU_VOP3 && amdgpu_accumulates(opcode) &&
      amdgpu_has(opcode, AMDGPU_DOT_PRODUCT)) {
    return "a dot product that accumulates has no 64-bit encoding";
  }
  const char *rule = check_sources(target, instruction);
  rule = rule ? rule : check_register_files(instruction);
  if (!rule && instruction->format >= AMDGPU_SDWA) {
    rule = check_extension(target, instruction);
  } else if (!rule && amdgpu_has(opcode, AMDGPU_MULTIPLIES_MATRICES)) {
    rule = check_matrices(instruction);
  }
  return rule ? rule : check_constant_bus(target, instruction);
}

static const char *check_memory(const struct target *target,
                                const struct amdgpu_instruction *instruction) {
  enum amdgpu_opcode opcode = instruction->opcode;
  enum amdgpu_format format = instruction->format;
  if (instruction->sources[AMDGPU_SCALAR_OFFSET].code == AMDGPU_LITERAL) {
    return "a 64-bit encoding has no room for a literal";
  }
  if (format == AMDGPU_FLAT && instruction->immediate < 0) {
    return "the offset of a flat access cannot be negative";
  }
  if (format == AMDGPU_SCRATCH && amdgpu_has(opcode, AMDGPU_ATOMIC)) {
    return "scratch memory has no atomics";
  }
  if (format == AMDGPU_FLAT &&
      (amdgpu_has(opcode, AMDGPU_GLOBAL_ONLY) ||
       (opcode == AMDGPU_FLAT_ATOMIC_ADD_F32 && !amdgpu_is_rdna(target)))) {
    return "this atomic takes only a global address";
  }
  if (format == AMDGPU_SMEM && instruction->destination.code >= AMDGPU_M0 &&
      instruction->destination.code != AMDGPU_NULL) {
    return "a scalar load cannot write M0 or EXEC";
  }
  return NULL;
}

static const char *check_single(const struct target *target,
                                const struct amdgpu_instruction *instruction) {
  const char *rule = check_operand(target, instruction->destination);
  rule = rule ? rule : check_operand(target, instruction->carry);
  unsigned count = instruction->opcode == AMDGPU_S_SET_GPR_IDX_ON ? 1 : AMDGPU_SOURCE_COUNT;
  for (unsigned index = 0; !rule && index < count; index++) {
    rule = check_operand(target, instruction->sources[index]);
  }
  return rule || amdgpu_is_scalar_alu(instruction->format) ? rule
         : amdgpu_is_vector_alu(instruction->format)       ? check_vector_alu(target, instruction)
                                                           : check_memory(target, instruction);
}

const char *amdgpu_broken_rule(const struct target *target,
                               const struct amdgpu_instruction *instruction) {
  if (!amdgpu_offers(target, instruction->opcode)) {
    return "the target has no such instruction";
  }
  if (instruction->format != AMDGPU_VOPD) {
    return check_single(target, instruction);
  }
  struct amdgpu_instruction halves[2];
  amdgpu_split_dual(instruction, halves);
  const char *rule = check_single(target, &halves[0]);
  rule = rule ? rule : check_single(target, &halves[1]);
  return rule ? rule : amdgpu_broken_dual_rule(target, halves);
}

// Flat scratch, the XNACK mask and VCC take the allocation's last six SGPRs, in that order.
unsigned amdgpu_reserved_sgprs(const struct amdgpu_instruction *instruction) {
  unsigned lowest = instruction->format == AMDGPU_SCRATCH ? AMDGPU_FLAT_SCRATCH : AMDGPU_TTMP0;
  struct amdgpu_registers registers;
  amdgpu_list_registers(instruction, &registers);
  for (unsigned index = 0; index < registers.count; index++) {
    unsigned code = registers.items[index].code;
    lowest = code >= AMDGPU_SGPR_COUNT ? MIN(lowest, code & ~1U) : lowest;
  }
  return AMDGPU_TTMP0 - lowest;
}
