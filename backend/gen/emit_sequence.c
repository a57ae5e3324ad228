// The fixed sequences of enum gen_sequence.
#include "backend/debug.h"
#include "backend/gen/emit.h"

enum {
  TEMPORARY = GEN_TEMPORARY_REGISTER * GEN_REGISTER_SIZE,
  HEADER_BARRIER_DWORD = 2,
  HEADER_SCRATCH_DWORD = 5,
};

static const uint32_t scratch_address_mask = 0xfffffc00;

static struct gen_operand architecture_register(enum gen_architecture_register number,
                                                enum gen_type type) {
  return (struct gen_operand){.type = type, .number = number, .width = 1};
}

static struct gen_operand header_dword(unsigned index) {
  return gen_register_region(4 * index, GEN_TYPE_UD, 0, 1);
}

// The hardware does not track writes to cr0 and n0, so the thread must yield until they land.
static void write_switching(struct gen_emitter *emitter, struct gen_instruction instruction) {
  if (!gen_has_software_scoreboard(emitter->target)) {
    instruction.thread_control = GEN_THREAD_SWITCH;
  }
  gen_write(emitter, instruction);
}

static bool uses_local_memory(const struct object_kernel *kernel) {
  bool is_used = kernel->local_size;
  VECTOR_EACH (argument, &kernel->arguments) {
    is_used |= argument->kind == OBJECT_ARGUMENT_LOCAL;
  }
  return is_used;
}

static void start_gen7_thread(struct gen_emitter *emitter) {
  if (emitter->function->uses_lane_mask) {
    gen_write_active_lanes(emitter);
    if (emitter->kernel->debug) {
      emitter->kernel->debug->tables.frame.has_lanes_in_flag = true;
    }
  }
  if (emitter->target->generation == 75 && (uses_local_memory(&emitter->kernel->description) ||
                                            emitter->function->source->module->awaits_checks)) {
    // Haswell finds the work-group's local memory through sr0.1, but delivers it in r0.0.
    struct gen_operand state = architecture_register(GEN_ARF_STATE, GEN_TYPE_UD);
    state.offset = 4;
    gen_write(emitter,
              gen_unmasked(GEN_SHR, 1, state, header_dword(0), gen_literal(GEN_TYPE_UD, 16)));
  }
}

// Local ids arrive as words, from r1 on. On Gen7, those that are asked for end the payload, as
// dwords.
static void write_entry(struct gen_emitter *emitter, const struct machine_instruction *entry) {
  bool is_gen7 = gen_is_gen7(emitter->target);
  unsigned next = emitter->frame.local_ids_offset;
  if (is_gen7) {
    start_gen7_thread(emitter);
  }
  unsigned width = emitter->frame.width;
  unsigned count = gen_bank_width(width);
  unsigned dimensions = gen_details_of(entry).number;
  for (unsigned index = 0; index < entry->result_count; index++) {
    if (entry->results[index].kind != GEN_PER_LANE) {
      continue;
    }
    unsigned start =
        GEN_REGISTER_SIZE +
        (is_gen7 ? next : __builtin_ctz(dimensions) * MAX(2 * width, GEN_REGISTER_SIZE));
    next += 4 * width;
    dimensions &= dimensions - 1;
    for (unsigned lane = 0; lane < width; lane += count) {
      gen_write(emitter, gen_unmasked_move(
                             count, gen_locate(emitter, entry->results[index], lane, count),
                             gen_register_region(start + (2 * lane),
                                                 is_gen7 ? GEN_TYPE_UD : GEN_TYPE_UW, 1, count)));
    }
  }
}

