// Folds an instruction into its only user, or its only user into it, where a modifier does the
// work: a byte or a word as an SDWA source, and a clamp to [0, 1]. It runs on selected code, so it
// does not matter which IR the two came from. The write of a variable stays where it is.
#include "backend/amdgpu/passes.h"

struct value_state {
  uint32_t use_count;
  uint32_t defined_at; // the position of its latest definition
};

struct combiner {
  const struct target *target;
  struct machine_function *function;
  struct machine_block *block;
  struct value_state *values;
  uint32_t block_start;
};

// The instruction of this block that makes the operand for this use alone, or NULL.
static struct machine_instruction *own_producer(const struct combiner *combiner,
                                                const struct machine_operand *operand) {
  const struct value_state *state = &combiner->values[operand->value];
  const struct machine_value *value = &combiner->function->values.items[operand->value];
  return operand->value && operand->kind == AMDGPU_VECTOR_FILE && state->use_count == 1 &&
                 !value->is_variable && state->defined_at > combiner->block_start &&
                 amdgpu_opcode_of(value->definition) < AMDGPU_OPCODE_COUNT
             ? value->definition
             : NULL;
}

// UINT32_MAX for anything but a literal or a small number.
static uint32_t number_of(const struct machine_operand *operand) {
  if (operand->kind == AMDGPU_KIND_LITERAL) {
    return operand->immediate;
  }
  return operand->kind == AMDGPU_KIND_CODE && operand->immediate - AMDGPU_ZERO <= 64
             ? operand->immediate - AMDGPU_ZERO
             : UINT32_MAX;
}

struct field {
  struct machine_operand whole;
  uint32_t offset;
  uint32_t width;
  bool is_signed;
};

static struct field field_of(const struct machine_instruction *instruction) {
  const struct machine_operand *sources = instruction->sources;
  unsigned opcode = amdgpu_opcode_of(instruction);
  switch (amdgpu_details_of(instruction).format > AMDGPU_VOP3 ? AMDGPU_INVALID : opcode) {
  case AMDGPU_V_BFE_U32:
  case AMDGPU_V_BFE_I32:
    return (struct field){.whole = sources[0],
                          .offset = number_of(&sources[1]),
                          .width = number_of(&sources[2]),
                          .is_signed = opcode == AMDGPU_V_BFE_I32};
  case AMDGPU_V_LSHRREV_B32:
  case AMDGPU_V_ASHRREV_I32:
    return (struct field){.whole = sources[1],
                          .offset = number_of(&sources[0]),
                          .width = 32 - number_of(&sources[0]),
                          .is_signed = opcode == AMDGPU_V_ASHRREV_I32};
  case AMDGPU_V_AND_B32:
    return (struct field){.whole = sources[1],
                          .width = number_of(&sources[0]) == 0xff     ? 8
                                   : number_of(&sources[0]) == 0xffff ? 16
                                                                      : 0};
  default:
    return (struct field){0};
  }
}

static bool can_be_sdwa(const struct target *target,
                        const struct machine_instruction *instruction) {
  unsigned opcode = amdgpu_opcode_of(instruction);
  struct amdgpu_details details = amdgpu_details_of(instruction);
  enum amdgpu_format format = amdgpu_format_of(target, opcode);
  bool can =
      !amdgpu_is_rdna3(target) && format < AMDGPU_VOP3 && details.format != AMDGPU_DPP &&
      !details.flags &&
      !amdgpu_has(opcode, AMDGPU_SHORT_ONLY | AMDGPU_SCALAR_RESULT | AMDGPU_READS_DESTINATION) &&
      (format == AMDGPU_VOPC || instruction->results[0].size == 1);
  for (uint32_t index = 0; can && index < instruction->source_count; index++) {
    const struct machine_operand *source = &instruction->sources[index];
    can = index == 2 ? source->kind == AMDGPU_KIND_CODE
                     : source->size == 1 && source->kind != AMDGPU_KIND_LITERAL;
  }
  return can;
}

