#include "isa/gen/instruction.h"

#include "support/bits.h"

const struct gen_opcode_properties gen_opcodes[GEN_OPCODE_COUNT] = {
#define X(name, mnemonic, code, form, first, last) {mnemonic, code, GEN_FORM_##form, first, last},
    GEN_OPCODES(X)
#undef X
};

const struct gen_type_properties gen_types[GEN_TYPE_COUNT] = {
#define X(name, suffix, size, is_float, is_signed) {suffix, size, is_float, is_signed},
    GEN_TYPES(X)
#undef X
};

const struct gen_math_properties gen_math_functions[GEN_MATH_FUNCTION_LIMIT] = {
#define X(name, mnemonic, code, sources) [code] = {mnemonic, sources},
    GEN_MATH_FUNCTIONS(X)
#undef X
};

bool gen_is_macro(const struct gen_instruction *instruction) {
  return instruction->opcode == GEN_MADM ||
         (instruction->opcode == GEN_MATH && instruction->function >= GEN_MATH_INVM);
}

// The width is implied, as the vertical stride over the horizontal. The last source has one row.
struct gen_operand gen_align1_ternary_region(struct gen_operand source, unsigned index) {
  unsigned vertical = source.vertical_stride;
  bool has_code = vertical == 1 || vertical == 4 || vertical == 8;
  if (index < 2 && has_code && source.width == (source.stride ? vertical / source.stride : 1)) {
    return source;
  }
  unsigned step = source.width == 1 ? vertical : source.stride;
  source.stride = MIN(step, 4);
  source.vertical_stride = step ? 8 : 0;
  source.width = step ? 8 / source.stride : 1;
  return source;
}

bool gen_is_logic(enum gen_opcode opcode) {
  return opcode >= GEN_NOT && opcode <= GEN_XOR;
}

bool gen_has_destination(const struct gen_instruction *instruction) {
  enum gen_form form = gen_opcodes[instruction->opcode].form;
  return (form >= GEN_FORM_UNARY && form <= GEN_FORM_SPLIT_SEND) || form == GEN_FORM_CALL;
}

unsigned gen_source_count(const struct gen_instruction *instruction) {
  switch (gen_opcodes[instruction->opcode].form) {
  case GEN_FORM_UNARY:
  case GEN_FORM_SEND:
  case GEN_FORM_SOURCE:
    return 1;
  case GEN_FORM_BINARY:
  case GEN_FORM_SPLIT_SEND:
    return 2;
  case GEN_FORM_TERNARY:
    return 3;
  case GEN_FORM_MATH:
    return gen_math_functions[instruction->function].source_count;
  case GEN_FORM_JUMP_INDEX:
  case GEN_FORM_CALL:
    return !gen_is_null(instruction->sources[0]);
  default:
    return 0;
  }
}

bool gen_has_jump(const struct gen_instruction *instruction) {
  enum gen_form form = gen_opcodes[instruction->opcode].form;
  return form >= GEN_FORM_JUMP && form <= GEN_FORM_CALL && gen_source_count(instruction) == 0;
}

static enum gen_type widened(enum gen_type type) {
  switch (type) {
  case GEN_TYPE_UB:
  case GEN_TYPE_UV:
    return GEN_TYPE_UW;
  case GEN_TYPE_B:
  case GEN_TYPE_V:
    return GEN_TYPE_W;
  case GEN_TYPE_VF:
    return GEN_TYPE_F;
  default:
    return type;
  }
}

enum gen_type gen_execution_type(const struct gen_instruction *instruction) {
  enum gen_type widest = widened(instruction->sources[0].type);
  unsigned count = gen_source_count(instruction);
  for (unsigned index = 1; index < count; index++) {
    enum gen_type type = widened(instruction->sources[index].type);
    if (gen_types[type].size > gen_types[widest].size ||
        (gen_types[type].size == gen_types[widest].size && gen_types[type].is_signed)) {
      widest = type;
    }
  }
  return widest == GEN_TYPE_HF && instruction->destination.type == GEN_TYPE_F ? GEN_TYPE_F : widest;
}

size_t gen_unpadded_size(const uint8_t *code, size_t size) {
  while (size && !code[size - 1]) {
    size--;
  }
  return size;
}