// result = the lane's number times `factor`
static void write_lane_multiples(struct gen_emitter *emitter, struct machine_operand result,
                                 uint32_t factor) {
  unsigned count = gen_bank_width(emitter->frame.width);
  struct gen_operand numbers = gen_register_region(TEMPORARY, GEN_TYPE_W, 1, count);
  for (unsigned lane = 0; lane < count; lane += 8) {
    gen_write(emitter,
              gen_unmasked_move(8, gen_register_region(TEMPORARY + (2 * lane), GEN_TYPE_UW, 1, 8),
                                gen_literal(GEN_TYPE_UV, lane ? 0xfedcba98 : 0x76543210)));
  }
  struct gen_operand first = gen_locate(emitter, result, 0, count);
  if (factor <= UINT16_MAX) {
    gen_write(emitter,
              gen_unmasked(GEN_MUL, count, first, numbers, gen_literal(GEN_TYPE_UW, factor)));
  } else if (!gen_multiplies_dwords(emitter->target)) {
    unsigned shift = __builtin_ctz(factor);
    REQUIRE(emitter->context, factor >> shift <= UINT16_MAX);
    gen_write(emitter, gen_unmasked(GEN_MUL, count, first, numbers,
                                    gen_literal(GEN_TYPE_UW, factor >> shift)));
    gen_write(emitter, gen_unmasked(GEN_SHL, count, first, first, gen_literal(GEN_TYPE_D, shift)));
  } else {
    gen_write(emitter, gen_unmasked_move(count, first, numbers));
    gen_write(emitter, gen_unmasked(GEN_MUL, count, first, first, gen_literal(GEN_TYPE_D, factor)));
  }
  if (count < emitter->frame.width) {
    gen_write(emitter, gen_unmasked(GEN_ADD, count, gen_locate(emitter, result, count, count),
                                    first, gen_literal(GEN_TYPE_D, count * factor)));
  }
}

// Haswell's number is a slice and a place within that, which is less than 128.
void gen_write_thread_multiple(struct gen_emitter *emitter, unsigned result_byte, uint32_t factor) {
  struct gen_operand result = gen_register_region(result_byte, GEN_TYPE_UD, 0, 1);
  struct gen_operand number = gen_register_region(result_byte + 4, GEN_TYPE_UD, 0, 1);
  gen_write(emitter, gen_unmasked(GEN_AND, 1, number, header_dword(HEADER_SCRATCH_DWORD),
                                  gen_literal(GEN_TYPE_UD, 0x1ff)));
  if (emitter->target->generation == 75) {
    gen_write(emitter, gen_unmasked(GEN_SHR, 1, result, number, gen_literal(GEN_TYPE_UD, 7)));
    gen_write(emitter, gen_unmasked(GEN_SHL, 1, number, number, gen_literal(GEN_TYPE_UD, 2)));
    gen_write(emitter, gen_unmasked(GEN_OR, 1, number, number, result));
    gen_write(emitter, gen_unmasked(GEN_AND, 1, number, number, gen_literal(GEN_TYPE_UD, 0x1ff)));
  }
  number.type = GEN_TYPE_UW;
  result.type = GEN_TYPE_D;
  gen_write(emitter, gen_unmasked_move(1, result, gen_literal(GEN_TYPE_UD, factor)));
  gen_write(emitter, gen_unmasked(GEN_MUL, 1, result, result, number));
}

static void write_private_base(struct gen_emitter *emitter, struct machine_operand result) {
  unsigned count = gen_bank_width(emitter->frame.width);
  struct gen_operand base = gen_register_region(TEMPORARY, GEN_TYPE_UD, 0, 1);
  write_lane_multiples(emitter, result, emitter->frame.private_stride);
  if (gen_is_gen7(emitter->target)) {
    gen_write_thread_multiple(emitter, TEMPORARY, emitter->frame.stack_size);
  } else {
    gen_write(emitter, gen_unmasked(GEN_AND, 1, base, header_dword(HEADER_SCRATCH_DWORD),
                                    gen_literal(GEN_TYPE_UD, scratch_address_mask)));
  }
  if (emitter->frame.private_offset) {
    gen_write(emitter, gen_unmasked(GEN_ADD, 1, base, base,
                                    gen_literal(GEN_TYPE_UD, emitter->frame.private_offset)));
  }
  base.type = GEN_TYPE_D;
  for (unsigned lane = 0; lane < emitter->frame.width; lane += count) {
    struct gen_operand lanes = gen_locate(emitter, result, lane, count);
    gen_write(emitter, gen_unmasked(GEN_ADD, count, lanes, lanes, base));
  }
}

