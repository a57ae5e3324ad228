// The math and relational built-ins that are one or a few operations.
#include "llvm_bridge/builtins.h"

#include <math.h>

// The bits of LLVM's is.fpclass, which go from minus to plus infinity after the two NaNs.
enum {
  CLASS_SIGNALLING_NAN = 1 << 0,
  CLASS_QUIET_NAN = 1 << 1,
  CLASS_NEGATIVE_ZERO = 1 << 5,
  CLASS_POSITIVE_ZERO = 1 << 6,
};

static unsigned mantissa_bits(unsigned bits) {
  return bits == 16 ? 10 : bits == 32 ? 23 : 52;
}

static uint64_t infinity_pattern(unsigned bits) {
  return low_bits(bits - 1) & ~low_bits(mantissa_bits(bits));
}

static uint64_t quiet_nan_pattern(unsigned bits) {
  return low_bits(bits - 1) & ~low_bits(mantissa_bits(bits) - 1);
}

static struct ir_value *magnitude_bits(struct ir_builder *builder, struct ir_value *value) {
  return ir_binary_constant(builder, IR_AND, value, low_bits(value->bits - 1));
}

static struct ir_value *copy_sign(const struct bridge_component *component) {
  struct ir_builder *builder = component->builder;
  struct ir_value *magnitude = magnitude_bits(builder, component->x);
  return ir_binary(
      builder, IR_OR, magnitude,
      ir_binary_constant(builder, IR_AND, component->y, bridge_sign_bit(component->bits)));
}

static struct ir_value *make_nan(const struct bridge_component *component) {
  struct ir_builder *builder = component->builder;
  return ir_binary_constant(builder, IR_OR, magnitude_bits(builder, component->x),
                            quiet_nan_pattern(component->bits));
}

static struct ir_value *estimate_quotient(const struct bridge_component *component) {
  struct ir_builder *builder = component->builder;
  return ir_binary(builder, IR_FLOAT_MULTIPLY, component->x,
                   ir_unary(builder, IR_ESTIMATE_RECIPROCAL, component->y));
}

// Unlike the estimate, it holds for a divisor whose reciprocal is a denormal.
static struct ir_value *relaxed_quotient(const struct bridge_component *component) {
  struct ir_builder builder = *component->builder;
  builder.flags |= IR_RELAXED;
  return ir_binary(&builder, IR_FLOAT_DIVIDE, component->x, component->y);
}

static struct ir_value *estimate_tangent(const struct bridge_component *component) {
  struct bridge_component quotient = *component;
  quotient.x = ir_unary(component->builder, IR_ESTIMATE_SINE, component->x);
  quotient.y = ir_unary(component->builder, IR_ESTIMATE_COSINE, component->x);
  return estimate_quotient(&quotient);
}

// libclc refines AMD's estimate for double over its whole range, which other targets lack.
static struct ir_value *estimate_reciprocal_root(const struct bridge_component *component) {
  struct ir_builder *builder = component->builder;
  if (component->bits != 64) {
    return ir_unary(builder, IR_ESTIMATE_RECIPROCAL_ROOT, component->x);
  }
  return ir_binary(builder, IR_FLOAT_DIVIDE, ir_float(builder, 64, 1),
                   ir_unary(builder, IR_SQUARE_ROOT, component->x));
}

// True is 1 in a scalar and all ones in a vector.
static struct ir_value *truth(const struct bridge_component *component, struct ir_value *bit) {
  return ir_convert(component->builder, component->is_vector ? IR_SIGN_EXTEND : IR_ZERO_EXTEND,
                    component->bits, bit);
}

// With one argument, `y` is `x`.
static struct ir_value *relate(const struct bridge_component *component) {
  return truth(component, ir_compare(component->builder, IR_COMPARE_FLOAT, component->detail,
                                     component->x, component->y));
}

static struct ir_value *relate_to_infinity(const struct bridge_component *component) {
  struct ir_builder *builder = component->builder;
  struct ir_value *magnitude = ir_unary(builder, IR_FLOAT_ABSOLUTE, component->x);
  return truth(component, ir_compare(builder, IR_COMPARE_FLOAT, component->detail, magnitude,
                                     ir_float(builder, magnitude->bits, INFINITY)));
}

