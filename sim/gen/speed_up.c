// Chooses a fast handler for an arithmetic operation, where one gives exactly the result of
// sim_gen_run_lanes.
#include "sim/gen/kernels.h"
#include "sim/gen/lane.h"

enum { ROUNDING_BITS = 3 << GEN_CONTROL_ROUNDING_SHIFT };

struct choice {
  enum sim_gen_kernel kernel;
  unsigned size; // of a lane
};

static const struct choice no_choice = {.kernel = SIM_GEN_NO_KERNEL};

static unsigned size_of(const struct gen_operand *operand) {
  return gen_types[operand->type].size;
}

// Whether it is only storage: the other architecture registers are computed as they are read.
static bool is_plain(const struct gen_operand *operand) {
  unsigned kind = operand->number & GEN_ARF_KIND_MASK;
  if (operand->file == GEN_FILE_ARCHITECTURE) {
    return kind == GEN_ARF_ADDRESS || kind == GEN_ARF_ACCUMULATOR || kind == GEN_ARF_FLAG ||
           kind == GEN_ARF_CONTROL;
  }
  return operand->file != GEN_FILE_INDIRECT && operand->type < GEN_TYPE_UV;
}

// `first` starts a group of kernels: the four orderings as in gen_condition, MINIMUM and MAXIMUM.
static struct choice choose_ordered(const struct gen_instruction *instruction,
                                    enum sim_gen_kernel equal, enum sim_gen_kernel first,
                                    unsigned size) {
  enum gen_condition condition = instruction->condition;
  struct choice choice = {.kernel = SIM_GEN_NO_KERNEL, .size = size};
  if (instruction->opcode == GEN_SEL) {
    choice.kernel = condition == GEN_CONDITION_LESS            ? first + 4
                    : condition == GEN_CONDITION_GREATER_EQUAL ? first + 5
                                                               : SIM_GEN_NO_KERNEL;
  } else if (condition == GEN_CONDITION_EQUAL || condition == GEN_CONDITION_NOT_EQUAL) {
    choice.kernel = equal + (condition == GEN_CONDITION_NOT_EQUAL);
  } else if (condition >= GEN_CONDITION_GREATER && condition <= GEN_CONDITION_LESS_EQUAL) {
    choice.kernel = first + (condition - GEN_CONDITION_GREATER);
  }
  return choice;
}

// Whether a lane of `size` bytes holds every value of an integer source.
static bool fits(const struct gen_operand *source, unsigned size, bool is_signed) {
  if (source->file == GEN_FILE_IMMEDIATE && !source->negate) {
    sim_gen_integer value = sim_gen_integer_value(source->immediate, source->type);
    return value <= low_bits(size * 8 - is_signed) && (is_signed || value >= 0);
  }
  if (size_of(source) < size && is_signed) {
    return true;
  }
  return !source->negate && gen_types[source->type].is_signed == is_signed;
}

static struct choice choose_integer_order(const struct gen_instruction *instruction,
                                          unsigned size) {
  const struct gen_operand *sources = instruction->sources;
  for (; size <= sizeof(uint64_t); size *= 2) {
    if (fits(&sources[0], size, true) && fits(&sources[1], size, true)) {
      return choose_ordered(instruction, SIM_GEN_KERNEL_EQUAL, SIM_GEN_KERNEL_GREATER_SIGNED, size);
    }
    if (fits(&sources[0], size, false) && fits(&sources[1], size, false)) {
      return choose_ordered(instruction, SIM_GEN_KERNEL_EQUAL, SIM_GEN_KERNEL_GREATER_UNSIGNED,
                            size);
    }
  }
  return no_choice;
}

static struct choice choose_shift(const struct gen_instruction *instruction) {
  const struct gen_operand *source = &instruction->sources[0];
  if (source->negate || gen_is_accumulator(instruction->destination)) {
    return no_choice;
  }
  bool is_signed = instruction->opcode == GEN_ASR && gen_types[source->type].is_signed;
  return (struct choice){
      .kernel = instruction->opcode == GEN_SHL ? SIM_GEN_KERNEL_SHIFT_LEFT
                : is_signed                    ? SIM_GEN_KERNEL_SHIFT_RIGHT_SIGNED
                                               : SIM_GEN_KERNEL_SHIFT_RIGHT,
      .size = MAX(4, MAX(size_of(source), size_of(&instruction->destination))),
  };
}

