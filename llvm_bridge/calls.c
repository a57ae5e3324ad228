// Decides what a call is: a function with a body, a row of the built-in tables, a function of the
// library, or an error.
#include "llvm_bridge/builtins.h"
#include "llvm_bridge/clang.h"

#include <ctype.h>
#include <stdlib.h>

static const struct bridge_builtin refused_builtins[] = {
    {.name = "__read_pipe*", .refusal = "pipes are"},
    {.name = "__write_pipe*", .refusal = "pipes are"},
    {.name = "__enqueue_kernel*", .refusal = "device-side enqueue is"},
    {.name = "__get_kernel_*", .refusal = "device-side enqueue is"},
    {.name = "get_default_queue", .refusal = "device-side enqueue is"},
    {.name = "ndrange_*", .refusal = "device-side enqueue is"},
    {0},
};

// The first row that matches wins.
static const struct bridge_builtin *const tables[] = {
    bridge_thread_builtins, bridge_float_builtins,  bridge_integer_builtins,
    bridge_memory_builtins, bridge_hint_builtins,   bridge_conversion_builtins,
    bridge_atomic_builtins, bridge_group_builtins,  bridge_image_builtins,
    bridge_printf_builtins, bridge_amdgpu_builtins, refused_builtins,
};

static void find_row(struct bridge_callee *callee) {
  callee->builtin = NULL;
  for (size_t table = 0; table < ARRAY_LENGTH(tables); table++) {
    for (const struct bridge_builtin *row = tables[table]; row->name; row++) {
      size_t length = 0;
      while (row->name[length] && row->name[length] == callee->name[length]) {
        length++;
      }
      if (row->name[length] == '*' || row->name[length] == callee->name[length]) {
        callee->builtin = row;
        callee->suffix = callee->name + length;
        return;
      }
    }
  }
}

static const struct scalar_type {
  const char *mangled;
  const char *llvm;
  const char *name;
  uint8_t bits;
  bool is_signed;
  bool is_float;
} scalar_types[] = {
    {.mangled = "c", .name = "char", .bits = 8, .is_signed = true},
    {.mangled = "h", .name = "uchar", .bits = 8},
    {.mangled = "s", .name = "short", .bits = 16, .is_signed = true},
    {.mangled = "t", .name = "ushort", .bits = 16},
    {.mangled = "i", .name = "int", .bits = 32, .is_signed = true},
    {.mangled = "j", .name = "uint", .bits = 32},
    {.mangled = "l", .name = "long", .bits = 64, .is_signed = true},
    {.mangled = "m", .name = "ulong", .bits = 64},
    {.mangled = "Dh", .llvm = "f16", .name = "half", .bits = 16, .is_float = true},
    {.mangled = "f", .llvm = "f32", .name = "float", .bits = 32, .is_float = true},
    {.mangled = "d", .llvm = "f64", .name = "double", .bits = 64, .is_float = true},
};

static void set_type(struct bridge_callee *callee, const char *text, bool is_mangled) {
  for (size_t index = 0; index < ARRAY_LENGTH(scalar_types); index++) {
    const struct scalar_type *type = &scalar_types[index];
    const char *spelling = is_mangled ? type->mangled : type->llvm;
    if (spelling && bridge_starts_with(text, spelling)) {
      callee->type_name = type->name;
      callee->bits = type->bits;
      callee->is_signed = type->is_signed;
      callee->is_float = type->is_float;
    }
  }
}

// Skips a name that follows its length, and returns where the name starts.
static const char *skip_counted(const char **text) {
  char *start = NULL;
  size_t length = strtoul(*text, &start, 10);
  *text = start + strnlen(start, length);
  return start;
}

// The first parameter of an Itanium-mangled name needs no substitutions, and LLVM's types tell
// enough of the others.
static void demangle(struct arena *arena, struct bridge_callee *callee, const char *symbol) {
  const char *text = symbol + strlen("_Z");
  const char *name = skip_counted(&text);
  callee->name = arena_copy_string(arena, name, text - name);
  // Pointers, `volatile`, `const`, and qualifiers with names: an address space or _Atomic.
  while (*text && strchr("PVKU", *text)) {
    if (*text++ == 'U') {
      skip_counted(&text);
    }
  }
  callee->mangled_type = text;
  if (bridge_starts_with(text, "Dv")) {
    char *end = NULL;
    callee->components = strtoul(text + strlen("Dv"), &end, 10);
    text = end + (*end == '_');
  }
  set_type(callee, text, true);
}

