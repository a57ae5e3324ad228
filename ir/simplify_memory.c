// Rules for loads and stores. The constant part of an address moves into the access's offset, also
// from under a scaled index, so that neighbouring accesses come to share one base.
#include "ir/simplify_rules.h"

enum { DEEPEST_ADDEND = 6, MOST_SEARCHED_RELOCATIONS = 64 };

// The constant that `value` adds to the rest of itself.
static uint64_t find_addend(const struct ir_value *value, unsigned flag, unsigned depth) {
  if (ir_is_constant(value)) {
    return ir_widen_constant(value, flag);
  }
  if (depth == 0) {
    return 0;
  }
  if (ir_flag_under(value)) {
    return find_addend(ir_operand(value, 0), ir_flag_under(value), depth - 1);
  }
  if ((value->flags & flag) != flag) {
    return 0;
  }
  struct ir_value *inner;
  uint64_t count;
  // Adding two terms in 64 bits would cost more than the offset saves.
  if (value->opcode == IR_ADD &&
      (flag != IR_NO_SIGNED_WRAP || ir_is_constant(ir_operand(value, 1)))) {
    return find_addend(ir_operand(value, 0), flag, depth - 1) +
           find_addend(ir_operand(value, 1), flag, depth - 1);
  }
  if (ir_match_constant(value, IR_SHIFT_LEFT, &inner, &count)) {
    return find_addend(inner, flag, depth - 1) << count;
  }
  if (ir_match_constant(value, IR_MULTIPLY, &inner, &count)) {
    return find_addend(inner, flag, depth - 1) * ir_widen_constant(ir_operand(value, 1), flag);
  }
  return 0;
}

// `value` less what find_addend finds. Dropping terms keeps an unsigned sum from wrapping, but not
// a signed one, so that is rebuilt at the address's width.
static struct ir_value *drop_addend(const struct ir_rewrite *rewrite, struct ir_value *value,
                                    unsigned flag, unsigned depth) {
  unsigned bits = flag == IR_NO_SIGNED_WRAP ? 64 : value->bits;
  if (ir_is_constant(value)) {
    return ir_integer(rewrite->builder, bits, 0);
  }
  if (!find_addend(value, flag, depth)) {
    return value->bits == bits ? value : ir_make_unary(rewrite, IR_SIGN_EXTEND, bits, value);
  }
  if (ir_is_extension(value)) {
    value = drop_addend(rewrite, ir_operand(value, 0), ir_flag_under(value), depth - 1);
    return value->bits == bits ? value : ir_make_unary(rewrite, IR_ZERO_EXTEND, bits, value);
  }
  struct ir_value *left = drop_addend(rewrite, ir_operand(value, 0), flag, depth - 1);
  struct ir_value *right = ir_operand(value, 1);
  if (value->opcode == IR_ADD) {
    right = drop_addend(rewrite, right, flag, depth - 1);
  } else if (value->opcode == IR_MULTIPLY) {
    right = ir_integer(rewrite->builder, bits, ir_widen_constant(right, flag));
  } else {
    right = ir_make_count(rewrite, right->attributes.constant % value->bits);
  }
  return ir_make(rewrite, &(struct ir_value){.opcode = value->opcode,
                                             .bits = bits,
                                             .flags = flag & IR_NO_UNSIGNED_WRAP,
                                             IR_OPERANDS(left, right)});
}

static struct ir_value *read_address(const struct ir_rewrite *rewrite,
                                     const struct ir_relocation *relocation) {
  struct ir_value *address =
      ir_make(rewrite, &(struct ir_value){.opcode = IR_OBJECT_ADDRESS,
                                          .bits = 64,
                                          .attributes.object = relocation->target});
  return ir_try_binary(rewrite, IR_ADD, address, ir_make_constant(rewrite, relocation->addend));
}

// Component `index` of a load from a constant object, or NULL.
static struct ir_value *read_constant(const struct ir_rewrite *rewrite, const struct ir_value *load,
                                      unsigned index) {
  const struct ir_value *address = ir_operand(load, 0);
  if (address->opcode != IR_OBJECT_ADDRESS || load->flags & IR_VOLATILE) {
    return NULL;
  }
  const struct ir_object *object = address->attributes.object;
  unsigned size = load->bits / 8;
  uint64_t offset = (uint64_t)load->attributes.offset + (uint64_t)index * size;
  if (object->space != IR_SPACE_CONSTANT || offset >= object->size ||
      object->size - offset < size || object->relocations.count > MOST_SEARCHED_RELOCATIONS) {
    return NULL;
  }
  VECTOR_EACH (relocation, &object->relocations) {
    if (relocation->offset < offset + size && offset < relocation->offset + sizeof(uint64_t)) {
      bool is_whole = relocation->offset == offset && load->bits == 64 &&
                      ir_address_bits(relocation->target->space) == 64;
      return is_whole ? read_address(rewrite, relocation) : NULL;
    }
  }
  uint64_t constant = 0;
  for (unsigned byte = 0; object->bytes && byte < size; byte++) {
    constant |= (uint64_t)object->bytes[offset + byte] << 8 * byte;
  }
  return ir_make_constant(rewrite, constant);
}

static struct ir_value *move_access(const struct ir_rewrite *rewrite, struct ir_value *base,
                                    uint64_t addend) {
  struct ir_value *operands[1 + IR_MOST_COMPONENTS] = {base};
  struct ir_value model = *rewrite->model;
  for (uint32_t index = 1; index < model.operand_count; index++) {
    operands[index] = model.operands[index];
  }
  model.operands = operands;
  model.attributes.offset = sign_extend((uint64_t)model.attributes.offset + addend, base->bits);
  return ir_make(rewrite, &model);
}

struct ir_value *ir_simplify_access(const struct ir_rewrite *rewrite) {
  struct ir_value *address = rewrite->left;
  if (address->opcode == IR_ADD) {
    // Rebuilding more than the sum may take arithmetic that the target lacks.
    unsigned depth = rewrite->builder->function->awaits_lowering ? DEEPEST_ADDEND : 1;
    uint64_t addend = find_addend(address, 0, depth);
    if (addend & low_bits(address->bits)) {
      return move_access(rewrite, drop_addend(rewrite, address, 0, depth), addend);
    }
  }
  bool is_scalar_load = rewrite->opcode == IR_LOAD && rewrite->model->components <= 1;
  return is_scalar_load ? read_constant(rewrite, rewrite->model, 0) : NULL;
}

struct ir_value *ir_simplify_extract(const struct ir_rewrite *rewrite) {
  return rewrite->left->opcode == IR_LOAD
             ? read_constant(rewrite, rewrite->left, rewrite->model->attributes.index)
             : NULL;
}
