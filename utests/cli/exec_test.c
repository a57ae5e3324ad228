// `cruller exec`
#include "utests/cli/command.h"

#define TESTER "/usr/lib/*/piglit/bin/cl-program-tester"

START_TEST(the_program_sees_only_our_devices) {
  ck_assert_str_eq(
      run("cruller exec -- clinfo --list | grep -o ': .*'").output,
      ": Cruller\n: skl\n: tgllp\n: ivb\n: hsw\n: gfx900\n: gfx90a\n: gfx1030\n: gfx1100\n");
  ck_assert_str_eq(run("cruller exec -t gfx900 clinfo --list | grep -o ': .*'").output,
                   ": Cruller\n: gfx900\n");
}
END_TEST

START_TEST(the_programs_status_is_passed_on) {
  EXPECT(run("cruller exec sh -c 'echo -t \"$1\"; exit 7' - '--a b'"), 7, "-t --a b\n", "");
  EXPECT(run("cruller exec -- sh -c 'kill -TERM $PPID; exec sleep 60'"), 143, "", "");
  EXPECT(run("cruller exec -- ./absent"), 1, "", "cannot run './absent': No such file");
  EXPECT(run("cruller exec -t skl"), 2, "", "no program to run");
}
END_TEST

// One cache serves all three, so each setting must be part of its key.
START_TEST(wave_settings_reach_the_driver) {
  write_file("k.cl", "/*!\n[config]\nkernel_name: k\n[test]\nglobal_size: 64 0 0\nlocal_size: 64 0 "
                     "0\narg_out: 0 buffer uint[1] 64\n!*/\n"
                     "kernel void k(global uint *out) { *out = get_max_sub_group_size(); }\n");
  const char *command = "XDG_CACHE_HOME=\"$PWD\" cruller exec -t gfx1100";
  EXPECT(run("%s --wave 64 -- " TESTER " k.cl", command), 0, "\"result\": \"pass\"", "");
  EXPECT(run("%s -- " TESTER " k.cl", command), 1, "\"result\": \"fail\"", "");
  EXPECT(run("%s --wave 64 --waves-per-simd 17 -- " TESTER " k.cl 2>&1", command), 1,
         "cannot have 17 waves per SIMD", "");
}
END_TEST

START_TEST(a_fault_that_the_program_ignores_gives_status_1) {
  EXPECT(run("export XDG_CACHE_HOME=\"$PWD\"; cruller exec --simd 8 --force-spill -- " TESTER
             " \"$SOURCE/kernels/saxpy.cl\""),
         0, "\"result\": \"pass\"", "");
  struct outcome outcome =
      run("export XDG_CACHE_HOME=\"$PWD\"; sed 's/x\\[i\\]/x[i + 1]/' \"$SOURCE/kernels/saxpy.cl\" "
          ">k.cl; cruller exec -- sh -c '" TESTER " k.cl; exit 0'");
  EXPECT(outcome, 1, "", "out-of-bounds read of 4 bytes at offset 32 of argument 1 'x'");
  EXPECT(outcome, 1, "", "a kernel faulted while 'sh' ran");
}
END_TEST

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_test(tests, the_program_sees_only_our_devices);
  tcase_add_test(tests, the_programs_status_is_passed_on);
  tcase_add_test(tests, wave_settings_reach_the_driver);
  tcase_add_test(tests, a_fault_that_the_program_ignores_gives_status_1);
}
