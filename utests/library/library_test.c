// libcruller, through its public header alone.
#include "utests/suite.h"

#include <cruller.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const targets[] = {"skl",    "tgllp",  "ivb",     "hsw",
                                      "gfx900", "gfx90a", "gfx1030", "gfx1100"};
enum { TARGET_COUNT = sizeof targets / sizeof *targets };

static struct cru_file file_of(const char *name, const char *text) {
  return (struct cru_file){.name = name, .contents = {.data = text, .size = strlen(text)}};
}

static const struct cru_program *try_compiling(struct cru_build build, const char *source) {
  struct cru_file input = file_of("k.cl", source);
  build.inputs = &input;
  build.input_count = 1;
  return cru_compile(&build);
}

static const struct cru_program *compile(struct cru_build build, const char *source) {
  const struct cru_program *program = try_compiling(build, source);
  ck_assert_msg(program->status == CRU_SUCCESS, "%s", program->log);
  return program;
}

// Runs k(global int *) as one work-item, and returns what it stores.
static int value_of(const struct cru_program *program) {
  int value = -1;
  const struct cru_result *result = cru_launch(
      program, &(struct cru_request){
                   .kernel = "k",
                   .arguments = &(struct cru_argument){.data = &value, .size = sizeof value},
                   .argument_count = 1,
                   .global_size = {1}});
  ck_assert_msg(result->status == CRU_SUCCESS, "%s", result->log);
  cru_free_result(result);
  return value;
}

#define KERNEL(value) "kernel void k(global int *out) { *out = " value "; }"

START_TEST(objects_link_and_binaries_load) {
  struct cru_file header = file_of("lib/twice.h", "int twice(int);");
  struct cru_build build = {.target = targets[_i],
                            .headers = &header,
                            .header_count = 1,
                            .options = " -D \"START=(20 + 1)\" -DLETTER='a'\t",
                            .output = CRU_OUTPUT_OBJECT};
  const struct cru_program *object =
      compile(build, "#include <lib/twice.h>\n" KERNEL("twice(START) + LETTER"));
  ck_assert_ptr_null(object->target);
  struct cru_file inputs[] = {{.name = "k.o", .contents = cru_load(object->binary)->binary},
                              file_of("twice.cl", "int twice(int x) { return 2 * x; }")};
  const struct cru_program *unlinked =
      cru_compile(&(struct cru_build){.target = targets[_i], .inputs = inputs, .input_count = 1});
  ck_assert_int_eq(unlinked->status, CRU_BAD_INPUT);
  ck_assert_ptr_nonnull(strstr(unlinked->log, "twice"));
  const struct cru_program *linked =
      cru_compile(&(struct cru_build){.target = targets[_i], .inputs = inputs, .input_count = 2});
  ck_assert_str_eq(linked->log, "");
  const struct cru_program *loaded = cru_load(linked->binary);
  cru_free_program(linked);
  ck_assert_str_eq(loaded->target, targets[_i]);
  ck_assert_int_eq(value_of(loaded), 42 + 'a');
}
END_TEST

START_TEST(a_program_describes_what_a_driver_needs) {
  const struct cru_program *program = compile(
      (struct cru_build){.target = targets[_i], .options = "-cl-std=CL3.0"},
      "constant int table[] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8};\n"
      "global int calls;\n"
      "__attribute__((reqd_work_group_size(4, 2, 1)))\n"
      "kernel void k(global const int *restrict in, local long *shared, short3 unused, char last) "
      "{\n"
      "  local int own[25]; own[*in] = table[last]; *shared = 1; barrier(CLK_LOCAL_MEM_FENCE);\n"
      "  printf(\"%d\", own[last] + calls++); }");
  const struct cru_kernel *kernel = cru_find_kernel(program, "k");
  ck_assert_uint_eq(kernel->parameter_count, 4);
  const struct cru_parameter *parameters = kernel->parameters;
  ck_assert(parameters[0].kind == CRU_PARAMETER_GLOBAL &&
            parameters[1].kind == CRU_PARAMETER_LOCAL);
  ck_assert_str_eq(parameters[0].type_name, "int*");
  ck_assert_ptr_nonnull(strstr(parameters[0].type_qualifiers, "restrict"));
  ck_assert_uint_ge(parameters[1].alignment, 8);
  ck_assert_str_eq(parameters[2].name, "unused");
  ck_assert_uint_eq(parameters[2].size, 8);
  ck_assert_uint_eq(parameters[3].size, 1);
  ck_assert(kernel->required_size[0] == 4 && kernel->required_size[1] == 2);
  ck_assert(kernel->local_size >= 100 && kernel->register_count > 0 && kernel->simd_width >= 8);
  unsigned field_kinds = 0;
  for (size_t index = 0; index < kernel->field_count; index++) {
    field_kinds |= 1U << kernel->fields[index].kind;
    ck_assert_uint_le(kernel->fields[index].offset + kernel->fields[index].size,
                      kernel->payload_size);
  }
  ck_assert(field_kinds >> CRU_FIELD_PRINTF_BUFFER & 1);
  unsigned segment_kinds = 0;
  for (size_t index = 0; index < program->segment_count; index++) {
    segment_kinds |= 1U << program->segments[index].kind;
  }
  ck_assert(segment_kinds >> CRU_SEGMENT_CONSTANT & segment_kinds >> CRU_SEGMENT_GLOBAL & 1);
  ck_assert_int_eq(program->segments[kernel->code_segment].kind, CRU_SEGMENT_CODE);
  ck_assert_uint_eq((segment_kinds >> CRU_SEGMENT_PRINTF_STRINGS) + program->printf_format_count,
                    1);
}
END_TEST

