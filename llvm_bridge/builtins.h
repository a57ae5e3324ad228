// Built-ins and LLVM intrinsics that need no library code. Each is a row in a table, found by its
// name without mangling or type suffixes, and serves every type and vector width.
#ifndef LLVM_BRIDGE_BUILTINS_H
#define LLVM_BRIDGE_BUILTINS_H

#include "llvm_bridge/translator.h"

// What a function's symbol says.
struct bridge_callee {
  const char *name;
  const char *suffix; // what the row's `*` matched
  // The first parameter, or what it points to.
  const char *mangled_type; // what follows any qualifiers
  const char *type_name;    // of a component
  unsigned bits;
  unsigned components;
  bool is_signed;
  bool is_float;
  const struct bridge_builtin *builtin;
};

// One component of a call. A scalar argument is the same in each.
struct bridge_component {
  struct ir_builder *builder;
  const struct bridge_callee *callee;
  enum ir_opcode opcode; // the row's, for this type
  unsigned detail;
  unsigned bits; // of the result
  bool is_vector;
  struct ir_value *x;
  struct ir_value *y;
  struct ir_value *z;
};

struct bridge_call {
  struct bridge_translator *translator;
  struct ir_builder *builder;
  const struct bridge_callee *callee;
  enum ir_opcode opcode;
  unsigned detail;
  LLVMValueRef instruction;
  unsigned argument_count;
  const struct bridge_layout *result;
};

// A row with neither function is its operation on each component.
struct bridge_builtin {
  const char *name; // a last `*` matches anything
  struct ir_value *(*each)(const struct bridge_component *component);
  struct bridge_value *(*whole)(const struct bridge_call *call); // may give NULL for nothing
  uint8_t opcode;
  uint8_t signed_opcode; // where it differs
  uint8_t float_opcode;  // where it differs
  uint8_t detail;
  const char *alias;   // the built-in that serves instead
  const char *refusal; // what it belongs to, if that is not supported
};

// Each ends with a row that has no name.
extern const struct bridge_builtin bridge_integer_builtins[];
extern const struct bridge_builtin bridge_float_builtins[];
extern const struct bridge_builtin bridge_conversion_builtins[];
extern const struct bridge_builtin bridge_memory_builtins[];
extern const struct bridge_builtin bridge_hint_builtins[];
extern const struct bridge_builtin bridge_atomic_builtins[];
extern const struct bridge_builtin bridge_thread_builtins[];
extern const struct bridge_builtin bridge_group_builtins[];
extern const struct bridge_builtin bridge_image_builtins[];
extern const struct bridge_builtin bridge_printf_builtins[];
extern const struct bridge_builtin bridge_amdgpu_builtins[];

static inline struct bridge_value *bridge_argument(const struct bridge_call *call, unsigned index) {
  return bridge_operand(call->translator, call->instruction, index);
}

static inline struct ir_value *bridge_scalar_argument(const struct bridge_call *call,
                                                      unsigned index) {
  return bridge_argument(call, index)->parts[0];
}

static inline bool bridge_is_float_argument(const struct bridge_call *call, unsigned index) {
  LLVMTypeKind kind = bridge_component_kind(LLVMGetOperand(call->instruction, index));
  return kind != LLVMIntegerTypeKind && kind != LLVMPointerTypeKind;
}

static inline struct bridge_access bridge_pointer_argument(const struct bridge_call *call,
                                                           unsigned index, uint32_t alignment) {
  return (struct bridge_access){
      .address = bridge_address_of(call->translator, LLVMGetOperand(call->instruction, index)),
      .alignment = alignment};
}

static inline struct bridge_value *bridge_result(const struct bridge_call *call,
                                                 struct ir_value *part) {
  return bridge_scalar_value(call->translator, part);
}

static inline uint64_t bridge_sign_bit(unsigned bits) {
  return UINT64_C(1) << (bits - 1);
}

static inline struct ir_value *bridge_is_negative(struct ir_builder *builder,
                                                  struct ir_value *value) {
  return ir_compare_constant(builder, IR_COMPARE_SIGNED, IR_LESS, value, 0);
}

// Calls the library for a built-in that has no row. NULL if the library lacks it too.
struct bridge_value *bridge_call_library(const struct bridge_call *call);
// The low 32 bits of what a function with no parameters gives.
struct ir_value *bridge_ask_library(const struct bridge_call *call, const char *name);

// Rounds as a suffix such as "4_sat_rtz" says.
struct ir_value *bridge_convert_float(struct ir_builder *builder, struct ir_value *value,
                                      unsigned bits, const char *suffix);
// The nearest value that another integer type has.
struct ir_value *bridge_saturate(struct ir_builder *builder, struct ir_value *value,
                                 bool from_signed, unsigned bits, bool to_signed);

#endif
