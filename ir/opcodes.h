// The IR's operations. A value has a width (1, 8, 16, 32 or 64 bits) but no type: the operation
// says whether its bits are an integer, a float or an address. Operands have the result's width
// unless noted.
#ifndef IR_OPCODES_H
#define IR_OPCODES_H

#include <stdbool.h>
#include <stdint.h>

enum ir_property {
  IR_PURE = 1 << 0,       // depends on its operands and attributes alone, and cannot fault
  IR_COMMUTES = 1 << 1,   // in its first two operands
  IR_FLOAT = 1 << 2,      // reads its operands as floats
  IR_READS = 1 << 3,      // reads memory
  IR_EFFECT = 1 << 4,     // stays even when its result is unused
  IR_CONVERGENT = 1 << 5, // depends on which lanes are active, so it never moves
  IR_TERMINATOR = 1 << 6, // ends a block
  IR_PER_LANE = 1 << 7,   // differs between lanes even when its operands do not
};

enum { IR_VARIADIC = UINT8_MAX };

// X(enumerator, name, operand count, properties)
#define IR_OPCODES(X)                                                                              \
  /* In no block, and made only by ir_constant and ir_undefined. */                                \
  X(CONSTANT, "constant", 0, IR_PURE)                                                              \
  X(UNDEFINED, "undefined", 0, IR_PURE)                                                            \
  /* Parameter `index`. Of a kernel: the naturally aligned piece at byte `offset` of argument */   \
  /* `index`, so vectors and structs arrive in pieces. */                                          \
  X(PARAMETER, "parameter", 0, IR_PURE)                                                            \
  X(OBJECT_ADDRESS, "object_address", 0, IR_PURE)                                                  \
  /* 32 bits each; `index` is the dimension. */                                                    \
  X(LOCAL_ID, "local_id", 0, IR_PURE | IR_PER_LANE)                                                \
  X(GROUP_ID, "group_id", 0, IR_PURE)                                                              \
  X(LOCAL_SIZE, "local_size", 0, IR_PURE)                                                          \
  X(ENQUEUED_LOCAL_SIZE, "enqueued_local_size", 0, IR_PURE)                                        \
  X(GROUP_COUNT, "group_count", 0, IR_PURE)                                                        \
  X(GLOBAL_SIZE, "global_size", 0, IR_PURE)                                                        \
  X(GLOBAL_OFFSET, "global_offset", 0, IR_PURE)                                                    \
  X(WORK_DIMENSIONS, "work_dimensions", 0, IR_PURE)                                                \
  /* The lane's place in the hardware thread or wave. */                                           \
  X(LANE_ID, "lane_id", 0, IR_PURE | IR_PER_LANE)                                                  \
                                                                                                   \
  X(ADD, "add", 2, IR_PURE | IR_COMMUTES)                                                          \
  X(SUBTRACT, "subtract", 2, IR_PURE)                                                              \
  X(MULTIPLY, "multiply", 2, IR_PURE | IR_COMMUTES)                                                \
  X(MULTIPLY_HIGH_SIGNED, "multiply_high_signed", 2, IR_PURE | IR_COMMUTES)                        \
  X(MULTIPLY_HIGH_UNSIGNED, "multiply_high_unsigned", 2, IR_PURE | IR_COMMUTES)                    \
  /* The 64-bit product of two 32-bit operands. */                                                 \
  X(MULTIPLY_WIDE_SIGNED, "multiply_wide_signed", 2, IR_PURE | IR_COMMUTES)                        \
  X(MULTIPLY_WIDE_UNSIGNED, "multiply_wide_unsigned", 2, IR_PURE | IR_COMMUTES)                    \
  /* Division by zero and overflow give some value. */                                             \
  X(DIVIDE_SIGNED, "divide_signed", 2, IR_PURE)                                                    \
  X(DIVIDE_UNSIGNED, "divide_unsigned", 2, IR_PURE)                                                \
  X(REMAINDER_SIGNED, "remainder_signed", 2, IR_PURE)                                              \
  X(REMAINDER_UNSIGNED, "remainder_unsigned", 2, IR_PURE)                                          \
  X(ADD_SATURATE_SIGNED, "add_saturate_signed", 2, IR_PURE | IR_COMMUTES)                          \
  X(ADD_SATURATE_UNSIGNED, "add_saturate_unsigned", 2, IR_PURE | IR_COMMUTES)                      \
  X(SUBTRACT_SATURATE_SIGNED, "subtract_saturate_signed", 2, IR_PURE)                              \
  X(SUBTRACT_SATURATE_UNSIGNED, "subtract_saturate_unsigned", 2, IR_PURE)                          \
  X(MINIMUM_SIGNED, "minimum_signed", 2, IR_PURE | IR_COMMUTES)                                    \
  X(MINIMUM_UNSIGNED, "minimum_unsigned", 2, IR_PURE | IR_COMMUTES)                                \
  X(MAXIMUM_SIGNED, "maximum_signed", 2, IR_PURE | IR_COMMUTES)                                    \
  X(MAXIMUM_UNSIGNED, "maximum_unsigned", 2, IR_PURE | IR_COMMUTES)                                \
  X(ABSOLUTE, "absolute", 1, IR_PURE)                                                              \
  /* These four and `select` are the only arithmetic on 1-bit values. */                           \
  X(AND, "and", 2, IR_PURE | IR_COMMUTES)                                                          \
  X(OR, "or", 2, IR_PURE | IR_COMMUTES)                                                            \
  X(XOR, "xor", 2, IR_PURE | IR_COMMUTES)                                                          \
  X(NOT, "not", 1, IR_PURE)                                                                        \
  /* The last operand is a 32-bit count, taken modulo the width. */                                \
  X(SHIFT_LEFT, "shift_left", 2, IR_PURE)                                                          \
  X(SHIFT_RIGHT_SIGNED, "shift_right_signed", 2, IR_PURE)                                          \
  X(SHIFT_RIGHT_UNSIGNED, "shift_right_unsigned", 2, IR_PURE)                                      \
  /* The low half of (high : low) >> count. A rotation has high = low. */                          \
  X(FUNNEL_SHIFT_RIGHT, "funnel_shift_right", 3, IR_PURE)                                          \
  /* A count of zero's zeros is the width. */                                                      \
  X(COUNT_LEADING_ZEROS, "count_leading_zeros", 1, IR_PURE)                                        \
  X(COUNT_TRAILING_ZEROS, "count_trailing_zeros", 1, IR_PURE)                                      \
  X(COUNT_ONES, "count_ones", 1, IR_PURE)                                                          \
  X(REVERSE_BITS, "reverse_bits", 1, IR_PURE)                                                      \
  X(REVERSE_BYTES, "reverse_bytes", 1, IR_PURE)                                                    \
                                                                                                   \
  /* A 1-bit result; `index` is an ir_relation. Equality is tested as unsigned. */                 \
  X(COMPARE_SIGNED, "compare_signed", 2, IR_PURE)                                                  \
  X(COMPARE_UNSIGNED, "compare_unsigned", 2, IR_PURE)                                              \
  X(COMPARE_FLOAT, "compare_float", 2, IR_PURE | IR_FLOAT)                                         \
  /* A 1-bit condition, the value if true, the value if false. */                                  \
  X(SELECT, "select", 3, IR_PURE)                                                                  \
                                                                                                   \
  /* To 8 bits or more. */                                                                         \
  X(TRUNCATE, "truncate", 1, IR_PURE)                                                              \
  X(ZERO_EXTEND, "zero_extend", 1, IR_PURE)                                                        \
  X(SIGN_EXTEND, "sign_extend", 1, IR_PURE)                                                        \
  /* 64 bits from a low and a high 32, and the high 32 of 64. */                                   \
  X(PACK, "pack", 2, IR_PURE)                                                                      \
  X(HIGH_HALF, "high_half", 1, IR_PURE)                                                            \
  /* Toward zero. A 32-bit result saturates, with NaN as 0; other widths give some value. */       \
  X(FLOAT_TO_SIGNED, "float_to_signed", 1, IR_PURE | IR_FLOAT)                                     \
  X(FLOAT_TO_UNSIGNED, "float_to_unsigned", 1, IR_PURE | IR_FLOAT)                                 \
  X(SIGNED_TO_FLOAT, "signed_to_float", 1, IR_PURE)                                                \
  X(UNSIGNED_TO_FLOAT, "unsigned_to_float", 1, IR_PURE)                                            \
  X(FLOAT_CONVERT, "float_convert", 1, IR_PURE | IR_FLOAT)                                         \
                                                                                                   \
  /* Floats round to nearest even and keep denormals. a - b is a + -b. */                          \
  X(FLOAT_ADD, "float_add", 2, IR_PURE | IR_FLOAT | IR_COMMUTES)                                   \
  X(FLOAT_MULTIPLY, "float_multiply", 2, IR_PURE | IR_FLOAT | IR_COMMUTES)                         \
  X(FUSED_MULTIPLY_ADD, "fused_multiply_add", 3, IR_PURE | IR_FLOAT | IR_COMMUTES)                 \
  /* Correctly rounded, unless flagged IR_RELAXED or IR_APPROXIMATE. */                            \
  X(FLOAT_DIVIDE, "float_divide", 2, IR_PURE | IR_FLOAT)                                           \
  X(SQUARE_ROOT, "square_root", 1, IR_PURE | IR_FLOAT)                                             \
  X(FLOAT_NEGATE, "float_negate", 1, IR_PURE | IR_FLOAT)                                           \
  X(FLOAT_ABSOLUTE, "float_absolute", 1, IR_PURE | IR_FLOAT)                                       \
  /* Of a NaN and a number, the number. */                                                         \
  X(FLOAT_MINIMUM, "float_minimum", 2, IR_PURE | IR_FLOAT | IR_COMMUTES)                           \
  X(FLOAT_MAXIMUM, "float_maximum", 2, IR_PURE | IR_FLOAT | IR_COMMUTES)                           \
  X(ROUND_DOWN, "round_down", 1, IR_PURE | IR_FLOAT)                                               \
  X(ROUND_UP, "round_up", 1, IR_PURE | IR_FLOAT)                                                   \
  X(ROUND_TO_ZERO, "round_to_zero", 1, IR_PURE | IR_FLOAT)                                         \
  X(ROUND_TO_EVEN, "round_to_even", 1, IR_PURE | IR_FLOAT)                                         \
  /* C's ldexp and frexp. Exponents are 32 bits; that of 0, infinity and NaN is 0. */              \
  X(SCALE, "scale", 2, IR_PURE)                                                                    \
  X(MANTISSA, "mantissa", 1, IR_PURE | IR_FLOAT)                                                   \
  X(EXPONENT, "exponent", 1, IR_PURE | IR_FLOAT)                                                   \
  /* The hardware's own estimates, which may flush denormals. Angles are in radians. */            \
  X(ESTIMATE_RECIPROCAL, "estimate_reciprocal", 1, IR_PURE | IR_FLOAT)                             \
  X(ESTIMATE_SQUARE_ROOT, "estimate_square_root", 1, IR_PURE | IR_FLOAT)                           \
  X(ESTIMATE_RECIPROCAL_ROOT, "estimate_reciprocal_root", 1, IR_PURE | IR_FLOAT)                   \
  X(ESTIMATE_EXP2, "estimate_exp2", 1, IR_PURE | IR_FLOAT)                                         \
  X(ESTIMATE_LOG2, "estimate_log2", 1, IR_PURE | IR_FLOAT)                                         \
  X(ESTIMATE_SINE, "estimate_sine", 1, IR_PURE | IR_FLOAT)                                         \
  X(ESTIMATE_COSINE, "estimate_cosine", 1, IR_PURE | IR_FLOAT)                                     \
                                                                                                   \
  /* Operand 0 is an address in `space`. The access is at that plus `offset`, which wraps as */    \
  /* the address does, and the sum is a multiple of `alignment`. A load gives `components` */      \
  /* values; a store takes its values as further operands. None is 1 bit wide. */                  \
  X(LOAD, "load", 1, IR_READS)                                                                     \
  X(STORE, "store", IR_VARIADIC, IR_EFFECT)                                                        \
  /* Address, value and, to compare and exchange, the expected value; `index` is an ir_atomic. */  \
  /* Gives the old value. It is relaxed, with device scope: fences add the ordering. */            \
  X(ATOMIC, "atomic", IR_VARIADIC, IR_READS | IR_EFFECT | IR_PER_LANE)                             \
  /* `index` is a set of ir_fence. A barrier also fences. */                                       \
  X(FENCE, "fence", 0, IR_READS | IR_EFFECT)                                                       \
  X(BARRIER, "barrier", 0, IR_READS | IR_EFFECT | IR_CONVERGENT)                                   \
  /* An address in space `index` as one in `space`; one of the two is generic. Keeps null. */      \
  X(CAST_SPACE, "cast_space", 1, IR_PURE)                                                          \
                                                                                                   \
  /* Cross-lane operations work in clusters of `cluster` lanes; docs/intrinsics.md defines them.   \
   */                                                                                              \
  /* The bridge leaves `cluster` 0, and lowering sets it to the kernel's thread width. */          \
  /* Sources; `region` holds the parameters. */                                                    \
  X(REGION, "region", IR_VARIADIC, IR_CONVERGENT | IR_PER_LANE)                                    \
  /* A 32-bit index, then sources. */                                                              \
  X(GATHER, "rgather", IR_VARIADIC, IR_CONVERGENT | IR_PER_LANE)                                   \
  /* 1 bit from 1 bit. Uniform where a cluster is the whole hardware thread. */                    \
  X(VOTE_ANY, "vote_any", 1, IR_CONVERGENT)                                                        \
  X(VOTE_ALL, "vote_all", 1, IR_CONVERGENT)                                                        \
  /* The address in `space` is that of the cluster's first lane. */                                \
  X(BLOCK_READ, "obread", 1, IR_CONVERGENT | IR_PER_LANE | IR_READS)                               \
  X(BLOCK_WRITE, "obwrite", 2, IR_CONVERGENT | IR_EFFECT)                                          \
  /* Asks for a thread width of `index`. Lowering removes it. */                                   \
  X(FORCE_WIDTH, "force_width", 0, IR_EFFECT)                                                      \
                                                                                                   \
  /* A sub-group is the hardware thread or wave, and LANE_ID the place in it. A vote over it has   \
   */                                                                                              \
  /* IR_WHOLE_SUB_GROUP as its `cluster`. Lowering makes that, and this, the sub-group's width. */ \
  X(SUB_GROUP_WIDTH, "sub_group_width", 0, IR_PURE)                                                \
  /* A uniform 64-bit mask of the active lanes in which the 1-bit operand is true. */              \
  X(BALLOT, "ballot", 1, IR_CONVERGENT)                                                            \
  /* Operand 0 in the lane that a 32-bit operand 1 names: some value if that is inactive or */     \
  /* absent. Uniform if operand 1 is. Every selector takes this and the next at 32 bits. */        \
  X(SHUFFLE, "shuffle", 2, IR_CONVERGENT)                                                          \
  /* The operand in the first active lane. Uniform. */                                             \
  X(READ_FIRST, "read_first", 1, IR_CONVERGENT)                                                    \
  /* Combines the operand over all lanes (uniform), those up to this one, or those before it. */   \
  /* `index` is the opcode: an add, multiply, minimum, maximum, and, or or xor, of integers or */  \
  /* floats. The active lanes are the first ones. Lowering expands what a target does not list. */ \
  X(REDUCE, "reduce", 1, IR_CONVERGENT)                                                            \
  X(SCAN_INCLUSIVE, "scan_inclusive", 1, IR_CONVERGENT | IR_PER_LANE)                              \
  X(SCAN_EXCLUSIVE, "scan_exclusive", 1, IR_CONVERGENT | IR_PER_LANE)                              \
  /* The target's instruction `index`, with its controls in `offset`. It takes and gives dwords,   \
   */                                                                                              \
  /* and has no effect but its `components` results. */                                            \
  X(NATIVE, "native", IR_VARIADIC, IR_CONVERGENT | IR_PER_LANE)                                    \
                                                                                                   \
  /* OpenCL's image functions; `image` describes the access. Images and samplers are 64 bits. */   \
  /* By lowering, each is a kernel's parameter, or for a sampler a constant with the bits of an */ \
  /* OpenCL literal. Coordinates are 32 bits, as many as ir_coordinate_count, with an array's */   \
  /* layer last. A texel is 4 components of 32 bits. */                                            \
  /* Image, sampler, coordinates. */                                                               \
  X(IMAGE_SAMPLE, "image_sample", IR_VARIADIC, IR_READS | IR_PER_LANE)                             \
  /* Image, integer coordinates. */                                                                \
  X(IMAGE_READ, "image_read", IR_VARIADIC, IR_READS | IR_PER_LANE)                                 \
  /* Image, integer coordinates, texel. */                                                         \
  X(IMAGE_WRITE, "image_write", IR_VARIADIC, IR_EFFECT)                                            \
  /* 32 bits; `index` is an ir_image_query. Of `image`, only the kind is set. */                   \
  X(IMAGE_QUERY, "image_query", 1, IR_PURE)                                                        \
                                                                                                   \
  /* Prints the module's format `index`. The operands are the components of its arguments, bar */  \
  /* strings. Gives a 32-bit 0, or -1 if the buffer is full. Lowering makes it stores. */          \
  X(PRINTF, "printf", IR_VARIADIC, IR_READS | IR_EFFECT | IR_PER_LANE)                             \
  /* The global address of the launch's printf buffer. */                                          \
  X(PRINTF_BUFFER, "printf_buffer", 0, IR_PURE)                                                    \
                                                                                                   \
  /* Component `index` of a tuple. Nothing else uses a value of several components. */             \
  X(EXTRACT, "extract", 1, IR_PURE)                                                                \
  /* One operand for each predecessor, in their order. Phis come first in a block. */              \
  X(PHI, "phi", IR_VARIADIC, 0)                                                                    \
  /* Variable `index`, for a pass that leaves SSA until it calls ir_build_ssa. */                  \
  X(READ_VARIABLE, "read_variable", 0, 0)                                                          \
  X(WRITE_VARIABLE, "write_variable", 1, IR_EFFECT)                                                \
  /* Calls `callee`. Results may differ in width, so they are taken with `extract` even when */    \
  /* there is one; the call's own width is 0. */                                                   \
  X(CALL, "call", IR_VARIADIC, IR_READS | IR_EFFECT | IR_CONVERGENT | IR_PER_LANE)                 \
                                                                                                   \
  X(JUMP, "jump", 0, IR_EFFECT | IR_TERMINATOR)                                                    \
  /* To successor 0 if the 1-bit operand is true. The two successors differ. */                    \
  X(BRANCH, "branch", 1, IR_EFFECT | IR_TERMINATOR)                                                \
  X(RETURN, "return", IR_VARIADIC, IR_EFFECT | IR_TERMINATOR)                                      \
  X(UNREACHABLE, "unreachable", 0, IR_EFFECT | IR_TERMINATOR)

