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

// The scalar values that one vector instruction reads: one on GFX9, and two on RDNA, of which one
// may be a literal.
struct constant_bus {
  struct amdgpu_source fetched[2];
  unsigned count;
  unsigned capacity;
};

static struct constant_bus empty_bus(const struct amdgpu_selector *selector,
                                     enum amdgpu_opcode opcode) {
  return (struct constant_bus){
      .capacity = amdgpu_is_rdna(selector->target) && !amdgpu_shifts_64_bits(opcode) ? 2 : 1};
}

static bool carries(const struct constant_bus *bus, struct amdgpu_source source) {
  return amdgpu_is_same(bus->fetched[0], source) || amdgpu_is_same(bus->fetched[1], source);
}

// Returns false if the source needs the bus and finds it full.
static bool fetch(const struct amdgpu_selector *selector, struct constant_bus *bus,
                  struct amdgpu_source source, enum amdgpu_type type) {
  if (!uses_bus(selector, source, type) || carries(bus, source)) {
    return true;
  }
  if (bus->count == bus->capacity) {
    return false;
  }
  bus->fetched[bus->count++] = source;
  return true;
}

bool amdgpu_fit_constant_bus(const struct amdgpu_selector *selector,
                             const struct amdgpu_source sources[3]) {
  struct constant_bus bus = empty_bus(selector, AMDGPU_INVALID);
  bool fits = true;
  for (unsigned index = 0; index < 3; index++) {
    fits &= fetch(selector, &bus, sources[index], AMDGPU_TYPE_B32);
  }
  return fits;
}

enum amdgpu_opcode amdgpu_narrow_opcode(enum amdgpu_opcode opcode) {
  switch (opcode) {
#define X(name)                                                                                    \
  case AMDGPU_S_##name##_B64:                                                                      \
    return AMDGPU_S_##name##_B32;
    X(MOV)
    X(NOT)
    X(CSELECT)
    X(AND)
    X(ANDN2)
    X(OR)
    X(ORN2)
    X(XOR)
    X(XNOR)
    X(AND_SAVEEXEC)
    X(ANDN1_SAVEEXEC)
#undef X
  default:
    return opcode;
  }
}

// An instruction has room for one literal.
static void legalize_scalar(struct amdgpu_selector *selector, struct amdgpu_operation *operation) {
  if (operation->sources[0].size == 1) {
    operation->opcode = amdgpu_narrow_opcode(operation->opcode);
  }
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
  enum amdgpu_format format = amdgpu_format_of(selector->target, operation->opcode);
  const struct amdgpu_source *sources = operation->sources;
  return format < AMDGPU_VOP3 && !operation->details.flags &&
         !(sources[0].modifiers | sources[1].modifiers) &&
         (format != AMDGPU_VOPC || operation->destination.special == AMDGPU_VCC) &&
         (!sources[2].size || sources[2].special == AMDGPU_VCC) &&
         (!sources[1].size || amdgpu_in_vgprs(selector, sources[1]));
}

static void fit_constant_bus(struct amdgpu_selector *selector, struct amdgpu_operation *operation) {
  const uint8_t *types = amdgpu_opcodes[operation->opcode].sources;
  struct amdgpu_source *sources = operation->sources;
  struct constant_bus bus = empty_bus(selector, operation->opcode);
  // A lane mask can come no other way, and a pair is dearer to move than a single register.
  if (types[2] == AMDGPU_TYPE_MASK) {
    bus.fetched[bus.count++] = sources[2];
  } else if (sources[3].size) {
    bus.fetched[bus.count++] = sources[3];
  } else if (sources[2].size > sources[0].size) {
    fetch(selector, &bus, sources[2], types[2]);
  }
  for (unsigned index = 0; index < 3; index++) {
    if (!fetch(selector, &bus, sources[index], types[index])) {
      sources[index] = amdgpu_in_file(selector, AMDGPU_VECTOR_FILE, sources[index]);
    }
  }
}

