// Moves the test at the top of a loop to the bottom, with a copy before the loop. A trip then takes
// one branch, and the body is sure to run once the loop is entered, so loads can be hoisted.
// The header is copied into the preheader and into the latch, and its values become phis.
#include "ir/graph.h"
#include "ir/opt_clone.h"
#include "ir/opt_passes.h"

enum { LARGEST_HEADER = 16 };

static bool should_rotate(const struct ir_loop *loop) {
  const struct ir_block *header = loop->header;
  int exit_side = ir_exit_side(loop, header);
  if (exit_side < 0 || header->successors[!exit_side]->predecessors.count != 1) {
    return false;
  }
  const struct ir_block *latch = ir_latch(loop);
  if (latch->first == latch->last && latch->predecessors.count == 1 &&
      ir_exit_side(loop, latch->predecessors.items[0]) >= 0) {
    return false;
  }
  unsigned size = 0;
  for (const struct ir_value *value = ir_first_after_phis(header); value; value = value->next) {
    if (++size > LARGEST_HEADER || ir_has_property(value, IR_CONVERGENT) || value->components > 1) {
      return false;
    }
  }
  return true;
}

static void copy_header_into(struct ir_cloner *cloner, const struct ir_loop *loop,
                             struct ir_block *predecessor) {
  ir_value_vector inputs = ir_open_edge(cloner, loop->header, predecessor);
  ir_clone_trip(cloner, loop, loop->header->index + 1, &inputs);
}

static void rotate(struct ir_cloner *cloner, const struct ir_loop *loop) {
  struct ir_function *function = cloner->builder.function;
  struct ir_block *header = loop->header;
  struct ir_block *latch = ir_latch(loop);
  struct ir_block *body = header->successors[!ir_exit_side(loop, header)];
  IR_EACH_PHI (phi, body) {
    ir_replace(phi, phi->operands[0]);
  }
  IR_EACH_INSTRUCTION (value, header) {
    if (value->bits) {
      struct ir_builder builder = ir_builder_before(function, value);
      ir_add_phi_operand(function, ir_phi(&builder, body, value->bits), value);
    }
  }
  copy_header_into(cloner, loop, ir_preheader(loop));
  copy_header_into(cloner, loop, latch);
  IR_EACH_PHI (phi, body) {
    ir_replace(phi->operands[0], phi);
  }
  while (header->successors[0]) {
    ir_remove_edge(header, header->successors[0]);
  }
  body->unroll = header->unroll;
}

bool ir_rotate_loops(struct ir_function *function) {
  if (!function->loops.count) {
    return false;
  }
  ir_canonicalize_analyzed_loops(function);
  VECTOR(const struct ir_loop *) chosen = {0};
  VECTOR_EACH (loop, &function->loops) {
    if (should_rotate(*loop)) {
      VECTOR_PUSH(&function->context->scratch, &chosen, *loop);
    }
  }
  if (!chosen.count) {
    return false;
  }
  ir_close_loops(function);
  struct ir_cloner cloner = ir_loop_cloner(function);
  VECTOR_EACH (loop, &chosen) {
    rotate(&cloner, *loop);
  }
  ir_analyze_control_flow(function);
  return true;
}
