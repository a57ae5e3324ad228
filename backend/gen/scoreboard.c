// Gen12 has no register interlocks, so each instruction names what it waits for: an in-order
// instruction by its distance, and a send or math instruction by its token. Flags and the
// accumulator are still tracked by the hardware.
//
// One walk over the final instructions is enough, because of two invariants:
// - Every branch waits for the in-order pipeline, so no distance reaches across one.
// - Tokens stay pending along forward branches, and are merged at the target. A backward branch, a
//   call and a return wait for all of them, so they add nothing to what their targets know.
#include "backend/gen/scoreboard.h"

#include "support/bits.h"

static gen_register_set registers_from(unsigned first, unsigned count) {
  return (gen_register_set)low_bits(count) << first;
}

static gen_register_set registers_of(struct gen_operand operand, unsigned last_byte) {
  if (operand.file == GEN_FILE_INDIRECT) {
    return ~(gen_register_set)0;
  }
  return operand.file == GEN_FILE_GENERAL
             ? registers_from(operand.number, (last_byte / GEN_REGISTER_SIZE) + 1)
             : 0;
}

static struct gen_span bytes_of(struct gen_operand operand, unsigned last_byte) {
  unsigned start = operand.number * GEN_REGISTER_SIZE;
  if (operand.file == GEN_FILE_GENERAL) {
    return (struct gen_span){start + operand.offset,
                             start + last_byte + gen_types[operand.type].size};
  }
  return (struct gen_span){.end = operand.file == GEN_FILE_INDIRECT ? UINT16_MAX : 0};
}

static struct gen_footprint footprint_of(const struct gen_instruction *instruction) {
  struct gen_footprint footprint = {.is_unmasked = instruction->no_mask};
  const struct gen_operand *sources = instruction->sources;
  struct gen_operand destination = instruction->destination;
  if (gen_is_send(instruction)) {
    footprint.reads =
        registers_from(sources[0].number, gen_payload_length(instruction->descriptor)) |
        registers_from(sources[1].number,
                       gen_second_payload_length(instruction->extended_descriptor));
    footprint.writes =
        registers_from(destination.number, gen_response_length(instruction->descriptor));
    return footprint;
  }
  bool is_branch = gen_opcodes[instruction->opcode].form >= GEN_FORM_JUMP;
  unsigned last = is_branch ? 0 : instruction->execution_size - 1;
  for (unsigned index = 0; index < ARRAY_LENGTH(instruction->sources); index++) {
    if (sources[index].width) {
      unsigned last_byte = gen_source_byte(sources[index], last);
      footprint.reads |= registers_of(sources[index], last_byte);
      footprint.read_bytes[index] = bytes_of(sources[index], last_byte);
    }
  }
  unsigned last_byte =
      destination.offset + (last * destination.stride * gen_types[destination.type].size);
  footprint.writes = registers_of(destination, last_byte);
  footprint.written_bytes = bytes_of(destination, last_byte);
  return footprint;
}

static bool writes_untracked_register(const struct gen_instruction *instruction) {
  unsigned kind = instruction->destination.number & GEN_ARF_KIND_MASK;
  return instruction->destination.file == GEN_FILE_ARCHITECTURE &&
         (kind == GEN_ARF_ADDRESS || kind == GEN_ARF_CONTROL);
}

static bool is_branch(const struct gen_instruction *instruction) {
  return gen_opcodes[instruction->opcode].form >= GEN_FORM_JUMP && instruction->opcode != GEN_SYNC;
}

struct dependencies {
  unsigned distance;
  uint16_t results; // tokens
  uint16_t sources;
  bool is_on_unmasked;
};

static bool reads_result(const struct gen_footprint *reader, const struct gen_footprint *writer) {
  bool reads = false;
  for (size_t index = 0; index < ARRAY_LENGTH(reader->read_bytes); index++) {
    reads |= reader->read_bytes[index].start < writer->written_bytes.end &&
             writer->written_bytes.start < reader->read_bytes[index].end;
  }
  return reads;
}

// In-order instructions read and write in order, so only another kind can overtake them.
static void find_in_pipeline(const struct gen_scoreboard *scoreboard,
                             const struct gen_instruction *instruction, struct gen_footprint own,
                             struct dependencies *found) {
  bool may_overtake = gen_is_out_of_order(instruction);
  bool drains =
      scoreboard->must_drain || is_branch(instruction) || writes_untracked_register(instruction);
  for (unsigned distance = scoreboard->unfinished; distance; distance--) {
    const struct gen_footprint *earlier =
        &scoreboard->pipeline[(scoreboard->issued - distance) % GEN_PIPELINE_DEPTH];
    if (drains ||
        (may_overtake ? earlier->writes & (own.reads | own.writes) || earlier->reads & own.writes
                      : earlier->writes & own.reads && reads_result(&own, earlier))) {
      found->distance = MIN(distance, GEN_LARGEST_DISTANCE);
      found->is_on_unmasked |= earlier->is_unmasked;
    }
  }
}

static void find_in_tokens(const struct gen_tokens *tokens, struct gen_footprint own,
                           struct dependencies *found) {
  for (unsigned token = 0; token < GEN_TOKEN_COUNT; token++) {
    if (tokens->writes[token] & (own.reads | own.writes)) {
      found->results |= 1U << token;
    } else if (tokens->reads[token] & own.writes) {
      found->sources |= 1U << token;
    }
  }
  found->is_on_unmasked |= (tokens->unmasked & (found->results | found->sources)) != 0;
}

