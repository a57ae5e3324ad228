// Whole sequences as clang emits them, against the host's arithmetic.
#include "object/hsa.h"
#include "support/bits.h"
#include "utests/sim/amdgpu_machine.h"
#include "utests/suite.h"

#include <math.h>

struct operands {
  uint64_t a, b, result;
};

enum { OPERAND_COUNT = MACHINE_BUFFER_SIZE / sizeof(struct operands) / 64 * 64 };

static uint64_t next_random(uint64_t *state) {
  *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
  return *state ^ *state >> 29;
}

static uint64_t random_integer(uint64_t *state) {
  return next_random(state) >> next_random(state) % 64 | 1;
}

// Any exponent, often with a fraction that ends in a run of zeros or of ones.
static uint64_t random_float(uint64_t *state, unsigned fraction_bits) {
  uint64_t bits = next_random(state);
  uint64_t run = low_bits(next_random(state) % (fraction_bits + 1));
  uint64_t choice = next_random(state) % 4;
  return choice == 0 ? bits & ~run : choice == 1 ? bits | run : bits;
}

static uint64_t canonical_float(float value) {
  return isnan(value) ? 1 : float_to_bits(value);
}

static uint64_t canonical_double(double value) {
  return isnan(value) ? 1 : double_to_bits(value);
}

//   name, fraction bits or 0 for integers, in the kernel, on the host
#define COMPUTATIONS(X)                                                                            \
  X(divide_float, 23, F(as_float((uint)a) / as_float((uint)b)),                                    \
    canonical_float(float_from_bits(a) / float_from_bits(b)))                                      \
  X(divide_double, 52, D(as_double(a) / as_double(b)),                                             \
    canonical_double(double_from_bits(a) / double_from_bits(b)))                                   \
  X(root_float, 23, F(__builtin_sqrtf(as_float((uint)a))),                                         \
    canonical_float(sqrtf(float_from_bits(a))))                                                    \
  X(root_double, 52, D(__builtin_sqrt(as_double(a))), canonical_double(sqrt(double_from_bits(a)))) \
  X(long_to_float, 0, F((float)(long)a), canonical_float((float)(int64_t)a))                       \
  X(divide_ushort, 0, (ushort)a / (ushort)b, (uint16_t)a / (uint16_t)b)                            \
  X(divide_uint, 0, (uint)a / (uint)b, (uint32_t)a / (uint32_t)b)                                  \
  X(divide_ulong, 0, a / b, a / b)

START_TEST(expansions_are_exact) {
  static const char source[] = "ulong F(float x) { return x != x ? 1 : as_uint(x); }\n"
                               "ulong D(double x) { return x != x ? 1 : as_ulong(x); }\n"
#define X(name, fraction_bits, in_kernel, on_host)                                                 \
  "kernel void " #name "(global ulong *p) {"                                                       \
  "  p += 3 * id; ulong a = p[0], b = p[1]; p[2] = " #in_kernel "; }\n"
      COMPUTATIONS(X);
#undef X
  struct machine machine;
  machine_start(&machine);
  machine_compile(&machine, "-cl-fp32-correctly-rounded-divide-sqrt", source);
  machine.work_item_count = OPERAND_COUNT;
  struct operands *all = (struct operands *)machine.buffer->bytes;
  uint64_t state = 1;
#define X(name, fraction_bits, in_kernel, on_host)                                                 \
  for (struct operands *one = all; one != all + OPERAND_COUNT; one++) {                            \
    one->a = (fraction_bits) ? random_float(&state, fraction_bits) : random_integer(&state);       \
    one->b = (fraction_bits) ? random_float(&state, fraction_bits) : random_integer(&state);       \
  }                                                                                                \
  ck_assert_pstr_eq(machine_run(&machine), NULL);                                                  \
  for (const struct operands *one = all; one != all + OPERAND_COUNT; one++) {                      \
    unsigned long long a = one->a;                                                                 \
    unsigned long long b = one->b;                                                                 \
    if (one->result != (uint64_t)(on_host)) {                                                      \
      ck_abort_msg(#name " of 0x%llx and 0x%llx is 0x%llx", a, b,                                  \
                   (unsigned long long)one->result);                                               \
    }                                                                                              \
  }                                                                                                \
  machine.kernel++;
  COMPUTATIONS(X)
#undef X
  machine_stop(&machine);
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
