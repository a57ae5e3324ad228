#include "support/parallel.h"
#include "utests/suite.h"

enum { JOB_COUNT = 200 };

struct jobs {
  uint32_t thread_count;
  uint32_t first_failure;
  const char *results[JOB_COUNT];
};

static void run_job(struct context *context, uint32_t job, void *data) {
  struct jobs *jobs = data;
  jobs->results[job] = arena_format(&context->arena, "result %u", job);
  if (job >= jobs->first_failure) {
    context_fail(context, (struct location){.line = job, .column = 1}, "failed");
  }
  context_warn(context, NO_LOCATION, "%u", job);
}

static void run_jobs(struct context *context, void *data) {
  const struct jobs *jobs = data;
  context_add_file(context, "a.cl");
  parallel_run(context, JOB_COUNT, jobs->thread_count, run_job, data);
}

START_TEST(logs_and_results_do_not_depend_on_the_threads) {
  struct context context;
  context_initialize(&context);
  struct jobs jobs = {.thread_count = _i / 2, .first_failure = _i % 2 ? 150 : JOB_COUNT};
  ck_assert_int_eq(context_run(&context, run_jobs, &jobs),
                   _i % 2 ? STATUS_BAD_INPUT : STATUS_SUCCESS);
  struct text expected = {.arena = &context.arena};
  for (uint32_t job = 0; job < jobs.first_failure; job++) {
    ck_assert_str_eq(jobs.results[job], arena_format(&context.arena, "result %u", job));
    text_format(&expected, "warning: %u\n", job);
  }
  text_append_string(&expected, _i % 2 ? "a.cl:150:1: error: failed\n" : "");
  ck_assert_int_eq(strcmp(context_messages(&context), expected.bytes), 0);
  context_release(&context);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, logs_and_results_do_not_depend_on_the_threads, 0, 12);
}
