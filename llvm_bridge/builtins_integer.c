// The integer built-ins, and those that choose between bits or components.
#include "llvm_bridge/builtins.h"

static enum ir_opcode shift_right(const struct bridge_component *component) {
  return component->callee->is_signed ? IR_SHIFT_RIGHT_SIGNED : IR_SHIFT_RIGHT_UNSIGNED;
}

static enum ir_opcode extension(const struct bridge_component *component) {
  return component->callee->is_signed ? IR_SIGN_EXTEND : IR_ZERO_EXTEND;
}

static struct ir_value *absolute(const struct bridge_component *component) {
  return component->callee->is_signed ? ir_unary(component->builder, IR_ABSOLUTE, component->x)
                                      : component->x;
}

static struct ir_value *minimum(const struct bridge_component *component, struct ir_value *left,
                                struct ir_value *right) {
  const struct bridge_callee *callee = component->callee;
  enum ir_opcode opcode = callee->is_signed ? IR_MINIMUM_SIGNED : IR_MINIMUM_UNSIGNED;
  return ir_binary(component->builder, callee->is_float ? IR_FLOAT_MINIMUM : opcode, left, right);
}

// Its rows name the operation.
static struct ir_value *maximum(const struct bridge_component *component) {
  return ir_binary(component->builder, component->opcode, component->x, component->y);
}

static struct ir_value *absolute_difference(const struct bridge_component *component) {
  struct ir_value *larger = maximum(component);
  return ir_binary(component->builder, IR_SUBTRACT, larger,
                   minimum(component, component->x, component->y));
}

static struct ir_value *clamp(const struct bridge_component *component) {
  return minimum(component, maximum(component), component->z);
}

// x + y is twice the bits that they share plus those that they do not, so nothing overflows.
static struct ir_value *halve_sum(const struct bridge_component *component) {
  struct ir_builder *builder = component->builder;
  bool rounds_up = component->opcode == IR_OR;
  struct ir_value *half = ir_binary_constant(
      builder, shift_right(component), ir_binary(builder, IR_XOR, component->x, component->y), 1);
  return ir_binary(builder, rounds_up ? IR_SUBTRACT : IR_ADD,
                   ir_binary(builder, component->opcode, component->x, component->y), half);
}

static struct ir_value *multiply_add(const struct bridge_component *component) {
  return ir_binary(component->builder, IR_ADD,
                   ir_binary(component->builder, component->opcode, component->x, component->y),
                   component->z);
}

static struct ir_value *multiply_24(const struct bridge_component *component) {
  return ir_build(
      component->builder,
      &(struct ir_value){.opcode = IR_MULTIPLY,
                         .bits = component->x->bits,
                         .flags = component->callee->is_signed ? IR_SIGNED_24 : IR_UNSIGNED_24,
                         IR_OPERANDS(component->x, component->y)});
}

static struct ir_value *multiply_add_24(const struct bridge_component *component) {
  return ir_binary(component->builder, IR_ADD, multiply_24(component), component->z);
}

// Works out all 128 bits of x * y + z.
static struct ir_value *multiply_add_saturate_64(const struct bridge_component *component) {
  struct ir_builder *builder = component->builder;
  struct ir_value *product = ir_binary(builder, IR_MULTIPLY, component->x, component->y);
  struct ir_value *low = ir_binary(builder, IR_ADD, product, component->z);
  struct ir_value *carry = ir_convert(
      builder, IR_ZERO_EXTEND, 64, ir_compare(builder, IR_COMPARE_UNSIGNED, IR_LESS, low, product));
  struct ir_value *high = ir_binary(
      builder, IR_ADD, ir_binary(builder, component->opcode, component->x, component->y), carry);
  if (!component->callee->is_signed) {
    return ir_select(builder, ir_test_nonzero(builder, high), ir_integer(builder, 64, UINT64_MAX),
                     low);
  }
  high = ir_binary(builder, IR_ADD, high,
                   ir_binary_constant(builder, IR_SHIFT_RIGHT_SIGNED, component->z, 63));
  struct ir_value *fits = ir_compare(builder, IR_COMPARE_UNSIGNED, IR_EQUAL, high,
                                     ir_binary_constant(builder, IR_SHIFT_RIGHT_SIGNED, low, 63));
  struct ir_value *limit = ir_binary_constant(
      builder, IR_XOR, ir_binary_constant(builder, IR_SHIFT_RIGHT_SIGNED, high, 63), INT64_MAX);
  return ir_select(builder, fits, low, limit);
}

