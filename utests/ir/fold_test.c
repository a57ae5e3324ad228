// Values worked out from each operation's definition, since the other tests trust ir_fold.
#include "ir/fold.h"
#include "utests/suite.h"

struct row {
  enum ir_opcode opcode;
  unsigned operand_bits;
  unsigned bits;
  uint64_t operands[IR_MOST_FOLDED_OPERANDS];
  uint64_t expected;
  unsigned relation;
};

#define ROW(operation, from, to, result, ...)                                                      \
  {                                                                                                \
    .opcode = IR_##operation, .operand_bits = (from), .bits = (to), .expected = (result),          \
    .operands = {                                                                                  \
      __VA_ARGS__                                                                                  \
    }                                                                                              \
  }
#define COMPARISON(operation, width, test, result, ...)                                            \
  {                                                                                                \
    .opcode = IR_##operation, .operand_bits = (width), .bits = 1, .relation = (test),              \
    .expected = (result), .operands = {                                                            \
      __VA_ARGS__                                                                                  \
    }                                                                                              \
  }

#define TOP_BIT (UINT64_C(1) << 63)
#define ONE 0x3f800000
#define QUIET_NAN 0x7fc00000

static const struct row rows[] = {
    ROW(ADD, 8, 8, 0x01, 0xff, 2),
    ROW(SUBTRACT, 16, 16, 0xffff, 1, 2),
    ROW(MULTIPLY_HIGH_SIGNED, 64, 64, UINT64_MAX, UINT64_MAX, 5),
    ROW(MULTIPLY_HIGH_UNSIGNED, 64, 64, 4, UINT64_MAX, 5),
    ROW(MULTIPLY_WIDE_SIGNED, 32, 64, -UINT64_C(6), 0xfffffffe, 3),
    ROW(MULTIPLY_WIDE_UNSIGNED, 32, 64, 0x2fffffffa, 0xfffffffe, 3),
    ROW(DIVIDE_SIGNED, 8, 8, 0xfd, 0xf9, 2),
    ROW(DIVIDE_SIGNED, 64, 64, TOP_BIT, TOP_BIT, UINT64_MAX),
    ROW(REMAINDER_SIGNED, 8, 8, 0xff, 0xf9, 2),
    ROW(REMAINDER_UNSIGNED, 8, 8, 1, 0xf9, 2),
    ROW(ADD_SATURATE_SIGNED, 8, 8, 0x7f, 100, 100),
    ROW(ADD_SATURATE_UNSIGNED, 64, 64, UINT64_MAX, TOP_BIT, TOP_BIT),
    ROW(SUBTRACT_SATURATE_SIGNED, 64, 64, TOP_BIT, TOP_BIT, 1),
    ROW(SUBTRACT_SATURATE_UNSIGNED, 32, 32, 0, 1, 2),
    ROW(MINIMUM_SIGNED, 8, 8, 0x80, 0x80, 1),
    ROW(MAXIMUM_UNSIGNED, 8, 8, 0x80, 0x80, 1),
    ROW(ABSOLUTE, 8, 8, 0x80, 0x80),
    ROW(NOT, 1, 1, 0, 1),
    ROW(SHIFT_LEFT, 8, 8, 2, 1, 9),
    ROW(SHIFT_RIGHT_SIGNED, 16, 16, 0xf800, 0x8000, 4),
    ROW(FUNNEL_SHIFT_RIGHT, 32, 32, 0x78aabbcc, 0x12345678, 0xaabbccdd, 40),
    ROW(FUNNEL_SHIFT_RIGHT, 64, 64, 2, 1, 2, 64),
    ROW(COUNT_LEADING_ZEROS, 16, 16, 11, 0x10),
    ROW(COUNT_TRAILING_ZEROS, 16, 16, 16, 0),
    ROW(REVERSE_BITS, 8, 8, 0xc0, 3),
    ROW(REVERSE_BYTES, 32, 32, 0x78563412, 0x12345678),
    ROW(SIGN_EXTEND, 1, 32, 0xffffffff, 1),
    ROW(PACK, 32, 64, 0x200000001, 1, 2),
    ROW(FLOAT_TO_SIGNED, 32, 32, 0x80000000, 0xff800000),
    ROW(FLOAT_TO_SIGNED, 32, 32, 0, QUIET_NAN),
    ROW(FLOAT_TO_UNSIGNED, 32, 32, 0, 0xc0000000),
    // Each of the next three would come out otherwise if it were rounded twice.
    ROW(UNSIGNED_TO_FLOAT, 64, 32, 0x5f000001, TOP_BIT + (UINT64_C(1) << 39) + 1),
    ROW(FLOAT_CONVERT, 64, 16, 0x3c01, 0x3ff0020000000001),
    ROW(FUSED_MULTIPLY_ADD, 32, 32, 0x28800000, ONE + 1, ONE + 1, 0xbf800002),
    ROW(FLOAT_ADD, 16, 16, 0x7c00, 0x7bff, 0x7bff),
    ROW(FLOAT_MULTIPLY, 32, 32, 0x00400000, 0x00800000, 0x3f000000),
    ROW(FLOAT_DIVIDE, 32, 32, 0x3eaaaaab, ONE, 0x40400000),
    ROW(SQUARE_ROOT, 32, 32, 0x3fb504f3, 0x40000000),
    ROW(FLOAT_NEGATE, 32, 32, 0xff800001, 0x7f800001),
    ROW(FLOAT_MINIMUM, 32, 32, ONE, 0x7f800001, ONE),
    ROW(ROUND_TO_EVEN, 32, 32, 0x40000000, 0x40200000),
    ROW(ROUND_UP, 32, 32, 0x80000000, 0xbf000000),
    ROW(SCALE, 32, 32, 1, ONE, (uint32_t)-149),
    ROW(MANTISSA, 32, 32, 0x3f000000, 1),
    ROW(EXPONENT, 32, 32, (uint32_t)-148, 1),
    ROW(EXPONENT, 32, 32, 0, 0x7f800000),
    COMPARISON(COMPARE_SIGNED, 8, IR_LESS, 1, 0x80, 0),
    COMPARISON(COMPARE_UNSIGNED, 8, IR_LESS, 0, 0x80, 0),
    COMPARISON(COMPARE_FLOAT, 32, IR_EQUAL, 1, 0x80000000, 0),
    COMPARISON(COMPARE_FLOAT, 32, IR_NOT_EQUAL, 0, QUIET_NAN, 0),
    COMPARISON(COMPARE_FLOAT, 32, IR_UNORDERED | IR_LESS, 1, QUIET_NAN, 0),
};

