// Regroups integer sums and logic so that operands which are the same in all lanes, or on all trips
// of a loop, meet each other first. Such an operand is lifted out of the few instructions below,
// whose results nothing else uses. That loses their wrap flags, which the first of two runs must
// not.
#include "ir/opt_passes.h"

enum { DEEPEST_PARTNER = 3 };

struct regrouping {
  uint8_t *ranks;
  uint32_t *uses;
  uint32_t count;
  uint16_t kept_flags;
};

// The instructions from just below a root down to one that has the operand to lift.
struct path {
  struct ir_value *steps[DEEPEST_PARTNER];
  unsigned length;
  unsigned side;
};

static bool associates(const struct ir_value *value) {
  return value->bits >= 32 && (value->opcode == IR_ADD || value->opcode == IR_XOR ||
                               value->opcode == IR_OR || value->opcode == IR_AND);
}

static unsigned rank_of(const struct regrouping *regrouping, const struct ir_value *value) {
  return value->id < regrouping->count ? regrouping->ranks[value->id] : UINT8_MAX;
}

static bool find_partner(const struct regrouping *regrouping, const struct ir_value *root,
                         struct ir_value *inner, unsigned rank, struct path *path) {
  if (path->length == DEEPEST_PARTNER || inner->opcode != root->opcode ||
      inner->block != root->block || inner->id >= regrouping->count ||
      (inner->flags | root->flags) & regrouping->kept_flags || regrouping->uses[inner->id] != 1) {
    return false;
  }
  path->steps[path->length++] = inner;
  for (path->side = 0; path->side < 2; path->side++) {
    unsigned joined = ir_join_ranks(rank, rank_of(regrouping, ir_operand(inner, path->side)));
    if (joined < rank_of(regrouping, inner)) {
      return true;
    }
  }
  if (find_partner(regrouping, root, ir_operand(inner, 0), rank, path) ||
      find_partner(regrouping, root, ir_operand(inner, 1), rank, path)) {
    return true;
  }
  path->length--;
  return false;
}

static bool regroup(const struct regrouping *regrouping, struct ir_value *root, unsigned side) {
  struct ir_value *operand = ir_operand(root, side);
  unsigned rank = rank_of(regrouping, operand);
  struct path path = {0};
  if (rank >= rank_of(regrouping, root) ||
      !find_partner(regrouping, root, ir_operand(root, !side), rank, &path)) {
    return false;
  }
  // The holder, no longer needed where it was, joins the two operands.
  struct ir_value *holder = path.steps[path.length - 1];
  struct ir_value *partner = ir_operand(holder, path.side);
  struct ir_value *user = path.length > 1 ? path.steps[path.length - 2] : root;
  user->operands[ir_operand(user, 1) == holder] = ir_operand(holder, !path.side);
  holder->operands[ir_is_constant(partner)] = partner;
  holder->operands[!ir_is_constant(partner)] = operand;
  ir_move(holder, root->block, root);
  root->operands[side] = holder;
  regrouping->ranks[holder->id] = ir_join_ranks(rank, rank_of(regrouping, partner));
  root->flags = 0;
  for (unsigned index = 0; index < path.length; index++) {
    path.steps[index]->flags = 0;
  }
  return true;
}

static bool reassociate(struct ir_function *function, uint16_t kept_flags) {
  struct regrouping regrouping = {.ranks = ir_rank_values(function),
                                  .uses = ir_count_uses(function, &function->context->scratch),
                                  .count = function->value_count,
                                  .kept_flags = kept_flags};
  bool has_changed = false;
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      has_changed |=
          associates(value) && (regroup(&regrouping, value, 1) || regroup(&regrouping, value, 0));
    }
  }
  return has_changed;
}

bool ir_reassociate_for_hoisting(struct ir_function *function) {
  return function->loops.count && reassociate(function, IR_NO_SIGNED_WRAP | IR_NO_UNSIGNED_WRAP);
}

bool ir_reassociate(struct ir_function *function) {
  return reassociate(function, 0);
}
