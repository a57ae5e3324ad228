#include "ir/opt_clone.h"

#include "ir/graph.h"
#include "ir/opt_passes.h"

static struct arena *scratch_of(const struct ir_cloner *cloner) {
  return &cloner->builder.function->context->scratch;
}

static bool is_in_range(const struct ir_cloner *cloner, const struct ir_block *block) {
  return block->index >= cloner->first && block->index < cloner->end;
}

static struct ir_block **copy_of(const struct ir_cloner *cloner, const struct ir_block *block) {
  return &cloner->blocks[block->index - cloner->first];
}

static struct location location_of(const struct ir_cloner *cloner, const struct ir_value *value) {
  return cloner->location.line ? cloner->location : value->location;
}

void ir_begin_clone(struct ir_cloner *cloner, uint32_t first, uint32_t end) {
  cloner->first = first;
  cloner->end = end;
  cloner->blocks = ARENA_ARRAY(scratch_of(cloner), struct ir_block *, end - first);
  cloner->blocks[0] = cloner->builder.block;
  if (cloner->source != cloner->builder.function) {
    cloner->objects =
        ARENA_ARRAY(scratch_of(cloner), struct ir_object *, cloner->source->objects.count);
  }
}

struct ir_value *ir_cloned_value(const struct ir_cloner *cloner, struct ir_value *value) {
  struct ir_function *function = cloner->builder.function;
  if (value->block) {
    return is_in_range(cloner, value->block) ? ir_resolve(cloner->values[value->id]) : value;
  }
  return ir_is_constant(value) ? ir_constant(function, value->bits, value->attributes.constant)
                               : ir_undefined(function, value->bits);
}

struct ir_value *ir_enter_block(struct ir_cloner *cloner, const struct ir_block *block) {
  struct ir_block *copy = *copy_of(cloner, block);
  if (!copy) {
    return NULL;
  }
  cloner->builder.block = copy;
  if (block->index != cloner->first && !ir_is_loop_header(block)) {
    IR_EACH_PHI (phi, block) {
      struct ir_value *only = ir_only_phi_operand(cloner->values[phi->id]);
      if (only) {
        ir_replace(cloner->values[phi->id], only);
      }
    }
  }
  return ir_first_after_phis(block);
}

static void create_block(struct ir_cloner *cloner, const struct ir_block *block) {
  struct ir_function *function = cloner->builder.function;
  struct ir_block *copy = *copy_of(cloner, block) = ir_add_block(function);
  copy->unroll = block->unroll;
  IR_EACH_PHI (phi, block) {
    cloner->values[phi->id] = ir_create_value(
        function, &(struct ir_value){
                      .opcode = IR_PHI, .bits = phi->bits, .location = location_of(cloner, phi)});
    ir_link(copy, NULL, cloner->values[phi->id]);
  }
}

// The block to go to, with its phis ready for one more predecessor.
static struct ir_block *prepare_edge(struct ir_cloner *cloner, const struct ir_block *from,
                                     unsigned side) {
  struct ir_block *to = from->successors[side];
  bool is_copied = is_in_range(cloner, to);
  if (is_copied && !*copy_of(cloner, to)) {
    create_block(cloner, to);
  }
  uint32_t place = ir_predecessor_index(to, from);
  IR_EACH_PHI (phi, to) {
    ir_add_phi_operand(cloner->builder.function, is_copied ? cloner->values[phi->id] : phi,
                       ir_cloned_value(cloner, ir_operand(phi, place)));
  }
  return is_copied ? *copy_of(cloner, to) : to;
}

static void clone_edges(struct ir_cloner *cloner, const struct ir_value *terminator) {
  const struct ir_block *block = terminator->block;
  unsigned side = 0;
  if (block == cloner->always_stays) {
    side = !ir_exit_side(block->loop, block);
  } else if (terminator->opcode == IR_BRANCH) {
    struct ir_value *condition = ir_cloned_value(cloner, ir_operand(terminator, 0));
    if (!ir_is_constant(condition)) {
      struct ir_block *if_true = prepare_edge(cloner, block, 0);
      ir_branch(&cloner->builder, condition, if_true, prepare_edge(cloner, block, 1));
      return;
    }
    side = !condition->attributes.constant;
  }
  const struct ir_block *target = block->successors[side];
  if (is_in_range(cloner, target) && target->predecessors.count == 1 &&
      target->first->opcode != IR_PHI) {
    *copy_of(cloner, target) = cloner->builder.block;
  } else {
    ir_jump(&cloner->builder, prepare_edge(cloner, block, side));
  }
}

