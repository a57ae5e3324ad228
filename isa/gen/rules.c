// What the hardware requires of each instruction, whatever values it runs on. Each check returns
// NULL, or the rule that is broken.
#include "isa/gen/rules.h"

#include "support/bits.h"

enum { LARGEST_SPAN = 2 * GEN_REGISTER_SIZE };

// `end` counts bytes from the start of the operand's register.
static const char *check_extent(struct gen_operand operand, unsigned end) {
  if (operand.offset % size_of(operand)) {
    return "an operand must be aligned to its type";
  }
  if (end > LARGEST_SPAN) {
    return "an operand spans at most two registers";
  }
  if (operand.file == GEN_FILE_GENERAL &&
      operand.number * GEN_REGISTER_SIZE + end > GEN_REGISTER_COUNT * GEN_REGISTER_SIZE) {
    return "an operand must end within the register file";
  }
  return NULL;
}

static const char *check_rows(struct gen_operand source, unsigned execution_size) {
  for (unsigned row = 0; row < execution_size && source.file != GEN_FILE_INDIRECT;
       row += source.width) {
    if (gen_source_byte(source, row) / GEN_REGISTER_SIZE !=
        gen_source_byte(source, MIN(row + source.width, execution_size) - 1) / GEN_REGISTER_SIZE) {
      return "a row of a region must not cross a register boundary";
    }
  }
  return NULL;
}

static const char *check_region(struct gen_operand source, unsigned execution_size) {
  if (source.width > execution_size) {
    return "a region's width is at most the execution size";
  }
  if (source.width == 1 && source.stride) {
    return "a region of width 1 has a horizontal stride of 0";
  }
  if (source.vertical_stride == GEN_STRIDE_PER_ROW) {
    return source.number + execution_size / source.width > 16 ? "a0 has 16 addresses" : NULL;
  }
  if (source.width == execution_size && source.stride &&
      source.vertical_stride != source.width * source.stride) {
    return "a region of one row has a vertical stride of its width times its horizontal stride";
  }
  if (execution_size == 1 && source.vertical_stride) {
    return "a region of one element has strides of 0";
  }
  if (!source.vertical_stride && !source.stride && source.width != 1) {
    return "a region with strides of 0 has width 1";
  }
  return check_rows(source, execution_size);
}

static const char *check_immediate(const struct target *target,
                                   const struct gen_instruction *instruction, unsigned index) {
  struct gen_operand source = instruction->sources[index];
  struct gen_operand destination = instruction->destination;
  unsigned count = gen_source_count(instruction);
  if (index + 1 != count || count == 3) {
    return "only the last of one or two sources may be an immediate";
  }
  if (size_of(source) == 8 && count > 1) {
    return "a 64-bit immediate leaves no room for another source";
  }
  if (source.type >= GEN_TYPE_UV &&
      (destination.offset % 16 || destination.stride * size_of(destination) < size_of(source))) {
    return "a vector immediate needs a 16-byte aligned destination that is as wide as its elements";
  }
  if (source.type >= GEN_TYPE_UV && size_of(instruction->sources[0]) != size_of(source) &&
      !gen_is_gen7(target)) {
    return "the other source is as wide as the elements of a vector immediate";
  }
  return NULL;
}

static const char *check_source(const struct target *target,
                                const struct gen_instruction *instruction, unsigned index,
                                bool is_align16) {
  struct gen_operand source = instruction->sources[index];
  if (source.file == GEN_FILE_IMMEDIATE) {
    return check_immediate(target, instruction, index);
  }
  if (gen_is_null(source)) {
    return "a source must not be the null register";
  }
  if (index && gen_is_accumulator(source) && target->generation < 120) {
    return "only the first source may be an accumulator";
  }
  if (source.absolute && gen_is_logic(instruction->opcode) && !gen_is_gen7(target)) {
    return "a logic instruction takes no absolute value";
  }
  source = gen_is_gen7(target) ? gen7_effective_region(instruction, source) : source;
  const char *rule = is_align16 ? NULL : check_region(source, instruction->execution_size);
  if (rule || source.vertical_stride == GEN_STRIDE_PER_ROW) {
    return rule ? rule : index ? "only the first source may have an address for each row" : NULL;
  }
  // A swizzle stands in for replication, and it reaches no further than 16 bytes.
  if (is_align16 && source.width == 1 && source.type == GEN_TYPE_DF &&
      instruction->execution_size > 2) {
    return "a three-source instruction cannot replicate a double";
  }
  if (is_align16 && source.width != 1 && source.offset % 16 && instruction->execution_size > 1) {
    return "an Align16 operand is 16-byte aligned";
  }
  return check_extent(source,
                      gen_source_byte(source, instruction->execution_size - 1) + size_of(source));
}

