// What `cruller test` passes and fails, and what it says.
#include "utests/cli/command.h"

// The kernel copies a byte for each work-item, so a row's input is what its output is checked on.
static struct outcome run_copy(const char *lines) {
  write_file("body", lines);
  return run("{ printf '[config]\\nkernel_name: copy\\n[test]\\n'; cat body; printf '\\n[program "
             "source]\\n"
             "kernel void copy(global char *in, global char *out) {\\n"
             "out[get_global_id(0)] = in[get_global_id(0)]; }'; } >t.program_test; "
             "cruller test --stats stats t.program_test");
}

#define COPY(size, in, out)                                                                        \
  "global_size: " #size "\narg_in: 0 buffer " in "\narg_out: 1 buffer " out

static const struct {
  const char *lines;
  const char *message; // empty if the test passes
} verdicts[] = {
    {COPY(4, "int[1] -2", "uchar[4] 0xfe 255 0377 0XFF"), ""},
    {COPY(8, "int[2] 1 2", "int[2] 1 3"),
     "t.program_test:6:1: error: argument 1 'out' differs in 1 of 2 "
     "values\n  at index 1, expected 3 (0x3) but got 2 (0x2)"},
    {COPY(8, "ulong[1] 0xffffffffffffffff", "ulong[1] 0xfffffffffffffffe"), "differs"},
    {COPY(4, "int[1] -1", "int[1] 1 tolerance 2"), ""},
    {COPY(4, "int[1] -2", "int[1] 1 tolerance 2"), "differs"},
    {COPY(8, "char[8] 1 2 3 9 1 2 3 9", "char3[2] repeat 1 2 3"), ""},
    {COPY(12, "float[3] nan -inf -0", "float[3] -NAN -Infinity 0"), ""},
    {COPY(4, "float[1] 1", "float[1] nan tolerance 4 ulp"), "differs"},
    {COPY(4, "float[1] 3e38", "float[1] inf tolerance 4 ulp"), "differs"},
    {COPY(4, "float[1] nan", "float[1] 1 tolerance 16777216 ulp"), ""},
    {COPY(4, "float[1] 0x1.000004p0", "float[1] 1 tolerance 2 ulp"), ""},
    {COPY(4, "float[1] 0x1.000006p0", "float[1] 1 tolerance 2 ulp"),
     "differs by more than 2 ULP in 1 of 1 value\n  at index 0, expected 1 (0x3f800000) but got "
     "1.0000004 (0x3f800003), 3 ULPs apart\n"},
    {COPY(40, "int[10] repeat 0", "int2[5] repeat 1"),
     "at index 7 (element 3, component 1), expected 1 (0x1) but got 0 (0x0)\n  and 2 more\n"},
    {COPY(4, "uint[1] 2", "float[1] 0 tolerance 2 ulp"), ""},
    {COPY(8, "double[1] 1.25", "double[1] 1 tolerance 0.25"), ""},
    {COPY(8, "double[1] 1.26", "double[1] 1 tolerance 0.25"), "differs"},
    {COPY(2, "ushort[1] 0x3e01", "half[1] 1.5 tolerance 1 ulp"), ""},
    {COPY(4, "int[2] 0 0", "int[2] 0 0"), "the garbage that was there before the launch"},
    {COPY(1, "char[1] 1", "char[1] 2\nexpect_test_fail: true"), ""},
    {COPY(1, "char[1] 1", "char[1] 1\nexpect_test_fail: true"), "matches, but expect_test_fail"},
    {COPY(3, "char[3] random", "char[2] 0 0"),
     "t.program_test:9:23: error: out-of-bounds write of 1 byte at offset 2 of argument 1 'out', "
     "which has 2 bytes, in kernel 'copy'"},
    {COPY(1, "char[1] NULL", "char[1] 0"), "null"},
    {COPY(1, "char[1] 0", "char[1] 0\nkernel_name: paste"), "the program has no kernel 'paste'"},
    {COPY(1, "char[1] 0", "char[1] 0\narg_in: 2 int 1"), "has no argument 2"},
    {"arg_in: 0 buffer char[1] 0", "argument 1 of kernel 'copy' is not given"},
    {"arg_in: 0 long 0", "argument 0 of kernel 'copy' is a buffer"},
};

