// Makes one instruction, with its operands moved to where its encoding can have them.
#include "backend/amdgpu/selector.h"

static bool is_literal(struct amdgpu_source source, enum amdgpu_type type) {
  return amdgpu_is_constant(source) &&
         amdgpu_constant_code(source.constant, type) == AMDGPU_LITERAL;
}

// A literal is the high half of a double. As a 64-bit integer, whether it is sign-extended depends
// on the opcode, so it is used only where that makes no difference.
static bool fits_literal(struct amdgpu_source source, enum amdgpu_type type) {
  return type == AMDGPU_TYPE_F64 ? (uint32_t)source.constant == 0
                                 : source.size == 1 || source.constant <= INT32_MAX;
}

bool amdgpu_is_scalar_immediate(struct amdgpu_source constant) {
  return !is_literal(constant, AMDGPU_TYPE_B64) || fits_literal(constant, AMDGPU_TYPE_B64);
}

static bool uses_bus(const struct amdgpu_selector *selector, struct amdgpu_source source,
                     enum amdgpu_type type) {
  return source.size && (amdgpu_is_constant(source) ? is_literal(source, type)
                                                    : !amdgpu_in_vgprs(selector, source));
}

bool amdgpu_fit_constant_bus(const struct amdgpu_selector *selector,
                             const struct amdgpu_source sources[3]) {
  const struct amdgpu_source *fetched = NULL;
  for (unsigned index = 0; index < 3; index++) {
    if (uses_bus(selector, sources[index], AMDGPU_TYPE_B32)) {
      if (fetched && !amdgpu_is_same(*fetched, sources[index])) {
        return false;
      }
      fetched = &sources[index];
    }
  }
  return true;
}

// An instruction has room for one literal.
static void legalize_scalar(struct amdgpu_selector *selector, struct amdgpu_operation *operation) {
  const uint8_t *types = amdgpu_opcodes[operation->opcode].sources;
  bool has_literal = false;
  for (unsigned index = 0; index < 2; index++) {
    struct amdgpu_source *source = &operation->sources[index];
    if (is_literal(*source, types[index]) && !has_literal && fits_literal(*source, types[index])) {
      has_literal = true;
    } else if (is_literal(*source, types[index]) || amdgpu_in_vgprs(selector, *source)) {
      *source = amdgpu_in_file(selector, AMDGPU_SCALAR_FILE, *source);
    }
  }
}

// The opcode that does the same with its first two sources exchanged.
static enum amdgpu_opcode reverse(enum amdgpu_opcode opcode) {
  if (amdgpu_has(opcode, AMDGPU_COMMUTES)) {
    return opcode;
  }
  if (opcode >= AMDGPU_V_CMP_F_F16 && amdgpu_opcodes[opcode].format == AMDGPU_VOPC) {
    unsigned relations = amdgpu_relations(opcode);
    return opcode - relations + ir_mirror_relation(relations);
  }
  switch (opcode) {
  case AMDGPU_V_SUB_F16:
  case AMDGPU_V_SUB_F32:
  case AMDGPU_V_SUB_U32:
  case AMDGPU_V_SUB_CO_U32:
  case AMDGPU_V_SUBB_CO_U32:
    return opcode + 1;
  default:
    return AMDGPU_INVALID;
  }
}

// The 32-bit encodings have no modifiers, keep lane masks in VCC, and need a VGPR second source.
static bool can_be_short(const struct amdgpu_selector *selector,
                         const struct amdgpu_operation *operation) {
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[operation->opcode];
  const struct amdgpu_source *sources = operation->sources;
  return info->format < AMDGPU_VOP3 && !operation->details.flags &&
         !(sources[0].modifiers | sources[1].modifiers) &&
         (info->format != AMDGPU_VOPC || operation->destination.special == AMDGPU_VCC) &&
         (!sources[2].size || sources[2].special == AMDGPU_VCC) &&
         (!sources[1].size || amdgpu_in_vgprs(selector, sources[1]));
}

static void legalize_vector(struct amdgpu_selector *selector, struct amdgpu_operation *operation) {
  const uint8_t *types = amdgpu_opcodes[operation->opcode].sources;
  struct amdgpu_source *sources = operation->sources;
  // The constant bus carries one scalar value, and a lane mask can come no other way.
  struct amdgpu_source fetched = types[2] == AMDGPU_TYPE_MASK ? sources[2] : sources[3];
  if (!fetched.size && sources[2].size > sources[0].size &&
      uses_bus(selector, sources[2], types[2])) {
    fetched = sources[2];
  }
  for (unsigned index = 0; index < 3; index++) {
    if (!uses_bus(selector, sources[index], types[index])) {
      continue;
    }
    if (!fetched.size) {
      fetched = sources[index];
    } else if (!amdgpu_is_same(fetched, sources[index])) {
      sources[index] = amdgpu_in_file(selector, AMDGPU_VECTOR_FILE, sources[index]);
    }
  }
  if (amdgpu_in_vgprs(selector, sources[0]) && !amdgpu_in_vgprs(selector, sources[1]) &&
      reverse(operation->opcode) != AMDGPU_INVALID) {
    struct amdgpu_source first = sources[0];
    sources[0] = sources[1];
    sources[1] = first;
    operation->opcode = reverse(operation->opcode);
  }
  bool is_short = can_be_short(selector, operation);
  operation->details.format = is_short ? amdgpu_opcodes[operation->opcode].format : AMDGPU_VOP3;
  for (unsigned index = 0; index < 3; index++) {
    bool is_mask = types[index] == AMDGPU_TYPE_MASK;
    if ((is_mask && amdgpu_is_constant(sources[index])) ||
        (is_literal(sources[index], types[index]) &&
         !(is_short && fits_literal(sources[index], types[index])))) {
      sources[index] = amdgpu_in_file(selector, AMDGPU_SCALAR_FILE, sources[index]);
    }
  }
}

