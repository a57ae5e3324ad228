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
  machine_compile(&machine, _i ? "-O0" : "", source);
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

void add_tests(TCase *tests) {
  tcase_add_test(tests, expansions_are_exact);
  tcase_add_loop_test(tests, calls_reach_every_address_space, 0, 2);
  tcase_add_test(tests, printf_records_are_read);
}
