// LLVM's arithmetic, comparisons, conversions and selection, a component at a time.
#include "llvm_bridge/translator.h"

struct ir_value *bridge_is_equal(struct ir_builder *builder, struct ir_value *value,
                                 uint64_t constant) {
  return ir_compare_constant(builder, IR_COMPARE_UNSIGNED, IR_EQUAL, value, constant);
}

struct ir_value *bridge_widen(struct ir_builder *builder, struct ir_value *value, unsigned width,
                              bool is_signed) {
  if (width == 1) {
    return ir_convert(builder, is_signed ? IR_SIGN_EXTEND : IR_ZERO_EXTEND, 32, value);
  }
  if (width == value->bits || !is_signed) {
    return value;
  }
  unsigned spare = value->bits - width;
  return ir_binary_constant(builder, IR_SHIFT_RIGHT_SIGNED,
                            ir_binary_constant(builder, IR_SHIFT_LEFT, value, spare), spare);
}

struct ir_value *bridge_narrow(struct ir_builder *builder, struct ir_value *value, unsigned width) {
  if (width == value->bits) {
    return value;
  }
  if (width == 1) {
    // A `bool` variable is stored as a byte, and read back through here.
    if (value->opcode == IR_ZERO_EXTEND && ir_operand(value, 0)->bits == 1) {
      return ir_operand(value, 0);
    }
    return ir_test_nonzero(builder, ir_binary_constant(builder, IR_AND, value, 1));
  }
  value = ir_resize(builder, IR_ZERO_EXTEND, bridge_container(width), value);
  return width == value->bits ? value : ir_binary_constant(builder, IR_AND, value, low_bits(width));
}

uint16_t bridge_float_flags(const struct bridge_translator *translator, LLVMValueRef instruction) {
  static const struct {
    LLVMFastMathFlags llvm;
    uint16_t ir;
  } pairs[] = {
      {LLVMFastMathAllowReassoc, IR_REASSOCIATE},      {LLVMFastMathNoNaNs, IR_NO_NANS},
      {LLVMFastMathNoInfs, IR_NO_INFINITIES},          {LLVMFastMathAllowContract, IR_CONTRACT},
      {LLVMFastMathNoSignedZeros, IR_NO_SIGNED_ZEROS}, {LLVMFastMathApproxFunc, IR_APPROXIMATE},
  };
  if (!LLVMCanValueUseFastMathFlags(instruction)) {
    return 0;
  }
  LLVMFastMathFlags stated = LLVMGetFastMathFlags(instruction);
  uint16_t flags = LLVMGetMetadata(instruction, translator->accuracy_kind) ? IR_RELAXED : 0;
  for (size_t index = 0; stated && index < ARRAY_LENGTH(pairs); index++) {
    flags |= stated & pairs[index].llvm ? pairs[index].ir : 0;
  }
  // OpenCL's relaxed accuracy is for float alone.
  return bridge_component_kind(instruction) == LLVMDoubleTypeKind ? flags & ~IR_APPROXIMATE : flags;
}

enum form {
  FORM_NONE,
  FORM_LOGIC,
  FORM_INTEGER,
  FORM_SHIFT,
  FORM_FLOAT,
  FORM_RESIZE,
  FORM_TO_FLOAT,
  FORM_FROM_FLOAT,
  FORM_COMPARE,
};

