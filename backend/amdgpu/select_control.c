// Phis, branches, and the lane masks that stand for divergent control flow.
//
// A join's mask is one of three things. If the join gathers all lanes, it is EXEC as it was at the
// opener. For one side of a branch, it is that side's lanes. Otherwise it is the lanes parked so
// far, to which the join adds those that are still active on arrival.
#include "backend/amdgpu/selector.h"

// Whether a uniform value is one that only the vector unit makes.
static bool comes_from_vector_unit(struct amdgpu_selector *selector, const struct ir_value *value) {
  switch (value->opcode) {
  case IR_PHI:
    return selector->base.values[value->id] && !amdgpu_is_scalar(selector, value);
  case IR_SIGNED_TO_FLOAT:
  case IR_UNSIGNED_TO_FLOAT:
  case IR_SCALE:
    return true;
  case IR_FLOAT_TO_SIGNED:
  case IR_FLOAT_TO_UNSIGNED:
    return false;
  default:
    return ir_has_property(value, IR_FLOAT);
  }
}

static struct machine_shape phi_shape(struct machine_selector *base, const struct ir_value *phi) {
  struct amdgpu_selector *selector = amdgpu_selector_of(base);
  if (selector->target->has_matrix_cores && phi->is_divergent && amdgpu_carries_product(phi)) {
    selector->compilation->uses_accumulators = true;
    return amdgpu_shape(selector, AMDGPU_ACCUMULATOR_FILE, 1);
  }
  bool is_vector = phi->is_divergent;
  for (uint32_t index = 0; index < phi->operand_count && !is_vector; index++) {
    is_vector = comes_from_vector_unit(selector, ir_operand(phi, index));
  }
  return amdgpu_shape(selector,
                      is_vector && phi->bits > 1 ? AMDGPU_VECTOR_FILE : AMDGPU_SCALAR_FILE,
                      amdgpu_size_of(selector, phi));
}

static uint32_t phi_source(struct machine_selector *base, const struct ir_value *phi,
                           const struct ir_value *operand) {
  struct amdgpu_selector *selector = amdgpu_selector_of(base);
  enum amdgpu_kind file = machine_shape_of(base->cursor.function, base->values[phi->id]).file;
  struct amdgpu_source source = amdgpu_source_of(selector, operand);
  struct machine_shape shape = machine_shape_of(base->cursor.function, source.value);
  // A copy of its own dies at the phi, which a shared one would not.
  return source.value && shape.file == file && shape.size == source.size
             ? source.value
             : amdgpu_copy(selector, file, source).value;
}

static struct amdgpu_source mask_in(const struct amdgpu_selector *selector, uint32_t value) {
  return (struct amdgpu_source){.value = value, .size = selector->mask_size};
}

static void merge(struct machine_selector *base, const struct ir_value *phi, uint32_t variable,
                  const struct ir_value *operand) {
  REQUIRE(base->source->context, phi->bits == 1);
  struct amdgpu_selector *selector = amdgpu_selector_of(base);
  struct amdgpu_source merged = mask_in(selector, variable);
  struct amdgpu_source source = amdgpu_source_of(selector, operand);
  if (amdgpu_is_constant(source)) {
    AMDGPU_EMIT_TO(selector, merged, source.constant ? AMDGPU_S_OR_B64 : AMDGPU_S_ANDN2_B64, merged,
                   amdgpu_exec(selector));
    return;
  }
  AMDGPU_EMIT_TO(selector, amdgpu_vcc(selector), AMDGPU_S_XOR_B64, merged, source);
  AMDGPU_EMIT_TO(selector, amdgpu_vcc(selector), AMDGPU_S_AND_B64, amdgpu_vcc(selector),
                 amdgpu_exec(selector));
  AMDGPU_EMIT_TO(selector, merged, AMDGPU_S_XOR_B64, merged, amdgpu_vcc(selector));
}

static void end_block(struct amdgpu_selector *selector, enum amdgpu_opcode opcode, unsigned reads) {
  amdgpu_emit(selector,
              &(struct amdgpu_operation){.opcode = opcode,
                                         .reads = reads,
                                         .machine_flags = MACHINE_TERMINATOR | MACHINE_EFFECT});
}

static void branch(struct machine_selector *base, const struct ir_value *condition, bool when) {
  struct amdgpu_selector *selector = amdgpu_selector_of(base);
  enum amdgpu_opcode opcode = amdgpu_test(selector, condition, when);
  end_block(selector, opcode, amdgpu_has(opcode, AMDGPU_READS_SCC) ? 0 : AMDGPU_VCC_STATE);
}

