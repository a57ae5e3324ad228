#include "ir/signature.h"

static const char *const spaces[IR_SPACE_COUNT] = {"global", "constant", "local", "private",
                                                   "generic"};

static const char *const flags[] = {
    "no_signed_wrap", "no_unsigned_wrap", "contract",    "no_nans",
    "no_infinities",  "no_signed_zeros",  "reassociate", "relaxed",
    "approximate",    "volatile",         "invariant",   "signed_24",
    "unsigned_24",    "indivisible",      "copies",      "declares"};

static const char *const arguments[] = {"value", "pointer", "image", "sampler"};

static const char *const relations[] = {"never",
                                        "less",
                                        "equal",
                                        "less_or_equal",
                                        "greater",
                                        "not_equal",
                                        "greater_or_equal",
                                        "ordered",
                                        "unordered",
                                        "unordered_or_less",
                                        "unordered_or_equal",
                                        "unordered_or_less_or_equal",
                                        "unordered_or_greater",
                                        "unordered_or_not_equal",
                                        "unordered_or_greater_or_equal",
                                        "always"};

static const char *const atomics[IR_ATOMIC_COUNT] = {
    [IR_ATOMIC_ADD] = "add",
    [IR_ATOMIC_SUBTRACT] = "subtract",
    [IR_ATOMIC_AND] = "and",
    [IR_ATOMIC_OR] = "or",
    [IR_ATOMIC_XOR] = "xor",
    [IR_ATOMIC_MINIMUM_SIGNED] = "minimum_signed",
    [IR_ATOMIC_MINIMUM_UNSIGNED] = "minimum_unsigned",
    [IR_ATOMIC_MAXIMUM_SIGNED] = "maximum_signed",
    [IR_ATOMIC_MAXIMUM_UNSIGNED] = "maximum_unsigned",
    [IR_ATOMIC_EXCHANGE] = "exchange",
    [IR_ATOMIC_COMPARE_EXCHANGE] = "compare_exchange",
};

static const char *const source_spaces[IR_SPACE_COUNT] = {
    "from_global", "from_constant", "from_local", "from_private", "from_generic"};

static const char *const image_kinds[IR_IMAGE_KIND_COUNT] = {
    "image1d", "image1d_buffer", "image1d_array", "image2d", "image2d_array", "image3d"};

static const char *const image_uses[] = {"read_only", "write_only", "read_write"};

static const char *const texels[IR_TEXEL_COUNT] = {"float", "signed", "unsigned"};

static const char *const queries[IR_QUERY_COUNT] = {"width",      "height",       "depth",
                                                    "array_size", "channel_type", "channel_order"};

static const char *const combinations[] = {
    [IR_ADD] = "add",
    [IR_MULTIPLY] = "multiply",
    [IR_MINIMUM_SIGNED] = "minimum_signed",
    [IR_MINIMUM_UNSIGNED] = "minimum_unsigned",
    [IR_MAXIMUM_SIGNED] = "maximum_signed",
    [IR_MAXIMUM_UNSIGNED] = "maximum_unsigned",
    [IR_AND] = "and",
    [IR_OR] = "or",
    [IR_XOR] = "xor",
    [IR_FLOAT_ADD] = "float_add",
    [IR_FLOAT_MULTIPLY] = "float_multiply",
    [IR_FLOAT_MINIMUM] = "float_minimum",
    [IR_FLOAT_MAXIMUM] = "float_maximum",
};

#define WORDS(array) {.names = (array), .count = ARRAY_LENGTH(array)}

const struct ir_words ir_space_words = WORDS(spaces);
const struct ir_words ir_flag_words = WORDS(flags);
const struct ir_words ir_argument_words = WORDS(arguments);
const struct ir_words ir_image_kind_words = WORDS(image_kinds);
const struct ir_words ir_image_use_words = WORDS(image_uses);
const struct ir_words ir_texel_words = WORDS(texels);

