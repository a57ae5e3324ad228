// Which object, or which of a kernel's pointer arguments, each address was made from.
#ifndef IR_ROOTS_H
#define IR_ROOTS_H

#include "ir/ir.h"

enum ir_root_kind {
  IR_ROOT_UNSEEN,
  IR_ROOT_NONE, // a number, or a pointer that came from memory or from a caller
  IR_ROOT_ONE,
  IR_ROOT_SEVERAL, // which one is decided at run time
};

struct ir_root {
  enum ir_root_kind kind;
  const struct ir_value *value; // with IR_ROOT_ONE: a parameter, or an object's address
};

// By id, in scratch memory.
struct ir_root *ir_find_roots(const struct ir_function *function);

#endif
