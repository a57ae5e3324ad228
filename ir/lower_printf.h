// printf as stores to the buffer that each vendor's runtime reads.
#ifndef IR_LOWER_PRINTF_H
#define IR_LOWER_PRINTF_H

#include "ir/ir.h"

// Once for a module, before its kernels are compiled: makes objects of the strings, if the layout
// names them by address.
void ir_prepare_printf(struct ir_module *module);
// Lowers the calls in a kernel and its callees. It keeps the control-flow analysis up to date.
void ir_lower_printf(struct ir_function *kernel);

// For IR_PRINTF_BY_NUMBER: a format's number, and the bytes that an argument takes in a record.
static inline uint32_t ir_printf_number(uint32_t format_index) {
  return format_index + 1;
}

uint32_t ir_printf_argument_size(const struct ir_printf_argument *argument);

#endif
