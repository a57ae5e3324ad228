// An address keeps its root when something without one is added to it or taken from it. Values only
// climb from unseen to several, so going round the loops until nothing changes is linear.
#include "ir/roots.h"

static const struct ir_root none = {.kind = IR_ROOT_NONE};
static const struct ir_root several = {.kind = IR_ROOT_SEVERAL};

static bool are_same(struct ir_root left, struct ir_root right) {
  if (left.kind != IR_ROOT_ONE || right.kind != IR_ROOT_ONE) {
    return left.kind == right.kind;
  }
  return left.value->opcode == right.value->opcode &&
         memcmp(&left.value->attributes, &right.value->attributes, sizeof left.value->attributes) ==
             0;
}

static struct ir_root join(struct ir_root left, struct ir_root right) {
  return left.kind == IR_ROOT_UNSEEN                             ? right
         : right.kind == IR_ROOT_UNSEEN || are_same(left, right) ? left
                                                                 : several;
}

static struct ir_root root_of(const struct ir_root *roots, const struct ir_value *value,
                              uint32_t index) {
  const struct ir_value *operand = ir_operand(value, index);
  return operand->block ? roots[operand->id] : none;
}

static struct ir_root combine(const struct ir_root *roots, const struct ir_value *value) {
  struct ir_root left = root_of(roots, value, 0);
  struct ir_root right = root_of(roots, value, 1);
  if (right.kind == IR_ROOT_NONE) {
    return left;
  }
  if (value->opcode == IR_SUBTRACT) {
    return left.kind == IR_ROOT_ONE && are_same(left, right) ? none : several;
  }
  return left.kind == IR_ROOT_NONE ? right : several;
}

static struct ir_root derive(const struct ir_function *function, const struct ir_root *roots,
                             const struct ir_value *value) {
  struct ir_root root = {0};
  switch (value->opcode) {
  case IR_PARAMETER:
    return function->kernel && function->kernel->arguments.items[value->attributes.index].kind ==
                                   IR_ARGUMENT_POINTER
               ? (struct ir_root){IR_ROOT_ONE, value}
               : none;
  case IR_OBJECT_ADDRESS:
    return (struct ir_root){IR_ROOT_ONE, value};
  case IR_CAST_SPACE:
    return root_of(roots, value, 0);
  case IR_ADD:
  case IR_SUBTRACT:
    return combine(roots, value);
  case IR_AND:
    // Rounding down keeps the root, and taking the low bits does not.
    return ir_is_constant(ir_operand(value, 1)) &&
                   sign_extend(ir_operand(value, 1)->attributes.constant, value->bits) < 0
               ? root_of(roots, value, 0)
               : none;
  case IR_SELECT:
  case IR_PHI:
    for (uint32_t index = value->opcode == IR_SELECT; index < value->operand_count; index++) {
      if (ir_operand(value, index)->opcode != IR_UNDEFINED) {
        root = join(root, root_of(roots, value, index));
      }
    }
    return root.kind == IR_ROOT_UNSEEN ? none : root;
  default:
    return none;
  }
}

struct ir_root *ir_find_roots(const struct ir_function *function) {
  struct ir_root *roots =
      ARENA_ARRAY(&function->context->scratch, struct ir_root, function->value_count);
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    IR_EACH_BLOCK (block, function) {
      IR_EACH_INSTRUCTION (value, block) {
        struct ir_root root = join(roots[value->id], derive(function, roots, value));
        has_changed |= !are_same(root, roots[value->id]);
        roots[value->id] = root;
      }
    }
    has_changed &= function->loops.count != 0;
  }
  return roots;
}
