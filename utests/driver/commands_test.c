// Queues, events, memory and launches: what piglit's API tests leave out.
#include "utests/driver/session.h"

#include <stdatomic.h>
#include <stdio.h>

static const char adding_source[] =
    "kernel void k(global int *out, int n) { out[get_global_id(0)] += n; }";

static cl_kernel create_adder(const struct session *session, cl_mem buffer, int amount) {
  cl_kernel kernel = clCreateKernel(build_program(session, adding_source, NULL), "k", NULL);
  OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
  OK(clSetKernelArg(kernel, 1, sizeof amount, &amount));
  return kernel;
}

static void CL_CALLBACK note_status(cl_event event, cl_int status, void *data) {
  (void)event;
  *(atomic_int *)data = status;
}

static void CL_CALLBACK note_destruction(cl_mem memory, void *data) {
  (void)memory;
  ++*(atomic_int *)data;
}

START_TEST(a_command_waits_for_its_events_and_keeps_what_it_uses) {
  struct session session = open_session(_i);
  int value = 1;
  cl_mem buffer = clCreateBuffer(session.context, CL_MEM_USE_HOST_PTR, sizeof value, &value, NULL);
  atomic_int destructions = 0;
  OK(clSetMemObjectDestructorCallback(buffer, note_destruction, &destructions));
  cl_kernel kernel = create_adder(&session, buffer, 10);
  cl_event gate = clCreateUserEvent(session.context, NULL);
  cl_event launch;
  OK(clEnqueueTask(session.queue, kernel, 1, &gate, &launch));
  OK(clSetKernelArg(kernel, 1, sizeof value, &(int){500}));
  OK(clReleaseKernel(kernel));
  OK(clReleaseMemObject(buffer));
  atomic_int status = CL_QUEUED;
  OK(clSetEventCallback(launch, CL_COMPLETE, note_status, &status));
  cl_ulong times[4];
  ck_assert_int_eq(
      clGetEventProfilingInfo(launch, CL_PROFILING_COMMAND_END, sizeof *times, times, NULL),
      CL_PROFILING_INFO_NOT_AVAILABLE);
  ck_assert(value == 1 && destructions == 0 && status == CL_QUEUED);

  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  ck_assert_int_eq(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
  OK(clFinish(session.queue));
  ck_assert(value == 11 && destructions == 1 && status == CL_COMPLETE);
  for (int index = 0; index < 4; index++) {
    OK(clGetEventProfilingInfo(launch, CL_PROFILING_COMMAND_QUEUED + index, sizeof *times,
                               &times[index], NULL));
  }
  ck_assert(times[0] <= times[1] && times[1] <= times[2] && times[2] < times[3]);
}
END_TEST

START_TEST(a_kernel_does_not_keep_its_arguments) {
  struct session session = open_session(0);
  cl_mem buffer = create_buffer(&session, sizeof(int), NULL);
  atomic_int destructions = 0;
  OK(clSetMemObjectDestructorCallback(buffer, note_destruction, &destructions));
  cl_kernel kernel = create_adder(&session, buffer, 1);
  cl_kernel clone = clCloneKernel(kernel, NULL);
  OK(clReleaseMemObject(buffer));
  ck_assert_int_eq(destructions, 1);
  OK(clReleaseKernel(kernel));
  ck_assert_int_eq(clEnqueueTask(session.queue, clone, 0, NULL, NULL), CL_INVALID_KERNEL_ARGS);
  buffer = create_buffer(&session, sizeof(int), NULL);
  OK(clSetKernelArg(clone, 0, sizeof(cl_mem), &buffer));
  OK(clEnqueueTask(session.queue, clone, 0, NULL, NULL));
  OK(clFinish(session.queue));
}
END_TEST

START_TEST(a_2d_image_shares_a_buffers_bytes) {
  struct session session = open_session(_i);
  cl_mem buffer = create_buffer(&session, 10, "ab...cd...");
  const cl_image_format format = {CL_R, CL_UNSIGNED_INT8};
  cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                         .image_width = 2,
                         .image_height = 2,
                         .image_row_pitch = 5,
                         .buffer = buffer};
  cl_mem image = clCreateImage(session.context, 0, &format, &shape, NULL, NULL);
  const char *source = "#if cl_khr_image2d_from_buffer\n"
                       "kernel void k(write_only image2d_t i) { write_imageui(i, 1, 'X'); }\n"
                       "#endif";
  cl_kernel kernel = clCreateKernel(build_program(&session, source, NULL), "k", NULL);
  OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &image));
  OK(clEnqueueTask(session.queue, kernel, 0, NULL, NULL));
  char host[10];
  OK(clEnqueueReadBuffer(session.queue, buffer, CL_TRUE, 0, sizeof host, host, 0, NULL, NULL));
  ck_assert_mem_eq(host, "ab...cX...", sizeof host);
  shape.image_height = 3;
  cl_int error;
  ck_assert_ptr_null(clCreateImage(session.context, 0, &format, &shape, NULL, &error));
  ck_assert_int_eq(error, CL_INVALID_IMAGE_DESCRIPTOR);
}
END_TEST

