// --emit beignet, from source to the simulator.
#include "utests/cli/command.h"

static const char *const targets[] = {"ivb", "hsw"};

// Between them: constants that point to constants, local and private memory, spills and images.
START_TEST(kernels_run_from_the_container) {
  static const char *const files[] = {
      "$SOURCE/kernels/sha256.cl", "$SOURCE/kernels/hard/uniform-barriers-in-nested-loops.cl",
      "$SOURCE/kernels/hard/spill-across-divergent-branch.cl", "k.cl"};
  write_file(
      "k.cl",
      "/*!\n[config]\nkernel_name: k\n[test]\nglobal_size: 1 0 0\n"
      "arg_out: 0 buffer int[3] 20 6 9\n"
      "arg_in: 1 buffer int[2] 1 6\n"
      "arg_in: 2 image int4 1 2 3 4 9 9 9 9 image_type 2d image_width 2 image_height 1"
      " image_channel_order RGBA image_channel_data_type SIGNED_INT32\n"
      "arg_in: 3 sampler normalized_coords 0 addressing_mode CLAMP_TO_EDGE filter_mode NEAREST\n"
      "!*/\n"
      "constant int low[] = {10, 20}, high[] = {30, 40};\n"
      "constant int *constant rows[] = {high, low};\n"
      "kernel void k(global int *out, constant int *in, image2d_t image, sampler_t sampler) {\n"
      "  int own[40];\n"
      "  for (int i = 0; i < 40; i++) own[i * in[0]] = i;\n"
      "  out[0] = rows[in[0]][1];\n"
      "  out[1] = own[in[1]];\n"
      "  out[2] = read_imagei(image, sampler, (int2)(get_image_width(image), 0)).x;\n"
      "}\n");
  for (size_t index = 0; index < ARRAY_LENGTH(files); index++) {
    EXPECT(run("cruller compile -t %s --emit beignet -o k.bin \"%s\" && head -c 5 k.bin &&"
               " cruller test -t %s --binary k.bin \"%s\"",
               targets[_i], files[index], targets[_i], files[index]),
           0, "\x01GENCPASS", "");
  }
  EXPECT(run("cruller disasm k.bin"), 0, "// kernel k:", "");
  EXPECT(run("head -c 200 k.bin > cut.bin && cruller disasm cut.bin"), 1, "",
         "the Beignet binary is damaged: it ends too soon");
}
END_TEST

START_TEST(only_our_elf_holds_printf_and_variables) {
  write_file("k.cl", "/*!\n[config]\nkernel_name: k\nclc_version_min: 30\n[test]\n"
                     "global_size: 1 0 0\narg_out: 0 buffer int[1] 8\n!*/\n"
                     "global int count = 7;\n"
                     "kernel void k(global int *out) {\n"
                     "  printf(\"%s %d %.1f\\n\", \"count\", count, count / 2.0f);\n"
                     "  *out = ++count;\n"
                     "}\n");
  EXPECT(run("cruller test -t %s k.cl", targets[_i]), 0, "count 7 3.5\n", "");
  EXPECT(run("cruller compile -t %s --emit beignet -cl-std=CL3.0 k.cl", targets[_i]), 1, "",
         "cannot hold a program-scope or static variable");
  write_file("k.cl", "kernel void k(int n) { printf(\"%d\", n); }\n");
  EXPECT(run("cruller compile -t %s --emit beignet k.cl", targets[_i]), 1, "",
         "cannot hold kernel 'k', because it calls printf");
  EXPECT(run("cruller compile -t skl --emit beignet k.cl"), 2, "", "for ivb and hsw, not skl");
  EXPECT_SUCCESS(run("test ! -e k.bin"));
}
END_TEST

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_loop_test(tests, kernels_run_from_the_container, 0, ARRAY_LENGTH(targets));
  tcase_add_loop_test(tests, only_our_elf_holds_printf_and_variables, 0, ARRAY_LENGTH(targets));
}
