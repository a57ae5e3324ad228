#include "backend/select.h"

#include "backend/passes.h"
#include "ir/control_flow.h"
#include "ir/graph.h"

// What is known of one IR block.
struct block_state {
  struct machine_block body;
  struct machine_join *join;
  struct machine_loop *loop; // of a header
  ir_block_vector opened;    // the joins that it opens
  bool has_set_phis;         // an edge before this point has
  bool has_handed_on_phis;   // its predecessor has set those of its successor
};

struct walk {
  struct machine_selector *selector;
  const struct machine_hooks *hooks;
  const struct ir_block_lanes *lanes;
  struct machine_function *function;
  struct arena *arena;
  struct block_state *blocks;
};

static struct block_state *state_of(const struct walk *walk, const struct ir_block *block) {
  return &walk->blocks[block->index];
}

static void start_block(struct walk *walk, struct machine_block *block,
                        const struct ir_block *source) {
  block->index = walk->function->blocks.count;
  block->source = source;
  block->loop = source->loop ? state_of(walk, source->loop->header)->loop : NULL;
  VECTOR_PUSH(walk->arena, &walk->function->blocks, block);
  walk->selector->cursor.block = block;
}

static void connect(struct walk *walk, enum machine_graph graph, struct machine_block *from,
                    struct machine_block *to) {
  struct machine_edges *edges = &from->edges[graph];
  edges->successors[edges->successors[0] != NULL] = to;
  VECTOR_PUSH(walk->arena, &to->edges[graph].predecessors, from);
}

// Gives the current block a second successor, an edge block that the caller will start.
static struct machine_block *add_edge_block(struct walk *walk) {
  struct machine_block *edge = ARENA_NEW(walk->arena, struct machine_block);
  edge->is_edge = true;
  connect(walk, MACHINE_LINEAR, walk->selector->cursor.block, edge);
  return edge;
}

// Adds the edge that the thread takes when `block` is left with no lane to run.
static void add_skip(struct walk *walk, const struct ir_block *block) {
  struct machine_block *from = walk->selector->cursor.block;
  struct machine_block *edge = add_edge_block(walk);
  start_block(walk, edge, from->source);
  connect(walk, MACHINE_LINEAR, edge,
          state_of(walk, walk->lanes[block->index].waiting)->join->head);
  walk->selector->cursor.block = from;
}

static uint32_t variable_of(struct walk *walk, const struct ir_value *phi) {
  uint32_t *variable = &walk->selector->values[phi->id];
  if (*variable == MACHINE_NO_VALUE) {
    *variable = machine_new_variable(walk->function, walk->hooks->phi_shape(walk->selector, phi));
  }
  return *variable;
}

static bool is_linear(const struct walk *walk, struct machine_shape shape) {
  return walk->function->files[shape.file].graph == MACHINE_LINEAR;
}

static void set_phi(struct walk *walk, const struct ir_value *phi, const struct ir_value *operand) {
  struct machine_selector *selector = walk->selector;
  const struct block_state *target = state_of(walk, phi->block);
  uint32_t variable = variable_of(walk, phi);
  bool linear = is_linear(walk, machine_shape_of(walk->function, variable));
  bool merges = linear && target->join && target->has_set_phis;
  if (selector->values[operand->id] == variable) {
    return;
  }
  if (operand->opcode == IR_UNDEFINED) {
    if (!merges) {
      machine_emit_undefined(&selector->cursor, variable);
    }
  } else if (merges) {
    walk->hooks->merge(selector, phi, variable, operand);
  } else if (!linear && phi->operand_count == 1) {
    // Lanes that have left a loop keep what they had in a logical file.
    selector->values[phi->id] = walk->hooks->phi_source(selector, phi, operand);
  } else {
    machine_emit_copy(&selector->cursor, variable, walk->hooks->phi_source(selector, phi, operand));
  }
}

// One phi of a header may be the source of another, so all are read before any is set.
static void set_carried_phis(struct walk *walk, const struct ir_block *header) {
  struct machine_selector *selector = walk->selector;
  struct arena *scratch = &walk->function->context->scratch;
  index_vector sources = {0};
  IR_EACH_PHI (phi, header) {
    uint32_t source = walk->hooks->phi_source(selector, phi, ir_operand(phi, 1));
    if (source != variable_of(walk, phi) && walk->function->values.items[source].is_variable) {
      uint32_t saved = machine_new_value(walk->function, machine_shape_of(walk->function, source));
      machine_emit_copy(&selector->cursor, saved, source);
      source = saved;
    }
    VECTOR_PUSH(scratch, &sources, source);
  }
  uint32_t index = 0;
  IR_EACH_PHI (phi, header) {
    uint32_t source = sources.items[index++];
    if (source != variable_of(walk, phi)) {
      machine_emit_copy(&selector->cursor, variable_of(walk, phi), source);
    }
  }
}

