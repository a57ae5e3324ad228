#include "isa/gen/instruction.h"

#include "support/bits.h"

#include <inttypes.h>
#include <math.h>

struct register_name {
  const char *name;
  bool has_index;
  bool has_element;
};

static const struct register_name architecture_names[16] = {
    [GEN_ARF_NULL >> 4] = {.name = "null"},
    [GEN_ARF_ADDRESS >> 4] = {"a", .has_index = true, .has_element = true},
    [GEN_ARF_ACCUMULATOR >> 4] = {"acc", .has_index = true, .has_element = true},
    [GEN_ARF_FLAG >> 4] = {"f", .has_index = true, .has_element = true},
    [GEN_ARF_CHANNEL_ENABLE >> 4] = {.name = "ce"},
    [GEN_ARF_MESSAGE_CONTROL >> 4] = {"msg", .has_index = true, .has_element = true},
    [GEN_ARF_STACK_POINTER >> 4] = {"sp", .has_element = true},
    [GEN_ARF_STATE >> 4] = {"sr", .has_index = true, .has_element = true},
    [GEN_ARF_CONTROL >> 4] = {"cr", .has_index = true, .has_element = true},
    [GEN_ARF_NOTIFICATION >> 4] = {"n", .has_index = true, .has_element = true},
    [GEN_ARF_IP >> 4] = {.name = "ip"},
    [GEN_ARF_THREAD_DEPENDENCY >> 4] = {"tdr", .has_index = true, .has_element = true},
    [GEN_ARF_TIMESTAMP >> 4] = {"tm", .has_index = true, .has_element = true},
    [GEN_ARF_FLOW_CONTROL >> 4] = {"fc", .has_index = true, .has_element = true},
    [0xe] = {"reserved", .has_index = true, .has_element = true},
    [GEN_ARF_DEBUG >> 4] = {"dbg", .has_index = true, .has_element = true},
};

// Returns whether an element number may follow.
static bool print_register(struct text *text, struct gen_operand operand) {
  if (operand.file == GEN_FILE_INDIRECT) {
    text_format(text, "r[a0.%u,%d]", operand.number, operand.address_offset);
    return false;
  }
  if (operand.file == GEN_FILE_GENERAL) {
    text_format(text, "r%u", operand.number);
    return true;
  }
  struct register_name name = architecture_names[operand.number >> 4];
  unsigned index = operand.number & 15;
  if ((operand.number & GEN_ARF_KIND_MASK) == GEN_ARF_ACCUMULATOR && index >= 2) {
    name.name = "mme";
    index -= 2;
  }
  text_format(text, name.has_index ? "%s%u" : "%s", name.name, index);
  return name.has_element;
}

static void print_place(struct text *text, struct gen_operand operand) {
  if (print_register(text, operand)) {
    text_format(text, ".%u", operand.offset / gen_types[operand.type].size);
  }
}

static void print_macro(struct text *text, struct gen_operand operand) {
  print_register(text, operand);
  text_format(text, operand.macro == GEN_NO_MACRO ? ".nomme" : ".mme%u", operand.macro);
}

// A float is printed as a number only if that is short and exact, and so needs no locale.
static void print_immediate(struct text *text, struct gen_operand operand) {
  const struct gen_type_properties *type = &gen_types[operand.type];
  double value = operand.type == GEN_TYPE_F ? float_from_bits(operand.immediate)
                                            : double_from_bits(operand.immediate);
  double hundredths = fabs(value) * 100;
  if ((operand.type == GEN_TYPE_F || operand.type == GEN_TYPE_DF) && hundredths < 1e8 &&
      value * 4 == (int)(value * 4)) {
    text_format(text, "%s%d.%02d", signbit(value) ? "-" : "", (int)hundredths / 100,
                (int)hundredths % 100);
  } else if (type->is_signed && !type->is_float && operand.type != GEN_TYPE_V) {
    text_format(text, "%" PRId64, sign_extend(operand.immediate, 8 * type->size));
  } else {
    text_format(text, "0x%" PRIX64, operand.immediate);
  }
}

static void print_region(struct text *text, bool is_gen12,
                         const struct gen_instruction *instruction, unsigned index) {
  struct gen_operand source = instruction->sources[index];
  bool is_ternary = gen_opcodes[instruction->opcode].form == GEN_FORM_TERNARY;
  if (is_ternary && is_gen12) {
    source = gen_align1_ternary_region(source, index);
    text_format(text, index < 2 ? "<%u;" : "<", source.vertical_stride);
    text_format(text, "%u>", source.stride);
  } else if (is_ternary) {
    static const char *const regions[2][2] = {{"<2;1>", "<0;0>"}, {"<1>", "<0>"}};
    text_append_string(text, regions[index == 2][source.width == 1]);
  } else if (source.vertical_stride == GEN_STRIDE_PER_ROW) {
    text_format(text, "<%u,%u>", source.width, source.stride);
  } else {
    text_format(text, "<%u;%u,%u>", source.vertical_stride, source.width, source.stride);
  }
}

