// What Gen12's scoreboard marks must keep apart. The rules are those that IGC's SWSB_G4IR.cpp and
// Mesa's brw_fs_scoreboard.cpp share: flags, accumulators and a0 keep their interlocks, in-order
// instructions write in order, and each out-of-order unit reads its sources in order. A jump that
// is taken outlasts the in-order pipeline: Intel's compiler marks nothing across one.
//
// This judges the back end's marks, so it shares no code with what sets them. What a simulator
// calls for each instruction that it runs is inline.
#ifndef ISA_GEN_HAZARDS_H
#define ISA_GEN_HAZARDS_H

#include "isa/gen/code.h"
#include "support/bits.h"

// An in-order instruction is done once this many more have issued, as Mesa assumes.
enum { GEN_HAZARD_PIPELINE_DEPTH = 10, GEN_HAZARD_PIPELINE_SLOTS = 16 };

// Bytes of the general registers. It is empty if `end` is 0.
struct gen_hazard_span {
  uint16_t start;
  uint16_t end;
};

struct gen_hazard_footprint {
  struct gen_hazard_span written;
  struct gen_hazard_span read[3];
  uint32_t offset; // of the instruction
  uint8_t unit;    // of a send or math: its shared function, or 0
  bool writes_control;
  bool is_computed; // its spans depend on a0
};

struct gen_hazard_board {
  // In-order instructions are numbered as they issue. Those from `retired` on may be running.
  uint64_t issued;
  uint64_t retired;
  struct gen_hazard_footprint pipeline[GEN_HAZARD_PIPELINE_SLOTS];
  // A bit for each token whose holder may still read, and may still write.
  uint32_t reading;
  uint32_t writing;
  uint64_t holder_count;
  uint64_t holder_numbers[GEN_TOKEN_COUNT];
  struct gen_hazard_footprint holders[GEN_TOKEN_COUNT];
};

// `addresses` is the content of a0, or NULL before the thread runs.
struct gen_hazard_footprint gen_trace_footprint(const struct gen_instruction *instruction,
                                                uint32_t offset, const uint8_t *addresses,
                                                uint32_t lanes);
// That of each instruction, before the thread runs.
const struct gen_hazard_footprint *gen_trace_footprints(struct arena *arena,
                                                        const struct gen_code *code);
bool gen_is_idle_select(const struct gen_instruction *instruction);

// Whether no path through the code has a race.
bool gen_marks_are_proved(struct context *context, const struct gen_code *code,
                          const struct gen_hazard_footprint *footprints);
// Logs an error for each race that is certain on some path; what a0 decides is left out.
void gen_report_races(struct context *context, const struct gen_code *code);

static inline bool gen_needs_marks(const struct target *target) {
  return target->generation >= 120;
}

static inline bool gen_only_waits(const struct gen_instruction *instruction) {
  return instruction->opcode == GEN_SYNC || instruction->opcode == GEN_NOP;
}

static inline bool gen_spans_overlap(struct gen_hazard_span first, struct gen_hazard_span second) {
  return first.start < second.end && second.start < first.end;
}

static inline bool gen_reads_span(const struct gen_hazard_footprint *footprint,
                                  struct gen_hazard_span span) {
  return gen_spans_overlap(footprint->read[0], span) ||
         gen_spans_overlap(footprint->read[1], span) || gen_spans_overlap(footprint->read[2], span);
}

// A bit for each token whose holder has read its sources, or is done, once the instruction issues.
static inline uint32_t gen_awaited_tokens(const struct gen_instruction *instruction,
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

static inline void gen_wait_for_distance(struct gen_hazard_board *board,
                                         const struct gen_instruction *instruction) {
  unsigned distance = instruction->mark.distance;
  unsigned running = distance ? distance - 1 : GEN_HAZARD_PIPELINE_DEPTH;
  if (board->issued - board->retired > running) {
    board->retired = board->issued - running;
  }
}

// These two return NULL, or how `footprint` races with an earlier instruction.
static inline const char *gen_pipeline_race(const struct gen_hazard_board *board,
                                            const struct gen_hazard_footprint *footprint,
                                            bool is_out_of_order, uint64_t *number) {
  for (*number = board->issued; (*number)-- > board->retired;) {
    const struct gen_hazard_footprint *earlier =
        &board->pipeline[*number % GEN_HAZARD_PIPELINE_SLOTS];
    const char *race =
        earlier->writes_control                       ? "cr0 or sr0 is still being written"
        : gen_reads_span(footprint, earlier->written) ? "a source is still being written"
        : !is_out_of_order                            ? NULL
        : gen_spans_overlap(footprint->written, earlier->written)
            ? "the destination is still being written"
        : gen_reads_span(earlier, footprint->written) ? "the destination is still being read"
                                                      : NULL;
    if (race) {
      return race;
    }
  }
  return NULL;
}

static inline const char *gen_token_race(const struct gen_hazard_footprint *holder, bool is_reading,
                                         const struct gen_hazard_footprint *footprint,
                                         bool is_out_of_order) {
  bool is_behind = is_out_of_order && holder->unit == footprint->unit;
  return gen_reads_span(footprint, holder->written) ? "dst: a source is still being written"
         : gen_spans_overlap(footprint->written, holder->written)
             ? "dst: the destination is still being written"
         : is_reading && !is_behind && gen_reads_span(holder, footprint->written)
             ? "src: the destination is still being read"
             : NULL;
}

#endif
