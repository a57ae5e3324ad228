#include "utests/ir/lowered.h"

#include "ir/fold.h"
#include "ir/lower.h"
#include "ir/optimize.h"
#include "ir/validate.h"

#include <check.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

void lower_and_clean_up(struct ir_function *function) {
  ir_lower(function);
  ir_validate_lowered(function, "ir_lower");
  ir_clean_up(function, 0);
  ir_validate_lowered(function, "ir_clean_up");
}

struct ir_capabilities capabilities_without(const enum ir_opcode *opcodes) {
  struct ir_capabilities capabilities = *full_capabilities();
  for (; *opcodes != IR_CONSTANT; opcodes++) {
    capabilities.widths[*opcodes] = minimal_capabilities()->widths[*opcodes];
  }
  return capabilities;
}

struct lowered *create_lowered(const struct ir_capabilities *capabilities, const char *format,
                               ...) {
  struct lowered *lowered = calloc(1, sizeof *lowered);
  context_initialize(&lowered->context);
  struct text text = {.arena = &lowered->context.arena};
  va_list arguments;
  va_start(arguments, format);
  text_format_list(&text, format, arguments);
  va_end(arguments);
  lowered->original = parse_last_function(&lowered->context, text_string(&text), capabilities);
  lowered->function = parse_last_function(&lowered->context, text_string(&text), capabilities);
  run_pass(lowered->function, lower_and_clean_up);
  return lowered;
}

void destroy_lowered(struct lowered *lowered) {
  context_release(&lowered->context);
  free(lowered);
}

uint64_t run_lowered(struct lowered *lowered, const uint64_t *operands, enum estimate_error error) {
  memcpy(lowered->interpreter.parameters, operands, IR_MOST_FOLDED_OPERANDS * sizeof *operands);
  lowered->interpreter.estimates = error;
  interpret(&lowered->interpreter, lowered->function);
  return lowered->interpreter.results[0];
}

static bool is_nan(const struct lowered *lowered, uint64_t result) {
  const struct ir_value *end = VECTOR_LAST(&lowered->original->blocks)->last;
  return lowered->has_float_result && isnan(ir_decode_float(ir_operand(end, 0)->bits, result));
}

void compare_lowered(struct lowered *lowered, const uint64_t *operands) {
  struct interpreter *interpreter = &lowered->interpreter;
  memcpy(interpreter->parameters, operands, IR_MOST_FOLDED_OPERANDS * sizeof *operands);
  interpreter->estimates = ESTIMATES_EXACT;
  interpret(interpreter, lowered->original);
  uint64_t expected[INTERPRETER_MOST_VALUES];
  memcpy(expected, interpreter->results, sizeof expected);
  for (enum estimate_error error = ESTIMATES_LOW; error <= ESTIMATES_HIGH; error++) {
    run_lowered(lowered, operands, error);
    for (unsigned index = 0; index < INTERPRETER_MOST_VALUES; index++) {
      uint64_t actual = interpreter->results[index];
      if (actual != expected[index] &&
          !(is_nan(lowered, actual) && is_nan(lowered, expected[index]))) {
        ck_abort_msg("on %#" PRIx64 ", %#" PRIx64 ", %#" PRIx64 ", result %u is %#" PRIx64
                     ", not %#" PRIx64 ", in\n%s%s",
                     operands[0], operands[1], operands[2], index, actual, expected[index],
                     function_text(lowered->original), function_text(lowered->function));
      }
    }
  }
}

static uint64_t random_bits(uint64_t *state) {
  uint64_t choice = next_random(state);
  if (choice % 2) {
    return next_random(state);
  }
  uint64_t runs = 0;
  for (unsigned shift = 8; shift < 8 * (choice / 2 % 6 + 2); shift += 8) {
    runs ^= low_bits((choice >> shift) % 65);
  }
  return runs;
}

uint64_t random_integer(uint64_t *state, unsigned bits) {
  uint64_t choice = next_random(state);
  uint64_t number = random_bits(state) & low_bits(choice % 4 ? (choice >> 8) % bits + 1 : bits);
  return (choice >> 2 & 3 ? number : -number) & low_bits(bits);
}

uint64_t random_float(uint64_t *state, unsigned bits) {
  unsigned fraction = bits == 64 ? 52 : bits == 32 ? 23 : 10;
  uint64_t top = low_bits(bits - fraction - 1);
  uint64_t choice = next_random(state);
  uint64_t spread = choice >> 8;
  uint64_t exponents[] = {spread, spread % 3, top / 2 - 4 + spread % 72, top / 2 - 2 + spread % 4};
  return (choice >> 2 & 1) << (bits - 1) | (exponents[choice % 4] & top) << fraction |
         (random_bits(state) & low_bits(fraction));
}

unsigned integer_edges(unsigned bits, uint64_t *edges) {
  static const uint8_t powers[] = {0, 2, 5, 7, 15, 16, 20, 24, 31, 32, 53, 63};
  unsigned count = 0;
  for (size_t index = 0; index < ARRAY_LENGTH(powers) && powers[index] < bits; index++) {
    for (int step = -1; step <= 1; step++) {
      uint64_t edge = (UINT64_C(1) << powers[index]) + step;
      edges[count++] = edge & low_bits(bits);
      edges[count++] = -edge & low_bits(bits);
    }
  }
  return count;
}

unsigned float_edges(unsigned bits, uint64_t *edges) {
  static const double numbers[] = {0x1p-1022, 0x1p-126, 0x1p-25, 0x1p-14, 0.5,    1,
                                   2.5,       3,        65520,   0x1p23,  0x1p31, 0x1p32,
                                   0x1p52,    0x1p63,   0x1p127, INFINITY};
  uint64_t sign = UINT64_C(1) << (bits - 1);
  unsigned count = 0;
  edges[count++] = 0;
  edges[count++] = sign;
  edges[count++] = 1;
  edges[count++] = sign | 3;
  for (size_t index = 0; index < ARRAY_LENGTH(numbers); index++) {
    uint64_t pattern = ir_encode_float(bits, numbers[index]);
    edges[count++] = (pattern - 1) & low_bits(bits);
    edges[count++] = pattern;
    edges[count++] = pattern + 1;
    edges[count++] = pattern | sign;
  }
  return count;
}