static const char *check_align1_ternary_source(const struct gen_instruction *instruction,
                                               unsigned index) {
  struct gen_operand source = instruction->sources[index];
  if (is_float(source) != is_float(instruction->destination)) {
    return "a three-source instruction's operands are all integers or all floats";
  }
  if (source.file == GEN_FILE_IMMEDIATE) {
    return index == 1 || size_of(source) != 2 || source.type >= GEN_TYPE_UV
               ? "a three-source immediate has 16 bits, and is the first or the last source"
               : NULL;
  }
  if (source.file != GEN_FILE_GENERAL && (index == 2 || !gen_is_accumulator(source))) {
    return "a three-source operand is a general register, or an accumulator if not the last";
  }
  struct gen_operand encoded = gen_align1_ternary_region(source, index);
  unsigned count = instruction->execution_size;
  for (unsigned channel = 1; channel < count; channel++) {
    if (gen_source_byte(source, channel) != gen_source_byte(encoded, channel)) {
      return "a three-source region has one stride, of at most 4";
    }
  }
  const char *rule = check_rows(encoded, count);
  return rule ? rule : check_extent(source, gen_source_byte(source, count - 1) + size_of(source));
}

static bool is_raw_move(const struct gen_instruction *instruction) {
  struct gen_operand source = instruction->sources[0];
  return instruction->opcode == GEN_MOV && !instruction->saturate && !source.negate &&
         !source.absolute &&
         (size_of(source) == size_of(instruction->destination) &&
          is_float(source) == is_float(instruction->destination));
}

static bool is_mixed_float(const struct gen_instruction *instruction) {
  unsigned types = 1U << instruction->destination.type;
  for (unsigned index = 0; index < gen_source_count(instruction); index++) {
    types |= 1U << instruction->sources[index].type;
  }
  return types >> GEN_TYPE_F & types >> GEN_TYPE_HF & 1;
}

// Results leave the ALU in lanes as wide as the execution type, and are not packed afterwards.
static const char *check_destination_stride(const struct gen_instruction *instruction) {
  struct gen_operand destination = instruction->destination;
  unsigned size = size_of(destination);
  unsigned step = size * destination.stride;
  unsigned execution = gen_types[gen_execution_type(instruction)].size;
  if (instruction->execution_size == 1 || (size == 1 && is_raw_move(instruction))) {
    return NULL;
  }
  if (is_mixed_float(instruction)) {
    if (instruction->execution_size > 8 && instruction->opcode != GEN_MOV &&
        (destination.type == GEN_TYPE_F || step == 2)) {
      return "mixed float and half arithmetic has at most 8 channels";
    }
    return step == 2 && destination.offset % 16
               ? "a packed half result of floats is 16-byte aligned"
               : NULL;
  }
  if (is_float(destination) != is_float(instruction->sources[0]) &&
      (destination.type == GEN_TYPE_HF || instruction->sources[0].type == GEN_TYPE_HF)) {
    return step != 4 || destination.offset % 4
               ? "a conversion between half and integer writes a dword apart"
               : NULL;
  }
  // The manual asks for exactly that size, but Intel's compiler also uses larger strides.
  if (step < execution) {
    return "a destination narrower than the execution type is strided to that type's size";
  }
  if (execution > size && destination.offset % execution > (size == 1)) {
    return "a destination narrower than the execution type is aligned to that type's size";
  }
  return NULL;
}

static const char *check_destination(const struct gen_instruction *instruction, bool is_align16) {
  struct gen_operand destination = instruction->destination;
  if (!destination.stride) {
    return "a destination's stride is not 0";
  }
  // smov writes only the channels that its mask names.
  if (gen_is_null(destination) || instruction->opcode == GEN_SMOV) {
    return NULL;
  }
  if (is_align16 && instruction->execution_size > 1 && destination.offset % 16) {
    return "an Align16 operand is 16-byte aligned";
  }
  unsigned end =
      destination.offset +
      (((instruction->execution_size - 1) * destination.stride + 1) * size_of(destination));
  const char *rule = check_extent(destination, end);
  return rule || is_align16 ? rule : check_destination_stride(instruction);
}

static bool is_narrow(struct gen_operand operand) {
  return size_of(operand) == 1 || operand.type == GEN_TYPE_HF;
}

