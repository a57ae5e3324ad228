// Keeps a clock along the listing, with the latencies of LLVM's model of RDNA3.
#include "backend/amdgpu/delays.h"

#include "support/bits.h"

enum { SKIP_SHIFT = 4, SECOND_SHIFT = 7, FARTHEST_SKIP = 5 };

static const struct {
  uint8_t latency;
  uint8_t first_id; // of a dependence on the last instruction
  uint8_t reach;
} pipelines[AMDGPU_PIPELINE_COUNT] = {
    [AMDGPU_SCALAR_PIPELINE] = {.latency = 2, .first_id = 9, .reach = 1},
    [AMDGPU_VECTOR_PIPELINE] = {.latency = 5, .first_id = 1, .reach = 4},
    [AMDGPU_TRANSCENDENTAL_PIPELINE] = {.latency = 10, .first_id = 5, .reach = 3},
};

// The id of the dependence that ends last, or 0. The clock goes on to its end.
static unsigned wait_for_sources(struct amdgpu_delays *delays,
                                 const struct amdgpu_instruction *instruction, unsigned id) {
  for (unsigned index = 0; index < AMDGPU_SOURCE_COUNT; index++) {
    struct amdgpu_operand source = instruction->sources[index];
    for (unsigned code = source.code; code < source.code + source.size; code++) {
      const struct amdgpu_write *write = &delays->writes[code];
      uint32_t age = delays->counts[write->pipeline] - write->number;
      if (write->ready > delays->now && age < pipelines[write->pipeline].reach) {
        delays->now = write->ready;
        id = pipelines[write->pipeline].first_id + age;
      }
    }
  }
  return id;
}

static void announce(struct amdgpu_delays *delays, const struct target *target, unsigned id,
                     struct text *code) {
  uint32_t words[AMDGPU_LONGEST_INSTRUCTION];
  if (delays->open_end && delays->open_count <= FARTHEST_SKIP) {
    char *place = code->bytes + delays->open_end - sizeof *words;
    memcpy(words, place, sizeof *words);
    words[0] |= delays->open_count << SKIP_SHIFT | id << SECOND_SHIFT;
    memcpy(place, words, sizeof *words);
    delays->open_end = 0;
    return;
  }
  amdgpu_encode(target,
                &(struct amdgpu_instruction){
                    .opcode = AMDGPU_S_DELAY_ALU, .format = AMDGPU_SOPP, .immediate = (int32_t)id},
                words);
  text_append(code, words, sizeof *words);
  delays->open_end = code->length;
  delays->open_count = 0;
}

static void record(struct amdgpu_delays *delays, struct amdgpu_operand operand,
                   struct amdgpu_write write) {
  for (unsigned index = 0; index < operand.size; index++) {
    delays->writes[operand.code + index] = write;
  }
}

void amdgpu_announce_delay(struct amdgpu_delays *delays, const struct target *target,
                           const struct amdgpu_instruction *instruction, struct text *code) {
  bool is_vector = amdgpu_is_vector_alu(instruction->format);
  struct amdgpu_instruction halves[2];
  bool is_dual = instruction->format == AMDGPU_VOPD;
  if (is_dual) {
    amdgpu_split_dual(instruction, halves);
  }
  if (is_vector) {
    unsigned id = wait_for_sources(delays, instruction,
                                   is_dual ? wait_for_sources(delays, &halves[1], 0) : 0);
    if (id) {
      announce(delays, target, id, code);
    }
  }
  if (is_vector || amdgpu_is_scalar_alu(instruction->format)) {
    enum amdgpu_pipeline pipeline = !is_vector ? AMDGPU_SCALAR_PIPELINE
                                    : amdgpu_has(instruction->opcode, AMDGPU_TRANSCENDENTAL)
                                        ? AMDGPU_TRANSCENDENTAL_PIPELINE
                                        : AMDGPU_VECTOR_PIPELINE;
    struct amdgpu_write write = {.ready = delays->now + pipelines[pipeline].latency,
                                 .number = ++delays->counts[pipeline],
                                 .pipeline = pipeline};
    record(delays, instruction->destination, write);
    record(delays, is_dual ? halves[1].destination : instruction->carry, write);
  }
  delays->now++;
  delays->open_count++;
}
