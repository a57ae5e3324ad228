// Gen12's software scoreboard, checked as a thread runs.
#ifndef SIM_GEN_SCOREBOARD_H
#define SIM_GEN_SCOREBOARD_H

#include "isa/gen/instruction.h"

// An in-order instruction is done once this many more have issued, as Mesa assumes.
enum { SIM_GEN_PIPELINE_DEPTH = 10, SIM_GEN_PIPELINE_SLOTS = 16 };

// Bytes of the general registers. It is empty if `end` is 0.
struct sim_gen_span {
  uint16_t start;
  uint16_t end;
};

struct sim_gen_footprint {
  struct sim_gen_span written;
  struct sim_gen_span read[3];
  uint32_t offset; // of the instruction
  uint8_t unit;    // of a send or math: its shared function, or 0
  bool writes_control;
  bool is_computed; // its spans depend on a0
};

struct sim_gen_scoreboard {
  // In-order instructions are numbered as they issue. Those from `retired` on may be running.
  uint64_t issued;
  uint64_t retired;
  struct sim_gen_footprint pipeline[SIM_GEN_PIPELINE_SLOTS];
  // A bit for each token whose holder may still read, and may still write.
  uint32_t reading;
  uint32_t writing;
  uint64_t holder_count;
  uint64_t holder_numbers[GEN_TOKEN_COUNT];
  struct sim_gen_footprint holders[GEN_TOKEN_COUNT];
};

struct sim_gen_code;
struct sim_gen_machine;
struct sim_gen_operation;

// `addresses` is the content of a0, or NULL before the thread runs.
struct sim_gen_footprint sim_gen_footprint(const struct sim_gen_operation *operation,
                                           const uint8_t *addresses, uint32_t lanes);
bool sim_gen_is_idle_select(const struct gen_instruction *instruction);

static inline bool sim_gen_only_waits(const struct gen_instruction *instruction) {
  return instruction->opcode == GEN_SYNC || instruction->opcode == GEN_NOP;
}

// A bit for each token whose holder has read its sources, or is done, once the instruction issues.
uint32_t sim_gen_awaited_tokens(const struct gen_instruction *instruction,
                                enum gen_token_use until);
void sim_gen_wait_for_distance(struct sim_gen_scoreboard *board,
                               const struct gen_instruction *instruction);
// These return NULL, or how `footprint` races with an earlier instruction.
const char *sim_gen_pipeline_race(const struct sim_gen_scoreboard *board,
                                  const struct sim_gen_footprint *footprint, bool is_out_of_order,
                                  uint64_t *number);
const char *sim_gen_token_race(const struct sim_gen_footprint *holder, bool is_reading,
                               const struct sim_gen_footprint *footprint, bool is_out_of_order);

// Whether sim_gen_issue would fault on no path through the code.
bool sim_gen_marks_are_proved(struct context *context, const struct sim_gen_code *code,
                              uint32_t operation_count);
// Logs an error for each race that is certain on some path; what a0 decides is left out.
void sim_gen_report_races(struct context *context, const char *name,
                          const struct sim_gen_code *code, uint32_t operation_count);
// Waits as the operation's mark says, faults if that is not enough, and records the operation.
void sim_gen_issue(struct sim_gen_machine *machine, const struct sim_gen_operation *operation);

#endif