struct pairing {
  enum gen_opcode opcode;
  enum sim_gen_kernel kernel;
};

static enum sim_gen_kernel find_kernel(const struct pairing *pairings, size_t count,
                                       enum gen_opcode opcode) {
  for (size_t index = 0; index < count; index++) {
    if (pairings[index].opcode == opcode) {
      return pairings[index].kernel;
    }
  }
  return SIM_GEN_NO_KERNEL;
}

static struct choice choose_integer(const struct gen_instruction *instruction) {
  static const struct pairing kernels[] = {
      {GEN_MOV, SIM_GEN_KERNEL_MOVE},     {GEN_NOT, SIM_GEN_KERNEL_NOT},
      {GEN_AND, SIM_GEN_KERNEL_AND},      {GEN_OR, SIM_GEN_KERNEL_OR},
      {GEN_XOR, SIM_GEN_KERNEL_XOR},      {GEN_ADD, SIM_GEN_KERNEL_ADD},
      {GEN_MUL, SIM_GEN_KERNEL_MULTIPLY}, {GEN_MAD, SIM_GEN_KERNEL_MULTIPLY_ADD},
  };
  const struct gen_operand *destination = &instruction->destination;
  const struct gen_operand *sources = instruction->sources;
  // The low bits of most results depend only on the low bits of the sources.
  struct choice choice = {.size =
                              gen_is_accumulator(*destination) ? 8 : MAX(4, size_of(destination))};
  switch (instruction->opcode) {
  case GEN_CBIT:
  case GEN_LZD:
  case GEN_FBL:
    choice.kernel = instruction->opcode == GEN_CBIT  ? SIM_GEN_KERNEL_COUNT_ONES
                    : instruction->opcode == GEN_LZD ? SIM_GEN_KERNEL_LEADING_ZEROS
                                                     : SIM_GEN_KERNEL_FIRST_ONE;
    return choice.size == 4 ? choice : no_choice;
  case GEN_MATH:
    choice.kernel = instruction->function == GEN_MATH_QUOTIENT    ? SIM_GEN_KERNEL_QUOTIENT
                    : instruction->function == GEN_MATH_REMAINDER ? SIM_GEN_KERNEL_REMAINDER
                                                                  : SIM_GEN_NO_KERNEL;
    if (choice.size != 4 || instruction->condition || choice.kernel == SIM_GEN_NO_KERNEL ||
        size_of(&sources[0]) > 4 || size_of(&sources[1]) > 4) {
      return no_choice;
    }
    if (fits(&sources[0], 4, true) && fits(&sources[1], 4, true)) {
      choice.kernel += SIM_GEN_KERNEL_QUOTIENT_SIGNED - SIM_GEN_KERNEL_QUOTIENT;
      return choice;
    }
    return fits(&sources[0], 4, false) && fits(&sources[1], 4, false) ? choice : no_choice;
  case GEN_ROL:
  case GEN_ROR:
    choice.kernel =
        instruction->opcode == GEN_ROL ? SIM_GEN_KERNEL_ROTATE_LEFT : SIM_GEN_KERNEL_ROTATE_RIGHT;
    return choice.size == 4 && size_of(&sources[0]) == 4 ? choice : no_choice;
  case GEN_SHL:
  case GEN_SHR:
  case GEN_ASR:
    return choose_shift(instruction);
  case GEN_SEL:
  case GEN_CMP:
    choice.kernel = SIM_GEN_KERNEL_SELECT;
    return instruction->condition == GEN_CONDITION_NONE
               ? choice
               : choose_integer_order(instruction, MAX(choice.size, MAX(size_of(&sources[0]),
                                                                        size_of(&sources[1]))));
  default:
    choice.kernel = find_kernel(kernels, ARRAY_LENGTH(kernels), instruction->opcode);
    return choice;
  }
}

