// A cursor that makes instructions. It simplifies as it goes, so what comes back may be a constant
// or an older value.
#ifndef IR_BUILDER_H
#define IR_BUILDER_H

#include "ir/ir.h"

struct ir_builder {
  struct ir_function *function;
  struct ir_block *block;
  struct ir_value *next; // NULL to append
  struct location location;
  uint16_t flags; // for the arithmetic made by ir_unary, ir_binary, ir_ternary and ir_compare
};

// Inserts before `value`, at its source location.
static inline struct ir_builder ir_builder_before(struct ir_function *function,
                                                  struct ir_value *value) {
  return (struct ir_builder){
      .function = function, .block = value->block, .next = value, .location = value->location};
}

// The operand fields of a model: &(struct ir_value){.opcode = IR_ADD, IR_OPERANDS(left, right)}.
#define IR_OPERANDS(...)                                                                           \
  .operands = (struct ir_value *[]){__VA_ARGS__},                                                  \
  .operand_count = sizeof((struct ir_value *[]){__VA_ARGS__}) / sizeof(struct ir_value *)

// Inserts a copy of `model` at the cursor's location, exactly as it is.
struct ir_value *ir_insert(struct ir_builder *builder, const struct ir_value *model);
// The same, unless there is something simpler.
struct ir_value *ir_build(struct ir_builder *builder, const struct ir_value *model);

static inline struct ir_value *ir_integer(struct ir_builder *builder, unsigned bits,
                                          uint64_t constant) {
  return ir_constant(builder->function, bits, constant);
}

// A 16-bit, 32-bit or 64-bit float.
struct ir_value *ir_float(struct ir_builder *builder, unsigned bits, double constant);

// The result has the first operand's width.
struct ir_value *ir_unary(struct ir_builder *builder, enum ir_opcode opcode,
                          struct ir_value *operand);
struct ir_value *ir_binary(struct ir_builder *builder, enum ir_opcode opcode, struct ir_value *left,
                           struct ir_value *right);
struct ir_value *ir_ternary(struct ir_builder *builder, enum ir_opcode opcode,
                            struct ir_value *first, struct ir_value *second,
                            struct ir_value *third);
// The constant is a shift's 32-bit count, or else has the other operand's width.
struct ir_value *ir_binary_constant(struct ir_builder *builder, enum ir_opcode opcode,
                                    struct ir_value *left, uint64_t right);
struct ir_value *ir_convert(struct ir_builder *builder, enum ir_opcode opcode, unsigned bits,
                            struct ir_value *operand);
// Truncates, or extends with `extension`, or does nothing, to reach `bits`.
struct ir_value *ir_resize(struct ir_builder *builder, enum ir_opcode extension, unsigned bits,
                           struct ir_value *operand);
struct ir_value *ir_compare(struct ir_builder *builder, enum ir_opcode opcode, unsigned relation,
                            struct ir_value *left, struct ir_value *right);
struct ir_value *ir_compare_constant(struct ir_builder *builder, enum ir_opcode opcode,
                                     unsigned relation, struct ir_value *left, uint64_t right);
// A truth value is its own result.
struct ir_value *ir_test_nonzero(struct ir_builder *builder, struct ir_value *value);
struct ir_value *ir_select(struct ir_builder *builder, struct ir_value *condition,
                           struct ir_value *if_true, struct ir_value *if_false);
struct ir_value *ir_pack(struct ir_builder *builder, struct ir_value *low, struct ir_value *high);
// Component `index` of a load, also of one that has only one.
struct ir_value *ir_component(struct ir_builder *builder, struct ir_value *tuple, unsigned index);

// An empty phi at the top of `block`.
struct ir_value *ir_phi(struct ir_builder *builder, struct ir_block *block, unsigned bits);
// These end the cursor's block and add the edges, leaving the successors' phis to the caller.
// A branch is never simplified here, and its two targets differ.
void ir_jump(struct ir_builder *builder, struct ir_block *target);
void ir_branch(struct ir_builder *builder, struct ir_value *condition, struct ir_block *if_true,
               struct ir_block *if_false);

#endif
