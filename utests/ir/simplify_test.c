// Each row is the body of a function of %x and %y, before and after the simplifier.
#include "utests/ir/optimizer.h"
#include "utests/ir/pass.h"
#include "utests/suite.h"

#define FUNCTION(body)                                                                             \
  "object $table constant size=16 align=8 bytes=\"01000000020000000000000000000000\" [8 $table "   \
  "4]\n"                                                                                           \
  "function @f {\n %x = parameter.32 index=0\n %y = parameter.32 index=1\n" body "\n}"

// The parameters are returned too, so that they stay.
#define RESULT(value) "return " value ", %x, %y"
#define BECOMES(before, after, result)                                                             \
  {.input = FUNCTION(before RESULT("%r")), .expected = FUNCTION(after RESULT(result))}
#define STAYS(body) BECOMES(body, body, "%r")

static const struct pass_test rows[] = {
    // Constant offsets gather.
    BECOMES("%a = add.32 5, %x\n"
            "%r = subtract.32 %a, 7\n",
            "%r = add.32 %x, -2\n", "%r"),
    // A product becomes a shift.
    BECOMES("%r = multiply.32 %x, 8 no_signed_wrap\n", "%r = shift_left.32 %x, 3 no_signed_wrap\n",
            "%r"),
    // A sum of constants that overflows loses its promise.
    BECOMES("%a = add.32 %x, 0x7fffffff no_signed_wrap\n"
            "%r = add.32 %a, 1 no_signed_wrap\n",
            "%r = add.32 %x, 0x80000000\n", "%r"),
    // An unsigned remainder becomes a mask.
    BECOMES("%r = remainder_unsigned.32 %x, 16\n", "%r = and.32 %x, 15\n", "%r"),
    // A difference cancels.
    BECOMES("%a = add.32 %x, %y\n"
            "%b = subtract.32 %x, %a\n"
            "%r = subtract.32 %y, %b\n",
            "%r = add.32 %y, %y\n", "%r"),
    // Two shifts are a rotation.
    BECOMES("%a = shift_left.32 %x, 5\n"
            "%b = shift_right_unsigned.32 %x, 27\n"
            "%r = or.32 %a, %b\n",
            "%r = funnel_shift_right.32 %x, %x, 27\n", "%r"),
    // A count needs no mask.
    BECOMES("%a = and.32 %y, 31\n"
            "%r = shift_left.32 %x, %a\n",
            "%r = shift_left.32 %x, %y\n", "%r"),
    // A byte is found in a word.
    BECOMES("%a = shift_left.32 %y, 8\n"
            "%b = and.32 %x, 255\n"
            "%c = or.32 %a, %b\n"
            "%r = and.32 %c, 15\n",
            "%r = and.32 %x, 15\n", "%r"),
    // Halves come back out of a long.
    BECOMES("%a = zero_extend.64 %x\n"
            "%b = zero_extend.64 %y\n"
            "%c = shift_left.64 %b, 32\n"
            "%d = or.64 %c, %a\n"
            "%e = shift_right_unsigned.64 %d, 32\n"
            "%r = truncate.32 %e\n",
            "", "%y"),
    // A condition stays one bit wide.
    BECOMES("%a = compare_signed less %x, %y\n"
            "%b = zero_extend.32 %a\n"
            "%c = compare_unsigned equal %b, 0\n"
            "%r = zero_extend.32 %c\n",
            "%c = compare_signed greater_or_equal %x, %y\n"
            "%r = zero_extend.32 %c\n",
            "%r"),
    // A choice of the lesser is a minimum.
    BECOMES("%a = compare_signed greater %x, %y\n"
            "%r = select.32 %a, %y, %x\n",
            "%r = minimum_signed.32 %y, %x\n", "%r"),
    // A choice of sign is an absolute value.
    BECOMES("%a = compare_signed less %x, 0\n"
            "%b = subtract.32 0, %x\n"
            "%r = select.32 %a, %b, %x\n",
            "%r = absolute.32 %x\n", "%r"),
    // An undefined side is never chosen.
    BECOMES("%a = compare_signed less %x, 0\n"
            "%r = select.32 %a, undefined, %y\n",
            "", "%y"),
    // Adding zero would change -0.
    STAYS("%r = float_add.32 %x, 0.0\n"),
    // Unless zeros have no sign.
    BECOMES("%r = float_add.32 %x, 0.0 no_signed_zeros\n", "", "%x"),
    // A product with zero may be NaN.
    STAYS("%r = float_multiply.32 %x, 0.0 no_signed_zeros\n"),
    // Unless there are none.
    BECOMES("%r = float_multiply.32 %x, 0.0 no_signed_zeros no_nans\n", "", "0:32"),
    // Fusing needs leave from both.
    STAYS("%a = float_multiply.32 %x, %y\n"
          "%r = float_add.32 %a, %y contract\n"),
    // A negated product fuses.
    BECOMES("%a = float_multiply.32 %x, 3.0 contract\n"
            "%b = float_negate.32 %a\n"
            "%r = float_add.32 %y, %b contract\n",
            "%r = fused_multiply_add.32 %x, -3.0, %y contract\n", "%r"),
    // A division by a power of two is exact as a product.
    BECOMES("%r = float_divide.32 %x, 4.0\n", "%r = float_multiply.32 %x, 0.25\n", "%r"),
    // Any other is not.
    STAYS("%r = float_divide.32 %x, 3.0\n"),
    // Unless the quotient may be 2.5 ULP off.
    BECOMES("%r = float_divide.32 %x, 10.0 relaxed\n", "%r = float_multiply.32 %x, 0x3dcccccd\n",
            "%r"),
    // A shift that loses no bits is undone.
    BECOMES("%a = and.32 %x, 255\n"
            "%b = shift_left.32 %a, 6\n"
            "%r = shift_right_unsigned.32 %b, 8\n",
            "%a = and.32 %x, 255\n"
            "%r = shift_right_unsigned.32 %a, 2\n",
            "%r"),
    // One that may is not.
    STAYS("%a = shift_left.32 %x, 6\n"
          "%r = shift_right_unsigned.32 %a, 8\n"),
    // Bytes are reversed.
    BECOMES("%a = funnel_shift_right.32 %x, %x, 8\n"
            "%b = funnel_shift_right.32 %x, %x, 24\n"
            "%c = and.32 %a, 0xff00ff00\n"
            "%d = and.32 %b, 0xff00ff\n"
            "%r = or.32 %c, %d\n",
            "%r = reverse_bytes.32 %x\n", "%r"),
    // Or put back as they were.
    BECOMES("%a = and.32 %x, 0xff00ff00\n"
            "%b = and.32 %x, 0xff00ff\n"
            "%r = or.32 %a, %b\n",
            "", "%x"),
    // Constants gather where they may.
    BECOMES("%a = float_multiply.32 %x, 3.0 reassociate\n"
            "%r = float_multiply.32 %a, 5.0 reassociate\n",
            "%r = float_multiply.32 %x, 15.0 reassociate\n", "%r"),
    // isnan and isinf are one test.
    BECOMES("%a = compare_float unordered %x, %x\n"
            "%b = float_absolute.32 %x\n"
            "%c = compare_float equal %b, 0x7f800000:32\n"
            "%d = select.32 %c, %y, %x\n"
            "%r = select.32 %a, %y, %d\n",
            "%b = float_absolute.32 %x\n"
            "%c = compare_float unordered_or_greater_or_equal %b, 0x7f800000:32\n"
            "%r = select.32 %c, %y, %x\n",
            "%r"),
    // But not of two values.
    STAYS("%a = compare_float unordered %x, %x\n"
          "%b = compare_float equal %y, 1.0\n"
          "%r = or.1 %a, %b\n"),
    // A choice of floats is no minimum, for NaN.
    STAYS("%a = compare_float less %x, %y\n"
          "%r = select.32 %a, %x, %y\n"),
    // Unless flags allow it.
    BECOMES("%a = compare_float less %x, %y no_nans no_signed_zeros\n"
            "%r = select.32 %a, %x, %y\n",
            "%r = float_minimum.32 %x, %y\n", "%r"),
    // A product of floats needs no double.
    BECOMES("%a = float_convert.64 %x\n"
            "%b = float_multiply.64 %a, 0.5\n"
            "%r = float_convert.32 %b\n",
            "%r = float_multiply.32 %x, 0.5\n", "%r"),
    // An address's constant joins the offset.
    BECOMES("%a = add.32 %x, 8\n"
            "%r = load.32 local %a offset=4\n",
            "%r = load.32 local %x offset=12\n", "%r"),
    // A constant object is read.
    BECOMES("%a = object_address $table\n"
            "%r = load.32 constant %a offset=4\n",
            "", "2:32"),
    // But not past its end.
    STAYS("%a = object_address $table\n"
          "%r = load.32 constant %a offset=16\n"),
    // A pointer in it is followed.
    BECOMES("%a = object_address $table\n"
            "%b = load.64 constant %a offset=8\n"
            "%r = load.32 constant %b\n",
            "", "2:32"),
};

START_TEST(a_rule_applies_where_it_should) {
  struct pass_test test = rows[_i];
  test.pass = clean_up_fully;
  check_pass(&test);
}
END_TEST

START_TEST(no_operation_that_the_target_lacks_comes_in) {
  check_pass(&(struct pass_test){.input = FUNCTION("%a = shift_left.32 %x, 5\n"
                                                   "%b = shift_right_unsigned.32 %x, 27\n"
                                                   "%c = or.32 %a, %b\n"
                                                   "%d = compare_signed less %c, %y\n"
                                                   "%r = select.32 %d, %c, %y\n" RESULT("%r")),
                                 .pass = clean_up_fully,
                                 .capabilities = minimal_capabilities(),
                                 .lacks = {"funnel", "minimum"}});
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, a_rule_applies_where_it_should, 0, ARRAY_LENGTH(rows));
  tcase_add_test(tests, no_operation_that_the_target_lacks_comes_in);
}
