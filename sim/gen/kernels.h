// The fast handlers: each computes one expression on whole registers.
#ifndef SIM_GEN_KERNELS_H
#define SIM_GEN_KERNELS_H

#include "sim/gen/machine.h"

// X(name, sources, expression) on the lanes a, b and c, with `chosen` all ones where the
// predicate holds. Each exists for 32-bit and 64-bit lanes, of which SIGNED, REAL and BITS give
// the other views. NARROW and WIDEN convert to and from the float of half the width.
// Those from EQUAL_REAL on depend on the modes in cr0, and up to ADD_NARROW they can flush
// denormals.
#define SIM_GEN_KERNELS(X)                                                                         \
  X(MOVE, 1, a)                                                                                    \
  X(NOT, 1, ~a)                                                                                    \
  X(AND, 2, a &b)                                                                                  \
  X(OR, 2, a | b)                                                                                  \
  X(XOR, 2, a ^ b)                                                                                 \
  X(ADD, 2, a + b)                                                                                 \
  X(MULTIPLY, 2, a *b)                                                                             \
  X(MULTIPLY_ADD, 3, a + b * c)                                                                    \
  X(ROTATE_LEFT, 2, a << b % WIDTH | a >> -b % WIDTH)                                              \
  X(ROTATE_RIGHT, 2, a >> b % WIDTH | a << -b % WIDTH)                                             \
  X(SHIFT_LEFT, 2, a << b % WIDTH)                                                                 \
  X(SHIFT_RIGHT, 2, a >> b % WIDTH)                                                                \
  X(SHIFT_RIGHT_SIGNED, 2, SIGNED(a) >> b % WIDTH)                                                 \
  X(COUNT_ONES, 1, __builtin_popcount(a))                                                          \
  X(LEADING_ZEROS, 1, (uint32_t)a ? __builtin_clz(a) : 32)                                         \
  X(FIRST_ONE, 1, __builtin_ffs(a) - 1)                                                            \
  X(QUOTIENT, 2, b ? a / b : INT32_MAX)                                                            \
  X(REMAINDER, 2, b ? a % b : INT32_MAX)                                                           \
  X(QUOTIENT_SIGNED, 2, SIGNED(b) == -1 ? -a : b ? (lane_bits)(SIGNED(a) / SIGNED(b)) : INT32_MAX) \
  X(REMAINDER_SIGNED, 2, SIGNED(b) == -1 ? 0 : b ? (lane_bits)(SIGNED(a) % SIGNED(b)) : INT32_MAX) \
  X(SELECT, 2, (a & chosen) | (b & ~chosen))                                                       \
  X(EQUAL, 2, ALL(a == b))                                                                         \
  X(NOT_EQUAL, 2, ALL(a != b))                                                                     \
  X(GREATER_UNSIGNED, 2, ALL(a > b))                                                               \
  X(GREATER_EQUAL_UNSIGNED, 2, ALL(a >= b))                                                        \
  X(LESS_UNSIGNED, 2, ALL(a < b))                                                                  \
  X(LESS_EQUAL_UNSIGNED, 2, ALL(a <= b))                                                           \
  X(MINIMUM_UNSIGNED, 2, a < b ? a : b)                                                            \
  X(MAXIMUM_UNSIGNED, 2, a < b ? b : a)                                                            \
  X(GREATER_SIGNED, 2, ALL(SIGNED(a) > SIGNED(b)))                                                 \
  X(GREATER_EQUAL_SIGNED, 2, ALL(SIGNED(a) >= SIGNED(b)))                                          \
  X(LESS_SIGNED, 2, ALL(SIGNED(a) < SIGNED(b)))                                                    \
  X(LESS_EQUAL_SIGNED, 2, ALL(SIGNED(a) <= SIGNED(b)))                                             \
  X(MINIMUM_SIGNED, 2, SIGNED(a) < SIGNED(b) ? a : b)                                              \
  X(MAXIMUM_SIGNED, 2, SIGNED(a) < SIGNED(b) ? b : a)                                              \
  X(EQUAL_REAL, 2, ALL(REAL(a) == REAL(b)))                                                        \
  X(NOT_EQUAL_REAL, 2, ALL(REAL(a) != REAL(b)))                                                    \
  X(GREATER_REAL, 2, ALL(REAL(a) > REAL(b)))                                                       \
  X(GREATER_EQUAL_REAL, 2, ALL(REAL(a) >= REAL(b)))                                                \
  X(LESS_REAL, 2, ALL(REAL(a) < REAL(b)))                                                          \
  X(LESS_EQUAL_REAL, 2, ALL(REAL(a) <= REAL(b)))                                                   \
  X(MINIMUM_REAL, 2, ((REAL(a) < REAL(b)) | IS_NAN(b)) ? a : b)                                    \
  X(MAXIMUM_REAL, 2, ((REAL(a) >= REAL(b)) | IS_NAN(b)) ? a : b)                                   \
  X(ADD_REAL, 2, BITS(REAL(a) + REAL(b)))                                                          \
  X(MULTIPLY_REAL, 2, BITS(REAL(a) * REAL(b)))                                                     \
  X(MULTIPLY_ADD_REAL, 3, BITS(MATH(fma)(REAL(b), REAL(c), REAL(a))))                              \
  X(FLOOR, 1, BITS(MATH(floor)(REAL(a))))                                                          \
  X(CEILING, 1, BITS(MATH(ceil)(REAL(a))))                                                         \
  X(TRUNCATE, 1, BITS(MATH(trunc)(REAL(a))))                                                       \
  X(ROUND, 1, BITS(MATH(rint)(REAL(a))))                                                           \
  X(SATURATE, 1, a) /* for which `saturates` is set */                                             \
  X(INV, 1, EXTENDED(INV))                                                                         \
  X(LOG, 1, EXTENDED(LOG))                                                                         \
  X(EXP, 1, EXTENDED(EXP))                                                                         \
  X(SQRT, 1, EXTENDED(SQRT))                                                                       \
  X(RSQRT, 1, EXTENDED(RSQRT))                                                                     \
  X(SIN, 1, EXTENDED(SIN))                                                                         \
  X(COS, 1, EXTENDED(COS))                                                                         \
  X(FDIV, 2, EXTENDED(FDIV))                                                                       \
  X(POW, 2, EXTENDED(POW))                                                                         \
  X(ADD_NARROW, 2, NARROW(WIDEN(a) + WIDEN(b)))                                                    \
  X(MULTIPLY_NARROW, 2, NARROW(WIDEN(a) * WIDEN(b)))                                               \
  X(TO_WIDE, 1, BITS(WIDEN(a)))                                                                    \
  X(TO_NARROW, 1, NARROW(REAL(a)))                                                                 \
  X(SIGNED_TO_REAL, 1, BITS(SIGNED(a)))                                                            \
  X(UNSIGNED_TO_REAL, 1, BITS(a))                                                                  \
  X(REAL_TO_SIGNED, 1, TO_SIGNED(a))                                                               \
  X(REAL_TO_UNSIGNED, 1, TO_UNSIGNED(a))

enum sim_gen_kernel {
#define X(name, ...) SIM_GEN_KERNEL_##name,
  SIM_GEN_KERNELS(X)
#undef X
      SIM_GEN_NO_KERNEL
};

struct sim_gen_kernel_handlers {
  sim_gen_handler *vector;
  sim_gen_handler *scalar; // for one lane
};

// For addc, subb, mach and a mul into the accumulator, on 32-bit sources; else NULL.
sim_gen_handler *sim_gen_accumulating_handler(enum gen_opcode opcode, bool is_signed);

// By kernel.
extern const struct sim_gen_kernel_handlers sim_gen_kernels_32[], sim_gen_kernels_64[];

// For an operation with `kernel` as its fast handler, which computes in lanes of `size` bytes: sets
// its inputs and the place of its result, and its handler, which moves operands where it must.
void sim_gen_plan_moves(struct sim_gen_operation *operation, sim_gen_handler *kernel,
                        unsigned size);

#endif
