// Expansions that need branches come first. Then one walk, in dominator order, replaces each
// instruction that the target lacks and goes on from the start of its expansion. So operands are
// always lowered before their users, and the builder's simplifier sees through them.
#include "ir/lower.h"

#include "ir/control_flow.h"
#include "ir/graph.h"
#include "ir/lower_expand.h"
#include "ir/simplify.h"

// Far more than any one instruction leads to, unless two rewrites undo each other.
enum { MOST_EXPANSIONS = 10000 };

static bool is_from_integer(const struct ir_value *value) {
  return value->opcode == IR_SIGNED_TO_FLOAT || value->opcode == IR_UNSIGNED_TO_FLOAT;
}

unsigned ir_listed_bits(const struct ir_value *value) {
  bool is_by_operand = value->bits == 1 || value->opcode == IR_EXPONENT || is_from_integer(value);
  return is_by_operand ? value->operands[0]->bits : value->bits;
}

bool ir_is_lowered(const struct ir_function *function, const struct ir_value *value) {
  const struct ir_attributes *attributes = &value->attributes;
  const uint8_t *widths = function->module->capabilities->widths;
  switch (value->opcode) {
  case IR_OBJECT_ADDRESS:
    return ir_address_bits(attributes->object->space) == 64;
  case IR_CAST_SPACE:
  case IR_FORCE_WIDTH:
  case IR_SUB_GROUP_WIDTH:
  case IR_PRINTF:
    return false;
  case IR_SHUFFLE:
  case IR_READ_FIRST:
    return (widths[value->opcode] | 32) & value->bits;
  case IR_REDUCE:
  case IR_SCAN_INCLUSIVE:
  case IR_SCAN_EXCLUSIVE:
    return widths[value->opcode] & widths[attributes->index] & value->bits;
  case IR_LOAD:
  case IR_STORE:
    return ir_is_native_access(function, value);
  case IR_ATOMIC:
    return attributes->space != IR_SPACE_PRIVATE && attributes->space != IR_SPACE_GENERIC;
  case IR_REGION:
  case IR_GATHER:
  case IR_VOTE_ANY:
  case IR_VOTE_ALL:
  case IR_BLOCK_READ:
  case IR_BLOCK_WRITE:
    return attributes->cluster % IR_WHOLE_SUB_GROUP != 0 && attributes->space != IR_SPACE_GENERIC;
  case IR_IMAGE_QUERY:
  case IR_SELECT:
  case IR_EXTRACT:
  case IR_TRUNCATE:
  case IR_ZERO_EXTEND:
  case IR_SIGN_EXTEND:
  case IR_PACK:
  case IR_HIGH_HALF:
    return true;
  case IR_MULTIPLY_WIDE_SIGNED:
  case IR_MULTIPLY_WIDE_UNSIGNED:
    return widths[value->opcode] != 0;
  case IR_FUNNEL_SHIFT_RIGHT:
    return widths[value->opcode] & value->bits ||
           (function->module->capabilities->has_rotation && value->bits == 32 &&
            ir_operand(value, 0) == ir_operand(value, 1));
  case IR_FLOAT_CONVERT:
    return value->bits == 32 || value->operands[0]->bits == 32;
  case IR_FLOAT_TO_SIGNED:
  case IR_FLOAT_TO_UNSIGNED:
    return value->operands[0]->bits != 16 && widths[value->opcode] & value->bits;
  case IR_SIGNED_TO_FLOAT:
  case IR_UNSIGNED_TO_FLOAT:
    return value->bits != 16 && widths[value->opcode] & value->operands[0]->bits;
  case IR_FLOAT_DIVIDE:
  case IR_SQUARE_ROOT:
    if (ir_is_relaxed_quotient(value) && function->module->capabilities->has_relaxed_divide) {
      return true;
    }
    // A selector's own is correctly rounded, which costs far more than these flags ask for.
    return widths[value->opcode] & value->bits &&
           (value->bits == 64 || !(value->flags & (IR_RELAXED | IR_APPROXIMATE)));
  default:
    if (value->operand_count == 0 || !ir_has_property(value, IR_PURE)) {
      return true;
    }
    return (widths[value->opcode] | 1) & ir_listed_bits(value);
  }
}

struct ir_block *ir_open_paths(struct ir_builder *builder, struct ir_value *value) {
  builder->block = value->block;
  builder->next = NULL;
  return ir_split_block(builder->function, value);
}

struct ir_builder ir_fork_path(struct ir_builder *builder, struct ir_value *condition) {
  struct ir_builder taken = *builder;
  taken.block = ir_add_block(builder->function);
  struct ir_block *other = ir_add_block(builder->function);
  ir_branch(builder, condition, taken.block, other);
  builder->block = other;
  return taken;
}

