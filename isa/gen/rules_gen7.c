// What Ivy Bridge and Haswell require besides the rules of all generations. Section numbers are
// those of the Ivy Bridge manual, volume 4, part 3. Mesa says which of them Haswell lifted.
#include "isa/gen/rules.h"

enum { ADDRESS_COUNT = 8, HALF_REGISTER = GEN_REGISTER_SIZE / 2 };

static bool is_ivy_bridge(const struct target *target) {
  return target->generation == 70;
}

// Rules 2A and 2B of 3.3.9 ask more, but Beignet's code breaks them in these two ways.
struct gen_operand gen7_effective_region(const struct gen_instruction *instruction,
                                         struct gen_operand source) {
  if (source.file != GEN_FILE_GENERAL) {
    return source;
  }
  if (instruction->execution_size == 1) {
    source.width = 1;
    source.vertical_stride = source.stride = 0;
  } else if (instruction->opcode == GEN_MUL && source.width == instruction->execution_size) {
    source.vertical_stride = source.width * source.stride;
  }
  return source;
}

static bool is_scalar(struct gen_operand source) {
  return !source.vertical_stride && !source.stride;
}

const char *gen7_check_controls(const struct target *target,
                                const struct gen_instruction *instruction) {
  enum gen_opcode opcode = instruction->opcode;
  enum gen_form form = gen_opcodes[opcode].form;
  if (form >= GEN_FORM_JUMP && form <= GEN_FORM_CALL && !gen_reaches(target, instruction)) {
    return "a distance in units of 8 bytes has 16 bits"; // 6.32, 6.34
  }
  if (instruction->execution_size == 32 && (instruction->condition || opcode == GEN_SEL)) {
    return "sel and conditions have at most 16 channels"; // 3.3.9, 6.55
  }
  switch (opcode) {
  case GEN_JMPI: // 6.34
    return instruction->execution_size == 1 && instruction->no_mask
               ? NULL
               : "jmpi has one channel and no mask";
  case GEN_BRC: // 6.12
  case GEN_BRD: // 6.13
    return instruction->thread_control == GEN_THREAD_SWITCH ? NULL
                                                            : "brc and brd must switch threads";
  case GEN_ELSE:  // 6.24
  case GEN_ENDIF: // 6.25
  case GEN_WAIT:  // 6.61
    return instruction->predicate ? "else, endif and wait take no predicate" : NULL;
  case GEN_CALL: // 6.15
    return is_ivy_bridge(target) &&
                   (instruction->execution_size != 2 || instruction->destination.offset % 8)
               ? "call has two channels, and an 8-byte aligned destination"
               : NULL;
  case GEN_SEND: // 6.56
  case GEN_SENDC:
    return instruction->saturate || instruction->thread_control
               ? "a send does not saturate or control the thread"
               : NULL;
  default:
    return NULL;
  }
}

static unsigned destination_byte(struct gen_operand destination, unsigned channel) {
  return destination.offset + (channel * destination.stride * size_of(destination));
}

// 3.3.9, rules 3C to 3E. An instruction that touches two registers runs as two halves.
static const char *check_spans(struct gen_operand destination, struct gen_operand source,
                               unsigned count) {
  if (source.file != GEN_FILE_GENERAL || destination.file != GEN_FILE_GENERAL ||
      is_scalar(source) || count == 1) {
    return NULL;
  }
  unsigned last = destination_byte(destination, count - 1);
  unsigned before_middle = destination_byte(destination, (count / 2) - 1);
  unsigned middle = destination_byte(destination, count / 2);
  bool source_spans = gen_source_byte(source, count - 1) >= GEN_REGISTER_SIZE;
  if (last < GEN_REGISTER_SIZE) {
    return !source_spans || last < HALF_REGISTER || destination.offset >= HALF_REGISTER ||
                   (before_middle < HALF_REGISTER && middle >= HALF_REGISTER)
               ? NULL
               : "from two registers, a destination in one fills a single OWord or both evenly";
  }
  if (!source_spans) {
    bool widens_words = size_of(source) == 2 && size_of(destination) == 4 &&
                        destination.stride == 1 &&
                        gen_source_byte(source, count - 1) == source.offset + (2 * (count - 1));
    return widens_words
               ? NULL
               : "a destination in two registers needs a source in two, a scalar or packed words";
  }
  return before_middle < GEN_REGISTER_SIZE && middle >= GEN_REGISTER_SIZE &&
                 gen_source_byte(source, (count / 2) - 1) < GEN_REGISTER_SIZE &&
                 gen_source_byte(source, count / 2) == source.offset + (unsigned)GEN_REGISTER_SIZE
             ? NULL
             : "each register of a destination comes from the same place in one register of a "
               "source";
}

// 3.3.3.4, and rule 6D of 3.3.9.
static const char *check_indirect(const struct gen_instruction *instruction,
                                  struct gen_operand source) {
  if (source.file != GEN_FILE_INDIRECT || source.vertical_stride != GEN_STRIDE_PER_ROW) {
    return NULL;
  }
  unsigned rows = instruction->execution_size / source.width;
  if (source.number + rows > ADDRESS_COUNT || source.number % rows) {
    return "a0 has 8 addresses, used in aligned groups";
  }
  return destination_byte(instruction->destination, instruction->execution_size - 1) >=
                 GEN_REGISTER_SIZE
             ? "with an address for each row, the destination is one register"
             : NULL;
}

