#include "utests/cli/command.h"

static const char *const targets[] = {"skl", "gfx900"};

static void write_kernel(const char *size, const char *result, const char *source) {
  write_file("body.cl", source);
  EXPECT_SUCCESS(run("printf '/*!\\n[config]\\nkernel_name: k\\n[test]\\nglobal_size: %s 0 0\\n"
                     "arg_in: 0 buffer int[1] -7\\narg_out: 0 buffer int[1] %s\\n!*/\\n' |"
                     " cat - body.cl > k.cl",
                     size, result));
}

START_TEST(every_kind_of_argument_is_printed) {
  write_kernel("1", "0",
               "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
               "__attribute__((noinline)) int show(long n) { return printf(\"<%ld>\\n\", n); }\n"
               "kernel void k(global int *p) {\n"
               "  int n = *p;\n"
               "  printf(\"%d %u %c %hhx %hd %lx|\", n, n, 'h' + n, (char)n, (short)n, (long)n);\n"
               "  printf(\"%s%s%5s %% \\\\q:|\", \"four\", \"\", \"ab\");\n"
               "  printf(\"%.2f %g %.1f|\", n / 4.0f, n * 1e100, (half)n);\n"
               "  printf(\"%v2hhd %v3hhu %v3hd %v2ld|\", (char2)(n, 1), (uchar3)(n, 2, 3),\n"
               "         (short3)(4, n, 5), (long2)(n, 1L << 40));\n"
               "  printf(\"%v3hlg %v2lg %v2hg|\", (float3)(n, 0.5f, 2), (double2)(n, 1e-300),\n"
               "         (half2)(n, 0.25f));\n"
               "  printf(\"%v16ld|\", (long16)((long8)n, (long8)1));\n"
               "  *p = show(n * 10000000000L);\n"
               "}\n");
  EXPECT(run("cruller test -t %s k.cl", targets[_i]), 0,
         "-7 4294967289 a f9 -7 fffffffffffffff9|four   ab % \\q:|-1.75 -7e+100 -7.0|"
         "-7,1 249,2,3 4,-7,5 -7,1099511627776|-7,0.5,2 -7,1e-300 -7,0.25|"
         "-7,-7,-7,-7,-7,-7,-7,-7,1,1,1,1,1,1,1,1|<-70000000000>\n",
         "");
}
END_TEST

START_TEST(strings_may_come_from_parameters_and_tables) {
  write_kernel("1", "-1",
               "constant char *constant names[] = {\"zero\", \"one\", \"two\"};\n"
               "int show(constant char *name, int n) { return printf(\"%s=%d|\", name, n); }\n"
               "void say(constant char *format, int n) { printf(format, n); }\n"
               "kernel void k(global int *p) {\n"
               "  say(*p < 0 ? \"<%d>\" : \"%x\", *p);\n"
               "  int kept[2] = {show(\"first\", 1), show(names[*p + 9], 2)};\n"
               "  printf(\"%s %s %d|\", names[*p + 7], names[*p + 8], kept[*p + 8]);\n"
               "  *p = show(names[0] + 1, 3);\n"
               "}\n");
  EXPECT(run("cruller test -t %s k.cl", targets[_i]), 0, "<-7>first=1|two=2|zero one 0|", "");
}
END_TEST

// Calls that find the buffer full say so, and each of the others is printed whole.
START_TEST(a_full_buffer_keeps_whole_records) {
  write_kernel("40000", "-1",
               "kernel void k(global int *p) {\n"
               "  int full = get_global_id(0) % 2 ? printf(\"%v16ld\\n\", (long16)1)\n"
               "                                  : printf(\"%v16ld%d\\n\", (long16)1, 2);\n"
               "  if (full) *p = full;\n"
               "}\n");
  EXPECT(
      run("cruller test -t %s k.cl > out && grep -v -e PASS -e passed out | sort -u", targets[_i]),
      0, "1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1\n1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,12\n", "");
}
END_TEST

START_TEST(output_goes_on_after_a_nul) {
  write_file("k.cl",
             "kernel void k(int n) { printf(\"a%c%2cb|\", n, n + 'x'); printf(\"later\"); }");
  EXPECT(run("cruller run -t skl,gfx900 k.cl --global 1 0"), 0, "a xb|later\nThese", "");
}
END_TEST

START_TEST(output_outlasts_a_fault) {
  write_kernel("1", "0",
               "kernel void k(global int *p) {\n"
               "  printf(\"index %d\\n\", -*p);\n"
               "  p[-*p] = 1;\n"
               "}\n");
  EXPECT(run("cruller test -t %s k.cl", targets[_i]), 1, "index 7\nFAIL", "out-of-bounds write");
  EXPECT(run("cruller run -t %s k.cl --global 1 p=-7,0", targets[_i]), 1, "index 7\n",
         "out-of-bounds write");
}
END_TEST

// Wherever the limit stops it, in a record or between two.
START_TEST(output_outlasts_a_runaway) {
  write_file("k.cl", "kernel void k(int n) { for (int i = 0; n; i++) printf(\"<%d>\", i); }");
  EXPECT(run("for limit in $(seq 300 340); do cruller run -t %s --instruction-limit $limit k.cl"
             " --global 1 1 2>> log | cut -c 1-9; done | sort -u; grep -c error: log",
             targets[_i]),
         0, "<0><1><2>\n41\n", "");
}
END_TEST

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_loop_test(tests, every_kind_of_argument_is_printed, 0, ARRAY_LENGTH(targets));
  tcase_add_loop_test(tests, strings_may_come_from_parameters_and_tables, 0, ARRAY_LENGTH(targets));
  tcase_add_loop_test(tests, a_full_buffer_keeps_whole_records, 0, ARRAY_LENGTH(targets));
  tcase_add_loop_test(tests, output_outlasts_a_fault, 0, ARRAY_LENGTH(targets));
  tcase_add_loop_test(tests, output_outlasts_a_runaway, 0, ARRAY_LENGTH(targets));
  tcase_add_test(tests, output_goes_on_after_a_nul);
}
