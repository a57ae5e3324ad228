#include "backend/machine.h"

struct machine_function *machine_create_function(struct context *context,
                                                 const struct machine_file *files,
                                                 uint32_t file_count) {
  REQUIRE(context, file_count <= MACHINE_MOST_FILES);
  struct machine_function *function = ARENA_NEW(&context->arena, struct machine_function);
  *function =
      (struct machine_function){.context = context, .files = files, .file_count = file_count};
  VECTOR_PUSH(&context->arena, &function->values, (struct machine_value){.is_variable = true});
  return function;
}

uint32_t machine_new_value(struct machine_function *function, struct machine_shape shape) {
  REQUIRE(function->context, shape.file < function->file_count && shape.size > 0 &&
                                 is_power_of_two(shape.alignment) &&
                                 (shape.size & (shape.alignment - 1)) == 0);
  VECTOR_PUSH(&function->context->arena, &function->values, (struct machine_value){.shape = shape});
  return function->values.count - 1;
}

uint32_t machine_new_variable(struct machine_function *function, struct machine_shape shape) {
  uint32_t variable = machine_new_value(function, shape);
  function->values.items[variable].is_variable = true;
  return variable;
}

bool machine_sets_variable(const struct machine_function *function,
                           const struct machine_instruction *instruction) {
  for (uint32_t index = 0; index < instruction->result_count; index++) {
    if (function->values.items[instruction->results[index].value].is_variable) {
      return true;
    }
  }
  return false;
}

struct machine_instruction *machine_emit(struct machine_cursor *cursor,
                                         const struct machine_instruction *model) {
  struct machine_function *function = cursor->function;
  uint32_t count = machine_operand_count(model);
  struct machine_instruction *instruction = arena_allocate_uncleared(
      &function->context->arena, sizeof *instruction + count * sizeof(struct machine_operand));
  *instruction = *model;
  instruction->location = cursor->location;
  instruction->results = (struct machine_operand *)(instruction + 1);
  instruction->sources = instruction->results + model->result_count;
  for (uint32_t index = 0; index < count; index++) {
    bool is_result = index < model->result_count;
    struct machine_operand *operand = &instruction->results[index];
    *operand = is_result ? model->results[index] : model->sources[index - model->result_count];
    struct machine_value *value = &function->values.items[operand->value];
    if (operand->value != MACHINE_NO_VALUE && operand->size == 0) {
      operand->size = value->shape.size - operand->part;
    }
    if (is_result) {
      value->definition = instruction;
    }
  }
  machine_link(cursor->block, cursor->next, instruction);
  return instruction;
}

void machine_emit_copy(struct machine_cursor *cursor, uint32_t result, uint32_t source) {
  machine_emit(cursor, &(struct machine_instruction){.opcode = MACHINE_COPY,
                                                     MACHINE_RESULTS({.value = result}),
                                                     MACHINE_SOURCES({.value = source})});
}

void machine_emit_undefined(struct machine_cursor *cursor, uint32_t result) {
  machine_emit(cursor, &(struct machine_instruction){.opcode = MACHINE_UNDEFINED,
                                                     MACHINE_RESULTS({.value = result})});
}

void machine_link(struct machine_block *block, struct machine_instruction *next,
                  struct machine_instruction *instruction) {
  instruction->next = next;
  instruction->previous = next ? next->previous : block->last;
  *(next ? &next->previous : &block->last) = instruction;
  *(instruction->previous ? &instruction->previous->next : &block->first) = instruction;
}

void machine_remove(struct machine_block *block, struct machine_instruction *instruction) {
  *(instruction->next ? &instruction->next->previous : &block->last) = instruction->previous;
  *(instruction->previous ? &instruction->previous->next : &block->first) = instruction->next;
}

struct machine_cursor machine_cursor_at_end(struct machine_function *function,
                                            struct machine_block *block) {
  bool has_terminator = block->last && (block->last->flags & MACHINE_TERMINATOR);
  return (struct machine_cursor){.function = function,
                                 .block = block,
                                 .next = has_terminator ? block->last : NULL,
                                 .location = block->source->last->location};
}

struct machine_cursor machine_cursor_before_loop(struct machine_function *function,
                                                 const struct machine_loop *loop) {
  const struct machine_block *header = function->blocks.items[loop->start];
  return machine_cursor_at_end(function, header->edges[MACHINE_LINEAR].predecessors.items[0]);
}

// Copies do not say that they depend on the active lanes, so nothing passes a change of those.
bool machine_is_wall(const struct machine_instruction *instruction) {
  static const uint16_t none[MACHINE_MOST_FILES];
  return (instruction->flags & MACHINE_TERMINATOR) ||
         (instruction->writes & (MACHINE_ACTIVE_LANES | MACHINE_MODE)) ||
         memcmp(instruction->clobbered, none, sizeof none) != 0 ||
         (machine_operand_count(instruction) && (instruction->results[0].flags & MACHINE_FIXED));
}

bool machine_mentions(const struct machine_instruction *instruction, uint32_t value) {
  for (uint32_t index = 0; index < machine_operand_count(instruction); index++) {
    if (instruction->results[index].value == value) {
      return true;
    }
  }
  return false;
}
