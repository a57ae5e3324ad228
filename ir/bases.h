// Which buffer each address points into, and its 32-bit offset there.
#ifndef IR_BASES_H
#define IR_BASES_H

#include "ir/builder.h"

struct ir_bases {
  struct ir_function *function;
  const struct ir_value **roots; // by id
  struct ir_value **offsets;     // by id, once asked for
  uint32_t count;
  // The offset that a root itself has. NULL makes it 0.
  struct ir_value *(*start_of)(struct ir_builder *builder, struct ir_value *root);
};

// The graph's blocks must be in order. The result is in scratch memory.
struct ir_bases ir_analyze_bases(struct ir_function *function);

// A kernel's pointer parameter, an object's address or the printf buffer, if `address` is that
// plus integers on every path. Otherwise NULL.
const struct ir_value *ir_root_of(const struct ir_bases *bases, const struct ir_value *address);

// Builds the low 32 bits of the distance from its root to an address that has one, with no 64-bit
// arithmetic where that can be avoided; of a plain integer, its low half. It is available wherever
// the address is.
struct ir_value *ir_offset_of(struct ir_bases *bases, struct ir_value *address);

#endif
