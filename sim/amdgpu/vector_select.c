// Works out how a vector instruction is computed, so that running it need not look at its encoding.
#include "sim/amdgpu/integers.h"
#include "sim/amdgpu/lanes.h"

// Opcodes that compute what another does. A packed one does so for each half.
static const uint16_t same_arithmetic[AMDGPU_OPCODE_COUNT] = {
#define SAME(opcode, as) [AMDGPU_##opcode] = AMDGPU_##as
    SAME(V_MAC_F32, V_MAD_F32),
    SAME(V_MADMK_F32, V_MAD_F32),
    SAME(V_MADAK_F32, V_MAD_F32),
    SAME(V_MAD_MIX_F32, V_MAD_F32),
    SAME(V_MAD_MIXLO_F16, V_MAD_F32),
    SAME(V_MAD_MIXHI_F16, V_MAD_F32),
    SAME(V_MAC_F16, V_MAD_F16),
    SAME(V_MADMK_F16, V_MAD_F16),
    SAME(V_MADAK_F16, V_MAD_F16),
    SAME(V_MAD_LEGACY_F16, V_MAD_F16),
    SAME(V_MAD_LEGACY_U16, V_MAD_U16),
    SAME(V_MAD_LEGACY_I16, V_MAD_I16),
    SAME(V_FMA_LEGACY_F16, V_FMA_F16),
    SAME(V_DIV_FIXUP_LEGACY_F16, V_DIV_FIXUP_F16),
    SAME(V_RCP_IFLAG_F32, V_RCP_F32),
    SAME(V_PK_MAD_I16, V_MAD_I16),
    SAME(V_PK_MAD_U16, V_MAD_U16),
    SAME(V_PK_MUL_LO_U16, V_MUL_LO_U16),
    SAME(V_PK_ADD_I16, V_ADD_I16),
    SAME(V_PK_SUB_I16, V_SUB_I16),
    SAME(V_PK_ADD_U16, V_ADD_U16),
    SAME(V_PK_SUB_U16, V_SUB_U16),
    SAME(V_PK_LSHLREV_B16, V_LSHLREV_B16),
    SAME(V_PK_LSHRREV_B16, V_LSHRREV_B16),
    SAME(V_PK_ASHRREV_I16, V_ASHRREV_I16),
    SAME(V_PK_MAX_I16, V_MAX_I16),
    SAME(V_PK_MIN_I16, V_MIN_I16),
    SAME(V_PK_MAX_U16, V_MAX_U16),
    SAME(V_PK_MIN_U16, V_MIN_U16),
    SAME(V_PK_FMA_F16, V_FMA_F16),
    SAME(V_PK_ADD_F16, V_ADD_F16),
    SAME(V_PK_MUL_F16, V_MUL_F16),
    SAME(V_PK_MIN_F16, V_MIN_F16),
    SAME(V_PK_MAX_F16, V_MAX_F16),
    SAME(V_FMAC_F16, V_FMA_F16),
    SAME(V_FMAMK_F16, V_FMA_F16),
    SAME(V_FMAAK_F16, V_FMA_F16),
    SAME(V_PK_FMAC_F16, V_FMA_F16),
    SAME(V_FMAC_F32, V_FMA_F32),
    SAME(V_FMAMK_F32, V_FMA_F32),
    SAME(V_FMAAK_F32, V_FMA_F32),
    SAME(V_FMA_MIX_F32, V_FMA_F32),
    SAME(V_FMA_MIXLO_F16, V_FMA_F32),
    SAME(V_FMA_MIXHI_F16, V_FMA_F32),
    SAME(V_FMAC_F64, V_FMA_F64),
    SAME(V_FMAC_LEGACY_F32, V_FMA_LEGACY_F32),
    SAME(V_PK_FMA_F32, V_FMA_F32),
    SAME(V_PK_MUL_F32, V_MUL_F32),
    SAME(V_PK_ADD_F32, V_ADD_F32),
    SAME(V_PK_MOV_B32, V_MOV_B32),
    SAME(V_DOT2C_F32_F16, V_DOT2_F32_F16),
    SAME(V_DOT2C_I32_I16, V_DOT2_I32_I16),
    SAME(V_DOT4C_I32_I8, V_DOT4_I32_I8),
    SAME(V_DOT8C_I32_I4, V_DOT8_I32_I4),
    SAME(V_ACCVGPR_READ_B32, V_MOV_B32),
    SAME(V_ACCVGPR_WRITE_B32, V_MOV_B32),
    SAME(V_ACCVGPR_MOV_B32, V_MOV_B32),
    SAME(V_MOVRELS_B32, V_MOV_B32),
    SAME(V_MOVRELD_B32, V_MOV_B32),
    SAME(V_MOVRELSD_B32, V_MOV_B32),
    SAME(V_MOV_B16, V_MOV_B32),
    SAME(V_CNDMASK_B16, V_CNDMASK_B32),
    SAME(V_NOT_B16, V_NOT_B32),
    SAME(V_AND_B16, V_AND_B32),
    SAME(V_OR_B16, V_OR_B32),
    SAME(V_XOR_B16, V_XOR_B32),
#undef SAME
};