static struct choice choose_conversion(const struct gen_instruction *instruction) {
  const struct gen_operand *source = &instruction->sources[0];
  const struct gen_operand *destination = &instruction->destination;
  unsigned size = size_of(destination);
  if (instruction->opcode != GEN_MOV || size < 4 || gen_is_accumulator(*destination)) {
    return no_choice;
  }
  struct choice choice = {.kernel = SIM_GEN_NO_KERNEL, .size = size};
  if (gen_types[source->type].is_float) {
    if (size_of(source) == size) {
      choice.kernel = gen_types[destination->type].is_signed ? SIM_GEN_KERNEL_REAL_TO_SIGNED
                                                             : SIM_GEN_KERNEL_REAL_TO_UNSIGNED;
    }
  } else if (size_of(source) <= size) {
    choice.kernel = fits(source, size, true)    ? SIM_GEN_KERNEL_SIGNED_TO_REAL
                    : fits(source, size, false) ? SIM_GEN_KERNEL_UNSIGNED_TO_REAL
                                                : SIM_GEN_NO_KERNEL;
  }
  return choice;
}

static enum sim_gen_kernel math_kernel(enum gen_math_function function) {
  return function <= GEN_MATH_COS    ? SIM_GEN_KERNEL_INV + (function - GEN_MATH_INV)
         : function == GEN_MATH_FDIV ? SIM_GEN_KERNEL_FDIV
         : function == GEN_MATH_POW  ? SIM_GEN_KERNEL_POW
                                     : SIM_GEN_NO_KERNEL;
}

static struct choice choose_float(const struct gen_instruction *instruction) {
  static const struct pairing kernels[] = {
      {GEN_MOV, SIM_GEN_KERNEL_MOVE},
      {GEN_SEL, SIM_GEN_KERNEL_SELECT},
      {GEN_ADD, SIM_GEN_KERNEL_ADD_REAL},
      {GEN_MUL, SIM_GEN_KERNEL_MULTIPLY_REAL},
      {GEN_RNDD, SIM_GEN_KERNEL_FLOOR},
      {GEN_RNDU, SIM_GEN_KERNEL_CEILING},
      {GEN_RNDZ, SIM_GEN_KERNEL_TRUNCATE},
      {GEN_RNDE, SIM_GEN_KERNEL_ROUND},
      {GEN_MAD, SIM_GEN_KERNEL_MULTIPLY_ADD_REAL},
  };
  const struct gen_operand *source = &instruction->sources[0];
  bool is_compare = instruction->opcode == GEN_CMP;
  unsigned result_size = size_of(&instruction->destination);
  if (instruction->opcode == GEN_MOV && size_of(source) == 2 * result_size) {
    return (struct choice){.kernel = SIM_GEN_KERNEL_TO_NARROW, .size = size_of(source)};
  }
  if (instruction->opcode == GEN_MOV && 2 * size_of(source) == result_size && !source->negate &&
      !source->absolute) {
    return (struct choice){.kernel = SIM_GEN_KERNEL_TO_WIDE, .size = result_size};
  }
  if (is_compare ? size_of(&instruction->destination) > size_of(source)
                 : instruction->destination.type != source->type) {
    return no_choice;
  }
  struct choice choice = {.kernel = SIM_GEN_NO_KERNEL, .size = MAX(4, size_of(source))};
  if (instruction->condition && (is_compare || instruction->opcode == GEN_SEL)) {
    choice = choose_ordered(instruction, SIM_GEN_KERNEL_EQUAL_REAL, SIM_GEN_KERNEL_GREATER_REAL,
                            choice.size);
  } else if (instruction->opcode == GEN_MATH) {
    choice.kernel =
        source->type == GEN_TYPE_F ? math_kernel(instruction->function) : SIM_GEN_NO_KERNEL;
  } else {
    choice.kernel = find_kernel(kernels, ARRAY_LENGTH(kernels), instruction->opcode);
  }
  if (source->type == GEN_TYPE_HF && choice.kernel >= SIM_GEN_KERNEL_EQUAL_REAL) {
    choice.kernel = choice.kernel == SIM_GEN_KERNEL_ADD_REAL        ? SIM_GEN_KERNEL_ADD_NARROW
                    : choice.kernel == SIM_GEN_KERNEL_MULTIPLY_REAL ? SIM_GEN_KERNEL_MULTIPLY_NARROW
                                                                    : SIM_GEN_NO_KERNEL;
  }
  return choice;
}

