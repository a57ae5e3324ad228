#include "ir/simplify.h"

struct ir_value *ir_simplify(struct ir_builder *builder, const struct ir_value *model) {
  (void)builder;
  if (model->opcode == IR_SELECT && ir_is_constant(ir_operand(model, 0))) {
    return ir_operand(model, ir_operand(model, 0)->attributes.constant ? 1 : 2);
  }
  return NULL;
}
