// Works out how a vector instruction is computed, so that running it need not look at its encoding.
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
#undef SAME
};

static enum denormal_rule denormal_rule(enum amdgpu_opcode opcode) {
  switch (opcode) {
  case AMDGPU_V_MAD_F16:
  case AMDGPU_V_MAD_F32:
  case AMDGPU_V_MAD_LEGACY_F32:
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
// and the other 16-bit instructions clear it.
static bool keeps_other_half(enum amdgpu_opcode opcode) {
  return amdgpu_has(opcode, AMDGPU_SELECTS_HALVES | AMDGPU_READS_DESTINATION) ||
         opcode == AMDGPU_V_MADMK_F16 || opcode == AMDGPU_V_MADAK_F16;
}

static void select_parts(struct arithmetic *arithmetic,
                         const struct amdgpu_instruction *instruction) {
  bool is_sdwa = instruction->format == AMDGPU_SDWA;
  for (unsigned index = 0; index < ARRAY_LENGTH(arithmetic->source_select); index++) {
    const struct amdgpu_operand *operand = &instruction->sources[index];
    uint8_t *select = &arithmetic->source_select[index];
    *select = operand->modifiers & AMDGPU_OP_SEL ? AMDGPU_WORD_1 : AMDGPU_DWORD;
    if (is_sdwa && index < 2 && operand->size) {
      *select = instruction->sdwa.source_select[index];
    }
    arithmetic->has_modifiers |= operand->modifiers || *select != AMDGPU_DWORD;
  }
  arithmetic->result_select = AMDGPU_DWORD;
  if (is_sdwa && arithmetic->result_type != AMDGPU_TYPE_NONE) {
    arithmetic->result_select = instruction->sdwa.destination_select;
    arithmetic->result_unused = instruction->sdwa.unused;
  } else if (is_16_bits(amdgpu_opcodes[instruction->opcode].destination) &&
             keeps_other_half(instruction->opcode)) {
    bool is_high = instruction->destination.modifiers & AMDGPU_OP_SEL ||
                   instruction->opcode == AMDGPU_V_MAD_MIXHI_F16;
    arithmetic->result_select = is_high ? AMDGPU_WORD_1 : AMDGPU_WORD_0;
    arithmetic->result_unused = AMDGPU_UNUSED_PRESERVE;
  }
  arithmetic->has_modifiers |= arithmetic->result_select != AMDGPU_DWORD;
}

operation_function *sim_amdgpu_select_vector(struct operation *operation) {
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
      .relations = is_comparison ? amdgpu_relations(opcode) : 0,
      .rounding_shift = is_single ? MODE_ROUNDING_32_SHIFT : MODE_ROUNDING_16_64_SHIFT,
      .denormal_rule = denormal_rule(opcode),
      .is_float = amdgpu_type_is_float(info->destination) || amdgpu_type_is_float(info->sources[0]),
  };
  if (!arithmetic->compute) {
    arithmetic->compute = sim_amdgpu_integer_function(opcode, clamps);
  }
  if (!arithmetic->compute) {
    return NULL;
  }
  select_parts(arithmetic, instruction);
  arithmetic->has_modifiers |= clamps || instruction->output_scale != AMDGPU_TIMES_1 ||
                               arithmetic->denormal_rule == DENORMALS_FLUSHED ||
                               instruction->format == AMDGPU_DPP ||
                               instruction->format == AMDGPU_VOP3P;
  if (instruction->format == AMDGPU_VOPC && instruction->sources[0].code == AMDGPU_LITERAL &&
      strstr(info->name, "I64")) {
    operation->sources[0].constant = (int64_t)instruction->immediate;
  }
  return sim_amdgpu_execute_vector;
}
