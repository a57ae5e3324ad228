#include "isa/gen/layout.h"

struct decoder {
  const struct gen_layout *layout;
  gen_bits bits;
  struct gen_instruction *instruction;
  bool align16;
  const char *error;
};

static uint64_t get(const struct decoder *decoder, struct gen_bit_range range) {
  return gen_get_bits(decoder->bits, range);
}

static void reject_if(struct decoder *decoder, bool condition, const char *error) {
  if (condition && !decoder->error) {
    decoder->error = error;
  }
}

static enum gen_type decode_type(struct decoder *decoder, const uint8_t *codes,
                                 struct gen_bit_range range) {
  unsigned entry = codes[get(decoder, range)];
  reject_if(decoder, !entry, "an operand has a reserved type");
  return entry ? entry - 1 : GEN_TYPE_UD;
}

static uint8_t decode_stride(unsigned code) {
  return code ? 1U << (code - 1) : 0;
}

static void set_region(struct gen_operand *operand, unsigned width) {
  operand->width = width;
  operand->stride = width > 1;
  operand->vertical_stride = width > 1 ? width : 0;
}

static void decode_macro(struct decoder *decoder, struct gen_operand *operand, unsigned channels) {
  reject_if(decoder, (channels & 15) > GEN_NO_MACRO, "no such extended-precision accumulator");
  operand->macro = channels & 15;
}

// The file, type and place of a register.
static struct gen_operand decode_register(struct decoder *decoder,
                                          const struct gen_operand_layout *fields) {
  unsigned file = get(decoder, fields->file);
  reject_if(decoder, file > GEN_FILE_CODE_GENERAL, "an operand is in a file that it cannot be in");
  struct gen_operand operand = {
      .file = file ? GEN_FILE_GENERAL : GEN_FILE_ARCHITECTURE,
      .type = decode_type(decoder, decoder->layout->types.registers, fields->type),
      .negate = get(decoder, fields->negate),
      .absolute = get(decoder, fields->absolute),
  };
  if (get(decoder, fields->indirect)) {
    reject_if(decoder, decoder->align16, "indirect Align16 operands are not supported");
    operand.file = GEN_FILE_INDIRECT;
    operand.number = get(decoder, fields->address_register);
    operand.address_offset =
        sign_extend(get(decoder, fields->address_offset) | get(decoder, fields->address_sign)
                                                               << fields->address_offset.count,
                    10);
  } else {
    operand.number = get(decoder, fields->number);
    operand.offset =
        decoder->align16 ? get(decoder, fields->upper_half) * 16 : get(decoder, fields->offset);
  }
  return operand;
}

static struct gen_operand decode_destination(struct decoder *decoder) {
  const struct gen_operand_layout *fields = &decoder->layout->destination;
  struct gen_operand operand = decode_register(decoder, fields);
  operand.stride = decoder->align16 ? 1 : decode_stride(get(decoder, fields->stride));
  if (gen_is_macro(decoder->instruction)) {
    decode_macro(decoder, &operand, get(decoder, fields->channels));
  } else if (decoder->align16) {
    reject_if(decoder, get(decoder, fields->channels) != 15,
              "Align16 write masks are not supported");
  }
  return operand;
}