// The magnitude of the smallest integer does not fit its lane, which only a sum may ignore.
static bool takes_magnitudes(const struct gen_instruction *instruction,
                             const struct gen_operand *source) {
  return (instruction->opcode == GEN_MOV || instruction->opcode == GEN_ADD) &&
         source->file != GEN_FILE_IMMEDIATE && size_of(source) <= 4 &&
         size_of(&instruction->destination) <= 4 && !gen_is_accumulator(instruction->destination) &&
         (size_of(source) == 4 || !gen_types[source->type].is_signed) &&
         !gen_types[instruction->destination.type].is_float;
}

static struct choice choose(const struct gen_instruction *instruction) {
  const struct gen_operand *destination = &instruction->destination;
  enum gen_type type = instruction->sources[0].type;
  bool is_float = gen_types[type].is_float;
  enum gen_opcode opcode = instruction->opcode;
  bool can_saturate =
      (opcode == GEN_MOV || opcode == GEN_ADD || opcode == GEN_MUL || opcode == GEN_MAD) &&
      type == GEN_TYPE_F && destination->type == type && !instruction->condition;
  if ((instruction->saturate && !can_saturate) || instruction->writes_accumulator ||
      !(is_plain(destination) || gen_is_null(*destination))) {
    return no_choice;
  }
  for (unsigned index = 0; index < gen_source_count(instruction); index++) {
    const struct gen_operand *source = &instruction->sources[index];
    bool has_modifier = source->absolute || source->negate;
    if (!is_plain(source) || (source->type == GEN_TYPE_HF && has_modifier) ||
        (is_float ? source->type != type
                  : gen_types[source->type].is_float ||
                        (source->absolute && !takes_magnitudes(instruction, source)))) {
      return no_choice;
    }
  }
  if (instruction->saturate && opcode == GEN_MOV) {
    return (struct choice){.kernel = SIM_GEN_KERNEL_SATURATE, .size = sizeof(float)};
  }
  bool compares = instruction->opcode == GEN_CMP || instruction->opcode == GEN_SEL;
  if (instruction->opcode != GEN_CMP && is_float != gen_types[destination->type].is_float) {
    return instruction->condition ? no_choice : choose_conversion(instruction);
  }
  struct choice choice = is_float ? choose_float(instruction) : choose_integer(instruction);
  // The handlers can test a whole lane for zero, and no more.
  if (instruction->condition && !compares &&
      (is_float || instruction->condition > GEN_CONDITION_NOT_EQUAL ||
       size_of(destination) != choice.size)) {
    return no_choice;
  }
  return choice;
}

static sim_gen_handler *choose_accumulating(const struct gen_instruction *instruction) {
  const struct gen_operand *destination = &instruction->destination;
  bool is_multiply = instruction->opcode == GEN_MUL;
  bool is_sum = instruction->opcode == GEN_ADDC || instruction->opcode == GEN_SUBB;
  if (instruction->saturate || instruction->condition || destination->type > GEN_TYPE_D ||
      instruction->execution_size > 8 ||
      (destination->stride != 1 && instruction->execution_size > 1) ||
      (is_multiply ? !gen_is_accumulator(*destination) || instruction->writes_accumulator
                   : destination->file != GEN_FILE_GENERAL && !gen_is_null(*destination)) ||
      (is_sum && !instruction->writes_accumulator)) {
    return NULL;
  }
  for (unsigned is_signed = 0; is_signed < 2; is_signed++) {
    bool all_fit = true;
    for (unsigned index = 0; index < 2; index++) {
      const struct gen_operand *source = &instruction->sources[index];
      all_fit &= is_plain(source) && source->file != GEN_FILE_ARCHITECTURE &&
                 source->type <= GEN_TYPE_B && !source->absolute && fits(source, 4, is_signed);
    }
    if (all_fit) {
      return sim_gen_accumulating_handler(instruction->opcode, is_signed);
    }
  }
  return NULL;
}

static bool speed_up_accumulating(struct sim_gen_operation *operation) {
  sim_gen_handler *handler = choose_accumulating(operation->instruction);
  if (!handler) {
    return false;
  }
  sim_gen_plan_moves(operation, handler, sizeof(uint32_t));
  if (operation->instruction->opcode == GEN_MUL) {
    operation->arithmetic.accumulator_offset = operation->arithmetic.destination.offset;
  }
  return true;
}