// An intrinsic's name ends with types, such as ".v4f32.i32".
static void strip_types(struct arena *arena, struct bridge_callee *callee, const char *symbol) {
  const char *dot = strchr(symbol, '.');
  while (dot && !(dot[1] && strchr("vfip", dot[1]) && isdigit((unsigned char)dot[2]))) {
    dot = strchr(dot + 1, '.');
  }
  if (dot) {
    callee->name = arena_copy_string(arena, symbol, dot - symbol);
    set_type(callee, dot + 1 + strspn(dot + 1, "v0123456789"), false);
  }
}

static const struct bridge_callee *describe(struct bridge_translator *translator,
                                            LLVMValueRef function) {
  struct bridge_callee *callee = map_get(&translator->callees, (uintptr_t)function);
  if (callee) {
    return callee;
  }
  const char *symbol = bridge_name(function);
  callee = ARENA_NEW(&translator->arena, struct bridge_callee);
  *callee = (struct bridge_callee){.name = symbol, .mangled_type = "", .components = 1};
  if (bridge_starts_with(symbol, "_Z")) {
    demangle(&translator->arena, callee, symbol);
  } else if (bridge_starts_with(symbol, "llvm.")) {
    strip_types(&translator->arena, callee, symbol);
  }
  if (LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                    BRIDGE_UNDEFINED_ATTRIBUTE,
                                    strlen(BRIDGE_UNDEFINED_ATTRIBUTE))) {
    BRIDGE_FAIL(translator, "undefined function '%s'", bridge_source_name(callee->name));
  }
  find_row(callee);
  // Clang's __builtin_sinf and its kin arrive as intrinsics.
  if (!callee->builtin && callee->is_float && bridge_starts_with(symbol, "llvm.")) {
    callee->name += strlen("llvm.");
    find_row(callee);
  }
  if (callee->builtin && callee->builtin->alias) {
    callee->name = callee->builtin->alias;
    find_row(callee);
  }
  map_put(&translator->callees, (uintptr_t)function, callee);
  return callee;
}

static struct ir_value *apply_operation(const struct bridge_component *component) {
  return ir_build(component->builder,
                  &(struct ir_value){
                      .opcode = component->opcode,
                      .bits = component->bits,
                      .flags = component->builder->flags,
                      .operands = (struct ir_value *[]){component->x, component->y, component->z},
                      .operand_count = ir_opcodes[component->opcode].operand_count});
}

static struct bridge_value *apply_to_each(const struct bridge_call *call) {
  unsigned width =
      bridge_is_wide(LLVMTypeOf(call->instruction)) ? 128 : call->result->leaves[0].width;
  if (width != bridge_container(width)) {
    BRIDGE_FAIL(call->translator, "'%s' is not supported on %u-bit integers", call->callee->name,
                width);
  }
  struct bridge_value *arguments[3];
  for (unsigned index = 0; index < ARRAY_LENGTH(arguments); index++) {
    arguments[index] = index < call->argument_count ? bridge_argument(call, index) : arguments[0];
  }
  struct bridge_value *result = bridge_new_value(call->translator, call->result->count);
  struct bridge_component component = {.builder = call->builder,
                                       .callee = call->callee,
                                       .opcode = call->opcode,
                                       .detail = call->detail,
                                       .bits = width,
                                       .is_vector = result->count > 1};
  const struct bridge_builtin *row = call->callee->builtin;
  for (uint32_t part = 0; part < result->count; part++) {
    component.x = arguments[0]->parts[part % arguments[0]->count];
    component.y = arguments[1]->parts[part % arguments[1]->count];
    component.z = arguments[2]->parts[part % arguments[2]->count];
    result->parts[part] = (row->each ? row->each : apply_operation)(&component);
  }
  return result;
}

static struct bridge_value *call_builtin(struct bridge_translator *translator,
                                         LLVMValueRef instruction, LLVMValueRef function) {
  const struct bridge_callee *callee = describe(translator, function);
  const struct bridge_builtin *row = callee->builtin;
  struct bridge_call call = {.translator = translator,
                             .builder = &translator->builder,
                             .callee = callee,
                             .instruction = instruction,
                             .argument_count = LLVMGetNumArgOperands(instruction),
                             .result = bridge_layout(translator, LLVMTypeOf(instruction))};
  translator->builder.flags = bridge_float_flags(translator, instruction);
  if (!row) {
    struct bridge_value *result = bridge_call_library(&call);
    if (!result) {
      BRIDGE_FAIL(translator, "the built-in function '%s' is not supported", callee->name);
    }
    return result;
  }
  if (row->refusal) {
    BRIDGE_FAIL(translator, "%s not supported", row->refusal);
  }
  call.detail = row->detail;
  call.opcode = row->opcode;
  if (callee->is_float && row->float_opcode) {
    call.opcode = row->float_opcode;
  } else if (callee->is_signed && row->signed_opcode) {
    call.opcode = row->signed_opcode;
  }
  return row->whole ? row->whole(&call) : apply_to_each(&call);
}

