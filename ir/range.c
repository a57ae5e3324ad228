// Interval arithmetic in both orders, with known zero bits, in one walk over the blocks. A loop's
// phi is bounded only where it shrinks toward zero or counts in one direction, by its start and by
// the test that ends the loop. Like the source language, this assumes that nothing is divided by
// zero.
#include "ir/range.h"

#include "ir/capabilities.h"
#include "ir/opt_passes.h"

__extension__ typedef __int128 wide;

enum { WIDEST_THREAD = 64, MOST_DIMENSIONS = 3, MOST_SEARCHED_GUARDS = 4 };

struct interval {
  wide low;
  wide high;
};

static struct interval whole_order(unsigned bits, bool is_signed) {
  wide half = (wide)1 << (bits - 1);
  return is_signed ? (struct interval){-half, half - 1} : (struct interval){0, 2 * half - 1};
}

static struct interval interval_of(const struct ir_range *range, bool is_signed) {
  return is_signed ? (struct interval){range->signed_minimum, range->signed_maximum}
                   : (struct interval){range->minimum, range->maximum};
}

static struct ir_range any_value(unsigned bits) {
  uint64_t all = low_bits(bits);
  return (struct ir_range){0, all, -(int64_t)(all >> 1) - 1, (int64_t)(all >> 1), all};
}

// Bounds that leave nothing describe code that never runs, and are ignored.
static void restrict_to(struct ir_range *range, bool is_signed, struct interval bounds) {
  struct interval old = interval_of(range, is_signed);
  bounds = (struct interval){MAX(old.low, bounds.low), MIN(old.high, bounds.high)};
  if (bounds.low > bounds.high) {
    return;
  }
  if (is_signed) {
    range->signed_minimum = (int64_t)bounds.low;
    range->signed_maximum = (int64_t)bounds.high;
  } else {
    range->minimum = (uint64_t)bounds.low;
    range->maximum = (uint64_t)bounds.high;
  }
}

static void at_most(struct ir_range *range, uint64_t maximum) {
  restrict_to(range, false, (struct interval){0, maximum});
}

static uint64_t smear(uint64_t number) {
  return number ? UINT64_MAX >> __builtin_clzll(number) : 0;
}

// Lets each kind of knowledge sharpen the others.
static void reconcile(struct ir_range *range, unsigned bits) {
  uint64_t all = low_bits(bits);
  at_most(range, range->possible_ones);
  if ((range->signed_minimum < 0) == (range->signed_maximum < 0)) {
    restrict_to(range, false,
                (struct interval){range->signed_minimum & all, range->signed_maximum & all});
  }
  if (range->minimum >> (bits - 1) == range->maximum >> (bits - 1)) {
    restrict_to(
        range, true,
        (struct interval){sign_extend(range->minimum, bits), sign_extend(range->maximum, bits)});
  }
  range->possible_ones &= smear(range->maximum);
}

struct ir_range ir_range_of(const struct ir_ranges *ranges, const struct ir_value *value) {
  if (ir_is_constant(value)) {
    uint64_t constant = value->attributes.constant;
    int64_t number = sign_extend(constant, value->bits);
    return (struct ir_range){constant, constant, number, number, constant};
  }
  bool is_known = value->id < ranges->count && value->opcode != IR_UNDEFINED;
  return is_known ? ranges->items[value->id] : any_value(value->bits);
}

static struct ir_range operand_range(const struct ir_ranges *ranges, const struct ir_value *value,
                                     uint32_t index) {
  return ir_range_of(ranges, ir_operand(value, index));
}

static unsigned trailing_zeros(const struct ir_range *range) {
  return range->possible_ones ? __builtin_ctzll(range->possible_ones) : 64;
}

// Saturates far outside any width's range.
static wide multiply(wide left, wide right) {
  wide product;
  return __builtin_mul_overflow(left, right, &product) ? (wide)1 << 126 : product;
}

