#include "ir/parse.h"
#include "ir/print.h"
#include "utests/ir/pass.h"
#include "utests/suite.h"

static const char whole_module[] =
    "file \"a \\22b\\22.cl\"\n"
    "file \"b.h\"\n"
    "format \"%s%v2hlf\\0a\" \"a\" float.32x2\n"
    "object $m0 constant name=\"table\" size=8 align=8 bytes=\"00ff000000000000\" [0 $m1 -4]"
    " at 0:1:1\n"
    "object $m1 global size=5000000000 align=4 offset=64 at 0:0:0\n"
    "\n"
    "function @\"odd.name\" noinline builtin at 1:2:3 {\n"
    "b0:\n"
    "  %0 = parameter.32 index=0 at 1:3:1\n"
    "  %1 = fused_multiply_add.32 %0, 0.100000001, -2.0 contract no_nans at 1:3:2\n"
    "  %2 = float_add.32 %1, 0x7f800000 at 1:3:2\n"
    "  %3 = compare_float unordered_or_less 1e+30:64, 12345678901.0:64 at 1:3:2\n"
    "  return %2, -1:8, undefined:64 at 1:4:1\n"
    "}\n"
    "\n"
    "kernel @main required_size=8:2:1 uniform_groups sub_group_size=16 sub_group_width=16 "
    "thread_width=8 local_size=4"
    " private_size=12 at 0:5:1 {\n"
    "  argument pointer global size=8 align=8 pointee_align=4 restrict name=\"p\" type=\"int*\""
    " qualifiers=\"const\" access=\"none\"\n"
    "  argument value size=16 align=16\n"
    "  argument image image2d_array read_write size=8 align=8\n"
    "  object $p0 private name=\"array\" size=12 align=4 at 0:6:7\n"
    "b0:\n"
    "  %0 = parameter.64 index=1 offset=8 at 0:7:1\n"
    "  %1 = object_address $p0 at 0:7:1\n"
    "  %2 = cast_space generic from_private %1 at 0:7:1\n"
    "  %3 = load.16x4 generic %2 offset=-8 align=2 volatile at 0:7:1\n"
    "  %4 = extract.16 index=3 %3 at 0:7:1\n"
    "  jump b1 at 0:7:1\n"
    "b1: unroll=4\n"
    "  %5 = phi.32 [b0 0xdeadbeef], [b1 %7] at 0:8:1\n"
    "  %6 = call @\"odd.name\" %5 at 0:8:1\n"
    "  %7 = extract.32 index=0 %6 at 0:8:1\n"
    "  %8 = compare_signed less %7, 9:32 at 0:8:1\n"
    "  branch %8, b1, b2 at 0:8:1\n"
    "b2:\n"
    "  %9 = region.32 %5, %7 region=1:8:4:2 cluster=8 at 0:9:1\n"
    "  %10 = atomic.32 local compare_exchange 0, %9, 1 align=4 at 0:9:1\n"
    "  %11 = image_sample.32x4 image1d signed float_coordinates %0, 18, %9 at 0:9:1\n"
    "  %12 = image_query image3d float depth %0 at 0:9:1\n"
    "  %13 = scan_exclusive.32 float_add %12 at 0:9:1\n"
    "  %14 = printf index=0 %13, %9 at 0:9:1\n"
    "  barrier index=3 at 0:9:1\n"
    "  store global %0, %4, 7:16 align=4 at 0:9:1\n"
    "  return at 0:10:1\n"
    "}\n";

START_TEST(a_module_round_trips) {
  struct context context;
  context_initialize(&context);
  struct text text = {.arena = &context.arena};
  ir_print_module(&text, parse_last_function(&context, whole_module, NULL)->module,
                  IR_WITH_LOCATIONS);
  ck_assert_str_eq(text_string(&text), whole_module);
  context_release(&context);
}
END_TEST

START_TEST(short_forms_are_filled_in) {
  struct context context;
  context_initialize(&context);
  struct ir_function *function = parse_last_function(&context,
                                                     "function @f { ; a comment\n\n"
                                                     "  %value = load.64 local 8\n"
                                                     "  store 16, %value, 3\n"
                                                     "  return\n"
                                                     "}",
                                                     NULL);
  ck_assert_str_eq(function_text(function), "function @f {\n"
                                            "b0:\n"
                                            "  %0 = load.64 local 8 align=8\n"
                                            "  store global 16, %0, 3:64 align=8\n"
                                            "  return\n"
                                            "}\n");
  ck_assert_uint_eq(function->blocks.items[0]->last->location.line, 5);
  context_release(&context);
}
END_TEST

#define BODY(lines) "function @f {\n" lines "\n}"

