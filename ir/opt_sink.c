// Moves arithmetic, and reads of what never changes, into the side of a branch that uses them,
// within their loop. Walking backward lets a whole chain follow its last link.
//
// A first walk moves nothing, and counts what would stay alive for each side if all that could
// follow it did. A side takes all of that if it comes to little more than now. Otherwise an
// instruction moves only if it keeps at most one more operand alive, in place of its result: a sum
// of many loads must not leave them all waiting.
#include "ir/opt_passes.h"

enum { LONGEST_CLIMB = 16, SPARE_REGISTERS = 4 };

struct place {
  struct ir_block *home;          // dominates all of the value's uses so far
  struct ir_value *sibling;       // of a tuple, its first `extract`; of one of those, the next
  const struct ir_block *charged; // the last side to which it was
};

struct sinking {
  struct ir_function *function;
  struct place *places; // by id
  int *growths;         // by side: the registers that it would cost to take all
  bool is_trial;
  bool has_changed;
};

static int registers_of(const struct ir_value *value) {
  return value->components > 1 || (!value->operand_count && value->opcode != IR_PHI)
             ? 0
             : (value->bits + 31) / 32;
}

static void note_use(struct place *place, const struct ir_value *value, struct ir_block *user) {
  struct ir_block *home = place->home ? place->home : user;
  for (unsigned step = 0; !ir_dominates(home, user); step++) {
    home = step < LONGEST_CLIMB ? home->dominator : value->block;
  }
  place->home = home;
}

// The nearest side of a branch at or above `home`, or else the value's own block.
static struct ir_block *find_side(const struct ir_value *value, struct ir_block *home) {
  for (unsigned step = 0; home && step < LONGEST_CLIMB && home != value->block; step++) {
    if (home->loop == value->block->loop && home->predecessors.count == 1 &&
        home->dominator->loop == home->loop && home->first != home->last) {
      return home;
    }
    home = home->dominator;
  }
  return value->block;
}

static bool is_used_within(const struct place *place, const struct ir_block *side) {
  return place->home && ir_dominates(side, place->home);
}

static bool keeps_little_alive(const struct sinking *sinking, const struct ir_value *value,
                               const struct ir_block *side) {
  int registers = 0;
  for (uint32_t index = 0; index < value->operand_count; index++) {
    const struct ir_value *operand = ir_operand(value, index);
    registers += is_used_within(&sinking->places[operand->id], side) ? 0 : registers_of(operand);
  }
  return registers <= registers_of(value);
}

static bool may_move(const struct ir_function *function, const struct ir_value *value) {
  return (ir_has_property(value, IR_PURE) && value->operand_count) ||
         ir_reads_fixed_image(function, value);
}

// A value is charged to a side when its first user goes there, and that is paid back if it follows.
static void count_growth(const struct sinking *sinking, const struct ir_value *value,
                         const struct ir_block *side) {
  int *growth = &sinking->growths[side->index];
  for (const struct ir_value *result = value; result;
       result = sinking->places[result->id].sibling) {
    *growth -= registers_of(result);
  }
  for (uint32_t index = 0; index < value->operand_count; index++) {
    const struct ir_value *operand = ir_operand(value, index);
    struct place *place = &sinking->places[operand->id];
    if (place->charged != side && !is_used_within(place, side)) {
      place->charged = side;
      *growth += registers_of(operand);
    }
  }
}

static struct ir_block *settle(struct sinking *sinking, struct ir_value *value) {
  struct ir_block *side = may_move(sinking->function, value)
                              ? find_side(value, sinking->places[value->id].home)
                              : value->block;
  if (side == value->block) {
    return side;
  }
  if (sinking->is_trial) {
    count_growth(sinking, value, side);
    sinking->has_changed = true;
    return side;
  }
  if (sinking->growths[side->index] > SPARE_REGISTERS &&
      (!ir_has_property(value, IR_PURE) || !keeps_little_alive(sinking, value, side))) {
    return value->block;
  }
  struct ir_value *next = ir_first_after_phis(side);
  for (struct ir_value *moved = value; moved; moved = sinking->places[moved->id].sibling) {
    ir_move(moved, side, next);
  }
  sinking->has_changed = true;
  return side;
}

// An `extract` that stands by its tuple goes with it.
static void visit(struct sinking *sinking, struct ir_value *value) {
  struct place *place = &sinking->places[value->id];
  struct ir_block *user = value->block;
  if (value->opcode != IR_EXTRACT) {
    user = settle(sinking, value);
  } else if (ir_operand(value, 0)->block == value->block) {
    struct place *tuple = &sinking->places[ir_operand(value, 0)->id];
    place->sibling = tuple->sibling;
    tuple->sibling = value;
    user = place->home ? place->home : user;
  }
  for (uint32_t index = 0; index < value->operand_count; index++) {
    const struct ir_value *operand = ir_operand(value, index);
    if (operand->block) {
      note_use(&sinking->places[operand->id], operand, user);
    }
  }
}

static void walk(struct sinking *sinking) {
  const struct ir_function *function = sinking->function;
  IR_EACH_BLOCK (block, function) {
    IR_EACH_PHI (phi, block) {
      for (uint32_t index = 0; index < phi->operand_count; index++) {
        const struct ir_value *operand = ir_operand(phi, index);
        if (operand->block) {
          note_use(&sinking->places[operand->id], operand, block->predecessors.items[index]);
        }
      }
    }
  }
  for (uint32_t index = function->blocks.count; index-- > 0;) {
    IR_EACH_INSTRUCTION_BACKWARD (value, function->blocks.items[index]) {
      if (value->opcode == IR_PHI) {
        break;
      }
      visit(sinking, value);
    }
  }
}

bool ir_sink_instructions(struct ir_function *function) {
  if (function->blocks.count == 1) {
    return false;
  }
  struct arena *scratch = &function->context->scratch;
  struct sinking sinking = {.function = function,
                            .places = ARENA_ARRAY(scratch, struct place, function->value_count),
                            .growths = ARENA_ARRAY(scratch, int, function->blocks.count),
                            .is_trial = true};
  walk(&sinking);
  if (!sinking.has_changed) {
    return false;
  }
  memset(sinking.places, 0, function->value_count * sizeof *sinking.places);
  sinking.is_trial = sinking.has_changed = false;
  walk(&sinking);
  return sinking.has_changed;
}