static struct interval combine(enum ir_opcode opcode, struct interval left, struct interval right) {
  if (opcode == IR_ADD) {
    return (struct interval){left.low + right.low, left.high + right.high};
  }
  if (opcode == IR_SUBTRACT) {
    return (struct interval){left.low - right.high, left.high - right.low};
  }
  struct interval result = {multiply(left.low, right.low), multiply(left.low, right.low)};
  const wide others[] = {multiply(left.low, right.high), multiply(left.high, right.low),
                         multiply(left.high, right.high)};
  for (size_t index = 0; index < ARRAY_LENGTH(others); index++) {
    result = (struct interval){MIN(result.low, others[index]), MAX(result.high, others[index])};
  }
  return result;
}

static bool lies_within(struct interval inner, struct interval outer) {
  return inner.low >= outer.low && inner.high <= outer.high;
}

static unsigned wrap_flag(bool is_signed) {
  return is_signed ? IR_NO_SIGNED_WRAP : IR_NO_UNSIGNED_WRAP;
}

// The least and greatest count of a shift.
static struct interval counts_of(const struct ir_range *count, unsigned bits) {
  return count->maximum < bits ? interval_of(count, false) : (struct interval){0, bits - 1};
}

// Of a sum, difference, product or left shift, before it wraps.
static struct interval exact_result(const struct ir_value *value, const struct ir_range *left,
                                    const struct ir_range *right, bool is_signed) {
  struct interval second = interval_of(right, is_signed);
  if (value->opcode == IR_SHIFT_LEFT) {
    second = counts_of(right, value->bits);
    second = (struct interval){(wide)1 << second.low, (wide)1 << second.high};
  }
  return combine(value->opcode, interval_of(left, is_signed), second);
}

unsigned ir_proven_wrap_flags(const struct ir_value *value, const struct ir_range *left,
                              const struct ir_range *right) {
  unsigned flags = 0;
  for (unsigned is_signed = 0; is_signed < 2; is_signed++) {
    if (lies_within(exact_result(value, left, right, is_signed),
                    whole_order(value->bits, is_signed))) {
      flags |= wrap_flag(is_signed);
    }
  }
  return flags;
}

static void bound_arithmetic(const struct ir_value *value, const struct ir_range *left,
                             const struct ir_range *right, struct ir_range *range) {
  for (unsigned is_signed = 0; is_signed < 2; is_signed++) {
    struct interval exact = exact_result(value, left, right, is_signed);
    if (value->flags & wrap_flag(is_signed) ||
        lies_within(exact, whole_order(value->bits, is_signed))) {
      restrict_to(range, is_signed, exact);
    }
  }
  if (value->opcode == IR_SHIFT_LEFT) {
    struct interval counts = counts_of(right, value->bits);
    range->possible_ones &= counts.low == counts.high
                                ? left->possible_ones << counts.low
                                : ~low_bits(trailing_zeros(left) + (unsigned)counts.low);
  } else if (value->opcode == IR_MULTIPLY) {
    range->possible_ones &= ~low_bits(trailing_zeros(left) + trailing_zeros(right));
  } else {
    range->possible_ones &= ~low_bits(MIN(trailing_zeros(left), trailing_zeros(right)));
  }
}

static void bound_right_shift(const struct ir_value *value, const struct ir_range *left,
                              const struct ir_range *right, struct ir_range *range) {
  bool is_signed = value->opcode == IR_SHIFT_RIGHT_SIGNED;
  struct interval counts = counts_of(right, value->bits);
  struct interval from = interval_of(left, is_signed);
  restrict_to(range, is_signed,
              (struct interval){MIN(from.low >> counts.low, from.low >> counts.high),
                                MAX(from.high >> counts.low, from.high >> counts.high)});
  if (from.low >= 0 && counts.low == counts.high) {
    range->possible_ones &= left->possible_ones >> counts.low;
  }
}

static void bound_division(const struct ir_value *value, const struct ir_range *left,
                           const struct ir_range *right, struct ir_range *range) {
  bool is_signed = value->opcode == IR_DIVIDE_SIGNED || value->opcode == IR_REMAINDER_SIGNED;
  struct interval from = interval_of(left, is_signed);
  struct interval by = interval_of(right, is_signed);
  if (value->opcode == IR_REMAINDER_SIGNED || value->opcode == IR_REMAINDER_UNSIGNED) {
    wide limit = MAX(by.high, -by.low) - 1;
    restrict_to(range, is_signed,
                (struct interval){MAX(MIN(from.low, 0), -limit), MIN(MAX(from.high, 0), limit)});
  } else if (by.low >= 0) {
    wide least = MAX(by.low, 1);
    restrict_to(range, is_signed,
                (struct interval){MIN(from.low, 0) / least, MAX(from.high, 0) / least});
  }
}