static const char *check_types(const struct gen_instruction *instruction) {
  struct gen_operand destination = instruction->destination;
  struct gen_operand first = instruction->sources[0];
  // smov's second source is a mask of channels, and takes no part in the conversion.
  unsigned count = instruction->opcode == GEN_SMOV ? 1 : gen_source_count(instruction);
  for (unsigned index = 0; index < count; index++) {
    struct gen_operand source = instruction->sources[index];
    if (is_float(source) != is_float(first)) {
      return "sources are all integers or all floats";
    }
    if (is_float(source) && (size_of(source) == 8) != (size_of(first) == 8)) {
      return "sources are all doubles or none is";
    }
    // The manual forbids widening a byte only to mov, and Intel's compiler does it with others.
    bool widens = is_narrow(source) && size_of(destination) == 8 &&
                  (instruction->opcode == GEN_MOV || is_float(source) || is_float(destination));
    if (!gen_is_null(destination) && (widens || (is_narrow(destination) && size_of(source) == 8))) {
      return "bytes and halves do not convert directly to or from 64 bits";
    }
  }
  return NULL;
}

static bool steps_with_destination(const struct gen_instruction *instruction,
                                   struct gen_operand source) {
  if (instruction->execution_size == 1 || source.file != GEN_FILE_GENERAL || !source.width) {
    return true;
  }
  unsigned step = gen_source_byte(source, 1) - source.offset;
  return !step || step == instruction->destination.stride * size_of(instruction->destination);
}

static const char *check_math(const struct gen_instruction *instruction) {
  enum gen_math_function function = instruction->function;
  bool is_division = function >= GEN_MATH_QUOTIENT_AND_REMAINDER && function <= GEN_MATH_REMAINDER;
  for (unsigned index = 0; index < gen_source_count(instruction); index++) {
    struct gen_operand source = instruction->sources[index];
    if (is_division ? is_float(source) || size_of(source) != 4 || source.negate || source.absolute
                    : !is_float(source)) {
      return "integer division takes plain dwords, and other math takes floats";
    }
    if (is_division && !steps_with_destination(instruction, source)) {
      return "a source of integer division is a scalar, or has the destination's stride";
    }
    if (source.type == GEN_TYPE_DF && !gen_is_macro(instruction)) {
      return "only invm and rsqtm take doubles";
    }
  }
  return is_division && instruction->execution_size > 8 ? "integer division has at most 8 channels"
                                                        : NULL;
}

static const char *check_opcode(const struct target *target,
                                const struct gen_instruction *instruction) {
  struct gen_operand first = instruction->sources[0];
  struct gen_operand second = instruction->sources[1];
  if (instruction->saturate &&
      (instruction->opcode == GEN_CMP || gen_is_logic(instruction->opcode))) {
    return "comparisons and logic do not saturate";
  }
  switch (instruction->opcode) {
  case GEN_MATH:
    return check_math(instruction);
  case GEN_CMP:
  case GEN_CMPN:
    return instruction->condition ? NULL : "a comparison needs a condition";
  case GEN_SEL:
    return instruction->condition && instruction->predicate
               ? "sel has a predicate or a condition, not both"
               : NULL;
  case GEN_MUL:
    if (!is_float(first) && (size_of(first) == 8 || size_of(second) == 8)) {
      return "mul takes no 64-bit integer source";
    }
    return !is_float(first) && size_of(first) < 4 && size_of(second) == 4
               ? "in a product of a dword and a narrower integer, the dword is the first source"
               : NULL;
  case GEN_ROL:
  case GEN_ROR:
    return is_float(first) || size_of(first) == 1 ||
                   size_of(first) != size_of(instruction->destination)
               ? "a rotation takes words or dwords, and gives the same"
               : NULL;
  case GEN_MAD:
    return is_float(first) || target->generation >= 110 ? NULL
                                                        : "the instruction takes only floats";
  case GEN_MADM:
  case GEN_LRP:
  case GEN_FRC:
  case GEN_RNDU:
  case GEN_RNDD:
  case GEN_RNDE:
  case GEN_RNDZ:
    if (gen_source_count(instruction) == 1 && first.type == GEN_TYPE_DF) {
      return "the rounding instructions take no doubles";
    }
    return is_float(first) ? NULL : "the instruction takes only floats";
  case GEN_BFREV:
  case GEN_BFE:
  case GEN_BFI1:
  case GEN_BFI2:
  case GEN_FBH:
  case GEN_ADDC:
  case GEN_SUBB:
    return is_float(first) || size_of(first) != 4 ? "the instruction takes only dwords" : NULL;
  case GEN_FBL:
  case GEN_NOT:
  case GEN_AND:
  case GEN_OR:
  case GEN_XOR:
  case GEN_SHL:
  case GEN_SHR:
  case GEN_ASR:
    return is_float(first) ? "the instruction takes only integers" : NULL;
  default:
    return NULL;
  }
}

