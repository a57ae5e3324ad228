// Fields that the hardware ignores get the values that Intel's assembler gives them, so that code
// survives a trip through it byte for byte.
#include "isa/gen/layout.h"

#include <limits.h>

struct encoder {
  const struct gen_layout *layout;
  const struct gen_instruction *instruction;
  gen_bits bits;
  bool is_macro;
  bool has_misfit;
};

static void require(struct encoder *encoder, bool fits) {
  encoder->has_misfit |= !fits;
}

// For a value whose upper bits are in another field, or are checked otherwise.
static void put_low(struct encoder *encoder, struct gen_bit_range range, uint64_t value) {
  gen_add_bits(&encoder->bits, range, value);
}

static void put(struct encoder *encoder, struct gen_bit_range range, uint64_t value) {
  require(encoder, !range.count || value <= low_bits(range.count));
  put_low(encoder, range, value);
}

static void put_number(struct encoder *encoder, struct gen_bit_range range,
                       struct gen_operand operand) {
  require(encoder, operand.file == GEN_FILE_ARCHITECTURE ||
                       (operand.file == GEN_FILE_GENERAL && operand.number < GEN_REGISTER_COUNT));
  put(encoder, range, operand.number);
}

static void put_type(struct encoder *encoder, struct gen_bit_range range, const uint8_t codes[16],
                     enum gen_type type) {
  unsigned code = 0;
  while (code < 15 && codes[code] != type + 1) {
    code++;
  }
  require(encoder, code < 15);
  put_low(encoder, range, code); // Gen12's three sources take "float" from the destination
}

// No field holds the code of a stride that has none.
static unsigned stride_code(unsigned stride) {
  return stride == GEN_STRIDE_PER_ROW           ? GEN_STRIDE_CODE_PER_ROW
         : stride & (stride - 1) || stride > 32 ? UINT_MAX
                                                : (unsigned)__builtin_ffs((int)stride);
}

static void put_register(struct encoder *encoder, const struct gen_operand_layout *fields,
                         struct gen_operand operand) {
  // Gen12 keeps an address offset in the file's place.
  put(encoder, fields->file,
      operand.file == GEN_FILE_INDIRECT ? !encoder->layout->is_gen12
                                        : operand.file != GEN_FILE_ARCHITECTURE);
  put_type(encoder, fields->type, encoder->layout->types.registers, operand.type);
  put(encoder, fields->negate, operand.negate);
  put(encoder, fields->absolute, operand.absolute);
  if (operand.file == GEN_FILE_INDIRECT) {
    put(encoder, fields->indirect, 1);
    put(encoder, fields->address_register, operand.number);
    require(encoder, operand.address_offset >= -512 && operand.address_offset < 512);
    put_low(encoder, fields->address_offset, operand.address_offset);
    put(encoder, fields->address_sign, operand.address_offset < 0);
  } else {
    put_number(encoder, fields->number, operand);
    put(encoder, fields->offset, operand.offset);
  }
  if (encoder->is_macro) {
    put(encoder, fields->channels, operand.macro);
  }
}

static void put_destination(struct encoder *encoder, struct gen_operand operand) {
  put_register(encoder, &encoder->layout->destination, operand);
  if (!encoder->is_macro) {
    put(encoder, encoder->layout->destination.stride, stride_code(operand.stride));
  }
}

static void put_source(struct encoder *encoder, unsigned index, struct gen_operand operand) {
  const struct gen_layout *layout = encoder->layout;
  const struct gen_operand_layout *fields = &layout->sources[index];
  unsigned size = gen_types[operand.type].size;
  if (operand.file == GEN_FILE_IMMEDIATE) {
    put(encoder, layout->is_gen12 ? fields->is_immediate : fields->file,
        layout->is_gen12 ? 1 : GEN_FILE_CODE_IMMEDIATE);
    put_type(encoder, fields->type, layout->types.immediates, operand.type);
    // A word must be in both halves of the field.
    bool is_word = size == 2 && operand.type < GEN_TYPE_UV;
    require(encoder, size < 8 || layout->long_immediate.count);
    put(encoder, size == 8 ? layout->long_immediate : layout->immediate,
        is_word ? operand.immediate * 0x10001 : operand.immediate);
    return;
  }
  put_register(encoder, fields, operand);
  if (encoder->is_macro) {
    put(encoder, fields->vertical_stride, stride_code(16 / size));
  } else {
    put(encoder, fields->vertical_stride, stride_code(operand.vertical_stride));
    require(encoder, !(operand.width & (operand.width - 1)));
    put(encoder, fields->width, __builtin_ctz(operand.width | 32));
    put(encoder, fields->stride, stride_code(operand.stride));
  }
}

