// IR_NATIVE, which names its instruction: matrix products and moves across lanes.
//
// The operation's `offset` holds its controls:
//   MFMA            cbsz, abid and blgp, a byte each
//   v_mov_b32       the DPP control; from bit 16 the row mask, the bank mask and bound control.
//                   With bit 31, the lanes of DPP8 instead.
//   v_permlane16    fi, and then bound control
//   ds_swizzle_b32  the pattern
// An instruction that leaves some lanes alone takes their values as its first operand.
#include "backend/amdgpu/selector.h"

enum { PERMUTE_LATENCY = 64 };

static bool is_product(const struct ir_value *value) {
  return value->opcode == IR_NATIVE &&
         amdgpu_has(value->attributes.index, AMDGPU_MULTIPLIES_MATRICES);
}

// Products accumulate round loops, perhaps nested ones, so a few phis are looked through.
bool amdgpu_carries_product(const struct ir_value *phi) {
  const struct ir_value *pending[8] = {phi};
  for (unsigned done = 0, count = 1; done < count; done++) {
    for (uint32_t index = 0; index < MIN(pending[done]->operand_count, ARRAY_LENGTH(pending));
         index++) {
      const struct ir_value *operand = ir_operand(pending[done], index);
      if (operand->opcode == IR_EXTRACT && is_product(ir_operand(operand, 0))) {
        return true;
      }
      if (operand->opcode == IR_PHI && count < ARRAY_LENGTH(pending)) {
        pending[count++] = operand;
      }
    }
  }
  return false;
}

static struct amdgpu_source in_vgpr(struct amdgpu_selector *selector, const struct ir_value *value,
                                    unsigned index) {
  return amdgpu_in_file(selector, AMDGPU_VECTOR_FILE, amdgpu_operand_of(selector, value, index));
}

// Makes the operation update a copy of `old`.
static struct amdgpu_source update(struct amdgpu_selector *selector,
                                   struct amdgpu_operation *operation, struct amdgpu_source old) {
  struct machine_cursor *cursor = &selector->base.cursor;
  operation->destination =
      (struct amdgpu_source){.value = machine_new_variable(
                                 cursor->function, machine_shape_of(cursor->function, old.value)),
                             .size = old.size};
  machine_emit_copy(cursor, operation->destination.value, old.value);
  if (amdgpu_has(operation->opcode, AMDGPU_MULTIPLIES_MATRICES)) {
    operation->sources[2] = operation->destination;
  }
  amdgpu_emit(selector, operation);
  cursor->block->last->results[0].flags |= MACHINE_UPDATES;
  return operation->destination;
}

// `size` operands from `first` on, side by side. The whole result of a product stays where it is.
static struct amdgpu_source gather(struct amdgpu_selector *selector, enum amdgpu_kind file,
                                   const struct ir_value *value, unsigned first, unsigned size) {
  const struct ir_value *leader = ir_operand(value, first);
  const struct ir_value *tuple = leader->opcode == IR_EXTRACT ? ir_operand(leader, 0) : leader;
  bool is_whole = file == AMDGPU_ACCUMULATOR_FILE && is_product(tuple) && tuple->components == size;
  struct amdgpu_source parts[AMDGPU_LARGEST_TUPLE];
  for (unsigned index = 0; index < size; index++) {
    const struct ir_value *operand = ir_operand(value, first + index);
    is_whole &= operand->opcode == IR_EXTRACT && ir_operand(operand, 0) == tuple &&
                operand->attributes.index == index;
    parts[index] = amdgpu_source_of(selector, operand);
  }
  return is_whole    ? selector->places[tuple->id].whole
         : size == 1 ? amdgpu_in_file(selector, file, parts[0])
                     : amdgpu_collect(selector, file, parts, size);
}

