// The rates and latencies are those that Intel's own scheduler assumes: visa/LocalScheduler/
// LatencyTable.{h,cpp} in IGC, which has one table up to Gen11 and one for Gen12.
//
// Up to Gen11 the hardware tracks whole general registers. On Gen12 a thread waits as its marks
// say, whether it needs to or not. Flags, accumulators and a0 have interlocks on both.
#include "sim/gen/timing.h"

#include "isa/gen/occupancy.h"
// The clock's registers, after the general ones.
enum {
  ADDRESS = GEN_REGISTER_COUNT,
  ACCUMULATOR,
  FLAGS,
  BARRIER = FLAGS + 4,
  TOKENS,
};

enum { IN_ORDER_QUEUE, SEND_READS_SOURCES = 36 };

struct latencies {
  uint16_t arithmetic, accumulator, flag, math, slow_math, branch;
  uint16_t arithmetic_step, math_step; // for each 8 lanes past the first
  uint16_t sampler, data_port, local, constant_cache, gateway, other_message;
};

static const struct latencies legacy = {.arithmetic = 14,
                                        .accumulator = 4,
                                        .flag = 14,
                                        .math = 22,
                                        .slow_math = 30,
                                        .branch = 14,
                                        .sampler = 300,
                                        .data_port = 400,
                                        .local = 400,
                                        .constant_cache = 60,
                                        .gateway = 200,
                                        .other_message = 50};
static const struct latencies gen12 = {.arithmetic = 10,
                                       .accumulator = 6,
                                       .flag = 16,
                                       .math = 17,
                                       .slow_math = 17,
                                       .branch = 23,
                                       .arithmetic_step = 1,
                                       .math_step = 4,
                                       .sampler = 214,
                                       .data_port = 146,
                                       .local = 28,
                                       .constant_cache = 146,
                                       .gateway = 30,
                                       .other_message = 50};

static bool is_arithmetic(const struct gen_instruction *instruction) {
  enum gen_form form = gen_opcodes[instruction->opcode].form;
  return form >= GEN_FORM_UNARY && form <= GEN_FORM_MATH;
}

static bool is_slow_math(const struct gen_instruction *instruction) {
  return instruction->function == GEN_MATH_FDIV || instruction->function == GEN_MATH_POW;
}

static unsigned legacy_cycles_per_pass(const struct gen_instruction *instruction) {
  switch (instruction->opcode) {
  case GEN_MATH:
    return is_slow_math(instruction) ? 8 : 4;
  case GEN_BFE:
  case GEN_BFI1:
  case GEN_BFI2:
  case GEN_BFREV:
  case GEN_CBIT:
  case GEN_FBH:
  case GEN_FBL:
  case GEN_LRP:
  case GEN_MAC:
  case GEN_MACH:
    return 4;
  default:
    return 2;
  }
}

// A pass holds 8 lanes, or 16 of half floats. The older table does not tell 64-bit types apart, of
// which a pass holds 4. What is not arithmetic takes one pass.
unsigned sim_gen_issue_cycles(const struct target *target,
                              const struct gen_instruction *instruction) {
  unsigned passes = 1;
  if (is_arithmetic(instruction)) {
    enum gen_type type = gen_execution_type(instruction);
    enum gen_type result = instruction->destination.type;
    unsigned lanes_per_pass = gen_types[type].size == 8 || gen_types[result].size == 8 ? 4
                              : type == GEN_TYPE_HF && result == GEN_TYPE_HF           ? 16
                                                                                       : 8;
    passes = MAX(1, instruction->execution_size / lanes_per_pass);
  }
  if (target->generation >= 120) {
    return instruction->opcode == GEN_MATH ? 4 * passes : passes;
  }
  return passes * legacy_cycles_per_pass(instruction);
}

static unsigned message_latency(const struct latencies *latencies,
                                const struct sim_gen_machine *machine,
                                const struct sim_gen_operation *operation) {
  if (!sim_gen_mask(machine, operation)) {
    return 0;
  }
  switch (operation->instruction->shared_function) {
  case GEN_SHARED_SAMPLER:
    return latencies->sampler;
  case GEN_SHARED_GATEWAY:
    return latencies->gateway;
  case GEN_SHARED_CONSTANT_CACHE:
    return latencies->constant_cache;
  case GEN_SHARED_NULL:
  case GEN_SHARED_THREAD_SPAWNER:
    return latencies->other_message;
  default:
    return operation->send.message.surface == GEN_SURFACE_LOCAL ? latencies->local
                                                                : latencies->data_port;
  }
}

