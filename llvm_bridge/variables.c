// Clang puts every variable in memory, which is most of the code that it makes. One that is only
// read and written whole never gets there: it becomes variables of the IR, for ir_build_ssa. Its
// value is also remembered within a run of blocks, so most reads and writes cost no instruction.
#include "ir/ssa.h"
#include "llvm_bridge/translator.h"

struct bridge_variable {
  const struct bridge_layout *layout;
  struct bridge_value *value; // valid in `run`, or everywhere if `is_fixed`
  uint32_t run;
  uint32_t first_index; // of the IR's variables, one for each part
  uint32_t store_count;
  bool is_fixed;
  bool is_unwritten; // the IR's variables do not hold `value` yet
};

static bool is_annotation(LLVMValueRef user) {
  size_t length;
  return LLVMIsACallInst(user) &&
         bridge_starts_with(LLVMGetValueName2(LLVMGetCalledValue(user), &length),
                            "llvm.var.annotation");
}

static bool is_used_whole(const struct bridge_translator *translator, LLVMValueRef pointer,
                          LLVMTypeRef type, uint32_t *store_count) {
  for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    LLVMOpcode opcode = LLVMGetInstructionOpcode(user);
    if (opcode == LLVMAddrSpaceCast) {
      if (!is_used_whole(translator, user, type, store_count)) {
        return false;
      }
      continue;
    }
    if (translator->awaits_checks && is_annotation(user)) {
      ++*store_count;
      continue;
    }
    if ((opcode != LLVMLoad && opcode != LLVMStore) || LLVMGetVolatile(user)) {
      return false;
    }
    LLVMValueRef value = opcode == LLVMLoad ? user : LLVMGetOperand(user, 0);
    if (value == pointer || LLVMTypeOf(value) != type) {
      return false;
    }
    *store_count += opcode == LLVMStore;
  }
  return true;
}

struct bridge_variable *bridge_try_variable(struct bridge_translator *translator,
                                            LLVMValueRef alloca) {
  LLVMTypeRef type = LLVMGetAllocatedType(alloca);
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  uint32_t store_count = 0;
  if (kind == LLVMArrayTypeKind || kind == LLVMStructTypeKind ||
      !is_used_whole(translator, alloca, type, &store_count)) {
    return NULL;
  }
  struct bridge_variable *variable = ARENA_NEW(&translator->function_arena, struct bridge_variable);
  *variable = (struct bridge_variable){.layout = bridge_layout(translator, type),
                                       .first_index = UINT32_MAX,
                                       .store_count = store_count};
  return variable;
}

const struct bridge_layout *bridge_variable_layout(const struct bridge_variable *variable) {
  return variable->layout;
}

static uint32_t first_index(struct bridge_translator *translator,
                            struct bridge_variable *variable) {
  if (variable->first_index == UINT32_MAX) {
    variable->first_index = ir_add_variable(translator->builder.function);
    for (uint32_t part = 1; part < variable->layout->count; part++) {
      ir_add_variable(translator->builder.function);
    }
  }
  return variable->first_index;
}

struct bridge_value *bridge_read_variable(struct bridge_translator *translator,
                                          struct bridge_variable *variable) {
  if (variable->is_fixed || variable->run == translator->run) {
    return variable->value;
  }
  const struct bridge_layout *layout = variable->layout;
  uint32_t first = first_index(translator, variable);
  variable->run = translator->run;
  variable->value = bridge_new_value(translator, layout->count);
  for (uint32_t part = 0; part < layout->count; part++) {
    variable->value->parts[part] = ir_read_variable(&translator->builder, first + part,
                                                    bridge_container(layout->leaves[part].width));
  }
  return variable->value;
}

void bridge_write_variable(struct bridge_translator *translator, struct bridge_variable *variable,
                           struct bridge_value *value) {
  variable->value = value;
  variable->run = translator->run;
  // Nothing comes before the entry or leads back to it.
  variable->is_fixed = variable->store_count == 1 && translator->builder.block->index == 0;
  if (!variable->is_fixed && !variable->is_unwritten) {
    variable->is_unwritten = true;
    VECTOR_PUSH(&translator->function_arena, &translator->unwritten, variable);
  }
}

void bridge_flush_variables(struct bridge_translator *translator) {
  VECTOR_EACH (item, &translator->unwritten) {
    struct bridge_variable *variable = *item;
    struct bridge_value *value = bridge_settle(translator, variable->value);
    uint32_t first = first_index(translator, variable);
    for (uint32_t part = 0; part < value->count; part++) {
      ir_write_variable(&translator->builder, first + part, value->parts[part]);
    }
    variable->is_unwritten = false;
  }
  translator->unwritten.count = 0;
}
