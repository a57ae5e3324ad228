// Values have no types, so a pointer is known by where it comes from. Each 64-bit value is plain,
// based on one root, or mixed. What is loaded or passed in is plain: added to a root it is an
// index, and by itself it has no root. A value that any other use of a root went into is mixed,
// so `a + (b - a)` is not taken for a pointer into `a`. Phis start from the best assumption, and
// a value changes at most twice.
#include "ir/bases.h"

#include "ir/lower_expand.h"
#include "ir/opt_alias.h"

// These stand for the states that are no root. NULL is a value that has not been reached.
static const struct ir_value plain, mixed;

static bool is_root(const struct ir_function *function, const struct ir_value *value) {
  if (value->opcode == IR_PARAMETER) {
    return function->kernel &&
           function->kernel->arguments.items[value->attributes.index].kind == IR_ARGUMENT_POINTER;
  }
  return value->opcode == IR_OBJECT_ADDRESS || value->opcode == IR_PRINTF_BUFFER;
}

static bool is_based(const struct ir_value *state) {
  return state && state != &plain && state != &mixed;
}

static bool is_same(const struct ir_value *first, const struct ir_value *second) {
  return first == second ||
         (is_based(first) && is_based(second) && first->opcode == second->opcode &&
          first->attributes.index == second->attributes.index &&
          first->attributes.object == second->attributes.object);
}

static const struct ir_value *either(const struct ir_value *first, const struct ir_value *second) {
  return !first ? second : !second || is_same(first, second) ? first : &mixed;
}

static const struct ir_value *state_of(const struct ir_bases *bases, const struct ir_value *value) {
  return value->block && value->bits == 64 && value->id < bases->count ? bases->roots[value->id]
                                                                       : &plain;
}

// Null is plain like any number: where it is chosen, what is added to it may be the pointer.
static const struct ir_value *state_of_choice(const struct ir_bases *bases,
                                              const struct ir_value *value) {
  const struct ir_value *state = NULL;
  for (uint32_t index = value->opcode == IR_SELECT; index < value->operand_count; index++) {
    const struct ir_value *operand = ir_operand(value, index);
    state = operand->opcode == IR_UNDEFINED ? state : either(state, state_of(bases, operand));
  }
  return state;
}

// An `or` adds to a pointer only if it stays within its alignment, which we do not know.
static const struct ir_value *derive(const struct ir_bases *bases, const struct ir_value *value) {
  if (is_root(bases->function, value)) {
    return value;
  }
  if (value->opcode == IR_PHI || value->opcode == IR_SELECT) {
    return state_of_choice(bases, value);
  }
  if (!ir_has_property(value, IR_PURE) || value->opcode == IR_EXTRACT || !value->operand_count) {
    return &plain;
  }
  const struct ir_value *first = state_of(bases, ir_operand(value, 0));
  if (value->opcode == IR_CAST_SPACE) {
    return ir_operand(value, 0)->bits == 64 ? first : &mixed;
  }
  if (value->opcode == IR_ADD || value->opcode == IR_SUBTRACT) {
    const struct ir_value *second = state_of(bases, ir_operand(value, 1));
    // What was loaded may point into the same buffer, which leaves a distance.
    if (value->opcode == IR_SUBTRACT && is_based(first) && second == &plain &&
        !ir_is_plainly_offset(ir_operand(value, 1))) {
      return &mixed;
    }
    if (!second || second == &plain) {
      return second || is_based(first) || first == &mixed ? first : NULL;
    }
    if (value->opcode == IR_ADD) {
      return !first || first == &plain ? second : &mixed;
    }
    return !first ? NULL : is_based(first) && is_same(first, second) ? &plain : &mixed;
  }
  for (uint32_t index = 0; index < value->operand_count; index++) {
    const struct ir_value *state = state_of(bases, ir_operand(value, index));
    if (state && state != &plain) {
      return &mixed;
    }
  }
  return &plain;
}

