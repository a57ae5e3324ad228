// Instructions as text that llvm-mc assembles to the same bytes.
#include "isa/amdgpu/counters.h"
#include "isa/amdgpu/layout.h"
#include "support/bit_set.h"
#include "support/bits.h"

#include <inttypes.h>

struct printer {
  struct text *text;
  const struct target *target;
  const struct amdgpu_instruction *instruction;
  const struct amdgpu_opcode_info *info;
  bool has_operand;
};

static void print_mnemonic(struct printer *printer) {
  const struct amdgpu_instruction *instruction = printer->instruction;
  enum amdgpu_format format = instruction->format;
  enum amdgpu_format shortest = amdgpu_format_of(printer->target, instruction->opcode);
  amdgpu_append_name(printer->text, printer->target, instruction->opcode, format);
  bool has_choice = shortest >= AMDGPU_VOP2 && shortest <= AMDGPU_VOPC && format != AMDGPU_VOPD &&
                    !(printer->info->properties & AMDGPU_SHORT_ONLY);
  if (instruction->flags & AMDGPU_LONG_DPP) {
    text_append_string(printer->text, "_e64_dpp");
  } else if (has_choice) {
    text_append_string(printer->text, format == AMDGPU_VOP3   ? "_e64"
                                      : format == AMDGPU_SDWA ? "_sdwa"
                                      : format == AMDGPU_DPP  ? "_dpp"
                                                              : "_e32");
  }
}

static struct text *next_operand(struct printer *printer) {
  text_append_string(printer->text, printer->has_operand ? ", " : " ");
  printer->has_operand = true;
  return printer->text;
}

static void print_registers(struct text *text, const char *prefix, unsigned first, unsigned size) {
  if (size == 1) {
    text_format(text, "%s%u", prefix, first);
  } else {
    text_format(text, "%s[%u:%u]", prefix, first, first + size - 1);
  }
}

static const char *const special_names[AMDGPU_VGPR0] = {
    [AMDGPU_FLAT_SCRATCH] = "flat_scratch",
    [AMDGPU_XNACK_MASK] = "xnack_mask",
    [AMDGPU_VCC] = "vcc",
    [AMDGPU_M0] = "m0",
    [AMDGPU_NULL] = "null",
    [AMDGPU_EXEC] = "exec",
    [AMDGPU_SHARED_BASE] = "src_shared_base",
    [AMDGPU_SHARED_LIMIT] = "src_shared_limit",
    [AMDGPU_PRIVATE_BASE] = "src_private_base",
    [AMDGPU_PRIVATE_LIMIT] = "src_private_limit",
    [AMDGPU_HALF] = "0.5",
    "-0.5",
    "1.0",
    "-1.0",
    "2.0",
    "-2.0",
    "4.0",
    "-4.0",
    "0.15915494309189532",
    [AMDGPU_VCCZ] = "src_vccz",
    [AMDGPU_EXECZ] = "src_execz",
    [AMDGPU_SCC] = "src_scc",
};

static void print_code(struct printer *printer, struct amdgpu_operand operand,
                       enum amdgpu_type type) {
  struct text *text = printer->text;
  unsigned code = operand.code;
  if (amdgpu_is_vgpr(code)) {
    print_registers(text, amdgpu_is_agpr(code) ? "a" : "v", code % AMDGPU_VGPR_COUNT, operand.size);
  } else if (code < amdgpu_sgpr_count(printer->target)) {
    print_registers(text, "s", code, operand.size);
  } else if (code >= AMDGPU_TTMP0 && code < AMDGPU_M0) {
    print_registers(text, "ttmp", code - AMDGPU_TTMP0, operand.size);
  } else if ((code < AMDGPU_TTMP0 || code / 2 == AMDGPU_EXEC / 2) && operand.size == 1) {
    text_format(text, "%s_%s", special_names[code & ~1U], code % 2 ? "hi" : "lo");
  } else if (special_names[code]) {
    text_append_string(text, special_names[code]);
  } else if (amdgpu_is_inline_constant(code)) {
    text_format(text, "%d", (int32_t)amdgpu_constant_value(code, AMDGPU_TYPE_B32, 0));
  } else if (code == AMDGPU_LITERAL) {
    // Left alone, the assembler would choose an inline constant where there is one.
    uint32_t literal = printer->instruction->immediate;
    uint64_t value = amdgpu_constant_value(code, type, literal);
    bool could_be_inline = amdgpu_constant_code(value, type) != AMDGPU_LITERAL &&
                           !(printer->info->properties & AMDGPU_SHORT_ONLY);
    bool is_16_bit = type == AMDGPU_TYPE_B16 || type == AMDGPU_TYPE_F16;
    if (is_16_bit && (int32_t)literal < 0) { // the only way to write its upper half
      text_format(text, "%d", (int32_t)literal);
    } else {
      text_format(text, could_be_inline ? "lit(0x%x)" : "0x%x", literal);
    }
  } else {
    text_format(text, "reserved_%u", code);
  }
}

