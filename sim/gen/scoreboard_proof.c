// Shows once that no path through a kernel lacks a scoreboard mark, so that its threads need not
// check as they run. It errs on one side only: where it is unsure, they do check. The same search
// serves `cruller check`, and then errs on the other side: it names only the races that it finds.
//
// A taken jump empties the in-order pipeline, so the worst path to an instruction is the one that
// falls through every branch before it. Each send or math instruction is then followed along every
// edge until its token is waited for.
#include "sim/gen/machine.h"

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
  const char *name; // of the kernel, if races are to be reported
  unsigned report_count;
  struct arena *arena;
  const struct sim_gen_code *code;
  uint32_t count;
  uint64_t steps_left;
  index_vector return_places;
  uint64_t *stamps; // by operation: twice the holder's number, plus 1 if it was still reading
  VECTOR(struct visit) pending;
};

// Returns whether the search ends with this race.
static bool concede(struct proof *proof, uint32_t index, char sign, unsigned number,
                    const char *race, uint32_t earlier) {
  if (!proof->name) {
    return true;
  }
  const struct sim_gen_operation *operation = &proof->code->operations[index];
  struct text text = {.arena = proof->arena};
  gen_print(&text, proof->code->target, operation->instruction, operation->offset);
  context_error(proof->context, NO_LOCATION,
                "kernel '%s', offset %u: '%s' breaks a hardware rule: the scoreboard mark lacks "
                "%c%u%s%s by the instruction at offset %u",
                proof->name, operation->offset, text_string(&text), sign, number,
                sign == '@' ? ": " : ".", race, earlier);
  return ++proof->report_count == MOST_REPORTS;
}

static bool falls_through(const struct gen_instruction *instruction) {
  return instruction->opcode != GEN_ILLEGAL && !instruction->end_of_thread &&
         (instruction->opcode != GEN_JMPI || instruction->predicate);
}

// Only a report counts on it.
static bool always_leaves(const struct proof *proof, const struct gen_instruction *instruction) {
  return proof->name && !instruction->predicate &&
         (instruction->opcode == GEN_RET || gen_opcodes[instruction->opcode].form == GEN_FORM_CALL);
}

static bool pipeline_is_safe(struct proof *proof) {
  struct sim_gen_scoreboard board = {0};
  for (uint32_t index = 0; index < proof->count; index++) {
    const struct gen_instruction *instruction = proof->code->operations[index].instruction;
    const struct sim_gen_footprint *footprint = &proof->code->footprints[index];
    if (footprint->is_computed && !proof->name) {
      return false;
    }
    sim_gen_wait_for_distance(&board, instruction);
    if (!sim_gen_only_waits(instruction) && instruction->opcode != GEN_ILLEGAL) {
      uint64_t earlier;
      const char *race =
          sim_gen_pipeline_race(&board, footprint, gen_is_out_of_order(instruction), &earlier);
      if (race && concede(proof, index, '@', MIN(board.issued - earlier, GEN_LARGEST_DISTANCE),
                          race, board.pipeline[earlier % SIM_GEN_PIPELINE_SLOTS].offset)) {
        return false;
      }
      if (!gen_is_out_of_order(instruction)) {
        board.pipeline[board.issued++ % SIM_GEN_PIPELINE_SLOTS] = *footprint;
      }
    }
    if (!falls_through(instruction) || always_leaves(proof, instruction)) {
      board.retired = board.issued;
    }
  }
  return true;
}

static void follow(struct proof *proof, const struct sim_gen_operation *operation,
                   struct visit visit) {
  visit.index = operation - proof->code->operations;
  VECTOR_PUSH(proof->arena, &proof->pending, visit);
}

// A result that only the active channels get is needed only where one of them goes, which is all
// that Intel's compiler marks. Returns false for an instruction that treats all channels alike.
static bool follow_channel(struct proof *proof, const struct sim_gen_operation *operation,
                           struct visit visit) {
  const struct gen_instruction *instruction = operation->instruction;
  enum gen_opcode opcode = instruction->opcode;
  bool meets = opcode == GEN_JOIN || opcode == GEN_ENDIF;
  bool leaves = opcode == GEN_GOTO || opcode == GEN_ELSE || opcode == GEN_BREAK ||
                opcode == GEN_CONT || opcode == GEN_HALT;
  if (meets || (leaves && instruction->predicate)) {
    follow(proof, operation + 1, visit);
  }
  if (leaves) {
    const struct sim_gen_operation *rejoin =
        sim_gen_operation_at(proof->code, (int64_t)operation->offset + instruction->rejoin);
    follow(proof, rejoin + (opcode == GEN_BREAK && rejoin->instruction->opcode == GEN_WHILE),
           visit);
  }
  return meets || leaves;
}

