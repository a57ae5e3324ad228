// Clang's __builtin_amdgcn_* functions give the host's results, from our binary and from clang's.
#include "utests/cli/command.h"

#include <stdio.h>
#include <stdlib.h>

static void expect_passes(const char *target, const char *options, const char *summary) {
  EXPECT(run("cruller test -t %s %s --keep kept k.cl && cruller check kept/*", target, options), 0,
         summary, "");
}

static void expect_clang_passes(const char *target, unsigned wave_size, const char *summary) {
  EXPECT(run("clang-22 --target=amdgcn-amd-amdhsa -mcpu=%s -m%swavefrontsize64 "
             "-nogpulib -O2 -w k.cl -o theirs && cruller check theirs && "
             "cruller test --binary theirs k.cl",
             target, wave_size == 64 ? "" : "no-"),
         0, summary, "");
}

// Each multiplies `blocks` pairs of matrices, `size` x `depth` by `depth` x `size`.
static const struct form {
  const char *name;
  const char *factor; // what a lane holds of one
  int size;
  int depth;
  int blocks;
} forms[] = {
    {"f32_32x32x1f32", "float", 32, 1, 2}, {"f32_16x16x1f32", "float", 16, 1, 4},
    {"f32_4x4x1f32", "float", 4, 1, 16},   {"f32_32x32x2f32", "float", 32, 2, 1},
    {"f32_16x16x4f32", "float", 16, 4, 1}, {"f32_32x32x4f16", "half4", 32, 4, 2},
    {"f32_16x16x4f16", "half4", 16, 4, 4}, {"f32_4x4x4f16", "half4", 4, 4, 16},
    {"f32_32x32x8f16", "half4", 32, 8, 1}, {"f32_16x16x16f16", "half4", 16, 16, 1},
    {"i32_32x32x4i8", "int", 32, 4, 2},    {"i32_16x16x4i8", "int", 16, 4, 4},
    {"i32_4x4x4i8", "int", 4, 4, 16},      {"i32_32x32x8i8", "int", 32, 8, 1},
    {"i32_16x16x16i8", "int", 16, 16, 1},
};

// Each factor is stored as blocks of S rows of `steps` x K elements, so the right one transposed.
// The places of the elements in lanes and registers are those of the CDNA2 manual.
static const char product_source[] =
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    "#define LOAD_float(p) (float)(p)[0]\n"
    "#define LOAD_half4(p) (half4)((half)(p)[0], (half)(p)[1], (half)(p)[2], (half)(p)[3])\n"
    "#define LOAD_int(p) ((p)[0] & 255 | ((p)[1] & 255) << 8 | ((p)[2] & 255) << 16 | (p)[3] << "
    "24)\n"
    "#define PRODUCT(FORM, T, FACTOR, S, K, B) \\\n"
    "kernel void FORM(global int *c, global int *a, global int *b, int steps) { \\\n"
    "  enum { N = S * S * B / 64, GROUPS = 64 / S, SIDE = S == 4 ? 16 : 1, EACH = N * SIDE / B }; "
    "\\\n"
    "  typedef T __attribute__((ext_vector_type(N))) tile; \\\n"
    "  int lane = __builtin_amdgcn_workitem_id_x(), group = lane / S; \\\n"
    "  int start = (group % B * S + lane % S) * K * steps + group / B * (K * B / GROUPS); \\\n"
    "  tile sum = __builtin_amdgcn_mfma_##FORM(LOAD_##FACTOR(a + start), LOAD_##FACTOR(b + start), "
    "(tile)0, 0, 0, 0); \\\n"
    "  for (int k = K; k < K * steps; k += K) \\\n"
    "    sum = __builtin_amdgcn_mfma_##FORM(LOAD_##FACTOR(a + start + k), LOAD_##FACTOR(b + start "
    "+ k), sum, 0, 0, 0); \\\n"
    "  _Pragma(\"unroll\") for (int n = 0; n < N; n++) { \\\n"
    "    int row = S == 4 ? 4 * group + n : n / EACH * S + n % EACH / 4 * 4 * GROUPS + 4 * group + "
    "n % 4; \\\n"
    "    c[row * S + lane % S] = sum[n]; \\\n"
    "  } \\\n"
    "}\n";