static bool is_packed(const struct printer *printer) {
  return printer->info->format == AMDGPU_VOP3P && printer->info->sources[0] != AMDGPU_TYPE_F16;
}

// `place` is a source's index, or any higher for a destination or what is not an ALU's operand.
static void print_operand(struct printer *printer, struct amdgpu_operand operand, unsigned place) {
  if (!operand.size) {
    return;
  }
  struct text *text = next_operand(printer);
  unsigned modifiers = is_packed(printer) ? 0 : operand.modifiers;
  bool is_constant = amdgpu_is_inline_constant(operand.code) || operand.code == AMDGPU_LITERAL;
  const char *bar = modifiers & AMDGPU_ABSOLUTE ? "|" : "";
  const char *wrapper = modifiers & AMDGPU_SIGN_EXTEND ? "sext("
                        : !(modifiers & AMDGPU_NEGATE) ? ""
                        : is_constant                  ? "neg("
                                                       : "-";
  text_format(text, "%s%s", wrapper, bar);
  print_code(printer, operand, place < 3 ? printer->info->sources[place] : AMDGPU_TYPE_B32);
  if (amdgpu_is_vgpr(operand.code) &&
      amdgpu_names_half(printer->target, printer->instruction->opcode, place)) {
    text_append_string(text, modifiers & AMDGPU_OP_SEL ? ".h" : ".l");
  }
  text_format(text, "%s%s", bar, strlen(wrapper) > 1 ? ")" : "");
}

static void print_plain(struct printer *printer, struct amdgpu_operand operand) {
  print_operand(printer, operand, AMDGPU_SOURCE_COUNT);
}

static void print_or_off(struct printer *printer, struct amdgpu_operand operand) {
  if (operand.size) {
    print_plain(printer, operand);
  } else {
    text_append_string(next_operand(printer), "off");
  }
}

static void print_flag(struct printer *printer, enum amdgpu_flag flag, const char *name) {
  if (printer->instruction->flags & flag) {
    text_format(printer->text, " %s", name);
  }
}

static void print_nonzero(struct printer *printer, const char *name, int value) {
  if (value) {
    text_format(printer->text, " %s:%d", name, value);
  }
}

static void print_alu_operands(struct printer *printer) {
  const struct amdgpu_instruction *instruction = printer->instruction;
  if (!amdgpu_is_rdna(printer->target) || printer->info->format != AMDGPU_VOPC ||
      !amdgpu_has(instruction->opcode, AMDGPU_WRITES_EXEC)) {
    print_plain(printer, instruction->destination);
  }
  print_plain(printer, instruction->carry);
  for (unsigned index = 0; index < (amdgpu_accumulates(instruction->opcode) ? 2U : 3U); index++) {
    bool is_implied =
        instruction->format == AMDGPU_VOPD && printer->info->sources[index] == AMDGPU_TYPE_MASK;
    if (!is_implied) {
      print_operand(printer, instruction->sources[index], index);
    }
  }
}

static void print_wait(struct printer *printer) {
  int32_t immediate = printer->instruction->immediate;
  struct amdgpu_wait wait = amdgpu_unpack_wait(printer->target, immediate);
  struct amdgpu_wait none = amdgpu_no_wait(printer->target);
  if (amdgpu_pack_wait(printer->target, wait) != immediate ||
      amdgpu_pack_wait(printer->target, none) == immediate) {
    text_format(printer->text, " 0x%x", (uint16_t)immediate);
    return;
  }
  static const char *const names[] = {[AMDGPU_VM_COUNTER] = "vmcnt",
                                      [AMDGPU_LGKM_COUNTER] = "lgkmcnt"};
  for (unsigned index = 0; index < ARRAY_LENGTH(names); index++) {
    if (wait.counts[index] != none.counts[index]) {
      text_format(printer->text, " %s(%u)", names[index], wait.counts[index]);
    }
  }
}

