// Decoding and encoding, both driven by one table of bit fields for each layout. An instruction is
// well formed exactly when it encodes to the bits that it was decoded from, which refuses reserved
// bits and the features that no compute kernel uses (GDS, loads into LDS, texture faults).
#include "isa/amdgpu/instruction.h"
#include "support/bits.h"

enum slot { DESTINATION, CARRY, SOURCE_0, SOURCE_1, SOURCE_2, SOURCE_3, SLOT_COUNT };

enum field_kind {
  FIELD_END,
  FIELD_CODE, // `detail` low bits of the code are left out
  FIELD_VGPR,
  FIELD_IS_SCALAR, // the VGPR field before it holds a scalar code
  FIELD_MODIFIER,
  FIELD_FLAG,
  FIELD_SIGNED,
  FIELD_UNSIGNED,
  FIELD_BYTE, // the member at offset `detail`
  FIELD_DPP_CONTROL,
};

struct field {
  uint8_t kind;
  uint8_t position;
  uint8_t width;
  uint8_t slot;
  uint16_t detail;
};

#define CODE(slot, position, width) {FIELD_CODE, position, width, slot, 0}
#define TUPLE(slot, position, width, shift) {FIELD_CODE, position, width, slot, shift}
#define VGPR(slot, position) {FIELD_VGPR, position, 8, slot, 0}
#define IS_SCALAR(slot, position) {FIELD_IS_SCALAR, position, 1, slot, 0}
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

// VOP3B and SDWAB are what VOP3 and SDWA become when they write a lane mask.
enum { LAYOUT_VOP3B = AMDGPU_FORMAT_COUNT, LAYOUT_SDWAB, LAYOUT_COUNT };

