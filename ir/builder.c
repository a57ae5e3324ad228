#include "ir/builder.h"

#include "ir/fold.h"
#include "ir/graph.h"
#include "ir/simplify.h"

struct ir_value *ir_insert(struct ir_builder *builder, const struct ir_value *model) {
  struct ir_value *value = ir_create_value(builder->function, model);
  value->location = builder->location;
  ir_link(builder->block, builder->next, value);
  return value;
}

struct ir_value *ir_build(struct ir_builder *builder, const struct ir_value *model) {
  struct ir_value *simpler = ir_simplify(builder, model);
  return simpler ? simpler : ir_insert(builder, model);
}

struct ir_value *ir_float(struct ir_builder *builder, unsigned bits, double constant) {
  return ir_integer(builder, bits, ir_encode_float(bits, constant));
}

struct ir_value *ir_unary(struct ir_builder *builder, enum ir_opcode opcode,
                          struct ir_value *operand) {
  return ir_convert(builder, opcode, operand->bits, operand);
}

struct ir_value *ir_binary(struct ir_builder *builder, enum ir_opcode opcode, struct ir_value *left,
                           struct ir_value *right) {
  bool is_wide = opcode == IR_MULTIPLY_WIDE_SIGNED || opcode == IR_MULTIPLY_WIDE_UNSIGNED;
  return ir_build(builder, &(struct ir_value){.opcode = opcode,
                                              .bits = is_wide ? 64 : left->bits,
                                              .flags = builder->flags,
                                              IR_OPERANDS(left, right)});
}

struct ir_value *ir_ternary(struct ir_builder *builder, enum ir_opcode opcode,
                            struct ir_value *first, struct ir_value *second,
                            struct ir_value *third) {
  return ir_build(builder, &(struct ir_value){.opcode = opcode,
                                              .bits = first->bits,
                                              .flags = builder->flags,
                                              IR_OPERANDS(first, second, third)});
}

struct ir_value *ir_binary_constant(struct ir_builder *builder, enum ir_opcode opcode,
                                    struct ir_value *left, uint64_t right) {
  bool is_count = opcode == IR_SHIFT_LEFT || opcode == IR_SHIFT_RIGHT_SIGNED ||
                  opcode == IR_SHIFT_RIGHT_UNSIGNED || opcode == IR_SCALE;
  return ir_binary(builder, opcode, left, ir_integer(builder, is_count ? 32 : left->bits, right));
}

struct ir_value *ir_convert(struct ir_builder *builder, enum ir_opcode opcode, unsigned bits,
                            struct ir_value *operand) {
  return ir_build(
      builder, &(struct ir_value){
                   .opcode = opcode, .bits = bits, .flags = builder->flags, IR_OPERANDS(operand)});
}

struct ir_value *ir_resize(struct ir_builder *builder, enum ir_opcode extension, unsigned bits,
                           struct ir_value *operand) {
  if (bits == operand->bits) {
    return operand;
  }
  return ir_convert(builder, bits < operand->bits ? IR_TRUNCATE : extension, bits, operand);
}

struct ir_value *ir_compare(struct ir_builder *builder, enum ir_opcode opcode, unsigned relation,
                            struct ir_value *left, struct ir_value *right) {
  if (opcode == IR_COMPARE_SIGNED && (relation == IR_EQUAL || relation == IR_NOT_EQUAL)) {
    opcode = IR_COMPARE_UNSIGNED;
  }
  return ir_build(builder, &(struct ir_value){.opcode = opcode,
                                              .bits = 1,
                                              .flags = builder->flags,
                                              .attributes.index = relation,
                                              IR_OPERANDS(left, right)});
}

struct ir_value *ir_compare_constant(struct ir_builder *builder, enum ir_opcode opcode,
                                     unsigned relation, struct ir_value *left, uint64_t right) {
  return ir_compare(builder, opcode, relation, left, ir_integer(builder, left->bits, right));
}

struct ir_value *ir_test_nonzero(struct ir_builder *builder, struct ir_value *value) {
  return value->bits == 1
             ? value
             : ir_compare_constant(builder, IR_COMPARE_UNSIGNED, IR_NOT_EQUAL, value, 0);
}

struct ir_value *ir_select(struct ir_builder *builder, struct ir_value *condition,
                           struct ir_value *if_true, struct ir_value *if_false) {
  return ir_build(builder, &(struct ir_value){.opcode = IR_SELECT,
                                              .bits = if_true->bits,
                                              IR_OPERANDS(condition, if_true, if_false)});
}

struct ir_value *ir_pack(struct ir_builder *builder, struct ir_value *low, struct ir_value *high) {
  return ir_build(builder,
                  &(struct ir_value){.opcode = IR_PACK, .bits = 64, IR_OPERANDS(low, high)});
}

struct ir_value *ir_component(struct ir_builder *builder, struct ir_value *tuple, unsigned index) {
  if (tuple->components == 1) {
    return tuple;
  }
  return ir_insert(builder, &(struct ir_value){.opcode = IR_EXTRACT,
                                               .bits = tuple->bits,
                                               .attributes.index = index,
                                               IR_OPERANDS(tuple)});
}

struct ir_value *ir_phi(struct ir_builder *builder, struct ir_block *block, unsigned bits) {
  struct ir_value *phi = ir_create_value(
      builder->function,
      &(struct ir_value){.opcode = IR_PHI, .bits = bits, .location = builder->location});
  ir_link(block, block->first, phi);
  return phi;
}

void ir_jump(struct ir_builder *builder, struct ir_block *target) {
  ir_insert(builder, &(struct ir_value){.opcode = IR_JUMP});
  ir_add_edge(builder->function, builder->block, target);
}

void ir_branch(struct ir_builder *builder, struct ir_value *condition, struct ir_block *if_true,
               struct ir_block *if_false) {
  ir_insert(builder, &(struct ir_value){.opcode = IR_BRANCH, IR_OPERANDS(condition)});
  ir_add_edge(builder->function, builder->block, if_true);
  ir_add_edge(builder->function, builder->block, if_false);
}
