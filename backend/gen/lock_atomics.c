// Gen has no 64-bit atomics on local memory, so each becomes a plain update under a lock that the
// work-group shares. A lane releases the lock in the iteration in which it took it: if it left the
// loop first, it would wait there for the lanes that are waiting for it.
#include "backend/gen/select.h"

#include "ir/control_flow.h"
#include "ir/graph.h"
#include "ir/lower.h"

static struct ir_value *exchange_lock(struct ir_builder *builder, uint32_t lock, uint32_t state) {
  return ir_insert(
      builder,
      &(struct ir_value){
          .opcode = IR_ATOMIC,
          .bits = 32,
          .attributes = {.index = IR_ATOMIC_EXCHANGE, .alignment = 4, .space = IR_SPACE_LOCAL},
          IR_OPERANDS(ir_integer(builder, 32, lock), ir_integer(builder, 32, state))});
}

static void put_under_lock(struct ir_function *function, struct ir_value *atomic, uint32_t lock) {
  struct ir_builder builder = {
      .function = function, .block = atomic->block, .location = atomic->location};
  struct ir_block *rest = ir_split_block(function, atomic);
  struct ir_block *attempt = ir_add_block(function);
  struct ir_block *holding = ir_add_block(function);
  struct ir_block *latch = ir_add_block(function);
  ir_jump(&builder, attempt);
  builder.block = attempt;
  struct ir_value *is_held = ir_compare_constant(&builder, IR_COMPARE_UNSIGNED, IR_EQUAL,
                                                 exchange_lock(&builder, lock, 1), 0);
  ir_branch(&builder, is_held, holding, latch);
  builder.block = holding;
  struct ir_value *old = ir_update_in_place(&builder, atomic);
  exchange_lock(&builder, lock, 0);
  ir_jump(&builder, latch);
  builder.block = latch;
  struct ir_value *result = ir_phi(&builder, latch, 64);
  ir_add_phi_operand(function, result, ir_undefined(function, 64));
  ir_add_phi_operand(function, result, old);
  ir_branch(&builder, is_held, rest, attempt);
  ir_replace(atomic, result);
}

static bool lock_in_function(struct ir_function *function, uint32_t lock) {
  ir_value_vector atomics = {0};
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (value->opcode == IR_ATOMIC && value->bits == 64 &&
          value->attributes.space == IR_SPACE_LOCAL) {
        VECTOR_PUSH(&function->context->arena, &atomics, value);
      }
    }
  }
  // Backward, as each split moves the rest of its block.
  for (uint32_t index = atomics.count; index-- > 0;) {
    put_under_lock(function, atomics.items[index], lock);
  }
  if (atomics.count) {
    if (!ir_is_native(function, IR_ADD, 64)) {
      ir_analyze_control_flow(function);
      ir_lower_instructions(function);
    }
    ir_shape_for_selection(function);
  }
  return atomics.count;
}

void gen_lock_long_local_atomics(struct gen_functions functions,
                                 struct object_kernel *description) {
  uint32_t lock = align_up(description->local_size, 4);
  bool is_needed = false;
  VECTOR_EACH (function, &functions) {
    is_needed |= lock_in_function(function->source, lock);
  }
  if (!is_needed) {
    return;
  }
  struct ir_function *kernel = VECTOR_LAST(&functions).source;
  if (lock >= kernel->module->capabilities->local_memory_size) {
    context_fail(kernel->context, kernel->location,
                 "kernel '%s' leaves no local memory for the lock that its 64-bit atomics need",
                 kernel->name);
  }
  struct ir_builder builder = ir_builder_before(kernel, kernel->blocks.items[0]->first);
  exchange_lock(&builder, lock, 0);
  ir_insert(&builder, &(struct ir_value){.opcode = IR_BARRIER, .attributes.index = IR_FENCE_LOCAL});
  description->local_size = lock + 4;
  description->has_barrier = true;
}
