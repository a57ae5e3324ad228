// Each fast handler must leave the registers as the lane-by-lane definition does.
#include "sim/gen/lane.h"
#include "utests/random_numbers.h"
#include "utests/suite.h"

#include <math.h>

static uint32_t pick(uint64_t *state, uint32_t count) {
  return next_random(state) % count;
}

static uint64_t random_bits(uint64_t *state) {
  static const uint32_t edges[] = {0,          0,          1,          31,         UINT32_MAX,
                                   0x80000000, 0x7fffffff, 0x7f800000, 0x7ff00000, 0x3f800000,
                                   0x4f000000, 0x4f800000, 0xcf000000, 0x43e00000, 0x43f00000};
  uint64_t bits = 0;
  for (unsigned half = 0; half < 2; half++) {
    bits = bits << 32 |
           (pick(state, 2) ? edges[pick(state, ARRAY_LENGTH(edges))] : pick(state, INT32_MAX) * 3);
  }
  return bits;
}

// Operands crowd into a few registers, so that they often overlap.
static struct gen_operand random_operand(uint64_t *state, enum gen_type type) {
  static const uint8_t regions[][3] = {{8, 8, 1}, {8, 8, 1}, {0, 1, 0}, {2, 1, 0},
                                       {4, 2, 1}, {1, 4, 0}, {16, 8, 2}};
  const uint8_t *region = regions[pick(state, ARRAY_LENGTH(regions))];
  return (struct gen_operand){
      .file = GEN_FILE_GENERAL,
      .type = type,
      .number = pick(state, 4),
      .offset = pick(state, 2) * gen_types[type].size,
      .vertical_stride = region[0],
      .width = region[1],
      .stride = region[2],
      .negate = pick(state, 5) == 0,
      .absolute = pick(state, 9) == 0,
  };
}

static struct gen_instruction random_instruction(uint64_t *state) {
  static const enum gen_opcode opcodes[] = {
      GEN_MOV,  GEN_MOV, GEN_SEL, GEN_SEL,  GEN_CMP,  GEN_CMP,  GEN_NOT,  GEN_AND,
      GEN_OR,   GEN_XOR, GEN_SHR, GEN_SHL,  GEN_ASR,  GEN_RNDD, GEN_RNDU, GEN_RNDE,
      GEN_RNDZ, GEN_ADD, GEN_MUL, GEN_MAD,  GEN_CBIT, GEN_LZD,  GEN_FBL,  GEN_MATH,
      GEN_MATH, GEN_ROL, GEN_ROR, GEN_ADDC, GEN_SUBB, GEN_MACH, GEN_MUL};
  static const enum gen_math_function functions[] = {
      GEN_MATH_QUOTIENT, GEN_MATH_REMAINDER, GEN_MATH_INV,   GEN_MATH_LOG,
      GEN_MATH_EXP,      GEN_MATH_SQRT,      GEN_MATH_RSQRT, GEN_MATH_SIN,
      GEN_MATH_COS,      GEN_MATH_FDIV,      GEN_MATH_POW};
  struct gen_instruction instruction = {
      .opcode = opcodes[pick(state, ARRAY_LENGTH(opcodes))],
      .execution_size = 1 << pick(state, 6),
      .predicate = pick(state, 2) ? pick(state, 2) : pick(state, GEN_PREDICATE_ALL_32 + 1),
      .function = functions[pick(state, ARRAY_LENGTH(functions))],
      .saturate = pick(state, 12) == 0,
      .flag = pick(state, 2) * 2,
      .invert_predicate = pick(state, 2),
      .no_mask = pick(state, 2),
  };
  instruction.first_channel = instruction.execution_size < 32 ? pick(state, 2) * 16 : 0;
  if (instruction.opcode == GEN_CMP || pick(state, 3) == 0) {
    instruction.condition = 1 + pick(state, GEN_CONDITION_LESS_EQUAL);
  }
  instruction.writes_accumulator =
      instruction.opcode >= GEN_MACH && instruction.opcode <= GEN_SUBB && pick(state, 2);
  enum gen_type type = pick(state, GEN_TYPE_UV);
  unsigned count = gen_source_count(&instruction);
  for (unsigned index = 0; index < count; index++) {
    struct gen_operand *source = &instruction.sources[index];
    *source = random_operand(state, gen_types[type].is_float ? type : pick(state, GEN_TYPE_HF));
    if (index == count - 1 && pick(state, 4) == 0) {
      source->file = GEN_FILE_IMMEDIATE;
      source->immediate = random_bits(state) & low_bits(gen_types[source->type].size * 8);
      if (source->type == GEN_TYPE_D && pick(state, 2)) {
        source->type = GEN_TYPE_UV + pick(state, 2);
      }
    } else if (index == 1 && pick(state, 8) == 0) {
      *source = instruction.sources[0];
    }
  }
  struct gen_operand *destination = &instruction.destination;
  *destination = random_operand(state, pick(state, 2) ? type : pick(state, GEN_TYPE_UV));
  destination->stride = pick(state, 4) ? 1 : 2;
  if (pick(state, 8) == 0) {
    destination->file = GEN_FILE_ARCHITECTURE;
    destination->number =
        instruction.opcode == GEN_CMP || pick(state, 2) ? GEN_ARF_NULL : GEN_ARF_ACCUMULATOR;
  }
  return instruction;
}

