// Moll and Hack's partial linearisation ("Partial Control-Flow Linearization", 2018), run together
// with divergence propagation. Their deferral sets are kept as chains through `waiting`, which
// share their tails. Everything only grows, so a loop is walked again until it settles.
//
// A phi is divergent where lanes can arrive at different times: at a join of several edges, or
// after a divergent loop. Closed loops make the second case cover every value that leaves one.
#include "ir/uniformity.h"

#include "ir/builder.h"
#include "ir/control_flow.h"
#include "ir/graph.h"
#include "ir/opt_passes.h"
#include "ir/spread.h"

enum { MOST_PLAIN_WALKS = 8 };

struct analysis {
  struct ir_function *function;
  struct ir_block_lanes *lanes;
  bool *is_join;
  bool *has_parked_exits; // by a loop's header
  uint32_t *walks;        // likewise: how often it has failed to settle
  uint32_t lane_count;
};

static void unify_returns(struct ir_function *function) {
  ir_block_vector ends = {0};
  IR_EACH_BLOCK (block, function) {
    if (!block->successors[0]) {
      VECTOR_PUSH(&function->context->scratch, &ends, block);
    }
  }
  if (ends.count == 1) {
    ends.items[0]->last->opcode = IR_RETURN;
  }
  if (ends.count <= 1) {
    return;
  }
  struct ir_builder builder = {.function = function,
                               .block = ir_add_block(function),
                               .location = VECTOR_LAST(&ends)->last->location};
  struct ir_block *exit = builder.block;
  struct ir_value *joint = ir_insert(
      &builder, &(struct ir_value){.opcode = IR_RETURN, .operand_count = function->result_count});
  for (uint32_t index = 0; index < function->result_count; index++) {
    joint->operands[index] = ir_phi(&builder, exit, 32);
  }
  VECTOR_EACH (end, &ends) {
    const struct ir_value *last = (*end)->last;
    for (uint32_t index = 0; index < function->result_count; index++) {
      ir_add_phi_operand(function, joint->operands[index],
                         last->opcode == IR_RETURN ? last->operands[index]
                                                   : ir_undefined(function, 32));
    }
    builder.block = *end;
    builder.location = (*end)->last->location;
    ir_remove((*end)->last);
    ir_jump(&builder, exit);
  }
}

static void split_critical_edges(struct ir_function *function) {
  IR_EACH_BLOCK (block, function) {
    for (uint32_t index = 0; block->predecessors.count > 1 && index < block->predecessors.count;
         index++) {
      if (block->predecessors.items[index]->successors[1]) {
        ir_split_edge(function, block->predecessors.items[index], block);
      }
    }
  }
}

void ir_shape_for_selection(struct ir_function *function) {
  unify_returns(function);
  do {
    split_critical_edges(function);
    ir_canonicalize_loops(function);
    ir_close_loops(function);
    if (function->loops.count) {
      ir_remove_dead_code(function);
    }
  } while (ir_merge_loop_exits(function));
}

// Notes that lanes may be parked at `join`, and so at its whole chain, while `block` runs.
static void add_waiting(struct analysis *analysis, struct ir_block *block, struct ir_block *join) {
  while (join && join != block) {
    analysis->is_join[join->index] = true;
    struct ir_block **waiting = &analysis->lanes[block->index].waiting;
    if (!*waiting || join->index < (*waiting)->index) {
      struct ir_block *later = *waiting;
      *waiting = block = join;
      join = later;
    } else {
      block = *waiting;
    }
  }
}

// Lanes that left in an earlier iteration wait at the exits all through the loop.
static void park_at_exits(struct analysis *analysis, const struct ir_loop *loop) {
  analysis->has_parked_exits[loop->header->index] = true;
  for (uint32_t index = loop->end; index-- > loop->header->index;) {
    const struct ir_block *block = analysis->function->blocks.items[index];
    for (unsigned side = 0; side < ir_successor_count(block); side++) {
      if (!ir_loop_contains(loop, block->successors[side])) {
        add_waiting(analysis, loop->header, block->successors[side]);
      }
    }
  }
}

static bool follows_divergent_loop(const struct ir_block *block) {
  const struct ir_loop *loop = block->predecessors.items[0]->loop;
  for (; loop && !ir_loop_contains(loop, block); loop = loop->parent) {
    if (loop->is_divergent) {
      return true;
    }
  }
  return false;
}

static bool is_divergent(const struct analysis *analysis, const struct ir_value *value) {
  switch (value->opcode) {
  case IR_PARAMETER:
    return !analysis->function->kernel;
  case IR_VOTE_ANY:
  case IR_VOTE_ALL:
    return value->attributes.cluster < analysis->lane_count;
  case IR_BALLOT:
  case IR_READ_FIRST:
  case IR_REDUCE:
    return false;
  case IR_SHUFFLE:
    return ir_operand(value, 0)->is_divergent && ir_operand(value, 1)->is_divergent;
  case IR_LOAD:
    if (value->attributes.space == IR_SPACE_PRIVATE) {
      return true;
    }
    break;
  case IR_PHI:
    if (value->operand_count > 1 ? analysis->is_join[value->block->index]
                                 : follows_divergent_loop(value->block)) {
      return true;
    }
    break;
  default:
    break;
  }
  bool result = ir_has_property(value, IR_PER_LANE);
  for (uint32_t index = 0; index < value->operand_count && !result; index++) {
    result = ir_operand(value, index)->is_divergent;
  }
  return result;
}

