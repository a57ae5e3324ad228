// Integer arithmetic on 32 bits, and logic that treats the halves of 64 alike.
#include "backend/amdgpu/selector.h"
#include "ir/control_flow.h"

static const struct integer_row {
  uint16_t scalar; // AMDGPU_INVALID where there is none
  uint16_t vector;
  bool takes_count_first; // the vector instructions
  bool clamps;
} rows[IR_OPCODE_COUNT] = {
    [IR_ADD] = {.scalar = AMDGPU_S_ADD_I32, .vector = AMDGPU_V_ADD_U32},
    [IR_SUBTRACT] = {.scalar = AMDGPU_S_SUB_I32, .vector = AMDGPU_V_SUB_U32},
    [IR_MULTIPLY] = {.scalar = AMDGPU_S_MUL_I32, .vector = AMDGPU_V_MUL_LO_U32},
    [IR_MULTIPLY_HIGH_SIGNED] = {.scalar = AMDGPU_S_MUL_HI_I32, .vector = AMDGPU_V_MUL_HI_I32},
    [IR_MULTIPLY_HIGH_UNSIGNED] = {.scalar = AMDGPU_S_MUL_HI_U32, .vector = AMDGPU_V_MUL_HI_U32},
    [IR_ADD_SATURATE_SIGNED] = {.vector = AMDGPU_V_ADD_I32, .clamps = true},
    [IR_ADD_SATURATE_UNSIGNED] = {.vector = AMDGPU_V_ADD_U32, .clamps = true},
    [IR_SUBTRACT_SATURATE_SIGNED] = {.vector = AMDGPU_V_SUB_I32, .clamps = true},
    [IR_SUBTRACT_SATURATE_UNSIGNED] = {.vector = AMDGPU_V_SUB_U32, .clamps = true},
    [IR_MINIMUM_SIGNED] = {.scalar = AMDGPU_S_MIN_I32, .vector = AMDGPU_V_MIN_I32},
    [IR_MINIMUM_UNSIGNED] = {.scalar = AMDGPU_S_MIN_U32, .vector = AMDGPU_V_MIN_U32},
    [IR_MAXIMUM_SIGNED] = {.scalar = AMDGPU_S_MAX_I32, .vector = AMDGPU_V_MAX_I32},
    [IR_MAXIMUM_UNSIGNED] = {.scalar = AMDGPU_S_MAX_U32, .vector = AMDGPU_V_MAX_U32},
    [IR_AND] = {.scalar = AMDGPU_S_AND_B32, .vector = AMDGPU_V_AND_B32},
    [IR_OR] = {.scalar = AMDGPU_S_OR_B32, .vector = AMDGPU_V_OR_B32},
    [IR_XOR] = {.scalar = AMDGPU_S_XOR_B32, .vector = AMDGPU_V_XOR_B32},
    [IR_NOT] = {.scalar = AMDGPU_S_NOT_B32, .vector = AMDGPU_V_NOT_B32},
    [IR_SHIFT_LEFT] = {.scalar = AMDGPU_S_LSHL_B32,
                       .vector = AMDGPU_V_LSHLREV_B32,
                       .takes_count_first = true},
    [IR_SHIFT_RIGHT_SIGNED] = {.scalar = AMDGPU_S_ASHR_I32,
                               .vector = AMDGPU_V_ASHRREV_I32,
                               .takes_count_first = true},
    [IR_SHIFT_RIGHT_UNSIGNED] = {.scalar = AMDGPU_S_LSHR_B32,
                                 .vector = AMDGPU_V_LSHRREV_B32,
                                 .takes_count_first = true},
    // These two give -1 for zero.
    [IR_COUNT_LEADING_ZEROS] = {.scalar = AMDGPU_S_FLBIT_I32_B32, .vector = AMDGPU_V_FFBH_U32},
    [IR_COUNT_TRAILING_ZEROS] = {.scalar = AMDGPU_S_FF1_I32_B32, .vector = AMDGPU_V_FFBL_B32},
    [IR_COUNT_ONES] = {.scalar = AMDGPU_S_BCNT1_I32_B32, .vector = AMDGPU_V_BCNT_U32_B32},
    [IR_REVERSE_BITS] = {.scalar = AMDGPU_S_BREV_B32, .vector = AMDGPU_V_BFREV_B32},
};

