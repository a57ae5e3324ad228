// Decoding and encoding. An instruction is one or two dwords in its format's layout, and then
// perhaps one more: a literal, SDWA, DPP or scattered addresses. It is well formed exactly when it
// encodes to the bits that it was decoded from, which refuses reserved bits and the features that
// no compute kernel uses (GDS, loads into LDS, texture faults).
#include "isa/amdgpu/layout.h"
#include "support/bits.h"

// Longer signatures first, since the short ones are their prefixes.
static const uint8_t recognition_order[] = {
    AMDGPU_VOP1, AMDGPU_VOPC,  AMDGPU_VOP2,  AMDGPU_SOP1, AMDGPU_SOPC, AMDGPU_SOPP,
    AMDGPU_SOPK, AMDGPU_SOP2,  AMDGPU_VOP3P, AMDGPU_VOP3, AMDGPU_SMEM, AMDGPU_FLAT,
    AMDGPU_DS,   AMDGPU_MUBUF, AMDGPU_MIMG,  AMDGPU_VOPD,
};

enum {
  DPP8_MARKER = 233, // in the first source's field; one more fetches from inactive lanes
  SDWA_MARKER = 249,
  DPP_MARKER = 250,
  NO_SCALAR_ADDRESS = 0x7f,
  HIGH_HALF = 128, // in the number of a 16-bit VGPR, in RDNA3's short encodings
  SMEM_SOE_BIT = 14,
  SDWAB_SD_BIT = 47,
  SCRATCH_SVE_BIT = 55,
};

// Where a short format's numbers start among those of VOP3.
static unsigned promotion_base(const struct target *target, enum amdgpu_format format) {
  return format == AMDGPU_VOP2    ? 0x100
         : format != AMDGPU_VOP1  ? 0
         : amdgpu_is_rdna(target) ? 0x180
                                  : 0x140;
}

static unsigned segment_position(const struct target *target) {
  return amdgpu_is_rdna3(target) ? 16 : 14;
}

static bool is_extension(enum amdgpu_format format) {
  return format == AMDGPU_SDWA || format == AMDGPU_DPP;
}

static bool is_long(const struct amdgpu_instruction *instruction) {
  return instruction->format == AMDGPU_VOP3 || instruction->format == AMDGPU_VOP3P ||
         (instruction->flags & AMDGPU_LONG_DPP);
}

static bool moves_accumulator(enum amdgpu_opcode opcode) {
  return opcode == AMDGPU_V_ACCVGPR_READ_B32 || opcode == AMDGPU_V_ACCVGPR_WRITE_B32;
}

static const struct amdgpu_layout *first_layout(const struct target *target,
                                                const struct amdgpu_instruction *instruction) {
  unsigned layout = amdgpu_format_of(target, instruction->opcode);
  if (is_long(instruction) && layout != AMDGPU_VOP3P) {
    layout = amdgpu_has(instruction->opcode, AMDGPU_CARRY_OUT) ? AMDGPU_LAYOUT_VOP3B : AMDGPU_VOP3;
  } else if (moves_accumulator(instruction->opcode)) {
    layout = AMDGPU_LAYOUT_ACCUMULATOR_MOVE;
  }
  return amdgpu_layout(target, layout);
}

// Of the dword that follows, or NULL if that is not made of fields.
static const struct amdgpu_layout *last_layout(const struct target *target,
                                               const struct amdgpu_instruction *instruction) {
  if (instruction->format == AMDGPU_SDWA) {
    bool compares = amdgpu_opcodes[instruction->opcode].format == AMDGPU_VOPC;
    return amdgpu_layout(target, compares ? AMDGPU_LAYOUT_SDWAB : AMDGPU_SDWA);
  }
  if (instruction->format == AMDGPU_DPP) {
    return amdgpu_layout(target, instruction->flags & AMDGPU_DPP8 ? AMDGPU_LAYOUT_DPP8
                                 : is_long(instruction)           ? AMDGPU_LAYOUT_LONG_DPP
                                                                  : AMDGPU_DPP);
  }
  return instruction->flags & AMDGPU_SCATTERED ? amdgpu_layout(target, AMDGPU_LAYOUT_SCATTERED)
                                               : NULL;
}

