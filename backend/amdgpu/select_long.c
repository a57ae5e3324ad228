// Integer arithmetic on 64 bits.
#include "backend/amdgpu/selector.h"

static const struct long_row {
  uint16_t scalar;
  uint16_t vector; // only shifts have one
} rows[IR_OPCODE_COUNT] = {
    [IR_AND] = {.scalar = AMDGPU_S_AND_B64},
    [IR_OR] = {.scalar = AMDGPU_S_OR_B64},
    [IR_XOR] = {.scalar = AMDGPU_S_XOR_B64},
    [IR_NOT] = {.scalar = AMDGPU_S_NOT_B64},
    [IR_SHIFT_LEFT] = {.scalar = AMDGPU_S_LSHL_B64, .vector = AMDGPU_V_LSHLREV_B64},
    [IR_SHIFT_RIGHT_SIGNED] = {.scalar = AMDGPU_S_ASHR_I64, .vector = AMDGPU_V_ASHRREV_I64},
    [IR_SHIFT_RIGHT_UNSIGNED] = {.scalar = AMDGPU_S_LSHR_B64, .vector = AMDGPU_V_LSHRREV_B64},
};

void amdgpu_describe_longs(uint8_t *widths) {
  for (unsigned opcode = 0; opcode < IR_OPCODE_COUNT; opcode++) {
    widths[opcode] |= rows[opcode].scalar ? 64 : 0;
  }
  widths[IR_ADD] = widths[IR_SUBTRACT] = 32 | 64;
  widths[IR_MULTIPLY_WIDE_SIGNED] = widths[IR_MULTIPLY_WIDE_UNSIGNED] = 32 | 64;
}

struct amdgpu_pair amdgpu_carry_chain(struct amdgpu_selector *selector, enum ir_opcode opcode,
                                      struct amdgpu_pair left, struct amdgpu_pair right) {
  bool adds = opcode == IR_ADD;
  if (amdgpu_is_zero(right.low) || (adds && amdgpu_is_zero(left.low))) {
    return (struct amdgpu_pair){.low = amdgpu_is_zero(right.low) ? left.low : right.low,
                                .high = amdgpu_integer(selector, opcode, left.high, right.high)};
  }
  struct amdgpu_pair sum;
  if (amdgpu_in_vgprs(selector, left.low) || amdgpu_in_vgprs(selector, left.high) ||
      amdgpu_in_vgprs(selector, right.low) || amdgpu_in_vgprs(selector, right.high)) {
    sum.low = AMDGPU_EMIT(selector, adds ? AMDGPU_V_ADD_CO_U32 : AMDGPU_V_SUB_CO_U32, left.low,
                          right.low);
    sum.high = AMDGPU_EMIT(selector, adds ? AMDGPU_V_ADDC_CO_U32 : AMDGPU_V_SUBB_CO_U32, left.high,
                           right.high, amdgpu_vcc(selector));
  } else {
    sum.low =
        AMDGPU_EMIT(selector, adds ? AMDGPU_S_ADD_U32 : AMDGPU_S_SUB_U32, left.low, right.low);
    sum.high =
        AMDGPU_EMIT(selector, adds ? AMDGPU_S_ADDC_U32 : AMDGPU_S_SUBB_U32, left.high, right.high);
  }
  return sum;
}

// `addend` is NULL for none.
static void select_wide_product(struct amdgpu_selector *selector, const struct ir_value *value,
                                const struct ir_value *product, const struct ir_value *addend) {
  bool is_signed = product->opcode == IR_MULTIPLY_WIDE_SIGNED;
  struct amdgpu_source left = amdgpu_operand_of(selector, product, 0);
  struct amdgpu_source right = amdgpu_operand_of(selector, product, 1);
  if (amdgpu_suits_scalar_unit(selector, product)) {
    struct amdgpu_source low = amdgpu_integer(selector, IR_MULTIPLY, left, right);
    amdgpu_define_halves(
        selector, value, low,
        amdgpu_integer(selector, is_signed ? IR_MULTIPLY_HIGH_SIGNED : IR_MULTIPLY_HIGH_UNSIGNED,
                       left, right));
    return;
  }
  amdgpu_define(selector, value,
                AMDGPU_EMIT(selector, is_signed ? AMDGPU_V_MAD_I64_I32 : AMDGPU_V_MAD_U64_U32, left,
                            right,
                            addend ? amdgpu_source_of(selector, addend) : amdgpu_wide_constant(0)));
}

