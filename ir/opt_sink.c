// Moves arithmetic into the side of a branch that uses it, within its loop. An instruction moves
// only if that keeps at most one more operand alive, in place of its result: a sum of many loads
// must not leave them all waiting. Walking backward lets a whole chain follow its last link.
#include "ir/opt_passes.h"

enum { LONGEST_CLIMB = 16 };

// `homes` has, by id, the block that dominates all of a value's uses so far.
static void note_use(struct ir_block **homes, const struct ir_value *value, struct ir_block *user) {
  if (!value->block) {
    return;
  }
  struct ir_block *home = homes[value->id] ? homes[value->id] : user;
  for (unsigned step = 0; !ir_dominates(home, user); step++) {
    home = step < LONGEST_CLIMB ? home->dominator : value->block;
  }
  homes[value->id] = home;
}

// The nearest side of a branch at or above `home`, or else the value's own block.
static struct ir_block *find_side(const struct ir_value *value, struct ir_block *home) {
  for (unsigned step = 0; step < LONGEST_CLIMB && home != value->block; step++) {
    if (home->loop == value->block->loop && home->predecessors.count == 1 &&
        home->dominator->loop == home->loop && home->first != home->last) {
      return home;
    }
    home = home->dominator;
  }
  return value->block;
}

static bool keeps_little_alive(struct ir_block *const *homes, const struct ir_value *value,
                               const struct ir_block *side) {
  unsigned bits = 0;
  for (uint32_t index = 0; index < value->operand_count; index++) {
    const struct ir_value *operand = ir_operand(value, index);
    const struct ir_block *home = homes[operand->id];
    if (operand->operand_count || operand->opcode == IR_PHI) {
      bits += home && ir_dominates(side, home) ? 0 : MAX(operand->bits, 32);
    }
  }
  return bits <= MAX(value->bits, 32U);
}

bool ir_sink_instructions(struct ir_function *function) {
  if (function->blocks.count == 1) {
    return false;
  }
  struct ir_block **homes =
      ARENA_ARRAY(&function->context->scratch, struct ir_block *, function->value_count);
  IR_EACH_BLOCK (block, function) {
    IR_EACH_PHI (phi, block) {
      for (uint32_t index = 0; index < phi->operand_count; index++) {
        note_use(homes, ir_operand(phi, index), block->predecessors.items[index]);
      }
    }
  }
  bool has_changed = false;
  for (uint32_t place = function->blocks.count; place-- > 0;) {
    struct ir_block *block = function->blocks.items[place];
    IR_EACH_INSTRUCTION_BACKWARD (value, block) {
      if (value->opcode == IR_PHI) {
        break;
      }
      if (ir_has_property(value, IR_PURE) && value->operand_count && value->opcode != IR_EXTRACT &&
          homes[value->id]) {
        struct ir_block *side = find_side(value, homes[value->id]);
        if (side != block && keeps_little_alive(homes, value, side)) {
          ir_move(value, side, ir_first_after_phis(side));
          has_changed = true;
        }
      }
      for (uint32_t index = 0; index < value->operand_count; index++) {
        note_use(homes, ir_operand(value, index), value->block);
      }
    }
  }
  return has_changed;
}
