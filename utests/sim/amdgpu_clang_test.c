// Whole sequences as clang emits them, against the host's arithmetic.
#include "object/hsa.h"
#include "support/bits.h"
#include "utests/sim/amdgpu_machine.h"
#include "utests/sim/expansions.h"
#include "utests/suite.h"

START_TEST(expansions_are_exact) {
  check_expansions(machine_compile);
}
END_TEST

static const char *const processors[] = {"-mcpu=gfx900",  "-mcpu=gfx906",
                                         "-mcpu=gfx90a",  "-mcpu=gfx1030",
                                         "-mcpu=gfx1100", "-mcpu=gfx1100 -mwavefrontsize64"};

START_TEST(calls_reach_every_address_space) {
  static const char source[] =
      "#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable\n"
      "global int numbers[64] = {5};\n"
      "global int *global volatile where = numbers;\n"
      "__attribute__((noinline)) int bump(int *p) { return ++*p; }\n"
      "__attribute__((noinline)) int sum(int n) {\n"
      "  volatile int a[8]; a[0] = 0;\n"
      "  for (int i = 1; i <= n; i++) a[i] = a[i - 1] + i;\n"
      "  return a[n];\n"
      "}\n"
      "kernel void k(global ulong *out) {\n"
      "  local int shared[64]; int own = 100; shared[id] = 200; \n"
      "  int (*volatile function)(int) = sum;\n"
      "  int *p = id % 3 == 0 ? (int *)where + id : id % 3 == 1 ? (int *)&own : shared + id;\n"
      "  out[id] = bump(p) + 1000 * function(id % 8);\n"
      "}\n";
  struct machine machine;
  machine_start(&machine);
  machine_compile(
      &machine,
      arena_format(&machine.context.arena, "%s %s", processors[_i / 2], _i % 2 ? "-O0" : ""),
      source);
  ck_assert(machine.program->kernels.items[0].hsa->has_dynamic_stack);
  ck_assert_pstr_eq(machine_run(&machine), NULL);
  for (unsigned id = 0; id < 64; id++) {
    unsigned depth = id % 8;
    ck_assert_uint_eq(((const uint64_t *)machine.buffer->bytes)[id],
                      (id ? id % 3 * 100 : 5) + 1 + 1000 * depth * (depth + 1) / 2);
  }
  machine_stop(&machine);
}
END_TEST

START_TEST(printf_records_are_read) {
  static const char source[] =
      "global char *__printf_alloc(uint size) {\n"
      "  global uint *header = ((global uint *constant *)__builtin_amdgcn_implicitarg_ptr())[9];\n"
      "  return (global char *)(header + 2) + __sync_fetch_and_add(header, size);\n"
      "}\n"
      "__attribute__((used)) global char *keep(uint size) { return __printf_alloc(size); }\n"
      "kernel void k(global int *p) {\n"
      "  printf(\"%d: %s|%s|%.1f %v3hhd %lx\\n\", id, \"words\", \"\", 1.5f, (char3)(1, -2, 3), "
      "-1L);\n"
      "}\n";
  struct machine machine;
  machine_start(&machine);
  machine_compile(&machine, "", source);
  machine.work_item_count = machine.group_size = 2;
  ck_assert_pstr_eq(machine_run(&machine), NULL);
  ck_assert_str_eq(text_string(&machine.output), "0: words||1.5 1,-2,3 ffffffffffffffff\n"
                                                 "1: words||1.5 1,-2,3 ffffffffffffffff\n");
  machine_stop(&machine);
}
END_TEST

static const struct form {
  const char *name;
  const char *factor; // the type of its items
  unsigned size, depth, blocks;
} forms[] = {
    {"f32_32x32x1f32", "float", 32, 1, 2}, {"f32_16x16x1f32", "float", 16, 1, 4},
    {"f32_4x4x1f32", "float", 4, 1, 16},   {"f32_32x32x2f32", "float", 32, 2, 1},
    {"f32_16x16x4f32", "float", 16, 4, 1}, {"f32_32x32x4f16", "half", 32, 4, 2},
    {"f32_16x16x4f16", "half", 16, 4, 4},  {"f32_4x4x4f16", "half", 4, 4, 16},
    {"f32_32x32x8f16", "half", 32, 8, 1},  {"f32_16x16x16f16", "half", 16, 16, 1},
    {"i32_32x32x4i8", "char", 32, 4, 2},   {"i32_16x16x4i8", "char", 16, 4, 4},
    {"i32_4x4x4i8", "char", 4, 4, 16},     {"i32_32x32x8i8", "char", 32, 8, 1},
    {"i32_16x16x16i8", "char", 16, 16, 1},
};