// base + (extend(index) << count) is one multiply-add. On GFX9 that saves moving the base's upper
// half, for which the constant bus has no room beside a carry, and CDNA2 runs it at the full rate.
static bool select_scaled_index(struct amdgpu_selector *selector, const struct ir_value *value,
                                const struct ir_value *offset, const struct ir_value *base) {
  enum { LARGEST_INLINE_SHIFT = 6 };
  bool is_fast = selector->target->has_matrix_cores;
  bool is_shifted = offset->opcode == IR_SHIFT_LEFT && ir_is_constant(ir_operand(offset, 1));
  const struct ir_value *index = is_shifted ? ir_operand(offset, 0) : offset;
  uint64_t count = is_shifted ? ir_operand(offset, 1)->attributes.constant : 0;
  if (amdgpu_is_rdna(selector->target) || !ir_is_extension(index) || count > LARGEST_INLINE_SHIFT ||
      amdgpu_is_scalar(selector, offset) || ir_is_constant(base) ||
      !(base->opcode == IR_PHI || selector->places[base->id].whole.size)) {
    return false;
  }
  if (!is_fast && !(is_shifted && amdgpu_is_scalar(selector, base) &&
                    amdgpu_can_fold(selector, offset, IR_SHIFT_LEFT) &&
                    !ir_fits_unsigned(&selector->ranges, offset, 32) && !value->block->loop)) {
    return false;
  }
  amdgpu_define(
      selector, value,
      AMDGPU_EMIT(selector,
                  index->opcode == IR_SIGN_EXTEND ? AMDGPU_V_MAD_I64_I32 : AMDGPU_V_MAD_U64_U32,
                  amdgpu_half_of(selector, index, 0), amdgpu_constant(1U << count),
                  amdgpu_source_of(selector, base)));
  return true;
}

static void select_add_64(struct amdgpu_selector *selector, const struct ir_value *value) {
  for (unsigned index = 0; index < 2 && value->opcode == IR_ADD; index++) {
    const struct ir_value *product = ir_operand(value, index);
    if ((amdgpu_can_fold(selector, product, IR_MULTIPLY_WIDE_SIGNED) ||
         amdgpu_can_fold(selector, product, IR_MULTIPLY_WIDE_UNSIGNED)) &&
        !amdgpu_is_scalar(selector, product)) {
      select_wide_product(selector, value, product, ir_operand(value, 1 - index));
      return;
    }
    if (select_scaled_index(selector, value, product, ir_operand(value, 1 - index))) {
      return;
    }
  }
  struct amdgpu_pair sum =
      amdgpu_carry_chain(selector, value->opcode, amdgpu_pair_of(selector, ir_operand(value, 0)),
                         amdgpu_pair_of(selector, ir_operand(value, 1)));
  amdgpu_define_halves(selector, value, sum.low, sum.high);
}

// Two full-rate instructions cost what one 64-bit shift does, and need no register pair.
static struct amdgpu_pair shift_halves(struct amdgpu_selector *selector, enum ir_opcode opcode,
                                       struct amdgpu_pair source, unsigned count) {
  struct amdgpu_source rest = amdgpu_constant(count % 32);
  struct amdgpu_pair result = {.low = amdgpu_constant(0), .high = amdgpu_constant(0)};
  if (count == 0) {
    return source;
  }
  if (opcode == IR_SHIFT_LEFT && count >= 32) {
    result.high = amdgpu_integer(selector, opcode, source.low, rest);
  } else if (opcode == IR_SHIFT_LEFT) {
    result.high = amdgpu_funnel_shift(selector, source, amdgpu_constant(32 - count));
    result.low = amdgpu_integer(selector, opcode, source.low, rest);
  } else if (count < 32) {
    result.low = amdgpu_funnel_shift(selector, source, rest);
    result.high = amdgpu_integer(selector, opcode, source.high, rest);
  } else {
    result.low = amdgpu_integer(selector, opcode, source.high, rest);
    if (opcode == IR_SHIFT_RIGHT_SIGNED) {
      result.high = amdgpu_integer(selector, opcode, source.high, amdgpu_constant(31));
    }
  }
  return result;
}

