// Changes of width, and conversions between integers and floats.
#include "backend/amdgpu/selector.h"

static struct amdgpu_source extend_to_32(struct amdgpu_selector *selector,
                                         const struct ir_value *operand, bool is_signed) {
  struct amdgpu_source source = amdgpu_source_of(selector, operand);
  bool was_extended =
      operand->opcode == IR_LOAD && amdgpu_loads_signed(selector, operand) == is_signed;
  if (operand->bits == 32 || was_extended) {
    return source;
  }
  unsigned offset = 0;
  if (operand->opcode == IR_TRUNCATE && ir_operand(operand, 0)->bits == 32) {
    const struct ir_value *wide = ir_operand(operand, 0);
    if (is_signed ? ir_fits_signed(&selector->ranges, wide, operand->bits)
                  : ir_fits_unsigned(&selector->ranges, wide, operand->bits)) {
      return source;
    }
    if (wide->opcode == IR_SHIFT_RIGHT_UNSIGNED && ir_is_constant(ir_operand(wide, 1)) &&
        ir_operand(wide, 1)->attributes.constant <= 32U - operand->bits) {
      offset = ir_operand(wide, 1)->attributes.constant;
      source = amdgpu_operand_of(selector, wide, 0);
    }
  }
  return amdgpu_bit_field(selector, source, offset, operand->bits, is_signed);
}

static void select_extension(struct amdgpu_selector *selector, const struct ir_value *value) {
  bool is_signed = value->opcode == IR_SIGN_EXTEND;
  const struct ir_value *operand = ir_operand(value, 0);
  if (operand->bits == 1) {
    struct ir_value zero = {.opcode = IR_CONSTANT, .bits = MAX(value->bits, 32)};
    struct ir_value one = zero;
    one.attributes.constant = is_signed ? low_bits(one.bits) : 1;
    amdgpu_define_choice(selector, value, &one, &zero);
    return;
  }
  struct amdgpu_source low = extend_to_32(selector, operand, is_signed);
  if (value->bits < 64) {
    amdgpu_define(selector, value, low);
    return;
  }
  bool may_be_negative = is_signed && ir_range_of(&selector->ranges, operand).signed_minimum < 0;
  amdgpu_define_halves(
      selector, value, low,
      may_be_negative ? amdgpu_integer(selector, IR_SHIFT_RIGHT_SIGNED, low, amdgpu_constant(31))
                      : amdgpu_constant(0));
}

static struct amdgpu_source convert(struct amdgpu_selector *selector,
                                    const struct ir_value *value) {
  static const struct {
    uint8_t conversion;
    uint8_t from;
    uint8_t to;
    uint16_t opcode;
  } rows[] = {
      {IR_FLOAT_TO_SIGNED, 32, 32, AMDGPU_V_CVT_I32_F32},
      {IR_FLOAT_TO_SIGNED, 64, 32, AMDGPU_V_CVT_I32_F64},
      {IR_FLOAT_TO_UNSIGNED, 32, 32, AMDGPU_V_CVT_U32_F32},
      {IR_FLOAT_TO_UNSIGNED, 64, 32, AMDGPU_V_CVT_U32_F64},
      {IR_SIGNED_TO_FLOAT, 32, 32, AMDGPU_V_CVT_F32_I32},
      {IR_SIGNED_TO_FLOAT, 32, 64, AMDGPU_V_CVT_F64_I32},
      {IR_UNSIGNED_TO_FLOAT, 32, 32, AMDGPU_V_CVT_F32_U32},
      {IR_UNSIGNED_TO_FLOAT, 32, 64, AMDGPU_V_CVT_F64_U32},
      {IR_FLOAT_CONVERT, 16, 32, AMDGPU_V_CVT_F32_F16},
      {IR_FLOAT_CONVERT, 32, 16, AMDGPU_V_CVT_F16_F32},
      {IR_FLOAT_CONVERT, 32, 64, AMDGPU_V_CVT_F64_F32},
      {IR_FLOAT_CONVERT, 64, 32, AMDGPU_V_CVT_F32_F64},
  };
  const struct ir_value *operand = ir_operand(value, 0);
  size_t row = 0;
  while (rows[row].conversion != value->opcode || rows[row].from != operand->bits ||
         rows[row].to != value->bits) {
    row++;
    REQUIRE(selector->context, row < ARRAY_LENGTH(rows));
  }
  struct amdgpu_source result =
      AMDGPU_EMIT(selector, rows[row].opcode,
                  ir_has_property(value, IR_FLOAT) ? amdgpu_float_source(selector, operand)
                                                   : amdgpu_source_of(selector, operand));
  // What follows, such as the rest of a division, is then the scalar unit's.
  bool is_integer = value->opcode == IR_FLOAT_TO_SIGNED || value->opcode == IR_FLOAT_TO_UNSIGNED;
  return is_integer && !value->is_divergent ? amdgpu_in_file(selector, AMDGPU_SCALAR_FILE, result)
                                            : result;
}

void amdgpu_select_conversion(struct amdgpu_selector *selector, const struct ir_value *value) {
  switch (value->opcode) {
  case IR_TRUNCATE:
  case IR_HIGH_HALF:
    amdgpu_define(selector, value,
                  amdgpu_half_of(selector, ir_operand(value, 0), value->opcode == IR_HIGH_HALF));
    break;
  case IR_PACK:
    amdgpu_define_halves(selector, value, amdgpu_operand_of(selector, value, 0),
                         amdgpu_operand_of(selector, value, 1));
    break;
  case IR_ZERO_EXTEND:
  case IR_SIGN_EXTEND:
    select_extension(selector, value);
    break;
  default:
    amdgpu_define(selector, value, convert(selector, value));
    break;
  }
}
