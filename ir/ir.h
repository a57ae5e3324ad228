// The IR: SSA over scalar values, one for each lane. An instruction is its own result.
// There are no use lists. A replaced value forwards to its replacement, so read operands through
// ir_operand; a pass that needs use counts calls ir_count_uses.
#ifndef IR_IR_H
#define IR_IR_H

#include "ir/opcodes.h"
#include "support/bits.h"
#include "support/context.h"
#include "support/map.h"

// Local and private addresses are signed and 32 bits wide. The rest are 64 bits.
enum ir_space {
  IR_SPACE_GLOBAL,
  IR_SPACE_CONSTANT,
  IR_SPACE_LOCAL,
  IR_SPACE_PRIVATE,
  IR_SPACE_GENERIC,
  IR_SPACE_COUNT,
};

static inline unsigned ir_address_bits(enum ir_space space) {
  return space == IR_SPACE_LOCAL || space == IR_SPACE_PRIVATE ? 32 : 64;
}

// What an instruction may assume or do. Dropping a flag is always safe, except IR_VOLATILE.
enum ir_flag {
  IR_NO_SIGNED_WRAP = 1 << 0,
  IR_NO_UNSIGNED_WRAP = 1 << 1,
  IR_CONTRACT = 1 << 2, // a multiply and an add that both have it may fuse
  IR_NO_NANS = 1 << 3,
  IR_NO_INFINITIES = 1 << 4,
  IR_NO_SIGNED_ZEROS = 1 << 5,
  IR_REASSOCIATE = 1 << 6,
  IR_RELAXED = 1 << 7,     // OpenCL's default bounds: 2.5 ULP to divide, 3 for a square root
  IR_APPROXIMATE = 1 << 8, // the hardware's estimate will do
  IR_VOLATILE = 1 << 9,    // also an atomic load or store: it must not be served from a stale cache
  IR_INVARIANT = 1 << 10,  // a load of memory that nothing in the launch has written before it
  // A 32-bit product whose operands are promised to fit 24 bits, as those of mul24 are.
  IR_SIGNED_24 = 1 << 11,
  IR_UNSIGNED_24 = 1 << 12,
  // What the source meant by an access. Only a module that `awaits_checks` has these.
  IR_INDIVISIBLE = 1 << 13, // an atomic load or store; a fence that is a sub-group's barrier
  IR_COPIES = 1 << 14,      // a store that is part of a block copy
  IR_DECLARES = 1 << 15,    // a load that stands for the declaration of its private object
};

enum { IR_MOST_COMPONENTS = 16, IR_LARGEST_ALIGNMENT = 128 };

// Writes the address of `target` plus `addend` into an object's initial bytes.
struct ir_relocation {
  uint64_t offset;
  struct ir_object *target;
  int64_t addend;
};

// A variable in memory. A private one belongs to its function, any other to the module.
struct ir_object {
  const char *name;
  struct location location;
  enum ir_space space;
  bool is_printf_string; // read only by the runtime, which keeps such strings apart
  uint32_t index;        // in its owner's list
  uint32_t alignment;
  uint64_t size;
  const uint8_t *bytes; // the initial value of a constant or global object; NULL for zeros
  VECTOR(struct ir_relocation) relocations;
  uint64_t offset; // of a constant or global object in its segment, once the back end has set it
  const struct ir_object *original; // of a private object that inlining copied
};

struct ir_region {
  uint8_t offset;
  uint8_t vertical_stride;
  uint8_t width;
  uint8_t horizontal_stride;
};

// The element that a lane of a cluster reads.
static inline unsigned ir_region_element(struct ir_region region, unsigned lane) {
  return region.offset + (lane / region.width * region.vertical_stride) +
         (lane % region.width * region.horizontal_stride);
}

struct ir_image_access {
  uint8_t kind;  // an ir_image_kind
  uint8_t texel; // an ir_texel
  bool has_float_coordinates;
};

// Unused attributes are zero, so that two sets can be compared as bytes.
struct ir_attributes {
  union {
    uint64_t constant; // zero above the value's width
    int64_t offset;
    struct ir_object *object;
    struct ir_function *callee;
    struct ir_region region;
    struct ir_image_access image;
  };
  uint32_t index;
  uint16_t alignment;
  uint8_t space;
  uint8_t cluster;
};