enum ir_opcode {
#define IR_ENUMERATOR(enumerator, name, operand_count, properties) IR_##enumerator,
  IR_OPCODES(IR_ENUMERATOR)
#undef IR_ENUMERATOR
      IR_OPCODE_COUNT
};

struct ir_opcode_description {
  const char *name;
  uint8_t operand_count;
  uint16_t properties;
};

extern const struct ir_opcode_description ir_opcodes[IR_OPCODE_COUNT];

// The outcomes for which a comparison is true. Only floats can be unordered.
enum ir_relation {
  IR_LESS = 1,
  IR_EQUAL = 2,
  IR_GREATER = 4,
  IR_UNORDERED = 8,
  IR_LESS_OR_EQUAL = IR_LESS | IR_EQUAL,
  IR_NOT_EQUAL = IR_LESS | IR_GREATER,
  IR_GREATER_OR_EQUAL = IR_GREATER | IR_EQUAL,
  IR_ORDERED = IR_LESS | IR_EQUAL | IR_GREATER,
};

// The relation with its operands exchanged.
static inline unsigned ir_mirror_relation(unsigned relation) {
  return (relation & (IR_EQUAL | IR_UNORDERED)) | (relation & IR_LESS ? IR_GREATER : 0) |
         (relation & IR_GREATER ? IR_LESS : 0);
}

