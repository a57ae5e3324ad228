// Reads the IR from text. docs/ir-text.md describes the form.
#ifndef IR_PARSE_H
#define IR_PARSE_H

#include "ir/ir.h"

// Builds exactly what is written: it neither simplifies, validates nor analyses. `name` stands for
// the text in messages, and in the location of whatever gives none.
struct ir_module *ir_parse(struct context *context, const char *name, const char *text);

#endif