static void print_hardware_register(struct printer *printer) {
  unsigned bits = (uint16_t)printer->instruction->immediate;
  text_format(next_operand(printer), "hwreg(%u, %u, %u)", bits & 63, bits >> 6 & 31,
              (bits >> 11) + 1);
}

static void print_delay(struct printer *printer) {
  static const char *const causes[] = {"NO_DEP",        "VALU_DEP_1",    "VALU_DEP_2",
                                       "VALU_DEP_3",    "VALU_DEP_4",    "TRANS32_DEP_1",
                                       "TRANS32_DEP_2", "TRANS32_DEP_3", "FMA_ACCUM_CYCLE_1",
                                       "SALU_CYCLE_1",  "SALU_CYCLE_2",  "SALU_CYCLE_3"};
  static const char *const skips[] = {"SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"};
  unsigned bits = (uint16_t)printer->instruction->immediate;
  unsigned first = bits & 15;
  unsigned skip = bits >> 4 & 7;
  unsigned second = bits >> 7;
  if (MAX(first, second) >= ARRAY_LENGTH(causes) || skip >= ARRAY_LENGTH(skips)) {
    text_format(printer->text, " 0x%x", bits);
    return;
  }
  text_format(printer->text, " instid0(%s)", causes[first]);
  if (skip || second) {
    text_format(printer->text, " | instskip(%s) | instid1(%s)", skips[skip], causes[second]);
  }
}

// Leaves out a branch's target.
static void print_scalar_alu(struct printer *printer) {
  const struct amdgpu_instruction *instruction = printer->instruction;
  uint16_t immediate = instruction->immediate;
  switch (instruction->opcode) {
  case AMDGPU_S_WAITCNT:
    print_wait(printer);
    return;
  case AMDGPU_S_DELAY_ALU:
    print_delay(printer);
    return;
  case AMDGPU_S_GETREG_B32:
    print_alu_operands(printer);
    print_hardware_register(printer);
    return;
  case AMDGPU_S_SETREG_B32:
    print_hardware_register(printer);
    print_alu_operands(printer);
    return;
  case AMDGPU_S_SETREG_IMM32_B32:
    print_hardware_register(printer);
    text_format(next_operand(printer), "0x%x", instruction->register_value);
    return;
  case AMDGPU_S_SET_GPR_IDX_ON: // its second field is a mask, not an operand
    print_plain(printer, instruction->sources[0]);
    text_format(next_operand(printer), "%u", instruction->sources[1].code);
    return;
  default:
    break;
  }
  print_alu_operands(printer);
  if (amdgpu_has(instruction->opcode, AMDGPU_BRANCHES | AMDGPU_NO_IMMEDIATE) ||
      (instruction->opcode == AMDGPU_S_ENDPGM && immediate == 0)) {
    return;
  }
  if (instruction->format == AMDGPU_SOPK || instruction->opcode == AMDGPU_S_WAITCNT_DEPCTR) {
    text_format(next_operand(printer), "0x%x", immediate);
  } else if (instruction->format == AMDGPU_SOPP) {
    text_format(next_operand(printer), "%u", immediate);
  }
}

static void print_modifier_list(struct printer *printer, const char *name,
                                enum amdgpu_modifier modifier, bool default_value) {
  const struct amdgpu_instruction *instruction = printer->instruction;
  char list[sizeof "0,0,0,0,"];
  unsigned length = 0;
  bool differs = false;
  for (unsigned index = 0; index < 4; index++) {
    struct amdgpu_operand operand =
        index < 3 ? instruction->sources[index] : instruction->destination;
    bool is_listed = index < 3 ? operand.size != 0 : printer->info->format != AMDGPU_VOP3P;
    if (is_listed && !(index > 1 && amdgpu_permutes_rows(instruction->opcode))) {
      bool is_set = operand.modifiers & modifier;
      differs |= is_set != default_value;
      list[length++] = is_set ? '1' : '0';
      list[length++] = ',';
    }
  }
  if (differs) {
    text_format(printer->text, " %s:[%.*s]", name, length - 1, list);
  }
}

