// `cruller compile` and `cruller disasm`, on good and bad input.
#include "utests/cli/command.h"

#include <stdlib.h>

static const char *const targets[] = {"skl", "gfx900"};
enum { TARGET_COUNT = ARRAY_LENGTH(targets) };

#define KERNEL(body) "kernel void k(global int *out) {\n" body "\n}\n"

static const struct {
  const char *source;
  const char *place;
  const char *cause;
} bad_programs[] = {
    {KERNEL("*out = 1 +;"), "k.cl:2:11: error: ", "expected expression"},
    {"int f(int n) {\nreturn n < 2 ? n : f(n - 1) + f(n - 2);\n}\n" KERNEL("*out = f(*out);"),
     "k.cl:2:", "recurs"},
    {"int absent(int);\n" KERNEL("*out = absent(1);"), "k.cl:3:", "absent"},
    {KERNEL("local int big[16385];\nbig[out[0]] = 1;\nbarrier(CLK_LOCAL_MEM_FENCE);\nout[1] = "
            "big[out[2]];"),
     "k.cl:", "local memory"},
    {KERNEL("*out = __gen_ocl_region(0, 8, 3, 1, *out);"), "k.cl:2:", "width"},
    {KERNEL("*out = __gen_ocl_region(*out, 8, 8, 1, *out);"), "k.cl:2:", "offset"},
    {KERNEL("__gen_ocl_force_simd8();\n__gen_ocl_force_simd16();"), "k.cl:3:", "width"},
    {KERNEL("__asm__ volatile(\"nop\");"), "k.cl:2:", "assembly"},
    {"#include \"absent.h\"\n", "k.cl:1:10: ", "'absent.h' file not found"},
};

START_TEST(a_bad_program_is_named_and_spares_the_output) {
  size_t row = _i / TARGET_COUNT;
  write_file("k.cl", bad_programs[row].source);
  write_file("out", "precious");
  struct outcome outcome = run("cruller compile -t %s -o out k.cl", targets[_i % TARGET_COUNT]);
  EXPECT(outcome, 1, "", bad_programs[row].place);
  EXPECT(outcome, 1, "", bad_programs[row].cause);
  ck_assert_str_eq(read_file("out"), "precious");
  ck_assert_str_eq(run("ls -A | grep -vx -e .output -e .errors").output, "k.cl\nout\n");
}
END_TEST

START_TEST(a_truncated_binary_is_named) {
  EXPECT_SUCCESS(run("cruller compile -t %s \"$SOURCE/kernels/saxpy.cl\"", targets[_i]));
  static const char *const lengths[] = {"10", "64", "300", "-1"};
  for (size_t index = 0; index < ARRAY_LENGTH(lengths); index++) {
    EXPECT(run("head -c %s saxpy.bin >cut; cruller disasm cut", lengths[index]), 1, "",
           "cut: error: the binary is truncated");
    EXPECT(run("cruller test --binary cut \"$SOURCE/kernels/saxpy.cl\""), 1, "",
           "cut: error: the binary is truncated");
  }
}
END_TEST

START_TEST(each_kind_of_output_is_written) {
  write_file("k.cl", KERNEL("*out = 123456789;"));
  EXPECT(run("cruller compile -t %s --emit llvm k.cl", targets[_i]), 0, "store i32 123456789", "");
  EXPECT(run("cruller compile -t %s --emit ir k.cl", targets[_i]), 0, "store", "");
  EXPECT(run("cruller compile -t %s --emit asm -g0 k.cl | tee k.s", targets[_i]), 0,
         "// kernel k: ", "");
  EXPECT_SUCCESS(
      run("cruller compile -t %s --verify k.cl && cruller disasm k.bin | cmp - k.s", targets[_i]));
  EXPECT_SUCCESS(run("cruller compile -t %s --emit asm k.cl >lines.s && grep -v '^// k.cl:' "
                     "lines.s | cmp - k.s && "
                     "grep -e '^// k.cl:' -e 123456789 -ie 75bcd15 lines.s | grep -B1 '^  ' | grep "
                     "-q '^// k.cl:.*[*]out = 123456789;'",
                     targets[_i]));
  EXPECT_SUCCESS(run("cruller compile -t %s -o - - <k.cl | cmp - k.bin", targets[_i]));
}
END_TEST

START_TEST(timed_passes_add_up_and_leave_the_binary_alone) {
  write_file("k.cl", KERNEL("*out = 1;"));
  EXPECT_SUCCESS(
      run("c='cruller compile -t %s k.cl'; $c && $c --time-passes -o - 2>times | cmp - k.bin"
          " && grep -q ' Clang$' times && grep -q ' ir_number_values$' times && awk"
          " '/total$/ { exit ($1 - sum) ^ 2 > 0.25 } { sum += $1 }' times",
          targets[_i]));
}
END_TEST

