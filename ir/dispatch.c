#include "ir/dispatch.h"

#include "ir/graph.h"
#include "ir/ssa.h"

void ir_carry_phis(struct ir_function *function, struct ir_carriers *carriers,
                   struct ir_block *target) {
  uint32_t used[ARRAY_LENGTH(carriers->by_width)] = {0};
  struct ir_builder reader = ir_builder_before(function, ir_first_after_phis(target));
  IR_EACH_PHI (phi, target) {
    index_vector *variables = &carriers->by_width[phi->bits];
    if (used[phi->bits] == variables->count) {
      VECTOR_PUSH(&function->context->scratch, variables, ir_add_variable(function));
    }
    uint32_t variable = variables->items[used[phi->bits]++];
    for (uint32_t index = 0; index < phi->operand_count; index++) {
      struct ir_builder writer =
          ir_builder_before(function, target->predecessors.items[index]->last);
      ir_write_variable(&writer, variable, ir_operand(phi, index));
    }
    ir_replace(phi, ir_read_variable(&reader, variable, phi->bits));
  }
}

void ir_reset_carriers(struct ir_function *function, const struct ir_carriers *carriers,
                       struct ir_block *block) {
  struct ir_builder builder = ir_builder_before(function, ir_first_after_phis(block));
  for (unsigned bits = 0; bits < ARRAY_LENGTH(carriers->by_width); bits++) {
    VECTOR_EACH (variable, &carriers->by_width[bits]) {
      ir_write_variable(&builder, *variable, ir_undefined(function, bits));
    }
  }
}

void ir_reroute(struct ir_function *function, struct ir_block *edge, struct ir_block *hub,
                uint32_t selector, uint32_t choice) {
  struct ir_builder builder = {
      .function = function, .block = edge, .location = edge->last->location};
  ir_remove_edge(edge, edge->successors[0]);
  ir_remove(edge->last);
  ir_write_variable(&builder, selector, ir_integer(&builder, 32, choice));
  ir_jump(&builder, hub);
}

void ir_dispatch(struct ir_builder builder, uint32_t selector, const ir_block_vector *targets) {
  struct ir_value *chosen = ir_read_variable(&builder, selector, 32);
  for (uint32_t choice = 0; choice + 1 < targets->count; choice++) {
    struct ir_block *rest = ir_add_block(builder.function);
    struct ir_value *is_chosen =
        ir_compare_constant(&builder, IR_COMPARE_UNSIGNED, IR_EQUAL, chosen, choice);
    ir_branch(&builder, is_chosen, targets->items[choice], rest);
    builder.block = rest;
  }
  ir_jump(&builder, VECTOR_LAST(targets));
}
