// What AMDGPU code costs, and the paths that only very large kernels take.
#include "utests/cli/command.h"

#include <stdio.h>
#include <stdlib.h>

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

// `target` may have options after it.
static unsigned count_in_assembly(const char *target, const char *part) {
  EXPECT_SUCCESS(
      run("cruller compile -t %s --verify -cl-std=CL2.0 --emit asm k.cl -o k.s", target));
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
  ck_assert_msg(count_in_assembly("gfx900", shapes[_i].part) == shapes[_i].count, "%s\n%.3000s",
                shapes[_i].part, read_file("k.s"));
}

#define GLOBAL_BARRIER "out[i] = x; barrier(CLK_GLOBAL_MEM_FENCE); f[i] = out[x];"
#define DEVICE_FENCE                                                                               \
  "out[i] = x; atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, "                \
  "memory_scope_device);"
#define PRIVATE_ARRAY "volatile uint a[900]; a[x] = i; out[i] = a[n];"

// No simulator has caches, so the fences are compared with AMDGPUUsage's sequences here.
static const struct {
  const char *target;
  const char *body;
  const char *part;
  unsigned count;
} dialects[] = {
    {"gfx1030", GLOBAL_BARRIER, "s_waitcnt_vscnt null, 0x0\n  s_barrier\n  buffer_gl0_inv", 1},
    {"gfx1100", GLOBAL_BARRIER, "buffer_gl1_inv", 0},
    {"gfx1100", "out[i] = x; barrier(CLK_LOCAL_MEM_FENCE);", "buffer_gl0_inv", 0},
    {"gfx1100", DEVICE_FENCE, "s_waitcnt_vscnt null, 0x0\n  buffer_gl1_inv\n  buffer_gl0_inv", 1},
    {"gfx90a", DEVICE_FENCE, "s_waitcnt vmcnt(0)\n  buffer_wbinvl1_vol", 1},
    {"gfx1030", "out[i] = *(volatile global uint *)out;", "glc dlc", 1},
    {"gfx1030", "if (x & 4) out[i] = in[x];", "s_and_saveexec_b32", 1},
    {"gfx1030 --wave 64", "if (x & 4) out[i] = in[x];", "s_and_saveexec_b64", 1},
    {"gfx1030", "out[i] = bitselect(x, n, 0x12345u);", "mov", 0},
    {"gfx1030", "f[i] = fma(f[i], f[x], 3.5f);", "v_fmaak_f32", 1},
    {"gfx906", "float a = f[0]; while (x--) a = fma(f[x], f[x + i], a); f[i] = a;", "v_fmac_f32",
     1},
    {"gfx900 -cl-denorms-are-zero", "float a = f[0]; while (x--) a += f[x] * f[x + i]; f[i] = a;",
     "v_mac_f32", 1},
    {"gfx900 -cl-denorms-are-zero", "f[i] = fma(f[x], f[i], f[n]);", "v_fma_f32", 1},
    {"gfx900", "out[i] = x >> 24 | (x >> 8 & 0xff00) | (x << 8 & 0xff0000) | x << 24;",
     "v_perm_b32", 1},
    {"gfx900", "out[i] = in[x >> 8 & 255];", "src1_sel:BYTE_1", 1},
    {"gfx1100", "f[i] = x >> 16 & 255;", "v_cvt_f32_ubyte2", 1},
    {"gfx900", "f[i] = clamp(f[x] * f[i], 0.0f, 1.0f);", " clamp\n", 1},
    {"gfx900", "out[i] = clamp((int)x, -3, 9);", "v_med3_i32", 1},
    {"gfx900", "out[i] = x * 6;", "v_mul", 0},
    {"gfx1030", "out[i] = x ^ i ^ out[n];", "v_xor3_b32", 1},
    {"gfx900",
     "local uint l[999]; l[x] = i; barrier(CLK_LOCAL_MEM_FENCE); local uint *p = l + i; out[i] = "
     "p[0] + p[9];",
     "ds_read2_b32", 1},
    {"gfx900", "volatile local uint l[999]; volatile local uint *p = l + i; p[0] = p[9] = x;",
     "ds_write2", 0},
    {"gfx90a", "global float4 *p = (global float4 *)f; p[i] = p[i] * p[i + 64];", "v_pk_mul_f32",
     2},
    {"gfx1100", "global float4 *p = (global float4 *)f; p[i] = p[i] * p[i + 64];",
     ":: v_dual_mul_f32", 2},
    {"gfx1100", "out[i] = (x * x ^ i) * x;", "s_delay_alu instid0(VALU_DEP_1)", 1},
    {"gfx1030", PRIVATE_ARRAY, "s_setreg_b32", 2},
    {"gfx1100", PRIVATE_ARRAY, "s_setreg_b32", 0},
    {"gfx90a", "out[i] = get_local_id(1);", "v0, 10, 10", 1},
};