static void print_source(struct text *text, const struct target *target,
                         const struct gen_instruction *instruction, unsigned index) {
  struct gen_operand source = instruction->sources[index];
  const char *negation = gen_is_logic(instruction->opcode) && !gen_is_gen7(target) ? "~" : "-";
  text_format(text, " %s%s", source.negate ? negation : "", source.absolute ? "(abs)" : "");
  if (source.file == GEN_FILE_IMMEDIATE) {
    print_immediate(text, source);
  } else if (gen_is_macro(instruction)) {
    print_macro(text, source);
  } else {
    print_place(text, source);
    print_region(text, target->generation >= 120, instruction, index);
  }
  text_format(text, ":%s", gen_types[source.type].suffix);
}

static void print_operation(struct text *text, const struct target *target,
                            const struct gen_instruction *instruction) {
  static const char *const conditions[] = {"eo", "eq", "ne", "gt", "ge",
                                           "lt", "le", "",   "ov", "un"};
  if (instruction->condition || (instruction->opcode == GEN_MATH && gen_is_macro(instruction))) {
    text_format(text, " (%s)f%u.%u", conditions[instruction->condition], instruction->flag / 2,
                instruction->flag % 2);
  }
  text_append_string(text, instruction->saturate ? " (sat)" : " ");
  if (gen_is_macro(instruction)) {
    print_macro(text, instruction->destination);
  } else {
    print_place(text, instruction->destination);
    text_format(text, "<%u>", instruction->destination.stride);
  }
  text_format(text, ":%s", gen_types[instruction->destination.type].suffix);
  for (unsigned index = 0; index < gen_source_count(instruction); index++) {
    print_source(text, target, instruction, index);
  }
}

static void print_payload(struct text *text, struct gen_operand operand, bool has_type) {
  text_append_string(text, " ");
  print_register(text, operand);
  if (has_type) {
    text_format(text, ":%s", gen_types[operand.type].suffix);
  }
}

static void print_send(struct text *text, bool is_gen12, const struct gen_instruction *send) {
  unsigned count = gen_source_count(send);
  print_payload(text, send->destination, !is_gen12);
  for (unsigned index = 0; index < count; index++) {
    print_payload(text, send->sources[index], count == 1 && !is_gen12);
  }
  text_append_string(text, is_gen12 && count == 1 ? " null" : "");
  if (send->extended_descriptor_in_register) {
    text_format(text, " a0.%u", send->extended_descriptor);
  } else {
    text_format(text, " 0x%X",
                send->extended_descriptor |
                    (is_gen12 ? 0 : send->end_of_thread << 5 | send->shared_function));
  }
  text_format(text, send->descriptor_in_register ? " a0.0" : " 0x%08X", send->descriptor);
}

// Returns how many places the instruction names, as offsets in the code.
static unsigned find_targets(const struct gen_instruction *instruction, uint64_t offset,
                             uint64_t targets[2]) {
  if (!gen_has_jump(instruction) || instruction->opcode == GEN_CALLA) {
    return 0;
  }
  targets[0] = offset + instruction->jump;
  targets[1] = offset + instruction->rejoin;
  return gen_opcodes[instruction->opcode].form == GEN_FORM_JUMP_REJOIN ? 2 : 1;
}

static void print_branch(struct text *text, const struct target *target,
                         const struct gen_instruction *branch, uint64_t offset) {
  if (gen_has_destination(branch)) {
    text_append_string(text, " ");
    print_place(text, branch->destination);
  }
  if (gen_source_count(branch)) {
    text_append_string(text, " ");
    print_place(text, branch->sources[0]);
  } else if (branch->opcode == GEN_CALLA) {
    text_format(text, " 0x%X", (uint32_t)branch->jump);
  }
  uint64_t targets[2];
  unsigned count = gen_is_gen7(target) && branch->opcode == GEN_ELSE ? 1 : 2;
  count = MIN(count, find_targets(branch, offset, targets));
  for (unsigned index = 0; index < count; index++) {
    text_format(text, " L%" PRIu64, targets[index]);
  }
}

static void print_predicate(struct text *text, const struct gen_instruction *instruction) {
  static const char *const groups[] = {"",        "",        ".anyv",   ".allv",  ".any2h",
                                       ".all2h",  ".any4h",  ".all4h",  ".any8h", ".all8h",
                                       ".any16h", ".all16h", ".any32h", ".all32h"};
  if (instruction->predicate) {
    text_format(text, "(%s%sf%u.%u%s) ", instruction->no_mask ? "W&" : "",
                instruction->invert_predicate ? "~" : "", instruction->flag / 2,
                instruction->flag % 2, groups[instruction->predicate]);
  } else if (instruction->no_mask) {
    text_append_string(text, "(W) ");
  }
}

