// Every arithmetic operation at every width, lowered for the least target and for one that lacks
// only that operation, against the host's result.
#include "ir/fold.h"
#include "ir/signature.h"
#include "utests/ir/lowered.h"
#include "utests/suite.h"

#include <math.h>

enum { RANDOM_CASES = 4000 };

static bool is_estimate(enum ir_opcode opcode) {
  return opcode >= IR_ESTIMATE_RECIPROCAL && opcode <= IR_ESTIMATE_COSINE;
}

static bool reads_float(const struct ir_value *value, uint32_t index) {
  return ir_has_property(value, IR_FLOAT) || (value->opcode == IR_SCALE && index == 0);
}

static bool gives_float(const struct ir_value *value) {
  switch (value->opcode) {
  case IR_SIGNED_TO_FLOAT:
  case IR_UNSIGNED_TO_FLOAT:
    return true;
  case IR_FLOAT_TO_SIGNED:
  case IR_FLOAT_TO_UNSIGNED:
    return false;
  default:
    return reads_float(value, 0) && ir_fixed_bits(value) < 0;
  }
}

// Whether the IR says what the result is.
static bool is_defined(const struct ir_value *value, unsigned bits, const uint64_t *operands) {
  double number = reads_float(value, 0) ? ir_decode_float(bits, operands[0]) : 0;
  switch (value->opcode) {
  case IR_DIVIDE_SIGNED:
  case IR_DIVIDE_UNSIGNED:
  case IR_REMAINDER_SIGNED:
  case IR_REMAINDER_UNSIGNED:
    return operands[1] != 0;
  case IR_FLOAT_TO_SIGNED:
    return value->bits == 32 ||
           (number >= -ldexp(1, value->bits - 1) && number < ldexp(1, value->bits - 1));
  case IR_FLOAT_TO_UNSIGNED:
    return value->bits == 32 || (number > -1 && number < ldexp(1, value->bits));
  case IR_FLOAT_MINIMUM:
  case IR_FLOAT_MAXIMUM:
    return number != 0 || ir_decode_float(bits, operands[1]) != 0;
  default:
    return true;
  }
}

static uint64_t random_operand(uint64_t *state, const struct ir_value *value, uint32_t index,
                               unsigned bits) {
  if (value->opcode == IR_SCALE && index == 1) {
    return (next_random(state) % 4400 - 2200) >> next_random(state) % 5 & UINT32_MAX;
  }
  return reads_float(value, index) ? random_float(state, bits) : random_integer(state, bits);
}

static void try_operands(struct lowered *lowered, const struct ir_value *model,
                         const unsigned *widths) {
  uint64_t edges[2][MOST_EDGES] = {0};
  unsigned counts[2] = {1, 1};
  for (uint32_t index = 0; index < MIN(model->operand_count, 2); index++) {
    counts[index] =
        (reads_float(model, index) ? float_edges : integer_edges)(widths[index], edges[index]);
  }
  uint64_t state = model->opcode;
  unsigned pairs = counts[0] * counts[1];
  for (unsigned trial = 0; trial < pairs + RANDOM_CASES; trial++) {
    uint64_t operands[IR_MOST_FOLDED_OPERANDS] = {0};
    for (uint32_t index = 0; index < model->operand_count; index++) {
      operands[index] = random_operand(&state, model, index, widths[index]);
    }
    if (trial < pairs) {
      operands[0] = edges[0][trial % counts[0]];
      operands[1] = edges[1][trial / counts[0]];
    }
    if (is_defined(model, widths[0], operands)) {
      compare_lowered(lowered, operands);
    }
  }
}

static void check_operation(const struct ir_value *model, unsigned source_bits) {
  unsigned widths[IR_MOST_FOLDED_OPERANDS];
  for (uint32_t index = 0; index < IR_MOST_FOLDED_OPERANDS; index++) {
    widths[index] = ir_operand_bits(model, index) ? ir_operand_bits(model, index) : source_bits;
  }
  const char *relation = ir_word(ir_index_words(model->opcode), model->attributes.index);
  struct ir_capabilities nearly_full =
      capabilities_without((enum ir_opcode[]){model->opcode, IR_CONSTANT});
  const struct ir_capabilities *targets[] = {minimal_capabilities(), &nearly_full};
  for (size_t target = 0; target < ARRAY_LENGTH(targets); target++) {
    struct lowered *lowered =
        create_lowered(targets[target],
                       "function @f {\n"
                       "  %%a = parameter.%u index=0\n"
                       "  %%b = parameter.%u index=1\n"
                       "  %%c = parameter.%u index=2\n"
                       "  %%r = %s.%u %s %.*s\n"
                       "  return %%r\n"
                       "}",
                       widths[0], widths[1], widths[2], ir_opcodes[model->opcode].name, model->bits,
                       relation ? relation : "", 3 * model->operand_count, "%a %b %c");
    lowered->has_float_result = gives_float(model);
    if (!is_estimate(model->opcode)) {
      try_operands(lowered, model, widths);
    }
    destroy_lowered(lowered);
  }
}

