// Sends, and what they need around them: headers, and on Gen7 joined payloads and descriptors that
// are known only at run time.
#include "backend/gen/emit.h"

enum { TEMPORARY = GEN_TEMPORARY_REGISTER * GEN_REGISTER_SIZE, TYPED_HEADER_MASK_DWORD = 7 };

static struct gen_operand payload_register(unsigned number) {
  return (struct gen_operand){GEN_FILE_GENERAL, .number = number, .stride = 1};
}

static void copy_registers(struct gen_emitter *emitter, unsigned to, unsigned from,
                           unsigned count) {
  unsigned dwords = count * GEN_DWORDS_PER_REGISTER;
  if (to != from) {
    gen_write(emitter,
              gen_unmasked_move(
                  dwords, gen_register_region(to * GEN_REGISTER_SIZE, GEN_TYPE_UD, 1, dwords),
                  gen_register_region(from * GEN_REGISTER_SIZE, GEN_TYPE_UD, 1, dwords)));
  }
}

static struct gen_instruction prepare_unmasked_send(struct gen_emitter *emitter,
                                                    const struct gen_message *message,
                                                    unsigned header, unsigned data) {
  struct gen_message_lengths lengths = gen_message_lengths(message);
  struct gen_instruction send = {.execution_size = lengths.data + lengths.response > 1 ? 16 : 8,
                                 .no_mask = true,
                                 .destination = {.stride = 1},
                                 .sources = {payload_register(header)}};
  if (lengths.data && gen_is_gen7(emitter->target)) {
    copy_registers(emitter, GEN7_STAGING_REGISTER, header, 1);
    copy_registers(emitter, GEN7_STAGING_REGISTER + 1, data, lengths.data);
    send.sources[0] = payload_register(GEN7_STAGING_REGISTER);
  } else if (lengths.data) {
    send.sources[1] = payload_register(data);
  } else if (lengths.response) {
    send.destination = payload_register(data);
  }
  gen_encode_message(emitter->target, message, &send);
  return send;
}

void gen_write_unmasked_send(struct gen_emitter *emitter, const struct gen_message *message,
                             unsigned header, unsigned data) {
  gen_write(emitter, prepare_unmasked_send(emitter, message, header, data));
}

static struct gen_operand address_register(enum gen_type type) {
  return (struct gen_operand){.type = type, .number = GEN_ARF_ADDRESS, .width = 1};
}

static void write_to_surface(struct gen_emitter *emitter, struct gen_instruction send,
                             struct gen_operand surface) {
  surface.type = GEN_TYPE_UB;
  gen_write(emitter, gen_unmasked(GEN_OR, 1, address_register(GEN_TYPE_UD), surface,
                                  gen_literal(GEN_TYPE_UD, send.descriptor & ~0xffU)));
  send.descriptor = 0;
  send.descriptor_in_register = true;
  gen_write(emitter, send);
}

// Each round serves the lanes that have the surface of the first one that is left.
static void write_to_each_surface(struct gen_emitter *emitter, struct gen_instruction send,
                                  struct machine_operand surfaces) {
  enum { ROUND_FLAG = GEN_LANE_MASK_FLAG + 1 };
  struct gen_operand left = gen_register_region(TEMPORARY, GEN_TYPE_UD, 0, 1);
  struct gen_operand left_word = gen_register_region(TEMPORARY, GEN_TYPE_UW, 0, 1);
  struct gen_operand first = gen_register_region(TEMPORARY + 4, GEN_TYPE_UD, 0, 1);
  struct gen_operand first_word = gen_register_region(TEMPORARY + 4, GEN_TYPE_UW, 0, 1);
  struct gen_operand round = gen_flag_operand(ROUND_FLAG);
  struct gen_operand start = gen_locate(emitter, surfaces, 0, 1);
  gen_write(emitter, gen_unmasked_move(1, left, gen_flag_operand(GEN_LANE_MASK_FLAG)));
  size_t loop = emitter->kernel->code.length;
  gen_write(emitter, gen_unmasked(GEN_FBL, 1, first, left, (struct gen_operand){0}));
  gen_write(emitter, gen_unmasked(GEN_SHL, 1, first, first, gen_literal(GEN_TYPE_UD, 2)));
  gen_write(emitter, gen_unmasked(GEN_ADD, 1, address_register(GEN_TYPE_UW), first_word,
                                  gen_literal(GEN_TYPE_UW, start.number * GEN_REGISTER_SIZE)));
  gen_write(emitter,
            gen_unmasked_move(1, first,
                              (struct gen_operand){GEN_FILE_INDIRECT, GEN_TYPE_UD, .width = 1}));
  for (unsigned lane = 0; lane < emitter->frame.width; lane += 8) {
    gen_write(emitter,
              (struct gen_instruction){GEN_CMP, 8, lane, .condition = GEN_CONDITION_EQUAL,
                                       .flag = ROUND_FLAG, .destination = {.stride = 1},
                                       .sources = {gen_locate(emitter, surfaces, lane, 8), first}});
  }
  gen_write(emitter, gen_unmasked(GEN_AND, 1, round, round, left_word));
  send.predicate = GEN_PREDICATE_NORMAL;
  send.flag = ROUND_FLAG;
  write_to_surface(emitter, send, first);
  gen_write(emitter, gen_unmasked(GEN_XOR, 1, round, round, left_word));
  gen_write(emitter, gen_unmasked_move(1, left, round));
  gen_write(emitter, (struct gen_instruction){
                         GEN_JMPI, 1, .predicate = GEN_PREDICATE_ANY_16, .flag = ROUND_FLAG,
                         .no_mask = true, .jump = -(int32_t)(emitter->kernel->code.length - loop)});
}

