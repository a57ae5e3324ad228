#include "ir/lower.h"
#include "ir/signature.h"
#include "utests/ir/lowered.h"
#include "utests/suite.h"

// Runs both forms on the same memory, and requires the same memory afterward.
static void compare_memory(struct lowered *lowered, const uint64_t *operands) {
  struct interpreter *actual = &lowered->interpreter;
  uint64_t state = 1;
  for (size_t space = 0; space < ARRAY_LENGTH(actual->memory); space++) {
    for (size_t index = 0; index < INTERPRETER_MEMORY_SIZE; index++) {
      actual->memory[space][index] = next_random(&state);
    }
  }
  struct interpreter expected = *actual;
  memcpy(expected.parameters, operands, 3 * sizeof *operands);
  interpret(&expected, lowered->original);
  run_lowered(lowered, operands, ESTIMATES_EXACT);
  ck_assert_msg(memcmp(actual->results, expected.results, sizeof expected.results) == 0 &&
                    memcmp(actual->memory, expected.memory, sizeof expected.memory) == 0,
                "%s differs from\n%s", function_text(lowered->function),
                function_text(lowered->original));
}

// Copies a tuple, reversed, and returns its components.
static struct lowered *lower_copy(const struct ir_capabilities *capabilities, unsigned bits,
                                  unsigned count, unsigned alignment) {
  struct context context;
  context_initialize(&context);
  struct text extracts = {.arena = &context.arena};
  struct text names = {.arena = &context.arena};
  for (unsigned index = count; index-- > 0 && count > 1;) {
    text_format(&extracts, "%%%u = extract.%u index=%u %%v\n", index, bits, index);
    text_format(&names, " %%%u", index);
  }
  struct lowered *lowered = create_lowered(capabilities,
                                           "function @f {\n"
                                           "  %%from = parameter.64 index=0\n"
                                           "  %%to = parameter.32 index=1\n"
                                           "  %%v = load.%1$ux%2$u %%from offset=-3 align=%3$u\n"
                                           "  %4$s\n"
                                           "  store local %%to %5$s offset=1 align=%3$u\n"
                                           "  return %5$s\n"
                                           "}",
                                           bits, count, alignment, text_string(&extracts),
                                           count > 1 ? text_string(&names) : "%v");
  context_release(&context);
  return lowered;
}

START_TEST(every_shape_and_alignment_moves_the_same_bytes) {
  const struct ir_capabilities *capabilities =
      _i % 2 ? full_capabilities() : minimal_capabilities();
  unsigned bits = 8U << _i / 2;
  for (unsigned count = 1; count <= IR_MOST_COMPONENTS; count++) {
    for (unsigned alignment = 1; alignment <= 32; alignment *= 2) {
      struct lowered *lowered = lower_copy(capabilities, bits, count, alignment);
      compare_memory(lowered, (uint64_t[]){128 + alignment + 3, 256 + alignment - 1, 0});
      destroy_lowered(lowered);
    }
  }
}
END_TEST

START_TEST(aligned_bytes_move_as_dwords) {
  struct lowered *lowered = lower_copy(full_capabilities(), 8, 16, 16);
  ck_assert_uint_eq(count_opcode(lowered->function, IR_LOAD), 1);
  ck_assert_uint_eq(count_opcode(lowered->function, IR_STORE), 1);
  destroy_lowered(lowered);
}
END_TEST

// Makes %p point to the space that parameter 0 chooses, at the address in parameter 1.
#define GENERIC_POINTER                                                                            \
  "function @f {\n"                                                                                \
  "  %%space = parameter.32 index=0\n"                                                             \
  "  %%address = parameter.32 index=1\n"                                                           \
  "  %%wide = zero_extend.64 %%address\n"                                                          \
  "  %%global = cast_space generic from_global %%wide\n"                                           \
  "  %%local = cast_space generic from_local %%address\n"                                          \
  "  %%private = cast_space generic from_private %%address\n"                                      \
  "  %%is_local = compare_unsigned equal %%space, 2\n"                                             \
  "  %%is_private = compare_unsigned equal %%space, 3\n"                                           \
  "  %%other = select.64 %%is_local, %%local, %%global\n"                                          \
  "  %%p = select.64 %%is_private, %%private, %%other\n"

START_TEST(a_generic_access_finds_its_space) {
  struct lowered *lowered = create_lowered(
      minimal_capabilities(),
      GENERIC_POINTER "  %%v = load.16x2 generic %%p\n"
                      "  %%a = extract.16 index=1 %%v\n"
                      "  %%before = add.64 %%p, -8\n"
                      "  store generic %%before, %%a offset=24\n"
                      "  %%b = load.32 generic %%p\n"
                      "  %%c = atomic.32 generic %s %%p, 77 %s\n"
                      "  return %%a, %%c\n"
                      "}",
      ir_word(ir_index_words(IR_ATOMIC), _i), _i == IR_ATOMIC_COMPARE_EXCHANGE ? "%b" : "");
  for (uint64_t space = 0; space < IR_SPACE_GENERIC; space++) {
    compare_memory(lowered, (uint64_t[]){space, 4, 0});
  }
  destroy_lowered(lowered);
}
END_TEST

