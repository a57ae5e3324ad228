// Rules for floats. Without a flag's leave, a result keeps every bit, bar those of a NaN.
#include "ir/fold.h"
#include "ir/simplify_rules.h"

#include <float.h>
#include <math.h>

// NaN where the value is no constant, so that it equals nothing.
static double number_of(const struct ir_value *value) {
  return ir_is_constant(value) ? ir_decode_float(value->bits, value->attributes.constant) : NAN;
}

static bool has_flags(const struct ir_value *value, unsigned flags) {
  return (value->flags & flags) == flags;
}

static struct ir_value *negate(const struct ir_rewrite *rewrite, struct ir_value *value) {
  return ir_make_unary(rewrite, IR_FLOAT_NEGATE, value->bits, value);
}

// x + -0 is always x, but -0 + 0 is 0.
static bool adds_nothing(const struct ir_rewrite *rewrite, const struct ir_value *addend) {
  return number_of(addend) == 0 &&
         (addend->attributes.constant || has_flags(rewrite->model, IR_NO_SIGNED_ZEROS));
}

static bool multiplies_to_zero(const struct ir_rewrite *rewrite) {
  return number_of(rewrite->right) == 0 &&
         has_flags(rewrite->model, IR_NO_NANS | IR_NO_SIGNED_ZEROS);
}

// A rule makes no other constant, as a kernel may run with denormals flushed.
static bool is_normal(unsigned bits, uint64_t pattern) {
  double number = fabs(ir_decode_float(bits, pattern));
  return isfinite(number) && number >= (bits == 64 ? DBL_MIN : bits == 32 ? FLT_MIN : 0x1p-14);
}

// (x op a) op b as x op (a op b), where the new constant neither overflows nor vanishes.
static struct ir_value *gather_constants(const struct ir_rewrite *rewrite) {
  struct ir_value *inner;
  uint64_t constant;
  if (!ir_is_constant(rewrite->right) || !has_flags(rewrite->model, IR_REASSOCIATE) ||
      !has_flags(rewrite->left, IR_REASSOCIATE) ||
      !ir_match_constant(rewrite->left, rewrite->opcode, &inner, &constant) ||
      !ir_fold(rewrite->model, (uint64_t[]){constant, rewrite->right->attributes.constant, 0},
               &constant) ||
      !is_normal(rewrite->bits, constant)) {
    return NULL;
  }
  return ir_remake(rewrite, rewrite->left->flags, inner, ir_make_constant(rewrite, constant));
}

// A fused operation costs what the addition did, so other uses of the product do not matter.
static struct ir_value *fuse(const struct ir_rewrite *rewrite, const struct ir_value *product,
                             struct ir_value *addend) {
  bool is_negated = product->opcode == IR_FLOAT_NEGATE;
  product = is_negated ? ir_operand(product, 0) : product;
  if (product->opcode != IR_FLOAT_MULTIPLY || !has_flags(product, IR_CONTRACT)) {
    return NULL;
  }
  struct ir_value *factor = ir_operand(product, 1);
  return ir_make(rewrite, &(struct ir_value){
                              .opcode = IR_FUSED_MULTIPLY_ADD,
                              .bits = rewrite->bits,
                              .flags = rewrite->model->flags & product->flags,
                              IR_OPERANDS(ir_operand(product, 0),
                                          is_negated ? negate(rewrite, factor) : factor, addend)});
}

struct ir_value *ir_simplify_float_add(const struct ir_rewrite *rewrite) {
  if (adds_nothing(rewrite, rewrite->right)) {
    return rewrite->left;
  }
  struct ir_value *simpler = gather_constants(rewrite);
  if (simpler || !has_flags(rewrite->model, IR_CONTRACT) ||
      !ir_may_use(rewrite, IR_FUSED_MULTIPLY_ADD, rewrite->bits)) {
    return simpler;
  }
  simpler = fuse(rewrite, rewrite->right, rewrite->left);
  return simpler ? simpler : fuse(rewrite, rewrite->left, rewrite->right);
}

