#include "utests/driver/session.h"

#include <sys/mman.h>
#include <unistd.h>

START_TEST(an_image_with_gaps_between_layers_may_be_passed_twice) {
  struct session session = open_session(_i);
  cl_kernel kernel = clCreateKernel(
      build_program(
          &session,
          "kernel void k(write_only image2d_array_t to, read_only image2d_array_t from) {\n"
          "  write_imagei(to, (int4)(0, 0, 1, 0), read_imagei(from, (int4)0)); }",
          ""),
      "k", NULL);
  cl_int texels[2][2][4] = {{{7}}};
  cl_mem image = clCreateImage(session.context, CL_MEM_USE_HOST_PTR,
                               &(cl_image_format){CL_RGBA, CL_SIGNED_INT32},
                               &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D_ARRAY,
                                                .image_width = 1,
                                                .image_height = 1,
                                                .image_array_size = 2,
                                                .image_slice_pitch = sizeof *texels},
                               texels, NULL);
  OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &image));
  OK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &image));
  OK(clEnqueueNDRangeKernel(session.queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
  OK(clFinish(session.queue));
  ck_assert_int_eq(texels[1][0][0], 7);
}
END_TEST

START_TEST(the_colour_of_a_depth_image_is_one_float) {
  struct session session = open_session(0);
  size_t page = getpagesize();
  char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ck_assert_int_eq(mprotect(pages + page, page, PROT_NONE), 0);
  float *colour = (float *)(pages + page) - 1;
  *colour = 0.5F;
  float depth = 0;
  cl_mem image = clCreateImage(
      session.context, CL_MEM_USE_HOST_PTR, &(cl_image_format){CL_DEPTH, CL_FLOAT},
      &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 1, .image_height = 1},
      &depth, NULL);
  OK(clEnqueueFillImage(session.queue, image, colour, (size_t[]){0, 0, 0}, (size_t[]){1, 1, 1}, 0,
                        NULL, NULL));
  OK(clFinish(session.queue));
  ck_assert_float_eq(depth, 0.5F);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, an_image_with_gaps_between_layers_may_be_passed_twice, 0,
                      DEVICE_COUNT);
  tcase_add_test(tests, the_colour_of_a_depth_image_is_one_float);
}