// outer(inner(a, b), c) as one vector instruction with sources a, b, c.
static const struct fusion {
  uint8_t outer;
  uint8_t inner;
  uint16_t opcode;
} fusions[] = {
    {IR_ADD, IR_SHIFT_LEFT, AMDGPU_V_LSHL_ADD_U32},
    {IR_ADD, IR_XOR, AMDGPU_V_XAD_U32},
    {IR_ADD, IR_ADD, AMDGPU_V_ADD3_U32},
    {IR_ADD, IR_COUNT_ONES, AMDGPU_V_BCNT_U32_B32},
    {IR_SHIFT_LEFT, IR_ADD, AMDGPU_V_ADD_LSHL_U32},
    {IR_OR, IR_SHIFT_LEFT, AMDGPU_V_LSHL_OR_B32},
    {IR_OR, IR_AND, AMDGPU_V_AND_OR_B32},
    {IR_OR, IR_OR, AMDGPU_V_OR3_B32},
    {IR_XOR, IR_XOR, AMDGPU_V_XOR3_B32},
    {IR_MINIMUM_SIGNED, IR_MAXIMUM_SIGNED, AMDGPU_V_MAXMIN_I32},
    {IR_MINIMUM_UNSIGNED, IR_MAXIMUM_UNSIGNED, AMDGPU_V_MAXMIN_U32},
    {IR_MAXIMUM_SIGNED, IR_MINIMUM_SIGNED, AMDGPU_V_MINMAX_I32},
    {IR_MAXIMUM_UNSIGNED, IR_MINIMUM_UNSIGNED, AMDGPU_V_MINMAX_U32},
    {IR_MINIMUM_SIGNED, IR_MINIMUM_SIGNED, AMDGPU_V_MIN3_I32},
    {IR_MINIMUM_UNSIGNED, IR_MINIMUM_UNSIGNED, AMDGPU_V_MIN3_U32},
    {IR_MAXIMUM_SIGNED, IR_MAXIMUM_SIGNED, AMDGPU_V_MAX3_I32},
    {IR_MAXIMUM_UNSIGNED, IR_MAXIMUM_UNSIGNED, AMDGPU_V_MAX3_U32},
};

void amdgpu_describe_integers(uint8_t *widths) {
  for (unsigned opcode = 0; opcode < IR_OPCODE_COUNT; opcode++) {
    widths[opcode] |= rows[opcode].vector ? 32 : 0;
  }
  amdgpu_describe_longs(widths);
  widths[IR_ABSOLUTE] = widths[IR_FUNNEL_SHIFT_RIGHT] = widths[IR_REVERSE_BYTES] = 32;
}

enum amdgpu_opcode amdgpu_integer_opcode(enum ir_opcode opcode) {
  return rows[opcode].vector;
}

// Halves of 64-bit values are often constants that the IR never saw.
static struct amdgpu_source fold_identity(enum ir_opcode opcode, struct amdgpu_source other,
                                          struct amdgpu_source constant) {
  bool is_ones = amdgpu_is_constant(constant) && constant.constant == UINT32_MAX;
  if (opcode == IR_AND ? amdgpu_is_zero(constant) : opcode == IR_OR && is_ones) {
    return constant;
  }
  bool keeps_other =
      opcode == IR_ADD || opcode == IR_OR || opcode == IR_XOR || rows[opcode].takes_count_first;
  if (opcode == IR_AND ? is_ones : keeps_other && amdgpu_is_zero(constant)) {
    return other;
  }
  return (struct amdgpu_source){0};
}

struct amdgpu_source amdgpu_integer(struct amdgpu_selector *selector, enum ir_opcode opcode,
                                    struct amdgpu_source left, struct amdgpu_source right) {
  const struct integer_row *row = &rows[opcode];
  REQUIRE(selector->context, row->vector != AMDGPU_INVALID);
  struct amdgpu_source folded = fold_identity(opcode, left, right);
  if (!folded.size && (ir_opcodes[opcode].properties & IR_COMMUTES)) {
    folded = fold_identity(opcode, right, left);
  }
  if (folded.size) {
    return folded;
  }
  if (row->scalar && !amdgpu_in_vgprs(selector, left) && !amdgpu_in_vgprs(selector, right)) {
    return AMDGPU_EMIT(selector, row->scalar, left, right);
  }
  if (row->takes_count_first) {
    return AMDGPU_EMIT(selector, row->vector, right, left);
  }
  return amdgpu_emit(selector,
                     &(struct amdgpu_operation){
                         .opcode = row->vector,
                         .sources = {left, opcode == IR_COUNT_ONES ? amdgpu_constant(0) : right},
                         .details.flags = row->clamps ? AMDGPU_CLAMP : 0});
}

