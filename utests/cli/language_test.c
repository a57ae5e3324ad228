// Corners of the language, run as a user would run them.
#include "utests/cli/command.h"

#include <stdio.h>

static void expect_pass(const char *options, const char *arguments, const char *source) {
  FILE *file = fopen("k.cl", "w");
  ck_assert_ptr_nonnull(file);
  fprintf(file, "/*!\n[config]\nkernel_name: k\nbuild_options: %s\n[test]\n%s\n!*/\n%s\n", options,
          arguments, source);
  ck_assert_int_eq(fclose(file), 0);
  EXPECT(run("cruller test -t skl,gfx900 k.cl"), 0, "2 passed, 0 failed, 0 skipped", "");
}

START_TEST(blocks_are_called) {
  expect_pass("-cl-std=CL2.0", "arg_in: 0 buffer int[2] 3 5\narg_out: 0 buffer int[2] 30 17",
              "int (^const twice)(int) = ^(int x) { return 2 * x; };\n"
              "kernel void k(global int *p) {\n"
              "  int factor = p[1];\n"
              "  int (^scale)(int) = ^(int x) { return twice(x) * factor; };\n"
              "  factor = 0;\n"
              "  p[1] = ^{ return twice(5) + 7; }();\n"
              "  p[0] = scale(p[0]);\n"
              "}");
}
END_TEST

START_TEST(overloads_do_not_hide_builtins) {
  expect_pass("-w", "arg_in: 0 buffer int[3] 3 5 -4\narg_out: 0 buffer int[3] 5 9 104",
              "#define OVERLOAD __attribute__((overloadable))\n"
              "typedef struct { int value; } box;\n"
              "OVERLOAD int max(int a, int b, int c) { return max(a, max(b, c)); }\n"
              "OVERLOAD int max(box a) { return a.value; }\n"
              "OVERLOAD int abs(box abs) { return abs.value + 100; }\n"
              "int plus_four(int x) { return x + 4; }\n"
              "int other_name(int) __attribute__((alias(\"plus_four\")));\n"
              "kernel void k(global int *p) {\n"
              "  p[0] = max(p[0], p[1], p[2]);\n"
              "  p[1] = other_name(max((box){max((float)p[1], 1.0f)}));\n"
              "  __builtin_debugtrap();\n"
              "  p[2] = abs((box){0}) + abs(p[2]);\n"
              "}");
}
END_TEST

START_TEST(clangs_own_builtins_work) {
  expect_pass("-Oz -g3 -fno-builtin",
              "arg_in: 0 buffer int[4] 3 5 -4 2\narg_out: 0 buffer int[4] 6 -120 -4 243",
              "kernel void k(global int4 *p) {\n"
              "  *p = (int4)(__builtin_reduce_add(*p), __builtin_reduce_mul(*p),\n"
              "              __builtin_reduce_min(*p), (int)rint(__builtin_powif(p->x, p->y)));\n"
              "}");
}
END_TEST

// Each work-item compares with a loop over the lanes that took the branch.
START_TEST(inactive_lanes_are_left_out_of_scans) {
  expect_pass(
      "-w",
      "global_size: 150 0 0\nlocal_size: 150 0 0\narg_in: 0 buffer int[1] 0\n"
      "arg_out: 0 buffer int[1] 0",
      "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
      "#define TAKES(i) ((i) >= 64 && (i) < 128 || (i) * (i) % 7 > 1)\n"
      "#define CHECK(T, name, start, value, step) { \\\n"
      "  T all = start, before = start, through = start, cluster = start; \\\n"
      "  for (int i = own - lane; i < own - lane + size; i++) if (TAKES(i)) { \\\n"
      "    T a, b = value; a = all; all = step; \\\n"
      "    if (i < own) before = all; if (i <= own) through = all; \\\n"
      "    if (i / 4 == own / 4) { a = cluster; cluster = step; } } \\\n"
      "  int i = own; T x = value; \\\n"
      "  if ((sub_group_non_uniform_reduce_##name(x) != all) | \\\n"
      "      (sub_group_non_uniform_scan_exclusive_##name(x) != before) | \\\n"
      "      (sub_group_non_uniform_scan_inclusive_##name(x) != through) | \\\n"
      "      (sub_group_clustered_reduce_##name(x, 4) != cluster)) *wrong = __LINE__; }\n"
      "kernel void k(global int *wrong) {\n"
      "  int own = get_local_id(0), lane = get_sub_group_local_id(), size = get_sub_group_size();\n"
      "  if (!TAKES(own)) return;\n"
      "  CHECK(int, add, 0, i, a + b)\n"
      "  CHECK(ulong, mul, 1, 2 * i + 1, a * b)\n"
      "  CHECK(char, min, 127, i * 37, min(a, b))\n"
      "  CHECK(double, max, -INFINITY, i % 11, max(a, b))\n"
      "  CHECK(half, add, 0, i % 3, a + b)\n"
      "  CHECK(ushort, xor, 0, i * 999, a ^ b)\n"
      "  CHECK(int, logical_and, 1, i % 13, a && b)\n"
      "}");
}
END_TEST

#define DEPTHS " image_type 2d image_width 2 image_height 1 image_channel_order DEPTH "

