// `cruller report`, on our binaries and on the vendors'.
#include "utests/cli/command.h"

// `heavy` keeps 320 floats across a barrier, which no target has the registers for.
static const char source[] =
    "kernel void light(global int *x) { *x = 1; }\n"
    "kernel void tiled(global int *x) {\n"
    "  local int tile[8192];\n"
    "  tile[*x] = 1; barrier(CLK_LOCAL_MEM_FENCE); *x = tile[x[1]];\n"
    "}\n"
    "kernel __attribute__((reqd_work_group_size(256, 1, 1))) void heavy(volatile global float *x) "
    "{\n"
    "  float kept[320]; x += __LANE__;\n"
    "  _Pragma(\"unroll\") for (int i = 0; i < 320; i++) kept[i] = x[i * 256];\n"
    "  barrier(CLK_GLOBAL_MEM_FENCE);\n"
    "  _Pragma(\"unroll\") for (int i = 0; i < 320; i++) x[i * 256] = kept[319 - i];\n"
    "}\n";

#define LANE "'-D__LANE__=get_global_id(0)'"

// Prints the expression for each kernel `k` of the JSON report.
static struct outcome query(const char *words, const char *expression) {
  write_file("k.cl", source);
  return run("cruller report --json %s | python3 -c 'import json, sys, types\n"
             "for row in json.load(sys.stdin)[\"kernels\"]:\n"
             " k = types.SimpleNamespace(**row); print(k.kernel, %s)'",
             words, expression);
}

#define SUMMARY "k.spills > 0, k.scratch_bytes > 0, k.local_bytes, k.occupancy, k.limited_by"

static const char on_gen[] =
    "light False False 0 7 hardware\ntiled False False 32768 1 local memory\n"
    "heavy True True 0 7 hardware\n";
static const char on_amdgpu[] =
    "light False False 0 10 hardware\ntiled False False 32768 2 local memory\n"
    "heavy True True 0 1 registers\n";

START_TEST(our_kernels_are_measured) {
  EXPECT(query(LANE " -t skl --local 8,4 k.cl", SUMMARY), 0, on_gen, "");
  EXPECT(query(LANE " -t gfx900 k.cl", SUMMARY), 0, on_amdgpu, "");
  EXPECT(query(LANE " -t gfx900 --local 1024 k.cl", "k.work_group_size, k.limited_by"), 0,
         "light 1024 work-group size\n", "");
  EXPECT(query(LANE " -t skl,gfx900 k.cl",
               "k.target, k.registers > 100, k.spills and max(k.spill_lines, key=lambda line: "
               "line[\"spills\"])[\"line\"]"),
         0, "heavy skl True 8\nlight gfx900 False 0\ntiled gfx900 False 0\nheavy gfx900 True 8\n",
         "");
}
END_TEST

START_TEST(the_vendors_kernels_are_measured) {
  write_file("k.cl", source);
  EXPECT_SUCCESS(run(
      "ocloc -q -file k.cl -device skl --format zebin -output k -output_no_suffix -options " LANE
      " >log"));
  EXPECT(query("--local 32 k", SUMMARY), 0, on_gen, "");
  EXPECT_SUCCESS(run(
      "clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx900 -mcode-object-version=5 -O2 -w -nogpulib "
      "'-D__LANE__=__builtin_amdgcn_workitem_id_x()' '-Dbarrier(x)=__builtin_amdgcn_s_barrier()' "
      "-Xclang -finclude-default-header -cl-no-stdinc -Xclang -fdeclare-opencl-builtins -o k.co "
      "k.cl"));
  EXPECT(query("k.co", SUMMARY), 0, on_amdgpu, "");
}
END_TEST

START_TEST(spills_fail_on_request) {
  write_file("k.cl", source);
  EXPECT(run("cruller report -t gfx900 --fail-if-spills " LANE " k.cl"), 1, "k.cl:8",
         "k.cl: error: kernel 'heavy' spills on gfx900\n");
  EXPECT(run("cruller compile -t skl " LANE " k.cl && cruller report k.bin"), 0,
         "`cruller compile -g`", "");
  EXPECT(run("cruller compile -t skl -g " LANE " k.cl && cruller report k.bin"), 0, "k.cl:8", "");
  EXPECT(run("cruller report --fail-if-spills \"$SOURCE/kernels/saxpy.cl\""), 0, "wave64", "");
}
END_TEST

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_test(tests, our_kernels_are_measured);
  tcase_add_test(tests, the_vendors_kernels_are_measured);
  tcase_add_test(tests, spills_fail_on_request);
}