static bool forbids_accumulator(enum gen_opcode opcode) {
  return opcode == GEN_MATH || (opcode >= GEN_F32TO16 && opcode <= GEN_BFI2) ||
         (opcode >= GEN_RNDU && opcode <= GEN_RNDZ) || (opcode >= GEN_FBH && opcode <= GEN_CBIT);
}

static const char *check_accumulator(const struct target *target,
                                     const struct gen_instruction *instruction) {
  enum gen_opcode opcode = instruction->opcode;
  bool is_written = gen_is_accumulator(instruction->destination);
  bool is_read = gen_is_accumulator(instruction->sources[0]);
  bool is_implied = opcode == GEN_MACH || opcode == GEN_ADDC || opcode == GEN_SUBB;
  if (is_implied && (!instruction->writes_accumulator || is_written)) {
    return "mach, addc and subb write the accumulator, and only implicitly"; // 6.5, 6.39, 6.60
  }
  if ((is_written || instruction->writes_accumulator || is_read) && forbids_accumulator(opcode)) {
    return "the instruction cannot use the accumulator"; // in each one's section
  }
  if ((is_written || instruction->writes_accumulator) &&
      (opcode == GEN_CMP || opcode == GEN_CMPN || opcode == GEN_SHL || opcode == GEN_LZD)) {
    return "the instruction cannot write the accumulator"; // 6.17, 6.18, 6.37, 6.58
  }
  enum gen_type type = gen_execution_type(instruction);
  if (type != GEN_TYPE_D && type != GEN_TYPE_UD) {
    return NULL;
  }
  if ((is_written || is_read || is_implied) && instruction->execution_size > 8) {
    return "the accumulator holds 8 dwords"; // 3.3.3.5
  }
  // The second quarter would select acc1, which holds only floats.
  return is_ivy_bridge(target) && opcode == GEN_MACH && instruction->first_channel % 16 >= 8
             ? "mach runs in the first quarter"
             : NULL;
}

static const char *check_opcode(const struct target *target,
                                const struct gen_instruction *instruction) {
  struct gen_operand destination = instruction->destination;
  struct gen_operand first = instruction->sources[0];
  bool is_wide = instruction->execution_size > 8;
  switch (instruction->opcode) {
  case GEN_CMP: // 6.17
  case GEN_CMPN:
    if (gen_is_null(destination) && instruction->thread_control != GEN_THREAD_SWITCH) {
      return "a comparison with no destination must switch threads";
    }
    // Beignet compares two scalars in 16 channels.
    is_wide &= !is_scalar(first) || !is_scalar(instruction->sources[1]);
    return is_ivy_bridge(target) && is_wide && gen_types[gen_execution_type(instruction)].size == 4
               ? "a comparison of dwords has at most 8 channels"
               : NULL;
  case GEN_MATH: // 6.41
    if (destination.file != GEN_FILE_GENERAL || first.file != GEN_FILE_GENERAL ||
        (gen_source_count(instruction) == 2 && instruction->sources[1].file != GEN_FILE_GENERAL)) {
      return "math takes only direct general registers";
    }
    return gen_source_count(instruction) == 2 && first.type != instruction->sources[1].type
               ? "integer division does not mix signed and unsigned"
               : NULL;
  case GEN_F32TO16: // 6.27
    return first.type != GEN_TYPE_F || size_of(destination) != 2 || destination.offset % 4 ||
                   (destination.stride != 2 && instruction->execution_size > 1)
               ? "f32to16 takes floats, and writes words a dword apart"
               : NULL;
  case GEN_F16TO32: // 6.26
    return size_of(first) != 2 || destination.type != GEN_TYPE_F
               ? "f16to32 takes words, and gives floats"
               : NULL;
  case GEN_MOV: // 6.41.10
    return gen_is_accumulator(destination) && gen_is_accumulator(first)
               ? "mov does not both read and write the accumulator"
               : NULL;
  default: // rule 7A of 3.3.9
    return is_ivy_bridge(target) && is_wide && gen_source_count(instruction) == 3
               ? "a three-source instruction has at most 8 channels"
               : NULL;
  }
}

const char *gen7_check_operation(const struct target *target,
                                 const struct gen_instruction *instruction) {
  const char *rule = check_opcode(target, instruction);
  rule = rule ? rule : check_accumulator(target, instruction);
  unsigned count = gen_source_count(instruction);
  for (unsigned index = 0; index < count && !rule; index++) {
    struct gen_operand source = instruction->sources[index];
    if (source.type == GEN_TYPE_HF || instruction->destination.type == GEN_TYPE_HF) {
      return "the target has no half type"; // 2.2.2
    }
    rule = check_indirect(instruction, source);
    rule = rule || count == 3
               ? rule
               : check_spans(instruction->destination, source, instruction->execution_size);
  }
  return rule;
}

// These are Mesa's: the manual has messages in another part.
const char *gen7_check_message(const struct gen_message *message) {
  if (message->kind == GEN_MESSAGE_TYPED && !message->has_header) {
    return "a typed message has a header";
  }
  bool needs_surface = message->kind == GEN_MESSAGE_UNTYPED || message->kind == GEN_MESSAGE_ATOMIC;
  return needs_surface && message->surface == GEN_SURFACE_STATELESS
             ? "an untyped message is never stateless"
             : NULL;
}
