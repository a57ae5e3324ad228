// The standard shape of loops: one way in, one way back, and values that leave through phis.
#include "ir/bases.h"
#include "ir/control_flow.h"
#include "ir/graph.h"
#include "ir/ssa.h"

static void funnel_unless_one_jump(struct ir_function *function, struct ir_block *header,
                                   const ir_block_vector *sources) {
  if (sources->count > 1 || sources->items[0]->successors[1]) {
    ir_funnel_edges(function, header, sources);
  }
}

static void add_preheader_and_latch(struct ir_function *function, const struct ir_loop *loop) {
  ir_block_vector outside = {0};
  ir_block_vector inside = {0};
  VECTOR_EACH (predecessor, &loop->header->predecessors) {
    VECTOR_PUSH(&function->context->scratch,
                ir_loop_contains(loop, *predecessor) ? &inside : &outside, *predecessor);
  }
  funnel_unless_one_jump(function, loop->header, &outside);
  funnel_unless_one_jump(function, loop->header, &inside);
}

static void put_preheader_first(const struct ir_loop *loop) {
  struct ir_block **predecessors = loop->header->predecessors.items;
  if (!ir_loop_contains(loop, predecessors[0])) {
    return;
  }
  struct ir_block *latch = predecessors[0];
  predecessors[0] = predecessors[1];
  predecessors[1] = latch;
  IR_EACH_PHI (phi, loop->header) {
    struct ir_value *carried = phi->operands[0];
    phi->operands[0] = phi->operands[1];
    phi->operands[1] = carried;
  }
}

static bool leaves_loop(const struct ir_block *from, const struct ir_block *to) {
  return to && from->loop && !ir_loop_contains(from->loop, to);
}

void ir_canonicalize_loops(struct ir_function *function) {
  ir_make_reducible(function);
  ir_canonicalize_analyzed_loops(function);
}

void ir_canonicalize_analyzed_loops(struct ir_function *function) {
  struct arena_mark mark = arena_mark(&function->context->scratch);
  uint32_t count = function->blocks.count;
  VECTOR_EACH (loop, &function->loops) {
    add_preheader_and_latch(function, *loop);
  }
  arena_rewind(&function->context->scratch, mark);
  if (function->blocks.count != count) {
    ir_analyze_control_flow(function);
    count = function->blocks.count;
  }
  IR_EACH_BLOCK (block, function) {
    for (unsigned side = 0; side < 2; side++) {
      struct ir_block *successor = block->successors[side];
      if (leaves_loop(block, successor) && successor->predecessors.count > 1) {
        ir_split_edge(function, block, successor);
      }
    }
  }
  if (function->blocks.count != count) {
    ir_analyze_control_flow(function);
  }
  VECTOR_EACH (loop, &function->loops) {
    put_preheader_first(*loop);
  }
}

// A value that is used outside its loop, and the variable that carries it there.
struct escape {
  struct ir_value *value;
  const struct ir_loop *outermost_left;
  uint32_t variable;
};

struct closer {
  struct ir_function *function;
  struct escape **escape_of;       // by id
  struct ir_value **last_exit_phi; // by id
  VECTOR(struct escape *) escapes;
  ir_block_vector *exits; // by header index: the exits whose branch is in that loop or inside it
};

static void close_use(struct closer *closer, struct ir_value *user, uint32_t index) {
  struct ir_function *function = closer->function;
  struct ir_value *value = ir_operand(user, index);
  struct ir_value *place =
      user->opcode == IR_PHI ? user->block->predecessors.items[index]->last : user;
  if (!value->block || !leaves_loop(value->block, place->block)) {
    return;
  }
  // A use in an exit needs a phi there alone. With n breaks, phis in every exit would number n * n.
  struct ir_block *exit = place->block;
  if (exit->predecessors.count == 1 && !leaves_loop(value->block, exit->predecessors.items[0])) {
    struct ir_value **phi = &closer->last_exit_phi[value->id];
    if (!*phi || (*phi)->block != exit) {
      struct ir_builder builder = ir_builder_before(function, place);
      *phi = ir_phi(&builder, exit, value->bits);
      ir_add_phi_operand(function, *phi, value);
    }
    user->operands[index] = *phi;
    return;
  }
  struct escape **escape = &closer->escape_of[value->id];
  if (!*escape) {
    *escape = ARENA_NEW(&function->context->scratch, struct escape);
    **escape = (struct escape){.value = value,
                               .outermost_left = value->block->loop,
                               .variable = ir_add_variable(function)};
    VECTOR_PUSH(&function->context->scratch, &closer->escapes, *escape);
  }
  const struct ir_loop **left = &(*escape)->outermost_left;
  while ((*left)->parent && !ir_loop_contains((*left)->parent, place->block)) {
    *left = (*left)->parent;
  }
  struct ir_builder builder = ir_builder_before(function, place);
  user->operands[index] = ir_read_variable(&builder, (*escape)->variable, value->bits);
}

