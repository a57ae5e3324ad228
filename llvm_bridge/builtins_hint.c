// Calls that compute nothing: the annotation that names a variable, and hints that are dropped.
#include "llvm_bridge/builtins.h"

static struct ir_value *declaration(struct ir_builder *builder, struct ir_object *object,
                                    unsigned bits, uint16_t flags) {
  return ir_insert(builder,
                   &(struct ir_value){.opcode = IR_LOAD,
                                      .bits = bits,
                                      .flags = IR_DECLARES | flags,
                                      .attributes.space = IR_SPACE_PRIVATE,
                                      .attributes.alignment = 1,
                                      IR_OPERANDS(bridge_object_address(builder, object))});
}

// A variable that is not in memory starts with what an object that stands for it holds.
static void declare_scalar(const struct bridge_call *call, struct bridge_variable *variable,
                           const char *name) {
  struct ir_object *object = ir_add_private_object(
      call->builder->function, &(struct ir_object){.name = name,
                                                   .location = call->builder->location,
                                                   .space = IR_SPACE_PRIVATE,
                                                   .alignment = 1,
                                                   .size = 1});
  const struct bridge_layout *layout = bridge_variable_layout(variable);
  struct bridge_value *value = bridge_new_value(call->translator, layout->count);
  for (uint32_t part = 0; part < layout->count; part++) {
    value->parts[part] =
        declaration(call->builder, object, bridge_container(layout->leaves[part].width), 0);
  }
  bridge_write_variable(call->translator, variable, value);
}

// The last annotation of a variable is its name, from clang.cpp. It stands at the declaration.
static struct bridge_value *name_variable(const struct bridge_call *call) {
  struct bridge_value *pointer =
      bridge_lookup(call->translator, LLVMGetOperand(call->instruction, 0));
  LLVMValueRef text = LLVMGetOperand(call->instruction, 1);
  text = LLVMIsAGlobalVariable(text) ? LLVMGetInitializer(text) : NULL;
  if (!text || !LLVMIsAConstantDataArray(text)) {
    return NULL;
  }
  size_t size = 0;
  const char *name = LLVMGetRawDataValues(text, &size);
  name = arena_copy_string(&call->translator->context->arena, name, size);
  if (pointer->variable) {
    declare_scalar(call, pointer->variable, name);
    return NULL;
  }
  struct ir_value *base = pointer->address ? pointer->address->base : pointer->parts[0];
  if (base->opcode == IR_OBJECT_ADDRESS) {
    base->attributes.object->name = name;
    base->attributes.object->location = call->builder->location;
    if (call->translator->awaits_checks) {
      declaration(call->builder, base->attributes.object, 8, IR_VOLATILE);
    }
  }
  return NULL;
}

static struct bridge_value *ignore_hint(const struct bridge_call *call) {
  (void)call;
  return NULL;
}

static struct bridge_value *test_constant(const struct bridge_call *call) {
  struct bridge_value *value = bridge_argument(call, 0);
  bool is_constant = value->count == 1 && ir_is_constant(value->parts[0]);
  return bridge_result(call, ir_integer(call->builder, 1, is_constant));
}

const struct bridge_builtin bridge_hint_builtins[] = {
    {.name = "llvm.var.annotation", .whole = name_variable},
    {.name = "llvm.is.constant", .whole = test_constant},
    {.name = "prefetch", .whole = ignore_hint},
    {.name = "llvm.prefetch", .whole = ignore_hint},
    {.name = "llvm.assume", .whole = ignore_hint},
    {.name = "llvm.lifetime.*", .whole = ignore_hint},
    {.name = "llvm.experimental.noalias.scope.decl", .whole = ignore_hint},
    {0},
};