START_TEST(a_test_gets_its_verdict) {
  const char *message = verdicts[_i].message;
  EXPECT(run_copy(verdicts[_i].lines), *message != 0,
         *message ? "\n0 passed, 8 failed, 0 skipped\n" : "\n8 passed, 0 failed, 0 skipped\n",
         message);
}
END_TEST

START_TEST(statistics_are_a_line_of_json_for_each_launch) {
  EXPECT_SUCCESS(run_copy(COPY(1, "char[1] 1", "char[1] 1\nname: \"quoted\" \\ caf\xe9")));
  EXPECT(run("python3 -c 'import json\nfor line in open(\"stats\"):\n s = json.loads(line)\n"
             " print(s[\"target\"], s[\"kernel\"], s[\"test\"], s[\"scratch_bytes\"],"
             " min(s[\"instructions\"], s[\"cycles\"]) > s[\"memory_requests\"] >= 2)'"),
         0,
         "skl copy \"quoted\" \\ caf? 0 True\ntgllp copy \"quoted\" \\ caf? 0 True\n"
         "ivb copy \"quoted\" \\ caf? 0 True\nhsw copy \"quoted\" \\ caf? 0 True\ngfx900 copy "
         "\"quoted\" \\ caf? 0 True\n",
         "");
}
END_TEST

START_TEST(a_file_without_tests_is_a_test_of_its_build) {
  write_file("good.cl", "/*! A documentation comment. */\nkernel void k(void) {}");
  write_file("bad.cl",
             "/*!\n[config]\nexpect_build_fail: true\n!*/\n#ifndef FIXED\n#error\n#endif");
  write_file("wrong.program_test", "[config]\n[test]\n[test]\n[program source]\nint;;(\n");
  EXPECT(run("cruller test -t skl good.cl bad.cl"), 0, "\n2 passed, 0 failed, 0 skipped\n", "");
  EXPECT(run("cruller test -t skl -DFIXED bad.cl"), 1, "1 failed", "builds, but expect_build_fail");
  EXPECT(run("cruller test -t skl wrong.program_test"), 1, "2 failed", "wrong.program_test:5:");
}
END_TEST

START_TEST(a_kept_binary_runs_in_place_of_compiling) {
  EXPECT_SUCCESS(run("cp \"$SOURCE/kernels/saxpy.cl\" . && cruller test --keep kept saxpy.cl && "
                     "echo '#error' >>saxpy.cl"));
  EXPECT(run("cruller test --binary kept/saxpy.cl.gfx900.bin saxpy.cl"), 0,
         "PASS gfx900 saxpy.cl: y = a * x + y\n1 passed, 0 failed, 0 skipped\n", "");
  EXPECT(run("cruller test -t gfx900 --binary kept/saxpy.cl.skl.bin saxpy.cl"), 2, "",
         "the binary is for skl, not gfx900");
}
END_TEST

START_TEST(a_value_of_a_wider_type_is_refused) {
  write_file("k.cl", "/*!\n[config]\nkernel_name: k\n[test]\narg_in: 0 double 2.5\n!*/\n"
                     "kernel void k(float a) {}\n");
  EXPECT(run("cruller test k.cl"), 1, "0 passed",
         "k.cl:5:1: error: argument 0 of kernel 'k' is a value of 4 bytes, not 8");
}
END_TEST

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_loop_test(tests, a_test_gets_its_verdict, 0, ARRAY_LENGTH(verdicts));
  tcase_add_test(tests, statistics_are_a_line_of_json_for_each_launch);
  tcase_add_test(tests, a_file_without_tests_is_a_test_of_its_build);
  tcase_add_test(tests, a_kept_binary_runs_in_place_of_compiling);
  tcase_add_test(tests, a_value_of_a_wider_type_is_refused);
}