START_TEST(each_target_gets_its_own_form) {
  write_kernel("", dialects[_i].body);
  ck_assert_msg(count_in_assembly(dialects[_i].target, dialects[_i].part) == dialects[_i].count,
                "%s\n%.3000s", dialects[_i].part, read_file("k.s"));
}

START_TEST(one_wave_needs_no_barrier) {
  const char *body = "out[i] = x; barrier(CLK_GLOBAL_MEM_FENCE); f[i] = out[x];";
  write_kernel("__attribute__((reqd_work_group_size(8, 8, 1)))", body);
  ck_assert_uint_eq(count_in_assembly("gfx900", "s_barrier"), 0);
  write_kernel("__attribute__((reqd_work_group_size(65, 1, 1)))", body);
  ck_assert_uint_eq(count_in_assembly("gfx900", "s_barrier"), 1);
  write_kernel("__attribute__((reqd_work_group_size(8, 8, 1)))", body);
  ck_assert_uint_eq(count_in_assembly("gfx1030", "s_barrier"), 1);
  ck_assert_uint_eq(count_in_assembly("gfx1030 --wave 64", "s_barrier"), 0);
}

// The manual forbids it, but no rule can: clang's code does it.
START_TEST(a_wave_of_64_keeps_a_mask_off_its_source) {
  write_kernel("", "bool is_less = x < n * n; out[i] = is_less ? i : 5; if (is_less) f[i] = 2;");
  ck_assert_uint_eq(count_in_assembly("gfx1030 --wave 64", "_u32_e64 s["), 1);
  EXPECT(run("grep -E 'v_cmp.* s\\[([0-9]+):[0-9]+\\], s\\1,' k.s"), 1, "", "");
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
  expect_metadata("vgpr_count: +(5[7-9]|6[0-4])");
}

static unsigned declared(const char *key) {
  return strtoul(run("llvm-readelf-22 --notes k.co | sed -n 's/.*[.]%s: *//p'", key).output, NULL,
                 10);
}

// By the number of waves, from the Vega manual.
static const unsigned gfx900_vgprs[] = {[1] = 256, 128, 84, 64, 48, 40, 36, 32, 28, 24, 0};

START_TEST(a_minimum_caps_the_registers) {
  write_kernel("", KEEP_ALIVE(100, "in + x"));
  EXPECT_SUCCESS(run("cruller compile -t gfx900 --waves-per-simd %d k.cl -o k.co", _i));
  ck_assert_uint_le(declared("vgpr_count"), gfx900_vgprs[_i]);
  ck_assert((declared("vgpr_spill_count") > 0) == (gfx900_vgprs[_i] < 100));
  EXPECT(run("cruller test --binary k.co k.cl"), 0, "1 passed, 0 failed", "");
}

START_TEST(a_maximum_raises_the_declared_registers) {
  write_kernel("", "out[i] = 1;");
  EXPECT_SUCCESS(run("cruller compile -t gfx900 --waves-per-simd 1,%d k.cl -o k.co", _i));
  ck_assert_uint_gt(declared("vgpr_count"), gfx900_vgprs[_i + 1]);
  ck_assert_uint_le(declared("vgpr_count"), gfx900_vgprs[_i]);
  EXPECT(run("cruller test --binary k.co k.cl"), 0, "1 passed, 0 failed", "");
}

#define CALLS_WITH_MANY                                                                            \
  "__attribute__((noinline)) uint16 mix16(uint16 a, uint16 b) { return a * b.sfedcba9876543210; "  \
  "}\n"
