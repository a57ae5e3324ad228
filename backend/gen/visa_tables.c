// vISA text has no place for data, so each work-item copies the constant tables that its kernel
// reads into private memory, at the entry. That needs nothing of the payload, which stays the
// native code's. A table whose address is needed for more than loads is left to be refused.
#include "backend/gen/visa.h"

#include "ir/bases.h"
#include "ir/control_flow.h"
#include "ir/opt_passes.h"
#include "support/bits.h"

enum { DWORD_SIZE = 4, LARGEST_TABLE = 8 << 10 };

static const struct ir_object *table_read_by(const struct ir_bases *bases,
                                             const struct ir_value *value) {
  if (value->opcode != IR_LOAD || value->attributes.space != IR_SPACE_CONSTANT) {
    return NULL;
  }
  const struct ir_value *root = ir_root_of(bases, ir_operand(value, 0));
  const struct ir_object *table =
      root && root->opcode == IR_OBJECT_ADDRESS ? root->attributes.object : NULL;
  return table && !table->relocations.count && table->size <= LARGEST_TABLE ? table : NULL;
}

// Returns the copy's address.
static struct ir_value *copy_table(struct ir_builder *builder, const struct ir_object *table) {
  struct ir_object *copy = ir_add_private_object(
      builder->function, &(struct ir_object){.name = table->name,
                                             .location = table->location,
                                             .alignment = MAX(table->alignment, DWORD_SIZE),
                                             .size = align_up(table->size, DWORD_SIZE)});
  struct ir_value *address = ir_insert(
      builder,
      &(struct ir_value){.opcode = IR_OBJECT_ADDRESS, .bits = 32, .attributes.object = copy});
  for (uint32_t offset = 0; offset < table->size; offset += DWORD_SIZE) {
    uint32_t dword = 0;
    if (table->bytes) {
      memcpy(&dword, table->bytes + offset, MIN(table->size - offset, DWORD_SIZE));
    }
    ir_insert(builder, &(struct ir_value){.opcode = IR_STORE,
                                          .attributes.space = IR_SPACE_PRIVATE,
                                          .attributes.offset = (int32_t)offset,
                                          .attributes.alignment = DWORD_SIZE,
                                          IR_OPERANDS(address, ir_integer(builder, 32, dword))});
  }
  return address;
}

void gen_visa_copy_tables(struct ir_function *kernel) {
  struct arena *scratch = &kernel->context->scratch;
  struct arena_mark mark = arena_mark(scratch);
  ir_analyze_control_flow(kernel);
  struct ir_bases bases = ir_analyze_bases(kernel);
  struct map copies = {.arena = scratch};
  IR_EACH_BLOCK (block, kernel) {
    IR_EACH_INSTRUCTION (value, block) {
      const struct ir_object *table = table_read_by(&bases, value);
      if (!table) {
        continue;
      }
      struct ir_value *copy = map_get(&copies, (uintptr_t)table);
      if (!copy) {
        struct ir_builder entry = ir_builder_before(kernel, kernel->blocks.items[0]->first);
        copy = copy_table(&entry, table);
        map_put(&copies, (uintptr_t)table, copy);
      }
      struct ir_value *offset = ir_offset_of(&bases, ir_operand(value, 0));
      struct ir_builder builder = ir_builder_before(kernel, value);
      value->operands[0] = ir_binary(&builder, IR_ADD, copy, offset);
      value->attributes.space = IR_SPACE_PRIVATE;
      value->flags &= ~IR_INVARIANT;
    }
  }
  ir_remove_dead_code(kernel);
  arena_rewind(scratch, mark);
}