START_TEST(variables_last_and_output_is_returned) {
  const struct cru_program *program = compile(
      (struct cru_build){.target = targets[_i], .options = "-cl-std=CL3.0"},
      "global int calls = 5;\n" KERNEL("++calls") "\nkernel void say(global int *a, global int *b) "
                                                  "{ printf(\"%d %d\\n\", calls, a == b); }");
  ck_assert_int_eq(value_of(program), 6);
  ck_assert_int_eq(value_of(program), 7);
  struct cru_argument buffer = {.data = &(int){0}, .size = sizeof(int), .is_read_only = true};
  struct cru_request request = {.kernel = "say",
                                .arguments = (struct cru_argument[]){buffer, buffer},
                                .argument_count = 2,
                                .global_size = {1}};
  ck_assert_str_eq(cru_launch(program, &request)->output, "7 1\n");
  request.kernel = "k";
  ck_assert_int_eq(cru_launch(program, &request)->status, CRU_BAD_USAGE);
  request.argument_count = 1;
  ck_assert_ptr_nonnull(strstr(cru_launch(program, &request)->log,
                               "read-only memory, at offset 0 of argument 0 'out'"));
}
END_TEST

START_TEST(an_image_may_have_gaps_between_rows_and_slices) {
  const struct cru_program *program = compile((struct cru_build){.target = targets[_i]},
                                              "kernel void k(write_only image2d_array_t image) { "
                                              "write_imageui(image, (int4)(1, 1, 1, 0), 7); }");
  uint8_t texels[2][3][4] = {0};
  struct cru_image image = {.format = {.order = 0x10b0, .type = 0x10da},
                            .size = {2, 2},
                            .layer_count = 2,
                            .row_pitch = 4,
                            .slice_pitch = 12};
  struct cru_argument argument = {.data = texels, .size = sizeof texels, .image = &image};
  ck_assert_str_eq(cru_launch(program, &(struct cru_request){.kernel = "k",
                                                             .arguments = &argument,
                                                             .argument_count = 1,
                                                             .global_size = {1}})
                       ->log,
                   "");
  ck_assert_mem_eq(texels, ((uint8_t[2][3][4]){[1][1][1] = 7}), sizeof texels);
}
END_TEST

START_TEST(misuse_is_a_status) {
  ck_assert_int_eq(cru_compile(NULL)->status, CRU_BAD_USAGE);
  ck_assert_int_eq(try_compiling((struct cru_build){.target = "z80"}, "")->status, CRU_BAD_USAGE);
  ck_assert_int_eq(try_compiling((struct cru_build){.target = "skl", .simd_width = 7}, "")->status,
                   CRU_BAD_USAGE);
  ck_assert_int_eq(
      try_compiling((struct cru_build){.target = "skl", .options = "-I \"a"}, "")->status,
      CRU_BAD_USAGE);
  ck_assert_int_eq(cru_load((struct cru_bytes){0})->status, CRU_BAD_USAGE);
  ck_assert_int_eq(cru_load((struct cru_bytes){"\177ELF", 4})->status, CRU_BAD_INPUT);
  const struct cru_program *wrong =
      try_compiling((struct cru_build){.target = "skl"}, "\n" KERNEL("?"));
  ck_assert_int_eq(wrong->status, CRU_BAD_INPUT);
  ck_assert_ptr_nonnull(strstr(wrong->log, "k.cl:2:"));
  ck_assert_int_eq(cru_launch(wrong, &(struct cru_request){.kernel = "k"})->status, CRU_BAD_USAGE);
  ck_assert_int_eq(cru_launch(compile((struct cru_build){.target = "skl"}, ""),
                              &(struct cru_request){.kernel = "k"})
                       ->status,
                   CRU_BAD_USAGE);
  ck_assert_uint_ge(cru_build_id().size, 8);
}
END_TEST

static bool count_down(void *data) {
  return --*(atomic_int *)data == 0;
}