static void put_ternary_register(struct encoder *encoder, const struct gen_ternary_layout *fields,
                                 struct gen_operand operand, unsigned channels) {
  if (fields->is_half.count) {
    put(encoder, fields->is_half, operand.type == GEN_TYPE_HF);
  } else {
    put_type(encoder, fields->type, encoder->layout->types.ternary, operand.type);
  }
  require(encoder,
          operand.file == GEN_FILE_GENERAL && operand.offset % (fields->word.count ? 2 : 4) == 0);
  put_number(encoder, fields->number, operand);
  put(encoder, fields->dword, operand.offset / 4);
  put_low(encoder, fields->word, operand.offset / 2);
  put(encoder, fields->negate, operand.negate);
  put(encoder, fields->absolute, operand.absolute);
  put(encoder, fields->channels, encoder->is_macro ? operand.macro : channels);
}

// Returns the execution size to encode: one channel is a group with one element enabled.
static unsigned put_ternary(struct encoder *encoder) {
  const struct gen_instruction *instruction = encoder->instruction;
  struct gen_operand destination = instruction->destination;
  unsigned execution_size = instruction->execution_size;
  unsigned mask = 15;
  bool is_single = execution_size == 1;
  require(encoder, is_single || destination.stride == 1);
  if (is_single && !encoder->is_macro) {
    unsigned size = gen_types[destination.type].size;
    execution_size = size == 8 ? 2 : 4;
    unsigned element = destination.offset / size % execution_size;
    mask = size == 8 ? 3U << (2 * element) : 1U << element;
    destination.offset -= element * size;
  }
  put_ternary_register(encoder, &encoder->layout->ternary_destination, destination, mask);
  for (unsigned index = 0; index < 3; index++) {
    const struct gen_ternary_layout *fields = &encoder->layout->ternary_sources[index];
    struct gen_operand source = instruction->sources[index];
    unsigned swizzle = GEN_SWIZZLE_IDENTITY;
    require(encoder, is_single || (source.width == 1 ? !source.vertical_stride
                                                     : source.stride == 1 &&
                                                           source.vertical_stride == source.width));
    if (source.width == 1 && source.type == GEN_TYPE_DF) {
      swizzle = source.offset & 8 ? 0xee : 0x44;
      source.offset &= ~8U;
    } else {
      put(encoder, fields->replicate, source.width == 1);
    }
    put_ternary_register(encoder, fields, source, swizzle);
  }
  return execution_size;
}

static void put_align1_ternary(struct encoder *encoder) {
  const struct gen_instruction *instruction = encoder->instruction;
  const struct gen_layout *layout = encoder->layout;
  put_register(encoder, &layout->align1_destination, instruction->destination);
  put(encoder, layout->align1_destination.stride, MAX(instruction->destination.stride, 1) - 1);
  for (unsigned index = 0; index < 3; index++) {
    const struct gen_align1_ternary_layout *fields = &layout->align1_sources[index];
    struct gen_operand source = gen_align1_ternary_region(instruction->sources[index], index);
    if (source.file == GEN_FILE_IMMEDIATE) {
      require(encoder, fields->immediate.count && gen_types[source.type].size == 2);
      put(encoder, fields->operand.is_immediate, 1);
      put_type(encoder, fields->operand.type, layout->types.registers, source.type);
      put(encoder, fields->immediate, source.immediate);
    } else {
      require(encoder, source.file != GEN_FILE_INDIRECT);
      put_register(encoder, &fields->operand, source);
      put(encoder, fields->operand.stride, stride_code(source.stride));
      gen_add_pieces(&encoder->bits, fields->vertical_stride,
                     source.vertical_stride < 4 ? source.vertical_stride
                                                : 1 + (source.vertical_stride / 4));
    }
  }
}

