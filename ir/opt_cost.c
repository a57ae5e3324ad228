// The estimates that the passes decide by: what an instruction costs, and how often it has to run.
// They are guesses, on which no pass may rely for being right.
#include "ir/opt_alias.h"
#include "ir/opt_passes.h"

enum { DIVISION_COST = 24, CONSTANT_DIVISION_COST = 4, ESTIMATE_COST = 4, MULTIPLICATION_COST = 3 };

unsigned ir_cost(const struct ir_value *value) {
  unsigned words = value->bits == 64 ? 2 : 1;
  switch (value->opcode) {
  case IR_PARAMETER:
  case IR_OBJECT_ADDRESS:
  case IR_TRUNCATE:
  case IR_PACK:
  case IR_HIGH_HALF:
  case IR_FLOAT_NEGATE:
  case IR_FLOAT_ABSOLUTE:
  case IR_EXTRACT:
  case IR_PHI:
  case IR_JUMP:
    return 0;
  case IR_DIVIDE_SIGNED:
  case IR_DIVIDE_UNSIGNED:
  case IR_REMAINDER_SIGNED:
  case IR_REMAINDER_UNSIGNED:
    return words * words *
           (ir_is_constant(ir_operand(value, 1)) ? CONSTANT_DIVISION_COST : DIVISION_COST);
  case IR_FLOAT_DIVIDE:
  case IR_SQUARE_ROOT:
    return value->flags & IR_APPROXIMATE ? ESTIMATE_COST : words * DIVISION_COST / 2;
  case IR_MULTIPLY:
  case IR_MULTIPLY_HIGH_SIGNED:
  case IR_MULTIPLY_HIGH_UNSIGNED:
    return words * MULTIPLICATION_COST;
  default: {
    bool is_estimate =
        value->opcode >= IR_ESTIMATE_RECIPROCAL && value->opcode <= IR_ESTIMATE_COSINE;
    return is_estimate ? ESTIMATE_COST : words;
  }
  }
}

// Only a counter is taken to be the same in all lanes.
static bool phi_varies(const struct ir_value *phi, const uint8_t *ranks) {
  if (!ir_is_loop_header(phi->block) || phi->operand_count != 2) {
    return true;
  }
  unsigned back = phi->block->predecessors.items[1]->index >= phi->block->index;
  const struct ir_value *next = ir_operand(phi, back);
  return ranks[ir_operand(phi, !back)->id] & IR_RANK_VARIES || next->operand_count != 2 ||
         ir_operand(next, 0) != phi || !ir_is_invariant(phi->block->loop, ir_operand(next, 1)) ||
         ranks[ir_operand(next, 1)->id] & IR_RANK_VARIES;
}

uint8_t *ir_rank_values(const struct ir_function *function) {
  enum { DEEPEST_LOOP = 100 };
  uint8_t *ranks = ARENA_ARRAY(&function->context->scratch, uint8_t, function->value_count);
  const uint8_t *changed_spaces =
      function->loops.count ? ir_spaces_changed_by_loops(function) : NULL;
  IR_EACH_BLOCK (block, function) {
    unsigned here = block->loop ? 2 * MIN(block->loop->depth, DEEPEST_LOOP) : 0;
    IR_EACH_INSTRUCTION (value, block) {
      if (value->opcode == IR_PHI) {
        ranks[value->id] = here | phi_varies(value, ranks);
        continue;
      }
      bool varies = ir_has_property(value, IR_PER_LANE) ||
                    (value->opcode == IR_PARAMETER && !function->kernel) ||
                    (value->opcode == IR_LOAD && value->attributes.space == IR_SPACE_PRIVATE);
      bool is_steady =
          ir_has_property(value, IR_PURE) ||
          (changed_spaces && block->loop && value->opcode == IR_LOAD &&
           !(changed_spaces[block->loop->header->index] >> value->attributes.space & 1));
      unsigned rank = (is_steady ? 0 : here) | varies;
      for (uint32_t index = 0; index < value->operand_count; index++) {
        rank = ir_join_ranks(rank, ranks[ir_operand(value, index)->id]);
      }
      ranks[value->id] = MIN(rank & ~IR_RANK_VARIES, here) | (rank & IR_RANK_VARIES);
    }
  }
  return ranks;
}
