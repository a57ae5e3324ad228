// Shows once that no path through a kernel lacks a scoreboard mark, so that its threads need not
// check as they run. It errs on one side only: where it is unsure, they do check. The same search
// serves `cruller check`, and then errs on the other side: it names only the races that it finds.
//
// A taken jump empties the in-order pipeline, so the worst path to an instruction is the one that
// falls through every branch before it. Each send or math instruction is then followed along every
// edge until its token is waited for.
#include "isa/gen/hazards.h"

// For each instruction. It keeps the proof linear in the code's size.
enum { STEP_ALLOWANCE = 64, REPORTING_STEP_ALLOWANCE = 4096, MOST_REPORTS = 10 };

struct visit {
  uint32_t index;
  bool is_reading;
  bool is_masked_write;
  uint16_t later_tokens; // set since by the same unit, which reads its sources in order
};

struct proof {
  struct context *context;
  bool reports;
  unsigned report_count;
  struct arena *arena;
  const struct gen_code *code;
  const struct gen_hazard_footprint *footprints;
  uint64_t steps_left;
  index_vector return_places;
  uint64_t *stamps; // by instruction: twice the holder's number, plus 1 if it was still reading
  VECTOR(struct visit) pending;
};

// Returns whether the search ends with this race.
static bool concede(struct proof *proof, uint32_t index, char sign, unsigned number,
                    const char *race, uint32_t earlier) {
  if (!proof->reports) {
    return true;
  }
  const struct gen_code *code = proof->code;
  gen_report_breach(
      proof->context, code->target, code->name, &code->instructions[index], code->offsets[index],
      arena_format(proof->arena,
                   "the scoreboard mark lacks %c%u%s%s by the instruction at offset %u", sign,
                   number, sign == '@' ? ": " : ".", race, earlier));
  return ++proof->report_count == MOST_REPORTS;
}

static bool falls_through(const struct gen_instruction *instruction) {
  return instruction->opcode != GEN_ILLEGAL && !instruction->end_of_thread &&
         (instruction->opcode != GEN_JMPI || instruction->predicate);
}

// Only a report counts on it.
static bool always_leaves(const struct proof *proof, const struct gen_instruction *instruction) {
  return proof->reports && !instruction->predicate &&
         (instruction->opcode == GEN_RET || gen_opcodes[instruction->opcode].form == GEN_FORM_CALL);
}

static bool pipeline_is_safe(struct proof *proof) {
  struct gen_hazard_board board = {0};
  for (uint32_t index = 0; index < proof->code->count; index++) {
    const struct gen_instruction *instruction = &proof->code->instructions[index];
    const struct gen_hazard_footprint *footprint = &proof->footprints[index];
    if (footprint->is_computed && !proof->reports) {
      return false;
    }
    gen_wait_for_distance(&board, instruction);
    if (!gen_only_waits(instruction) && instruction->opcode != GEN_ILLEGAL) {
      uint64_t earlier;
      const char *race =
          gen_pipeline_race(&board, footprint, gen_is_out_of_order(instruction), &earlier);
      if (race && concede(proof, index, '@', MIN(board.issued - earlier, GEN_LARGEST_DISTANCE),
                          race, board.pipeline[earlier % GEN_HAZARD_PIPELINE_SLOTS].offset)) {
        return false;
      }
      if (!gen_is_out_of_order(instruction)) {
        board.pipeline[board.issued++ % GEN_HAZARD_PIPELINE_SLOTS] = *footprint;
      }
    }
    if (!falls_through(instruction) || always_leaves(proof, instruction)) {
      board.retired = board.issued;
    }
  }
  return true;
}

static void follow(struct proof *proof, uint32_t index, struct visit visit) {
  visit.index = index;
  VECTOR_PUSH(proof->arena, &proof->pending, visit);
}

// A break names its loop's while, and goes on after it.
static uint32_t past_loop(const struct gen_code *code, uint32_t index, uint32_t target) {
  return target + (code->instructions[index].opcode == GEN_BREAK &&
                   code->instructions[target].opcode == GEN_WHILE);
}

// A result that only the active channels get is needed only where one of them goes, which is all
// that Intel's compiler marks. Returns false for an instruction that treats all channels alike.
static bool follow_channel(struct proof *proof, uint32_t index, struct visit visit) {
  const struct gen_instruction *instruction = &proof->code->instructions[index];
  enum gen_opcode opcode = instruction->opcode;
  bool meets = opcode == GEN_JOIN || opcode == GEN_ENDIF;
  bool leaves = opcode == GEN_GOTO || opcode == GEN_ELSE || opcode == GEN_BREAK ||
                opcode == GEN_CONT || opcode == GEN_HALT;
  if (meets || (leaves && instruction->predicate)) {
    follow(proof, index + 1, visit);
  }
  if (leaves) {
    follow(proof, past_loop(proof->code, index, gen_rejoin_index(proof->code, index)), visit);
  }
  return meets || leaves;
}

