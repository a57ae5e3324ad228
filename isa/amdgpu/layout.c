// One table of bit fields for each generation, which drives both decoding and encoding.
#include "isa/amdgpu/layout.h"

#include "support/bits.h"

enum slot { DESTINATION, CARRY, SOURCE_0, SOURCE_1, SOURCE_2, SOURCE_3 };

enum field_kind {
  FIELD_END,
  FIELD_CODE, // `detail` low bits of the code are left out
  FIELD_VGPR,
  FIELD_IS_SCALAR, // the VGPR field before it holds a scalar code
  FIELD_IS_AGPR,   // the VGPR of a field before it is an accumulation register
  FIELD_ONES,
  FIELD_MODIFIER,
  FIELD_FLAG,
  FIELD_SIGNED,
  FIELD_UNSIGNED,
  FIELD_BYTE, // the member at offset `detail`
  FIELD_DPP_CONTROL,
  FIELD_DPP8_LANES,
};

#define CODE(slot, position, width) {FIELD_CODE, position, width, slot, 0}
#define TUPLE(slot, position, width, shift) {FIELD_CODE, position, width, slot, shift}
#define VGPR(slot, position) {FIELD_VGPR, position, 8, slot, 0}
#define IS_SCALAR(slot, position) {FIELD_IS_SCALAR, position, 1, slot, 0}
#define IS_AGPR(slot, position) {FIELD_IS_AGPR, position, 1, slot, 0}
#define ONES(position, width) {FIELD_ONES, position, width, 0, 0}
#define MODIFIER(name, slot, position) {FIELD_MODIFIER, position, 1, slot, AMDGPU_##name}
#define MODIFIERS(name, position)                                                                  \
  MODIFIER(name, SOURCE_0, position), MODIFIER(name, SOURCE_1, (position) + 1),                    \
      MODIFIER(name, SOURCE_2, (position) + 2)
#define FLAG(name, position) {FIELD_FLAG, position, 1, 0, AMDGPU_##name}
#define SIGNED(position, width) {FIELD_SIGNED, position, width, 0, 0}
#define UNSIGNED(position, width) {FIELD_UNSIGNED, position, width, 0, 0}
#define BYTE(member, position, width)                                                              \
  {FIELD_BYTE, position, width, 0, offsetof(struct amdgpu_instruction, member)}

#define LONG_FIELDS                                                                                \
  VGPR(DESTINATION, 0), FLAG(CLAMP, 15), CODE(SOURCE_0, 32, 9), CODE(SOURCE_1, 41, 9),             \
      CODE(SOURCE_2, 50, 9), MODIFIERS(NEGATE, 61)
#define SDWA_SOURCE(slot, position)                                                                \
  BYTE(sdwa.source_select[(slot) - SOURCE_0], position, 3),                                        \
      MODIFIER(SIGN_EXTEND, slot, (position) + 3), MODIFIER(NEGATE, slot, (position) + 4),         \
      MODIFIER(ABSOLUTE, slot, (position) + 5), IS_SCALAR(slot, (position) + 7)
#define SDWA_SOURCES VGPR(SOURCE_0, 32), SDWA_SOURCE(SOURCE_0, 48), SDWA_SOURCE(SOURCE_1, 56)
#define BUFFER_FIELDS                                                                              \
  VGPR(SOURCE_0, 32), VGPR(DESTINATION, 40), VGPR(SOURCE_1, 40), TUPLE(SOURCE_2, 48, 5, 2)
#define DATA_IS_AGPR(position) IS_AGPR(DESTINATION, position), IS_AGPR(SOURCE_1, position)
#define DPP_FIELDS                                                                                 \
  VGPR(SOURCE_0, 32), {FIELD_DPP_CONTROL, 40, 9, 0, 0}, FLAG(BOUND_CONTROL, 51),                   \
      BYTE(dpp.bank_mask, 56, 4), BYTE(dpp.row_mask, 60, 4)
#define DPP_MODIFIERS                                                                              \
  MODIFIER(NEGATE, SOURCE_0, 52), MODIFIER(ABSOLUTE, SOURCE_0, 53),                                \
      MODIFIER(NEGATE, SOURCE_1, 54), MODIFIER(ABSOLUTE, SOURCE_1, 55)