static const struct rule {
  uint8_t form;
  uint8_t opcode;
  bool is_signed;
  bool may_wrap;
} rules[] = {
    [LLVMAnd] = {.form = FORM_LOGIC, .opcode = IR_AND},
    [LLVMOr] = {.form = FORM_LOGIC, .opcode = IR_OR},
    [LLVMXor] = {.form = FORM_LOGIC, .opcode = IR_XOR},
    [LLVMAdd] = {.form = FORM_INTEGER, .opcode = IR_ADD, .may_wrap = true},
    [LLVMSub] = {.form = FORM_INTEGER, .opcode = IR_SUBTRACT, .may_wrap = true},
    [LLVMMul] = {.form = FORM_INTEGER, .opcode = IR_MULTIPLY, .may_wrap = true},
    [LLVMUDiv] = {.form = FORM_INTEGER, .opcode = IR_DIVIDE_UNSIGNED},
    [LLVMSDiv] = {.form = FORM_INTEGER, .opcode = IR_DIVIDE_SIGNED, .is_signed = true},
    [LLVMURem] = {.form = FORM_INTEGER, .opcode = IR_REMAINDER_UNSIGNED},
    [LLVMSRem] = {.form = FORM_INTEGER, .opcode = IR_REMAINDER_SIGNED, .is_signed = true},
    [LLVMShl] = {.form = FORM_SHIFT, .opcode = IR_SHIFT_LEFT, .may_wrap = true},
    [LLVMLShr] = {.form = FORM_SHIFT, .opcode = IR_SHIFT_RIGHT_UNSIGNED},
    [LLVMAShr] = {.form = FORM_SHIFT, .opcode = IR_SHIFT_RIGHT_SIGNED, .is_signed = true},
    [LLVMFAdd] = {.form = FORM_FLOAT, .opcode = IR_FLOAT_ADD},
    [LLVMFSub] = {.form = FORM_FLOAT, .opcode = IR_FLOAT_ADD},
    [LLVMFMul] = {.form = FORM_FLOAT, .opcode = IR_FLOAT_MULTIPLY},
    [LLVMFDiv] = {.form = FORM_FLOAT, .opcode = IR_FLOAT_DIVIDE},
    [LLVMFNeg] = {.form = FORM_FLOAT, .opcode = IR_FLOAT_NEGATE},
    [LLVMFPExt] = {.form = FORM_FLOAT, .opcode = IR_FLOAT_CONVERT},
    [LLVMFPTrunc] = {.form = FORM_FLOAT, .opcode = IR_FLOAT_CONVERT},
    [LLVMTrunc] = {.form = FORM_RESIZE, .opcode = IR_ZERO_EXTEND},
    [LLVMZExt] = {.form = FORM_RESIZE, .opcode = IR_ZERO_EXTEND},
    [LLVMSExt] = {.form = FORM_RESIZE, .opcode = IR_SIGN_EXTEND, .is_signed = true},
    [LLVMPtrToInt] = {.form = FORM_RESIZE, .opcode = IR_ZERO_EXTEND},
    [LLVMIntToPtr] = {.form = FORM_RESIZE, .opcode = IR_ZERO_EXTEND},
    [LLVMUIToFP] = {.form = FORM_TO_FLOAT, .opcode = IR_UNSIGNED_TO_FLOAT},
    [LLVMSIToFP] = {.form = FORM_TO_FLOAT, .opcode = IR_SIGNED_TO_FLOAT, .is_signed = true},
    [LLVMFPToUI] = {.form = FORM_FROM_FLOAT, .opcode = IR_FLOAT_TO_UNSIGNED},
    [LLVMFPToSI] = {.form = FORM_FROM_FLOAT, .opcode = IR_FLOAT_TO_SIGNED},
    [LLVMICmp] = {.form = FORM_COMPARE, .opcode = IR_COMPARE_UNSIGNED},
    [LLVMFCmp] = {.form = FORM_COMPARE, .opcode = IR_COMPARE_FLOAT},
};

// An operation as it applies to each component.
struct step {
  struct rule rule;
  unsigned from; // the operands' width
  unsigned to;
  unsigned relation;
  bool negates_right;
};

unsigned bridge_relation_of(unsigned predicate) {
  static const uint8_t relations[] = {
      [LLVMIntEQ] = IR_EQUAL,    [LLVMIntNE] = IR_NOT_EQUAL,
      [LLVMIntUGT] = IR_GREATER, [LLVMIntUGE] = IR_GREATER_OR_EQUAL,
      [LLVMIntULT] = IR_LESS,    [LLVMIntULE] = IR_LESS_OR_EQUAL,
      [LLVMIntSGT] = IR_GREATER, [LLVMIntSGE] = IR_GREATER_OR_EQUAL,
      [LLVMIntSLT] = IR_LESS,    [LLVMIntSLE] = IR_LESS_OR_EQUAL,
  };
  if (predicate >= LLVMIntEQ) {
    return relations[predicate];
  }
  // Those of floats are sets of outcomes, as the IR's are.
  return (predicate & LLVMRealOEQ ? IR_EQUAL : 0) | (predicate & LLVMRealOGT ? IR_GREATER : 0) |
         (predicate & LLVMRealOLT ? IR_LESS : 0) | (predicate & LLVMRealUNO ? IR_UNORDERED : 0);
}

