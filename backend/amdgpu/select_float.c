// Float arithmetic, all of which is the vector unit's. Kernels run outside IEEE mode, where
// minimum and maximum ignore any NaN.
#include "backend/amdgpu/selector.h"

#include <math.h>

#define ALL_WIDTHS(name) {AMDGPU_V_##name##_F16, AMDGPU_V_##name##_F32, AMDGPU_V_##name##_F64}

// By the operand's bits / 32.
static const uint16_t rows[IR_OPCODE_COUNT][3] = {
    [IR_FLOAT_ADD] = ALL_WIDTHS(ADD),
    [IR_FLOAT_MULTIPLY] = ALL_WIDTHS(MUL),
    [IR_FUSED_MULTIPLY_ADD] = ALL_WIDTHS(FMA),
    [IR_FLOAT_MINIMUM] = ALL_WIDTHS(MIN),
    [IR_FLOAT_MAXIMUM] = ALL_WIDTHS(MAX),
    [IR_ROUND_DOWN] = ALL_WIDTHS(FLOOR),
    [IR_ROUND_UP] = ALL_WIDTHS(CEIL),
    [IR_ROUND_TO_ZERO] = ALL_WIDTHS(TRUNC),
    [IR_ROUND_TO_EVEN] = ALL_WIDTHS(RNDNE),
    [IR_SCALE] = {[1] = AMDGPU_V_LDEXP_F32, AMDGPU_V_LDEXP_F64},
    [IR_MANTISSA] = {[1] = AMDGPU_V_FREXP_MANT_F32, AMDGPU_V_FREXP_MANT_F64},
    [IR_EXPONENT] = {[1] = AMDGPU_V_FREXP_EXP_I32_F32, AMDGPU_V_FREXP_EXP_I32_F64},
    [IR_ESTIMATE_RECIPROCAL] = {[1] = AMDGPU_V_RCP_F32, AMDGPU_V_RCP_F64},
    [IR_ESTIMATE_SQUARE_ROOT] = {[1] = AMDGPU_V_SQRT_F32},
    [IR_ESTIMATE_RECIPROCAL_ROOT] = {[1] = AMDGPU_V_RSQ_F32},
    [IR_ESTIMATE_EXP2] = {[1] = AMDGPU_V_EXP_F32},
    [IR_ESTIMATE_LOG2] = {[1] = AMDGPU_V_LOG_F32},
    [IR_ESTIMATE_SINE] = {[1] = AMDGPU_V_SIN_F32},
    [IR_ESTIMATE_COSINE] = {[1] = AMDGPU_V_COS_F32},
};

void amdgpu_describe_floats(uint8_t *widths) {
  for (unsigned opcode = 0; opcode < IR_OPCODE_COUNT; opcode++) {
    for (unsigned column = 0; column < 3; column++) {
      widths[opcode] |= rows[opcode][column] ? 16 << column : 0;
    }
  }
  widths[IR_ESTIMATE_RECIPROCAL] = 32; // the double one only starts a division
  widths[IR_FLOAT_NEGATE] = widths[IR_FLOAT_ABSOLUTE] = 16 | 32 | 64;
  widths[IR_FLOAT_DIVIDE] = 32 | 64;
  widths[IR_SQUARE_ROOT] = 64;
}

enum amdgpu_opcode amdgpu_float_opcode(enum ir_opcode opcode) {
  return rows[opcode][1];
}

static struct amdgpu_source float_constant(unsigned bits, double constant) {
  return bits == 64 ? amdgpu_wide_constant(double_to_bits(constant))
                    : amdgpu_constant(float_to_bits((float)constant));
}

static struct amdgpu_source negated(struct amdgpu_source source) {
  source.modifiers ^= AMDGPU_NEGATE;
  return source;
}

struct amdgpu_source amdgpu_float_source(struct amdgpu_selector *selector,
                                         const struct ir_value *value) {
  unsigned modifiers = 0;
  for (;; value = ir_operand(value, 0)) {
    if (value->opcode == IR_FLOAT_ABSOLUTE) {
      modifiers |= AMDGPU_ABSOLUTE;
    } else if (value->opcode != IR_FLOAT_NEGATE) {
      break;
    } else if (!(modifiers & AMDGPU_ABSOLUTE)) {
      modifiers ^= AMDGPU_NEGATE;
    }
  }
  struct amdgpu_source source = amdgpu_source_of(selector, value);
  source.modifiers = modifiers;
  return source;
}