// A register with no type or region.
static void put_place(struct encoder *encoder, const struct gen_operand_layout *fields,
                      struct gen_operand operand) {
  put(encoder, fields->file, operand.file == GEN_FILE_GENERAL);
  put_number(encoder, fields->number, operand);
  put(encoder, fields->offset, gen_is_send(encoder->instruction) ? 0 : operand.offset);
}

static void put_gen12_send(struct encoder *encoder) {
  const struct gen_instruction *send = encoder->instruction;
  const struct gen_layout *layout = encoder->layout;
  const struct gen_send_layout *fields = &layout->send;
  put(encoder, fields->end_of_thread, send->end_of_thread);
  put_place(encoder, &layout->destination, send->destination);
  for (unsigned index = 0; index < gen_source_count(send); index++) {
    put_place(encoder, &layout->sources[index], send->sources[index]);
  }
  put(encoder, fields->descriptor_in_register, send->descriptor_in_register);
  put(encoder, fields->extended_in_register, send->extended_descriptor_in_register);
  if (!send->descriptor_in_register) {
    gen_add_pieces(&encoder->bits, fields->descriptor_pieces, send->descriptor);
  }
  if (send->extended_descriptor_in_register) {
    put(encoder, fields->extended_register, send->extended_descriptor);
  } else {
    gen_add_pieces(&encoder->bits, fields->extended_pieces, send->extended_descriptor >> 6);
  }
}

static void put_gen12_branch(struct encoder *encoder, enum gen_form form) {
  const struct gen_instruction *branch = encoder->instruction;
  const struct gen_layout *layout = encoder->layout;
  if (form == GEN_FORM_CALL) {
    put_place(encoder, &layout->destination, branch->destination);
  }
  if (gen_source_count(branch)) {
    put_place(encoder, &layout->sources[0], branch->sources[0]);
    return;
  }
  put(encoder, layout->sources[0].is_immediate, 1);
  put(encoder, layout->jump, (uint32_t)branch->jump);
  if (form == GEN_FORM_JUMP_REJOIN) {
    put(encoder, layout->sources[1].is_immediate, 1);
    put(encoder, layout->rejoin, (uint32_t)branch->rejoin);
  }
}

static void put_send(struct encoder *encoder) {
  const struct gen_instruction *send = encoder->instruction;
  const struct gen_layout *layout = encoder->layout;
  const struct gen_send_layout *fields = &layout->send;
  put(encoder, fields->end_of_thread, send->end_of_thread);
  put(encoder, fields->descriptor, send->descriptor);
  if (gen_opcodes[send->opcode].form == GEN_FORM_SEND) {
    put_destination(encoder, send->destination);
    put_register(encoder, &layout->sources[0], send->sources[0]);
    put_source(encoder, 1,
               send->descriptor_in_register
                   ? (struct gen_operand){.number = GEN_ARF_ADDRESS, .width = 1}
                   : (struct gen_operand){.file = GEN_FILE_IMMEDIATE});
    for (unsigned index = 0; index < 4; index++) {
      put_low(encoder, fields->extended_nibbles[index],
              send->extended_descriptor >> (16 + 4 * index));
    }
    return;
  }
  put_register(encoder, &layout->destination, send->destination);
  require(encoder, send->sources[0].file == GEN_FILE_GENERAL);
  put_number(encoder, layout->sources[0].number, send->sources[0]);
  put(encoder, fields->split_file, send->sources[1].file == GEN_FILE_GENERAL);
  put_number(encoder, fields->split_number, send->sources[1]);
  put(encoder, fields->descriptor_in_register, send->descriptor_in_register);
  put(encoder, fields->extended_in_register, send->extended_descriptor_in_register);
  if (send->extended_descriptor_in_register) {
    put(encoder, fields->extended_register, send->extended_descriptor);
  } else {
    put(encoder, fields->split_length, (send->extended_descriptor & UINT16_MAX) >> 6);
    put(encoder, fields->split_extended, send->extended_descriptor >> 16);
  }
}