// Reading the response is what waits for the fence.
static void write_awaited(struct gen_emitter *emitter, struct gen_message message) {
  message.has_header = message.has_result = true;
  gen_write_unmasked_send(emitter, &message, 0, GEN_TEMPORARY_REGISTER);
  gen_write(emitter, gen_unmasked_move(8, architecture_register(GEN_ARF_NULL, GEN_TYPE_UD),
                                       gen_register_region(TEMPORARY, GEN_TYPE_UD, 1, 8)));
}

// The sampler has a cache of its own, which sees no writes.
static void write_fence(struct gen_emitter *emitter, unsigned fenced) {
  bool covers_images = fenced & IR_FENCE_IMAGE && !gen_is_gen7(emitter->target);
  if (fenced & IR_FENCE_IMAGE && emitter->target->generation == 70) {
    write_awaited(emitter, (struct gen_message){GEN_MESSAGE_FENCE, .is_render_cache = true});
  }
  if (fenced & IR_FENCE_LOCAL) {
    write_awaited(emitter, (struct gen_message){GEN_MESSAGE_FENCE, .surface = GEN_SURFACE_LOCAL});
  }
  if (fenced & ~IR_FENCE_LOCAL) {
    write_awaited(emitter,
                  (struct gen_message){GEN_MESSAGE_FENCE,
                                       .fence_flushes = covers_images ? GEN_FLUSH_DATA : 0});
  }
  if (covers_images) {
    write_awaited(emitter, (struct gen_message){.kind = GEN_MESSAGE_SAMPLER_FLUSH});
  }
}

static void write_barrier(struct gen_emitter *emitter) {
  struct gen_operand notification = architecture_register(GEN_ARF_NOTIFICATION, GEN_TYPE_UD);
  uint32_t barrier_id_mask = gen_is_gen7(emitter->target)        ? 0x0f000000
                             : emitter->target->generation < 110 ? 0x8f000000
                                                                 : 0x7f000000;
  struct gen_instruction wait = {GEN_WAIT, 1, .no_mask = true, .sources = {notification}};
  gen_write(emitter, gen_unmasked(GEN_AND, 8, gen_register_region(TEMPORARY, GEN_TYPE_UD, 1, 8),
                                  header_dword(HEADER_BARRIER_DWORD),
                                  gen_literal(GEN_TYPE_UD, barrier_id_mask)));
  if (gen_has_software_scoreboard(emitter->target)) {
    wait =
        (struct gen_instruction){GEN_SYNC, 1, .no_mask = true, .sync_function = GEN_SYNC_BARRIER};
  } else if (!gen_is_gen7(emitter->target)) {
    // On Gen9, Intel's compiler clears the count before each gateway message, for an erratum.
    write_switching(emitter, gen_unmasked_move(1, notification, gen_literal(GEN_TYPE_UD, 0)));
  }
  gen_write_unmasked_send(emitter, &(struct gen_message){.kind = GEN_MESSAGE_BARRIER},
                          GEN_TEMPORARY_REGISTER, 0);
  gen_write(emitter, wait);
}