static enum denormal_rule denormal_rule(enum amdgpu_opcode opcode) {
  switch (opcode) {
  case AMDGPU_V_MAD_F16:
  case AMDGPU_V_MAD_F32:
  case AMDGPU_V_MAD_LEGACY_F32:
  case AMDGPU_V_DOT2_F32_F16:
  case AMDGPU_V_EXP_F32:
  case AMDGPU_V_LOG_F32:
  case AMDGPU_V_RCP_F32:
  case AMDGPU_V_RSQ_F32:
  case AMDGPU_V_SQRT_F32:
    return DENORMALS_FLUSHED;
  case AMDGPU_V_DIV_FMAS_F32:
  case AMDGPU_V_DIV_FMAS_F64:
  case AMDGPU_V_CMP_CLASS_F16:
  case AMDGPU_V_CMP_CLASS_F32:
  case AMDGPU_V_CMP_CLASS_F64:
  case AMDGPU_V_CMPX_CLASS_F16:
  case AMDGPU_V_CMPX_CLASS_F32:
  case AMDGPU_V_CMPX_CLASS_F64:
    return DENORMAL_SOURCES_KEPT;
  default:
    return DENORMALS_BY_MODE;
  }
}

static bool is_16_bits(enum amdgpu_type type) {
  return type == AMDGPU_TYPE_B16 || type == AMDGPU_TYPE_F16;
}

// On GFX9 the multiply-adds and whatever takes op_sel keep the other half of their destination,
// and the other 16-bit instructions clear it. On RDNA all keep it.
static bool keeps_other_half(const struct target *target, enum amdgpu_opcode opcode) {
  return amdgpu_is_rdna(target) ||
         amdgpu_has(opcode, AMDGPU_SELECTS_HALVES | AMDGPU_READS_DESTINATION) ||
         opcode == AMDGPU_V_MADMK_F16 || opcode == AMDGPU_V_MADAK_F16;
}

static enum source_form form_of(const struct amdgpu_instruction *instruction) {
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[instruction->opcode];
  if (info->destination == AMDGPU_TYPE_F32X2) {
    return FORM_PACKED_FLOATS;
  }
  if (info->destination == AMDGPU_TYPE_F16X2 || info->destination == AMDGPU_TYPE_B16X2) {
    return info->sources[0] == info->destination ? FORM_PACKED_HALVES : FORM_WHOLE;
  }
  if (info->format != AMDGPU_VOP3P || info->sources[0] == AMDGPU_TYPE_B32) {
    return FORM_WHOLE;
  }
  return amdgpu_has(instruction->opcode, AMDGPU_DOT_PRODUCT) ? FORM_PAIRS : FORM_MIXED;
}

static uint8_t variant_of(const struct target *target,
                          const struct amdgpu_instruction *instruction) {
  if (amdgpu_opcodes[instruction->opcode].destination == AMDGPU_TYPE_MASK) {
    return amdgpu_relations(instruction->opcode);
  }
  if (amdgpu_has(instruction->opcode, AMDGPU_DOT_PRODUCT)) {
    return (instruction->sources[0].modifiers & AMDGPU_NEGATE) |
           (instruction->sources[1].modifiers & AMDGPU_NEGATE) << 1;
  }
  return target->instruction_set >= TARGET_GFX90A;
}

// Gives each source the modifiers that act on its value, whatever the format says or omits.
// Returns false for the sign of a pair of halves outside VOP3P, which no manual describes.
static bool select_modifiers(const struct target *target, struct operation *operation) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  bool is_short = amdgpu_opcodes[instruction->opcode].format != AMDGPU_VOP3P;
  for (unsigned index = 0; index < 3; index++) {
    struct source *source = &operation->sources[index];
    source->modifiers =
        instruction->sources[index].size ? instruction->sources[index].modifiers : 0;
    if (is_short && source->type == AMDGPU_TYPE_F16X2) {
      if (source->modifiers & (AMDGPU_NEGATE | AMDGPU_ABSOLUTE)) {
        return false;
      }
      source->modifiers = AMDGPU_OP_SEL_HIGH;
      if (amdgpu_is_rdna3(target) && amdgpu_is_inline_constant(instruction->sources[index].code)) {
        source->constant = pack_halves(source->constant, source->constant);
      }
    }
    if (amdgpu_has(instruction->opcode, AMDGPU_DOT_PRODUCT) && source->type == AMDGPU_TYPE_B32) {
      source->modifiers = 0;
    } else if (amdgpu_has(instruction->opcode, AMDGPU_DOT_PRODUCT) &&
               source->type == AMDGPU_TYPE_F32) {
      source->modifiers &= AMDGPU_NEGATE | AMDGPU_ABSOLUTE;
    }
  }
  return true;
}

