// Results appear at once here, so a missing mark would never show in them. Instead each thread
// remembers what may still be running on the hardware, and faults if an instruction could race
// with that. The rules are those that IGC's SWSB_G4IR.cpp and Mesa's brw_fs_scoreboard.cpp share:
// flags, accumulators and a0 keep their interlocks, in-order instructions write in order, and each
// out-of-order unit reads its sources in order. A jump that is taken outlasts the in-order
// pipeline: Intel's compiler marks nothing across one.
#include "sim/gen/machine.h"

static struct sim_gen_span span_of(unsigned start, unsigned size) {
  return size ? (struct sim_gen_span){start, start + size} : (struct sim_gen_span){0};
}

static struct sim_gen_span whole_registers(struct gen_operand operand, unsigned count) {
  return span_of(operand.number * GEN_REGISTER_SIZE,
                 operand.file == GEN_FILE_GENERAL ? count * GEN_REGISTER_SIZE : 0);
}

static struct sim_gen_span region_span(struct gen_operand operand, unsigned lane_count,
                                       const uint8_t *addresses, uint32_t lanes) {
  unsigned size = gen_types[operand.type].size;
  if (operand.file == GEN_FILE_GENERAL) {
    return span_of((operand.number * GEN_REGISTER_SIZE) + operand.offset,
                   gen_source_byte(operand, lane_count - 1) + size - operand.offset);
  }
  if (operand.file != GEN_FILE_INDIRECT || !addresses || !lanes) {
    return (struct sim_gen_span){0};
  }
  bool is_per_row = operand.vertical_stride == GEN_STRIDE_PER_ROW;
  struct sim_gen_span span = {.start = UINT16_MAX};
  SIM_GEN_EACH_LANE (lane, lanes) {
    unsigned index = operand.number + (is_per_row ? lane / operand.width : 0);
    uint16_t start = sim_gen_load(addresses + (index * sizeof start), sizeof start) +
                     operand.address_offset +
                     gen_source_byte(operand, is_per_row ? lane % operand.width : lane);
    span.start = MIN(span.start, start);
    span.end = MAX(span.end, start + size);
  }
  return span;
}

static void trace_send(const struct gen_instruction *send, const uint8_t *addresses,
                       struct sim_gen_footprint *footprint) {
  uint32_t descriptor = send->descriptor;
  uint32_t extended = send->extended_descriptor;
  footprint->is_computed = send->descriptor_in_register || send->extended_descriptor_in_register;
  if (addresses) {
    sim_gen_read_descriptors(send, addresses, &descriptor, &extended);
  }
  footprint->unit = send->shared_function;
  footprint->written = whole_registers(send->destination, gen_response_length(descriptor));
  footprint->read[0] = whole_registers(send->sources[0], gen_payload_length(descriptor));
  footprint->read[1] = whole_registers(send->sources[1], gen_second_payload_length(extended));
}

// Intel's compiler puts a csel of r0 with itself before branches, for an erratum, and marks nothing
// for it. It changes no value, so nothing can race with it.
bool sim_gen_is_idle_select(const struct gen_instruction *instruction) {
  bool is_idle = instruction->opcode == GEN_CSEL && instruction->destination.stride == 1;
  struct gen_operand destination = instruction->destination;
  for (unsigned index = 0; index < 2 && is_idle; index++) {
    struct gen_operand source = instruction->sources[index];
    is_idle = source.file == destination.file && source.number == destination.number &&
              source.offset == destination.offset && source.type == destination.type &&
              source.stride == 1 && !source.negate && !source.absolute;
  }
  return is_idle;
}

struct sim_gen_footprint sim_gen_footprint(const struct sim_gen_operation *operation,
                                           const uint8_t *addresses, uint32_t lanes) {
  const struct gen_instruction *instruction = operation->instruction;
  struct sim_gen_footprint footprint = {.offset = operation->offset};
  if (gen_is_send(instruction)) {
    trace_send(instruction, addresses, &footprint);
    return footprint;
  }
  if (sim_gen_is_idle_select(instruction) || sim_gen_only_waits(instruction)) {
    return footprint;
  }
  // A branch's registers are one dword, or the two of a link.
  bool is_branch = gen_opcodes[instruction->opcode].form >= GEN_FORM_JUMP;
  unsigned count = gen_source_count(instruction);
  for (unsigned index = 0; index < count + gen_has_destination(instruction); index++) {
    struct gen_operand operand = instruction->destination;
    operand.width = SIM_GEN_LANES;
    operand = index < count ? instruction->sources[index] : operand;
    unsigned lane_count = operation->lane_count;
    if (is_branch) {
      operand.vertical_stride = 1;
      operand.width = 1;
      lane_count = index == count || instruction->opcode == GEN_RET ? 2 : 1;
    }
    footprint.is_computed |= operand.file == GEN_FILE_INDIRECT;
    *(index < count ? &footprint.read[index] : &footprint.written) =
        region_span(operand, lane_count, addresses, lanes);
  }
  if (instruction->function == GEN_MATH_QUOTIENT_AND_REMAINDER) {
    footprint.written.end += GEN_REGISTER_SIZE;
  }
  footprint.writes_control = instruction->destination.file == GEN_FILE_ARCHITECTURE &&
                             (instruction->destination.number == GEN_ARF_CONTROL ||
                              instruction->destination.number == GEN_ARF_STATE);
  return footprint;
}

static bool overlap(struct sim_gen_span first, struct sim_gen_span second) {
  return first.start < second.end && second.start < first.end;
}

static bool reads(const struct sim_gen_footprint *footprint, struct sim_gen_span span) {
  return overlap(footprint->read[0], span) || overlap(footprint->read[1], span) ||
         overlap(footprint->read[2], span);
}