static bool has_literal(const struct target *target, const struct amdgpu_instruction *instruction) {
  enum amdgpu_format format = instruction->format;
  if (format == AMDGPU_SMEM || format > (amdgpu_is_rdna(target) ? AMDGPU_VOPD : AMDGPU_VOPC)) {
    return false;
  }
  for (unsigned index = 0; index < 3; index++) {
    if (instruction->sources[index].size && instruction->sources[index].code == AMDGPU_LITERAL) {
      return true;
    }
  }
  return format == AMDGPU_VOPD &&
         (instruction->dual.sources[0] == AMDGPU_LITERAL ||
          amdgpu_has(instruction->dual.opcode, AMDGPU_LITERAL_FACTOR | AMDGPU_LITERAL_ADDEND));
}

bool amdgpu_names_half(const struct target *target, enum amdgpu_opcode opcode, unsigned source) {
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[opcode];
  enum amdgpu_type type = source < 3 ? info->sources[source] : info->destination;
  bool takes_16_bits = source == 2
                           ? opcode == AMDGPU_V_ALIGNBIT_B32 || opcode == AMDGPU_V_ALIGNBYTE_B32
                           : source > 2 && opcode == AMDGPU_V_SAT_PK_U8_I16;
  return amdgpu_is_rdna3(target) && info->format != AMDGPU_VOP3P &&
         (type == AMDGPU_TYPE_B16 || type == AMDGPU_TYPE_F16 || takes_16_bits);
}

// RDNA3 orders a few things its own way. Each step here is its own inverse.
static void exchange_for_rdna3(const struct target *target,
                               struct amdgpu_instruction *instruction) {
  struct amdgpu_operand *sources = instruction->sources;
  bool is_short = amdgpu_is_vector_alu(instruction->format) && !is_long(instruction);
  for (unsigned index = 0; index <= AMDGPU_SOURCE_COUNT; index++) {
    struct amdgpu_operand *operand =
        index < AMDGPU_SOURCE_COUNT ? &sources[index] : &instruction->destination;
    operand->code = amdgpu_swap_code(operand->code);
    if (is_short && amdgpu_is_vgpr(operand->code) &&
        amdgpu_names_half(target, instruction->opcode, index) &&
        !(operand->code & HIGH_HALF) != !(operand->modifiers & AMDGPU_OP_SEL)) {
      operand->code ^= HIGH_HALF;
      operand->modifiers ^= AMDGPU_OP_SEL;
    }
  }
  instruction->carry.code = amdgpu_swap_code(instruction->carry.code);
  if (amdgpu_compares_and_stores(instruction->opcode)) {
    struct amdgpu_operand compared = sources[AMDGPU_DATA];
    sources[AMDGPU_DATA] = sources[AMDGPU_SECOND_DATA];
    sources[AMDGPU_SECOND_DATA] = compared;
  }
}

