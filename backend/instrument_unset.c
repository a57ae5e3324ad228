// Follows uninitialised bits, as MemorySanitizer does (Stepanov and Serebryany, 2015). A value that
// may have some gets a shadow of its own width, and an origin: the variable that they came from.
// Moving bits moves their shadows, so copying is no fault, and arithmetic spoils its whole result.
// Local and private memory have shadows in the simulator. Global memory counts as initialised, so
// what a store puts there must be, unless it is a block copy with its padding.
#include "backend/instrument.h"

#include "ir/lower.h"
#include "ir/opt_passes.h"

struct backend_shadow {
  bool may_be_unset;
  struct ir_value *bits; // a tuple for a load; one bit for a call
  struct ir_value *origin;
};

static bool may_be_unset(const struct backend_instrumenter *instrumenter,
                         const struct ir_value *value) {
  return value->block && instrumenter->shadows[value->id].may_be_unset;
}

static bool has_shadow_memory(enum ir_space space) {
  return space != IR_SPACE_GLOBAL && space != IR_SPACE_CONSTANT;
}

static bool can_become_unset(const struct backend_instrumenter *instrumenter,
                             const struct ir_value *value) {
  if (value->opcode == IR_LOAD || value->opcode == IR_BLOCK_READ || value->opcode == IR_ATOMIC) {
    return has_shadow_memory(value->attributes.space);
  }
  if (value->opcode != IR_CALL && ir_has_property(value, IR_READS | IR_EFFECT)) {
    return false;
  }
  for (uint32_t index = 0; index < value->operand_count; index++) {
    if (may_be_unset(instrumenter, ir_operand(value, index))) {
      return true;
    }
  }
  return false;
}

void backend_begin_shadows(struct backend_instrumenter *instrumenter) {
  struct ir_function *function = instrumenter->function;
  instrumenter->shadows =
      ARENA_ARRAY(&function->context->scratch, struct backend_shadow, function->value_count);
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    IR_EACH_BLOCK (block, function) {
      IR_EACH_INSTRUCTION (value, block) {
        if (!may_be_unset(instrumenter, value) && can_become_unset(instrumenter, value)) {
          has_changed = instrumenter->shadows[value->id].may_be_unset = true;
        }
      }
    }
  }
  IR_EACH_BLOCK (block, function) {
    IR_EACH_PHI (phi, block) {
      if (phi->id < instrumenter->value_count && may_be_unset(instrumenter, phi)) {
        struct ir_builder builder = ir_builder_before(function, phi);
        instrumenter->shadows[phi->id].bits = ir_phi(&builder, block, phi->bits);
        instrumenter->shadows[phi->id].origin = ir_phi(&builder, block, 32);
      }
    }
  }
}

static struct backend_shadow clean(struct ir_builder *builder, unsigned bits) {
  return (struct backend_shadow){.bits = ir_integer(builder, bits, 0),
                                 .origin = ir_integer(builder, 32, 0)};
}

static struct backend_shadow shadow_of(struct backend_instrumenter *instrumenter,
                                       const struct ir_value *user, uint32_t index) {
  const struct ir_value *value = ir_operand(user, index);
  return may_be_unset(instrumenter, value) ? instrumenter->shadows[value->id]
                                           : clean(&instrumenter->builder, MAX(value->bits, 1));
}

void backend_end_shadows(struct backend_instrumenter *instrumenter) {
  IR_EACH_BLOCK (block, instrumenter->function) {
    IR_EACH_PHI (phi, block) {
      if (phi->id >= instrumenter->value_count || !may_be_unset(instrumenter, phi)) {
        continue;
      }
      const struct backend_shadow *own = &instrumenter->shadows[phi->id];
      for (uint32_t index = 0; index < phi->operand_count; index++) {
        struct backend_shadow shadow = shadow_of(instrumenter, phi, index);
        ir_add_phi_operand(instrumenter->function, own->bits, shadow.bits);
        ir_add_phi_operand(instrumenter->function, own->origin, shadow.origin);
      }
    }
  }
}

static struct ir_value *spread(struct ir_builder *builder, struct ir_value *flag, unsigned bits) {
  return bits <= 1 ? flag
                   : ir_select(builder, flag, ir_integer(builder, bits, UINT64_MAX),
                               ir_integer(builder, bits, 0));
}

// One bit for the operands from `first` up to `end`, with the origin of the first that is unset.
static struct backend_shadow summarize(struct backend_instrumenter *instrumenter,
                                       const struct ir_value *value, uint32_t first, uint32_t end) {
  struct ir_builder *builder = &instrumenter->builder;
  struct backend_shadow sum = clean(builder, 1);
  for (uint32_t index = end; index-- > first;) {
    struct backend_shadow shadow = shadow_of(instrumenter, value, index);
    struct ir_value *is_unset = ir_test_nonzero(builder, shadow.bits);
    if (!ir_equals_constant(is_unset, false)) {
      sum.origin = ir_equals_constant(sum.bits, false)
                       ? shadow.origin
                       : ir_select(builder, is_unset, shadow.origin, sum.origin);
      sum.bits = ir_binary(builder, IR_OR, sum.bits, is_unset);
    }
  }
  return sum;
}

