// What AMDGPU code costs, and the paths that only very large kernels take.
#include "utests/cli/command.h"

#include <stdio.h>

// Each of the 64 work-items must leave a 1 in `out`, if the test is run.
static void write_kernel(const char *prefix, const char *body) {
  char source[4096];
  int length = snprintf(
      source, sizeof source,
      "/*!\n[config]\nname: k\n[test]\nname: k\nkernel_name: k\nglobal_size: 64 0 0\n"
      "local_size: 64 0 0\n"
      "arg_out: 0 buffer uint[64] repeat 1\narg_in: 1 buffer uint[1500] repeat 3 1 4 1 5 9 2\n"
      "arg_in: 2 buffer float[64] repeat 1\narg_in: 3 uint 3\n!*/\n"
      "%s kernel void k(global uint *out, global const uint *restrict in, global float *f, uint n) "
      "{\n"
      "  uint i = get_local_id(0), x = in[i];\n%s\n}\n",
      prefix, body);
  ck_assert_uint_lt(length, sizeof source);
  write_file("k.cl", source);
}

static unsigned count_in_assembly(const char *part) {
  EXPECT_SUCCESS(run("cruller compile -t gfx900 --verify -cl-std=CL2.0 --emit asm k.cl -o k.s"));
  unsigned count = 0;
  for (const char *text = read_file("k.s"); (text = strstr(text, part)); text++) {
    count++;
  }
  return count;
}

static const struct {
  const char *body;
  const char *part;
  unsigned count;
} shapes[] = {
    {"out[i] = x + n * n;", "s_mul_i32", 1},
    {"out[i] = x;", "v_addc", 0},
    {"out[i] = in[(ulong)i + 7];", "offset:28", 1},
    {"out[i] = in[n & 255];", "global_load", 0},
    {"out[i] = x; out[i + 64] = out[n];", "global_load", 2},
    {"out[i] = bitselect(x, i, x >> 3);", "v_bfi_b32", 1},
    {"out[i] = (x & 255) * i + n;", "v_mad_u32_u24", 1},
    {"out[i] = rotate(x, 7u);", "v_alignbit_b32", 1},
    {"f[i] = fma(-f[x], fabs(f[i]), 2.0f);", "v_xor", 0},
    {"f[i] = f[x] - f[i];", "v_sub_f32_e32", 1},
    {"if (n & 4) out[i] = x;", "exec", 0},
    {"if (x & 4) return; out[i] = in[x];", "exec", 2},
    {"if (x & 4) out[i] = 1;", "s_cbranch", 0},
    {"do x = in[x]; while (x > 0); out[i] = x;", "branch", 1},
    {"if (x == 7) for (;;) {} out[i] = 1;", "s_branch", 1},
    {"out[i] = x + in[i + 64] + in[i + 128];", "vmcnt", 1},
    {"out[i] = __gen_ocl_region(1, 2, 2, 1, x);", "row_shl:1", 1},
    {"out[i] = __gen_ocl_region(0, 2, 2, 0, x);", "quad_perm:[0,0,2,2]", 1},
    {"out[i] = __gen_ocl_rgather(x, x, x + 1);", "ds_bpermute_b32", 2},
    {"out[i] = __gen_ocl_any(x > 3);", "ds_", 0},
    {"out[i] = sub_group_reduce_add(x);", "v_add_u32_dpp", 6},
    {"out[i] = x; barrier(CLK_GLOBAL_MEM_FENCE);", "wbinvl1", 0},
    {"out[i] = x; atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, "
     "memory_scope_device);",
     "s_waitcnt vmcnt(0)\n  buffer_wbinvl1_vol", 1},
    {"out[i] = *(volatile global uint *)out;", "glc", 1},
    {"atomic_add(out, x);", "glc", 0},
};

START_TEST(selects_the_cheap_form) {
  write_kernel("", shapes[_i].body);
  ck_assert_msg(count_in_assembly(shapes[_i].part) == shapes[_i].count, "%s\n%.3000s",
                shapes[_i].part, read_file("k.s"));
}

