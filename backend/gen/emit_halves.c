// What is left of 64-bit integers after lowering, for a target that has none: moves, constants,
// address offsets and the high half of a product. On Gen12 a value's two dwords are side by side,
// so each half is a region with a stride of 2. The accumulator holds eight lanes.
#include "backend/gen/emit.h"

enum { STEP = 8 };

struct step {
  struct gen_emitter *emitter;
  bool is_uniform;
  bool wants_low_half; // which Gen12's mach gives unless it writes the accumulator
  unsigned lane;
  unsigned count;
};

static struct gen_operand locate(struct step step, struct machine_operand operand) {
  return gen_locate(step.emitter, operand, step.lane, step.count);
}

// Piece `index` of each element, where a piece has the size of `type`.
static struct gen_operand piece_of(struct gen_operand whole, enum gen_type type, unsigned index) {
  unsigned size = gen_types[type].size;
  if (whole.file == GEN_FILE_IMMEDIATE) {
    return gen_literal(type, whole.immediate >> (8 * size * index) & low_bits(8 * size));
  }
  unsigned stride = whole.width == 1 ? whole.vertical_stride : whole.stride;
  return gen_register_region((whole.number * GEN_REGISTER_SIZE) + whole.offset + (size * index),
                             type, stride * gen_types[whole.type].size / size, STEP);
}

static struct gen_operand half_of(struct step step, struct machine_operand operand,
                                  unsigned index) {
  return operand.kind == GEN_IMMEDIATE || !gen_is_gen7(step.emitter->target)
             ? piece_of(locate(step, operand), GEN_TYPE_UD, index)
             : locate(step, gen_dword_of(operand, index));
}

static struct gen_operand temporary(struct step step, enum gen_type type) {
  return gen_register_region(GEN_TEMPORARY_REGISTER * GEN_REGISTER_SIZE, type, 1, step.count);
}

static struct gen_operand accumulator(struct step step, enum gen_type type) {
  struct gen_operand operand = temporary(step, type);
  operand.file = GEN_FILE_ARCHITECTURE;
  operand.number = GEN_ARF_ACCUMULATOR;
  return operand;
}

static void write_step(struct step step, enum gen_opcode opcode, struct gen_operand result,
                       struct gen_operand left, struct gen_operand right) {
  struct gen_instruction instruction = gen_unmasked(opcode, step.count, result, left, right);
  instruction.first_channel = step.lane;
  instruction.no_mask = step.is_uniform;
  // Ivy Bridge would take the second quarter's mach to an accumulator that holds no integers.
  if (gen_is_gen7(step.emitter->target) && (opcode == GEN_MUL || opcode == GEN_MACH)) {
    instruction.first_channel = 0;
    instruction.no_mask = true;
  }
  instruction.writes_accumulator =
      opcode == GEN_ADDC || (opcode == GEN_MACH && !step.wants_low_half);
  gen_write(step.emitter, instruction);
}

static void move(struct step step, struct gen_operand result, struct gen_operand source) {
  write_step(step, GEN_MOV, result, source, (struct gen_operand){0});
}

// The source may be narrower. A uniform one may then lie in the result.
static void write_move(struct step step, struct machine_operand result,
                       struct machine_operand source) {
  const struct gen_type_properties *type = &gen_types[gen_type_of(source)];
  struct gen_operand low = half_of(step, result, 0);
  struct gen_operand high = half_of(step, result, 1);
  if (type->size == 8) {
    move(step, low, half_of(step, source, 0));
    move(step, high, half_of(step, source, 1));
    return;
  }
  low.type = high.type = GEN_TYPE_D;
  move(step, low, locate(step, source));
  if (type->is_signed && source.kind != GEN_IMMEDIATE) {
    write_step(step, GEN_ASR, high, low, gen_literal(GEN_TYPE_D, 31));
  } else {
    bool is_negative = type->is_signed && (int32_t)source.immediate < 0;
    move(step, high, gen_literal(GEN_TYPE_D, is_negative ? UINT32_MAX : 0));
  }
}

// The carry is in the accumulator at the place that the sum has in its register.
static void write_offset(struct step step, struct machine_operand result,
                         struct machine_operand base, uint64_t offset) {
  struct gen_operand packed = temporary(step, GEN_TYPE_UD);
  struct gen_operand high = half_of(step, result, 1);
  write_step(step, GEN_ADDC, packed, half_of(step, base, 0),
             gen_literal(GEN_TYPE_UD, (uint32_t)offset));
  move(step, half_of(step, result, 0), packed);
  move(step, packed, accumulator(step, GEN_TYPE_UD));
  write_step(step, GEN_ADD, high, half_of(step, base, 1), packed);
  if (offset >> 32) {
    write_step(step, GEN_ADD, high, high, gen_literal(GEN_TYPE_UD, offset >> 32));
  }
}

// mul starts the product with the low word of the second factor, and mach finishes it.
static void write_product(struct step step, const struct machine_instruction *instruction) {
  struct gen_operand result = locate(step, instruction->results[0]);
  struct gen_operand left = locate(step, instruction->sources[0]);
  struct gen_operand right = locate(step, instruction->sources[1]);
  struct gen_operand low_word = piece_of(right, GEN_TYPE_UW, 0);
  struct gen_operand partial = accumulator(step, result.type);
  if (gen_is_gen7(step.emitter->target)) {
    // It takes that word from a dword by itself. Its manual lists only signed products.
    low_word = right;
    low_word.type = partial.type = GEN_TYPE_D;
  }
  write_step(step, GEN_MUL, partial, left, low_word);
  write_step(step, GEN_MACH, result.offset ? temporary(step, result.type) : result, left, right);
  if (result.offset) {
    move(step, result, temporary(step, result.type));
  }
}

void gen_write_in_halves(struct gen_emitter *emitter,
                         const struct machine_instruction *instruction) {
  struct gen_details details = gen_details_of(instruction);
  unsigned opcode = gen_opcode_of(instruction);
  unsigned lanes = details.is_uniform ? 1 : emitter->frame.width;
  bool is_plain = gen_is_gen7(emitter->target) && opcode == GEN_MOV;
  struct step step = {emitter, details.is_uniform, opcode == GEN_SEQUENCE_LOW_PRODUCT,
                      .count = is_plain ? lanes : MIN(lanes, STEP)};
  for (; step.lane < lanes; step.lane += step.count) {
    if (opcode == GEN_SEQUENCE_OFFSET) {
      write_offset(step, instruction->results[0], instruction->sources[0], details.number);
    } else if (opcode == GEN_SEQUENCE_HIGH_PRODUCT || step.wants_low_half) {
      write_product(step, instruction);
    } else {
      REQUIRE(emitter->context, opcode == GEN_MOV && !details.test.predicate);
      write_move(step, instruction->results[0], instruction->sources[0]);
    }
  }
}