// `summary` has one bit.
static void check(struct backend_instrumenter *instrumenter, struct backend_shadow summary,
                  enum object_use use) {
  if (!ir_equals_constant(summary.bits, false)) {
    backend_post(
        instrumenter,
        (struct ir_value *[]){spread(&instrumenter->builder, summary.bits, 32), summary.origin}, 2);
    backend_trigger(instrumenter, (struct object_probe){.kind = OBJECT_PROBE_USE, .space = use});
  }
}

// The same operation, with operands from `first` up to `end` changed by `change`.
static struct ir_value *
apply_to(struct backend_instrumenter *instrumenter, const struct ir_value *value, unsigned bits,
         uint32_t first, uint32_t end,
         struct ir_value *(*change)(struct ir_builder *, struct backend_shadow)) {
  struct ir_value model = *value;
  model.flags = 0;
  model.bits = bits;
  model.operands =
      ARENA_ARRAY(&instrumenter->function->context->arena, struct ir_value *, value->operand_count);
  for (uint32_t index = 0; index < value->operand_count; index++) {
    model.operands[index] =
        index >= first && index < end
            ? change(&instrumenter->builder, shadow_of(instrumenter, value, index))
            : ir_operand(value, index);
  }
  return ir_build(&instrumenter->builder, &model);
}

static struct ir_value *bits_of(struct ir_builder *builder, struct backend_shadow shadow) {
  (void)builder;
  return shadow.bits;
}

// 0 for a value that is set, and else one more than its origin.
static struct ir_value *token_of(struct ir_builder *builder, struct backend_shadow shadow) {
  struct ir_value *token = ir_binary_constant(builder, IR_ADD, shadow.origin, 1);
  return ir_select(builder, ir_test_nonzero(builder, shadow.bits), token,
                   ir_integer(builder, 32, 0));
}

// The operands from `first` up to `end` are moved as they are, and the others steer that.
static struct backend_shadow steer(struct backend_instrumenter *instrumenter,
                                   const struct ir_value *value, struct backend_shadow moved,
                                   uint32_t first, uint32_t end) {
  struct ir_builder *builder = &instrumenter->builder;
  struct backend_shadow control = first ? summarize(instrumenter, value, 0, first)
                                        : summarize(instrumenter, value, end, value->operand_count);
  moved.bits = ir_binary(builder, IR_OR, moved.bits, spread(builder, control.bits, value->bits));
  moved.origin = ir_select(builder, control.bits, control.origin, moved.origin);
  return moved;
}

static struct backend_shadow move_bits(struct backend_instrumenter *instrumenter,
                                       const struct ir_value *value, uint32_t end) {
  struct backend_shadow moved = summarize(instrumenter, value, 0, end);
  moved.bits = apply_to(instrumenter, value, value->bits, 0, end, bits_of);
  return steer(instrumenter, value, moved, 0, end);
}

static struct backend_shadow move_lanes(struct backend_instrumenter *instrumenter,
                                        const struct ir_value *value, uint32_t first,
                                        uint32_t end) {
  struct ir_builder *builder = &instrumenter->builder;
  struct ir_value *token = apply_to(instrumenter, value, 32, first, end, token_of);
  struct backend_shadow moved = {.bits =
                                     spread(builder, ir_test_nonzero(builder, token), value->bits)};
  moved.origin = ir_binary_constant(builder, IR_SUBTRACT, token, 1);
  return steer(instrumenter, value, moved, first, end);
}

// A bit of an `and` is known where either operand has a known 0, and of an `or` a known 1.
static struct ir_value *mask_bits(struct backend_instrumenter *instrumenter,
                                  const struct ir_value *value) {
  struct ir_builder *builder = &instrumenter->builder;
  struct ir_value *bits = ir_binary(builder, IR_OR, shadow_of(instrumenter, value, 0).bits,
                                    shadow_of(instrumenter, value, 1).bits);
  for (uint32_t side = 0; side < 2 && value->opcode != IR_XOR; side++) {
    struct ir_value *passes = ir_operand(value, side);
    passes = value->opcode == IR_OR ? ir_unary(builder, IR_NOT, passes) : passes;
    passes = ir_binary(builder, IR_OR, passes, shadow_of(instrumenter, value, side).bits);
    bits = ir_binary(builder, IR_AND, bits, passes);
  }
  return bits;
}