static int element(int matrix, int index) {
  return (int)((index + 1000U * matrix + 1) * 2654435761U >> 16 & 0xff) - 128;
}

static void write_product_test(FILE *file, const struct form *form) {
  enum { STEPS = 3 };
  int rows = form->blocks * form->size;
  int depth = STEPS * form->depth;
  fprintf(file, "\n[test]\nkernel_name: %s\narg_in: 3 int %d", form->name, STEPS);
  for (int matrix = 1; matrix <= 2; matrix++) {
    fprintf(file, "\narg_in: %d buffer int[%d]", matrix, rows * depth);
    for (int index = 0; index < rows * depth; index++) {
      fprintf(file, " %d", element(matrix, index));
    }
  }
  fprintf(file, "\narg_out: 0 buffer int[%d]", rows * form->size);
  for (int row = 0; row < rows; row++) {
    for (int column = 0; column < form->size; column++) {
      int sum = 0;
      for (int k = 0; k < depth; k++) {
        sum +=
            element(1, row * depth + k) * element(2, (row - row % form->size + column) * depth + k);
      }
      fprintf(file, " %d", sum);
    }
  }
}

static FILE *start_test_file(unsigned lanes) {
  FILE *file = fopen("k.cl", "w");
  ck_assert_ptr_nonnull(file);
  fprintf(file, "/*!\n[config]\nglobal_size: %u 0 0\nlocal_size: %u 0 0", lanes, lanes);
  return file;
}

START_TEST(a_matrix_product_is_the_hosts) {
  FILE *file = start_test_file(64);
  for (const struct form *form = forms; form < forms + ARRAY_LENGTH(forms); form++) {
    write_product_test(file, form);
  }
  fprintf(file, "\n!*/\n%s", product_source);
  for (const struct form *form = forms; form < forms + ARRAY_LENGTH(forms); form++) {
    fprintf(file, "PRODUCT(%s, %s, %s, %d, %d, %d)\n", form->name,
            form->name[0] == 'i' ? "int" : "float", form->factor, form->size, form->depth,
            form->blocks);
  }
  fclose(file);
  const char *summary = "15 passed, 0 failed, 0 skipped";
  expect_passes("gfx90a", "", summary);
  expect_passes("gfx90a:xnack+", "--force-spill", summary);
  expect_clang_passes("gfx90a", 64, summary);
}

// Doubles, bfloat16, the broadcast controls, and several products that share an addend, in nested
// loops.
static const char other_products[] =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "#define M(name) __builtin_amdgcn_mfma_##name\n"
    "kernel void k(global float16 *out, int n) {\n"
    "  int lane = __builtin_amdgcn_workitem_id_x();\n"
    "  float a = lane % 7 - 3, b = lane % 11 - 4;\n"
    "  short2 top = (short2)(as_int(a) >> 16, as_int(b) >> 16);\n"
    "  float16 first = a, second = b;\n"
    "  double4 wide = a;\n"
    "  double narrow = 1;\n"
    "  for (int i = 0; i < n; i++) {\n"
    "    for (int j = 0; j < n; j++) {\n"
    "      second = M(f32_16x16x1f32)(a + j, b, first, 2, 3, 1);\n"
    "      first = M(f32_16x16x1f32)(b, a + i, first, 1, 1, 6);\n"
    "    }\n"
    "    first += (float16)M(f32_16x16x2bf16)(top, top, second, 0, 0, 0);\n"
    "    wide = M(f64_16x16x4f64)(a, narrow, wide, 0, 0, 0);\n"
    "    narrow = M(f64_4x4x4f64)(b, a, narrow, 0, 0, 0);\n"
    "    out[64 + lane].s0 = fma(narrow, wide.x, wide.y) + wide.w;\n"
    "  }\n"
    "  out[lane] = first - second;\n"
    "}\n";

