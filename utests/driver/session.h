// A context and a queue on our driver, through the system's loader.
#ifndef UTESTS_DRIVER_SESSION_H
#define UTESTS_DRIVER_SESSION_H

#include "utests/cli/command.h"

#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE_COUNT = 3 };

struct session {
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
};

#define OK(call) ck_assert_int_eq(call, CL_SUCCESS)

// The cache is in the test's folder, as cache/cruller.
struct session open_session(int device_index);
cl_program build_program(const struct session *session, const char *source, const char *options);
cl_mem create_buffer(const struct session *session, size_t size, const void *contents);
// Runs k(global int *) as one work-item, and returns what it stores.
int value_of(const struct session *session, cl_program program);

#endif