START_TEST(one_wave_needs_no_barrier) {
  const char *body = "out[i] = x; barrier(CLK_GLOBAL_MEM_FENCE); f[i] = out[x];";
  write_kernel("__attribute__((reqd_work_group_size(8, 8, 1)))", body);
  ck_assert_uint_eq(count_in_assembly("s_barrier"), 0);
  write_kernel("__attribute__((reqd_work_group_size(65, 1, 1)))", body);
  ck_assert_uint_eq(count_in_assembly("s_barrier"), 1);
}

// Has `count` values live at once, and compares them with what a second read gives.
#define KEEP_ALIVE(count, pointer)                                                                 \
  "uint v[" #count "], same = 1; volatile global const uint *again = " pointer ";\n"               \
  "_Pragma(\"unroll\") for (int k = 0; k < " #count "; k++) v[k] = (" pointer ")[k];\n"            \
  "barrier(CLK_GLOBAL_MEM_FENCE);\n"                                                               \
  "_Pragma(\"unroll\") for (int k = 0; k < " #count "; k++) same &= v[k] == again[k];\n"           \
  "out[i] = same;"

static void expect_metadata(const char *pattern) {
  EXPECT_SUCCESS(run("cruller compile -t gfx900 k.cl -o k.co && "
                     "llvm-readelf-22 --notes k.co | grep -E '%s'",
                     pattern));
}

START_TEST(registers_fit_the_work_group) {
  write_kernel("", KEEP_ALIVE(100, "in + x"));
  expect_metadata("vgpr_spill_count: +0");
  expect_metadata("max_flat_workgroup_size: +512");
  write_kernel("__attribute__((reqd_work_group_size(1024, 1, 1)))", KEEP_ALIVE(100, "in + x"));
  expect_metadata("vgpr_count: +6[1-4]");
}

#define LONG_CHAIN                                                                                 \
  "#define STEP(y) y = (y * 1664525 + 1013904223) ^ (y >> 3);\n"                                   \
  "#define TIMES_8(a) a a a a a a a a\n"                                                           \
  "__attribute__((noinline)) uint steps(uint y, uint count) {\n"                                   \
  "  while (count--) STEP(y)\n"                                                                    \
  "  return y;\n"                                                                                  \
  "}\n"

#define LONG_LOOP                                                                                  \
  "uint expected = steps(x, i % 2 * n * 8192);\n"                                                  \
  "for (uint k = 0; k < n; k++) if (i % 2) { TIMES_8(TIMES_8(TIMES_8(TIMES_8(STEP(x) STEP(x))))) " \
  "}\n"                                                                                            \
  "out[i] = x == expected;"

// Each reaches a rare path, which `part` shows, and must still give the right answer.
static const struct {
  const char *prefix;
  const char *body;
  const char *part;
} extremes[] = {
    {"", KEEP_ALIVE(200, "in + n"), "v_writelane_b32"},
    {"", KEEP_ALIVE(1400, "in + x"), ", 0x1000\n  scratch_"},
    {LONG_CHAIN, LONG_LOOP, "s_setpc_b64 vcc"},
    {LONG_CHAIN, LONG_LOOP, "s_swappc_b64"},
};

START_TEST(very_large_kernels_run) {
  write_kernel(extremes[_i].prefix, extremes[_i].body);
  ck_assert_uint_gt(count_in_assembly(extremes[_i].part), 0);
  EXPECT(run("cruller test -t gfx900 --keep=kept k.cl"), 0, "1 passed, 0 failed", "");
  EXPECT(run("\"$SOURCE\"/utests/suites/round_trip.py gfx900 kept"), 0, "1 passed, 0 failed", "");
}

START_TEST(refuses_another_sub_group_size) {
  write_kernel("__attribute__((intel_reqd_sub_group_size(16)))", "");
  EXPECT(run("cruller compile -t gfx900 k.cl -o k.co"), 1, "",
         "requires sub-groups of 16, and those of gfx900 have 64");
}

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_loop_test(tests, selects_the_cheap_form, 0, ARRAY_LENGTH(shapes));
  tcase_add_test(tests, one_wave_needs_no_barrier);
  tcase_add_test(tests, registers_fit_the_work_group);
  tcase_add_loop_test(tests, very_large_kernels_run, 0, ARRAY_LENGTH(extremes));
  tcase_add_test(tests, refuses_another_sub_group_size);
}
