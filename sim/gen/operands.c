// Resolves an arithmetic instruction's operands, and runs it lane by lane. All sources are read
// before any result is written, however they overlap: Intel's compiler relies on that for Gen9.
#include "sim/gen/lane.h"

enum { ACCUMULATOR_PITCH = sizeof(uint64_t) };

static bool is_architecture(const struct gen_operand *operand, unsigned kind) {
  return operand->file == GEN_FILE_ARCHITECTURE && (operand->number & GEN_ARF_KIND_MASK) == kind;
}

struct extent {
  unsigned start;
  unsigned end; // 0 for a register that we do not have
};

// The bytes from an operand's register to the end of its file.
static struct extent extent_of(const struct gen_operand *operand) {
  static const struct extent registers[] = {
      [GEN_ARF_ADDRESS >> 4] = {SIM_GEN_ADDRESS, SIM_GEN_ADDRESS + 32},
      [GEN_ARF_CHANNEL_ENABLE >> 4] = {SIM_GEN_CHANNEL_ENABLE, SIM_GEN_CHANNEL_ENABLE + 4},
      [GEN_ARF_STATE >> 4] = {SIM_GEN_STATE, SIM_GEN_STATE + 16},
      [GEN_ARF_CONTROL >> 4] = {SIM_GEN_CONTROL, SIM_GEN_CONTROL + 16},
      [GEN_ARF_NOTIFICATION >> 4] = {SIM_GEN_NOTIFICATION, SIM_GEN_NOTIFICATION + 12},
      [GEN_ARF_IP >> 4] = {SIM_GEN_IP, SIM_GEN_IP + 4},
      [GEN_ARF_TIMESTAMP >> 4] = {SIM_GEN_TIMESTAMP, SIM_GEN_TIMESTAMP + 20},
      [GEN_ARF_DEBUG >> 4] = {0, 0},
  };
  unsigned index = operand->number & ~GEN_ARF_KIND_MASK;
  if (operand->file == GEN_FILE_GENERAL) {
    return (struct extent){operand->number * GEN_REGISTER_SIZE, SIM_GEN_GENERAL_SIZE};
  }
  if (is_architecture(operand, GEN_ARF_FLAG)) {
    unsigned start = SIM_GEN_FLAGS + index * sizeof(uint32_t);
    return (struct extent){start, MIN(start + sizeof(uint32_t), SIM_GEN_FLAGS + sizeof(uint64_t))};
  }
  return index == 0 ? registers[operand->number >> 4] : (struct extent){0};
}

static const char *resolve(const struct gen_operand *operand, unsigned lane_count,
                           struct sim_gen_region *region) {
  unsigned size = gen_types[operand->type].size;
  bool is_accumulator = gen_is_accumulator(*operand);
  unsigned pitch = is_accumulator ? ACCUMULATOR_PITCH : size;
  bool is_per_row = operand->vertical_stride == GEN_STRIDE_PER_ROW;
  *region = (struct sim_gen_region){
      .row_step = is_per_row ? 0 : operand->vertical_stride * pitch,
      .step = operand->stride * pitch,
      .width_shift = __builtin_ctz(operand->width | SIM_GEN_LANES),
  };
  if (operand->file == GEN_FILE_IMMEDIATE) {
    return NULL;
  }
  if (operand->file == GEN_FILE_INDIRECT) {
    unsigned last_row = is_per_row ? (lane_count - 1) >> region->width_shift : 0;
    return operand->number + last_row < 16 ? NULL : "a0 has only 16 addresses";
  }
  if (gen_is_null(*operand)) {
    *region = (struct sim_gen_region){.offset = SIM_GEN_RESULT};
    return NULL;
  }
  struct extent extent = extent_of(operand);
  region->offset = extent.start + operand->offset;
  if (is_accumulator) {
    unsigned index = operand->number - GEN_ARF_ACCUMULATOR;
    unsigned end = MIN(2 * GEN_REGISTER_SIZE / size, SIM_GEN_LANES);
    extent.end = SIM_GEN_ACCUMULATOR + end * pitch;
    region->offset =
        SIM_GEN_ACCUMULATOR + (index * GEN_REGISTER_SIZE + operand->offset) / size * pitch;
  }
  for (unsigned lane = 0; lane < lane_count; lane++) {
    if (sim_gen_lane_offset(region, lane) + size > extent.end) {
      return "an operand lies outside the registers that are simulated";
    }
  }
  return NULL;
}