static bool is_well_formed(const struct ir_value *model, unsigned source_bits) {
  if ((reads_float(model, 0) && source_bits < 16) || (gives_float(model) && model->bits < 16) ||
      (ir_fixed_bits(model) < 0 ? model->bits == 1 : ir_fixed_bits(model) != model->bits)) {
    return false;
  }
  switch (model->opcode) {
  case IR_TRUNCATE:
    return model->bits < source_bits;
  case IR_ZERO_EXTEND:
  case IR_SIGN_EXTEND:
    return model->bits > source_bits;
  case IR_FLOAT_CONVERT:
    return model->bits != source_bits;
  default:
    return ir_operand_bits(model, 0) == 0 || ir_operand_bits(model, 0) == source_bits;
  }
}

START_TEST(an_operation_keeps_its_meaning) {
  struct ir_value model = {.opcode = _i, .operand_count = ir_opcodes[_i].operand_count};
  unsigned relations = model.opcode == IR_COMPARE_FLOAT ? 16 : ir_index_words(_i).count ? 8 : 1;
  unsigned forms = 0;
  for (unsigned bits = 1; bits <= 64; bits = MAX(2 * bits, 8)) {
    for (unsigned source_bits = 8; source_bits <= 64; source_bits *= 2) {
      model.bits = bits;
      for (unsigned relation = 0; relation < relations; relation++) {
        model.attributes.index = relation;
        if (is_well_formed(&model, source_bits)) {
          check_operation(&model, source_bits);
          forms++;
        }
      }
    }
  }
  ck_assert(forms > 0 || model.opcode == IR_SELECT);
}
END_TEST

START_TEST(constant_counts_keep_their_meaning) {
  unsigned bits = 8U << _i;
  uint64_t state = 1;
  for (unsigned count = 0; count < 70; count++) {
    struct lowered *lowered = create_lowered(minimal_capabilities(),
                                             "function @f {\n"
                                             "  %%a = parameter.%1$u index=0\n"
                                             "  %%b = parameter.%1$u index=1\n"
                                             "  %%c = shift_left.%1$u %%a, %2$u\n"
                                             "  %%d = shift_right_signed.%1$u %%a, %2$u\n"
                                             "  %%e = shift_right_unsigned.%1$u %%a, %2$u\n"
                                             "  %%f = funnel_shift_right.%1$u %%a, %%b, %2$u\n"
                                             "  return %%c, %%d, %%e, %%f\n"
                                             "}",
                                             bits, count);
    ck_assert_uint_eq(count_opcode(lowered->function, IR_SELECT), 0);
    for (unsigned trial = 0; trial < 20; trial++) {
      compare_lowered(lowered, (uint64_t[]){next_random(&state), next_random(&state), 0});
    }
    destroy_lowered(lowered);
  }
}
END_TEST

static struct lowered *lower_float_operation(const char *operation, unsigned bits,
                                             const char *operands) {
  struct lowered *lowered = create_lowered(minimal_capabilities(),
                                           "function @f {\n"
                                           "  %%a = parameter.%2$u index=0\n"
                                           "  %%b = parameter.%2$u index=1\n"
                                           "  %%r = %1$s.%2$u %3$s\n"
                                           "  return %%r\n"
                                           "}",
                                           operation, bits, operands);
  lowered->has_float_result = true;
  return lowered;
}

// Random operands are almost never close to a tie, so these are made from one.
START_TEST(quotients_and_roots_near_a_tie_round_correctly) {
  unsigned bits = _i ? 64 : 32;
  struct lowered *quotient = lower_float_operation("float_divide", bits, "%a, %b");
  struct lowered *root = lower_float_operation("square_root", bits, "%a");
  uint64_t state = 2;
  for (unsigned trial = 0; trial < 10 * RANDOM_CASES; trial++) {
    uint64_t result = random_float(&state, bits);
    uint64_t divisor = random_float(&state, bits);
    long double tie =
        ((long double)ir_decode_float(bits, result) + ir_decode_float(bits, result + 1)) / 2;
    uint64_t dividend = ir_encode_float(bits, tie * ir_decode_float(bits, divisor));
    compare_lowered(quotient, (uint64_t[]){dividend, divisor, 0});
    compare_lowered(root, (uint64_t[]){ir_encode_float(bits, tie * tie), 0, 0});
  }
  destroy_lowered(quotient);
  destroy_lowered(root);
}
END_TEST

START_TEST(halves_are_rounded_once) {
  struct lowered *lowered =
      create_lowered(minimal_capabilities(), "function @f {\n"
                                             "  %%a = parameter.64 index=0\n"
                                             "  %%b = parameter.16 index=1\n"
                                             "  %%c = parameter.16 index=2\n"
                                             "  %%d = float_convert.16 %%a\n"
                                             "  %%e = fused_multiply_add.16 %%b, 1.5, %%c\n"
                                             "  return %%d, %%e\n"
                                             "}");
  for (uint64_t half = 0; half < 0x7bff; half++) {
    uint64_t tie = double_to_bits((ir_decode_float(16, half) + ir_decode_float(16, half + 1)) / 2);
    compare_lowered(lowered, (uint64_t[]){tie - 1, half, 0x0001});
    compare_lowered(lowered, (uint64_t[]){tie + 1, half, 0x8001});
  }
  destroy_lowered(lowered);
}
END_TEST

