// Target IDs.
#include "isa/target.h"
#include "support/bits.h"
#include "utests/suite.h"

START_TEST(features_come_in_any_order_and_have_defaults) {
  const struct target *plain = target_find("gfx90a");
  ck_assert_int_eq(plain->xnack, TARGET_FEATURE_OFF);
  ck_assert_int_eq(plain->sramecc, TARGET_FEATURE_ANY);
  ck_assert_ptr_eq(target_find("gfx90a:xnack-"), plain);
  const struct target *both = target_find("gfx90a:xnack+:sramecc-");
  ck_assert_int_eq(both->xnack, TARGET_FEATURE_ON);
  ck_assert_int_eq(both->sramecc, TARGET_FEATURE_OFF);
  ck_assert_str_eq(both->name, "gfx90a:sramecc-:xnack+");
  ck_assert_ptr_eq(target_find(both->name), both);
  ck_assert(target_shares_binaries(plain, both));
}

static const struct {
  const char *name;
  const char *mistake;
} refused[] = {
    {"gfx90a:", "followed by + or -"},       {"gfx90a:xnack", "followed by + or -"},
    {"gfx90a:xnack+:xnack-", "named twice"}, {"gfx90a:ecc+", "are xnack and sramecc"},
    {"gfx900:sramecc+", "only feature"},     {"gfx1100:xnack-", "no features"},
    {"skl:xnack-", "no features"},
};

START_TEST(a_wrong_feature_is_explained) {
  ck_assert_ptr_null(target_find(refused[_i].name));
  ck_assert_ptr_nonnull(strstr(target_explain_id(refused[_i].name), refused[_i].mistake));
}

START_TEST(only_rdna_has_two_wave_sizes) {
  ck_assert_uint_eq(target_find("gfx1036")->wave_size, 32);
  ck_assert_uint_eq(target_with_wave_size(target_find("gfx1036"), 64)->wave_size, 64);
  ck_assert_ptr_null(target_with_wave_size(target_find("gfx90a"), 32));
  ck_assert_ptr_null(target_with_wave_size(target_find("skl"), 0));
}

void add_tests(TCase *tests) {
  tcase_add_test(tests, features_come_in_any_order_and_have_defaults);
  tcase_add_loop_test(tests, a_wrong_feature_is_explained, 0, ARRAY_LENGTH(refused));
  tcase_add_test(tests, only_rdna_has_two_wave_sizes);
}
