// Our driver, PoCL and Intel's runtime in one process. Each brings a different release of LLVM.
#include "support/bits.h"
#include "utests/intel_runtime/runtime.h"
#include "utests/suite.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { PLATFORM_COUNT = 3, ITEM_COUNT = 64 };

static void install_drivers(char *folder) {
  ck_assert_ptr_nonnull(mkdtemp(folder));
  ck_assert_int_eq(chdir(folder), 0);
  ck_assert_int_eq(symlink("/etc/OpenCL/vendors/intel.icd", "intel.icd"), 0);
  ck_assert_int_eq(symlink("/etc/OpenCL/vendors/pocl.icd", "pocl.icd"), 0);
  FILE *file = fopen("cruller.icd", "w");
  ck_assert_ptr_nonnull(file);
  fputs(DRIVER_PATH "\n", file);
  fclose(file);
  setenv("OCL_ICD_VENDORS", folder, 1);
  setenv("XDG_CACHE_HOME", folder, 1);
  runtime_configure(target_find("skl"), "/dev/null");
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
  (void)status, (void)type, (void)place;
  return remove(path);
}

// Returns whether the kernel gave its results, which Intel's runtime cannot without a GPU.
static bool builds_and_runs(cl_platform_id platform, int factor) {
  const char *source = "kernel void k(global int *p) {"
                       "  int id = get_global_id(0); p[id] = max(id, 3) * FACTOR; }";
  char options[32];
  snprintf(options, sizeof options, "-DFACTOR=%d", factor);
  cl_device_id device;
  ck_assert_int_eq(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), CL_SUCCESS);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  ck_assert_int_eq(clBuildProgram(program, 1, &device, options, NULL, NULL), CL_SUCCESS);
  cl_kernel kernel = clCreateKernel(program, "k", NULL);
  cl_int results[ITEM_COUNT] = {0};
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof results, results, NULL);
  ck_assert_int_eq(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), CL_SUCCESS);
  ck_assert_int_eq(
      clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEM_COUNT}, NULL, 0, NULL, NULL),
      CL_SUCCESS);
  ck_assert_int_eq(
      clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof results, results, 0, NULL, NULL),
      CL_SUCCESS);
  clReleaseMemObject(buffer);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  bool is_right = true;
  for (int id = 0; id < ITEM_COUNT; id++) {
    is_right &= results[id] == MAX(id, 3) * factor;
  }
  return is_right;
}

START_TEST(three_platforms_take_turns) {
  char folder[] = "/tmp/cruller-platforms-XXXXXX";
  install_drivers(folder);
  cl_platform_id platforms[PLATFORM_COUNT];
  cl_uint count = 0;
  ck_assert_int_eq(clGetPlatformIDs(PLATFORM_COUNT, platforms, &count), CL_SUCCESS);
  ck_assert_uint_eq(count, PLATFORM_COUNT);
  unsigned right = 0;
  for (int turn = 0; turn < 2 * PLATFORM_COUNT; turn++) {
    char name[256];
    cl_platform_id platform = platforms[turn % PLATFORM_COUNT];
    ck_assert_int_eq(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL),
                     CL_SUCCESS);
    bool is_right = builds_and_runs(platform, turn + 2);
    ck_assert_msg(is_right || strstr(name, "Intel"), "%s gives wrong results", name);
    right += is_right;
  }
  ck_assert_uint_eq(right, 4);
  nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, three_platforms_take_turns);
}
