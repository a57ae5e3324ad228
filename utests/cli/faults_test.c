// The options about faults, in `run` and `exec`. utests/suites/faults.py has the faults themselves.
#include "utests/cli/command.h"

static const char racy[] = "kernel void k(global int *out) {\n"
                           "  out[0] = get_global_id(0);\n"
                           "  out[get_global_id(0) + 60] = 1;\n"
                           "}\n";

#define RUN "cruller run -t skl folder/k.cl --global 64 --local 16 zeros "

static void write_racy(void) {
  EXPECT_SUCCESS(run("mkdir folder"));
  write_file("folder/k.cl", racy);
}

START_TEST(repeats_are_folded_whatever_the_host_threads) {
  write_racy();
  const char *expected =
      "folder/k.cl:3:30: error: out-of-bounds write of 4 bytes at offset 256 of argument 0 'out', "
      "which has 256 bytes, in kernel 'k', by work-item (4)\n"
      "    3 |   out[get_global_id(0) + 60] = 1;\n"
      "      |                              ^\n"
      "note: that happens 60 times in this launch\n";
  ck_assert_str_eq(run(RUN "--threads 1").errors, expected);
  ck_assert_str_eq(run(RUN "--threads 3").errors, expected);
  ck_assert_str_eq(run(RUN "--check bounds").errors, expected);
}
END_TEST

START_TEST(faults_are_suppressed_by_file_and_line) {
  write_racy();
  EXPECT(run(RUN "--check all --suppress k.cl:3"), 1, "", "k.cl:2:10: error: data race");
  EXPECT(run(RUN "--check all --suppress k.cl:2,older/k.cl,.cl"), 1, "",
         "k.cl:3:30: error: out-of");
  static const char *const lists[] = {"folder/k.cl", "k.cl:2-3", ":2,:3", "k.cl:2:10,k.cl:3:30",
                                      "k.cl:3 --suppress k.cl:2"};
  for (size_t index = 0; index < ARRAY_LENGTH(lists); index++) {
    EXPECT(run(RUN "--check all --suppress %s", lists[index]), 0, "out = 63 0", "");
  }
}
END_TEST

START_TEST(a_write_outside_an_image_is_found_by_the_bounds_check) {
  write_file("k.cl", "kernel void k(write_only image2d_t out) {\n"
                     "  write_imagef(out, (int2)(get_global_id(0), 1), (float4)1);\n"
                     "}\n");
  static const char *const targets[] = {"hsw", "skl", "tgllp", "gfx900", "gfx1100"};
  for (size_t index = 0; index < ARRAY_LENGTH(targets); index++) {
    EXPECT(run("cruller run -t %s --check bounds k.cl --global 32 21x2", targets[index]), 1, "",
           "k.cl:2:3: error: out-of-bounds write at (21, 1) of argument 0 'out', which has 21 x 2 "
           "texels, in kernel 'k', by work-item (21)");
  }
  EXPECT_SUCCESS(run("cruller run --check bounds k.cl --global 21 21x2"));
}
END_TEST

START_TEST(a_seed_gives_one_order_of_its_own) {
  write_file("k.cl", "kernel void k(global int *out, global int *next) {\n"
                     "  out[atomic_inc(next)] = get_global_id(0);\n"
                     "}\n");
#define ORDER(seed)                                                                                \
  "cruller run -t gfx900 k.cl --global 1536 --local 256 zeros zeros --print out --seed " seed
  EXPECT(run("for seed in 0 1 2 3 1; do " ORDER("$seed") "| md5sum; done | sort -u | wc -l"), 0,
         "4\n", "");
  EXPECT(run(ORDER("7") "| tr ' ' '\\n' | grep '^[0-9]' | sort -u | wc -l"), 0, "1536\n", "");
}
END_TEST

START_TEST(the_instruction_limit_can_be_changed) {
  write_file("k.cl", "kernel void k(volatile global int *out) {\n"
                     "  while (++out[0] < 1000) {}\n"
                     "}\n");
  EXPECT(run("cruller run k.cl --global 1 zeros --instruction-limit 500"), 1, "", "k.cl:2:");
  EXPECT(run("cruller run k.cl --global 1 zeros --instruction-limit 500000"), 0, "out = 1000", "");
}
END_TEST

START_TEST(misuse_is_named) {
  write_racy();
  EXPECT(run(RUN "--check bounds,race"), 2, "", "unknown check 'race'");
  EXPECT(run(RUN "--seed -1"), 2, "", "--seed takes a number");
  EXPECT(run(RUN "--instruction-limit 0"), 2, "", "--instruction-limit takes a number");
  EXPECT(
      run("cruller compile -t skl folder/k.cl && cruller run k.bin --global 1 zeros --check all"),
      2, "", "--check needs the source");
}
END_TEST

START_TEST(exec_checks_and_prints_a_place_once) {
  write_file("k.cl", "/*!\n[config]\nkernel_name: k\nglobal_size: 4 0 0\n"
                     "[test]\narg_in: 0 buffer int[64] repeat 0\n"
                     "[test]\narg_in: 0 buffer int[99] repeat 0\n!*/\n"
                     "kernel void k(global int *out) { out[0] = get_global_id(0); }\n");
#define EXEC(options)                                                                              \
  "export XDG_CACHE_HOME=\"$PWD\"; cruller exec -t gfx900 " options                                \
  " -- sh -c '/usr/lib/*/piglit/bin/cl-program-tester k.cl; exit 0'"
  EXPECT(run(EXEC("")), 0, "\"pass\"", "");
  EXPECT(run(EXEC("--check races")), 1, "", "   10 | kernel void k(global int *out) {");
  EXPECT(run(EXEC("--check races") " 2>&1 | grep -c ':10:41: error: data race'"), 0, "1\n", "");
  EXPECT(run(EXEC("--check races --suppress :10")), 0, "\"pass\"", "");
}
END_TEST

// Debian's ocloc writes no DWARF, so one of our zebins stands in, without our own section.
START_TEST(a_vendors_lines_are_read) {
  static const char *const builds[] = {
      "cruller compile -t skl -g k.cl -o ours && sed s/debug_cruller/debug_nothing/ ours >k.bin",
      "clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx900 -mcode-object-version=5 -O2 -g -nogpulib "
      "-x cl k.cl -o k.bin"};
  write_file("k.cl", "kernel void first(global int *out) { out[0] = 5; }\n"
                     "kernel void second(global int *out, int at) {\n"
                     "  out[0] = at;\n"
                     "  out[at] = 7;\n"
                     "}\n");
  ck_assert_int_eq(run("%s", builds[_i]).status, 0);
  EXPECT(run("cruller run k.bin second --global 1 int:zeros:4 9"), 1, "",
         "k.cl:4:11: error: out-of-bounds");
}
END_TEST

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_test(tests, repeats_are_folded_whatever_the_host_threads);
  tcase_add_test(tests, faults_are_suppressed_by_file_and_line);
  tcase_add_test(tests, a_write_outside_an_image_is_found_by_the_bounds_check);
  tcase_add_test(tests, a_seed_gives_one_order_of_its_own);
  tcase_add_test(tests, the_instruction_limit_can_be_changed);
  tcase_add_test(tests, misuse_is_named);
  tcase_add_test(tests, exec_checks_and_prints_a_place_once);
  tcase_add_loop_test(tests, a_vendors_lines_are_read, 0, 2);
}