static void select_parts(const struct target *target, struct operation *operation) {
  struct arithmetic *arithmetic = &operation->arithmetic;
  const struct amdgpu_instruction *instruction = &operation->instruction;
  bool is_sdwa = instruction->format == AMDGPU_SDWA;
  for (unsigned index = 0; index < ARRAY_LENGTH(arithmetic->source_select); index++) {
    unsigned modifiers = operation->sources[index].modifiers;
    uint8_t *select = &arithmetic->source_select[index];
    *select = modifiers & AMDGPU_OP_SEL ? AMDGPU_WORD_1 : AMDGPU_DWORD;
    if (is_sdwa && index < 2 && instruction->sources[index].size) {
      *select = instruction->sdwa.source_select[index];
    }
    arithmetic->has_modifiers |= modifiers & ~AMDGPU_OP_SEL_HIGH || *select != AMDGPU_DWORD;
  }
  arithmetic->result_select = AMDGPU_DWORD;
  if (is_sdwa && arithmetic->result_type != AMDGPU_TYPE_NONE) {
    arithmetic->result_select = instruction->sdwa.destination_select;
    arithmetic->result_unused = instruction->sdwa.unused;
  } else if (is_16_bits(amdgpu_opcodes[instruction->opcode].destination) &&
             keeps_other_half(target, instruction->opcode)) {
    bool is_high = instruction->destination.modifiers & AMDGPU_OP_SEL ||
                   instruction->opcode == AMDGPU_V_MAD_MIXHI_F16 ||
                   instruction->opcode == AMDGPU_V_FMA_MIXHI_F16;
    arithmetic->result_select = is_high ? AMDGPU_WORD_1 : AMDGPU_WORD_0;
    arithmetic->result_unused = AMDGPU_UNUSED_PRESERVE;
  }
  arithmetic->has_modifiers |= arithmetic->result_select != AMDGPU_DWORD;
}

static void select_rows(struct operation *operation) {
  for (unsigned index = 0; index < VECTOR_SOURCES; index++) {
    struct source *source = &operation->sources[index];
    bool is_staged = !amdgpu_is_vgpr(source->code);
    source->row = is_staged ? offsetof(struct wave, staged) + index * 2 * ROW_BYTES
                            : row_offset(source->code);
    operation->arithmetic.staged_sources |= (is_staged && source->type != AMDGPU_TYPE_NONE)
                                            << index;
  }
}

operation_function *sim_amdgpu_select_vector(const struct target *target,
                                             struct operation *operation) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  enum amdgpu_opcode opcode = instruction->opcode;
  if (same_arithmetic[opcode]) {
    opcode = same_arithmetic[opcode];
  }
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[opcode];
  bool clamps = instruction->flags & AMDGPU_CLAMP;
  bool is_comparison = info->destination == AMDGPU_TYPE_MASK;
  bool is_single = info->destination == AMDGPU_TYPE_F32 && info->sources[0] != AMDGPU_TYPE_F64;
  struct arithmetic *arithmetic = &operation->arithmetic;
  *arithmetic = (struct arithmetic){
      .compute = is_comparison ? sim_amdgpu_comparison_function(opcode)
                               : sim_amdgpu_float_function(opcode),
      .result_type = is_comparison ? AMDGPU_TYPE_NONE : info->destination,
      .mask_code = place_of_result(is_comparison ? instruction->destination : instruction->carry),
      .gives_mask = is_comparison || instruction->carry.size,
      .form = form_of(instruction),
      .variant = variant_of(target, instruction),
      .rounding_shift = is_single ? MODE_ROUNDING_32_SHIFT : MODE_ROUNDING_16_64_SHIFT,
      .denormal_rule = denormal_rule(opcode),
      .is_float = amdgpu_type_is_float(info->destination) || amdgpu_type_is_float(info->sources[0]),
  };
  arithmetic->mode_fields = MODE_INDEXING | (arithmetic->is_float ? MODE_FLOAT_FIELDS : 0);
  if (!arithmetic->compute) {
    arithmetic->compute = sim_amdgpu_integer_function(opcode, clamps);
  }
  if (!arithmetic->compute || !select_modifiers(target, operation)) {
    return NULL;
  }
  select_parts(target, operation);
  select_rows(operation);
  arithmetic->has_modifiers |= clamps || instruction->output_scale != AMDGPU_TIMES_1 ||
                               arithmetic->denormal_rule == DENORMALS_FLUSHED ||
                               instruction->format == AMDGPU_DPP || arithmetic->form != FORM_WHOLE;
  return sim_amdgpu_vector_executor(target, operation);
}