static void set_phis(struct walk *walk, const struct ir_block *from, const struct ir_block *to) {
  if (to->first->opcode != IR_PHI) {
    return;
  }
  if (to->index <= from->index) {
    set_carried_phis(walk, to);
    return;
  }
  uint32_t index = ir_predecessor_index(to, from);
  IR_EACH_PHI (phi, to) {
    set_phi(walk, phi, ir_operand(phi, index));
  }
  state_of(walk, to)->has_set_phis = true;
}

// The missing `else` of a divergent `if` sets its phis before the branch, for all lanes, and the
// other side overwrites them. So it stays empty, and the target can drop it.
static void hand_on_phis(struct walk *walk, const struct ir_block *block,
                         const struct ir_block *side) {
  const struct ir_block *meeting = side->successors[0];
  if (side->first->opcode == IR_JUMP && side->loop == block->loop && !ir_is_loop_header(meeting)) {
    set_phis(walk, side, meeting);
    state_of(walk, side)->has_handed_on_phis = true;
  }
}

// Readies a join's phis to be merged into from inside a loop.
static void start_collecting(struct walk *walk, const struct ir_block *join) {
  if (state_of(walk, join)->has_set_phis) {
    return;
  }
  state_of(walk, join)->has_set_phis = true;
  IR_EACH_PHI (phi, join) {
    bool is_shared = walk->selector->values[phi->id] != MACHINE_NO_VALUE;
    if (!is_shared && is_linear(walk, walk->hooks->phi_shape(walk->selector, phi))) {
      machine_emit_undefined(&walk->selector->cursor, variable_of(walk, phi));
    }
  }
}

// Where a loop's exits meet again, their phis collect straight into the phis of that block, so
// that a value takes one variable and not one for each exit.
static void share_exit_variables(struct walk *walk, const struct ir_block *exit) {
  const struct ir_block *meeting = exit->successors[0];
  if (exit->last->opcode != IR_JUMP || !state_of(walk, meeting)->join) {
    return;
  }
  uint32_t index = ir_predecessor_index(meeting, exit);
  IR_EACH_PHI (phi, meeting) {
    const struct ir_value *operand = ir_operand(phi, index);
    if (operand->opcode == IR_PHI && operand->block == exit &&
        is_linear(walk, walk->hooks->phi_shape(walk->selector, phi))) {
      start_collecting(walk, meeting);
      walk->selector->values[operand->id] = variable_of(walk, phi);
    }
  }
}

static void open_joins(struct walk *walk, const struct ir_block *block) {
  VECTOR_EACH (join, &state_of(walk, block)->opened) {
    if ((*join)->predecessors.count == 1) {
      share_exit_variables(walk, *join);
      start_collecting(walk, *join);
    }
    if (walk->hooks->open) {
      walk->hooks->open(walk->selector, state_of(walk, *join)->join);
    }
  }
}

// Ends the current block with all its lanes bound for `target`.
static void jump(struct walk *walk, const struct ir_block *block, const struct ir_block *target) {
  struct machine_block *from = walk->selector->cursor.block;
  struct block_state *state = state_of(walk, target);
  if (!state->join) {
    connect(walk, MACHINE_LINEAR, from, &state->body);
    return;
  }
  const struct ir_block *waiting = walk->lanes[block->index].waiting;
  const struct ir_block *next = waiting && waiting->index < target->index ? waiting : target;
  connect(walk, MACHINE_LINEAR, from, state_of(walk, next)->join->head);
  walk->hooks->park_all(walk->selector, state->join, state_of(walk, next)->join);
}