// Puts what a memory instruction lacks, or has in another place, into `fields`. Returns other bits.
static uint64_t prepare_memory(const struct target *target, struct amdgpu_instruction *fields) {
  struct amdgpu_operand *base = &fields->sources[AMDGPU_BASE];
  struct amdgpu_operand *offset = &fields->sources[AMDGPU_SCALAR_OFFSET];
  bool is_rdna = amdgpu_is_rdna(target);
  if (fields->format == AMDGPU_SMEM && is_rdna && !offset->size) {
    *offset = (struct amdgpu_operand){.code = AMDGPU_NULL, .size = base->size != 0};
  } else if (fields->format == AMDGPU_SMEM && !is_rdna && offset->size) {
    if (fields->flags & AMDGPU_OFFSET_ENABLE) {
      return 1 << SMEM_SOE_BIT;
    }
    fields->immediate = offset->code;
    offset->size = 0;
  }
  if (fields->format < AMDGPU_FLAT) {
    return 0;
  }
  bool has_address = fields->sources[AMDGPU_ADDRESS].size;
  if (!base->size && (is_rdna || fields->format != AMDGPU_FLAT)) {
    bool is_null = amdgpu_is_rdna3(target) || (is_rdna && has_address);
    *base = (struct amdgpu_operand){.code = is_null ? AMDGPU_NULL : NO_SCALAR_ADDRESS, .size = 1};
  }
  bool enables_address = amdgpu_is_rdna3(target) && fields->format == AMDGPU_SCRATCH && has_address;
  return (uint64_t)(fields->format - AMDGPU_FLAT) << segment_position(target) |
         (uint64_t)enables_address << SCRATCH_SVE_BIT;
}

static unsigned extension_marker(const struct amdgpu_instruction *instruction) {
  if (instruction->flags & AMDGPU_DPP8) {
    return DPP8_MARKER + ((instruction->flags & AMDGPU_FETCH_INACTIVE) != 0);
  }
  return instruction->format == AMDGPU_SDWA ? SDWA_MARKER : DPP_MARKER;
}

// Whether any is left besides the flags that other bits of the encoding imply.
static bool has_modifiers(const struct target *target, const struct amdgpu_instruction *rest) {
  unsigned implied =
      rest->format == AMDGPU_SMEM && amdgpu_is_rdna(target) ? AMDGPU_OFFSET_ENABLE : 0;
  if (rest->format == AMDGPU_DPP) {
    implied = AMDGPU_LONG_DPP | AMDGPU_DPP8 |
              (rest->flags & AMDGPU_DPP8 ? AMDGPU_FETCH_INACTIVE | AMDGPU_BOUND_CONTROL : 0);
  }
  unsigned modifiers = rest->destination.modifiers;
  for (unsigned index = 0; index < AMDGPU_SOURCE_COUNT; index++) {
    modifiers |= rest->sources[index].modifiers;
  }
  return modifiers || rest->output_scale || (rest->flags & ~implied);
}

// Returns the first two dwords, and sets `last` where its layout has fields.
static uint64_t encode_fields(const struct target *target, struct amdgpu_instruction fields,
                              uint32_t *last, bool *fits) {
  const struct amdgpu_layout *layout = first_layout(target, &fields);
  struct amdgpu_operand *sources = fields.sources;
  enum amdgpu_format shortest = amdgpu_format_of(target, fields.opcode);
  uint64_t number = amdgpu_number_of(target, fields.opcode) +
                    (is_long(&fields) ? promotion_base(target, shortest) : 0);
  uint64_t bits = (uint64_t)layout->signature << (32 - layout->signature_width) |
                  number << layout->number_position;
  if (fields.format == AMDGPU_SMEM || fields.format > AMDGPU_DPP) {
    bits |= prepare_memory(target, &fields);
  }
  if (amdgpu_is_rdna3(target)) {
    exchange_for_rdna3(target, &fields);
  }
  if (last_layout(target, &fields)) {
    uint64_t extension = 0;
    if (fields.format == AMDGPU_SDWA && shortest == AMDGPU_VOPC) {
      bool is_implied = fields.destination.code == AMDGPU_VCC ||
                        (amdgpu_is_rdna(target) && amdgpu_has(fields.opcode, AMDGPU_WRITES_EXEC));
      fields.destination.size *= !is_implied;
      extension = (uint64_t)!is_implied << SDWAB_SD_BIT;
    }
    *last = (extension | amdgpu_write_fields(last_layout(target, &fields), &fields, fits)) >> 32;
  }
  if (is_extension(fields.format)) {
    sources[0].code = extension_marker(&fields);
    sources[0].size = 1;
  } else if (fields.opcode == AMDGPU_S_SETREG_IMM32_B32) {
    *last = fields.register_value;
    sources[0].size = 0;
  }
  if (amdgpu_has(fields.opcode, AMDGPU_LITERAL_FACTOR)) {
    sources[1] = sources[2];
  } else if (amdgpu_accumulates(fields.opcode)) {
    *fits &= !(sources[2].modifiers & ~AMDGPU_OP_SEL);
    sources[2] = (struct amdgpu_operand){0};
  }
  bits |= amdgpu_write_fields(layout, &fields, fits);
  *fits &= !has_modifiers(target, &fields);
  return bits;
}