static void fold_field(struct combiner *combiner, struct machine_instruction *user,
                       uint32_t index) {
  struct machine_operand *source = &user->sources[index];
  struct machine_instruction *producer = own_producer(combiner, source);
  struct field field = producer && !source->modifiers ? field_of(producer) : (struct field){0};
  if ((field.width != 8 && field.width != 16) || field.offset >= 32 ||
      field.offset % field.width != 0 || field.whole.kind != AMDGPU_VECTOR_FILE ||
      combiner->values[field.whole.value].defined_at > combiner->values[source->value].defined_at) {
    return;
  }
  unsigned opcode = amdgpu_opcode_of(user);
  if (field.width == 8 && !field.is_signed &&
      (opcode == AMDGPU_V_CVT_F32_U32 || opcode == AMDGPU_V_CVT_F32_I32)) {
    user->opcode = MACHINE_FIRST_TARGET_OPCODE + AMDGPU_V_CVT_F32_UBYTE0 + field.offset / 8;
    *source = field.whole;
  } else if (can_be_sdwa(combiner->target, user) &&
             !(field.is_signed && amdgpu_type_is_float(amdgpu_opcodes[opcode].sources[index]))) {
    unsigned select =
        (field.width == 8 ? AMDGPU_BYTE_0 : AMDGPU_WORD_0) + field.offset / field.width;
    *source = field.whole;
    source->modifiers = (field.is_signed ? AMDGPU_SIGN_EXTEND : 0) | amdgpu_select_modifier(select);
    struct amdgpu_details details = amdgpu_details_of(user);
    details.format = AMDGPU_SDWA;
    amdgpu_set_details(user, details);
  } else {
    return;
  }
  machine_remove(combiner->block, producer);
}

static bool can_clamp(const struct target *target, const struct machine_instruction *instruction) {
  unsigned opcode = amdgpu_opcode_of(instruction);
  bool can = amdgpu_opcodes[opcode].destination == AMDGPU_TYPE_F32 &&
             instruction->result_count == 1 &&
             amdgpu_is_vector_alu(amdgpu_opcodes[opcode].format) &&
             amdgpu_details_of(instruction).format <= AMDGPU_VOP3;
  for (uint32_t index = 0; index < instruction->source_count; index++) {
    can &= instruction->sources[index].kind != AMDGPU_KIND_LITERAL || amdgpu_is_rdna(target);
  }
  return can;
}

// The median and the clamp both take NaN to zero.
static void fold_clamp(struct combiner *combiner, struct machine_instruction *median) {
  const struct machine_operand *sources = median->sources;
  struct machine_instruction *producer = own_producer(combiner, &sources[0]);
  if (!producer || machine_sets_variable(combiner->function, median) || sources[0].modifiers ||
      sources[1].modifiers || sources[2].modifiers || number_of(&sources[1]) != 0 ||
      sources[2].kind != AMDGPU_KIND_CODE ||
      sources[2].immediate != amdgpu_constant_code(float_to_bits(1), AMDGPU_TYPE_F32) ||
      !can_clamp(combiner->target, producer)) {
    return;
  }
  struct amdgpu_details details = amdgpu_details_of(producer);
  details.format = AMDGPU_VOP3;
  details.flags |= AMDGPU_CLAMP;
  amdgpu_set_details(producer, details);
  producer->results[0] = median->results[0];
  combiner->function->values.items[median->results[0].value].definition = producer;
  machine_remove(combiner->block, median);
}

void amdgpu_combine(const struct target *target, struct machine_function *function) {
  struct arena *scratch = &function->context->scratch;
  struct arena_mark mark = arena_mark(scratch);
  struct combiner combiner = {.target = target,
                              .function = function,
                              .values =
                                  ARENA_ARRAY(scratch, struct value_state, function->values.count)};
  MACHINE_EACH_BLOCK (block, function) {
    MACHINE_EACH_INSTRUCTION (instruction, block) {
      for (uint32_t index = 0; index < instruction->source_count; index++) {
        combiner.values[instruction->sources[index].value].use_count++;
      }
    }
  }
  uint32_t position = 0;
  MACHINE_EACH_BLOCK (block, function) {
    combiner.block = block;
    combiner.block_start = position;
    MACHINE_EACH_INSTRUCTION (instruction, block) {
      unsigned opcode = amdgpu_opcode_of(instruction);
      enum amdgpu_format format =
          opcode < AMDGPU_OPCODE_COUNT ? amdgpu_opcodes[opcode].format : AMDGPU_SOPP;
      if (opcode == AMDGPU_V_MED3_F32) {
        fold_clamp(&combiner, instruction);
      }
      for (uint32_t index = 0;
           index < instruction->source_count && format >= AMDGPU_VOP2 && format <= AMDGPU_VOPC;
           index++) {
        fold_field(&combiner, instruction, index);
      }
      position++;
      for (uint32_t index = 0; index < instruction->result_count; index++) {
        combiner.values[instruction->results[index].value].defined_at = position;
      }
    }
  }
  arena_rewind(scratch, mark);
}