// Looks for one legal source that gives `move`'s lanes, from `first` on, what the region asks for.
static bool find_region(const struct gen_emitter *emitter,
                        const struct machine_instruction *instruction, unsigned first,
                        struct gen_instruction *move) {
  struct ir_region region = gen_details_of(instruction).region;
  unsigned length = instruction->sources[0].size * emitter->frame.width;
  unsigned count = move->execution_size;
  unsigned past_the_end = 0;
  for (unsigned index = 0; index < count; index++) {
    past_the_end += ir_region_element(region, first + index) >= length;
  }
  if (past_the_end) {
    move->sources[0] = gen_literal(GEN_TYPE_D, 0);
    return past_the_end == count;
  }
  unsigned start = ir_region_element(region, first);
  unsigned byte =
      gen_unit_byte(emitter, GEN_PER_LANE, instruction->sources[0].assigned, 0) + (4 * start);
  for (unsigned width = MIN(count, 8); width; width /= 2) {
    unsigned stride = width > 1 ? ir_region_element(region, first + 1) - start : 0;
    unsigned vertical =
        width < count ? ir_region_element(region, first + width) - start : width * stride;
    struct gen_operand *source = &move->sources[0];
    *source = (struct gen_operand){GEN_FILE_GENERAL,         GEN_TYPE_D, byte / GEN_REGISTER_SIZE,
                                   byte % GEN_REGISTER_SIZE, vertical,   width,
                                   .stride = stride};
    bool matches =
        stride <= 4 && vertical <= 32 && !(stride & (stride - 1)) && !(vertical & (vertical - 1));
    for (unsigned index = 0; index < count && matches; index++) {
      matches = gen_source_byte(*source, index) - source->offset ==
                4 * (ir_region_element(region, first + index) - start);
    }
    if (matches && !gen_broken_rule(emitter->target, move)) {
      return true;
    }
  }
  return false;
}

// One move where the region is legal; otherwise each move takes as many lanes as it can.
static void write_region(struct gen_emitter *emitter,
                         const struct machine_instruction *instruction) {
  for (unsigned first = 0; first < emitter->frame.width;) {
    struct gen_instruction move;
    unsigned count = 2 * (first ? first & -first : emitter->frame.width);
    do {
      count /= 2;
      move = gen_unmasked_move(count, gen_locate(emitter, instruction->results[0], first, count),
                               (struct gen_operand){0});
    } while (!find_region(emitter, instruction, first, &move) && count > 1);
    gen_write(emitter, move);
    first += count;
  }
}

// With two banks, the upper half of the array is in the second. Returns offsets that allow for it.
static struct gen_operand span_banks(struct gen_emitter *emitter, unsigned count,
                                     struct gen_operand offsets) {
  enum { BANK_BYTES = 4 * GEN_BANK_WIDTH };
  struct gen_operand moved = gen_register_region(TEMPORARY, GEN_TYPE_UW, 1, count);
  const struct {
    enum gen_opcode opcode;
    struct gen_operand left, right;
  } steps[] = {
      {GEN_AND, offsets, gen_literal(GEN_TYPE_UW, BANK_BYTES)},
      {GEN_MUL, moved, gen_literal(GEN_TYPE_UW, emitter->frame.bank_units - 1)},
      {GEN_ADD, moved, offsets},
  };
  for (size_t index = 0; index < ARRAY_LENGTH(steps); index++) {
    gen_write(emitter, gen_unmasked(steps[index].opcode, count, moved, steps[index].left,
                                    steps[index].right));
  }
  return moved;
}

