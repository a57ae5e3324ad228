// Gives an address that moves by a fixed stride on each trip a phi of its own, in place of the
// arithmetic that derives it from the loop's counter. Under an extension, only arithmetic that
// cannot wrap counts, and it is redone at the address's width. Runs after hoisting.
#include "ir/opt_passes.h"

enum { DEEPEST_TERM = 7, MOST_POINTERS = 8, LEAST_SAVING = 2, NOT_AFFINE = -1000 };

struct reduction {
  const struct ir_loop *loop;
  struct ir_builder builder; // in the preheader
  unsigned bits;
};

// start + step * trip
struct affine {
  struct ir_value *start;
  struct ir_value *step;
};

// The cost of the arithmetic that a phi would replace, or else a negative number.
static int measure(const struct ir_loop *loop, const struct ir_value *value, unsigned flag,
                   unsigned depth) {
  if (ir_is_invariant(loop, value)) {
    return 0;
  }
  if (value->opcode == IR_PHI && value->block == loop->header) {
    const struct ir_value *next = ir_operand(value, 1);
    bool counts = next->opcode == IR_ADD && ir_operand(next, 0) == value &&
                  ir_is_invariant(loop, ir_operand(next, 1)) && (next->flags & flag) == flag;
    return counts ? 0 : NOT_AFFINE;
  }
  if (depth && ir_flag_under(value)) {
    return 1 + measure(loop, ir_operand(value, 0), ir_flag_under(value), depth - 1);
  }
  bool is_linear = value->opcode == IR_ADD || value->opcode == IR_SUBTRACT ||
                   (value->opcode == IR_SHIFT_LEFT && ir_is_constant(ir_operand(value, 1)) &&
                    ir_operand(value, 1)->attributes.constant < value->bits) ||
                   (value->opcode == IR_MULTIPLY && (ir_is_invariant(loop, ir_operand(value, 0)) ||
                                                     ir_is_invariant(loop, ir_operand(value, 1))));
  if (!depth || !is_linear || (value->flags & flag) != flag) {
    return NOT_AFFINE;
  }
  int cost = measure(loop, ir_operand(value, 0), flag, depth - 1);
  return cost < 0
             ? NOT_AFFINE
             : cost + (int)ir_cost(value) + measure(loop, ir_operand(value, 1), flag, depth - 1);
}

static struct ir_value *widen(struct reduction *reduction, struct ir_value *value, unsigned flag) {
  return ir_resize(&reduction->builder, ir_extension_for(flag), reduction->bits, value);
}

static struct affine expand(struct reduction *reduction, struct ir_value *value, unsigned flag) {
  struct ir_builder *builder = &reduction->builder;
  if (ir_is_invariant(reduction->loop, value)) {
    return (struct affine){widen(reduction, value, flag), ir_integer(builder, reduction->bits, 0)};
  }
  if (value->opcode == IR_PHI) {
    struct ir_value *start = widen(reduction, ir_operand(value, 0), flag);
    return (struct affine){start, widen(reduction, ir_operand(ir_operand(value, 1), 1), flag)};
  }
  if (ir_flag_under(value)) {
    return expand(reduction, ir_operand(value, 0), ir_flag_under(value));
  }
  unsigned side =
      value->opcode == IR_MULTIPLY && ir_is_invariant(reduction->loop, ir_operand(value, 0));
  struct affine left = expand(reduction, ir_operand(value, side), flag);
  struct affine right = {ir_operand(value, 1), ir_operand(value, 1)};
  if (value->opcode != IR_SHIFT_LEFT) {
    right = expand(reduction, ir_operand(value, !side), flag);
    right.step = value->opcode == IR_MULTIPLY ? right.start : right.step;
  }
  struct ir_value *start = ir_binary(builder, value->opcode, left.start, right.start);
  return (struct affine){start, ir_binary(builder, value->opcode, left.step, right.step)};
}

static void reduce(struct ir_function *function, const struct ir_loop *loop,
                   struct ir_value *address) {
  struct reduction reduction = {.loop = loop,
                                .builder = ir_builder_before(function, ir_preheader(loop)->last),
                                .bits = address->bits};
  reduction.builder.location = address->location;
  struct affine affine = expand(&reduction, address, 0);
  // An empty latch stays empty, so that the test before it can jump straight back.
  const struct ir_block *latch = ir_latch(loop);
  if (latch->first == latch->last && latch->predecessors.count == 1 &&
      latch->dominator->loop == loop) {
    latch = latch->dominator;
  }
  struct ir_builder builder = ir_builder_before(function, latch->last);
  builder.location = address->location;
  struct ir_value *phi = ir_phi(&builder, loop->header, address->bits);
  ir_add_phi_operand(function, phi, affine.start);
  ir_add_phi_operand(function, phi, ir_binary(&builder, IR_ADD, phi, affine.step));
  ir_replace(address, phi);
}

// The hardware adds a 32-bit offset to a base for nothing, so then only the offset is of interest.
static struct ir_value *moving_part(const struct ir_loop *loop, struct ir_value *address) {
  bool has_offset = address->opcode == IR_ADD && ir_is_invariant(loop, ir_operand(address, 0)) &&
                    ir_operand(address, 1)->opcode == IR_ZERO_EXTEND &&
                    ir_operand(ir_operand(address, 1), 0)->bits == 32;
  return has_offset ? ir_operand(ir_operand(address, 1), 0) : address;
}

bool ir_reduce_strength(struct ir_function *function) {
  uint8_t *pointer_counts =
      ARENA_ARRAY(&function->context->scratch, uint8_t, function->blocks.count);
  struct map addresses = {.arena = &function->context->scratch};
  bool has_changed = false;
  IR_EACH_BLOCK (block, function) {
    const struct ir_loop *loop = block->loop;
    if (!loop || !ir_dominates(block, ir_latch(loop))) {
      continue;
    }
    IR_EACH_INSTRUCTION (value, block) {
      if (!ir_is_access(value) || pointer_counts[loop->header->index] == MOST_POINTERS) {
        continue;
      }
      struct ir_value *address = moving_part(loop, ir_operand(value, 0));
      // One that is a stride from another has nothing to save.
      bool follows = address->opcode == IR_ADD && map_get(&addresses, ir_operand(address, 0)->id) &&
                     ir_is_invariant(loop, ir_operand(address, 1));
      map_put(&addresses, address->id, address);
      if (!follows &&
          measure(loop, address, 0, DEEPEST_TERM) >= address->bits / 32 + LEAST_SAVING) {
        reduce(function, loop, address);
        pointer_counts[loop->header->index]++;
        has_changed = true;
      }
    }
  }
  return has_changed;
}
