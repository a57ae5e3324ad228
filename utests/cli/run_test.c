// `cruller run`: each form of argument, the files that it reads and writes, and its mistakes.
#include "utests/cli/command.h"

static const char source[] =
    "typedef float real;\n"
    "typedef short2 point;\n"
    "typedef struct { char tag; float weight; int2 place; } record;\n"
    "kernel void ints(global int *x) {}\n"
    "kernel void reals(global real *x) {}\n"
    "kernel void points(global point *x) {}\n"
    "kernel void triples(global float3 *x) {}\n"
    "kernel void halves(global half *x) {}\n"
    "kernel void bytes(global uchar *x) {}\n"
    "kernel void longs(global ulong *x) {}\n"
    "kernel void opaque(global void *x) {}\n"
    "kernel void values(char c, float3 v, global float *x) { x[0] = c; vstore3(v, 0, x + 1); }\n"
    "kernel void members(record r, global float *x) { *x = r.tag + r.weight + r.place.y; }\n"
    "kernel void shared(local int *l, global int *x) {\n"
    "  size_t i = get_local_id(0);\n"
    "  l[i] = get_global_id(0); barrier(CLK_LOCAL_MEM_FENCE); x[i] = l[3 - i];\n"
    "}\n"
    "kernel void sample(image2d_t in, sampler_t s, float2 at, global float4 *x) {\n"
    "  *x = read_imagef(in, s, at);\n"
    "}\n"
    "kernel void fetch(image2d_array_t in, global uint4 *x) {\n"
    "  *x = read_imageui(in, (int4)(1, 0, 1, 0));\n"
    "}\n"
    "kernel void copy(image2d_t in, write_only image2d_t out) {\n"
    "  int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "  write_imagef(out, at, read_imagef(in, at));\n"
    "}\n"
    "kernel void width(global int *x) { x[get_max_sub_group_size() / 32] = 1; printf(\"hi\"); }\n";

static struct outcome run_kernel(const char *words) {
  write_file("k.cl", source);
  return run("cruller run -t gfx900 k.cl --global 4 %s", words);
}

static const struct {
  const char *words;
  const char *output;
} forms[] = {
    {"ints zeros", "x = 0 0 0 0\n"},
    {"--kernel ints out:2", "x = 0 0\n"},
    {"ints -1,0x10,0xffffffff", "x = -1 16 -1\n"},
    {"ints '[1, 2]'", "x = 1 2\n"},
    {"ints 3..-1", "x = 3 2 1 0 -1\n"},
    {"ints x=0:7:3", "x = 0 3 6\n"},
    {"ints 0='range(2, 4)'", "x = 2 3\n"},
    {"ints range:3x2", "x =\n  0 1 2\n  3 4 5\n"},
    {"ints 'int[2]'", "x = 0 0\n"},
    {"ints range:1000", "x = 0 1 2 3 ... 996 997 998 999 (1000 elements)\n"},
    {"ints range:300 --print x", " 149 150 "},
    {"ints float:1,2", "x = 1 2\n"},
    {"reals 0..0.3..0.1", "x = 0 0.1 0.2 0.3\n"},
    {"reals fill:2.5f:2", "x = 2.5 2.5\n"},
    {"reals -inf,nan,-0,1e20,16777217", "x = -inf nan -0 1e+20 16777216\n"},
    {"points 'ones(2)'", "x = (1, 1) (1, 1)\n"},
    {"triples 1..6", "x = (1, 2, 3) (4, 5, 6)\n"},
    {"halves 0.1,70000", "x = 0.1 inf\n"},
    {"longs 18446744073709551615", "x = 18446744073709551615\n"},
    {"opaque short:1,2", "x = 1 2\n"},
    {"values -3 1,2,3 zeros", "x = -3 1 2 3\n"},
    {"values x=zeros v='(float3)(1, 2, 3)' true", "x = 1 1 2 3\n"},
    {"values 1 -.5 zeros", "x = 1 -0.5 -0.5 -0.5\n"},
    {"members char:1,float:0.5,int2:7,8 0", "x = 9.5\n"},
    {"shared --local 4 --offset 10 local zeros", "x = 13 12 11 10\n"},
    {"shared 4 zeros", "x = 3 2 1 0\n"},
    {"shared local:16b zeros", "x = 3 2 1 0\n"},
    {"sample float:2x1:1,3 linear 1,0.5 zeros:1", "x = (2, 0, 0, 1)\n"},
    {"sample uchar:2x1:0,255 'CLK_ADDRESS_REPEAT|CLK_NORMALIZED_COORDS_TRUE' 1.75,0 zeros:1",
     "x = (1, 0, 0, 1)\n"},
    {"fetch RG:UNSIGNED_INT8:range:2x1x2 zeros:1", "x = (6, 7, 0, 1)\n"},
};