static unsigned extra_passes(const struct gen_instruction *instruction) {
  return (instruction->execution_size - 1) / 8;
}

static unsigned result_latency(const struct latencies *latencies,
                               const struct sim_gen_machine *machine,
                               const struct sim_gen_operation *operation) {
  const struct gen_instruction *instruction = operation->instruction;
  if (gen_is_send(instruction)) {
    return message_latency(latencies, machine, operation);
  }
  if (instruction->opcode == GEN_MATH) {
    return (is_slow_math(instruction) ? latencies->slow_math : latencies->math) +
           latencies->math_step * extra_passes(instruction);
  }
  return latencies->arithmetic + latencies->arithmetic_step * extra_passes(instruction);
}

static struct sim_span one(unsigned number) {
  return (struct sim_span){.first = number, .count = 1};
}

static struct sim_span general_span(struct gen_hazard_span bytes) {
  unsigned first = bytes.start / GEN_REGISTER_SIZE;
  unsigned end = divide_rounding_up(bytes.end, GEN_REGISTER_SIZE);
  return (struct sim_span){.first = first, .count = end > first ? end - first : 0};
}

static struct sim_span flag_span(const struct gen_instruction *instruction) {
  return (struct sim_span){.first =
                               FLAGS + (instruction->flag + instruction->first_channel / 16) % 4,
                           .count = instruction->execution_size > 16 ? 2 : 1};
}

// Empty unless the operand is a flag, an accumulator or a0.
static struct sim_span architecture_span(struct gen_operand operand) {
  switch (operand.file == GEN_FILE_ARCHITECTURE ? operand.number & GEN_ARF_KIND_MASK : 0) {
  case GEN_ARF_ADDRESS:
    return one(ADDRESS);
  case GEN_ARF_ACCUMULATOR:
    return one(ACCUMULATOR);
  case GEN_ARF_FLAG:
    return (struct sim_span){.first = FLAGS + (operand.number * 2 + operand.offset / 2) % 4,
                             .count = gen_types[operand.type].size > 2 ? 2 : 1};
  default:
    return (struct sim_span){0};
  }
}

static void wait_for_interlocks(struct sim_timing *timing,
                                const struct gen_instruction *instruction) {
  bool reads_address = instruction->destination.file == GEN_FILE_INDIRECT ||
                       instruction->descriptor_in_register ||
                       instruction->extended_descriptor_in_register;
  for (unsigned index = 0; index < ARRAY_LENGTH(instruction->sources); index++) {
    sim_timing_wait_for(timing, timing->readable, architecture_span(instruction->sources[index]));
    reads_address |= instruction->sources[index].file == GEN_FILE_INDIRECT;
  }
  if (reads_address) {
    sim_timing_wait_until(timing, timing->readable[ADDRESS]);
  }
  if (instruction->predicate != GEN_PREDICATE_NONE) {
    sim_timing_wait_for(timing, timing->readable, flag_span(instruction));
  }
  if (instruction->opcode == GEN_MAC || instruction->opcode == GEN_MACH) {
    sim_timing_wait_until(timing, timing->readable[ACCUMULATOR]);
  }
  if (instruction->opcode == GEN_WAIT || instruction->sync_function == GEN_SYNC_BARRIER) {
    sim_timing_wait_until(timing, timing->readable[BARRIER]);
  }
}

static void hold_interlocks(struct sim_timing *timing, const struct latencies *latencies,
                            const struct gen_instruction *instruction, uint64_t start) {
  uint64_t accumulated =
      start + latencies->accumulator + latencies->arithmetic_step * extra_passes(instruction);
  struct sim_span written = architecture_span(instruction->destination);
  sim_timing_hold(timing->readable, written,
                  written.first == ACCUMULATOR ? accumulated : start + latencies->flag);
  if (instruction->writes_accumulator) {
    sim_timing_hold(timing->readable, one(ACCUMULATOR), accumulated);
  }
  // The condition of these two chooses a source, and sets no flag.
  if (instruction->condition != GEN_CONDITION_NONE && instruction->opcode != GEN_SEL &&
      instruction->opcode != GEN_CSEL) {
    sim_timing_hold(timing->readable, flag_span(instruction), start + latencies->flag);
  }
  if (gen_is_send(instruction) && instruction->shared_function == GEN_SHARED_GATEWAY) {
    sim_timing_hold(timing->readable, one(BARRIER), start + latencies->gateway);
  }
}

