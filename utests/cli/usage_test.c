// Wrong usage and unreadable input: all that fails before a compiler or a simulator runs.
#include "utests/cli/command.h"

START_TEST(the_command_describes_itself) {
  EXPECT(run("cruller --version"), 0, "cruller 0.", "");
  EXPECT(run("cruller --help"), 0, "cruller disasm", "");
  EXPECT(run("cruller compile --help"), 0, "--force-spill", "");
  EXPECT(run("cruller test -h"), 0, "--binary BIN", "");
  EXPECT(run("cruller targets | cut -d' ' -f1 | xargs"), 0,
         "skl tgllp ivb hsw gfx900 gfx90a gfx1030 gfx1100\n", "");
  EXPECT(run("cruller targets >/dev/full"), 1, "", "cannot write to standard output");
}
END_TEST

START_TEST(each_example_in_the_help_works) {
  EXPECT_SUCCESS(
      run("cp \"$SOURCE/kernels/saxpy.cl\" . && echo nop >code.s && iga64 -a -p=12p1 code.s -o "
          "code.bin && "
          "for command in $(cruller --help | sed -n 's/^  cruller \\([a-z][a-z]*\\).*/\\1/p'); do "
          "cruller help $command | sed '1,/^Examples:/d' | grep . >>examples || exit; done; sh -e "
          "examples"));
}
END_TEST

static const struct {
  const char *arguments;
  int status;
  const char *message;
} mistakes[] = {
    {"", 2, "Usage:"},
    {"build k.cl", 2, "cruller: error: unknown command 'build'"},
    {"compile -o out k.cl", 2, "compile needs a target"},
    {"tset k.cl", 2, "unknown command 'tset' (did you mean 'test'?)"},
    {"test --junti=out k.cl", 2, "unknown option '--junti=out' (did you mean '--junit'?)"},
    {"compile -o out -t skl -simd 8 k.cl", 2, "(did you mean '--simd'?)"},
    {"compile -o out -t skl -cl-mad-enabled k.cl", 2, "(did you mean '-cl-mad-enable'?)"},
    {"report -o out -t skl /bin/sh", 1, "/bin/sh: error: not a compiled program"},
    {"run k.cl zeros", 2, "say how many work-items"},
    {"compile -o out -t gfx9000 k.cl", 2,
     "unknown target 'gfx9000' (did you mean 'gfx900'?); the targets are skl, tgllp, ivb, hsw, "
     "gfx900"},
    {"compile -o out -t skl", 2, "no input file"},
    {"disasm -o out k.cl k.cl", 2, "disasm takes one file, not 2"},
    {"compile -o out -t gfx900 --wave 16 k.cl", 2, "--wave takes 32 or 64, not '16'"},
    {"compile -o out -t gfx900 --waves-per-simd 4,2 k.cl", 2, "1 <= MIN <= MAX, not '4,2'"},
    {"compile -o out -t gfx900 --waves-per-simd 4, k.cl", 2, "1 <= MIN <= MAX, not '4,'"},
    {"compile -o out -t gfx900 --waves-per-simd 0 k.cl", 2, "1 <= MIN <= MAX, not '0'"},
    {"compile -o out -t skl --simd 4 k.cl", 2, "--simd takes 8, 16 or 32, not '4'"},
    {"compile -o out -t skl --emit=elf k.cl", 2,
     "--emit takes bin, asm, ir, llvm, visa or beignet, not 'elf'"},
    {"compile -o out -t skl --binary b k.cl", 2, "unknown option '--binary'"},
    {"compile -o out -t skl k.cl -I", 2, "-I needs a value"},
    {"compile -o out k.cl -t", 2, "-t needs a value"},
    {"compile -o ./out -t skl out", 2, "the output './out' would overwrite the input"},
    {"compile -o out -t skl missing.cl", 1, "cannot read 'missing.cl': No such file"},
    {"compile -o out -t skl -- -missing.cl", 1, "cannot read '-missing.cl'"},
    {"compile -o out -t skl .", 1, "cannot read '.': Is a directory"},
    {"disasm -o out k.cl", 1, "k.cl: error: not a compiled program"},
    {"disasm -o out /bin/sh", 1, "/bin/sh: error: not a compiled program"},
    {"disasm -o out /dev/null", 1, "not a compiled program"},
    {"test", 2, "no test file"},
    {"test -t skl,,gfx900 k.cl", 2, "unknown target ''"},
    {"test --stats out --binary k.cl k.cl", 1, "k.cl: error: not a compiled program"},
    {"test missing.cl", 1, "cannot read 'missing.cl'"},
};

START_TEST(a_mistake_is_named_and_spares_the_output) {
  write_file("k.cl", "kernel void k(global int *out) { *out = 1; }\n");
  write_file("out", "precious");
  EXPECT(run("cruller %s", mistakes[_i].arguments), mistakes[_i].status, "", mistakes[_i].message);
  ck_assert_str_eq(read_file("out"), "precious");
}
END_TEST

#define IN_TEST(lines) "[config]\n[test]\n" lines

