// Rules for logic and shifts. A 64-bit shift by 32 or more becomes work on one half.
#include "ir/fold.h"
#include "ir/simplify_rules.h"

enum { KNOWN_BITS_DEPTH = 3, MOST_STRIPPED_LEVELS = 8 };

static uint64_t possible_ones(const struct ir_value *value, unsigned depth) {
  uint64_t all = low_bits(value->bits);
  if (ir_is_constant(value)) {
    return value->attributes.constant;
  }
  if (depth == 0) {
    return value->opcode == IR_ZERO_EXTEND ? low_bits(ir_operand(value, 0)->bits) : all;
  }
#define OPERAND_ONES(index) possible_ones(ir_operand(value, index), depth - 1)
  struct ir_value *inner;
  uint64_t count;
  switch (value->opcode) {
  case IR_AND:
    return OPERAND_ONES(0) & OPERAND_ONES(1);
  case IR_OR:
  case IR_XOR: {
    uint64_t right = OPERAND_ONES(1);
    return right == all ? all : right | OPERAND_ONES(0);
  }
  case IR_SELECT:
    return OPERAND_ONES(1) | OPERAND_ONES(2);
  case IR_ZERO_EXTEND:
  case IR_TRUNCATE:
    return OPERAND_ONES(0) & all;
  case IR_PACK:
    return OPERAND_ONES(0) | OPERAND_ONES(1) << 32;
  case IR_SHIFT_LEFT:
    return ir_match_constant(value, value->opcode, &inner, &count) ? OPERAND_ONES(0) << count & all
                                                                   : all;
  case IR_SHIFT_RIGHT_UNSIGNED:
    return ir_match_constant(value, value->opcode, &inner, &count) ? OPERAND_ONES(0) >> count : all;
  default:
    return all;
  }
}

uint64_t ir_possible_ones(const struct ir_value *value) {
  return possible_ones(value, KNOWN_BITS_DEPTH);
}

// The operand that has the same `demanded` bits as `value`, or NULL.
static struct ir_value *equal_operand(const struct ir_value *value, uint64_t demanded) {
  struct ir_value *inner;
  uint64_t constant;
  if (ir_match_constant(value, IR_AND, &inner, &constant)) {
    return demanded & ~constant ? NULL : inner;
  }
  if (ir_match_constant(value, IR_ADD, &inner, &constant)) {
    return demanded && constant & low_bits(floor_log2(demanded) + 1) ? NULL : inner;
  }
  if (value->opcode == IR_OR || value->opcode == IR_XOR) {
    for (unsigned side = 0; side < 2; side++) {
      if (!(ir_possible_ones(ir_operand(value, side)) & demanded)) {
        return ir_operand(value, !side);
      }
    }
  }
  return NULL;
}

static struct ir_value *strip(struct ir_value *value, uint64_t demanded) {
  for (unsigned level = 0; level < MOST_STRIPPED_LEVELS; level++) {
    struct ir_value *operand = equal_operand(value, demanded);
    if (!operand) {
      break;
    }
    value = operand;
  }
  return value;
}

struct ir_value *ir_keep_bits(const struct ir_rewrite *rewrite, struct ir_value *value,
                              uint64_t demanded) {
  value = strip(value, demanded);
  struct ir_value *inner;
  uint64_t count;
  if (ir_match_constant(value, IR_SHIFT_RIGHT_UNSIGNED, &inner, &count)) {
    struct ir_value *stripped = strip(inner, demanded << count & low_bits(value->bits));
    if (stripped != inner) {
      return ir_make_binary(rewrite, value->opcode, stripped, ir_operand(value, 1));
    }
  }
  return value;
}

// Whether `value` shifts something by a constant, also in the form of work on one half.
static bool match_shift(const struct ir_value *value, enum ir_opcode opcode,
                        struct ir_value **shifted, uint64_t *count) {
  if (ir_match_constant(value, opcode, shifted, count)) {
    return true;
  }
  bool is_left = opcode == IR_SHIFT_LEFT;
  if (is_left ? value->opcode != IR_PACK || !ir_equals_constant(ir_operand(value, 0), 0)
              : value->opcode != IR_ZERO_EXTEND || !ir_extends(value, 32)) {
    return false;
  }
  struct ir_value *half = ir_operand(value, is_left);
  *count = 0;
  ir_match_constant(half, opcode, &half, count);
  if (half->opcode != (is_left ? IR_TRUNCATE : IR_HIGH_HALF)) {
    return false;
  }
  *shifted = ir_operand(half, 0);
  *count += 32;
  return true;
}