// A token is readable once its holder is done, and writable once that has read its sources.
static void wait_for_marks(struct sim_timing *timing, const struct gen_instruction *instruction) {
  struct gen_scoreboard_mark mark = instruction->mark;
  if (mark.distance) {
    sim_timing_drain(timing, IN_ORDER_QUEUE, mark.distance - 1);
  }
  if (mark.use) {
    sim_timing_wait_for(timing, mark.use == GEN_TOKEN_SOURCE ? timing->writable : timing->readable,
                        one(TOKENS + mark.token));
  }
  enum gen_sync_function function = instruction->sync_function;
  if (function == GEN_SYNC_ALL_READ || function == GEN_SYNC_ALL_WRITE) {
    struct gen_operand mask = instruction->sources[0];
    SIM_GEN_EACH_LANE (token, (gen_is_null(mask) ? UINT32_MAX : mask.immediate) &
                                  low_bits(GEN_TOKEN_COUNT)) {
      sim_timing_wait_for(timing,
                          function == GEN_SYNC_ALL_READ ? timing->writable : timing->readable,
                          one(TOKENS + token));
    }
  }
}

static enum sim_unit unit_of(const struct gen_instruction *instruction, bool is_gen12) {
  if (gen_is_send(instruction)) {
    return SIM_UNIT_MEMORY;
  }
  if (is_gen12 && instruction->opcode == GEN_MATH) {
    return SIM_UNIT_SECOND;
  }
  return is_arithmetic(instruction) ? SIM_UNIT_VECTOR : SIM_UNIT_NONE;
}

void sim_gen_time(const struct sim_gen_machine *machine,
                  const struct sim_gen_operation *operation) {
  struct sim_timing *timing = machine->thread->timing;
  const struct gen_instruction *instruction = operation->instruction;
  bool is_gen12 = machine->code->target->generation >= 120;
  const struct latencies *latencies = is_gen12 ? &gen12 : &legacy;
  sim_add_to_profile(machine->thread, operation->offset, operation->cycles);
  sim_timing_fetch(timing, operation->offset, gen_instruction_size(instruction), latencies->branch);
  wait_for_interlocks(timing, instruction);
  struct gen_hazard_footprint footprint = {0};
  if (is_gen12) {
    wait_for_marks(timing, instruction);
  } else {
    footprint = sim_gen_footprint(machine, operation);
    for (unsigned index = 0; index < ARRAY_LENGTH(footprint.read); index++) {
      sim_timing_wait_for(timing, timing->readable, general_span(footprint.read[index]));
    }
    sim_timing_wait_for(timing, timing->writable, general_span(footprint.written));
  }

  uint64_t start =
      sim_timing_issue(timing, (struct sim_issue){.unit = unit_of(instruction, is_gen12),
                                                  .cycles = operation->cycles});
  uint64_t finish = start + result_latency(latencies, machine, operation);
  uint64_t sources_read =
      gen_is_send(instruction) ? MIN(finish, start + SEND_READS_SOURCES) : timing->load.elapsed;
  hold_interlocks(timing, latencies, instruction, start);
  sim_timing_hold(timing->readable, general_span(footprint.written), finish);
  if (gen_is_out_of_order(instruction)) {
    sim_timing_hold(timing->writable, general_span(footprint.written), finish);
    sim_timing_hold(timing->writable, general_span(footprint.read[0]), sources_read);
    sim_timing_hold(timing->writable, general_span(footprint.read[1]), sources_read);
    if (instruction->mark.use == GEN_TOKEN_SET) {
      sim_timing_hold(timing->readable, one(TOKENS + instruction->mark.token), finish);
      sim_timing_hold(timing->writable, one(TOKENS + instruction->mark.token), sources_read);
    }
  } else if (instruction->opcode != GEN_SYNC && instruction->opcode != GEN_NOP) {
    sim_timing_enqueue(timing, IN_ORDER_QUEUE, finish);
  }
}

// Every thread has all the registers, so only local memory limits them: there are 64 KiB for each
// 8 execution units.
struct sim_residency sim_gen_residency(const struct sim_dispatch *dispatch) {
  uint32_t threads =
      gen_occupancy(dispatch->program->object->target,
                    (struct gen_resources){.local_size = dispatch->local_memory_size,
                                           .threads_per_group = dispatch->threads_per_group});
  return (struct sim_residency){
      .threads = threads,
      .vector_pipes = dispatch->program->object->target->generation >= 120 ? 1 : 2,
  };
}
