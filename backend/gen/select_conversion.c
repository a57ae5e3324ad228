// Conversions, which are all moves between types, and the halves of 64-bit values.
#include "backend/gen/select.h"

static void convert(struct gen_selector *selector, const struct ir_value *value, enum gen_type type,
                    struct machine_operand source) {
  enum gen_type source_type = gen_type_of(source);
  // Floats and halves mix in at most eight channels.
  struct gen_operation move = {
      GEN_MOV, .sources = {source},
      .details = {.most_lanes = type == GEN_TYPE_HF || source_type == GEN_TYPE_HF ? 8 : 0}};
  if (gen_types[source_type].size == 8 && gen_types[type].size < 8) {
    // A narrowed result stays in the low part of its 64-bit channel.
    move.result = gen_retype(gen_temporary(selector, value->is_divergent, source_type), type);
    gen_emit(selector, &move);
    gen_define_as_view(selector, value, move.result);
  } else {
    move.result = gen_result(selector, value, type);
    gen_emit(selector, &move);
  }
}

// Gen7 has no half type, but two instructions that take halves as words.
static void select_half_conversion(struct gen_selector *selector, const struct ir_value *value) {
  bool widens = value->bits == 32;
  struct machine_operand source = gen_in_register(
      selector, gen_source(selector, ir_operand(value, 0), widens ? GEN_TYPE_W : GEN_TYPE_F));
  gen_emit(selector, &(struct gen_operation){
                         widens ? GEN_F16TO32 : GEN_F32TO16,
                         .result = gen_result(selector, value, widens ? GEN_TYPE_F : GEN_TYPE_W),
                         .sources = {widens ? gen_retype(source, GEN_TYPE_W) : source}});
}

static void select_extension(struct gen_selector *selector, const struct ir_value *value) {
  const struct ir_value *operand = ir_operand(value, 0);
  bool is_signed = value->opcode == IR_SIGN_EXTEND;
  enum gen_type type = gen_container_type(value);
  struct machine_operand ones = operand->bits == 1 && value->bits == 32
                                    ? gen_temporary(selector, value->is_divergent, type)
                                    : (struct machine_operand){0};
  if (ones.value && gen_compare_into(selector, operand, ones)) {
    gen_selected(selector, value)->place = ones;
    if (!is_signed) {
      gen_selected(selector, value)->negation = ones.value;
      gen_emit_move(selector, gen_result(selector, value, type),
                    gen_modified(ones, GEN_MODIFIER_NEGATE));
    }
    return;
  }
  if (operand->bits == 1) {
    struct gen_test test = gen_test_condition(selector, operand, value->is_divergent);
    gen_emit_choice(selector, gen_result(selector, value, type), test,
                    gen_immediate(GEN_TYPE_D, is_signed ? UINT32_MAX : 1),
                    gen_immediate(GEN_TYPE_D, 0));
    return;
  }
  struct machine_operand source =
      gen_source(selector, operand, gen_integer_type(operand->bits, is_signed));
  if (operand->bits == 8 && value->bits == 64) {
    // Bytes do not convert directly to 64 bits.
    struct machine_operand dword = gen_temporary(selector, value->is_divergent, GEN_TYPE_D);
    gen_emit_move(selector, dword, source);
    source = dword;
  }
  convert(selector, value, type, source);
}

bool gen_select_conversion(struct gen_selector *selector, const struct ir_value *value) {
  if (value->opcode < IR_TRUNCATE || value->opcode > IR_FLOAT_CONVERT) {
    return false;
  }
  const struct ir_value *operand = ir_operand(value, 0);
  switch (value->opcode) {
  case IR_TRUNCATE:
  case IR_HIGH_HALF:
    gen_define_as_view(selector, value,
                       gen_half_of(selector, operand, value->opcode == IR_HIGH_HALF));
    break;
  case IR_PACK: {
    struct machine_operand low = gen_half_of(selector, operand, 0);
    gen_selected(selector, value)->place = gen_pack(selector, value->is_divergent, low,
                                                    gen_half_of(selector, ir_operand(value, 1), 0));
    break;
  }
  case IR_ZERO_EXTEND:
  case IR_SIGN_EXTEND:
    select_extension(selector, value);
    break;
  case IR_FLOAT_TO_SIGNED:
  case IR_FLOAT_TO_UNSIGNED:
    convert(selector, value, gen_integer_type(value->bits, value->opcode == IR_FLOAT_TO_SIGNED),
            gen_source(selector, operand, gen_float_type(operand->bits)));
    break;
  case IR_SIGNED_TO_FLOAT:
  case IR_UNSIGNED_TO_FLOAT: {
    enum gen_type type = gen_integer_type(operand->bits, value->opcode == IR_SIGNED_TO_FLOAT);
    convert(selector, value, gen_float_type(value->bits),
            value->bits == 64 ? gen_source(selector, operand, type)
                              : gen_extended_source(selector, operand, type));
    break;
  }
  default:
    if (gen_is_gen7(selector->target)) {
      select_half_conversion(selector, value);
      break;
    }
    convert(selector, value, gen_float_type(value->bits),
            gen_source(selector, operand, gen_float_type(operand->bits)));
  }
  return true;
}
