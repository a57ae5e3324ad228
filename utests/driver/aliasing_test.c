// Gen7's pointers name a surface, and each argument has its own.
#include "utests/driver/session.h"

START_TEST(arguments_are_equal_when_they_are_one_buffer) {
  setenv("CRULLER_TARGETS", "ivb,hsw,skl", 1);
  struct session session = open_session(_i);
  cl_program program =
      build_program(&session,
                    "kernel void k(global int *a, global int *b, global int *c) {\n"
                    "  (a[0] ? c : b)[1] = (a == c) + 2 * (a == b) + 4 * (c + 3 - a); }",
                    "");
  cl_kernel kernel = clCreateKernel(program, "k", NULL);
  int numbers[4] = {1};
  cl_mem buffers[3] = {create_buffer(&session, sizeof numbers, numbers),
                       create_buffer(&session, sizeof numbers, numbers)};
  buffers[2] = buffers[0];
  for (cl_uint index = 0; index < 3; index++) {
    OK(clSetKernelArg(kernel, index, sizeof(cl_mem), &buffers[index]));
  }
  OK(clEnqueueNDRangeKernel(session.queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
  OK(clEnqueueReadBuffer(session.queue, buffers[0], CL_TRUE, 0, sizeof numbers, numbers, 0, NULL,
                         NULL));
  ck_assert_int_eq(numbers[1], 13);
}

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, arguments_are_equal_when_they_are_one_buffer, 0, DEVICE_COUNT);
}