START_TEST(depth_images_hold_one_float) {
  expect_pass("-cl-std=CL2.0",
              "global_size: 2 0 0\n"
              "arg_in: 0 image ushort 0 65535" DEPTHS "image_channel_data_type UNORM_INT16\n"
              "arg_out: 1 image float 2.5 3.5" DEPTHS "image_channel_data_type FLOAT",
              "kernel void k(read_only image2d_depth_t in, write_only image2d_depth_t out) {\n"
              "  const sampler_t linear = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP_TO_EDGE;\n"
              "  int2 at = {get_global_id(0), 0};\n"
              "  float middle = read_imagef(in, linear, (float2)(1, 0.5f));\n"
              "  write_imagef(out, at, read_imagef(in, at) + middle + get_image_width(in));\n"
              "}");
}
END_TEST

// The array keeps the block, and so the image's handle, in memory.
START_TEST(blocks_capture_images) {
  expect_pass("-cl-std=CL2.0",
              "arg_in: 0 image float 1 2" DEPTHS "image_channel_data_type FLOAT\n"
              "arg_in: 1 buffer int[1] 1\narg_out: 1 buffer int[1] 7",
              "kernel void k(read_only image2d_depth_t in, global int *p) {\n"
              "  struct { int items[9]; } table = {{4, 5}};\n"
              "  *p = ^(int x) { return table.items[x] + get_image_width(in); }(*p);\n"
              "}");
}
END_TEST

// Each image has two rows of these 8 bytes.
#define DWORDS "0x3c814201 0xc07f35fe 0x04030201 0x48474645"
#define WORDS "0x4201 0x3c81 0x35fe 0xc07f 0x0201 0x0403 0x4645 0x4847"
#define BYTES "1 0x42 0x81 0x3c 0xfe 0x35 0x7f 0xc0 1 2 3 4 0x45 0x46 0x47 0x48"
static const struct block_format {
  const char *texels;
  unsigned width;
  const char *order;
  const char *type;
} block_formats[] = {
    {"uint " DWORDS, 2, "R", "UNSIGNED_INT32"}, {"uint " DWORDS, 2, "R", "FLOAT"},
    {"uchar " BYTES, 8, "R", "UNORM_INT8"},     {"uchar4 " BYTES, 2, "BGRA", "UNORM_INT8"},
    {"uchar2 " BYTES, 4, "RG", "SNORM_INT8"},   {"uchar4 " BYTES, 2, "RGBA", "SIGNED_INT8"},
    {"ushort " WORDS, 4, "R", "HALF_FLOAT"},    {"ushort2 " WORDS, 2, "RG", "UNORM_INT16"},
};

START_TEST(image_blocks_move_raw_bytes) {
  const struct block_format *format = &block_formats[_i];
  char image[256];
  snprintf(image, sizeof image,
           "image %s image_type 2d image_width %u image_height 2 image_channel_order %s "
           "image_channel_data_type %s",
           format->texels, format->width, format->order, format->type);
  char arguments[1024];
  snprintf(arguments, sizeof arguments,
           "global_size: 64 0 0\nlocal_size: 64 0 0\narg_in: 0 %s\narg_out: 1 %s\n"
           "arg_out: 2 buffer uint[5] " DWORDS " 0x45040302",
           image, image);
  expect_pass("-w", arguments,
              "kernel void k(read_only image2d_t in, write_only image2d_t out, global uint *p) {\n"
              "  uint2 column = intel_sub_group_block_read2(in, (int2)(0, 0));\n"
              "  uint shifted = intel_sub_group_block_read(in, (int2)(1, 5));\n"
              "  intel_sub_group_block_write2(out, (int2)(0, 0), column);\n"
              "  size_t x = get_global_id(0);\n"
              "  if (x < 2) { p[x] = column.x; p[2 + x] = column.y; }\n"
              "  if (x == 0) { p[4] = shifted; }\n"
              "}");
}
END_TEST

// The bounds are OpenCL's relaxed ones, and double stands for the exact value.
START_TEST(relaxed_math_keeps_its_bounds) {
  expect_pass(
      "-cl-fast-relaxed-math",
      "global_size: 4096 0 0\narg_in: 0 buffer int[5] repeat 0\n"
      "arg_out: 0 buffer int[5] repeat 0",
      "bool misses(float value, double exact, float ulps) {\n"
      "  return fabs(value - exact) > ldexp((double)ulps, ilogb(exact) - 23);\n"
      "}\n"
      "kernel void k(global int *misses_of) {\n"
      "  float x = get_global_id(0) * 0.00097f - 2, y = 2.001f + get_global_id(0) * 0.37f;\n"
      "  float growing = 3 + floor(fabs(2 * x));\n"
      "  atomic_add(misses_of, misses(exp(x), exp((double)x), growing));\n"
      "  atomic_add(misses_of + 1, misses(exp2(x), exp2((double)x), growing));\n"
      "  atomic_add(misses_of + 2, misses(log(y), log((double)y), 3));\n"
      "  atomic_add(misses_of + 3, misses(log2(y), log2((double)y), 3));\n"
      "  atomic_add(misses_of + 4, misses(pow(y, x), pow((double)y, (double)x), 8192));\n"
      "}");
}
END_TEST

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_test(tests, blocks_are_called);
  tcase_add_test(tests, overloads_do_not_hide_builtins);
  tcase_add_test(tests, clangs_own_builtins_work);
  tcase_add_test(tests, inactive_lanes_are_left_out_of_scans);
  tcase_add_test(tests, depth_images_hold_one_float);
  tcase_add_test(tests, blocks_capture_images);
  tcase_add_loop_test(tests, image_blocks_move_raw_bytes, 0, ARRAY_LENGTH(block_formats));
  tcase_add_test(tests, relaxed_math_keeps_its_bounds);
}
