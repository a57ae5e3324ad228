#include "utests/ir/lowered.h"
#include "utests/suite.h"

#include <inttypes.h>
#include <stdio.h>

static struct ir_capabilities without_division(void) {
  return capabilities_without((enum ir_opcode[]){IR_DIVIDE_SIGNED, IR_DIVIDE_UNSIGNED,
                                                 IR_REMAINDER_SIGNED, IR_REMAINDER_UNSIGNED,
                                                 IR_CONSTANT});
}

struct form {
  unsigned bits;
  bool is_signed;
  unsigned dividend_bits; // each operand is extended from so many
  unsigned divisor_bits;
};

// `divisor` is "%y", or a constant.
static struct lowered *lower_division(const struct ir_capabilities *capabilities, struct form form,
                                      const char *divisor) {
  return create_lowered(capabilities,
                        "function @f {\n"
                        "  %%a = parameter.%1$u index=0\n"
                        "  %%b = parameter.%1$u index=1\n"
                        "  %%x = shift_right_%2$s.%1$u %%a, %3$u\n"
                        "  %%y = shift_right_%2$s.%1$u %%b, %4$u\n"
                        "  %%q = divide_%2$s.%1$u %%x, %5$s\n"
                        "  %%r = remainder_%2$s.%1$u %%x, %5$s\n"
                        "  return %%q, %%r\n"
                        "}",
                        form.bits, form.is_signed ? "signed" : "unsigned",
                        form.bits - form.dividend_bits, form.bits - form.divisor_bits, divisor);
}

static void try_division(struct lowered *lowered, struct form form, uint64_t dividend,
                         uint64_t divisor) {
  compare_lowered(lowered, (uint64_t[]){dividend << (form.bits - form.dividend_bits),
                                        divisor << (form.bits - form.divisor_bits), 0});
}

// An error shows first beside a large multiple of the divisor.
static void try_near_multiples(struct lowered *lowered, struct form form, uint64_t divisor,
                               uint64_t *state) {
  uint64_t magnitude = form.is_signed && sign_extend(divisor, form.divisor_bits) < 0
                           ? -divisor & low_bits(form.divisor_bits)
                           : divisor;
  uint64_t largest = low_bits(form.dividend_bits - form.is_signed);
  uint64_t starts[] = {largest, random_integer(state, form.dividend_bits) & largest};
  for (size_t index = 0; index < ARRAY_LENGTH(starts); index++) {
    uint64_t multiple = starts[index] - starts[index] % magnitude;
    uint64_t dividends[] = {multiple, multiple - 1, -multiple, 1 - multiple, ~starts[index]};
    for (size_t choice = 0; choice < ARRAY_LENGTH(dividends); choice++) {
      try_division(lowered, form, dividends[choice], divisor);
    }
  }
}

static const struct {
  unsigned bits, dividend_bits, divisor_bits;
  unsigned blocks;
  bool is_in_float;
} shapes[] = {
    {8, 8, 8, .blocks = 1, .is_in_float = true},
    {16, 16, 16, .blocks = 1, .is_in_float = true},
    {32, 20, 32, .blocks = 1, .is_in_float = true},
    {32, 22, 32, .blocks = 1},
    {32, 31, 32, .blocks = 1},
    {32, 32, 32, .blocks = 1},
    {64, 20, 8, .blocks = 1, .is_in_float = true},
    {64, 32, 32, .blocks = 1},
    {64, 34, 32, .blocks = 4},
    {64, 16, 64, .blocks = 4},
    {64, 64, 64, .blocks = 4},
};

static struct form form_at(int index) {
  return (struct form){.bits = shapes[index / 2].bits,
                       .is_signed = index % 2,
                       .dividend_bits = shapes[index / 2].dividend_bits,
                       .divisor_bits = shapes[index / 2].divisor_bits};
}

START_TEST(a_variable_divisor_takes_the_cheapest_path_once) {
  struct form form = form_at(_i);
  struct ir_capabilities capabilities = without_division();
  struct lowered *lowered = lower_division(&capabilities, form, "%y");
  const struct ir_function *function = lowered->function;
  ck_assert_uint_eq(function->blocks.count, shapes[_i / 2].blocks);
  ck_assert_uint_eq(count_opcode(function, IR_ESTIMATE_RECIPROCAL),
                    function->blocks.count == 1 ? 1 : 2);
  ck_assert((count_opcode(function, IR_MULTIPLY_HIGH_UNSIGNED) == 0) == shapes[_i / 2].is_in_float);
  uint64_t state = _i;
  for (unsigned trial = 0; trial < 3000; trial++) {
    uint64_t divisor = trial < 300 ? trial & low_bits(form.divisor_bits)
                                   : random_integer(&state, form.divisor_bits);
    try_near_multiples(lowered, form, MAX(divisor, 1), &state);
  }
  destroy_lowered(lowered);
}
END_TEST

