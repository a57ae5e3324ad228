// An address keeps its root when something without one is added to it or taken from it. Values only
// climb from unseen to several, so each changes at most twice.
#include "ir/roots.h"

#include "ir/opt_alias.h"
#include "ir/spread.h"

static const struct ir_root none = {.kind = IR_ROOT_NONE};
static const struct ir_root several = {.kind = IR_ROOT_SEVERAL};

static bool are_same(struct ir_root left, struct ir_root right) {
  if (left.kind != IR_ROOT_ONE || right.kind != IR_ROOT_ONE) {
    return left.kind == right.kind;
  }
  const struct ir_attributes *first = &left.value->attributes;
  const struct ir_attributes *second = &right.value->attributes;
  return left.value->opcode == right.value->opcode &&
         (left.value->opcode == IR_PARAMETER ? first->index == second->index
                                             : first->object == second->object);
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
    // Taking a pointer with no root from another leaves a distance.
    return value->opcode == IR_ADD || ir_is_plainly_offset(ir_operand(value, 1)) ? left : none;
  }
  if (value->opcode == IR_SUBTRACT) {
    return left.kind == IR_ROOT_ONE && are_same(left, right) ? none : several;
  }
  return left.kind == IR_ROOT_NONE ? right : several;
}

// Rounding down keeps a root, and taking the low bits does not. A distance between two pointers
// that is rounded to whole elements is an index, but other arithmetic on it may choose between
// them.
static struct ir_root mask_or_scale(const struct ir_root *roots, const struct ir_value *value) {
  struct ir_root left = root_of(roots, value, 0);
  const struct ir_value *right = ir_operand(value, 1);
  if (!ir_is_constant(right)) {
    return left.kind == IR_ROOT_SEVERAL || root_of(roots, value, 1).kind == IR_ROOT_SEVERAL
               ? several
               : none;
  }
  bool is_distance = ir_operand(value, 0)->opcode == IR_SUBTRACT && left.kind == IR_ROOT_SEVERAL;
  bool rounds = value->opcode == IR_AND && sign_extend(right->attributes.constant, value->bits) < 0;
  return rounds && !is_distance ? left : none;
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
  case IR_TRUNCATE:
    // What is left of a generic pointer, or of a distance, once its space is known.
    root = root_of(roots, value, 0);
    return root.kind == IR_ROOT_SEVERAL || ir_operand(value, 0)->opcode == IR_CAST_SPACE ? root
                                                                                         : none;
  case IR_ADD:
  case IR_SUBTRACT:
    return combine(roots, value);
  case IR_AND:
  case IR_MULTIPLY:
    return mask_or_scale(roots, value);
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

struct search {
  const struct ir_function *function;
  struct ir_root *roots;
};

static bool update(void *state, struct ir_value *value) {
  const struct search *search = state;
  struct ir_root old = search->roots[value->id];
  search->roots[value->id] = join(old, derive(search->function, search->roots, value));
  return !are_same(old, search->roots[value->id]);
}

struct ir_root *ir_find_roots(const struct ir_function *function) {
  struct search search = {
      function, ARENA_ARRAY(&function->context->scratch, struct ir_root, function->value_count)};
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      update(&search, value);
    }
  }
  if (function->loops.count) {
    ir_spread(function, 0, function->blocks.count, update, &search);
  }
  return search.roots;
}
