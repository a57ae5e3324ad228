// The fixed sequences of enum gen_sequence, as vISA.
#include "backend/gen/visa_writer.h"

#include "backend/gen/select.h"

static void write_unmasked(struct gen_visa_writer *writer, const char *mnemonic,
                           struct machine_operand result, struct machine_operand left,
                           const struct machine_operand *right) {
  unsigned count = result.kind == GEN_PER_LANE ? writer->width : 1;
  struct gen_visa_lanes lanes = {.count = gen_bank_width(count), .is_unmasked = true};
  for (; lanes.first < count; lanes.first += lanes.count) {
    gen_visa_start(writer, "", mnemonic, lanes);
    gen_visa_operand(writer, result, lanes, true);
    gen_visa_operand(writer, left, lanes, false);
    if (right) {
      gen_visa_operand(writer, *right, lanes, false);
    }
  }
}

static void add_input(struct gen_visa_writer *writer, uint32_t value, unsigned offset,
                      unsigned size) {
  text_append_string(&writer->inputs, ".input ");
  gen_visa_name(writer, &writer->inputs, value, GEN_TYPE_UD);
  text_format(&writer->inputs, " offset=%u size=%u\n", offset, size);
  writer->input_count++;
}

// result = a word for each lane, which `words` holds side by side
static void widen(struct gen_visa_writer *writer, struct machine_operand result,
                  struct machine_operand words) {
  struct gen_visa_lanes lanes = {.count = gen_bank_width(writer->width), .is_unmasked = true};
  for (; lanes.first < writer->width; lanes.first += lanes.count) {
    gen_visa_start(writer, "", "mov", lanes);
    gen_visa_operand(writer, result, lanes, true);
    gen_visa_elements(writer, words, 2 * lanes.first, 1, false);
  }
}

static struct machine_operand new_words(struct gen_visa_writer *writer) {
  return gen_visa_temporary(writer, false, GEN_TYPE_UW,
                            MAX(writer->width / 2, GEN_DWORDS_PER_REGISTER));
}

// The three local ids follow r0, and the cross-thread payload follows them.
static void write_entry(struct gen_visa_writer *writer, const struct machine_instruction *entry) {
  unsigned id_size = MAX(2 * writer->width, GEN_REGISTER_SIZE);
  unsigned dimensions = gen_details_of(entry).number;
  for (unsigned index = 0; index < entry->result_count; index++) {
    struct machine_operand result = entry->results[index];
    if (result.kind != GEN_PER_LANE) {
      add_input(writer, result.value, GEN_REGISTER_SIZE + (3 * id_size) + (4 * result.assigned),
                4 * result.size);
      continue;
    }
    struct machine_operand words = new_words(writer);
    add_input(writer, words.value, GEN_REGISTER_SIZE + (__builtin_ctz(dimensions) * id_size),
              id_size);
    dimensions &= dimensions - 1;
    widen(writer, result, words);
  }
}

static void write_lane_multiples(struct gen_visa_writer *writer, struct machine_operand result,
                                 uint32_t factor) {
  struct machine_operand words = new_words(writer);
  struct gen_visa_lanes eight = {.count = 8, .is_unmasked = true};
  for (unsigned lane = 0; lane < writer->width; lane += 8) {
    gen_visa_start(writer, "", lane ? "add" : "mov", eight);
    gen_visa_elements(writer, words, 2 * lane, 1, true);
    if (lane) {
      gen_visa_elements(writer, words, 0, 1, false);
      text_format(&writer->body, " 0x%x:uw", lane);
    } else {
      text_append_string(&writer->body, " 0x76543210:v");
    }
  }
  widen(writer, result, words);
  if (factor != 1) {
    struct machine_operand scale = gen_immediate(GEN_TYPE_D, factor);
    write_unmasked(writer, "mul", result, result, &scale);
  }
}

// Private memory starts the thread's scratch space, whose address is in r0.5 from bit 10 on.
static void write_private_base(struct gen_visa_writer *writer, struct machine_operand result) {
  struct machine_operand base = gen_visa_temporary(writer, false, GEN_TYPE_UD, 1);
  struct machine_operand mask = gen_immediate(GEN_TYPE_UD, ~(uint32_t)low_bits(10));
  write_lane_multiples(writer, result, writer->private_stride);
  write_unmasked(writer, "and", base, gen_dword_of((struct machine_operand){.kind = GEN_HEADER}, 5),
                 &mask);
  write_unmasked(writer, "add", result, result, &base);
}

// Whether `count` lanes are all past the array's end, or else all within it and in a legal region.
static bool is_one_move(const unsigned *indices, unsigned count, unsigned length) {
  unsigned stride = indices[1] - indices[0];
  bool is_outside = true;
  bool is_regular =
      (stride <= 2 || stride == 4) && indices[count - 1] < length &&
      (indices[count - 1] / GEN_DWORDS_PER_REGISTER) - (indices[0] / GEN_DWORDS_PER_REGISTER) < 2;
  for (unsigned lane = 0; lane < count; lane++) {
    is_outside &= indices[lane] >= length;
    is_regular &= indices[lane] == indices[0] + (lane * stride);
  }
  return is_outside || is_regular;
}