static void follow_edge(struct analysis *analysis, const struct ir_block *block,
                        struct ir_block *target) {
  struct ir_block *waiting = analysis->lanes[block->index].waiting;
  for (struct ir_loop *loop = block->loop; loop && !ir_loop_contains(loop, target);
       loop = loop->parent) {
    loop->is_divergent |=
        ir_branches_divergently(block) || (waiting && ir_loop_contains(loop, waiting));
  }
  if (waiting && waiting->index < target->index) {
    add_waiting(analysis, waiting, target);
  } else {
    add_waiting(analysis, target, waiting);
  }
}

static bool has_settled(const struct analysis *analysis, const struct ir_loop *loop) {
  IR_EACH_PHI (phi, loop->header) {
    if (!phi->is_divergent && is_divergent(analysis, phi)) {
      return false;
    }
  }
  return loop->is_divergent == analysis->has_parked_exits[loop->header->index];
}

static bool update(void *analysis, struct ir_value *value) {
  bool changes = !value->is_divergent && is_divergent(analysis, value);
  value->is_divergent |= changes;
  return changes;
}

// A walk takes divergence only one phi further along a chain of them.
static uint32_t walk_again(struct analysis *analysis, const struct ir_loop *loop) {
  uint32_t walks = ++analysis->walks[loop->header->index];
  if (walks >= MOST_PLAIN_WALKS && is_power_of_two(walks)) {
    ir_spread(analysis->function, loop->header->index, loop->end, update, analysis);
  }
  return loop->header->index;
}

// Returns the index of the block to visit next.
static uint32_t visit(struct analysis *analysis, struct ir_block *block) {
  if (ir_is_loop_header(block) && block->loop->is_divergent &&
      !analysis->has_parked_exits[block->index]) {
    park_at_exits(analysis, block->loop);
  }
  IR_EACH_INSTRUCTION (value, block) {
    update(analysis, value);
  }
  struct ir_block *const *successors = block->successors;
  if (successors[0] && successors[0]->index <= block->index) {
    return has_settled(analysis, block->loop) ? block->index + 1
                                              : walk_again(analysis, block->loop);
  }
  for (unsigned side = 0; side < ir_successor_count(block); side++) {
    follow_edge(analysis, block, successors[side]);
  }
  if (ir_branches_divergently(block)) {
    unsigned first = successors[0]->index > successors[1]->index;
    add_waiting(analysis, successors[first], successors[!first]);
  }
  return block->index + 1;
}

static uint32_t farthest_successor(const struct ir_block *block) {
  uint32_t farthest = 0;
  for (unsigned side = 0; side < ir_successor_count(block); side++) {
    farthest = MAX(farthest, block->successors[side]->index);
  }
  return farthest;
}

static void find_openers(struct analysis *analysis) {
  ir_block_vector jumping_past = {0}; // its top is the latest block with an edge beyond this one
  IR_EACH_BLOCK (block, analysis->function) {
    while (jumping_past.count && farthest_successor(VECTOR_LAST(&jumping_past)) <= block->index) {
      jumping_past.count--;
    }
    if (analysis->is_join[block->index]) {
      struct ir_block *opener = block->dominator;
      while (opener->loop != block->loop) {
        opener = opener->loop->header->predecessors.items[0];
      }
      analysis->lanes[block->index].opener = opener;
      analysis->lanes[block->index].gathers_all =
          !jumping_past.count || VECTOR_LAST(&jumping_past)->index < opener->index;
    }
    VECTOR_PUSH(&analysis->function->context->scratch, &jumping_past, block);
  }
}

static void reopen_uniform_loops(struct ir_function *function) {
  IR_EACH_BLOCK (block, function) {
    if (block->predecessors.count == 1 && !follows_divergent_loop(block)) {
      IR_EACH_PHI (phi, block) {
        ir_replace(phi, ir_operand(phi, 0));
      }
    }
  }
}

struct ir_block_lanes *ir_analyze_uniformity(struct ir_function *function, uint32_t lane_count) {
  struct context *context = function->context;
  struct arena_mark mark = arena_mark(&context->scratch);
  uint32_t count = function->blocks.count;
  struct analysis analysis = {
      .function = function,
      .lanes = ARENA_ARRAY(&context->arena, struct ir_block_lanes, count),
      .is_join = ARENA_ARRAY(&context->scratch, bool, count),
      .has_parked_exits = ARENA_ARRAY(&context->scratch, bool, count),
      .walks = ARENA_ARRAY(&context->scratch, uint32_t, count),
      .lane_count = lane_count,
  };
  for (uint32_t index = 0; index < count;) {
    index = visit(&analysis, function->blocks.items[index]);
  }
  find_openers(&analysis);
  reopen_uniform_loops(function);
  arena_rewind(&context->scratch, mark);
  return analysis.lanes;
}
