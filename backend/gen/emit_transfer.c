// The moves, swaps, spills and reloads that allocation adds. They take whole units, whichever
// lanes are active, and leave the flags alone.
#include "backend/gen/emit.h"

#include "object/gen7.h"

enum { LARGEST_MOVE = 2 * GEN_REGISTER_SIZE, LARGEST_SCRATCH_BLOCK = 4 * GEN_REGISTER_SIZE };

static struct gen_operand dwords_at(unsigned byte, unsigned count) {
  return gen_register_region(byte, GEN_TYPE_UD, 1, count);
}

// The largest power of two, up to `most`, that fits `size`.
static unsigned largest_piece(unsigned size, unsigned most) {
  return MIN(most, 1U << floor_log2(size));
}

static void write_move(struct gen_emitter *emitter, unsigned to, unsigned from, unsigned size) {
  while (size) {
    // Starting at a multiple of its size, no piece has a row that crosses a register.
    unsigned starts = (to | from) % GEN_REGISTER_SIZE;
    unsigned count = largest_piece(size, starts ? starts & -starts : LARGEST_MOVE) / 4;
    gen_write(emitter, gen_unmasked_move(count, dwords_at(to, count), dwords_at(from, count)));
    to += 4 * count;
    from += 4 * count;
    size -= 4 * count;
  }
}

static void write_swap(struct gen_emitter *emitter, unsigned first, unsigned second,
                       unsigned size) {
  unsigned count = size / 4;
  struct gen_operand operands[2] = {dwords_at(first, count), dwords_at(second, count)};
  for (unsigned index = 0; index < 3; index++) {
    gen_write(emitter, gen_unmasked(GEN_XOR, count, operands[index % 2], operands[0], operands[1]));
  }
}

// The header's third dword counts OWords.
static unsigned write_stack_header(struct gen_emitter *emitter, unsigned offset) {
  unsigned byte = (GEN7_STAGING_REGISTER * GEN_REGISTER_SIZE) + 8;
  gen_write_thread_multiple(emitter, byte, emitter->frame.stack_size / 16);
  gen_write(emitter, gen_unmasked(GEN_ADD, 1, dwords_at(byte, 1), dwords_at(byte, 1),
                                  gen_literal(GEN_TYPE_UD, offset / 16)));
  return GEN7_STAGING_REGISTER;
}

static void write_scratch(struct gen_emitter *emitter, bool is_write, unsigned byte,
                          unsigned offset, unsigned size) {
  unsigned most = gen_is_gen7(emitter->target) ? LARGEST_MOVE : LARGEST_SCRATCH_BLOCK;
  while (size) {
    struct gen_message message = {GEN_MESSAGE_SCRATCH,
                                  .is_write = is_write,
                                  .has_header = true,
                                  .is_dword_masked = true,
                                  .block_size = largest_piece(size, most),
                                  .scratch_offset = offset};
    unsigned header = 0;
    if (emitter->frame.spills_to_stack) {
      message.kind = GEN_MESSAGE_BLOCK;
      message.surface = GEN7_PRIVATE_SURFACE;
      header = write_stack_header(emitter, offset);
    }
    gen_write_unmasked_send(emitter, &message, header, byte / GEN_REGISTER_SIZE);
    byte += message.block_size;
    offset += message.block_size;
    size -= message.block_size;
  }
}

// Scratch messages move whole registers, so a few dwords go through the temporary one.
static void write_uniform_scratch(struct gen_emitter *emitter, bool is_write, unsigned byte,
                                  unsigned offset, unsigned size) {
  unsigned temporary = GEN_TEMPORARY_REGISTER * GEN_REGISTER_SIZE;
  while (size) {
    unsigned within = offset % GEN_REGISTER_SIZE;
    unsigned piece = MIN(size, GEN_REGISTER_SIZE - within);
    write_scratch(emitter, false, temporary, offset - within, GEN_REGISTER_SIZE);
    if (is_write) {
      write_move(emitter, temporary + within, byte, piece);
      write_scratch(emitter, true, temporary, offset - within, GEN_REGISTER_SIZE);
    } else {
      write_move(emitter, byte, temporary + within, piece);
    }
    byte += piece;
    offset += piece;
    size -= piece;
  }
}

void gen_write_transfer(struct gen_emitter *emitter,
                        const struct machine_instruction *instruction) {
  const struct gen_frame *frame = &emitter->frame;
  const struct machine_operand *operands = instruction->results;
  enum gen_operand_kind file = operands[0].kind;
  unsigned unit_size = file == GEN_UNIFORM ? 4 : 4 * gen_bank_width(frame->width);
  unsigned bank_count = file == GEN_UNIFORM ? 1 : frame->width / gen_bank_width(frame->width);
  unsigned size = operands[0].size * unit_size;
  for (unsigned bank = 0; bank < bank_count; bank++) {
    unsigned byte = gen_unit_byte(emitter, file, operands[0].assigned, bank);
    bool is_spill = instruction->opcode == MACHINE_SPILL;
    if (instruction->opcode == MACHINE_MOVE) {
      write_move(emitter, byte, gen_unit_byte(emitter, file, operands[1].assigned, bank), size);
    } else if (instruction->opcode == MACHINE_SWAP) {
      write_swap(emitter, byte, gen_unit_byte(emitter, file, operands[1].assigned, bank), size);
    } else {
      REQUIRE(emitter->context, is_spill || instruction->opcode == MACHINE_RELOAD);
      unsigned offset = (bank * frame->bank_slots + emitter->function->first_slots[file] +
                         instruction->details.words[0]) *
                        unit_size;
      if (file == GEN_UNIFORM) {
        write_uniform_scratch(emitter, is_spill, byte, offset, size);
      } else {
        write_scratch(emitter, is_spill, byte, frame->lane_slots_offset + offset, size);
      }
    }
  }
}