static void write_region(struct gen_visa_writer *writer,
                         const struct machine_instruction *instruction) {
  struct ir_region region = gen_details_of(instruction).region;
  unsigned length = instruction->sources[0].size * writer->width;
  unsigned indices[GEN_BANK_WIDTH] = {0};
  for (unsigned lane = 0; lane < gen_bank_width(writer->width); lane++) {
    indices[lane] = ir_region_element(region, lane);
  }
  for (unsigned first = 0, count = 0; first < gen_bank_width(writer->width); first += count) {
    count = first ? first & -first : gen_bank_width(writer->width);
    while (count > 1 && !is_one_move(indices + first, count, length)) {
      count /= 2;
    }
    gen_visa_start(writer, "", "mov", (struct gen_visa_lanes){.count = count, .is_unmasked = true});
    gen_visa_elements(writer, instruction->results[0], 4 * first, 1, true);
    if (indices[first] >= length) {
      text_append_string(&writer->body, " 0x0:d");
    } else {
      gen_visa_elements(writer, instruction->sources[0], 4 * indices[first],
                        count > 1 ? indices[first + 1] - indices[first] : 0, false);
    }
  }
}

static void write_gather(struct gen_visa_writer *writer,
                         const struct machine_instruction *instruction) {
  bool is_uniform = gen_details_of(instruction).is_uniform;
  unsigned count = is_uniform ? 1 : writer->width;
  struct gen_visa_lanes lanes = {.count = gen_bank_width(count), .is_unmasked = is_uniform};
  struct machine_operand array = instruction->sources[0];
  struct machine_operand offsets = instruction->sources[1];
  for (; lanes.first < count; lanes.first += lanes.count) {
    uint32_t address = writer->address_sizes.count;
    if (offsets.kind != GEN_IMMEDIATE) {
      VECTOR_PUSH(&writer->context->arena, &writer->address_sizes, lanes.count);
      gen_visa_start(writer, "", "addr_add", lanes);
      text_format(&writer->body, " A%u(0)<1> &", address);
      gen_visa_name(writer, &writer->body, array.value, GEN_TYPE_UD);
      gen_visa_operand(writer, offsets, lanes, false);
    }
    gen_visa_start(writer, "", "mov", lanes);
    gen_visa_operand(writer, instruction->results[0], lanes, true);
    if (offsets.kind == GEN_IMMEDIATE) {
      gen_visa_elements(writer, array, offsets.immediate, 0, false);
    } else {
      text_format(&writer->body, " r[A%u(0),0]<%s1,0>:d", address, is_uniform ? "0;" : "");
    }
  }
}

void gen_visa_write_sequence(struct gen_visa_writer *writer,
                             const struct machine_instruction *instruction) {
  struct gen_details details = gen_details_of(instruction);
  struct text *body = &writer->body;
  unsigned sequence = gen_opcode_of(instruction);
  switch (sequence) {
  case GEN_SEQUENCE_ENTER:
    write_entry(writer, instruction);
    break;
  case GEN_SEQUENCE_SET_FLOAT_MODE:
    gen_visa_start(writer, "", "or", gen_visa_once);
    text_format(body, " %%cr0(0,0)<1> %%cr0(0,0)<0;1,0> 0x%x:ud",
                GEN_CONTROL_HALF_DENORMALS | GEN_CONTROL_FLOAT_DENORMALS |
                    GEN_CONTROL_DOUBLE_DENORMALS);
    break;
  case GEN_SEQUENCE_END:
    gen_visa_start(writer, "", "ret", (struct gen_visa_lanes){.count = 1});
    break;
  case GEN_SEQUENCE_CONSTANT:
    gen_visa_start(writer, "", "mov", gen_visa_once);
    gen_visa_operand(writer, instruction->results[0], gen_visa_once, true);
    text_format(body, " 0x%llx:uq", (unsigned long long)details.number);
    break;
  case GEN_SEQUENCE_OBJECT_ADDRESS:
    context_fail(writer->context, instruction->location,
                 "kernel '%s' needs the address of '%s', but vISA output has no "
                 "program-scope data or printf, only loads from one known table of up to 8 KiB",
                 writer->source->name, details.object->name);
  case GEN_SEQUENCE_LANE_ID:
    write_lane_multiples(writer, instruction->results[0], details.number);
    break;
  case GEN_SEQUENCE_PRIVATE_BASE:
    write_private_base(writer, instruction->results[0]);
    break;
  case GEN_SEQUENCE_KEEP_ORDER:
    text_append_string(body, "\n    fence_sw");
    break;
  case GEN_SEQUENCE_FENCE:
    text_append_string(body, details.number & IR_FENCE_IMAGE
                                 ? "\n    fence_global.ER\n    sampler_cache_flush"
                                 : "\n    fence_global.E");
    break;
  case GEN_SEQUENCE_BARRIER:
    text_append_string(body, "\n    barrier");
    break;
  case GEN_SEQUENCE_REGION:
    write_region(writer, instruction);
    break;
  case GEN_SEQUENCE_GATHER:
    write_gather(writer, instruction);
    break;
  default:
    context_fail_internal(writer->context, "vISA has no form for sequence %u", sequence);
  }
}