static struct gen_operand as_region(struct gen_operand destination) {
  destination.width = SIM_GEN_LANES;
  destination.vertical_stride = 0;
  return destination;
}

static bool uses_accumulator_implicitly(const struct gen_instruction *instruction) {
  return instruction->writes_accumulator || instruction->opcode == GEN_MAC ||
         instruction->opcode == GEN_MACH;
}

// It lies in acc0 as the destination does in its register; floats use acc1 for an odd quarter.
static struct gen_operand implicit_accumulator(const struct gen_instruction *instruction) {
  struct gen_operand operand = as_region(instruction->destination);
  bool is_odd_quarter = operand.type == GEN_TYPE_F && instruction->first_channel & 8;
  operand.offset = operand.file == GEN_FILE_INDIRECT ? 0 : operand.offset;
  operand.file = GEN_FILE_ARCHITECTURE;
  operand.number = GEN_ARF_ACCUMULATOR + is_odd_quarter;
  return operand;
}

static bool is_simulated(const struct gen_instruction *instruction) {
  bool is_float = gen_types[instruction->sources[0].type].is_float;
  switch (instruction->opcode) {
  case GEN_MOV:
  case GEN_MOVI:
  case GEN_SMOV:
  case GEN_SEL:
  case GEN_CSEL:
  case GEN_CMP:
  case GEN_CMPN:
  case GEN_ADD:
  case GEN_MUL:
  case GEN_MAC:
  case GEN_MAD:
    return true;
  case GEN_MATH:
    return is_float != (instruction->function >= GEN_MATH_QUOTIENT_AND_REMAINDER &&
                        instruction->function <= GEN_MATH_REMAINDER);
  case GEN_FRC:
  case GEN_RNDD:
  case GEN_RNDE:
  case GEN_RNDU:
  case GEN_RNDZ:
  case GEN_LRP:
  case GEN_MADM:
    return is_float;
  case GEN_SAD2:
  case GEN_SADA2:
  case GEN_DP2:
  case GEN_DP3:
  case GEN_DP4:
  case GEN_DPH:
  case GEN_LINE:
  case GEN_PLN:
    return false;
  default:
    return !is_float;
  }
}

static bool writes_remainder(const struct gen_instruction *instruction) {
  return instruction->opcode == GEN_MATH &&
         instruction->function == GEN_MATH_QUOTIENT_AND_REMAINDER;
}

const char *sim_gen_plan_arithmetic(struct sim_gen_operation *operation) {
  const struct gen_instruction *instruction = operation->instruction;
  struct sim_gen_arithmetic *arithmetic = &operation->arithmetic;
  unsigned lane_count = operation->lane_count;
  operation->run = sim_gen_run_lanes;
  if (!is_simulated(instruction)) {
    return "this operation is not simulated on these types";
  }
  if (gen_is_macro(instruction) && lane_count > SIM_GEN_MACRO_LANES) {
    return "a macro instruction has at most 8 lanes";
  }
  struct gen_operand destination = as_region(instruction->destination);
  if (destination.file == GEN_FILE_IMMEDIATE ||
      is_architecture(&destination, GEN_ARF_CHANNEL_ENABLE)) {
    return "its destination cannot be written";
  }
  const char *problem = resolve(&destination, lane_count, &arithmetic->destination);
  struct sim_gen_region unused;
  if (!problem && writes_remainder(instruction)) {
    destination.number++;
    problem = destination.file == GEN_FILE_GENERAL ? resolve(&destination, lane_count, &unused)
                                                   : "it divides into general registers only";
  }
  if (!problem && uses_accumulator_implicitly(instruction)) {
    struct gen_operand accumulator = implicit_accumulator(instruction);
    problem = resolve(&accumulator, lane_count, &unused);
    arithmetic->accumulator_offset = unused.offset;
  }
  for (unsigned index = 0; !problem && index < gen_source_count(instruction); index++) {
    problem = resolve(&instruction->sources[index], lane_count, &arithmetic->sources[index]);
  }
  return problem;
}