#define DS_FIELDS                                                                                  \
  UNSIGNED(0, 16), VGPR(SOURCE_0, 32), VGPR(SOURCE_1, 40), VGPR(SOURCE_2, 48), VGPR(DESTINATION, 56)
#define SMEM_FIELDS                                                                                \
  TUPLE(SOURCE_2, 0, 6, 1), CODE(DESTINATION, 6, 7), SIGNED(32, 21), CODE(SOURCE_3, 57, 7)
#define MUBUF_FIELDS UNSIGNED(0, 12), FLAG(GLC, 14), BUFFER_FIELDS, CODE(SOURCE_3, 56, 8)
#define FLAT_FIELDS                                                                                \
  VGPR(SOURCE_0, 32), VGPR(SOURCE_1, 40), CODE(SOURCE_2, 48, 7), VGPR(DESTINATION, 56)

// clang-format off
#define ALU_LAYOUTS(vop3, vop3p) \
    [AMDGPU_SOP2] = {0x2, 2, 23, 7, 1, \
        {CODE(SOURCE_0, 0, 8), CODE(SOURCE_1, 8, 8), CODE(DESTINATION, 16, 7)}}, \
    [AMDGPU_SOPK] = {0xb, 4, 23, 5, 1, \
        {SIGNED(0, 16), CODE(DESTINATION, 16, 7), CODE(SOURCE_0, 16, 7)}}, \
    [AMDGPU_SOP1] = {0x17d, 9, 8, 8, 1, {CODE(SOURCE_0, 0, 8), CODE(DESTINATION, 16, 7)}}, \
    [AMDGPU_SOPC] = {0x17e, 9, 16, 7, 1, {CODE(SOURCE_0, 0, 8), CODE(SOURCE_1, 8, 8)}}, \
    [AMDGPU_SOPP] = {0x17f, 9, 16, 7, 1, {SIGNED(0, 16)}}, \
    [AMDGPU_VOP2] = {0x0, 1, 25, 6, 1, \
        {CODE(SOURCE_0, 0, 9), VGPR(SOURCE_1, 9), VGPR(DESTINATION, 17)}}, \
    [AMDGPU_VOP1] = {0x3f, 7, 9, 8, 1, {CODE(SOURCE_0, 0, 9), VGPR(DESTINATION, 17)}}, \
    [AMDGPU_VOPC] = {0x3e, 7, 17, 8, 1, {CODE(SOURCE_0, 0, 9), VGPR(SOURCE_1, 9)}}, \
    [AMDGPU_VOP3] = {vop3, 6, 16, 10, 2, \
        {LONG_FIELDS, MODIFIERS(ABSOLUTE, 8), MODIFIERS(OP_SEL, 11), \
         MODIFIER(OP_SEL, DESTINATION, 14), BYTE(output_scale, 59, 2)}}, \
    [AMDGPU_LAYOUT_VOP3B] = {vop3, 6, 16, 10, 2, \
        {LONG_FIELDS, CODE(CARRY, 8, 7), BYTE(output_scale, 59, 2)}}, \
    [AMDGPU_VOP3P] = {vop3p, 9, 16, 7, 2, \
        {LONG_FIELDS, MODIFIERS(NEGATE_HIGH, 8), MODIFIERS(OP_SEL, 11), \
         MODIFIER(OP_SEL_HIGH, SOURCE_0, 59), MODIFIER(OP_SEL_HIGH, SOURCE_1, 60), \
         MODIFIER(OP_SEL_HIGH, SOURCE_2, 14)}}
#define SDWA_LAYOUTS \
    [AMDGPU_SDWA] = {.fields = \
        {SDWA_SOURCES, BYTE(sdwa.destination_select, 40, 3), BYTE(sdwa.unused, 43, 2), \
         FLAG(CLAMP, 45), BYTE(output_scale, 46, 2)}}, \
    [AMDGPU_LAYOUT_SDWAB] = {.fields = {SDWA_SOURCES, CODE(DESTINATION, 40, 7)}}
