#include "ir/ir.h"

_Static_assert(sizeof(struct ir_attributes) == 16, "attributes are compared as bytes");
_Static_assert(IR_OPCODE_COUNT <= UINT8_MAX, "an opcode is stored in a byte");

const struct ir_opcode_description ir_opcodes[IR_OPCODE_COUNT] = {
#define IR_DESCRIPTION(enumerator, name, operand_count, properties)                                \
  {name, operand_count, properties},
    IR_OPCODES(IR_DESCRIPTION)
#undef IR_DESCRIPTION
};

struct ir_module *ir_create_module(struct context *context) {
  struct ir_module *module = ARENA_NEW(&context->arena, struct ir_module);
  module->context = context;
  return module;
}

struct ir_function *ir_create_function(struct context *context, const struct ir_module *module,
                                       const char *name) {
  struct ir_function *function = ARENA_NEW(&context->arena, struct ir_function);
  function->context = context;
  function->module = module;
  function->parts.arena = &context->arena;
  function->name = arena_copy_string(&context->arena, name, strlen(name));
  for (size_t width = 0; width < ARRAY_LENGTH(function->constants); width++) {
    function->constants[width].arena = &context->arena;
  }
  return function;
}

void ir_clear_function(struct ir_function *function) {
  memset(&function->blocks, 0, sizeof function->blocks);
  memset(&function->loops, 0, sizeof function->loops);
  memset(&function->objects, 0, sizeof function->objects);
  function->value_count = 0;
  for (size_t width = 0; width < ARRAY_LENGTH(function->constants); width++) {
    function->constants[width] = (struct map){.arena = &function->context->arena};
    function->undefined[width] = NULL;
  }
}

void ir_add_function(struct ir_module *module, struct ir_function *function) {
  function->index = module->functions.count;
  VECTOR_PUSH(&module->context->arena, &module->functions, function);
}

struct ir_object *ir_add_module_object(struct ir_module *module, const struct ir_object *model) {
  struct ir_object *object = arena_copy(&module->context->arena, model, sizeof *model);
  object->index = module->objects.count;
  VECTOR_PUSH(&module->context->arena, &module->objects, object);
  return object;
}

struct ir_object *ir_add_private_object(struct ir_function *function,
                                        const struct ir_object *model) {
  struct ir_object *object = arena_copy(&function->context->arena, model, sizeof *model);
  object->space = IR_SPACE_PRIVATE;
  object->index = function->objects.count;
  VECTOR_PUSH(&function->context->arena, &function->objects, object);
  return object;
}

struct ir_block *ir_add_block(struct ir_function *function) {
  struct ir_block *block = ARENA_NEW(&function->context->arena, struct ir_block);
  block->index = function->blocks.count;
  VECTOR_PUSH(&function->context->arena, &function->blocks, block);
  return block;
}

static unsigned width_index(unsigned bits) {
  return bits == 1 ? 0 : __builtin_ctz(bits) - 2;
}

struct ir_value *ir_constant(struct ir_function *function, unsigned bits, uint64_t constant) {
  constant &= low_bits(bits);
  struct map *constants = &function->constants[width_index(bits)];
  struct ir_value *value = map_get(constants, constant);
  if (!value) {
    value = ir_create_value(
        function,
        &(struct ir_value){.opcode = IR_CONSTANT, .bits = bits, .attributes.constant = constant});
    map_put(constants, constant, value);
  }
  return value;
}

struct ir_value *ir_undefined(struct ir_function *function, unsigned bits) {
  struct ir_value **value = &function->undefined[width_index(bits)];
  if (!*value) {
    *value = ir_create_value(function, &(struct ir_value){.opcode = IR_UNDEFINED, .bits = bits});
  }
  return *value;
}

// A phi's array has room up to the next power of two, so that it grows in constant time.
static uint32_t phi_capacity(uint32_t count) {
  return count <= 2 ? 2 : UINT32_C(2) << floor_log2(count - 1);
}

struct ir_value *ir_create_value(struct ir_function *function, const struct ir_value *model) {
  uint32_t count = model->operand_count;
  size_t capacity = model->opcode == IR_PHI ? phi_capacity(count) : count;
  struct ir_value *value = arena_allocate_uncleared(
      &function->context->arena, sizeof *value + capacity * sizeof(struct ir_value *));
  *value = (struct ir_value){
      .opcode = model->opcode,
      .bits = model->bits,
      .components = MAX(model->components, 1),
      .flags = model->flags,
      .id = function->value_count++,
      .operand_count = count,
      .operands = (struct ir_value **)(value + 1),
      .attributes = model->attributes,
      .location = model->location,
  };
  for (uint32_t index = 0; index < count; index++) {
    value->operands[index] = model->operands ? model->operands[index] : NULL;
  }
  return value;
}

void ir_add_phi_operand(struct ir_function *function, struct ir_value *phi,
                        struct ir_value *operand) {
  uint32_t count = phi->operand_count++;
  if (count == phi_capacity(count)) {
    struct ir_value **grown =
        ARENA_ARRAY(&function->context->arena, struct ir_value *, phi_capacity(count + 1));
    phi->operands = memcpy(grown, phi->operands, count * sizeof *grown);
  }
  phi->operands[count] = operand;
}

void ir_link(struct ir_block *block, struct ir_value *next, struct ir_value *value) {
  value->block = block;
  value->next = next;
  value->previous = next ? next->previous : block->last;
  *(next ? &next->previous : &block->last) = value;
  *(value->previous ? &value->previous->next : &block->first) = value;
}

void ir_remove(struct ir_value *value) {
  struct ir_block *block = value->block;
  *(value->next ? &value->next->previous : &block->last) = value->previous;
  *(value->previous ? &value->previous->next : &block->first) = value->next;
  value->block = NULL;
}

void ir_replace(struct ir_value *value, struct ir_value *replacement) {
  ir_remove(value);
  value->replacement = ir_resolve(replacement);
}

struct ir_value *ir_first_after_phis(const struct ir_block *block) {
  struct ir_value *value = block->first;
  while (value && value->opcode == IR_PHI) {
    value = value->next;
  }
  return value;
}

uint32_t *ir_count_uses(const struct ir_function *function, struct arena *arena) {
  uint32_t *uses = ARENA_ARRAY(arena, uint32_t, function->value_count);
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      for (uint32_t index = 0; index < value->operand_count; index++) {
        uses[ir_operand(value, index)->id]++;
      }
    }
  }
  return uses;
}