static struct ir_value *multiply_add_saturate(const struct bridge_component *component) {
  if (component->bits == 64) {
    return multiply_add_saturate_64(component);
  }
  struct ir_builder *builder = component->builder;
  bool is_signed = component->callee->is_signed;
  enum ir_opcode wide = is_signed ? IR_MULTIPLY_WIDE_SIGNED : IR_MULTIPLY_WIDE_UNSIGNED;
  struct ir_value *x = ir_resize(builder, extension(component), 32, component->x);
  struct ir_value *y = ir_resize(builder, extension(component), 32, component->y);
  struct ir_value *product = ir_binary(builder, component->bits == 32 ? wide : IR_MULTIPLY, x, y);
  struct ir_value *sum =
      ir_binary(builder, IR_ADD, product,
                ir_resize(builder, extension(component), product->bits, component->z));
  return bridge_saturate(builder, sum, is_signed, component->bits, is_signed);
}

static struct ir_value *count_of(const struct bridge_component *component, struct ir_value *count) {
  return ir_resize(component->builder, IR_ZERO_EXTEND, 32, count);
}

static struct ir_value *rotate(const struct bridge_component *component) {
  struct ir_builder *builder = component->builder;
  struct ir_value *count = ir_binary(builder, IR_SUBTRACT, ir_integer(builder, 32, 0),
                                     count_of(component, component->y));
  return ir_ternary(builder, IR_FUNNEL_SHIFT_RIGHT, component->x, component->x, count);
}

static struct ir_value *funnel_right(const struct bridge_component *component) {
  return ir_ternary(component->builder, IR_FUNNEL_SHIFT_RIGHT, component->x, component->y,
                    count_of(component, component->z));
}

static struct ir_value *funnel_left(const struct bridge_component *component) {
  struct ir_builder *builder = component->builder;
  struct ir_value *count =
      ir_binary_constant(builder, IR_AND, count_of(component, component->z), component->bits - 1);
  struct ir_value *shifted =
      ir_ternary(builder, IR_FUNNEL_SHIFT_RIGHT, component->x, component->y,
                 ir_binary(builder, IR_SUBTRACT, ir_integer(builder, 32, component->bits), count));
  return ir_select(builder, ir_test_nonzero(builder, count), shifted, component->x);
}

static struct ir_value *upsample(const struct bridge_component *component) {
  struct ir_builder *builder = component->builder;
  if (component->bits == 64) {
    return ir_pack(builder, component->y, component->x);
  }
  struct ir_value *high = ir_binary_constant(
      builder, IR_SHIFT_LEFT, ir_convert(builder, IR_ZERO_EXTEND, component->bits, component->x),
      component->bits / 2);
  return ir_binary(builder, IR_OR, high,
                   ir_convert(builder, IR_ZERO_EXTEND, component->bits, component->y));
}

static struct ir_value *select_bits(const struct bridge_component *component) {
  struct ir_builder *builder = component->builder;
  struct ir_value *difference = ir_binary(builder, IR_XOR, component->x, component->y);
  return ir_binary(builder, IR_XOR, component->x,
                   ir_binary(builder, IR_AND, difference, component->z));
}

static struct ir_value *select_component(const struct bridge_component *component) {
  struct ir_builder *builder = component->builder;
  struct ir_value *condition = component->is_vector ? bridge_is_negative(builder, component->z)
                                                    : ir_test_nonzero(builder, component->z);
  return ir_select(builder, condition, component->y, component->x);
}

static struct ir_value *first_argument(const struct bridge_component *component) {
  return component->x;
}

static struct ir_value *reduce_parts(const struct bridge_call *call) {
  struct bridge_value *vector = bridge_argument(call, 0);
  struct ir_value *total = vector->parts[0];
  for (uint32_t part = 1; part < vector->count; part++) {
    total = ir_binary(call->builder, call->opcode, total, vector->parts[part]);
  }
  return total;
}