static struct gen_operand decode_source(struct decoder *decoder, unsigned index) {
  const struct gen_layout *layout = decoder->layout;
  const struct gen_operand_layout *fields = &layout->sources[index];
  if (gen_holds_immediate(decoder->bits, fields)) {
    enum gen_type type = decode_type(decoder, layout->types.immediates, fields->type);
    unsigned size = type >= GEN_TYPE_UV ? 4 : gen_types[type].size;
    uint64_t value = get(decoder, size == 8 ? layout->long_immediate : layout->immediate);
    return (struct gen_operand){
        .file = GEN_FILE_IMMEDIATE, .type = type, .immediate = value & low_bits(8 * size)};
  }
  struct gen_operand operand = decode_register(decoder, fields);
  unsigned vertical = get(decoder, fields->vertical_stride);
  if (gen_is_macro(decoder->instruction)) {
    set_region(&operand, 4);
    decode_macro(decoder, &operand, get(decoder, fields->channels));
  } else if (decoder->align16) {
    unsigned swizzle = get(decoder, fields->channels) | get(decoder, fields->upper_channels) << 4;
    reject_if(decoder, swizzle != GEN_SWIZZLE_IDENTITY || vertical != 3,
              "Align16 swizzles are not supported");
    set_region(&operand, 4);
  } else {
    unsigned width = get(decoder, fields->width);
    bool per_row = vertical == GEN_STRIDE_CODE_PER_ROW && operand.file == GEN_FILE_INDIRECT;
    reject_if(decoder, width > 4 || (vertical > 6 && !per_row), "a region has a reserved value");
    operand.vertical_stride = per_row ? GEN_STRIDE_PER_ROW : decode_stride(vertical);
    operand.width = 1U << width;
    operand.stride = decode_stride(get(decoder, fields->stride));
  }
  return operand;
}

static struct gen_operand decode_ternary_register(struct decoder *decoder,
                                                  const struct gen_ternary_layout *fields) {
  struct gen_operand operand = {
      .file = GEN_FILE_GENERAL,
      .type = decode_type(decoder, decoder->layout->types.ternary, fields->type),
      .number = get(decoder, fields->number),
      .offset = (get(decoder, fields->dword) * 4) + (get(decoder, fields->word) * 2),
      .negate = get(decoder, fields->negate),
      .absolute = get(decoder, fields->absolute),
  };
  if (fields->is_half.count && (operand.type == GEN_TYPE_F || operand.type == GEN_TYPE_HF)) {
    operand.type = get(decoder, fields->is_half) ? GEN_TYPE_HF : GEN_TYPE_F;
  }
  if (gen_is_macro(decoder->instruction)) {
    decode_macro(decoder, &operand, get(decoder, fields->channels));
  }
  return operand;
}

// Align16 cannot run one channel, so a scalar operation is a group with one element enabled.
// Returns that element.
static unsigned decode_ternary_scalar(struct decoder *decoder, unsigned mask) {
  struct gen_instruction *instruction = decoder->instruction;
  unsigned size = gen_types[instruction->destination.type].size;
  unsigned element = mask ? __builtin_ctz(mask) / (size == 8 ? 2 : 1) : 0;
  bool is_scalar = size == 8 ? instruction->execution_size == 2 && mask == 3U << (2 * element)
                             : instruction->execution_size == 4 && mask == 1U << element;
  reject_if(decoder, !is_scalar, "Align16 write masks are not supported");
  reject_if(decoder,
            element && (instruction->predicate || instruction->condition || !instruction->no_mask),
            "a one-channel Align16 operation depends on a channel other than the first");
  instruction->execution_size = 1;
  instruction->destination.offset += element * size;
  return element;
}

static void decode_ternary(struct decoder *decoder) {
  struct gen_instruction *instruction = decoder->instruction;
  const struct gen_layout *layout = decoder->layout;
  bool is_macro = gen_is_macro(instruction);
  reject_if(decoder, !decoder->align16, "a three-source instruction is not Align16");
  instruction->destination = decode_ternary_register(decoder, &layout->ternary_destination);
  instruction->destination.stride = 1;
  unsigned mask = get(decoder, layout->ternary_destination.channels);
  unsigned element = mask == 15 || is_macro ? 0 : decode_ternary_scalar(decoder, mask);
  for (unsigned index = 0; index < 3; index++) {
    const struct gen_ternary_layout *fields = &layout->ternary_sources[index];
    struct gen_operand source = decode_ternary_register(decoder, fields);
    unsigned swizzle = is_macro ? GEN_SWIZZLE_IDENTITY : get(decoder, fields->channels);
    if (get(decoder, fields->replicate)) {
      set_region(&source, 1);
    } else if (source.type == GEN_TYPE_DF && (swizzle == 0x44 || swizzle == 0xee)) {
      source.offset += swizzle == 0xee ? 8 : 0;
      set_region(&source, 1);
    } else {
      reject_if(decoder, swizzle != GEN_SWIZZLE_IDENTITY, "Align16 swizzles are not supported");
      source.offset += element * gen_types[source.type].size;
      set_region(&source, 4);
    }
    instruction->sources[index] = source;
  }
}