struct amdgpu_source amdgpu_bit_field(struct amdgpu_selector *selector, struct amdgpu_source source,
                                      unsigned offset, unsigned width, bool is_signed) {
  if (offset + width >= 32) {
    return amdgpu_integer(selector, is_signed ? IR_SHIFT_RIGHT_SIGNED : IR_SHIFT_RIGHT_UNSIGNED,
                          source, amdgpu_constant(offset));
  }
  if (offset == 0 && !is_signed) {
    return amdgpu_integer(selector, IR_AND, source, amdgpu_constant(low_bits(width)));
  }
  if (amdgpu_in_vgprs(selector, source)) {
    return AMDGPU_EMIT(selector, is_signed ? AMDGPU_V_BFE_I32 : AMDGPU_V_BFE_U32, source,
                       amdgpu_constant(offset), amdgpu_constant(width));
  }
  return AMDGPU_EMIT(selector, is_signed ? AMDGPU_S_BFE_I32 : AMDGPU_S_BFE_U32, source,
                     amdgpu_constant(width << 16 | offset));
}

struct amdgpu_source amdgpu_funnel_shift(struct amdgpu_selector *selector, struct amdgpu_pair pair,
                                         struct amdgpu_source count) {
  if (amdgpu_is_constant(count) && (amdgpu_is_zero(pair.high) || amdgpu_is_zero(pair.low)) &&
      count.constant % 32 != 0) {
    return amdgpu_is_zero(pair.high)
               ? amdgpu_integer(selector, IR_SHIFT_RIGHT_UNSIGNED, pair.low, count)
               : amdgpu_integer(selector, IR_SHIFT_LEFT, pair.high,
                                amdgpu_constant(32 - count.constant % 32));
  }
  if (amdgpu_in_vgprs(selector, pair.low) || amdgpu_in_vgprs(selector, pair.high) ||
      amdgpu_in_vgprs(selector, count)) {
    return AMDGPU_EMIT(selector, AMDGPU_V_ALIGNBIT_B32, pair.high, pair.low, count);
  }
  count = amdgpu_is_constant(count) ? amdgpu_constant(count.constant % 32)
                                    : amdgpu_integer(selector, IR_AND, count, amdgpu_constant(31));
  struct amdgpu_source halves[] = {pair.low, pair.high};
  struct amdgpu_source both = amdgpu_collect(selector, AMDGPU_SCALAR_FILE, halves, 2);
  amdgpu_split(selector, AMDGPU_EMIT(selector, AMDGPU_S_LSHR_B64, both, count), halves, 2);
  return halves[0];
}

// The 24-bit multiply-add that can do a product, which is four times as fast as a 32-bit multiply.
static enum amdgpu_opcode short_multiply_add(struct amdgpu_selector *selector,
                                             const struct ir_value *product) {
  const struct ir_value *left = ir_operand(product, 0);
  const struct ir_value *right = ir_operand(product, 1);
  const struct ir_ranges *ranges = &selector->ranges;
  if (product->flags & IR_UNSIGNED_24 ||
      (ir_fits_unsigned(ranges, left, 24) && ir_fits_unsigned(ranges, right, 24))) {
    return AMDGPU_V_MAD_U32_U24;
  }
  return product->flags & IR_SIGNED_24 ||
                 (ir_fits_signed(ranges, left, 24) && ir_fits_signed(ranges, right, 24))
             ? AMDGPU_V_MAD_I32_I24
             : AMDGPU_INVALID;
}

static bool define_if_it_fits(struct amdgpu_selector *selector, const struct ir_value *value,
                              enum amdgpu_opcode opcode, const struct ir_value *first,
                              const struct ir_value *second, const struct ir_value *third) {
  struct amdgpu_operation operation = {
      .opcode = opcode,
      .sources = {amdgpu_source_of(selector, first), amdgpu_source_of(selector, second),
                  third ? amdgpu_source_of(selector, third) : (struct amdgpu_source){0}}};
  if (!amdgpu_fit_constant_bus(selector, operation.sources)) {
    return false;
  }
  amdgpu_define(selector, value, amdgpu_emit(selector, &operation));
  return true;
}

