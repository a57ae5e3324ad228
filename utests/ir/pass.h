// Tests of the form: text in, pass, text out. docs/ir-text.md describes the text.
#ifndef UTESTS_IR_PASS_H
#define UTESTS_IR_PASS_H

#include "ir/capabilities.h"

// The least that lowering needs of a target with doubles, and a target that has everything.
const struct ir_capabilities *minimal_capabilities(void);
const struct ir_capabilities *full_capabilities(void);

struct pass_test {
  const char *input;
  // Runs on the module's last function, whose control flow has been analysed. NULL to do nothing.
  void (*pass)(struct ir_function *);
  const struct ir_capabilities *capabilities; // the full ones if NULL

  // Each is checked if given. `expected` is that function, after any objects and callees that it
  // needs. Names and locations need not match, but the order of blocks and instructions must.
  const char *expected;
  const char *contains[4]; // in the printed function
  const char *lacks[4];
  const char *error; // part of the message with which parsing, validation or the pass must fail
};

// Validates before and after the pass.
void check_pass(const struct pass_test *test);

// Parses, validates and analyses, and returns the last function. Any failure fails the test.
struct ir_function *parse_last_function(struct context *context, const char *text,
                                        const struct ir_capabilities *capabilities);
// Runs the pass and validates. Any failure fails the test.
void run_pass(struct ir_function *function, void (*pass)(struct ir_function *));
// Without locations.
const char *function_text(const struct ir_function *function);
unsigned count_opcode(const struct ir_function *function, enum ir_opcode opcode);

#endif
