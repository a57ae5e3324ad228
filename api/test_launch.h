// Running one [test] section, and checking what it wrote.
#ifndef API_TEST_LAUNCH_H
#define API_TEST_LAUNCH_H

#include "api/test.h"
#include "api/test_file.h"

// Fails unless the test passes. Fills in the result's launch either way, if the kernel ended.
void api_test_launch(struct context *context, struct sim_program *program,
                     const struct api_test *test, uint32_t thread_count,
                     struct api_test_result *result);

#endif