static void select_sign(struct amdgpu_selector *selector, const struct ir_value *value) {
  bool is_double = value->bits == 64;
  const struct ir_value *operand = ir_operand(value, 0);
  uint32_t sign = 1U << ((value->bits - 1) % 32);
  struct amdgpu_source top = amdgpu_half_of(selector, operand, is_double);
  top = value->opcode == IR_FLOAT_NEGATE
            ? amdgpu_integer(selector, IR_XOR, top, amdgpu_constant(sign))
            : amdgpu_integer(selector, IR_AND, top, amdgpu_constant(sign - 1));
  if (is_double) {
    amdgpu_define_halves(selector, value, amdgpu_half_of(selector, operand, 0), top);
  } else {
    amdgpu_define(selector, value, top);
  }
}

// Newton's method, on operands that v_div_scale has moved away from the ends of the range.
// v_div_fmas undoes the scaling, and v_div_fixup supplies the special cases.
static struct amdgpu_source divide(struct amdgpu_selector *selector, unsigned bits,
                                   struct amdgpu_source numerator,
                                   struct amdgpu_source denominator) {
  bool is_double = bits == 64;
  enum amdgpu_opcode scale = is_double ? AMDGPU_V_DIV_SCALE_F64 : AMDGPU_V_DIV_SCALE_F32;
  enum amdgpu_opcode fma = rows[IR_FUSED_MULTIPLY_ADD][bits / 32];
  struct amdgpu_source bottom = AMDGPU_EMIT(selector, scale, denominator, denominator, numerator);
  struct amdgpu_source top = AMDGPU_EMIT(selector, scale, numerator, denominator, numerator);
  struct amdgpu_source reciprocal =
      AMDGPU_EMIT(selector, rows[IR_ESTIMATE_RECIPROCAL][bits / 32], bottom);
  for (unsigned step = 0; step < (is_double ? 2U : 1U); step++) {
    struct amdgpu_source error =
        AMDGPU_EMIT(selector, fma, negated(bottom), reciprocal, float_constant(bits, 1));
    reciprocal = AMDGPU_EMIT(selector, fma, error, reciprocal, reciprocal);
  }
  struct amdgpu_source quotient =
      AMDGPU_EMIT(selector, rows[IR_FLOAT_MULTIPLY][bits / 32], top, reciprocal);
  struct amdgpu_source remainder = AMDGPU_EMIT(selector, fma, negated(bottom), quotient, top);
  if (!is_double) {
    quotient = AMDGPU_EMIT(selector, fma, remainder, reciprocal, quotient);
    remainder = AMDGPU_EMIT(selector, fma, negated(bottom), quotient, top);
  }
  quotient = AMDGPU_EMIT(selector, is_double ? AMDGPU_V_DIV_FMAS_F64 : AMDGPU_V_DIV_FMAS_F32,
                         remainder, reciprocal, quotient, amdgpu_vcc(selector));
  return AMDGPU_EMIT(selector, is_double ? AMDGPU_V_DIV_FIXUP_F64 : AMDGPU_V_DIV_FIXUP_F32,
                     quotient, denominator, numerator);
}

static struct amdgpu_source scale_where(struct amdgpu_selector *selector,
                                        struct amdgpu_source source, struct amdgpu_source mask,
                                        int32_t exponent) {
  return AMDGPU_EMIT(selector, AMDGPU_V_LDEXP_F64, source,
                     AMDGPU_EMIT(selector, AMDGPU_V_CNDMASK_B32, amdgpu_constant(0),
                                 amdgpu_constant(exponent), mask));
}