#define MANY_CONSTANTS                                                                             \
  "uint sum = 0; while (x--) _Pragma(\"unroll\") for (uint k = 0; k < 150; k++) sum = mad24(sum, " \
  "1000 + k, 5000 + k); out[i] = 1; f[i] = sum;"

static const struct {
  const char *options;
  const char *prefix;
  const char *body;
  const char *key;
  unsigned least;
  unsigned most;
} budgets[] = {
    {"gfx900 --waves-per-simd 10", "", KEEP_ALIVE(200, "in + n"), "sgpr_count", 60, 80},
    {"gfx900", "", KEEP_ALIVE(200, "in + n"), "sgpr_count", 100, 108},
    {"gfx900 --waves-per-simd 10", "", MANY_CONSTANTS, "[sv]gpr_spill_count", 0, 0},
    {"gfx900 --waves-per-simd 10", CALLS_WITH_MANY, "out[i] = mix16(vload16(x, in), 0).s3 == 0;",
     "vgpr_count", 1, 24},
    {"gfx900 --waves-per-simd 2", "__attribute__((amdgpu_waves_per_eu(8)))",
     KEEP_ALIVE(100, "in + x"), "vgpr_count", 29, 32},
    {"gfx900", "__attribute__((amdgpu_waves_per_eu(2, 4)))", "out[i] = 1;", "vgpr_count", 49, 64},
    {"gfx900 --waves-per-simd 1,2", "", "out[i] = 1;", "max_flat_workgroup_size", 512, 512},
    {"gfx90a --waves-per-simd 8", "", KEEP_ALIVE(100, "in + x"), "vgpr_count", 57, 64},
    {"gfx90a --waves-per-simd 1,1", "", "out[i] = 1;", "vgpr_count", 257, 512},
    {"gfx90a", "", KEEP_ALIVE(300, "in + x"), "private_segment_fixed_size", 0, 0},
    {"gfx90a --waves-per-simd 2", "", KEEP_ALIVE(300, "in + x"), "vgpr_count", 240, 256},
    {"gfx1030 --waves-per-simd 16", "", KEEP_ALIVE(100, "in + x"), "vgpr_count", 49, 64},
    {"gfx1030 --waves-per-simd 16 --wave 64", "", KEEP_ALIVE(100, "in + x"), "vgpr_count", 25, 32},
    {"gfx1100 --waves-per-simd 16", "", KEEP_ALIVE(100, "in + x"), "vgpr_count", 73, 96},
    {"gfx1100 --waves-per-simd 1,8", "", "out[i] = 1;", "vgpr_count", 169, 192},
    {"gfx1100", "", "out[i] = 1;", "wavefront_size", 32, 32},
    {"gfx1100 --wave 64", "", "out[i] = 1;", "wavefront_size", 64, 64},
    {"gfx900 --wave 32", "", "out[i] = 1;", "wavefront_size", 64, 64},
    {"gfx1030 --wave 32", "__attribute__((intel_reqd_sub_group_size(64)))",
     "out[i] = get_sub_group_size() == 64;", "wavefront_size", 64, 64},
};

START_TEST(a_request_is_met) {
  write_kernel(budgets[_i].prefix, budgets[_i].body);
  EXPECT_SUCCESS(
      run("cruller compile --verify -cl-std=CL2.0 -t %s k.cl -o k.co", budgets[_i].options));
  ck_assert_uint_ge(declared(budgets[_i].key), budgets[_i].least);
  ck_assert_uint_le(declared(budgets[_i].key), budgets[_i].most);
  EXPECT(run("cruller test --binary k.co k.cl"), 0, "1 passed, 0 failed", "");
}

static const struct {
  const char *options;
  const char *prefix;
  const char *body;
  const char *message;
} refusals[] = {
    {"gfx900", "__attribute__((intel_reqd_sub_group_size(16)))", "",
     "requires sub-groups of 16, and those of gfx900 have 64"},
    {"gfx1100", "__attribute__((intel_reqd_sub_group_size(16)))", "", "have 32 or 64"},
    {"gfx900 --waves-per-simd 11", "", "",
     "cannot have 11 waves per SIMD: gfx900 holds at most 10"},
    {"gfx90a", "__attribute__((amdgpu_waves_per_eu(9)))", "", "gfx90a holds at most 8"},
    {"gfx900 --waves-per-simd 1,2", "__attribute__((reqd_work_group_size(1024, 1, 1)))", "",
     "at most 2 waves per SIMD: its work-group of 1024 puts 4 on each"},
    {"gfx900 --waves-per-simd 4", "__attribute__((reqd_work_group_size(256, 1, 1)))",
     "local uint l[8192]; l[x] = i; barrier(CLK_LOCAL_MEM_FENCE); out[i] = l[n];",
     "work-groups of 256 with 32768 bytes of local memory allow 2"},
    {"gfx1030 --waves-per-simd 1,2", "", "", "from 1 to 2 waves per SIMD: 256 VGPRs give 4"},
};