static const struct pass_test bad_texts[] = {
    {BODY("%a = frob.32"), .error = "test.ir:2:6: error: expected an operation, not 'frob.32'"},
    {BODY("%a = add 1, 2"), .error = "add needs a width"},
    {BODY("%a = add.31 1, 2"), .error = "expected a width of 1, 8, 16, 32 or 64"},
    {BODY("%a = add.32 1"), .error = "add takes 2 operands, not 1"},
    {BODY("%a = add.8 1, 256"), .error = "does not fit in 8 bits"},
    {BODY("%a = add.32 1, 2 local"), .error = "expected the end of the line, not 'local'"},
    {BODY("%a = lane_id\n%a = lane_id"), .error = "3:2: error: 'a' is defined twice"},
    {BODY("return %a"), .error = "value 'a' is not defined"},
    {BODY("return 1"), .error = "needs a width"},
    {BODY("return\nreturn"), .error = "the block has already ended"},
    {BODY("return at 2:1:1"), .error = "file 2 is not declared"},
    {BODY("jump away"), .error = "block 'away' is not defined"},
    {BODY("call @f"), .error = "function 'f' is not defined"},
    {BODY("a: jump b\nb: %p = phi.32 [b 1]"), .error = "block 'b' does not lead here"},
    {BODY("a: jump b\nb: %p = phi.32"), .error = "its block has 1 predecessors"},
    {"object $a constant size=2 bytes=\"00\"", .error = "size is 2, but its bytes number 1"},
    {"object $a private", .error = "a private object cannot belong to a module"},
    {"file \"a", .error = "expected a closing quote before the end of the text"},
};

START_TEST(bad_text_is_explained) {
  check_pass(&bad_texts[_i]);
}
END_TEST

static void parse_text(struct context *context, void *text) {
  ir_parse(context, "cut.ir", text);
}

START_TEST(text_with_a_character_missing_or_cut_short_never_crashes) {
  for (size_t length = 0; length + 1 < sizeof whole_module; length++) {
    struct context context;
    context_initialize(&context);
    char *text = arena_copy_string(&context.arena, whole_module, length);
    ck_assert_int_le(context_run(&context, parse_text, text), STATUS_BAD_INPUT);
    text = arena_format(&context.arena, "%s%s", text, whole_module + length + 1);
    ck_assert_int_le(context_run(&context, parse_text, text), STATUS_BAD_INPUT);
    context_release(&context);
  }
}
END_TEST

static void drop_location(struct ir_function *function) {
  function->blocks.items[0]->first->location = NO_LOCATION;
}

static void remove_first(struct ir_function *function) {
  ir_remove(function->blocks.items[0]->first);
}

static void drop_predecessor(struct ir_function *function) {
  function->blocks.items[1]->predecessors.count = 0;
}

static void set_unused_attribute(struct ir_function *function) {
  function->blocks.items[0]->first->attributes.offset = 1;
}

static const struct pass_test invalid_functions[] = {
    {BODY("%a = lane_id"), .error = "invalid IR in f after parsing: no terminator in b0"},
    {BODY("%a = add.32 %a, 1\nreturn"), .error = "does not dominate its use in b0: %0 = add.32"},
    {BODY("branch 1, a, b\na: %x = lane_id\njump b\nb: return %x"), .error = "does not dominate"},
    {BODY("e: branch 1, a, b\na: %x = lane_id\njump b\nb: %p = phi.32 [a 0], [e %x]\nreturn"),
     .error = "does not dominate"},
    {BODY("e: jump a\na: %x = lane_id\n%p = phi.32 [e 0]\nreturn"), .error = "a phi follows"},
    {BODY("branch 1, a, a\na: return"), .error = "both sides of a branch"},
    {BODY("a: jump a"), .error = "the entry has a predecessor"},
    {BODY("%a = add.32 1:64, 1\nreturn"), .error = "an operand has the wrong width"},
    {BODY("%a = add.1 1, 1\nreturn"), .error = "the widths do not suit"},
    {BODY("%a = truncate.32 1:16\nreturn"), .error = "the widths do not suit"},
    {BODY("%a = float_add.8 1, 1\nreturn"), .error = "a float is too narrow"},
    {BODY("%a = lane_id.64\nreturn"), .error = "the result has the wrong width"},
    {BODY("%a = load.32x2 0\nreturn %a"), .error = "an operand is not one value"},
    {BODY("%a = load.32x2 0\n%b = extract.32 index=2 %a\nreturn"), .error = "do not suit"},
    {BODY("%a = load.32 0 align=3\nreturn"), .error = "the alignment is not a power of two"},
    {BODY("store 0, 1:8, 1:16\nreturn"), .error = "the widths do not suit"},
    {BODY("%a = atomic.32 compare_exchange 0, 1\nreturn"), .error = "wrong number of operands"},
    {BODY("%a = image_read.32x4 image2d 0, 1\nreturn"), .error = "wrong number of operands"},
    {"format \"%d\" integer.32x1\n" BODY("%a = printf 1:64\nreturn"), .error = "do not suit"},
    {BODY("%a = local_id index=3\nreturn"), .error = "the attributes do not suit"},
    {"kernel @k {\nargument value\n%a = parameter.64\nreturn\n}", .error = "attributes do not"},
    {BODY("return"), drop_location, .error = "after the pass under test: no source location"},
    {BODY("%a = lane_id\nreturn %a"), remove_first, .error = "an operand is not in the function"},
    {BODY("jump a\na: return"), drop_predecessor, .error = "does not list the block"},
    {BODY("return"), set_unused_attribute, .error = "an unused attribute is not zero"},
};

START_TEST(the_validator_names_each_fault) {
  check_pass(&invalid_functions[_i]);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_module_round_trips);
  tcase_add_test(tests, short_forms_are_filled_in);
  tcase_add_loop_test(tests, bad_text_is_explained, 0, ARRAY_LENGTH(bad_texts));
  tcase_add_test(tests, text_with_a_character_missing_or_cut_short_never_crashes);
  tcase_add_loop_test(tests, the_validator_names_each_fault, 0, ARRAY_LENGTH(invalid_functions));
}
