#include "support/rounding.h"
#include "utests/suite.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

// The compiler's own half type is the reference.
START_TEST(halves_convert_and_round_between_every_pair_of_neighbours) {
  unsigned wrong = 0;
  for (uint16_t bits = 0; bits < 0x7c00; bits++) {
    union {
      uint16_t bits;
      __extension__ _Float16 value;
    } half = {.bits = bits};
    long double low = half_to_float(bits);
    long double middle = (low + (bits == 0x7bff ? 65536 : half_to_float(bits + 1))) / 2;
    wrong += low != (float)half.value || half_to_float(bits | 0x8000) != -low;
    wrong += round_to_half(low, ROUND_UP) != bits || round_to_half(low, ROUND_DOWN) != bits;
    wrong += round_to_half(middle, ROUND_NEAREST_EVEN) != bits + bits % 2;
    wrong += round_to_half(nextafterl(middle, 0), ROUND_NEAREST_EVEN) != bits;
    wrong += round_to_half(nextafterl(middle, INFINITY), ROUND_NEAREST_EVEN) != bits + 1;
    wrong += round_to_half(middle, ROUND_UP) != bits + 1;
    wrong += round_to_half(-middle, ROUND_UP) != (bits | 0x8000);
    wrong += round_to_half(-middle, ROUND_DOWN) != ((bits + 1) | 0x8000);
    wrong += round_to_half(middle, ROUND_TOWARD_ZERO) != bits;
  }
  ck_assert_uint_eq(wrong, 0);
  ck_assert_uint_eq(round_to_half(1e30, ROUND_TOWARD_ZERO), 0x7bff);
  ck_assert_uint_eq(round_to_half(-INFINITY, ROUND_TOWARD_ZERO), 0xfc00);
  ck_assert(isnan(half_to_float(round_to_half(NAN, ROUND_UP))));
}
END_TEST

START_TEST(wide_values_round_once) {
  ck_assert(round_to_float(UINT64_MAX, ROUND_TOWARD_ZERO) == 0x1.fffffep63F);
  ck_assert(round_to_float(UINT64_C(0x8000008000000001), ROUND_NEAREST_EVEN) == 0x1.000002p63F);
  ck_assert(round_to_float(-DBL_MAX, ROUND_UP) == -FLT_MAX);
  ck_assert(round_to_float(DBL_MIN, ROUND_UP) == FLT_TRUE_MIN);
  ck_assert(round_to_double(INT64_MAX, ROUND_DOWN) == 0x1.fffffffffffffp62);
  ck_assert(round_to_integral(2.5, ROUND_NEAREST_EVEN) == 2);
  ck_assert(round_to_integral(-2.25, ROUND_DOWN) == -3);
  ck_assert(signbit(round_to_integral(-0.75, ROUND_UP)));
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, halves_convert_and_round_between_every_pair_of_neighbours);
  tcase_add_test(tests, wide_values_round_once);
}