static const struct layout {
  uint32_t signature;
  uint8_t signature_width; // at the top of the first dword
  uint8_t number_position;
  uint8_t number_width;
  uint8_t dwords;
  struct field fields[22];
} layouts[LAYOUT_COUNT] = {
    // clang-format off
    [AMDGPU_SOP2] = {0x2, 2, 23, 7, 1,
        {CODE(SOURCE_0, 0, 8), CODE(SOURCE_1, 8, 8), CODE(DESTINATION, 16, 7)}},
    [AMDGPU_SOPK] = {0xb, 4, 23, 5, 1,
        {SIGNED(0, 16), CODE(DESTINATION, 16, 7), CODE(SOURCE_0, 16, 7)}},
    [AMDGPU_SOP1] = {0x17d, 9, 8, 8, 1, {CODE(SOURCE_0, 0, 8), CODE(DESTINATION, 16, 7)}},
    [AMDGPU_SOPC] = {0x17e, 9, 16, 7, 1, {CODE(SOURCE_0, 0, 8), CODE(SOURCE_1, 8, 8)}},
    [AMDGPU_SOPP] = {0x17f, 9, 16, 7, 1, {SIGNED(0, 16)}},
    [AMDGPU_SMEM] = {0x30, 6, 18, 8, 2,
        {TUPLE(SOURCE_2, 0, 6, 1), CODE(DESTINATION, 6, 7), FLAG(GLC, 16), FLAG(OFFSET_ENABLE, 17),
         SIGNED(32, 21), CODE(SOURCE_3, 57, 7)}},
    [AMDGPU_VOP2] = {0x0, 1, 25, 6, 1,
        {CODE(SOURCE_0, 0, 9), VGPR(SOURCE_1, 9), VGPR(DESTINATION, 17)}},
    [AMDGPU_VOP1] = {0x3f, 7, 9, 8, 1, {CODE(SOURCE_0, 0, 9), VGPR(DESTINATION, 17)}},
    [AMDGPU_VOPC] = {0x3e, 7, 17, 8, 1, {CODE(SOURCE_0, 0, 9), VGPR(SOURCE_1, 9)}},
    [AMDGPU_VOP3] = {0x34, 6, 16, 10, 2,
        {LONG_FIELDS, MODIFIERS(ABSOLUTE, 8), MODIFIERS(OP_SEL, 11),
         MODIFIER(OP_SEL, DESTINATION, 14), BYTE(output_scale, 59, 2)}},
    [LAYOUT_VOP3B] = {0x34, 6, 16, 10, 2,
        {LONG_FIELDS, CODE(CARRY, 8, 7), BYTE(output_scale, 59, 2)}},
    [AMDGPU_VOP3P] = {0x1a7, 9, 16, 7, 2,
        {LONG_FIELDS, MODIFIERS(NEGATE_HIGH, 8), MODIFIERS(OP_SEL, 11),
         MODIFIER(OP_SEL_HIGH, SOURCE_0, 59), MODIFIER(OP_SEL_HIGH, SOURCE_1, 60),
         MODIFIER(OP_SEL_HIGH, SOURCE_2, 14)}},
    // These three add a second dword to VOP1, VOP2 or VOPC.
    [AMDGPU_SDWA] = {.fields =
        {SDWA_SOURCES, BYTE(sdwa.destination_select, 40, 3), BYTE(sdwa.unused, 43, 2),
         FLAG(CLAMP, 45), BYTE(output_scale, 46, 2)}},
    [LAYOUT_SDWAB] = {.fields = {SDWA_SOURCES, CODE(DESTINATION, 40, 7)}},
    [AMDGPU_DPP] = {.fields =
        {VGPR(SOURCE_0, 32), {FIELD_DPP_CONTROL, 40, 9, 0, 0}, FLAG(BOUND_CONTROL, 51),
         MODIFIER(NEGATE, SOURCE_0, 52), MODIFIER(ABSOLUTE, SOURCE_0, 53),
         MODIFIER(NEGATE, SOURCE_1, 54), MODIFIER(ABSOLUTE, SOURCE_1, 55),
         BYTE(dpp.bank_mask, 56, 4), BYTE(dpp.row_mask, 60, 4)}},
    [AMDGPU_DS] = {0x36, 6, 17, 8, 2,
        {UNSIGNED(0, 16), VGPR(SOURCE_0, 32), VGPR(SOURCE_1, 40), VGPR(SOURCE_2, 48),
         VGPR(DESTINATION, 56)}},
    [AMDGPU_MUBUF] = {0x38, 6, 18, 7, 2,
        {UNSIGNED(0, 12), FLAG(OFFSET_ENABLE, 12), FLAG(INDEX_ENABLE, 13), FLAG(GLC, 14),
         FLAG(SLC, 17), BUFFER_FIELDS, CODE(SOURCE_3, 56, 8)}},
    [AMDGPU_MIMG] = {0x3c, 6, 18, 7, 2,
        {BYTE(data_mask, 8, 4), FLAG(UNNORMALIZED, 12), FLAG(GLC, 13), FLAG(ARRAY, 14),
         FLAG(A16, 15), FLAG(SLC, 25), BUFFER_FIELDS, TUPLE(SOURCE_3, 53, 5, 2), FLAG(D16, 63)}},
    [AMDGPU_FLAT] = {0x37, 6, 18, 7, 2,
        {SIGNED(0, 13), FLAG(GLC, 16), FLAG(SLC, 17), VGPR(SOURCE_0, 32), VGPR(SOURCE_1, 40),
         CODE(SOURCE_2, 48, 7), VGPR(DESTINATION, 56)}},
    // clang-format on
};

// Longer signatures first, since the short ones are their prefixes.
static const uint8_t recognition_order[] = {
    AMDGPU_VOP1, AMDGPU_VOPC, AMDGPU_VOP2, AMDGPU_SOP1,  AMDGPU_SOPC,
    AMDGPU_SOPP, AMDGPU_SOPK, AMDGPU_SOP2, AMDGPU_VOP3P, AMDGPU_VOP3,
    AMDGPU_SMEM, AMDGPU_FLAT, AMDGPU_DS,   AMDGPU_MUBUF, AMDGPU_MIMG,
};

// Where each short format's numbers start among those of VOP3.
static const uint16_t promotion_bases[AMDGPU_FORMAT_COUNT] = {
    [AMDGPU_VOPC] = 0, [AMDGPU_VOP2] = 0x100, [AMDGPU_VOP1] = 0x140};

enum {
  FIRST_VOP3_NUMBER = 0x1c0,
  SDWA_MARKER = 249, // in the first source's field
  DPP_MARKER = 250,
  NO_SCALAR_ADDRESS = 0x7f,
  SMEM_SOE_BIT = 14,
  SDWAB_SD_BIT = 47,
  FLAT_SEGMENT_POSITION = 14,
};

static struct amdgpu_operand *operand_in(struct amdgpu_instruction *instruction, enum slot slot) {
  return slot == DESTINATION ? &instruction->destination
         : slot == CARRY     ? &instruction->carry
                             : &instruction->sources[slot - SOURCE_0];
}

