// convert_TYPE with each rounding mode and with saturation. The IR rounds to the nearest, so a
// directed rounding converts back, and moves by one float if it finds itself on the wrong side.
#include "llvm_bridge/builtins.h"

#include <math.h>

// The operation that rounds a float to a whole number in the suffix's mode.
static enum ir_opcode rounding_of(const char *suffix, enum ir_opcode otherwise) {
  const char *mode = strstr(suffix, "_rt");
  switch (mode ? mode[strlen("_rt")] : '\0') {
  case 'e':
    return IR_ROUND_TO_EVEN;
  case 'z':
    return IR_ROUND_TO_ZERO;
  case 'p':
    return IR_ROUND_UP;
  case 'n':
    return IR_ROUND_DOWN;
  default:
    return otherwise;
  }
}

// Neighbouring floats of one sign have neighbouring bits, from zero up to infinity.
static struct ir_value *redirect(struct ir_builder *builder, struct ir_value *nearest,
                                 enum ir_opcode rounding, struct ir_value *is_above,
                                 struct ir_value *is_below) {
  struct ir_value *is_negative = bridge_is_negative(builder, nearest);
  struct ir_value *inward = ir_integer(builder, nearest->bits, UINT64_MAX);
  struct ir_value *outward = ir_integer(builder, nearest->bits, 1);
  struct ir_value *is_wrong = rounding == IR_ROUND_UP ? is_below : is_above;
  struct ir_value *step = inward;
  if (rounding == IR_ROUND_TO_ZERO) {
    is_wrong = ir_select(builder, is_negative, is_below, is_above);
  } else if (rounding == IR_ROUND_UP) {
    step = ir_select(builder, is_negative, inward, outward);
  } else {
    step = ir_select(builder, is_negative, outward, inward);
  }
  return ir_select(builder, is_wrong, ir_binary(builder, IR_ADD, nearest, step), nearest);
}

struct ir_value *bridge_convert_float(struct ir_builder *builder, struct ir_value *value,
                                      unsigned bits, const char *suffix) {
  if (bits == value->bits) {
    return value;
  }
  struct ir_builder exact = *builder;
  exact.flags = 0;
  enum ir_opcode rounding = rounding_of(suffix, IR_ROUND_TO_EVEN);
  struct ir_value *nearest = ir_convert(&exact, IR_FLOAT_CONVERT, bits, value);
  if (bits > value->bits || rounding == IR_ROUND_TO_EVEN) {
    return nearest;
  }
  struct ir_value *back = ir_convert(&exact, IR_FLOAT_CONVERT, value->bits, nearest);
  struct ir_value *is_above = ir_compare(&exact, IR_COMPARE_FLOAT, IR_GREATER, back, value);
  return redirect(&exact, nearest, rounding, is_above,
                  ir_compare(&exact, IR_COMPARE_FLOAT, IR_LESS, back, value));
}

static uint64_t largest_of(unsigned bits, bool is_signed) {
  return low_bits(bits - is_signed);
}

// Whether a float is past the largest integer of a type.
static struct ir_value *overflows(struct ir_builder *builder, struct ir_value *value, unsigned bits,
                                  bool is_signed) {
  return ir_compare(builder, IR_COMPARE_FLOAT, IR_GREATER_OR_EQUAL, value,
                    ir_float(builder, value->bits, ldexp(1, (int)bits - is_signed)));
}

static struct ir_value *integer_to_float(struct ir_builder *builder, struct ir_value *value,
                                         bool is_signed, unsigned bits, const char *suffix) {
  // Float holds exactly every integer that half does not overflow on, so nothing rounds twice.
  struct ir_value *nearest = ir_convert(
      builder, is_signed ? IR_SIGNED_TO_FLOAT : IR_UNSIGNED_TO_FLOAT, MAX(bits, 32), value);
  enum ir_opcode rounding = rounding_of(suffix, IR_ROUND_TO_EVEN);
  if (bits == 16 || value->bits < bits || rounding == IR_ROUND_TO_EVEN) {
    return bridge_convert_float(builder, nearest, bits, suffix);
  }
  enum ir_opcode compare = is_signed ? IR_COMPARE_SIGNED : IR_COMPARE_UNSIGNED;
  struct ir_value *back = ir_convert(builder, is_signed ? IR_FLOAT_TO_SIGNED : IR_FLOAT_TO_UNSIGNED,
                                     value->bits, nearest);
  struct ir_value *is_past = overflows(builder, nearest, value->bits, is_signed);
  struct ir_value *is_above =
      ir_binary(builder, IR_OR, is_past, ir_compare(builder, compare, IR_GREATER, back, value));
  struct ir_value *is_less = ir_compare(builder, compare, IR_LESS, back, value);
  return redirect(builder, nearest, rounding, is_above,
                  ir_binary(builder, IR_AND, is_less, ir_unary(builder, IR_NOT, is_past)));
}

