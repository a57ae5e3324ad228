// What the parts of lowering share. An expansion builds a value equal to one instruction, and may
// use any simpler operation at any width: what the target lacks is expanded in its turn.
#ifndef IR_LOWER_EXPAND_H
#define IR_LOWER_EXPAND_H

#include "ir/builder.h"
#include "ir/capabilities.h"

// Shorthand, so that an expansion reads as a formula. Each needs a `builder` in scope.
#define UNARY(name, operand) ir_unary(builder, IR_##name, operand)
#define BINARY(name, left, right) ir_binary(builder, IR_##name, left, right)
#define IMMEDIATE(name, left, constant) ir_binary_constant(builder, IR_##name, left, constant)
#define CONVERT(name, bits, operand) ir_convert(builder, IR_##name, bits, operand)
#define COMPARE(kind, relation, left, right)                                                       \
  ir_compare(builder, IR_COMPARE_##kind, relation, left, right)
#define SELECT(condition, if_true, if_false) ir_select(builder, condition, if_true, if_false)
#define FUSED(left, right, addend) ir_ternary(builder, IR_FUSED_MULTIPLY_ADD, left, right, addend)
#define FUNNEL(high, low, count) ir_ternary(builder, IR_FUNNEL_SHIFT_RIGHT, high, low, count)
#define LOW(operand) CONVERT(TRUNCATE, 32, operand)
#define HIGH(operand) CONVERT(HIGH_HALF, 32, operand)
#define PACK(low, high) ir_pack(builder, low, high)
#define INTEGER(bits, constant) ir_integer(builder, bits, constant)
#define FLOAT(bits, constant) ir_float(builder, bits, constant)

// The width by which ir_capabilities lists an arithmetic instruction.
unsigned ir_listed_bits(const struct ir_value *value);

// Each gives NULL for an instruction that is not its subject.
struct ir_value *ir_expand_narrow(struct ir_builder *builder, const struct ir_value *value);
struct ir_value *ir_expand_long(struct ir_builder *builder, const struct ir_value *value);
struct ir_value *ir_expand_integer(struct ir_builder *builder, const struct ir_value *value);
struct ir_value *ir_expand_conversion(struct ir_builder *builder, const struct ir_value *value);
struct ir_value *ir_expand_float(struct ir_builder *builder, const struct ir_value *value);
struct ir_value *ir_expand_float_quotient(struct ir_builder *builder, const struct ir_value *value);
struct ir_value *ir_expand_square_root(struct ir_builder *builder, const struct ir_value *value);
struct ir_value *ir_expand_space_cast(struct ir_builder *builder, const struct ir_value *value);

// Takes any sub-group operation that is not lowered.
struct ir_value *ir_expand_sub_group(struct ir_builder *builder, const struct ir_value *value);

// A 32-bit value whose low bits are those of a narrower one, and whose other bits may be anything.
struct ir_value *ir_widen(struct ir_builder *builder, struct ir_value *narrow);
// All ones if the integer is negative, else zero.
struct ir_value *ir_sign_mask(struct ir_builder *builder, struct ir_value *integer);
// Negates the integer where the mask is all ones.
struct ir_value *ir_apply_sign_mask(struct ir_builder *builder, struct ir_value *integer,
                                    struct ir_value *mask);

// Of floats and doubles.
static inline int ir_fraction_bits(unsigned bits) {
  return bits == 64 ? 52 : 23;
}

static inline int ir_exponent_bias(unsigned bits) {
  return bits == 64 ? 1023 : 127;
}

// The dword that holds a float's sign and exponent.
struct ir_value *ir_top_dword(struct ir_builder *builder, struct ir_value *number);
// `magnitude`, whose sign is clear, with the sign bit of a dword.
struct ir_value *ir_with_sign(struct ir_builder *builder, struct ir_value *magnitude,
                              struct ir_value *dword);
// For an exponent in the normal range.
struct ir_value *ir_power_of_two(struct ir_builder *builder, unsigned bits,
                                 struct ir_value *exponent);
struct ir_value *ir_clamp(struct ir_builder *builder, struct ir_value *integer, int least,
                          int most);
// An estimate, made in float unless the target has it for doubles.
struct ir_value *ir_estimate_in_float(struct ir_builder *builder, enum ir_opcode opcode,
                                      struct ir_value *number);
// Rounds to half once, given a float and the `error` (of any width) still to be added to it.
struct ir_value *ir_round_sum_to_half(struct ir_builder *builder, struct ir_value *sum,
                                      struct ir_value *error);

// Makes room for branches before `value`: returns a new block that begins with it, and leaves the
// builder at the end of the old one. That moves the rest of the block, so work backward.
struct ir_block *ir_open_paths(struct ir_builder *builder, struct ir_value *value);
// Returns a builder for the path on which the condition holds, and moves `builder` to the other.
struct ir_builder ir_fork_path(struct ir_builder *builder, struct ir_value *condition);
// A phi of the values from two paths, in the order in which they jumped to `join`.
struct ir_value *ir_merge_paths(struct ir_builder *builder, struct ir_block *join,
                                struct ir_value *first, struct ir_value *second);

// These two add blocks, and return whether they did. The first needs the control-flow analysis.
bool ir_lower_divisions(struct ir_function *function);
bool ir_lower_exact_quotients(struct ir_function *function);
// Expands the relaxed quotients that have a cheaper form than the target's usual one.
void ir_lower_cheap_quotients(struct ir_function *function);

static inline bool ir_is_relaxed_quotient(const struct ir_value *value) {
  return value->opcode == IR_FLOAT_DIVIDE && value->bits == 32 &&
         (value->flags & (IR_RELAXED | IR_APPROXIMATE)) == IR_RELAXED;
}
// `tuples` gets the components of each tuple that is removed, by its id.
bool ir_lower_generic_accesses(struct ir_function *function, struct map *tuples);

bool ir_is_native_access(const struct ir_function *function, const struct ir_value *value);
// Replaces a load, a store or a private atomic by simpler ones.
void ir_lower_access(struct ir_builder *builder, struct ir_value *value, struct map *tuples);
// Removes an access whose results are `components`, an array that lasts as long as `tuples`.
void ir_replace_access(struct ir_value *value, struct ir_value **components, struct map *tuples);

// Gives the private objects addresses from `start` up, and returns the first one after them.
uint32_t ir_place_frame(struct ir_function *function, uint32_t start);
// Checks the work-group size, and sets the thread width and the objects' addresses.
void ir_lower_kernel(struct ir_function *function);

#endif