// Gen12 code has a csel of r0 with itself before its branches, for an erratum.
static bool is_idle(const struct sim_gen_operation *operation) {
  const struct sim_gen_arithmetic *plan = &operation->arithmetic;
  bool is_same = gen_is_idle_select(operation->instruction) && !operation->instruction->saturate &&
                 !operation->instruction->writes_accumulator;
  for (unsigned lane = 0; is_same && lane < operation->lane_count; lane++) {
    unsigned offset = sim_gen_lane_offset(&plan->destination, lane);
    is_same = sim_gen_lane_offset(&plan->sources[0], lane) == offset &&
              sim_gen_lane_offset(&plan->sources[1], lane) == offset;
  }
  return is_same && operation->instruction->destination.file == GEN_FILE_GENERAL;
}

// Code finds the enabled channels by comparing an integer with itself.
static bool is_true_comparison(const struct gen_instruction *instruction) {
  const struct gen_operand *first = &instruction->sources[0];
  const struct gen_operand *second = &instruction->sources[1];
  return instruction->opcode == GEN_CMP && instruction->condition == GEN_CONDITION_EQUAL &&
         gen_is_null(instruction->destination) && !instruction->writes_accumulator &&
         !gen_types[first->type].is_float && first->file == GEN_FILE_GENERAL &&
         memcmp(first, second, offsetof(struct gen_operand, stride) + 1) == 0 &&
         first->negate == second->negate && first->absolute == second->absolute;
}

static const struct sim_gen_operation *
run_true_comparison(struct sim_gen_machine *machine, const struct sim_gen_operation *operation) {
  sim_gen_set_flags(machine, operation, sim_gen_mask(machine, operation), UINT32_MAX);
  return operation + 1;
}

// Its source may be indirect, or a packed immediate, which no kernel takes.
static bool is_plain_move(const struct gen_instruction *instruction) {
  const struct gen_operand *source = &instruction->sources[0];
  const struct gen_operand *destination = &instruction->destination;
  bool has_floats = gen_types[source->type].is_float || gen_types[destination->type].is_float;
  return instruction->opcode == GEN_MOV && destination->file == GEN_FILE_GENERAL &&
         (!has_floats || source->type == destination->type) && !source->negate &&
         !source->absolute && !instruction->saturate && !instruction->condition &&
         !instruction->writes_accumulator;
}

void sim_gen_speed_up(struct sim_gen_operation *operation) {
  const struct gen_instruction *instruction = operation->instruction;
  if (is_idle(operation)) {
    operation->run = sim_gen_run_nop;
    return;
  }
  if (is_true_comparison(instruction)) {
    operation->run = run_true_comparison;
    return;
  }
  if (is_plain_move(instruction)) {
    operation->run = sim_gen_run_move;
  }
  if (speed_up_accumulating(operation)) {
    return;
  }
  struct choice choice = choose(instruction);
  if (choice.kernel == SIM_GEN_NO_KERNEL ||
      operation->lane_count * choice.size > 2 * GEN_REGISTER_SIZE) {
    return;
  }
  struct sim_gen_arithmetic *plan = &operation->arithmetic;
  plan->saturates = instruction->saturate;
  plan->sets_flag = instruction->condition && instruction->opcode != GEN_SEL;
  plan->inverts_flag =
      instruction->opcode != GEN_CMP && instruction->condition == GEN_CONDITION_EQUAL;
  // The host rounds to nearest and keeps denormals.
  if (choice.kernel >= SIM_GEN_KERNEL_EQUAL_REAL) {
    bool converts = choice.kernel >= SIM_GEN_KERNEL_TO_WIDE;
    plan->mode = converts ? 0 : sim_gen_denormal_bit(instruction->sources[0].type);
    plan->mode_mask = plan->mode | ROUNDING_BITS;
    plan->can_flush = choice.kernel < SIM_GEN_KERNEL_ADD_NARROW;
  }
  const struct sim_gen_kernel_handlers *handlers =
      &(choice.size == 8 ? sim_gen_kernels_64 : sim_gen_kernels_32)[choice.kernel];
  sim_gen_plan_moves(operation, operation->lane_count == 1 ? handlers->scalar : handlers->vector,
                     choice.size);
}
