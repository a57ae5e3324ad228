// Comparisons, logic on lane masks, and choices.
#include "backend/amdgpu/selector.h"

// AMDGPU_INVALID where the scalar unit cannot do it.
static enum amdgpu_opcode scalar_comparison(struct amdgpu_selector *selector,
                                            const struct ir_value *value) {
  static const uint16_t opcodes[IR_ORDERED + 1][3] = {
      [IR_LESS] = {AMDGPU_S_CMP_LT_U32, AMDGPU_S_CMP_LT_I32},
      [IR_EQUAL] = {AMDGPU_S_CMP_EQ_U32, AMDGPU_S_CMP_EQ_I32, AMDGPU_S_CMP_EQ_U64},
      [IR_LESS_OR_EQUAL] = {AMDGPU_S_CMP_LE_U32, AMDGPU_S_CMP_LE_I32},
      [IR_GREATER] = {AMDGPU_S_CMP_GT_U32, AMDGPU_S_CMP_GT_I32},
      [IR_NOT_EQUAL] = {AMDGPU_S_CMP_LG_U32, AMDGPU_S_CMP_LG_I32, AMDGPU_S_CMP_LG_U64},
      [IR_GREATER_OR_EQUAL] = {AMDGPU_S_CMP_GE_U32, AMDGPU_S_CMP_GE_I32},
  };
  if (!ir_is_comparison(value) || value->opcode == IR_COMPARE_FLOAT ||
      !amdgpu_suits_scalar_unit(selector, value)) {
    return AMDGPU_INVALID;
  }
  unsigned column = ir_operand(value, 0)->bits == 64 ? 2 : value->opcode == IR_COMPARE_SIGNED;
  return opcodes[value->attributes.index][column];
}

static bool compare_on_scalar_unit(struct amdgpu_selector *selector, const struct ir_value *value) {
  enum amdgpu_opcode opcode = scalar_comparison(selector, value);
  if (opcode != AMDGPU_INVALID) {
    AMDGPU_EMIT(selector, opcode, amdgpu_operand_of(selector, value, 0),
                amdgpu_operand_of(selector, value, 1));
  }
  return opcode != AMDGPU_INVALID;
}

static struct amdgpu_source compare_lanes(struct amdgpu_selector *selector,
                                          const struct ir_value *value,
                                          struct amdgpu_source destination) {
  _Static_assert((int)IR_LESS == (int)AMDGPU_LESS && (int)IR_EQUAL == (int)AMDGPU_EQUAL &&
                     (int)IR_GREATER == (int)AMDGPU_GREATER,
                 "a relation is an offset from the comparison that is never true");
  static const uint16_t families[IR_OPCODE_COUNT][3] = {
      [IR_COMPARE_SIGNED] = {AMDGPU_V_CMP_F_I16, AMDGPU_V_CMP_F_I32, AMDGPU_V_CMP_F_I64},
      [IR_COMPARE_UNSIGNED] = {AMDGPU_V_CMP_F_U16, AMDGPU_V_CMP_F_U32, AMDGPU_V_CMP_F_U64},
      [IR_COMPARE_FLOAT] = {AMDGPU_V_CMP_F_F16, AMDGPU_V_CMP_F_F32, AMDGPU_V_CMP_F_F64},
  };
  struct amdgpu_operation operation = {
      .opcode = families[value->opcode][ir_operand(value, 0)->bits / 32] + value->attributes.index,
      .destination = destination};
  for (unsigned index = 0; index < 2; index++) {
    operation.sources[index] = value->opcode == IR_COMPARE_FLOAT
                                   ? amdgpu_float_source(selector, ir_operand(value, index))
                                   : amdgpu_operand_of(selector, value, index);
  }
  return amdgpu_emit(selector, &operation);
}

struct amdgpu_condition amdgpu_condition_of(struct amdgpu_selector *selector,
                                            const struct ir_value *condition) {
  bool is_inverted = condition->opcode == IR_NOT;
  bool is_only_use = !is_inverted || selector->base.use_counts[condition->id] == 1;
  condition = is_inverted ? ir_operand(condition, 0) : condition;
  bool uses_vcc = is_only_use && ir_is_comparison(condition) &&
                  amdgpu_can_fold(selector, condition, condition->opcode) &&
                  scalar_comparison(selector, condition) == AMDGPU_INVALID;
  return (struct amdgpu_condition){
      .mask = uses_vcc ? compare_lanes(selector, condition, amdgpu_vcc(selector))
                       : amdgpu_source_of(selector, condition),
      .is_inverted = is_inverted};
}

static enum amdgpu_opcode test(struct amdgpu_selector *selector, const struct ir_value *condition,
                               bool may_use_vcc) {
  bool is_inverted = condition->opcode == IR_NOT;
  if (!compare_on_scalar_unit(selector, is_inverted ? ir_operand(condition, 0) : condition)) {
    struct amdgpu_source mask = amdgpu_condition_of(selector, condition).mask;
    if (may_use_vcc && mask.special == AMDGPU_VCC) {
      return is_inverted ? AMDGPU_S_CBRANCH_VCCZ : AMDGPU_S_CBRANCH_VCCNZ;
    }
    AMDGPU_EMIT_TO(selector, amdgpu_vcc(selector), AMDGPU_S_AND_B64, amdgpu_exec(selector), mask);
  }
  return is_inverted ? AMDGPU_S_CBRANCH_SCC0 : AMDGPU_S_CBRANCH_SCC1;
}