// Which NaN comes of float arithmetic is not defined.
static void settle_nans(struct sim_gen_machine *machine,
                        const struct sim_gen_operation *operation) {
  enum gen_type type = operation->instruction->destination.type;
  for (unsigned lane = 0; lane < operation->lane_count; lane++) {
    uint8_t *place =
        machine->registers + sim_gen_lane_offset(&operation->arithmetic.destination, lane);
    uint64_t bits = sim_gen_load(place, gen_types[type].size);
    if (gen_types[type].is_float && isnan(sim_gen_float_value(bits, type))) {
      sim_gen_store(place, gen_types[type].size, UINT64_MAX);
    }
    if (type >= GEN_TYPE_HF && place >= machine->registers + SIM_GEN_ACCUMULATOR) {
      memset(place + gen_types[type].size, 0, sizeof(uint64_t) - gen_types[type].size);
    }
  }
}

START_TEST(fast_handlers_agree_with_the_definition) {
  static struct sim_gen_machine machines[2];
  const struct sim_gen_code code = {.target = target_find("tgllp")};
  machines[0].code = &code;
  uint64_t state = 1;
  unsigned compared = 0;
  for (unsigned round = 0; round < 600000; round++) {
    struct gen_instruction instruction = random_instruction(&state);
    struct sim_gen_operation operations[2] = {sim_gen_describe(&instruction, 0)};
    if (sim_gen_plan_arithmetic(&operations[0])) {
      continue;
    }
    operations[1] = operations[0];
    sim_gen_speed_up(&operations[1]);
    if (operations[1].run == sim_gen_run_lanes) {
      continue;
    }
    uint8_t *registers = machines[0].registers;
    for (unsigned offset = 0; offset < 12 * GEN_REGISTER_SIZE; offset += sizeof(uint64_t)) {
      sim_gen_store(registers + offset, sizeof(uint64_t), random_bits(&state));
    }
    for (unsigned lane = 0; lane < 16; lane++) {
      sim_gen_store(registers + SIM_GEN_ACCUMULATOR + lane * sizeof(uint64_t), sizeof(uint64_t),
                    random_bits(&state));
    }
    sim_gen_store(registers + SIM_GEN_FLAGS, sizeof(uint64_t), random_bits(&state));
    sim_gen_set_dword(registers + SIM_GEN_CONTROL, 0,
                      pick(&state, 3) ? 0x4c0 : pick(&state, 0x800) & 0x4f0);
    machines[0].enabled = random_bits(&state);
    machines[1] = machines[0];
    for (unsigned side = 0; side < 2; side++) {
      operations[side].run(&machines[side], &operations[side]);
      settle_nans(&machines[side], &operations[side]);
    }
    if (memcmp(registers, machines[1].registers, SIM_GEN_VISIBLE_SIZE) != 0) {
      struct context context;
      context_initialize(&context);
      gen_print(&context.log, target_find("skl"), &instruction, 0);
      ck_abort_msg("round %u differs: %s", round, context_messages(&context));
    }
    compared++;
  }
  ck_assert_uint_gt(compared, 100000);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, fast_handlers_agree_with_the_definition);
}