static struct bridge_value *reduce(const struct bridge_call *call) {
  return bridge_result(call, reduce_parts(call));
}

static struct bridge_value *test_signs(const struct bridge_call *call) {
  return bridge_result(call, ir_convert(call->builder, IR_ZERO_EXTEND, 32,
                                        bridge_is_negative(call->builder, reduce_parts(call))));
}

static struct bridge_value *shuffle(const struct bridge_call *call) {
  struct ir_value *sources[2 * IR_MOST_COMPONENTS];
  uint32_t count = 0;
  for (unsigned index = 0; index + 1 < call->argument_count; index++) {
    struct bridge_value *source = bridge_argument(call, index);
    memcpy(sources + count, source->parts, source->count * sizeof *sources);
    count += source->count;
  }
  struct bridge_value *mask = bridge_argument(call, call->argument_count - 1);
  struct bridge_value *result = bridge_new_value(call->translator, mask->count);
  for (uint32_t part = 0; part < mask->count; part++) {
    struct ir_value *index = ir_resize(call->builder, IR_ZERO_EXTEND, 32, mask->parts[part]);
    result->parts[part] = bridge_choose(
        call->builder, sources, count, ir_binary_constant(call->builder, IR_AND, index, count - 1));
  }
  return result;
}

// `detail` is the operation that shows overflow: a saturating one, or a product's high half.
static struct bridge_value *with_overflow(const struct bridge_call *call) {
  struct ir_builder *builder = call->builder;
  struct ir_value *x = bridge_scalar_argument(call, 0);
  struct ir_value *y = bridge_scalar_argument(call, 1);
  if (call->result->count != 2 || call->result->leaves[0].width != MAX(x->bits, 8)) {
    BRIDGE_FAIL(call->translator, "an overflow check needs operands and a result of one type");
  }
  struct ir_value *wrapped = ir_binary(builder, call->opcode, x, y);
  struct ir_value *expected = wrapped;
  if (call->detail == IR_MULTIPLY_HIGH_UNSIGNED) {
    expected = ir_integer(builder, x->bits, 0);
  } else if (call->detail == IR_MULTIPLY_HIGH_SIGNED) {
    expected = ir_binary_constant(builder, IR_SHIFT_RIGHT_SIGNED, wrapped, x->bits - 1);
  }
  struct bridge_value *result = bridge_new_value(call->translator, 2);
  result->parts[0] = wrapped;
  result->parts[1] = ir_compare(builder, IR_COMPARE_UNSIGNED, IR_NOT_EQUAL,
                                ir_binary(builder, call->detail, x, y), expected);
  return result;
}

#define BY_SIGN(operation) .opcode = operation##_UNSIGNED, .signed_opcode = operation##_SIGNED
#define WITH_OVERFLOW(short_name, operation, check)                                                \
  {.name = "llvm." short_name ".with.overflow",                                                    \
   .whole = with_overflow,                                                                         \
   .opcode = (operation),                                                                          \
   .detail = (check)}