static struct ir_value *make_funnel(const struct ir_rewrite *rewrite, struct ir_value *high,
                                    struct ir_value *low, struct ir_value *count) {
  return ir_make(rewrite, &(struct ir_value){.opcode = IR_FUNNEL_SHIFT_RIGHT,
                                             .bits = low->bits,
                                             IR_OPERANDS(high, low, count)});
}

static struct ir_value *make_half(const struct ir_rewrite *rewrite, struct ir_value *value,
                                  bool is_high) {
  return ir_make_unary(rewrite, is_high ? IR_HIGH_HALF : IR_TRUNCATE, 32, value);
}

static struct ir_value *make_long_funnel(const struct ir_rewrite *rewrite, struct ir_value *high,
                                         struct ir_value *low, unsigned count) {
  struct ir_value *words[3];
  for (unsigned index = 0; index < 3; index++) {
    unsigned word = index + count / 32;
    words[index] = make_half(rewrite, word < 2 ? low : high, word % 2);
  }
  struct ir_value *rest = ir_make_count(rewrite, count % 32);
  struct ir_value *bottom = make_funnel(rewrite, words[1], words[0], rest);
  return ir_make_binary(rewrite, IR_PACK, bottom, make_funnel(rewrite, words[2], words[1], rest));
}

// Whether the counts add up to a multiple of the width.
static bool is_opposite_count(const struct ir_value *count, const struct ir_value *other,
                              unsigned bits) {
  return count->opcode == IR_SUBTRACT && ir_operand(count, 1) == other &&
         ir_is_constant(ir_operand(count, 0)) &&
         ir_operand(count, 0)->attributes.constant % bits == 0;
}

static struct ir_value *join_shifts(const struct ir_rewrite *rewrite, const struct ir_value *up,
                                    const struct ir_value *down) {
  unsigned bits = rewrite->bits;
  struct ir_value *high;
  struct ir_value *low;
  uint64_t up_count;
  uint64_t count;
  if (match_shift(up, IR_SHIFT_LEFT, &high, &up_count) &&
      match_shift(down, IR_SHIFT_RIGHT_UNSIGNED, &low, &count) && up_count + count == bits) {
    if (ir_may_use(rewrite, IR_FUNNEL_SHIFT_RIGHT, bits)) {
      return make_funnel(rewrite, high, low, ir_make_count(rewrite, count));
    }
    if (bits == 64 && ir_may_use(rewrite, IR_FUNNEL_SHIFT_RIGHT, 32)) {
      return make_long_funnel(rewrite, high, low, count);
    }
  }
  // With a count of zero both shifts give the whole value, which only `or` leaves as it is.
  if (rewrite->opcode == IR_OR && up->opcode == IR_SHIFT_LEFT &&
      down->opcode == IR_SHIFT_RIGHT_UNSIGNED && ir_operand(up, 0) == ir_operand(down, 0) &&
      (is_opposite_count(ir_operand(up, 1), ir_operand(down, 1), bits) ||
       is_opposite_count(ir_operand(down, 1), ir_operand(up, 1), bits)) &&
      ir_may_use(rewrite, IR_FUNNEL_SHIFT_RIGHT, bits)) {
    return make_funnel(rewrite, ir_operand(up, 0), ir_operand(up, 0), ir_operand(down, 1));
  }
  return NULL;
}

struct ir_value *ir_simplify_joined_shifts(const struct ir_rewrite *rewrite) {
  if (rewrite->left->opcode == IR_SHIFT_LEFT || rewrite->left->opcode == IR_PACK) {
    return join_shifts(rewrite, rewrite->left, rewrite->right);
  }
  return join_shifts(rewrite, rewrite->right, rewrite->left);
}

