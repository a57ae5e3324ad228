// `cruller test` on many files: order, progress, colour and JUnit XML.
#include "utests/cli/command.h"

// The first file is the slowest, so that later ones end before it.
static void write_files(void) {
  write_file("slow.cl", "/*!\n[config]\nkernel_name: k\n[test]\narg_out: 0 buffer uint[1] 1\n!*/\n"
                        "kernel void k(volatile global uint *x) {\n"
                        "  for (uint i = 200000; i; i--) *x = i;\n}");
  write_file("odd <&>.cl",
             "/*!\n[config]\nkernel_name: k\n[test]\nname: \"a\" ]]> <b/> &amp; \x01\xff \xc3\xa9\n"
             "arg_out: 0 buffer int[1] 1\n!*/\n"
             "kernel void k(global int *x) { *x = 2; printf(\"</system-out>\\x1b\\n\"); }");
  write_file("skipped.cl", "/*!\n[config]\nrequire_device_extensions: cl_none\n!*/");
}

#define TEST_ALL "cruller test -t skl,gfx900 slow.cl odd*.cl absent.cl skipped.cl"

START_TEST(output_does_not_depend_on_the_threads) {
  write_files();
  const char *serial = run(TEST_ALL " --threads 1 --stats - 2>&1").output;
  ck_assert_ptr_nonnull(strstr(serial, "\n2 passed, 3 failed, 2 skipped\n"));
  ck_assert_ptr_null(strchr(serial, '\r'));
  ck_assert_str_eq(run(TEST_ALL " --threads 8 --stats - 2>&1").output, serial);
}
END_TEST

START_TEST(junit_keeps_text_as_text) {
  write_files();
  EXPECT(run(TEST_ALL " --junit out.xml"), 1, "3 failed", "differs");
  EXPECT(
      run("PYTHONUTF8=1 python3 -c 'import xml.etree.ElementTree as tree\n"
          "root = tree.parse(\"out.xml\").getroot()\n"
          "print(*map(root.get, [\"tests\", \"failures\", \"errors\", \"skipped\"]), len(root))\n"
          "case = root[2][0]\n"
          "print(root[2].get(\"name\"), case.get(\"name\"), case[0].get(\"message\"), sep=\"|\")\n"
          "print(case[1].text, root[6][0][0].get(\"message\"))'"),
      0,
      "7 3 0 2 7\nodd <&>.cl (skl)|\"a\" ]]> <b/> &amp; ?? \xc3\xa9|argument 0 'x' differs in 1 "
      "of 1 value\n</system-out>?\n needs cl_none\n",
      "");
  EXPECT(run("cruller test --junit slow.cl slow.cl"), 2, "", "would overwrite the input");
}
END_TEST

#define ON_TERMINAL                                                                                \
  "TERM=xterm python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' cruller test -t skl odd*.cl "  \
  "skipped.cl"

START_TEST(a_terminal_gets_progress_and_colour) {
  write_files();
  struct outcome outcome = run("NO_COLOR= " ON_TERMINAL);
  EXPECT(outcome, 0, "[2/2] 0 passed, 1 failed\r\033[K0 passed, 1 failed, 1 skipped\r\n", "");
  EXPECT(outcome, 0, "\033[1;31mFAIL\033[0m", "");
  EXPECT(outcome, 0, "\033[1;31merror:\033[0m argument 0", "");
  ck_assert_ptr_null(strstr(run("NO_COLOR=1 " ON_TERMINAL).output, "\033[1"));
}
END_TEST

START_TEST(results_never_replace_the_given_binary) {
  EXPECT_SUCCESS(run("cp $SOURCE/kernels/saxpy.cl k.cl && cruller compile -t skl k.cl"));
  EXPECT(run("cruller test --binary k.bin --stats k.bin k.cl"), 2, "", "would overwrite the input");
  EXPECT(run("cruller test --binary k.bin --junit k.bin k.cl"), 2, "", "would overwrite the input");
}
END_TEST

START_TEST(files_of_one_name_are_kept_apart) {
  EXPECT_SUCCESS(run("mkdir a b && cp $SOURCE/kernels/saxpy.cl a/k.cl && "
                     "echo 'kernel void other() {}' >b/k.cl && "
                     "cruller test -t skl --keep kept a/k.cl b/k.cl"));
  EXPECT(run("cruller disasm kept/k.cl.skl.bin"), 0, "saxpy", "");
  EXPECT(run("cruller disasm kept/k.cl.2.skl.bin"), 0, "other", "");
}
END_TEST

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_test(tests, output_does_not_depend_on_the_threads);
  tcase_add_test(tests, junit_keeps_text_as_text);
  tcase_add_test(tests, a_terminal_gets_progress_and_colour);
  tcase_add_test(tests, results_never_replace_the_given_binary);
  tcase_add_test(tests, files_of_one_name_are_kept_apart);
}