static void add_exit_phis(const struct closer *closer, const struct escape *escape) {
  struct ir_function *function = closer->function;
  struct ir_value *value = escape->value;
  struct ir_builder builder = ir_builder_before(
      function, value->opcode == IR_PHI ? ir_first_after_phis(value->block) : value->next);
  ir_write_variable(&builder, escape->variable, value);
  VECTOR_EACH (exit, &closer->exits[escape->outermost_left->header->index]) {
    struct ir_block *source = (*exit)->predecessors.items[0];
    const struct ir_loop *shared = source->loop;
    while (shared && !ir_loop_contains(shared, value->block)) {
      shared = shared->parent;
    }
    if (!ir_dominates(value->block, source) || ir_loop_contains(shared, *exit)) {
      continue;
    }
    builder = ir_builder_before(function, source->last);
    struct ir_value *phi = ir_phi(&builder, *exit, value->bits);
    ir_add_phi_operand(function, phi, ir_read_variable(&builder, escape->variable, value->bits));
    builder = ir_builder_before(function, ir_first_after_phis(*exit));
    ir_write_variable(&builder, escape->variable, phi);
  }
}

// A phi would hide the constant half of an address, by which a back end may name the memory.
static void repack_leaving_addresses(struct ir_function *function) {
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (access, block) {
      const struct ir_value *address = ir_has_address(access) ? ir_operand(access, 0) : NULL;
      if (address && address->opcode == IR_PACK && ir_is_constant(ir_operand(address, 1)) &&
          leaves_loop(address->block, block)) {
        struct ir_builder builder = ir_builder_before(function, access);
        access->operands[0] = ir_insert(
            &builder,
            &(struct ir_value){.opcode = IR_PACK,
                               .bits = address->bits,
                               IR_OPERANDS(ir_operand(address, 0), ir_operand(address, 1))});
      }
    }
  }
}

void ir_close_loops(struct ir_function *function) {
  if (!function->loops.count) {
    return;
  }
  repack_leaving_addresses(function);
  struct arena *scratch = &function->context->scratch;
  struct arena_mark mark = arena_mark(scratch);
  struct closer closer = {
      .function = function,
      .escape_of = ARENA_ARRAY(scratch, struct escape *, function->value_count),
      .last_exit_phi = ARENA_ARRAY(scratch, struct ir_value *, function->value_count),
      .exits = ARENA_ARRAY(scratch, ir_block_vector, function->blocks.count),
  };
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (user, block) {
      if (user->opcode == IR_EXTRACT && ir_operand(user, 0)->block != block) {
        ir_remove(user);
        ir_link(ir_operand(user, 0)->block, ir_operand(user, 0)->next, user);
      }
      for (uint32_t index = 0; index < user->operand_count; index++) {
        close_use(&closer, user, index);
      }
    }
    for (unsigned side = 0; side < 2; side++) {
      struct ir_block *exit = block->successors[side];
      for (const struct ir_loop *loop = block->loop; loop && leaves_loop(block, exit);
           loop = loop->parent) {
        VECTOR_PUSH(scratch, &closer.exits[loop->header->index], exit);
      }
    }
  }
  VECTOR_EACH (escape, &closer.escapes) {
    add_exit_phis(&closer, *escape);
  }
  arena_rewind(scratch, mark);
  ir_build_ssa(function);
}
