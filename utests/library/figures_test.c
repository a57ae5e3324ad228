// Reports and profiles, through the public header alone.
#include "utests/suite.h"

#include <cruller.h>
#include <string.h>

static const char source[] = "kernel void k(global float *x, int n) {\n"
                             "  while (n--) *x = *x * *x + 1;\n"
                             "}\n";

START_TEST(each_target_reports_and_profiles) {
  struct cru_target target;
  for (size_t index = 0; cru_get_target(index, &target); index++) {
    struct cru_file input = {.name = "in memory.cl",
                             .contents = {.data = source, .size = strlen(source)}};
    const struct cru_program *program = cru_compile(&(struct cru_build){
        .target = target.name, .inputs = &input, .input_count = 1, .options = "-g"});
    const struct cru_report *report = cru_report(program, 0);
    ck_assert_msg(report->status == CRU_SUCCESS, "%s", report->log);
    const struct cru_usage *usage = report->kernels;
    ck_assert_ptr_eq(usage->kernel, program->kernels);
    ck_assert(usage->register_count > 0 && usage->register_count < 64 && usage->spill_count == 0);
    ck_assert(usage->limit == CRU_LIMIT_NONE && usage->occupancy == usage->greatest_occupancy);

    struct cru_argument arguments[] = {{.data = &(float){0}, .size = sizeof(float)},
                                       {.data = &(int){1000}, .size = sizeof(int)}};
    const struct cru_result *result =
        cru_launch(program, &(struct cru_request){.kernel = "k",
                                                  .arguments = arguments,
                                                  .argument_count = 2,
                                                  .global_size = {1},
                                                  .is_profiled = true});
    const struct cru_line *costliest = result->lines;
    ck_assert_ptr_nonnull(costliest);
    for (size_t line = 0; line < result->line_count; line++) {
      costliest = result->lines[line].cycles > costliest->cycles ? &result->lines[line] : costliest;
    }
    ck_assert_str_eq(costliest->file, "in memory.cl");
    ck_assert_str_eq(costliest->text, "  while (n--) *x = *x * *x + 1;");
    ck_assert_uint_ge(costliest->instructions, 1000);
    cru_free_result(result);
    cru_free_report(report);
    cru_free_program(program);
  }
}
END_TEST

START_TEST(a_report_of_nothing_is_wrong_usage) {
  const struct cru_report *report = cru_report(NULL, 0);
  ck_assert_int_eq(report->status, CRU_BAD_USAGE);
  cru_free_report(report);
}
END_TEST

START_TEST(a_kernel_has_a_width_that_its_target_lists) {
  struct cru_target target;
  for (size_t index = 0; cru_get_target(index, &target); index++) {
    const struct cru_program *program = cru_compile(
        &(struct cru_build){.target = target.name,
                            .inputs = &(struct cru_file){.contents = {source, sizeof source - 1}},
                            .input_count = 1});
    ck_assert_msg(program->kernels->simd_width & target.sub_group_sizes, "%s", target.name);
    cru_free_program(program);
  }
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, each_target_reports_and_profiles);
  tcase_add_test(tests, a_report_of_nothing_is_wrong_usage);
  tcase_add_test(tests, a_kernel_has_a_width_that_its_target_lists);
}