#define RDNA_LAYOUTS \
    ALU_LAYOUTS(0x35, 0x198), \
    [AMDGPU_DPP] = {.fields = {DPP_FIELDS, DPP_MODIFIERS, FLAG(FETCH_INACTIVE, 50)}}, \
    [AMDGPU_LAYOUT_DPP8] = {.fields = {VGPR(SOURCE_0, 32), {FIELD_DPP8_LANES, 40, 24, 0, 0}}}, \
    [AMDGPU_DS] = {0x36, 6, 18, 8, 2, {DS_FIELDS}}, \
    [AMDGPU_LAYOUT_SCATTERED] = {.fields = \
        {BYTE(image.addresses[0], 32, 8), BYTE(image.addresses[1], 40, 8), \
         BYTE(image.addresses[2], 48, 8), BYTE(image.addresses[3], 56, 8)}}

static const struct amdgpu_layout gfx9_layouts[AMDGPU_LAYOUT_COUNT] = {
    ALU_LAYOUTS(0x34, 0x1a7),
    SDWA_LAYOUTS,
    [AMDGPU_DPP] = {.fields = {DPP_FIELDS, DPP_MODIFIERS}},
    [AMDGPU_MAI] = {0x1a7, 9, 16, 7, 2,
        {VGPR(DESTINATION, 0), CODE(SOURCE_0, 32, 9), CODE(SOURCE_1, 41, 9), CODE(SOURCE_2, 50, 9),
         IS_AGPR(DESTINATION, 15), IS_AGPR(SOURCE_0, 59), IS_AGPR(SOURCE_1, 60),
         IS_AGPR(SOURCE_2, 15), BYTE(matrix.broadcast_size, 8, 3),
         BYTE(matrix.broadcast_block, 11, 4), BYTE(matrix.lane_pattern, 61, 3)}},
    [AMDGPU_LAYOUT_ACCUMULATOR_MOVE] = {0x1a7, 9, 16, 7, 2,
        {VGPR(DESTINATION, 0), CODE(SOURCE_0, 32, 9), ONES(14, 1), ONES(59, 2)}},
    [AMDGPU_SMEM] = {0x30, 6, 18, 8, 2, {SMEM_FIELDS, FLAG(GLC, 16), FLAG(OFFSET_ENABLE, 17)}},
    [AMDGPU_DS] = {0x36, 6, 17, 8, 2, {DS_FIELDS, DATA_IS_AGPR(25), IS_AGPR(SOURCE_2, 25)}},
    [AMDGPU_MUBUF] = {0x38, 6, 18, 7, 2,
        {MUBUF_FIELDS, FLAG(OFFSET_ENABLE, 12), FLAG(INDEX_ENABLE, 13), FLAG(SLC, 17),
         DATA_IS_AGPR(55)}},
    [AMDGPU_MIMG] = {0x3c, 6, 18, 7, 2,
        {BYTE(data_mask, 8, 4), FLAG(UNNORMALIZED, 12), FLAG(GLC, 13), FLAG(ARRAY, 14),
         FLAG(A16, 15), FLAG(SLC, 25), BUFFER_FIELDS, TUPLE(SOURCE_3, 53, 5, 2), FLAG(D16, 63),
         DATA_IS_AGPR(16)}},
    [AMDGPU_FLAT] = {0x37, 6, 18, 7, 2,
        {SIGNED(0, 13), FLAG(GLC, 16), FLAG(SLC, 17), FLAT_FIELDS, DATA_IS_AGPR(55)}},
};

static const struct amdgpu_layout rdna2_layouts[AMDGPU_LAYOUT_COUNT] = {
    RDNA_LAYOUTS,
    SDWA_LAYOUTS,
    [AMDGPU_SMEM] = {0x3d, 6, 18, 8, 2, {SMEM_FIELDS, FLAG(DLC, 14), FLAG(GLC, 16)}},
    [AMDGPU_MUBUF] = {0x38, 6, 18, 8, 2,
        {MUBUF_FIELDS, FLAG(OFFSET_ENABLE, 12), FLAG(INDEX_ENABLE, 13), FLAG(DLC, 15),
         FLAG(SLC, 54)}},
    [AMDGPU_MIMG] = {0x3c, 6, 18, 7, 2,
        {FLAG(SCATTERED, 1), BYTE(image.dimension, 3, 3), FLAG(DLC, 7), BYTE(data_mask, 8, 4),
         FLAG(UNNORMALIZED, 12), FLAG(GLC, 13), FLAG(SLC, 25), BUFFER_FIELDS,
         TUPLE(SOURCE_3, 53, 5, 2), FLAG(A16, 62), FLAG(D16, 63)}},
    [AMDGPU_FLAT] = {0x37, 6, 18, 7, 2,
        {SIGNED(0, 12), FLAG(DLC, 12), FLAG(GLC, 16), FLAG(SLC, 17), FLAT_FIELDS}},
};

