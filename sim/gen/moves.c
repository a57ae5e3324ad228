// Brings operands to the shape that the fast handlers take. A source that is neither packed nor
// scalar is gathered into a row of our own first, and such a result is scattered from one after.
#include "sim/gen/kernels.h"
#include "sim/gen/lane.h"
#include "sim/vectorize.h"

enum { ONE_ROW = 5, ANY_PITCH = 0 }; // as a width_shift, and as a pitch

// Eight dwords or four qwords fill a host vector. `pitch` counts elements.
#define DEFINE_GATHERER(name, type, lane_type, pitch, expression)                                  \
  SIM_VECTORIZED static void name(uint8_t *registers, const struct sim_gen_region *region,         \
                                  unsigned row, unsigned lane_count) {                             \
    typedef __typeof__(type) __attribute__((aligned(1), may_alias)) element;                       \
    enum { COUNT = GEN_REGISTER_SIZE / sizeof(lane_type) };                                        \
    const element *elements = (const element *)(registers + region->offset);                       \
    for (unsigned first = 0; first < lane_count; first += COUNT, elements += COUNT * (pitch)) {    \
      lane_type lanes[COUNT] = {0};                                                                \
      for (unsigned index = 0; index < ((pitch) ? COUNT : MIN(COUNT, lane_count)); index++) {      \
        type value =                                                                               \
            (pitch) ? elements[index * (pitch)]                                                    \
                    : *(const element *)(registers + sim_gen_lane_offset(region, first + index));  \
        lanes[index] = (expression);                                                               \
      }                                                                                            \
      memcpy(registers + row + first * sizeof *lanes, lanes, sizeof lanes);                        \
    }                                                                                              \
  }

#define GATHERED_TYPES(X, bits)                                                                    \
  X(UB, uint8_t, bits)                                                                             \
  X(B, int8_t, bits)                                                                               \
  X(UW, uint16_t, bits)                                                                            \
  X(W, int16_t, bits)                                                                              \
  X(UD, uint32_t, bits)                                                                            \
  X(D, int32_t, bits)                                                                              \
  X(UQ, uint64_t, bits)