START_TEST(source_text_and_bitcode_link_together) {
  write_file("k.cl", "int f(void);\n" KERNEL("*out = f();"));
  write_file("f.cl", "int g(void);\nint f(void) { return g() + 1; }");
  write_file("g.cl", "int g(void) { return 0x1233; }");
  EXPECT(
      run("c='cruller compile -t %s'; $c --emit llvm -o f.bc f.cl && $c --emit llvm -o g.ll "
          "g.cl && head -c 2 f.bc && $c --emit asm -g0 k.cl f.bc g.ll | grep -c -e 0x1234 -e 4660",
          targets[_i]),
      0, "BC1", "");
}
END_TEST

START_TEST(bitcode_may_mix_the_addresses_of_parameters_and_variables) {
  EXPECT(run("k='" SOURCE_DIRECTORY "/kernels/reduced/address-of-parameter.cl'; "
             "cruller compile -t skl -cl-std=CL2.0 --emit llvm -o k.bc \"$k\" && "
             "cruller compile -t skl k.bc && cruller test --binary k.bin \"$k\""),
         0, "1 passed", "");
}
END_TEST

START_TEST(the_simd_width_is_the_one_asked_for) {
  write_file("k.cl", KERNEL("out[get_global_id(0)] = 1;"));
  EXPECT_SUCCESS(run("cruller compile -t skl --simd %d --emit asm k.cl | grep -q 'k: %d lanes'",
                     8 << _i, 8 << _i));
}
END_TEST

START_TEST(build_options_are_typed_as_for_clang) {
  EXPECT_SUCCESS(run("mkdir 'a b' && echo '#define C 3' >'a b/c.h' && echo '#define D 4' >d.h"));
  write_file("k.cl", "#include <c.h>\n#warning careful\n" KERNEL(
                         "*out = A * 1000 + B(1) * 100 + C * 10 + D;"));
  const char *command = "cruller compile --emit llvm -D A=1 '-DB(x)=(x + x)' -I 'a b' k.cl "
                        "-include d.h -tskl -cl-std=CL1.2 -cl-fast-relaxed-math";
  EXPECT(run("%s", command), 0, "1234", "k.cl:2:2: warning: careful");
  EXPECT(run("%s -w", command), 0, "1234", "");
  EXPECT(run("%s -Werror", command), 1, "", "k.cl:2:2: error: careful");
  EXPECT(run("%s -cl-make-it-fast", command), 2, "", "-cl-make-it-fast");
}
END_TEST

START_TEST(the_output_is_replaced_whole_or_not_at_all) {
  write_file("k.cl", KERNEL("*out = 1;"));
  const char *compile = "cruller compile -t gfx900 k.cl -o";
  EXPECT_SUCCESS(run("%s new && %s /dev/null && test -c /dev/null", compile, compile));
  EXPECT_SUCCESS(run(
      "echo old >old && chmod 640 old && %s old && cmp old new && test $(stat -c %%a old) = 640",
      compile));
  EXPECT_SUCCESS(
      run("mkdir d && ln -s ../absent d/link && %s d/link && test -L d/link && cmp absent new",
          compile));
  EXPECT_SUCCESS(run("echo old >absent && %s d/link && test -L d/link && cmp absent new", compile));
  EXPECT_SUCCESS(run("mkfifo pipe && { %s pipe & cmp pipe new; } && test -p pipe", compile));
  EXPECT_SUCCESS(
      run("cp new twice && %s /dev/stdout >>twice && cat new new | cmp - twice", compile));
  EXPECT(run("%s /dev/full", compile), 1, "", "cannot write '/dev/full': No space left");
  EXPECT(run("%s none/out", compile), 1, "", "cannot write 'none/out': No such file");
  EXPECT(run("%s d", compile), 1, "", "cannot write 'd': Is a directory");
  EXPECT(run("ln -s loop loop && %s loop", compile), 1, "", "cannot write 'loop': Too many levels");
  EXPECT(run("echo old >d/out && ulimit -f 1 && %s d/out --emit llvm", compile), 1, "",
         "File too large");
  ck_assert_str_eq(read_file("d/out"), "old\n");
  ck_assert_str_eq(run("ls -A d").output, "link\nout\n");
}
END_TEST

// Each turns standard input into the same program as another editor would save it.
static const char *const respellings[] = {
    "sed 's/$/\\r/'",
    "{ printf '\\357\\273\\277'; cat; }",
    "{ printf '// caf\\351 /* \\265\\n'; sed 's/^\\[test\\]/& # \\xe9/'; }",
    "tr '\\n' '\\r'",
    "head -c -1",
};