struct ir_value {
  uint8_t opcode;
  uint8_t bits;       // of each component; 0 where there is no result
  uint8_t components; // above 1 for a tuple; the builder makes 0 into 1
  bool is_divergent;  // set by ir_analyze_uniformity
  uint16_t flags;
  uint32_t id; // below the function's value_count: passes index their own arrays by it
  uint32_t operand_count;
  struct ir_value **operands;
  struct ir_value *replacement;
  struct ir_attributes attributes;
  struct location location;
  struct ir_block *block; // NULL for a constant, `undefined`, or a removed instruction
  struct ir_value *previous;
  struct ir_value *next;
};

typedef VECTOR(struct ir_value *) ir_value_vector;
typedef VECTOR(struct ir_block *) ir_block_vector;

// A natural loop. Its blocks are those from the header's index up to `end`.
struct ir_loop {
  struct ir_block *header;
  struct ir_loop *parent;
  uint32_t end;
  uint32_t depth;    // 1 for an outermost loop
  bool is_divergent; // lanes may leave in different iterations; set by ir_analyze_uniformity
};

enum { IR_UNROLL_DEFAULT = 0, IR_UNROLL_NEVER = 1, IR_UNROLL_FULLY = UINT16_MAX };

struct ir_block {
  uint32_t index; // its place in the function's list
  struct ir_value *first;
  struct ir_value *last;
  struct ir_block *successors[2];
  ir_block_vector predecessors;
  uint32_t likely_places[2]; // among the successors' predecessors; see ir_predecessor_index
  uint16_t unroll;           // on a loop's header: what `#pragma unroll` asks for, or a count

  // Set by ir_analyze_control_flow.
  struct ir_block *dominator;
  struct ir_loop *loop; // the innermost one
  uint32_t dominator_tree_start;
  uint32_t dominator_tree_end;
};

enum ir_argument_kind {
  IR_ARGUMENT_VALUE,
  IR_ARGUMENT_POINTER,
  IR_ARGUMENT_IMAGE,
  IR_ARGUMENT_SAMPLER,
};

enum ir_image_use { IR_IMAGE_READ_ONLY, IR_IMAGE_WRITE_ONLY, IR_IMAGE_READ_WRITE };

struct ir_argument {
  enum ir_argument_kind kind;
  enum ir_space space; // of a pointer
  uint32_t size;
  uint32_t alignment;
  uint32_t pointee_alignment;
  bool is_restrict;
  enum ir_image_kind image_kind;
  enum ir_image_use image_use;
  const char *name;
  const char *type_name;
  const char *type_qualifiers;
  const char *access;
};

// How many dwords a call passes in registers.
struct ir_call_capability {
  uint32_t parameter_count; // 0 where the target makes no calls, so that all are inlined
  uint32_t result_count;
};

struct ir_kernel {
  VECTOR(struct ir_argument) arguments;
  uint32_t required_size[3]; // zeros where any work-group size will do
  uint32_t required_sub_group_size;
  uint32_t least_waves; // the attribute amdgpu_waves_per_eu; 0 for no bound
  uint32_t most_waves;
  bool has_uniform_groups;  // the work-group size divides the global size
  bool may_flush_denormals; // of 32-bit floats
  bool has_large_buffers;   // an argument may have more than 4 GiB

  // The attributes work_group_size_hint and vec_type_hint; zeros and NULL where there is none.
  uint32_t size_hint[3];
  const char *type_hint;
  // Set before lowering, by the target, if ir_uses_sub_groups.
  uint32_t sub_group_width;

  // Set by ir_instantiate_kernel. The target's `lower` hook may change `calls`.
  VECTOR(struct ir_function *) callees; // the kernel's own copies, each after those that it calls
  struct ir_call_capability calls;

  // Set by lowering.
  uint32_t thread_width; // W of the cross-lane intrinsics, or 0 where the kernel has none
  uint32_t local_size;   // bytes
  uint32_t private_size; // bytes for each work-item
};

// One of the accesses that were joined into one, `offset` bytes into it.
struct ir_part {
  struct location location;
  uint32_t offset;
  uint32_t size;
  const struct ir_part *next;
};