static void print_sdwa(struct printer *printer) {
  static const char *const selects[8] = {"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3",
                                         "WORD_0", "WORD_1", "DWORD",  "RESERVED"};
  static const char *const unused[4] = {"PAD", "SEXT", "PRESERVE", "RESERVED"};
  const struct amdgpu_instruction *instruction = printer->instruction;
  if (printer->info->format != AMDGPU_VOPC) {
    text_format(printer->text, " dst_sel:%s dst_unused:UNUSED_%s",
                selects[instruction->sdwa.destination_select], unused[instruction->sdwa.unused]);
  }
  for (unsigned index = 0; index < 2 && instruction->sources[index].size; index++) {
    text_format(printer->text, " src%u_sel:%s", index,
                selects[instruction->sdwa.source_select[index]]);
  }
}

static void print_dpp(struct printer *printer) {
  static const char *const row_names[] = {"row_shl", "row_shr", "row_ror"};
  static const char *const wave_names[] = {"wave_shl:1", "wave_rol:1", "wave_shr:1", "wave_ror:1"};
  static const char *const other_names[] = {"row_mirror", "row_half_mirror", "row_bcast:15",
                                            "row_bcast:31"};
  struct text *text = printer->text;
  unsigned control = printer->instruction->dpp.control;
  if (control < AMDGPU_DPP_ROW_SHIFT_LEFT) {
    text_format(text, " quad_perm:[%u,%u,%u,%u]", control & 3, control >> 2 & 3, control >> 4 & 3,
                control >> 6);
  } else if (control < AMDGPU_DPP_WAVE_SHIFT_LEFT) {
    text_format(text, " %s:%u", row_names[control >> 4 & 3], control & 15);
  } else if (control >= AMDGPU_DPP_ROW_SHARE) {
    const char *share = amdgpu_is_rdna(printer->target) ? "row_share" : "row_newbcast";
    text_format(text, " %s:%u", control < AMDGPU_DPP_ROW_XOR ? share : "row_xmask", control & 15);
  } else {
    text_format(text, " %s",
                control < AMDGPU_DPP_ROW_MIRROR ? wave_names[control >> 2 & 3]
                                                : other_names[control & 3]);
  }
  text_format(text, " row_mask:0x%x bank_mask:0x%x", printer->instruction->dpp.row_mask,
              printer->instruction->dpp.bank_mask);
  print_flag(printer, AMDGPU_BOUND_CONTROL, "bound_ctrl:1");
}

static void print_dpp8(struct printer *printer) {
  for (unsigned lane = 0; lane < 8; lane++) {
    text_format(printer->text, "%s%u", lane ? "," : " dpp8:[",
                printer->instruction->dpp8_lanes >> 3 * lane & 7);
  }
  text_append_string(printer->text, "]");
}

static void print_vector_alu(struct printer *printer) {
  static const char *const scales[] = {"", " mul:2", " mul:4", " div:2"};
  enum amdgpu_format format = printer->instruction->format;
  print_alu_operands(printer);
  if (format == AMDGPU_MAI) {
    print_nonzero(printer, "cbsz", printer->instruction->matrix.broadcast_size);
    print_nonzero(printer, "abid", printer->instruction->matrix.broadcast_block);
    print_nonzero(printer, "blgp", printer->instruction->matrix.lane_pattern);
  }
  if (format == AMDGPU_VOP3 || format == AMDGPU_VOP3P ||
      (printer->instruction->flags & AMDGPU_LONG_DPP)) {
    print_modifier_list(printer, "op_sel", AMDGPU_OP_SEL, false);
  }
  if (printer->info->format == AMDGPU_VOP3P) {
    print_modifier_list(printer, "op_sel_hi", AMDGPU_OP_SEL_HIGH, is_packed(printer));
  }
  if (is_packed(printer)) {
    print_modifier_list(printer, "neg_lo", AMDGPU_NEGATE, false);
    print_modifier_list(printer, "neg_hi", AMDGPU_NEGATE_HIGH, false);
  }
  print_flag(printer, AMDGPU_CLAMP, "clamp");
  text_append_string(printer->text, scales[printer->instruction->output_scale]);
  if (format == AMDGPU_SDWA) {
    print_sdwa(printer);
  } else if (printer->instruction->flags & AMDGPU_DPP8) {
    print_dpp8(printer);
  } else if (format == AMDGPU_DPP) {
    print_dpp(printer);
  }
  print_flag(printer, AMDGPU_FETCH_INACTIVE, "fi:1");
}

