// Finds out whether a test fails because of its kernel or because of the compiler.
#ifndef API_DIAGNOSE_H
#define API_DIAGNOSE_H

#include "api/test.h"

// How a rerun differs from the run that failed. It always compiles the source.
struct api_trial {
  const struct target *target;
  bool checks_all;
  uint64_t disabled_passes; // besides those that the user disabled
  uint64_t seed;            // added to the user's
};

struct api_failure {
  const struct api_test_result *result;
  bool ran_given_binary;
  // What it returns must last until the diagnosis ends.
  const struct api_test_result *(*rerun)(struct api_trial trial, void *data);
  void *data;
};

// An indented line for each experiment, and then one for the verdict.
const char *api_diagnose(struct arena *arena, const struct api_failure *failure);

// The reruns of one file, which its failures share. Set the first two members.
struct api_reruns {
  struct context *context;
  const struct api_test_session *session;
  const struct api_test_file *file;
  struct api_rerun *latest;
};

// For a failure that the session reported, with its file and its values.
const char *api_diagnose_result(struct api_reruns *reruns, const struct api_test_result *result);

#endif