static void write_gather(struct gen_emitter *emitter,
                         const struct machine_instruction *instruction) {
  bool is_uniform = gen_details_of(instruction).is_uniform;
  unsigned lanes = is_uniform ? 1 : emitter->frame.width;
  unsigned count = MIN(lanes, gen_is_gen7(emitter->target) ? 8 : GEN_BANK_WIDTH); // as a0 has
  struct machine_operand array = instruction->sources[0];
  for (unsigned lane = 0; lane < lanes; lane += count) {
    struct gen_instruction step = {GEN_ADD, count, lane, .no_mask = is_uniform};
    struct gen_operand offsets = gen_locate(emitter, instruction->sources[1], lane, count);
    struct gen_operand source = {GEN_FILE_INDIRECT, GEN_TYPE_D,
                                 .vertical_stride = is_uniform ? 0 : GEN_STRIDE_PER_ROW,
                                 .width = 1};
    if (offsets.file == GEN_FILE_IMMEDIATE) {
      source = gen_locate(emitter, array, offsets.immediate / 4, 1);
    } else {
      step.destination = gen_as_destination(architecture_register(GEN_ARF_ADDRESS, GEN_TYPE_UW));
      step.sources[0] =
          emitter->frame.width > GEN_BANK_WIDTH ? span_banks(emitter, count, offsets) : offsets;
      step.sources[1] =
          gen_literal(GEN_TYPE_UW, gen_unit_byte(emitter, GEN_PER_LANE, array.assigned, 0));
      if (!is_uniform && emitter->target->generation >= 110) {
        // The addresses of inactive lanes are followed too.
        gen_write(emitter, gen_unmasked_move(count, step.destination, gen_literal(GEN_TYPE_UW, 0)));
      }
      gen_write(emitter, step);
    }
    gen_write(emitter, (struct gen_instruction){GEN_MOV, count, lane, .no_mask = is_uniform,
                                                .destination = gen_as_destination(gen_locate(
                                                    emitter, instruction->results[0], lane, count)),
                                                .sources = {source}});
  }
}

void gen_write_thread_switch(struct gen_emitter *emitter) {
  if (gen_has_software_scoreboard(emitter->target)) {
    emitter->scoreboard.must_drain = true; // for the return address
  } else if (!gen_is_gen7(emitter->target)) {
    write_switching(emitter, gen_unmasked_move(1, architecture_register(GEN_ARF_NULL, GEN_TYPE_UD),
                                               gen_literal(GEN_TYPE_UD, 0)));
  }
}

// If there is an `object`, its address takes the place of the bits.
static void write_constant(struct gen_emitter *emitter, struct machine_operand result,
                           uint64_t bits, const struct ir_object *object) {
  bool is_split = emitter->target->lacks_64_bit_integers;
  enum gen_type type = is_split ? GEN_TYPE_UD : GEN_TYPE_UQ;
  unsigned size = gen_types[type].size;
  for (unsigned byte = 0; byte < sizeof bits; byte += size) {
    struct gen_operand place = gen_locate(emitter, result, 0, 1);
    place.type = type;
    place.offset += byte;
    struct gen_instruction move =
        gen_unmasked_move(1, place, gen_literal(type, bits >> (8 * byte) & low_bits(8 * size)));
    if (!object) {
      gen_write(emitter, move);
      continue;
    }
    gen_write_native(emitter, move);
    enum object_relocation_kind half =
        byte ? OBJECT_RELOCATION_ABSOLUTE_HIGH : OBJECT_RELOCATION_ABSOLUTE_LOW;
    VECTOR_PUSH(&emitter->context->arena, &emitter->kernel->relocations,
                (struct backend_relocation){is_split ? half : OBJECT_RELOCATION_ABSOLUTE_64,
                                            emitter->kernel->code.length - size, .object = object});
  }
}

// A vector immediate goes only with words.
static void write_ramp(struct gen_emitter *emitter, const struct machine_instruction *instruction) {
  struct gen_operand steps = gen_register_region(TEMPORARY, GEN_TYPE_UW, 1, 4);
  gen_write(emitter, gen_unmasked_move(4, steps, gen_literal(GEN_TYPE_UV, 0xc840)));
  gen_write(emitter, gen_unmasked(GEN_ADD, 4, gen_locate(emitter, instruction->results[0], 0, 1),
                                  gen_locate(emitter, instruction->sources[0], 0, 1), steps));
}