struct ir_words ir_index_words(enum ir_opcode opcode) {
  switch (opcode) {
  case IR_COMPARE_SIGNED:
  case IR_COMPARE_UNSIGNED:
  case IR_COMPARE_FLOAT:
    return (struct ir_words)WORDS(relations);
  case IR_ATOMIC:
    return (struct ir_words)WORDS(atomics);
  case IR_CAST_SPACE:
    return (struct ir_words)WORDS(source_spaces);
  case IR_IMAGE_QUERY:
    return (struct ir_words)WORDS(queries);
  case IR_REDUCE:
  case IR_SCAN_INCLUSIVE:
  case IR_SCAN_EXCLUSIVE:
    return (struct ir_words)WORDS(combinations);
  default:
    return (struct ir_words){0};
  }
}

enum { ACCESS = IR_HAS_SPACE | IR_HAS_OFFSET | IR_HAS_ALIGNMENT };

static const uint16_t attributes[IR_OPCODE_COUNT] = {
    [IR_PARAMETER] = IR_HAS_INDEX | IR_HAS_OFFSET,
    [IR_OBJECT_ADDRESS] = IR_HAS_OBJECT,
    [IR_LOCAL_ID] = IR_HAS_INDEX,
    [IR_GROUP_ID] = IR_HAS_INDEX,
    [IR_LOCAL_SIZE] = IR_HAS_INDEX,
    [IR_ENQUEUED_LOCAL_SIZE] = IR_HAS_INDEX,
    [IR_GROUP_COUNT] = IR_HAS_INDEX,
    [IR_GLOBAL_SIZE] = IR_HAS_INDEX,
    [IR_GLOBAL_OFFSET] = IR_HAS_INDEX,
    [IR_COMPARE_SIGNED] = IR_HAS_INDEX,
    [IR_COMPARE_UNSIGNED] = IR_HAS_INDEX,
    [IR_COMPARE_FLOAT] = IR_HAS_INDEX,
    [IR_LOAD] = ACCESS,
    [IR_STORE] = ACCESS,
    [IR_ATOMIC] = ACCESS | IR_HAS_INDEX,
    [IR_FENCE] = IR_HAS_INDEX,
    [IR_BARRIER] = IR_HAS_INDEX,
    [IR_CAST_SPACE] = IR_HAS_INDEX | IR_HAS_SPACE,
    [IR_REGION] = IR_HAS_CLUSTER | IR_HAS_REGION,
    [IR_GATHER] = IR_HAS_CLUSTER,
    [IR_VOTE_ANY] = IR_HAS_CLUSTER,
    [IR_VOTE_ALL] = IR_HAS_CLUSTER,
    [IR_BLOCK_READ] = ACCESS | IR_HAS_CLUSTER,
    [IR_BLOCK_WRITE] = ACCESS | IR_HAS_CLUSTER,
    [IR_FORCE_WIDTH] = IR_HAS_INDEX,
    [IR_REDUCE] = IR_HAS_INDEX,
    [IR_SCAN_INCLUSIVE] = IR_HAS_INDEX,
    [IR_SCAN_EXCLUSIVE] = IR_HAS_INDEX,
    [IR_NATIVE] = IR_HAS_INDEX | IR_HAS_OFFSET,
    [IR_IMAGE_SAMPLE] = IR_HAS_IMAGE,
    [IR_IMAGE_READ] = IR_HAS_IMAGE,
    [IR_IMAGE_WRITE] = IR_HAS_IMAGE,
    [IR_IMAGE_QUERY] = IR_HAS_IMAGE | IR_HAS_INDEX,
    [IR_PRINTF] = IR_HAS_INDEX,
    [IR_EXTRACT] = IR_HAS_INDEX,
    [IR_READ_VARIABLE] = IR_HAS_INDEX,
    [IR_WRITE_VARIABLE] = IR_HAS_INDEX,
    [IR_CALL] = IR_HAS_CALLEE,
};

unsigned ir_attributes_of(enum ir_opcode opcode) {
  return attributes[opcode];
}

