#include "ir/graph.h"

#include "ir/builder.h"

uint32_t ir_predecessor_index(const struct ir_block *block, const struct ir_block *predecessor) {
  for (unsigned side = 0; side < 2; side++) {
    uint32_t place = predecessor->likely_places[side];
    if (place < block->predecessors.count && block->predecessors.items[place] == predecessor) {
      return place;
    }
  }
  uint32_t index = block->predecessors.count - 1;
  while (block->predecessors.items[index] != predecessor) {
    index--;
  }
  return index;
}

void ir_set_predecessor(struct ir_block *block, uint32_t place, struct ir_block *predecessor) {
  block->predecessors.items[place] = predecessor;
  predecessor->likely_places[predecessor->successors[1] == block] = place;
}

void ir_add_edge(struct ir_function *function, struct ir_block *from, struct ir_block *to) {
  from->successors[ir_successor_count(from)] = to;
  VECTOR_PUSH(&function->context->arena, &to->predecessors, from);
  ir_set_predecessor(to, to->predecessors.count - 1, from);
}

static void remove_predecessor(struct ir_block *block, uint32_t index) {
  struct ir_block *last = VECTOR_POP(&block->predecessors);
  ir_set_predecessor(block, index, last);
  IR_EACH_PHI (phi, block) {
    phi->operands[index] = phi->operands[--phi->operand_count];
  }
}

void ir_remove_edge(struct ir_block *from, struct ir_block *to) {
  remove_predecessor(to, ir_predecessor_index(to, from));
  from->successors[0] = from->successors[from->successors[0] == to];
  from->successors[1] = NULL;
  from->last->opcode = from->successors[0] ? IR_JUMP : IR_UNREACHABLE;
  from->last->operand_count = 0;
}

static void replace_successor(struct ir_block *block, const struct ir_block *old,
                              struct ir_block *replacement) {
  block->successors[block->successors[0] != old] = replacement;
}

struct ir_block *ir_split_edge(struct ir_function *function, struct ir_block *from,
                               struct ir_block *to) {
  struct ir_block *middle = ir_add_block(function);
  ir_link(middle, NULL,
          ir_create_value(function,
                          &(struct ir_value){.opcode = IR_JUMP, .location = from->last->location}));
  middle->successors[0] = to;
  ir_set_predecessor(to, ir_predecessor_index(to, from), middle);
  replace_successor(from, to, middle);
  VECTOR_PUSH(&function->context->arena, &middle->predecessors, from);
  return middle;
}

struct ir_block *ir_split_block(struct ir_function *function, struct ir_value *value) {
  struct ir_block *head = value->block;
  struct ir_block *tail = ir_add_block(function);
  tail->first = value;
  tail->last = head->last;
  head->last = value->previous;
  *(head->last ? &head->last->next : &head->first) = NULL;
  value->previous = NULL;
  IR_EACH_INSTRUCTION (moved, tail) {
    moved->block = tail;
  }
  for (unsigned side = 0; side < 2 && head->successors[side]; side++) {
    struct ir_block *successor = head->successors[side];
    tail->successors[side] = successor;
    ir_set_predecessor(successor, ir_predecessor_index(successor, head), tail);
    head->successors[side] = NULL;
  }
  return tail;
}

struct ir_block *ir_funnel_edges(struct ir_function *function, struct ir_block *to,
                                 const ir_block_vector *sources) {
  struct arena *scratch = &function->context->scratch;
  struct ir_block *funnel = ir_add_block(function);
  struct ir_builder builder = {
      .function = function, .block = funnel, .location = sources->items[0]->last->location};
  uint32_t *places = ARENA_ARRAY(scratch, uint32_t, sources->count);
  VECTOR_EACH (source, sources) {
    replace_successor(*source, to, funnel);
  }
  // Descending, so that removing one place moves none of those still to be removed.
  for (uint32_t index = to->predecessors.count; index-- > 0;) {
    struct ir_block *source = to->predecessors.items[index];
    if (source->successors[0] == funnel || source->successors[1] == funnel) {
      places[funnel->predecessors.count] = index;
      VECTOR_PUSH(&function->context->arena, &funnel->predecessors, source);
      ir_set_predecessor(funnel, funnel->predecessors.count - 1, source);
    }
  }
  IR_EACH_PHI (phi, to) {
    struct ir_value *merged = ir_operand(phi, places[0]);
    bool is_same = true;
    for (uint32_t index = 1; index < funnel->predecessors.count; index++) {
      is_same &= ir_operand(phi, places[index]) == merged;
    }
    if (!is_same) {
      merged = ir_phi(&builder, funnel, phi->bits);
      for (uint32_t index = 0; index < funnel->predecessors.count; index++) {
        ir_add_phi_operand(function, merged, phi->operands[places[index]]);
      }
    }
    ir_add_phi_operand(function, phi, merged);
  }
  ir_jump(&builder, to);
  for (uint32_t index = 0; index < funnel->predecessors.count; index++) {
    remove_predecessor(to, places[index]);
  }
  return funnel;
}
