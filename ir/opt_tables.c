// Moves to constant memory a private array that is filled with constants and then only read, so
// that no work-item has to write its own copy. All the stores must be in one block, ahead of every
// load: a load then sees either all of them or, where it sees none, an undefined value.
#include "ir/opt_objects.h"
#include "ir/opt_passes.h"

// A smaller one is better picked from by selects. No target holds a larger one privately.
enum { SMALLEST_TABLE = 33, LARGEST_TABLE = 1 << 20 };

struct table {
  const struct ir_block *filler;
  bool has_been_read;
  bool varies;
  uint8_t *bytes;
  struct ir_object *object;
};

static void check_use(struct table *table, const struct ir_object_use *use, uint64_t size) {
  const struct ir_value *value = use->value;
  table->has_been_read |= value->opcode == IR_LOAD;
  if (value->opcode != IR_STORE) {
    return;
  }
  table->filler = table->filler ? table->filler : value->block;
  table->varies |= table->has_been_read || table->filler != value->block || use->place.is_indexed ||
                   (uint64_t)use->place.offset + ir_access_size(value) > size;
  for (uint32_t index = 1; index < value->operand_count; index++) {
    table->varies |= !ir_is_literal(ir_operand(value, index));
  }
}

static void create_table(struct ir_module *module, struct table *table, struct ir_object model) {
  model.space = IR_SPACE_CONSTANT;
  model.bytes = table->bytes = arena_allocate(&module->context->arena, model.size);
  model.original = NULL;
  table->object = ir_add_module_object(module, &model);
}

static void rewrite_use(struct ir_function *function, const struct table *table,
                        const struct ir_object_use *use) {
  struct ir_value *value = use->value;
  struct ir_builder builder = ir_builder_before(function, value);
  if (value->opcode == IR_OBJECT_ADDRESS) {
    ir_replace(value, ir_integer(&builder, 32, 0));
  } else if (value->opcode == IR_STORE) {
    unsigned size = ir_access_bits(value) / 8;
    for (unsigned byte = 0; byte < ir_access_size(value); byte++) {
      table->bytes[use->place.offset + byte] =
          ir_operand(value, 1 + byte / size)->attributes.constant >> 8 * (byte % size);
    }
    ir_remove(value);
  } else if (value->opcode == IR_LOAD) {
    // The old address, now an offset, need not lie within the table without the load's own offset.
    struct ir_value *offset = ir_convert(
        &builder, IR_ZERO_EXTEND, 64,
        ir_binary_constant(&builder, IR_ADD, ir_operand(value, 0), value->attributes.offset));
    struct ir_value *base = ir_insert(
        &builder, &(struct ir_value){
                      .opcode = IR_OBJECT_ADDRESS, .bits = 64, .attributes.object = table->object});
    value->operands[0] = ir_binary(&builder, IR_ADD, base, offset);
    value->attributes.offset = 0;
    value->attributes.space = IR_SPACE_CONSTANT;
  }
}

void ir_extract_tables(struct ir_function *function, struct ir_module *module) {
  if (!function->objects.count) {
    return;
  }
  struct ir_object_uses found = ir_find_object_uses(function);
  struct table *tables =
      ARENA_ARRAY(&function->context->scratch, struct table, function->objects.count);
  VECTOR_EACH (use, &found.uses) {
    size_t index = use->place.candidate - found.candidates;
    check_use(&tables[index], use, function->objects.items[index]->size);
  }
  VECTOR_EACH (object, &function->objects) {
    struct table *table = &tables[(*object)->index];
    if (!found.candidates[(*object)->index].escapes && table->filler && !table->varies &&
        (*object)->size >= SMALLEST_TABLE && (*object)->size <= LARGEST_TABLE) {
      create_table(module, table, **object);
    }
  }
  VECTOR_EACH (use, &found.uses) {
    const struct table *table = &tables[use->place.candidate - found.candidates];
    if (table->object) {
      rewrite_use(function, table, use);
    }
  }
}
