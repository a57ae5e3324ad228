// Runs a function beside its lowered form, and requires the same results.
#ifndef UTESTS_IR_LOWERED_H
#define UTESTS_IR_LOWERED_H

#include "utests/ir/interpret.h"
#include "utests/ir/pass.h"
#include "utests/random_numbers.h"

// ir_lower and ir_clean_up, each followed by a check that only native operations remain.
void lower_and_clean_up(struct ir_function *function);

struct lowered {
  struct context context;
  struct ir_function *original;
  struct ir_function *function;
  struct interpreter interpreter;
  bool has_float_result; // so that any NaN will do for a NaN
};

// A copy of the full capabilities without some operations, which end with IR_CONSTANT.
struct ir_capabilities capabilities_without(const enum ir_opcode *opcodes);

struct lowered *create_lowered(const struct ir_capabilities *capabilities, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void destroy_lowered(struct lowered *lowered);
// The function's first result.
uint64_t run_lowered(struct lowered *lowered, const uint64_t *operands, enum estimate_error error);
// Takes three operands, and tries estimates that err each way.
void compare_lowered(struct lowered *lowered, const uint64_t *operands);

enum { MOST_EDGES = 128 };

// Of any magnitude and sign, and often with long runs of ones and zeros.
uint64_t random_integer(uint64_t *state, unsigned bits);
uint64_t random_float(uint64_t *state, unsigned bits);
// These fill `edges`, and return how many there are.
unsigned integer_edges(unsigned bits, uint64_t *edges);
unsigned float_edges(unsigned bits, uint64_t *edges);

#endif