static unsigned encode(const struct target *target, const struct amdgpu_instruction *instruction,
                       uint32_t words[AMDGPU_LONGEST_INSTRUCTION], bool *fits) {
  uint32_t last = instruction->immediate;
  bool is_dual = instruction->format == AMDGPU_VOPD;
  uint64_t bits = is_dual ? amdgpu_encode_dual(instruction, fits)
                          : encode_fields(target, *instruction, &last, fits);
  unsigned count = is_dual ? 2 : first_layout(target, instruction)->dwords;
  words[0] = (uint32_t)bits;
  words[1] = (uint32_t)(bits >> 32);
  words[count] = last;
  return count + (last_layout(target, instruction) || has_literal(target, instruction) ||
                  instruction->opcode == AMDGPU_S_SETREG_IMM32_B32);
}

// Whether the operands that have no field are those that the encoding implies.
static bool has_implied_operands(const struct target *target,
                                 const struct amdgpu_instruction *instruction) {
  enum amdgpu_opcode opcode = instruction->opcode;
  const struct amdgpu_operand *sources = instruction->sources;
  for (unsigned index = 0; index < AMDGPU_SOURCE_COUNT; index++) {
    if (sources[index].code == AMDGPU_LITERAL && sources[index].size &&
        !has_literal(target, instruction) && opcode != AMDGPU_S_SETREG_IMM32_B32) {
      return false;
    }
  }
  if (amdgpu_accumulates(opcode)) {
    return sources[2].code == instruction->destination.code;
  }
  if (!amdgpu_is_vector_alu(instruction->format) || is_long(instruction)) {
    return true;
  }
  bool compares_to_vcc = instruction->format == AMDGPU_VOPC &&
                         !(amdgpu_is_rdna(target) && amdgpu_has(opcode, AMDGPU_WRITES_EXEC));
  return (!compares_to_vcc || instruction->destination.code == AMDGPU_VCC) &&
         (!instruction->carry.size || instruction->carry.code == AMDGPU_VCC) &&
         (amdgpu_opcodes[opcode].sources[2] != AMDGPU_TYPE_MASK || sources[2].code == AMDGPU_VCC);
}

unsigned amdgpu_encode(const struct target *target, const struct amdgpu_instruction *instruction,
                       uint32_t words[AMDGPU_LONGEST_INSTRUCTION]) {
  bool fits = has_implied_operands(target, instruction);
  unsigned count = encode(target, instruction, words, &fits);
  return fits ? count : 0;
}

static enum amdgpu_opcode find_opcode(const struct target *target, enum amdgpu_format format,
                                      unsigned number) {
  enum amdgpu_opcode opcode = amdgpu_find_opcode(target, format, number);
  if (opcode != AMDGPU_INVALID || (format != AMDGPU_VOP3 && format != AMDGPU_VOP3P)) {
    return opcode;
  }
  format = format == AMDGPU_VOP3P                          ? AMDGPU_MAI
           : number >= promotion_base(target, AMDGPU_VOP1) ? AMDGPU_VOP1
           : number >= promotion_base(target, AMDGPU_VOP2) ? AMDGPU_VOP2
                                                           : AMDGPU_VOPC;
  return amdgpu_find_opcode(target, format, number - promotion_base(target, format));
}

