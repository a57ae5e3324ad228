// The choices of encoding that have to wait for register assignment.
#include "backend/amdgpu/passes.h"

// A multiply-add, and its 32-bit forms: those that add to the destination, add a literal, and
// multiply by a literal.
static const struct multiply_add {
  uint16_t general;
  uint16_t in_place;
  uint16_t with_addend;
  uint16_t with_factor;
} multiply_adds[] = {
    {AMDGPU_V_FMA_F32, AMDGPU_V_FMAC_F32, AMDGPU_V_FMAAK_F32, AMDGPU_V_FMAMK_F32},
    {AMDGPU_V_MAD_F32, AMDGPU_V_MAC_F32, AMDGPU_V_MADAK_F32, AMDGPU_V_MADMK_F32},
    {AMDGPU_V_FMA_F16, AMDGPU_V_FMAC_F16, AMDGPU_V_FMAAK_F16, AMDGPU_V_FMAMK_F16},
    {.general = AMDGPU_V_FMA_F64, .in_place = AMDGPU_V_FMAC_F64},
};

static const struct multiply_add *forms_of(enum amdgpu_opcode opcode) {
  for (size_t index = 0; index < ARRAY_LENGTH(multiply_adds); index++) {
    if (opcode == multiply_adds[index].general) {
      return &multiply_adds[index];
    }
  }
  return NULL;
}

bool amdgpu_can_accumulate(const struct target *target, enum amdgpu_opcode opcode) {
  return forms_of(opcode) && amdgpu_offers(target, forms_of(opcode)->in_place);
}

static void shorten_multiply_add(const struct target *target, const struct multiply_add *forms,
                                 struct amdgpu_instruction *instruction) {
  struct amdgpu_operand *sources = instruction->sources;
  if (instruction->flags || (sources[0].modifiers | sources[1].modifiers | sources[2].modifiers)) {
    return;
  }
  bool is_reversed = !amdgpu_is_vgpr(sources[1].code);
  struct amdgpu_operand first = sources[is_reversed];
  struct amdgpu_operand second = sources[!is_reversed];
  enum amdgpu_opcode opcode = !amdgpu_is_vgpr(second.code)                       ? AMDGPU_INVALID
                              : sources[2].code == instruction->destination.code ? forms->in_place
                              : sources[2].code == AMDGPU_LITERAL ? forms->with_addend
                              : first.code == AMDGPU_LITERAL && amdgpu_is_vgpr(sources[2].code)
                                  ? forms->with_factor
                                  : AMDGPU_INVALID;
  if (opcode != AMDGPU_INVALID && amdgpu_offers(target, opcode)) {
    instruction->opcode = opcode;
    instruction->format = AMDGPU_VOP2;
    sources[0] = opcode == forms->with_factor ? second : first;
    sources[1] = opcode == forms->with_factor ? first : second;
  }
}

// In RDNA3's 32-bit encodings, the top bit of a 16-bit operand's register chooses the half.
static bool has_distant_half(const struct amdgpu_instruction *instruction) {
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[instruction->opcode];
  for (unsigned index = 0; index < 4; index++) {
    unsigned type = index < 3 ? info->sources[index] : info->destination;
    unsigned code = index < 3 ? instruction->sources[index].code : instruction->destination.code;
    if ((type == AMDGPU_TYPE_F16 || type == AMDGPU_TYPE_B16) && code >= AMDGPU_VGPR0 + 128) {
      return true;
    }
  }
  return false;
}

void amdgpu_choose_encoding(const struct target *target, struct amdgpu_instruction *instruction) {
  if (amdgpu_is_rdna3(target) && amdgpu_is_vector_alu(instruction->format) &&
      has_distant_half(instruction)) {
    instruction->format = instruction->format < AMDGPU_VOP3 ? AMDGPU_VOP3 : instruction->format;
    return;
  }
  if (forms_of(instruction->opcode)) {
    shorten_multiply_add(target, forms_of(instruction->opcode), instruction);
  }
}