// Both distances share the immediate, which is the first source's for all but endif and while.
static void put_gen7_branch(struct encoder *encoder, enum gen_form form) {
  const struct gen_instruction *branch = encoder->instruction;
  const struct gen_layout *layout = encoder->layout;
  bool is_free = branch->opcode == GEN_BRD || branch->opcode == GEN_BRC;
  bool is_first = is_free || form == GEN_FORM_JUMP_REJOIN;
  put_destination(encoder, (struct gen_operand){.number = is_free ? GEN_ARF_IP : GEN_ARF_NULL,
                                                .type = is_free ? GEN_TYPE_D : GEN_TYPE_UD,
                                                .stride = 1});
  put_source(encoder, !is_first,
             (struct gen_operand){GEN_FILE_IMMEDIATE, .type = is_first ? GEN_TYPE_W : GEN_TYPE_D});
  int unit = gen_jump_unit(layout, form);
  put_low(encoder, branch->opcode == GEN_BRD ? layout->immediate : layout->jump,
          (uint32_t)(branch->jump / unit));
  if (form == GEN_FORM_JUMP_REJOIN && branch->opcode != GEN_ELSE) {
    put_low(encoder, layout->rejoin, (uint32_t)(branch->rejoin / unit));
  }
}

static void put_branch(struct encoder *encoder, enum gen_form form, unsigned size) {
  const struct gen_instruction *branch = encoder->instruction;
  struct gen_operand destination = {.stride = 1};
  if (form == GEN_FORM_SOURCE) {
    destination = branch->opcode == GEN_WAIT ? branch->sources[0] : destination;
    destination.stride = 1;
    put_destination(encoder, destination);
    put_source(encoder, 0, branch->sources[0]);
    return;
  }
  int32_t distance = (int32_t)((uint32_t)branch->jump - (branch->opcode == GEN_JMPI ? size : 0));
  struct gen_operand target = {.file = GEN_FILE_IMMEDIATE,
                               .type = GEN_TYPE_D,
                               .immediate =
                                   (uint32_t)(distance / gen_jump_unit(encoder->layout, form))};
  unsigned target_index = form != GEN_FORM_JUMP_REJOIN;
  if (branch->opcode == GEN_JMPI) {
    destination.number = GEN_ARF_IP;
    put_source(encoder, 0, (struct gen_operand){.number = GEN_ARF_IP, .width = 1});
  } else if (branch->opcode == GEN_BRD || branch->opcode == GEN_BRC) {
    destination = (struct gen_operand){.number = GEN_ARF_IP, .type = GEN_TYPE_D, .stride = 1};
    target_index = 0;
  } else if (form == GEN_FORM_CALL) {
    destination = branch->destination;
    put_source(encoder, 0, (struct gen_operand){.vertical_stride = 2, .width = 2, .stride = 1});
  }
  put_destination(encoder, destination);
  put_source(encoder, target_index, gen_source_count(branch) ? branch->sources[0] : target);
  if (form == GEN_FORM_JUMP_REJOIN) {
    put(encoder, encoder->layout->rejoin, (uint32_t)branch->rejoin);
  }
}

static unsigned mark_code(struct gen_scoreboard_mark mark) {
  static const uint8_t kinds[] = {[GEN_TOKEN_SET] = GEN_MARK_SET,
                                  [GEN_TOKEN_SOURCE] = GEN_MARK_SOURCE,
                                  [GEN_TOKEN_DESTINATION] = GEN_MARK_DESTINATION};
  if (!mark.use) {
    return mark.distance;
  }
  return (mark.distance ? GEN_MARK_BOTH | mark.distance << 4 : kinds[mark.use]) | mark.token;
}