START_TEST(other_products_agree_with_clang) {
  write_file("k.cl", other_products);
  EXPECT_SUCCESS(run("clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx90a -mcode-object-version=5 "
                     "-nogpulib -O2 -Dfma=__builtin_fma k.cl -o theirs && "
                     "cruller compile -t gfx90a --verify k.cl -o ours && cruller compile -t gfx90a "
                     "--force-spill --verify k.cl -o spilled && "
                     "for side in ours spilled theirs; do cruller check $side && "
                     "cruller run $side k --global 64 --local 64 zeros:128 3 --save $side.raw "
                     ">/dev/null || exit; done; "
                     "cmp ours.raw theirs.raw && cmp spilled.raw theirs.raw && ! cmp -s -n 4096 "
                     "ours.raw /dev/zero"));
}

static uint32_t at(unsigned lane) {
  return 1000 + 7 * lane;
}

static uint32_t ballot_word(unsigned first, unsigned width) {
  uint32_t word = 0;
  for (unsigned lane = first; lane < MIN(first + 32, width); lane++) {
    word |= (uint32_t)(at(lane) % 3 == 0) << lane % 32;
  }
  return word;
}

// X(the first generation, the last, an expression of `x` and `lane`, its value on the host)
#define MOVES(X)                                                                                   \
  X(90, 110, "B(wavefrontsize)()", width)                                                          \
  X(90, 110, "B(readfirstlane)(x)", at(0))                                                         \
  X(90, 110, "lane > 4 ? B(readfirstlane)(x) : 0", lane > 4 ? at(5) : 0)                           \
  X(90, 110, "B(readlane)(x, 29)", at(29))                                                         \
  X(90, 110, "B(readlane)(x, in[1] - 990)", at(17))                                                \
  X(90, 110, "B(ds_bpermute)(4 * (lane ^ 21), x)", at(lane ^ 21))                                  \
  X(90, 110, "B(ds_permute)(4 * (lane & 32 | lane + 3 & 31), x)",                                  \
    at((lane & 32) | ((lane - 3) & 31)))                                                           \
  X(90, 110, "B(ds_swizzle)(x, 0x141f)", at(lane ^ 5))                                             \
  X(90, 110, "B(ds_swizzle)(x, 0x801b)", at(lane ^ 3))                                             \
  X(90, 110, "BALLOT(x % 3 == 0)", ballot_word(0, width))                                          \
  X(90, 110, "(ulong)BALLOT(x % 3 == 0) >> 32", ballot_word(32, width))                            \
  X(90, 110, "lane & 1 ? B(read_exec_lo)() : 0", lane & 1 ? 0xaaaaaaaa : 0)                        \
  X(90, 110, "B(uicmp)(x, 1014, 36)", 3)                                                           \
  X(90, 110, "B(fcmpf)(x, 1014.0f, 5)", 7)                                                         \
  X(90, 110, "B(mbcnt_hi)(0x55555555, B(mbcnt_lo)(0x55555555, 9))", 9 + (lane + 1) / 2)            \
  X(90, 110, "B(mov_dpp)(x, 0xb1, 15, 15, true)", at(lane ^ 1))                                    \
  X(90, 110, "B(update_dpp)(5, x, 0x112, 15, 15, false)", lane % 16 < 2 ? 5 : at(lane - 2))        \
  X(90, 110, "B(update_dpp)(~x, x, 0x101, 5, 9, true)",                                            \
    (lane & 16) || (lane % 16 >= 4 && lane % 16 < 12) ? ~at(lane)                                  \
    : lane % 16 == 15                                 ? 0                                          \
                                                      : at(lane + 1))                              \
  X(90, 110, "B(update_dpp)(0UL, (ulong)x << 32, 0x140, 15, 15, false) >> 32", at(lane ^ 15))      \
  X(90, 90, "B(update_dpp)(x, x, 0x142, 10, 15, false)", at(lane & 16 ? (lane & 32) + 15 : lane))  \
  X(103, 110, "B(update_dpp)(0, x, 0x166, 15, 15, false)", at(lane ^ 6))                           \
  X(103, 110, "B(mov_dpp8)(x, 0x053977)", at(lane ^ 7))                                            \
  X(103, 110, "B(permlane16)(0, x, 0x89abcdef, 0x01234567, false, false)", at(lane ^ 15))          \
  X(103, 110, "B(permlanex16)(x, x, 0x76543210, 0xfedcba98, true, true)", at(lane ^ 16))           \
  X(110, 110, "B(permlane64)(x)", at(width == 64 ? lane ^ 32 : lane))

