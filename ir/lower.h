// Rewrites a kernel in terms of what its target's selector takes: see ir/capabilities.h.
#ifndef IR_LOWER_H
#define IR_LOWER_H

#include "ir/builder.h"

// A generic pointer to local or private memory has one of these as its high half. Any other is
// a global address, or null if it is 0.
enum { IR_GENERIC_LOCAL_TAG = 0x20000000, IR_GENERIC_PRIVATE_TAG = 0x40000000 };

// Null as a local or private address. Objects start at 0 and programs step back from them, so these
// addresses are signed, and null is far below.
#define IR_NARROW_NULL UINT32_C(0xff000000)

// Comes before ir_lower of the kernel and of its callees. A callee then reads no work-item value
// but `lane_id`, and its `parameter`s and the operands of its returns are 32 bits wide, as are a
// call's operands and the `extract`s that follow it. Its private objects have their addresses.
void ir_lower_calls(struct ir_function *kernel);

// Takes an optimised kernel or callee, and fills in the rest of an ir_kernel. Fails on a kernel
// that the target cannot run. It leaves the control-flow analysis up to date, and leaves dead and
// repeated instructions for ir_clean_up.
void ir_lower(struct ir_function *function);

// Lowers arithmetic that was added since, and that needs no branch. The control-flow analysis must
// be up to date.
void ir_lower_instructions(struct ir_function *function);

// Fails unless each image and sampler is as ir/opcodes.h says, which a target may then rely on.
// Any other use of one becomes 0.
void ir_check_images(struct ir_function *function);
// Whether the function's results depend on the width of a sub-group.
bool ir_uses_sub_groups(const struct ir_function *function);
// The value that a reduction by `opcode` starts from.
struct ir_value *ir_identity_of(struct ir_builder *builder, enum ir_opcode opcode, unsigned bits);
// The width that the kernel's cross-lane intrinsics have, or 0 where it has none.
uint32_t ir_thread_width(const struct ir_function *function);

// Builds a load and a store that do what `atomic` does, where nothing else can come between them.
// Returns the old value.
struct ir_value *ir_update_in_place(struct ir_builder *builder, const struct ir_value *atomic);

// Whether the selector takes the instruction as it is.
bool ir_is_lowered(const struct ir_function *function, const struct ir_value *value);

#endif