static struct ir_value *cancel_signs(const struct ir_rewrite *rewrite) {
  if (rewrite->left->opcode != IR_FLOAT_NEGATE ||
      (rewrite->right->opcode != IR_FLOAT_NEGATE && !ir_is_constant(rewrite->right))) {
    return NULL;
  }
  return ir_remake(rewrite, IR_ALL_FLAGS, ir_operand(rewrite->left, 0),
                   negate(rewrite, rewrite->right));
}

struct ir_value *ir_simplify_float_multiply(const struct ir_rewrite *rewrite) {
  double factor = number_of(rewrite->right);
  if (factor == 1) {
    return rewrite->left;
  }
  if (factor == -1 && ir_may_use(rewrite, IR_FLOAT_NEGATE, rewrite->bits)) {
    return negate(rewrite, rewrite->left);
  }
  if (multiplies_to_zero(rewrite)) {
    return rewrite->right;
  }
  struct ir_value *simpler = cancel_signs(rewrite);
  return simpler ? simpler : gather_constants(rewrite);
}

struct ir_value *ir_simplify_fused(const struct ir_rewrite *rewrite) {
  unsigned flags = rewrite->model->flags;
  if (multiplies_to_zero(rewrite)) {
    return rewrite->third;
  }
  if (number_of(rewrite->right) == 1) {
    return ir_try_flagged(rewrite, IR_FLOAT_ADD, flags, rewrite->left, rewrite->third);
  }
  if (adds_nothing(rewrite, rewrite->third)) {
    return ir_try_flagged(rewrite, IR_FLOAT_MULTIPLY, flags, rewrite->left, rewrite->right);
  }
  if (flags & IR_CONTRACT && ir_is_constant(rewrite->left) && ir_is_constant(rewrite->right)) {
    struct ir_value *product =
        ir_make_binary(rewrite, IR_FLOAT_MULTIPLY, rewrite->left, rewrite->right);
    return ir_try_flagged(rewrite, IR_FLOAT_ADD, flags, rewrite->third, product);
  }
  return cancel_signs(rewrite);
}

struct ir_value *ir_simplify_float_divide(const struct ir_rewrite *rewrite) {
  if (!ir_is_constant(rewrite->right)) {
    return NULL;
  }
  double divisor = number_of(rewrite->right);
  struct ir_value *reciprocal =
      ir_make_constant(rewrite, ir_encode_float(rewrite->bits, 1 / divisor));
  int exponent;
  bool is_exact = fabs(frexp(divisor, &exponent)) == 0.5 && number_of(reciprocal) * divisor == 1;
  // The reciprocal is then within 1 ULP of the quotient, and the product adds half of one.
  bool is_close = rewrite->model->flags & (IR_RELAXED | IR_APPROXIMATE) &&
                  fabs(number_of(reciprocal) * divisor - 1) <= 0x1p-24 && rewrite->bits == 32;
  if ((!is_exact && !is_close) || !is_normal(rewrite->bits, reciprocal->attributes.constant)) {
    return NULL;
  }
  return ir_try_flagged(rewrite, IR_FLOAT_MULTIPLY,
                        rewrite->model->flags & ~(IR_RELAXED | IR_APPROXIMATE), rewrite->left,
                        reciprocal);
}

struct ir_value *ir_simplify_float_sign(const struct ir_rewrite *rewrite) {
  const struct ir_value *operand = rewrite->left;
  if (rewrite->opcode == IR_FLOAT_NEGATE) {
    return operand->opcode == IR_FLOAT_NEGATE ? ir_operand(operand, 0) : NULL;
  }
  bool sets_sign = operand->opcode == IR_FLOAT_NEGATE || operand->opcode == IR_FLOAT_ABSOLUTE;
  return sets_sign ? ir_remake(rewrite, 0, ir_operand(operand, 0), NULL) : NULL;
}

