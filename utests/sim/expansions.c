#include "utests/sim/expansions.h"

#include "support/bits.h"
#include "utests/random_numbers.h"

#include <check.h>
#include <math.h>

struct operands {
  uint64_t a, b, result;
};

enum { OPERAND_COUNT = MACHINE_BUFFER_SIZE / sizeof(struct operands) / 64 * 64 };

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

void check_expansions(machine_compiler *compile) {
  static const char source[] = "ulong F(float x) { return x != x ? 1 : as_uint(x); }\n"
                               "ulong D(double x) { return x != x ? 1 : as_ulong(x); }\n"
#define X(name, fraction_bits, in_kernel, on_host)                                                 \
  "kernel void " #name "(global ulong *p) {"                                                       \
  "  p += 3 * id; ulong a = p[0], b = p[1]; p[2] = " #in_kernel "; }\n"
      COMPUTATIONS(X);
#undef X
  struct machine machine;
  machine_start(&machine);
  compile(&machine, "-cl-fp32-correctly-rounded-divide-sqrt", source);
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