START_TEST(each_form_gives_its_values) {
  EXPECT(run_kernel(forms[_i].words), 0, forms[_i].output, "");
}
END_TEST

static const struct {
  const char *words;
  int status;
  const char *message;
} mistakes[] = {
    {"", 2, "name the kernel to run, after the file:\n  kernel void ints(global int *x)\n"},
    {"itns zeros", 2, "no kernel 'itns' (did you mean 'ints'?)"},
    {"values 1 2", 2,
     "takes 3 arguments, not 2\n  kernel void values(char c, float3 v, global float *x)\n  c takes "
     "an integer"},
    {"values 128 1 zeros", 2, "argument c: error: 128 is not a value of char\n"},
    {"values zeros 1 zeros", 2, "'zeros' is not a number"},
    {"values 1 1,2 zeros", 2, "  v takes 3 numbers"},
    {"values c=1 c=2 zeros", 2, "'c' is given twice"},
    {"ints y=1", 2, "has no parameter 'y'"},
    {"ints 1.5", 2, "1.5 is not a value of int"},
    {"ints zeors", 2,
     "(did you mean 'zeros'?)\n  kernel void ints(global int *x)\n  x takes a buffer"},
    {"ints zeros:0", 2, "it has no elements"},
    {"ints zeros:99999999999x99999999999", 2, "take more than 4 GiB"},
    {"sample 1x1 nearest 0 zeros:268435456", 2, "take more than 4 GiB, with the arguments before"},
    {"ints zeros:1 --global 262145,262144", 1, "a launch has at most 68719476736 work-items"},
    {"ints 0:4:0", 2, "the range is empty, or has no end"},
    {"ints absent.npy", 1, "cannot read 'absent.npy'"},
    {"opaque zeros", 2, "its elements need a type"},
    {"members int:1 0", 2, "it gives 4 bytes, but the parameter has 16"},
    {"shared local zeros", 2, "is not a size of local memory"},
    {"sample float3:zeros:1x1 nearest 0 zeros", 2, "1, 2 or 4 channels"},
    {"sample zeros nearest 0 zeros", 2, "image2d_t has 2 dimensions, but the data are 4"},
    {"sample 1x1 liner 0 zeros", 2, "(did you mean 'linear'?)"},
    {"sample 1x1 repeat 0 zeros", 2, "must also be normalized"},
    {"ints zeros --local 2,2", 2, "--local has more dimensions than --global"},
    {"ints zeros --global 0", 2, "--global takes 1 to 3 sizes"},
    {"ints zeros -o x.png", 2, "a PNG needs a width"},
    {"ints zeros -o k.cl", 2, "would overwrite the input"},
    {"values 1 1 zeros --save c=out", 2, "'c' is not a buffer or an image"},
    {"values 1 1 zeros:2 -o out", 1, "out-of-bounds write"},
};

START_TEST(a_mistake_is_explained_and_spares_the_output) {
  write_file("out", "precious");
  EXPECT(run_kernel(mistakes[_i].words), mistakes[_i].status, "", mistakes[_i].message);
  ck_assert_str_eq(read_file("out"), "precious");
}
END_TEST

// Debian's own Python is the one that has its packages.
#define PYTHON(code) run("/usr/bin/python3 -c 'import numpy as n; from PIL import Image\n%s'", code)

START_TEST(numpy_reads_and_writes_the_same_files) {
  EXPECT_SUCCESS(
      PYTHON("a = n.arange(12).reshape(2, 2, 3) / 2; n.save(\"a\", a); n.savez(\"z\", a)\n"
             "n.save(\"f\", a.T.astype(\">f8\"))\n"
             "n.save(\"c\", a + 1j); n.arange(3, dtype=\"i4\").tofile(\"raw\")"));
  EXPECT_SUCCESS(run_kernel("triples @a.npy -o b.npy --save x=b.csv"));
  EXPECT(PYTHON("b = n.load(\"b.npy\"); print(b.dtype, n.array_equal(b, n.load(\"a.npy\")))"), 0,
         "float32 True\n", "");
  ck_assert_str_eq(read_file("b.csv"), "0,0.5,1,1.5,2,2.5\n3,3.5,4,4.5,5,5.5\n");
  EXPECT(run_kernel("reals x=@b.csv"), 0, "x = 0 0.5 1 1.5 2 2.5 3 ", "");
  EXPECT(run_kernel("ints raw --print x -o copy && cmp raw copy"), 0, "x = 0 1 2\n", "");
  EXPECT(run_kernel("longs raw"), 1, "", "12 bytes, which do not make whole elements of ulong");
  EXPECT(run_kernel("ints a.npy"), 2, "", "0.5 is not a value of int");
  EXPECT(run_kernel("reals f.npy"), 0,
         "x =\n  0 3\n  1.5 4.5\n  0.5 3.5\n  2 5\n  1 4\n  2.5 5.5\n", "");
  EXPECT(run_kernel("reals z.npz"), 1, "", "is an archive");
  EXPECT(run_kernel("reals c.npy"), 1, "", "holds '<c16'");
  EXPECT_SUCCESS(PYTHON("n.save(\"empty\", n.zeros((2, 2, 0)))"));
  EXPECT(run_kernel("copy empty.npy zeros:1x1"), 2, "", "it has no elements");
  EXPECT_SUCCESS(run("head -c 130 a.npy >cut.npy"));
  EXPECT(run_kernel("reals cut.npy"), 1, "", "'cut.npy' is damaged");
}
END_TEST

