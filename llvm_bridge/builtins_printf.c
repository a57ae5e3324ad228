// printf. Its format and strings stay out of the device's buffer, so they must be known here. Where
// the program chooses among literals, as with `?:`, each choice gets a call of its own. A
// string that comes from a parameter or a table may be any that the program does more with than
// print. If it is none of them, printf fails as it would on a full buffer.
#include "llvm_bridge/builtins.h"

enum { MOST_CHOICES = 256 };

// The literals that the arguments stand for on the path at hand, by index.
struct printing {
  const struct bridge_call *call;
  const char **strings;
  unsigned choices_left;
};

// The string at a pointer into a constant, or NULL.
static const char *string_at(struct bridge_translator *translator, struct ir_value *pointer) {
  uint64_t offset = 0;
  if (pointer->opcode == IR_ADD && ir_is_constant(ir_operand(pointer, 1))) {
    offset = ir_operand(pointer, 1)->attributes.constant;
    pointer = ir_operand(pointer, 0);
  }
  if (pointer->opcode != IR_OBJECT_ADDRESS ||
      pointer->attributes.object->space != IR_SPACE_CONSTANT) {
    return NULL;
  }
  LLVMValueRef contents =
      LLVMGetInitializer(map_get(&translator->sources, (uintptr_t)pointer->attributes.object));
  if (LLVMIsNull(contents)) {
    return "";
  }
  size_t size = 0;
  const char *bytes =
      LLVMIsAConstantDataSequential(contents) ? LLVMGetRawDataValues(contents, &size) : NULL;
  return offset < size ? arena_copy_string(&translator->context->arena, bytes + offset,
                                           strnlen(bytes + offset, size - offset))
                       : NULL;
}

// Moves past the next conversion that takes an argument, and returns its letter, or 0 at the end.
static char next_conversion(const char **format) {
  for (const char *percent; (percent = strchr(*format, '%'));) {
    const char *letter = percent + 1 + strspn(percent + 1, "-+ #.0123456789vhl");
    *format = letter + (*letter != '\0');
    if (*letter && strchr("diouxXfFeEgGaAcsp", *letter)) {
      return *letter;
    }
  }
  return '\0';
}

static struct ir_printf_argument add_operands(const struct bridge_call *call, unsigned index,
                                              ir_value_vector *operands) {
  struct bridge_value *value = bridge_argument(call, index);
  LLVMTypeKind kind = bridge_component_kind(LLVMGetOperand(call->instruction, index));
  if (kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind ||
      value->count > IR_MOST_COMPONENTS) {
    BRIDGE_FAIL(call->translator, "argument %u of printf is no scalar or vector", index + 1);
  }
  for (uint32_t part = 0; part < value->count; part++) {
    struct ir_value *operand = value->parts[part];
    // C's promotion to double adds nothing.
    if (operand->opcode == IR_FLOAT_CONVERT && operand->bits == 64 && value->count == 1) {
      operand = bridge_convert_float(call->builder, ir_operand(operand, 0), 32, "");
    } else if (kind == LLVMPointerTypeKind) {
      operand = ir_resize(call->builder, IR_ZERO_EXTEND, 64, operand);
    }
    VECTOR_PUSH(&call->translator->function_arena, operands, operand);
  }
  return (struct ir_printf_argument){.bits = VECTOR_LAST(operands)->bits,
                                     .components = value->count,
                                     .is_float = bridge_is_float_argument(call, index)};
}

static struct ir_value *choose_string(struct printing *printing, unsigned index,
                                      struct ir_value *pointer);

static struct ir_value *print(struct printing *printing) {
  const struct bridge_call *call = printing->call;
  struct bridge_translator *translator = call->translator;
  if (!printing->strings[0]) {
    return choose_string(printing, 0, bridge_scalar_argument(call, 0));
  }
  struct arena *arena = &translator->context->arena;
  struct ir_printf_format format = {.format = printing->strings[0]};
  ir_value_vector operands = {0};
  const char *rest = format.format;
  unsigned index = 1;
  for (char letter; (letter = next_conversion(&rest)); index++) {
    if (index == call->argument_count) {
      BRIDGE_FAIL(translator, "printf has fewer arguments than its format has conversions");
    }
    if (letter == 's' && !printing->strings[index]) {
      return choose_string(printing, index, bridge_scalar_argument(call, index));
    }
    VECTOR_PUSH(arena, &format.arguments,
                letter == 's' ? (struct ir_printf_argument){.string = printing->strings[index]}
                              : add_operands(call, index, &operands));
  }
  struct ir_module *module = translator->module;
  VECTOR_PUSH(arena, &module->printf_formats, format);
  return ir_insert(call->builder,
                   &(struct ir_value){.opcode = IR_PRINTF,
                                      .bits = 32,
                                      .attributes.index = module->printf_formats.count - 1,
                                      .operands = operands.items,
                                      .operand_count = operands.count});
}

// Lists the literals that a pointer may be, or returns false.
static bool list_literals(struct printing *printing, struct ir_value *pointer,
                          ir_value_vector *literals) {
  struct bridge_translator *translator = printing->call->translator;
  if (pointer->opcode != IR_SELECT && pointer->opcode != IR_PHI) {
    VECTOR_PUSH(&translator->function_arena, literals, pointer);
    return string_at(translator, pointer) != NULL;
  }
  for (uint32_t index = pointer->opcode == IR_SELECT; index < pointer->operand_count; index++) {
    if (printing->choices_left == 0) {
      return false;
    }
    printing->choices_left--;
    if (!list_literals(printing, ir_operand(pointer, index), literals)) {
      return false;
    }
  }
  return true;
}