static void print_options(struct text *text, const struct gen_instruction *instruction) {
  const struct {
    bool is_set;
    const char *name;
  } options[] = {
      {instruction->writes_accumulator, "AccWrEn"},
      {instruction->thread_control == GEN_THREAD_ATOMIC, "Atomic"},
      {instruction->breakpoint, "Breakpoint"},
      {instruction->compacted, "Compacted"},
      {instruction->end_of_thread, "EOT"},
      {instruction->no_dependency_check, "NoDDChk"},
      {instruction->no_dependency_clear, "NoDDClr"},
      {instruction->thread_control == GEN_THREAD_SWITCH, "Switch"},
  };
  bool any = false;
  for (size_t index = 0; index < ARRAY_LENGTH(options); index++) {
    if (options[index].is_set) {
      text_format(text, "%s%s", any ? "," : " {", options[index].name);
      any = true;
    }
  }
  struct gen_scoreboard_mark mark = instruction->mark;
  if (mark.distance) {
    text_format(text, "%s@%u", any ? "," : " {", mark.distance);
    any = true;
  }
  if (mark.use) {
    static const char *const uses[] = {"", "", ".src", ".dst"};
    text_format(text, "%s$%u%s", any ? "," : " {", mark.token, uses[mark.use]);
    any = true;
  }
  text_append_string(text, any ? "}" : "");
}

static void print_mnemonic(struct text *text, bool is_gen12,
                           const struct gen_instruction *instruction) {
  static const char *const shared_functions[16] = {"null", "0x1", "smpl", "gtwy", "dc2", "rc",
                                                   "urb",  "ts",  "vme",  "dcro", "dc0", "pixi",
                                                   "dc1",  "cre", "0xE",  "0xF"};
  static const char *const sync_functions[16] = {[GEN_SYNC_NOP] = "nop",
                                                 [GEN_SYNC_ALL_READ] = "allrd",
                                                 [GEN_SYNC_ALL_WRITE] = "allwr",
                                                 [GEN_SYNC_BARRIER] = "bar",
                                                 [GEN_SYNC_HOST] = "host"};
  enum gen_opcode opcode = instruction->opcode;
  if (is_gen12 && gen_is_send(instruction)) {
    text_format(text, "%s.%s", opcode == GEN_SEND || opcode == GEN_SENDS ? "send" : "sendc",
                shared_functions[instruction->shared_function]);
    return;
  }
  text_format(text, "%s%s", gen_opcodes[opcode].mnemonic, instruction->branch_control ? ".b" : "");
  if (opcode == GEN_MATH) {
    text_format(text, ".%s", gen_math_functions[instruction->function].mnemonic);
  } else if (opcode == GEN_SYNC) {
    text_format(text, ".%s", sync_functions[instruction->sync_function]);
  }
}

void gen_print(struct text *text, const struct target *target,
               const struct gen_instruction *instruction, uint64_t offset) {
  enum gen_form form = gen_opcodes[instruction->opcode].form;
  bool is_gen12 = target->generation >= 120;
  print_predicate(text, instruction);
  print_mnemonic(text, is_gen12, instruction);
  if (form != GEN_FORM_NONE && form != GEN_FORM_SYNC && form != GEN_FORM_JUMP_INDEX &&
      instruction->opcode != GEN_WAIT) {
    text_format(text, " (%u|M%u)", instruction->execution_size, instruction->first_channel);
  }
  if (instruction->opcode == GEN_WAIT) {
    print_source(text, target, instruction, 0);
  } else if (form == GEN_FORM_SYNC) {
    text_format(text, gen_is_null(instruction->sources[0]) ? " null" : " 0x%" PRIX64,
                instruction->sources[0].immediate);
  } else if (gen_is_send(instruction)) {
    print_send(text, is_gen12, instruction);
  } else if (form >= GEN_FORM_JUMP) {
    print_branch(text, target, instruction, offset);
  } else if (form != GEN_FORM_NONE) {
    print_operation(text, target, instruction);
  }
  print_options(text, instruction);
}

void gen_disassemble(struct context *context, const struct target *target, const uint8_t *code,
                     size_t size, struct text *text) {
  size_t end = gen_unpadded_size(code, size);
  bool *is_target = ARENA_ARRAY(&context->arena, bool, (size / GEN_COMPACT_SIZE) + 1);
  struct gen_instruction instruction;
  for (size_t offset = 0; offset < end; offset += gen_instruction_size(&instruction)) {
    const char *error = gen_decode(target, code + offset, size - offset, &instruction);
    if (error) {
      context_fail(context, NO_LOCATION, "the code at offset %zu cannot be decoded: %s", offset,
                   error);
    }
    uint64_t targets[2];
    for (unsigned index = find_targets(&instruction, offset, targets); index-- > 0;) {
      if (targets[index] <= size) {
        is_target[targets[index] / GEN_COMPACT_SIZE] = true;
      }
    }
  }
  for (size_t offset = 0;; offset += gen_instruction_size(&instruction)) {
    if (is_target[offset / GEN_COMPACT_SIZE]) {
      text_format(text, "L%zu:\n", offset);
    }
    if (offset >= end) {
      break;
    }
    gen_decode(target, code + offset, size - offset, &instruction);
    text_append_string(text, "  ");
    gen_print(text, target, &instruction, offset);
    text_append_string(text, "\n");
  }
}