static void bound_extreme(const struct ir_value *value, const struct ir_range *left,
                          const struct ir_range *right, struct ir_range *range) {
  bool is_signed = value->opcode == IR_MINIMUM_SIGNED || value->opcode == IR_MAXIMUM_SIGNED;
  struct interval first = interval_of(left, is_signed);
  struct interval second = interval_of(right, is_signed);
  restrict_to(range, is_signed,
              value->opcode == IR_MINIMUM_SIGNED || value->opcode == IR_MINIMUM_UNSIGNED
                  ? (struct interval){MIN(first.low, second.low), MIN(first.high, second.high)}
                  : (struct interval){MAX(first.low, second.low), MAX(first.high, second.high)});
}

static void bound_binary(const struct ir_value *value, const struct ir_range *left,
                         const struct ir_range *right, struct ir_range *range) {
  switch (value->opcode) {
  case IR_ADD:
  case IR_SUBTRACT:
  case IR_MULTIPLY:
  case IR_SHIFT_LEFT:
    bound_arithmetic(value, left, right, range);
    break;
  case IR_MULTIPLY_WIDE_SIGNED:
  case IR_MULTIPLY_WIDE_UNSIGNED: {
    bool is_signed = value->opcode == IR_MULTIPLY_WIDE_SIGNED;
    restrict_to(range, is_signed, exact_result(value, left, right, is_signed));
    break;
  }
  case IR_MULTIPLY_HIGH_UNSIGNED:
    if (value->bits <= 32) {
      at_most(range, left->maximum * right->maximum >> value->bits);
    }
    break;
  case IR_DIVIDE_SIGNED:
  case IR_DIVIDE_UNSIGNED:
  case IR_REMAINDER_SIGNED:
  case IR_REMAINDER_UNSIGNED:
    bound_division(value, left, right, range);
    break;
  case IR_MINIMUM_SIGNED:
  case IR_MINIMUM_UNSIGNED:
  case IR_MAXIMUM_SIGNED:
  case IR_MAXIMUM_UNSIGNED:
    bound_extreme(value, left, right, range);
    break;
  case IR_AND:
    range->possible_ones = left->possible_ones & right->possible_ones;
    at_most(range, MIN(left->maximum, right->maximum));
    break;
  case IR_OR:
  case IR_XOR:
    range->possible_ones = left->possible_ones | right->possible_ones;
    break;
  case IR_SHIFT_RIGHT_SIGNED:
  case IR_SHIFT_RIGHT_UNSIGNED:
    bound_right_shift(value, left, right, range);
    break;
  case IR_PACK:
    range->possible_ones = right->possible_ones << 32 | left->possible_ones;
    at_most(range, right->maximum << 32 | left->maximum);
    break;
  default:
    break;
  }
}

static void bound_unary(const struct ir_value *value, const struct ir_range *from,
                        struct ir_range *range) {
  switch (value->opcode) {
  case IR_TRUNCATE:
  case IR_ZERO_EXTEND:
  case IR_SIGN_EXTEND:
    for (unsigned is_signed = 0; is_signed < 2; is_signed++) {
      if (value->opcode != (is_signed ? IR_ZERO_EXTEND : IR_SIGN_EXTEND) &&
          lies_within(interval_of(from, is_signed), whole_order(value->bits, is_signed))) {
        restrict_to(range, is_signed, interval_of(from, is_signed));
      }
    }
    range->possible_ones &=
        value->opcode == IR_SIGN_EXTEND
            ? (uint64_t)sign_extend(from->possible_ones, value->operands[0]->bits)
            : from->possible_ones;
    break;
  case IR_HIGH_HALF:
    restrict_to(range, false, (struct interval){from->minimum >> 32, from->maximum >> 32});
    range->possible_ones = from->possible_ones >> 32;
    break;
  case IR_ABSOLUTE:
    at_most(range, (uint64_t)MAX((wide)from->signed_maximum, -(wide)from->signed_minimum));
    break;
  case IR_COUNT_LEADING_ZEROS:
  case IR_COUNT_TRAILING_ZEROS:
  case IR_COUNT_ONES:
    at_most(range, value->bits);
    break;
  default:
    break;
  }
}