static void print_scalar_memory(struct printer *printer) {
  const struct amdgpu_instruction *instruction = printer->instruction;
  struct amdgpu_operand offset = instruction->sources[AMDGPU_SCALAR_OFFSET];
  print_plain(printer, instruction->destination);
  print_plain(printer, instruction->sources[AMDGPU_BASE]);
  print_plain(printer, offset);
  if (instruction->flags & AMDGPU_OFFSET_ENABLE) {
    int32_t bytes = instruction->immediate;
    text_format(printer->text, "%s%s0x%x", offset.size ? " offset:" : ", ", bytes < 0 ? "-" : "",
                bytes < 0 ? -bytes : bytes);
  }
}

static void print_descriptor_access(struct printer *printer) {
  const struct amdgpu_instruction *instruction = printer->instruction;
  const struct amdgpu_operand *sources = instruction->sources;
  if (!sources[AMDGPU_BASE].size) {
    return;
  }
  print_plain(printer, sources[AMDGPU_DATA].size ? sources[AMDGPU_DATA] : instruction->destination);
  if (instruction->flags & AMDGPU_SCATTERED) {
    struct text *text = next_operand(printer);
    for (unsigned index = 0; index < amdgpu_image_address_count(instruction); index++) {
      text_format(text, "%sv%u", index ? ", " : "[",
                  amdgpu_image_address(instruction, index) - AMDGPU_VGPR0);
    }
    text_append_string(text, "]");
  } else {
    print_or_off(printer, sources[AMDGPU_ADDRESS]);
  }
  print_plain(printer, sources[AMDGPU_BASE]);
  print_plain(printer, sources[AMDGPU_SCALAR_OFFSET]);
  if (instruction->format == AMDGPU_MIMG) {
    text_format(printer->text, " dmask:0x%x", instruction->data_mask);
  }
  if (instruction->format == AMDGPU_MIMG && amdgpu_is_rdna(printer->target)) {
    static const char *const dimensions[] = {"1D",       "2D",       "3D",      "CUBE",
                                             "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"};
    text_format(printer->text, " dim:SQ_RSRC_IMG_%s", dimensions[instruction->image.dimension]);
  }
  print_flag(printer, AMDGPU_INDEX_ENABLE, "idxen");
  print_flag(printer, AMDGPU_OFFSET_ENABLE, "offen");
  print_flag(printer, AMDGPU_UNNORMALIZED, "unorm");
  print_nonzero(printer, "offset", instruction->immediate);
}

static void print_addressed_access(struct printer *printer) {
  const struct amdgpu_instruction *instruction = printer->instruction;
  print_plain(printer, instruction->destination);
  print_or_off(printer, instruction->sources[AMDGPU_ADDRESS]);
  bool is_swapped =
      amdgpu_is_rdna3(printer->target) && amdgpu_compares_and_stores(instruction->opcode);
  print_plain(printer, instruction->sources[is_swapped ? AMDGPU_SECOND_DATA : AMDGPU_DATA]);
  if (instruction->format > AMDGPU_FLAT) {
    print_or_off(printer, instruction->sources[AMDGPU_BASE]);
  } else {
    print_plain(printer, instruction->sources[is_swapped ? AMDGPU_DATA : AMDGPU_SECOND_DATA]);
  }
  if (amdgpu_has(instruction->opcode, AMDGPU_TWO_OFFSETS)) {
    print_nonzero(printer, "offset0", instruction->immediate & 0xff);
    print_nonzero(printer, "offset1", instruction->immediate >> 8);
  } else {
    print_nonzero(printer, "offset", instruction->immediate);
  }
}