static const struct {
  const char *contents;
  const char *message;
} bad_tests[] = {
    {"", "error: the test has no [config] section"},
    {"[config]\n", ":1:1: error: the test has no [program source]"},
    {"name: x\n", ":1:1: error: 'name' is outside [config] and [test]"},
    {"\n[test]\n", ":2:1: error: [config] must come before the first [test]"},
    {"[config]\n[tests]\n", ":2:1: error: unknown section [tests]"},
    {"[config]\nglobal: 1\n", ":2:1: error: unknown key 'global' in [config]"},
    {"[config]\ndimensions: 4\n", ":2:1: error: expected 1, 2 or 3, not '4'"},
    {"[config]\nglobal_size: 1 1 1 1\n", ":2:1: error: unexpected '1' in global_size"},
    {"[config]\nprogram_source_file: none.cl\n", "cannot read 'none.cl'"},
    {IN_TEST("arg_in 0 int 1"), ":3:1: error: expected '[section]' or 'key: value'"},
    {IN_TEST("arg_in: 0 int5 1"), ":3:1: error: expected a type, not 'int5'"},
    {IN_TEST("arg_in: 0 int 1.5"), ":3:1: error: expected an integer, not '1.5'"},
    {IN_TEST("arg_in: 0 float 1,5"), ":3:1: error: expected a number, not '1,5'"},
    {IN_TEST("arg_in: 0 long 99999999999999999999"), ":3:1: error: expected an integer"},
    {IN_TEST("arg_in: 0 buffer int 1"), ":3:1: error: expected a type and a length"},
    {IN_TEST("arg_in: 0 buffer int2[2] 1 \\\n 2 3"),
     ":3:1: error: argument 0 has 3 values, but its type holds 4"},
    {IN_TEST("arg_in: 0 buffer int[99999999999] repeat 1"),
     ":3:1: error: the arguments of a file hold at most"},
    {IN_TEST("arg_in: 0 int 1\narg_in: 1 buffer int[1073741824] repeat 1"),
     ":4:1: error: the arguments of a file hold at most"},
    {IN_TEST("arg_in: 0 int \\\n1\narg_in: 0 int 1"),
     ":5:1: error: argument 0 already has an arg_in"},
    {IN_TEST("arg_in: 0 buffer int[1] 1\narg_out: 0 buffer int[2] 1 1"),
     ":4:1: error: arg_in and arg_out of argument 0 differ"},
    {IN_TEST("arg_out: 0 int 1"), ":3:1: error: expected buffer or image"},
    {IN_TEST("arg_out: 0 buffer int[1] random"), ":3:1: error: expected an integer, not 'random'"},
    {IN_TEST("arg_out: 0 buffer int[1] 1 tolerance 1 ulp"),
     ":3:1: error: only a floating-point type"},
    {IN_TEST("arg_in: 0 sampler normalized_coords 0 addressing_mode wrap"),
     ":3:1: error: expected a value for addressing_mode, not 'wrap'"},
    {IN_TEST("arg_in: 0 image float 1 image_type 2d image_width 1 image_height 1 "
             "image_channel_order RGBA image_channel_data_type FLOAT"),
     ":3:1: error: the image's texels have 16 bytes, but its type has 4"},
};

START_TEST(a_bad_test_file_fails_at_its_line) {
  write_file("bad.program_test", bad_tests[_i].contents);
  EXPECT(run("cruller test bad.program_test"), 1, "\n0 passed, 1 failed, 0 skipped\n",
         bad_tests[_i].message);
}
END_TEST

START_TEST(an_unclosed_configuration_is_not_a_build_test) {
  write_file("k.cl", "/*!\n[config]\n[test]\n*/\nkernel void k(void) {}\n");
  EXPECT(run("cruller test k.cl"), 1, "1 failed", "does not end with !*/");
}
END_TEST

START_TEST(a_test_outside_the_configuration_is_not_dropped) {
  write_file("k.cl", "/* !\n[config]\n[test]\n!*/\nkernel void k(void) {}\n");
  EXPECT(run("cruller test k.cl"), 1, "1 failed",
         "k.cl:2:1: error: the test's comment does not start");
  write_file("k.cl", "/*!\n[config]\n!*/\nkernel void k(void) {}\n/*!\n[test] # late\n!*/\n");
  EXPECT(run("cruller test k.cl"), 1, "1 failed",
         "k.cl:6:1: error: all tests must be in the first");
  write_file("k.cl", "kernel void k(global int *p, int config) {\n  p\n  [config] = 1;\n}\n");
  EXPECT(run("cruller test -t skl k.cl"), 0, "1 passed", "");
}
END_TEST

static const char *const requirements[] = {
    "require_device_extensions: cl_khr_fp64 cl_none",
    "require_platform_extensions: cl_none",
    "clc_version_min: 40",
    "device_regex: ^RV3.0$",
    "platform_regex: Gallium",
};

START_TEST(a_test_is_skipped_for_what_it_asks_for) {
  EXPECT(run("printf '[config]\\n%s\\n[test]\\n[test]\\n[program source]\\nwrong' >k.program_test; "
             "cruller test k.program_test",
             requirements[_i]),
         0, "\n0 passed, 0 failed, 16 skipped\n", "");
}
END_TEST

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_test(tests, the_command_describes_itself);
  tcase_add_test(tests, each_example_in_the_help_works);
  tcase_add_loop_test(tests, a_mistake_is_named_and_spares_the_output, 0, ARRAY_LENGTH(mistakes));
  tcase_add_loop_test(tests, a_bad_test_file_fails_at_its_line, 0, ARRAY_LENGTH(bad_tests));
  tcase_add_test(tests, an_unclosed_configuration_is_not_a_build_test);
  tcase_add_test(tests, a_test_outside_the_configuration_is_not_dropped);
  tcase_add_loop_test(tests, a_test_is_skipped_for_what_it_asks_for, 0, ARRAY_LENGTH(requirements));
}