static struct gen_operand decode_align1_source(struct decoder *decoder, unsigned index) {
  static const uint8_t vertical_strides[] = {0, 1, 4, 8};
  const struct gen_layout *layout = decoder->layout;
  const struct gen_align1_ternary_layout *fields = &layout->align1_sources[index];
  bool is_float = gen_types[decoder->instruction->destination.type].is_float;
  enum gen_type type =
      decode_type(decoder, layout->types.registers + (is_float ? 8 : 0), fields->operand.type);
  if (gen_holds_immediate(decoder->bits, &fields->operand)) {
    return (struct gen_operand){
        .file = GEN_FILE_IMMEDIATE, .type = type, .immediate = get(decoder, fields->immediate)};
  }
  struct gen_operand source = decode_register(decoder, &fields->operand);
  source.type = type;
  source.stride = decode_stride(get(decoder, fields->operand.stride));
  source.vertical_stride =
      index < 2       ? vertical_strides[gen_get_pieces(decoder->bits, fields->vertical_stride)]
      : source.stride ? 8
                      : 0;
  reject_if(decoder, source.vertical_stride < source.stride,
            "a three-source region whose rows overlap is not supported");
  source.width = source.stride ? MAX(source.vertical_stride / source.stride, 1) : 1;
  return source;
}

static void decode_align1_ternary(struct decoder *decoder) {
  struct gen_instruction *instruction = decoder->instruction;
  const struct gen_operand_layout *fields = &decoder->layout->align1_destination;
  instruction->destination = decode_register(decoder, fields);
  instruction->destination.stride = 1 + get(decoder, fields->stride);
  for (unsigned index = 0; index < 3; index++) {
    instruction->sources[index] = decode_align1_source(decoder, index);
  }
}

static struct gen_operand whole_register(bool is_general, unsigned number) {
  return (struct gen_operand){
      .file = is_general ? GEN_FILE_GENERAL : GEN_FILE_ARCHITECTURE, .number = number, .width = 1};
}

static struct gen_operand decode_payload(const struct decoder *decoder,
                                         const struct gen_operand_layout *fields) {
  return whole_register(get(decoder, fields->file), get(decoder, fields->number));
}

static void decode_gen12_send(struct decoder *decoder) {
  struct gen_instruction *send = decoder->instruction;
  const struct gen_layout *layout = decoder->layout;
  const struct gen_send_layout *fields = &layout->send;
  send->saturate = false; // its bit ends the thread
  send->end_of_thread = get(decoder, fields->end_of_thread);
  send->destination = decode_payload(decoder, &layout->destination);
  send->destination.stride = 1;
  send->sources[0] = decode_payload(decoder, &layout->sources[0]);
  send->sources[1] = decode_payload(decoder, &layout->sources[1]);
  if (!gen_is_null(send->sources[1])) {
    send->opcode = send->opcode == GEN_SEND ? GEN_SENDS : GEN_SENDSC;
  }
  send->descriptor_in_register = get(decoder, fields->descriptor_in_register);
  send->extended_descriptor_in_register = get(decoder, fields->extended_in_register);
  send->descriptor =
      send->descriptor_in_register ? 0 : gen_get_pieces(decoder->bits, fields->descriptor_pieces);
  send->extended_descriptor = send->extended_descriptor_in_register
                                  ? get(decoder, fields->extended_register)
                                  : gen_get_pieces(decoder->bits, fields->extended_pieces) << 6;
}