static void wait_for_sources(struct sim_gen_scoreboard *board, unsigned token) {
  if (board->reading >> token & 1) {
    SIM_GEN_EACH_LANE (other, board->reading) {
      if (board->holders[other].unit == board->holders[token].unit &&
          board->holder_numbers[other] <= board->holder_numbers[token]) {
        board->reading &= ~(1U << other);
      }
    }
  }
}

uint32_t sim_gen_awaited_tokens(const struct gen_instruction *instruction,
                                enum gen_token_use until) {
  struct gen_scoreboard_mark mark = instruction->mark;
  bool until_read = until == GEN_TOKEN_SOURCE;
  uint32_t tokens = (uint32_t)(mark.use && (until_read || mark.use != GEN_TOKEN_SOURCE))
                    << mark.token;
  enum gen_sync_function function = instruction->sync_function;
  if (function == GEN_SYNC_ALL_WRITE || (until_read && function == GEN_SYNC_ALL_READ)) {
    struct gen_operand mask = instruction->sources[0];
    tokens |= gen_is_null(mask) ? UINT32_MAX : mask.immediate;
  }
  return tokens & low_bits(GEN_TOKEN_COUNT);
}

void sim_gen_wait_for_distance(struct sim_gen_scoreboard *board,
                               const struct gen_instruction *instruction) {
  unsigned distance = instruction->mark.distance;
  unsigned running = distance ? distance - 1 : SIM_GEN_PIPELINE_DEPTH;
  if (board->issued - board->retired > running) {
    board->retired = board->issued - running;
  }
}

const char *sim_gen_pipeline_race(const struct sim_gen_scoreboard *board,
                                  const struct sim_gen_footprint *footprint, bool is_out_of_order,
                                  uint64_t *number) {
  for (*number = board->issued; (*number)-- > board->retired;) {
    const struct sim_gen_footprint *earlier = &board->pipeline[*number % SIM_GEN_PIPELINE_SLOTS];
    const char *race = earlier->writes_control              ? "cr0 or sr0 is still being written"
                       : reads(footprint, earlier->written) ? "a source is still being written"
                       : !is_out_of_order                   ? NULL
                       : overlap(footprint->written, earlier->written)
                           ? "the destination is still being written"
                       : reads(earlier, footprint->written) ? "the destination is still being read"
                                                            : NULL;
    if (race) {
      return race;
    }
  }
  return NULL;
}

const char *sim_gen_token_race(const struct sim_gen_footprint *holder, bool is_reading,
                               const struct sim_gen_footprint *footprint, bool is_out_of_order) {
  bool is_behind = is_out_of_order && holder->unit == footprint->unit;
  return reads(footprint, holder->written) ? "dst: a source is still being written"
         : overlap(footprint->written, holder->written)
             ? "dst: the destination is still being written"
         : is_reading && !is_behind && reads(holder, footprint->written)
             ? "src: the destination is still being read"
             : NULL;
}

static void check(const struct sim_gen_machine *machine, const struct sim_gen_footprint *footprint,
                  bool is_out_of_order) {
  const struct sim_gen_scoreboard *board = &machine->scoreboard;
  uint64_t number;
  const char *race = sim_gen_pipeline_race(board, footprint, is_out_of_order, &number);
  if (race) {
    sim_fault(machine->thread, SIM_NO_LANE,
              "the scoreboard mark lacks @%u: %s by the instruction at offset 0x%x",
              (unsigned)MIN(board->issued - number, GEN_LARGEST_DISTANCE), race,
              board->pipeline[number % SIM_GEN_PIPELINE_SLOTS].offset);
  }
  SIM_GEN_EACH_LANE (token, board->writing | board->reading) {
    const struct sim_gen_footprint *holder = &board->holders[token];
    race = sim_gen_token_race(holder, board->reading >> token & 1, footprint, is_out_of_order);
    if (race) {
      sim_fault(machine->thread, SIM_NO_LANE,
                "the scoreboard mark lacks $%u.%s by the instruction at offset 0x%x", token, race,
                holder->offset);
    }
  }
}

void sim_gen_issue(struct sim_gen_machine *machine, const struct sim_gen_operation *operation) {
  struct sim_gen_scoreboard *board = &machine->scoreboard;
  const struct gen_instruction *instruction = operation->instruction;
  sim_gen_wait_for_distance(board, instruction);
  SIM_GEN_EACH_LANE (token, sim_gen_awaited_tokens(instruction, GEN_TOKEN_SOURCE)) {
    wait_for_sources(board, token);
  }
  board->writing &= ~sim_gen_awaited_tokens(instruction, GEN_TOKEN_DESTINATION);
  if (sim_gen_only_waits(instruction)) {
    return;
  }
  struct sim_gen_footprint footprint =
      machine->code->footprints[operation - machine->code->operations];
  if (footprint.is_computed) {
    footprint = sim_gen_footprint(operation, machine->registers + SIM_GEN_ADDRESS,
                                  sim_gen_mask(machine, operation));
  }
  bool is_out_of_order = gen_is_out_of_order(instruction);
  check(machine, &footprint, is_out_of_order);
  if (!is_out_of_order) {
    board->pipeline[board->issued++ % SIM_GEN_PIPELINE_SLOTS] = footprint;
  } else if (instruction->mark.use == GEN_TOKEN_SET) {
    unsigned token = instruction->mark.token;
    board->holders[token] = footprint;
    board->holder_numbers[token] = board->holder_count++;
    board->reading |= 1U << token;
    board->writing |= (uint32_t)(footprint.written.end != 0) << token;
  }
}
