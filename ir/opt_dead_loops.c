// Skips loops that have no effect, give no value and are sure to end. One that may not end stays,
// since a program may rely on that.
#include "ir/opt_passes.h"

// Loops are known by their header's index.
static void keep_loops_left(bool *is_dead, const struct ir_loop *loop, const struct ir_block *to) {
  for (; loop && !(to && ir_loop_contains(loop, to)); loop = loop->parent) {
    is_dead[loop->header->index] = false;
  }
}

static bool has_effect(const struct ir_block *block) {
  IR_EACH_INSTRUCTION (value, block) {
    if (value != block->last && (ir_has_property(value, IR_EFFECT) || value->flags & IR_VOLATILE)) {
      return true;
    }
  }
  return false;
}

static bool is_finite(const struct ir_loop *loop) {
  struct ir_counted_loop counted = {.loop = loop};
  return ir_find_counter(&counted) && counted.step == 1 && !counted.includes_bound;
}

// Says whether any loop is left in `is_dead`.
static bool find_idle_loops(const struct ir_function *function, bool *is_dead) {
  IR_EACH_BLOCK (block, function) {
    if (!block->loop) {
      continue;
    }
    bool is_header = ir_is_loop_header(block);
    is_dead[block->index] = is_header;
    if ((is_header && !is_finite(block->loop)) || has_effect(block)) {
      keep_loops_left(is_dead, block->loop, NULL);
    }
    for (unsigned side = 0; side < 2 && block->successors[side]; side++) {
      keep_loops_left(is_dead, is_header ? block->loop->parent : block->loop,
                      block->successors[side]);
    }
  }
  return memchr(is_dead, true, function->blocks.count) != NULL;
}

static void keep_used_loops(const struct ir_function *function, bool *is_dead) {
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      for (uint32_t index = 0; index < value->operand_count; index++) {
        const struct ir_block *source = ir_operand(value, index)->block;
        keep_loops_left(is_dead, source ? source->loop : NULL, block);
      }
    }
  }
}

bool ir_remove_dead_loops(struct ir_function *function) {
  if (!function->loops.count) {
    return false;
  }
  ir_canonicalize_analyzed_loops(function);
  bool *is_dead = ARENA_ARRAY(&function->context->scratch, bool, function->blocks.count);
  if (!find_idle_loops(function, is_dead)) {
    return false;
  }
  keep_used_loops(function, is_dead);
  bool has_changed = false;
  VECTOR_EACH (loop, &function->loops) {
    struct ir_block *header = (*loop)->header;
    if (is_dead[header->index]) {
      header->last->operands[0] = ir_constant(function, 1, ir_exit_side(*loop, header) == 0);
      has_changed |= ir_fold_branch(header);
    }
  }
  if (has_changed) {
    ir_analyze_control_flow(function);
  }
  return has_changed;
}