// Takes each bit from `ones` or `zeros`, as it is in `mask`.
struct bit_choice {
  const struct ir_value *mask;
  const struct ir_value *ones;
  const struct ir_value *zeros;
};

// Finds ((a ^ b) & mask) ^ b, (a & mask) | (b & ~mask), b & ~mask or a | ~mask.
static struct bit_choice find_bit_choice(struct amdgpu_selector *selector, enum ir_opcode opcode,
                                         const struct ir_value *inner,
                                         const struct ir_value *rest) {
  static const struct ir_value none = {.opcode = IR_CONSTANT, .bits = 64};
  static const struct ir_value all = {
      .opcode = IR_CONSTANT, .bits = 64, .attributes.constant = UINT64_MAX};
  if (inner->opcode == IR_NOT && opcode != IR_XOR && !amdgpu_is_scalar(selector, inner)) {
    return (struct bit_choice){.mask = ir_operand(inner, 0),
                               .ones = opcode == IR_AND ? &none : rest,
                               .zeros = opcode == IR_AND ? rest : &all};
  }
  for (unsigned index = 0;
       index < 2 && opcode != IR_AND && amdgpu_can_fold(selector, inner, IR_AND); index++) {
    const struct ir_value *first = ir_operand(inner, index);
    const struct ir_value *second = ir_operand(inner, 1 - index);
    if (opcode == IR_XOR && ir_other_operand(first, IR_XOR, rest)) {
      return (struct bit_choice){
          .mask = second, .ones = ir_other_operand(first, IR_XOR, rest), .zeros = rest};
    }
    if (ir_is_constant(first) && rest->opcode == IR_AND &&
        ir_equals_constant(ir_operand(rest, 1), ~first->attributes.constant)) {
      return (struct bit_choice){.mask = first, .ones = second, .zeros = ir_operand(rest, 0)};
    }
    if (first->opcode == IR_NOT && ir_other_operand(rest, IR_AND, ir_operand(first, 0))) {
      return (struct bit_choice){.mask = ir_operand(first, 0),
                                 .ones = ir_other_operand(rest, IR_AND, ir_operand(first, 0)),
                                 .zeros = second};
    }
  }
  return (struct bit_choice){0};
}

static bool select_bit_choice(struct amdgpu_selector *selector, const struct ir_value *value) {
  if (value->opcode < IR_AND || value->opcode > IR_XOR ||
      amdgpu_suits_scalar_unit(selector, value)) {
    return false;
  }
  struct bit_choice choice = {0};
  for (unsigned index = 0; index < 2 && !choice.mask; index++) {
    choice = find_bit_choice(selector, value->opcode, ir_operand(value, index),
                             ir_operand(value, 1 - index));
  }
  if (!choice.mask) {
    return false;
  }
  struct amdgpu_source halves[2];
  for (unsigned half = 0; half < amdgpu_size_of(selector, value); half++) {
    struct amdgpu_source mask = amdgpu_half_of(selector, choice.mask, half);
    struct amdgpu_source ones = amdgpu_half_of(selector, choice.ones, half);
    struct amdgpu_source zeros = amdgpu_half_of(selector, choice.zeros, half);
    halves[half] = amdgpu_is_zero(mask) ? zeros
                   : amdgpu_is_same(mask, amdgpu_constant(UINT32_MAX))
                       ? ones
                       : AMDGPU_EMIT(selector, AMDGPU_V_BFI_B32, mask, ones, zeros);
  }
  amdgpu_define_dwords(selector, value, halves);
  return true;
}

