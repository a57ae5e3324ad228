// Uses range analysis: decides comparisons, finds alignments, drops masks that change nothing,
// makes signed operations unsigned, and does 64-bit arithmetic in 32 bits where its result fits or
// only its low half is used. Ranges are looked up by the operands as they were before this pass.
#include "ir/opt_passes.h"
#include "ir/range.h"

struct narrowing {
  struct ir_function *function;
  struct ir_ranges ranges;
  bool *uses_high_half;      // by id
  ir_value_vector phi_pairs; // each old one, then its narrow one
};

static struct ir_range range_before(const struct narrowing *narrowing, const struct ir_value *value,
                                    uint32_t index) {
  return ir_range_of(&narrowing->ranges, value->operands[index]);
}

// Whether the result's low half depends on the operands' low halves alone.
static bool is_modular(const struct ir_value *value) {
  switch (value->opcode) {
  case IR_ADD:
  case IR_SUBTRACT:
  case IR_MULTIPLY:
  case IR_AND:
  case IR_OR:
  case IR_XOR:
  case IR_NOT:
  case IR_SELECT:
  case IR_PHI:
    return value->bits == 64;
  case IR_SHIFT_LEFT:
    return value->bits == 64 && ir_is_constant(value->operands[1]) &&
           value->operands[1]->attributes.constant < 32;
  default:
    return false;
  }
}

static void note_uses(struct narrowing *narrowing, struct ir_value *value) {
  for (uint32_t index = 0; index < value->operand_count; index++) {
    value->operands[index] = ir_operand(value, index);
  }
  if (value->opcode == IR_TRUNCATE ||
      (is_modular(value) && !narrowing->uses_high_half[value->id])) {
    return;
  }
  for (uint32_t index = 0; index < value->operand_count; index++) {
    narrowing->uses_high_half[value->operands[index]->id] = true;
  }
}

static void find_high_uses(struct narrowing *narrowing) {
  const struct ir_function *function = narrowing->function;
  VECTOR_EACH (loop, &function->loops) {
    IR_EACH_PHI (phi, (*loop)->header) {
      narrowing->uses_high_half[phi->id] = true;
      note_uses(narrowing, phi);
    }
  }
  for (uint32_t index = function->blocks.count; index-- > 0;) {
    IR_EACH_INSTRUCTION_BACKWARD (value, function->blocks.items[index]) {
      note_uses(narrowing, value);
    }
  }
}

static struct ir_value *low_half(struct ir_builder *builder, struct ir_value *value) {
  return value->bits == 64 ? ir_convert(builder, IR_TRUNCATE, 32, value) : value;
}

// The same operation on the operands' low halves.
static struct ir_value *on_low_halves(struct ir_builder *builder, const struct ir_value *value,
                                      enum ir_opcode opcode, unsigned bits, unsigned flags) {
  struct ir_value *operands[3];
  for (uint32_t index = 0; index < value->operand_count; index++) {
    operands[index] = low_half(builder, ir_operand(value, index));
  }
  return ir_build(builder, &(struct ir_value){.opcode = opcode,
                                              .bits = bits,
                                              .flags = flags,
                                              .attributes = value->attributes,
                                              .operands = operands,
                                              .operand_count = value->operand_count});
}

static bool fits(const struct narrowing *narrowing, const struct ir_value *value, bool is_signed) {
  return (is_signed ? ir_fits_signed : ir_fits_unsigned)(&narrowing->ranges, value, 32);
}

static bool operands_fit(const struct narrowing *narrowing, const struct ir_value *value,
                         bool is_signed) {
  for (uint32_t index = 0; index < value->operand_count; index++) {
    if (value->operands[index]->bits == 64 && !fits(narrowing, value->operands[index], is_signed)) {
      return false;
    }
  }
  return true;
}

static struct ir_value *extend(struct ir_builder *builder, struct ir_value *value, bool is_signed) {
  return ir_convert(builder, is_signed ? IR_SIGN_EXTEND : IR_ZERO_EXTEND, 64, value);
}

static bool can_wrap(enum ir_opcode opcode) {
  return opcode == IR_ADD || opcode == IR_SUBTRACT || opcode == IR_MULTIPLY ||
         opcode == IR_SHIFT_LEFT;
}

static struct ir_value *narrow_modular(struct narrowing *narrowing, struct ir_builder *builder,
                                       struct ir_value *value) {
  bool is_signed = !fits(narrowing, value, false);
  bool is_exact = fits(narrowing, value, is_signed);
  if (!is_exact && narrowing->uses_high_half[value->id]) {
    return NULL;
  }
  if (value->opcode == IR_PHI) {
    struct ir_value *phi = ir_phi(builder, value->block, 32);
    VECTOR_PUSH(&narrowing->function->context->scratch, &narrowing->phi_pairs, value);
    VECTOR_PUSH(&narrowing->function->context->scratch, &narrowing->phi_pairs, phi);
    builder->next = ir_first_after_phis(value->block);
    return extend(builder, phi, is_signed && is_exact);
  }
  unsigned flags = 0;
  if (can_wrap(value->opcode) && is_exact && operands_fit(narrowing, value, is_signed)) {
    flags = is_signed ? IR_NO_SIGNED_WRAP : IR_NO_UNSIGNED_WRAP;
  }
  return extend(builder, on_low_halves(builder, value, value->opcode, 32, flags),
                is_signed && is_exact);
}