START_TEST(a_file_saved_another_way_gives_the_same_result) {
  const char *target = targets[_i % TARGET_COUNT];
  EXPECT_SUCCESS(run("mkdir 'my kernels' && %s <\"$SOURCE/kernels/md5.cl\" >'my kernels/md 5.cl'",
                     respellings[_i / TARGET_COUNT]));
  EXPECT_SUCCESS(run("cruller compile -t %s \"$SOURCE/kernels/md5.cl\" && cruller compile -t %s "
                     "'my kernels/md 5.cl' && cmp md5.bin 'md 5.bin'",
                     target, target));
  EXPECT(run("cruller test -t %s 'my kernels/md 5.cl'", target), 0,
         "\n1 passed, 0 failed, 0 skipped\n", "");
}
END_TEST

// glibc fills the second run's heap, so that a byte that was never set would show.
START_TEST(the_binary_depends_on_no_folder_environment_or_thread_count) {
  setenv("TARGET", targets[_i], true);
  EXPECT_SUCCESS(
      run("mkdir -p a 'b/é c' && for folder in a 'b/é c'; do "
          "cp \"$SOURCE/kernels/hard/divide-remainder-edge-operands.cl\" \"$folder/k.cl\"; done"));
  static const char compile[] = "cruller compile -t $TARGET k.cl --threads";
  EXPECT_SUCCESS(
      run("cd a && %s 1 && %s 1 -g -o lines && cd '../b/é c' && "
          "export MALLOC_PERTURB_=90 LC_ALL=C.UTF-8 TZ=UTC-9 && %s 5 && %s 5 -g -o lines",
          compile, compile, compile, compile));
  EXPECT_SUCCESS(run("test -s a/k.bin && diff -r a 'b/é c'"));
}
END_TEST

START_TEST(a_wave_size_that_the_processor_lacks_is_refused) {
  // The low byte of e_flags turns gfx1030 into gfx900.
  EXPECT_SUCCESS(run("cruller compile -t gfx1030 $SOURCE/kernels/saxpy.cl && "
                     "printf '\\054' | dd of=saxpy.bin bs=1 seek=48 conv=notrunc status=none"));
  EXPECT(run("cruller disasm saxpy.bin"), 1, "", "a wave size that the target lacks");
  EXPECT(run("cruller report saxpy.bin"), 1, "", "a wave size that the target lacks");
}
END_TEST

START_TEST(folded_padding_assembles_to_the_same_bytes) {
  EXPECT(run("cruller compile -t gfx90a -o k.co \"$SOURCE/kernels/saxpy.cl\" && "
             "cruller disasm k.co | tee k.s"),
         0, "\n  s_nop 0\n.endr\n", "");
  EXPECT_SUCCESS(run("llvm-mc-22 -triple=amdgcn -mcpu=gfx90a -filetype=obj k.s -o k.o && "
                     "for f in k.co k.o; do llvm-objcopy-22 -O binary -j .text $f $f.text; done && "
                     "test -s k.o.text && cmp k.co.text k.o.text"));
}
END_TEST

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_test(tests, folded_padding_assembles_to_the_same_bytes);
  tcase_add_loop_test(tests, a_bad_program_is_named_and_spares_the_output, 0,
                      ARRAY_LENGTH(bad_programs) * TARGET_COUNT);
  tcase_add_loop_test(tests, a_truncated_binary_is_named, 0, TARGET_COUNT);
  tcase_add_loop_test(tests, each_kind_of_output_is_written, 0, TARGET_COUNT);
  tcase_add_loop_test(tests, timed_passes_add_up_and_leave_the_binary_alone, 0, TARGET_COUNT);
  tcase_add_loop_test(tests, source_text_and_bitcode_link_together, 0, TARGET_COUNT);
  tcase_add_test(tests, bitcode_may_mix_the_addresses_of_parameters_and_variables);
  tcase_add_loop_test(tests, the_simd_width_is_the_one_asked_for, 0, 3);
  tcase_add_test(tests, build_options_are_typed_as_for_clang);
  tcase_add_test(tests, the_output_is_replaced_whole_or_not_at_all);
  tcase_add_loop_test(tests, a_file_saved_another_way_gives_the_same_result, 0,
                      ARRAY_LENGTH(respellings) * TARGET_COUNT);
  tcase_add_loop_test(tests, the_binary_depends_on_no_folder_environment_or_thread_count, 0,
                      TARGET_COUNT);
  tcase_add_test(tests, a_wave_size_that_the_processor_lacks_is_refused);
}