// min(max(x, low), high) is a median where the bounds are in order, and so is max(min(x, high),
// low).
static enum amdgpu_opcode median_for(struct amdgpu_selector *selector, const struct ir_value *value,
                                     const struct ir_value *inner, const struct ir_value *rest) {
  bool is_signed = value->opcode == IR_MINIMUM_SIGNED || value->opcode == IR_MAXIMUM_SIGNED;
  enum ir_opcode minimum = is_signed ? IR_MINIMUM_SIGNED : IR_MINIMUM_UNSIGNED;
  enum ir_opcode maximum = is_signed ? IR_MAXIMUM_SIGNED : IR_MAXIMUM_UNSIGNED;
  bool ends_with_minimum = value->opcode == minimum && inner->opcode == maximum;
  if (!ends_with_minimum && !(value->opcode == maximum && inner->opcode == minimum)) {
    return AMDGPU_INVALID;
  }
  struct ir_range low =
      ir_range_of(&selector->ranges, ends_with_minimum ? ir_operand(inner, 1) : rest);
  struct ir_range high =
      ir_range_of(&selector->ranges, ends_with_minimum ? rest : ir_operand(inner, 1));
  if (is_signed) {
    return low.signed_maximum <= high.signed_minimum ? AMDGPU_V_MED3_I32 : AMDGPU_INVALID;
  }
  return low.maximum <= high.minimum ? AMDGPU_V_MED3_U32 : AMDGPU_INVALID;
}

static bool select_fused(struct amdgpu_selector *selector, const struct ir_value *value,
                         const struct ir_value *inner, const struct ir_value *rest) {
  if (!amdgpu_can_fold(selector, inner, inner->opcode)) {
    return false;
  }
  enum amdgpu_opcode opcode = AMDGPU_INVALID;
  if (value->opcode == IR_ADD && inner->opcode == IR_MULTIPLY) {
    opcode = short_multiply_add(selector, inner);
  }
  for (size_t index = 0; index < ARRAY_LENGTH(fusions); index++) {
    if (fusions[index].outer == value->opcode && fusions[index].inner == inner->opcode &&
        amdgpu_offers(selector->target, fusions[index].opcode)) {
      opcode = fusions[index].opcode;
    }
  }
  if (opcode == AMDGPU_INVALID) {
    opcode = median_for(selector, value, inner, rest);
  }
  if (opcode == AMDGPU_INVALID) {
    return false;
  }
  return inner->operand_count == 1
             ? define_if_it_fits(selector, value, opcode, ir_operand(inner, 0), rest, NULL)
             : define_if_it_fits(selector, value, opcode, ir_operand(inner, 0),
                                 ir_operand(inner, 1), rest);
}

// (x >> a) & mask, or (x << a) >> b.
static bool select_bit_field(struct amdgpu_selector *selector, const struct ir_value *value) {
  const struct ir_value *inner = ir_operand(value, 0);
  bool masks = value->opcode == IR_AND;
  bool masks_signed = masks && inner->opcode == IR_SHIFT_RIGHT_SIGNED;
  if (!ir_is_constant(ir_operand(value, 1)) ||
      (inner->opcode != (masks ? IR_SHIFT_RIGHT_UNSIGNED : IR_SHIFT_LEFT) && !masks_signed) ||
      !ir_is_constant(ir_operand(inner, 1))) {
    return false;
  }
  uint64_t outer = ir_operand(value, 1)->attributes.constant;
  unsigned count = ir_operand(inner, 1)->attributes.constant % 32;
  if ((masks ? !is_power_of_two(outer + 1) : outer % 32 < count) ||
      (masks_signed && outer << count > UINT32_MAX)) {
    return false;
  }
  amdgpu_define(selector, value,
                amdgpu_bit_field(selector, amdgpu_operand_of(selector, inner, 0),
                                 masks ? count : outer % 32 - count,
                                 masks ? (unsigned)__builtin_popcountll(outer) : 32 - outer % 32,
                                 value->opcode == IR_SHIFT_RIGHT_SIGNED));
  return true;
}

// A product by 2^a + 2^b or 2^a - 1 takes two instructions at most, where a multiply costs four.
static bool select_small_product(struct amdgpu_selector *selector, const struct ir_value *value) {
  uint32_t factor = ir_operand(value, 1)->attributes.constant;
  if (!ir_is_constant(ir_operand(value, 1)) || factor < 3 || selector->target->has_matrix_cores) {
    return false;
  }
  struct amdgpu_source source = amdgpu_operand_of(selector, value, 0);
  struct amdgpu_source top = amdgpu_constant(floor_log2(factor));
  if (__builtin_popcount(factor) == 2) {
    struct amdgpu_source low =
        amdgpu_integer(selector, IR_SHIFT_LEFT, source, amdgpu_constant(__builtin_ctz(factor)));
    amdgpu_define(selector, value, AMDGPU_EMIT(selector, AMDGPU_V_LSHL_ADD_U32, source, top, low));
  } else if (factor < INT32_MAX && is_power_of_two(factor + 1)) {
    struct amdgpu_source high =
        amdgpu_integer(selector, IR_SHIFT_LEFT, source, amdgpu_constant(top.constant + 1));
    amdgpu_define(selector, value, amdgpu_integer(selector, IR_SUBTRACT, high, source));
  } else {
    return false;
  }
  return true;
}