// The float that a double plainly equals, or NULL.
static struct ir_value *as_single(const struct ir_rewrite *rewrite, const struct ir_value *value) {
  if (value->bits != 64) {
    return NULL;
  }
  if (value->opcode == IR_FLOAT_CONVERT && ir_operand(value, 0)->bits == 32) {
    return ir_operand(value, 0);
  }
  double number = number_of(value);
  return (float)number == number ? ir_float(rewrite->builder, 32, number) : NULL;
}

// The same operation on floats, if it is one on two doubles that are floats.
static struct ir_value *on_singles(const struct ir_rewrite *rewrite, const struct ir_value *value) {
  struct ir_value *left = as_single(rewrite, ir_operand(value, 0));
  struct ir_value *right = left ? as_single(rewrite, ir_operand(value, 1)) : NULL;
  if (!right || !ir_may_use(rewrite, value->opcode, 32)) {
    return NULL;
  }
  return ir_make(rewrite, &(struct ir_value){.opcode = value->opcode,
                                             .bits = rewrite->bits,
                                             .attributes = value->attributes,
                                             IR_OPERANDS(left, right)});
}

struct ir_value *ir_simplify_float_convert(const struct ir_rewrite *rewrite) {
  const struct ir_value *operand = rewrite->left;
  if (operand->opcode == IR_FLOAT_CONVERT && operand->bits > rewrite->bits &&
      ir_operand(operand, 0)->bits == rewrite->bits) {
    return ir_operand(operand, 0);
  }
  // A double has over twice a float's precision, so rounding twice changes nothing.
  bool rounds_alike = operand->opcode == IR_FLOAT_ADD || operand->opcode == IR_FLOAT_MULTIPLY;
  return rounds_alike && rewrite->bits == 32 ? on_singles(rewrite, operand) : NULL;
}

struct ir_value *ir_simplify_float_compare(const struct ir_rewrite *rewrite) {
  unsigned relation = rewrite->model->attributes.index;
  unsigned possible = rewrite->left == rewrite->right ? IR_EQUAL : IR_ORDERED;
  possible |= has_flags(rewrite->model, IR_NO_NANS) ? 0 : IR_UNORDERED;
  if ((relation & possible) == 0 || (relation & possible) == possible) {
    return ir_make_constant(rewrite, (relation & possible) != 0);
  }
  return on_singles(rewrite, rewrite->model);
}

static bool is_nan_test(const struct ir_value *value) {
  return value->opcode == IR_COMPARE_FLOAT && ir_operand(value, 0) == ir_operand(value, 1) &&
         (value->attributes.index & (IR_EQUAL | IR_UNORDERED)) == IR_UNORDERED;
}

struct ir_value *ir_merge_nan_test(const struct ir_rewrite *rewrite, const struct ir_value *first,
                                   const struct ir_value *second) {
  const struct ir_value *test = is_nan_test(first) ? first : second;
  const struct ir_value *other = test == first ? second : first;
  if (!is_nan_test(test) || other->opcode != IR_COMPARE_FLOAT ||
      isnan(number_of(ir_operand(other, 1)))) {
    return NULL;
  }
  const struct ir_value *compared = ir_operand(other, 0);
  if ((compared->opcode == IR_FLOAT_ABSOLUTE ? ir_operand(compared, 0) : compared) !=
      ir_operand(test, 0)) {
    return NULL;
  }
  struct ir_value merged = *other;
  merged.flags = 0;
  merged.attributes.index |= IR_UNORDERED;
  // Nothing is above infinity, and saying so makes this the inverse of a plain comparison.
  if (number_of(ir_operand(other, 1)) == INFINITY && merged.attributes.index & IR_EQUAL) {
    merged.attributes.index |= IR_GREATER;
  }
  return ir_make(rewrite, &merged);
}
