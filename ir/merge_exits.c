// Each exit of a divergent loop holds a lane mask and its own phis all through the loop, which is
// quadratic in their number. So a loop with many leaves by one test before its latch, and finds
// the real exit afterwards. That test makes the loop's counters divergent, so others keep theirs.
#include "ir/control_flow.h"
#include "ir/dispatch.h"
#include "ir/graph.h"
#include "ir/ssa.h"

enum { MOST_SEPARATE_EXITS = 8 };

// `targets` is a place for the new latch, then the exits.
static void merge_exits(struct ir_function *function, struct ir_block *header,
                        ir_block_vector *targets) {
  struct ir_block *latch = ir_split_edge(function, header->predecessors.items[1], header);
  struct ir_block *back = targets->items[0] = ir_split_edge(function, latch, header);
  struct ir_builder at_latch = ir_builder_before(function, latch->last);
  struct ir_builder at_back = ir_builder_before(function, back->last);
  struct ir_builder leaving = {
      .function = function, .block = ir_add_block(function), .location = at_latch.location};
  struct ir_builder test = leaving;
  test.block = ir_add_block(function);
  IR_EACH_PHI (phi, header) {
    uint32_t variable = ir_add_variable(function);
    ir_write_variable(&at_latch, variable, ir_operand(phi, 1));
    ir_write_variable(&leaving, variable, ir_undefined(function, phi->bits));
    phi->operands[1] = ir_read_variable(&at_back, variable, phi->bits);
  }
  uint32_t selector = ir_add_variable(function);
  struct ir_carriers carriers = {0};
  for (uint32_t choice = 1; choice < targets->count; choice++) {
    struct ir_block *exit = targets->items[choice];
    struct ir_block *edge = ir_split_edge(function, exit->predecessors.items[0], exit);
    ir_carry_phis(function, &carriers, exit);
    ir_reroute(function, edge, leaving.block, selector, choice);
  }
  ir_reset_carriers(function, &carriers, header);
  ir_jump(&leaving, test.block);
  ir_reroute(function, latch, test.block, selector, 0);
  ir_dispatch(test, selector, targets);
}

bool ir_merge_loop_exits(struct ir_function *function) {
  struct arena *scratch = &function->context->scratch;
  ir_block_vector *targets = ARENA_ARRAY(scratch, ir_block_vector, function->blocks.count);
  VECTOR_EACH (loop, &function->loops) {
    VECTOR_PUSH(scratch, &targets[(*loop)->header->index], NULL);
  }
  IR_EACH_BLOCK (block, function) {
    for (unsigned side = 0; block->loop && side < ir_successor_count(block); side++) {
      if (!ir_loop_contains(block->loop, block->successors[side])) {
        VECTOR_PUSH(scratch, &targets[block->loop->header->index], block->successors[side]);
      }
    }
  }
  bool has_changed = false;
  VECTOR_EACH (loop, &function->loops) {
    if (targets[(*loop)->header->index].count > MOST_SEPARATE_EXITS + 1) {
      merge_exits(function, (*loop)->header, &targets[(*loop)->header->index]);
      has_changed = true;
    }
  }
  if (has_changed) {
    ir_analyze_control_flow(function);
    ir_build_ssa(function);
  }
  return has_changed;
}