struct ir_placement {
  const struct ir_object *object;
  uint64_t address;
};

struct ir_function {
  struct context *context; // holds its memory
  const struct ir_module *module;
  const char *name;
  struct location location;
  uint32_t index;           // in the module's list
  struct ir_kernel *kernel; // NULL for an ordinary function; a kernel is never a callee
  bool is_noinline;
  bool must_inline;         // set when prepared: it does something that only a kernel can
  uint8_t preserved_spaces; // set when prepared: a bit for each that a call leaves as it was
  // While a kernel's callee is optimised: a bit for each parameter that, in every call, points into
  // a private object that no other of these points into.
  uint64_t separate_parameters;
  // Of a lowered callee: the dwords that it takes and gives, all per-lane.
  uint32_t parameter_count;
  uint32_t result_count;
  bool is_builtin;        // inlined, its instructions take the location of the call
  bool awaits_lowering;   // the optimiser is at work, and may use arithmetic that the target lacks
  ir_block_vector blocks; // the entry first, which has no predecessors
  VECTOR(struct ir_loop *) loops;         // in the order of their headers, so outer before inner
  VECTOR(struct ir_object *) objects;     // private
  VECTOR(struct ir_placement) placements; // of local and private objects, set by lowering
  struct map parts; // by the id of a joined access, if the module `keeps_lines`
  uint32_t value_count;
  uint32_t variable_count;
  struct map constants[5]; // by width
  struct ir_value *undefined[5];
};

// An argument after C's promotions: a vector's elements have none, and a float may stay a float.
struct ir_printf_argument {
  const char *string; // the literal of a %s, which has no operands; else NULL
  uint8_t bits;       // of each component
  uint8_t components;
  bool is_float;
  struct ir_object *object; // holds the string, where the target's runtime wants its address
};

// Of one call. The arguments are exactly those that the format's conversions take.
struct ir_printf_format {
  const char *format;
  VECTOR(struct ir_printf_argument) arguments;
  struct ir_object *object; // likewise
};

// Functions stand callees first, as there is no recursion.
struct ir_module {
  struct context *context;
  const struct ir_capabilities *capabilities; // set by the back end before any pass runs
  bool validates_passes;                      // after each one
  bool keeps_lines;                           // the binary is to say where its code came from
  bool awaits_checks;                         // it has all of the source's accesses
  VECTOR(struct ir_function *) functions;
  VECTOR(struct ir_object *) objects;
  VECTOR(struct ir_printf_format) printf_formats;
};

// Blocks that the body adds are visited too.
#define IR_EACH_BLOCK(block, function)                                                             \
  for (struct ir_block * (block) = ir_block_at(function, 0); (block);                              \
       (block) = ir_block_at(function, (block)->index + 1))