// Goldschmidt's iteration refines the root and half its reciprocal together, and two exact
// residuals round the root. Tiny operands are scaled up so that the residuals do not underflow.
static void select_double_root(struct amdgpu_selector *selector, const struct ir_value *value) {
  enum { ZEROS_AND_PLUS_INFINITY = 1 << 5 | 1 << 6 | 1 << 9 }; // classes of v_cmp_class
  enum amdgpu_opcode fma = AMDGPU_V_FMA_F64;
  struct amdgpu_source half = float_constant(64, 0.5);
  struct amdgpu_source square = amdgpu_float_source(selector, ir_operand(value, 0));
  struct amdgpu_source is_tiny =
      AMDGPU_EMIT(selector, AMDGPU_V_CMP_LT_F64, square, float_constant(64, 0x1p-767));
  square = scale_where(selector, square, is_tiny, 256);

  struct amdgpu_source estimate = AMDGPU_EMIT(selector, AMDGPU_V_RSQ_F64, square);
  struct amdgpu_source root = AMDGPU_EMIT(selector, AMDGPU_V_MUL_F64, square, estimate);
  struct amdgpu_source slope = AMDGPU_EMIT(selector, AMDGPU_V_MUL_F64, estimate, half);
  struct amdgpu_source error = AMDGPU_EMIT(selector, fma, negated(slope), root, half);
  root = AMDGPU_EMIT(selector, fma, root, error, root);
  slope = AMDGPU_EMIT(selector, fma, slope, error, slope);
  for (unsigned step = 0; step < 2; step++) {
    struct amdgpu_source residual = AMDGPU_EMIT(selector, fma, negated(root), root, square);
    root = AMDGPU_EMIT(selector, fma, residual, slope, root);
  }
  root = scale_where(selector, root, is_tiny, -128);

  AMDGPU_EMIT_TO(selector, amdgpu_vcc(selector), AMDGPU_V_CMP_CLASS_F64, square,
                 amdgpu_constant(ZEROS_AND_PLUS_INFINITY));
  struct amdgpu_source halves[2];
  for (unsigned index = 0; index < 2; index++) {
    halves[index] = AMDGPU_EMIT(selector, AMDGPU_V_CNDMASK_B32, amdgpu_part(root, index, 1),
                                amdgpu_part(square, index, 1), amdgpu_vcc(selector));
  }
  amdgpu_define_halves(selector, value, halves[0], halves[1]);
}

// v_mad always flushes denormals. It is worth having where only it has a 32-bit encoding, v_mac.
static enum amdgpu_opcode multiply_add(const struct amdgpu_selector *selector, unsigned bits) {
  return bits == 32 && selector->kernel->hsa->denormals_32 == HSA_DENORMALS_FLUSH &&
                 !amdgpu_offers(selector->target, AMDGPU_V_FMAC_F32)
             ? AMDGPU_V_MAD_F32
             : rows[IR_FUSED_MULTIPLY_ADD][bits / 32];
}

// Turns an add of a product, or of a negated one, into a fused multiply-add.
static bool contract(struct amdgpu_selector *selector, const struct ir_value *value,
                     struct amdgpu_operation *operation) {
  for (unsigned index = 0; index < 2 && (value->flags & IR_CONTRACT); index++) {
    const struct ir_value *product = ir_operand(value, index);
    bool is_negated = amdgpu_can_fold(selector, product, IR_FLOAT_NEGATE);
    product = is_negated ? ir_operand(product, 0) : product;
    if (amdgpu_can_fold(selector, product, IR_FLOAT_MULTIPLY) && (product->flags & IR_CONTRACT)) {
      struct amdgpu_source factor = amdgpu_float_source(selector, ir_operand(product, 0));
      operation->opcode = multiply_add(selector, value->bits);
      operation->sources[2] = operation->sources[1 - index];
      operation->sources[1] = amdgpu_float_source(selector, ir_operand(product, 1));
      operation->sources[0] = is_negated ? negated(factor) : factor;
      return true;
    }
  }
  return false;
}

// A subtraction has a 32-bit encoding, where a negated source does not.
static void prefer_subtraction(unsigned bits, struct amdgpu_operation *operation) {
  struct amdgpu_source first = operation->sources[0];
  struct amdgpu_source second = operation->sources[1];
  if (bits < 64 && (first.modifiers ^ second.modifiers) == AMDGPU_NEGATE) {
    bool is_first = first.modifiers & AMDGPU_NEGATE;
    operation->opcode = bits == 32 ? AMDGPU_V_SUB_F32 : AMDGPU_V_SUB_F16;
    operation->sources[0] = is_first ? second : first;
    operation->sources[1] = negated(is_first ? first : second);
  }
}