static void decode_send(struct decoder *decoder) {
  struct gen_instruction *send = decoder->instruction;
  const struct gen_layout *layout = decoder->layout;
  const struct gen_send_layout *fields = &layout->send;
  send->end_of_thread = get(decoder, fields->end_of_thread);
  reject_if(decoder,
            get(decoder, layout->destination.indirect) || get(decoder, layout->sources[0].indirect),
            "a send has an indirect operand");
  if (gen_opcodes[send->opcode].form == GEN_FORM_SPLIT_SEND) {
    send->destination = whole_register(get(decoder, fields->split_destination_file),
                                       get(decoder, layout->destination.number));
    send->destination.type =
        decode_type(decoder, layout->types.registers, layout->destination.type);
    send->sources[0] = whole_register(true, get(decoder, layout->sources[0].number));
    send->sources[1] =
        whole_register(get(decoder, fields->split_file), get(decoder, fields->split_number));
    send->descriptor_in_register = get(decoder, fields->descriptor_in_register);
    send->extended_descriptor_in_register = get(decoder, fields->extended_in_register);
    send->extended_descriptor =
        send->extended_descriptor_in_register
            ? get(decoder, fields->extended_register)
            : get(decoder, fields->split_extended) << 16 | get(decoder, fields->split_length) << 6;
  } else {
    send->destination = decode_register(decoder, &layout->destination);
    send->sources[0] = decode_register(decoder, &layout->sources[0]);
    send->sources[0].offset = 0;
    send->sources[0].width = 1;
    send->descriptor_in_register = get(decoder, layout->sources[1].file) != GEN_FILE_CODE_IMMEDIATE;
    for (unsigned index = 0; index < 4; index++) {
      send->extended_descriptor |= get(decoder, fields->extended_nibbles[index])
                                   << (16 + 4 * index);
    }
  }
  send->destination.stride = 1;
  send->descriptor = send->descriptor_in_register ? 0 : get(decoder, fields->descriptor);
}

// Gen12 gives a branch's registers no type or region.
static struct gen_operand decode_branch_register(struct decoder *decoder, unsigned index) {
  struct gen_operand operand = decode_source(decoder, index);
  operand.type = decoder->layout->is_gen12 ? GEN_TYPE_D : operand.type;
  return operand;
}

static int32_t decode_distance(const struct decoder *decoder, struct gen_bit_range range) {
  int unit = gen_jump_unit(decoder->layout, gen_opcodes[decoder->instruction->opcode].form);
  return (int32_t)(sign_extend(get(decoder, range), range.count) * unit);
}

static void decode_target(struct decoder *decoder) {
  struct gen_instruction *instruction = decoder->instruction;
  unsigned index = decoder->layout->is_gen12 ? 0 : 1;
  if (!gen_holds_immediate(decoder->bits, &decoder->layout->sources[index])) {
    instruction->sources[0] = decode_branch_register(decoder, index);
    reject_if(decoder, gen_is_null(instruction->sources[0]),
              "a jump's target is the null register");
    return;
  }
  // Before Gen12, jmpi counts from the next instruction.
  unsigned bias = instruction->opcode == GEN_JMPI && !decoder->layout->is_gen12
                      ? gen_instruction_size(instruction)
                      : 0;
  const struct gen_layout *layout = decoder->layout;
  uint32_t distance =
      decode_distance(decoder, layout->jump_index_unit > 1 ? layout->jump : layout->immediate);
  instruction->jump = (int32_t)(distance + bias);
}