// Changes the format where the first source's field says that SDWA or DPP follows.
static void recognize_extension(const struct target *target, uint64_t bits,
                                struct amdgpu_instruction *instruction) {
  bool is_long_form = is_long(instruction);
  unsigned source = bits >> (is_long_form ? 32 : 0) & low_bits(9);
  bool is_dpp8 = amdgpu_is_rdna(target) && (source == DPP8_MARKER || source == DPP8_MARKER + 1);
  if (is_long_form && !amdgpu_is_rdna3(target)) {
    return;
  }
  if (source == SDWA_MARKER && !amdgpu_is_rdna3(target)) {
    instruction->format = AMDGPU_SDWA;
  } else if (source == DPP_MARKER || is_dpp8) {
    instruction->format = AMDGPU_DPP;
    instruction->flags = (is_long_form ? AMDGPU_LONG_DPP : 0) | (is_dpp8 ? AMDGPU_DPP8 : 0) |
                         (source == DPP8_MARKER + 1 ? AMDGPU_FETCH_INACTIVE : 0);
  }
}

// Finds the opcode and the format.
static bool recognize(const struct target *target, uint64_t bits,
                      struct amdgpu_instruction *instruction) {
  for (size_t index = 0; index < ARRAY_LENGTH(recognition_order); index++) {
    enum amdgpu_format format = recognition_order[index];
    const struct amdgpu_layout *layout = amdgpu_layout(target, format);
    if (!layout->signature_width ||
        (uint32_t)bits >> (32 - layout->signature_width) != layout->signature) {
      continue;
    }
    instruction->format = format;
    if (format == AMDGPU_VOPD) {
      return true;
    }
    instruction->opcode = find_opcode(
        target, format, (bits >> layout->number_position) & low_bits(layout->number_width));
    if (amdgpu_opcodes[instruction->opcode].format == AMDGPU_MAI) {
      instruction->format = AMDGPU_MAI;
    } else if (amdgpu_is_vector_alu(format)) {
      recognize_extension(target, bits, instruction);
    } else if (format == AMDGPU_FLAT) {
      instruction->format += (bits >> segment_position(target)) & 3;
    }
    return instruction->opcode != AMDGPU_INVALID && instruction->format < AMDGPU_FORMAT_COUNT &&
           !(instruction->format >= AMDGPU_VOP3 &&
             amdgpu_has(instruction->opcode, AMDGPU_SHORT_ONLY));
  }
  return false;
}

void amdgpu_complete_third_source(struct amdgpu_instruction *instruction) {
  struct amdgpu_operand *sources = instruction->sources;
  struct amdgpu_operand literal = {.code = AMDGPU_LITERAL, .size = 1};
  if (amdgpu_accumulates(instruction->opcode)) {
    sources[2] = instruction->destination;
  } else if (amdgpu_has(instruction->opcode, AMDGPU_LITERAL_FACTOR)) {
    sources[2] = sources[1];
    sources[1] = literal;
  } else if (amdgpu_has(instruction->opcode, AMDGPU_LITERAL_ADDEND)) {
    sources[2] = literal;
  } else if (amdgpu_opcodes[instruction->opcode].sources[2] == AMDGPU_TYPE_MASK &&
             !is_long(instruction)) {
    sources[2].code = AMDGPU_VCC;
  }
}

