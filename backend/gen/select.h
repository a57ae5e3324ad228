// Instruction selection for Gen: what its subjects share.
#ifndef BACKEND_GEN_SELECT_H
#define BACKEND_GEN_SELECT_H

#include "backend/family.h"
#include "backend/gen/function.h"
#include "ir/range.h"

// What is known of one IR value.
struct gen_selected {
  struct machine_operand place;         // may be a part of another value's
  struct machine_operand *components;   // of a tuple
  const struct machine_operand *halves; // of a 64-bit value that was loaded as two dwords
  const struct ir_value *user;          // the only one, if it is in the same block
  uint32_t negation; // a value that holds minus this one, if it is a comparison as 0 or 1
  uint8_t deferral;  // of a boolean that its user computes: the depth of its expression
};

struct gen_selector {
  struct machine_selector shared;
  struct context *context;
  const struct target *target;
  struct object_kernel *description; // its lane count is 0 unless the width is fixed
  struct gen_functions functions;
  struct gen_function *function;
  const struct map *callees;     // each gen_function, by its source's index
  struct gen_selected *selected; // by IR id
  struct map constants[2];       // dwords and qwords that are in registers
  struct machine_operand private_base;
  bool emits_visa;
  const int *surfaces;                   // by the kernel's argument
  struct gen_images *images;             // of the kernel
  struct machine_operand return_address; // of a callee
  struct ir_ranges ranges;               // see gen_ranges

  // What the flag register holds.
  struct {
    const struct ir_value *condition;
    const struct machine_block *block;
    struct gen_test test;
    bool for_lanes;
    bool for_uniform;
  } flag;
};

// One machine instruction. Operands that are left out are absent.
struct gen_operation {
  unsigned opcode; // a gen_opcode or a gen_sequence
  struct machine_operand result;
  struct machine_operand sources[3];
  struct gen_details details; // `is_uniform` follows from a uniform or flag result
  uint16_t flags;
  uint16_t reads;
  uint16_t writes;
  uint16_t latency;
};

// Comes before selection.
void gen_lock_long_local_atomics(struct gen_functions functions, struct object_kernel *description);
// Fills each function's `code`, and the description's payload.
void gen_select(const struct backend_options *options, struct gen_functions functions,
                struct object_kernel *description);

// Operands.

static inline struct machine_operand gen_modified(struct machine_operand operand,
                                                  unsigned modifiers) {
  operand.modifiers ^= modifiers;
  return operand;
}

static inline struct gen_selected *gen_selected(const struct gen_selector *selector,
                                                const struct ir_value *value) {
  return &selector->selected[value->id];
}

// Of the exact width, for reading a narrow value.
enum gen_type gen_integer_type(unsigned bits, bool is_signed);
enum gen_type gen_float_type(unsigned bits);
// Signed, and of the whole dword or qword that holds the value.
enum gen_type gen_container_type(const struct ir_value *value);

struct machine_instruction *gen_emit(struct gen_selector *selector,
                                     const struct gen_operation *operation);
// For an instruction with any number of operands.
struct machine_instruction *gen_emit_model(struct gen_selector *selector, unsigned opcode,
                                           struct gen_details details,
                                           struct machine_instruction model);
void gen_emit_move(struct gen_selector *selector, struct machine_operand result,
                   struct machine_operand source);

struct machine_operand gen_new_value(struct gen_selector *selector, struct machine_shape shape,
                                     enum gen_type type);
struct machine_operand gen_temporary(struct gen_selector *selector, bool is_per_lane,
                                     enum gen_type type);
// Lets more than one instruction write a place.
void gen_make_variable(struct gen_selector *selector, struct machine_operand place);
// Analyses the function when first asked.
const struct ir_ranges *gen_ranges(struct gen_selector *selector);
// A new place for the value, which its users will then find.
struct machine_operand gen_result(struct gen_selector *selector, const struct ir_value *value,
                                  enum gen_type type);
// Lets the value be a part of another, or copies it out where that would serve its users badly.
void gen_define_as_view(struct gen_selector *selector, const struct ir_value *value,
                        struct machine_operand view);
// Whole values of one file, side by side.
struct machine_operand gen_collect(struct gen_selector *selector,
                                   const struct machine_operand *parts, unsigned count);
// The same for a message of eight lanes, which wants those lanes of every part together. Each of
// `producers`, which may be NULL, is NULL or makes its source for this use alone.
struct machine_operand gen_collect_by_eights(struct gen_selector *selector,
                                             const struct machine_operand *sources,
                                             struct machine_instruction *const *producers,
                                             unsigned count, enum gen_type type);