static struct ir_value *is_within(struct ir_builder *builder, struct ir_value *value,
                                  uint64_t first, uint64_t end) {
  return ir_compare_constant(builder, IR_COMPARE_UNSIGNED, IR_LESS,
                             ir_binary_constant(builder, IR_SUBTRACT, value, first), end - first);
}

static struct ir_value *is_normal(const struct bridge_component *component) {
  unsigned bits = component->x->bits;
  return truth(component,
               is_within(component->builder, magnitude_bits(component->builder, component->x),
                         UINT64_C(1) << mantissa_bits(bits), infinity_pattern(bits)));
}

static struct ir_value *has_sign_bit(const struct bridge_component *component) {
  return truth(component, bridge_is_negative(component->builder, component->x));
}

static struct ir_value *is_in_classes(const struct bridge_component *component) {
  struct ir_builder *builder = component->builder;
  unsigned bits = component->x->bits;
  unsigned classes = component->y->attributes.constant;
  // Where the magnitudes of zero, subnormals, normals, infinity and the two NaNs start.
  uint64_t starts[] = {0,
                       1,
                       UINT64_C(1) << mantissa_bits(bits),
                       infinity_pattern(bits),
                       infinity_pattern(bits) + 1,
                       quiet_nan_pattern(bits),
                       bridge_sign_bit(bits)};
  enum { KIND_COUNT = ARRAY_LENGTH(starts) - 1, POSITIVE = 1, NEGATIVE = 2 };
  unsigned signs[KIND_COUNT + 1] = {0};
  for (unsigned kind = 0; kind < KIND_COUNT; kind++) {
    int nan = kind == 4 ? CLASS_SIGNALLING_NAN : CLASS_QUIET_NAN;
    signs[kind] = (classes & (kind < 4 ? CLASS_POSITIVE_ZERO << kind : nan) ? POSITIVE : 0) |
                  (classes & (kind < 4 ? CLASS_NEGATIVE_ZERO >> kind : nan) ? NEGATIVE : 0);
  }
  // Neighbouring kinds with the same signs are one range.
  struct ir_value *result = ir_integer(builder, 1, false);
  for (unsigned kind = 0, first = 0; kind < KIND_COUNT; kind++) {
    first = signs[kind] == signs[first] ? first : kind;
    if (signs[kind] && signs[kind] != signs[kind + 1]) {
      uint64_t sign = signs[kind] == NEGATIVE ? bridge_sign_bit(bits) : 0;
      struct ir_value *tested = signs[kind] == (POSITIVE | NEGATIVE)
                                    ? magnitude_bits(builder, component->x)
                                    : component->x;
      result = ir_binary(builder, IR_OR, result,
                         is_within(builder, tested, sign + starts[first], sign + starts[kind + 1]));
    }
  }
  return result;
}

static struct bridge_value *dot(const struct bridge_call *call) {
  struct bridge_value *left = bridge_argument(call, 0);
  struct bridge_value *right = bridge_argument(call, 1);
  struct ir_value *sum =
      ir_binary(call->builder, IR_FLOAT_MULTIPLY, left->parts[0], right->parts[0]);
  for (uint32_t part = 1; part < left->count; part++) {
    sum = ir_ternary(call->builder, IR_FUSED_MULTIPLY_ADD, left->parts[part], right->parts[part],
                     sum);
  }
  return bridge_result(call, sum);
}

// The flag lets a target round the product too.
static struct ir_value *multiply_add(const struct bridge_component *component) {
  struct ir_builder builder = *component->builder;
  builder.flags |= IR_RELAXED;
  return ir_ternary(&builder, IR_FUSED_MULTIPLY_ADD, component->x, component->y, component->z);
}