// Where the operands must fit, in the order that the operation reads them in.
static struct ir_value *narrow_operands(const struct narrowing *narrowing,
                                        struct ir_builder *builder, const struct ir_value *value) {
  enum ir_opcode opcode = value->opcode;
  if (!value->operand_count || value->operands[0]->bits != 64 || !ir_has_property(value, IR_PURE) ||
      ir_has_property(value, IR_FLOAT)) {
    return NULL;
  }
  bool are_unsigned = operands_fit(narrowing, value, false);
  bool are_signed = operands_fit(narrowing, value, true);
  if (!are_unsigned && !are_signed) {
    return NULL;
  }
  switch (opcode) {
  case IR_MULTIPLY:
    return on_low_halves(builder, value,
                         are_unsigned ? IR_MULTIPLY_WIDE_UNSIGNED : IR_MULTIPLY_WIDE_SIGNED, 64, 0);
  case IR_COMPARE_SIGNED:
  case IR_COMPARE_UNSIGNED:
    return on_low_halves(builder, value, are_signed ? opcode : IR_COMPARE_UNSIGNED, 1, 0);
  case IR_SIGNED_TO_FLOAT:
  case IR_UNSIGNED_TO_FLOAT:
    return are_unsigned || opcode == IR_SIGNED_TO_FLOAT
               ? on_low_halves(builder, value, are_unsigned ? IR_UNSIGNED_TO_FLOAT : opcode,
                               value->bits, 0)
               : NULL;
  case IR_SHIFT_RIGHT_SIGNED:
  case IR_SHIFT_RIGHT_UNSIGNED:
    are_signed &= range_before(narrowing, value, 1).maximum < 32;
    are_unsigned &= range_before(narrowing, value, 1).maximum < 32;
    break;
  case IR_DIVIDE_SIGNED:
  case IR_REMAINDER_SIGNED:
    are_signed &= range_before(narrowing, value, 0).signed_minimum > INT32_MIN ||
                  range_before(narrowing, value, 1).signed_minimum >= 0;
    break;
  case IR_DIVIDE_UNSIGNED:
  case IR_REMAINDER_UNSIGNED:
  case IR_MINIMUM_SIGNED:
  case IR_MINIMUM_UNSIGNED:
  case IR_MAXIMUM_SIGNED:
  case IR_MAXIMUM_UNSIGNED:
    break;
  default:
    return NULL;
  }
  bool is_signed = opcode == IR_SHIFT_RIGHT_SIGNED || opcode == IR_DIVIDE_SIGNED ||
                   opcode == IR_REMAINDER_SIGNED || opcode == IR_MINIMUM_SIGNED ||
                   opcode == IR_MAXIMUM_SIGNED;
  return (is_signed ? are_signed : are_unsigned)
             ? extend(builder, on_low_halves(builder, value, opcode, 32, 0), is_signed)
             : NULL;
}

// The outcomes that comparing the first two operands may have.
static unsigned possible_outcomes(const struct narrowing *narrowing, const struct ir_value *value,
                                  bool is_signed) {
  struct ir_range left = range_before(narrowing, value, 0);
  struct ir_range right = range_before(narrowing, value, 1);
  bool are_apart = left.minimum > right.maximum || right.minimum > left.maximum ||
                   left.signed_minimum > right.signed_maximum ||
                   right.signed_minimum > left.signed_maximum;
  bool may_be_less =
      is_signed ? left.signed_minimum < right.signed_maximum : left.minimum < right.maximum;
  bool may_be_greater =
      is_signed ? left.signed_maximum > right.signed_minimum : left.maximum > right.minimum;
  return (are_apart ? 0 : IR_EQUAL) | (may_be_less ? IR_LESS : 0) |
         (may_be_greater ? IR_GREATER : 0);
}

