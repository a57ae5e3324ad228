// Times launches of one kernel on the first OpenCL device, for simulator_time.py. It prints the
// wall and processor seconds of each launch, then the peak resident KiB, and saves the output.
#include <CL/cl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum word {
  SOURCE = 1,
  KERNEL,
  KIND,
  WIDTH,
  HEIGHT,
  LOCAL_WIDTH,
  LOCAL_HEIGHT,
  ITEM_SIZE,
  RUNS,
  OUTPUT,
  WORD_COUNT
};

static void require(bool holds, const char *what) {
  if (!holds) {
    fprintf(stderr, "launch: failed: %s\n", what);
    exit(1);
  }
}

#define CALL(call) require((call) == CL_SUCCESS, #call)

static double read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static char *read_file(const char *path) {
  FILE *file = fopen(path, "r");
  char *text = NULL;
  require(file && getdelim(&text, &(size_t){0}, 0, file) > 0, path);
  fclose(file);
  return text;
}

static size_t read_size(const char *word) {
  return strtoull(word, NULL, 10);
}

static float *random_floats(size_t count) {
  float *values = malloc(count * sizeof *values);
  require(values, "allocating the input");
  uint32_t state = 1;
  for (size_t index = 0; index < count; index++) {
    state = state * 1664525 + 1013904223;
    values[index] = (float)(state >> 8) * 0x1p-24f;
  }
  return values;
}

static cl_kernel build(cl_context context, cl_device_id device, char **words) {
  const char *source = read_file(words[SOURCE]);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  if (clBuildProgram(program, 1, &device, "", NULL, NULL) != CL_SUCCESS) {
    char log[4096] = "the build";
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    require(false, log);
  }
  return clCreateKernel(program, words[KERNEL], NULL);
}

static cl_mem wrap_image(cl_context context, cl_channel_type type, const size_t size[2],
                         void *texels) {
  cl_image_format format = {.image_channel_order = CL_RGBA, .image_channel_data_type = type};
  cl_image_desc shape = {
      .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = size[0], .image_height = size[1]};
  return clCreateImage(context, CL_MEM_USE_HOST_PTR, &format, &shape, texels, NULL);
}

int main(int count, char **words) {
  require(count == WORD_COUNT, "the words are SOURCE KERNEL buffer|image WIDTH HEIGHT LOCAL_WIDTH "
                               "LOCAL_HEIGHT ITEM_SIZE RUNS OUTPUT");
  cl_platform_id platform;
  cl_device_id device;
  CALL(clGetPlatformIDs(1, &platform, NULL));
  CALL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_kernel kernel = build(context, device, words);

  size_t global[3] = {read_size(words[WIDTH]), read_size(words[HEIGHT]), 1};
  size_t local[2] = {read_size(words[LOCAL_WIDTH]), read_size(words[LOCAL_HEIGHT])};
  size_t size = global[0] * global[1] * read_size(words[ITEM_SIZE]);
  bool has_images = strcmp(words[KIND], "image") == 0;
  float *input = random_floats(size / sizeof(float));
  void *output = calloc(1, size);
  require(output, "allocating the output");
  cl_mem in = has_images ? wrap_image(context, CL_UNORM_INT8, global, input)
                         : clCreateBuffer(context, CL_MEM_USE_HOST_PTR, size, input, NULL);
  cl_mem out = has_images ? wrap_image(context, CL_FLOAT, global, output)
                          : clCreateBuffer(context, CL_MEM_USE_HOST_PTR, size, output, NULL);
  CALL(clSetKernelArg(kernel, 0, sizeof in, &in));
  CALL(clSetKernelArg(kernel, 1, sizeof out, &out));

  for (size_t run = read_size(words[RUNS]); run != 0; run--) {
    if (!has_images) {
      CALL(clEnqueueFillBuffer(queue, out, &(cl_uint16){0}, sizeof(cl_uint16), 0, size, 0, NULL,
                               NULL));
    }
    CALL(clFinish(queue));
    double wall = read_clock(CLOCK_MONOTONIC);
    double processor = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    CALL(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, local, 0, NULL, NULL));
    CALL(clFinish(queue));
    printf("%.6f %.6f\n", read_clock(CLOCK_MONOTONIC) - wall,
           read_clock(CLOCK_PROCESS_CPUTIME_ID) - processor);
  }
  // Unlike getrusage's, this peak does not include that of the process that started us.
  const char *peak = strstr(read_file("/proc/self/status"), "VmHWM:");
  require(peak, "reading the peak memory");
  printf("%zu\n", read_size(peak + strlen("VmHWM:")));

  CALL(has_images ? clEnqueueReadImage(queue, out, CL_TRUE, (size_t[3]){0}, global, 0, 0, output, 0,
                                       NULL, NULL)
                  : clEnqueueReadBuffer(queue, out, CL_TRUE, 0, size, output, 0, NULL, NULL));
  FILE *file = fopen(words[OUTPUT], "w");
  require(file && fwrite(output, size, 1, file) == 1 && fclose(file) == 0, words[OUTPUT]);
  return 0;
}
