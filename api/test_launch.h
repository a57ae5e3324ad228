// The steps of a session of tests.
#ifndef API_TEST_LAUNCH_H
#define API_TEST_LAUNCH_H

#include "api/test.h"
#include "api/test_file.h"

// Reports each test of the file, on the calling thread. The results are gone once reported.
void api_test_run_file(const struct api_test_session *session, const struct api_test_file *file,
                       const struct target *target);
struct api_test_result api_test_copy_result(struct arena *arena,
                                            const struct api_test_result *result);
// Runs one [test] section. Fails unless the test passes. Fills in the result's launch either way,
// if the kernel ended.
void api_test_launch(struct context *context, struct sim_program *program,
                     const struct api_test *test, const struct api_test_session *session,
                     struct api_test_result *result);
// Logs an error unless the buffer or image called `name` holds what the arg_out expects.
void api_test_check_output(struct context *context, const struct api_test *test,
                           const struct api_test_argument *output, const char *name,
                           const uint8_t *actual);

#endif
