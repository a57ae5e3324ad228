// Generic pointers whose space is not known until run time. The high half of one to local or
// private memory is a tag that no global address has, and an access branches on it. In a kernel
// that makes no calls, a space that it never casts from needs no path.
#include "ir/lower.h"
#include "ir/lower_expand.h"

static const enum ir_space tagged_spaces[] = {IR_SPACE_LOCAL, IR_SPACE_PRIVATE};

static struct ir_value *tag_of(struct ir_builder *builder, enum ir_space space) {
  return INTEGER(32, space == IR_SPACE_LOCAL ? IR_GENERIC_LOCAL_TAG : IR_GENERIC_PRIVATE_TAG);
}

struct ir_value *ir_expand_space_cast(struct ir_builder *builder, const struct ir_value *value) {
  if (value->opcode != IR_CAST_SPACE) {
    return NULL;
  }
  struct ir_value *address = ir_operand(value, 0);
  if (address->bits == value->bits) {
    return address;
  }
  struct ir_value *zero = INTEGER(32, 0);
  struct ir_value *null = INTEGER(32, IR_NARROW_NULL);
  if (value->bits == 32) {
    struct ir_value *is_null = COMPARE(UNSIGNED, IR_EQUAL, HIGH(address), zero);
    return SELECT(is_null, null, LOW(address));
  }
  struct ir_value *is_null = COMPARE(UNSIGNED, IR_EQUAL, address, null);
  struct ir_value *low = SELECT(is_null, zero, address);
  // An address below 0 borrows from the tag, so that adding to it leads back into the space.
  struct ir_value *high =
      BINARY(ADD, tag_of(builder, value->attributes.index), ir_sign_mask(builder, address));
  return PACK(low, SELECT(is_null, zero, high));
}

// Makes the access in one space, and gives its results to the phis where the paths join.
static void finish_path(struct ir_builder *builder, const struct ir_value *access,
                        enum ir_space space, struct ir_value *address, struct ir_value **phis) {
  address = ir_resize(builder, IR_ZERO_EXTEND, ir_address_bits(space), address);
  struct ir_value *copy = ir_insert(builder, access);
  copy->attributes.space = space;
  copy->attributes.offset = 0;
  copy->operands[0] = address;
  for (unsigned index = 0; access->bits != 0 && index < access->components; index++) {
    ir_add_phi_operand(builder->function, phis[index], ir_component(builder, copy, index));
  }
  ir_jump(builder, access->block);
}

static void dispatch(struct ir_builder *builder, struct ir_value *access, unsigned spaces,
                     struct map *tuples) {
  // Without its offset, the address may lie just outside its tag's range.
  struct ir_value *address = IMMEDIATE(ADD, ir_operand(access, 0), access->attributes.offset);
  struct ir_value *tag = HIGH(address);
  struct ir_block *join = ir_open_paths(builder, access);
  struct ir_value **phis = ARENA_ARRAY(tuples->arena, struct ir_value *, access->components);
  for (unsigned index = 0; access->bits != 0 && index < access->components; index++) {
    phis[index] = ir_phi(builder, join, access->bits);
  }
  for (size_t index = 0; index < ARRAY_LENGTH(tagged_spaces); index++) {
    enum ir_space space = tagged_spaces[index];
    if (spaces >> space & 1) {
      struct ir_builder path =
          ir_fork_path(builder, COMPARE(UNSIGNED, IR_EQUAL, tag, tag_of(builder, space)));
      finish_path(&path, access, space, address, phis);
    }
  }
  finish_path(builder, access, IR_SPACE_GLOBAL, address, phis);
  ir_replace_access(access, phis, tuples);
}

bool ir_lower_generic_accesses(struct ir_function *function, struct map *tuples) {
  ir_value_vector accesses = {0};
  bool is_alone = function->kernel && !function->kernel->callees.count;
  unsigned spaces = is_alone ? 0 : 1U << IR_SPACE_LOCAL | 1U << IR_SPACE_PRIVATE;
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (value->opcode == IR_CAST_SPACE) {
        spaces |= value->operands[0]->bits == 32 ? 1U << value->attributes.index : 0;
      } else if (value->attributes.space == IR_SPACE_GENERIC) {
        VECTOR_PUSH(tuples->arena, &accesses, value);
      }
    }
  }
  uint32_t block_count = function->blocks.count;
  while (accesses.count) {
    struct ir_value *access = VECTOR_POP(&accesses);
    // Blocks are never private.
    unsigned excluded = ir_has_property(access, IR_CONVERGENT) ? 1U << IR_SPACE_PRIVATE : 0;
    if (spaces & ~excluded) {
      struct ir_builder builder = ir_builder_before(function, access);
      dispatch(&builder, access, spaces & ~excluded, tuples);
    } else {
      access->attributes.space = IR_SPACE_GLOBAL;
    }
  }
  return function->blocks.count != block_count;
}