// Local and private addresses are signed, since one just before an object may be below 0.
static bool is_signed_address(LLVMValueRef operand, unsigned width) {
  return width == 32 && LLVMGetTypeKind(LLVMTypeOf(operand)) == LLVMPointerTypeKind;
}

static void read_predicate(struct step *step, LLVMValueRef compare) {
  if (step->rule.opcode == IR_COMPARE_FLOAT) {
    step->relation = bridge_relation_of(LLVMGetFCmpPredicate(compare));
    return;
  }
  LLVMIntPredicate predicate = LLVMGetICmpPredicate(compare);
  step->relation = bridge_relation_of(predicate);
  step->rule.is_signed =
      predicate >= LLVMIntSGT ||
      (predicate >= LLVMIntUGT && is_signed_address(LLVMGetOperand(compare, 0), step->from));
  step->rule.opcode = step->rule.is_signed ? IR_COMPARE_SIGNED : IR_COMPARE_UNSIGNED;
}

static struct ir_value *apply_unary(struct ir_builder *builder, const struct step *step,
                                    struct ir_value *value) {
  enum ir_opcode opcode = step->rule.opcode;
  unsigned bits = bridge_container(step->to);
  switch (step->rule.form) {
  case FORM_RESIZE:
    if (step->from != 1) {
      value = bridge_widen(builder, value, step->from, step->rule.is_signed);
    }
    return bridge_narrow(builder, bits == 1 ? value : ir_resize(builder, opcode, bits, value),
                         step->to);
  case FORM_TO_FLOAT:
    return ir_convert(builder, opcode, bits,
                      bridge_widen(builder, value, step->from, step->rule.is_signed));
  case FORM_FROM_FLOAT:
    return bridge_narrow(builder, ir_convert(builder, opcode, MAX(bits, 32), value), step->to);
  default:
    return ir_convert(builder, opcode, bits, value);
  }
}

static struct ir_value *apply_binary(struct ir_builder *builder, const struct step *step,
                                     struct ir_value *left, struct ir_value *right) {
  const struct rule *rule = &step->rule;
  if (rule->form == FORM_LOGIC || rule->form == FORM_FLOAT) {
    return ir_binary(builder, rule->opcode, left,
                     step->negates_right ? ir_unary(builder, IR_FLOAT_NEGATE, right) : right);
  }
  left = bridge_widen(builder, left, step->from, rule->is_signed);
  right = rule->form == FORM_SHIFT ? ir_resize(builder, IR_ZERO_EXTEND, 32, right)
                                   : bridge_widen(builder, right, step->from, rule->is_signed);
  if (rule->form == FORM_COMPARE) {
    return ir_compare(builder, rule->opcode, step->relation, left, right);
  }
  return bridge_narrow(builder, ir_binary(builder, rule->opcode, left, right), step->to);
}

static uint16_t flags_of(const struct bridge_translator *translator, const struct step *step,
                         LLVMValueRef operation) {
  if (step->rule.form == FORM_FLOAT || step->rule.opcode == IR_COMPARE_FLOAT) {
    return bridge_float_flags(translator, operation);
  }
  if (!step->rule.may_wrap || step->to < 8 || !is_power_of_two(step->to) ||
      !LLVMIsAInstruction(operation)) {
    return 0;
  }
  return (LLVMGetNSW(operation) ? IR_NO_SIGNED_WRAP : 0) |
         (LLVMGetNUW(operation) ? IR_NO_UNSIGNED_WRAP : 0);
}

static struct bridge_value *translate_select(struct bridge_translator *translator,
                                             LLVMValueRef select) {
  struct bridge_value *condition = bridge_operand(translator, select, 0);
  struct bridge_value *if_true = bridge_operand(translator, select, 1);
  struct bridge_value *if_false = bridge_operand(translator, select, 2);
  struct bridge_value *result = bridge_new_value(translator, if_true->count);
  for (uint32_t part = 0; part < result->count; part++) {
    result->parts[part] = ir_select(&translator->builder, condition->parts[part % condition->count],
                                    if_true->parts[part], if_false->parts[part]);
  }
  return result;
}