static struct ir_value *and_constant(const struct ir_rewrite *rewrite, uint64_t mask) {
  uint64_t ones = ir_possible_ones(rewrite->left);
  if (!(ones & mask)) {
    return ir_make_constant(rewrite, 0);
  }
  if (!(ones & ~mask)) {
    return rewrite->left;
  }
  if (rewrite->bits == 64 && mask <= UINT32_MAX) {
    struct ir_value *low = ir_make_binary(rewrite, IR_AND, make_half(rewrite, rewrite->left, false),
                                          ir_integer(rewrite->builder, 32, mask));
    return ir_make_unary(rewrite, IR_ZERO_EXTEND, 64, low);
  }
  struct ir_value *kept = ir_keep_bits(rewrite, rewrite->left, mask);
  return kept == rewrite->left ? NULL : ir_remake(rewrite, 0, kept, rewrite->right);
}

static struct ir_value *logic_with_constant(const struct ir_rewrite *rewrite, uint64_t constant) {
  enum ir_opcode opcode = rewrite->opcode;
  struct ir_value *left = rewrite->left;
  if (constant == 0) {
    return opcode == IR_AND ? ir_make_constant(rewrite, 0) : left;
  }
  if (constant == low_bits(rewrite->bits) && opcode != IR_XOR) {
    return opcode == IR_AND ? left : rewrite->right;
  }
  if (constant == low_bits(rewrite->bits) && ir_may_use(rewrite, IR_NOT, rewrite->bits)) {
    return ir_make_unary(rewrite, IR_NOT, rewrite->bits, left);
  }
  struct ir_value *inner;
  uint64_t other;
  if (ir_match_constant(left, opcode, &inner, &other) &&
      ir_fold(rewrite->model, (uint64_t[]){constant, other, 0}, &other)) {
    return ir_remake(rewrite, 0, inner, ir_make_constant(rewrite, other));
  }
  if (opcode == IR_XOR && constant == 1 && left->opcode == IR_ZERO_EXTEND && ir_extends(left, 1)) {
    return ir_make_unary(rewrite, IR_ZERO_EXTEND, rewrite->bits,
                         ir_make_unary(rewrite, IR_NOT, 1, ir_operand(left, 0)));
  }
  return opcode == IR_AND ? and_constant(rewrite, constant) : NULL;
}

// Where `compound` is made of `part`, or is a mask of a condition.
static struct ir_value *absorb(const struct ir_rewrite *rewrite, struct ir_value *compound,
                               struct ir_value *part) {
  enum ir_opcode opcode = rewrite->opcode;
  if (compound->opcode == IR_NOT && ir_operand(compound, 0) == part) {
    return ir_make_constant(rewrite, opcode == IR_AND ? 0 : UINT64_MAX);
  }
  if (opcode == IR_XOR) {
    return ir_other_operand(compound, IR_XOR, part);
  }
  if (ir_other_operand(compound, opcode, part)) {
    return compound;
  }
  if (ir_other_operand(compound, opcode == IR_AND ? IR_OR : IR_AND, part)) {
    return part;
  }
  if (opcode == IR_AND && compound->opcode == IR_SIGN_EXTEND && ir_extends(compound, 1)) {
    return ir_make_select(rewrite, ir_operand(compound, 0), part, ir_make_constant(rewrite, 0));
  }
  return NULL;
}

static struct ir_value *logic_of_alike(const struct ir_rewrite *rewrite) {
  const struct ir_value *left = rewrite->left;
  const struct ir_value *right = rewrite->right;
  if (ir_is_extension(left)) {
    unsigned from = ir_operand(left, 0)->bits;
    if ((from == 1 || from == 32) && ir_extends(right, from)) {
      return ir_make_unary(
          rewrite, left->opcode, rewrite->bits,
          ir_make_binary(rewrite, rewrite->opcode, ir_operand(left, 0), ir_operand(right, 0)));
    }
  }
  if (ir_is_comparison(left) && ir_operand(left, 0) == ir_operand(right, 0) &&
      ir_operand(left, 1) == ir_operand(right, 1)) {
    struct ir_value merged = *left;
    uint32_t other = right->attributes.index;
    uint32_t *relation = &merged.attributes.index;
    *relation = rewrite->opcode == IR_AND  ? *relation & other
                : rewrite->opcode == IR_OR ? *relation | other
                                           : *relation ^ other;
    merged.flags &= right->flags;
    if (merged.opcode == IR_COMPARE_SIGNED && ir_mirror_relation(*relation) == *relation) {
      merged.opcode = IR_COMPARE_UNSIGNED;
    }
    return ir_make(rewrite, &merged);
  }
  return rewrite->opcode == IR_OR ? ir_merge_nan_test(rewrite, left, right) : NULL;
}