static void complete_vector_alu(const struct target *target, struct amdgpu_instruction *instruction,
                                uint64_t last) {
  enum amdgpu_opcode opcode = instruction->opcode;
  bool compares = amdgpu_opcodes[opcode].format == AMDGPU_VOPC;
  struct amdgpu_operand *destination = &instruction->destination;
  struct amdgpu_operand vcc = {.code = AMDGPU_VCC,
                               .size = amdgpu_operand_size(target, AMDGPU_TYPE_MASK)};
  if (compares || amdgpu_has(opcode, AMDGPU_SCALAR_RESULT)) {
    destination->code %= AMDGPU_VGPR0;
  }
  if (amdgpu_has(opcode, AMDGPU_CARRY_OUT)) {
    instruction->carry.size = vcc.size;
  }
  if (!is_long(instruction)) {
    bool names_destination = instruction->format == AMDGPU_SDWA && (last >> SDWAB_SD_BIT & 1);
    destination->code = compares && !names_destination ? AMDGPU_VCC : destination->code;
    instruction->carry.code = AMDGPU_VCC;
  }
  amdgpu_complete_third_source(instruction);
  bool moves = opcode == AMDGPU_V_ACCVGPR_MOV_B32;
  if (moves || opcode == AMDGPU_V_ACCVGPR_WRITE_B32) {
    destination->code += AMDGPU_VGPR_COUNT;
  }
  if ((moves || opcode == AMDGPU_V_ACCVGPR_READ_B32) &&
      amdgpu_is_vgpr(instruction->sources[0].code)) {
    instruction->sources[0].code += AMDGPU_VGPR_COUNT;
  }
  if (opcode == AMDGPU_V_DIV_FMAS_F32 || opcode == AMDGPU_V_DIV_FMAS_F64) {
    instruction->sources[3] = vcc;
  } else if (amdgpu_is_rdna(target) && amdgpu_has(opcode, AMDGPU_WRITES_EXEC)) {
    destination->code = AMDGPU_EXEC;
  }
}

unsigned amdgpu_image_address_count(const struct amdgpu_instruction *instruction) {
  static const uint8_t coordinates[] = {[AMDGPU_1D] = 1,       [AMDGPU_2D] = 2,
                                        [AMDGPU_3D] = 3,       [AMDGPU_CUBE] = 3,
                                        [AMDGPU_1D_ARRAY] = 2, [AMDGPU_2D_ARRAY] = 3,
                                        [AMDGPU_2D_MSAA] = 3,  [AMDGPU_2D_MSAA_ARRAY] = 4};
  enum amdgpu_opcode opcode = instruction->opcode;
  unsigned count = opcode == AMDGPU_IMAGE_GET_RESINFO
                       ? 1
                       : coordinates[instruction->image.dimension] + amdgpu_takes_level(opcode);
  return instruction->flags & AMDGPU_A16 ? (count + 1) / 2 : count;
}

static void complete_image(const struct target *target, struct amdgpu_instruction *instruction) {
  unsigned size = MAX(__builtin_popcount(instruction->data_mask), 1);
  size = instruction->flags & AMDGPU_D16 ? (size + 1) / 2 : size;
  if (instruction->destination.size) {
    instruction->destination.size = size;
  }
  if (instruction->sources[AMDGPU_DATA].size) {
    instruction->sources[AMDGPU_DATA].size = size;
  }
  instruction->sources[AMDGPU_SAMPLER].size = amdgpu_has(instruction->opcode, AMDGPU_SAMPLES) * 4;
  if (amdgpu_is_rdna(target) && !(instruction->flags & AMDGPU_SCATTERED)) {
    instruction->sources[AMDGPU_ADDRESS].size = amdgpu_image_address_count(instruction);
  }
}