// The factors' elements, by a row or column that is counted through the blocks.
#define LEFT(row, step) ((int)((row) * 7 + (step) * 3) % 23 - 11)
#define RIGHT(column, step) ((int)((column) * 5 + (step) * 11) % 19 - 9)
#define TEXT(...) #__VA_ARGS__
#define EXPANDED_TEXT(...) TEXT(__VA_ARGS__)

static void append_product(struct text *source, const struct form *form) {
  bool is_integer = form->name[0] == 'i';
  text_format(source,
              "kernel void %s(global int *out) {\n"
              "  enum { LINES = %u, ITEMS = %u * LINES / 64, RESULTS = %u * LINES / 64 };\n"
              "  union { %s4 items; %s whole; } a, b;\n"
              "  %s __attribute__((ext_vector_type(RESULTS))) c;\n"
              "  for (int i = 0; i < ITEMS; i++) {\n"
              "    int line = id %% LINES, step = id / LINES * ITEMS + i;\n"
              "    a.items[i] = %s; b.items[i] = %s;\n"
              "  }\n"
              "  for (int i = 0; i < RESULTS; i++) c[i] = id + 100 * i;\n"
              "  c = __builtin_amdgcn_mfma_%s(a.whole, b.whole, c, 0, 0, 0);\n"
              "  for (int i = 0; i < RESULTS; i++) out[i * 64 + id] = c[i];\n"
              "}\n",
              form->name, form->size * form->blocks, form->depth, form->size, form->factor,
              is_integer               ? "int"
              : form->factor[0] == 'h' ? "half4"
                                       : "float",
              is_integer ? "int" : "float", EXPANDED_TEXT(LEFT(line, step)),
              EXPANDED_TEXT(RIGHT(line, step)), form->name);
}

START_TEST(matrices_multiply) {
  struct machine machine;
  machine_start(&machine);
  struct text source = {.arena = &machine.context.arena};
  text_append_string(&source, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
  for (size_t index = 0; index < ARRAY_LENGTH(forms); index++) {
    append_product(&source, &forms[index]);
  }
  // With and without accumulation registers.
  machine_compile(&machine,
                  _i ? "-mcpu=gfx90a -mllvm -amdgpu-mfma-vgpr-form=1"
                     : "-mcpu=gfx90a -mllvm -amdgpu-mfma-vgpr-form=0",
                  source.bytes);
  for (const struct form *form = forms; machine.kernel < ARRAY_LENGTH(forms);
       machine.kernel++, form++) {
    ck_assert_pstr_eq(machine_run(&machine), NULL);
    unsigned size = form->size;
    for (unsigned place = 0; place < size * size * form->blocks; place++) {
      unsigned lane = place % 64;
      unsigned item = place / 64;
      unsigned row = size == 32   ? item / 4 * 8 + lane / 32 * 4 + item % 4
                     : size == 16 ? item / 4 * 16 + lane / 16 * 4 + item % 4
                                  : lane / 4 * 4 + item;
      int expected = (int)(lane + 100 * item);
      for (unsigned step = 0; step < form->depth; step++) {
        expected += LEFT(row, step) * RIGHT(row / size * size + lane % size, step);
      }
      if (((const int *)machine.buffer->bytes)[place] != expected) {
        ck_abort_msg("%s: item %u of lane %u", form->name, item, lane);
      }
    }
  }
  machine_stop(&machine);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, matrices_multiply, 0, 2);
  tcase_add_test(tests, expansions_are_exact);
  tcase_add_loop_test(tests, calls_reach_every_address_space, 0, 2 * ARRAY_LENGTH(processors));
  tcase_add_test(tests, printf_records_are_read);
}
