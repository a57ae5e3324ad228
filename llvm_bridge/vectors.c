// Operations that rearrange the parts of vectors and aggregates.
#include "llvm_bridge/translator.h"

struct ir_value *bridge_choose(struct ir_builder *builder, struct ir_value *const *parts,
                               uint32_t count, struct ir_value *index) {
  if (ir_is_constant(index)) {
    return parts[index->attributes.constant < count ? index->attributes.constant : 0];
  }
  index = ir_resize(builder, IR_ZERO_EXTEND, 32, index);
  struct ir_value *chosen = parts[0];
  for (uint32_t part = 1; part < count; part++) {
    chosen = ir_select(builder, bridge_is_equal(builder, index, part), parts[part], chosen);
  }
  return chosen;
}

static struct bridge_value *copy_parts(struct bridge_translator *translator,
                                       struct ir_value *const *parts, uint32_t count) {
  struct bridge_value *copy = bridge_new_value(translator, count);
  memcpy(copy->parts, parts, count * sizeof *parts);
  return copy;
}

static struct bridge_value *insert_element(struct bridge_translator *translator,
                                           LLVMValueRef operation) {
  struct ir_builder *builder = &translator->builder;
  struct bridge_value *vector = bridge_operand(translator, operation, 0);
  struct ir_value *element = bridge_operand(translator, operation, 1)->parts[0];
  struct ir_value *index =
      ir_resize(builder, IR_ZERO_EXTEND, 32, bridge_operand(translator, operation, 2)->parts[0]);
  struct bridge_value *result = copy_parts(translator, vector->parts, vector->count);
  for (uint32_t part = 0; part < result->count; part++) {
    if (!ir_is_constant(index)) {
      result->parts[part] =
          ir_select(builder, bridge_is_equal(builder, index, part), element, vector->parts[part]);
    } else if (index->attributes.constant == part) {
      result->parts[part] = element;
    }
  }
  return result;
}

static struct bridge_value *shuffle(struct bridge_translator *translator, LLVMValueRef operation) {
  struct bridge_value *left = bridge_operand(translator, operation, 0);
  struct bridge_value *right = bridge_operand(translator, operation, 1);
  struct bridge_value *result = bridge_new_value(translator, LLVMGetNumMaskElements(operation));
  for (uint32_t part = 0; part < result->count; part++) {
    int index = LLVMGetMaskValue(operation, part);
    if (index == LLVMGetUndefMaskElem()) {
      result->parts[part] = ir_undefined(translator->builder.function, left->parts[0]->bits);
    } else {
      result->parts[part] =
          (uint32_t)index < left->count ? left->parts[index] : right->parts[index - left->count];
    }
  }
  return result;
}

// The first part of the member that `extractvalue` or `insertvalue` names.
static uint32_t first_part(struct bridge_translator *translator, LLVMValueRef operation) {
  LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(operation, 0));
  uint32_t part = 0;
  for (unsigned level = 0; level < LLVMGetNumIndices(operation); level++) {
    unsigned index = LLVMGetIndices(operation)[level];
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind) {
      for (unsigned field = 0; field < index; field++) {
        part += bridge_layout(translator, LLVMStructGetTypeAtIndex(type, field))->count;
      }
      type = LLVMStructGetTypeAtIndex(type, index);
    } else {
      type = LLVMGetElementType(type);
      part += index * bridge_layout(translator, type)->count;
    }
  }
  return part;
}

static struct ir_value *shift_by(struct ir_builder *builder, enum ir_opcode opcode,
                                 struct ir_value *value, unsigned count) {
  return count ? ir_binary_constant(builder, opcode, value, count) : value;
}

// Bits from `start` of `value`, with others above them, in at most 32 bits where `count` allows.
static struct ir_value *take_bits(struct ir_builder *builder, struct ir_value *value,
                                  unsigned start, unsigned count) {
  if (value->bits == 64 && start / 32 == (start + count - 1) / 32) {
    value = ir_convert(builder, start < 32 ? IR_TRUNCATE : IR_HIGH_HALF, 32, value);
    start %= 32;
  }
  return shift_by(builder, IR_SHIFT_RIGHT_UNSIGNED, value, start);
}

// `count` bits from `start` of the parts, each `width` wide, laid end to end.
static struct ir_value *gather_bits(struct ir_builder *builder, struct ir_value *const *parts,
                                    unsigned width, uint32_t start, unsigned count) {
  if (count == 64 && width < 64) {
    struct ir_value *low = gather_bits(builder, parts, width, start, 32);
    return ir_pack(builder, low, gather_bits(builder, parts, width, start + 32, 32));
  }
  struct ir_value *result = NULL;
  for (unsigned done = 0; done < count;) {
    unsigned within = (start + done) % width;
    unsigned length = MIN(count - done, width - within);
    struct ir_value *bits = take_bits(builder, parts[(start + done) / width], within, length);
    if (length == count) {
      return bridge_narrow(builder, bits, count);
    }
    bits = shift_by(builder, IR_SHIFT_LEFT,
                    ir_resize(builder, IR_ZERO_EXTEND, count > 32 ? 64 : 32, bits), done);
    result = result ? ir_binary(builder, IR_OR, result, bits) : bits;
    done += length;
  }
  return bridge_narrow(builder, result, count);
}

static struct bridge_value *cast_bits(struct bridge_translator *translator, LLVMValueRef cast) {
  unsigned from = bridge_width(translator, LLVMGetOperand(cast, 0));
  unsigned to = bridge_width(translator, cast);
  struct bridge_value *value = bridge_operand(translator, cast, 0);
  if (from == to) {
    return value;
  }
  struct bridge_value *result = bridge_new_value(translator, value->count * from / to);
  for (uint32_t part = 0; part < result->count; part++) {
    result->parts[part] = gather_bits(&translator->builder, value->parts, from, part * to, to);
  }
  return result;
}

struct bridge_value *bridge_translate_rearrangement(struct bridge_translator *translator,
                                                    LLVMValueRef operation, LLVMOpcode opcode) {
  switch (opcode) {
  case LLVMBitCast:
    return cast_bits(translator, operation);
  case LLVMFreeze:
    return bridge_operand(translator, operation, 0);
  case LLVMInsertElement:
    return insert_element(translator, operation);
  case LLVMShuffleVector:
    return shuffle(translator, operation);
  case LLVMExtractElement: {
    struct bridge_value *vector = bridge_operand(translator, operation, 0);
    struct ir_value *index = bridge_operand(translator, operation, 1)->parts[0];
    return bridge_scalar_value(
        translator, bridge_choose(&translator->builder, vector->parts, vector->count, index));
  }
  case LLVMExtractValue:
    return copy_parts(translator,
                      bridge_operand(translator, operation, 0)->parts +
                          first_part(translator, operation),
                      bridge_layout(translator, LLVMTypeOf(operation))->count);
  case LLVMInsertValue: {
    struct bridge_value *whole = bridge_operand(translator, operation, 0);
    struct bridge_value *member = bridge_operand(translator, operation, 1);
    struct bridge_value *result = copy_parts(translator, whole->parts, whole->count);
    memcpy(result->parts + first_part(translator, operation), member->parts,
           member->count * sizeof(struct ir_value *));
    return result;
  }
  default:
    return NULL;
  }
}
