// Running test files, in piglit's program-tester format, on the simulators.
#ifndef API_TEST_H
#define API_TEST_H

#include "api/compile.h"
#include "sim/launch.h"

enum api_verdict { API_PASSED, API_FAILED, API_SKIPPED };

// How far a test got. A launch that faults does not reach the comparison.
enum api_stage { API_STAGE_BUILD, API_STAGE_ARGUMENTS, API_STAGE_LAUNCH, API_STAGE_COMPARISON };

// One [test] section on one target. A file without any counts as one test, of its build.
struct api_test_result {
  const char *path;
  const struct api_test_file *file; // if the session keeps files, and this one could be read
  const char *name;
  const struct target *target; // NULL if the file could not be read
  uint32_t index;              // among the file's tests
  enum api_verdict verdict;
  enum api_stage stage;
  enum status status;
  const char *skip_reason;
  const char *messages; // diagnostics; those of the build come with the first test
  struct text output;   // what the kernel printed
  struct text values;   // the bytes of each arg_out after the launch, if the session keeps them
  const char *kernel;   // NULL unless a launch ran to its end
  struct sim_statistics statistics;
  struct text binary; // with the first test, if the session keeps what it compiles
  double seconds;     // the first test's include the build
};

struct api_test_session {
  const char *const *paths;
  size_t path_count;
  const struct target *const *targets;
  size_t target_count;
  struct api_settings settings;
  const char *const *options; // build options that follow the file's own
  size_t option_count;
  const struct text *binary; // to run in place of compiling, or NULL
  bool keeps_binaries;
  bool keeps_files; // to run them again, since a pipe cannot be read twice
  bool keeps_values;
  bool is_timed; // asks for the estimate in the statistics
  // These are called from any thread, but one call at a time, and must not unwind. Results come in
  // the order of files, targets and tests, and last as long as the context.
  void (*report)(const struct api_test_result *result, void *data);
  // Unless NULL, is told how many of the pairs of a file and a target are done.
  void (*show_progress)(size_t done, size_t total, void *data);
  void *data;
};

// Every failure is reported as a result.
void api_test_run(struct context *context, const struct api_test_session *session);

#endif