unsigned ir_operand_bits(const struct ir_value *value, uint32_t index) {
  switch (value->opcode) {
  case IR_MULTIPLY_WIDE_SIGNED:
  case IR_MULTIPLY_WIDE_UNSIGNED:
  case IR_PACK:
    return 32;
  case IR_HIGH_HALF:
    return 64;
  case IR_SHIFT_LEFT:
  case IR_SHIFT_RIGHT_SIGNED:
  case IR_SHIFT_RIGHT_UNSIGNED:
  case IR_FUNNEL_SHIFT_RIGHT:
  case IR_SCALE:
  case IR_SHUFFLE:
    return index + 1 == ir_opcodes[value->opcode].operand_count ? 32 : value->bits;
  case IR_GATHER:
    return index == 0 ? 32 : value->bits;
  case IR_SELECT:
  case IR_BRANCH:
  case IR_BALLOT:
    return index == 0 ? 1 : value->bits;
  case IR_IMAGE_SAMPLE:
    return index < 2 ? 64 : 32;
  case IR_IMAGE_READ:
  case IR_IMAGE_WRITE:
  case IR_IMAGE_QUERY:
    return index == 0 ? 64 : 32;
  case IR_LOAD:
  case IR_STORE:
  case IR_ATOMIC:
  case IR_BLOCK_READ:
  case IR_BLOCK_WRITE:
    return index == 0 ? ir_address_bits(value->attributes.space) : value->bits;
  case IR_CAST_SPACE:
    return ir_address_bits(value->attributes.index);
  case IR_COMPARE_SIGNED:
  case IR_COMPARE_UNSIGNED:
  case IR_COMPARE_FLOAT:
  case IR_TRUNCATE:
  case IR_ZERO_EXTEND:
  case IR_SIGN_EXTEND:
  case IR_FLOAT_TO_SIGNED:
  case IR_FLOAT_TO_UNSIGNED:
  case IR_SIGNED_TO_FLOAT:
  case IR_UNSIGNED_TO_FLOAT:
  case IR_FLOAT_CONVERT:
  case IR_EXPONENT:
  case IR_EXTRACT:
  case IR_PRINTF:
    return 0;
  default:
    return value->bits;
  }
}

int ir_fixed_bits(const struct ir_value *value) {
  switch (value->opcode) {
  case IR_STORE:
  case IR_FENCE:
  case IR_BARRIER:
  case IR_BLOCK_WRITE:
  case IR_FORCE_WIDTH:
  case IR_WRITE_VARIABLE:
  case IR_CALL:
  case IR_IMAGE_WRITE:
    return 0;
  case IR_COMPARE_SIGNED:
  case IR_COMPARE_UNSIGNED:
  case IR_COMPARE_FLOAT:
  case IR_VOTE_ANY:
  case IR_VOTE_ALL:
    return 1;
  case IR_LOCAL_ID:
  case IR_GROUP_ID:
  case IR_LOCAL_SIZE:
  case IR_ENQUEUED_LOCAL_SIZE:
  case IR_GROUP_COUNT:
  case IR_GLOBAL_SIZE:
  case IR_GLOBAL_OFFSET:
  case IR_WORK_DIMENSIONS:
  case IR_LANE_ID:
  case IR_HIGH_HALF:
  case IR_EXPONENT:
  case IR_SUB_GROUP_WIDTH:
  case IR_IMAGE_SAMPLE:
  case IR_IMAGE_READ:
  case IR_IMAGE_QUERY:
  case IR_PRINTF:
  case IR_NATIVE:
    return 32;
  case IR_MULTIPLY_WIDE_SIGNED:
  case IR_MULTIPLY_WIDE_UNSIGNED:
  case IR_PACK:
  case IR_BALLOT:
  case IR_PRINTF_BUFFER:
    return 64;
  case IR_OBJECT_ADDRESS:
    return value->attributes.object ? (int)ir_address_bits(value->attributes.object->space) : -1;
  case IR_CAST_SPACE:
    return (int)ir_address_bits(value->attributes.space);
  default:
    return ir_has_property(value, IR_TERMINATOR) ? 0 : -1;
  }
}
