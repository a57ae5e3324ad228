// What a target's selector takes. Lowering rewrites all else in terms of it.
//
// Every selector takes, at any width: parameters, work-item values, phis, selects, `extract`,
// truncation and extension, `pack` and `high_half`, and the 1-bit logic operations. A narrow value
// sits in the low bits of 32, and the bits above it are unspecified.
#ifndef IR_CAPABILITIES_H
#define IR_CAPABILITIES_H

#include "ir/ir.h"

// After lowering, an access is one naturally aligned 8-bit or 16-bit value, or a tuple of 32-bit or
// 64-bit values that is aligned to at least 4 bytes and has a size listed here. Its `offset` is
// any number: the selector adds what its instruction cannot hold.
struct ir_memory_capability {
  // Bit n is set if n dwords move in one access.
  uint32_t dword_counts;
};

// How the target's runtime wants a call of printf recorded.
enum ir_printf_layout {
  IR_PRINTF_TYPED,     // Intel's: the format's address, and a type before each argument
  IR_PRINTF_BY_NUMBER, // ROCm's: the format's number; the program lists its arguments' sizes
};

struct ir_capabilities {
  // For each arithmetic operation, the sum of the widths that it has (32 | 64). That is the
  // operands' width for a comparison and `exponent`, and the integer's width for a conversion
  // between an integer and a float or double. `float_convert` is always 16 <-> 32 <-> 64.
  uint8_t widths[IR_OPCODE_COUNT];
  struct ir_memory_capability memory[IR_SPACE_COUNT];
  bool has_rotation; // a 32-bit funnel shift of one value, whatever `widths` says
  struct ir_call_capability calls;
  enum ir_printf_layout printf_layout;
  // Of floats: the selector takes a `float_divide` flagged IR_RELAXED; and the estimates of the
  // reciprocal and the root take and give denormals wherever the rest of the arithmetic does.
  bool has_relaxed_divide;
  bool estimates_keep_denormals;
  uint16_t spare_registers; // of a lane, that invariants may hold through a loop without spills
  uint32_t local_memory_size;
  uint32_t private_memory_size; // for each work-item
  uint32_t largest_work_group;
};

static inline bool ir_is_native(const struct ir_function *function, enum ir_opcode opcode,
                                unsigned bits) {
  return (function->module->capabilities->widths[opcode] & bits) != 0;
}

#endif