// Returns false for a jump to a computed place.
static bool follow_edges(struct proof *proof, uint32_t index, struct visit visit) {
  const struct gen_code *code = proof->code;
  const struct gen_instruction *instruction = &code->instructions[index];
  enum gen_form form = gen_opcodes[instruction->opcode].form;
  if (proof->reports && visit.is_masked_write && follow_channel(proof, index, visit)) {
    return true;
  }
  if (proof->reports && instruction->opcode == GEN_WHILE && !instruction->predicate) {
    follow(proof, gen_jump_index(code, index), visit); // only a break leaves this loop
    return true;
  }
  if (falls_through(instruction) && !always_leaves(proof, instruction)) {
    follow(proof, index + 1, visit);
  }
  if (instruction->opcode == GEN_RET) {
    VECTOR_EACH (place, &proof->return_places) {
      follow(proof, *place, visit);
    }
  } else if (form >= GEN_FORM_JUMP && form <= GEN_FORM_CALL) {
    uint32_t jump = gen_jump_index(code, index);
    if (jump == GEN_NO_INDEX) {
      return proof->reports;
    }
    // A break jumps to its while only once no channel is left to repeat the loop.
    follow(proof, proof->reports ? past_loop(code, index, jump) : jump, visit);
    uint32_t rejoin = gen_rejoin_index(code, index);
    if (rejoin != jump && rejoin <= index) {
      follow(proof, rejoin, visit);
    }
  }
  return true;
}

static bool token_is_safe(struct proof *proof, uint32_t holder_index) {
  const struct gen_code *code = proof->code;
  const struct gen_hazard_footprint *holder = &proof->footprints[holder_index];
  uint32_t token = 1U << code->instructions[holder_index].mark.token;
  follow_edges(proof, holder_index,
               (struct visit){.is_reading = true,
                              .is_masked_write = holder->written.end &&
                                                 !code->instructions[holder_index].no_mask});
  while (proof->pending.count) {
    struct visit visit = proof->pending.items[--proof->pending.count];
    const struct gen_instruction *instruction = &code->instructions[visit.index];
    if (proof->steps_left-- == 0) {
      return false;
    }
    visit.is_reading &=
        !(gen_awaited_tokens(instruction, GEN_TOKEN_SOURCE) & (token | visit.later_tokens));
    uint64_t stamp = 2 * (holder_index + UINT64_C(1)) + visit.is_reading;
    if (proof->stamps[visit.index] >= stamp || (!visit.is_reading && !holder->written.end) ||
        gen_awaited_tokens(instruction, GEN_TOKEN_DESTINATION) & token) {
      continue;
    }
    proof->stamps[visit.index] = stamp;
    const struct gen_hazard_footprint *footprint = &proof->footprints[visit.index];
    const char *race =
        gen_token_race(holder, visit.is_reading, footprint, gen_is_out_of_order(instruction));
    if (race) {
      proof->pending.count = 0;
      return !concede(proof, visit.index, '$', __builtin_ctz(token), race, holder->offset);
    }
    if (proof->reports && instruction->mark.use == GEN_TOKEN_SET &&
        footprint->unit == holder->unit) {
      visit.later_tokens |= 1U << instruction->mark.token;
    }
    if (!follow_edges(proof, visit.index, visit)) {
      return false;
    }
  }
  return true;
}

static bool search(struct proof *proof) {
  const struct gen_code *code = proof->code;
  struct arena *arena = proof->arena = &proof->context->scratch;
  struct arena_mark mark = arena_mark(arena);
  proof->steps_left =
      (uint64_t)code->count * (proof->reports ? REPORTING_STEP_ALLOWANCE : STEP_ALLOWANCE);
  proof->stamps = ARENA_ARRAY(arena, uint64_t, code->count);
  for (uint32_t index = 0; index < code->count; index++) {
    if (gen_opcodes[code->instructions[index].opcode].form == GEN_FORM_CALL) {
      VECTOR_PUSH(arena, &proof->return_places, index + 1);
    }
  }
  bool is_proved = pipeline_is_safe(proof);
  for (uint32_t index = 0; is_proved && index < code->count; index++) {
    const struct gen_instruction *instruction = &code->instructions[index];
    if (gen_is_out_of_order(instruction) && instruction->mark.use == GEN_TOKEN_SET) {
      is_proved = token_is_safe(proof, index);
    }
  }
  arena_rewind(arena, mark);
  return is_proved;
}

bool gen_marks_are_proved(struct context *context, const struct gen_code *code,
                          const struct gen_hazard_footprint *footprints) {
  return search(&(struct proof){.context = context, .code = code, .footprints = footprints});
}

void gen_report_races(struct context *context, const struct gen_code *code) {
  search(&(struct proof){.context = context,
                         .reports = true,
                         .code = code,
                         .footprints = gen_trace_footprints(&context->arena, code)});
}
