// A unit test of a kernel, on every target, with no GPU and no OpenCL driver.
//   cc kernel_test.c $(pkg-config --cflags --libs cruller check) && ./a.out
#include <check.h>
#include <cruller.h>
#include <stdlib.h>
#include <string.h>

static const char source[] =
    "kernel void count_odd(global const int *values, global int *count) {\n"
    "  if (values[get_global_id(0)] & 1) atomic_inc(count);\n"
    "}\n";

static const struct cru_result *count_odd(int target_index, size_t work_items, int *count) {
  struct cru_target target;
  cru_get_target(target_index, &target);
  const struct cru_program *program = cru_compile(&(struct cru_build){
      .target = target.name,
      .inputs = &(struct cru_file){"count_odd.cl", {source, sizeof source - 1}},
      .input_count = 1,
  });
  ck_assert_msg(program->status == CRU_SUCCESS, "%s", program->log);

  int values[] = {1, 2, 3, 5, 8, 13};
  struct cru_argument arguments[] = {{.data = values, .size = sizeof values},
                                     {.data = count, .size = sizeof *count}};
  const struct cru_result *result =
      cru_launch(program, &(struct cru_request){.kernel = "count_odd",
                                                .arguments = arguments,
                                                .argument_count = 2,
                                                .global_size = {work_items}});
  cru_free_program(program);
  return result;
}

START_TEST(it_counts) {
  int count = 0;
  const struct cru_result *result = count_odd(_i, 6, &count);
  ck_assert_msg(result->status == CRU_SUCCESS, "%s", result->log);
  ck_assert_int_eq(count, 4);
  cru_free_result(result);
}
END_TEST

START_TEST(one_work_item_too_many_is_caught) {
  const struct cru_result *result = count_odd(_i, 7, &(int){0});
  ck_assert_ptr_nonnull(strstr(result->log, "out-of-bounds read of 4 bytes at offset 24"));
  cru_free_result(result);
}
END_TEST

int main(void) {
  int target_count = 0;
  while (cru_get_target(target_count, &(struct cru_target){0})) {
    target_count++;
  }
  TCase *tests = tcase_create("every target");
  tcase_set_timeout(tests, 0);
  tcase_add_loop_test(tests, it_counts, 0, target_count);
  tcase_add_loop_test(tests, one_work_item_too_many_is_caught, 0, target_count);
  Suite *suite = suite_create("count_odd");
  suite_add_tcase(suite, tests);
  SRunner *runner = srunner_create(suite);
  srunner_run_all(runner, CK_NORMAL);
  int failures = srunner_ntests_failed(runner);
  srunner_free(runner);
  return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
