// What the files of hardware rules share. Each check returns NULL, or the rule that is broken.
#ifndef ISA_GEN_RULES_H
#define ISA_GEN_RULES_H

#include "isa/gen/message.h"

static inline unsigned size_of(struct gen_operand operand) {
  return gen_types[operand.type].size;
}

static inline bool is_float(struct gen_operand operand) {
  return gen_types[operand.type].is_float;
}

// The source, with the region parameters that Gen7 ignores made regular.
struct gen_operand gen7_effective_region(const struct gen_instruction *instruction,
                                         struct gen_operand source);
// Of any instruction.
const char *gen7_check_controls(const struct target *target,
                                const struct gen_instruction *instruction);
// Of arithmetic that keeps the rules of all generations.
const char *gen7_check_operation(const struct target *target,
                                 const struct gen_instruction *instruction);
const char *gen7_check_message(const struct gen_message *message);

#endif