// The scalar pointer that a value takes as an integer, or NULL.
static LLVMValueRef pointer_under(LLVMValueRef value) {
  bool is_cast = LLVMIsAPtrToIntInst(value) ||
                 (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMPtrToInt);
  return is_cast && LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMIntegerTypeKind
             ? LLVMGetOperand(value, 0)
             : NULL;
}

// Clang subtracts a generic pointer and one into a named space, as in `cursor - array`, without
// first making both generic. Gives NULL for any other subtraction.
static struct bridge_value *translate_mixed_distance(struct bridge_translator *translator,
                                                     LLVMValueRef subtraction) {
  LLVMValueRef pointers[2];
  enum ir_space spaces[2];
  for (unsigned side = 0; side < 2; side++) {
    pointers[side] = pointer_under(LLVMGetOperand(subtraction, side));
    if (!pointers[side]) {
      return NULL;
    }
    spaces[side] = bridge_space(translator, LLVMTypeOf(pointers[side]));
  }
  if ((spaces[0] == IR_SPACE_GENERIC) == (spaces[1] == IR_SPACE_GENERIC) ||
      ir_address_bits(spaces[0]) == ir_address_bits(spaces[1])) {
    return NULL;
  }
  struct ir_builder builder = translator->builder;
  builder.flags = 0;
  struct ir_value *ends[2];
  for (unsigned side = 0; side < 2; side++) {
    struct ir_value *address =
        bridge_operand(translator, LLVMGetOperand(subtraction, side), 0)->parts[0];
    ends[side] = spaces[side] == IR_SPACE_GENERIC
                     ? address
                     : bridge_cast_space(&builder, address, spaces[side], IR_SPACE_GENERIC);
  }
  struct ir_value *distance = ir_binary(&builder, IR_SUBTRACT, ends[0], ends[1]);
  return bridge_scalar_value(
      translator,
      ir_resize(&builder, IR_SIGN_EXTEND, bridge_width(translator, subtraction), distance));
}

struct bridge_value *bridge_translate_arithmetic(struct bridge_translator *translator,
                                                 LLVMValueRef operation, LLVMOpcode opcode) {
  if (opcode == LLVMSelect) {
    return translate_select(translator, operation);
  }
  if (opcode >= ARRAY_LENGTH(rules) || rules[opcode].form == FORM_NONE) {
    return NULL;
  }
  struct step step = {.rule = rules[opcode],
                      .from = bridge_width(translator, LLVMGetOperand(operation, 0)),
                      .to = bridge_width(translator, operation),
                      .negates_right = opcode == LLVMFSub};
  if (step.rule.form == FORM_COMPARE) {
    read_predicate(&step, operation);
  } else if (opcode == LLVMPtrToInt && is_signed_address(LLVMGetOperand(operation, 0), step.from)) {
    step.rule = rules[LLVMSExt];
  }
  bool is_wide = (step.from == 64 && bridge_is_wide(LLVMTypeOf(LLVMGetOperand(operation, 0)))) ||
                 (step.to == 64 && bridge_is_wide(LLVMTypeOf(operation)));
  if (is_wide && step.rule.form != FORM_LOGIC) {
    return bridge_translate_wide(translator, operation, step.rule.opcode, step.relation);
  }
  struct bridge_value *distance =
      opcode == LLVMSub ? translate_mixed_distance(translator, operation) : NULL;
  if (distance) {
    return distance;
  }
  struct bridge_value *left = bridge_operand(translator, operation, 0);
  struct bridge_value *right =
      LLVMGetNumOperands(operation) == 2 ? bridge_operand(translator, operation, 1) : NULL;
  struct bridge_value *result = bridge_new_value(translator, left->count);
  struct ir_builder builder = translator->builder;
  builder.flags = flags_of(translator, &step, operation);
  for (uint32_t part = 0; part < result->count; part++) {
    result->parts[part] = right
                              ? apply_binary(&builder, &step, left->parts[part], right->parts[part])
                              : apply_unary(&builder, &step, left->parts[part]);
  }
  return result;
}