enum amdgpu_opcode amdgpu_test(struct amdgpu_selector *selector, const struct ir_value *condition,
                               bool when) {
  enum amdgpu_opcode branch = test(selector, condition, true);
  return when ? branch : amdgpu_opposite_branch(branch);
}

static struct amdgpu_source choose_scalar(struct amdgpu_selector *selector,
                                          const struct ir_value *condition,
                                          const struct ir_value *if_true,
                                          const struct ir_value *if_false) {
  struct amdgpu_source sides[] = {amdgpu_source_of(selector, if_true),
                                  amdgpu_source_of(selector, if_false)};
  bool is_inverted = test(selector, condition, false) == AMDGPU_S_CBRANCH_SCC0;
  return AMDGPU_EMIT(selector, AMDGPU_S_CSELECT_B64, sides[is_inverted], sides[!is_inverted]);
}

void amdgpu_define_choice(struct amdgpu_selector *selector, const struct ir_value *value,
                          const struct ir_value *if_true, const struct ir_value *if_false) {
  const struct ir_value *condition = ir_operand(value, 0);
  if (!condition->is_divergent && amdgpu_is_scalar(selector, if_true) &&
      amdgpu_is_scalar(selector, if_false)) {
    amdgpu_define(selector, value, choose_scalar(selector, condition, if_true, if_false));
    return;
  }
  struct amdgpu_condition lanes = amdgpu_condition_of(selector, condition);
  struct amdgpu_source halves[2];
  for (unsigned half = 0; half < amdgpu_size_of(selector, value); half++) {
    struct amdgpu_source sides[] = {amdgpu_half_of(selector, if_false, half),
                                    amdgpu_half_of(selector, if_true, half)};
    halves[half] = amdgpu_is_same(sides[0], sides[1])
                       ? sides[0]
                       : AMDGPU_EMIT(selector, AMDGPU_V_CNDMASK_B32, sides[lanes.is_inverted],
                                     sides[!lanes.is_inverted], lanes.mask);
  }
  amdgpu_define_dwords(selector, value, halves);
}

static struct amdgpu_source combine_masks(struct amdgpu_selector *selector,
                                          const struct ir_value *value) {
  static const uint16_t opcodes[IR_OPCODE_COUNT][2] = {
      [IR_AND] = {AMDGPU_S_AND_B64, AMDGPU_S_ANDN2_B64},
      [IR_OR] = {AMDGPU_S_OR_B64, AMDGPU_S_ORN2_B64},
      [IR_XOR] = {AMDGPU_S_XOR_B64, AMDGPU_S_XNOR_B64},
  };
  // Only the second source can be inverted.
  unsigned second = ir_operand(value, 0)->opcode == IR_NOT ? 0 : 1;
  struct amdgpu_condition condition = amdgpu_condition_of(selector, ir_operand(value, second));
  return AMDGPU_EMIT(selector, opcodes[value->opcode][condition.is_inverted],
                     amdgpu_operand_of(selector, value, 1 - second), condition.mask);
}

static struct amdgpu_source select_mask(struct amdgpu_selector *selector,
                                        const struct ir_value *value) {
  if (ir_is_comparison(value)) {
    return compare_on_scalar_unit(selector, value)
               ? AMDGPU_EMIT(selector, AMDGPU_S_CSELECT_B64,
                             amdgpu_mask_constant(selector, UINT64_MAX),
                             amdgpu_mask_constant(selector, 0))
               : compare_lanes(selector, value, (struct amdgpu_source){0});
  }
  struct amdgpu_source first = amdgpu_operand_of(selector, value, 0);
  if (value->opcode == IR_NOT) {
    return AMDGPU_EMIT(selector, AMDGPU_S_NOT_B64, first);
  }
  if (value->opcode != IR_SELECT) {
    return combine_masks(selector, value);
  }
  if (!ir_operand(value, 0)->is_divergent) {
    return choose_scalar(selector, ir_operand(value, 0), ir_operand(value, 1),
                         ir_operand(value, 2));
  }
  struct amdgpu_source chosen =
      AMDGPU_EMIT(selector, AMDGPU_S_AND_B64, amdgpu_operand_of(selector, value, 1), first);
  struct amdgpu_source others =
      AMDGPU_EMIT(selector, AMDGPU_S_ANDN2_B64, amdgpu_operand_of(selector, value, 2), first);
  return AMDGPU_EMIT(selector, AMDGPU_S_OR_B64, chosen, others);
}

void amdgpu_select_boolean(struct amdgpu_selector *selector, const struct ir_value *value) {
  if (value->bits == 1) {
    amdgpu_define(selector, value, select_mask(selector, value));
  } else {
    amdgpu_define_choice(selector, value, ir_operand(value, 1), ir_operand(value, 2));
  }
}