// The multiplier takes 32 bits by 16; mach supplies the rest.
static const char *check_gen12_product(const struct gen_instruction *instruction) {
  const struct gen_operand *factors = instruction->sources + (instruction->opcode == GEN_MAD);
  if (is_float(factors[0])) {
    return NULL;
  }
  if (size_of(factors[1]) == 4) {
    return "Gen12 multiplies by at most 16 bits";
  }
  return instruction->opcode == GEN_MUL && size_of(factors[0]) == 4 &&
                 (factors[1].negate || factors[1].absolute)
             ? "the narrower factor of a dword takes no modifier"
             : NULL;
}

static bool takes_source_modifiers(enum gen_opcode opcode) {
  switch (opcode) {
  case GEN_ROL:
  case GEN_ROR:
  case GEN_BFREV:
  case GEN_BFI1:
  case GEN_FBH:
  case GEN_FBL:
  case GEN_CBIT:
  case GEN_ADDC:
  case GEN_SUBB:
    return false;
  default:
    return true;
  }
}

static const char *check_wide_types(const struct target *target,
                                    const struct gen_instruction *instruction) {
  unsigned count = gen_source_count(instruction);
  for (unsigned index = 0; index <= count; index++) {
    struct gen_operand operand =
        index < count ? instruction->sources[index] : instruction->destination;
    // Every Gen9 part has them, although we use them only on some.
    if (size_of(operand) == 8 && target->generation != 90 &&
        (is_float(operand) ? !target->has_double : target->lacks_64_bit_integers)) {
      return "the target has no 64-bit types";
    }
  }
  return NULL;
}

static const char *check_gen12_operation(const struct gen_instruction *instruction) {
  struct gen_operand destination = instruction->destination;
  unsigned count = gen_source_count(instruction);
  for (unsigned index = 0; index < count; index++) {
    struct gen_operand operand = instruction->sources[index];
    if ((operand.negate || operand.absolute) && !takes_source_modifiers(instruction->opcode)) {
      return "the instruction takes no modifiers";
    }
    if (index && size_of(operand) == 1) {
      return "only the first source may be bytes";
    }
  }
  if (count == 3 &&
      (destination.stride > 2 || destination.offset % 8 || destination.file == GEN_FILE_INDIRECT)) {
    return "a three-source destination is direct and 8-byte aligned, with a stride of 1 or 2";
  }
  switch (instruction->opcode) {
  case GEN_MUL:
  case GEN_MAC:
  case GEN_MAD:
    return check_gen12_product(instruction);
  case GEN_MATH:
    return instruction->function == GEN_MATH_FDIV || instruction->function == GEN_MATH_POW ||
                   gen_is_macro(instruction)
               ? "Gen12 has no fdiv, pow, invm or rsqtm"
               : NULL;
  default:
    return NULL;
  }
}

static const char *check_mark(const struct gen_instruction *instruction) {
  struct gen_scoreboard_mark mark = instruction->mark;
  if (mark.distance > GEN_LARGEST_DISTANCE || mark.token >= GEN_TOKEN_COUNT) {
    return "a distance is at most 7, and a token at most 15";
  }
  if (gen_is_out_of_order(instruction)) {
    return mark.use == GEN_TOKEN_SET || instruction->end_of_thread ? NULL
                                                                   : "a send or math sets a token";
  }
  if (mark.use == GEN_TOKEN_SET) {
    return "only a send or math sets a token";
  }
  return mark.use == GEN_TOKEN_SOURCE && mark.distance
             ? "a wait for a token's sources has no distance"
             : NULL;
}

static const char *check_operation(const struct target *target,
                                   const struct gen_instruction *instruction) {
  bool is_gen12 = target->generation >= 120;
  bool is_ternary = gen_opcodes[instruction->opcode].form == GEN_FORM_TERNARY;
  bool is_align16 = !is_gen12 && (is_ternary || gen_is_macro(instruction));
  const char *rule = check_wide_types(target, instruction);
  rule = rule || !is_gen12 ? rule : check_gen12_operation(instruction);
  rule = rule ? rule : check_opcode(target, instruction);
  for (unsigned index = 0; index < gen_source_count(instruction) && !rule; index++) {
    rule = is_gen12 && is_ternary ? check_align1_ternary_source(instruction, index)
                                  : check_source(target, instruction, index, is_align16);
  }
  rule = rule ? rule : check_types(instruction);
  rule = rule ? rule : check_destination(instruction, is_align16);
  return rule || !gen_is_gen7(target) ? rule : gen7_check_operation(target, instruction);
}

