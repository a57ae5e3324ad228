#include "ir/lower.h"
#include "ir/optimize.h"
#include "utests/ir/interpret.h"
#include "utests/ir/pass.h"
#include "utests/suite.h"

// Leaves the optimised copy in the kernel's place.
static void inline_and_optimize(struct ir_function *kernel) {
  ir_prepare_module((struct ir_module *)kernel->module, 0);
  struct ir_function *copy = ir_instantiate_kernel(kernel->context, kernel);
  ir_optimize(copy, 0);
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
      .expected = "kernel @k {\n store local 0:32, 2:32 align=16\n return\n }"});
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

#define TABLE(change)                                                                              \
  "kernel @k {\n argument value\n object $o private size=256 align=4\n"                            \
  "%x = parameter.32 index=0\n %o = object_address $o\n store private %o, 1:32, 2:32\n"            \
  "%a = add.32 %o, %x\n %v = load.32 private %a\n" change                                          \
  "%w = load.32 private %a offset=4\n store local %x, %v, %w\n return\n }"

START_TEST(an_array_of_constants_moves_to_constant_memory) {
  struct context context;
  context_initialize(&context);
  struct ir_function *kernel =
      parse_last_function(&context, TABLE("store private %o, 7:8 offset=200\n"), NULL);
  run_pass(kernel, inline_and_optimize);
  ck_assert_uint_eq(kernel->objects.count, 1);
  kernel = parse_last_function(&context, TABLE(""), NULL);
  run_pass(kernel, inline_and_optimize);
  ck_assert_uint_eq(kernel->objects.count, 0);
  struct interpreter interpreter = {0};
  interpret(&interpreter, kernel);
  ck_assert_mem_eq(interpreter.memory[IR_SPACE_LOCAL], ((uint32_t[]){1, 2}), 8);
  context_release(&context);
}
END_TEST

// Function n calls function n - 1 twice, and the kernel calls the last.
static const char *doubling_calls(struct context *context, const char *leaf) {
  enum { LEVELS = 30 };
  struct text text = {.arena = &context->arena};
  text_format(&text, "function @f0 {\n %s\n return\n }\n", leaf);
  for (unsigned level = 0; level < LEVELS; level++) {
    text_format(&text, "function @f%u {\n call @f%u\n call @f%u\n return\n }\n", level + 1, level,
                level);
  }
  text_format(&text, "kernel @k {\n call @f%d\n return\n }", LEVELS);
  return text.bytes;
}

static struct ir_function *compile_with_calls(struct context *context, const char *text) {
  struct ir_capabilities *capabilities =
      arena_copy(&context->arena, full_capabilities(), sizeof *capabilities);
  capabilities->calls = (struct ir_call_capability){.parameter_count = 3, .result_count = 2};
  struct ir_function *kernel = parse_last_function(context, text, capabilities);
  run_pass(kernel, inline_and_optimize);
  run_pass(kernel, ir_lower_calls);
  return kernel;
}

START_TEST(calls_that_double_at_each_level_stay_calls) {
  struct context context;
  context_initialize(&context);
  struct ir_function *kernel =
      compile_with_calls(&context, doubling_calls(&context, "store local 0:32, 0:32 volatile"));
  uint32_t size = kernel->value_count;
  VECTOR_EACH (callee, &kernel->kernel->callees) {
    size += (*callee)->value_count;
  }
  ck_assert_uint_lt(size, 30000);
  context_release(&context);
}
END_TEST

START_TEST(a_call_passes_more_than_its_registers_hold) {
  struct context context;
  context_initialize(&context);
  struct ir_function *kernel = compile_with_calls(
      &context,
      "function @f noinline {\n %a = parameter.64 index=0\n %b = parameter.8 index=2\n"
      "%t = parameter.1 index=3\n %id = group_id index=1\n %wide = zero_extend.64 %id\n"
      "%sum = add.64 %a, %wide\n %u = not.1 %t\n return %b, %sum, %u\n }\n"
      "kernel @k {\n %c = call @f 0x500000000:64, 0:32, 9:8, 0:1\n"
      "%b = extract.8 index=0 %c\n %sum = extract.64 index=1 %c\n %u = extract.1 index=2 %c\n"
      "%byte = zero_extend.64 %b\n %bit = zero_extend.64 %u\n"
      "store local 0:32, %byte, %sum, %bit\n return\n }");
  const struct ir_function *callee = kernel->kernel->callees.items[0];
  ck_assert_uint_eq(callee->parameter_count, 3);
  ck_assert_uint_eq(callee->result_count, 2);
  ck_assert_uint_eq(count_opcode(callee, IR_GROUP_ID), 0);
  ck_assert_uint_eq(kernel->kernel->private_size, 8);
  struct interpreter interpreter = {.work_item[IR_GROUP_ID][1] = 7};
  interpret(&interpreter, kernel);
  const uint64_t expected[] = {9, 0x500000007, 1};
  ck_assert_mem_eq(interpreter.memory[IR_SPACE_LOCAL], expected, sizeof expected);
  context_release(&context);
}
END_TEST

START_TEST(a_function_with_a_barrier_is_always_inlined) {
  struct context context;
  context_initialize(&context);
  struct ir_function *kernel = compile_with_calls(
      &context,
      "function @f noinline {\n barrier index=1\n return\n }\n"
      "function @g noinline {\n call @f\n return\n }\n kernel @k {\n call @g\n return\n }");
  ck_assert_uint_eq(count_opcode(kernel, IR_BARRIER), 1);
  ck_assert_uint_eq(kernel->kernel->callees.count, 0);
  context_release(&context);
}
END_TEST

START_TEST(huge_calls_that_must_be_inlined_are_refused) {
  struct context context;
  context_initialize(&context);
  check_pass(&(struct pass_test){.input = doubling_calls(&context, "barrier index=1"),
                                 .pass = inline_and_optimize,
                                 .error = "'k' is too large"});
  context_release(&context);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_constant_argument_picks_one_return);
  tcase_add_test(tests, nothing_follows_a_call_that_never_returns);
  tcase_add_test(tests, two_calls_share_the_memory_of_an_array);
  tcase_add_test(tests, an_array_of_constants_moves_to_constant_memory);
  tcase_add_test(tests, calls_that_double_at_each_level_stay_calls);
  tcase_add_test(tests, a_call_passes_more_than_its_registers_hold);
  tcase_add_test(tests, a_function_with_a_barrier_is_always_inlined);
  tcase_add_test(tests, huge_calls_that_must_be_inlined_are_refused);
}