const struct bridge_builtin bridge_float_builtins[] = {
    // Every target's fused operation is at least as fast as its two parts.
    {.name = "llvm.fmuladd", .each = multiply_add},
    {.name = "fma", .opcode = IR_FUSED_MULTIPLY_ADD},
    {.name = "mad", .each = multiply_add},
    {.name = "fabs", .opcode = IR_FLOAT_ABSOLUTE},
    {.name = "sqrt", .opcode = IR_SQUARE_ROOT},
    {.name = "fmin", .opcode = IR_FLOAT_MINIMUM},
    {.name = "fmax", .opcode = IR_FLOAT_MAXIMUM},
    {.name = "floor", .opcode = IR_ROUND_DOWN},
    {.name = "ceil", .opcode = IR_ROUND_UP},
    {.name = "trunc", .opcode = IR_ROUND_TO_ZERO},
    {.name = "rint", .opcode = IR_ROUND_TO_EVEN},
    {.name = "ldexp", .opcode = IR_SCALE},
    {.name = "copysign", .each = copy_sign},
    {.name = "nan", .each = make_nan},
    {.name = "dot", .whole = dot},

    {.name = "native_recip", .opcode = IR_ESTIMATE_RECIPROCAL},
    {.name = "native_sqrt", .opcode = IR_ESTIMATE_SQUARE_ROOT},
    {.name = "native_rsqrt", .each = estimate_reciprocal_root},
    {.name = "native_exp2", .opcode = IR_ESTIMATE_EXP2},
    {.name = "native_log2", .opcode = IR_ESTIMATE_LOG2},
    {.name = "native_sin", .opcode = IR_ESTIMATE_SINE},
    {.name = "native_cos", .opcode = IR_ESTIMATE_COSINE},
    {.name = "native_tan", .each = estimate_tangent},
    {.name = "native_divide", .each = estimate_quotient},
    // These promise 8192 ULP, which an estimate near a zero of its function would miss.
    {.name = "half_recip", .alias = "native_recip"},
    {.name = "half_divide", .each = relaxed_quotient},
    {.name = "half_sqrt", .alias = "native_sqrt"},
    {.name = "half_rsqrt", .alias = "native_rsqrt"},
    {.name = "half_exp", .alias = "native_exp"},
    {.name = "half_exp2", .alias = "native_exp2"},
    {.name = "half_exp10", .alias = "native_exp10"},
    {.name = "half_log", .alias = "log"},
    {.name = "half_log2", .alias = "log2"},
    {.name = "half_log10", .alias = "log10"},
    {.name = "half_powr", .alias = "powr"},
    {.name = "half_sin", .alias = "sin"},
    {.name = "half_cos", .alias = "cos"},
    {.name = "half_tan", .alias = "tan"},

    {.name = "isequal", .each = relate, .detail = IR_EQUAL},
    {.name = "isnotequal", .each = relate, .detail = IR_NOT_EQUAL | IR_UNORDERED},
    {.name = "isgreater", .each = relate, .detail = IR_GREATER},
    {.name = "isgreaterequal", .each = relate, .detail = IR_GREATER_OR_EQUAL},
    {.name = "isless", .each = relate, .detail = IR_LESS},
    {.name = "islessequal", .each = relate, .detail = IR_LESS_OR_EQUAL},
    {.name = "islessgreater", .each = relate, .detail = IR_NOT_EQUAL},
    {.name = "isordered", .each = relate, .detail = IR_ORDERED},
    {.name = "isunordered", .each = relate, .detail = IR_UNORDERED},
    {.name = "isnan", .each = relate, .detail = IR_UNORDERED},
    {.name = "isfinite", .each = relate_to_infinity, .detail = IR_LESS},
    {.name = "isinf", .each = relate_to_infinity, .detail = IR_EQUAL},
    {.name = "isnormal", .each = is_normal},
    {.name = "signbit", .each = has_sign_bit},

    // An intrinsic with no row here goes to the built-in of its name.
    {.name = "llvm.is.fpclass", .each = is_in_classes},
    {.name = "llvm.minnum", .alias = "fmin"},
    {.name = "llvm.maxnum", .alias = "fmax"},
    {.name = "llvm.minimumnum", .alias = "fmin"},
    {.name = "llvm.maximumnum", .alias = "fmax"},
    {.name = "llvm.powi", .alias = "pown"},
    {.name = "llvm.roundeven", .alias = "rint"},
    {.name = "llvm.nearbyint", .alias = "rint"},
    {.name = "llvm.amdgcn.rcp", .alias = "native_recip"},
    {.name = "llvm.amdgcn.sqrt", .alias = "native_sqrt"},
    {.name = "llvm.amdgcn.rsq", .alias = "native_rsqrt"},
    {.name = "llvm.amdgcn.exp2", .alias = "native_exp2"},
    {.name = "llvm.amdgcn.log", .alias = "native_log2"},
    {.name = "llvm.amdgcn.frexp.mant", .opcode = IR_MANTISSA},
    {.name = "llvm.amdgcn.frexp.exp", .opcode = IR_EXPONENT},
    {0},
};