static struct gen_scoreboard_mark token_mark(enum gen_token_use use, unsigned tokens) {
  return (struct gen_scoreboard_mark){.use = use, .token = __builtin_ctz(tokens)};
}

static struct gen_instruction *add_sync(struct gen_waits *waits) {
  struct gen_instruction *sync = &waits->items[waits->count++];
  *sync = (struct gen_instruction){GEN_SYNC, 1, .no_mask = true};
  return sync;
}

static void wait_for_tokens(struct gen_waits *waits, enum gen_token_use use, unsigned tokens) {
  if (is_power_of_two(tokens)) {
    add_sync(waits)->mark = token_mark(use, tokens);
  } else if (tokens) {
    struct gen_instruction *sync = add_sync(waits);
    sync->sync_function = use == GEN_TOKEN_SOURCE ? GEN_SYNC_ALL_READ : GEN_SYNC_ALL_WRITE;
    sync->sources[0] = (struct gen_operand){GEN_FILE_IMMEDIATE, GEN_TYPE_UD, .immediate = tokens};
  }
}

// Taking a token waits for its holder, so the best is one that must be waited for anyway, and the
// next best is one with no result on its way.
static unsigned choose_token(struct gen_scoreboard *scoreboard, unsigned awaited) {
  if (awaited) {
    return __builtin_ctz(awaited);
  }
  unsigned token = scoreboard->next_token;
  for (unsigned tried = 0; tried < GEN_TOKEN_COUNT && scoreboard->tokens.writes[token]; tried++) {
    token = (token + 1) % GEN_TOKEN_COUNT;
  }
  scoreboard->next_token = (token + 1) % GEN_TOKEN_COUNT;
  return token;
}

static void retire(struct gen_scoreboard *scoreboard, struct dependencies found) {
  if (found.distance) {
    scoreboard->unfinished = found.distance - 1;
  }
  for (unsigned rest = found.results | found.sources; rest; rest &= rest - 1) {
    unsigned token = __builtin_ctz(rest);
    scoreboard->tokens.reads[token] = 0;
    if (found.results >> token & 1) {
      scoreboard->tokens.writes[token] = 0;
    }
  }
}

static void issue(struct gen_scoreboard *scoreboard, const struct gen_instruction *instruction,
                  struct gen_footprint own) {
  struct gen_tokens *tokens = &scoreboard->tokens;
  scoreboard->must_drain = writes_untracked_register(instruction);
  if (gen_is_out_of_order(instruction)) {
    unsigned token = instruction->mark.token;
    tokens->reads[token] = own.reads;
    tokens->writes[token] = own.writes;
    tokens->unmasked = (tokens->unmasked & ~(1U << token)) | own.is_unmasked << token;
  } else if (instruction->opcode != GEN_SYNC && !is_branch(instruction)) {
    scoreboard->pipeline[scoreboard->issued++ % GEN_PIPELINE_DEPTH] = own;
    scoreboard->unfinished = MIN(scoreboard->unfinished + 1, GEN_PIPELINE_DEPTH);
  }
}

void gen_mark(struct gen_scoreboard *scoreboard, struct gen_instruction *instruction,
              struct gen_position position, struct gen_waits *waits) {
  struct gen_footprint own = footprint_of(instruction);
  struct gen_footprint everything = {.writes = ~(gen_register_set)0};
  struct dependencies found = {.distance = scoreboard->must_drain};
  find_in_pipeline(scoreboard, instruction, own, &found);
  find_in_tokens(&scoreboard->tokens, position.leaves_order ? everything : own, &found);
  retire(scoreboard, found);

  // With fused EUs, a masked instruction that has no lane may be dropped along with its mark,
  // although the unmasked one that it waits for did run (Wa_1407528679).
  bool waits_apart = position.may_lack_lanes && found.is_on_unmasked && !instruction->no_mask &&
                     !is_branch(instruction);
  struct gen_scoreboard_mark *mark = &instruction->mark;
  if (gen_is_out_of_order(instruction)) {
    unsigned token = 1U << choose_token(scoreboard, waits_apart ? 0 : found.results);
    *mark = token_mark(GEN_TOKEN_SET, token);
    found.results &= waits_apart ? UINT16_MAX : ~token;
  } else if (!waits_apart && is_power_of_two(found.results)) {
    *mark = token_mark(GEN_TOKEN_DESTINATION, found.results);
    found.results = 0;
  } else if (!waits_apart && !found.distance && is_power_of_two(found.sources)) {
    *mark = token_mark(GEN_TOKEN_SOURCE, found.sources);
    found.sources = 0;
  }
  waits->count = 0;
  wait_for_tokens(waits, GEN_TOKEN_DESTINATION, found.results);
  wait_for_tokens(waits, GEN_TOKEN_SOURCE, found.sources);
  if (waits_apart && found.distance) {
    mark = &(found.results ? &waits->items[0] : add_sync(waits))->mark;
  }
  mark->distance = found.distance;
  issue(scoreboard, instruction, own);
}

void gen_merge_tokens(struct gen_tokens *tokens, const struct gen_tokens *others) {
  for (unsigned token = 0; token < GEN_TOKEN_COUNT; token++) {
    tokens->reads[token] |= others->reads[token];
    tokens->writes[token] |= others->writes[token];
  }
  tokens->unmasked |= others->unmasked;
}
