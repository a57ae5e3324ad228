#include "isa/gen/code.h"

void gen_report_breach(struct context *context, const struct target *target, const char *name,
                       const struct gen_instruction *instruction, size_t offset, const char *rule) {
  struct text text = {.arena = &context->arena};
  gen_print(&text, target, instruction, offset);
  context_error(context, NO_LOCATION, "kernel '%s', offset %zu: '%s' breaks a hardware rule: %s",
                name, offset, text_string(&text), rule);
}

bool gen_check(struct context *context, const struct target *target, const char *kernel_name,
               const uint8_t *code, size_t size) {
  bool is_legal = true;
  size_t end = gen_unpadded_size(code, size);
  struct gen_instruction instruction;
  for (size_t offset = 0; offset < end; offset += gen_instruction_size(&instruction)) {
    const char *error = gen_decode(target, code + offset, size - offset, &instruction);
    if (error) {
      context_error(context, NO_LOCATION, "kernel '%s', offset %zu: %s", kernel_name, offset,
                    error);
      return false;
    }
    const char *rule = gen_broken_rule(target, &instruction);
    if (rule) {
      gen_report_breach(context, target, kernel_name, &instruction, offset, rule);
      is_legal = false;
    }
  }
  return is_legal;
}

uint32_t gen_jump_index(const struct gen_code *code, uint32_t index) {
  const struct gen_instruction *branch = &code->instructions[index];
  int64_t origin = branch->opcode == GEN_CALLA ? 0 : code->offsets[index];
  return gen_has_jump(branch) ? gen_index_at(code, origin + branch->jump) : GEN_NO_INDEX;
}

uint32_t gen_rejoin_index(const struct gen_code *code, uint32_t index) {
  const struct gen_instruction *branch = &code->instructions[index];
  bool has_rejoin = gen_opcodes[branch->opcode].form == GEN_FORM_JUMP_REJOIN;
  return has_rejoin ? gen_index_at(code, (int64_t)code->offsets[index] + branch->rejoin)
                    : gen_jump_index(code, index);
}

static bool check_branches(struct context *context, const struct gen_code *code) {
  bool is_legal = true;
  for (uint32_t index = 0; index < code->count; index++) {
    if (gen_has_jump(&code->instructions[index]) &&
        (gen_jump_index(code, index) == GEN_NO_INDEX ||
         gen_rejoin_index(code, index) == GEN_NO_INDEX)) {
      gen_report_breach(context, code->target, code->name, &code->instructions[index],
                        code->offsets[index], "no instruction starts at its target");
      is_legal = false;
    }
  }
  return is_legal;
}

struct gen_code *gen_read_code(struct context *context, const struct target *target,
                               const char *name, const uint8_t *bytes, size_t size) {
  if (size > INT32_MAX) {
    context_fail(context, NO_LOCATION, "kernel '%s' is longer than a jump reaches", name);
  }
  if (!gen_check(context, target, name, bytes, size)) {
    return NULL;
  }
  struct arena *arena = &context->arena;
  uint32_t *numbers = ARENA_ARRAY(arena, uint32_t, size / GEN_COMPACT_SIZE + 1);
  VECTOR(struct gen_instruction) instructions = {0};
  index_vector offsets = {0};
  size_t end = gen_unpadded_size(bytes, size);
  for (uint32_t offset = 0;; offset += gen_instruction_size(&VECTOR_LAST(&instructions))) {
    VECTOR_PUSH(arena, &instructions, (struct gen_instruction){.opcode = GEN_ILLEGAL});
    VECTOR_PUSH(arena, &offsets, offset);
    numbers[offset / GEN_COMPACT_SIZE] = instructions.count;
    if (offset >= end) {
      break;
    }
    REQUIRE(context,
            !gen_decode(target, bytes + offset, size - offset, &VECTOR_LAST(&instructions)));
  }
  struct gen_code *code = ARENA_NEW(arena, struct gen_code);
  *code = (struct gen_code){.target = target,
                            .name = name,
                            .instructions = instructions.items,
                            .offsets = offsets.items,
                            .count = instructions.count,
                            .numbers = numbers};
  return check_branches(context, code) ? code : NULL;
}
