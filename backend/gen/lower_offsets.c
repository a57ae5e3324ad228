// An offset is usually one value that differs between lanes, scaled, among terms that do not. Those
// are added up first, once for the thread. Then each access costs the lanes one addition, and the
// scaled value is shared by all that have it. The arithmetic wraps, so any grouping is exact.
#include "backend/gen/surfaces.h"

#include "ir/lower_expand.h"

enum { MOST_STEPS = 8, DEEPEST_TERM = 3 };

// Whether it is plainly the same throughout the work-group. Uniformity is not yet known.
static bool is_steady(const struct ir_function *function, const struct ir_value *value,
                      unsigned depth) {
  if (!ir_has_property(value, IR_PURE) || ir_has_property(value, IR_PER_LANE) ||
      (value->operand_count && !depth) || (value->opcode == IR_PARAMETER && !function->kernel)) {
    return false;
  }
  for (uint32_t index = 0; index < value->operand_count; index++) {
    if (!is_steady(function, ir_operand(value, index), depth - 1)) {
      return false;
    }
  }
  return true;
}

// `core` times `scale`, plus `rest`.
struct sum {
  struct ir_value *core;
  uint32_t scale;
  struct ir_value *rest;
};

static bool peel(struct ir_builder *builder, struct sum *sum) {
  enum ir_opcode opcode = sum->core->opcode;
  if (sum->core->operand_count != 2) {
    return false;
  }
  struct ir_value *left = ir_operand(sum->core, 0);
  struct ir_value *right = ir_operand(sum->core, 1);
  if ((opcode == IR_SHIFT_LEFT || opcode == IR_MULTIPLY) && ir_is_constant(right)) {
    uint32_t factor = right->attributes.constant;
    sum->scale *= opcode == IR_MULTIPLY ? factor : 1U << factor % 32;
    sum->core = left;
    return true;
  }
  bool is_right = (opcode == IR_ADD || opcode == IR_SUBTRACT) &&
                  is_steady(builder->function, right, DEEPEST_TERM);
  if (!is_right && (opcode != IR_ADD || !is_steady(builder->function, left, DEEPEST_TERM))) {
    return false;
  }
  sum->rest = ir_binary(builder, opcode, sum->rest,
                        IMMEDIATE(MULTIPLY, is_right ? right : left, sum->scale));
  sum->core = is_right ? left : right;
  return true;
}

struct ir_value *gen_regroup_offset(struct ir_builder *builder, struct ir_value *access,
                                    struct ir_value *offset) {
  if (is_steady(builder->function, offset, DEEPEST_TERM + 2)) {
    return offset;
  }
  struct sum sum = {offset, 1, INTEGER(32, 0)};
  for (unsigned step = 0; step < MOST_STEPS && peel(builder, &sum); step++) {
  }
  if (ir_is_constant(sum.rest)) {
    return offset;
  }
  sum.rest = IMMEDIATE(ADD, sum.rest, access->attributes.offset);
  access->attributes.offset = 0;
  // Simplifying would pull the constant out again.
  return ir_insert(
      builder, &(struct ir_value){.opcode = IR_ADD,
                                  .bits = 32,
                                  IR_OPERANDS(IMMEDIATE(MULTIPLY, sum.core, sum.scale), sum.rest)});
}