static void open_join(struct machine_selector *base, struct machine_join *join) {
  struct amdgpu_selector *selector = amdgpu_selector_of(base);
  struct machine_shape shape = amdgpu_shape(selector, AMDGPU_SCALAR_FILE, selector->mask_size);
  if (join->gathers_all) {
    join->mask = AMDGPU_EMIT(selector, AMDGPU_S_MOV_B64, amdgpu_exec(selector)).value;
    selector->exec_save = base->cursor.block->last;
    selector->exec_save_block = base->cursor.block;
    return;
  }
  join->mask = machine_new_variable(base->cursor.function, shape);
  if (!join->is_branch_side) {
    AMDGPU_EMIT_TO(selector, mask_in(selector, join->mask), AMDGPU_S_MOV_B64,
                   amdgpu_mask_constant(selector, 0));
  }
}

static void park(struct machine_selector *base, struct machine_join *join,
                 const struct ir_value *condition, bool when) {
  struct amdgpu_selector *selector = amdgpu_selector_of(base);
  struct amdgpu_condition lanes = amdgpu_condition_of(selector, condition);
  bool parks_ones = when != lanes.is_inverted;
  struct amdgpu_source parked = mask_in(selector, join->mask);
  enum amdgpu_opcode find_parked = parks_ones ? AMDGPU_S_AND_B64 : AMDGPU_S_ANDN2_B64;
  if (join->is_branch_side && !join->gathers_all) {
    AMDGPU_EMIT_TO(selector, parked, find_parked, amdgpu_exec(selector), lanes.mask);
    map_put(&selector->compilation->side_masks, (uintptr_t)join, base->cursor.block->last);
  } else if (!join->gathers_all) {
    bool is_exact = parks_ones && lanes.mask.special == AMDGPU_VCC;
    AMDGPU_EMIT_TO(selector, parked, AMDGPU_S_OR_B64, parked,
                   is_exact
                       ? lanes.mask
                       : AMDGPU_EMIT(selector, find_parked, amdgpu_exec(selector), lanes.mask));
  }
  if (selector->exec_save_block == base->cursor.block) {
    machine_remove(base->cursor.block, selector->exec_save);
    AMDGPU_EMIT_TO(selector, mask_in(selector, selector->exec_save->results[0].value),
                   parks_ones ? AMDGPU_S_ANDN1_SAVEEXEC_B64 : AMDGPU_S_AND_SAVEEXEC_B64,
                   lanes.mask);
    selector->exec_save_block = NULL;
  } else {
    AMDGPU_EMIT_TO(selector, amdgpu_exec(selector),
                   parks_ones ? AMDGPU_S_ANDN2_B64 : AMDGPU_S_AND_B64, amdgpu_exec(selector),
                   lanes.mask);
  }
  end_block(selector, AMDGPU_S_CBRANCH_EXECZ, MACHINE_ACTIVE_LANES);
}

static void park_all(struct machine_selector *base, struct machine_join *join,
                     const struct machine_join *next) {
  struct amdgpu_selector *selector = amdgpu_selector_of(base);
  if (next == join) {
    return;
  }
  if (!join->gathers_all) {
    AMDGPU_EMIT_TO(selector, mask_in(selector, join->mask), AMDGPU_S_OR_B64,
                   mask_in(selector, join->mask), amdgpu_exec(selector));
  }
  if (!next->gathers_all && !next->is_branch_side) {
    AMDGPU_EMIT_TO(selector, amdgpu_exec(selector), AMDGPU_S_MOV_B64,
                   amdgpu_mask_constant(selector, 0));
    // The moves for the edge belong before it, while their lanes are still active.
    base->cursor.block->last->flags |= MACHINE_TERMINATOR;
  }
}

static void resume(struct machine_selector *base, struct machine_join *join) {
  struct amdgpu_selector *selector = amdgpu_selector_of(base);
  if (join->gathers_all || join->is_branch_side) {
    AMDGPU_EMIT_TO(selector, amdgpu_exec(selector), AMDGPU_S_MOV_B64,
                   mask_in(selector, join->mask));
  } else {
    AMDGPU_EMIT_TO(selector, amdgpu_exec(selector), AMDGPU_S_OR_B64, amdgpu_exec(selector),
                   mask_in(selector, join->mask));
  }
  if (base->cursor.block->edges[MACHINE_LINEAR].successors[1]) {
    end_block(selector, AMDGPU_S_CBRANCH_EXECZ, MACHINE_ACTIVE_LANES);
  }
}

void amdgpu_set_control_hooks(struct machine_hooks *hooks) {
  hooks->phi_shape = phi_shape;
  hooks->phi_source = phi_source;
  hooks->merge = merge;
  hooks->branch = branch;
  hooks->open = open_join;
  hooks->park = park;
  hooks->park_all = park_all;
  hooks->resume = resume;
}