// Returns false for a jump to a computed place.
static bool follow_edges(struct proof *proof, const struct sim_gen_operation *operation,
                         struct visit visit) {
  const struct gen_instruction *instruction = operation->instruction;
  enum gen_form form = gen_opcodes[instruction->opcode].form;
  if (proof->name && visit.is_masked_write && follow_channel(proof, operation, visit)) {
    return true;
  }
  if (proof->name && instruction->opcode == GEN_WHILE && !instruction->predicate) {
    follow(proof, operation->branch.rejoin, visit); // only a break leaves this loop
    return true;
  }
  if (falls_through(instruction) && !always_leaves(proof, instruction)) {
    follow(proof, operation + 1, visit);
  }
  if (instruction->opcode == GEN_RET) {
    VECTOR_EACH (place, &proof->return_places) {
      follow(proof, &proof->code->operations[*place], visit);
    }
  } else if (form >= GEN_FORM_JUMP && form <= GEN_FORM_CALL) {
    if (!operation->branch.jump) {
      return proof->name != NULL;
    }
    // A break jumps to its while only once no channel is left to repeat the loop.
    bool ends_loop = proof->name && instruction->opcode == GEN_BREAK &&
                     operation->branch.jump->instruction->opcode == GEN_WHILE;
    follow(proof, operation->branch.jump + ends_loop, visit);
    if (operation->branch.rejoin && operation->branch.rejoin <= operation) {
      follow(proof, operation->branch.rejoin, visit);
    }
  }
  return true;
}

static bool token_is_safe(struct proof *proof, uint32_t holder_index) {
  const struct sim_gen_code *code = proof->code;
  const struct sim_gen_footprint *holder = &code->footprints[holder_index];
  uint32_t token = 1U << code->operations[holder_index].instruction->mark.token;
  follow_edges(
      proof, &code->operations[holder_index],
      (struct visit){.is_reading = true,
                     .is_masked_write = holder->written.end &&
                                        !code->operations[holder_index].instruction->no_mask});
  while (proof->pending.count) {
    struct visit visit = proof->pending.items[--proof->pending.count];
    const struct sim_gen_operation *operation = &code->operations[visit.index];
    const struct gen_instruction *instruction = operation->instruction;
    if (proof->steps_left-- == 0) {
      return false;
    }
    visit.is_reading &=
        !(sim_gen_awaited_tokens(instruction, GEN_TOKEN_SOURCE) & (token | visit.later_tokens));
    uint64_t stamp = 2 * (holder_index + UINT64_C(1)) + visit.is_reading;
    if (proof->stamps[visit.index] >= stamp || (!visit.is_reading && !holder->written.end) ||
        sim_gen_awaited_tokens(instruction, GEN_TOKEN_DESTINATION) & token) {
      continue;
    }
    proof->stamps[visit.index] = stamp;
    const struct sim_gen_footprint *footprint = &code->footprints[visit.index];
    const char *race =
        sim_gen_token_race(holder, visit.is_reading, footprint, gen_is_out_of_order(instruction));
    if (race) {
      proof->pending.count = 0;
      return !concede(proof, visit.index, '$', __builtin_ctz(token), race, holder->offset);
    }
    if (proof->name && instruction->mark.use == GEN_TOKEN_SET && footprint->unit == holder->unit) {
      visit.later_tokens |= 1U << instruction->mark.token;
    }
    if (!follow_edges(proof, operation, visit)) {
      return false;
    }
  }
  return true;
}

static bool search(struct context *context, const char *name, const struct sim_gen_code *code,
                   uint32_t operation_count) {
  struct arena *arena = &context->scratch;
  struct arena_mark mark = arena_mark(arena);
  struct proof proof = {.context = context,
                        .name = name,
                        .arena = arena,
                        .code = code,
                        .count = operation_count,
                        .steps_left = (uint64_t)operation_count *
                                      (name ? REPORTING_STEP_ALLOWANCE : STEP_ALLOWANCE),
                        .stamps = ARENA_ARRAY(arena, uint64_t, operation_count)};
  for (uint32_t index = 0; index < operation_count; index++) {
    if (gen_opcodes[code->operations[index].instruction->opcode].form == GEN_FORM_CALL) {
      VECTOR_PUSH(arena, &proof.return_places, index + 1);
    }
  }
  bool is_proved = pipeline_is_safe(&proof);
  for (uint32_t index = 0; is_proved && index < operation_count; index++) {
    const struct gen_instruction *instruction = code->operations[index].instruction;
    if (gen_is_out_of_order(instruction) && instruction->mark.use == GEN_TOKEN_SET) {
      is_proved = token_is_safe(&proof, index);
    }
  }
  arena_rewind(arena, mark);
  return is_proved;
}

bool sim_gen_marks_are_proved(struct context *context, const struct sim_gen_code *code,
                              uint32_t operation_count) {
  return search(context, NULL, code, operation_count);
}

void sim_gen_report_races(struct context *context, const char *name,
                          const struct sim_gen_code *code, uint32_t operation_count) {
  search(context, name, code, operation_count);
}