static struct ir_object *clone_object(struct ir_cloner *cloner, struct ir_object *object) {
  if (!cloner->objects || object->space != IR_SPACE_PRIVATE) {
    return object;
  }
  struct ir_object **copy = &cloner->objects[object->index];
  if (!*copy) {
    *copy = ir_add_private_object(cloner->builder.function, object);
    (*copy)->original = object;
  }
  return *copy;
}

void ir_clone_instruction(struct ir_cloner *cloner, const struct ir_value *value) {
  cloner->builder.location = location_of(cloner, value);
  if (value->opcode == IR_JUMP || value->opcode == IR_BRANCH) {
    clone_edges(cloner, value);
    return;
  }
  struct ir_value *few[1 + IR_MOST_COMPONENTS];
  struct ir_value model = *value;
  model.operands = value->operand_count <= ARRAY_LENGTH(few)
                       ? few
                       : ARENA_ARRAY(scratch_of(cloner), struct ir_value *, value->operand_count);
  for (uint32_t index = 0; index < value->operand_count; index++) {
    model.operands[index] = ir_cloned_value(cloner, ir_operand(value, index));
  }
  if (value->opcode == IR_OBJECT_ADDRESS) {
    model.attributes.object = clone_object(cloner, value->attributes.object);
  }
  cloner->values[value->id] = ir_build(&cloner->builder, &model);
}

struct ir_cloner ir_loop_cloner(struct ir_function *function) {
  return (struct ir_cloner){
      .builder.function = function,
      .source = function,
      .values = ARENA_ARRAY(&function->context->scratch, struct ir_value *, function->value_count)};
}

bool ir_clone_trip(struct ir_cloner *cloner, const struct ir_loop *loop, uint32_t end,
                   const ir_value_vector *inputs) {
  struct arena_mark mark = arena_mark(scratch_of(cloner));
  ir_begin_clone(cloner, loop->header->index, end);
  uint32_t count = 0;
  IR_EACH_PHI (phi, loop->header) {
    cloner->values[phi->id] = inputs->items[count++];
  }
  struct ir_value *start = NULL;
  for (uint32_t index = cloner->first; index < end; index++) {
    const struct ir_block *block = cloner->source->blocks.items[index];
    const struct ir_value *stop = index == loop->end - 1 ? block->last : NULL;
    start = ir_enter_block(cloner, block);
    for (const struct ir_value *value = start; value && value != stop; value = value->next) {
      ir_clone_instruction(cloner, value);
    }
  }
  arena_rewind(scratch_of(cloner), mark);
  return start != NULL;
}

bool ir_clone_next_trip(struct ir_cloner *cloner, const struct ir_loop *loop,
                        ir_value_vector *inputs) {
  if (!ir_clone_trip(cloner, loop, loop->end, inputs)) {
    return false;
  }
  uint32_t count = 0;
  IR_EACH_PHI (phi, loop->header) {
    inputs->items[count++] = ir_cloned_value(cloner, ir_operand(phi, 0));
  }
  return true;
}

ir_value_vector ir_open_edge(struct ir_cloner *cloner, struct ir_block *header,
                             struct ir_block *predecessor) {
  ir_value_vector inputs = {0};
  uint32_t place = ir_predecessor_index(header, predecessor);
  IR_EACH_PHI (phi, header) {
    VECTOR_PUSH(scratch_of(cloner), &inputs, ir_operand(phi, place));
  }
  ir_remove_edge(predecessor, header);
  ir_remove(predecessor->last);
  cloner->builder.block = predecessor;
  return inputs;
}
