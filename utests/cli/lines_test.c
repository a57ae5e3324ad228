// Line tables, as llvm-dwarfdump reads them.
#include "utests/cli/command.h"

#define ON_EACH_TARGET(commands)                                                                   \
  "set -e; for t in $(cruller targets | cut -d' ' -f1); do " commands "; done"

static const char source[] = "#include \"twice.h\"\n"
                             "kernel void first(global float *out) {\n"
                             "  out[0] = tgamma(out[1]);\n"
                             "}\n"
                             "kernel void second(global int *out) {\n"
                             "  size_t i = get_global_id(0);\n"
                             "      out[i] = twice(out + i);\n"
                             "}\n";

START_TEST(each_row_is_a_place_in_the_users_files) {
  write_file("k.cl", source);
  write_file("twice.h", "\n\n\n\n\n\n\n\n\n\nint twice(global int *p) { return p[3] * 77; }\n");
  EXPECT_SUCCESS(run(
      ON_EACH_TARGET("cruller compile -g -t $t k.cl;"
                     "llvm-dwarfdump-22 --verify k.bin >verdict 2>&1; grep -q 'No errors' verdict;"
                     "llvm-dwarfdump-22 --debug-line k.bin 2>warnings |"
                     "  awk '/^0x/ {print $4 \":\" $2 \":\" $3}' >rows;"
                     "grep -qx 1:3:12 rows; grep -qx 1:7:14 rows; grep -qx 2:11:35 rows;"
                     "test -z \"$(grep -Ev '^(1:[2-8]|2:11):' rows)\"")));
}
END_TEST

START_TEST(lines_never_change_the_code) {
  EXPECT_SUCCESS(run(ON_EACH_TARGET(
      "for k in $(find \"$SOURCE/kernels\" -name \\*.cl | sort | awk 'NR %% 9 == 1'); do"
      "  cruller compile -w -cl-std=CL3.0 -t $t -o plain $k 2>refusal || continue;"
      "  cruller compile -w -cl-std=CL3.0 -t $t -o lines -g $k;"
      "  if cmp -s plain lines; then echo $k has no lines on $t; fi;"
      "  cruller disasm plain >plain.s; cruller disasm lines | grep -v '^// .*:[0-9]' | cmp - "
      "plain.s; echo $t;"
      "done >done; grep -vx $t done >&2 || test $(wc -l <done) -ge 3")));
}
END_TEST

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_set_timeout(tests, 120);
  tcase_add_test(tests, each_row_is_a_place_in_the_users_files);
  tcase_add_test(tests, lines_never_change_the_code);
}