struct ir_bases ir_analyze_bases(struct ir_function *function) {
  enum { MOST_ROUNDS = 16 };
  struct arena *scratch = &function->context->scratch;
  struct ir_bases bases = {function,
                           ARENA_ARRAY(scratch, const struct ir_value *, function->value_count),
                           ARENA_ARRAY(scratch, struct ir_value *, function->value_count),
                           .count = function->value_count};
  bool has_changed = true;
  for (unsigned round = 0; has_changed; round++) {
    has_changed = false;
    IR_EACH_BLOCK (block, function) {
      IR_EACH_INSTRUCTION (value, block) {
        if (value->bits != 64) {
          continue;
        }
        // Giving up on the phis ends a long chain of them, and keeps the time linear.
        bool gives_up = round >= MOST_ROUNDS && value->opcode == IR_PHI;
        const struct ir_value *state =
            gives_up ? &mixed : either(bases.roots[value->id], derive(&bases, value));
        has_changed |= state != bases.roots[value->id] && function->loops.count;
        bases.roots[value->id] = state;
      }
    }
  }
  return bases;
}

const struct ir_value *ir_root_of(const struct ir_bases *bases, const struct ir_value *address) {
  const struct ir_value *state = state_of(bases, address);
  return is_based(state) ? state : NULL;
}

// Whether the value's offset is the same operation on those of its 64-bit operands. For a plain
// value, the offset is its low half.
static bool is_mirrored(const struct ir_bases *bases, const struct ir_value *value) {
  switch (value->opcode) {
  case IR_PHI:
  case IR_SELECT:
  case IR_CAST_SPACE:
    return ir_root_of(bases, value);
  case IR_SHIFT_LEFT:
    return ir_is_constant(ir_operand(value, 1)) && ir_operand(value, 1)->attributes.constant < 32;
  case IR_ADD:
  case IR_SUBTRACT:
  case IR_MULTIPLY:
    return true;
  default:
    return false;
  }
}

static struct ir_value *built_offset(const struct ir_bases *bases, struct ir_value *value) {
  if (value->bits != 64) {
    return value;
  }
  if (!value->block) {
    return ir_constant(bases->function, 32, (uint32_t)value->attributes.constant);
  }
  return bases->offsets[value->id];
}

static struct ir_value *build_offset(const struct ir_bases *bases, struct ir_value *value) {
  struct ir_builder *builder = &(struct ir_builder){
      bases->function, value->block,
      value->opcode == IR_PHI ? ir_first_after_phis(value->block) : value->next,
      .location = value->location};
  if (is_root(bases->function, value)) {
    return bases->start_of ? bases->start_of(builder, value) : INTEGER(32, 0);
  }
  if (value->opcode == IR_MULTIPLY_WIDE_SIGNED || value->opcode == IR_MULTIPLY_WIDE_UNSIGNED) {
    return BINARY(MULTIPLY, ir_operand(value, 0), ir_operand(value, 1));
  }
  if (!is_mirrored(bases, value)) {
    return LOW(value);
  }
  if (value->opcode == IR_PHI) {
    return ir_phi(builder, value->block, 32);
  }
  struct ir_value *operands[3] = {0};
  for (uint32_t index = 0; index < value->operand_count; index++) {
    operands[index] = built_offset(bases, ir_operand(value, index));
  }
  return value->opcode == IR_CAST_SPACE ? operands[0]
         : value->opcode == IR_SELECT ? SELECT(operands[0], operands[1], operands[2])
                                      : ir_binary(builder, value->opcode, operands[0], operands[1]);
}

// A phi is made before its operands, and filled in at the end.
struct ir_value *ir_offset_of(struct ir_bases *bases, struct ir_value *address) {
  struct arena *scratch = &bases->function->context->scratch;
  ir_value_vector stack = {0};
  ir_value_vector phis = {0};
  VECTOR_PUSH(scratch, &stack, address);
  while (stack.count) {
    struct ir_value *value = VECTOR_LAST(&stack);
    uint32_t depth = stack.count;
    if (built_offset(bases, value)) {
      stack.count--;
      continue;
    }
    bool mirrors = is_mirrored(bases, value);
    for (uint32_t index = 0; mirrors && index < value->operand_count; index++) {
      if (!built_offset(bases, ir_operand(value, index))) {
        VECTOR_PUSH(scratch, &stack, ir_operand(value, index));
      }
    }
    if (mirrors && value->opcode == IR_PHI) {
      VECTOR_PUSH(scratch, &phis, value);
    } else if (stack.count > depth) {
      continue;
    }
    bases->offsets[value->id] = build_offset(bases, value);
  }
  VECTOR_EACH (phi, &phis) {
    for (uint32_t index = 0; index < (*phi)->operand_count; index++) {
      ir_add_phi_operand(bases->function, bases->offsets[(*phi)->id],
                         built_offset(bases, ir_operand(*phi, index)));
    }
  }
  return built_offset(bases, address);
}