// Through its binary, which must be of this type.
static cl_program reload(const struct session *session, cl_program program,
                         cl_program_binary_type expected) {
  size_t size;
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
  const unsigned char *binary = malloc(size);
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL));
  program =
      clCreateProgramWithBinary(session->context, 1, &session->device, &size, &binary, NULL, NULL);
  free((void *)binary);
  cl_program_binary_type type;
  OK(clGetProgramBuildInfo(program, session->device, CL_PROGRAM_BINARY_TYPE, sizeof type, &type,
                           NULL));
  ck_assert_uint_eq(type, expected);
  return program;
}

START_TEST(a_binary_keeps_its_type) {
  struct session session = open_session(0);
  const char *source = "kernel void k(global int *out) { *out = 9; }";
  cl_program program = clCreateProgramWithSource(session.context, 1, &source, NULL, NULL);
  OK(clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
  program = reload(&session, program, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
  program =
      clLinkProgram(session.context, 0, NULL, "-create-library", 1, &program, NULL, NULL, NULL);
  program = reload(&session, program, CL_PROGRAM_BINARY_TYPE_LIBRARY);
  program = clLinkProgram(session.context, 0, NULL, NULL, 1, &program, NULL, NULL, NULL);
  program = reload(&session, program, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
  ck_assert_int_eq(value_of(&session, program), 9);
}
END_TEST

START_TEST(a_nul_may_only_end_a_source) {
  struct session session = open_session(0);
  static const char text[] = "\0kernel void k(global int *out) { *out = 9; }\0";
  cl_program whole = clCreateProgramWithSource(session.context, 1, (const char *[]){text},
                                               &(size_t){sizeof text}, NULL);
  ck_assert_int_eq(clBuildProgram(whole, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
  char log[1024];
  OK(clGetProgramBuildInfo(whole, session.device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
  ck_assert_ptr_nonnull(strstr(log, "a NUL byte"));
  cl_program rest = clCreateProgramWithSource(session.context, 1, (const char *[]){text + 1},
                                              &(size_t){sizeof text - 1}, NULL);
  OK(clBuildProgram(rest, 0, NULL, NULL, NULL, NULL));
  ck_assert_int_eq(value_of(&session, rest), 9);
}
END_TEST

START_TEST(a_failed_build_keeps_the_given_binary) {
  struct session session = open_session(0);
  const char *source = "kernel void k(global int *out) { *out = 9; }";
  cl_program program = clCreateProgramWithSource(session.context, 1, &source, NULL, NULL);
  OK(clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
  program = reload(&session, program, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
  ck_assert_int_eq(clBuildProgram(program, 0, NULL, "-unknown", NULL, NULL),
                   CL_INVALID_BUILD_OPTIONS);
  ck_assert_ptr_null(clCreateKernel(program, "k", NULL));
  OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  ck_assert_int_eq(value_of(&session, program), 9);
}
END_TEST

START_TEST(a_fault_fails_its_event_and_those_that_wait_for_it) {
  struct session session = open_session(_i);
  ck_assert_ptr_nonnull(freopen("messages", "w", stderr));
  cl_mem buffer = create_buffer(&session, 256, NULL);
  cl_mem part =
      clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){128, 8}, NULL);
  cl_kernel kernel = create_adder(&session, part, 3);
  int values[64];
  OK(clEnqueueNDRangeKernel(session.queue, kernel, 1, NULL, &(size_t){2}, NULL, 0, NULL, NULL));
  OK(clEnqueueReadBuffer(session.queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
  ck_assert_mem_eq(values, ((int[64]){[32] = 3, 3}), sizeof values);

  cl_event launch;
  OK(clEnqueueNDRangeKernel(session.queue, kernel, 1, NULL, &(size_t){3}, NULL, 0, NULL, &launch));
  ck_assert_int_eq(
      clEnqueueReadBuffer(session.queue, buffer, CL_TRUE, 0, 4, values, 1, &launch, NULL),
      CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  ck_assert_int_eq(clFinish(session.queue), CL_OUT_OF_RESOURCES);
  OK(clFinish(session.queue));
  fflush(stderr);
  ck_assert_ptr_nonnull(
      strstr(read_file("messages"), "at offset 8 of argument 0 'out', which has 8 bytes"));
}
END_TEST

START_TEST(a_bad_launch_gets_its_error) {
  struct session session = open_session(_i);
  const char *source = "kernel void k(local int *a) {}";
  cl_kernel kernel = clCreateKernel(build_program(&session, source, NULL), "k", NULL);
#define LAUNCH(dimensions, global, local)                                                          \
  clEnqueueNDRangeKernel(session.queue, kernel, dimensions, NULL, (size_t[]){global, global},      \
                         (size_t[]){local, local}, 0, NULL, NULL)
  ck_assert_int_eq(LAUNCH(1, 1, 1), CL_INVALID_KERNEL_ARGS);
  OK(clSetKernelArg(kernel, 0, 1 << 20, NULL));
  ck_assert_int_eq(LAUNCH(1, 1, 1), CL_OUT_OF_RESOURCES);
  OK(clSetKernelArg(kernel, 0, 4, NULL));
  ck_assert_int_eq(LAUNCH(0, 1, 1), CL_INVALID_WORK_DIMENSION);
  ck_assert_int_eq(LAUNCH(1, 5, 2), CL_INVALID_WORK_GROUP_SIZE);
  ck_assert_int_eq(LAUNCH(2, 128, 128), CL_INVALID_WORK_GROUP_SIZE);
  ck_assert_int_eq(LAUNCH(1, 4096, 4096), CL_INVALID_WORK_ITEM_SIZE);
  ck_assert_int_eq(LAUNCH(1, (size_t)1 << 32, 1), CL_INVALID_GLOBAL_WORK_SIZE);
  ck_assert_int_eq(LAUNCH(2, (1 << 18) + 1, 1), CL_INVALID_GLOBAL_WORK_SIZE);
  OK(LAUNCH(1, 0, 1));
  kernel = clCreateKernel(build_program(&session, source, "-cl-std=CL3.0"), "k", NULL);
  OK(clSetKernelArg(kernel, 0, 4, NULL));
  OK(LAUNCH(1, 5, 2));
  OK(clFinish(session.queue));
}
END_TEST

START_TEST(a_queues_properties_are_fixed) {
  ck_assert_int_eq(
      clSetCommandQueueProperty(open_session(0).queue, CL_QUEUE_PROFILING_ENABLE, CL_FALSE, NULL),
      CL_INVALID_OPERATION);
}
END_TEST

START_TEST(rectangles_move_and_overlap_is_exact) {
  struct session session = open_session(0);
  cl_mem buffer = create_buffer(&session, 16, "abcdefghijklmnop");
  const size_t corner[3] = {0};
  const size_t extent[] = {2, 2, 2};
  char host[17] = "................";
  OK(clEnqueueReadBufferRect(session.queue, buffer, CL_TRUE, (size_t[]){1, 0, 0},
                             (size_t[]){1, 1, 0}, extent, 4, 8, 3, 0, host, 0, NULL, NULL));
  ck_assert_str_eq(host, "....bc.fg.jk.no.");
#define COPY_TO(x)                                                                                 \
  clEnqueueCopyBufferRect(session.queue, buffer, buffer, corner, (size_t[]){x, 0, 0}, extent, 4,   \
                          8, 4, 8, 0, NULL, NULL)
  ck_assert_int_eq(COPY_TO(1), CL_MEM_COPY_OVERLAP);
  ck_assert_int_eq(COPY_TO(3), CL_INVALID_VALUE);
  ck_assert_int_eq(COPY_TO(SIZE_MAX), CL_INVALID_VALUE);
  OK(COPY_TO(2));
  OK(clEnqueueFillBuffer(session.queue, buffer, "XY", 2, 10, 6, 0, NULL, NULL));
  char *mapped =
      clEnqueueMapBuffer(session.queue, buffer, CL_TRUE, CL_MAP_READ, 2, 14, 0, NULL, NULL, NULL);
  ck_assert_mem_eq(mapped, "abefefijXYXYXY", 14);
  OK(clEnqueueUnmapMemObject(session.queue, buffer, mapped, 0, NULL, NULL));
  ck_assert_int_eq(clEnqueueUnmapMemObject(session.queue, buffer, mapped, 0, NULL, NULL),
                   CL_INVALID_VALUE);
}
END_TEST

START_TEST(images_of_different_shapes_are_filled_and_copied) {
  struct session session = open_session(0);
  const cl_image_format format = {CL_R, CL_UNORM_INT8};
  cl_mem layers = clCreateImage(session.context, CL_MEM_COPY_HOST_PTR, &format,
                                &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE1D_ARRAY,
                                                 .image_width = 3,
                                                 .image_array_size = 3,
                                                 .image_slice_pitch = 6},
                                "abc...def...ghi...", NULL);
  cl_mem flat = clCreateImage2D(session.context, 0, &format, 4, 2, 0, NULL, NULL);
  cl_mem buffer = create_buffer(&session, 9, NULL);
  const size_t corner[3] = {0};
  const size_t whole[] = {4, 2, 1};
  OK(clEnqueueFillImage(session.queue, flat, (float[4]){'-' / 255.0F}, corner, whole, 0, NULL,
                        NULL));
  OK(clEnqueueCopyImage(session.queue, layers, flat, (size_t[]){1, 1, 0}, (size_t[]){2, 0, 0},
                        (size_t[]){2, 2, 1}, 0, NULL, NULL));
  ck_assert_int_eq(
      clEnqueueCopyImageToBuffer(session.queue, flat, buffer, corner, whole, 2, 0, NULL, NULL),
      CL_INVALID_VALUE);
  OK(clEnqueueCopyImageToBuffer(session.queue, flat, buffer, corner, whole, 1, 0, NULL, NULL));
  OK(clEnqueueCopyBufferToImage(session.queue, buffer, layers, 0, corner, (size_t[]){3, 3, 1}, 0,
                                NULL, NULL));
  char host[9];
  OK(clEnqueueReadImage(session.queue, layers, CL_TRUE, corner, (size_t[]){3, 3, 1}, 0, 0, host, 0,
                        NULL, NULL));
  ck_assert_mem_eq(host, "\0--ef--hi", sizeof host);
}
END_TEST

START_TEST(memory_is_bounded_and_given_back) {
  setenv("CRULLER_MEMORY_MIB", "2", 1);
  struct session session = open_session(0);
  cl_mem first = create_buffer(&session, 1 << 20, NULL);
  create_buffer(&session, 1 << 20, NULL);
  cl_int error;
  ck_assert_ptr_null(clCreateBuffer(session.context, 0, 1, NULL, &error));
  ck_assert_int_eq(error, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  OK(clReleaseMemObject(first));
  create_buffer(&session, 1 << 20, NULL);
}
END_TEST

START_TEST(a_vendors_binary_runs_and_another_targets_is_refused) {
  struct session session = open_session(_i);
  static const char *const names[DEVICE_COUNT] = {"skl", "tgllp", "gfx900"};
  write_file("k.cl", "kernel void k(global int *out) { *out = 77; }");
  for (int target = 0; target < DEVICE_COUNT; target++) {
    EXPECT_SUCCESS(run("\"$SOURCE/utests/suites/vendor.py\" %s k.cl k.bin", names[target]));
    size_t size = strtoul(run("wc -c <k.bin").output, NULL, 10);
    const unsigned char *binary = (const unsigned char *)read_file("k.bin");
    cl_int error;
    cl_program program = clCreateProgramWithBinary(session.context, 1, &session.device, &size,
                                                   &binary, NULL, &error);
    ck_assert_int_eq(error, target == _i ? CL_SUCCESS : CL_INVALID_BINARY);
    if (program) {
      OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
      ck_assert_int_eq(value_of(&session, program), 77);
    }
  }
}
END_TEST

START_TEST(a_program_can_be_rebuilt_while_its_launch_waits) {
  struct session session = open_session(_i);
  cl_program program = build_program(&session, "kernel void k(global int *p) { *p = N; }", "-DN=1");
  // Programs do write to buffers that they declare read-only.
  cl_mem buffer = clCreateBuffer(session.context, CL_MEM_READ_ONLY, sizeof(int), NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "k", NULL);
  cl_event gate = clCreateUserEvent(session.context, NULL);
  OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
  OK(clEnqueueTask(session.queue, kernel, 1, &gate, NULL));
  ck_assert_int_eq(clBuildProgram(program, 0, NULL, "-DN=2", NULL, NULL), CL_INVALID_OPERATION);
  OK(clReleaseKernel(kernel));
  OK(clBuildProgram(program, 0, NULL, "-DN=2", NULL, NULL));
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  int value = 0;
  OK(clEnqueueReadBuffer(session.queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
  ck_assert_int_eq(value, 1);
  ck_assert_int_eq(value_of(&session, program), 2);
}
END_TEST

START_TEST(checks_find_a_write_to_a_read_only_buffer) {
  setenv("CRULLER_CHECK", "bounds", 1);
  struct session session = open_session(0);
  cl_program program = build_program(&session, "kernel void k(global int *p) { *p = 1; }", NULL);
  cl_mem buffer = clCreateBuffer(session.context, CL_MEM_READ_ONLY, sizeof(int), NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "k", NULL);
  OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
  OK(clEnqueueTask(session.queue, kernel, 0, NULL, NULL));
  ck_assert_int_eq(clFinish(session.queue), CL_OUT_OF_RESOURCES);
}
END_TEST

START_TEST(a_kernel_gives_its_attributes) {
  struct session session = open_session(_i);
  cl_program program =
      build_program(&session,
                    "__attribute__((reqd_work_group_size(2, 1, 1), work_group_size_hint(3, 4, 5),"
                    "               vec_type_hint(ushort8))) kernel void k(void) {}",
                    NULL);
  char text[128];
  OK(clGetKernelInfo(clCreateKernel(program, "k", NULL), CL_KERNEL_ATTRIBUTES, sizeof text, text,
                     NULL));
  ck_assert_str_eq(
      text, "reqd_work_group_size(2,1,1) work_group_size_hint(3,4,5) vec_type_hint(ushort8)");
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, a_program_can_be_rebuilt_while_its_launch_waits, 0, DEVICE_COUNT);
  tcase_add_loop_test(tests, a_kernel_gives_its_attributes, 0, DEVICE_COUNT);
  use_temporary_folders(tests);
  tcase_add_loop_test(tests, a_command_waits_for_its_events_and_keeps_what_it_uses, 0,
                      DEVICE_COUNT);
  tcase_add_loop_test(tests, a_fault_fails_its_event_and_those_that_wait_for_it, 0, DEVICE_COUNT);
  tcase_add_loop_test(tests, a_bad_launch_gets_its_error, 0, DEVICE_COUNT);
  tcase_add_test(tests, a_kernel_does_not_keep_its_arguments);
  tcase_add_loop_test(tests, a_2d_image_shares_a_buffers_bytes, 0, DEVICE_COUNT);
  tcase_add_test(tests, a_binary_keeps_its_type);
  tcase_add_test(tests, a_nul_may_only_end_a_source);
  tcase_add_test(tests, a_failed_build_keeps_the_given_binary);
  tcase_add_test(tests, a_queues_properties_are_fixed);
  tcase_add_test(tests, rectangles_move_and_overlap_is_exact);
  tcase_add_test(tests, images_of_different_shapes_are_filled_and_copied);
  tcase_add_test(tests, checks_find_a_write_to_a_read_only_buffer);
  tcase_add_test(tests, memory_is_bounded_and_given_back);
  tcase_add_loop_test(tests, a_vendors_binary_runs_and_another_targets_is_refused, 0, DEVICE_COUNT);
}
