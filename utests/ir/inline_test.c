#include "ir/optimize.h"
#include "utests/ir/pass.h"
#include "utests/suite.h"

// Leaves the optimised copy in the kernel's place.
static void inline_and_optimize(struct ir_function *kernel) {
  VECTOR_EACH (function, &kernel->module->functions) {
    ir_prepare_function(*function);
  }
  struct ir_function *copy = ir_instantiate_kernel(kernel->context, kernel);
  ir_optimize(copy);
  *kernel = *copy;
}

START_TEST(a_constant_argument_picks_one_return) {
  check_pass(&(struct pass_test){
      .input = "function @f {\n %a = parameter.32 index=0\n %t = compare_signed less %a, 0\n"
               "branch %t, low, high\n low:\n barrier index=1\n return 1:32\n"
               "high:\n return 2:32\n }\n"
               "kernel @k {\n %c = call @f 5:32\n %r = extract.32 index=0 %c\n"
               "store local 0:32, %r\n return\n }",
      .pass = inline_and_optimize,
      .expected = "kernel @k {\n store local 0:32, 2:32\n return\n }"});
}
END_TEST

START_TEST(nothing_follows_a_call_that_never_returns) {
  check_pass(&(struct pass_test){.input = "function @f {\n unreachable\n }\n"
                                          "kernel @k {\n call @f\n barrier index=1\n return\n }",
                                 .pass = inline_and_optimize,
                                 .expected = "kernel @k {\n unreachable\n }"});
}
END_TEST

START_TEST(two_calls_share_the_memory_of_an_array) {
  check_pass(&(struct pass_test){
      .input = "function @f {\n object $o private size=256 align=4\n %o = object_address $o\n"
               "store private %o, 1:32 volatile\n return\n }\n"
               "kernel @k {\n call @f\n call @f\n return\n }",
      .pass = inline_and_optimize,
      .contains = {"$p0"},
      .lacks = {"$p1"}});
}
END_TEST

START_TEST(calls_that_double_at_each_level_are_refused) {
  struct context context;
  context_initialize(&context);
  struct text text = {.arena = &context.arena};
  text_append_string(&text, "function @f0 noinline {\n return\n }\n");
  for (unsigned level = 0; level < 40; level++) {
    text_format(&text, "function @f%u {\n call @f%u\n call @f%u\n return\n }\n", level + 1, level,
                level);
  }
  text_append_string(&text, "kernel @k {\n call @f40\n return\n }");
  check_pass(&(struct pass_test){
      .input = text.bytes, .pass = inline_and_optimize, .error = "'k' is too large"});
  context_release(&context);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_constant_argument_picks_one_return);
  tcase_add_test(tests, nothing_follows_a_call_that_never_returns);
  tcase_add_test(tests, two_calls_share_the_memory_of_an_array);
  tcase_add_test(tests, calls_that_double_at_each_level_are_refused);
}