// The factors are in VGPRs and the result in accumulation registers. The addend is a constant or
// the result's own registers, so it never overlaps only a part of them.
static void select_product(struct amdgpu_selector *selector, const struct ir_value *value) {
  enum amdgpu_opcode opcode = value->attributes.index;
  unsigned factor_size = amdgpu_type_size(amdgpu_opcodes[opcode].sources[0]);
  struct amdgpu_operation operation = {.opcode = opcode,
                                       .details.immediate = (int32_t)value->attributes.offset,
                                       .latency = 4 * (amdgpu_matrix_shape(opcode).passes + 3)};
  for (unsigned index = 0; index < 2; index++) {
    operation.sources[index] =
        gather(selector, AMDGPU_VECTOR_FILE, value, index * factor_size, factor_size);
  }
  bool adds_zero = true;
  for (unsigned index = 2 * factor_size; index < value->operand_count; index++) {
    adds_zero &= ir_equals_constant(ir_operand(value, index), 0);
  }
  struct amdgpu_place *place = &selector->places[value->id];
  if (adds_zero) {
    operation.sources[2] = (struct amdgpu_source){.size = value->components};
    operation.destination = amdgpu_new_value(selector, AMDGPU_ACCUMULATOR_FILE, value->components);
    place->whole = amdgpu_emit(selector, &operation);
  } else {
    place->whole = update(
        selector, &operation,
        gather(selector, AMDGPU_ACCUMULATOR_FILE, value, 2 * factor_size, value->components));
  }
  place->parts = ARENA_ARRAY(&selector->context->arena, struct amdgpu_source, value->components);
  for (unsigned index = 0; index < value->components; index++) {
    place->parts[index].size = 1;
  }
  amdgpu_split(selector, place->whole, place->parts, value->components);
}

static struct amdgpu_source move_by_dpp(struct amdgpu_selector *selector,
                                        const struct ir_value *value) {
  uint32_t controls = value->attributes.offset;
  struct amdgpu_operation move = {.opcode = AMDGPU_V_MOV_B32,
                                  .sources = {in_vgpr(selector, value, value->operand_count - 1)},
                                  .details.format = AMDGPU_DPP};
  if (controls >> 31) {
    move.details.flags = AMDGPU_DPP8 | AMDGPU_BOUND_CONTROL;
    move.details.immediate = (int32_t)(controls & low_bits(24));
    return amdgpu_emit(selector, &move);
  }
  move.details.dpp_control = (uint16_t)controls;
  move.details.skipped_rows = ~controls >> 16 & 15;
  move.details.skipped_banks = ~controls >> 20 & 15;
  move.details.flags = controls >> 24 & 1 ? AMDGPU_BOUND_CONTROL : 0;
  if (move.details.flags && !move.details.skipped_rows && !move.details.skipped_banks) {
    return amdgpu_emit(selector, &move);
  }
  return update(selector, &move,
                amdgpu_copy(selector, AMDGPU_VECTOR_FILE, amdgpu_operand_of(selector, value, 0)));
}

static struct amdgpu_source permute_rows(struct amdgpu_selector *selector,
                                         const struct ir_value *value) {
  struct amdgpu_operation permutation = {.opcode = value->attributes.index,
                                         .sources = {in_vgpr(selector, value, 1)}};
  for (unsigned index = 0; index < 2; index++) {
    permutation.sources[1 + index] =
        amdgpu_in_file(selector, AMDGPU_SCALAR_FILE, amdgpu_operand_of(selector, value, 2 + index));
    permutation.sources[index].modifiers =
        value->attributes.offset >> index & 1 ? AMDGPU_OP_SEL : 0;
  }
  return update(selector, &permutation,
                amdgpu_copy(selector, AMDGPU_VECTOR_FILE, amdgpu_operand_of(selector, value, 0)));
}

void amdgpu_select_native(struct amdgpu_selector *selector, const struct ir_value *value) {
  enum amdgpu_opcode opcode = value->attributes.index;
  REQUIRE(selector->context,
          opcode < AMDGPU_OPCODE_COUNT && amdgpu_offers(selector->target, opcode));
  if (is_product(value)) {
    select_product(selector, value);
  } else if (opcode == AMDGPU_V_MOV_B32) {
    amdgpu_define(selector, value, move_by_dpp(selector, value));
  } else if (amdgpu_permutes_rows(opcode)) {
    amdgpu_define(selector, value, permute_rows(selector, value));
  } else {
    bool uses_lds = amdgpu_opcodes[opcode].format == AMDGPU_DS;
    struct amdgpu_operation operation = {.opcode = opcode,
                                         .details.immediate = (int32_t)value->attributes.offset,
                                         .latency = uses_lds ? PERMUTE_LATENCY : 0};
    for (unsigned index = 0; index < value->operand_count; index++) {
      operation.sources[index] = opcode == AMDGPU_V_PERMLANE64_B32
                                     ? in_vgpr(selector, value, index)
                                     : amdgpu_operand_of(selector, value, index);
    }
    amdgpu_define(selector, value, amdgpu_emit(selector, &operation));
  }
}
