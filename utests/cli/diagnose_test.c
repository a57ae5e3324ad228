#include "utests/cli/command.h"

#include <stdio.h>

static const struct {
  const char *options;
  const char *body; // of a kernel with 64 work-items in each of two work-groups
  const char *expected;
  const char *report;
} failures[] = {
    {"", "local int t[64]; t[i] = 1; out[g] = t[63 - i];", "1", "verdict: the kernel."},
    {"", "out[g + 1] = 1;", "1", "verdict: the kernel."},
    {"", "int a[2] = {1, 1}; out[g] = a[i] + 1;", "1", "out-of-bounds read"},
    {"", "int x; if (i < 3) x = 1; out[g] = x + 1;", "1", "uninitialised"},
    {"", "out[g] = atomic_inc(count);", "0", "depend on the order"},
    {"", "out[g] = 2;", "1", "verdict: probably the expected values"},
    {"-cl-std=CL3.0", "out[g] = get_max_sub_group_size();", "64", "Other targets pass"},
    {"", "out[g] = undeclared;", "1", "verdict: the source or its build options"},
    {"", "out[g] = 1;", "1\narg_in: 2 int 0", "verdict: the test."},
    {"-cl-fast-relaxed-math",
     "float x = 4097 + *count; for (int n = 0; n < 2; n++) x = n ? x - 16785408 : x * x; out[g] = "
     "x;",
     "0", "unroll_loops. That is a bug, unless"},
};

static void write_test(const char *body, const char *expected) {
  char text[1024];
  snprintf(text, sizeof text,
           "/*!\n[config]\nkernel_name: k\nglobal_size: 128\nlocal_size: 64\n"
           "[test]\nname: t\narg_in: 1 buffer int[1] 0\narg_out: 0 buffer int[128] repeat %s\n!*/\n"
           "kernel void k(global int *out, global int *count) {\n"
           "  int i = get_local_id(0), g = get_global_id(0);\n  %s\n}\n",
           expected, body);
  write_file("k.cl", text);
}

START_TEST(a_failure_gets_its_verdict) {
  write_test(failures[_i].body, failures[_i].expected);
  EXPECT(run("cruller diagnose -t skl %s k.cl", failures[_i].options), 1, failures[_i].report,
         "error");
}
END_TEST

START_TEST(a_passing_test_needs_no_verdict) {
  write_test("out[g] = 1;", "1");
  struct outcome outcome = run("cruller diagnose -t gfx900 k.cl");
  EXPECT(outcome, 0, "1 passed", "");
  ck_assert_ptr_null(strstr(outcome.output, "verdict"));
}
END_TEST

START_TEST(a_test_that_can_be_read_only_once_gets_its_verdict) {
  write_test("out[g] = 2;", "1");
  EXPECT(run("cat k.cl | cruller diagnose -t skl,gfx900 /dev/stdin"), 1,
         "verdict: probably the expected values", "differs");
}
END_TEST

START_TEST(a_given_binary_is_compared_with_the_source) {
  write_test("out[g] = VALUE;", "1");
  EXPECT_SUCCESS(run("cruller compile -t gfx900 -DVALUE=2 k.cl"));
  EXPECT(run("cruller diagnose --binary k.bin -DVALUE=1 k.cl"), 1, "probably the given binary",
         "differs");
}
END_TEST

START_TEST(an_unknown_pass_is_wrong_usage) {
  EXPECT(run("cruller test --disable-pass shedule k.cl"), 2, "", "did you mean 'schedule'");
}
END_TEST

// The names come from the message for an unknown one.
START_TEST(code_is_right_without_any_one_pass_and_without_all) {
  EXPECT(run("set -e; for pass in all $(cruller test --disable-pass x 2>&1 | sed 's/.* are //; "
             "s/,//g');"
             "do cruller test -t skl,gfx1100 --disable-pass $pass"
             " \"$SOURCE/kernels/algorithms/scan.cl\"; echo without $pass; done"),
         0, "without pair_instructions", "");
}
END_TEST

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_loop_test(tests, a_failure_gets_its_verdict, 0, ARRAY_LENGTH(failures));
  tcase_add_test(tests, a_passing_test_needs_no_verdict);
  tcase_add_test(tests, a_test_that_can_be_read_only_once_gets_its_verdict);
  tcase_add_test(tests, a_given_binary_is_compared_with_the_source);
  tcase_add_test(tests, an_unknown_pass_is_wrong_usage);
  tcase_add_test(tests, code_is_right_without_any_one_pass_and_without_all);
}