static struct gen_scoreboard_mark decode_mark(struct decoder *decoder) {
  unsigned code = get(decoder, decoder->layout->mark);
  struct gen_scoreboard_mark mark = {.token = code % GEN_TOKEN_COUNT};
  unsigned kind = code - mark.token;
  if (code & GEN_MARK_BOTH) {
    mark.distance = code >> 4 & GEN_LARGEST_DISTANCE;
    mark.use = gen_is_out_of_order(decoder->instruction) ? GEN_TOKEN_SET : GEN_TOKEN_DESTINATION;
    reject_if(decoder, !mark.distance, "the scoreboard mark is reserved");
  } else if (kind >= GEN_MARK_DESTINATION && kind <= GEN_MARK_SET) {
    mark.use = kind == GEN_MARK_SET      ? GEN_TOKEN_SET
               : kind == GEN_MARK_SOURCE ? GEN_TOKEN_SOURCE
                                         : GEN_TOKEN_DESTINATION;
  } else {
    reject_if(decoder, code > GEN_LARGEST_DISTANCE, "the scoreboard mark is reserved");
    mark = (struct gen_scoreboard_mark){.distance = code};
  }
  return mark;
}

static void decode_controls(struct decoder *decoder, enum gen_form form) {
  struct gen_instruction *instruction = decoder->instruction;
  const struct gen_layout *layout = decoder->layout;
  unsigned size = get(decoder, layout->execution_size);
  reject_if(decoder, size > 5, "the execution size is reserved");
  instruction->execution_size = 1U << size;
  instruction->first_channel =
      (get(decoder, layout->quarter) * 8) + (get(decoder, layout->nibble) * 4);
  instruction->predicate = get(decoder, layout->predicate);
  reject_if(decoder,
            instruction->predicate >
                (decoder->align16 ? GEN_PREDICATE_NORMAL : GEN_PREDICATE_ALL_32),
            "the predicate is reserved or not supported");
  instruction->invert_predicate = get(decoder, layout->invert_predicate);
  instruction->flag = get(decoder, gen_flag_bits(layout, form));
  instruction->thread_control = get(decoder, layout->thread_control);
  reject_if(decoder, instruction->thread_control > GEN_THREAD_SWITCH,
            "the thread control is reserved");
  instruction->no_mask = get(decoder, layout->no_mask);
  instruction->saturate = get(decoder, layout->saturate);
  instruction->no_dependency_check = get(decoder, layout->no_dependency_check);
  instruction->no_dependency_clear = get(decoder, layout->no_dependency_clear);
  instruction->breakpoint = get(decoder, layout->breakpoint);
  if (form == GEN_FORM_JUMP_REJOIN) {
    instruction->branch_control = get(decoder, layout->writes_accumulator);
  } else {
    instruction->writes_accumulator = get(decoder, layout->writes_accumulator);
  }
  instruction->mark = decode_mark(decoder);
  // Gen12 keeps `rejoin` in the condition's place.
  unsigned code =
      layout->is_gen12 && form == GEN_FORM_JUMP_REJOIN ? 0 : get(decoder, layout->condition);
  if (form == GEN_FORM_MATH) {
    reject_if(decoder, !gen_math_functions[code].mnemonic, "the math function is reserved");
    instruction->function = code;
    reject_if(decoder, (layout->is_gen12 || layout->is_gen7) && gen_is_macro(instruction),
              "the math function is reserved");
  } else if (form == GEN_FORM_SYNC) {
    reject_if(decoder, code == 1 || (code > GEN_SYNC_ALL_WRITE && code < GEN_SYNC_BARRIER),
              "the sync function is reserved");
    instruction->sync_function = code;
  } else if (gen_is_send(instruction)) {
    instruction->shared_function = code;
  } else {
    reject_if(decoder, code == 7 || code > GEN_CONDITION_UNORDERED, "the condition is reserved");
    instruction->condition = code;
  }
}