// What cannot be the instruction's one literal goes to SGPRs, and keeps its place on the bus.
static void limit_literals(struct amdgpu_selector *selector, struct amdgpu_operation *operation) {
  const uint8_t *types = amdgpu_opcodes[operation->opcode].sources;
  struct amdgpu_source *sources = operation->sources;
  bool has_room = operation->details.format < AMDGPU_VOP3 || amdgpu_is_rdna(selector->target);
  struct amdgpu_source kept = {0};
  if (types[2] == AMDGPU_TYPE_MASK && amdgpu_is_constant(sources[2])) {
    sources[2] = amdgpu_in_file(selector, AMDGPU_SCALAR_FILE, sources[2]);
  }
  for (unsigned index = 0; index < 3; index++) {
    if (!is_literal(sources[index], types[index])) {
      continue;
    }
    if (has_room && fits_literal(sources[index], types[index]) &&
        (!kept.size || amdgpu_is_same(kept, sources[index]))) {
      kept = sources[index];
    } else {
      sources[index] = amdgpu_in_file(selector, AMDGPU_SCALAR_FILE, sources[index]);
    }
  }
}

static void legalize_vector(struct amdgpu_selector *selector, struct amdgpu_operation *operation) {
  struct amdgpu_source *sources = operation->sources;
  fit_constant_bus(selector, operation);
  // On CDNA2 this count must not be in the last VGPR of the wave, which is an odd one.
  if (selector->target->has_matrix_cores && amdgpu_shifts_64_bits(operation->opcode) &&
      amdgpu_in_vgprs(selector, sources[0])) {
    sources[0] = amdgpu_in_even_vgpr(selector, sources[0]);
  }
  if (amdgpu_in_vgprs(selector, sources[0]) && !amdgpu_in_vgprs(selector, sources[1]) &&
      reverse(operation->opcode) != AMDGPU_INVALID) {
    struct amdgpu_source first = sources[0];
    sources[0] = sources[1];
    sources[1] = first;
    operation->opcode = reverse(operation->opcode);
  }
  enum amdgpu_format format = amdgpu_format_of(selector->target, operation->opcode);
  operation->details.format =
      format > AMDGPU_VOP3 || can_be_short(selector, operation) ? format : AMDGPU_VOP3;
  limit_literals(selector, operation);
}