START_TEST(an_operation_gives_its_defined_value) {
  const struct row *row = &rows[_i];
  struct ir_value operand = {.bits = row->operand_bits};
  struct ir_value value = {.opcode = row->opcode,
                           .bits = row->bits,
                           .attributes.index = row->relation,
                           .operand_count = ir_opcodes[row->opcode].operand_count,
                           .operands = (struct ir_value *[]){&operand, &operand, &operand}};
  uint64_t result;
  ck_assert(ir_fold(&value, row->operands, &result));
  ck_assert_uint_eq(result, row->expected);
}
END_TEST

START_TEST(all_arithmetic_folds) {
  struct ir_value operand = {.bits = 32};
  for (unsigned opcode = IR_ADD; opcode <= IR_ESTIMATE_COSINE; opcode++) {
    struct ir_value value = {.opcode = opcode,
                             .bits = 32,
                             .operand_count = ir_opcodes[opcode].operand_count,
                             .operands = (struct ir_value *[]){&operand, &operand, &operand}};
    ck_assert_msg(ir_fold(&value, (uint64_t[]){0, 0, 0}, &(uint64_t){0}), "%s",
                  ir_opcodes[opcode].name);
  }
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, an_operation_gives_its_defined_value, 0, ARRAY_LENGTH(rows));
  tcase_add_test(tests, all_arithmetic_folds);
}