struct bridge_value *bridge_translate_remainder(struct bridge_translator *translator,
                                                LLVMValueRef instruction) {
  unsigned bits = bridge_width(translator, instruction);
  struct bridge_callee callee = {.name = "fmod", .components = 1};
  set_type(&callee, bits == 16 ? "f16" : bits == 32 ? "f32" : "f64", false);
  return bridge_call_library(
      &(struct bridge_call){.translator = translator,
                            .builder = &translator->builder,
                            .callee = &callee,
                            .instruction = instruction,
                            .argument_count = 2,
                            .result = bridge_layout(translator, LLVMTypeOf(instruction))});
}

// Empty assembly only hides values from the optimiser. Each result is the input tied to it.
static struct bridge_value *pass_through_assembly(struct bridge_translator *translator,
                                                  LLVMValueRef call, LLVMValueRef assembly) {
  size_t length = 0;
  const char *text = LLVMGetInlineAsmAsmString(assembly, &length);
  if (length > strspn(text, " \t\r\n")) {
    BRIDGE_FAIL(translator, "inline assembly is not supported, unless it is empty");
  }
  LLVMTypeRef type = LLVMTypeOf(call);
  struct bridge_value *zeros = LLVMGetTypeKind(type) == LLVMVoidTypeKind
                                   ? bridge_new_value(translator, 0)
                                   : bridge_lookup(translator, LLVMConstNull(type));
  struct bridge_value *result = bridge_new_value(translator, zeros->count);
  memcpy(result->parts, zeros->parts, zeros->count * sizeof(struct ir_value *));
  index_vector first_parts = {0}; // of each output
  uint32_t parts = 0;
  unsigned results = 0;
  unsigned argument = 0;
  for (text = LLVMGetInlineAsmConstraintString(assembly, &length); *text && *text != '~';) {
    if (*text == '=') {
      VECTOR_PUSH(&translator->function_arena, &first_parts, parts);
    }
    if (*text == '=' && text[1] != '*') {
      bool has_several = LLVMGetTypeKind(type) == LLVMStructTypeKind;
      LLVMTypeRef output = has_several ? LLVMStructGetTypeAtIndex(type, results++) : type;
      parts += bridge_layout(translator, output)->count;
    } else if (isdigit((unsigned char)*text)) {
      struct bridge_value *input = bridge_operand(translator, call, argument++);
      uint32_t first = first_parts.items[strtoul(text, NULL, 10)];
      for (uint32_t part = 0; part < input->count && first + part < result->count; part++) {
        result->parts[first + part] =
            ir_resize(&translator->builder, IR_ZERO_EXTEND, zeros->parts[first + part]->bits,
                      input->parts[part]);
      }
    } else {
      argument++;
    }
    text += strcspn(text, ",");
    text += *text == ',';
  }
  return result;
}

struct bridge_value *bridge_translate_call(struct bridge_translator *translator,
                                           LLVMValueRef call) {
  LLVMValueRef function = LLVMGetCalledValue(call);
  if (LLVMIsAInlineAsm(function)) {
    return pass_through_assembly(translator, call, function);
  }
  while (LLVMIsAGlobalAlias(function)) {
    function = LLVMAliasGetAliasee(function);
  }
  if (!LLVMIsAFunction(function)) {
    BRIDGE_FAIL(translator, "calls through pointers are not supported");
  }
  LLVMTypeRef type = LLVMGlobalGetValueType(function);
  if (LLVMGetCalledFunctionType(call) != type) {
    BRIDGE_FAIL(translator, "this call does not match the type of '%s'", bridge_name(function));
  }
  if (LLVMIsDeclaration(function)) {
    return call_builtin(translator, call, function);
  }
  if (LLVMIsFunctionVarArg(type)) {
    BRIDGE_FAIL(translator, "functions with variable arguments are not supported");
  }
  ir_value_vector parts = {0};
  for (unsigned index = 0; index < LLVMGetNumArgOperands(call); index++) {
    struct bridge_value *argument = bridge_operand(translator, call, index);
    for (uint32_t part = 0; part < argument->count; part++) {
      VECTOR_PUSH(&translator->function_arena, &parts, argument->parts[part]);
    }
  }
  return bridge_call_function(translator, function, parts.items, parts.count);
}