static bool has_free_halves(const struct ir_value *value) {
  return value->opcode == IR_PACK || ir_is_constant(value) || value->opcode == IR_ZERO_EXTEND;
}

static struct ir_value *logic_of_halves(const struct ir_rewrite *rewrite) {
  struct ir_value *halves[2];
  for (unsigned side = 0; side < 2; side++) {
    struct ir_value *left = make_half(rewrite, rewrite->left, side);
    halves[side] =
        ir_make_binary(rewrite, rewrite->opcode, left, make_half(rewrite, rewrite->right, side));
  }
  return ir_make_binary(rewrite, IR_PACK, halves[0], halves[1]);
}

struct ir_value *ir_simplify_logic(const struct ir_rewrite *rewrite) {
  struct ir_value *left = rewrite->left;
  struct ir_value *right = rewrite->right;
  if (left == right) {
    return rewrite->opcode == IR_XOR ? ir_make_constant(rewrite, 0) : left;
  }
  struct ir_value *simpler = NULL;
  if (ir_is_literal(right)) {
    simpler = logic_with_constant(rewrite, right->attributes.constant);
  } else {
    simpler = left->opcode == right->opcode ? logic_of_alike(rewrite) : NULL;
    simpler = simpler ? simpler : absorb(rewrite, left, right);
    simpler = simpler ? simpler : absorb(rewrite, right, left);
    simpler = simpler || rewrite->opcode == IR_AND ? simpler : ir_simplify_joined_shifts(rewrite);
  }
  if (!simpler && rewrite->opcode == IR_OR && rewrite->bits == 32) {
    simpler = ir_simplify_joined_bytes(rewrite);
  }
  if (!simpler && (left->opcode == IR_PACK || right->opcode == IR_PACK) && has_free_halves(left) &&
      has_free_halves(right)) {
    return logic_of_halves(rewrite);
  }
  return simpler;
}

struct ir_value *ir_simplify_not(const struct ir_rewrite *rewrite) {
  const struct ir_value *operand = rewrite->left;
  if (operand->opcode == IR_NOT) {
    return ir_operand(operand, 0);
  }
  if (ir_is_comparison(operand)) {
    struct ir_value inverse = *operand;
    inverse.attributes.index = ir_invert_relation(operand->opcode, operand->attributes.index);
    return ir_make(rewrite, &inverse);
  }
  if (operand->opcode == IR_SIGN_EXTEND && ir_extends(operand, 1)) {
    return ir_make_unary(rewrite, IR_SIGN_EXTEND, rewrite->bits,
                         ir_make_unary(rewrite, IR_NOT, 1, ir_operand(operand, 0)));
  }
  return NULL;
}

static struct ir_value *reduce_count(const struct ir_rewrite *rewrite, struct ir_value *count) {
  unsigned mask = rewrite->bits - 1;
  return ir_is_constant(count) ? ir_make_count(rewrite, count->attributes.constant & mask)
                               : strip(count, mask);
}

static struct ir_value *shift_one_half(const struct ir_rewrite *rewrite, unsigned count) {
  bool is_left = rewrite->opcode == IR_SHIFT_LEFT;
  struct ir_value *half =
      ir_make_binary(rewrite, rewrite->opcode, make_half(rewrite, rewrite->left, !is_left),
                     ir_make_count(rewrite, count - 32));
  if (is_left) {
    return ir_make_binary(rewrite, IR_PACK, ir_integer(rewrite->builder, 32, 0), half);
  }
  bool is_signed = rewrite->opcode == IR_SHIFT_RIGHT_SIGNED;
  return ir_make_unary(rewrite, is_signed ? IR_SIGN_EXTEND : IR_ZERO_EXTEND, 64, half);
}

