#include "isa/gen/hazards.h"

#include "isa/gen/message.h"

enum { MOST_CHANNELS = 32 };

static struct gen_hazard_span span_of(unsigned start, unsigned size) {
  return size ? (struct gen_hazard_span){start, start + size} : (struct gen_hazard_span){0};
}

static struct gen_hazard_span whole_registers(struct gen_operand operand, unsigned count) {
  return span_of(operand.number * GEN_REGISTER_SIZE,
                 operand.file == GEN_FILE_GENERAL ? count * GEN_REGISTER_SIZE : 0);
}

static struct gen_hazard_span region_span(struct gen_operand operand, unsigned lane_count,
                                          const uint8_t *addresses, uint32_t lanes) {
  unsigned size = gen_types[operand.type].size;
  if (operand.file == GEN_FILE_GENERAL) {
    return span_of((operand.number * GEN_REGISTER_SIZE) + operand.offset,
                   gen_source_byte(operand, lane_count - 1) + size - operand.offset);
  }
  if (operand.file != GEN_FILE_INDIRECT || !addresses || !lanes) {
    return (struct gen_hazard_span){0};
  }
  bool is_per_row = operand.vertical_stride == GEN_STRIDE_PER_ROW;
  struct gen_hazard_span span = {.start = UINT16_MAX};
  for (; lanes; lanes &= lanes - 1) {
    unsigned lane = __builtin_ctz(lanes);
    unsigned index = operand.number + (is_per_row ? lane / operand.width : 0);
    uint16_t start;
    memcpy(&start, addresses + index * sizeof start, sizeof start);
    start +=
        operand.address_offset + gen_source_byte(operand, is_per_row ? lane % operand.width : lane);
    span.start = MIN(span.start, start);
    span.end = MAX(span.end, start + size);
  }
  return span;
}

static void trace_send(const struct gen_instruction *send, const uint8_t *addresses,
                       struct gen_hazard_footprint *footprint) {
  uint32_t descriptor = send->descriptor;
  uint32_t extended = send->extended_descriptor;
  footprint->is_computed = send->descriptor_in_register || send->extended_descriptor_in_register;
  if (addresses) {
    gen_read_descriptors(send, addresses, &descriptor, &extended);
  }
  footprint->unit = send->shared_function;
  footprint->written = whole_registers(send->destination, gen_response_length(descriptor));
  footprint->read[0] = whole_registers(send->sources[0], gen_payload_length(descriptor));
  footprint->read[1] = whole_registers(send->sources[1], gen_second_payload_length(extended));
}

// Intel's compiler puts a csel of r0 with itself before branches, for an erratum, and marks nothing
// for it. It changes no value, so nothing can race with it.
bool gen_is_idle_select(const struct gen_instruction *instruction) {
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

struct gen_hazard_footprint gen_trace_footprint(const struct gen_instruction *instruction,
                                                uint32_t offset, const uint8_t *addresses,
                                                uint32_t lanes) {
  struct gen_hazard_footprint footprint = {.offset = offset};
  if (gen_is_send(instruction)) {
    trace_send(instruction, addresses, &footprint);
    return footprint;
  }
  if (gen_is_idle_select(instruction) || gen_only_waits(instruction)) {
    return footprint;
  }
  // A branch's registers are one dword, or the two of a link.
  bool is_branch = gen_opcodes[instruction->opcode].form >= GEN_FORM_JUMP;
  unsigned count = gen_source_count(instruction);
  for (unsigned index = 0; index < count + gen_has_destination(instruction); index++) {
    struct gen_operand operand = instruction->destination;
    operand.width = MOST_CHANNELS;
    operand = index < count ? instruction->sources[index] : operand;
    unsigned lane_count = instruction->execution_size;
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

const struct gen_hazard_footprint *gen_trace_footprints(struct arena *arena,
                                                        const struct gen_code *code) {
  struct gen_hazard_footprint *footprints =
      ARENA_ARRAY(arena, struct gen_hazard_footprint, code->count);
  for (uint32_t index = 0; index < code->count; index++) {
    footprints[index] =
        gen_trace_footprint(&code->instructions[index], code->offsets[index], NULL, 0);
  }
  return footprints;
}