static unsigned place_of(const struct sim_gen_machine *machine,
                         const struct sim_gen_operation *operation,
                         const struct gen_operand *operand, const struct sim_gen_region *region,
                         unsigned lane) {
  unsigned offset = sim_gen_lane_offset(region, lane);
  if (operand->file != GEN_FILE_INDIRECT) {
    return offset;
  }
  bool is_per_row = operand != &operation->instruction->destination &&
                    operand->vertical_stride == GEN_STRIDE_PER_ROW;
  unsigned index = operand->number + (is_per_row ? lane >> region->width_shift : 0);
  uint16_t address =
      sim_gen_load(machine->registers + SIM_GEN_ADDRESS + index * sizeof address, sizeof address);
  offset += (uint16_t)(address + operand->address_offset);
  unsigned size = gen_types[operand->type].size;
  if (offset + size > SIM_GEN_GENERAL_SIZE || offset % size != 0) {
    sim_fault(machine->thread, sim_gen_channel(operation, lane),
              "an indirect operand of %u bytes at byte %u is misaligned or outside the registers",
              size, offset);
  }
  return offset;
}

// A packed immediate is spread over 16 bytes, and a lane takes the element at its own place in the
// destination. Intel's compiler relies on this for dword destinations, which the manual forbids.
static uint64_t immediate_value(const struct gen_operand *operand,
                                const struct gen_operand *destination, unsigned lane) {
  unsigned place = lane * destination->stride * gen_types[destination->type].size % 16;
  uint32_t nibble = (operand->immediate >> place / 2 * 4) & 15;
  uint32_t byte = (operand->immediate >> place / 4 * 8) & 0xff;
  switch (operand->type) {
  case GEN_TYPE_UV:
    return nibble;
  case GEN_TYPE_V:
    return sign_extend(nibble, 4);
  case GEN_TYPE_VF:
    // A sign, 3 bits of exponent biased by 3, and 4 of fraction.
    return (byte & 0x80) << 24 | (byte & 0x7f ? ((byte & 0x7f) << 19) + (124 << 23) : 0);
  default:
    return operand->immediate;
  }
}

static void read_source(struct sim_gen_machine *machine, const struct sim_gen_operation *operation,
                        unsigned index, uint32_t mask, uint64_t values[SIM_GEN_LANES]) {
  const struct gen_operand *operand = &operation->instruction->sources[index];
  uint8_t *registers = machine->registers;
  if (operand->file == GEN_FILE_ARCHITECTURE) {
    sim_gen_set_dword(registers + SIM_GEN_CHANNEL_ENABLE, 0,
                      machine->enabled >> operation->first_channel);
    sim_gen_set_dword(registers + SIM_GEN_IP, 0, operation->offset);
    sim_gen_store(registers + SIM_GEN_TIMESTAMP, sizeof(uint64_t),
                  machine->thread->statistics.cycles);
  }
  const struct sim_gen_region *region = &operation->arithmetic.sources[index];
  SIM_GEN_EACH_LANE (lane, mask) {
    values[lane] =
        operand->file == GEN_FILE_IMMEDIATE
            ? immediate_value(operand, &operation->instruction->destination, lane)
            : sim_gen_load(registers + place_of(machine, operation, operand, region, lane),
                           gen_types[operand->type].size);
  }
}

const struct sim_gen_operation *sim_gen_run_move(struct sim_gen_machine *machine,
                                                 const struct sim_gen_operation *operation) {
  const struct gen_instruction *instruction = operation->instruction;
  const struct gen_type_properties *type = &gen_types[instruction->sources[0].type];
  unsigned size = gen_types[instruction->destination.type].size;
  uint32_t mask = sim_gen_mask(machine, operation);
  uint64_t values[SIM_GEN_LANES];
  read_source(machine, operation, 0, mask, values);
  SIM_GEN_EACH_LANE (lane, mask) {
    sim_gen_store(
        machine->registers + sim_gen_lane_offset(&operation->arithmetic.destination, lane), size,
        type->is_signed ? (uint64_t)sign_extend(values[lane], type->size * 8) : values[lane]);
  }
  return operation + 1;
}