static void put_controls(struct encoder *encoder, unsigned execution_size) {
  const struct gen_instruction *instruction = encoder->instruction;
  const struct gen_layout *layout = encoder->layout;
  require(encoder, !(execution_size & (execution_size - 1)) && instruction->first_channel % 4 == 0);
  put(encoder, layout->opcode, gen_opcode_code(layout, instruction->opcode));
  put(encoder, layout->mark, mark_code(instruction->mark));
  put(encoder, layout->execution_size, __builtin_ctz(execution_size | 64));
  put(encoder, layout->quarter, instruction->first_channel / 8);
  put_low(encoder, layout->nibble, instruction->first_channel / 4);
  put(encoder, layout->predicate, instruction->predicate);
  put(encoder, layout->invert_predicate, instruction->invert_predicate);
  put(encoder, gen_flag_bits(layout, gen_opcodes[instruction->opcode].form), instruction->flag);
  put(encoder, layout->thread_control, instruction->thread_control);
  put(encoder, layout->no_mask, instruction->no_mask);
  put(encoder, layout->saturate, instruction->saturate);
  put(encoder, layout->no_dependency_check, instruction->no_dependency_check);
  put(encoder, layout->no_dependency_clear, instruction->no_dependency_clear);
  put(encoder, layout->breakpoint, instruction->breakpoint);
  put(encoder, layout->writes_accumulator,
      instruction->writes_accumulator || instruction->branch_control);
  put(encoder, layout->condition,
      (unsigned)instruction->condition | instruction->function | instruction->shared_function |
          instruction->sync_function);
}

// `size` is what the instruction will finally take, which jmpi's distance depends on.
static struct encoder encode_native(const struct gen_layout *layout,
                                    const struct gen_instruction *instruction, unsigned size) {
  struct encoder encoder = {
      .layout = layout, .instruction = instruction, .is_macro = gen_is_macro(instruction)};
  enum gen_form form = gen_opcodes[instruction->opcode].form;
  unsigned execution_size = instruction->execution_size;
  switch (form) {
  case GEN_FORM_NONE:
    break;
  case GEN_FORM_UNARY:
  case GEN_FORM_BINARY:
  case GEN_FORM_MATH:
    put_destination(&encoder, instruction->destination);
    for (unsigned index = 0; index < gen_source_count(instruction); index++) {
      put_source(&encoder, index, instruction->sources[index]);
    }
    break;
  case GEN_FORM_TERNARY:
    if (layout->is_gen12) {
      put_align1_ternary(&encoder);
    } else {
      execution_size = put_ternary(&encoder);
    }
    break;
  case GEN_FORM_SEND:
  case GEN_FORM_SPLIT_SEND:
    (layout->is_gen12 ? put_gen12_send : put_send)(&encoder);
    break;
  case GEN_FORM_SYNC:
    put(&encoder, layout->destination.stride, 1);
    if (instruction->sources[0].file == GEN_FILE_IMMEDIATE) {
      put_source(&encoder, 0, instruction->sources[0]);
    }
    break;
  default:
    if (layout->is_gen12) {
      put_gen12_branch(&encoder, form);
    } else if (layout->is_gen7 && form <= GEN_FORM_JUMP_REJOIN) {
      put_gen7_branch(&encoder, form);
    } else {
      put_branch(&encoder, form, size);
    }
  }
  put(&encoder, layout->align16, encoder.is_macro || form == GEN_FORM_TERNARY);
  put_controls(&encoder, execution_size);
  return encoder;
}

unsigned gen_encode(const struct target *target, const struct gen_instruction *instruction,
                    uint8_t bytes[GEN_NATIVE_SIZE]) {
  const struct gen_layout *layout = gen_layout(target);
  struct encoder native = encode_native(layout, instruction, gen_instruction_size(instruction));
  if (native.has_misfit) {
    return 0;
  }
  gen_bits compact;
  if (instruction->compacted &&
      gen_compact(layout, gen_opcodes[instruction->opcode].form, native.bits, &compact)) {
    memcpy(bytes, &compact, GEN_COMPACT_SIZE);
    return GEN_COMPACT_SIZE;
  }
  if (instruction->compacted && instruction->opcode == GEN_JMPI) {
    native = encode_native(layout, instruction, GEN_NATIVE_SIZE);
  }
  memcpy(bytes, &native.bits, GEN_NATIVE_SIZE);
  return GEN_NATIVE_SIZE;
}
