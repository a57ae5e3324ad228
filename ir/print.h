// The IR as text, which ir/parse.h reads back. docs/ir-text.md describes the form.
// Values and blocks are numbered in order, so that equal functions print alike.
#ifndef IR_PRINT_H
#define IR_PRINT_H

#include "ir/ir.h"

enum ir_print_locations { IR_WITHOUT_LOCATIONS, IR_WITH_LOCATIONS };

// These append to `text`.
void ir_print_module(struct text *text, const struct ir_module *module,
                     enum ir_print_locations locations);
void ir_print_function(struct text *text, const struct ir_function *function,
                       enum ir_print_locations locations);
// One line of the function's text, without its newline.
void ir_print_instruction(struct text *text, const struct ir_function *function,
                          const struct ir_value *value);

#endif