static struct backend_shadow propagate(struct backend_instrumenter *instrumenter,
                                       const struct ir_value *value) {
  struct ir_builder *builder = &instrumenter->builder;
  uint32_t count = value->operand_count;
  struct backend_shadow shadow = shadow_of(instrumenter, value, 0);
  switch (value->opcode) {
  case IR_NOT:
  case IR_FLOAT_NEGATE:
  case IR_FLOAT_ABSOLUTE:
    return shadow;
  case IR_EXTRACT:
    shadow.bits = ir_operand(value, 0)->opcode == IR_CALL
                      ? spread(builder, shadow.bits, value->bits)
                      : ir_component(builder, shadow.bits, value->attributes.index);
    return shadow;
  case IR_TRUNCATE:
  case IR_ZERO_EXTEND:
  case IR_SIGN_EXTEND:
  case IR_PACK:
  case IR_HIGH_HALF:
  case IR_REVERSE_BITS:
  case IR_REVERSE_BYTES:
    return move_bits(instrumenter, value, count);
  case IR_SHIFT_LEFT:
  case IR_SHIFT_RIGHT_SIGNED:
  case IR_SHIFT_RIGHT_UNSIGNED:
  case IR_FUNNEL_SHIFT_RIGHT:
    return move_bits(instrumenter, value, count - 1);
  case IR_SELECT: {
    struct backend_shadow left = shadow_of(instrumenter, value, 1);
    struct backend_shadow right = shadow_of(instrumenter, value, 2);
    shadow.bits = ir_select(builder, ir_operand(value, 0), left.bits, right.bits);
    shadow.origin = ir_select(builder, ir_operand(value, 0), left.origin, right.origin);
    return steer(instrumenter, value, shadow, 1, count);
  }
  case IR_REGION:
  case IR_READ_FIRST:
    return move_lanes(instrumenter, value, 0, count);
  case IR_GATHER:
    return move_lanes(instrumenter, value, 1, count);
  case IR_SHUFFLE:
    return move_lanes(instrumenter, value, 0, 1);
  default:
    shadow = summarize(instrumenter, value, 0, count);
    bool is_bitwise = value->opcode == IR_AND || value->opcode == IR_OR || value->opcode == IR_XOR;
    shadow.bits =
        is_bitwise ? mask_bits(instrumenter, value) : spread(builder, shadow.bits, value->bits);
    return shadow;
  }
}

static struct ir_value *has_tag(struct ir_builder *builder, struct ir_value *address,
                                uint32_t tag) {
  return ir_compare_constant(builder, IR_COMPARE_UNSIGNED, IR_EQUAL,
                             ir_convert(builder, IR_HIGH_HALF, 32, address), tag);
}

static struct ir_value *is_in(struct ir_builder *builder, const struct backend_target *target,
                              enum ir_space space) {
  return target->space != IR_SPACE_GENERIC
             ? ir_integer(builder, 1, target->space == space)
             : has_tag(builder, target->address,
                       space == IR_SPACE_LOCAL ? IR_GENERIC_LOCAL_TAG : IR_GENERIC_PRIVATE_TAG);
}

static struct ir_value *shadow_address(struct backend_instrumenter *instrumenter,
                                       const struct backend_target *target) {
  struct ir_builder *builder = &instrumenter->builder;
  struct ir_value *offset =
      ir_binary_constant(builder, IR_AND, ir_resize(builder, IR_ZERO_EXTEND, 32, target->address),
                         low_bits(OBJECT_PORT_OFFSET_BITS - 1));
  struct ir_value *address = backend_port(instrumenter, OBJECT_PORT_NOWHERE, offset);
  for (unsigned is_local = 0; is_local < 2; is_local++) {
    struct ir_value *port = backend_port(
        instrumenter, is_local ? OBJECT_PORT_LOCAL_SHADOW : OBJECT_PORT_PRIVATE_SHADOW, offset);
    address =
        ir_select(builder, is_in(builder, target, is_local ? IR_SPACE_LOCAL : IR_SPACE_PRIVATE),
                  port, address);
  }
  return address;
}

static struct backend_shadow load_shadow(struct backend_instrumenter *instrumenter,
                                         const struct ir_value *load,
                                         const struct backend_target *target) {
  struct ir_value *offset =
      ir_integer(&instrumenter->builder, 32, offsetof(struct object_mailbox, variable));
  struct backend_shadow shadow = {
      .bits = backend_read_port(instrumenter, shadow_address(instrumenter, target), load)};
  shadow.origin =
      backend_read_port(instrumenter, backend_port(instrumenter, OBJECT_PORT_MAILBOX, offset),
                        &(struct ir_value){.bits = 32, .components = 1, .attributes.alignment = 4});
  return shadow;
}