static struct ir_value *shift_by_constant(const struct ir_rewrite *rewrite, unsigned count) {
  enum ir_opcode opcode = rewrite->opcode;
  struct ir_value *left = rewrite->left;
  unsigned bits = rewrite->bits;
  bool is_left = opcode == IR_SHIFT_LEFT;
  uint64_t all = low_bits(bits);
  uint64_t demanded = is_left ? all >> count : all << count & all;
  uint64_t ones = ir_possible_ones(left);
  if (!(ones & demanded)) {
    return ir_make_constant(rewrite, 0);
  }
  if (opcode == IR_SHIFT_RIGHT_SIGNED && !(ones >> (bits - 1))) {
    return ir_try_binary(rewrite, IR_SHIFT_RIGHT_UNSIGNED, left, rewrite->right);
  }
  struct ir_value *inner;
  uint64_t constant;
  if (ir_match_constant(left, opcode, &inner, &constant) &&
      (constant + count < bits || opcode == IR_SHIFT_RIGHT_SIGNED)) {
    return ir_remake(rewrite, left->flags, inner,
                     ir_make_count(rewrite, MIN(constant + count, bits - 1)));
  }
  if (opcode != IR_SHIFT_RIGHT_SIGNED &&
      ir_match_constant(left, is_left ? IR_SHIFT_RIGHT_UNSIGNED : IR_SHIFT_LEFT, &inner,
                        &constant) &&
      constant == count) {
    return ir_try_binary(rewrite, IR_AND, inner,
                         ir_make_constant(rewrite, is_left ? all << count : all >> count));
  }
  // A left shift that loses no bits.
  if (opcode == IR_SHIFT_RIGHT_UNSIGNED &&
      ir_match_constant(left, IR_SHIFT_LEFT, &inner, &constant) &&
      !(ir_possible_ones(inner) & ~(all >> constant))) {
    return ir_try_binary(
        rewrite, constant > count ? IR_SHIFT_LEFT : opcode, inner,
        ir_make_count(rewrite, constant > count ? constant - count : count - constant));
  }
  if (!is_left && left->opcode == IR_SIGN_EXTEND && ir_extends(left, 1) && count == bits - 1) {
    return opcode == IR_SHIFT_RIGHT_SIGNED
               ? left
               : ir_make_unary(rewrite, IR_ZERO_EXTEND, bits, ir_operand(left, 0));
  }
  if (count >= 32 && !(is_left && ir_keeps_long_shifts(rewrite->builder->function))) {
    return shift_one_half(rewrite, count);
  }
  if (ir_extends(left, 32) && !is_left &&
      (left->opcode == IR_SIGN_EXTEND) == (opcode == IR_SHIFT_RIGHT_SIGNED)) {
    return ir_make_unary(rewrite, left->opcode, bits,
                         ir_make_binary(rewrite, opcode, ir_operand(left, 0), rewrite->right));
  }
  inner = strip(left, demanded);
  return inner == left ? NULL : ir_remake(rewrite, 0, inner, rewrite->right);
}

struct ir_value *ir_simplify_shift(const struct ir_rewrite *rewrite) {
  struct ir_value *count = reduce_count(rewrite, rewrite->right);
  if (ir_equals_constant(count, 0) || ir_equals_constant(rewrite->left, 0)) {
    return rewrite->left;
  }
  if (count != rewrite->right) {
    return ir_remake(rewrite, IR_ALL_FLAGS, rewrite->left, count);
  }
  return ir_is_constant(count) ? shift_by_constant(rewrite, count->attributes.constant) : NULL;
}

struct ir_value *ir_simplify_funnel(const struct ir_rewrite *rewrite) {
  struct ir_value *high = rewrite->left;
  struct ir_value *low = rewrite->right;
  struct ir_value *count = reduce_count(rewrite, rewrite->third);
  if (ir_equals_constant(count, 0)) {
    return low;
  }
  if (count != rewrite->third) {
    return make_funnel(rewrite, high, low, count);
  }
  if (ir_equals_constant(high, 0)) {
    return ir_try_binary(rewrite, IR_SHIFT_RIGHT_UNSIGNED, low, count);
  }
  if (!ir_is_constant(count)) {
    return NULL;
  }
  if (ir_equals_constant(low, 0)) {
    return ir_try_binary(rewrite, IR_SHIFT_LEFT, high,
                         ir_make_count(rewrite, rewrite->bits - count->attributes.constant));
  }
  if (high == low && low->opcode == IR_FUNNEL_SHIFT_RIGHT &&
      ir_operand(low, 0) == ir_operand(low, 1) && ir_is_constant(ir_operand(low, 2))) {
    return make_funnel(rewrite, ir_operand(low, 0), ir_operand(low, 0),
                       ir_make_binary(rewrite, IR_ADD, count, ir_operand(low, 2)));
  }
  return NULL;
}
