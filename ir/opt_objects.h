// How a function uses its private objects.
#ifndef IR_OPT_OBJECTS_H
#define IR_OPT_OBJECTS_H

#include "ir/ir.h"

struct ir_dword;

struct ir_candidate {
  bool escapes; // its address is put to some use other than offsetting it and plain accesses
  bool is_loaded;
  bool has_misaligned_index;
  uint64_t indexed_dwords; // moved at offsets that are not constant; a store counts twice
  uint64_t plain_accesses;

  // For promotion.
  struct ir_dword *dwords;
  uint32_t dword_count;
};

struct ir_place {
  struct ir_candidate *candidate;
  uint32_t offset; // unless it is indexed
  bool is_indexed;
};

struct ir_object_use {
  struct ir_value *value; // an access, an `extract` from a load, or the object's address
  struct ir_place place;
};

struct ir_object_uses {
  struct ir_candidate *candidates;   // by object
  VECTOR(struct ir_object_use) uses; // in the blocks' order
};

// The result is in scratch memory.
struct ir_object_uses ir_find_object_uses(struct ir_function *function);

#endif