// min(max(x, low), high) with constant bounds is a median, which also takes NaN to `low`.
// Two of the same kind are one instruction too.
static void fuse_bounds(struct amdgpu_selector *selector, const struct ir_value *value,
                        struct amdgpu_operation *operation) {
  bool is_minimum = value->opcode == IR_FLOAT_MINIMUM;
  enum ir_opcode opposite = is_minimum ? IR_FLOAT_MAXIMUM : IR_FLOAT_MINIMUM;
  unsigned side = !amdgpu_can_fold(selector, ir_operand(value, 0), value->opcode) &&
                  !amdgpu_can_fold(selector, ir_operand(value, 0), opposite);
  const struct ir_value *inner = ir_operand(value, side);
  const struct ir_value *high = ir_operand(value, 1 - side);
  bool is_opposite = amdgpu_can_fold(selector, inner, opposite);
  if (amdgpu_can_fold(selector, inner, value->opcode)) {
    operation->opcode = is_minimum ? AMDGPU_V_MIN3_F32 : AMDGPU_V_MAX3_F32;
  } else if (is_opposite && is_minimum && ir_is_constant(high) &&
             ir_is_constant(ir_operand(inner, 1)) &&
             float_from_bits(ir_operand(inner, 1)->attributes.constant) <
                 float_from_bits(high->attributes.constant)) {
    operation->opcode = AMDGPU_V_MED3_F32;
  } else if (is_opposite && amdgpu_offers(selector->target, AMDGPU_V_MAXMIN_F32)) {
    operation->opcode = is_minimum ? AMDGPU_V_MAXMIN_F32 : AMDGPU_V_MINMAX_F32;
  } else {
    return;
  }
  operation->sources[2] = operation->sources[1 - side];
  operation->sources[0] = amdgpu_float_source(selector, ir_operand(inner, 0));
  operation->sources[1] = amdgpu_float_source(selector, ir_operand(inner, 1));
}

static struct amdgpu_source select_arithmetic(struct amdgpu_selector *selector,
                                              const struct ir_value *value) {
  unsigned bits = ir_operand(value, 0)->bits;
  struct amdgpu_operation operation = {.opcode = rows[value->opcode][bits / 32]};
  struct amdgpu_source *sources = operation.sources;
  for (uint32_t index = 0; index < value->operand_count; index++) {
    bool is_exponent = value->opcode == IR_SCALE && index == 1;
    sources[index] = is_exponent ? amdgpu_operand_of(selector, value, index)
                                 : amdgpu_float_source(selector, ir_operand(value, index));
  }
  switch (value->opcode) {
  case IR_FLOAT_DIVIDE:
    // Its residuals may be denormal even where the operands and the quotient are not.
    if (bits == 32) {
      selector->kernel->hsa->denormals_32 = HSA_DENORMALS_KEEP;
    }
    // The carry of v_div_scale takes the bits that would ask for an absolute value.
    for (unsigned index = 0; index < 2; index++) {
      sources[index] = sources[index].modifiers & AMDGPU_ABSOLUTE
                           ? amdgpu_operand_of(selector, value, index)
                           : sources[index];
    }
    return divide(selector, bits, sources[0], sources[1]);
  case IR_FUSED_MULTIPLY_ADD:
    if (value->flags & IR_RELAXED) {
      operation.opcode = multiply_add(selector, bits);
    }
    break;
  case IR_FLOAT_ADD:
    if (!contract(selector, value, &operation)) {
      prefer_subtraction(bits, &operation);
    }
    break;
  case IR_FLOAT_MINIMUM:
  case IR_FLOAT_MAXIMUM:
    if (bits == 32) {
      fuse_bounds(selector, value, &operation);
    }
    break;
  case IR_ESTIMATE_SINE:
  case IR_ESTIMATE_COSINE:
    // The hardware takes turns, and only up to 256 of them.
    sources[0] = AMDGPU_EMIT(
        selector, AMDGPU_V_FRACT_F32,
        AMDGPU_EMIT(selector, AMDGPU_V_MUL_F32, float_constant(32, 0.5 / M_PI), sources[0]));
    break;
  default:
    break;
  }
  REQUIRE(selector->context, operation.opcode != AMDGPU_INVALID);
  return amdgpu_emit(selector, &operation);
}

void amdgpu_select_float(struct amdgpu_selector *selector, const struct ir_value *value) {
  if (value->opcode == IR_FLOAT_NEGATE || value->opcode == IR_FLOAT_ABSOLUTE) {
    select_sign(selector, value);
  } else if (value->opcode == IR_SQUARE_ROOT) {
    REQUIRE(selector->context, value->bits == 64);
    select_double_root(selector, value);
  } else {
    amdgpu_define(selector, value, select_arithmetic(selector, value));
  }
}
