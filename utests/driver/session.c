#include "utests/driver/session.h"

#include <limits.h>
#include <unistd.h>

struct session open_session(int device_index) {
  char cache[PATH_MAX + sizeof "/cache"];
  ck_assert_ptr_nonnull(getcwd(cache, PATH_MAX));
  setenv("XDG_CACHE_HOME", strcat(cache, "/cache"), 1);
  setenv("OCL_ICD_VENDORS", CRULLER_DRIVER, 1);
  setenv("CRULLER_TARGETS", "skl,tgllp,gfx900", 0);
  cl_platform_id platform;
  cl_device_id devices[DEVICE_COUNT];
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, DEVICE_COUNT, devices, NULL));
  struct session session = {.device = devices[device_index]};
  cl_int error;
  session.context = clCreateContext(NULL, 1, &session.device, NULL, NULL, &error);
  OK(error);
  session.queue =
      clCreateCommandQueue(session.context, session.device, CL_QUEUE_PROFILING_ENABLE, &error);
  OK(error);
  return session;
}

cl_program build_program(const struct session *session, const char *source, const char *options) {
  cl_program program = clCreateProgramWithSource(session->context, 1, &source, NULL, NULL);
  cl_int error = clBuildProgram(program, 0, NULL, options, NULL, NULL);
  char log[1024] = "";
  clGetProgramBuildInfo(program, session->device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
  ck_assert_msg(error == CL_SUCCESS, "%d: %s", error, log);
  return program;
}

cl_mem create_buffer(const struct session *session, size_t size, const void *contents) {
  cl_int error;
  cl_mem buffer = clCreateBuffer(session->context, contents ? CL_MEM_COPY_HOST_PTR : 0, size,
                                 (void *)contents, &error);
  OK(error);
  return buffer;
}

int value_of(const struct session *session, cl_program program) {
  int value;
  cl_mem buffer = create_buffer(session, sizeof value, NULL);
  cl_kernel kernel = clCreateKernel(program, "k", NULL);
  OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
  OK(clEnqueueTask(session->queue, kernel, 0, NULL, NULL));
  OK(clEnqueueReadBuffer(session->queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
  OK(clReleaseKernel(kernel));
  OK(clReleaseMemObject(buffer));
  return value;
}