static void branch(struct walk *walk, const struct ir_block *block) {
  struct machine_selector *selector = walk->selector;
  const struct ir_value *condition = ir_operand(block->last, 0);
  bool when = block->successors[0]->index > block->successors[1]->index;
  const struct ir_block *near = block->successors[when];
  const struct ir_block *far = block->successors[!when];
  if (condition->is_divergent) {
    hand_on_phis(walk, block, far);
  }
  open_joins(walk, block);
  connect(walk, MACHINE_LINEAR, selector->cursor.block, &state_of(walk, near)->body);
  if (condition->is_divergent) {
    add_skip(walk, near);
    walk->hooks->park(selector, state_of(walk, far)->join, condition, when);
  } else if (state_of(walk, far)->join) {
    struct machine_block *edge = add_edge_block(walk);
    walk->hooks->branch(selector, condition, when);
    start_block(walk, edge, block);
    jump(walk, block, far);
  } else {
    jump(walk, block, far);
    walk->hooks->branch(selector, condition, when);
  }
}

static void end_block(struct walk *walk, const struct ir_block *block) {
  struct block_state *state = state_of(walk, block);
  for (unsigned side = 0; side < ir_successor_count(block); side++) {
    connect(walk, MACHINE_LOGICAL, &state->body, &state_of(walk, block->successors[side])->body);
    if (!state->has_handed_on_phis) {
      set_phis(walk, block, block->successors[side]);
    }
  }
  if (block->last->opcode == IR_BRANCH) {
    branch(walk, block);
  } else if (block->last->opcode == IR_JUMP) {
    open_joins(walk, block);
    jump(walk, block, block->successors[0]);
  } else {
    walk->hooks->select(walk->selector, block->last);
  }
}

static void select_block(struct walk *walk, const struct ir_block *block) {
  struct machine_selector *selector = walk->selector;
  struct block_state *state = state_of(walk, block);
  selector->cursor.location = block->first->location;
  if (ir_is_loop_header(block)) {
    const struct ir_loop *parent = block->loop->parent;
    state->loop = ARENA_NEW(walk->arena, struct machine_loop);
    state->loop->parent = parent ? state_of(walk, parent->header)->loop : NULL;
    state->loop->start = walk->function->blocks.count;
  }
  if (state->join) {
    start_block(walk, state->join->head, block);
    connect(walk, MACHINE_LINEAR, state->join->head, &state->body);
    if (walk->lanes[block->index].waiting && !state->join->gathers_all) {
      add_skip(walk, block);
    }
    walk->hooks->resume(selector, state->join);
  }
  start_block(walk, &state->body, block);
  if (block->index == 0) {
    walk->hooks->enter(selector);
  }
  for (const struct ir_value *value = ir_first_after_phis(block); value != block->last;
       value = value->next) {
    selector->cursor.location = value->location;
    walk->hooks->select(selector, value);
  }
  selector->cursor.location = block->last->location;
  end_block(walk, block);
  if (block->loop && block->loop->end == block->index + 1) {
    state_of(walk, block->loop->header)->loop->end = walk->function->blocks.count;
  }
}

static void create_join(struct walk *walk, struct ir_block *block) {
  const struct ir_block_lanes *lanes = &walk->lanes[block->index];
  struct machine_join *join = ARENA_NEW(walk->arena, struct machine_join);
  *join = (struct machine_join){
      .head = ARENA_NEW(walk->arena, struct machine_block),
      .gathers_all = lanes->gathers_all,
      .is_branch_side = !lanes->gathers_all && block->predecessors.count == 1 &&
                        block->predecessors.items[0] == lanes->opener,
  };
  join->head->join = join;
  state_of(walk, block)->join = join;
  VECTOR_PUSH(walk->arena, &state_of(walk, lanes->opener)->opened, block);
}

void machine_select(struct machine_selector *selector, const struct machine_hooks *hooks,
                    const struct ir_block_lanes *lanes) {
  struct ir_function *source = selector->source;
  struct arena *arena = &source->context->arena;
  struct walk walk = {
      .selector = selector,
      .hooks = hooks,
      .lanes = lanes,
      .function = selector->cursor.function,
      .arena = arena,
      .blocks = ARENA_ARRAY(arena, struct block_state, source->blocks.count),
  };
  selector->use_counts = ir_count_uses(source, arena);
  selector->values = ARENA_ARRAY(arena, uint32_t, source->value_count);
  // Backward, so that a block opens its outermost join first.
  for (uint32_t index = source->blocks.count; index-- > 0;) {
    if (lanes[index].opener) {
      create_join(&walk, source->blocks.items[index]);
    }
  }
  IR_EACH_BLOCK (block, source) {
    select_block(&walk, block);
  }
  machine_remove_dead_code(walk.function);
}