struct ir_value *ir_merge_paths(struct ir_builder *builder, struct ir_block *join,
                                struct ir_value *first, struct ir_value *second) {
  struct ir_value *phi = ir_phi(builder, join, first->bits);
  ir_add_phi_operand(builder->function, phi, first);
  ir_add_phi_operand(builder->function, phi, second);
  return phi;
}

static bool uses_double(const struct ir_value *value) {
  if (is_from_integer(value) || value->opcode == IR_SCALE || value->opcode == IR_FLOAT_CONVERT) {
    if (value->bits == 64) {
      return true;
    }
  }
  return ir_has_property(value, IR_FLOAT) && value->operands[0]->bits == 64;
}

static void reject_doubles(const struct ir_function *function) {
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (uses_double(value)) {
        context_fail(function->context, value->location,
                     "kernel '%s' computes with double, which the target does not have",
                     function->name);
      }
    }
  }
}

static struct ir_value *expand(struct ir_builder *builder, const struct ir_value *value) {
  static struct ir_value *(*const expansions[])(struct ir_builder *, const struct ir_value *) = {
      ir_expand_space_cast, ir_expand_conversion, ir_expand_narrow,         ir_expand_long,
      ir_expand_integer,    ir_expand_float,      ir_expand_float_quotient, ir_expand_square_root};
  for (size_t index = 0; index < ARRAY_LENGTH(expansions); index++) {
    struct ir_value *expansion = expansions[index](builder, value);
    if (expansion) {
      return expansion;
    }
  }
  context_fail_internal(builder->function->context, "the target lacks %s at %u bits",
                        ir_opcodes[value->opcode].name, value->bits);
}

// Returns whether the instruction was replaced.
static bool lower_instruction(struct ir_function *function, struct ir_value *value,
                              struct map *tuples) {
  if (value->opcode == IR_EXTRACT) {
    struct ir_value **components = map_get(tuples, ir_operand(value, 0)->id);
    if (components) {
      ir_replace(value, components[value->attributes.index]);
    }
    return components;
  }
  bool is_lowered = ir_is_lowered(function, value);
  if (is_lowered && value->opcode != IR_TRUNCATE && value->opcode != IR_HIGH_HALF) {
    return false;
  }
  struct ir_builder builder = ir_builder_before(function, value);
  if (ir_has_property(value, IR_CONVERGENT) || value->opcode == IR_SUB_GROUP_WIDTH) {
    ir_replace(value, ir_expand_sub_group(&builder, value));
    return true;
  }
  if (!ir_has_property(value, IR_PURE)) {
    ir_lower_access(&builder, value, tuples);
    return true;
  }
  // Operands that have just become constants or halves often leave less to expand.
  struct ir_value *replacement = ir_simplify(&builder, value);
  if (!replacement && is_lowered) {
    return false;
  }
  ir_replace(value, replacement ? replacement : expand(&builder, value));
  return true;
}

static void lower_block(struct ir_function *function, struct ir_block *block, struct map *tuples) {
  IR_EACH_INSTRUCTION (original, block) {
    const struct ir_value *end = original->next;
    unsigned expansions = 0;
    for (struct ir_value *value = original; value != end;) {
      struct ir_value *previous = value->previous;
      if (lower_instruction(function, value, tuples)) {
        REQUIRE(function->context, ++expansions < MOST_EXPANSIONS);
        value = previous ? previous->next : block->first;
      } else {
        value = value->next;
      }
    }
  }
}

void ir_lower_instructions(struct ir_function *function) {
  struct map tuples = {.arena = &function->context->arena};
  IR_EACH_BLOCK (block, function) {
    lower_block(function, block, &tuples);
  }
}

void ir_lower(struct ir_function *function) {
  struct arena *scratch = &function->context->scratch;
  struct arena_mark mark = arena_mark(scratch);
  if (!ir_is_native(function, IR_FLOAT_ADD, 64)) {
    reject_doubles(function);
  }
  if (function->kernel) {
    ir_lower_kernel(function);
  }
  struct map tuples = {.arena = scratch};
  ir_lower_cheap_quotients(function);
  bool has_new_blocks = ir_lower_divisions(function);
  has_new_blocks |= ir_lower_exact_quotients(function);
  has_new_blocks |= ir_lower_generic_accesses(function, &tuples);
  if (has_new_blocks) {
    ir_analyze_control_flow(function);
  }
  IR_EACH_BLOCK (block, function) {
    lower_block(function, block, &tuples);
  }
  arena_rewind(scratch, mark);
  context_end_step(function->context, "ir_lower");
}
