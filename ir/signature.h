// The attributes and operand widths that each operation takes, and the words for them in text.
#ifndef IR_SIGNATURE_H
#define IR_SIGNATURE_H

#include "ir/ir.h"

enum ir_attribute {
  IR_HAS_INDEX = 1 << 0,
  IR_HAS_OFFSET = 1 << 1,
  IR_HAS_ALIGNMENT = 1 << 2,
  IR_HAS_SPACE = 1 << 3,
  IR_HAS_CLUSTER = 1 << 4,
  IR_HAS_OBJECT = 1 << 5,
  IR_HAS_CALLEE = 1 << 6,
  IR_HAS_REGION = 1 << 7,
  IR_HAS_IMAGE = 1 << 8,
};

// A set of ir_attribute.
unsigned ir_attributes_of(enum ir_opcode opcode);
// The width that the instruction's own width and attributes demand of an operand, or 0 for none.
unsigned ir_operand_bits(const struct ir_value *value, uint32_t index);
// The result's width where the operation and its attributes fix it (0 for no result), else -1.
int ir_fixed_bits(const struct ir_value *value);

// Names for the numbers from 0 up. A number may have none.
struct ir_words {
  const char *const *names;
  uint32_t count;
};

extern const struct ir_words ir_space_words;
extern const struct ir_words ir_flag_words; // by bit number
extern const struct ir_words ir_argument_words;
extern const struct ir_words ir_image_kind_words;
extern const struct ir_words ir_image_use_words;
extern const struct ir_words ir_texel_words;
// The names for an operation's `index`; empty where it is a plain number.
struct ir_words ir_index_words(enum ir_opcode opcode);

static inline const char *ir_word(struct ir_words words, uint32_t number) {
  return number < words.count ? words.names[number] : NULL;
}

#endif