static void print_memory(struct printer *printer) {
  enum amdgpu_format format = printer->instruction->format;
  if (format == AMDGPU_SMEM) {
    print_scalar_memory(printer);
  } else if (format == AMDGPU_MUBUF || format == AMDGPU_MIMG) {
    print_descriptor_access(printer);
  } else {
    print_addressed_access(printer);
  }
  print_flag(printer, AMDGPU_GLC, "glc");
  print_flag(printer, AMDGPU_SLC, "slc");
  print_flag(printer, AMDGPU_DLC, "dlc");
  print_flag(printer, AMDGPU_A16, "a16");
  print_flag(printer, AMDGPU_ARRAY, "da");
  print_flag(printer, AMDGPU_D16, "d16");
}

static void print_dual(struct text *text, const struct target *target,
                       const struct amdgpu_instruction *dual) {
  struct amdgpu_instruction halves[2];
  amdgpu_split_dual(dual, halves);
  for (unsigned index = 0; index < 2; index++) {
    struct printer printer = {.text = text,
                              .target = target,
                              .instruction = &halves[index],
                              .info = &amdgpu_opcodes[halves[index].opcode]};
    halves[index].format = AMDGPU_VOPD;
    text_append_string(text, index ? " :: " : "");
    print_mnemonic(&printer);
    print_alu_operands(&printer);
  }
}

// `label` is the address that names a branch's target, or negative to print the distance.
static void print_with_label(struct text *text, const struct target *target,
                             const struct amdgpu_instruction *instruction, int64_t label) {
  if (instruction->format == AMDGPU_VOPD) {
    print_dual(text, target, instruction);
    return;
  }
  struct printer printer = {.text = text,
                            .target = target,
                            .instruction = instruction,
                            .info = &amdgpu_opcodes[instruction->opcode]};
  print_mnemonic(&printer);
  if (amdgpu_is_scalar_alu(instruction->format)) {
    print_scalar_alu(&printer);
  } else if (amdgpu_is_vector_alu(instruction->format)) {
    print_vector_alu(&printer);
  } else {
    print_memory(&printer);
  }
  if (label >= 0) {
    text_format(next_operand(&printer), ".L%" PRIx64, label);
  } else if (amdgpu_has(instruction->opcode, AMDGPU_BRANCHES)) {
    text_format(next_operand(&printer), "%d", instruction->immediate);
  }
}

void amdgpu_print(struct text *text, const struct target *target,
                  const struct amdgpu_instruction *instruction) {
  print_with_label(text, target, instruction, -1);
}

// The dword that a branch goes to, or -1 for other instructions and for places out of range.
static int64_t target_dword(const struct amdgpu_instruction *instruction, size_t offset,
                            size_t size) {
  int64_t target = amdgpu_branch_target(instruction, offset);
  bool is_inside = target >= 0 && (uint64_t)target < size;
  return amdgpu_has(instruction->opcode, AMDGPU_BRANCHES) && is_inside ? target / 4 : -1;
}

void amdgpu_disassemble(struct text *text, const struct target *target, const uint8_t *bytes,
                        size_t size, uint64_t address) {
  struct bit_set starts = bit_set_create(text->arena, size / 4 + 1);
  struct bit_set labels = bit_set_create(text->arena, size / 4 + 1);
  struct amdgpu_instruction instruction;
  size_t offset = 0;
  while (offset + 4 <= size) {
    bool is_known = amdgpu_decode(target, bytes + offset, size - offset, &instruction);
    bit_set_add(starts, offset / 4);
    if (is_known && target_dword(&instruction, offset, size) >= 0) {
      bit_set_add(labels, target_dword(&instruction, offset, size));
    }
    offset += is_known ? instruction.size : 4;
  }
  for (offset = 0; offset + 4 <= size;) {
    if (bit_set_has(labels, offset / 4)) {
      text_format(text, ".L%" PRIx64 ":\n", address + offset);
    }
    text_append_string(text, "  ");
    if (amdgpu_decode(target, bytes + offset, size - offset, &instruction)) {
      int64_t dword = target_dword(&instruction, offset, size);
      bool has_label = dword >= 0 && bit_set_has(starts, dword);
      print_with_label(text, target, &instruction, has_label ? (int64_t)address + dword * 4 : -1);
      offset += instruction.size;
    } else {
      uint32_t word;
      memcpy(&word, bytes + offset, sizeof word);
      text_format(text, ".long 0x%08x", word);
      offset += sizeof word;
    }
    text_append_string(text, "\n");
  }
  for (; offset < size; offset++) {
    text_format(text, "  .byte 0x%02x\n", bytes[offset]);
  }
}