// The manual gives SMEM the cache bits of RDNA2, but the assembler has them here.
static const struct amdgpu_layout rdna3_layouts[AMDGPU_LAYOUT_COUNT] = {
    RDNA_LAYOUTS,
    [AMDGPU_VOPD] = {.signature = 0x32, .signature_width = 6, .dwords = 2},
    [AMDGPU_LAYOUT_LONG_DPP] = {.fields = {DPP_FIELDS, FLAG(FETCH_INACTIVE, 50)}},
    [AMDGPU_SMEM] = {0x3d, 6, 18, 8, 2, {SMEM_FIELDS, FLAG(DLC, 13), FLAG(GLC, 14)}},
    [AMDGPU_MUBUF] = {0x38, 6, 18, 8, 2,
        {MUBUF_FIELDS, FLAG(SLC, 12), FLAG(DLC, 13), FLAG(OFFSET_ENABLE, 54),
         FLAG(INDEX_ENABLE, 55)}},
    [AMDGPU_MIMG] = {0x3c, 6, 18, 8, 2,
        {FLAG(SCATTERED, 0), BYTE(image.dimension, 2, 3), FLAG(UNNORMALIZED, 7),
         BYTE(data_mask, 8, 4), FLAG(SLC, 12), FLAG(DLC, 13), FLAG(GLC, 14), FLAG(A16, 16),
         FLAG(D16, 17), BUFFER_FIELDS, TUPLE(SOURCE_3, 58, 5, 2)}},
    [AMDGPU_FLAT] = {0x37, 6, 18, 7, 2,
        {SIGNED(0, 13), FLAG(DLC, 13), FLAG(GLC, 14), FLAG(SLC, 15), FLAT_FIELDS}},
};
// clang-format on

const struct amdgpu_layout *amdgpu_layout(const struct target *target, unsigned layout) {
  return amdgpu_is_rdna3(target)  ? &rdna3_layouts[layout]
         : amdgpu_is_rdna(target) ? &rdna2_layouts[layout]
                                  : &gfx9_layouts[layout];
}

static struct amdgpu_operand *operand_in(struct amdgpu_instruction *instruction, enum slot slot) {
  return slot == DESTINATION ? &instruction->destination
         : slot == CARRY     ? &instruction->carry
                             : &instruction->sources[slot - SOURCE_0];
}

void amdgpu_read_fields(const struct target *target, const struct amdgpu_layout *layout,
                        uint64_t bits, struct amdgpu_instruction *instruction) {
  for (const struct amdgpu_field *field = layout->fields; field->kind != FIELD_END; field++) {
    uint32_t value = (bits >> field->position) & low_bits(field->width);
    struct amdgpu_operand *operand = operand_in(instruction, field->slot);
    switch (field->kind) {
    case FIELD_CODE:
      operand->code = value << field->detail;
      break;
    case FIELD_VGPR:
      operand->code = AMDGPU_VGPR0 + value;
      break;
    case FIELD_IS_SCALAR:
      operand->code %= value ? AMDGPU_VGPR0 : AMDGPU_CODE_COUNT;
      break;
    case FIELD_IS_AGPR:
      operand->code += value && target->has_matrix_cores && amdgpu_is_vgpr(operand->code)
                           ? AMDGPU_VGPR_COUNT
                           : 0;
      break;
    case FIELD_ONES:
      break;
    case FIELD_DPP8_LANES:
      instruction->dpp8_lanes = value;
      break;
    case FIELD_MODIFIER:
      operand->modifiers |= value * field->detail;
      break;
    case FIELD_FLAG:
      instruction->flags |= value * field->detail;
      break;
    case FIELD_SIGNED:
      instruction->immediate = (int32_t)sign_extend(value, field->width);
      break;
    case FIELD_UNSIGNED:
      instruction->immediate = (int32_t)value;
      break;
    case FIELD_BYTE:
      ((uint8_t *)instruction)[field->detail] = value;
      break;
    default:
      instruction->dpp.control = value;
      break;
    }
  }
}

