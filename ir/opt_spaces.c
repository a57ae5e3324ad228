// Gives an access through a generic pointer the space that the pointer was cast from. The pointer's
// arithmetic is done a second time in that space. The generic values stay for their other users,
// which may treat them as integers.
#include "ir/opt_alias.h"
#include "ir/opt_passes.h"

struct inference {
  struct ir_function *function;
  struct ir_origins origins;
  struct ir_value **twins; // by id
};

static uint32_t cast_origin(const struct ir_function *function, const struct ir_value *value) {
  (void)function;
  if (value->opcode != IR_CAST_SPACE) {
    return IR_NO_ORIGIN;
  }
  bool is_widening = value->attributes.space == IR_SPACE_GENERIC;
  return is_widening ? IR_FIRST_ORIGIN + value->attributes.index : IR_MIXED_ORIGIN;
}

static bool is_generic_access(const struct ir_value *value) {
  return ir_has_address(value) && value->attributes.space == IR_SPACE_GENERIC;
}

static bool has_generic_access(const struct ir_function *function) {
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (is_generic_access(value)) {
        return true;
      }
    }
  }
  return false;
}

static struct ir_value *twin_of(const struct inference *inference, const struct ir_value *value) {
  return value->id < inference->origins.count ? inference->twins[value->id] : NULL;
}

// An operand with no twin is an offset, or a null pointer that is never followed.
static struct ir_value *narrow_operand(const struct inference *inference,
                                       struct ir_builder *builder, struct ir_value *operand,
                                       unsigned bits) {
  struct ir_value *twin = twin_of(inference, operand);
  return twin ? twin : ir_resize(builder, IR_ZERO_EXTEND, bits, operand);
}

static struct ir_value *make_twin(const struct inference *inference, struct ir_value *value,
                                  unsigned bits) {
  struct ir_builder builder = ir_builder_before(inference->function, value);
  if (value->opcode == IR_CAST_SPACE) {
    return ir_operand(value, 0);
  }
  if (value->opcode == IR_PHI) {
    return ir_phi(&builder, value->block, bits);
  }
  uint32_t first = value->operand_count - 2;
  struct ir_value *left = narrow_operand(inference, &builder, ir_operand(value, first), bits);
  struct ir_value *right = narrow_operand(inference, &builder, ir_operand(value, first + 1), bits);
  return value->opcode == IR_SELECT ? ir_select(&builder, ir_operand(value, 0), left, right)
                                    : ir_binary(&builder, value->opcode, left, right);
}

bool ir_infer_spaces(struct ir_function *function) {
  if (!has_generic_access(function)) {
    return false;
  }
  struct arena *scratch = &function->context->scratch;
  struct inference inference = {
      .function = function,
      .origins = ir_trace_origins(function, cast_origin),
      .twins = ARENA_ARRAY(scratch, struct ir_value *, function->value_count),
  };
  ir_value_vector phis = {0};
  bool has_changed = false;
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      uint32_t origin = ir_origin_of(&inference.origins, value);
      if (origin >= IR_FIRST_ORIGIN) {
        inference.twins[value->id] =
            make_twin(&inference, value, ir_address_bits(origin - IR_FIRST_ORIGIN));
        if (value->opcode == IR_PHI) {
          VECTOR_PUSH(scratch, &phis, value);
        }
      } else if (is_generic_access(value) && twin_of(&inference, ir_operand(value, 0))) {
        const struct ir_value *address = ir_operand(value, 0);
        value->attributes.space = ir_origin_of(&inference.origins, address) - IR_FIRST_ORIGIN;
        value->operands[0] = twin_of(&inference, address);
        has_changed = true;
      }
    }
  }
  VECTOR_EACH (phi, &phis) {
    struct ir_value *twin = twin_of(&inference, *phi);
    for (uint32_t index = 0; index < (*phi)->operand_count; index++) {
      struct ir_value *operand = twin_of(&inference, ir_operand(*phi, index));
      ir_add_phi_operand(function, twin, operand ? operand : ir_undefined(function, twin->bits));
    }
  }
  return has_changed;
}