START_TEST(an_impossible_request_gives_the_numbers) {
  write_kernel(refusals[_i].prefix, refusals[_i].body);
  EXPECT(run("cruller compile -t %s k.cl -o k.co", refusals[_i].options), 1, "",
         refusals[_i].message);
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

#define FAR_SHUFFLE                                                                                \
  "out[i] = 1; if (i < 40) out[i] = sub_group_shuffle(x + i, 39 - i) == in[39 - i] + 39 - i;"

// Each reaches a rare path, which `part` shows, and must still give the right answer.
static const struct {
  const char *target;
  const char *options;
  const char *prefix;
  const char *body;
  const char *part;
} extremes[] = {
    {"gfx900", "", "", KEEP_ALIVE(200, "in + n"), "v_writelane_b32"},
    {"gfx1100", "", "", KEEP_ALIVE(200, "in + n"), "v_writelane_b32"},
    {"gfx900", "", "", KEEP_ALIVE(1400, "in + x"), ", 0x1000\n  scratch_"},
    {"gfx1030", "", "", KEEP_ALIVE(1400, "in + x"), ", 0x800\n  scratch_"},
    {"gfx90a", "", "", KEEP_ALIVE(600, "in + x"), "v_accvgpr_write_b32"},
    {"gfx900", "", LONG_CHAIN, LONG_LOOP, "s_setpc_b64 vcc"},
    {"gfx900", "", LONG_CHAIN, LONG_LOOP, "s_swappc_b64"},
    {"gfx1100", "", LONG_CHAIN, LONG_LOOP, "s_setpc_b64 vcc"},
    {"gfx1100", "--wave 64", LONG_CHAIN, LONG_LOOP, "s_setpc_b64 vcc"},
    {"gfx1030", "--wave 64", "", FAR_SHUFFLE, "v_readlane_b32"},
    {"gfx1100", "--wave 64", "", FAR_SHUFFLE, "v_readlane_b32"},
};

START_TEST(rare_paths_run) {
  char target[64];
  snprintf(target, sizeof target, "%s %s", extremes[_i].target, extremes[_i].options);
  write_kernel(extremes[_i].prefix, extremes[_i].body);
  ck_assert_uint_gt(count_in_assembly(target, extremes[_i].part), 0);
  EXPECT(run("cruller test -cl-std=CL2.0 -t %s --keep=kept k.cl", target), 0, "1 passed, 0 failed",
         "");
  EXPECT(run("\"$SOURCE\"/utests/suites/round_trip.py %s kept", extremes[_i].target), 0,
         "1 passed, 0 failed", "");
}

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_loop_test(tests, selects_the_cheap_form, 0, ARRAY_LENGTH(shapes));
  tcase_add_loop_test(tests, each_target_gets_its_own_form, 0, ARRAY_LENGTH(dialects));
  tcase_add_test(tests, one_wave_needs_no_barrier);
  tcase_add_test(tests, a_wave_of_64_keeps_a_mask_off_its_source);
  tcase_add_test(tests, registers_fit_the_work_group);
  tcase_add_loop_test(tests, a_minimum_caps_the_registers, 1, 11);
  tcase_add_loop_test(tests, a_maximum_raises_the_declared_registers, 1, 11);
  tcase_add_loop_test(tests, a_request_is_met, 0, ARRAY_LENGTH(budgets));
  tcase_add_loop_test(tests, an_impossible_request_gives_the_numbers, 0, ARRAY_LENGTH(refusals));
  tcase_add_loop_test(tests, rare_paths_run, 0, ARRAY_LENGTH(extremes));
}