const struct bridge_builtin bridge_integer_builtins[] = {
    {.name = "abs", .each = absolute},
    {.name = "abs_diff", .each = absolute_difference, BY_SIGN(IR_MAXIMUM)},
    {.name = "add_sat", BY_SIGN(IR_ADD_SATURATE)},
    {.name = "sub_sat", BY_SIGN(IR_SUBTRACT_SATURATE)},
    {.name = "hadd", .each = halve_sum, .opcode = IR_AND},
    {.name = "rhadd", .each = halve_sum, .opcode = IR_OR},
    {.name = "min", BY_SIGN(IR_MINIMUM), .float_opcode = IR_FLOAT_MINIMUM},
    {.name = "max", BY_SIGN(IR_MAXIMUM), .float_opcode = IR_FLOAT_MAXIMUM},
    {.name = "clamp", .each = clamp, BY_SIGN(IR_MAXIMUM), .float_opcode = IR_FLOAT_MAXIMUM},
    {.name = "clz", .opcode = IR_COUNT_LEADING_ZEROS},
    {.name = "ctz", .opcode = IR_COUNT_TRAILING_ZEROS},
    {.name = "popcount", .opcode = IR_COUNT_ONES},
    {.name = "mul_hi", BY_SIGN(IR_MULTIPLY_HIGH)},
    {.name = "mad_hi", .each = multiply_add, BY_SIGN(IR_MULTIPLY_HIGH)},
    {.name = "mad_sat", .each = multiply_add_saturate, BY_SIGN(IR_MULTIPLY_HIGH)},
    {.name = "mul24", .each = multiply_24},
    {.name = "mad24", .each = multiply_add_24},
    {.name = "rotate", .each = rotate},
    {.name = "upsample", .each = upsample},
    {.name = "bitselect", .each = select_bits},
    {.name = "select", .each = select_component},
    {.name = "any", .whole = test_signs, .opcode = IR_OR},
    {.name = "all", .whole = test_signs, .opcode = IR_AND},
    {.name = "shuffle", .whole = shuffle},
    {.name = "shuffle2", .whole = shuffle},

    {.name = "__gen_ocl_multiply_high", .opcode = IR_MULTIPLY_HIGH_UNSIGNED},
    {.name = "llvm.abs", .opcode = IR_ABSOLUTE},
    {.name = "llvm.smin", .opcode = IR_MINIMUM_SIGNED},
    {.name = "llvm.umin", .opcode = IR_MINIMUM_UNSIGNED},
    {.name = "llvm.smax", .opcode = IR_MAXIMUM_SIGNED},
    {.name = "llvm.umax", .opcode = IR_MAXIMUM_UNSIGNED},
    {.name = "llvm.sadd.sat", .opcode = IR_ADD_SATURATE_SIGNED},
    {.name = "llvm.uadd.sat", .opcode = IR_ADD_SATURATE_UNSIGNED},
    {.name = "llvm.ssub.sat", .opcode = IR_SUBTRACT_SATURATE_SIGNED},
    {.name = "llvm.usub.sat", .opcode = IR_SUBTRACT_SATURATE_UNSIGNED},
    {.name = "llvm.ctlz", .opcode = IR_COUNT_LEADING_ZEROS},
    {.name = "llvm.cttz", .opcode = IR_COUNT_TRAILING_ZEROS},
    {.name = "llvm.ctpop", .opcode = IR_COUNT_ONES},
    {.name = "llvm.bitreverse", .opcode = IR_REVERSE_BITS},
    {.name = "llvm.bswap", .opcode = IR_REVERSE_BYTES},
    {.name = "llvm.fshl", .each = funnel_left},
    {.name = "llvm.fshr", .each = funnel_right},
    {.name = "llvm.expect*", .each = first_argument},
    {.name = "llvm.vector.reduce.add", .whole = reduce, .opcode = IR_ADD},
    {.name = "llvm.vector.reduce.mul", .whole = reduce, .opcode = IR_MULTIPLY},
    {.name = "llvm.vector.reduce.smin", .whole = reduce, .opcode = IR_MINIMUM_SIGNED},
    {.name = "llvm.vector.reduce.umin", .whole = reduce, .opcode = IR_MINIMUM_UNSIGNED},
    {.name = "llvm.vector.reduce.smax", .whole = reduce, .opcode = IR_MAXIMUM_SIGNED},
    {.name = "llvm.vector.reduce.umax", .whole = reduce, .opcode = IR_MAXIMUM_UNSIGNED},
    {.name = "llvm.vector.reduce.xor", .whole = reduce, .opcode = IR_XOR},
    {.name = "llvm.vector.reduce.and", .whole = reduce, .opcode = IR_AND},
    {.name = "llvm.vector.reduce.or", .whole = reduce, .opcode = IR_OR},
    WITH_OVERFLOW("sadd", IR_ADD, IR_ADD_SATURATE_SIGNED),
    WITH_OVERFLOW("uadd", IR_ADD, IR_ADD_SATURATE_UNSIGNED),
    WITH_OVERFLOW("ssub", IR_SUBTRACT, IR_SUBTRACT_SATURATE_SIGNED),
    WITH_OVERFLOW("usub", IR_SUBTRACT, IR_SUBTRACT_SATURATE_UNSIGNED),
    WITH_OVERFLOW("smul", IR_MULTIPLY, IR_MULTIPLY_HIGH_SIGNED),
    WITH_OVERFLOW("umul", IR_MULTIPLY, IR_MULTIPLY_HIGH_UNSIGNED),
    {0},
};