START_TEST(a_build_is_cancelled_at_any_step) {
  int steps = 0;
  for (enum cru_status status = CRU_CANCELLED; status == CRU_CANCELLED;) {
    atomic_int remaining = ++steps;
    const struct cru_program *program = try_compiling(
        (struct cru_build){
            .target = targets[_i], .is_cancelled = count_down, .cancellation_data = &remaining},
        KERNEL("out[1] / out[2]"));
    status = program->status;
    ck_assert_int_eq(status, remaining > 0 ? CRU_SUCCESS : CRU_CANCELLED);
    cru_free_program(program);
  }
  ck_assert_int_gt(steps, 5);
}
END_TEST

enum { SOURCE_SIZE = 20 << 10 };

static void *compile_deep_nesting(void *target) {
  char source[SOURCE_SIZE];
  char *end = stpcpy(source, "kernel void k(global int *out) { int x = *out;");
  for (int depth = 0; depth < 400; depth++) {
    end += sprintf(end, "if (x == %d) x = x * 3 + out[x]; else ", depth);
  }
  strcpy(end, "x = 9; *out = x; }");
  ck_assert_int_eq(value_of(compile((struct cru_build){.target = target}, source)), 9);
  return NULL;
}

START_TEST(a_small_stack_is_enough) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ck_assert_int_eq(pthread_attr_setstacksize(&attributes, (64 << 10) + SOURCE_SIZE), 0);
  pthread_t thread;
  ck_assert_int_eq(pthread_create(&thread, &attributes, compile_deep_nesting, (void *)targets[_i]),
                   0);
  pthread_join(thread, NULL);
}
END_TEST

START_TEST(the_host_keeps_its_signals_and_its_rounding_mode) {
  struct sigaction before[NSIG] = {0};
  for (int number = 1; number < NSIG; number++) {
    sigaction(number, NULL, &before[number]);
  }
  fesetround(FE_UPWARD);
  const struct cru_program *program =
      compile((struct cru_build){.target = targets[_i]}, KERNEL("as_int(1.0f + *out * -1e-30f)"));
  ck_assert_int_eq(value_of(program), 0x3f800000);
  ck_assert_int_eq(fegetround(), FE_UPWARD);
  for (int number = 1; number < NSIG; number++) {
    struct sigaction after = {0};
    sigaction(number, NULL, &after);
    ck_assert(after.sa_handler == before[number].sa_handler);
  }
}
END_TEST

static void expect_log(const struct cru_program *program, const char *suppressions,
                       const char *log) {
  int value = 0;
  const struct cru_result *result = cru_launch(
      program, &(struct cru_request){
                   .kernel = "k",
                   .arguments = &(struct cru_argument){.data = &value, .size = sizeof value},
                   .argument_count = 1,
                   .global_size = {1},
                   .suppressions = suppressions});
  ck_assert_int_eq(result->status == CRU_SUCCESS, *log == '\0');
  ck_assert_msg(strncmp(result->log, log, strlen(log)) == 0, "%s", result->log);
  cru_free_result(result);
}

START_TEST(faults_name_lines_that_the_binary_need_not_hold) {
  for (int keeps_lines = 0; keeps_lines < 2; keeps_lines++) {
    const struct cru_program *program = compile(
        (struct cru_build){.target = targets[_i], .keeps_lines = keeps_lines}, KERNEL("out[1]"));
    expect_log(program, NULL, "k.cl:1:41: error: out-of-bounds read");
    const struct cru_program *loaded = cru_load(program->binary);
    expect_log(loaded, NULL, keeps_lines ? "k.cl:1:41: error: out-of" : "error: out-of");
    cru_free_program(loaded);
    cru_free_program(program);
  }
  const struct cru_program *checked =
      compile((struct cru_build){.target = targets[_i], .checks = "uninit"},
              "kernel void k(global int *out) { int x; *out = x; }");
  expect_log(checked, NULL, "k.cl:1:46: error: an uninitialised value from private variable 'x'");
  expect_log(checked, "k.cl:1", "");
  cru_free_program(checked);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, faults_name_lines_that_the_binary_need_not_hold, 0, TARGET_COUNT);
  tcase_add_loop_test(tests, objects_link_and_binaries_load, 0, TARGET_COUNT);
  tcase_add_loop_test(tests, a_program_describes_what_a_driver_needs, 0, TARGET_COUNT);
  tcase_add_loop_test(tests, variables_last_and_output_is_returned, 0, TARGET_COUNT);
  tcase_add_loop_test(tests, an_image_may_have_gaps_between_rows_and_slices, 0, TARGET_COUNT);
  tcase_add_test(tests, misuse_is_a_status);
  tcase_add_loop_test(tests, a_build_is_cancelled_at_any_step, 0, TARGET_COUNT);
  tcase_add_loop_test(tests, a_small_stack_is_enough, 0, TARGET_COUNT);
  tcase_add_loop_test(tests, the_host_keeps_its_signals_and_its_rounding_mode, 0, TARGET_COUNT);
}