static unsigned state_of(struct amdgpu_source source) {
  return source.special == AMDGPU_VCC    ? AMDGPU_VCC_STATE
         : source.special == AMDGPU_EXEC ? MACHINE_ACTIVE_LANES
                                         : 0;
}

static struct machine_operand operand_for(const struct amdgpu_selector *selector,
                                          struct amdgpu_source source, enum amdgpu_type type) {
  if (source.value) {
    return amdgpu_value_operand(selector, source);
  }
  struct machine_operand operand = {
      .size = source.size, .kind = AMDGPU_KIND_CODE, .modifiers = source.modifiers};
  if (source.special) {
    operand.immediate = source.special + source.part;
  } else if (is_literal(source, type)) {
    operand.kind = AMDGPU_KIND_LITERAL;
    operand.immediate = source.constant >> (type == AMDGPU_TYPE_F64 ? 32 : 0);
  } else if (source.size) {
    operand.immediate = amdgpu_constant_code(source.constant, type);
  }
  return operand;
}

static struct amdgpu_source new_destination(struct amdgpu_selector *selector,
                                            const struct amdgpu_operation *operation) {
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[operation->opcode];
  bool drops_old_value = info->format == AMDGPU_FLAT && (info->properties & AMDGPU_ATOMIC) &&
                         !(operation->details.flags & AMDGPU_GLC);
  if (info->destination == AMDGPU_TYPE_NONE || drops_old_value) {
    return (struct amdgpu_source){0};
  }
  bool is_scalar = info->format <= AMDGPU_SMEM || info->format == AMDGPU_VOPC ||
                   (info->properties & AMDGPU_SCALAR_RESULT);
  return amdgpu_new_value(selector, is_scalar ? AMDGPU_SCALAR_FILE : AMDGPU_VECTOR_FILE,
                          amdgpu_type_size(info->destination));
}

struct amdgpu_source amdgpu_emit(struct amdgpu_selector *selector,
                                 struct amdgpu_operation *operation) {
  enum amdgpu_format format = amdgpu_opcodes[operation->opcode].format;
  if (operation->details.format < AMDGPU_DPP) {
    operation->details.format = format;
    if (amdgpu_is_scalar_alu(format)) {
      legalize_scalar(selector, operation);
    } else if (amdgpu_is_vector_alu(format)) {
      legalize_vector(selector, operation);
    }
  }
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[operation->opcode];
  struct amdgpu_source destination =
      operation->destination.size ? operation->destination : new_destination(selector, operation);

  struct machine_operand results[2];
  struct machine_operand sources[AMDGPU_SOURCE_COUNT];
  struct machine_instruction model = {
      .opcode = MACHINE_FIRST_TARGET_OPCODE + operation->opcode,
      .flags = operation->machine_flags,
      .reads = operation->reads | (format > AMDGPU_SMEM ? MACHINE_ACTIVE_LANES : 0) |
               (info->properties & AMDGPU_READS_SCC ? AMDGPU_SCC_STATE : 0),
      .writes = operation->writes | state_of(destination) |
                (info->properties & AMDGPU_WRITES_SCC ? AMDGPU_SCC_STATE : 0) |
                (info->properties & AMDGPU_WRITES_EXEC ? MACHINE_ACTIVE_LANES : 0),
      .latency = operation->latency,
      .results = results,
      .sources = sources};
  memcpy(&model.details, &operation->details, sizeof operation->details);
  if (destination.size) {
    results[model.result_count++] = operand_for(selector, destination, info->destination);
  }
  if (operation->details.format == AMDGPU_DPP &&
      !(operation->details.flags & AMDGPU_BOUND_CONTROL)) {
    results[0].flags |= MACHINE_UPDATES; // a lane with no source is not written
  }
  if (info->properties & AMDGPU_CARRY_OUT) {
    results[model.result_count++] = operand_for(selector, AMDGPU_VCC_MASK, AMDGPU_TYPE_MASK);
    model.writes |= AMDGPU_VCC_STATE;
  }
  for (unsigned index = 0; index < AMDGPU_SOURCE_COUNT; index++) {
    struct amdgpu_source source = operation->sources[index];
    sources[index] =
        operand_for(selector, source, index < 3 ? info->sources[index] : AMDGPU_TYPE_B32);
    model.source_count = source.size ? index + 1 : model.source_count;
    model.reads |= state_of(source);
  }
  machine_emit(&selector->base.cursor, &model);
  return destination;
}