START_TEST(pictures_pass_through_unchanged) {
  EXPECT_SUCCESS(
      PYTHON("a = n.arange(24, dtype=\"u1\").reshape(2, 4, 3) * 11\n"
             "Image.fromarray(a).save(\"a.png\"); Image.fromarray(a).quantize().save(\"p.png\")\n"
             "Image.fromarray(n.array([[1, 65535]], dtype=\"u2\")).save(\"deep.png\")"));
  EXPECT_SUCCESS(run_kernel("copy --global 4x2 p.png zeros -o b.png"));
  EXPECT_SUCCESS(run_kernel("reals a.png -o c.png"));
  EXPECT_SUCCESS(run_kernel("copy --global 2x1 deep.png ushort:zeros -o d.png"));
  EXPECT(PYTHON("a, b, c, d = (Image.open(name + \".png\") for name in \"abcd\")\n"
                "print(b.tobytes() == a.convert(\"RGBA\").tobytes(), c.tobytes() == a.tobytes(), "
                "list(d.getdata()))"),
         0, "True True [1, 65535]\n", "");
  EXPECT(run_kernel("sample a.png nearest 3,1 zeros:1"), 0, "(0.90588", "");
  EXPECT_SUCCESS(run("head -c 50 a.png >cut.png"));
  EXPECT(run_kernel("bytes cut.png"), 1, "", "cannot read 'cut.png': it is not a whole PNG file");
}
END_TEST

START_TEST(targets_are_compared) {
  write_file("k.cl", source);
  EXPECT(run("cruller run -t skl,gfx900,tgllp --simd 8 k.cl width --global 1 zeros:3"), 0,
         "hi\nx = 1 0 0\nThese are the results on skl, tgllp.\nThey differ on gfx900:\n"
         "  x, in 2 of 3 values:\n    x[0] is 0 (0x0), not 1 (0x1)\n",
         "");
  EXPECT(run("cruller run -t skl,gfx900 --simd 8 k.cl width --global 1 0"), 1, "x = 1\n",
         "On gfx900:\n");
}
END_TEST

START_TEST(a_binary_runs_with_its_statistics) {
  write_file("k.cl", "kernel void k(float a, global float *x) { *x *= a; }");
  EXPECT(run("ocloc -q -file k.cl -device skl --format zebin -output k -output_no_suffix -options "
             "-cl-kernel-arg-info && "
             "cruller run k --global 1 2 3 --stats -"),
         0,
         "x = 6\n{\"file\": \"k\", \"kernel\": \"k\", \"target\": \"skl\", \"instructions\": ", "");
  EXPECT(run("cruller run -t gfx900 k --global 1 2 3"), 2, "", "the binary is for skl");
}
END_TEST

START_TEST(a_profile_finds_the_loop) {
  write_file("k.cl", "kernel void k(global float *x, int n) {\n  float y = *x;\n"
                     "  while (n--) y = y * y + 1;\n  *x = y;\n}");
  EXPECT(
      run("cruller run --profile k.cl --global 1 0 1000 | "
          "awk '/^On/ { total += $3 } /%%/ { total -= $1 } /k.cl:3 +while/ && $2 + 0 > 90 { n++ } "
          "END { print total, n }' >sums; echo 0 $(cruller targets | wc -l) | diff - sums"),
      0, "", "");
}
END_TEST

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_loop_test(tests, each_form_gives_its_values, 0, ARRAY_LENGTH(forms));
  tcase_add_loop_test(tests, a_mistake_is_explained_and_spares_the_output, 0,
                      ARRAY_LENGTH(mistakes));
  tcase_add_test(tests, numpy_reads_and_writes_the_same_files);
  tcase_add_test(tests, pictures_pass_through_unchanged);
  tcase_add_test(tests, targets_are_compared);
  tcase_add_test(tests, a_binary_runs_with_its_statistics);
  tcase_add_test(tests, a_profile_finds_the_loop);
}
