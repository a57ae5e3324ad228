// Many builds, at once and in a row. The slow suites set BUILD_SCALE=10 for ten times as many.
#include "utests/suite.h"

#include <cruller.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREAD_COUNT = 8, WORK_ITEMS = 4 };

static int scale(void) {
  const char *setting = getenv("BUILD_SCALE");
  return setting ? (int)strtol(setting, NULL, 10) : 1;
}

// Builds and runs a program that differs for each number. One in ten has an error.
static bool build_and_run(int number) {
  char source[1024];
  int length = snprintf(
      source, sizeof source,
      "int step%d(int x) { return x * %d + (int)floor(exp(0.0f * x) + 0.5f); }\n"
      "kernel void k(global int *out) { int i = get_global_id(0); out[i] = step%d(i) %s; }\n"
      "kernel void other(global long *out) { while (out[0]--) out[1] /= out[%d]; }",
      number, number, number, number % 10 == 9 ? "+" : "", number);
  struct cru_file input = {.name = "k.cl", .contents = {.data = source, .size = length}};
  const struct cru_program *program = cru_compile(&(struct cru_build){
      .target = number / 10 % 2 ? "skl" : "gfx900", .inputs = &input, .input_count = 1});
  int values[WORK_ITEMS] = {0};
  struct cru_argument argument = {.data = values, .size = sizeof values};
  cru_free_result(cru_launch(program, &(struct cru_request){.kernel = "k",
                                                            .arguments = &argument,
                                                            .argument_count = 1,
                                                            .global_size = {WORK_ITEMS},
                                                            .local_size = {2}}));
  bool is_right = number % 10 == 9 ? strstr(program->log, "expected expression") != NULL
                                   : values[3] == 3 * number + 1;
  cru_free_program(program);
  return is_right;
}

struct work {
  atomic_int next;
  atomic_int right;
  int count;
};

static void *take_builds(void *data) {
  struct work *work = data;
  for (int number; (number = work->next++) < work->count;) {
    work->right += build_and_run(number);
  }
  return NULL;
}

START_TEST(threads_build_at_once) {
  struct work work = {.count = 100 * scale()};
  pthread_t threads[THREAD_COUNT];
  for (int index = 0; index < THREAD_COUNT; index++) {
    ck_assert_int_eq(pthread_create(&threads[index], NULL, take_builds, &work), 0);
  }
  for (int index = 0; index < THREAD_COUNT; index++) {
    pthread_join(threads[index], NULL);
  }
  ck_assert_int_eq(work.right, work.count);
}
END_TEST

// Resident pages that no file backs.
static long private_kibibytes(void) {
  char line[256];
  FILE *file = fopen("/proc/self/statm", "r");
  ck_assert(file && fgets(line, sizeof line, file));
  fclose(file);
  char *rest = strchr(line, ' ');
  long resident = strtol(rest, &rest, 10);
  return (resident - strtol(rest, NULL, 10)) * sysconf(_SC_PAGESIZE) / 1024;
}

START_TEST(memory_stays_flat) {
  struct work work = {.count = 200};
  take_builds(&work);
  long warm = private_kibibytes();
  work = (struct work){.count = 1000 * scale()};
  take_builds(&work);
  ck_assert_int_eq(work.right, work.count);
  ck_assert_int_le(private_kibibytes(), warm + 512);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, threads_build_at_once);
#if !defined __SANITIZE_THREAD__ && !defined __SANITIZE_ADDRESS__ // whose own memory grows
  tcase_add_test(tests, memory_stays_flat);
#else
  (void)memory_stays_flat;
#endif
}