START_TEST(a_constant_divisor_is_a_multiplication) {
  struct form form = form_at(_i);
  form.divisor_bits = form.bits;
  uint64_t edges[MOST_EDGES];
  unsigned edge_count = integer_edges(form.bits, edges);
  uint64_t state = _i;
  for (unsigned trial = 0; trial < 400; trial++) {
    uint64_t divisor = trial < edge_count ? edges[trial]
                       : trial < 200      ? trial - edge_count
                                          : random_integer(&state, form.bits);
    char text[32];
    snprintf(text, sizeof text, "%" PRIu64, divisor);
    struct lowered *lowered =
        lower_division(trial % 4 ? full_capabilities() : minimal_capabilities(), form, text);
    ck_assert_uint_eq(count_opcode(lowered->function, IR_ESTIMATE_RECIPROCAL), 0);
    ck_assert_ptr_null(strstr(function_text(lowered->function), "divide"));
    for (unsigned round = 0; round < 3 && divisor != 0; round++) {
      try_near_multiples(lowered, form, divisor, &state);
    }
    destroy_lowered(lowered);
  }
}
END_TEST

START_TEST(small_longs_cost_little) {
  struct lowered *lowered =
      lower_division(minimal_capabilities(),
                     (struct form){.bits = 64, .dividend_bits = 64, .divisor_bits = 64}, "%y");
  ck_assert_uint_eq(run_lowered(lowered, (uint64_t[]){UINT32_MAX, 3, 0}, ESTIMATES_LOW),
                    0x55555555);
  uint64_t short_path = lowered->interpreter.executed;
  run_lowered(lowered, (uint64_t[]){UINT64_MAX, 3, 0}, ESTIMATES_LOW);
  ck_assert_uint_lt(4 * short_path, lowered->interpreter.executed - short_path);
  destroy_lowered(lowered);
}
END_TEST

START_TEST(divisions_in_loops_and_on_separate_paths) {
  struct lowered *lowered =
      create_lowered(minimal_capabilities(), "function @f {\n"
                                             "entry:\n"
                                             "  %%a = parameter.64 index=0\n"
                                             "  %%b = parameter.64 index=1\n"
                                             "  jump loop\n"
                                             "loop:\n"
                                             "  %%x = phi.64 [entry %%a], [loop %%q]\n"
                                             "  %%sum = phi.64 [entry 0], [loop %%next]\n"
                                             "  %%r = remainder_unsigned.64 %%x, %%b\n"
                                             "  %%s = divide_signed.64 %%r, %%a\n"
                                             "  %%q = divide_unsigned.64 %%x, %%b\n"
                                             "  %%t = xor.64 %%r, %%s\n"
                                             "  %%next = add.64 %%sum, %%t\n"
                                             "  %%more = compare_unsigned not_equal %%q, 0\n"
                                             "  branch %%more, loop, done\n"
                                             "done:\n"
                                             "  %%odd = compare_signed less %%next, 20\n"
                                             "  branch %%odd, left, right\n"
                                             "left:\n"
                                             "  %%u = divide_signed.64 %%next, %%b\n"
                                             "  return %%u\n"
                                             "right:\n"
                                             "  %%v = remainder_signed.64 %%next, %%b\n"
                                             "  return %%v\n"
                                             "}");
  uint64_t state = 1;
  for (unsigned trial = 0; trial < 200; trial++) {
    uint64_t number = random_integer(&state, 64) | 1;
    compare_lowered(lowered, (uint64_t[]){number, random_integer(&state, 64) | 2, 0});
  }
  destroy_lowered(lowered);
}
END_TEST

START_TEST(a_divisor_whose_low_half_is_constant) {
  struct lowered *lowered =
      create_lowered(minimal_capabilities(), "function @f {\n"
                                             "  %%a = parameter.64 index=0\n"
                                             "  %%b = parameter.32 index=1\n"
                                             "  %%y = pack 5, %%b\n"
                                             "  %%q = divide_signed.64 %%a, %%y\n"
                                             "  return %%q\n"
                                             "}");
  ck_assert_uint_eq(run_lowered(lowered, (uint64_t[]){100, 0, 0}, ESTIMATES_LOW), 20);
  destroy_lowered(lowered);
}
END_TEST

void add_tests(TCase *tests) {
  int forms = 2 * ARRAY_LENGTH(shapes);
  tcase_add_loop_test(tests, a_variable_divisor_takes_the_cheapest_path_once, 0, forms);
  tcase_add_loop_test(tests, a_constant_divisor_is_a_multiplication, 0, forms);
  tcase_add_test(tests, small_longs_cost_little);
  tcase_add_test(tests, divisions_in_loops_and_on_separate_paths);
  tcase_add_test(tests, a_divisor_whose_low_half_is_constant);
}