static long double divide(long double left, long double right) {
  return left / right;
}

static long double invert(long double number, long double unused) {
  (void)unused;
  return 1 / number;
}

static long double root_of(long double number, long double unused) {
  (void)unused;
  return sqrtl(number);
}

static long double invert_root(long double number, long double unused) {
  return 1 / root_of(number, unused);
}

static const struct bound {
  const char *operation;
  const char *operands;
  long double (*exact)(long double, long double);
  unsigned bits;
  double ulps;
  double range; // operands lie within this factor of 1; 0 for any
} bounds[] = {
    {"float_divide", "%a, %b relaxed", divide, .bits = 32, .ulps = 2.5},
    {"float_divide", "%a, %b relaxed", divide, .bits = 16, .ulps = 0.501},
    {"float_divide", "%a, %b relaxed", divide, .bits = 64, .ulps = 0.501},
    {"float_divide", "%a, %b approximate", divide, .bits = 32, .ulps = 2.5, .range = 0x1p62},
    {"square_root", "%a relaxed", root_of, .bits = 32, .ulps = 1},
    {"square_root", "%a relaxed", root_of, .bits = 16, .ulps = 0.501},
    {"square_root", "%a approximate", root_of, .bits = 32, .ulps = 1, .range = 0x1p126},
    {"estimate_reciprocal", "%a", invert, .bits = 64, .ulps = 0x1p31, .range = 0x1p1000},
    {"estimate_reciprocal_root", "%a", invert_root, .bits = 64, .ulps = 0x1p32},
};

static void check_bound(struct lowered *lowered, const struct bound *bound, uint64_t *operands) {
  unsigned bits = bound->bits;
  double left = ir_decode_float(bits, operands[0]);
  double right = ir_decode_float(bits, operands[1]);
  if (bound->range && !(fmax(fabs(left), fabs(right)) <= bound->range &&
                        fmin(fabs(left), fabs(right)) >= 1 / bound->range)) {
    return;
  }
  long double exact = bound->exact(left, right);
  int fraction = bits == 64 ? 52 : bits == 32 ? 23 : 10;
  int bias = (int)low_bits(bits - fraction - 2);
  for (enum estimate_error error = ESTIMATES_LOW; error <= ESTIMATES_HIGH; error++) {
    uint64_t result = run_lowered(lowered, operands, error);
    long double actual = ir_decode_float(bits, result);
    if (result == ir_encode_float(bits, exact) || (isnan(actual) && isnan(exact))) {
      continue;
    }
    actual = isinf(actual) ? copysignl(ldexpl(1, bias + 1), actual) : actual;
    long double ulp = ldexpl(1, MIN(MAX(ilogbl(exact), 1 - bias), bias) - fraction);
    if (!(fabsl(actual - exact) <= bound->ulps * ulp) || exact == 0) {
      ck_abort_msg("%s of %a, %a gives %La, not %La", bound->operation, left, right, actual, exact);
    }
  }
}

START_TEST(an_inexact_operation_keeps_its_bound) {
  const struct bound *bound = &bounds[_i];
  struct lowered *lowered = lower_float_operation(bound->operation, bound->bits, bound->operands);
  uint64_t edges[MOST_EDGES];
  unsigned count = float_edges(bound->bits, edges);
  for (unsigned pair = 0; pair < count * count; pair++) {
    check_bound(lowered, bound, (uint64_t[]){edges[pair % count], edges[pair / count], 0});
  }
  uint64_t state = 3;
  for (unsigned trial = 0; trial < 5 * RANDOM_CASES; trial++) {
    uint64_t left = random_float(&state, bound->bits);
    check_bound(lowered, bound, (uint64_t[]){left, random_float(&state, bound->bits), 0});
  }
  destroy_lowered(lowered);
}
END_TEST

START_TEST(a_target_without_doubles_says_so) {
  struct ir_capabilities capabilities = *minimal_capabilities();
  capabilities.widths[IR_FLOAT_ADD] = 32;
  check_pass(&(struct pass_test){
      .input = "function @f {\n%a = parameter.32\n%b = signed_to_float.64 %a\nreturn %b\n}",
      .pass = lower_and_clean_up,
      .capabilities = &capabilities,
      .error = "test.ir:3:1: error: kernel 'f' computes with double"});
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, an_operation_keeps_its_meaning, IR_ADD, IR_ESTIMATE_COSINE + 1);
  tcase_add_loop_test(tests, constant_counts_keep_their_meaning, 0, 4);
  tcase_add_loop_test(tests, quotients_and_roots_near_a_tie_round_correctly, 0, 2);
  tcase_add_test(tests, halves_are_rounded_once);
  tcase_add_loop_test(tests, an_inexact_operation_keeps_its_bound, 0, ARRAY_LENGTH(bounds));
  tcase_add_test(tests, a_target_without_doubles_says_so);
}
