// CDNA2 does two float operations or moves in one instruction, where the results are an aligned
// pair and each source comes from one. Modifiers choose the register of the pair for each half.
#include "backend/amdgpu/passes.h"
#include "isa/amdgpu/rules.h"

enum amdgpu_opcode amdgpu_packed_opcode(enum amdgpu_opcode opcode) {
  switch (opcode) {
  case AMDGPU_V_ADD_F32:
  case AMDGPU_V_SUB_F32:
  case AMDGPU_V_SUBREV_F32:
    return AMDGPU_V_PK_ADD_F32;
  case AMDGPU_V_MUL_F32:
    return AMDGPU_V_PK_MUL_F32;
  case AMDGPU_V_FMA_F32:
  case AMDGPU_V_FMAC_F32:
    return AMDGPU_V_PK_FMA_F32;
  case AMDGPU_V_MOV_B32:
    return AMDGPU_V_PK_MOV_B32;
  default:
    return AMDGPU_INVALID;
  }
}

// The pair that holds a register, if all of it is the kernel's, or an inline constant as it is.
// Otherwise the size is 0.
static struct amdgpu_operand pair_of(const struct amdgpu_compilation *compilation,
                                     struct amdgpu_operand source) {
  if (source.modifiers & ~AMDGPU_NEGATE) {
    return (struct amdgpu_operand){0};
  }
  if (amdgpu_is_inline_constant(source.code)) {
    return (struct amdgpu_operand){.code = source.code, .size = 2};
  }
  unsigned end = amdgpu_is_vgpr(source.code) ? AMDGPU_VGPR0 + compilation->spill_vgpr
                                             : compilation->spill_sgpr;
  return (struct amdgpu_operand){.code = source.code & ~1U,
                                 .size = (source.code | 1U) < end ? 2 : 0};
}

static bool pack_source(const struct amdgpu_compilation *compilation, struct amdgpu_operand low,
                        struct amdgpu_operand high, struct amdgpu_operand *packed) {
  struct amdgpu_operand other = pair_of(compilation, high);
  *packed = pair_of(compilation, low);
  packed->modifiers = (low.code != packed->code ? AMDGPU_OP_SEL : 0) |
                      (high.code != packed->code ? AMDGPU_OP_SEL_HIGH : 0) |
                      (low.modifiers ? AMDGPU_NEGATE : 0) |
                      (high.modifiers ? AMDGPU_NEGATE_HIGH : 0);
  return packed->size && other.size && packed->code == other.code;
}

static struct amdgpu_operand source_of(const struct amdgpu_instruction *half, unsigned index) {
  struct amdgpu_operand source = half->sources[index];
  source.modifiers ^=
      half->opcode == (index ? AMDGPU_V_SUB_F32 : AMDGPU_V_SUBREV_F32) ? AMDGPU_NEGATE : 0;
  return source;
}

static bool pack_sources(const struct amdgpu_compilation *compilation,
                         const struct amdgpu_instruction *low,
                         const struct amdgpu_instruction *high, struct amdgpu_instruction *packed) {
  struct amdgpu_operand *sources = packed->sources;
  sources[2].modifiers = AMDGPU_OP_SEL_HIGH;
  if (packed->opcode == AMDGPU_V_PK_MOV_B32) { // each half has a source of its own
    bool fits = pack_source(compilation, low->sources[0], low->sources[0], &sources[0]) &&
                pack_source(compilation, high->sources[0], high->sources[0], &sources[1]);
    sources[0].modifiers |= AMDGPU_OP_SEL_HIGH;
    sources[1].modifiers |= AMDGPU_OP_SEL_HIGH;
    return fits;
  }
  if (low->sources[2].size &&
      !pack_source(compilation, low->sources[2], high->sources[2], &sources[2])) {
    return false;
  }
  for (unsigned order = 0; order < 2; order++) {
    if (pack_source(compilation, source_of(low, 0), source_of(high, order), &sources[0]) &&
        pack_source(compilation, source_of(low, 1), source_of(high, 1 - order), &sources[1])) {
      return true;
    }
  }
  return false;
}

bool amdgpu_join_packed(const struct amdgpu_compilation *compilation,
                        struct amdgpu_instruction *upper, const struct amdgpu_instruction *lower) {
  bool is_reversed = upper->destination.code % 2;
  const struct amdgpu_instruction *low = is_reversed ? lower : upper;
  const struct amdgpu_instruction *high = is_reversed ? upper : lower;
  struct amdgpu_instruction packed = {.opcode = amdgpu_packed_opcode(low->opcode),
                                      .format = AMDGPU_VOP3P,
                                      .flags = low->flags,
                                      .destination = {.code = low->destination.code, .size = 2}};
  if (high->destination.code != low->destination.code + 1 ||
      amdgpu_packed_opcode(high->opcode) != packed.opcode || high->flags != low->flags ||
      !pack_sources(compilation, low, high, &packed) ||
      amdgpu_broken_rule(compilation->target, &packed)) {
    return false;
  }
  *upper = packed;
  return true;
}