static bool overlap(unsigned first, unsigned first_length, unsigned second,
                    unsigned second_length) {
  return first < second + second_length && second < first + first_length && first_length &&
         second_length;
}

static const char *check_message(const struct target *target, const struct gen_instruction *send,
                                 unsigned payload_length) {
  struct gen_message message;
  if (gen_decode_message(target, send->shared_function, send->descriptor, &message)) {
    // A message that we do not know breaks no rule that we know.
    return send->shared_function == GEN_SHARED_NULL ? "a send goes to a shared function" : NULL;
  }
  gen_fit_message(&message, payload_length);
  struct gen_message_lengths lengths = gen_message_lengths(&message);
  bool is_block = message.kind == GEN_MESSAGE_BLOCK || message.kind == GEN_MESSAGE_SCRATCH ||
                  message.kind == GEN_MESSAGE_IMAGE_BLOCK;
  if (is_block && !message.has_header) {
    return "a block message has a header";
  }
  if (payload_length != (unsigned)lengths.header + lengths.addresses + lengths.data ||
      gen_response_length(send->descriptor) != lengths.response) {
    return "a send's lengths are those of its message";
  }
  if (message.kind == GEN_MESSAGE_BLOCK && message.surface == GEN_SURFACE_LOCAL &&
      target->generation < 110) {
    return "local memory has no block messages before Gen11";
  }
  return gen_is_gen7(target) ? gen7_check_message(&message) : NULL;
}

static const char *check_send(const struct target *target, const struct gen_instruction *send) {
  struct gen_operand destination = send->destination;
  struct gen_operand first = send->sources[0];
  struct gen_operand second = send->sources[1];
  bool is_known = !send->descriptor_in_register && !send->extended_descriptor_in_register;
  bool has_second = second.file == GEN_FILE_GENERAL;
  unsigned first_length = is_known ? gen_payload_length(send->descriptor) : 1;
  unsigned second_length =
      is_known ? gen_second_payload_length(send->extended_descriptor) : has_second;
  unsigned response = gen_response_length(send->descriptor);
  if (first.file != GEN_FILE_GENERAL || (second_length && !has_second) ||
      (response && destination.file != GEN_FILE_GENERAL && !gen_is_null(destination))) {
    return "a send's payloads and response are in general registers";
  }
  if (first.number + first_length > GEN_REGISTER_COUNT ||
      second.number + second_length > GEN_REGISTER_COUNT ||
      destination.number + response > GEN_REGISTER_COUNT) {
    return "a send's payloads and response must end within the register file";
  }
  if (send->end_of_thread && (first.number < GEN_FIRST_END_OF_THREAD_REGISTER ||
                              (has_second && second.number < GEN_FIRST_END_OF_THREAD_REGISTER))) {
    // The next thread's payload arrives in the low registers while this message is still read.
    return "an end-of-thread payload is in r112 to r127";
  }
  if (overlap(first.number, first_length, second.number, second_length)) {
    return "the payloads of a split send must not overlap";
  }
  if (!gen_is_gen7(target) && destination.number + response == GEN_REGISTER_COUNT &&
      overlap(first.number, first_length, destination.number, response)) {
    return "a response that overlaps its payload must not reach r127";
  }
  return is_known ? check_message(target, send, first_length + second_length) : NULL;
}

const char *gen_broken_rule(const struct target *target,
                            const struct gen_instruction *instruction) {
  enum gen_form form = gen_opcodes[instruction->opcode].form;
  unsigned end = instruction->first_channel + instruction->execution_size;
  if (instruction->opcode == GEN_ILLEGAL) {
    return "the illegal opcode must not be run";
  }
  if (target->generation < gen_opcodes[instruction->opcode].first_generation ||
      target->generation > gen_opcodes[instruction->opcode].last_generation) {
    return "the target lacks the instruction";
  }
  if (instruction->first_channel % instruction->execution_size) {
    return "the first channel is a multiple of the execution size";
  }
  if ((instruction->predicate || (instruction->condition && instruction->opcode != GEN_SEL)) &&
      instruction->flag % 2 && end > 16) {
    return "the upper half of a flag register has 16 channels";
  }
  const char *rule = target->generation >= 120 ? check_mark(instruction)
                     : gen_is_gen7(target)     ? gen7_check_controls(target, instruction)
                                               : NULL;
  if (rule) {
    return rule;
  }
  if (gen_is_send(instruction)) {
    return check_send(target, instruction);
  }
  return form >= GEN_FORM_UNARY && form <= GEN_FORM_MATH ? check_operation(target, instruction)
                                                         : NULL;
}