struct ir_value *bridge_saturate(struct ir_builder *builder, struct ir_value *value,
                                 bool from_signed, unsigned bits, bool to_signed) {
  uint64_t largest = largest_of(bits, to_signed);
  if (from_signed && (!to_signed || bits < value->bits)) {
    value = ir_binary_constant(builder, IR_MAXIMUM_SIGNED, value, to_signed ? ~largest : 0);
  }
  if (largest < largest_of(value->bits, from_signed)) {
    value = ir_binary_constant(builder, from_signed ? IR_MINIMUM_SIGNED : IR_MINIMUM_UNSIGNED,
                               value, largest);
  }
  return ir_resize(builder, from_signed ? IR_SIGN_EXTEND : IR_ZERO_EXTEND, bits, value);
}

static struct ir_value *float_to_integer(struct ir_builder *builder, struct ir_value *value,
                                         unsigned bits, bool is_signed, const char *suffix) {
  value = bridge_convert_float(builder, value, MAX(value->bits, 32), "");
  enum ir_opcode rounding = rounding_of(suffix, IR_ROUND_TO_ZERO);
  if (rounding != IR_ROUND_TO_ZERO) {
    value = ir_unary(builder, rounding, value);
  }
  // At 32 bits this saturates by itself.
  struct ir_value *result = ir_convert(
      builder, is_signed ? IR_FLOAT_TO_SIGNED : IR_FLOAT_TO_UNSIGNED, MAX(bits, 32), value);
  if (!strstr(suffix, "_sat")) {
    return ir_resize(builder, IR_ZERO_EXTEND, bits, result);
  }
  if (bits <= 32) {
    return bridge_saturate(builder, result, is_signed, bits, is_signed);
  }
  uint64_t largest = largest_of(bits, is_signed);
  struct ir_value *underflows = ir_compare(builder, IR_COMPARE_FLOAT, IR_LESS, value,
                                           ir_float(builder, value->bits, is_signed ? -0x1p63 : 0));
  result = ir_select(builder, underflows, ir_integer(builder, bits, ~largest), result);
  result = ir_select(builder, overflows(builder, value, bits, is_signed),
                     ir_integer(builder, bits, largest), result);
  return ir_select(builder, ir_compare(builder, IR_COMPARE_FLOAT, IR_UNORDERED, value, value),
                   ir_integer(builder, bits, 0), result);
}

static struct ir_value *convert_to_float(const struct bridge_component *component) {
  const struct bridge_callee *callee = component->callee;
  component->builder->flags = 0;
  return callee->is_float ? bridge_convert_float(component->builder, component->x, component->bits,
                                                 callee->suffix)
                          : integer_to_float(component->builder, component->x, callee->is_signed,
                                             component->bits, callee->suffix);
}

// `detail` says whether the result is signed.
static struct ir_value *convert_to_integer(const struct bridge_component *component) {
  struct ir_builder *builder = component->builder;
  const struct bridge_callee *callee = component->callee;
  if (callee->is_float) {
    return float_to_integer(builder, component->x, component->bits, component->detail,
                            callee->suffix);
  }
  if (strstr(callee->suffix, "_sat")) {
    return bridge_saturate(builder, component->x, callee->is_signed, component->bits,
                           component->detail);
  }
  return ir_resize(builder, callee->is_signed ? IR_SIGN_EXTEND : IR_ZERO_EXTEND, component->bits,
                   component->x);
}

const struct bridge_builtin bridge_conversion_builtins[] = {
    {.name = "convert_half*", .each = convert_to_float},
    {.name = "convert_float*", .each = convert_to_float},
    {.name = "convert_double*", .each = convert_to_float},
    {.name = "convert_u*", .each = convert_to_integer, .detail = false},
    {.name = "convert_*", .each = convert_to_integer, .detail = true},
    {0},
};
