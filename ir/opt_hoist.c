// Moves what a loop does not change to its preheader. Each such value then holds a register for the
// whole loop, which the back end cannot undo, so a loop takes only so many, and fewer from blocks
// that a trip may skip. It takes more where each register saves much work, up to what the target
// can spare. A load moves only if the first trip is sure to make it.
#include "ir/capabilities.h"
#include "ir/opt_alias.h"
#include "ir/opt_passes.h"

enum {
  MOST_HELD_REGISTERS = 32,
  MOST_HELD_AFTER_LOWERING = 10,
  MOST_HELD_IF_SKIPPABLE = 10,
  WORK_FOR_A_REGISTER = 10,
  MOST_CROSSED_LOOPS = 8
};

struct loop_state {
  uint32_t first_exit; // the index of the first block that may leave
  int held_registers;
  // Found by a trial without limits: all is taken up to this value, after which it is NULL.
  const struct ir_value *last_earned;
  int trial_registers;
  int trial_work;
};

struct hoisting {
  struct loop_state *loops; // by header
  const uint8_t *changed_spaces;
  uint32_t *uses; // by id, less those that were hoisted
  bool *is_hoisted;
  int most_held;
  bool has_changed;
};

static void find_first_exits(const struct ir_function *function, struct loop_state *loops) {
  IR_EACH_BLOCK (block, function) {
    loops[block->index].first_exit = UINT32_MAX;
    for (const struct ir_loop *loop = block->loop; loop && ir_exit_side(loop, block) >= 0;
         loop = loop->parent) {
      struct loop_state *state = &loops[loop->header->index];
      state->first_exit = MIN(state->first_exit, block->index);
    }
  }
}

static int registers_of(const struct ir_value *value) {
  return value->components > 1 || value->opcode == IR_PARAMETER ? 0 : (value->bits + 31) / 32;
}

static bool is_movable(const struct ir_value *value) {
  return ir_has_property(value, IR_PURE) || (value->opcode == IR_LOAD && ir_is_plain_access(value));
}

// Of a value in `block` whose operands do not change in the loop.
static bool is_safe_to_take(const struct hoisting *hoisting, const struct ir_value *value,
                            const struct ir_block *block, const struct ir_loop *loop) {
  bool runs_each_trip = ir_dominates(block, ir_latch(loop));
  if (value->opcode != IR_LOAD) {
    return runs_each_trip || ir_cost(value) <= ir_cost(&(struct ir_value){.opcode = IR_MULTIPLY});
  }
  return runs_each_trip && block->index <= hoisting->loops[loop->header->index].first_exit &&
         (value->flags & IR_INVARIANT ||
          !(hoisting->changed_spaces[loop->header->index] >> value->attributes.space & 1));
}

static bool may_leave(const struct hoisting *hoisting, const struct ir_value *value,
                      const struct ir_block *block, const struct ir_loop *loop) {
  for (uint32_t index = 0; index < value->operand_count; index++) {
    const struct ir_block *source = ir_operand(value, index)->block;
    if (source && source->index >= loop->header->index) {
      return false;
    }
  }
  if (value->opcode == IR_EXTRACT) {
    return true;
  }
  const struct loop_state *state = &hoisting->loops[loop->header->index];
  bool has_room = ir_dominates(block, ir_latch(loop))
                      ? state->held_registers < hoisting->most_held ||
                            (state->last_earned && loop == value->block->loop)
                      : state->held_registers < MOST_HELD_IF_SKIPPABLE;
  return has_room && is_safe_to_take(hoisting, value, block, loop);
}

// Marks the value as hoisted, and returns how many more registers its loop then holds.
static int take(const struct hoisting *hoisting, const struct ir_value *value) {
  int held = registers_of(value);
  for (uint32_t index = 0; index < value->operand_count; index++) {
    const struct ir_value *operand = ir_operand(value, index);
    if (--hoisting->uses[operand->id] == 0 && hoisting->is_hoisted[operand->id]) {
      held -= registers_of(operand);
    }
  }
  hoisting->is_hoisted[value->id] = true;
  return held;
}

static void try_value(const struct hoisting *trial, const struct ir_value *value, int spare) {
  const struct ir_loop *loop = value->block->loop;
  for (uint32_t index = 0; index < value->operand_count; index++) {
    const struct ir_value *operand = ir_operand(value, index);
    if (!ir_is_invariant(loop, operand) &&
        !(trial->is_hoisted[operand->id] && operand->block->loop == loop)) {
      return;
    }
  }
  if (!is_movable(value) || !is_safe_to_take(trial, value, value->block, loop)) {
    return;
  }
  struct loop_state *state = &trial->loops[loop->header->index];
  state->trial_registers += take(trial, value);
  state->trial_work += (int)ir_cost(value);
  if (state->trial_registers <= MIN(state->trial_work / WORK_FOR_A_REGISTER, spare)) {
    state->last_earned = value;
  }
}

static void find_earned(const struct ir_function *function, struct hoisting trial) {
  struct arena *scratch = &function->context->scratch;
  trial.uses = arena_copy(scratch, trial.uses, function->value_count * sizeof *trial.uses);
  trial.is_hoisted = ARENA_ARRAY(scratch, bool, function->value_count);
  IR_EACH_BLOCK (block, function) {
    if (block->loop && ir_dominates(block, ir_latch(block->loop))) {
      IR_EACH_INSTRUCTION (value, block) {
        try_value(&trial, value, function->module->capabilities->spare_registers);
      }
    }
  }
}

static void hoist(struct hoisting *hoisting, struct ir_value *value) {
  const struct ir_loop *innermost = value->block->loop;
  struct ir_block *target = value->block;
  for (unsigned count = 0;
       target->loop && (count < MOST_CROSSED_LOOPS || value->opcode == IR_EXTRACT) &&
       may_leave(hoisting, value, target, target->loop);
       count++) {
    target = ir_preheader(target->loop);
  }
  if (target == value->block) {
    return;
  }
  int held = take(hoisting, value);
  for (const struct ir_loop *loop = innermost; loop != target->loop; loop = loop->parent) {
    hoisting->loops[loop->header->index].held_registers += held;
  }
  hoisting->has_changed = true;
  ir_move(value, target, target->last);
}

bool ir_hoist_invariants(struct ir_function *function) {
  if (!function->loops.count) {
    return false;
  }
  ir_canonicalize_analyzed_loops(function);
  struct arena *scratch = &function->context->scratch;
  struct hoisting hoisting = {
      .loops = ARENA_ARRAY(scratch, struct loop_state, function->blocks.count),
      .changed_spaces = ir_spaces_changed_by_loops(function),
      .most_held = function->awaits_lowering ? MOST_HELD_REGISTERS : MOST_HELD_AFTER_LOWERING,
      .uses = ir_count_uses(function, scratch),
      .is_hoisted = ARENA_ARRAY(scratch, bool, function->value_count),
  };
  find_first_exits(function, hoisting.loops);
  if (function->awaits_lowering && function->module->capabilities->spare_registers) {
    find_earned(function, hoisting);
  }
  IR_EACH_BLOCK (block, function) {
    if (!block->loop) {
      continue;
    }
    struct loop_state *state = &hoisting.loops[block->loop->header->index];
    IR_EACH_INSTRUCTION (value, block) {
      if (is_movable(value)) {
        hoist(&hoisting, value);
      }
      state->last_earned = value == state->last_earned ? NULL : state->last_earned;
    }
  }
  return hoisting.has_changed;
}