static const struct {
  const char *target;
  unsigned generation;
  unsigned wave_size;
} variants[] = {{"gfx900", 90, 64},   {"gfx90a", 90, 64},   {"gfx1030", 103, 32},
                {"gfx1030", 103, 64}, {"gfx1100", 110, 32}, {"gfx1100", 110, 64}};

static const struct move {
  unsigned first;
  unsigned last;
  const char *expression;
} moves[] = {
#define X(first, last, expression, value) {first, last, expression},
    MOVES(X)
#undef X
};

static uint32_t expected(size_t move, unsigned lane, unsigned width) {
#define X(first, last, expression, value) (value),
  return (uint32_t[]){MOVES(X)}[move];
#undef X
}

START_TEST(moves_across_lanes_are_the_hosts) {
  unsigned width = variants[_i].wave_size;
  FILE *file = start_test_file(width);
  char *kernels = NULL;
  size_t size = 0;
  FILE *source = open_memstream(&kernels, &size);
  for (size_t move = 0; move < ARRAY_LENGTH(moves); move++) {
    if (variants[_i].generation < moves[move].first || variants[_i].generation > moves[move].last) {
      continue;
    }
    fprintf(file, "\n[test]\nkernel_name: k%zu\narg_in: 1 buffer uint[%u]", move, width);
    for (unsigned lane = 0; lane < width; lane++) {
      fprintf(file, " %u", at(lane));
    }
    fprintf(file, "\narg_out: 0 buffer uint[%u]", width);
    for (unsigned lane = 0; lane < width; lane++) {
      fprintf(file, " %u", expected(move, lane, width));
    }
    fprintf(source,
            "kernel void k%zu(global uint *out, global uint *in) {\n"
            "  uint lane = B(workitem_id_x)(), x = in[lane];\n  out[lane] = %s;\n}\n",
            move, moves[move].expression);
  }
  fclose(source);
  fprintf(file, "\n!*/\n#define B(name) __builtin_amdgcn_##name\n#define BALLOT B(ballot_w%u)\n%s",
          width, kernels);
  fclose(file);
  free(kernels);
  expect_passes(variants[_i].target, width == 64 ? "--wave 64" : "",
                " passed, 0 failed, 0 skipped");
  expect_clang_passes(variants[_i].target, width, " passed, 0 failed, 0 skipped");
}

#define PRODUCT "__builtin_amdgcn_mfma_f32_4x4x1f32(*p, *p, (float4)0, "

static const struct {
  const char *target;
  const char *expression;
  const char *message;
} refusals[] = {
    {"gfx900", PRODUCT "0, 0, 0)[0]", "mfma_f32_4x4x1f32' needs target feature mai-insts"},
    {"gfx1100", PRODUCT "0, 0, 0)[0]", "needs target feature mai-insts"},
    {"skl", PRODUCT "0, 0, 0)[0]", "needs target feature mai-insts"},
    {"gfx90a", PRODUCT "1, 2, 0)[0]", "the abid of this built-in must be 0 to 1, not 2"},
    {"skl", "__builtin_amdgcn_ds_bpermute(0, *p)",
     "'__builtin_amdgcn_ds_bpermute' is not available on skl"},
    {"tgllp", "__builtin_amdgcn_readfirstlane(*p)", "is not available on tgllp"},
    {"gfx1030", "__builtin_amdgcn_mov_dpp(*p, 0x142, 15, 15, 0)",
     "gfx1030 has no DPP control 0x142"},
    {"gfx1030", "__builtin_amdgcn_permlane64(*p)", "needs target feature gfx11-insts"},
};

START_TEST(a_target_without_one_says_so) {
  EXPECT(run("echo 'kernel void k(global float *p) { *p = %s; }' | cruller compile -t %s -o out -",
             refusals[_i].expression, refusals[_i].target),
         1, "", refusals[_i].message);
}

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_test(tests, a_matrix_product_is_the_hosts);
  tcase_add_test(tests, other_products_agree_with_clang);
  tcase_add_loop_test(tests, moves_across_lanes_are_the_hosts, 0, ARRAY_LENGTH(variants));
  tcase_add_loop_test(tests, a_target_without_one_says_so, 0, ARRAY_LENGTH(refusals));
}