static void complete_memory(const struct target *target, struct amdgpu_instruction *instruction,
                            uint64_t bits) {
  struct amdgpu_operand *address = &instruction->sources[AMDGPU_ADDRESS];
  struct amdgpu_operand *base = &instruction->sources[AMDGPU_BASE];
  struct amdgpu_operand *offset = &instruction->sources[AMDGPU_SCALAR_OFFSET];
  bool offset_enable = instruction->flags & AMDGPU_OFFSET_ENABLE;
  bool is_rdna3 = amdgpu_is_rdna3(target);
  unsigned null = is_rdna3                 ? amdgpu_swap_code(AMDGPU_NULL)
                  : amdgpu_is_rdna(target) ? AMDGPU_NULL
                                           : NO_SCALAR_ADDRESS;
  bool has_base = base->code != null && base->code != NO_SCALAR_ADDRESS;
  if (instruction->format != AMDGPU_DS && amdgpu_has(instruction->opcode, AMDGPU_ATOMIC) &&
      !(instruction->flags & AMDGPU_GLC)) {
    instruction->destination.size = 0;
  }
  switch (instruction->format) {
  case AMDGPU_SMEM:
    if (amdgpu_is_rdna(target)) {
      offset->size = base->size && offset->code != null;
      instruction->flags |=
          base->size && (instruction->immediate || !offset->size) ? AMDGPU_OFFSET_ENABLE : 0;
      break;
    }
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
    complete_image(target, instruction);
    break;
  case AMDGPU_SCRATCH:
    base->size = has_base;
    address->size = is_rdna3 ? bits >> SCRATCH_SVE_BIT & 1 : base->code == null;
    break;
  case AMDGPU_GLOBAL:
    base->size = has_base ? 2 : 0;
    address->size = has_base ? 1 : 2;
    break;
  default:
    break;
  }
}

// Sizes the operands and spells out those that the encoding implies.
static void decode_fields(const struct target *target, const uint32_t *words,
                          struct amdgpu_instruction *instruction) {
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[instruction->opcode];
  const struct amdgpu_layout *layout = first_layout(target, instruction);
  uint64_t bits = words[0] | (uint64_t)words[1] << 32;
  uint64_t last = (uint64_t)words[layout->dwords] << 32;
  amdgpu_read_fields(target, layout, bits, instruction);
  if (last_layout(target, instruction)) {
    amdgpu_read_fields(target, last_layout(target, instruction), last, instruction);
  }
  instruction->destination.size = amdgpu_operand_size(target, info->destination);
  for (unsigned index = 0; index < ARRAY_LENGTH(info->sources); index++) {
    instruction->sources[index].size = amdgpu_operand_size(target, info->sources[index]);
  }
  if (amdgpu_is_vector_alu(instruction->format)) {
    complete_vector_alu(target, instruction, last);
  } else if (!amdgpu_is_scalar_alu(instruction->format)) {
    complete_memory(target, instruction, bits);
  }
  if (instruction->opcode == AMDGPU_S_SETREG_IMM32_B32) {
    instruction->sources[0].code = AMDGPU_LITERAL;
    instruction->register_value = last >> 32;
  } else if (has_literal(target, instruction)) {
    instruction->immediate = (int32_t)(last >> 32);
  }
  instruction->destination.code *= instruction->destination.size != 0;
  instruction->carry.code *= instruction->carry.size != 0;
  for (unsigned index = 0; index < AMDGPU_SOURCE_COUNT; index++) {
    instruction->sources[index].code *= instruction->sources[index].size != 0;
  }
  if (amdgpu_is_rdna3(target)) {
    exchange_for_rdna3(target, instruction);
  }
}

bool amdgpu_decode(const struct target *target, const uint8_t *bytes, size_t size,
                   struct amdgpu_instruction *instruction) {
  *instruction = (struct amdgpu_instruction){0};
  uint32_t words[AMDGPU_LONGEST_INSTRUCTION] = {0};
  memcpy(words, bytes, MIN(size, sizeof words));
  uint64_t bits = words[0] | (uint64_t)words[1] << 32;
  if (!recognize(target, bits, instruction)) {
    return false;
  }
  if (instruction->format != AMDGPU_VOPD) {
    decode_fields(target, words, instruction);
  } else if (!amdgpu_decode_dual(bits, words[2], instruction)) {
    return false;
  }
  bool fits = true; // the rules say better what is wrong
  instruction->size = encode(target, instruction, words, &fits) * sizeof words[0];
  return instruction->size <= size && memcmp(words, bytes, instruction->size) == 0;
}