// The body may remove or replace the instruction, or insert before it.
#define IR_EACH_INSTRUCTION(value, block)                                                          \
  for (struct ir_value * (value) = (block)->first, *value##_next;                                  \
       (value) && (value##_next = (value)->next, arena_prefetch(value, 1), true);                  \
       (value) = value##_next)

#define IR_EACH_INSTRUCTION_BACKWARD(value, block)                                                 \
  for (struct ir_value * (value) = (block)->last, *value##_next;                                   \
       (value) && (value##_next = (value)->previous, arena_prefetch(value, -1), true);             \
       (value) = value##_next)

#define IR_EACH_PHI(value, block)                                                                  \
  for (struct ir_value * (value) = (block)->first, *value##_next;                                  \
       (value) && (value)->opcode == IR_PHI && (value##_next = (value)->next, true);               \
       (value) = value##_next)

static inline struct ir_block *ir_block_at(const struct ir_function *function, uint32_t index) {
  return index < function->blocks.count ? function->blocks.items[index] : NULL;
}

static inline struct ir_value *ir_resolve(struct ir_value *value) {
  while (value->replacement) {
    value = value->replacement;
  }
  return value;
}

// Writes nothing, so threads may share a function that none of them changes.
static inline struct ir_value *ir_operand(const struct ir_value *value, uint32_t index) {
  return ir_resolve(value->operands[index]);
}

static inline bool ir_has_property(const struct ir_value *value, unsigned properties) {
  return (ir_opcodes[value->opcode].properties & properties) != 0;
}

static inline bool ir_is_constant(const struct ir_value *value) {
  return value->opcode == IR_CONSTANT;
}

// A constant or `undefined`.
static inline bool ir_is_literal(const struct ir_value *value) {
  return value->opcode == IR_CONSTANT || value->opcode == IR_UNDEFINED;
}

// `constant` is cut to the value's width, so -1 means all ones.
static inline bool ir_equals_constant(const struct ir_value *value, uint64_t constant) {
  return ir_is_constant(value) && value->attributes.constant == (constant & low_bits(value->bits));
}

static inline bool ir_is_extension(const struct ir_value *value) {
  return value->opcode == IR_ZERO_EXTEND || value->opcode == IR_SIGN_EXTEND;
}

static inline bool ir_is_comparison(const struct ir_value *value) {
  return value->opcode >= IR_COMPARE_SIGNED && value->opcode <= IR_COMPARE_FLOAT;
}

static inline bool ir_is_access(const struct ir_value *value) {
  return value->opcode == IR_LOAD || value->opcode == IR_STORE;
}

// Whether operand 0 is an address.
static inline bool ir_has_address(const struct ir_value *value) {
  return ir_is_access(value) || value->opcode == IR_ATOMIC || value->opcode == IR_BLOCK_READ ||
         value->opcode == IR_BLOCK_WRITE;
}

// The number and width of the values that a load or store moves.
static inline unsigned ir_access_count(const struct ir_value *access) {
  return access->opcode == IR_LOAD ? access->components : access->operand_count - 1;
}

static inline unsigned ir_access_bits(const struct ir_value *access) {
  return access->opcode == IR_LOAD ? access->bits : access->operands[1]->bits;
}

static inline unsigned ir_access_size(const struct ir_value *access) {
  return ir_access_count(access) * ir_access_bits(access) / 8;
}

// If `value` is `opcode` of `known` and another value, in either order, that other value.
static inline struct ir_value *ir_other_operand(const struct ir_value *value, enum ir_opcode opcode,
                                                const struct ir_value *known) {
  if (value->opcode != opcode) {
    return NULL;
  }
  if (ir_operand(value, 0) == known) {
    return ir_operand(value, 1);
  }
  return ir_operand(value, 1) == known ? ir_operand(value, 0) : NULL;
}

static inline unsigned ir_successor_count(const struct ir_block *block) {
  return (block->successors[0] != NULL) + (block->successors[1] != NULL);
}

struct ir_module *ir_create_module(struct context *context);
// Does not list the function in the module: a thread makes its own copy of a kernel this way.
struct ir_function *ir_create_function(struct context *context, const struct ir_module *module,
                                       const char *name);
// Forgets its blocks, values and objects.
void ir_clear_function(struct ir_function *function);
void ir_add_function(struct ir_module *module, struct ir_function *function);
// These list a copy of `model`.
struct ir_object *ir_add_module_object(struct ir_module *module, const struct ir_object *model);
struct ir_object *ir_add_private_object(struct ir_function *function,
                                        const struct ir_object *model);
struct ir_block *ir_add_block(struct ir_function *function);

// Equal constants are the same value.
struct ir_value *ir_constant(struct ir_function *function, unsigned bits, uint64_t constant);
struct ir_value *ir_undefined(struct ir_function *function, unsigned bits);

// A new instruction in no block, with the model's operation, operands and location.
// A model with no `operands` array leaves them NULL, to be filled in.
struct ir_value *ir_create_value(struct ir_function *function, const struct ir_value *model);
// Puts an instruction before `next`, or last if that is NULL.
void ir_link(struct ir_block *block, struct ir_value *next, struct ir_value *value);
void ir_remove(struct ir_value *value);
// Removes `value`, and makes its users use `replacement`.
void ir_replace(struct ir_value *value, struct ir_value *replacement);
struct ir_value *ir_first_after_phis(const struct ir_block *block);
void ir_add_phi_operand(struct ir_function *function, struct ir_value *phi,
                        struct ir_value *operand);

// How often each value is an operand, by id.
uint32_t *ir_count_uses(const struct ir_function *function, struct arena *arena);

#endif