static void decode_operands(struct decoder *decoder, enum gen_form form) {
  struct gen_instruction *instruction = decoder->instruction;
  switch (form) {
  case GEN_FORM_NONE:
    break;
  case GEN_FORM_SYNC:
    if (gen_holds_immediate(decoder->bits, &decoder->layout->sources[0])) {
      instruction->sources[0] = decode_source(decoder, 0);
    }
    reject_if(decoder, get(decoder, decoder->layout->sources[0].file),
              "a sync through a register is not supported");
    break;
  case GEN_FORM_UNARY:
  case GEN_FORM_BINARY:
  case GEN_FORM_MATH:
    instruction->destination = decode_destination(decoder);
    for (unsigned index = 0; index < gen_source_count(instruction); index++) {
      instruction->sources[index] = decode_source(decoder, index);
    }
    break;
  case GEN_FORM_TERNARY:
    (decoder->layout->is_gen12 ? decode_align1_ternary : decode_ternary)(decoder);
    break;
  case GEN_FORM_SEND:
  case GEN_FORM_SPLIT_SEND:
    (decoder->layout->is_gen12 ? decode_gen12_send : decode_send)(decoder);
    break;
  case GEN_FORM_JUMP_REJOIN:
    instruction->rejoin = decode_distance(decoder, decoder->layout->rejoin);
    __attribute__((fallthrough));
  case GEN_FORM_JUMP:
    reject_if(decoder,
              !gen_holds_immediate(decoder->bits, &decoder->layout->sources[0]) &&
                  get(decoder, decoder->layout->sources[0].file) == GEN_FILE_CODE_GENERAL,
              "a branch through a register is not supported");
    instruction->jump = decode_distance(decoder, decoder->layout->jump);
    if (decoder->layout->is_gen7 && instruction->opcode == GEN_ELSE) {
      instruction->rejoin = instruction->jump; // it has only one
    }
    break;
  case GEN_FORM_CALL:
    instruction->destination = decode_destination(decoder);
    if (decoder->layout->is_gen12) {
      instruction->destination.type = GEN_TYPE_D;
    }
    __attribute__((fallthrough));
  case GEN_FORM_JUMP_INDEX:
    decode_target(decoder);
    break;
  case GEN_FORM_SOURCE:
    instruction->sources[0] = decode_branch_register(decoder, 0);
    break;
  }
}

static bool find_opcode(const struct target *target, unsigned code, enum gen_opcode *opcode) {
  static const uint8_t opcodes[129] = {
#define X(name, mnemonic, code, ...) [code] = GEN_##name,
      GEN_OPCODES(X)
#undef X
  };
  const struct gen_layout *layout = gen_layout(target);
  *opcode = opcodes[code];
  if (layout->is_gen12 && (code == GEN12_SYNC_CODE || code >= GEN12_OPCODE_SHIFT)) {
    *opcode = code == GEN12_SYNC_CODE      ? GEN_SYNC
              : code == GEN12_OPCODE_SHIFT ? GEN_NOP
                                           : opcodes[code - GEN12_OPCODE_SHIFT];
  }
  const struct gen_opcode_properties *found = &gen_opcodes[*opcode];
  return gen_opcode_code(layout, *opcode) == code &&
         target->generation >= found->first_generation &&
         target->generation <= found->last_generation;
}

const char *gen_decode(const struct target *target, const uint8_t *bytes, size_t size,
                       struct gen_instruction *instruction) {
  struct decoder decoder = {.layout = gen_layout(target), .instruction = instruction};
  memset(instruction, 0, sizeof *instruction);
  memcpy(&decoder.bits, bytes, MIN(size, GEN_NATIVE_SIZE));
  instruction->compacted = get(&decoder, decoder.layout->compacted);
  if (size < gen_instruction_size(instruction)) {
    return "the code ends inside an instruction";
  }
  if (!find_opcode(target, get(&decoder, decoder.layout->opcode), &instruction->opcode)) {
    return "the opcode is unknown";
  }
  enum gen_form form = gen_opcodes[instruction->opcode].form;
  if (instruction->compacted) {
    reject_if(&decoder, !gen_has_compact_form(decoder.layout, form),
              "the opcode has no compacted form");
    decoder.bits = gen_expand(decoder.layout, form, decoder.bits);
  }
  decoder.align16 = get(&decoder, decoder.layout->align16);
  decode_controls(&decoder, form);
  decode_operands(&decoder, form);
  return decoder.error;
}