static void finish(struct gen_emitter *emitter, const struct machine_instruction *instruction,
                   struct gen_instruction send) {
  struct machine_operand surfaces = instruction->sources[instruction->source_count - 1];
  if (gen_details_of(instruction).message->surface != GEN_SURFACE_IN_SOURCE) {
    gen_write(emitter, send);
  } else if (surfaces.kind == GEN_PER_LANE && !send.no_mask) {
    write_to_each_surface(emitter, send, surfaces);
  } else {
    write_to_surface(emitter, send, gen_locate(emitter, surfaces, 0, 1));
  }
}

// Zeros, and a mask that enables every pixel.
static void write_typed_header(struct gen_emitter *emitter, unsigned header) {
  gen_write(emitter,
            gen_unmasked_move(8, gen_register_region(header * GEN_REGISTER_SIZE, GEN_TYPE_UD, 1, 8),
                              gen_literal(GEN_TYPE_UD, 0)));
  gen_write(emitter, gen_unmasked_move(1,
                                       gen_register_region((header * GEN_REGISTER_SIZE) +
                                                               (4 * TYPED_HEADER_MASK_DWORD),
                                                           GEN_TYPE_UD, 0, 1),
                                       gen_literal(GEN_TYPE_UD, UINT16_MAX)));
}

void gen_write_send(struct gen_emitter *emitter, const struct machine_instruction *instruction) {
  struct gen_details details = gen_details_of(instruction);
  struct gen_message message = *details.message;
  if (message.kind == GEN_MESSAGE_BLOCK) {
    struct machine_operand data =
        message.is_write ? instruction->sources[1] : instruction->results[0];
    finish(emitter, instruction,
           prepare_unmasked_send(emitter, &message,
                                 gen_locate(emitter, instruction->sources[0], 0, 1).number,
                                 gen_locate(emitter, data, 0, 1).number));
    return;
  }
  unsigned lanes = details.is_uniform ? MAX(details.most_lanes, 1) : emitter->frame.width;
  unsigned step = MIN(lanes, details.most_lanes ? details.most_lanes : GEN_BANK_WIDTH);
  struct gen_instruction send = gen_start_instruction(GEN_SEND, details, step);
  send.destination.stride = 1;
  message.lane_count = MAX(step, 8);
  gen_encode_message(emitter->target, &message, &send);
  for (unsigned lane = 0; lane < lanes; lane += step) {
    send.first_channel = lane;
    if (instruction->result_count) {
      send.destination =
          payload_register(gen_locate(emitter, instruction->results[0], lane, 1).number);
    }
    for (unsigned index = 0; index < gen_source_count(&send); index++) {
      send.sources[index] =
          payload_register(gen_locate(emitter, instruction->sources[index], lane, 1).number);
    }
    if (message.has_header) {
      // The payload's first part is room for it.
      write_typed_header(emitter, send.sources[0].number);
    }
    finish(emitter, instruction, send);
  }
}
