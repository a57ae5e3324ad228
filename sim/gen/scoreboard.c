// Results appear at once here, so a missing Gen12 mark would never show in them. Instead each
// thread remembers what may still be running on the hardware, and faults if an instruction could
// race with that.
#include "sim/gen/machine.h"

static void wait_for_sources(struct gen_hazard_board *board, unsigned token) {
  if (board->reading >> token & 1) {
    SIM_GEN_EACH_LANE (other, board->reading) {
      if (board->holders[other].unit == board->holders[token].unit &&
          board->holder_numbers[other] <= board->holder_numbers[token]) {
        board->reading &= ~(1U << other);
      }
    }
  }
}

static void check(const struct sim_gen_machine *machine,
                  const struct gen_hazard_footprint *footprint, bool is_out_of_order) {
  const struct gen_hazard_board *board = &machine->scoreboard;
  uint64_t number;
  const char *race = gen_pipeline_race(board, footprint, is_out_of_order, &number);
  if (race) {
    sim_fault(machine->thread, SIM_NO_LANE,
              "the scoreboard mark lacks @%u: %s by the instruction at offset 0x%x",
              (unsigned)MIN(board->issued - number, GEN_LARGEST_DISTANCE), race,
              board->pipeline[number % GEN_HAZARD_PIPELINE_SLOTS].offset);
  }
  SIM_GEN_EACH_LANE (token, board->writing | board->reading) {
    const struct gen_hazard_footprint *holder = &board->holders[token];
    race = gen_token_race(holder, board->reading >> token & 1, footprint, is_out_of_order);
    if (race) {
      sim_fault(machine->thread, SIM_NO_LANE,
                "the scoreboard mark lacks $%u.%s by the instruction at offset 0x%x", token, race,
                holder->offset);
    }
  }
}

void sim_gen_issue(struct sim_gen_machine *machine, const struct sim_gen_operation *operation) {
  struct gen_hazard_board *board = &machine->scoreboard;
  const struct gen_instruction *instruction = operation->instruction;
  gen_wait_for_distance(board, instruction);
  SIM_GEN_EACH_LANE (token, gen_awaited_tokens(instruction, GEN_TOKEN_SOURCE)) {
    wait_for_sources(board, token);
  }
  board->writing &= ~gen_awaited_tokens(instruction, GEN_TOKEN_DESTINATION);
  if (gen_only_waits(instruction)) {
    return;
  }
  struct gen_hazard_footprint footprint = sim_gen_footprint(machine, operation);
  bool is_out_of_order = gen_is_out_of_order(instruction);
  check(machine, &footprint, is_out_of_order);
  if (!is_out_of_order) {
    board->pipeline[board->issued++ % GEN_HAZARD_PIPELINE_SLOTS] = footprint;
  } else if (instruction->mark.use == GEN_TOKEN_SET) {
    unsigned token = instruction->mark.token;
    board->holders[token] = footprint;
    board->holder_numbers[token] = board->holder_count++;
    board->reading |= 1U << token;
    board->writing |= (uint32_t)(footprint.written.end != 0) << token;
  }
}
