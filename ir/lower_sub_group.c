// Sub-group operations from 32-bit shuffles. A scan doubles the lanes that it has covered at each
// step (Hillis and Steele), and a reduction is the last active lane of a scan.
#include "ir/lower.h"
#include "ir/lower_expand.h"

#include <math.h>

bool ir_uses_sub_groups(const struct ir_function *function) {
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if ((value->opcode >= IR_SUB_GROUP_WIDTH && value->opcode <= IR_NATIVE) ||
          value->opcode == IR_LANE_ID || value->attributes.cluster == IR_WHOLE_SUB_GROUP) {
        return true;
      }
    }
  }
  return false;
}

static uint32_t width_of(const struct ir_builder *builder) {
  const struct ir_kernel *kernel = builder->function->kernel;
  REQUIRE(builder->function->context, kernel && kernel->sub_group_width != 0);
  return kernel->sub_group_width;
}

struct ir_value *ir_identity_of(struct ir_builder *builder, enum ir_opcode opcode, unsigned bits) {
  switch (opcode) {
  case IR_MULTIPLY:
    return INTEGER(bits, 1);
  case IR_AND:
  case IR_MINIMUM_UNSIGNED:
    return INTEGER(bits, UINT64_MAX);
  case IR_MINIMUM_SIGNED:
    return INTEGER(bits, low_bits(bits - 1));
  case IR_MAXIMUM_SIGNED:
    return INTEGER(bits, ~low_bits(bits - 1));
  case IR_FLOAT_MULTIPLY:
    return FLOAT(bits, 1);
  case IR_FLOAT_MINIMUM:
    return FLOAT(bits, INFINITY);
  case IR_FLOAT_MAXIMUM:
    return FLOAT(bits, -INFINITY);
  default:
    return INTEGER(bits, 0);
  }
}

static struct ir_value *from_lane_below(struct ir_builder *builder, struct ir_value *source,
                                        struct ir_value *lane, uint32_t distance) {
  return BINARY(SHUFFLE, source, IMMEDIATE(SUBTRACT_SATURATE_UNSIGNED, lane, distance));
}

static struct ir_value *combine_lanes(struct ir_builder *builder, const struct ir_value *value) {
  enum ir_opcode opcode = value->attributes.index;
  struct ir_value *lane = ir_build(builder, &(struct ir_value){.opcode = IR_LANE_ID, .bits = 32});
  struct ir_value *total = ir_operand(value, 0);
  bool has_scan = ir_is_native(builder->function, IR_SCAN_INCLUSIVE, value->bits) &&
                  ir_is_native(builder->function, opcode, value->bits);
  if (has_scan) {
    total = ir_build(builder, &(struct ir_value){.opcode = IR_SCAN_INCLUSIVE,
                                                 .bits = value->bits,
                                                 .attributes.index = opcode,
                                                 IR_OPERANDS(total)});
  }
  for (uint32_t distance = 1; distance < width_of(builder) && !has_scan; distance *= 2) {
    struct ir_value *below = from_lane_below(builder, total, lane, distance);
    struct ir_value *combined = ir_binary(builder, opcode, below, total);
    total = SELECT(COMPARE(UNSIGNED, IR_LESS, lane, INTEGER(32, distance)), total, combined);
  }
  if (value->opcode == IR_REDUCE) {
    struct ir_value *active = CONVERT(BALLOT, 64, INTEGER(1, 1));
    active = UNARY(COUNT_ONES, width_of(builder) <= 32 ? LOW(active) : active);
    active = ir_resize(builder, IR_ZERO_EXTEND, 32, active);
    return BINARY(SHUFFLE, total, IMMEDIATE(SUBTRACT, active, 1));
  }
  if (value->opcode == IR_SCAN_INCLUSIVE) {
    return total;
  }
  total = from_lane_below(builder, total, lane, 1);
  return SELECT(COMPARE(UNSIGNED, IR_EQUAL, lane, INTEGER(32, 0)),
                ir_identity_of(builder, opcode, value->bits), total);
}

static struct ir_value *move_dword(struct ir_builder *builder, const struct ir_value *value,
                                   struct ir_value *dword) {
  return value->opcode == IR_SHUFFLE ? BINARY(SHUFFLE, dword, ir_operand(value, 1))
                                     : UNARY(READ_FIRST, dword);
}

struct ir_value *ir_expand_sub_group(struct ir_builder *builder, const struct ir_value *value) {
  switch (value->opcode) {
  case IR_SUB_GROUP_WIDTH:
    return INTEGER(32, width_of(builder));
  case IR_SHUFFLE:
  case IR_READ_FIRST: {
    struct ir_value *source = ir_operand(value, 0);
    if (value->bits < 32) {
      return CONVERT(TRUNCATE, value->bits, move_dword(builder, value, ir_widen(builder, source)));
    }
    struct ir_value *low = move_dword(builder, value, LOW(source));
    return PACK(low, move_dword(builder, value, HIGH(source)));
  }
  default:
    REQUIRE(builder->function->context,
            value->opcode >= IR_REDUCE && value->opcode <= IR_SCAN_EXCLUSIVE);
    return combine_lanes(builder, value);
  }
}