static void write_return(struct gen_emitter *emitter) {
  struct gen_operand address = gen_return_address(emitter);
  if (gen_is_gen7(emitter->target)) {
    address = gen_register_region(gen_unit_byte(emitter, GEN_UNIFORM, 0, 0), GEN_TYPE_UD, 0, 1);
    gen_write(emitter, gen_unmasked_move(1, gen_instruction_pointer(), address));
  } else {
    gen_write(emitter,
              (struct gen_instruction){GEN_RET, emitter->frame.width, .sources = {address}});
  }
}

static void write_end(struct gen_emitter *emitter) {
  if (emitter->target->generation == 90) {
    gen_await_flags(emitter);
  } else if (emitter->target->generation == 120) {
    // A thread must leave the accumulator clear (Wa_14010017096).
    gen_write(emitter, gen_unmasked_move(16, architecture_register(GEN_ARF_ACCUMULATOR, GEN_TYPE_F),
                                         gen_literal(GEN_TYPE_F, 0)));
  }
  // This comes last, so that on Gen12 the send waits for the whole pipeline (Wa_14013672992).
  gen_write(emitter, gen_unmasked_move(8, gen_register_region(TEMPORARY, GEN_TYPE_UD, 1, 8),
                                       gen_register_region(0, GEN_TYPE_UD, 1, 8)));
  gen_write_unmasked_send(emitter, &(struct gen_message){.kind = GEN_MESSAGE_END_OF_THREAD},
                          GEN_TEMPORARY_REGISTER, 0);
}

void gen_write_sequence(struct gen_emitter *emitter,
                        const struct machine_instruction *instruction) {
  struct gen_details details = gen_details_of(instruction);
  switch ((enum gen_sequence)gen_opcode_of(instruction)) {
  case GEN_SEQUENCE_ENTER:
    write_entry(emitter, instruction);
    break;
  case GEN_SEQUENCE_ENTER_CALLEE:
    gen_write_thread_switch(emitter);
    break;
  case GEN_SEQUENCE_RETURN:
    write_return(emitter);
    break;
  case GEN_SEQUENCE_SET_FLOAT_MODE: {
    // A thread starts out rounding to nearest even, but flushing denormals.
    struct gen_operand control = architecture_register(GEN_ARF_CONTROL, GEN_TYPE_UD);
    write_switching(emitter,
                    gen_unmasked(GEN_OR, 1, control, control,
                                 gen_literal(GEN_TYPE_UW, GEN_CONTROL_HALF_DENORMALS |
                                                              GEN_CONTROL_FLOAT_DENORMALS |
                                                              GEN_CONTROL_DOUBLE_DENORMALS)));
    break;
  }
  case GEN_SEQUENCE_END:
    write_end(emitter);
    break;
  case GEN_SEQUENCE_CONSTANT:
    write_constant(emitter, instruction->results[0], details.number, NULL);
    break;
  case GEN_SEQUENCE_OBJECT_ADDRESS:
    write_constant(emitter, instruction->results[0], 0, details.object);
    break;
  case GEN_SEQUENCE_LANE_ID:
    write_lane_multiples(emitter, instruction->results[0], details.number);
    break;
  case GEN_SEQUENCE_PRIVATE_BASE:
    write_private_base(emitter, instruction->results[0]);
    break;
  case GEN_SEQUENCE_RAMP:
    write_ramp(emitter, instruction);
    break;
  case GEN_SEQUENCE_KEEP_ORDER:
    break;
  case GEN_SEQUENCE_FENCE:
    write_fence(emitter, gen_details_of(instruction).number);
    break;
  case GEN_SEQUENCE_BARRIER:
    write_barrier(emitter);
    break;
  case GEN_SEQUENCE_REGION:
    write_region(emitter, instruction);
    break;
  case GEN_SEQUENCE_GATHER:
    write_gather(emitter, instruction);
    break;
  case GEN_SEQUENCE_OFFSET:
  case GEN_SEQUENCE_HIGH_PRODUCT:
  case GEN_SEQUENCE_LOW_PRODUCT:
    gen_write_in_halves(emitter, instruction);
    break;
  }
}