static void bound_source(const struct ir_function *function, const struct ir_value *value,
                         struct ir_range *range) {
  switch (value->opcode) {
  case IR_LOCAL_ID:
  case IR_LOCAL_SIZE:
  case IR_ENQUEUED_LOCAL_SIZE: {
    uint32_t size = function->kernel ? function->kernel->required_size[value->attributes.index] : 0;
    size = size ? size : function->module->capabilities->largest_work_group;
    bool is_id = value->opcode == IR_LOCAL_ID;
    restrict_to(range, false, (struct interval){!is_id, (wide)size - is_id});
    break;
  }
  case IR_OBJECT_ADDRESS:
    if (value->attributes.object->space == IR_SPACE_LOCAL) {
      range->possible_ones &= -(uint64_t)MAX(value->attributes.object->alignment, 1);
    }
    break;
  case IR_LANE_ID:
    at_most(range, WIDEST_THREAD - 1);
    break;
  case IR_WORK_DIMENSIONS:
    at_most(range, MOST_DIMENSIONS);
    break;
  default:
    break;
  }
}

static struct ir_range unite(const struct ir_ranges *ranges, const struct ir_value *value,
                             uint32_t first) {
  struct ir_range range = operand_range(ranges, value, first);
  for (uint32_t index = first + 1; index < value->operand_count; index++) {
    struct ir_range other = operand_range(ranges, value, index);
    range = (struct ir_range){MIN(range.minimum, other.minimum), MAX(range.maximum, other.maximum),
                              MIN(range.signed_minimum, other.signed_minimum),
                              MAX(range.signed_maximum, other.signed_maximum),
                              range.possible_ones | other.possible_ones};
  }
  return range;
}

// A phi that starts at `start` and becomes `next`, itself plus `step`, each time round.
struct counter {
  const struct ir_value *phi;
  const struct ir_value *next;
  const struct ir_block *latch;
  struct ir_range start;
  struct interval step; // signed, and of one sign
};

static bool precedes(const struct ir_value *value, const struct ir_block *header) {
  return !value->block || value->block->index < header->index;
}

// What a test that every trip passes leaves possible of the value that is carried back.
static void apply_guard(const struct ir_ranges *ranges, const struct counter *counter,
                        const struct ir_block *guard, bool is_signed, struct interval *carried) {
  const struct ir_block *header = counter->phi->block;
  int exit_side = ir_exit_side(header->loop, guard);
  const struct ir_value *test = exit_side < 0 ? NULL : ir_operand(guard->last, 0);
  if (!test || test->opcode != (is_signed ? IR_COMPARE_SIGNED : IR_COMPARE_UNSIGNED)) {
    return;
  }
  unsigned side = precedes(ir_operand(test, 0), header);
  const struct ir_value *tested = ir_operand(test, side);
  if ((tested != counter->phi && tested != counter->next) ||
      !precedes(ir_operand(test, !side), header)) {
    return;
  }
  unsigned stays = side ? ir_mirror_relation(test->attributes.index) : test->attributes.index;
  stays = exit_side ? stays : ir_invert_relation(test->opcode, stays);
  struct ir_range limit_range = operand_range(ranges, test, !side);
  struct interval limit = interval_of(&limit_range, is_signed);
  struct interval step = tested == counter->phi ? counter->step : (struct interval){0, 0};
  bool is_strict = !(stays & IR_EQUAL);
  if (!(stays & IR_GREATER) && counter->step.low >= 0) {
    carried->high = MIN(carried->high, limit.high - is_strict + step.high);
  } else if (!(stays & IR_LESS) && counter->step.low < 0) {
    carried->low = MAX(carried->low, limit.low + is_strict + step.low);
  }
}