// (index + base + addend) * factor.
struct stride {
  const struct ir_value *index;
  const struct ir_value *base; // may be NULL
  const struct ir_value *factor;
  uint32_t addend;
};

static const struct ir_value *without_addend(const struct ir_value *value, uint32_t *addend) {
  if (value->opcode != IR_ADD || !ir_is_constant(ir_operand(value, 1))) {
    return value;
  }
  *addend += ir_operand(value, 1)->attributes.constant;
  return ir_operand(value, 0);
}

static struct stride stride_of(struct amdgpu_selector *selector, const struct ir_value *product) {
  unsigned side = amdgpu_is_scalar(selector, ir_operand(product, 0));
  struct stride stride = {.factor = ir_operand(product, 1 - side)};
  const struct ir_value *sum = without_addend(ir_operand(product, side), &stride.addend);
  stride.index = sum;
  if (sum->opcode == IR_ADD) {
    side = !ir_operand(sum, 0)->is_divergent;
    stride.index = without_addend(ir_operand(sum, side), &stride.addend);
    stride.base = without_addend(ir_operand(sum, 1 - side), &stride.addend);
  }
  return stride;
}

// The rows of a matrix: (x + b) * y is (x + a) * y, which is at hand, plus (b - a) * y.
static bool select_neighbouring_product(struct amdgpu_selector *selector,
                                        const struct ir_value *value) {
  enum { LIFETIME = 64 };
  struct stride own = stride_of(selector, value);
  if (!amdgpu_is_scalar(selector, own.factor) || selector->target->has_matrix_cores) {
    return false;
  }
  const struct ir_value **slot =
      &selector->products[selector->product_count % ARRAY_LENGTH(selector->products)];
  for (size_t index = 0; index < ARRAY_LENGTH(selector->products); index++) {
    const struct ir_value *earlier = selector->products[index];
    struct stride other = earlier ? stride_of(selector, earlier) : (struct stride){0};
    if (other.index == own.index && other.base == own.base && other.factor == own.factor &&
        earlier->block->loop == value->block->loop &&
        selector->position - selector->places[earlier->id].position <= LIFETIME &&
        ir_dominates(earlier->block, value->block)) {
      struct amdgpu_source step = amdgpu_source_of(selector, own.factor);
      uint32_t distance = own.addend - other.addend;
      step = amdgpu_is_constant(step) ? amdgpu_constant(step.constant * distance)
             : distance == 1
                 ? step
                 : amdgpu_integer(selector, IR_MULTIPLY, step, amdgpu_constant(distance));
      amdgpu_define(selector, value,
                    amdgpu_integer(selector, IR_ADD, amdgpu_source_of(selector, earlier), step));
      selector->products[index] = value;
      return true;
    }
  }
  *slot = value;
  selector->product_count++;
  return false;
}

// (x << 1 to 4) + y, x & ~y, x | ~y and x ^ ~y.
static bool select_scalar_fused(struct amdgpu_selector *selector, const struct ir_value *value,
                                const struct ir_value *inner, const struct ir_value *rest) {
  static const uint16_t inverting[IR_OPCODE_COUNT] = {
      [IR_AND] = AMDGPU_S_ANDN2_B32, [IR_OR] = AMDGPU_S_ORN2_B32, [IR_XOR] = AMDGPU_S_XNOR_B32};
  if (inverting[value->opcode] && inner->opcode == IR_NOT &&
      amdgpu_suits_scalar_unit(selector, inner)) {
    amdgpu_define(selector, value,
                  AMDGPU_EMIT(selector, inverting[value->opcode], amdgpu_source_of(selector, rest),
                              amdgpu_operand_of(selector, inner, 0)));
    return true;
  }
  if (value->opcode != IR_ADD || !amdgpu_can_fold(selector, inner, IR_SHIFT_LEFT) ||
      !amdgpu_suits_scalar_unit(selector, inner) || !ir_is_constant(ir_operand(inner, 1)) ||
      ir_operand(inner, 1)->attributes.constant - 1 >= 4) {
    return false;
  }
  amdgpu_define(
      selector, value,
      AMDGPU_EMIT(selector, AMDGPU_S_LSHL1_ADD_U32 + ir_operand(inner, 1)->attributes.constant - 1,
                  amdgpu_operand_of(selector, inner, 0), amdgpu_source_of(selector, rest)));
  return true;
}