static bool sets_flag(const struct gen_instruction *instruction) {
  if (instruction->opcode == GEN_MATH) {
    return gen_is_macro(instruction);
  }
  return instruction->condition && instruction->opcode != GEN_SEL &&
         instruction->opcode != GEN_CSEL;
}

const struct sim_gen_operation *sim_gen_run_lanes(struct sim_gen_machine *machine,
                                                  const struct sim_gen_operation *operation) {
  const struct gen_instruction *instruction = operation->instruction;
  const struct gen_operand *destination = &instruction->destination;
  uint8_t *registers = machine->registers;
  uint32_t mask = sim_gen_mask(machine, operation);
  unsigned source_count = gen_source_count(instruction);
  uint64_t sources[3][SIM_GEN_LANES];
  if (instruction->opcode == GEN_SMOV) {
    read_source(machine, operation, --source_count, 1, sources[1]);
    mask &= sources[1][0] >> operation->first_channel % 16;
  }
  for (unsigned index = 0; index < source_count; index++) {
    read_source(machine, operation, index, mask, sources[index]);
  }
  struct sim_gen_region accumulator = {.offset = SIM_GEN_RESULT};
  if (uses_accumulator_implicitly(instruction)) {
    struct gen_operand operand = implicit_accumulator(instruction);
    resolve(&operand, 0, &accumulator);
  }
  bool is_macro = gen_is_macro(instruction);
  bool is_float = gen_types[instruction->sources[0].type].is_float;
  bool is_to_accumulator = gen_is_accumulator(*destination);
  unsigned size = gen_types[destination->type].size;
  uint32_t predicate = sim_gen_predicate(machine, operation);
  uint32_t flags = 0;
  struct sim_gen_lane state = {
      .instruction = instruction,
      .execution_type = is_float && source_count == 1 && instruction->sources[0].type != GEN_TYPE_VF
                            ? instruction->sources[0].type
                            : gen_execution_type(instruction),
      .control = sim_gen_dword(registers + SIM_GEN_CONTROL, 0),
      .negation_inverts = gen_is_logic(instruction->opcode) && !machine->code->is_gen7,
      .wants_low_half = sim_gen_wants_low_half(machine, instruction),
  };
  SIM_GEN_EACH_LANE (lane, mask) {
    uint8_t *accumulated = registers + sim_gen_lane_offset(&accumulator, lane);
    state.accumulator = sim_gen_load(accumulated, ACCUMULATOR_PITCH);
    state.predicate = (predicate >> lane) & 1;
    for (unsigned index = 0; index < source_count; index++) {
      state.sources[index] = sources[index][lane];
      if (is_macro) {
        state.exponents[index] = machine->macro_exponents[instruction->sources[index].macro][lane];
      }
    }
    (is_float ? sim_gen_compute_float : sim_gen_compute_integer)(&state);
    flags |= (uint32_t)state.flag << lane;
    uint8_t *place = registers + place_of(machine, operation, destination,
                                          &operation->arithmetic.destination, lane);
    sim_gen_store(place, is_to_accumulator ? ACCUMULATOR_PITCH : size, state.result);
    if (instruction->writes_accumulator) {
      sim_gen_store(accumulated, ACCUMULATOR_PITCH, state.accumulator);
    }
    if (is_macro) {
      machine->macro_exponents[destination->macro][lane] = state.result_exponent;
    } else if (writes_remainder(instruction)) {
      sim_gen_store(place + GEN_REGISTER_SIZE, size, state.remainder);
    }
  }
  if (sets_flag(instruction)) {
    sim_gen_set_flags(machine, operation, mask, flags);
  }
  return operation + 1;
}