static void bound_counter(const struct ir_ranges *ranges, const struct counter *counter,
                          bool is_signed, struct ir_range *range) {
  const struct ir_block *header = counter->phi->block;
  struct interval order = whole_order(counter->phi->bits, is_signed);
  struct interval carried = order;
  const struct ir_block *guard = counter->latch;
  for (unsigned count = 0; count < MOST_SEARCHED_GUARDS && guard != header; count++) {
    apply_guard(ranges, counter, guard, is_signed, &carried);
    guard = guard->dominator;
  }
  apply_guard(ranges, counter, header, is_signed, &carried);
  bool ascends = counter->step.low >= 0;
  struct interval bounds = interval_of(&counter->start, is_signed);
  if (ascends) {
    bounds.high = MAX(bounds.high, carried.high);
  } else {
    bounds.low = MIN(bounds.low, carried.low);
  }
  bool is_promised = counter->next->flags & wrap_flag(is_signed) && (is_signed || ascends);
  if (is_promised || lies_within(combine(IR_ADD, bounds, counter->step), order)) {
    restrict_to(range, is_signed, bounds);
  }
}

// Whether `next` lies between zero and `value`, if that is not negative.
static bool shrinks(const struct ir_value *next, const struct ir_value *value) {
  bool divides = next->opcode == IR_DIVIDE_SIGNED && ir_is_constant(ir_operand(next, 1)) &&
                 sign_extend(ir_operand(next, 1)->attributes.constant, next->bits) > 0;
  return (divides || next->opcode == IR_SHIFT_RIGHT_SIGNED ||
          next->opcode == IR_SHIFT_RIGHT_UNSIGNED) &&
         ir_operand(next, 0) == value;
}

static void bound_carried(const struct ir_ranges *ranges, const struct ir_value *phi,
                          struct ir_range *range) {
  const struct ir_block *header = phi->block;
  if (phi->operand_count != 2) {
    return;
  }
  unsigned back = header->predecessors.items[1]->index >= header->index;
  const struct ir_value *next = ir_operand(phi, back);
  if (shrinks(next, phi)) {
    struct ir_range start = operand_range(ranges, phi, !back);
    if (start.signed_minimum >= 0) {
      at_most(range, start.maximum);
    }
  }
  if (next->opcode != IR_ADD) {
    return;
  }
  unsigned side = ir_operand(next, 0) == phi;
  if (ir_operand(next, !side) != phi || !precedes(ir_operand(next, side), header)) {
    return;
  }
  struct ir_range step = operand_range(ranges, next, side);
  struct counter counter = {.phi = phi,
                            .next = next,
                            .latch = header->predecessors.items[back],
                            .start = operand_range(ranges, phi, !back),
                            .step = interval_of(&step, true)};
  range->possible_ones &= ~low_bits(MIN(trailing_zeros(&counter.start), trailing_zeros(&step)));
  if (counter.step.low >= 0 || counter.step.high <= 0) {
    bound_counter(ranges, &counter, false, range);
    bound_counter(ranges, &counter, true, range);
  }
}

static struct ir_range find_range(const struct ir_ranges *ranges,
                                  const struct ir_function *function,
                                  const struct ir_value *value) {
  struct ir_range range = any_value(value->bits);
  if (value->bits <= 1 || ir_has_property(value, IR_FLOAT | IR_READS | IR_CONVERGENT)) {
    return range;
  }
  if (value->opcode == IR_PHI && ir_is_loop_header(value->block)) {
    bound_carried(ranges, value, &range);
  } else if (value->opcode == IR_PHI || value->opcode == IR_SELECT) {
    return unite(ranges, value, value->opcode == IR_SELECT);
  } else if (value->operand_count == 0) {
    bound_source(function, value, &range);
  } else {
    struct ir_range left = operand_range(ranges, value, 0);
    if (value->operand_count == 1) {
      bound_unary(value, &left, &range);
    } else {
      struct ir_range right = operand_range(ranges, value, 1);
      bound_binary(value, &left, &right, &range);
    }
  }
  reconcile(&range, value->bits);
  return range;
}

struct ir_ranges ir_analyze_ranges(const struct ir_function *function, struct arena *arena) {
  struct ir_ranges ranges = {
      .items = arena_allocate_uncleared(arena, function->value_count * sizeof(struct ir_range)),
      .count = function->value_count};
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      ranges.items[value->id] = find_range(&ranges, function, value);
    }
  }
  return ranges;
}