// What a VGPR field counts from. Comparisons, lane reads and SDWA keep scalar codes there.
static unsigned first_code(const struct amdgpu_instruction *instruction, enum slot slot,
                           unsigned code) {
  bool is_scalar = slot == DESTINATION
                       ? amdgpu_opcodes[instruction->opcode].format == AMDGPU_VOPC ||
                             amdgpu_has(instruction->opcode, AMDGPU_SCALAR_RESULT)
                       : instruction->format == AMDGPU_SDWA && !amdgpu_is_vgpr(code);
  return is_scalar ? 0 : AMDGPU_VGPR0;
}

// Is wider than the field where that cannot hold the value.
static uint32_t field_value(const struct amdgpu_field *field,
                            const struct amdgpu_instruction *instruction,
                            struct amdgpu_operand operand) {
  unsigned code = amdgpu_is_agpr(operand.code) ? operand.code - AMDGPU_VGPR_COUNT : operand.code;
  switch (field->kind) {
  case FIELD_CODE:
    return code & low_bits(field->detail) ? UINT32_MAX : code >> field->detail;
  case FIELD_VGPR:
    return code - first_code(instruction, field->slot, code);
  case FIELD_IS_AGPR:
    return amdgpu_is_agpr(operand.code);
  case FIELD_ONES:
    return low_bits(field->width);
  case FIELD_DPP8_LANES:
    return instruction->dpp8_lanes;
  case FIELD_IS_SCALAR:
    return !amdgpu_is_vgpr(code);
  case FIELD_MODIFIER:
    return (operand.modifiers & field->detail) != 0;
  case FIELD_FLAG:
    return (instruction->flags & field->detail) != 0;
  case FIELD_SIGNED: {
    uint32_t sign = 1U << (field->width - 1);
    return ((uint32_t)instruction->immediate + sign) ^ sign;
  }
  case FIELD_UNSIGNED:
    return instruction->immediate;
  case FIELD_BYTE:
    return ((const uint8_t *)instruction)[field->detail];
  default:
    return instruction->dpp.control;
  }
}

static void take_modifier(const struct amdgpu_field *field,
                          struct amdgpu_instruction *instruction) {
  if (field->kind == FIELD_MODIFIER) {
    operand_in(instruction, field->slot)->modifiers &= ~field->detail;
  } else if (field->kind == FIELD_FLAG) {
    instruction->flags &= ~field->detail;
  } else if (field->kind == FIELD_BYTE) {
    ((uint8_t *)instruction)[field->detail] = 0;
  }
}

uint64_t amdgpu_write_fields(const struct amdgpu_layout *layout,
                             struct amdgpu_instruction *instruction, bool *fits) {
  uint64_t ones = 0;
  uint64_t zeros = 0; // operands that share a field must agree on it
  uint64_t excess = 0;
  unsigned unmarked_agprs = 0; // by slot
  for (const struct amdgpu_field *field = layout->fields; field->kind != FIELD_END; field++) {
    struct amdgpu_operand operand = *operand_in(instruction, field->slot);
    if (field->kind <= FIELD_IS_AGPR) {
      if (!operand.size || (field->kind == FIELD_IS_AGPR && !amdgpu_is_vgpr(operand.code))) {
        continue;
      }
      unmarked_agprs ^= (unsigned)amdgpu_is_agpr(operand.code) << field->slot;
    }
    uint64_t value = field_value(field, instruction, operand);
    take_modifier(field, instruction);
    excess |= value >> field->width;
    ones |= (value & low_bits(field->width)) << field->position;
    zeros |= (~value & low_bits(field->width)) << field->position;
  }
  enum amdgpu_opcode opcode = instruction->opcode;
  bool moves = opcode == AMDGPU_V_ACCVGPR_MOV_B32;
  unsigned implied_agprs = (moves || opcode == AMDGPU_V_ACCVGPR_WRITE_B32) << DESTINATION |
                           (moves || opcode == AMDGPU_V_ACCVGPR_READ_B32) << SOURCE_0;
  *fits &= !excess && !(ones & zeros) && unmarked_agprs == implied_agprs;
  return ones;
}
