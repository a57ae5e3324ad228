// A 128-bit integer is two parts of 64, the low one first. Arithmetic that crosses between them is
// in stdlib/wide_integer.cl.
#include "llvm_bridge/translator.h"

bool bridge_is_wide(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) == 128;
}

void bridge_wide_constant(LLVMValueRef constant, uint64_t halves[2]) {
  LLVMTypeRef type = LLVMTypeOf(constant);
  LLVMContextRef llvm = LLVMGetTypeContext(type);
  // Only a builder can fold a shift. It inserts nothing.
  LLVMBuilderRef folder = LLVMCreateBuilderInContext(llvm);
  for (unsigned half = 0; half < 2; half++) {
    LLVMValueRef shifted =
        LLVMBuildLShr(folder, constant, LLVMConstInt(type, 64 * half, false), "");
    halves[half] = LLVMConstIntGetZExtValue(LLVMConstTrunc(shifted, LLVMInt64TypeInContext(llvm)));
  }
  LLVMDisposeBuilder(folder);
}

static struct bridge_value *call(struct bridge_translator *translator, const char *name,
                                 struct ir_value **parts, uint32_t count) {
  return bridge_call_function(translator, bridge_find_in_library(translator, name), parts, count);
}

static struct bridge_value *extend(struct bridge_translator *translator, struct ir_value *value,
                                   unsigned width, bool is_signed) {
  struct ir_builder *builder = &translator->builder;
  struct bridge_value *result = bridge_new_value(translator, 2);
  result->parts[0] = ir_resize(builder, is_signed ? IR_SIGN_EXTEND : IR_ZERO_EXTEND, 64,
                               bridge_widen(builder, value, width, is_signed));
  result->parts[1] = is_signed
                         ? ir_binary_constant(builder, IR_SHIFT_RIGHT_SIGNED, result->parts[0], 63)
                         : ir_integer(builder, 64, 0);
  return result;
}

static struct bridge_value *to_float(struct bridge_translator *translator, struct ir_value **parts,
                                     unsigned bits, bool is_signed) {
  const char *name =
      arena_format(&translator->function_arena, "wide_%s_to_%s", is_signed ? "signed" : "unsigned",
                   bits == 64 ? "double" : "float");
  struct ir_value *value = call(translator, name, parts, 2)->parts[0];
  return bridge_scalar_value(
      translator,
      bits == 16 ? ir_convert(&translator->builder, IR_FLOAT_CONVERT, 16, value) : value);
}

static struct bridge_value *from_float(struct bridge_translator *translator,
                                       struct ir_value *value) {
  if (value->bits == 16) {
    value = ir_convert(&translator->builder, IR_FLOAT_CONVERT, 32, value);
  }
  return call(translator, value->bits == 64 ? "wide_from_double" : "wide_from_float", &value, 1);
}

struct bridge_value *bridge_translate_wide(struct bridge_translator *translator,
                                           LLVMValueRef operation, enum ir_opcode opcode,
                                           unsigned relation) {
  struct ir_builder *builder = &translator->builder;
  struct ir_value *parts[4];
  uint32_t count = 0;
  for (int index = 0; index < LLVMGetNumOperands(operation); index++) {
    struct bridge_value *operand = bridge_operand(translator, operation, index);
    memcpy(parts + count, operand->parts, operand->count * sizeof *parts);
    count += operand->count;
  }
  unsigned width = bridge_width(translator, operation);
  switch (opcode) {
  case IR_ZERO_EXTEND:
  case IR_SIGN_EXTEND:
    return count == 2 ? bridge_scalar_value(translator, bridge_narrow(builder, parts[0], width))
                      : extend(translator, parts[0],
                               bridge_width(translator, LLVMGetOperand(operation, 0)),
                               opcode == IR_SIGN_EXTEND);
  case IR_SIGNED_TO_FLOAT:
  case IR_UNSIGNED_TO_FLOAT:
    return to_float(translator, parts, width, opcode == IR_SIGNED_TO_FLOAT);
  case IR_FLOAT_TO_SIGNED:
  case IR_FLOAT_TO_UNSIGNED:
    return from_float(translator, parts[0]);
  case IR_COMPARE_SIGNED:
  case IR_COMPARE_UNSIGNED: {
    struct ir_value *ties = ir_compare(builder, IR_COMPARE_UNSIGNED, IR_EQUAL, parts[1], parts[3]);
    struct ir_value *low = ir_compare(builder, IR_COMPARE_UNSIGNED, relation, parts[0], parts[2]);
    struct ir_value *high = ir_compare(builder, opcode, relation, parts[1], parts[3]);
    return bridge_scalar_value(translator, ir_select(builder, ties, low, high));
  }
  default:
    return call(translator,
                arena_format(&translator->function_arena, "wide_%s", ir_opcodes[opcode].name),
                parts, count);
  }
}
