#include "utests/suite.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

// Only a hang should reach this: no test is timed.
enum { TIMEOUT_SECONDS = 1800 };

// A test has a process of its own and need not free what it made. The commands that it runs are
// still checked for leaks.
int skips_leak_check(void) __asm__("__lsan_is_turned_off");
int skips_leak_check(void) {
  return true;
}

int main(void) {
  Suite *suite = suite_create(program_invocation_short_name);
  TCase *tests = tcase_create("all");
  tcase_set_timeout(tests, TIMEOUT_SECONDS);
  add_tests(tests);
  suite_add_tcase(suite, tests);

  SRunner *runner = srunner_create(suite);
  srunner_run_all(runner, CK_ENV);
  bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
  srunner_free(runner);
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
