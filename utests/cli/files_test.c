// Files as editors and other systems save them, through every subcommand.
#include "utests/cli/command.h"

#include <stdlib.h>

static const struct {
  const char *filter; // from a plain file to one that means the same
  const char *folder;
} ways[] = {
    {"sed 's/$/\\r/'", "two words"},
    {"{ printf '\\357\\273\\277'; cat; }", "pr\xc3\xa9"},
    {"sed 's/NOTE/caf\\xe9/'", "latin\xe9"},
    {"head -c -1", "it's \"#1\" & <more>"},
};

static void write_files(const char *filter, const char *folder) {
  write_file("k.h", "// NOTE\n#define SCALE(x) \\\n  (FACTOR * (x))\n");
  write_file("k.cl", "#include \"k.h\"\nkernel void k(global int *data) { // NOTE\n"
                     "  data[get_global_id(0)] = SCALE(data[get_global_id(0)]);\n}\n");
#define SECTIONS                                                                                   \
  "[config] # NOTE\nkernel_name: k\nbuild_options: -DFACTOR=3\n%s[test]\nname: NOTE\n"             \
  "global_size: 2 0 0\narg_in: 0 buffer int[2] 1 \\\n  2\narg_out: 0 buffer int[2] 3 6\n%s"
  EXPECT_SUCCESS(run("printf %%s '" SECTIONS "' >apart.program_test && printf %%s '" SECTIONS
                     "' | cat - k.cl >within.program_test",
                     "program_source_file: k.cl\n", "", "", "[program source]\n"));
  write_file("in.csv", "1,2\n3,4\n");
  write_file("flags", "-DFACTOR=3\n-t gfx900\n");
  setenv("D", folder, true);
  EXPECT_SUCCESS(run("mkdir \"$D\" && for file in k.* *.program_test in.csv flags; do "
                     "%s <$file >\"$D/$file\" && rm $file || exit; done",
                     filter));
}

START_TEST(every_subcommand_takes_ordinary_files) {
  write_files(ways[_i].filter, ways[_i].folder);
  EXPECT_SUCCESS(run("cruller compile \"@$D/flags\" -g -MD \"$D/k.cl\" -o \"$D/k.bin\""));
  EXPECT(run("cat \"$D/k.d\""), 0, "/k.h\n", "");
  EXPECT(run("cruller compile \"@$D/flags\" --emit asm \"$D/k.cl\" >k.s && ! grep -a '\r' k.s && "
             "llvm-mc-22 -triple amdgcn-amd-amdhsa -mcpu gfx900 k.s >/dev/null && cat k.s"),
         0, "data[get_global_id(0)] = SCALE", "");
  EXPECT(run("cruller disasm \"$D/k.bin\""), 0, "s_endpgm", "");
  EXPECT_SUCCESS(run("cruller check \"$D/k.bin\""));
  EXPECT(run("cruller test -t skl,gfx900 --check all --junit \"$D/xml\" --stats \"$D/json\" "
             "--keep \"$D\" \"$D\"/*.program_test"),
         0, "\n4 passed, 0 failed, 0 skipped\n", "");
  EXPECT(run("cruller test --binary \"$D/k.bin\" \"$D/apart.program_test\""), 0, "\n1 passed", "");
  EXPECT_SUCCESS(run("cruller report --json \"@$D/flags\" \"$D/k.cl\" -o \"$D/report\""));
  EXPECT_SUCCESS(run("cd \"$D\" && python3 -c 'import json, xml.dom.minidom as dom; "
                     "dom.parse(\"xml\"); json.load(open(\"report\", encoding=\"utf-8\")); "
                     "assert len([json.loads(line) for line in open(\"json\", \"rb\")]) == 4'"));
  EXPECT(
      run("cruller run \"@$D/flags\" \"$D/k.cl\" --profile --global 4 \"$D/in.csv\" "
          "--save \"data=$D/out.txt\" >profile && ! grep -a '\r' profile && xargs <\"$D/out.txt\""),
      0, "3 6 9 12\n", "");
  EXPECT(run("cp /bin/echo \"$D\" && cruller exec -- \"$D/echo\" \"$D\""), 0, ways[_i].folder, "");
}
END_TEST