START_TEST(null_stays_null) {
  struct lowered *lowered = create_lowered(minimal_capabilities(), GENERIC_POINTER
                                           "  %%back = cast_space local from_generic %%p\n"
                                           "  return %%p, %%back\n"
                                           "}");
  const uint64_t *results = lowered->interpreter.results;
  run_lowered(lowered, (uint64_t[]){IR_SPACE_LOCAL, IR_NARROW_NULL, 0}, ESTIMATES_EXACT);
  ck_assert(results[0] == 0 && results[1] == IR_NARROW_NULL);
  run_lowered(lowered, (uint64_t[]){IR_SPACE_LOCAL, 0, 0}, ESTIMATES_EXACT);
  ck_assert(results[0] != 0 && results[1] == 0);
  destroy_lowered(lowered);
}
END_TEST

static const struct pass_test kernels[] = {
    {"kernel @k {\n%p = load.64 0\n%v = load.32 generic %p\nreturn\n}",
     .contains = {"load.32 global"}, .lacks = {"branch"}},
    {"object $a local size=3\n"
     "object $unused local size=65536\n"
     "object $b local size=65520 align=16\n"
     "kernel @k {\n"
     "  object $c private size=2 align=2\n"
     "  object $d private size=8 align=8\n"
     "  %a = object_address $a\n"
     "  %b = object_address $b\n"
     "  %c = object_address $c\n"
     "  %d = object_address $d\n"
     "  %again = object_address $a\n"
     "  store 0, %a, %b, %c, %d align=16\n"
     "  store 16, %again\n"
     "  return\n"
     "}",
     .contains = {"local_size=65523 private_size=10", "65520:32, 0:32, 8:32, 0:32", "16, 65520"}},
    {"object $a local size=8\n"
     "object $b local name=\"tile\" size=4294967296\n"
     "kernel @k {\n%a = object_address $a\n%b = object_address $b\nreturn\n}",
     .error = "test.ir:2:1: error: kernel 'k' needs 4294967304 bytes of local memory, but the "
              "target has 65536; 'tile' takes 4294967296"},
    {"kernel @k {\n"
     "object $a private size=0x8000000000000000\n"
     "object $b private size=0x8000000000000000\n"
     "%a = object_address $a\n%b = object_address $b\nreturn\n}",
     .error = "bytes of private memory for each work-item, but the target has 1048576"},
    {"kernel @k required_size=65536:65536:1 {\nreturn\n}",
     .error = "work-groups of 65536 x 65536 x 1 work-items, but the target allows 1024"},
    {"kernel @k {\nreturn\n}", .lacks = {"thread_width"}},
    {"kernel @k {\n%a = obread.32 0\nobwrite 64, %a\nreturn\n}",
     .contains = {"thread_width=16", "obread.32 global 0 align=4 cluster=16"}},
    {"kernel @k {\n%a = vote_any 1\n%b = vote_all 1 cluster=64\n"
     "force_width index=8\nforce_width index=8\nreturn\n}",
     .contains = {"thread_width=8", "vote_any 1 cluster=8", "cluster=64"}, .lacks = {"force"}},
    {"kernel @k {\nforce_width index=8\nforce_width index=16\nreturn\n}",
     .error = "test.ir:3:1: error: kernel 'k' asks for two thread widths: SIMD16 here, and SIMD8 "
              "at line 2"},
};

START_TEST(a_kernel_is_laid_out) {
  struct pass_test test = kernels[_i];
  test.pass = ir_lower;
  check_pass(&test);
}
END_TEST

START_TEST(a_required_size_is_known) {
  check_pass(&(struct pass_test){.input = "kernel @k required_size=24:1:1 {\n"
                                          "  %a = enqueued_local_size index=0\n"
                                          "  %b = local_id index=1\n"
                                          "  store 0, %a, %b\n"
                                          "  return\n"
                                          "}",
                                 .pass = lower_and_clean_up,
                                 .contains = {"store global 0, 24:32, 0:32"}});
}
END_TEST

static void check_images(struct ir_function *function) {
  ir_check_images(function);
}

START_TEST(an_image_is_an_argument) {
  check_pass(&(struct pass_test){.input = "kernel @k {\n"
                                          "  %image = load.64 0\n"
                                          "  %width = image_query image2d width %image\n"
                                          "  return\n"
                                          "}",
                                 .pass = check_images,
                                 .error = "test.ir:3:3: error: the image must be known"});
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, every_shape_and_alignment_moves_the_same_bytes, 0, 8);
  tcase_add_test(tests, aligned_bytes_move_as_dwords);
  tcase_add_loop_test(tests, a_generic_access_finds_its_space, 0, IR_ATOMIC_COUNT);
  tcase_add_test(tests, null_stays_null);
  tcase_add_loop_test(tests, a_kernel_is_laid_out, 0, ARRAY_LENGTH(kernels));
  tcase_add_test(tests, a_required_size_is_known);
  tcase_add_test(tests, an_image_is_an_argument);
}