// Makes whole values a send's payloads: the first, and the rest. Gen7 takes them as one.
void gen_set_payloads(struct gen_selector *selector, struct gen_operation *send,
                      const struct machine_operand *parts, unsigned count);
struct machine_operand gen_pack(struct gen_selector *selector, bool is_per_lane,
                                struct machine_operand low, struct machine_operand high);

// An immediate if one can hold the constant, or else a register.
struct machine_operand gen_constant(struct gen_selector *selector, enum gen_type type,
                                    uint64_t bits);
// The value as an immediate or a register region. A float's negation and absolute value are folded.
struct machine_operand gen_source(struct gen_selector *selector, const struct ir_value *value,
                                  enum gen_type type);
// The same, but an extension or a field is folded too, where `type` allows.
struct machine_operand gen_extended_source(struct gen_selector *selector,
                                           const struct ir_value *value, enum gen_type type);
// Whether a 32-bit value is a byte or word of another, shifted left by `shift` bits.
bool gen_find_field(struct gen_selector *selector, const struct ir_value *value,
                    struct machine_operand *field, unsigned *shift);
// The low or high dword of a value.
struct machine_operand gen_half_of(struct gen_selector *selector, const struct ir_value *value,
                                   unsigned index);
struct machine_operand gen_in_register(struct gen_selector *selector,
                                       struct machine_operand operand);
// Whether the operand is all of a value, unchanged.
bool gen_is_whole(const struct gen_selector *selector, struct machine_operand operand);
// A whole value that holds the operand.
struct machine_operand gen_whole(struct gen_selector *selector, struct machine_operand operand,
                                 enum gen_type type, bool is_per_lane);

// The instruction that made the value, if `user` alone reads it and so may change that. Or NULL.
struct machine_instruction *gen_own_producer(struct gen_selector *selector,
                                             const struct ir_value *value,
                                             const struct ir_value *user);

// Booleans.

// Sets the flag register: the bits of all active lanes if `for_lanes`, or else the first.
struct gen_test gen_test_condition(struct gen_selector *selector, const struct ir_value *condition,
                                   bool for_lanes);
struct machine_operand gen_mask(struct gen_selector *selector, const struct ir_value *condition);
// The active lanes in which the condition holds, or all of them if it is NULL.
struct machine_operand gen_active_mask(struct gen_selector *selector,
                                       const struct ir_value *condition);
void gen_merge_mask(struct gen_selector *selector, struct machine_operand variable,
                    const struct ir_value *condition);
// Sets `result` to all ones or 0, if the comparison itself can do that.
bool gen_compare_into(struct gen_selector *selector, const struct ir_value *condition,
                      struct machine_operand result);
// A mask that has the lanes in which the condition equals `when`, and maybe inactive ones.
struct machine_operand gen_lanes_where(struct gen_selector *selector,
                                       const struct ir_value *condition, bool when);
// Keeps only those lanes in Gen7's lane mask, if one instruction can do that.
bool gen_narrow_lane_mask(struct gen_selector *selector, const struct ir_value *condition,
                          bool when);
// result = condition ? if_true : if_false
void gen_emit_choice(struct gen_selector *selector, struct machine_operand result,
                     struct gen_test test, struct machine_operand if_true,
                     struct machine_operand if_false);

// The subjects. Those that return a bool say whether the operation is theirs.

void gen_select_kernel_entry(struct gen_selector *selector);
void gen_select_callee_entry(struct gen_selector *selector);
void gen_select_return(struct gen_selector *selector, const struct ir_value *value);
void gen_select_call(struct gen_selector *selector, const struct ir_value *value);
void gen_select_boolean(struct gen_selector *selector, const struct ir_value *value);
bool gen_select_integer(struct gen_selector *selector, const struct ir_value *value);
bool gen_select_float(struct gen_selector *selector, const struct ir_value *value);
bool gen_select_conversion(struct gen_selector *selector, const struct ir_value *value);
bool gen_select_memory(struct gen_selector *selector, const struct ir_value *value);
bool gen_select_cross_lane(struct gen_selector *selector, const struct ir_value *value);
void gen_set_control_flow_hooks(struct machine_hooks *hooks);
// Replaces those for divergent branches.
void gen_set_lane_mask_hooks(struct machine_hooks *hooks);

#endif