static const struct {
  const char *filter;
  const char *message;
} refusals[] = {
    {"iconv -t UTF-16", "UTF-16"},
    {"iconv -t UTF-16BE", "UTF-16"},
    {"iconv -t UTF-32", "UTF-32"},
    {"sed '2s/^/\\x00/'", ":2:1: error: a NUL byte"},
};

START_TEST(text_that_is_not_utf8_or_has_a_nul_is_refused) {
  static const char *const commands[] = {
      "compile -t skl -DFACTOR=3 d/k.cl",
      "compile @d/flags plain.cl",
      "report -t skl -DFACTOR=3 d/k.cl",
      "test -t skl -DFACTOR=3 d/k.cl",
      "test -t skl d/within.program_test",
      "test --binary plain.bin d/k.cl",
      "run -t skl -DFACTOR=3 d/k.cl --global 1 zeros",
      "run plain.bin --global 1 d/in.csv",
  };
  write_files(refusals[_i].filter, "d");
  write_file("plain.cl", "kernel void k(global int *data) {}");
  EXPECT_SUCCESS(run("cruller compile -t skl plain.cl"));
  for (size_t index = 0; index < ARRAY_LENGTH(commands); index++) {
    EXPECT(run("cruller %s", commands[index]), 1, "", refusals[_i].message);
  }
}
END_TEST

START_TEST(standard_input_is_read_as_it_is_given) {
  write_file("k.cl", "not OpenCL\nkernel void k(void) {}\n");
  EXPECT(run("(read line; cruller compile -t skl --emit asm -) <k.cl"), 0, "// kernel k:", "");
  EXPECT(run("python3 -c 'import socket, subprocess, sys\n"
             "ours, theirs = socket.socketpair(); ours.send(b\"kernel void k(void) {}\"); "
             "ours.close()\n"
             "subprocess.run(sys.argv[1:], stdin=theirs)' cruller compile -t skl --emit asm -"),
         0, "// kernel k:", "");
}
END_TEST

START_TEST(an_endless_file_is_refused_at_the_limit) {
  write_file("k.program_test", "[config]\nprogram_source_file: /dev/zero\n");
  EXPECT(run("cruller test k.program_test"), 1, "1 failed", "over the limit of 67108864 bytes");
  EXPECT(run("cruller compile @/dev/zero"), 1, "", "over the limit of 67108864 bytes");
}
END_TEST

static const char *const overwritings[] = {
    "compile @d/flags d/k.cl -o d/k.h",
    "compile @d/flags d/k.cl -o d/flags",
    "compile @d/flags d/k.cl -MD -MF d/k.h",
    "report @d/flags d/k.cl -o d/k.h",
    "test -t skl d/apart.program_test --junit d/k.cl",
    "test -t skl d/apart.program_test --stats d/k.h",
    "run @d/flags d/k.cl --global 4 d/in.csv --save data=d/k.h",
    "run @d/flags d/k.cl --global 4 d/in.csv --stats d/in.csv",
};

START_TEST(no_output_replaces_a_file_that_was_read) {
  write_files("cat", "d");
  EXPECT(run("cp -r d before && cruller %s", overwritings[_i]), 2, "", "would overwrite the input");
  EXPECT_SUCCESS(run("diff -r before d"));
}
END_TEST

START_TEST(a_result_may_replace_its_argument) {
  write_files("cat", "d");
  EXPECT(run("cruller run @d/flags d/k.cl --global 4 d/in.csv --save d/in.csv && cat d/in.csv"), 0,
         "12", "");
}
END_TEST

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_loop_test(tests, every_subcommand_takes_ordinary_files, 0, ARRAY_LENGTH(ways));
  tcase_add_loop_test(tests, text_that_is_not_utf8_or_has_a_nul_is_refused, 0,
                      ARRAY_LENGTH(refusals));
  tcase_add_test(tests, standard_input_is_read_as_it_is_given);
  tcase_add_test(tests, an_endless_file_is_refused_at_the_limit);
  tcase_add_loop_test(tests, no_output_replaces_a_file_that_was_read, 0,
                      ARRAY_LENGTH(overwritings));
  tcase_add_test(tests, a_result_may_replace_its_argument);
}