static void store_shadow(struct backend_instrumenter *instrumenter, const struct ir_value *store,
                         const struct backend_target *target) {
  struct ir_builder *builder = &instrumenter->builder;
  struct backend_shadow summary = summarize(instrumenter, store, 1, store->operand_count);
  if (has_shadow_memory(target->space)) {
    struct ir_value *bits[IR_MOST_COMPONENTS];
    for (uint32_t index = 1; index < store->operand_count; index++) {
      bits[index - 1] = shadow_of(instrumenter, store, index).bits;
    }
    if (!ir_equals_constant(summary.bits, false)) {
      backend_post(instrumenter, &summary.origin, 1);
    }
    backend_write_port(instrumenter, shadow_address(instrumenter, target),
                       store->attributes.alignment, bits, ir_access_count(store));
  }
  if (!(store->flags & IR_COPIES)) {
    struct ir_value *is_local = is_in(builder, target, IR_SPACE_LOCAL);
    struct ir_value *is_near =
        ir_binary(builder, IR_OR, is_local, is_in(builder, target, IR_SPACE_PRIVATE));
    summary.bits = ir_binary(builder, IR_AND, summary.bits, ir_unary(builder, IR_NOT, is_near));
    check(instrumenter, summary, OBJECT_USE_RESULT);
  }
}

// Other work-items may come between a read and a write of the shadow, so only a set value is
// written.
static struct backend_shadow update_shadow(struct backend_instrumenter *instrumenter,
                                           const struct ir_value *atomic,
                                           const struct backend_target *target) {
  struct ir_builder *builder = &instrumenter->builder;
  struct backend_shadow none = clean(builder, atomic->bits);
  check(instrumenter, summarize(instrumenter, atomic, 1, atomic->operand_count), OBJECT_USE_ATOMIC);
  if (!has_shadow_memory(target->space)) {
    return none;
  }
  struct backend_shadow old = load_shadow(instrumenter, atomic, target);
  backend_write_port(instrumenter, shadow_address(instrumenter, target),
                     atomic->attributes.alignment, &none.bits, 1);
  if (atomic->attributes.index == IR_ATOMIC_EXCHANGE) {
    return old;
  }
  old.bits = ir_test_nonzero(builder, old.bits);
  check(instrumenter, old, OBJECT_USE_ATOMIC);
  return none;
}

static struct backend_shadow declare(struct backend_instrumenter *instrumenter,
                                     const struct ir_value *declaration) {
  struct ir_builder *builder = &instrumenter->builder;
  struct ir_value *address = ir_operand(declaration, 0);
  const struct ir_object *object = address->attributes.object;
  struct backend_shadow shadow = {
      .bits = ir_integer(builder, declaration->bits, UINT64_MAX),
      .origin = ir_integer(builder, 32, backend_object_variable(instrumenter->debug, object))};
  if (declaration->flags & IR_VOLATILE) {
    struct ir_value *zero = ir_integer(builder, 32, 0);
    backend_post(instrumenter, (struct ir_value *[]){address, zero, zero, shadow.origin}, 4);
    backend_trigger(instrumenter,
                    (struct object_probe){.kind = OBJECT_PROBE_DECLARATION, .size = object->size});
  }
  return shadow;
}

static struct backend_shadow shadow_access(struct backend_instrumenter *instrumenter,
                                           const struct ir_value *access,
                                           const struct backend_target *target) {
  check(instrumenter, summarize(instrumenter, access, 0, 1), OBJECT_USE_ADDRESS);
  if (access->opcode == IR_ATOMIC) {
    return update_shadow(instrumenter, access, target);
  }
  if (ir_has_property(access, IR_EFFECT)) {
    store_shadow(instrumenter, access, target);
    return (struct backend_shadow){0};
  }
  return may_be_unset(instrumenter, access) ? load_shadow(instrumenter, access, target)
                                            : (struct backend_shadow){0};
}

void backend_shadow_instruction(struct backend_instrumenter *instrumenter, struct ir_value *value,
                                const struct backend_target *target) {
  struct backend_shadow *own = &instrumenter->shadows[value->id];
  struct backend_shadow shadow = {0};
  if (value->flags & IR_DECLARES) {
    shadow = declare(instrumenter, value);
  } else if (target) {
    shadow = shadow_access(instrumenter, value, target);
  } else if (own->may_be_unset) {
    shadow = propagate(instrumenter, value);
  } else if (ir_has_property(value, IR_READS | IR_EFFECT) && value->opcode != IR_CALL) {
    check(instrumenter, summarize(instrumenter, value, 0, value->operand_count),
          value->opcode == IR_BRANCH   ? OBJECT_USE_BRANCH
          : value->opcode == IR_PRINTF ? OBJECT_USE_PRINTF
                                       : OBJECT_USE_IMAGE);
  }
  own->bits = shadow.bits;
  own->origin = shadow.origin;
}