static bool is_only_printed(LLVMValueRef string) {
  for (LLVMUseRef use = LLVMGetFirstUse(string); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    if (!LLVMIsACallInst(user) || strcmp(bridge_name(LLVMGetCalledValue(user)), "printf") != 0) {
      return false;
    }
  }
  return true;
}

static bool is_constant_pointer(const struct bridge_call *call, unsigned index) {
  LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(call->instruction, index));
  return LLVMGetTypeKind(type) == LLVMPointerTypeKind &&
         bridge_space(call->translator, type) == IR_SPACE_CONSTANT;
}

static bool may_be_format(const struct bridge_call *call, const char *format) {
  unsigned index = 1;
  for (char letter; (letter = next_conversion(&format)); index++) {
    if (index == call->argument_count || (letter == 's' && !is_constant_pointer(call, index))) {
      return false;
    }
  }
  return true;
}

// Lists the strings whose addresses the program passes on, or returns false if there are too many.
static bool list_passed_strings(struct printing *printing, unsigned index,
                                ir_value_vector *literals) {
  struct bridge_translator *translator = printing->call->translator;
  literals->count = 0;
  for (LLVMValueRef global = LLVMGetFirstGlobal(translator->llvm); global;
       global = LLVMGetNextGlobal(global)) {
    LLVMTypeRef type = LLVMGlobalGetValueType(global);
    LLVMValueRef contents = LLVMGetInitializer(global);
    // An annotation's strings have a section.
    const char *section = LLVMGetSection(global);
    if (!contents || !LLVMIsGlobalConstant(global) || (section && *section) ||
        LLVMGetTypeKind(type) != LLVMArrayTypeKind ||
        LLVMGetElementType(type) != LLVMInt8TypeInContext(LLVMGetTypeContext(type)) ||
        is_only_printed(global)) {
      continue;
    }
    struct ir_value *address =
        bridge_object_address(printing->call->builder, bridge_object_of(translator, global));
    const char *string = string_at(translator, address);
    if (string && strlen(string) < LLVMGetArrayLength2(type) &&
        (index != 0 || may_be_format(printing->call, string))) {
      VECTOR_PUSH(&translator->function_arena, literals, address);
    }
  }
  if (literals->count == 0 || literals->count > printing->choices_left) {
    return false;
  }
  printing->choices_left -= literals->count;
  return true;
}

// A literal's address, computed here, where the original need not be available.
static struct ir_value *recompute(struct ir_builder *builder, struct ir_value *literal) {
  if (literal->opcode == IR_ADD) {
    return ir_binary(builder, IR_ADD, recompute(builder, ir_operand(literal, 0)),
                     ir_operand(literal, 1));
  }
  return bridge_object_address(builder, literal->attributes.object);
}

static struct ir_value *print_with(struct printing *printing, unsigned index,
                                   struct ir_value *literal) {
  printing->strings[index] = string_at(printing->call->translator, literal);
  struct ir_value *result = print(printing);
  printing->strings[index] = NULL;
  return result;
}

static struct ir_value *choose_string(struct printing *printing, unsigned index,
                                      struct ir_value *pointer) {
  struct ir_builder *builder = printing->call->builder;
  ir_value_vector literals = {0};
  bool is_exhaustive = list_literals(printing, pointer, &literals);
  if (!is_exhaustive && !(is_constant_pointer(printing->call, index) &&
                          list_passed_strings(printing, index, &literals))) {
    BRIDGE_FAIL(printing->call->translator,
                "argument %u of printf must be a string literal, or a choice among a few",
                index + 1);
  }
  if (is_exhaustive && literals.count == 1) {
    return print_with(printing, index, literals.items[0]);
  }
  struct ir_block *join = ir_add_block(builder->function);
  struct ir_value *result = ir_phi(builder, join, 32);
  for (uint32_t choice = 0; choice < literals.count; choice++) {
    struct ir_block *next = join;
    if (choice + 1 < literals.count || !is_exhaustive) {
      struct ir_block *chosen = ir_add_block(builder->function);
      next = ir_add_block(builder->function);
      ir_branch(builder,
                ir_compare(builder, IR_COMPARE_UNSIGNED, IR_EQUAL, pointer,
                           recompute(builder, literals.items[choice])),
                chosen, next);
      builder->block = chosen;
    }
    ir_add_phi_operand(builder->function, result,
                       print_with(printing, index, literals.items[choice]));
    ir_jump(builder, join);
    builder->block = next;
  }
  if (!is_exhaustive) {
    ir_add_phi_operand(builder->function, result, ir_integer(builder, 32, UINT32_MAX));
    ir_jump(builder, join);
    builder->block = join;
  }
  return result;
}

static struct bridge_value *translate_printf(const struct bridge_call *call) {
  struct printing printing = {
      .call = call,
      .strings = ARENA_ARRAY(&call->translator->function_arena, const char *, call->argument_count),
      .choices_left = MOST_CHOICES};
  return bridge_result(call, print(&printing));
}

const struct bridge_builtin bridge_printf_builtins[] = {
    {.name = "printf", .whole = translate_printf},
    {0},
};