static inline unsigned ir_invert_relation(enum ir_opcode compare, unsigned relation) {
  return relation ^ (compare == IR_COMPARE_FLOAT ? IR_ORDERED | IR_UNORDERED : IR_ORDERED);
}

enum ir_atomic {
  IR_ATOMIC_ADD,
  IR_ATOMIC_SUBTRACT,
  IR_ATOMIC_AND,
  IR_ATOMIC_OR,
  IR_ATOMIC_XOR,
  IR_ATOMIC_MINIMUM_SIGNED,
  IR_ATOMIC_MINIMUM_UNSIGNED,
  IR_ATOMIC_MAXIMUM_SIGNED,
  IR_ATOMIC_MAXIMUM_UNSIGNED,
  IR_ATOMIC_EXCHANGE,
  IR_ATOMIC_COMPARE_EXCHANGE,
  IR_ATOMIC_COUNT,
};

enum { IR_WHOLE_SUB_GROUP = 128 };

enum ir_image_kind {
  IR_IMAGE_1D,
  IR_IMAGE_1D_BUFFER,
  IR_IMAGE_1D_ARRAY,
  IR_IMAGE_2D,
  IR_IMAGE_2D_ARRAY,
  IR_IMAGE_3D,
  IR_IMAGE_KIND_COUNT,
};

