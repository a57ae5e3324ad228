// record_clblast gemm|gemv SOURCE OPTIONS RULES
//
// Calls one of CLBlast's routines on the first OpenCL device, in ways that reach each of its
// kernels. This program stands in for four OpenCL functions, to write down the source and the build
// options that CLBlast hands to the driver, and each launch as rules for generate.c.
#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS

#include <clblast_c.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

enum { SIDE = 128, NAME_SIZE = 64 };

// The stand-ins have no argument through which to reach these.
// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables)
static char **paths;
static FILE *rules;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

static void require(int error, const char *what) {
  if (error) {
    fprintf(stderr, "record_clblast: %s fails with %d\n", what, error);
    exit(EXIT_FAILURE);
  }
}

static FILE *create(const char *path) {
  FILE *file = fopen(path, "w");
  require(!file, path);
  return file;
}

static void save(const char *path, const char *text) {
  FILE *file = create(path);
  require(fputs(text, file) == EOF || fclose(file), path);
}

static void start_rule(cl_kernel kernel) {
  char name[NAME_SIZE];
  require(clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL), "the name");
  fprintf(rules, "%s\t", name);
}

// The parameters have the names that OpenCL's header gives them.
cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret) {
  require(count != 1, "a source in one piece");
  save(paths[0], strings[0]);
  return REAL(clCreateProgramWithSource)(context, count, strings, lengths, errcode_ret);
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, void (*pfn_notify)(cl_program, void *),
                      void *user_data) {
  save(paths[1], options ? options : "");
  return REAL(clBuildProgram)(program, num_devices, device_list, options, pfn_notify, user_data);
}

// In single precision, every argument but a buffer is one dword.
cl_int clSetKernelArg(cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void *arg_value) {
  if (arg_size == sizeof(cl_uint)) {
    start_rule(kernel);
    fprintf(rules, "#%u\t*\t%u\n", arg_index, *(const cl_uint *)arg_value);
  }
  return REAL(clSetKernelArg)(kernel, arg_index, arg_size, arg_value);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event) {
  (void)global_work_offset;
  start_rule(kernel);
  fputs("#range\t*\t", rules);
  for (cl_uint index = 0; index < 2 * work_dim; index++) {
    fprintf(rules, index ? " %zu" : "%zu",
            index < work_dim ? global_work_size[index] : local_work_size[index - work_dim]);
  }
  fputc('\n', rules);
  return clEnqueueMarkerWithWaitList(command_queue, num_events_in_wait_list, event_wait_list,
                                     event);
}

struct operands {
  cl_device_id device;
  cl_command_queue queue;
  cl_mem a, b, c;
};

static void multiply_each_way(struct operands *operands, size_t side) {
  for (unsigned way = 0; way < 4; way++) {
    require(CLBlastSgemm(CLBlastLayoutColMajor, way & 1 ? CLBlastTransposeYes : CLBlastTransposeNo,
                         way & 2 ? CLBlastTransposeYes : CLBlastTransposeNo, side, side, side, 1.5F,
                         operands->a, 0, side, operands->b, 0, side, 0.5F, operands->c, 0, side,
                         &operands->queue, NULL),
            "gemm");
  }
}

// Small matrices take the direct kernels unless told otherwise; those of an odd size are padded.
static void call_gemm(struct operands *operands) {
  multiply_each_way(operands, SIDE / 2);
  require(CLBlastOverrideParameters(operands->device, "GemmRoutine", CLBlastPrecisionSingle, 1,
                                    (const char *[]){"XGEMM_MIN_INDIRECT_SIZE"}, (size_t[]){0}),
          "overriding");
  multiply_each_way(operands, SIDE);
  multiply_each_way(operands, SIDE - 3);
}

static void call_gemv(struct operands *operands) {
  for (unsigned way = 0; way < 3; way++) {
    size_t side = way == 2 ? 2 * SIDE - 3 : 2 * SIDE;
    require(CLBlastSgemv(CLBlastLayoutColMajor, way == 1 ? CLBlastTransposeYes : CLBlastTransposeNo,
                         side, side, 1.5F, operands->a, 0, side, operands->b, 0, 1, 0.5F,
                         operands->c, 0, 1, &operands->queue, NULL),
            "gemv");
  }
}

int main(int count, char **words) {
  if (count != 5) {
    fputs("usage: record_clblast gemm|gemv SOURCE OPTIONS RULES\n", stderr);
    return 2;
  }
  paths = words + 2;
  rules = create(paths[2]);
  cl_platform_id platform;
  struct operands operands;
  require(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
  require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &operands.device, NULL),
          "finding a device");
  cl_context context = clCreateContext(NULL, 1, &operands.device, NULL, NULL, NULL);
  operands.queue = clCreateCommandQueue(context, operands.device, 0, NULL);
  size_t size = sizeof(float[2 * SIDE][2 * SIDE]);
  operands.a = clCreateBuffer(context, 0, size, NULL, NULL);
  operands.b = clCreateBuffer(context, 0, size, NULL, NULL);
  operands.c = clCreateBuffer(context, 0, size, NULL, NULL);
  (strcmp(words[1], "gemm") == 0 ? call_gemm : call_gemv)(&operands);
  require(clFinish(operands.queue) || fclose(rules), "finishing");
  return 0;
}
