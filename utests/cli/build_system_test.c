// What a build system needs of `cruller compile`, and ocloc's command line.
#include "utests/cli/command.h"

static const char kernel[] = "kernel void k(global float *x) { *x = *x * 0.1 + VALUE; }\n";

START_TEST(several_targets_get_what_each_would_alone) {
  static const char *const preludes[] = {
      "#define VALUE 1\n",
      "#define JOIN(a, b) a##b\n#define HAS(name) __has_builtin(name)\n#define VALUE "
      "HAS(JOIN(__builtin_, amdgcn_permlanex16))\n",
      "#define JOIN(a, b) a##b\n#if JOIN(cl_intel_required, _subgroup_size)\n#define VALUE "
      "1\n#else\n#define VALUE 2\n#endif\n",
  };
  write_file("prelude", preludes[_i]);
  write_file("body", kernel);
  EXPECT_SUCCESS(
      run("cat prelude body >k.cl; all=$(cruller targets | cut -d' ' -f1); "
          "cruller compile -g -w -t $(echo $all | tr ' ' ,) k.cl && "
          "cruller compile -g -w -t $(echo \"$all\" | tac | paste -sd,) -o {target}.out k.cl && "
          "for t in $all; do cruller compile -g -w -t $t k.cl && cmp k.bin k.$t.bin && cmp k.bin "
          "$t.out || exit; done"));
}
END_TEST

// A header that is a pipe can be read only once.
START_TEST(targets_that_agree_share_one_parse) {
  write_file("k.cl", "#include \"/dev/stdin\"\nkernel void k(global int *x) { *x = VALUE; }");
  EXPECT_SUCCESS(run("echo '#define VALUE 1' | cruller compile -t skl,gfx900,gfx1100 k.cl"));
  EXPECT(run("echo '#define VALUE 1' | cruller compile -t skl,tgllp k.cl"), 1, "", "On tgllp:");
}
END_TEST

START_TEST(one_failed_target_leaves_no_output) {
  write_file("k.cl", "#warning once\nkernel void k(global double *x) { *x = 1; }");
  EXPECT(run("cruller compile -t skl,tgllp,gfx900 -MD k.cl 2>log; echo $? k.*; grep ^On log"), 0,
         "1 k.cl\nOn skl, gfx900:\nOn tgllp:\n", "");
  EXPECT(run("cruller compile -t skl,gfx900 -w -o - k.cl"), 2, "", "only one target");
}
END_TEST

START_TEST(dependencies_are_those_that_clang_lists) {
  write_file("k.cl", "#include \"a b#$.h\"\n#if __has_include(\"absent.h\")\n#endif\n");
  write_file("a b#$.h", "#include <z.h>\n");
  EXPECT_SUCCESS(run("mkdir inc; : >inc/z.h; clang-22 -cl-no-stdinc -fsyntax-only -Iinc -MD -MT "
                     "k.bin -MF expected k.cl"));
  EXPECT_SUCCESS(run("cruller compile -t skl -Iinc -MD k.cl && words() { tr -d '\\n' <$1 | sed 's/ "
                     "\\\\  / /g'; } && "
                     "test \"$(words k.d)\" = \"$(words expected)\""));
  EXPECT(run("cruller compile -t skl,gfx900 -Iinc -MMD -MP -MF- k.cl"), 0,
         "k.skl.bin k.gfx900.bin: k.cl \\\n  a\\ b\\#$$.h \\\n  inc/z.h\na\\ b\\#$$.h:\ninc/z.h:\n",
         "");
  EXPECT(run("cruller compile -t skl -Iinc -MD -MT '$(X)' -MF - k.cl"), 0, "$(X): k.cl", "");
  EXPECT(run("cruller compile -t skl -Iinc -MD -MF k.cl k.cl"), 2, "", "would overwrite the input");
}
END_TEST

START_TEST(response_files_nest_and_quote) {
  write_file("a k.cl", kernel);
  write_file("outer", "-t skl\n@inner a\\ k.cl");
  write_file("inner", "'-DVALUE=1 + 1' -o \"o \\\"1\"");
  write_file("loop", "@loop");
  write_file("open", "\"-w");
  EXPECT_SUCCESS(run("cruller compile @outer && test -s 'o \"1'"));
  EXPECT(run("cruller compile @loop"), 2, "", "does 'loop' name itself?");
  EXPECT(run("cruller compile @open"), 2, "", "open: error: a quote is not closed");
  EXPECT(run("cruller exec echo @loop"), 0, "@loop\n", "");
}
END_TEST

static const char *const ocloc_lines[] = {
    "-device skl",
    "-device ADL-S -output o.x -out_dir p/q",
    "-device 0x5916 -output_no_suffix -q",
    "-device 12.10.0 -output o.bin -output_no_suffix -64 -exclude_ir",
    "-device 0x4C8A -options_name",
};

START_TEST(a_binary_is_named_as_by_ocloc) {
  write_file("a.b.cl", kernel);
  EXPECT_SUCCESS(run("for tool in ocloc cruller; do mkdir $tool && (cd $tool && "
                     "$tool %s -file ../a.b.cl -options '-DVALUE=1 -w' --format zebin %s | grep -v "
                     "^Auto >log; cat log; "
                     "for f in $(find . -type f ! -name log ! -name '*.spv*'); do echo $f; cruller "
                     "disasm $f | head -n 1; done) >$tool.txt; done; "
                     "grep -q target ocloc.txt && diff ocloc.txt cruller.txt >&2",
                     _i % 2 ? "compile" : "", ocloc_lines[_i]));
}
END_TEST

START_TEST(what_ocloc_lines_cannot_do_is_refused) {
  EXPECT(run("cruller -file k.cl -device skl -spv_only"), 2, "",
         "ocloc's -spv_only is not supported");
  EXPECT(run("cruller -file k.cl -device skl,kbl"), 2, "", "no fat binaries");
  EXPECT(run("cruller -file k.cl -device 0x1616"), 2, "", "unknown device '0x1616'");
  EXPECT(run("cruller -file k.cl -device skl -outdir x"), 2, "", "(did you mean '-out_dir'?)");
  EXPECT(run("cruller -file k.cl"), 2, "", "needs -device");
}
END_TEST

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_loop_test(tests, several_targets_get_what_each_would_alone, 0, 3);
  tcase_add_test(tests, targets_that_agree_share_one_parse);
  tcase_add_test(tests, one_failed_target_leaves_no_output);
  tcase_add_test(tests, dependencies_are_those_that_clang_lists);
  tcase_add_test(tests, response_files_nest_and_quote);
  tcase_add_loop_test(tests, a_binary_is_named_as_by_ocloc, 0, ARRAY_LENGTH(ocloc_lines));
  tcase_add_test(tests, what_ocloc_lines_cannot_do_is_refused);
}