static void leave_accumulators(struct amdgpu_selector *selector,
                               struct amdgpu_operation *operation) {
  for (unsigned index = 0; index < AMDGPU_SOURCE_COUNT; index++) {
    struct amdgpu_source *source = &operation->sources[index];
    if (amdgpu_file_of(selector, *source) == AMDGPU_ACCUMULATOR_FILE) {
      *source = amdgpu_in_file(selector, AMDGPU_VECTOR_FILE, *source);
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
                          amdgpu_operand_size(selector->target, info->destination));
}

// With XNACK, a load may be replayed after it has written some of its result. RDNA3 forwards the
// low half of a wide multiply-add to the instruction's own second pass. RDNA issues a wave of 64 as
// two halves, and the first must not write its mask over an SGPR that the second reads.
static bool clobbers_early(const struct target *target, enum amdgpu_opcode opcode) {
  if (amdgpu_opcodes[opcode].format == AMDGPU_VOPC) {
    return amdgpu_is_rdna(target) && target->wave_size == 64;
  }
  if (target->xnack == TARGET_FEATURE_ON) {
    return amdgpu_has(opcode, AMDGPU_LOADS) && amdgpu_opcodes[opcode].format != AMDGPU_DS;
  }
  return amdgpu_is_rdna3(target) &&
         (opcode == AMDGPU_V_MAD_U64_U32 || opcode == AMDGPU_V_MAD_I64_I32);
}

// Even a divergent value may be in SGPRs, such as the upper half of a sum that is uniform there.
static void legalize_local(struct amdgpu_selector *selector, struct amdgpu_operation *operation) {
  for (unsigned index = 0; index < AMDGPU_SOURCE_COUNT; index++) {
    struct amdgpu_source *source = &operation->sources[index];
    if (source->size) {
      *source = amdgpu_in_file(selector, AMDGPU_VECTOR_FILE, *source);
    }
  }
}

static void legalize(struct amdgpu_selector *selector, struct amdgpu_operation *operation,
                     enum amdgpu_format format) {
  if (selector->compilation->uses_accumulators && format != AMDGPU_MAI) {
    leave_accumulators(selector, operation);
  }
  if (operation->details.format < AMDGPU_DPP) {
    operation->details.format = format;
    if (format == AMDGPU_DS) {
      legalize_local(selector, operation);
    } else if (amdgpu_is_scalar_alu(format)) {
      legalize_scalar(selector, operation);
    } else if (amdgpu_is_vector_alu(format) && format != AMDGPU_MAI) {
      legalize_vector(selector, operation);
    }
  }
}

static void add_results(struct amdgpu_selector *selector, const struct amdgpu_operation *operation,
                        struct amdgpu_source destination, struct machine_instruction *model) {
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[operation->opcode];
  if (destination.size) {
    model->results[model->result_count++] = operand_for(selector, destination, info->destination);
  }
  if (operation->details.format == AMDGPU_DPP &&
      !(operation->details.flags & AMDGPU_BOUND_CONTROL)) {
    model->results[0].flags |= MACHINE_UPDATES; // a lane with no source is not written
  }
  if (destination.size && clobbers_early(selector->target, operation->opcode)) {
    model->results[0].flags |= MACHINE_EARLY_CLOBBER;
  }
  if (info->properties & AMDGPU_CARRY_OUT) {
    model->results[model->result_count++] =
        operand_for(selector, amdgpu_vcc(selector), AMDGPU_TYPE_MASK);
    model->writes |= AMDGPU_VCC_STATE;
  }
}

static void add_sources(struct amdgpu_selector *selector, const struct amdgpu_operation *operation,
                        struct machine_instruction *model) {
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[operation->opcode];
  unsigned count =
      AMDGPU_SOURCE_COUNT +
      (operation->further_addresses[0].size ? ARRAY_LENGTH(operation->further_addresses) : 0);
  for (unsigned index = 0; index < count; index++) {
    struct amdgpu_source source = index < AMDGPU_SOURCE_COUNT
                                      ? operation->sources[index]
                                      : operation->further_addresses[index - AMDGPU_SOURCE_COUNT];
    model->sources[index] =
        operand_for(selector, source, index < 3 ? info->sources[index] : AMDGPU_TYPE_B32);
    model->source_count = source.size ? index + 1 : model->source_count;
    model->reads |= state_of(source);
  }
  if (amdgpu_can_accumulate(selector->target, operation->opcode)) {
    model->sources[2].flags |= MACHINE_PREFERRED;
  } else if (selector->target->has_matrix_cores && amdgpu_packed_opcode(operation->opcode)) {
    // Neighbours stay neighbours, which can be packed.
    model->sources[0].flags |= MACHINE_PREFERRED;
    model->sources[1].flags |= MACHINE_PREFERRED;
  }
}

struct amdgpu_source amdgpu_emit(struct amdgpu_selector *selector,
                                 struct amdgpu_operation *operation) {
  enum amdgpu_format format = amdgpu_opcodes[operation->opcode].format;
  legalize(selector, operation, format);
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[operation->opcode];
  struct amdgpu_source destination =
      operation->destination.size ? operation->destination : new_destination(selector, operation);

  struct machine_operand results[2];
  struct machine_operand sources[AMDGPU_SOURCE_COUNT + ARRAY_LENGTH(operation->further_addresses)];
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
  amdgpu_set_details(&model, operation->details);
  add_results(selector, operation, destination, &model);
  add_sources(selector, operation, &model);
  machine_emit(&selector->base.cursor, &model);
  return destination;
}