static inline unsigned ir_coordinate_count(enum ir_image_kind kind) {
  return kind <= IR_IMAGE_1D_BUFFER ? 1 : kind <= IR_IMAGE_2D ? 2 : 3;
}

static inline bool ir_is_image_array(enum ir_image_kind kind) {
  return kind == IR_IMAGE_1D_ARRAY || kind == IR_IMAGE_2D_ARRAY;
}

// The bits of an OpenCL sampler literal.
enum {
  IR_SAMPLER_NORMALIZED = 1,
  IR_SAMPLER_ADDRESSING = 0xe, // a field
  IR_SAMPLER_BORDER = 4,       // the value there for CLK_ADDRESS_CLAMP
  IR_SAMPLER_LINEAR = 0x20,
};

enum ir_texel { IR_TEXEL_FLOAT, IR_TEXEL_SIGNED, IR_TEXEL_UNSIGNED, IR_TEXEL_COUNT };

// A channel type or order is OpenCL's CLK_ number.
enum ir_image_query {
  IR_QUERY_WIDTH,
  IR_QUERY_HEIGHT,
  IR_QUERY_DEPTH,
  IR_QUERY_ARRAY_SIZE,
  IR_QUERY_CHANNEL_TYPE,
  IR_QUERY_CHANNEL_ORDER,
  IR_QUERY_COUNT,
};

// What a fence orders. Its scope is the work-group unless it says the device.
enum ir_fence {
  IR_FENCE_LOCAL = 1,
  IR_FENCE_GLOBAL = 2,
  IR_FENCE_IMAGE = 4,
  IR_FENCE_DEVICE = 8,
};

#endif
