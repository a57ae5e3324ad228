// Variables outside functions, and their initial values as bytes and relocations.
#include "ir/lower.h"
#include "llvm_bridge/limits.h"
#include "llvm_bridge/translator.h"

uint64_t bridge_checked_size(struct bridge_translator *translator, LLVMTypeRef type) {
  // Clang has checked that the size in bits fits 64.
  uint64_t size = LLVMABISizeOfType(translator->data_layout, type);
  if (size > BRIDGE_MOST_VARIABLE_BYTES) {
    BRIDGE_FAIL(translator, "a variable of %llu bytes is too large: the limit is %d",
                (unsigned long long)size, BRIDGE_MOST_VARIABLE_BYTES);
  }
  return size;
}

// The library's pieces each hold a copy of the tables that they share.
static struct ir_object *find_library_table(struct bridge_translator *translator,
                                            const char *name) {
  VECTOR_EACH (global, &translator->globals) {
    if (bridge_is_from_library(translator, global->llvm) &&
        strcmp(global->object->name, name) == 0) {
      return global->object;
    }
  }
  return NULL;
}

static struct ir_object *add_object(struct bridge_translator *translator, LLVMValueRef global) {
  const char *name = bridge_name(global);
  if (!LLVMIsAGlobalVariable(global)) {
    BRIDGE_FAIL(translator, "pointers to functions and aliases are not supported");
  }
  if (LLVMIsDeclaration(global)) {
    BRIDGE_FAIL(translator, "undefined variable '%s'", name);
  }
  enum ir_space space = bridge_space(translator, LLVMTypeOf(global));
  if (space == IR_SPACE_PRIVATE || space == IR_SPACE_GENERIC) {
    BRIDGE_FAIL(translator, "'%s' must be in global, constant or local memory", name);
  }
  LLVMTypeRef type = LLVMGlobalGetValueType(global);
  uint32_t alignment = LLVMGetAlignment(global);
  struct ir_object *object = ir_add_module_object(
      translator->module,
      &(struct ir_object){
          .name = arena_copy_string(&translator->context->arena, name, strlen(name)),
          .location = translator->builder.location,
          .space = space,
          .alignment =
              alignment ? alignment : LLVMABIAlignmentOfType(translator->data_layout, type),
          .size = bridge_checked_size(translator, type)});
  map_put(&translator->sources, (uintptr_t)object, global);
  VECTOR_PUSH(&translator->arena, &translator->globals,
              (struct bridge_global){.llvm = global, .object = object});
  return object;
}

struct ir_object *bridge_object_of(struct bridge_translator *translator, LLVMValueRef global) {
  struct ir_object *object = map_get(&translator->objects, (uintptr_t)global);
  if (object) {
    return object;
  }
  if (bridge_is_from_library(translator, global)) {
    object = find_library_table(translator, bridge_name(global));
  }
  object = object ? object : add_object(translator, global);
  map_put(&translator->objects, (uintptr_t)global, object);
  return object;
}

bool bridge_is_block_body(LLVMValueRef value) {
  return LLVMIsAFunction(value) && strstr(bridge_name(value), "_block_invoke");
}

// An address or a number: `object`, which may be NULL, plus `addend`.
struct symbolic {
  struct ir_object *object;
  uint64_t addend;
};

static noreturn void fail_on_initializer(struct bridge_translator *translator) {
  BRIDGE_FAIL(translator, "an initial value must be a number, or a whole address in global or "
                          "constant memory plus a number");
}

static struct symbolic evaluate(struct bridge_translator *translator, LLVMValueRef constant) {
  if (bridge_is_block_body(constant)) {
    return (struct symbolic){0};
  }
  if (LLVMIsAGlobalValue(constant)) {
    return (struct symbolic){.object = bridge_object_of(translator, constant)};
  }
  if (!LLVMIsAConstantExpr(constant)) {
    bool is_number = LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant);
    return (struct symbolic){.addend = is_number ? bridge_constant_bits(constant) : 0};
  }
  struct symbolic value = evaluate(translator, LLVMGetOperand(constant, 0));
  switch (LLVMGetConstOpcode(constant)) {
  case LLVMGetElementPtr:
    value.addend += bridge_constant_element_offset(translator, constant);
    return value;
  case LLVMAddrSpaceCast:
    // Without an object this is a null pointer, which is not 0 in a 32-bit space.
    if (!value.object) {
      value.addend = bridge_width(translator, constant) == 32 ? IR_NARROW_NULL : 0;
    }
    return value;
  case LLVMBitCast:
  case LLVMIntToPtr:
  case LLVMPtrToInt:
    return value;
  default:
    fail_on_initializer(translator);
  }
}

static void write_constant(struct bridge_translator *translator, struct ir_object *object,
                           uint8_t *bytes, uint64_t offset, LLVMValueRef constant) {
  if (LLVMIsNull(constant) || LLVMIsUndef(constant)) {
    return;
  }
  if (LLVMIsAConstantDataSequential(constant)) {
    size_t size = 0;
    const char *data = LLVMGetRawDataValues(constant, &size);
    memcpy(bytes + offset, data, size);
    return;
  }
  LLVMTypeRef type = LLVMTypeOf(constant);
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  if (kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind) {
    LLVMValueRef element = NULL;
    for (unsigned index = 0; (element = LLVMGetAggregateElement(constant, index)); index++) {
      uint64_t place =
          kind == LLVMStructTypeKind
              ? LLVMOffsetOfElement(translator->data_layout, type, index)
              : index * LLVMABISizeOfType(translator->data_layout, LLVMTypeOf(element));
      write_constant(translator, object, bytes, offset + place, element);
    }
    return;
  }
  if (bridge_is_wide(type) && LLVMIsAConstantInt(constant)) {
    uint64_t halves[2];
    bridge_wide_constant(constant, halves);
    memcpy(bytes + offset, halves, sizeof halves);
    return;
  }
  unsigned width = bridge_width(translator, constant);
  struct symbolic value = evaluate(translator, constant);
  if (!value.object) {
    memcpy(bytes + offset, &value.addend, divide_rounding_up(width, 8));
    return;
  }
  if (width != 64 || value.object->space == IR_SPACE_LOCAL) {
    fail_on_initializer(translator);
  }
  VECTOR_PUSH(
      &translator->context->arena, &object->relocations,
      (struct ir_relocation){.offset = offset, .target = value.object, .addend = value.addend});
}

void bridge_initialize_globals(struct bridge_translator *translator) {
  // An initial value may name further variables, which join the list.
  for (uint32_t index = 0; index < translator->globals.count; index++) {
    struct bridge_global global = translator->globals.items[index];
    LLVMValueRef initializer = LLVMGetInitializer(global.llvm);
    if (!LLVMIsNull(initializer) && !LLVMIsUndef(initializer)) {
      uint8_t *bytes = arena_allocate(&translator->context->arena, global.object->size);
      translator->builder.location = global.object->location;
      write_constant(translator, global.object, bytes, 0, initializer);
      global.object->bytes = bytes;
    }
  }
}