// NOLINTBEGIN(bugprone-signed-char-misuse): bytes are extended by their sign on purpose.
#define X(name, type, bits)                                                                        \
  DEFINE_GATHERER(gather_##name##_##bits, type, uint##bits##_t, ANY_PITCH, value)                  \
  DEFINE_GATHERER(gather_packed_##name##_##bits, type, uint##bits##_t, 1, value)                   \
  DEFINE_GATHERER(gather_spaced_##name##_##bits, type, uint##bits##_t, 2, value)
GATHERED_TYPES(X, 32)
GATHERED_TYPES(X, 64)
#undef X
// NOLINTEND(bugprone-signed-char-misuse)
DEFINE_GATHERER(gather_magnitudes, uint32_t, uint32_t, ANY_PITCH, value >> 31 ? -value : value)

static sim_gen_gatherer *choose_gatherer(enum gen_type type, const struct sim_gen_region *region,
                                         unsigned size) {
#define X(name, type, bits)                                                                        \
  [GEN_TYPE_##name] = {gather_##name##_##bits, gather_packed_##name##_##bits,                      \
                       gather_spaced_##name##_##bits},
  static sim_gen_gatherer *const gatherers[2][GEN_TYPE_COUNT][3] = {{GATHERED_TYPES(X, 32)},
                                                                    {GATHERED_TYPES(X, 64)}};
#undef X
  unsigned element_size = gen_types[type].size;
  if (gen_types[type].is_float || element_size == 8) {
    type = element_size == 2 ? GEN_TYPE_UW : element_size == 4 ? GEN_TYPE_UD : GEN_TYPE_UQ;
  }
  unsigned pitch = region->width_shift == ONE_ROW ? region->step / element_size : ANY_PITCH;
  return gatherers[size == 8][type][pitch <= 2 ? pitch : ANY_PITCH];
}

#define DEFINE_SCATTERER(name, element_size, size)                                                 \
  static void name(uint8_t *registers, const struct sim_gen_region *region, uint32_t mask) {       \
    uint8_t *start = registers + region->offset;                                                   \
    unsigned step = region->step;                                                                  \
    SIM_GEN_EACH_LANE (lane, mask) {                                                               \
      memcpy(start + lane * step, registers + SIM_GEN_RESULT + lane * (size), element_size);       \
    }                                                                                              \
  }

DEFINE_SCATTERER(scatter_1_of_4, 1, 4)
DEFINE_SCATTERER(scatter_2_of_4, 2, 4)
DEFINE_SCATTERER(scatter_4_of_4, 4, 4)
DEFINE_SCATTERER(scatter_1_of_8, 1, 8)
DEFINE_SCATTERER(scatter_2_of_8, 2, 8)
DEFINE_SCATTERER(scatter_4_of_8, 4, 8)
DEFINE_SCATTERER(scatter_8_of_8, 8, 8)

typedef uint32_t dwords __attribute__((vector_size(GEN_REGISTER_SIZE), aligned(1), may_alias));

// Half of each qword, which is how addresses are made where there are no 64-bit integers. Whole
// aligned vectors are written, so that the host can hand them straight to the next instruction.
SIM_VECTORIZED static void
scatter_spaced_dwords(uint8_t *registers, const struct sim_gen_region *region, uint32_t mask) {
  static const dwords weights[2] = {{1, 0, 2, 0, 4, 0, 8, 0}, {0, 1, 0, 2, 0, 4, 0, 8}};
  unsigned half = region->offset / sizeof(uint32_t) % 2;
  dwords *place = (dwords *)(registers + region->offset - half * sizeof(uint32_t));
  for (const dwords *row = (const dwords *)(registers + SIM_GEN_RESULT); mask; mask >>= 8) {
    dwords lanes = *row++;
    dwords written = (dwords)((weights[half] & mask) != 0);
    *place = (__builtin_shufflevector(lanes, lanes, 0, 0, 1, 1, 2, 2, 3, 3) & written) |
             (*place & ~written);
    place++;
    written = (dwords)((weights[half] & mask >> 4) != 0);
    *place = (__builtin_shufflevector(lanes, lanes, 4, 4, 5, 5, 6, 6, 7, 7) & written) |
             (*place & ~written);
    place++;
  }
}

// A word of each dword.
SIM_VECTORIZED static void
scatter_spaced_words(uint8_t *registers, const struct sim_gen_region *region, uint32_t mask) {
  static const dwords weights = {1, 2, 4, 8, 16, 32, 64, 128};
  unsigned byte = region->offset % sizeof(uint32_t);
  dwords *place = (dwords *)(registers + region->offset - byte);
  for (const dwords *row = (const dwords *)(registers + SIM_GEN_RESULT); mask; mask >>= 8) {
    dwords written = (dwords)((weights & mask) != 0) & (uint32_t)UINT16_MAX << byte * 8;
    *place = (*row++ << byte * 8 & written) | (*place & ~written);
    place++;
  }
}

static sim_gen_scatterer *choose_scatterer(const struct sim_gen_operation *operation,
                                           unsigned element_size, unsigned size) {
  static sim_gen_scatterer *const scatterers[2][4] = {
      {scatter_1_of_4, scatter_2_of_4, scatter_4_of_4},
      {scatter_1_of_8, scatter_2_of_8, scatter_4_of_8, scatter_8_of_8}};
  const struct sim_gen_region *region = &operation->arithmetic.destination;
  if (size == 4 && element_size > 1 && operation->lane_count > 1 &&
      region->step == 2 * element_size && region->offset % element_size == 0) {
    return element_size == 4 ? scatter_spaced_dwords : scatter_spaced_words;
  }
  return scatterers[size == 8][__builtin_ctz(element_size)];
}

static const struct sim_gen_operation *run_with_moves(struct sim_gen_machine *machine,
                                                      const struct sim_gen_operation *operation) {
  const struct sim_gen_arithmetic *plan = &operation->arithmetic;
  uint32_t mode = sim_gen_dword(machine->registers + SIM_GEN_CONTROL, 0) & plan->mode_mask;
  if (mode != plan->mode && (mode || !plan->can_flush)) {
    return sim_gen_run_lanes(machine, operation);
  }
  for (unsigned index = 0; index < 3; index++) {
    if (plan->gatherers[index]) {
      plan->gatherers[index](machine->registers, &plan->sources[index], plan->inputs[index].offset,
                             operation->lane_count);
    }
  }
  if (!plan->scatterer) {
    return plan->kernel(machine, operation);
  }
  uint32_t mask = sim_gen_mask(machine, operation);
  plan->kernel(machine, operation);
  plan->scatterer(machine->registers, &plan->destination, mask);
  return operation + 1;
}

// Gives a region whose lanes are evenly spaced a single row.
static void straighten(struct sim_gen_region *region, unsigned lane_count) {
  unsigned step = lane_count > 1 ? sim_gen_lane_offset(region, 1) - region->offset : 0;
  for (unsigned lane = 2; lane < lane_count; lane++) {
    if (sim_gen_lane_offset(region, lane) != region->offset + lane * step) {
      return;
    }
  }
  if (step <= UINT8_MAX) {
    *region =
        (struct sim_gen_region){.offset = region->offset, .step = step, .width_shift = ONE_ROW};
  }
}

static void apply_modifiers(const struct gen_instruction *instruction,
                            const struct gen_operand *source, struct sim_gen_input *input) {
  if (gen_types[source->type].is_float) {
    uint64_t sign = UINT64_C(1) << (gen_types[source->type].size * 8 - 1);
    input->kept &= source->absolute ? ~sign : UINT64_MAX;
    input->flipped &= source->absolute ? ~sign : UINT64_MAX;
    input->flipped ^= source->negate ? sign : 0;
  } else if (source->negate) {
    // ~(x + y) is ~x - y, and the negative is one more.
    input->flipped = ~input->flipped;
    input->added = -input->added + !gen_is_logic(instruction->opcode);
  }
  input->is_modified = source->absolute || source->negate;
}

static void plan_input(struct sim_gen_operation *operation, unsigned index, unsigned size) {
  const struct gen_operand *source = &operation->instruction->sources[index];
  const struct gen_type_properties *type = &gen_types[source->type];
  struct sim_gen_arithmetic *plan = &operation->arithmetic;
  struct sim_gen_region *region = &plan->sources[index];
  straighten(region, operation->lane_count);
  bool is_even = region->width_shift == ONE_ROW;
  bool is_signed = type->is_signed && !type->is_float;
  struct sim_gen_input input = {.kept = UINT64_MAX, .offset = region->offset};
  if (source->file == GEN_FILE_IMMEDIATE) {
    input = (struct sim_gen_input){
        .flipped = is_signed ? (uint64_t)sign_extend(source->immediate, type->size * 8)
                             : source->immediate & low_bits(type->size * 8),
        .is_scalar = true};
  } else if (source->absolute && is_signed) {
    plan->gatherers[index] = gather_magnitudes;
  } else if (is_even && region->step == 0) {
    input.kept = low_bits(type->size * 8);
    input.flipped = (uint64_t)is_signed << (type->size * 8 - 1);
    input.added = -input.flipped;
    input.is_scalar = true;
  } else if (!is_even || region->step != size || type->size != size) {
    plan->gatherers[index] = choose_gatherer(source->type, region, size);
  }
  if (plan->gatherers[index]) {
    input.offset = SIM_GEN_GATHERED + index * SIM_GEN_ROW_SIZE;
    operation->run = run_with_moves;
  }
  apply_modifiers(operation->instruction, source, &input);
  plan->inputs[index] = input;
}

static void plan_result(struct sim_gen_operation *operation, unsigned size) {
  const struct gen_operand *destination = &operation->instruction->destination;
  struct sim_gen_arithmetic *plan = &operation->arithmetic;
  bool is_wide = gen_is_accumulator(*destination) && !gen_types[destination->type].is_float;
  unsigned element_size = is_wide ? sizeof(uint64_t) : gen_types[destination->type].size;
  plan->result_offset = SIM_GEN_RESULT;
  // Only a handler for the accumulator has lanes narrower than their destination.
  if (gen_is_null(*destination) || element_size > size) {
    return;
  }
  if (element_size == size && (plan->destination.step == size || operation->lane_count == 1)) {
    plan->result_offset = plan->destination.offset;
  } else {
    plan->scatterer = choose_scatterer(operation, element_size, size);
    operation->run = run_with_moves;
  }
}

void sim_gen_plan_moves(struct sim_gen_operation *operation, sim_gen_handler *kernel,
                        unsigned size) {
  operation->run = operation->arithmetic.kernel = kernel;
  plan_result(operation, size);
  for (unsigned index = 0; index < gen_source_count(operation->instruction); index++) {
    plan_input(operation, index, size);
  }
}
