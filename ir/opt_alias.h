// Where addresses come from, and which accesses may touch the same bytes.
#ifndef IR_OPT_ALIAS_H
#define IR_OPT_ALIAS_H

#include "ir/ir.h"

// Any other origin is a label that a seed gave.
enum { IR_NO_ORIGIN, IR_MIXED_ORIGIN, IR_FIRST_ORIGIN };

typedef uint32_t ir_origin_seed(const struct ir_function *function, const struct ir_value *value);

struct ir_origins {
  const struct ir_function *function;
  ir_origin_seed *seed;
  uint32_t *labels; // by id
  uint32_t count;
  bool has_distances; // between pointers of two origins; few functions do
};

// Whether the value is made in a way that no pointer is.
bool ir_is_plainly_offset(const struct ir_value *value);

// Follows each label from the values that `seed` gives one, through offsets, casts, selects and
// phis. It works in scratch memory.
struct ir_origins ir_trace_origins(const struct ir_function *function, ir_origin_seed *seed);
// Takes any value, also one made since.
uint32_t ir_origin_of(const struct ir_origins *origins, const struct ir_value *value);

// Labels each of a kernel's pointer arguments, or a callee's separate parameters, first and in
// order, and then each object.
ir_origin_seed ir_memory_origin;
// Takes from the `separate_parameters` of its callees those that its own calls do not bear out.
void ir_narrow_separate_parameters(const struct ir_function *caller);
// Of two loads or stores.
bool ir_may_overlap(const struct ir_origins *origins, const struct ir_value *first,
                    const struct ir_value *second);

// The set of spaces in which memory may look different after an instruction, a bit for each.
// That includes waiting for what other work-items wrote.
unsigned ir_changed_spaces(const struct ir_value *value);
// The same for each loop, by its header's index.
uint8_t *ir_spaces_changed_by_loops(const struct ir_function *function);

// A load or store that may be moved, merged or removed.
static inline bool ir_is_plain_access(const struct ir_value *value) {
  return (value->opcode == IR_LOAD || value->opcode == IR_STORE) && !(value->flags & IR_VOLATILE) &&
         value->attributes.space != IR_SPACE_GENERIC;
}

#endif