static void read_fields(const struct layout *layout, uint64_t bits,
                        struct amdgpu_instruction *instruction) {
  for (const struct field *field = layout->fields; field->kind != FIELD_END; field++) {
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

static uint32_t field_value(const struct field *field, struct amdgpu_instruction *instruction) {
  const struct amdgpu_operand *operand = operand_in(instruction, field->slot);
  switch (field->kind) {
  case FIELD_CODE:
  case FIELD_VGPR:
    return operand->size ? operand->code >> field->detail : 0;
  case FIELD_IS_SCALAR:
    return operand->size && !amdgpu_is_vgpr(operand->code);
  case FIELD_MODIFIER:
    return (operand->modifiers & field->detail) != 0;
  case FIELD_FLAG:
    return (instruction->flags & field->detail) != 0;
  case FIELD_SIGNED:
  case FIELD_UNSIGNED:
    return instruction->immediate;
  case FIELD_BYTE:
    return ((const uint8_t *)instruction)[field->detail];
  default:
    return instruction->dpp.control;
  }
}

static uint64_t write_fields(const struct layout *layout, struct amdgpu_instruction *instruction) {
  uint64_t bits = 0;
  for (const struct field *field = layout->fields; field->kind != FIELD_END; field++) {
    bits |= (field_value(field, instruction) & low_bits(field->width)) << field->position;
  }
  return bits;
}

static bool is_extension(enum amdgpu_format format) {
  return format == AMDGPU_SDWA || format == AMDGPU_DPP;
}

static const struct layout *first_layout(const struct amdgpu_instruction *instruction) {
  if (instruction->format == AMDGPU_VOP3) {
    return &layouts[amdgpu_has(instruction->opcode, AMDGPU_CARRY_OUT) ? LAYOUT_VOP3B : AMDGPU_VOP3];
  }
  return &layouts[amdgpu_opcodes[instruction->opcode].format];
}

static const struct layout *extension_layout(const struct amdgpu_instruction *instruction) {
  bool compares = amdgpu_opcodes[instruction->opcode].format == AMDGPU_VOPC;
  return &layouts[instruction->format == AMDGPU_SDWA && compares ? LAYOUT_SDWAB
                                                                 : instruction->format];
}

static bool has_literal_factor(enum amdgpu_opcode opcode) {
  return opcode == AMDGPU_V_MADMK_F32 || opcode == AMDGPU_V_MADMK_F16;
}

static bool has_literal(const struct amdgpu_instruction *instruction) {
  for (unsigned index = 0; index < 3; index++) {
    if (instruction->sources[index].size && instruction->sources[index].code == AMDGPU_LITERAL) {
      return true;
    }
  }
  return false;
}

unsigned amdgpu_encode(const struct target *target, const struct amdgpu_instruction *instruction,
                       uint32_t words[AMDGPU_LONGEST_INSTRUCTION]) {
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[instruction->opcode];
  const struct layout *layout = first_layout(instruction);
  struct amdgpu_instruction fields = *instruction;
  struct amdgpu_operand *sources = fields.sources;
  uint64_t number = amdgpu_number_of(target, instruction->opcode) +
                    (fields.format == AMDGPU_VOP3 ? promotion_bases[info->format] : 0);
  uint64_t bits = (uint64_t)layout->signature << (32 - layout->signature_width) |
                  number << layout->number_position;
  unsigned count = layout->dwords;

  if (is_extension(fields.format)) {
    if (info->format == AMDGPU_VOPC && fields.destination.code == AMDGPU_VCC) {
      fields.destination.size = 0;
    } else if (info->format == AMDGPU_VOPC) {
      bits |= UINT64_C(1) << SDWAB_SD_BIT;
    }
    bits |= write_fields(extension_layout(&fields), &fields);
    sources[0] = (struct amdgpu_operand){
        .code = fields.format == AMDGPU_SDWA ? SDWA_MARKER : DPP_MARKER, .size = 1};
    count++;
  } else if (fields.opcode == AMDGPU_S_SETREG_IMM32_B32) {
    bits |= (uint64_t)fields.register_value << 32;
    sources[0].size = 0;
    count++;
  } else if (count == 1 && has_literal(instruction)) {
    bits |= (uint64_t)(uint32_t)fields.immediate << 32;
    count++;
  }

  if (has_literal_factor(fields.opcode)) {
    sources[1] = sources[2];
  } else if (amdgpu_accumulates(fields.opcode)) {
    sources[2].size = 0;
  } else if (fields.format == AMDGPU_SMEM && sources[AMDGPU_SCALAR_OFFSET].size) {
    if (fields.flags & AMDGPU_OFFSET_ENABLE) {
      bits |= 1 << SMEM_SOE_BIT;
    } else {
      fields.immediate = sources[AMDGPU_SCALAR_OFFSET].code;
      sources[AMDGPU_SCALAR_OFFSET].size = 0;
    }
  } else if (fields.format > AMDGPU_FLAT) {
    bits |= (uint64_t)(fields.format - AMDGPU_FLAT) << FLAT_SEGMENT_POSITION;
    if (!sources[AMDGPU_BASE].size) {
      sources[AMDGPU_BASE] = (struct amdgpu_operand){.code = NO_SCALAR_ADDRESS, .size = 1};
    }
  }
  bits |= write_fields(layout, &fields);
  words[0] = (uint32_t)bits;
  words[1] = (uint32_t)(bits >> 32);
  return count;
}

static enum amdgpu_opcode find_promoted(const struct target *target, unsigned number) {
  enum amdgpu_format format = number >= FIRST_VOP3_NUMBER              ? AMDGPU_VOP3
                              : number >= promotion_bases[AMDGPU_VOP1] ? AMDGPU_VOP1
                              : number >= promotion_bases[AMDGPU_VOP2] ? AMDGPU_VOP2
                                                                       : AMDGPU_VOPC;
  return amdgpu_find_opcode(target, format, number - promotion_bases[format]);
}

// Finds the opcode and the format.
static bool recognize(const struct target *target, uint32_t word,
                      struct amdgpu_instruction *instruction) {
  for (size_t index = 0; index < ARRAY_LENGTH(recognition_order); index++) {
    enum amdgpu_format format = recognition_order[index];
    const struct layout *layout = &layouts[format];
    if (word >> (32 - layout->signature_width) != layout->signature) {
      continue;
    }
    unsigned number = (word >> layout->number_position) & low_bits(layout->number_width);
    instruction->opcode = format == AMDGPU_VOP3 ? find_promoted(target, number)
                                                : amdgpu_find_opcode(target, format, number);
    unsigned source = word & low_bits(9);
    if (format >= AMDGPU_VOP2 && format <= AMDGPU_VOPC) {
      format = source == SDWA_MARKER ? AMDGPU_SDWA : source == DPP_MARKER ? AMDGPU_DPP : format;
    } else if (format == AMDGPU_FLAT) {
      format += (word >> FLAT_SEGMENT_POSITION) & 3;
    }
    instruction->format = format;
    bool is_long = format == AMDGPU_VOP3 || is_extension(format);
    return instruction->opcode != AMDGPU_INVALID && format < AMDGPU_FORMAT_COUNT &&
           !(is_long && amdgpu_has(instruction->opcode, AMDGPU_SHORT_ONLY));
  }
  return false;
}

static void complete_vector_alu(struct amdgpu_instruction *instruction, uint64_t bits) {
  enum amdgpu_opcode opcode = instruction->opcode;
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[opcode];
  struct amdgpu_operand *sources = instruction->sources;
  struct amdgpu_operand vcc = {.code = AMDGPU_VCC, .size = amdgpu_type_size(AMDGPU_TYPE_MASK)};
  if (info->format == AMDGPU_VOPC || amdgpu_has(opcode, AMDGPU_SCALAR_RESULT)) {
    instruction->destination.code %= AMDGPU_VGPR0;
  }
  if (amdgpu_has(opcode, AMDGPU_CARRY_OUT)) {
    instruction->carry.size = vcc.size;
  }
  if (instruction->format != AMDGPU_VOP3) {
    bool names_destination = instruction->format == AMDGPU_SDWA && (bits >> SDWAB_SD_BIT & 1);
    if (info->format == AMDGPU_VOPC && !names_destination) {
      instruction->destination = vcc;
    }
    instruction->carry.code = AMDGPU_VCC;
    if (info->sources[2] == AMDGPU_TYPE_MASK) {
      sources[2] = vcc;
    }
  }
  if (amdgpu_accumulates(opcode)) {
    sources[2].code = instruction->destination.code;
  } else if (has_literal_factor(opcode)) {
    sources[2].code = sources[1].code;
    sources[1].code = AMDGPU_LITERAL;
  } else if (opcode == AMDGPU_V_MADAK_F32 || opcode == AMDGPU_V_MADAK_F16) {
    sources[2].code = AMDGPU_LITERAL;
  } else if (opcode == AMDGPU_V_DIV_FMAS_F32 || opcode == AMDGPU_V_DIV_FMAS_F64) {
    sources[3] = vcc;
  }
}

static void complete_image(struct amdgpu_instruction *instruction) {
  unsigned size = MAX(__builtin_popcount(instruction->data_mask), 1);
  size = instruction->flags & AMDGPU_D16 ? (size + 1) / 2 : size;
  if (instruction->destination.size) {
    instruction->destination.size = size;
  }
  if (instruction->sources[AMDGPU_DATA].size) {
    instruction->sources[AMDGPU_DATA].size = size;
  }
  instruction->sources[AMDGPU_SAMPLER].size = amdgpu_has(instruction->opcode, AMDGPU_SAMPLES) * 4;
}

static void complete_memory(struct amdgpu_instruction *instruction, uint64_t bits) {
  struct amdgpu_operand *address = &instruction->sources[AMDGPU_ADDRESS];
  struct amdgpu_operand *base = &instruction->sources[AMDGPU_BASE];
  struct amdgpu_operand *offset = &instruction->sources[AMDGPU_SCALAR_OFFSET];
  bool offset_enable = instruction->flags & AMDGPU_OFFSET_ENABLE;
  if (instruction->format != AMDGPU_DS && amdgpu_has(instruction->opcode, AMDGPU_ATOMIC) &&
      !(instruction->flags & AMDGPU_GLC)) {
    instruction->destination.size = 0;
  }
  switch (instruction->format) {
  case AMDGPU_SMEM:
    offset->size = base->size && (!offset_enable || (bits >> SMEM_SOE_BIT & 1));
    if (!offset_enable) {
      offset->code = instruction->immediate & low_bits(7);
      instruction->immediate = 0;
    }
    break;
  case AMDGPU_MUBUF:
    address->size = offset_enable + ((instruction->flags & AMDGPU_INDEX_ENABLE) != 0);
    offset->size = base->size != 0;
    break;
  case AMDGPU_MIMG:
    complete_image(instruction);
    break;
  case AMDGPU_SCRATCH:
    base->size = base->code != NO_SCALAR_ADDRESS;
    address->size = !base->size;
    break;
  case AMDGPU_GLOBAL:
    base->size = base->code != NO_SCALAR_ADDRESS ? 2 : 0;
    address->size = base->size ? 1 : 2;
    break;
  default:
    break;
  }
}

// Sizes the operands and spells out those that the encoding implies.
static void complete(struct amdgpu_instruction *instruction, uint64_t bits) {
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[instruction->opcode];
  instruction->destination.size = amdgpu_type_size(info->destination);
  for (unsigned index = 0; index < ARRAY_LENGTH(info->sources); index++) {
    instruction->sources[index].size = amdgpu_type_size(info->sources[index]);
  }
  if (amdgpu_is_vector_alu(instruction->format)) {
    complete_vector_alu(instruction, bits);
  } else if (!amdgpu_is_scalar_alu(instruction->format)) {
    complete_memory(instruction, bits);
  }
  if (instruction->opcode == AMDGPU_S_SETREG_IMM32_B32) {
    instruction->sources[0].code = AMDGPU_LITERAL;
    instruction->register_value = bits >> 32;
  } else if (first_layout(instruction)->dwords == 1 && has_literal(instruction)) {
    instruction->immediate = (int32_t)(bits >> 32);
  }
  for (enum slot slot = 0; slot < SLOT_COUNT; slot++) {
    struct amdgpu_operand *operand = operand_in(instruction, slot);
    operand->code = operand->size ? operand->code : 0;
  }
}

bool amdgpu_decode(const struct target *target, const uint8_t *bytes, size_t size,
                   struct amdgpu_instruction *instruction) {
  *instruction = (struct amdgpu_instruction){0};
  uint64_t bits = 0;
  memcpy(&bits, bytes, MIN(size, sizeof bits));
  if (!recognize(target, (uint32_t)bits, instruction)) {
    return false;
  }
  read_fields(first_layout(instruction), bits, instruction);
  if (is_extension(instruction->format)) {
    read_fields(extension_layout(instruction), bits, instruction);
  }
  complete(instruction, bits);
  uint32_t words[AMDGPU_LONGEST_INSTRUCTION];
  instruction->size = amdgpu_encode(target, instruction, words) * sizeof words[0];
  return instruction->size <= size && memcmp(words, bytes, instruction->size) == 0;
}
