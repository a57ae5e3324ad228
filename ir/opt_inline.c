// Inlines by copying a function from the top down: on meeting a call it copies the callee in its
// place, with the arguments already known. Calls in progress are a chain of frames, not recursion.
#include "ir/opt_inline.h"

#include "ir/opt_clone.h"
#include "ir/opt_passes.h"

enum { LARGEST_SMALL_CALLEE = 40 };

struct frame {
  struct frame *caller;
  const struct ir_value *call; // in the caller's source
  struct arena_mark mark;
  struct ir_cloner cloner;
  uint32_t next_block;
  const struct ir_value *next;
  ir_value_vector returns; // as copied, until the call ends
};

static struct frame *push_frame(struct frame *caller, const struct ir_value *call,
                                const struct ir_function *source, struct ir_builder builder) {
  struct arena *scratch = &builder.function->context->scratch;
  struct arena_mark mark = arena_mark(scratch);
  struct frame *frame = ARENA_NEW(scratch, struct frame);
  struct ir_value **values =
      arena_allocate_uncleared(scratch, source->value_count * sizeof(struct ir_value *));
  *frame = (struct frame){.caller = caller,
                          .call = call,
                          .mark = mark,
                          .cloner = {.builder = builder, .source = source, .values = values}};
  if (caller) {
    frame->cloner.location = caller->cloner.location;
  }
  // A built-in function has no source for a user to look at.
  if (caller && source->is_builtin && !frame->cloner.location.line) {
    frame->cloner.location = call->location;
  }
  ir_begin_clone(&frame->cloner, 0, source->blocks.count);
  return frame;
}

// Leads the returns to one place, and leaves the results as the operands of the first.
static void join_returns(struct frame *frame) {
  struct ir_builder *builder = &frame->cloner.builder;
  struct ir_value *first = frame->returns.items[0];
  builder->location = first->location;
  if (frame->returns.count == 1) {
    builder->block = first->block;
    ir_remove(first);
    return;
  }
  struct ir_block *join = ir_add_block(builder->function);
  for (uint32_t index = 0; index < first->operand_count; index++) {
    struct ir_value *phi = ir_phi(builder, join, first->operands[index]->bits);
    VECTOR_EACH (exit, &frame->returns) {
      ir_add_phi_operand(builder->function, phi, (*exit)->operands[index]);
    }
    first->operands[index] = phi;
  }
  VECTOR_EACH (exit, &frame->returns) {
    builder->block = (*exit)->block;
    ir_remove(*exit);
    ir_jump(builder, join);
  }
  builder->block = join;
}

static struct frame *pop_frame(struct frame *frame) {
  struct frame *caller = frame->caller;
  if (frame->returns.count) {
    join_returns(frame);
    caller->cloner.builder.block = frame->cloner.builder.block;
    caller->cloner.values[frame->call->id] = frame->returns.items[0];
  } else {
    caller->next = NULL;
  }
  arena_rewind(&frame->cloner.builder.function->context->scratch, frame->mark);
  return caller;
}

// Copies one instruction, and gives the frame to go on in.
static struct frame *step(struct frame *frame, const struct ir_value *value,
                          const struct ir_inlining_policy *policy) {
  struct ir_cloner *cloner = &frame->cloner;
  if (value->opcode == IR_CALL && policy->takes(policy, value->attributes.callee)) {
    return push_frame(frame, value, value->attributes.callee, cloner->builder);
  }
  const struct ir_value *tuple =
      value->opcode == IR_EXTRACT ? cloner->values[ir_operand(value, 0)->id] : NULL;
  if (tuple && tuple->opcode == IR_RETURN) {
    cloner->values[value->id] = ir_operand(tuple, value->attributes.index);
  } else if (value->opcode == IR_PARAMETER && frame->caller) {
    cloner->values[value->id] =
        ir_cloned_value(&frame->caller->cloner, ir_operand(frame->call, value->attributes.index));
  } else {
    ir_clone_instruction(cloner, value);
  }
  if (value->opcode == IR_RETURN) {
    VECTOR_PUSH(&cloner->builder.function->context->scratch, &frame->returns,
                cloner->values[value->id]);
  }
  return frame;
}

bool ir_inline_calls(struct ir_function *function, const struct ir_function *source,
                     const struct ir_inlining_policy *policy) {
  struct frame *frame =
      push_frame(NULL, NULL, source,
                 (struct ir_builder){.function = function, .block = ir_add_block(function)});
  for (uint64_t count = 0; count < policy->budget; count++) {
    const struct ir_value *value = frame->next;
    const struct ir_block *block = ir_block_at(frame->cloner.source, frame->next_block);
    if (value) {
      frame->next = value->next;
      frame = step(frame, value, policy);
    } else if (block) {
      frame->next_block++;
      frame->next = ir_enter_block(&frame->cloner, block);
    } else if (frame->caller) {
      frame = pop_frame(frame);
    } else {
      ir_analyze_control_flow(function);
      return true;
    }
  }
  return false;
}

static bool is_small(const struct ir_inlining_policy *policy, const struct ir_function *callee) {
  (void)policy;
  unsigned size = 0;
  IR_EACH_BLOCK (block, callee) {
    IR_EACH_INSTRUCTION (value, block) {
      if (++size > LARGEST_SMALL_CALLEE || value->opcode == IR_CALL) {
        return false;
      }
    }
  }
  return !callee->is_noinline && !callee->objects.count;
}

static bool has_small_callee(const struct ir_function *function) {
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (value->opcode == IR_CALL && is_small(NULL, value->attributes.callee)) {
        return true;
      }
    }
  }
  return false;
}

bool ir_inline_small_calls(struct ir_function *function) {
  if (!has_small_callee(function)) {
    return false;
  }
  struct ir_function source = *function;
  ir_clear_function(function);
  return ir_inline_calls(function, &source,
                         &(struct ir_inlining_policy){.takes = is_small, .budget = UINT64_MAX});
}

// There is no recursion, so two copies of one callee's object are never in use at once. Alias
// analysis takes them to overlap, so that earlier passes keep it so.
bool ir_share_objects(struct ir_function *function) {
  if (function->objects.count < 2) {
    return false;
  }
  struct map shared = {.arena = &function->context->scratch};
  bool has_changed = false;
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (value->opcode != IR_OBJECT_ADDRESS || !value->attributes.object->original) {
        continue;
      }
      uintptr_t key = (uintptr_t)value->attributes.object->original;
      struct ir_object *first = map_get(&shared, key);
      if (!first) {
        map_put(&shared, key, value->attributes.object);
      } else if (first != value->attributes.object) {
        value->attributes.object = first;
        has_changed = true;
      }
    }
  }
  return has_changed;
}