static bool select_pattern(struct amdgpu_selector *selector, const struct ir_value *value) {
  enum ir_opcode opcode = value->opcode;
  const struct ir_value *left = ir_operand(value, 0);
  const struct ir_value *right = ir_operand(value, 1);
  if ((opcode == IR_AND || opcode == IR_SHIFT_RIGHT_SIGNED || opcode == IR_SHIFT_RIGHT_UNSIGNED) &&
      select_bit_field(selector, value)) {
    return true;
  }
  if (amdgpu_suits_scalar_unit(selector, value)) {
    return select_scalar_fused(selector, value, left, right) ||
           select_scalar_fused(selector, value, right, left);
  }
  if (opcode == IR_MULTIPLY) {
    enum amdgpu_opcode fused = short_multiply_add(selector, value);
    return fused ? define_if_it_fits(selector, value,
                                     fused == AMDGPU_V_MAD_U32_U24 ? AMDGPU_V_MUL_U32_U24
                                                                   : AMDGPU_V_MUL_I32_I24,
                                     left, right, NULL)
                 : select_small_product(selector, value) ||
                       select_neighbouring_product(selector, value);
  }
  return select_fused(selector, value, left, right) ||
         (ir_has_property(value, IR_COMMUTES) && select_fused(selector, value, right, left));
}

static struct amdgpu_source select_32(struct amdgpu_selector *selector,
                                      const struct ir_value *value) {
  struct amdgpu_source first = amdgpu_operand_of(selector, value, 0);
  struct amdgpu_source second =
      value->operand_count > 1 ? amdgpu_operand_of(selector, value, 1) : (struct amdgpu_source){0};
  switch (value->opcode) {
  case IR_ABSOLUTE:
    if (!amdgpu_in_vgprs(selector, first)) {
      return AMDGPU_EMIT(selector, AMDGPU_S_ABS_I32, first);
    }
    return amdgpu_integer(selector, IR_MAXIMUM_SIGNED, first,
                          amdgpu_integer(selector, IR_SUBTRACT, amdgpu_constant(0), first));
  case IR_FUNNEL_SHIFT_RIGHT:
    return amdgpu_funnel_shift(selector, (struct amdgpu_pair){.low = second, .high = first},
                               amdgpu_operand_of(selector, value, 2));
  case IR_REVERSE_BYTES:
    return AMDGPU_EMIT(selector, AMDGPU_V_PERM_B32, amdgpu_constant(0), first,
                       amdgpu_constant(0x00010203));
  case IR_COUNT_LEADING_ZEROS:
  case IR_COUNT_TRAILING_ZEROS: {
    struct amdgpu_source count = amdgpu_integer(selector, value->opcode, first, second);
    bool may_be_zero = ir_range_of(&selector->ranges, ir_operand(value, 0)).minimum == 0;
    return may_be_zero ? amdgpu_integer(selector, IR_MINIMUM_UNSIGNED, count, amdgpu_constant(32))
                       : count;
  }
  default:
    return amdgpu_integer(selector, value->opcode, first, second);
  }
}

void amdgpu_select_integer(struct amdgpu_selector *selector, const struct ir_value *value) {
  if (amdgpu_select_bytes(selector, value) || select_bit_choice(selector, value)) {
    return;
  }
  if (value->bits != 64) {
    REQUIRE(selector->context, value->bits == 32);
    if (value->operand_count != 2 || !select_pattern(selector, value)) {
      amdgpu_define(selector, value, select_32(selector, value));
    }
  } else {
    amdgpu_select_long(selector, value);
  }
}
