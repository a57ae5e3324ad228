// The code of a whole kernel, decoded and held to the hardware's rules.
#ifndef ISA_GEN_CODE_H
#define ISA_GEN_CODE_H

#include "isa/gen/instruction.h"

#define GEN_NO_INDEX UINT32_MAX

struct gen_code {
  const struct target *target;
  const char *name;
  struct gen_instruction *instructions; // an illegal one after the others stands for the end
  uint32_t *offsets;
  uint32_t count;
  uint32_t *numbers; // by offset / GEN_COMPACT_SIZE: the index of what starts there, plus 1
};

// Logs an error for each rule that an instruction breaks and for each branch that goes nowhere, and
// then returns NULL.
struct gen_code *gen_read_code(struct context *context, const struct target *target,
                               const char *name, const uint8_t *bytes, size_t size);

// Logs that an instruction of a kernel breaks a rule.
void gen_report_breach(struct context *context, const struct target *target, const char *name,
                       const struct gen_instruction *instruction, size_t offset, const char *rule);

// GEN_NO_INDEX if no instruction starts there.
static inline uint32_t gen_index_at(const struct gen_code *code, int64_t offset) {
  bool is_inside = offset >= 0 && offset <= code->offsets[code->count - 1];
  return is_inside && offset % GEN_COMPACT_SIZE == 0 ? code->numbers[offset / GEN_COMPACT_SIZE] - 1
                                                     : GEN_NO_INDEX;
}

// Where a branch's `jump` leads; GEN_NO_INDEX for one through a register.
uint32_t gen_jump_index(const struct gen_code *code, uint32_t index);
// Where its `rejoin` leads; the same place for one that has none.
uint32_t gen_rejoin_index(const struct gen_code *code, uint32_t index);

#endif