// A constant or an operand that the value always equals, or NULL.
static struct ir_value *decide(const struct narrowing *narrowing, const struct ir_value *value) {
  struct ir_range range = ir_range_of(&narrowing->ranges, value);
  if (range.minimum == range.maximum) {
    return ir_constant(narrowing->function, value->bits, range.minimum);
  }
  enum ir_opcode opcode = value->opcode;
  switch (opcode) {
  case IR_COMPARE_SIGNED:
  case IR_COMPARE_UNSIGNED: {
    unsigned possible = possible_outcomes(narrowing, value, opcode == IR_COMPARE_SIGNED);
    unsigned taken = possible & value->attributes.index;
    return taken && taken != possible ? NULL : ir_constant(narrowing->function, 1, taken != 0);
  }
  case IR_MINIMUM_SIGNED:
  case IR_MINIMUM_UNSIGNED:
  case IR_MAXIMUM_SIGNED:
  case IR_MAXIMUM_UNSIGNED: {
    unsigned possible = possible_outcomes(
        narrowing, value, opcode == IR_MINIMUM_SIGNED || opcode == IR_MAXIMUM_SIGNED);
    bool is_minimum = opcode == IR_MINIMUM_SIGNED || opcode == IR_MINIMUM_UNSIGNED;
    return (possible & IR_NOT_EQUAL) == IR_NOT_EQUAL
               ? NULL
               : ir_operand(value, is_minimum == ((possible & IR_GREATER) != 0));
  }
  case IR_REMAINDER_UNSIGNED:
    return possible_outcomes(narrowing, value, false) == IR_LESS ? ir_operand(value, 0) : NULL;
  case IR_AND:
    return ir_is_constant(value->operands[1]) && !(range_before(narrowing, value, 0).possible_ones &
                                                   ~value->operands[1]->attributes.constant)
               ? ir_operand(value, 0)
               : NULL;
  case IR_ABSOLUTE:
    return range_before(narrowing, value, 0).signed_minimum >= 0 ? ir_operand(value, 0) : NULL;
  default:
    return NULL;
  }
}

static enum ir_opcode unsigned_form(const struct narrowing *narrowing,
                                    const struct ir_value *value) {
  static const uint8_t forms[IR_OPCODE_COUNT] = {
      [IR_DIVIDE_SIGNED] = IR_DIVIDE_UNSIGNED,
      [IR_REMAINDER_SIGNED] = IR_REMAINDER_UNSIGNED,
      [IR_SHIFT_RIGHT_SIGNED] = IR_SHIFT_RIGHT_UNSIGNED,
      [IR_SIGN_EXTEND] = IR_ZERO_EXTEND,
  };
  if (!forms[value->opcode] || range_before(narrowing, value, 0).signed_minimum < 0) {
    return value->opcode;
  }
  bool divides = value->opcode == IR_DIVIDE_SIGNED || value->opcode == IR_REMAINDER_SIGNED;
  return divides && range_before(narrowing, value, 1).signed_minimum < 0 ? value->opcode
                                                                         : forms[value->opcode];
}

static bool apply_to(struct narrowing *narrowing, struct ir_value *value) {
  enum ir_opcode opcode = value->opcode;
  value->opcode = unsigned_form(narrowing, value);
  struct ir_builder builder = ir_builder_before(narrowing->function, value);
  struct ir_value *better = decide(narrowing, value);
  if (!better && is_modular(value)) {
    better = narrow_modular(narrowing, &builder, value);
  }
  better = better ? better : narrow_operands(narrowing, &builder, value);
  if (better) {
    ir_replace(value, better);
    return true;
  }
  if (can_wrap(opcode)) {
    struct ir_range left = range_before(narrowing, value, 0);
    struct ir_range right = range_before(narrowing, value, 1);
    value->flags |= ir_proven_wrap_flags(value, &left, &right);
  }
  return value->opcode != opcode;
}

static void raise_alignment(const struct narrowing *narrowing, struct ir_value *access) {
  enum { WIDEST_ACCESS = 16 };
  uint64_t ones =
      range_before(narrowing, access, 0).possible_ones | access->attributes.offset | WIDEST_ACCESS;
  access->attributes.alignment = MAX(access->attributes.alignment, ones & -ones);
}

static void fill_phi(struct ir_function *function, const struct ir_value *old,
                     struct ir_value *phi) {
  for (uint32_t index = 0; index < old->operand_count; index++) {
    struct ir_builder builder =
        ir_builder_before(function, phi->block->predecessors.items[index]->last);
    ir_add_phi_operand(function, phi, low_half(&builder, ir_operand(old, index)));
  }
}

bool ir_apply_ranges(struct ir_function *function) {
  struct arena *scratch = &function->context->scratch;
  struct narrowing narrowing = {
      .function = function,
      .ranges = ir_analyze_ranges(function, scratch),
      .uses_high_half = ARENA_ARRAY(scratch, bool, function->value_count),
  };
  find_high_uses(&narrowing);
  bool has_changed = false;
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (value->id < narrowing.ranges.count &&
          (ir_has_property(value, IR_PURE) || value->opcode == IR_PHI)) {
        has_changed |= apply_to(&narrowing, value);
      } else if (ir_is_access(value)) {
        raise_alignment(&narrowing, value);
      }
    }
  }
  for (uint32_t index = 0; index < narrowing.phi_pairs.count; index += 2) {
    fill_phi(function, narrowing.phi_pairs.items[index], narrowing.phi_pairs.items[index + 1]);
  }
  return has_changed;
}
