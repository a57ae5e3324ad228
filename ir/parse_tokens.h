// The tokens of the IR's text form. Each `accept` takes its token if that comes next, and each
// `expect` fails if it does not.
#ifndef IR_PARSE_TOKENS_H
#define IR_PARSE_TOKENS_H

#include "ir/signature.h"

struct ir_scanner {
  struct context *context;
  const char *name;
  const char *next; // never at a blank or a comment
  const char *line_start;
  uint32_t line;
};

struct ir_scanner ir_scan(struct context *context, const char *name, const char *text);
struct location ir_scanner_location(const struct ir_scanner *scanner);
// Says that `wanted` was expected, and what stands there instead.
noreturn void ir_fail_expecting(const struct ir_scanner *scanner, const char *wanted);

bool ir_accept_symbol(struct ir_scanner *scanner, char symbol);
void ir_expect_symbol(struct ir_scanner *scanner, char symbol);
// Also takes the blank lines that follow, and matches the end of the text.
bool ir_accept_line_end(struct ir_scanner *scanner);
bool ir_accept_word(struct ir_scanner *scanner, const char *word);
bool ir_accept_one_of(struct ir_scanner *scanner, struct ir_words words, uint32_t *number);
// A word and an equals sign.
bool ir_accept_key(struct ir_scanner *scanner, const char *key);
// A word or a string.
const char *ir_expect_name(struct ir_scanner *scanner);
uint8_t *ir_expect_bytes(struct ir_scanner *scanner, uint64_t *size);

bool ir_is_at_number(const struct ir_scanner *scanner);
uint64_t ir_expect_number(struct ir_scanner *scanner, uint64_t limit);
// A negative one wraps to 64 bits.
uint64_t ir_expect_integer(struct ir_scanner *scanner);
// A decimal number with a point or an exponent.
bool ir_accept_float(struct ir_scanner *scanner, double *number);

#endif
