// Marks what an effect depends on and sweeps the rest, so cycles of dead phis go too, and private
// objects that nothing names. One backward walk marks nearly everything; only what a loop carries
// is found behind the walk, and takes a worklist.
#include "ir/opt_passes.h"

enum state { UNSEEN, LIVE, PASSED };

struct marker {
  struct arena *scratch;
  uint8_t *states; // by id
  ir_value_vector revived;
  bool *is_named; // by private object
};

static void mark_operands(struct marker *marker, struct ir_value *value) {
  if (value->opcode == IR_OBJECT_ADDRESS && value->attributes.object->space == IR_SPACE_PRIVATE) {
    marker->is_named[value->attributes.object->index] = true;
  }
  for (uint32_t index = 0; index < value->operand_count; index++) {
    struct ir_value *operand = value->operands[index] = ir_operand(value, index);
    if (marker->states[operand->id] == PASSED) {
      VECTOR_PUSH(marker->scratch, &marker->revived, operand);
    }
    marker->states[operand->id] = LIVE;
  }
}

static void drop_unnamed_objects(struct ir_function *function, const bool *is_named) {
  uint32_t count = 0;
  for (uint32_t index = 0; index < function->objects.count; index++) {
    if (is_named[index]) {
      function->objects.items[count] = function->objects.items[index];
      function->objects.items[count]->index = count;
      count++;
    }
  }
  function->objects.count = count;
}

bool ir_remove_dead_code(struct ir_function *function) {
  struct arena *scratch = &function->context->scratch;
  struct marker marker = {.scratch = scratch,
                          .states = ARENA_ARRAY(scratch, uint8_t, function->value_count),
                          .is_named = ARENA_ARRAY(scratch, bool, function->objects.count)};
  ir_value_vector passed = {0};
  for (uint32_t index = function->blocks.count; index-- > 0;) {
    IR_EACH_INSTRUCTION_BACKWARD (value, function->blocks.items[index]) {
      if (marker.states[value->id] == LIVE || ir_has_property(value, IR_EFFECT) ||
          value->flags & IR_VOLATILE) {
        mark_operands(&marker, value);
      } else {
        marker.states[value->id] = PASSED;
        VECTOR_PUSH(scratch, &passed, value);
      }
    }
  }
  while (marker.revived.count) {
    mark_operands(&marker, VECTOR_POP(&marker.revived));
  }
  bool has_changed = false;
  VECTOR_EACH (value, &passed) {
    if (marker.states[(*value)->id] == PASSED) {
      ir_remove(*value);
      has_changed = true;
    }
  }
  drop_unnamed_objects(function, marker.is_named);
  return has_changed;
}