static void select_shift_64(struct amdgpu_selector *selector, const struct ir_value *value) {
  const struct long_row *row = &rows[value->opcode];
  struct amdgpu_source count = amdgpu_operand_of(selector, value, 1);
  bool is_scalar = amdgpu_suits_scalar_unit(selector, value);
  const struct ir_value *operand = ir_operand(value, 0);
  if (value->opcode == IR_SHIFT_LEFT && ir_is_extension(operand) && count.constant > 0 &&
      count.constant < 32) {
    struct amdgpu_source index = amdgpu_half_of(selector, operand, 0);
    struct amdgpu_source high = amdgpu_integer(
        selector,
        operand->opcode == IR_SIGN_EXTEND ? IR_SHIFT_RIGHT_SIGNED : IR_SHIFT_RIGHT_UNSIGNED, index,
        amdgpu_constant(32 - count.constant));
    amdgpu_define_halves(selector, value, amdgpu_integer(selector, IR_SHIFT_LEFT, index, count),
                         high);
    return;
  }
  if (amdgpu_is_constant(count) && (!is_scalar || count.constant % 64 >= 32)) {
    struct amdgpu_pair result = shift_halves(
        selector, value->opcode, amdgpu_pair_of(selector, operand), count.constant % 64);
    amdgpu_define_halves(selector, value, result.low, result.high);
    return;
  }
  struct amdgpu_source source = amdgpu_operand_of(selector, value, 0);
  amdgpu_define(selector, value,
                is_scalar ? AMDGPU_EMIT(selector, row->scalar, source, count)
                          : AMDGPU_EMIT(selector, row->vector, count, source));
}

static void select_logic_64(struct amdgpu_selector *selector, const struct ir_value *value) {
  const struct ir_value *left = ir_operand(value, 0);
  const struct ir_value *right = value->operand_count > 1 ? ir_operand(value, 1) : NULL;
  if (amdgpu_suits_scalar_unit(selector, value) && !(right && ir_is_constant(right))) {
    amdgpu_define(
        selector, value,
        AMDGPU_EMIT(selector, rows[value->opcode].scalar, amdgpu_source_of(selector, left),
                    right ? amdgpu_source_of(selector, right) : (struct amdgpu_source){0}));
    return;
  }
  struct amdgpu_pair first = amdgpu_pair_of(selector, left);
  struct amdgpu_pair second = right ? amdgpu_pair_of(selector, right) : (struct amdgpu_pair){0};
  struct amdgpu_source low = amdgpu_integer(selector, value->opcode, first.low, second.low);
  amdgpu_define_halves(selector, value, low,
                       amdgpu_integer(selector, value->opcode, first.high, second.high));
}

void amdgpu_select_long(struct amdgpu_selector *selector, const struct ir_value *value) {
  enum ir_opcode opcode = value->opcode;
  if (opcode == IR_MULTIPLY_WIDE_SIGNED || opcode == IR_MULTIPLY_WIDE_UNSIGNED) {
    select_wide_product(selector, value, value, NULL);
  } else if (opcode == IR_ADD || opcode == IR_SUBTRACT) {
    select_add_64(selector, value);
  } else if (rows[opcode].vector) {
    select_shift_64(selector, value);
  } else {
    REQUIRE(selector->context, rows[opcode].scalar != AMDGPU_INVALID);
    select_logic_64(selector, value);
  }
}
